"""A total's forecast is the sum of its series'. Its spread follows from theirs, and from how far they err together."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.totals.hierarchy import Hierarchy


@dataclass(frozen=True, eq=False)
class Totals:
    """Arrays have a line per total. Saved models hold this class."""

    names: list[str]
    series: list[str]
    origin: int
    """The position of the first period that the totals cover."""
    correlations: np.ndarray
    """At each step, between the errors of any two of the total's series."""
    traits: np.ndarray

    def hierarchy(self, columns: SeriesColumns) -> Hierarchy:
        return Hierarchy(columns, self.series, self.names)

    def add_up(self, columns: SeriesColumns, parts: Distribution, starts: np.ndarray) -> Distribution:
        """From a line per series, which begins at its own start. A total that no line reaches in a period is NaN."""
        sums, length = self.hierarchy(columns).sums, self.correlations.shape[1]
        lines = (*parts[:3], *parts.in_a_sum()[1:3])
        prediction, below, above, *added = (_aligned(part, starts - self.origin, length) for part in lines)
        is_counted, is_single = np.isfinite(prediction), sums.sum(axis=1)[:, None] == 1
        spreads = []
        for own, half_widths in zip((below, above), added, strict=True):
            apart, together = variance_range(sums, np.where(is_counted, half_widths, 0))
            spread = np.sqrt(apart + self.correlations * (together - apart))
            spreads.append(np.where(is_single, sums @ np.where(is_counted, own, 0), spread))
        total = np.where(sums @ is_counted, sums @ np.where(is_counted, prediction, 0), np.nan)
        return Distribution(total, spreads[0], spreads[1], sums @ np.asarray(parts.floor), self.traits[:, None])


def variance_range(sums: csr_array, spreads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The squared spread of each sum if its parts err independently, and if they err as one."""
    return sums @ spreads**2, (sums @ spreads) ** 2


def implied_correlation(sums: csr_array, spreads: np.ndarray, squared: np.ndarray) -> np.ndarray:
    """The one correlation, from 0 to 1, between parts with these spreads that gives their sum this squared spread."""
    apart, together = variance_range(sums, spreads)
    room = together - apart
    return np.divide(squared - apart, room, out=np.zeros_like(room), where=room > 1e-9 * apart).clip(0, 1)


def _aligned(lines: np.ndarray, delays: np.ndarray, length: int) -> np.ndarray:
    steps = np.arange(length) - delays[:, None]
    is_inside = (steps >= 0) & (steps < lines.shape[1])
    return np.where(is_inside, np.take_along_axis(lines, np.where(is_inside, steps, 0), axis=1), np.nan)
