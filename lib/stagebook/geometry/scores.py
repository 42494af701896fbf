"""Scores with their intervals, as a table and as the summary's keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Html, Result, markup, table
from stagebook.display.intervals import with_range
from stagebook.measures import measure
from stagebook.validation.estimates import Estimate
from stagebook.validation.intervals import Score, bounded

Scores = dict[str, Score]
Written = Mapping[str, Mapping[str, float | None]]


def share_score(estimate: Estimate, units: np.ndarray) -> Score:
    return bounded(estimate.value, estimate.influence, units, estimate.evidence)


def written(scores: Scores) -> Written:
    return {name: score.to_dict() for name, score in scores.items()}


def with_replicates(value: float, replicates: np.ndarray) -> Score:
    """The 95% interval from bootstrap replicates, widened to hold the value."""
    low, high = np.quantile(replicates, [0.025, 0.975])
    return Score(value, min(float(low), value), max(float(high), value))


def score_table(lines: Mapping[str, Scores], by_line: str) -> Html:
    """A line for each entry, and a column for each score."""
    cells = [
        {by_line: who} | {measure(name).title: with_range(measure(name), one.to_dict()) for name, one in row.items()}
        for who, row in lines.items()
    ]
    return table(pd.DataFrame(cells, dtype=object))


@dataclass(frozen=True, eq=False, repr=False)
class Scoreboard(Result):
    """`baseline` is scored as the test rows are, and `baseline_title` says what it is."""

    said: str
    test: Scores
    baseline: Scores
    validation: Written
    baseline_title: str

    def to_dict(self) -> dict[str, Any]:
        return {"test": written(self.test), "baseline": written(self.baseline), "validation": dict(self.validation)}

    def to_frame(self) -> pd.DataFrame:
        lines = {(side, name): one for side, row in self.to_dict().items() for name, one in row.items()}
        return pd.DataFrame(lines).T.rename_axis(["rows", "metric"])

    def sentence(self) -> str:
        return self.said

    def evidence(self) -> list[str]:
        sides = dict(zip(["Test", self.baseline_title, "Training rows"], self.to_dict().values(), strict=True))
        lines = [
            {"Score": Html(f'{markup(kind.title)} <span class="meaning">{markup(kind.meaning)}</span>')}
            | {side: with_range(kind, row[name]) if name in row else "" for side, row in sides.items()}
            for name, kind in zip(self.test, map(measure, self.test), strict=True)
        ]
        return [table(pd.DataFrame(lines, dtype=object))]
