"""A first look at series: their course, their seasons, and their rolling mean and spread."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result, table
from stagebook.display.figures import SHADES, canvas, gallery, gallery_of, panel
from stagebook.display.words import number, percent, shorten
from stagebook.forecasting.charts import SMALL, WIDE, draw_line, finish
from stagebook.forecasting.scales import measure_swings
from stagebook.forecasting.seasons import seasonal_strength
from stagebook.forecasting.series import Series

MOST_PANELS, MOST_LINES = 9, 20


@dataclass(frozen=True, eq=False, repr=False)
class Overview(Result):
    """All the series at once. `facts` has a line for each."""

    series: Sequence[Series]
    focus: Series
    facts: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.facts

    def sentence(self) -> str:
        if len(self.series) == 1:
            values, layout = self.focus.values, self.focus.layout
            return (
                f"Over {layout.periods(len(values))}, {self.focus.title} ranges from {number(np.nanmin(values))} to "
                f"{number(np.nanmax(values))}, and averages {number(np.nanmean(values))}."
            )
        seasonal = int((self.facts["share explained by the season"] > 0.5).sum())
        return (
            f"Of the {len(self.series):,} series, {seasonal:,} {'is' if seasonal == 1 else 'are'} strongly seasonal. "
            f"The largest are drawn here, and the sections below examine {self.focus.title}."
        )

    def evidence(self) -> list[str]:
        if len(self.series) == 1:
            return [gallery([self.plot(panel(f"The course of {self.focus.title}", WIDE))])]
        spread = self.facts.quantile([0, 0.25, 0.5, 0.75, 1]).T.rename_axis("Across the series")
        spread.columns = pd.Index(["least", "lower quartile", "median", "upper quartile", "most"])
        return [
            gallery_of(_thumbnail, sorted(self.series, key=lambda one: -one.size)[:MOST_PANELS]),
            table(spread.round(2)),
        ]

    def plot(self, ax: Axes | None = None) -> Axes:
        ax = canvas(ax, f"The course of {self.focus.title}", WIDE)
        draw_line(ax, self.focus.times, self.focus.values)
        ax.set_ylabel(shorten(self.focus.layout.columns.target, 30))
        return finish(ax, self.focus.times)


def describe_series(series: Sequence[Series], focus: Series) -> Overview:
    season = max(focus.layout.seasons[:1], default=1)
    lines = [
        (len(one), np.nanmean(one.values), np.mean(one.values == 0), seasonal_strength(one.recent().filled(), season))
        for one in series
    ]
    columns = ["periods", "mean", "share of zeros", "share explained by the season"]
    return Overview(series, focus, pd.DataFrame(lines, [one.label for one in series], columns))


def _thumbnail(series: Series) -> Axes:
    ax = panel(f"The course of {series.title}", (2.75, 1.6))
    draw_line(ax, series.times, series.values, linewidth=0.9)
    ax.set_title(shorten(series.label, 26))
    return finish(ax, series.times, ticks=4)


@dataclass(frozen=True, eq=False, repr=False)
class SeasonalPlot(Result):
    """`strengths` has the share of the variation around the trend that each season explains."""

    series: Series
    strengths: dict[int, float]

    def sentence(self) -> str:
        layout = self.series.layout
        if not self.strengths:
            return "There are not two whole seasons to compare." if layout.seasons else "This series has no season."
        return " ".join(
            f"The pattern over {layout.periods(season)} is {_strength(share)}: "
            f"it explains {percent(share)} of the variation around the trend."
            for season, share in self.strengths.items()
        )

    def evidence(self) -> list[str]:
        size = SMALL if len(self.strengths) > 1 else (6.0, 2.8)
        return [
            gallery(self.plot(panel("Each season as a line, the latest darkest", size), one) for one in self.strengths)
        ]

    def plot(self, ax: Axes | None = None, season: int | None = None) -> Axes:
        ax, series = canvas(ax, "Each season as a line, the latest darkest"), self.series
        season = season or series.layout.seasons[0]
        lead = _into_season(series, season)
        lines = np.r_[np.full(lead, np.nan), series.values, np.full(-(lead + len(series)) % season, np.nan)]
        lines, steps = lines.reshape(-1, season)[-min(MOST_LINES, max(3, 3000 // season)) :], np.arange(1, season + 1)
        for line, shade in zip(lines, np.linspace(0.2, 0.9, len(lines)), strict=True):
            ax.plot(steps, line, color=SHADES(shade), linewidth=1.1 if season < 60 else 0.6)
        first = series.layout.axis.label(series.start - lead + (lead + len(series) - 1) // season * season)
        ax.set_xlabel(f"{series.layout.axis.noun} of the season (in the latest, 1 is {first})")
        return finish(ax, steps, ticks=12 if season <= 12 else 6)


def _strength(share: float) -> str:
    return "strong" if share > 0.5 else "mild" if share > 0.15 else "faint"


def _into_season(series: Series, season: int) -> int:
    """How far into a season the series starts, so that lines begin in January, on a Monday or at midnight."""
    if series.times.dtype.kind != "M" or series.layout.axis.unit == "month" or season not in (52, *range(250, 367)):
        return series.start % season
    return int((pd.Timestamp(series.times[0]).day_of_year - 1) * season / 366)


def seasonal_plot(series: Series) -> SeasonalPlot:
    values = series.recent().filled()
    seasons = [season for season in series.layout.seasons if len(values) >= 2 * season]
    return SeasonalPlot(series, {season: seasonal_strength(values, season) for season in seasons})


@dataclass(frozen=True, eq=False, repr=False)
class Rolling(Result):
    series: Series
    window: int

    def to_frame(self) -> pd.DataFrame:
        return self.series.to_pandas().rolling(self.window).agg(["mean", "std"]).dropna()

    def sentence(self) -> str:
        frame, layout = self.to_frame(), self.series.layout
        if len(frame) < 2:
            return "The series is too short for a rolling window."
        (mean, spread), (last_mean, last_spread) = frame.iloc[0], frame.iloc[-1]
        swings = measure_swings(self.series.recent().filled(), layout.seasons)
        return (
            f"From the first {layout.periods(self.window)} to the last, the mean goes from {number(mean)} to "
            f"{number(last_mean)}, and the standard deviation from {number(spread)} to {number(last_spread)}."
            + " The swings grow with the level."
            * swings.multiplicative
        )

    def evidence(self) -> list[str]:
        frame, panels = self.to_frame(), []
        for name, title in (
            {"mean": "Rolling mean", "std": "Rolling standard deviation"}.items() if len(frame) > 1 else ()
        ):
            ax = panel(title, SMALL)
            if name == "mean":
                draw_line(ax, self.series.times, self.series.values, theme.RULE)
            draw_line(ax, frame.index.to_numpy(), frame[name].to_numpy())
            ax.set_title(title)
            panels.append(finish(ax, self.series.times, ticks=6))
        return [gallery(panels)]


def rolling(series: Series, window: int | None = None) -> Rolling:
    """Unless given, the window is the longest season of which there are four, or else a sixth of the series."""
    seasons = [season for season in series.layout.seasons if len(series) >= 4 * season]
    return Rolling(series, window or max(seasons, default=max(3, len(series) // 6)))
