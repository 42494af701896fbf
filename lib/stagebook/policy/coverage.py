"""For which rows the log has an answer, in words and in a chart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, grid
from stagebook.display.words import FEWEST_NAMED, count, percent
from stagebook.findings import Check, Finding
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.segment_tree import SegmentTree
from stagebook.trees.rules import condition_of

SOUND = "Every action had a real chance in {share} of the rows, so the effects are for all of them."
POOR = "{action} can be set against {baseline} in only {rows:,} of {total} ({share}), where both had a real chance."
NONE = "In none of the {total} did both {action} and {baseline} have a real chance."
WHICH = "That holds in {most} of the rows where {inside}, and in {least} of those where {outside}."
UNNAMED = 'study.read("effects") says which.'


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

    @cached_property
    def _segments(self) -> dict[int, pd.DataFrame]:
        """For each action with poor overlap, the share of each segment's rows that have an answer."""
        found = {}
        for action in self._crossed.log.actions.others:
            if not (answerable := self._crossed.overlap.answerable(action)).all():
                tree = SegmentTree("variance", min_share=0.005).fit(self._cleaned, answerable[:, None].astype(float))
                leaves = tree.leaves
                lines = {"rows": tree.rows_[leaves], "share": tree.answers_[leaves, 0]}
                segments = pd.DataFrame(lines, [condition_of(tree, leaf) for leaf in leaves])
                found[action] = segments.sort_values("share", ascending=False, kind="stable")
        return found

    @property
    def check(self) -> Check:
        """For the library."""
        column = self._crossed.log.actions.column
        findings = (Finding("poor_overlap", (column,), self._in_words(action)) for action in self._segments)
        return Check("poor_overlap", tuple(findings))

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        actions = self._crossed.log.actions
        return {
            actions.label(action): [{"where": where, **line} for where, line in segments.to_dict("index").items()]
            for action, segments in self._segments.items()
        }

    def _in_words(self, action: int) -> str:
        actions, segments = self._crossed.log.actions, self._segments[action]
        answerable = self._crossed.overlap.answerable(action)
        fields = {"action": actions.name(action), "baseline": actions.name(0), "total": count(len(answerable), "row")}
        if not answerable.any():
            return NONE.format(**fields)
        said = POOR.format(rows=int(answerable.sum()), share=percent(answerable.mean()), **fields)
        if len(segments) < 2 or segments["rows"].min() < FEWEST_NAMED:
            return f"{said} {UNNAMED}"
        most, least = map(percent, segments["share"].iloc[[0, -1]])
        return f"{said} {WHICH.format(most=most, least=least, inside=segments.index[0], outside=segments.index[-1])}"

    def sentence(self) -> str:
        if self._segments:
            return " ".join(map(self._in_words, self._segments))
        overlap = self._crossed.overlap
        return SOUND.format(share=percent(np.all(overlap.propensity >= overlap.least, axis=1).mean(), 1))

    def evidence(self) -> list[str]:
        actions = self._crossed.log.actions
        lines = [
            [actions.title(action), str(where), f"{int(line['rows']):,}", percent(line["share"])]
            for action, segments in self._segments.items()
            for where, line in segments.iterrows()
            if len(segments) > 1
        ]
        return [grid(["Action", "Where", "Rows", "With an answer"], lines, [False, False, True, True])] if lines else []
