"""Seasonal patterns: estimating them, taking them out and putting them back.

Every fit comes here, so NumPy's `nan` functions are avoided: on a short series their overhead is most of the time.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter
from scipy.special import fdtrc

LONG_SEASON = 24
"""A longer season is described by its clear harmonics: one effect per period would be noisy, and slow in a model."""
STRONG_SEASON = 0.5
"""A season is strong, and differenced away, if it explains most of the variation around the trend."""
SEASON_ALARMS = 0.005
"""The level of the test for a season. Short random walks pass it a few times as often."""
DISCOUNTS = (0.95, 0.7, 0.4)
"""How much each season counts against the one after it. The rates are averaged by how well they would have forecast."""
NOISE_MARGIN = 1.4
"""A short season's noise counts this much more, since a moving average takes some of it up. Set on M3 and Tourism."""
FEWEST_TO_AVERAGE = 3
"""The seasons from which the trend is a moving average and not a line, and an odd value can be outvoted."""
FEWEST_TO_COMPARE = 4
"""The seasons that it takes to compare discounts, or to tell an odd value from its period's usual one."""
INTERPOLATION_ROUNDS = 4
"""The season and the missing values are estimated in turn. Each round costs an adjustment, and changes less."""
USUAL_SHARE = 0.85
"""The quantile of the deviations from a period's median in which the next two limits are measured."""
WINSOR_LIMIT = 2
"""Keeps a holiday out of its weekday's effect. Less would also clip ordinary values."""
MONTHLY_WINSOR_LIMIT = 6
"""Months and quarters absorb holidays, so only gross values count there."""
HUBER_LIMIT = 1.5
"""In mean distances from a period's effect. A value further out loses weight. Set on the competitions' series."""
NOISE_WINDOW = 7
"""The neighbouring harmonics over which noise is averaged. More would be steadier, but blur its spectrum."""
CLEAR_HARMONIC = 2
"""A harmonic is kept only above this many times its noise, which is where a term lowers the AIC."""
REMEMBERED_PROFILES = 256
"""Enough for every season on every scale that the histories that are fitted together ask for."""


class SeasonalAdjustment(NamedTuple):
    """A series without its seasons. `pattern` runs on past its end, through the horizon."""

    values: np.ndarray
    pattern: np.ndarray
    multiplicative: bool

    def restore(self, values: np.ndarray, start: int) -> np.ndarray:
        pattern = self.pattern[start : start + values.shape[-1]]
        return values * pattern if self.multiplicative else values + pattern


def estimable_seasons(seasons: Sequence[int], length: int) -> list[int]:
    """The seasons that a series of this length shows often enough to estimate."""
    return [season for season in seasons if length >= _periods_needed(season)]


def _periods_needed(season: int) -> int:
    """Two long seasons, or a short one and enough of the next to tell it from the trend."""
    return 2 * season if season > LONG_SEASON else season + max(4, season // 2)


def modelled_season(seasons: Sequence[int], length: int) -> int:
    """The season that a model can have terms for: the first, if it is short and `length` holds two. Otherwise 1."""
    return seasons[0] if seasons and seasons[0] <= LONG_SEASON and length >= 2 * seasons[0] else 1


def seasonally_adjust(
    values: np.ndarray, seasons: Sequence[int], horizon: int = 0, *, multiplicative: bool = False
) -> SeasonalAdjustment:
    rest = np.log(values) if multiplicative else values
    pattern = np.zeros(len(values) + horizon)
    for season in estimable_seasons(seasons, len(values)):
        effect = _remembered_profile(rest.astype(float).tobytes(), season)[np.arange(-len(values), horizon) % season]
        rest = rest - effect[: len(values)]
        pattern = pattern + effect
    if not multiplicative:
        return SeasonalAdjustment(rest, pattern, False)
    factors = np.exp(pattern)
    factors /= factors.mean()
    return SeasonalAdjustment(values / factors[: len(values)], factors, True)


def interpolate_missing(values: np.ndarray, seasons: Sequence[int]) -> np.ndarray:
    """Each missing value is put on the line between its neighbours, once the seasons are taken out."""
    known = np.isfinite(values)
    if known.all():
        return values
    steps = np.arange(len(values))
    filled = np.interp(steps, steps[known], values[known])
    if not estimable_seasons(seasons, len(values)):
        return filled
    for _ in range(INTERPOLATION_ROUNDS):
        rest, pattern, _ = seasonally_adjust(filled, seasons)
        guess = np.interp(steps, steps[known], rest[known]) + pattern
        filled = np.where(known, values, np.clip(guess, values[known].min(), values[known].max()))
    return filled


def seasonal_strength(values: np.ndarray, season: int) -> float:
    """The share of the variation around the trend that the season explains, allowing for chance."""
    if len(values) < 2 * season or season < 2:
        return 0.0
    grid = _detrended(values, season)
    known = np.isfinite(grid)
    total = grid[known].var(ddof=1)
    if total <= 1e-20 * (values**2).mean():
        return 0.0
    return float(max(0, 1 - _noise_variance(np.where(known, grid, 0), known) / total))


def has_season(values: np.ndarray, season: int) -> bool:
    """Whether the season stands out from chance: an F test of its effects, beside a trend and the previous value.

    Spikes can drown a season, so it is tested by rank too, and the two tests share the level.
    """
    from scipy.stats import rankdata

    freedom = len(values) - season - 3
    if season < 2 or freedom < 1 or not seasonal_strength(values, season):
        return False
    steps = np.arange(len(values) - 1)
    scaled = (values - values.mean()) / values.std()
    columns = np.column_stack([scaled[1:], scaled[:-1], steps / len(steps)])

    def residuals(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
        means = np.column_stack([np.bincount(groups, column) / np.bincount(groups) for column in columns.T])
        y, X = np.split(columns - means[groups], [1], axis=1)
        return (y - X @ np.linalg.lstsq(X, y, rcond=1e-9)[0]).ravel()

    def p_value(columns: np.ndarray) -> float:
        without, within = (np.sum(residuals(columns, groups) ** 2) + 1e-12 for groups in (0 * steps, steps % season))
        return float(fdtrc(season - 1, freedom, max(without - within, 0) / (season - 1) / (within / freedom)))

    ranks = rankdata(residuals(columns, 0 * steps).round(9)) / len(steps)
    return min(p_value(columns), p_value(np.column_stack([ranks, columns[:, 1:]]))) < SEASON_ALARMS / 2


def _detrended(values: np.ndarray, season: int) -> np.ndarray:
    """The deviations from the trend, a season to a line, with the last value in the last column."""
    if len(values) >= FEWEST_TO_AVERAGE * season:
        deviations = values - _moving_average(values, season)
    else:
        deviations = values - np.arange(len(values)) * (values[season:] - values[:-season]).mean() / season
        deviations = deviations - deviations.mean()
    return np.concatenate([np.full(-len(values) % season, np.nan), deviations]).reshape(-1, season)


def _moving_average(values: np.ndarray, season: int) -> np.ndarray:
    """Centred. An even season gets half weights at both edges.

    To reach the latest periods, the series is continued by its last season plus the recent change from a season
    earlier, and likewise at its start.
    """
    half, changes = season // 2, values[season:] - values[:-season]
    before = values[season - half : season] - changes[:half].sum() / half
    after = values[-season:][:half] + changes[-half:].sum() / half
    sums = (np.concatenate([values[:1], before, values, after]) - values[0]).cumsum()
    means = values[0] + (sums[season:] - sums[:-season]) / season
    return means if season % 2 else (means[1:] + means[:-1]) / 2


def _winsorised(grid: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Keeps one odd value from moving its period's effect far."""
    if len(grid) < FEWEST_TO_COMPARE:
        return grid
    ordered, counts, columns = np.sort(grid, axis=0), known.sum(axis=0), np.arange(grid.shape[1])  # NaN sorts last
    median = (ordered[(counts - 1) // 2, columns] + ordered[counts // 2, columns]) / 2
    distances = np.sort(abs(grid - median)[known])
    usual = np.interp(USUAL_SHARE * (len(distances) - 1), np.arange(len(distances)), distances)
    limit = usual * (MONTHLY_WINSOR_LIMIT if 12 % grid.shape[1] == 0 else WINSOR_LIMIT)
    return grid.clip(median - limit, median + limit) if limit > 0 else grid


def _noise(grid: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The deviations from each period's mean. Here and below, the grid is zero where it is not known."""
    return (grid - grid.sum(axis=0) / known.sum(axis=0)) * known


def _noise_variance(grid: np.ndarray, known: np.ndarray) -> float:
    return float((_noise(grid, known) ** 2).sum() / max(np.count_nonzero(known) - grid.shape[1] - 1, 1))


@lru_cache(REMEMBERED_PROFILES)
def _remembered_profile(values: bytes, season: int) -> np.ndarray:
    return _profile(np.frombuffer(values), season)


def _profile(values: np.ndarray, season: int) -> np.ndarray:
    """One season's effects, from the period after the last value on, shrunk by as much as chance could explain."""
    grid = _detrended(values, season)
    known = np.isfinite(grid)
    grid = np.where(known, _winsorised(grid, known), 0)
    weights, margin = _discounted(grid, known), 1.0
    if season <= LONG_SEASON and len(values) >= FEWEST_TO_AVERAGE * season:
        weights, margin = _robust(grid, weights), NOISE_MARGIN
    effects = (grid * weights).sum(axis=0)
    noise_share = np.vdot(weights, weights) / season  # of one value's variance, what is left in a weighted mean
    scatter = np.vdot(weights, (grid - effects) ** 2) / season / (1 - noise_share)
    effects -= effects.sum() / season
    if season <= LONG_SEASON:
        variance = max(effects @ effects / (season - 1), 1e-300)
        return effects * max(0, 1 - margin * scatter * noise_share / variance)

    periodograms = abs(np.fft.rfft(_noise(grid, known))) ** 2
    degrees_of_freedom = max(known.sum() / season - 1, 1)
    noise = uniform_filter1d(periodograms.sum(axis=0), NOISE_WINDOW) / degrees_of_freedom * noise_share
    harmonics = np.fft.rfft(effects)
    kept = np.maximum(0, 1 - CLEAR_HARMONIC * noise / np.maximum(abs(harmonics) ** 2, 1e-300))
    return np.fft.irfft(harmonics * kept, season)


def _discounted(grid: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Of each value in its period's effect.

    A discount is judged by forecasting each season with the discounted mean of those before it. It counts by the root
    of that likelihood, since the errors are not independent.
    """
    weights = known * np.power.outer(DISCOUNTS, np.arange(len(grid))[::-1])[..., None]
    weights /= weights.sum(axis=1, keepdims=True)
    if len(grid) < FEWEST_TO_COMPARE:
        return weights[0]
    earlier = np.array([grid[:-1], known[:-1]])
    sums, counts = np.array([lfilter([1.0], [1, -rate], earlier, axis=1) for rate in DISCOUNTS]).swapaxes(0, 1)
    errors = (grid[1:] - sums / np.maximum(counts, 1e-300)) * (counts > 0)
    squares = (errors**2).sum(axis=(1, 2)) + 1e-300
    trust = (squares.min() / squares) ** (np.count_nonzero(known) / 4)
    return weights.T.dot(trust / trust.sum()).T


def _robust(grid: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weights after one step towards Huber's estimate."""
    distances = abs(grid - (grid * weights).sum(axis=0))
    limit = HUBER_LIMIT * np.vdot(weights, distances) / grid.shape[1] or 1
    weights = weights * (limit / np.maximum(distances, limit))
    return weights / weights.sum(axis=0)
