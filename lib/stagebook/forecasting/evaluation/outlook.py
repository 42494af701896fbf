"""Refits the chosen candidate on all the data, and shows the future."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import canvas, gallery, gallery_of, panel, picture
from stagebook.display.words import names, number, percent, quoted, shorten
from stagebook.forecasting.charts import FAN_THUMBNAIL, WIDE, draw_fan, legend_above
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.evaluation.backtesting import fit_all
from stagebook.forecasting.exploration.checks import name_series
from stagebook.forecasting.predictor import Forecaster
from stagebook.forecasting.quantiles import widen
from stagebook.forecasting.recipes import BASELINE, CandidateFit, ForecastCandidates
from stagebook.forecasting.scores import interval_bounds
from stagebook.forecasting.series import TimeSeries

MOST_PANELS = 6
LEAST_CORRELATION = 0.1
"""Between the errors of different series. One-step residuals miss the slow shocks that move them all together."""
RESIDUALS_COMPARED = 200
"""The latest of each series, which bounds the memory that many long series take."""
FEWEST_AVERAGED = 12
"""A regressor's usual value is its mean over a horizon or a season, but over enough periods to be steady."""
SAME = 0.005
"""A smaller change would be written as less than 1%."""
BORROWED_SEASON = (
    "{series} had too short or too noisy a history for a season, and borrowed it from the others as far as those agree."
)
BORROWED_EFFECT = "{series} borrowed a regressor's effect, which the other series show better, as far as those agree."
FAN_ALT = "The forecast, with its 80% and 95% intervals"


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Result):
    series: Sequence[TimeSeries]
    fits: Sequence[CandidateFit]
    predictor: Forecaster

    @cached_property
    def paths(self) -> np.ndarray:
        """The prediction, low and high of each series and step."""
        return self.to_frame()[["prediction", "low", "high"]].to_numpy().T.reshape(3, len(self.series), -1)

    @cached_property
    def headline(self) -> tuple[TimeSeries, np.ndarray]:
        """The one series, or the total of those that run to the last period, with its three paths."""
        if len(self.series) == 1:
            return self.series[0], self.paths[:, 0]
        end = max(one.end for one in self.series)
        live = [index for index, one in enumerate(self.series) if one.end == end]
        mean, low, high = self.paths[:, live]
        correlation = _correlation([self.fits[index].residuals for index in live])
        below = _half_width_of_sum(mean - low, correlation)
        above = _half_width_of_sum(high - mean, correlation)
        history = _aligned([self.series[index].recent().filled() for index in live]).sum(axis=0)
        if len(live) < len(self.series):
            label = f"the total of {len(live):,} up-to-date series"
        else:
            label = f"the total of {len(live):,} series"
        total = replace(self.series[0], values=history, start=end - len(history), label=label)
        floor = self.predictor.floor[live].min()
        return total, np.array([mean.sum(axis=0), *interval_bounds(mean.sum(axis=0), below, above, floor)])

    def to_frame(self) -> pd.DataFrame:
        return self.predictor.outlook()

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`: the headline forecast."""
        history, paths = self.headline
        periods = [history.layout.axis.label(history.end + step) for step in range(paths.shape[1])]
        rounded = [[float(f"{value:.8g}") for value in path] for path in paths]
        return {"periods": periods} | dict(zip(("prediction", "low", "high"), rounded, strict=True))

    def sentence(self) -> str:
        history, (mean, low, high) = self.headline
        columns = history.layout.columns
        if len(self.series) > 1:
            template = "For {period}, {target}, as {total}, is forecast at {mean} ({low} to {high})."
        else:
            template = "For {period}, {target} is forecast at {mean} ({low} to {high})."
        last = template.format(
            period=history.layout.axis.label(history.end + len(mean) - 1),
            target=quoted(columns.target),
            total=history.label,
            mean=number(mean[-1]),
            low=number(low[-1]),
            high=number(high[-1]),
        )
        sentences = [last, _describe_growth(history, mean)]
        if self.predictor.needs_future:
            sentences.append(f"That is with {names(columns.regressors)} at the recent mean.")
        return " ".join(filter(None, sentences))

    def evidence(self) -> list[str]:
        ax = self.plot(panel(FAN_ALT, WIDE))
        legend_above(ax)
        lines = pd.DataFrame(self.to_dict()).set_axis(["Period", "Forecast", "Low", "High"], axis="columns")
        shown: list[str] = [gallery([ax]), fold("The forecast, period by period", table(lines, most=60))]
        if len(self.series) > 1:
            largest = sorted(range(len(self.series)), key=lambda index: -self.series[index].volume)[:MOST_PANELS]
            shown.append(
                "The total's interval is approximate: it rests on how far the series' past errors moved together. "
                "These are the largest series."
            )
            shown.append(gallery_of(self._thumbnail, largest))
        else:
            forms = list(self.fits[0].forms.items())
            forms += [(label, f"left out, because {reason}") for label, reason in self.fits[0].failures.items()]
            shown.append(fold("What was fitted", table(pd.DataFrame(forms, columns=["Model", "Form"]))))
        fitted = zip(self.series, self.fits, strict=True)
        if fell_back := [one for one, fit in fitted if fit.failures and BASELINE in fit.forms]:
            shown.append(
                f"{name_series(fell_back, self.series)} got the baseline's forecast, as the model could not be fitted."
            )
        if borrowers := [one for one, fit in zip(self.series, self.fits, strict=True) if fit.borrowed.season]:
            shown.append(BORROWED_SEASON.format(series=name_series(borrowers, self.series)))
        if borrowers := [one for one, fit in zip(self.series, self.fits, strict=True) if fit.borrowed.effect]:
            shown.append(BORROWED_EFFECT.format(series=name_series(borrowers, self.series)))
        return shown

    def plot(self, ax: Axes | None = None, *, ticks: int = 8) -> Axes:
        history, paths = self.headline
        ax = canvas(ax, FAN_ALT, WIDE)
        ax.set_ylabel(shorten(history.layout.columns.target, 24))
        return draw_fan(ax, history, *paths, ticks=ticks)

    def picture(self) -> dict[str, str]:
        """A small fan chart for the front page."""
        ax = self.plot(panel(f"A fan chart. {self.sentence()}", (3.6, 2.3)), ticks=5)
        ax.set_xlabel("Shaded: the 80% and 95% intervals", fontsize=8.5)
        history, _ = self.headline
        title = f"What is the forecast, as {history.label}?" if len(self.series) > 1 else "What is the forecast?"
        return {"title": title, "html": str(picture(ax.figure))}

    def _thumbnail(self, index: int) -> Axes:
        series = self.series[index]
        ax = panel(f"The forecast of {series.title}", FAN_THUMBNAIL)
        ax.set_title(shorten(series.label, 26))
        return draw_fan(ax, series, *self.paths[:, index], ticks=4)


def refit_forecaster(
    series: Sequence[TimeSeries],
    recipe: ForecastCandidates,
    *,
    widening: float = 1.0,
    levels: Sequence[float] = (),
    planned: pd.DataFrame | None = None,
    jobs: int | None = None,
) -> Outlook:
    """Fits the recipe's first candidate to each whole series. `planned` has any regressors' coming values."""
    layout = series[0].layout
    chosen = next(iter(recipe))
    histories = [(one, layout.horizon) for one in series]
    fits = [fitted[chosen] for fitted in fit_all(histories, recipe, jobs, only=[chosen])]
    recent = max(layout.horizon, layout.first_season, FEWEST_AVERAGED)
    traits = np.array([fit.traits for fit in fits])
    predictor = Forecaster(
        layout,
        [one.name for one in series],
        starts=np.array([one.end for one in series]),
        base=np.array([fit.base for fit in fits]),
        below=widen(np.array([fit.below for fit in fits]), widening, traits[:, None]),
        above=widen(np.array([fit.above for fit in fits]), widening, traits[:, None]),
        floor=np.array([fit.floor for fit in fits]),
        scale=np.array([fit.scale for fit in fits]),
        effects=np.array(np.broadcast_arrays(*(fit.effects for fit in fits))),
        lifted=np.array([fit.lifted for fit in fits]),
        lifts=np.array([fit.lifts for fit in fits]),
        planned=np.full((len(series), layout.horizon, len(layout.columns.terms)), np.nan),
        usual=np.array([fill_regressors(one.regressors)[-recent:].mean(axis=0) for one in series]),
        traits=traits,
        levels=tuple(levels),
    )
    return Outlook(series, fits, predictor.knowing(planned))


def _describe_growth(history: TimeSeries, mean: np.ndarray) -> str:
    """The horizon against as many periods before it. Empty where a percentage would mean nothing."""
    steps = len(mean)
    before = history.values[-steps:]
    is_comparable = len(before) == steps and np.isfinite(before).all() and before.min() >= 0 and before.sum() > 0
    if steps == 1 or not is_comparable:
        return ""
    growth = mean.sum() / before.sum() - 1
    periods = history.layout.periods(steps)
    average = number(mean.mean())
    if abs(growth) < SAME:
        return f"The next {periods} are forecast at {average} on average, the same as the last {steps:,}."
    if growth > 0:
        return f"The next {periods} are forecast at {average} on average, {percent(growth)} above the last {steps:,}."
    return f"The next {periods} are forecast at {average} on average, {percent(-growth)} below the last {steps:,}."


def _half_width_of_sum(half_widths: np.ndarray, correlation: float) -> np.ndarray:
    return np.sqrt(correlation * half_widths.sum(axis=0) ** 2 + (1 - correlation) * (half_widths**2).sum(axis=0))


def _aligned(runs: Sequence[np.ndarray]) -> np.ndarray:
    """Runs that end together, as the lines of one array. Before its start, a run is zero."""
    longest = max(map(len, runs))
    return np.array([np.pad(np.nan_to_num(run), (longest - len(run), 0)) for run in runs])


def _correlation(residuals: Sequence[np.ndarray]) -> float:
    """The one correlation between series that would give their summed residuals the variance that they have."""
    aligned = _aligned([run[-RESIDUALS_COMPARED:] for run in residuals])
    squares = (aligned**2).sum(axis=1)
    if_independent = squares.sum()
    if_identical = np.sqrt(squares).sum() ** 2
    if not if_identical > if_independent * (1 + 1e-9):
        return 1.0
    observed = (aligned.sum(axis=0) ** 2).sum()
    return float(np.clip((observed - if_independent) / (if_identical - if_independent), LEAST_CORRELATION, 1))
