"""Seasonal patterns: estimating them, taking them out and putting them back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter, oaconvolve

LONG = 24
"""A longer season is described by its clear waves rather than by one effect per period."""
MEMORIES = (0.9, 0.7, 0.5)
"""How much each season counts against the one after it. The rate that would have forecast best is used."""


class Adjusted(NamedTuple):
    """A series without its seasons. `pattern` runs on past its end, through the horizon."""

    values: np.ndarray
    pattern: np.ndarray
    multiplicative: bool

    def restore(self, values: np.ndarray, start: int) -> np.ndarray:
        pattern = self.pattern[start : start + values.shape[-1]]
        return values * pattern if self.multiplicative else values + pattern


def supported(seasons: Sequence[int], length: int) -> list[int]:
    """The seasons that a series of this length shows often enough to estimate."""
    return [season for season in seasons if length >= (2 * season if season > LONG else season + max(4, season // 2))]


def adjust(values: np.ndarray, seasons: Sequence[int], horizon: int = 0, *, multiplicative: bool = False) -> Adjusted:
    rest, pattern = np.log(values) if multiplicative else values, np.zeros(len(values) + horizon)
    for season in supported(seasons, len(values)):
        effect = _profile(rest, season)[np.arange(-len(values), horizon) % season]
        rest, pattern = rest - effect[: len(values)], pattern + effect
    if not multiplicative:
        return Adjusted(rest, pattern, False)
    factors = np.exp(pattern) / np.exp(pattern).mean()
    return Adjusted(values / factors[: len(values)], factors, True)


def fill_gaps(values: np.ndarray, seasons: Sequence[int]) -> np.ndarray:
    """Each gap is put on the line between its neighbours, once the seasons are taken out."""
    known, steps = np.isfinite(values), np.arange(len(values))
    if known.all():
        return values
    filled = np.interp(steps, steps[known], values[known])
    for _ in range(4 if supported(seasons, len(values)) else 0):
        rest, pattern, _ = adjust(filled, seasons)
        guess = np.interp(steps, steps[known], rest[known]) + pattern
        filled = np.where(known, values, np.clip(guess, values[known].min(), values[known].max()))
    return filled


def seasonal_strength(values: np.ndarray, season: int) -> float:
    """The share of the variation around the trend that the season explains, allowing for chance."""
    if len(values) < 2 * season or season < 2:
        return 0.0
    grid = _around_trend(values, season)
    total = np.nanvar(grid, ddof=1)
    return float(max(0, 1 - _noise(grid) / total)) if total > 1e-20 * np.mean(values**2) else 0.0


def moving_average(values: np.ndarray, window: int) -> np.ndarray:
    """Centred, and NaN at the ends. An even window gets half weights at both edges."""
    weights = np.convolve(np.ones(window), [0.5, 0.5]) if window % 2 == 0 else np.ones(window)
    return np.pad(oaconvolve(values, weights / window, "valid"), window // 2, constant_values=np.nan)


def _around_trend(values: np.ndarray, season: int) -> np.ndarray:
    """The deviations from the trend, a season to a line, with the last value in the last column."""
    if len(values) >= 3 * season:
        deviations = values - moving_average(values, season)
    else:
        deviations = values - np.arange(len(values)) * np.mean(values[season:] - values[:-season]) / season
        deviations = deviations - deviations.mean()
    return np.r_[np.full(-len(values) % season, np.nan), deviations].reshape(-1, season)


def _tamed(grid: np.ndarray) -> np.ndarray:
    """Keeps one odd value from moving its period's effect far. Months absorb holidays, so only gross ones count."""
    if len(grid) < 4:
        return grid
    middle = np.nanmedian(grid, axis=0)
    reach = (6 if 12 % grid.shape[1] == 0 else 2) * np.nanquantile(abs(grid - middle), 0.85)
    return np.clip(grid, middle - reach, middle + reach) if reach > 0 else grid


def _noise(grid: np.ndarray) -> float:
    return float(
        np.nansum((grid - np.nanmean(grid, axis=0)) ** 2) / max(np.isfinite(grid).sum() - grid.shape[1] - 1, 1)
    )


def _profile(values: np.ndarray, season: int) -> np.ndarray:
    """One season's effects, from the period after the last value on, shrunk by as much as chance could explain."""
    grid = _tamed(_around_trend(values, season))
    weights = np.isfinite(grid) * (_memory(grid) ** np.arange(len(grid))[::-1])[:, None]
    weights = weights / weights.sum(axis=0)
    effects, looseness = np.nansum(grid * weights, axis=0), np.mean((weights**2).sum(axis=0))
    effects = effects - effects.mean()
    if season <= LONG:
        return effects * max(0, 1 - _noise(grid) * looseness / max(effects.var(ddof=1), 1e-300))
    scatter = abs(np.fft.rfft(np.nan_to_num(grid - np.nanmean(grid, axis=0)))) ** 2
    noise = uniform_filter1d(scatter.sum(axis=0), 7) / max(np.isfinite(grid).sum() / season - 1, 1) * looseness
    waves = np.fft.rfft(effects)
    return np.fft.irfft(waves * np.maximum(0, 1 - 2 * noise / np.maximum(abs(waves) ** 2, 1e-300)), season)


def _memory(grid: np.ndarray) -> float:
    def loss(rate: float) -> float:
        sums, counts = (lfilter([1], [1, -rate], part, axis=0) for part in (np.nan_to_num(grid), np.isfinite(grid)))
        return np.nansum((grid[1:] - sums[:-1] / np.where(counts[:-1] > 0, counts[:-1], np.nan)) ** 2)

    return min(MEMORIES, key=loss) if len(grid) > 3 else MEMORIES[0]
