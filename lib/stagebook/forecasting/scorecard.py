"""The scores on the sealed periods: overall, by step and by series."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from stagebook.display.blocks import Html, Result, markup, table
from stagebook.display.intervals import with_range
from stagebook.display.measures import measure
from stagebook.display.words import number, percent, quoted
from stagebook.findings import Check, Finding
from stagebook.forecasting.backtesting import Backtest
from stagebook.forecasting.recipes import BASELINE
from stagebook.forecasting.scores import METRICS, ratio, score, widened
from stagebook.forecasting.series import SeriesLayout
from stagebook.scoring.intervals import Score


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(Result):
    """`trial` covers the sealed periods, and `validation` is the chosen candidate's outcome in the backtest."""

    trial: Backtest
    chosen: str
    validation: pd.DataFrame
    widening: float = 1.0

    @cached_property
    def test(self) -> pd.DataFrame:
        return widened(self.trial.outcome(self.chosen), self.widening)

    @cached_property
    def baseline(self) -> pd.DataFrame:
        return self.trial.outcome(BASELINE)

    @cached_property
    def scores(self) -> dict[str, dict[str, Score]]:
        return {"test": score(self.test), "baseline": score(self.baseline), "validation": score(self.validation)}

    @cached_property
    def share(self) -> Score:
        """The model's MASE over the baseline's."""
        return ratio(self.test, self.baseline)

    @property
    def layout(self) -> SeriesLayout:
        return self.trial.windows[0].series.layout

    @property
    def verdict(self) -> str:
        if math.isnan(self.share.value):
            return "The history is too short or too still to judge the forecast by."
        if self.share.high < 1:
            return f"The forecast clearly beats {self.layout.baseline}."
        if self.share.low > 1:
            return f"On the sealed periods, the forecast did worse than {self.layout.baseline}."
        if self.share.value < 1:
            return f"The forecast beat {self.layout.baseline}, though not by more than luck could."
        return f"The sealed periods do not show that the forecast beats {self.layout.baseline}."

    @property
    def answer(self) -> str:
        test, baseline, series = self.scores["test"], self.scores["baseline"], len(self.trial.windows)
        periods = self.layout.periods(max(window.length for window in self.trial.windows))
        return (
            f"Over {periods} that it never saw{f', in {series:,} series' * (series > 1)}, it missed "
            f"{quoted(self.layout.columns.target)} by {_amount(test['mae'], self.test)} on average, against "
            f"{_amount(baseline['mae'], self.test)} for the baseline. Its 95% intervals held "
            f"{percent(test['coverage'].value)} of the true values."
        )

    @property
    def check(self) -> Check:
        covered = self.scores["test"]["coverage"]
        is_low = covered.value < 0.8 or (covered.value < 0.9 and covered.high < 0.95)
        said = f"Only {percent(covered.value)} of the sealed values fell inside their 95% intervals."
        return Check(
            "narrow_intervals", (Finding("narrow_intervals", (self.layout.columns.target,), said),) * bool(is_low)
        )

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        informed = " The regressors' true values were known in the test." * bool(self.layout.columns.regressors)
        has_zeros = bool((self.test["actual"] <= 0).any())
        facts = {
            "verdict": self.verdict,
            "answer": self.answer,
            "tone": "" if self.share.value < 1 else "warning",
            "headline": ["mase", "mae" if has_zeros else "smape", "coverage"],
            "scores_note": f"On the sealed periods, with 95% intervals. The baseline is {self.layout.baseline}.",
            "limits": f"The forecast carries the past forward, and cannot foresee a change of course.{informed}",
        }
        return facts | {side: {name: one.to_dict() for name, one in row.items()} for side, row in self.scores.items()}

    def to_frame(self) -> pd.DataFrame:
        lines = {(side, name): vars(one) for side, row in self.scores.items() for name, one in row.items()}
        return pd.DataFrame(lines).T.rename_axis(["periods", "metric"])

    def sentence(self) -> str:
        return f"{self.verdict} {self.answer}"

    def evidence(self) -> list[str]:
        titles = {"test": "Test", "baseline": "Baseline", "validation": "Backtest"}
        lines = [
            {"Score": Html(f'{markup(kind.title)} <span class="meaning">{markup(kind.meaning)}</span>')}
            | {titles[side]: with_range(kind, row[name].to_dict()) for side, row in self.scores.items()}
            for name, kind in zip(METRICS, map(measure, METRICS), strict=True)
        ]
        return [table(pd.DataFrame(lines, dtype=object))]


def _amount(error: Score, outcome: pd.DataFrame) -> str:
    """An error that is only rounding reads as 0."""
    return number(error.value if error.value > 1e-9 * outcome["actual"].abs().max() else 0)
