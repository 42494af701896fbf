"""Splits a series into trend, cycle, seasons and remainder, by moving averages or by STL."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.words import listing, number, percent
from stagebook.forecasting.charts import SMALL, draw_line, finish
from stagebook.forecasting.scales import Swings, measure_swings
from stagebook.forecasting.series import Series

SEASONS_FOR_A_CYCLE = 8
NO_SEASON = 3
"""A series with no season is smoothed as if it had one of this length."""


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Result):
    """`parts` add up to the series, or if it is multiplicative multiply to it. Too short a series has none."""

    series: Series
    parts: pd.DataFrame
    swings: Swings
    method: str
    shortened: bool = False

    def to_frame(self) -> pd.DataFrame:
        return self.parts

    def sentence(self) -> str:
        if self.parts.empty:
            return f"{self.method} needs a series that varies, over at least two whole seasons or 12 periods."
        rest = self.parts.drop(columns="trend")
        if self.swings.multiplicative:
            sizes = {name: percent(np.log(part).std(), 1) for name, part in rest.items()}
        else:
            sizes = {name: number(part.std()) for name, part in rest.items()}
        typical = listing(f"{size} for the {name}" for name, size in sizes.items())
        if self.method == "STL":
            short = "" if "cycle" in sizes else " The series is too short to tell a cycle from its trend."
            return f"With STL, the typical swing around the trend is {typical}.{short}"
        form = "multiplicative" if self.swings.multiplicative else "additive"
        return f"The series is {form}, because {self.swings.reason}. The typical swing around the trend is {typical}."

    def evidence(self) -> list[str]:
        panels = []
        for name, part in self.parts.items():
            ax, times = panel(f"{self.method}: the {name}", SMALL), part.index.to_numpy()
            if name == "trend":
                draw_line(ax, times, self.series.values, theme.RULE)
            season = str(name).rpartition(" ")[2]
            shown = slice(-14 * int(season) if season.isdigit() else 0, None)
            draw_line(ax, times[shown], part.to_numpy()[shown])
            ax.set_title(str(name).capitalize() + " (factor)" * (self.swings.multiplicative and name != "trend"))
            panels.append(finish(ax, times, ticks=6))
        recent = f"Models learn from the last {self.series.layout.periods(len(self.series))}, so only those are shown."
        return [gallery(panels), recent * self.shortened]


def decompose(whole: Series, method: Literal["classical", "stl"] = "classical") -> Decomposition:
    """Multiplicative if the swings grow with the level, and otherwise additive."""
    series = whole.recent()
    values, title = series.filled(), "STL" if method == "stl" else "A classical decomposition"
    swings = measure_swings(values, series.layout.seasons)
    seasons = [season for season in series.layout.seasons if len(values) > 2 * season]
    if np.ptp(values) == 0 or (not seasons and len(values) < 12):
        return Decomposition(series, pd.DataFrame(), swings, title)
    rest = np.log(values) if swings.multiplicative else values
    parts = _stl(rest, seasons) if method == "stl" else _classical(rest, seasons)
    frame = pd.DataFrame(parts | {"remainder": rest - sum(parts.values())}, series.times)
    return Decomposition(
        series, np.exp(frame) if swings.multiplicative else frame, swings, title, len(series) < len(whole)
    )


def _named(effects: list[np.ndarray], seasons: list[int]) -> dict[str, np.ndarray]:
    return {
        f"season of {season}" if seasons[1:] else "season": one for season, one in zip(seasons, effects, strict=True)
    }


def _classical(values: np.ndarray, seasons: list[int]) -> dict[str, np.ndarray]:
    from statsmodels.tsa.seasonal import seasonal_decompose

    effects: list[np.ndarray] = []
    for season in seasons or [NO_SEASON + 2]:
        parts = seasonal_decompose(values - sum(effects), period=season)
        effects += [parts.seasonal] * bool(seasons)
    return {"trend": parts.trend} | _named(effects, seasons)


def _stl(values: np.ndarray, seasons: list[int]) -> dict[str, np.ndarray]:
    """The cycle is what STL's trend does within about ten seasons."""
    from statsmodels.tsa.seasonal import MSTL

    longest, effects = max(seasons, default=NO_SEASON), []
    if seasons:
        jumps = dict.fromkeys(("trend_jump", "low_pass_jump"), 1 + seasons[0] // 10)
        fit = MSTL(values, periods=seasons, stl_kwargs=jumps | {"seasonal_deg": 0}).fit()
        smooth, effects = fit.trend, list(fit.seasonal.reshape(len(values), -1).T)
    else:
        smooth = _slower_than(values, 2 * NO_SEASON)
    if len(values) < SEASONS_FOR_A_CYCLE * longest:
        return {"trend": smooth} | _named(effects, seasons)
    trend = _slower_than(smooth, 10 * longest)
    return {"trend": trend, "cycle": smooth - trend} | _named(effects, seasons)


def _slower_than(values: np.ndarray, wavelength: int) -> np.ndarray:
    """The Hodrick-Prescott trend that keeps half of a wave of this length."""
    from statsmodels.tsa.filters.hp_filter import hpfilter

    return values.mean() + hpfilter(values - values.mean(), (2 * math.sin(math.pi / wavelength)) ** -4)[1]
