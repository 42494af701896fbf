"""What is mended before a candidate is fitted: missing values of regressors, and one-off spikes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stagebook.forecasting.estimation.box_cox import fit_spread_level
from stagebook.forecasting.estimation.order_statistics import quantiles, running_median
from stagebook.forecasting.estimation.seasons import seasonally_adjust

FEWEST_FOR_SPIKES = 20
"""A shorter history cannot show what is usual."""
SPIKE = 5
"""In upper quartiles of the change between periods. For normal noise, about eight standard deviations."""
MEDIAN_WINDOW = 7
"""A running median this wide ignores up to three odd periods in a row, and follows anything longer."""
COMMON_ZEROS = 0.3
"""From this share of zeros on, a series is intermittent, and its spikes are the series itself."""
MOST_SPIKES = 0.1
"""If more than this share of the values look like spikes, they are not one-off."""


def fill_regressors(regressors: np.ndarray) -> np.ndarray:
    """A missing value takes the one before it, or at the start the one after it."""
    return pd.DataFrame(regressors).ffill().bfill().fillna(0).to_numpy() if np.isnan(regressors).any() else regressors


def without_spikes(values: np.ndarray, seasons: Sequence[int]) -> np.ndarray:
    """A value far from its neighbours' median, once the seasons are taken out, is replaced by it.

    The last value stays, because it may start a new level.
    """
    if len(values) < FEWEST_FOR_SPIKES or np.mean(values == 0) >= COMMON_ZEROS:
        return values
    adjusted = seasonally_adjust(values, seasons, multiplicative=fit_spread_level(values, seasons).multiplicative)
    median = running_median(adjusted.values, MEDIAN_WINDOW, "edge")
    limit = max(SPIKE * quantiles(abs(np.diff(adjusted.values)), 0.75)[0], 1e-9 * abs(values).max())
    is_spike = abs(adjusted.values - median) > limit
    if not 0 < np.count_nonzero(is_spike) <= MOST_SPIKES * len(values):
        return values
    return np.where(is_spike, np.clip(adjusted.restore(median, 0), values.min(), values.max()), values)
