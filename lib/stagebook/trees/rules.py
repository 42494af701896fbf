"""A fitted tree, drawn and given as rules."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.aliases import is_target_private, shown_class
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import canvas, panel, picture
from stagebook.display.labels import told_apart
from stagebook.display.words import FEWEST_NAMED, count, digits_in_column, number, percent, quoted
from stagebook.errors import InputError
from stagebook.language import N_, NC_, tr, trc
from stagebook.privacy.vocabulary import shown_word
from stagebook.trees.base import Branch, ClassTree, ColumnTree
from stagebook.trees.conditions import Conditions, merged, question_titles
from stagebook.trees.multiway import MultiwayTree

MOST_LINES = 21
MOST_BRANCHES = 8
MOST_RULES = 30
HEADINGS = [
    NC_("rules", "if"),
    NC_("rules", "then"),
    NC_("rules", "probability"),
    NC_("rules", "rows"),
    NC_("rules", "column"),
    NC_("rules", "gain"),
    NC_("rules", "gain ratio"),
]
"""Of the two tables."""
ALT = N_("The top of the decision tree")

# In widths of the drawing.
INDENT = 0.025
BAR_START = 0.68
BAR_WIDTH = 0.1

_ASIDE: dict[str, Any] = {"size": 8, "color": theme.MUTED}


@dataclass(frozen=True, eq=False, repr=False)
class TreeRules(Result):
    tree: ColumnTree

    @cached_property
    def _branches(self) -> dict[int, Branch]:
        return self.tree.branches()

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self.tree.questions_, self._branches.values())

    @cached_property
    def _children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.tree.rows_]
        for node, branch in self._branches.items():
            children[branch.parent].append(node)
        return children

    @cached_property
    def _leaves(self) -> list[int]:
        return [node for node, below in enumerate(self._children) if not below]

    def _under(self, node: int, among: Container[int]) -> list[int]:
        """The node and those below it, in reading order, in which a number's ranges rise."""
        below = (child for child in self._children[node] if child in among)
        return [node, *(lower for child in below for lower in self._under(child, among))]

    @cached_property
    def _classes(self) -> np.ndarray:
        return np.array([shown_class(label) for label in self.tree.classes_])

    @cached_property
    def _amounts(self) -> np.ndarray:
        """Each node's answer. Of a private target, the mean of a few rows would give theirs away.

        So would the difference between the means with and without them, so the nodes above leave those rows out.
        """
        amounts, rows = self.tree.answers_[:, 0].astype(float), self.tree.rows_
        if not is_target_private():
            return amounts
        counted = np.where(rows < FEWEST_NAMED, 0, rows)
        for node in np.argsort(rows, kind="stable"):  # a child has fewer rows than its parent
            below = self._children[node]
            if counted[below].any() and counted[below].sum() < rows[node]:
                amounts[node], counted[node] = np.average(amounts[below], weights=counted[below]), counted[below].sum()
        return np.where(counted > 0, amounts, np.nan)

    def to_frame(self) -> pd.DataFrame:
        """A rule for each leaf, those with the most training rows first."""
        leaves = self._leaves
        rules = pd.DataFrame({"if": [self._rule(leaf) for leaf in leaves]}, leaves)
        answers = self.tree.answers_[leaves]
        if isinstance(self.tree, ClassTree):
            rules = rules.assign(then=self._classes[answers.argmax(axis=1)], probability=answers.max(axis=1))
        else:
            rules = rules.assign(then=self._amounts[leaves])
        return rules.assign(rows=self.tree.rows_[leaves]).sort_values("rows", ascending=False, kind="stable")

    @property
    def gains(self) -> pd.DataFrame | None:
        """For a multiway tree, what each question would gain as the first one, in bits."""
        if not isinstance(self.tree, MultiwayTree):
            return None
        questions = self.tree.questions_
        words = {at: f": {shown_word(questions.names_[at], word)}" for at, word in questions.words_at_.items()}
        titles = [title + words.get(at, "") for at, title in enumerate(question_titles(questions))]
        asked = pd.Index(titles, name="column")
        gains = pd.DataFrame({"gain": self.tree.gains_, "gain ratio": self.tree.gain_ratios_}, asked)
        return gains.sort_values(self.tree.criterion.replace("_", " "), ascending=False, kind="stable")

    def sentence(self) -> str:
        if not self._branches:
            return tr("The tree asks nothing: no split was worth keeping, so every row gets the same answer.")
        leaves = self._leaves
        first = question_titles(self.tree.questions_)[self._branches[self._children[0][0]].question]
        return tr(
            "The tree has {rules} and asks at most {questions}, the first about {column}.",
            rules=count(len(leaves), "rule"),
            questions=count(max(len(self._path(leaf)) for leaf in leaves), "question"),
            column=quoted(first),
        )

    def evidence(self) -> list[str]:
        if not self._branches:
            return []
        parts: list[str] = [picture(self.plot(panel(tr(ALT), self._size())).figure)]
        rules = self.to_frame().rename(columns=_heading)
        parts.append(fold(tr("The rules"), table(rules, {_heading("probability"): percent}, most=MOST_RULES)))
        if (gains := self.gains) is not None:
            gains = gains.rename(columns=_heading).rename_axis(_heading("column"))
            bits = dict.fromkeys(gains.columns, "{:.3f}".format)
            parts.append(fold(tr("What each first question would gain, in bits"), table(gains, bits, most=10)))
        return parts

    def plot(self, ax: Any = None) -> Any:
        """A line per node, from the root down."""
        ax = canvas(ax, tr(ALT), self._size())
        lines = {node: line for line, node in enumerate(self._top)}
        asked = [self._last_condition(self._path(node)) if node else tr("all rows") for node in lines]
        for node, line in lines.items():
            path = self._path(node)
            x = len(path) * INDENT
            cut_short = any(child not in lines for child in self._children[node])
            if path:
                ax.plot([x - INDENT, x - INDENT, x], [lines[path[-1].parent], line, line], color=theme.RULE, zorder=1)
            ax.plot(x, line, "o", color=theme.ACCENT, markersize=4.5, markerfacecolor="white" if cut_short else None)
            ax.text(x + 0.015, line, told_apart(asked, 56 - 2 * len(path))[line], va="center", size=8.5)
            ax.text(BAR_START - 0.01, line, f"{self.tree.rows_[node]:,}", va="center", ha="right", **_ASIDE)
            self._draw_answer(ax, node, line)
            if not line % 2:
                ax.axhspan(line - 0.5, line + 0.5, color=theme.RULE, alpha=0.25, linewidth=0, zorder=0)
        ax.text(BAR_START - 0.01, -1, _heading("rows"), va="center", ha="right", **_ASIDE)
        if any(child not in lines for node in lines for child in self._children[node]):
            ax.text(-0.005, -1, tr("a hollow dot has further splits under it"), va="center", **_ASIDE)
        ax.text(BAR_START, -1, trc("rules", "answer"), va="center", **_ASIDE)
        ax.set(xlim=(-0.01, 1), ylim=(len(lines) - 0.5, -1.5))
        ax.set_axis_off()
        return ax

    def _draw_answer(self, ax: Any, node: int, line: int) -> None:
        answer = self.tree.answers_[node]
        if isinstance(self.tree, ClassTree):
            widths, best = answer * BAR_WIDTH, int(answer.argmax())
            colours = [theme.PALETTE[at % len(theme.PALETTE)] for at in range(len(answer))]
            ax.barh(line, widths, 0.55, BAR_START + widths.cumsum() - widths, color=colours)
            text, colour = f"{told_apart(self._classes, 14)[best]} {percent(answer[best])}", colours[best]
        else:
            drawn = np.nan_to_num(np.append(self._amounts[self._top], 0))
            scale = BAR_WIDTH / (np.ptp(drawn) or 1)
            width = np.nan_to_num(self._amounts[node]) * scale
            ax.barh(line, width, 0.55, BAR_START - drawn.min() * scale, color=theme.ACCENT)
            text, colour = number(self._amounts[node], digits_in_column(self._amounts[self._top])), theme.INK
        ax.text(BAR_START + BAR_WIDTH + 0.01, line, text, va="center", size=8.5, color=colour)

    @cached_property
    def _top(self) -> list[int]:
        """The nodes that are drawn, in reading order: the largest are opened while there is room."""
        opened = {0}
        for node in np.argsort(-self.tree.rows_, kind="stable").tolist():
            largest = sorted(self._children[node], key=lambda child: -self.tree.rows_[child])[:MOST_BRANCHES]
            if node in opened and len(opened) + len(largest) <= MOST_LINES:
                opened.update(largest)

        return self._under(0, opened)

    def _size(self) -> tuple[float, float]:
        return 7.0, 0.45 + 0.22 * len(self._top)

    def _path(self, node: int) -> list[Branch]:
        return [*self._path(self._branches[node].parent), self._branches[node]] if node else []

    def _last_condition(self, path: list[Branch]) -> str:
        """Without the levels that an earlier split has sent elsewhere."""
        same = [branch for branch in path if branch.question == path[-1].question]
        return self._conditions.condition(merged(same)[0] if path[-1].levels else path[-1])

    def _rule(self, leaf: int) -> str:
        return self._conditions.rule(self._path(leaf))


def _heading(name: str) -> str:
    return trc("rules", name)


def leaf_conditions(tree: ColumnTree) -> dict[int, str]:
    """For each leaf, in reading order, the answers that lead to it, as a page may show them."""
    rules = TreeRules(tree)
    return {node: rules._rule(node) for node in rules._under(0, rules._branches) if not rules._children[node]}


def describe_tree(fitted: Any) -> TreeRules:
    """The top of a fitted `MultiwayTree` or pruned tree as a drawing, and its leaves as rules.

    >>> from stagebook.trees import PrunedTreeClassifier
    >>> X, y = sb.open_study("default").training_data()
    >>> len(sb.describe_tree(PrunedTreeClassifier(max_depth=1).fit(X, y)).to_frame())
    2
    """
    if not isinstance(fitted, ColumnTree) or not hasattr(fitted, "answers_"):
        raise InputError(
            tr("describe_tree needs a fitted tree from stagebook.trees, not this {kind}.", kind=type(fitted).__name__)
        )
    return TreeRules(fitted)
