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
from stagebook.forecasting.backtesting import fit_all
from stagebook.forecasting.charts import WIDE, draw_fan, legend_above
from stagebook.forecasting.predictor import Forecaster
from stagebook.forecasting.recipes import BASELINE, Candidates, Fit
from stagebook.forecasting.regressors import complete
from stagebook.forecasting.scores import bounds
from stagebook.forecasting.series import Series, which

LARGEST = 6
LEAST_SHARED = 0.1
"""The misses of different series are taken to be at least this correlated."""


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Result):
    series: Sequence[Series]
    fits: Sequence[Fit]
    predictor: Forecaster

    @cached_property
    def paths(self) -> np.ndarray:
        """The prediction, low and high of each series and step."""
        return self.to_frame()[["prediction", "low", "high"]].to_numpy().T.reshape(3, len(self.series), -1)

    @cached_property
    def headline(self) -> tuple[Series, np.ndarray]:
        """The one series, or the total of those that run to the last period, with its three paths."""
        if len(self.series) == 1:
            return self.series[0], self.paths[:, 0]
        end = max(one.end for one in self.series)
        live = [number for number, one in enumerate(self.series) if one.end == end]
        mean, low, high = self.paths[:, live]
        shared = _correlation([self.fits[number].residuals for number in live])
        below, above = (
            np.sqrt(shared * gap.sum(0) ** 2 + (1 - shared) * (gap**2).sum(0)) for gap in (mean - low, high - mean)
        )
        history = _aligned([self.series[number].recent().filled() for number in live]).sum(axis=0)
        label = f"the total of {len(live):,} {'up-to-date ' * (len(live) < len(self.series))}series"
        total = replace(self.series[0], values=history, start=end - len(history), label=label)
        floor = self.predictor.floor[live].min()
        return total, np.array([mean.sum(0), *bounds(mean.sum(0), below, above, floor)])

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
        layout, steps = history.layout, len(mean)
        subject = quoted(layout.columns.target) + (f", as {history.label}," if len(self.series) > 1 else "")
        before = history.values[-steps:]
        change = ""
        if steps > 1 and len(before) == steps and np.isfinite(before).all() and before.min() >= 0 and before.sum() > 0:
            growth = mean.sum() / before.sum() - 1
            change = (
                "the same as" if abs(growth) < 0.005 else f"{percent(abs(growth))} {'above' if growth > 0 else 'below'}"
            )
            change = f" The next {layout.periods(steps)} average {number(mean.mean())}, {change} the last {steps:,}."
        assumed = f" That is with {names(layout.columns.regressors)} at the recent mean."
        return (
            f"For {layout.axis.label(history.end + steps - 1)}, {subject} is forecast at {number(mean[-1])} "
            f"({number(low[-1])} to {number(high[-1])}).{change}{assumed * self.predictor.needs_future}"
        )

    def evidence(self) -> list[str]:
        ax = self.plot(panel("The forecast, with its 80% and 95% intervals", WIDE))
        legend_above(ax)
        lines = pd.DataFrame(self.to_dict()).set_axis(["Period", "Forecast", "Low", "High"], axis="columns")
        shown = [gallery([ax]), fold("The forecast, period by period", table(lines, most=60))]
        if len(self.series) > 1:
            rough = "The total's interval is approximate: it rests on how far the series' past errors moved together."
            largest = sorted(range(len(self.series)), key=lambda number: -self.series[number].size)[:LARGEST]
            return [
                *shown,
                f"{rough} These are the largest series.",
                gallery_of(self._thumbnail, largest),
                *self._fallbacks(),
            ]
        forms = list(self.fits[0].forms.items())
        forms += [(label, f"left out, because {excuse}") for label, excuse in self.fits[0].excuses.items()]
        return [
            *shown,
            fold("What was fitted", table(pd.DataFrame(forms, columns=["Model", "Form"]))),
            *self._fallbacks(),
        ]

    def plot(self, ax: Axes | None = None, *, ticks: int = 8) -> Axes:
        history, paths = self.headline
        ax = canvas(ax, "The forecast, with its 80% and 95% intervals", WIDE)
        ax.set_ylabel(shorten(history.layout.columns.target, 24))
        return draw_fan(ax, history, *paths, ticks=ticks)

    def picture(self) -> dict[str, str]:
        """A small fan chart for the front page."""
        ax = self.plot(panel(f"A fan chart. {self.sentence()}", (3.6, 2.3)), ticks=5)
        ax.set_xlabel("Shaded: the 80% and 95% intervals", fontsize=8.5)
        total = f", as {self.headline[0].label}" * (len(self.series) > 1)
        return {"title": f"What is the forecast{total}?", "html": str(picture(ax.figure))}

    def _thumbnail(self, number: int) -> Axes:
        series = self.series[number]
        ax = panel(f"The forecast of {series.title}", (2.75, 1.8))
        ax.set_title(shorten(series.label, 26))
        return draw_fan(ax, series, *self.paths[:, number], ticks=4)

    def _fallbacks(self) -> list[str]:
        plain = [one for one, fit in zip(self.series, self.fits, strict=True) if fit.excuses and BASELINE in fit.forms]
        return [f"{which(plain, self.series)} got the baseline's forecast, as the model could not be fitted."] * bool(
            plain
        )


def refit(
    series: Sequence[Series],
    recipe: Candidates,
    *,
    widening: float = 1.0,
    planned: pd.DataFrame | None = None,
    jobs: int | None = None,
) -> Outlook:
    """Fits the recipe's first candidate to each whole series. `planned` has any regressors' coming values."""
    layout, chosen = series[0].layout, next(iter(recipe))
    fits = [fitted[chosen] for fitted in fit_all([(one, layout.horizon) for one in series], recipe, jobs)]
    arrays = {name: np.array([getattr(fit, name) for fit in fits]) for name in ("base", "floor", "scale", "effects")}
    arrays |= {name: widening * np.array([getattr(fit, name) for fit in fits]) for name in ("below", "above")}
    recent = max(layout.horizon, 12, *layout.seasons[:1])
    predictor = Forecaster(
        layout,
        [one.name for one in series],
        starts=np.array([one.end for one in series]),
        planned=np.full((len(series), layout.horizon, len(layout.columns.terms)), np.nan),
        usual=np.array([complete(one.regressors)[-recent:].mean(axis=0) for one in series]),
        **arrays,
    )
    return Outlook(series, fits, predictor if planned is None else predictor.knowing(planned))


def _aligned(runs: Sequence[np.ndarray]) -> np.ndarray:
    """Runs that end together, as the lines of one array. Before its start, a run is zero."""
    longest = max(map(len, runs))
    return np.array([np.pad(np.nan_to_num(run), (longest - len(run), 0)) for run in runs])


def _correlation(residuals: Sequence[np.ndarray]) -> float:
    """The one correlation between series that would give their summed errors the variance that they have."""
    errors = _aligned([run[-200:] for run in residuals])
    squares = (errors**2).sum(axis=1)
    apart, together = squares.sum(), np.sqrt(squares).sum() ** 2
    if not together > apart * (1 + 1e-9):
        return 1.0
    return float(np.clip(((errors.sum(axis=0) ** 2).sum() - apart) / (together - apart), LEAST_SHARED, 1))
