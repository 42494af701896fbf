"""What kind of values a history has: sparse demand, low counts, or amounts that a bell curve describes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.estimation.effects import is_amount
from stagebook.forecasting.settings import DAY

SPARSE_SHARE = 0.25
"""Of periods with no demand. It is Syntetos and Boylan's cut, a demand every 1.32 periods."""
SLOW_SHARE = 0.05
SLOW_SALE = 4
"""Counts whose sales average no more than this are mostly chance, and count as sparse from that share of zeros on."""
LOW_COUNT = 20
"""Up to this mean, the skew of a count moves its upper quantiles by about a unit."""
PRIOR_SALES = 2
"""The share of zeros among all periods weighs as much as this many periods that follow a sale."""
FALSE_ALARMS = 0.001
"""The chance that steady sparse demand starts so late, or pauses so long, that it is taken for a launch or a stop."""
UNBROKEN_ALARMS = 0.1
"""The same for large sales with no zero among them, which sparse demand seldom gives."""
SHORTEST_STOP = 3
LONGEST_HOLIDAY = 14
"""A stop takes that many periods, and more than this many days."""
OUTLASTING = 1.5
"""It must also last this many times as long as any earlier pause, since closures differ from year to year."""
TRICKLE = 0.1
"""Of the mean sale. A stray order under this share does not end a stop."""
LATEST = 12
"""The periods by which a large series may have become a low count."""
FEWEST_FOR_STEADY = 24
STEADY_DISPERSION = 1.5
"""The variance over the mean, which is 1 for Poisson counts. Of 48 of those, it exceeds this one time in sixty."""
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
    stopped: float = 0.0
    """For how many periods, if demand seems to have stopped."""


def traits_of(values: np.ndarray, seasons: Sequence[int], stopped: int = 0) -> Traits:
    known, changes = values[np.isfinite(values)], values[1:] - values[:-1]
    changes = changes[np.isfinite(changes)]
    rms_change = math.sqrt(changes @ changes / max(len(changes), 1))
    if not rms_change > 1e-12 * abs(known).max():
        rms_change = math.nan
    sparse, known = stopped > 0 or is_sparse(values, seasons), since_launch(known)
    unit = 1.0 if _are_whole(known) else math.nan
    if not known.any():
        return Traits(unit, unit, sparse, rms_change, stopped)
    if sparse and unit == 1 and np.count_nonzero(known) >= FEWEST_FOR_PACKS:
        unit = float(np.gcd.reduce(known.astype(np.int64)))
    mean = float(known.mean())
    is_low = unit == 1 and min(mean, known[-max((LATEST, *seasons[:1])) :].mean()) <= LOW_COUNT and known.min() >= 0
    if not (mean > 0 and (sparse or is_low)) or np.count_nonzero(known < 0) > MOST_RETURNS * len(known):
        return Traits(unit, math.nan, sparse, rms_change, stopped)
    orders = -math.log(np.count_nonzero(known <= 0) / len(known)) if sparse else math.inf
    return Traits(unit, float(np.fmax(mean / orders, unit)), sparse, rms_change, stopped)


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
    return bool(min(shares) >= (SLOW_SHARE if _are_slow(sales) else SPARSE_SHARE))


def is_steady(values: np.ndarray, seasons: Sequence[int]) -> bool:
    """Whether these are counts that vary by little more than counting does, and show no trend, drift or season."""
    known = since_launch(values[np.isfinite(values)])
    size, departures = len(known), known - known.mean()
    if size < FEWEST_FOR_STEADY or not _are_whole(known) or known.min() < 0:
        return False
    if not 0 < departures.var() <= STEADY_DISPERSION * known.mean():
        return False
    trend = abs(np.corrcoef(np.arange(size), known)[0, 1])
    echoes = [departures[lag:] @ departures[:-lag] / (departures @ departures) for lag in (1, *seasons)]
    return bool(max(trend, *echoes) < 2 / math.sqrt(size))


def since_launch(values: np.ndarray) -> np.ndarray:
    """Without the leading zeros, if chance would hardly have put every sale after them."""
    sold = np.flatnonzero(abs(values) > 0)
    if not len(sold) or not sold[0]:
        return values
    return values[sold[0] :] if is_beyond_chance(sold[0], values[sold[0] :]) else values


def periods_stopped(values: np.ndarray, seasons: Sequence[int], axis: TimeAxis) -> int:
    """How many idle periods end the history, if neither chance, a holiday nor an earlier closure explains them.

    At least half of them are zeros, and any others a trickle.
    """
    if values.all() or not is_amount(values):
        return 0
    is_zero, values = values == 0, np.where(abs(values) < TRICKLE * values[values > 0].mean(), 0, values)
    sold = np.flatnonzero(values > 0)
    idle = np.flatnonzero(values[sold[-1] :] == 0) + sold[-1]
    holiday = LONGEST_HOLIDAY * DAY / axis.step * len(axis.slots) / axis.cycle if axis.unit == "second" else 0
    longest_pause = np.diff(np.cumsum(values <= 0)[sold]).max(initial=0)
    if len(idle) < SHORTEST_STOP or len(idle) <= max(holiday, OUTLASTING * longest_pause):
        return 0
    if is_zero[idle].mean() < 0.5 or any(lag <= idle[0] and not values[idle - lag].any() for lag in seasons):
        return 0
    return len(idle) if is_beyond_chance(len(idle), since_launch(values[: sold[-1] + 1])) else 0


def is_beyond_chance(zeros: int, life: np.ndarray) -> bool:
    """Whether steady demand would hardly put every sale in `life`, and none in so many periods before or after it."""
    life = life[np.isfinite(life)]
    sales = life[life != 0]
    log_chance = np.log1p(-zeros / (zeros + len(life) - np.arange(len(sales)))).sum()
    is_small = _are_slow(sales) or (_are_whole(sales) and sales.sum() <= LOW_COUNT)
    is_unbroken = len(sales) == len(life) and not is_small
    return bool(log_chance < math.log(UNBROKEN_ALARMS if is_unbroken else FALSE_ALARMS))


def _are_slow(sales: np.ndarray) -> bool:
    return _are_whole(sales) and bool(sales.mean() <= SLOW_SALE)


def _are_whole(values: np.ndarray) -> bool:
    """Past 2**53 every float is, whatever it measures."""
    return bool((values == values.round()).all() and abs(values).max() < 2**53)
