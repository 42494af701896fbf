"""Describes many origins at once, each from the periods before it alone.

Arrays have a line per origin. A window of past periods ends at its origin, and is NaN before its series began.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

LOG_SHIFT = 0.1
"""Of a series' mean, added before a logarithm so that zeros and small counts do not dominate it."""
SEASON_DISCOUNT = 0.9
"""How much each round of a season counts against the next, in its profile."""
SMOOTHING = np.array([1, 0.7, 0.45, 0.25, 0.12, 0.05])
"""The weights of the newest value in the level. The one that would have forecast best is used."""
UNIT_DISCOUNT = 0.98
"""How much each change counts against the next, in the unit of a row."""
SAME_SEASON_LAGS = 7


class Rows(NamedTuple):
    """A column per step. The model's target is the value's distance from `guess`, divided by `unit`."""

    features: np.ndarray
    guess: np.ndarray
    unit: np.ndarray


class Origins:
    """The first guess is Theta's, a level plus half the slope, with the seasons put back.

    Trees cannot extrapolate, so they are left to correct that guess. Features are relative to it, and in `unit`s.
    """

    def __init__(self, past: np.ndarray, regressors: np.ndarray, seasons: tuple[int, ...]) -> None:
        self.past, self.seasons = past, seasons
        self._shift = LOG_SHIFT * _mean(past)
        self.is_amount = (np.nanmin(past, axis=1, keepdims=True) >= 0) & (self._shift > 0)
        self._multiplies = self.is_amount & (len(seasons) == 1)  # on M4's hourly series, seasons that add did better
        self.usual = np.nanmedian(regressors, axis=1, keepdims=True) if regressors.size else regressors[:, :1]
        largest = np.nanmax(abs(regressors), axis=1, keepdims=True)
        self._size = np.where(largest > 0, largest, 1)

        logs = np.where(self._multiplies, np.log(past + self._shift), past)
        pattern, self._profiles, strengths = _seasons(logs, seasons)
        adjusted = self._with(past, -pattern)
        changes = np.diff(adjusted)
        self.unit = _mean(abs(changes), UNIT_DISCOUNT)
        self.unit = np.maximum(self.unit, 1e-6 * _mean(abs(np.diff(past))))
        levels, self._smoothing = _smooth(adjusted)
        self._level, self.fitted = levels[:, -1:], self._with(levels[:, :-1], pattern[:, 1:])
        self._length = np.isfinite(past).sum(axis=1, keepdims=True)
        times = np.where(np.isfinite(past), np.arange(past.shape[1]), np.nan)
        times -= _mean(times)
        self._slope = _mean(times * adjusted) / _mean(times**2)

        lags = adjusted[:, -4:]
        means = [_mean(adjusted, discount) for discount in (0.4, 0.7, 0.88, 0.96, 0.99)]
        line = _mean(adjusted) + self._slope * times[:, -1:]
        extremes = [np.nanmin(adjusted, axis=1, keepdims=True), np.nanmax(adjusted, axis=1, keepdims=True)]
        places = np.hstack([lags, *means, line, *extremes, np.zeros_like(line)]) - self._level
        slopes = [self._slope, *(_mean(changes, discount) for discount in (0.5, 0.8, 0.93, 1))]
        far, seasonal = (_mean(abs(_changes(*pair))) for pair in ((adjusted, 6), (past, min(seasons, default=1))))
        spreads = [far, seasonal, _mean(abs(changes), 0.7)]
        surprises = changes - _mean(changes)
        autocorrelation = _mean(surprises[:, 1:] * surprises[:, :-1]) / _mean(surprises**2)
        self._features = np.hstack(
            [
                np.hstack([places, *slopes, *spreads]) / self.unit,
                *strengths,
                self._smoothing,
                self._length,
                autocorrelation,
                _mean(np.sign(changes)),
                ((regressors[:, -1:] - self.usual) / self._size)[:, 0],
            ]
        )

    def rows(self, steps: np.ndarray, regressors: np.ndarray) -> Rows:
        """For these steps ahead, counted from 0, at which the regressors have these values."""
        season = np.zeros(steps.shape)
        for profile in self._profiles:
            season += np.take_along_axis(profile, steps % profile.shape[1], axis=1)
        reach = -self._length * np.expm1(-(steps + 1 / self._smoothing) / self._length)  # damped past the history
        trend = self._level + self._slope * reach / 2
        guess = self._with(trend, season)
        columns = [steps, (guess - trend) / self.unit]
        for length in self.seasons:
            columns += [(lag - guess) / self.unit for lag in self._same_season(steps, length)]
        shared = np.repeat(self._features[:, None], steps.shape[1], axis=1)
        features = np.dstack([shared, *columns, regressors, (regressors - self.usual) / self._size])
        unit = self.unit * np.where(self._multiplies, np.exp(season), 1)
        return Rows(np.nan_to_num(features, posinf=0, neginf=0), guess, unit)

    def _same_season(self, steps: np.ndarray, season: int) -> list[np.ndarray]:
        """The latest two values in that place of the season, their mean over more, and the latest moved as of late."""
        width = self.past.shape[1]
        rounds = range(min(width // season, SAME_SEASON_LAGS), 0, -1)
        same = np.dstack([np.take_along_axis(self.past, width - n * season + steps % season, axis=1) for n in rounds])
        changes = _changes(self.past, season)
        moved = [same[..., -1] + _mean(changes, discount) for discount in (0.5, 1 - 1 / season)]
        return [*same.transpose(2, 0, 1)[-2:], _mean(same, 0.7)[..., 0], *moved]

    def _with(self, values: np.ndarray, effect: np.ndarray) -> np.ndarray:
        return np.where(self._multiplies, (values + self._shift) * np.exp(effect) - self._shift, values + effect)


def _mean(values: np.ndarray, discount: float = 1) -> np.ndarray:
    """Of what is known along the last axis, where each value counts `discount` times as much as the next."""
    weights = np.isfinite(values) * discount ** np.arange(values.shape[-1])[::-1]
    return (np.where(weights, values, 0) * weights).sum(axis=-1, keepdims=True) / weights.sum(axis=-1, keepdims=True)


def _changes(values: np.ndarray, lag: int) -> np.ndarray:
    return values[:, lag:] - values[:, :-lag]


def _smooth(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The level after each period, by simple exponential smoothing, and its weight."""
    first = np.take_along_axis(values, np.isfinite(values).argmax(axis=1)[:, None], axis=1)
    moves = np.nan_to_num(values - first)
    levels = np.array([lfilter([weight], [1, weight - 1], moves) for weight in SMOOTHING])
    best = ((moves[:, 1:] - levels[..., :-1]) ** 2).sum(axis=2).argmin(axis=0)
    return first + levels[best, np.arange(len(values))], SMOOTHING[best, None]


def _seasons(values: np.ndarray, seasons: tuple[int, ...]) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """The seasons' pattern through the window, and each one's profile from the origin on and its strength."""
    pattern, profiles, strengths = np.zeros(values.shape), [], []
    for season in seasons:
        profile, strength = _profile(values - pattern, season)
        pattern += profile[:, np.arange(-values.shape[1], 0) % season]
        profiles.append(profile)
        strengths.append(strength)
    return pattern, profiles, strengths


def _profile(values: np.ndarray, season: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean deviations from a moving average, shrunk by as much as chance could explain."""
    width, periods = values.shape[1], np.arange(values.shape[1])
    sums = np.pad(np.nan_to_num(values).cumsum(axis=1), ((0, 0), (1, 0)))
    averages = _changes(sums, season) / season
    starts = np.clip(periods - season // 2, np.isnan(values).sum(axis=1, keepdims=True), width - season)
    slope = np.nan_to_num(_mean(_changes(values, season))) / season
    trend = np.take_along_axis(averages, starts, axis=1) + slope * (periods - starts - (season - 1) / 2)
    grid = (values - trend)[:, width % season :].reshape(len(values), -1, season).mT
    profile = _mean(grid, SEASON_DISCOUNT)
    rounds = np.isfinite(grid).sum(axis=(1, 2))[:, None] / season
    noise = _mean(((grid - profile) ** 2).reshape(len(values), -1)) / (rounds - 1)
    profile = np.nan_to_num(profile[..., 0] - profile.mean(axis=1))
    strength = np.where(rounds >= 1.5, np.nan_to_num(1 - noise / _mean(profile**2)).clip(0, 1), 0)
    return profile * strength, strength
