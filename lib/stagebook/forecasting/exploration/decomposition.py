"""Splits a series into trend, cycle, seasons and remainder, by moving averages or by STL."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.words import listing, number, percent
from stagebook.errors import InputError
from stagebook.forecasting.charts import SMALL, draw_line, format_axes
from stagebook.forecasting.estimation.box_cox import SpreadLevel, fit_spread_level, swings_grow
from stagebook.forecasting.estimation.seasons import has_season
from stagebook.forecasting.series import TimeSeries
from stagebook.language import N_, NC_, sentences, tr, trc

FEWEST_WITHOUT_SEASON = 12
"""Fewer periods leave next to nothing once the ends of a moving average are lost."""
PLAIN_WINDOW = 5
"""The moving average of a series that has no season. A longer one is smoother, but loses more at each end."""
PLAIN_SEASON = 3
"""In place of STL, a series with no season is smoothed as if it had one of this length."""
CYCLE_SEASONS = 10
"""The cycle is what STL's trend does within this many seasons: for years, about the longest business cycle."""
SEASONS_FOR_A_CYCLE = 8
"""A shorter series cannot show whether a slow wave comes back."""
SEASONS_DRAWN = 14
"""Of one of several seasons. More would run together in a small chart."""
TITLES = {"classical": N_("A classical decomposition"), "stl": "STL"}
PARTS = {
    "trend": (NC_("part", "trend"), NC_("part", "Trend")),
    "cycle": (NC_("part", "cycle"), NC_("part", "Cycle")),
    "season": (NC_("part", "season"), NC_("part", "Season")),
    "remainder": (NC_("part", "remainder"), NC_("part", "Remainder")),
}
"""Each in a sentence, and as a title."""

Parts = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Result):
    """`parts` add up to the series, or if it is multiplicative multiply to it. Too short a series has none."""

    series: TimeSeries
    parts: pd.DataFrame
    spread: SpreadLevel
    method: str
    multiplicative: bool = False
    seasons: Sequence[int] = ()
    shortened: bool = False

    def to_frame(self) -> pd.DataFrame:
        return self.parts

    def sentence(self) -> str:
        if self.parts.empty:
            return tr(
                "{method} needs a series that varies, over at least two whole seasons or 12 periods.",
                method=tr(TITLES[self.method]),
            )
        rest = self.parts.drop(columns="trend")
        if self.multiplicative:
            sizes = {name: percent(np.log(part).std(), 1) for name, part in rest.items()}
        else:
            sizes = {name: number(part.std()) for name, part in rest.items()}
        typical = listing(
            tr("{size} for the {part}", size=size, part=self._words(name)[0]) for name, size in sizes.items()
        )
        if self.method != "stl":
            values = self.series.filled()
            is_chance = self.seasons and not any(has_season(values, season) for season in self.seasons)
            swing = tr("The typical swing around the trend is {typical}.", typical=typical)
            return sentences(self._form(), swing, tr("Chance alone could give such a season.") if is_chance else "")
        swing = tr("With STL, the typical swing around the trend is {typical}.", typical=typical)
        if "cycle" in self.parts:
            return swing
        return sentences(swing, tr("The series is too short to tell a cycle from its trend."))

    def evidence(self) -> list[str]:
        shown: list[str] = [gallery(map(self._panel, self.parts))]
        if self.shortened:
            periods = self.series.layout.periods(len(self.series))
            shown.append(tr("Models learn from the last {periods}, so only those are shown.", periods=periods))
        return shown

    def _words(self, name: str) -> tuple[str, str]:
        """A part in a sentence, and as a title."""
        if name in PARTS:
            return trc("part", PARTS[name][0]), trc("part", PARTS[name][1])
        season = self.series.layout.periods(_season_columns(self.seasons)[name])
        return tr("season of {periods}", periods=season), tr("Season of {periods}", periods=season)

    def _panel(self, name: str) -> Axes:
        inline, title = self._words(name)
        ax = panel(tr("{method}: the {part}", method=tr(TITLES[self.method]), part=inline), SMALL)
        part = self.parts[name]
        if name == "trend":
            draw_line(ax, self.series.times, self.series.values, theme.RULE)
        seasons = _season_columns(self.seasons)
        if name in seasons and len(seasons) > 1:
            part = part.tail(SEASONS_DRAWN * seasons[name])
        draw_line(ax, part.index.to_numpy(), part.to_numpy())
        is_factor = self.multiplicative and name != "trend"
        ax.set_title(tr("{part} (factor)", part=title) if is_factor else title)
        return format_axes(ax, self.series.times, ticks=6)

    def _form(self) -> str:
        if self.multiplicative:
            return tr("The series is multiplicative, because its swings grow with its level.")
        if not self.spread.positive:
            return tr(
                "The series is taken as additive, because it has zeros or negative values, which rule out logarithms "
                "and multiplicative seasons."
            )
        if math.isfinite(self.spread.error):
            return tr("The series is taken as additive, because its swings do not clearly grow with its level.")
        return tr(
            "The series is taken as additive, because it is too short or too steady to show whether its swings grow "
            "with its level."
        )


def decomposable_seasons(series: TimeSeries) -> list[int]:
    """The seasons that it holds more than twice. A constant series has none."""
    varies = np.nanmin(series.values) < np.nanmax(series.values)
    return [season for season in series.layout.seasons if varies and len(series) > 2 * season]


def decompose(whole: TimeSeries) -> Decomposition:
    """By moving averages. Multiplicative if the spread grows with the level, and otherwise additive."""
    return _decomposition(whole, "classical", _classical)


def from_stl(whole: TimeSeries, stl: Any) -> Decomposition:
    """`stl` is statsmodels' result for the recent periods or their logarithm. A series with no season has None."""
    if stl is None:
        return _decomposition(whole, "stl", lambda values, _: _with_cycle(_slower_than(values, 2 * PLAIN_SEASON), {}))
    series = whole.recent()
    values, observed = series.filled(), np.ravel(stl.observed)
    spread = fit_spread_level(values, series.layout.seasons)
    is_as_long = len(observed) == len(values)
    is_logged = is_as_long and spread.positive and np.allclose(observed, np.log(values), atol=0)
    seasons, effects = decomposable_seasons(series), np.reshape(stl.seasonal, (len(observed), -1)).T
    if not (is_logged or (is_as_long and np.allclose(observed, values))) or len(effects) != len(seasons):
        raise InputError(
            tr(
                "describe_stl takes a fit to `history.recent` or its logarithm, with a period for each of "
                "`history.seasons`. Set other seasons under forecasting.seasons, or draw any other fit with "
                "stl.plot()."
            )
        )
    named = dict(zip(_season_columns(seasons), effects, strict=True))
    parts = _with_cycle(np.asarray(stl.trend), named, max(seasons))
    frame = _with_remainder(series, observed, parts, is_logged)
    return Decomposition(series, frame, spread, "stl", is_logged, seasons, len(series) < len(whole))


def _decomposition(whole: TimeSeries, method: str, split: Callable[[np.ndarray, list[int]], Parts]) -> Decomposition:
    series = whole.recent()
    values, seasons = series.filled(), decomposable_seasons(series)
    spread = fit_spread_level(values, series.layout.seasons)
    if np.ptp(values) == 0 or (not seasons and len(values) < FEWEST_WITHOUT_SEASON):
        return Decomposition(series, pd.DataFrame(), spread, method)
    is_logged = swings_grow(values, series.layout.seasons)
    additive = np.log(values) if is_logged else values
    frame = _with_remainder(series, additive, split(additive, seasons), is_logged)
    return Decomposition(series, frame, spread, method, is_logged, seasons, len(series) < len(whole))


def _with_remainder(series: TimeSeries, additive: np.ndarray, parts: Parts, is_logged: bool) -> pd.DataFrame:
    frame = pd.DataFrame(parts | {"remainder": additive - sum(parts.values())}, series.times)
    return np.exp(frame) if is_logged else frame


def _season_columns(seasons: Sequence[int]) -> dict[str, int]:
    if len(seasons) == 1:
        return {"season": seasons[0]}
    return {f"season of {season}": season for season in seasons}


def _classical(values: np.ndarray, seasons: list[int]) -> Parts:
    from statsmodels.tsa.seasonal import seasonal_decompose

    if not seasons:
        return {"trend": seasonal_decompose(values, period=PLAIN_WINDOW).trend}
    effects: Parts = {}
    for name, season in _season_columns(seasons).items():
        parts = seasonal_decompose(values - sum(effects.values()), period=season)
        effects[name] = parts.seasonal
    return {"trend": parts.trend} | effects


def _with_cycle(smooth: np.ndarray, effects: Parts, longest: int = PLAIN_SEASON) -> Parts:
    if len(smooth) < SEASONS_FOR_A_CYCLE * longest:
        return {"trend": smooth} | effects
    trend = _slower_than(smooth, CYCLE_SEASONS * longest)
    return {"trend": trend, "cycle": smooth - trend} | effects


def _slower_than(values: np.ndarray, wavelength: int) -> np.ndarray:
    """The Hodrick-Prescott trend that keeps half of a wave of this length."""
    from statsmodels.tsa.filters.hp_filter import hpfilter

    smoothing = (2 * math.sin(math.pi / wavelength)) ** -4
    _, trend = hpfilter(values - values.mean(), smoothing)
    return values.mean() + trend
