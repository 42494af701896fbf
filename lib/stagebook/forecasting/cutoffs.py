"""What is learned from all the series is learned at a few cutoffs, each of which serves the origins from it on."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from stagebook.forecasting.paths import ForecastCandidate
from stagebook.forecasting.series import TimeSeries

MOST_CUTOFFS = 4
"""Each costs a fit to all the series. An origin in between still forecasts from its own series' latest values."""


@runtime_checkable
class JointCandidate(Protocol):
    def learn(self, series: Sequence[TimeSeries]) -> ForecastCandidate:
        """From all the series as they stood at a cutoff, the candidate for any one of them. May raise `Unsupported`."""


def share_cutoffs(origins: Sequence[int], most: int = MOST_CUTOFFS) -> list[int]:
    """For each origin a cutoff that is no later. Each new cutoff is the one that saves the most periods of delay."""
    positions, uses = np.unique(origins, return_counts=True)
    cutoffs = np.repeat(positions[:1], len(positions))
    for _ in range(min(most, len(positions)) - 1):
        run_ends = np.searchsorted(cutoffs, cutoffs, side="right")
        served = uses.cumsum()[run_ends - 1] - uses.cumsum() + uses
        best = np.argmax((positions - cutoffs) * served)
        cutoffs[best : run_ends[best]] = positions[best]
    return cutoffs[np.searchsorted(positions, origins)].tolist()


def known_before(series: Sequence[TimeSeries], cutoff: int) -> list[TimeSeries]:
    """The series without anything at or after that position, and without those that start later."""
    return [one.head(cutoff - one.start) for one in series if one.start < cutoff]
