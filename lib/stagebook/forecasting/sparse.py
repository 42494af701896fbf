"""Sparse demand: a smoothed rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from stagebook.forecasting.paths import Path
from stagebook.forecasting.series import TimeSeries


@dataclass(frozen=True)
class SmoothedRate:
    """The mean demand per period, in which each period counts `discount` times as much as the next."""

    discount: float = 0.9

    def learn(self, histories: Sequence[TimeSeries]) -> "SmoothedRate":
        """A copy whose settings suit these histories, which all end at or before one origin."""
        return self

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        sums, weights = lfilter([1], [1, -self.discount], [values, np.ones(len(values))])
        rates = sums / weights
        return Path.around(np.full(horizon, rates[-1]), np.full(horizon, values.std()), rates[:-1])
