"""Windows of days over a series' periods."""

import numpy as np
import pytest

from stagebook.forecasting.calendar.regression import Noise
from stagebook.forecasting.calendar.windows import Spans, events_for, window_table


def spans_of(days: int, count: int) -> Spans:
    return Spans(np.datetime64("2021-01-04") + days * np.arange(count), np.full(count, days), np.arange(count))


@pytest.mark.parametrize("days", [1, 7])
def test_each_windows_square_is_that_of_its_own_column(days):
    spans, noise = spans_of(days, 120), Noise(np.r_[0, np.ones(99)], 0.9, 0.05)
    table = window_table(events_for(("US",), spans), spans, {})
    totals = table.totals[:, :100]
    columns = table.sums(totals.toarray()).T
    squares = table.squares(totals, noise.solve(totals.toarray().T))
    assert squares == pytest.approx((columns * noise.solve(columns)).sum(axis=0), abs=1e-9)


def test_a_weekday_gets_the_statistic_of_its_known_values_or_else_zero():
    values = np.array([1, np.nan, 3, 4, 5, 6, 7, 11, np.nan, np.nan])
    assert spans_of(1, 11).by_slot(values, np.median).tolist() == [6, 0, 3, 4, 5, 6, 7, 6, 0, 3, 4]
