"""Candidates for a series with a daily and a weekly season. Both are fitted to their errors many steps ahead.

The constants were set on the odd-numbered hourly series of M4, and on electricity, calls, flights and sales.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.optimize import minimize
from scipy.signal import fftconvolve, lfilter
from scipy.special import expit

from stagebook.forecasting.estimation.box_cox import choose_box_cox
from stagebook.forecasting.estimation.seasons import seasonally_adjust
from stagebook.forecasting.paths import Path, Unsupported, require_transformable
from stagebook.language import N_, tr

NOT_INTRADAY = N_("it does not have two weeks of periods shorter than a day")
LEAST_SPREAD = 0.05
"""Of the mean spread, for a time of day that has never varied, such as when a shop is closed."""
STRETCHES = 4
"""A step is fitted only if the history holds this many stretches of its length. Later ones follow the last."""
HELD_SHARE = 0.96
"""Of the history's errors, that an interval holds. A fit flatters those, so it then holds about 95% of new values."""

DAILY_DISCOUNTS = (0.5, 0.85)
WEEKLY_DISCOUNT = 0.75
"""How much a day or a week counts against the one after it, in the means that the regression draws on."""
MEMORIES = (1 / 4, 1)
"""In days: how far back the recent departures from the usual are averaged."""
FIRST_BANDS = 4 ** np.arange(6)
"""The last steps of the bands that share coefficients, within the first day. Each later day is a band."""
STEPS_PER_ORIGIN = 2
"""The steps of a band that each origin gives as examples. More are so alike that they add only time."""
RIDGE_DAYS = 8
"""The ridge penalty weighs as much as this many days of examples. Half or double changes the error by under 1%."""
HUBER_LIMIT = 1.0
"""In mean absolute errors. A larger error counts by its size and not its square, so that odd days teach little."""
REWEIGHTINGS = 2

HIGHEST_RATES = np.array([0.5, 0.75, 0.75, 1, 1])
"""Of the level, the day, the week and the two AR terms. The first three sum to 2, below which smoothing is stable."""
FIRST_LOGITS = np.array([-3, -0.9, -0.9, 1, -1.5])
FIRST_STRIDE = 1.5
MOST_TRIALS = 60
"""Where the search for those rates starts, how widely, and for how long. Twice as long gains under 1%."""
SCORED_STEPS = 4
"""Evenly spaced through the horizon."""
WRAPPED_SHARE = 1e-10
"""What is left of a value when a damped Fourier transform has carried it once around. Less would magnify rounding."""


def is_intraday(seasons: tuple[int, ...], length: int) -> bool:
    """Whether the first two seasons are a day and a week of such days, and the history holds two of those weeks."""
    return len(seasons) > 1 and seasons[1] / seasons[0] in range(2, 8) and length >= 2 * seasons[1]


class _Extension(NamedTuple):
    mean: np.ndarray
    errors: dict[int, np.ndarray]
    """For some steps ahead, in order and from 1, the history's own errors in units of the spread."""


@dataclass(frozen=True)
class _Intraday:
    """Its intervals come from its errors in the history, by step ahead and by time of day."""

    transform: str = "auto"

    def extend(self, values: np.ndarray, spread: np.ndarray, day: int, week: int, reach: int) -> _Extension:
        """`spread` runs on through the horizon. Errors can be measured up to `reach` steps ahead."""
        raise NotImplementedError

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        if not is_intraday(seasons, len(values)):
            raise Unsupported(tr(NOT_INTRADAY))
        require_transformable(values, self.transform)
        day, week, *longer = seasons
        size = len(values)
        box_cox = choose_box_cox(values, seasons, self.transform)
        adjusted = seasonally_adjust(box_cox.apply(values), longer, horizon)
        rest = adjusted.values
        spread = np.resize(_spread_by_time_of_day(rest, day, week), size + horizon)
        mean, errors = self.extend(rest, spread, day, week, min(horizon, (size - week) // STRETCHES))
        widths = np.maximum.accumulate([np.quantile(abs(error), HELD_SHARE) for error in errors.values()])
        half_width = spread[size:] * np.interp(np.arange(1, horizon + 1), list(errors), widths)
        fitted = rest[week:] - spread[week:size] * errors[1]
        return Path(mean, mean - half_width, mean + half_width, fitted).restored(adjusted, box_cox)


@dataclass(frozen=True)
class DirectRegression(_Intraday):
    """A ridge regression for each band of steps ahead, on the same time of earlier days and weeks, and recent changes.

    >>> from stagebook import forecasting as fc
    >>> week = np.outer([1, 1, 1, 1, 1, 3, 3], np.arange(24.0)).ravel()
    >>> fc.DirectRegression().forecast(np.tile(week, 4)[:-40], seasons=(24, 168), horizon=2).mean.round().tolist()
    [24.0, 27.0]
    """

    def extend(self, values: np.ndarray, spread: np.ndarray, day: int, week: int, reach: int) -> _Extension:
        size, horizon = len(values), len(spread) - len(values)
        lagged = _Lagged(values, spread, day, week)
        ends = np.unique(np.r_[0, np.minimum(FIRST_BANDS, day), day:reach:day, reach].clip(max=reach))
        means, errors = [], {}
        for before, last in pairwise(ends):
            repeats = min(STEPS_PER_ORIGIN, last - before)
            origins = np.arange(week - 1, size - last).repeat(repeats)
            steps = last - (_scattered(len(origins)) * (last - before)).astype(int)
            usual, X = lagged.at(origins, steps)
            y = (values[origins + steps] - usual) / spread[origins + steps]
            coefficients = _huber_ridge(X, y, RIDGE_DAYS * day * repeats)
            errors[(before + last + 1) // 2] = y - X @ coefficients
            ahead = np.arange(before, horizon if last == reach else last) + 1
            usual, X = lagged.at(size - 1, ahead)
            means.append(usual + spread[size - 1 + ahead] * (X @ coefficients))
        return _Extension(np.concatenate(means), errors)


class _Lagged:
    """What is known at an origin about a later period. Each line is read a whole number of its lags before that."""

    def __init__(self, values: np.ndarray, spread: np.ndarray, day: int, week: int) -> None:
        weekly = _discounted_mean(values, week, WEEKLY_DISCOUNT)
        daily = [(_discounted_mean(values, day, discount), day) for discount in DAILY_DISCOUNTS]
        # A period more or less than a day follows a pattern that drifts around the clock, as tides and daylight do.
        levels = [(values, lag) for lag in (day - 1, day, day + 1, week)] + [*daily, (weekly, week)]
        changes = []
        for earlier, lag in ((values, day), (weekly, week)):
            change = np.r_[np.zeros(lag), values[lag:] - earlier[:-lag]] / spread[: len(values)]
            changes += [(change, day), (change, 1)]
            changes += [(_discounted_mean(change, 1, np.exp(-1 / (days * day))), 1) for days in MEMORIES]
        self.lines, self.lags = map(np.array, zip(*levels, *changes, strict=True))
        self.levels = len(levels)
        self.spread = spread

    def at(self, origins: np.ndarray | int, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The usual value, which is halfway between the slow daily mean and the weekly one, and the features."""
        read = np.take_along_axis(self.lines, origins + steps % -self.lags[:, None], axis=1)
        levels = read[: self.levels]
        usual = levels[-2:].mean(axis=0)
        return usual, np.vstack([(levels - usual) / self.spread[origins + steps], read[self.levels :]]).T


@dataclass(frozen=True)
class DoubleSeasonal(_Intraday):
    """Taylor's double seasonal exponential smoothing, with errors that follow those a period and a day before.

    >>> from stagebook import forecasting as fc
    >>> week = np.outer([1, 1, 1, 1, 1, 3, 3], np.arange(24.0)).ravel()
    >>> fc.DoubleSeasonal().forecast(np.tile(week, 4)[:-40], seasons=(24, 168), horizon=2).mean.round().tolist()
    [24.0, 27.0]
    """

    def extend(self, values: np.ndarray, spread: np.ndarray, day: int, week: int, reach: int) -> _Extension:
        size = len(values)
        usual = np.resize(values[: size // day * day].reshape(-1, day).mean(axis=0), len(spread))
        adjusted = seasonally_adjust((values - usual[:size]) / spread[:size], (day, week), len(spread) - size)
        level = adjusted.values[:week].mean()
        smoother = _Smoother(adjusted.values - level, day, week, len(spread))
        scored = np.unique(np.linspace(1, reach, SCORED_STEPS).astype(int))

        def loss(logits: np.ndarray) -> float:
            """A product of absolute errors, so that the first step's small ones count as much as the last's."""
            errors = smoother.errors(HIGHEST_RATES * expit(logits), scored).values()
            return math.prod(abs(error) @ spread[size - len(error) : size] for error in errors)

        simplex = FIRST_LOGITS + FIRST_STRIDE * np.eye(len(FIRST_LOGITS) + 1, len(FIRST_LOGITS), -1)
        search = {"maxfev": MOST_TRIALS, "initial_simplex": simplex, "xatol": 0}
        rates = HIGHEST_RATES * expit(minimize(loss, FIRST_LOGITS, method="Nelder-Mead", options=search).x)
        errors = smoother.errors(rates, np.unique(np.r_[scored, FIRST_BANDS.clip(max=reach)]))
        mean = usual + spread * (adjusted.pattern + level + smoother.continued(rates))
        return _Extension(mean[size:], errors)


class _Smoother:
    """The smoothing as a linear filter from one-step errors to values, with all states starting at zero.

    It is applied by Fourier transforms, since a recursion's cost grows with the periods in a week. Damping the
    values first keeps the end of the series from wrapping around to its start.
    """

    def __init__(self, values: np.ndarray, day: int, week: int, length: int) -> None:
        self.size, self.week = len(values), week
        self.padded = 2 * next_fast_len(length, real=True)
        self.damping = WRAPPED_SHARE ** (np.arange(length) / self.padded)
        lag = np.exp((np.log(WRAPPED_SHARE) - 2j * np.pi * np.arange(self.padded // 2 + 1)) / self.padded)
        self.lags = lag ** np.array([[1], [day], [week]])
        self.sums = self.lags / (1 - self.lags)
        self.spectrum = self._transform(values)

    def errors(self, rates: np.ndarray, steps: np.ndarray) -> dict[int, np.ndarray]:
        """Of forecasting so many steps ahead, from each origin after the first week."""
        response = self._response(rates)
        innovations = self._restore(self.spectrum / response)[self.week : self.size]
        carried = self._restore(response)[: steps[-1]] * (np.arange(steps[-1]) < steps[:, None])
        errors = fftconvolve(innovations[None], carried, axes=1)
        return {step: error[step - 1 : len(innovations)] for step, error in zip(steps, errors, strict=True)}

    def continued(self, rates: np.ndarray) -> np.ndarray:
        """The values, and after them what follows if there are no more errors."""
        response = self._response(rates)
        return self._restore(self._transform(self._restore(self.spectrum / response)[: self.size]) * response)

    def _response(self, rates: np.ndarray) -> np.ndarray:
        return (1 + rates[:3] @ self.sums) / (1 - rates[3:, None] * self.lags[:2]).prod(axis=0)

    def _transform(self, values: np.ndarray) -> np.ndarray:
        return rfft(values * self.damping[: len(values)], self.padded)

    def _restore(self, spectrum: np.ndarray) -> np.ndarray:
        return irfft(spectrum)[: len(self.damping)] / self.damping


def _spread_by_time_of_day(values: np.ndarray, day: int, week: int) -> np.ndarray:
    """The mean change from a week earlier, as a share of that over the whole day."""
    times = np.arange(len(values) - week) % day
    spread = np.bincount(times, abs(values[week:] - values[:-week])) / np.bincount(times)
    return LEAST_SPREAD + spread / (spread.mean() or 1)


def _discounted_mean(values: np.ndarray, lag: int, discount: float) -> np.ndarray:
    """Of each value and those a whole number of lags before it."""
    grid = np.pad(values, (0, -len(values) % lag)).reshape(-1, lag)
    weights = 1 - discount ** np.arange(1, len(grid) + 1)[:, None]
    return (lfilter([1 - discount], [1, -discount], grid, axis=0) / weights).ravel()[: len(values)]


def _scattered(how_many: int) -> np.ndarray:
    """Fractions that fill 0 to 1 evenly and fall in with no season: multiples of the golden ratio."""
    return np.arange(how_many) * (np.sqrt(5) - 1) / 2 % 1


def _huber_ridge(X: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
    """By reweighted least squares. The penalty is in variances of the errors, so an exact pattern is not shrunk."""
    weights, variance = np.ones(len(y)), 0.0
    for _ in range(1 + REWEIGHTINGS):
        weighted = X.T * weights
        coefficients = np.linalg.lstsq(weighted @ X + penalty * variance * np.eye(X.shape[1]), weighted @ y)[0]
        errors = abs(y - X @ coefficients)
        limit = HUBER_LIMIT * errors.mean() or 1
        weights = limit / np.maximum(errors, limit)
        variance = np.mean(weights * errors**2)
    return coefficients
