"""Forecasts that learn next to nothing, and so set the bar."""

from dataclasses import dataclass

import numpy as np

from stagebook.forecasting.paths import Path, require_length

BLIND_SPREAD = 0.25
"""The standard error, as a share of the value, when the history shows no variation: a guess that beats zero."""


class Baseline:
    """Baselines ignore regressors."""


@dataclass(frozen=True)
class Naive(Baseline):
    """The last value.

    >>> from stagebook import forecasting as fc
    >>> fc.Naive().forecast(np.array([10.0, 13, 14]), seasons=(), horizon=2).mean.tolist()
    [14.0, 14.0]
    """

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        return _repeat(values, 1, horizon)


@dataclass(frozen=True)
class SeasonalNaive(Baseline):
    """The last season over again, or the last value if there has not been a whole one.

    >>> from stagebook import forecasting as fc
    >>> fc.SeasonalNaive().forecast(np.array([1.0, 5, 2, 6]), seasons=(2,), horizon=3).mean.tolist()
    [2.0, 6.0, 2.0]
    """

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        lag = seasons[0] if seasons and len(values) >= seasons[0] else 1
        return _repeat(values, lag, horizon)


@dataclass(frozen=True)
class Drift(Baseline):
    """The line through the first and last values.

    >>> from stagebook import forecasting as fc
    >>> fc.Drift().forecast(np.array([10.0, 13, 14, 16]), seasons=(), horizon=2).mean.tolist()
    [18.0, 20.0]
    """

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        require_length(values, 3)
        changes = np.diff(values)
        steps = np.arange(1, horizon + 1)
        error = changes.std(ddof=1) * np.sqrt(steps * (1 + steps / len(changes)))
        return Path.around(values[-1] + changes.mean() * steps, error, values[:-1] + changes.mean())


@dataclass(frozen=True)
class Mean(Baseline):
    """The mean of the history.

    >>> from stagebook import forecasting as fc
    >>> fc.Mean().forecast(np.array([0.0, 3, 0, 1]), seasons=(), horizon=2).mean.tolist()
    [1.0, 1.0]
    """

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        size = len(values)
        means = values.cumsum() / np.arange(1, size + 1)
        error = values.std(ddof=1) * np.sqrt(1 + 1 / size) if size > 1 else BLIND_SPREAD * abs(values[0])
        return Path.around(np.full(horizon, means[-1]), np.full(horizon, error), means[:-1])


def _repeat(values: np.ndarray, lag: int, horizon: int) -> Path:
    """With no change to measure, the interval is as wide as the values are scattered, or large."""
    changes = values[lag:] - values[:-lag]
    if len(changes):
        spread = np.sqrt(changes @ changes / len(changes))
    else:
        spread = values.std() or BLIND_SPREAD * abs(values[-1])
    steps = np.arange(horizon)
    return Path.around(values[-lag:][steps % lag], spread * np.sqrt(steps // lag + 1), values[:-lag])
