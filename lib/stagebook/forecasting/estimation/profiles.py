"""A season as multiples of the level, in which form series of any size can share it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.estimation.seasons import LONG_SEASON
from stagebook.forecasting.estimation.shrinkage import Prior
from stagebook.forecasting.settings import DAY, WEEK

NOISE_WEIGHT = 3
"""The other series' noise counts as this many of a short series' own changes."""
CLEAR_SLOT = 4
"""In median departures from the neighbouring slots, which for normal noise is about three standard deviations."""
LATEST = 3
"""A forecast starts from about so many last periods, so an error in their factors is an error in its level."""


class Profile(NamedTuple):
    """One series' own factor for each slot of a season. A series too short to show them has infinite `noise`."""

    factors: np.ndarray
    noise: float = np.inf
    """The variance of one value around them."""
    variance: float = np.inf
    """That of one factor."""
    drift: float = 0.0
    """That of the level's relative change, per period."""


def season_slots(axis: TimeAxis, season: int, positions: np.ndarray) -> tuple[np.ndarray, int]:
    """Where in the season each position falls, and the number of slots. A year of days or weeks follows the dates."""
    if axis.unit != "second" or axis.step not in (DAY, WEEK) or season != axis.seasons[-1]:
        return positions % season, season
    dates = pd.DatetimeIndex(axis.drawn(positions))
    days = dates.day_of_year.to_numpy() - 1 + (~dates.is_leap_year & (dates.month > 2))
    return (days, 366) if axis.step == DAY else (np.minimum(days // 7, season - 1), season)


def measure_profile(values: np.ndarray, slots: np.ndarray, size: int, season: int, *, is_sparse: bool) -> Profile:
    """The ratio to a moving average, which takes a whole season and a little more.

    A few sales would fit any season and any average exactly, so a sparse series' noise is measured around its mean.
    """
    length = len(values)
    if length < season + max(3, season // 12) or not values.any():
        return Profile(np.ones(size))
    sums = np.concatenate([[0], values.cumsum()])
    means = (sums[season:] - sums[:-season]) / season
    steps = np.arange(length) - (season - 1) / 2
    inside = np.clip(steps, 0, len(means) - 1)
    level = np.interp(inside, np.arange(len(means)), means)
    level = np.maximum(level + (steps - inside) * (means[-1] - means[0]) / (len(means) - 1), level / 2)
    level = np.full(length, values.mean()) if is_sparse else np.maximum(level, 1e-3 * means.max())
    exposure = np.bincount(slots, level, size)
    seen = np.flatnonzero(exposure)
    factors = np.bincount(slots, values, size)[seen] / exposure[seen]
    if len(seen) < size:
        factors = np.interp(np.arange(size), seen, factors, period=size)
    misses, changes, squares = values - level * factors[slots], level[season:] - level[:-season], level @ level
    noise = misses @ misses / squares * length / max(length - len(seen) - 1, 1) + 1e-10
    if is_sparse:
        noise = values.var(ddof=1) / values.mean() ** 2
    variance = noise * len(seen) * squares / level.sum() ** 2
    return Profile(
        factors / factors.mean(), noise, variance, changes @ changes / len(changes) / squares * length / season
    )


def blend_profile(
    values: np.ndarray, slots: np.ndarray, own: Profile, prior: Prior, noise: float, drift: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior factor for each of `slots`, and its variance for those after `values`.

    Even part of a season shows which of the others a series is like, though its level is unknown and may drift.
    `noise` and `drift` are those of the other series.
    """
    length, size = len(values), len(prior.mean)
    expected, past = np.maximum(1 + _denoised(prior.mean), 0), slots[:length]
    uses = np.bincount(past, minlength=size)
    seen = np.flatnonzero(uses)
    if np.isfinite(own.noise):
        misses = (own.factors - expected)[seen]
        noise += (own.noise - noise) * (length - len(seen)) / (length - len(seen) + NOISE_WEIGHT)
        unknown = np.diag(noise / uses[seen])
        # The covariance holds this series' own errors, which it would then fit exactly, so each slot stands alone.
        links = np.diag(prior.covariance.diagonal())[seen]
        if size > LONG_SEASON and length < 2 * len(seen):  # one round cannot tell its season from its wandering
            links = np.zeros_like(links)
    else:
        links = prior.covariance[seen]
        departures = values * expected[past].sum() / max(values.sum(), 1e-300) - expected[past]
        misses = np.bincount(past, departures, size)[seen] / uses[seen]
        noise = (NOISE_WEIGHT * noise + np.sum(np.diff(departures) ** 2) / 2) / (NOISE_WEIGHT + length - 1)
        times = np.bincount(past, np.arange(length), size)[seen] / uses[seen]
        levels = 10 + drift * np.minimum.outer(times, times)
        unknown = np.diag(noise / uses[seen]) + levels * np.outer(expected[seen], expected[seen])
    gains = np.linalg.solve(links[:, seen] + unknown + 1e-9 * np.eye(len(seen)), links)
    factors = np.maximum(expected + misses @ gains, 0)
    covariance = prior.covariance - links.T @ gains
    latest, coming = past[-LATEST:], slots[length:]
    ratios = factors[coming] / max(factors[latest].mean(), 0.5)
    shared = covariance[latest].mean(axis=0)
    variances = covariance.diagonal()[coming] - 2 * ratios * shared[coming] + ratios**2 * shared[latest].mean()
    blend = factors[slots]
    if not np.isfinite(own.noise):  # a level that rests on doubtful factors would otherwise be too high on average
        blend[length:] /= 1 + uses @ covariance @ uses / max(uses @ factors, length / 2) ** 2
    return blend, np.maximum(variances, 0)


def _denoised(profile: np.ndarray) -> np.ndarray:
    """A long season's slot follows its neighbours, unless it stands out as a peak does."""
    if len(profile) <= LONG_SEASON:
        return profile
    smooth = median_filter(profile, max(len(profile) // 48, 1) * 2 + 1, mode="wrap")
    departures = abs(profile - smooth)
    return np.where(departures > CLEAR_SLOT * np.median(abs(profile - np.roll(profile, 1))) / 2**0.5, profile, smooth)
