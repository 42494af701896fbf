"""Values far outside those of the training rows. Even a few tell of a change, which no distance would show."""

import math

import numpy as np
import pandas as pd
from scipy import special

from stagebook.display.words import FEWEST_NAMED

RELATIVE_NOISE = float(np.finfo(np.float32).eps)
ABSOLUTE_NOISE = 1e-9
"""Differences this small come from storing a constant in 32 bits, or from sums that should give 0."""


def limits_of(values: pd.Series) -> list[float] | None:
    """The range of the numbers, with its whole width added on either side. A constant is both of its own limits.

    They are rounded outwards to the width's first digit, so that they give away no row's value.
    """
    numbers = values.to_numpy(float)
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) < FEWEST_NAMED:
        return None
    low, high = float(numbers.min()), float(numbers.max())
    if np.isclose(low, high, RELATIVE_NOISE, ABSOLUTE_NOISE):
        return [low, low]
    width = high - low
    if not math.isfinite(abs(low) + abs(high) + 2 * width):
        return None
    step = 10.0 ** math.floor(math.log10(width))
    return [math.floor((low - width) / step) * step, math.ceil((high + width) / step) * step]


def count_outside(values: pd.Series, limits: list[float]) -> int:
    numbers = values.to_numpy(float)
    numbers = numbers[(numbers < limits[0]) | (numbers > limits[1])]
    return int((~np.isclose(numbers, numbers.clip(limits[0], limits[1]), RELATIVE_NOISE, ABSOLUTE_NOISE)).sum())


def chance_of(outside: int, new: int, old: int) -> float:
    """A bound on the chance that so many of the `new` values lie beyond all the `old` ones, if nothing has changed.

    Among all the values, those furthest out would all have to be new ones. That holds for any distribution.
    """
    return math.exp(special.betaln(new + 1, old) - special.betaln(new - outside + 1, old))
