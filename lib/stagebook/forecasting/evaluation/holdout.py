"""The test on the sealed periods: its scores, and what it tells the front page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.front_page import FrontPage
from stagebook.display.words import count, numbers, quoted
from stagebook.findings import Check
from stagebook.forecasting.columns import quantile_name
from stagebook.forecasting.evaluation import verdict
from stagebook.forecasting.evaluation.backtesting import Backtest
from stagebook.forecasting.evaluation.skill import MEAN, Overruled, Skill, judge_skill, replayed, rival_outcomes
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.recipes import BASELINE
from stagebook.forecasting.scores import (
    WHY_SQUARES,
    describe_coverage,
    score_bias,
    score_quantiles,
    score_with_bias,
    widened,
)
from stagebook.forecasting.series import SeriesLayout, TimeSeries
from stagebook.language import N_, sentences, tr
from stagebook.scoring.intervals import Score
from stagebook.scoring.scorecard import Scorecard


@dataclass(frozen=True, eq=False, repr=False)
class ForecastEvaluation(Result):
    """`backtest` covers the sealed periods, and `validation` is the chosen candidate's outcome before them.

    It shows as its `scorecard`.
    """

    backtest: Backtest
    chosen: str
    validation: pd.DataFrame
    widening: float = 1.0
    earlier: pd.DataFrame | None = None
    """The forecasts of the backtest before the sealed periods, from `replayed`."""
    either_baseline: bool = True
    levels: Sequence[float] = ()
    """Of the quantiles that are asked for."""
    overruled: Overruled | None = None

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Those of the backtest and of the `sealed` periods."""
        sealed = replayed(self.backtest, self.chosen, self._rivals).assign(sealed=True)
        if self.earlier is None or self.earlier.empty:
            return sealed
        return pd.concat([self.earlier.assign(sealed=False), sealed], ignore_index=True)

    @cached_property
    def skill(self) -> Skill:
        """What decides the conclusion."""
        return judge_skill(self.forecasts, either_baseline=self.either_baseline)

    @cached_property
    def test(self) -> pd.DataFrame:
        return widened(self.backtest.outcome(self.chosen), self.widening)

    @property
    def baseline(self) -> pd.DataFrame:
        return self._rivals[self.skill.rival]

    @property
    def metric(self) -> str:
        """The scaled error that the pages lead with."""
        return self.skill.metric

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        return score_quantiles(self.test, self.levels)

    @cached_property
    def scorecard(self) -> Scorecard:
        skill = self.skill
        why = tr(WHY_SQUARES) if skill.by_squares else ""
        other = verdict.describe_baseline(skill, self._seasonal_name)
        said = [self.verdict, other, verdict.describe_skill(skill), verdict.describe_parts(skill), why]
        said += [verdict.describe_bias(skill.bias), self._sealed_errors, self.held]
        notes = [*verdict.tabulate_parts(skill), *verdict.describe_quantiles(self.quantiles)]
        if (self.test["order_size"].notna() & self.test["unit"].notna()).any():
            notes.append(tr(verdict.WHOLE_UNITS))
        first = {"error_ratio": skill.ratio, self.metric: self._test_scores[self.metric]}
        rival = {"error_ratio": Score(1.0, 1.0, 1.0), "overall_bias": score_bias(skill.forecasts, skill.rival)}
        return Scorecard(
            sentences(*said),
            test=first | self._test_scores | {"overall_bias": skill.bias},
            baseline=rival | self._baseline_scores,
            validation=score_with_bias(self.validation),
            titles=(tr("Test"), tr("Baseline"), tr("Backtest")),
            folded=("mase", "smape") if skill.by_squares else ("rmsse",),
            notes=notes,
        )

    @property
    def series(self) -> list[TimeSeries]:
        return [window.series for window in self.backtest.windows]

    @property
    def layout(self) -> SeriesLayout:
        return self.backtest.windows[0].series.layout

    @property
    def horizon(self) -> int:
        """Short series may have had fewer periods sealed than the layout's."""
        return max(window.length for window in self.backtest.windows)

    @property
    def verdict(self) -> str:
        return verdict.describe_verdict(self.skill, self._baseline_name)

    @property
    def answer(self) -> str:
        """The figure that decides, and the bias."""
        return sentences(verdict.describe_skill(self.skill), verdict.describe_bias(self.skill.bias))

    @property
    def _sealed_errors(self) -> str:
        if len(self.series) > 1:
            template = N_(
                "In the sealed {periods} of {series:,} series, it missed {target} by {error} on average, "
                "against {baseline} for the baseline."
            )
        elif self.horizon == 1:
            template = N_("In the sealed {noun}, it missed {target} by {error}, against {baseline} for the baseline.")
        else:
            template = N_(
                "In the sealed {periods}, it missed {target} by {error} on average, "
                "against {baseline} for the baseline."
            )
        error, baseline = numbers(self._error(scores["mae"]) for scores in (self._test_scores, self._baseline_scores))
        return tr(
            template,
            periods=self.layout.periods(self.horizon),
            noun=self.layout.axis.word,
            series=len(self.series),
            target=quoted(self.layout.columns.target),
            error=error,
            baseline=baseline,
        )

    @property
    def held(self) -> str:
        inside = np.nan_to_num(self._test_scores["coverage"].value) * len(self.test)
        return describe_coverage(round(inside), len(self.test))

    @property
    def front_page(self) -> FrontPage:
        limits = [tr(verdict.LIMITS)]
        if self.layout.columns.regressors:
            limits.append(tr("The regressors' true values were known in the test."))
        if unscored := sum(window.length for window in self.backtest.windows) - len(self.test):
            limits.append(
                tr("The sealed periods lacked {values}, which the scores leave out.", values=count(unscored, "value"))
            )
        too_narrow = bool(self.check.findings)
        return FrontPage(
            verdict=self.verdict,
            answer=self.answer,
            conclusion=self.skill.conclusion,
            headline=["error_ratio", self.metric, "coverage"],
            scores_note=sentences(
                tr(verdict.SCORES_NOTE), tr("The baseline is {baseline}.", baseline=self._baseline_name)
            ),
            limits=sentences(*limits),
            next_step=verdict.describe_next_step(
                self.skill, self._baseline_name, too_narrow=too_narrow, overruled=self.overruled
            ),
        )

    @cached_property
    def check(self) -> Check:
        return verdict.check_intervals(self.test, self._test_scores["coverage"], self.layout.columns.target)

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        quantiles = {
            quantile_name(level): {"held": Score(held, low, high).to_dict(), "pinball_loss": float(f"{loss:.8g}")}
            for level, held, low, high, loss in self.quantiles.itertuples()
        }
        return self.front_page.to_dict() | self.scorecard.to_dict() | ({"quantiles": quantiles} if quantiles else {})

    def to_frame(self) -> pd.DataFrame:
        return self.scorecard.to_frame()

    def sentence(self) -> str:
        return self.scorecard.sentence()

    def evidence(self) -> list[str]:
        return self.scorecard.evidence()

    @cached_property
    def _rivals(self) -> dict[str, pd.DataFrame]:
        return rival_outcomes(self.backtest)

    @cached_property
    def _test_scores(self) -> dict[str, Score]:
        return score_with_bias(self.test)

    @cached_property
    def _baseline_scores(self) -> dict[str, Score]:
        return score_with_bias(self.baseline)

    @property
    def _baseline_name(self) -> str:
        if self.skill.rival == MEAN:
            return tr("each series' own mean") if len(self.series) > 1 else tr("the historical mean")
        if season := self.skill.longer_season:
            return tr("repeating the last {periods}", periods=self.layout.periods(season))
        return self._seasonal_name if self.skill.rival == BASELINE else tr("repeating the last value")

    @property
    def _seasonal_name(self) -> str:
        is_whole = any(window.origin >= self.layout.first_season for window in self.backtest.windows)
        if self.layout.seasons and is_whole:
            return tr("repeating the last {periods}", periods=self.layout.periods(self.layout.first_season))
        return tr("repeating the last value")

    def _error(self, error: Score) -> float:
        """An error that is only rounding reads as 0."""
        return error.value if error.value > 1e-9 * self.test["actual"].abs().max() else 0


def sealed_forecasts(evaluation: ForecastEvaluation) -> pd.DataFrame:
    """Each sealed period's value and forecast, under the table's own time and group."""
    test = evaluation.test
    bounds = Distribution.of(test).columns(evaluation.levels)
    names = pd.Index([one.name for one in evaluation.series])
    keys = evaluation.layout.key_columns(pd.MultiIndex.from_arrays([names[test["series"]], test["position"]]))
    return pd.concat([keys, test[["actual", "prediction"]].assign(**bounds)], axis="columns")
