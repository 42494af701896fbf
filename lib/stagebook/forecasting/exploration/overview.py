"""A first look at series: their course, their seasons, and their rolling mean and spread."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Note, Result, Together, table
from stagebook.display.dates import local_date
from stagebook.display.figures import SHADES, canvas, gallery, gallery_of, panel
from stagebook.display.words import numbers, percent
from stagebook.forecasting.calendar.adjustment import adjust_for_calendar
from stagebook.forecasting.calendar.sharing import shared_terms
from stagebook.forecasting.charts import SMALL, THUMBNAIL, WIDE, draw_line, format_axes, thumbnail, thumbnail_titles
from stagebook.forecasting.estimation.box_cox import swings_grow
from stagebook.forecasting.estimation.seasons import STRONG_SEASON, has_season, seasonal_strength
from stagebook.forecasting.exploration.decomposition import decomposable_seasons, decompose, from_stl
from stagebook.forecasting.exploration.stationarity import StationarityTransforms, is_testable, make_stationary
from stagebook.forecasting.prepared import FEW_SERIES, as_learned
from stagebook.forecasting.series import TimeSeries
from stagebook.language import N_, NC_, sentences, tr, trc, trn

MOST_PANELS = 9
MOST_LINES = 20
MOST_SEASON_POINTS = 3000
"""Of a seasonal plot. It keeps the page light when a season is long."""
MILD_SEASON = 0.15
"""A season that explains less is called faint. A judgement."""
SEASONS_TO_ROLL = 2
"""With fewer, the first window of a season's length and the last would overlap."""
SEASONS_TO_BLUR = 4
"""A window that holds this many seasons leaves little of them, even with a part of one more."""
FACT_TITLES = {
    "periods": NC_("of a series", "periods"),
    "mean": NC_("of a series", "mean"),
    "zeros": NC_("of a series", "share of zeros"),
    "strength": NC_("of a series", "share explained by the season"),
}
QUARTILES = {
    0: NC_("quartile", "least"),
    0.25: NC_("quartile", "lower quartile"),
    0.5: NC_("quartile", "median"),
    0.75: NC_("quartile", "upper quartile"),
    1: NC_("quartile", "most"),
}
NAMED_STEPS: dict[str | None, str] = {"day": "E", "month": "MMM", "quarter": "QQQ"}
"""The skeletons that name the days of a week, and the months and quarters of a year."""
SEASONS_ALT = N_("Each season as a line, the latest darkest")
SEASON_LEFT = N_(
    "This window does not take out a season of {periods}, so a rise or a fall may be the season's, and no trend."
)
JUDGED_WITHOUT = {
    (False, False): N_("Season, form and stationarity are judged without the gross spikes."),
    (True, False): N_("Season, form and stationarity are judged without the regressors' effects and any gross spikes."),
    (False, True): N_(
        "Season, form and stationarity are judged without the effects of holidays and fixed dates and any gross spikes."
    ),
    (True, True): N_(
        "Season, form and stationarity are judged without the regressors' effects, the effects of holidays and fixed "
        "dates and any gross spikes."
    ),
}
"""By whether there are regressors, and whether the calendar has effects."""


@dataclass(frozen=True, eq=False, repr=False)
class History(Result):
    """The training periods as series. Its attributes and methods are about the one that is examined closely."""

    _series: Sequence[TimeSeries]
    _focus: TimeSeries

    @property
    def y(self) -> pd.Series:
        """The values, indexed by time, with the missing ones interpolated. Changing it changes no model."""
        return self._focus.to_pandas()

    @property
    def recent(self) -> pd.Series:
        """The part of `y` that models learn from: the last 1,500 periods, or five of the longest season.

        As for them, holidays, the regressors' effects and gross spikes are taken out. Its shape is judged from this.
        """
        return self._shape.recent().to_pandas()

    @property
    def seasons(self) -> list[int]:
        """The lengths of the seasons that `recent` holds more than twice. A constant series has none."""
        return decomposable_seasons(self._shape.recent())

    @property
    def window(self) -> int:
        """For rolling statistics: the longest season of which there are two, or else a sixth of the series."""
        length = len(self._focus)
        seasons = [season for season in self._focus.layout.seasons if length >= SEASONS_TO_ROLL * season]
        return max(seasons, default=max(3, length // 6))

    @property
    def is_multiplicative(self) -> bool:
        """Whether all values are positive, and their swings clearly grow with their level."""
        return swings_grow(self._shape.recent().filled(), self._focus.layout.seasons)

    @property
    def is_testable(self) -> bool:
        """Whether `recent` is long enough, and varies enough, for ADF and KPSS."""
        return is_testable(self._shape.recent().filled())

    def seasonal_plot(self) -> Result:
        """Each season as a line, and the share of the variation that the season explains."""
        return seasonal_plot(self._shape) if self._focus.layout.seasons else Together()

    def describe_rolling(self, rolling: pd.DataFrame) -> Note:
        """Put a table of the rolling `mean` and `std` of `y` into words."""
        full = rolling.dropna()
        if len(full) < 2:
            return Note(tr("The series is too short for a rolling window."))
        layout, length = self._focus.layout, len(rolling) - len(full) + 1
        first, last = full.iloc[0], full.iloc[-1]
        means, spreads = (numbers([first[name], last[name]]) for name in ("mean", "std"))
        course = tr(
            "From the first {window} to the last, the mean goes from {means[0]} to {means[1]}, and the standard "
            "deviation from {spreads[0]} to {spreads[1]}.",
            window=layout.periods(length),
            means=means,
            spreads=spreads,
        )
        together = (last["mean"] - first["mean"]) * (last["std"] - first["std"]) > 0
        grows = self.is_multiplicative and together
        said = [course, tr("The swings grow with the level.") if grows else ""]
        if left := [season for season in layout.seasons if length % season and length < SEASONS_TO_BLUR * season]:
            said.append(tr(SEASON_LEFT, periods=layout.periods(left[-1])))
        return Note(sentences(*said))

    def decompose(self) -> Result:
        """The classical decomposition of `recent`, by statsmodels' `seasonal_decompose` for each season in turn."""
        return decompose(self._shape)

    def describe_stl(self, stl: Any) -> Result:
        """Draw statsmodels' STL or MSTL fit, with the cycle set apart. Give None if there are no `seasons`."""
        return from_stl(self._shape, stl)

    def make_stationary(self, transform: str = "auto") -> StationarityTransforms:
        """Transform and detrend `recent` in several ways, and pick the fewest differences that both tests accept."""
        return make_stationary(self._shape, transform)

    def to_frame(self) -> pd.DataFrame:
        """Each series' length, mean, share of zeros and seasonal strength."""
        return self._facts.rename(columns=FACT_TITLES)

    def sentence(self) -> str:
        return sentences(self._overview(), self._adjustment)

    @cached_property
    def _shape(self) -> TimeSeries:
        return as_learned(self._focus)

    @cached_property
    def _shapes(self) -> list[TimeSeries]:
        quickly = len(self._series) > FEW_SERIES
        shared = shared_terms(self._series) if quickly else ()
        return [self._shape if one is self._focus else as_learned(one, shared, quickly=quickly) for one in self._series]

    @property
    def _adjustment(self) -> str:
        if self._shape is self._focus:
            return ""
        return tr(JUDGED_WITHOUT[bool(self._focus.regressors.size), bool(adjust_for_calendar(self._focus, 0).terms)])

    def _overview(self) -> str:
        focus = self._focus
        if len(self._series) == 1:
            low, high, mean = numbers(of(focus.values) for of in (np.nanmin, np.nanmax, np.nanmean))
            return tr(
                "Over {periods}, {series} ranges from {low} to {high}, and averages {mean}.",
                periods=focus.layout.periods(len(focus)),
                series=focus.title,
                low=low,
                high=high,
                mean=mean,
            )
        seasonal = sum(
            strength > STRONG_SEASON and has_season(one.recent().filled(), one.layout.first_season)
            for one, strength in zip(self._shapes, self._facts["strength"], strict=True)
        )
        counted = trn(
            "Of the {series:,} series, {n:,} has a season that is strong and clear.",
            "Of the {series:,} series, {n:,} have a season that is strong and clear.",
            seasonal,
            series=len(self._series),
        )
        drawn = tr("The largest are drawn here, and the sections below examine {series}.", series=focus.title)
        return sentences(counted, drawn)

    def evidence(self) -> list[str]:
        if len(self._series) == 1:
            return []
        spread = self.to_frame().quantile(list(QUARTILES)).T.rename(lambda title: trc("of a series", title))
        spread.columns = pd.Index([trc("quartile", title) for title in QUARTILES.values()])
        largest = sorted(self._series, key=lambda one: -one.volume)[:MOST_PANELS]
        titles = thumbnail_titles(one.label for one in largest)
        return [
            gallery_of(lambda at: _thumbnail(largest[at], titles[at]), range(len(largest))),
            table(spread.round(2).rename_axis(tr("Across the series"))),
        ]

    @cached_property
    def _facts(self) -> pd.DataFrame:
        facts = [
            {
                "periods": len(one),
                "mean": np.nanmean(one.values),
                "zeros": np.mean(one.values == 0),
                "strength": seasonal_strength(shape.recent().filled(), one.layout.first_season),
            }
            for one, shape in zip(self._series, self._shapes, strict=True)
        ]
        return pd.DataFrame(facts, [one.label for one in self._series])


def _thumbnail(series: TimeSeries, title: str) -> Axes:
    ax = thumbnail(tr("The course of {series}", series=series.title), title, THUMBNAIL)
    draw_line(ax, series.times, series.values, linewidth=0.9)
    return format_axes(ax, series.times, ticks=4)


@dataclass(frozen=True, eq=False, repr=False)
class SeasonalPlot(Result):
    """`strengths` has the share of the variation around the trend that each season explains."""

    series: TimeSeries
    strengths: dict[int, float]

    def sentence(self) -> str:
        layout = self.series.layout
        if not self.strengths:
            return (
                tr("There are not two whole seasons to compare.")
                if layout.seasons
                else tr("This series has no season.")
            )
        values = self.series.recent().filled()
        return sentences(
            *(
                tr(
                    _strength_template(share, has_season(values, season)),
                    periods=layout.periods(season),
                    share=percent(share),
                )
                for season, share in self.strengths.items()
            )
        )

    def evidence(self) -> list[str]:
        size = SMALL if len(self.strengths) > 1 else WIDE
        return [gallery(self.plot(panel(tr(SEASONS_ALT), size), season) for season in self.strengths)]

    def plot(self, ax: Axes | None = None, season: int | None = None) -> Axes:
        ax = canvas(ax, tr(SEASONS_ALT))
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
        format_axes(ax, steps, ticks=12 if season <= 12 else 6)
        if axis.period in NAMED_STEPS and season in axis.seasons[:1]:
            moments = pd.DatetimeIndex(axis.drawn(latest_start + steps - 1))
            ax.set_xticks(steps, [local_date(moment, NAMED_STEPS[axis.period]) for moment in moments])
        else:
            first = axis.label(latest_start)
            ax.set_xlabel(tr("{noun} of the season (in the latest, 1 is {first})", noun=axis.word, first=first))
        return ax


def _strength_template(share: float, is_clear: bool) -> str:
    if not is_clear:
        return N_("No pattern over {periods} stands out from chance.")
    if share > STRONG_SEASON:
        return N_("The pattern over {periods} is strong: it explains {share} of the variation around the trend.")
    if share > MILD_SEASON:
        return N_("The pattern over {periods} is mild: it explains {share} of the variation around the trend.")
    return N_("The pattern over {periods} is faint: it explains {share} of the variation around the trend.")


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
