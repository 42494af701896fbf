"""One-off values, such as a holiday's or a typing error's, which would otherwise bend a forecast."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from stagebook.forecasting.scales import measure_swings
from stagebook.forecasting.seasons import adjust

FEWEST_PERIODS = 20
SPIKE = 5
"""In upper quartiles of the change between periods. For normal noise, about eight standard deviations."""


def without_spikes(values: np.ndarray, seasons: Sequence[int]) -> np.ndarray:
    """A value far from its neighbours' median, once the seasons are taken out, is replaced by it.

    The last value stays, because it may start a new level. Where zeros are common, spikes are the series itself.
    """
    if len(values) < FEWEST_PERIODS or np.mean(values == 0) >= 0.3:
        return values
    adjusted = adjust(values, seasons, multiplicative=measure_swings(values, seasons).multiplicative)
    middle = median_filter(adjusted.values, 7, mode="nearest")
    reach = max(SPIKE * np.quantile(abs(np.diff(adjusted.values)), 0.75), 1e-9 * abs(values).max())
    is_spike = abs(adjusted.values - middle) > reach
    if is_spike.mean() > 0.1:
        return values
    return np.where(is_spike, np.clip(adjusted.restore(middle, 0), values.min(), values.max()), values)
