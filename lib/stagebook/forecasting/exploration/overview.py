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
from stagebook.forecasting.charts import MEDIUM, SMALL, THUMBNAIL, WIDE, draw_line, format_axes
from stagebook.forecasting.estimation.box_cox import fit_spread_level
from stagebook.forecasting.estimation.seasons import STRONG_SEASON, seasonal_strength
from stagebook.forecasting.series import TimeSeries

MOST_PANELS = 9
MOST_LINES = 20
MOST_SEASON_POINTS = 3000
"""Of a seasonal plot. It keeps the page light when a season is long."""
MILD_SEASON = 0.15
"""Noise alone explains less: tests/forecasting shows it for ten years of months."""
SEASONS_TO_ROLL = 4
"""A window as long as a season shows no course unless the series holds several."""
FACT_TITLES = {"zeros": "share of zeros", "strength": "share explained by the season"}
SEASONS_ALT = "Each season as a line, the latest darkest"


@dataclass(frozen=True, eq=False, repr=False)
class SeriesOverview(Result):
    """All the series at once. `facts` has a line for each."""

    series: Sequence[TimeSeries]
    focus: TimeSeries
    facts: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.facts.rename(columns=FACT_TITLES)

    def sentence(self) -> str:
        if len(self.series) == 1:
            values = self.focus.values
            return (
                f"Over {self.focus.layout.periods(len(values))}, {self.focus.title} ranges from "
                f"{number(np.nanmin(values))} to {number(np.nanmax(values))}, and averages "
                f"{number(np.nanmean(values))}."
            )
        seasonal = int((self.facts["strength"] > STRONG_SEASON).sum())
        if seasonal == 1:
            counted = f"Of the {len(self.series):,} series, 1 is strongly seasonal."
        else:
            counted = f"Of the {len(self.series):,} series, {seasonal:,} are strongly seasonal."
        return f"{counted} The largest are drawn here, and the sections below examine {self.focus.title}."

    def evidence(self) -> list[str]:
        if len(self.series) == 1:
            return [gallery([self.plot(panel(f"The course of {self.focus.title}", WIDE))])]
        spread = self.to_frame().quantile([0, 0.25, 0.5, 0.75, 1]).T.rename_axis("Across the series")
        spread.columns = pd.Index(["least", "lower quartile", "median", "upper quartile", "most"])
        return [
            gallery_of(_thumbnail, sorted(self.series, key=lambda one: -one.volume)[:MOST_PANELS]),
            table(spread.round(2)),
        ]

    def plot(self, ax: Axes | None = None) -> Axes:
        ax = canvas(ax, f"The course of {self.focus.title}", WIDE)
        draw_line(ax, self.focus.times, self.focus.values)
        ax.set_ylabel(shorten(self.focus.layout.columns.target, 30))
        return format_axes(ax, self.focus.times)


def describe_series(series: Sequence[TimeSeries], focus: TimeSeries) -> SeriesOverview:
    facts = [
        {
            "periods": len(one),
            "mean": np.nanmean(one.values),
            "zeros": np.mean(one.values == 0),
            "strength": seasonal_strength(one.recent().filled(), focus.layout.first_season),
        }
        for one in series
    ]
    return SeriesOverview(series, focus, pd.DataFrame(facts, [one.label for one in series]))


def _thumbnail(series: TimeSeries) -> Axes:
    ax = panel(f"The course of {series.title}", THUMBNAIL)
    draw_line(ax, series.times, series.values, linewidth=0.9)
    ax.set_title(shorten(series.label, 26))
    return format_axes(ax, series.times, ticks=4)


@dataclass(frozen=True, eq=False, repr=False)
class SeasonalPlot(Result):
    """`strengths` has the share of the variation around the trend that each season explains."""

    series: TimeSeries
    strengths: dict[int, float]

    def sentence(self) -> str:
        layout = self.series.layout
        if not self.strengths:
            return "There are not two whole seasons to compare." if layout.seasons else "This series has no season."
        return " ".join(
            _strength_template(share).format(periods=layout.periods(season), share=percent(share))
            for season, share in self.strengths.items()
        )

    def evidence(self) -> list[str]:
        size = SMALL if len(self.strengths) > 1 else MEDIUM
        return [gallery(self.plot(panel(SEASONS_ALT, size), season) for season in self.strengths)]

    def plot(self, ax: Axes | None = None, season: int | None = None) -> Axes:
        ax = canvas(ax, SEASONS_ALT)
        series = self.series
        season = season or series.layout.first_season
        before = _into_season(series, season)
        after = -(before + len(series)) % season
        lines = np.pad(series.values, (before, after), constant_values=np.nan).reshape(-1, season)
        latest_start = series.start - before + (len(lines) - 1) * season
        shown = min(MOST_LINES, max(3, MOST_SEASON_POINTS // season), len(lines))
        steps = np.arange(1, season + 1)
        for line, shade in zip(lines[-shown:], np.linspace(0.2, 0.9, shown), strict=True):
            ax.plot(steps, line, color=SHADES(shade), linewidth=1.1 if season < 60 else 0.6)
        axis = series.layout.axis
        ax.set_xlabel(f"{axis.noun} of the season (in the latest, 1 is {axis.label(latest_start)})")
        return format_axes(ax, steps, ticks=12 if season <= 12 else 6)


def _strength_template(share: float) -> str:
    if share > STRONG_SEASON:
        return "The pattern over {periods} is strong: it explains {share} of the variation around the trend."
    if share > MILD_SEASON:
        return "The pattern over {periods} is mild: it explains {share} of the variation around the trend."
    return "The pattern over {periods} is faint: it explains {share} of the variation around the trend."


def _into_season(series: TimeSeries, season: int) -> int:
    """How far into a season the series starts, so that lines begin in January, on a Monday or at midnight."""
    is_year = season == 52 or 250 <= season <= 366  # of weeks, working days or days
    if series.layout.axis.unit != "second" or not is_year:
        return series.start % season
    return int((pd.Timestamp(series.times[0]).day_of_year - 1) * season / 366)


def seasonal_plot(series: TimeSeries) -> SeasonalPlot:
    values = series.recent().filled()
    seasons = [season for season in series.layout.seasons if len(values) >= 2 * season]
    return SeasonalPlot(series, {season: seasonal_strength(values, season) for season in seasons})


@dataclass(frozen=True, eq=False, repr=False)
class RollingStatistics(Result):
    series: TimeSeries
    window: int

    def to_frame(self) -> pd.DataFrame:
        return self.series.to_pandas().rolling(self.window).agg(["mean", "std"]).dropna()

    def sentence(self) -> str:
        frame = self.to_frame()
        if len(frame) < 2:
            return "The series is too short for a rolling window."
        layout = self.series.layout
        first, last = frame.iloc[0], frame.iloc[-1]
        course = (
            f"From the first {layout.periods(self.window)} to the last, the mean goes from {number(first['mean'])} to "
            f"{number(last['mean'])}, and the standard deviation from {number(first['std'])} to {number(last['std'])}."
        )
        if fit_spread_level(self.series.recent().filled(), layout.seasons).multiplicative:
            return f"{course} The swings grow with the level."
        return course

    def evidence(self) -> list[str]:
        frame = self.to_frame()
        if len(frame) < 2:
            return []
        panels = []
        for name, title in {"mean": "Rolling mean", "std": "Rolling standard deviation"}.items():
            ax = panel(title, SMALL)
            if name == "mean":
                draw_line(ax, self.series.times, self.series.values, theme.RULE)
            draw_line(ax, frame.index.to_numpy(), frame[name].to_numpy())
            ax.set_title(title)
            panels.append(format_axes(ax, self.series.times, ticks=6))
        return [gallery(panels)]


def rolling_statistics(series: TimeSeries, window: int | None = None) -> RollingStatistics:
    """Unless given, the window is the longest season of which there are four, or else a sixth of the series."""
    seasons = [season for season in series.layout.seasons if len(series) >= SEASONS_TO_ROLL * season]
    return RollingStatistics(series, window or max(seasons, default=max(3, len(series) // 6)))
