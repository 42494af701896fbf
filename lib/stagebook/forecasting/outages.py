"""Zeros in a dense series that say nothing of its demand: a stock-out, or a closure that does not recur."""

import math
from dataclasses import replace

import numpy as np

from stagebook.forecasting.axis import DAYS_PER_YEAR
from stagebook.forecasting.calendar.windows import days_per_period
from stagebook.forecasting.estimation.adjustments import FEWEST_FOR_SPIKES, MEDIAN_WINDOW
from stagebook.forecasting.estimation.seasons import interpolate_missing, seasonally_adjust
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.traits import FALSE_ALARMS, LONGEST_HOLIDAY, SHORTEST_STOP

MOST_OUTAGES = 0.01
"""Per period with sales, beyond the first. More frequent zeros are part of the demand, and belong in its mean."""
NEIGHBOURS = 14
"""The sales on each side by which a run of zeros is judged: two of each weekday."""
NEAR_ZERO = 0.25
"""Of their median. If a tenth of them fall under this, a zero is no surprise."""


def find_outages(history: TimeSeries) -> list[np.ndarray]:
    """The indices of each run of zeros that is over, or too short for a stop, and that neither chance, a season nor a
    regressor explains. A run goes on through closed weekdays, which are no part of it.
    """
    values = history.values
    if values.all() or np.nanmin(values) < 0 or history.traits.is_sparse:
        return []
    is_open = np.isfinite(values) & ~_is_usually_zero(values, history.layout.seasons)
    sold, idle = np.flatnonzero(is_open & (values > 0)), np.flatnonzero(is_open & (values == 0))
    if len(sold) < FEWEST_FOR_SPIKES or not len(later := idle[idle > sold[0]]):
        return []
    runs = np.split(later, np.flatnonzero(np.diff(np.searchsorted(sold, later))) + 1)
    if len(runs) > 1 + MOST_OUTAGES * len(sold):
        return []
    return [run for run in runs if _is_outage(history, run, sold, idle)]


def without_outages(history: TimeSeries, runs: list[np.ndarray], seasons: tuple[int, ...]) -> TimeSeries:
    """Each run takes its season, at the mean level of as many sales on each side as it is long."""
    values = history.values.copy()
    values[np.concatenate(runs)] = np.nan
    sold = np.flatnonzero(values > 0)
    adjusted = seasonally_adjust(interpolate_missing(values, seasons), seasons, multiplicative=False)
    levels = adjusted.values.copy()
    for run in runs:
        levels[run] = levels[np.concatenate(_around(run, sold, max(len(run), MEDIAN_WINDOW // 2)))].mean()
        values[run] = np.maximum(adjusted.restore(levels, 0)[run], values[sold].min())
    return replace(history, values=values)


def _is_usually_zero(values: np.ndarray, seasons: tuple[int, ...]) -> np.ndarray:
    is_closed = np.zeros(len(values), bool)
    for season in seasons:
        phases = np.arange(len(values)) % season
        zeros, sales = np.bincount(phases, values == 0), np.bincount(phases, values > 0)
        is_closed |= (zeros > np.maximum(sales, 1))[phases]
    return is_closed


def _is_outage(history: TimeSeries, run: np.ndarray, sold: np.ndarray, idle: np.ndarray) -> bool:
    values, days = history.values, days_per_period(history.layout.axis)
    before, after = (values[side] for side in _around(run, sold, NEIGHBOURS))
    if len(after) and np.median(after) < NEAR_ZERO * np.median(before):
        return False
    if not len(after) and len(run) >= SHORTEST_STOP and (run[-1] + 1 - run[0]) * days > LONGEST_HOLIDAY:
        return False
    low, median = np.quantile(np.r_[before, after], [0.1, 0.5])
    # A Poisson count is zero with a chance of exp(-rate).
    is_chance = history.traits.unit == 1 and low * len(run) < math.log(len(sold) / FALSE_ALARMS)
    if is_chance or low < NEAR_ZERO * median:
        return False
    year = DAYS_PER_YEAR / days
    lags = [sign * whole(year) for sign in (-1, 1) for whole in (math.floor, math.ceil)] if days <= 7 else []
    lags = lags or [-round(year), round(year)]
    is_last_days = not len(after) and days <= 1  # models of days have no yearly season that could explain them
    if not is_last_days and np.isin(np.add.outer(run, lags), np.setdiff1d(idle, run)).any():
        return False
    during, otherwise = history.regressors[run], history.regressors[sold]
    is_unseen = (during < np.fmin.reduce(otherwise)) | (during > np.fmax.reduce(otherwise))
    return not is_unseen.all(axis=0).any()


def _around(run: np.ndarray, sold: np.ndarray, how_many: int) -> tuple[np.ndarray, np.ndarray]:
    return sold[sold < run[0]][-how_many:], sold[sold > run[-1]][:how_many]
