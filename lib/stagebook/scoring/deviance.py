"""Counts and amounts that are often zero: how they are told from other amounts, and the deviances that suit them."""

import numpy as np
import pandas as pd

from stagebook.splitting.metadata import is_classification

POWERS = {"poisson_deviance": 1.0, "tweedie_deviance": 1.5}
"""The power of the mean with which the variance grows. Halfway from Poisson to gamma is usual for claims."""
LEAST_PREDICTION = 0.01
"""No prediction is taken as under this share of the target's mean, so that a 0 cannot make a deviance infinite."""

# Judgements, which keep prices, ages and ratings among the ordinary amounts.
LONG_TAIL_SKEW = 0.5
SMALL_COUNT = 10
"""A tenth of a count's values above zero are at most this. Whole sums of money start far higher."""
OFTEN_ZERO = 0.2


def has_long_tail(y: pd.Series) -> bool:
    return not is_classification(y) and bool(y.min() > 0 and y.skew() > LONG_TAIL_SKEW)


def fitting_deviance(y: pd.Series) -> str | None:
    """Poisson's for counts and Tweedie's for amounts that are often zero. Both start at 0 and have a long tail."""
    if is_classification(y) or y.min() != 0 or not y.skew() > LONG_TAIL_SKEW:
        return None
    if (y % 1 == 0).all() and y[y > 0].quantile(0.1) <= SMALL_COUNT:
        return "poisson_deviance"
    return "tweedie_deviance" if (y == 0).mean() >= OFTEN_ZERO else None


def deviances(actual: np.ndarray, predicted: np.ndarray, power: float) -> np.ndarray:
    """Each row's deviance, for a power from 1 to under 2. A negative truth, which only new rows can hold, counts as 0.

    `predicted` may hold a row of predictions for each of several models.
    """
    actual = np.maximum(actual, 0)
    predicted = np.maximum(predicted, LEAST_PREDICTION * actual.mean() or np.finfo(float).tiny)
    if power == 1:
        return 2 * (actual * np.log(np.where(actual > 0, actual / predicted, 1)) - actual + predicted)
    low, high = 1 - power, 2 - power
    return 2 * (actual**high / (low * high) - actual * predicted**low / low + predicted**high / high)
