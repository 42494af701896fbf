"""Anomalies made on purpose from real rows, which test a detector where there are no labels."""

import numpy as np

from stagebook.clean.step import quantiles


def with_extreme_value(cells: np.ndarray, known: np.ndarray, numbers: int, seed: int) -> np.ndarray:
    """Each row with one number moved beyond the middle 98% of the `known` rows by that range's whole width.

    Where no number varies, one label becomes a level that was never seen.
    """
    rng, planted = np.random.default_rng(seed), cells.copy()
    low, high = quantiles(known[:, :numbers], [0.01, 0.99])
    if len(varied := np.flatnonzero(high > low)):
        at = rng.choice(varied, len(cells))
        planted[np.arange(len(cells)), at] = (2 * high - low)[at]
    elif numbers < cells.shape[1]:
        planted[np.arange(len(cells)), rng.integers(numbers, cells.shape[1], size=len(cells))] = -1
    return planted


def spliced(cells: np.ndarray, known: np.ndarray, seed: int) -> np.ndarray:
    """Each row with half of its values taken from one other row: every value is ordinary, the whole is not."""
    rng, width = np.random.default_rng(seed), cells.shape[1]
    swapped = rng.random(cells.shape).argsort(axis=1) < width // 2
    return np.where(swapped, known[rng.integers(len(known), size=len(cells))], cells)
