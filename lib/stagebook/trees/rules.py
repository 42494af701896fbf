"""A fitted tree, drawn and given as rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.aliases import HIDDEN, is_private, is_target_private, shown, shown_class
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import canvas, panel, picture
from stagebook.display.labels import shorten
from stagebook.display.words import FEWEST_NAMED, count, number, percent, quoted
from stagebook.errors import InputError
from stagebook.features.dates import open_side
from stagebook.privacy.vocabulary import shown_feature, shown_word
from stagebook.trees.base import Branch, ClassTree, ColumnTree
from stagebook.trees.multiway import MultiwayTree
from stagebook.trees.questions import Questions

MOST_LINES = 21
MOST_BRANCHES = 8
MOST_RULES = 30
MOST_LEVELS_NAMED = 4
ALT = "The top of the decision tree"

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
    def _children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.tree.rows_]
        for node, branch in self._branches.items():
            children[branch.parent].append(node)
        return children

    @cached_property
    def _leaves(self) -> list[int]:
        return [node for node, below in enumerate(self._children) if not below]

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
        titles = [shown_feature(name) + words.get(at, "") for at, name in enumerate(questions.names_)]
        asked = pd.Index(titles, name="column")
        gains = pd.DataFrame({"gain": self.tree.gains_, "gain ratio": self.tree.gain_ratios_}, asked)
        return gains.sort_values(self.tree.criterion.replace("_", " "), ascending=False, kind="stable")

    def sentence(self) -> str:
        if not self._branches:
            return "The tree asks nothing: no split was worth keeping, so every row gets the same answer."
        leaves = self._leaves
        first = shown_feature(self.tree.questions_.names_[self._branches[self._children[0][0]].question])
        return (
            f"The tree has {count(len(leaves), 'rule')} and asks at most "
            f"{count(max(len(self._path(leaf)) for leaf in leaves), 'question')}, the first about {quoted(first)}."
        )

    def evidence(self) -> list[str]:
        if not self._branches:
            return []
        parts: list[str] = [picture(self.plot(panel(ALT, self._size())).figure)]
        parts.append(fold("The rules", table(self.to_frame(), {"probability": percent}, most=MOST_RULES)))
        if (gains := self.gains) is not None:
            bits = dict.fromkeys(gains.columns, "{:.3f}".format)
            parts.append(fold("What each first question would gain, in bits", table(gains, bits, most=10)))
        return parts

    def plot(self, ax: Any = None) -> Any:
        """A line per node, from the root down."""
        ax = canvas(ax, ALT, self._size())
        lines = {node: line for line, node in enumerate(self._top)}
        for node, line in lines.items():
            path = self._path(node)
            x = len(path) * INDENT
            cut_short = any(child not in lines for child in self._children[node])
            if path:
                ax.plot([x - INDENT, x - INDENT, x], [lines[path[-1].parent], line, line], color=theme.RULE, zorder=1)
            ax.plot(x, line, "o", color=theme.ACCENT, markersize=4.5, markerfacecolor="white" if cut_short else None)
            asked = self._last_condition(path) if path else "all rows"
            ax.text(x + 0.015, line, shorten(asked, 56 - 2 * len(path)), va="center", size=8.5)
            ax.text(BAR_START - 0.01, line, f"{self.tree.rows_[node]:,}", va="center", ha="right", **_ASIDE)
            self._draw_answer(ax, node, line)
            if not line % 2:
                ax.axhspan(line - 0.5, line + 0.5, color=theme.RULE, alpha=0.25, linewidth=0, zorder=0)
        ax.text(BAR_START - 0.01, -1, "rows", va="center", ha="right", **_ASIDE)
        if any(child not in lines for node in lines for child in self._children[node]):
            ax.text(-0.005, -1, "a hollow dot has further splits under it", va="center", **_ASIDE)
        ax.text(BAR_START, -1, "answer", va="center", **_ASIDE)
        ax.set(xlim=(-0.01, 1), ylim=(len(lines) - 0.5, -1.5))
        ax.set_axis_off()
        return ax

    def _draw_answer(self, ax: Any, node: int, line: int) -> None:
        answer = self.tree.answers_[node]
        if isinstance(self.tree, ClassTree):
            widths, best = answer * BAR_WIDTH, int(answer.argmax())
            colours = [theme.PALETTE[at % len(theme.PALETTE)] for at in range(len(answer))]
            ax.barh(line, widths, 0.55, BAR_START + widths.cumsum() - widths, color=colours)
            text, colour = f"{shorten(self._classes[best], 14)} {percent(answer[best])}", colours[best]
        else:
            drawn = np.nan_to_num(np.append(self._amounts[self._top], 0))
            scale = BAR_WIDTH / (np.ptp(drawn) or 1)
            width = np.nan_to_num(self._amounts[node]) * scale
            ax.barh(line, width, 0.55, BAR_START - drawn.min() * scale, color=theme.ACCENT)
            text, colour = number(self._amounts[node]), theme.INK
        ax.text(BAR_START + BAR_WIDTH + 0.01, line, text, va="center", size=8.5, color=colour)

    @cached_property
    def _top(self) -> list[int]:
        """The nodes that are drawn, in reading order: the largest are opened while there is room."""
        opened = {0}
        for node in np.argsort(-self.tree.rows_, kind="stable").tolist():
            largest = sorted(self._children[node], key=lambda child: -self.tree.rows_[child])[:MOST_BRANCHES]
            if node in opened and len(opened) + len(largest) <= MOST_LINES:
                opened.update(largest)

        def under(node: int) -> list[int]:
            return [node, *(lower for child in self._children[node] if child in opened for lower in under(child))]

        return under(0)

    def _size(self) -> tuple[float, float]:
        return 7.0, 0.45 + 0.22 * len(self._top)

    def _path(self, node: int) -> list[Branch]:
        return [*self._path(self._branches[node].parent), self._branches[node]] if node else []

    def _last_condition(self, path: list[Branch]) -> str:
        """Without the levels that an earlier split has sent elsewhere."""
        same = [branch for branch in path if branch.question == path[-1].question]
        return _condition(_merged(same)[0] if path[-1].levels else path[-1], self.tree.questions_)

    def _named_levels(self, branch: Branch) -> int:
        """Without the place for rarer levels, if no training row has one."""
        rows = self.tree.questions_.level_rows_.get(branch.question, np.zeros(0))
        return sum(level < len(rows) or rows.sum() < self.tree.questions_.rows_ for level in branch.levels)

    def _rule(self, leaf: int) -> str:
        path = _merged(self._path(leaf))
        conditions = {_condition(branch, self.tree.questions_): self._named_levels(branch) > 1 for branch in path}
        bracketed = (f"({said})" if is_list and len(path) > 1 else said for said, is_list in conditions.items())
        return " and ".join(bracketed) or "always"


def leaf_conditions(tree: ColumnTree) -> dict[int, str]:
    """For each leaf, in the nodes' order, the answers that lead to it, as a page may show them."""
    rules = TreeRules(tree)
    return {leaf: rules._rule(leaf) for leaf in rules._leaves}


def describe_tree(fitted: Any) -> TreeRules:
    """The top of a fitted `MultiwayTree` or pruned tree as a drawing, and its leaves as rules.

    >>> from stagebook.trees import PrunedTreeClassifier
    >>> X, y = sb.open_study("default").training_data()
    >>> len(sb.describe_tree(PrunedTreeClassifier(max_depth=1).fit(X, y)).to_frame())
    2
    """
    if not isinstance(fitted, ColumnTree) or not hasattr(fitted, "answers_"):
        raise InputError(f"describe_tree needs a fitted tree from stagebook.trees, not this {type(fitted).__name__}.")
    return TreeRules(fitted)


def _merged(path: Sequence[Branch]) -> list[Branch]:
    """One condition for each question that is asked along a path."""
    found: dict[int, Branch] = {}
    for branch in path:
        before = found.get(branch.question, branch)
        levels = tuple(level for level in branch.levels if level in before.levels)
        low, high = max(before.low, branch.low), min(before.high, branch.high)
        found[branch.question] = replace(branch, low=low, high=high, levels=levels)
    return list(found.values())


def _condition(branch: Branch, questions: Questions) -> str:
    column, form = questions.names_[branch.question], questions.forms_[branch.question]
    name = shorten(shown_feature(column), 30)
    above, below = math.isfinite(branch.low), math.isfinite(branch.high)
    if form == "level":
        return f"{name} is {_levels(branch, questions)}"
    if form == "word":
        word = shown_word(column, questions.words_at_[branch.question])
        return f"{name} has “{word}”" if above else f"{name} lacks “{word}”"
    if form == "flag":
        return f"{name} = {shown(column, int(above))}"
    if form == "date":
        sides = [open_side(limit) if math.isfinite(limit) else 0 for limit in (branch.low, branch.high)]
        if sides[0] > 0 or sides[1] < 0:
            return f"{name} is an open end"
        if any(sides):
            real = replace(
                branch, low=-math.inf if sides[0] else branch.low, high=math.inf if sides[1] else branch.high
            )
            if math.isfinite(real.low) or math.isfinite(real.high):
                return f"{_condition(real, questions)} and not an open end"
            return f"{name} is not an open end"
    low, high = _limit(branch.low, form), _limit(branch.high, form)
    if is_private(column):
        low = high = HIDDEN
    if above and below:
        return f"{low} < {name} ≤ {high}"
    return f"{name} > {low}" if above else f"{name} ≤ {high}"


def _limit(threshold: float, form: str) -> str:
    if not math.isfinite(threshold):
        return ""
    if form == "date":
        return str(np.datetime64(math.floor(threshold), "D"))
    if form == "whole":
        return str(math.floor(threshold))
    digits = max(5, len(str(int(abs(threshold)))) + 1)
    return np.format_float_positional(threshold, digits, unique=False, fractional=False, trim="-")


def _levels(branch: Branch, questions: Questions) -> str:
    """The commonest levels by name, and the rest by their number."""
    known, rows = questions.levels_[branch.question], questions.level_rows_[branch.question]
    seen = sorted((level for level in branch.levels if level < len(known)), key=lambda level: -rows[level])
    named = [level for level in seen[:MOST_LEVELS_NAMED] if rows[level] >= FEWEST_NAMED]
    column = questions.names_[branch.question]
    words = [shorten(label, 20) for label in sorted(shown(column, known[level]) for level in named)]
    if rest := len(seen) - len(named):
        noun = "other level" if len(named) == MOST_LEVELS_NAMED else "rare level"
        words.append(f"one of {count(rest, noun)}" if rest > 1 else f"one {noun}")
    if len(known) in branch.levels and (not words or rows.sum() < questions.rows_):
        words.append("any rarer level")
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
