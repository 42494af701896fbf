"""What all the series show of the calendar together. Each starts from that, and a new one has nothing else."""

from collections.abc import Sequence

import numpy as np

from stagebook.forecasting.calendar.adjustment import adjust_for_calendar
from stagebook.forecasting.calendar.effects import Term
from stagebook.forecasting.calendar.learning import lent_factors
from stagebook.forecasting.calendar.windows import LONGEST_PERIOD, days_per_period, spans_of
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.series import TimeSeries

MOST_POOLED = 500
"""The longest series. More would hardly lower the noise."""


def pool_series(series: Sequence[TimeSeries]) -> TimeSeries | None:
    """The longer series' mean of value ÷ own mean, in which a large one counts for more. None for a single series."""
    if len(series) < 2 or days_per_period(series[0].layout.axis) > LONGEST_PERIOD:
        return None
    longest = sorted(series, key=len, reverse=True)[:MOST_POOLED]
    amounts = [
        one for one in longest if 2 * len(one) >= len(longest[0]) and one.volume > 0 and np.nanmin(one.values) >= 0
    ]
    if not amounts:
        return None
    start, end = min(one.start for one in amounts), max(one.end for one in amounts)
    sums, weights = np.zeros((end - start, 1 + series[0].regressors.shape[1])), np.zeros((end - start, 1))
    for one in amounts:
        known = np.flatnonzero(np.isfinite(one.values) & (np.nancumsum(one.values) > 0))  # from its launch
        mean = one.values[known].mean()
        lines = np.column_stack([one.values / mean, fill_regressors(one.regressors)])
        sums[one.start - start + known] += np.sqrt(mean) * lines[known]
        weights[one.start - start + known] += np.sqrt(mean)
    means = sums / np.where(weights > 0, weights, np.nan)
    return TimeSeries(means[:, 0], means[:, 1:], series[0].layout, start).without_first(
        int(weights.astype(bool).argmax())
    )


def sum_series(series: Sequence[TimeSeries]) -> TimeSeries | None:
    """Their plain sum, with each one's gaps filled unless all have one. None for a single series."""
    if len(series) < 2 or days_per_period(series[0].layout.axis) > LONGEST_PERIOD:
        return None
    start, end = min(one.start for one in series), max(one.end for one in series)
    total, weights, is_known = np.zeros(end - start), np.zeros((end - start, 1)), np.zeros(end - start, bool)
    regressors = np.zeros((end - start, series[0].regressors.shape[1]))
    for one in series:
        own, weight = slice(one.start - start, one.end - start), one.volume / len(one)
        total[own] += one.filled()
        is_known[own] |= np.isfinite(one.values)
        regressors[own] += weight * fill_regressors(one.regressors)
        weights[own] += weight
    regressors /= np.where(weights > 0, weights, np.nan)
    return TimeSeries(np.where(is_known, total, np.nan), regressors, series[0].layout, start)


def shared_terms(series: Sequence[TimeSeries]) -> tuple[Term, ...]:
    pooled = pool_series(series)
    return adjust_for_calendar(pooled, 0).terms if pooled else ()


def shared_factors(history: TimeSeries, terms: tuple[Term, ...]) -> np.ndarray:
    """What the terms multiply each period by. Nothing is fitted, so it is quick."""
    layout = history.layout
    factors = lent_factors(terms, layout.axis, layout.holidays, history.start, history.end)
    return factors[spans_of(layout.axis, history.start, history.end).numbers]
