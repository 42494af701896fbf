"""What kind of values a history has: sparse demand, low counts, or amounts that a bell curve describes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SPARSE_SHARE = 0.25
"""Of periods with no demand. It is Syntetos and Boylan's cut, a demand every 1.32 periods."""
SLOW_SHARE = 0.05
SLOW_SALE = 4
"""Counts whose sales average no more than this are mostly chance, and count as sparse from that share of zeros on."""
LOW_COUNT = 20
"""Up to this mean, the skew of a count moves its upper quantiles by about a unit."""
PRIOR_SALES = 2
"""The share of zeros among all periods weighs as much as this many periods that follow a sale."""
LAUNCH_ALARMS = 0.001
"""The chance that steady sparse demand starts so late that it is taken for a launch."""
FEWEST_FOR_PACKS = 8
"""Fewer sales share a divisor by chance."""
MOST_RETURNS = 0.025
"""The share of negative values that an interval from zero up may leave out."""


class Traits(NamedTuple):
    """Of one history. Each is a column of a backtest's outcome, and of an array in a saved model."""

    unit: float = math.nan
    """The values are whole multiples of this. NaN unless they are whole numbers."""
    order_size: float = math.nan
    """The mean size of an order, if orders arrive at random. NaN where a bell curve describes the values."""
    is_sparse: float = 0.0
    rms_change: float = math.nan
    """RMSSE's unit: the root mean squared change from one period to the next."""


def traits_of(values: np.ndarray, seasons: Sequence[int]) -> Traits:
    known, changes = values[np.isfinite(values)], values[1:] - values[:-1]
    changes = changes[np.isfinite(changes)]
    rms_change = math.sqrt(changes @ changes / max(len(changes), 1))
    if not rms_change > 1e-12 * abs(known).max():
        rms_change = math.nan
    sparse, known = is_sparse(values, seasons), since_launch(known)
    unit = 1.0 if _are_whole(known) else math.nan
    if sparse and unit == 1 and np.count_nonzero(known) >= FEWEST_FOR_PACKS:
        unit = float(np.gcd.reduce(known.astype(np.int64)))
    mean = float(known.mean())
    is_low = unit == 1 and mean <= LOW_COUNT and known.min() >= 0
    if not (mean > 0 and (sparse or is_low)) or np.count_nonzero(known < 0) > MOST_RETURNS * len(known):
        return Traits(unit, math.nan, sparse, rms_change)
    orders = -math.log(np.count_nonzero(known <= 0) / len(known)) if sparse else math.inf
    return Traits(unit, float(np.fmax(mean / orders, unit)), sparse, rms_change)


def is_sparse(values: np.ndarray, seasons: Sequence[int]) -> bool:
    """Whether periods with no demand are common, and come unannounced.

    So they are counted a period and a season after each sale: closed nights, Sundays and winters are not sparse.
    """
    if values.all():
        return False
    values = since_launch(values)
    known = values[np.isfinite(values)]
    sales = known[known != 0]
    if not sales.sum() > 0 or len(sales) == len(known):
        return False
    shares, prior_zeros = [], PRIOR_SALES * (1 - len(sales) / len(known))
    for lag in (1, *seasons):
        after = values[lag:][(values[:-lag] > 0) & np.isfinite(values[lag:])]
        shares.append((np.count_nonzero(after == 0) + prior_zeros) / (len(after) + PRIOR_SALES))
    return bool(min(shares) >= (SLOW_SHARE if _are_whole(sales) and sales.mean() <= SLOW_SALE else SPARSE_SHARE))


def since_launch(values: np.ndarray) -> np.ndarray:
    """Without the leading zeros, if chance would hardly have put every sale after them."""
    sold = np.flatnonzero(abs(values) > 0)
    if not len(sold) or not sold[0]:
        return values
    log_chance = np.log1p(-sold[0] / (len(values) - np.arange(len(sold)))).sum()
    return values[sold[0] :] if log_chance < math.log(LAUNCH_ALARMS) else values


def _are_whole(values: np.ndarray) -> bool:
    """Past 2**53 every float is, whatever it measures."""
    return bool((values == values.round()).all() and abs(values).max() < 2**53)
