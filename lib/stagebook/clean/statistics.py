"""What the rows of `params.cleaning` name: a figure for each column of a block of numbers, ignoring missing values."""

import numpy as np
import pandas as pd

from stagebook.clean.step import quantiles

Bounds = tuple[np.ndarray, np.ndarray]


def minimum(block: np.ndarray) -> np.ndarray:
    return quantiles(block, [0])[0]


def median(block: np.ndarray) -> np.ndarray:
    return quantiles(block, [0.5])[0]


def maximum(block: np.ndarray) -> np.ndarray:
    return quantiles(block, [1])[0]


def mean(block: np.ndarray) -> np.ndarray:
    return pd.DataFrame(block, copy=False).mean().to_numpy()


def mode(block: np.ndarray) -> np.ndarray:
    """The smallest of the commonest values."""
    return np.array([pd.Series(column).mode().min() for column in block.T])


def missing(block: np.ndarray) -> np.ndarray:
    return np.full(block.shape[1], np.nan)


def iqr_bounds(block: np.ndarray, limit: float) -> Bounds:
    first, third = quantiles(block, [0.25, 0.75])
    return first - limit * (third - first), third + limit * (third - first)


def z_score_bounds(block: np.ndarray, limit: float) -> Bounds:
    centre, reach = mean(block), limit * pd.DataFrame(block, copy=False).std().to_numpy()
    return centre - reach, centre + reach


def percentile_bounds(block: np.ndarray, limit: float) -> Bounds:
    low, high = quantiles(block, [limit, 1 - limit])
    return low, high
