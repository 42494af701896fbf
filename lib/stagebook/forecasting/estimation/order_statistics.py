"""Quantiles and running medians for code that runs in every fit.

On a short series, those of NumPy and SciPy spend ten times as long on their arguments as on the values.
"""

from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Ends = Literal["edge", "reflect"]


def quantiles(values: np.ndarray, *shares: float) -> np.ndarray:
    """As `np.quantile`, for values of which none is missing."""
    return np.interp([share * (len(values) - 1) for share in shares], np.arange(len(values)), np.sort(values))


def running_median(values: np.ndarray, window: int, ends: Ends) -> np.ndarray:
    """Over an odd `window`. The `ends` are continued as by `np.pad`."""
    return np.sort(values[_windows(len(values), window, ends)])[:, window // 2]


@lru_cache(maxsize=256)
def _windows(length: int, window: int, ends: Ends) -> np.ndarray:
    return sliding_window_view(np.pad(np.arange(length), window // 2, ends), window)
