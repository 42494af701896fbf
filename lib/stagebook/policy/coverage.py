"""For which rows the log has an answer, in words and in a chart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, grid
from stagebook.display.words import FEWEST_NAMED, count, percent
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr, trc
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.overlap import MOST_UNSUPPORTED
from stagebook.policy.segment_tree import SegmentTree
from stagebook.trees.rules import leaf_conditions

SOUND = N_("Every action had a real chance in {share} of the rows, so the effects are for all of them.")
POOR = N_("{action} can be set against {baseline} in only {rows:,} of {total} ({share}), where both had a real chance.")
NONE = N_("In none of the {total} did both {action} and {baseline} have a real chance.")
WHICH = N_("That holds in {most} of the rows where {inside}, and in {least} of those where {outside}.")
UNNAMED = N_('study.read("effects") says which.')
NEVER = N_("None of the {rows} where {where} got {action}.")
HARDLY = N_("Only {got:,} of the {rows} where {where} got {action}.")
WHICH_OTHERS = N_("Of the other rows, {most} have an answer where {inside}, and {least} where {outside}.")
ELSEWHERE = N_("elsewhere")
OTHERS = N_("elsewhere, if {where}")
UNTRIED = {
    True: N_(
        "The log cannot value this policy: it gives {rows:,} of the {total} an action that they had almost no chance "
        "of. Keep each action to the kinds of row that got it, which evaluation.overlap() shows."
    ),
    False: N_(
        "It gives {rows:,} of the {total} an action that they had almost no chance of, so the figures do not show "
        "what it does for those."
    ),
}


class Limit(NamedTuple):
    """Rows that were not eligible for an `action`, and how many of them `got` it all the same."""

    action: int
    where: str
    rows: int
    got: int


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Result):
    """The overlap between the actions, and where it is poor, the kinds of row that have an answer."""

    _crossed: CrossFit
    _cleaned: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """A line per row: the `action` that it got, and its `chance` of any other than the baseline action."""
        log = self._crossed.log
        titles = [log.actions.title(action) for action in range(len(log.actions))]
        action = pd.Categorical.from_codes(log.action, titles)
        return pd.DataFrame({"action": action, "chance": 1 - self._crossed.overlap.propensity[:, 0]}, log.X.index)

    def _limits(self, action: int) -> list[Limit]:
        """Those on the action, and on the baseline action."""
        if not self._crossed.eligibility:
            return []
        found = self._crossed.eligibility[-1]
        conditions = leaf_conditions(found)
        return [
            Limit(barred, conditions[node], int(found.rows_[node]), int(found.answers_[node, barred]))
            for node, barred in enumerate(found.bars_, 1)
            if barred in (0, action)
        ]

    @cached_property
    def _segments(self) -> dict[int, pd.DataFrame]:
        """For each action with poor overlap, the share of each segment's eligible rows that have an answer."""
        found = {}
        for action in self._crossed.log.actions.others:
            if not (answerable := self._crossed.overlap.answerable(action)).all():
                rows = ~self._crossed.barred[:, [0, action]].any(axis=1)
                if not rows.any():
                    found[action] = pd.DataFrame(columns=["rows", "share"])
                    continue
                tree = SegmentTree("variance", min_share=0.005).fit(self._cleaned[rows], answerable[rows, None] * 1.0)
                conditions = leaf_conditions(tree)
                leaves = list(conditions)
                lines = {"rows": tree.rows_[leaves], "share": tree.answers_[leaves, 0]}
                segments = pd.DataFrame(lines, list(conditions.values()))
                found[action] = segments.sort_values("share", ascending=False, kind="stable")
        return found

    def _lines(self, action: int) -> list[dict[str, Any]]:
        """The limits, and then the segments of the other rows."""
        segments = self._segments[action]
        limits = [{"where": limit.where, "rows": limit.rows, "share": 0.0} for limit in self._limits(action)]
        if limits:
            segments = segments.rename(index=lambda where: tr(OTHERS if len(segments) > 1 else ELSEWHERE, where=where))
        return limits + [{"where": where, **line} for where, line in segments.to_dict("index").items()]

    @property
    def check(self) -> Check:
        """For the library."""
        column = self._crossed.log.actions.column
        findings = (Finding("poor_overlap", (column,), self._in_words(action)) for action in self._segments)
        return Check("poor_overlap", tuple(findings))

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        actions = self._crossed.log.actions
        return {actions.label(action): self._lines(action) for action in self._segments}

    def _in_words(self, action: int) -> str:
        actions, segments = self._crossed.log.actions, self._segments[action]
        answerable = self._crossed.overlap.answerable(action)
        fields = {"action": actions.name(action), "baseline": actions.name(0), "total": count(len(answerable), "row")}
        limits = [
            tr(HARDLY if got else NEVER, got=got, rows=count(rows, "row"), where=where, action=actions.name(barred))
            for barred, where, rows, got in self._limits(action)
        ]
        if not answerable.any():
            return sentences(tr(NONE, **fields), *limits)
        said = sentences(tr(POOR, rows=int(answerable.sum()), share=percent(answerable.mean()), **fields), *limits)
        if answerable.sum() == segments["rows"].sum():
            return said
        if len(segments) < 2 or segments["rows"].min() < FEWEST_NAMED:
            return sentences(said, tr(UNNAMED))
        most, least = map(percent, segments["share"].iloc[[0, -1]])
        sides = {"inside": segments.index[0], "outside": segments.index[-1]}
        return sentences(said, tr(WHICH_OTHERS if limits else WHICH, most=most, least=least, **sides))

    def sentence(self) -> str:
        if self._segments:
            return sentences(*map(self._in_words, self._segments))
        overlap = self._crossed.overlap
        return tr(SOUND, share=percent(np.all(overlap.propensity >= overlap.least, axis=1).mean(), 1))

    def evidence(self) -> list[str]:
        actions = self._crossed.log.actions
        lines = [
            [actions.title(action), line["where"], f"{int(line['rows']):,}", percent(line["share"])]
            for action in self._segments
            if len(found := self._lines(action)) > 1
            for line in found
        ]
        header = [trc("policy", "Action"), trc("policy", "Where"), tr("Rows"), tr("With an answer")]
        return [grid(header, lines, [False, False, True, True])] if lines else []


@dataclass(frozen=True, eq=False)
class Untried:
    """The `sealed` rows that had almost no chance of the action that is `wanted` for them. Both hold positions."""

    crossed: CrossFit
    sealed: np.ndarray
    wanted: np.ndarray

    @cached_property
    def _rows(self) -> np.ndarray:
        """How many, by that action."""
        overlap = self.crossed.overlap
        return np.bincount(self.wanted, overlap.propensity[self.sealed, self.wanted] < overlap.least[self.wanted])

    @property
    def are_many(self) -> bool:
        """Among the rows that are given any one action, since a policy may differ from others in a few rows only."""
        return bool((self._rows > MOST_UNSUPPORTED * np.bincount(self.wanted)).any())

    def sentence(self) -> str:
        rows = int(self._rows.sum())
        return tr(UNTRIED[self.are_many], rows=rows, total=count(len(self.sealed), "sealed row")) if rows else ""
