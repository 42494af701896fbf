"""The test on the sealed periods: its scores overall, by step and by series, and what it tells the front page."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.front_page import Driver, Drivers, FrontPage
from stagebook.display.measures import measure
from stagebook.display.words import count, number, percent, quoted, shorten
from stagebook.findings import Check
from stagebook.forecasting.baselines import Naive
from stagebook.forecasting.charts import FAN_THUMBNAIL, WIDE, draw_fan, draw_line, format_axes, legend_above
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.evaluation import verdict
from stagebook.forecasting.evaluation.backtesting import Backtest, Windows, backtest
from stagebook.forecasting.evaluation.skill import Skill, judge_skill, replayed
from stagebook.forecasting.quantiles import Distribution, widen
from stagebook.forecasting.recipes import BASELINE
from stagebook.forecasting.scores import (
    METRICS,
    describe_coverage,
    period_losses,
    score_forecasts,
    scores_within,
    steps_ahead,
    widened,
)
from stagebook.forecasting.series import SeriesLayout, TimeSeries
from stagebook.scoring.intervals import Score
from stagebook.scoring.scorecard import Scorecard

MOST_STEPS = 24
"""In the table of steps. Past that, neighbours are pooled."""
HORIZON_PARTS = 4
"""The bars of one series on the front page."""
MOST_SERIES = 6
"""The worst, which get a bar on the front page and a chart."""

TITLES = {name: measure(name).title for name in METRICS}
FORMATS: dict[str, Callable[[Any], str]] = {measure(name).title: measure(name).write for name in METRICS}
STEPS_ALT = "MASE at each step ahead"
SEALED_ALT = "The forecast of the sealed periods, and what happened"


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

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Those of the backtest and of the `sealed` periods."""
        sealed = replayed(self.backtest, self.chosen).assign(sealed=True)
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

    @cached_property
    def baseline(self) -> pd.DataFrame:
        if self.skill.rival == BASELINE:
            return self.backtest.outcome(BASELINE)
        windows = Windows(self.backtest.windows, self.series)
        return backtest(windows, {"naive": Naive()}, jobs=1).outcome("naive")

    @cached_property
    def scorecard(self) -> Scorecard:
        return Scorecard(
            f"{self.verdict} {self.answer}",
            test={"error_ratio": self.skill.ratio} | self._test_scores,
            baseline={"error_ratio": Score(1.0, 1.0, 1.0)} | self._baseline_scores,
            validation=score_forecasts(self.validation),
            titles=("Test", "Baseline", "Backtest"),
            notes=verdict.tabulate_parts(self.skill),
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
        if len(self.series) > 1:
            template = (
                "In the sealed {periods} of {series:,} series, it missed {target} by {error} on average, "
                "against {baseline} for the baseline."
            )
        elif self.horizon == 1:
            template = "In the sealed {noun}, it missed {target} by {error}, against {baseline} for the baseline."
        else:
            template = (
                "In the sealed {periods}, it missed {target} by {error} on average, "
                "against {baseline} for the baseline."
            )
        errors = template.format(
            periods=self.layout.periods(self.horizon),
            noun=self.layout.axis.noun,
            series=len(self.series),
            target=quoted(self.layout.columns.target),
            error=self._written_error(self._test_scores["mae"]),
            baseline=self._written_error(self._baseline_scores["mae"]),
        )
        sentences = [verdict.describe_skill(self.skill), verdict.describe_parts(self.skill), errors, self.held]
        return " ".join(filter(None, sentences))

    @property
    def held(self) -> str:
        return describe_coverage(int(period_losses(self.test)["coverage"].sum()), len(self.test))

    @property
    def front_page(self) -> FrontPage:
        limits = ["The forecast carries the past forward, and cannot foresee a change of course."]
        if self.layout.columns.regressors:
            limits.append("The regressors' true values were known in the test.")
        if unscored := sum(window.length for window in self.backtest.windows) - len(self.test):
            limits.append(f"The sealed periods lacked {count(unscored, 'value')}, which the scores leave out.")
        too_narrow = bool(self.check.findings)
        return FrontPage(
            verdict=self.verdict,
            answer=self.answer,
            conclusion=self.skill.conclusion,
            headline=["error_ratio", "mase", "coverage"],
            scores_note=(
                "The first decides, and covers the backtest too. The others are on the sealed periods alone. "
                f"Ranges are 95% intervals. The baseline is {self._baseline_name}."
            ),
            limits=" ".join(limits),
            next_step=verdict.describe_next_step(self.skill, self._baseline_name, too_narrow=too_narrow),
        )

    @property
    def check(self) -> Check:
        return verdict.check_intervals(self.test, self._test_scores["coverage"], self.layout.columns.target)

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return self.front_page.to_dict() | self.scorecard.to_dict()

    def to_frame(self) -> pd.DataFrame:
        return self.scorecard.to_frame()

    def sentence(self) -> str:
        return self.scorecard.sentence()

    def evidence(self) -> list[str]:
        return self.scorecard.evidence()

    @cached_property
    def _test_scores(self) -> dict[str, Score]:
        return score_forecasts(self.test)

    @cached_property
    def _baseline_scores(self) -> dict[str, Score]:
        return score_forecasts(self.baseline)

    @property
    def _baseline_name(self) -> str:
        is_whole = any(window.origin >= self.layout.first_season for window in self.backtest.windows)
        if self.layout.seasons and is_whole and self.skill.rival == BASELINE:
            return f"repeating the last {self.layout.periods(self.layout.first_season)}"
        return "repeating the last value"

    def _written_error(self, error: Score) -> str:
        """An error that is only rounding reads as 0."""
        return number(error.value if error.value > 1e-9 * self.test["actual"].abs().max() else 0)


@dataclass(frozen=True, eq=False, repr=False)
class ScoresByStep(Result):
    evaluation: ForecastEvaluation

    @cached_property
    def scores(self) -> dict[str, pd.DataFrame]:
        """Of the test, the baseline and the backtest."""
        evaluation = self.evaluation
        outcomes = {"test": evaluation.test, "baseline": evaluation.baseline, "backtest": evaluation.validation}
        return {side: _pooled_steps(outcome, evaluation.horizon, MOST_STEPS) for side, outcome in outcomes.items()}

    def to_frame(self) -> pd.DataFrame:
        return self.scores["test"]

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return {str(step): line for step, line in self.to_frame().round(6).to_dict("index").items()}

    def sentence(self) -> str:
        mase = self.to_frame()["mase"].dropna()
        if len(mase) < 2:
            return "Too few steps have a MASE to compare."
        near, far = mase.iloc[: len(mase) // 2], mase.iloc[len(mase) // 2 :]
        write = measure("mase").write
        return (
            f"MASE is {write(near.mean())} up to {self.evaluation.layout.periods(near.index[-1])} ahead, "
            f"and {write(far.mean())} beyond."
        )

    def evidence(self) -> list[str]:
        scores = fold("All scores, step by step", table(self.to_frame().rename(columns=TITLES), FORMATS))
        if self.to_frame()["mase"].count() < 2:
            return [scores]
        return [gallery([self.plot(panel(STEPS_ALT, (6.0, 2.6)))]), scores]

    def plot(self, ax: Axes | None = None) -> Axes:
        ax = canvas(ax, STEPS_ALT)
        looks = {"test": (theme.ACCENT, "-"), "baseline": (theme.BASELINE, "-"), "backtest": (theme.CONTRAST, ":")}
        for side, (colour, linestyle) in looks.items():
            ax.plot(self.scores[side]["mase"], color=colour, marker=".", linestyle=linestyle, label=side)
        ax.set(xlabel=f"{self.evaluation.layout.axis.noun}s ahead", ylabel="MASE", ylim=(0, None))
        legend_above(ax)
        return format_axes(ax, self.to_frame().index.to_numpy())


def _pooled_steps(outcome: pd.DataFrame, horizon: int, most: int) -> pd.DataFrame:
    """The scores in at most so many runs of neighbouring steps, each under the last of its steps."""
    width = math.ceil(horizon / most)
    last_steps = np.ceil(steps_ahead(outcome) / width).astype(int) * width
    return scores_within(outcome, last_steps.clip(upper=horizon)).rename_axis("Step")


@dataclass(frozen=True, eq=False, repr=False)
class ScoresBySeries(Result):
    evaluation: ForecastEvaluation

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Worst first, by the index of the series' window."""
        test, baseline = self.evaluation.test, self.evaluation.baseline
        scores = scores_within(test, test["series"])
        scores["baseline_mase"] = scores_within(baseline, baseline["series"])["mase"]
        return scores.sort_values("mase", ascending=False, kind="stable")

    @cached_property
    def drivers(self) -> Drivers:
        """For the front page: the worst series, or of one series the error in each part of the horizon."""
        if len(self.scores) > 1:
            title = "Which series are hardest to forecast?"
            mase = self.to_frame().set_index("shown_as")["mase"].dropna().head(MOST_SERIES)
        else:
            title = "How does the error change further ahead?"
            test = self.evaluation.test
            mase = _pooled_steps(test, steps_ahead(test).max(), HORIZON_PARTS)["mase"]
            periods, firsts = self.evaluation.layout.periods, [1, *(mase.index[:-1] + 1)]
            mase.index = pd.Index(
                f"{periods(last)} ahead" if first == last else f"{first} to {periods(last)} ahead"
                for first, last in zip(firsts, mase.index, strict=True)
            )
            mase = mase.dropna()
        lines = [Driver(name, round(value, 6), measure("mase").write(value)) for name, value in mase.items()]
        return Drivers(title, lines, "MASE on the sealed periods.")

    @property
    def weak_segments(self) -> dict[str, str]:
        """For `summary.json`, from which the model card takes it."""
        if not self.drivers.lines:
            return {}
        worst = max(self.drivers.lines, key=lambda line: line.size)
        return {"summary": f"Where the forecast is weakest ({worst.name}), the test MASE is {worst.remark}."}

    def to_frame(self) -> pd.DataFrame:
        """With each series' own name, which may be private, and the label that pages show."""
        every = self.evaluation.series
        series = [every[index] for index in self.scores.index]
        plain = self.evaluation.layout.columns.plain
        named = pd.DataFrame({"series": [plain(one.name) for one in series], "shown_as": [one.label for one in series]})
        return named.join(self.scores.reset_index(drop=True))

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return self.drivers.to_dict()

    def sentence(self) -> str:
        scores = self.scores.dropna(subset="mase")
        if len(self.evaluation.series) == 1 or scores.empty:
            return self.evaluation.held
        wins = (scores["mase"] < scores["baseline_mase"]).mean()
        write = measure("mase").write
        return (
            f"The forecast beat the baseline in {percent(wins)} of the {len(scores):,} series that have a MASE. "
            f"Half are under {write(scores['mase'].median())}, and 90% under {write(scores['mase'].quantile(0.9))}. "
            "These are the worst, with what happened in orange."
        )

    def evidence(self) -> list[str]:
        if len(self.evaluation.series) == 1:
            ax = self.plot(panel(SEALED_ALT, WIDE))
            legend_above(ax)
            return [gallery([ax])]
        titles = TITLES | {"shown_as": "Series", "baseline_mase": "Baseline's MASE"}
        formats = FORMATS | {titles["baseline_mase"]: measure("mase").write}
        formats[titles["shown_as"]] = shorten
        lines = self.to_frame().drop(columns="series").rename(columns=titles)
        return [gallery(map(self._thumbnail, self.scores.index[:MOST_SERIES])), table(lines, formats, most=10)]

    def plot(self, ax: Axes | None = None, index: int = 0) -> Axes:
        """The sealed periods of one series."""
        ax = canvas(ax, SEALED_ALT, WIDE)
        evaluation = self.evaluation
        series, origin, _ = evaluation.backtest.windows[index]
        fit = evaluation.backtest.fits[index][evaluation.chosen]
        mean = fit.mean(fill_regressors(series.regressors)[origin:])
        traits = np.array(fit.traits)
        below, above = widen(np.array([fit.below, fit.above]), evaluation.widening, traits)
        low, high = Distribution(mean, below, above, fit.floor, traits).bounds()
        draw_fan(ax, series.head(origin), mean, low, high, ticks=8 if len(evaluation.series) == 1 else 4)
        draw_line(ax, series.times[origin:], series.values[origin:], theme.CONTRAST, label="what happened")
        return ax

    def _thumbnail(self, index: int) -> Axes:
        label = self.evaluation.series[index].label
        ax = self.plot(panel(f"The forecast of {label}, and what happened", FAN_THUMBNAIL), index)
        ax.set_title(shorten(label, 26))
        return ax


def sealed_forecasts(evaluation: ForecastEvaluation) -> pd.DataFrame:
    """Each sealed period's value and forecast, under the table's own time and group."""
    test = evaluation.test
    bounds = Distribution.of(test).columns(evaluation.levels)
    names = pd.Index([one.name for one in evaluation.series])
    keys = evaluation.layout.key_columns(pd.MultiIndex.from_arrays([names[test["series"]], test["position"]]))
    return pd.concat([keys, test[["actual", "prediction"]].assign(**bounds)], axis="columns")
