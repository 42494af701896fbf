import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.forecasting.preparation.frequency import find_axis


def axis_of(times, frequency=None):
    return find_axis(pd.Series(times, name="when"), np.zeros(len(times)), frequency)


@pytest.mark.parametrize(
    ("freq", "spacing", "seasons"),
    [
        ("15min", "15 minutes", [96, 672]),
        ("h", "hour", [24, 168]),
        ("D", "day", [7, 365]),
        ("B", "day", [5, 261]),
        ("bh", "hour", [8, 40]),
        ("W-WED", "week", [52]),
        ("28D", "4 weeks", [13]),
        ("MS", "month", [12]),
        ("ME", "month", [12]),
        ("QE", "quarter", [4]),
        ("QS-FEB", "quarter", [4]),
        ("YE-JUN", "year", []),
    ],
)
def test_the_axis_of_shuffled_times_with_holes_continues_them(freq, spacing, seasons):
    times = pd.date_range("1900-01-03", periods=220, freq=freq)
    axis = axis_of(np.random.default_rng(0).permutation(times[:200].delete([7, 50, 51])))
    assert (axis.spacing, axis.seasons) == (spacing, seasons)
    last = axis.positions(pd.Series(times[199:200]))[0]
    assert list(axis.times(last + np.arange(1, 21))) == list(times[200:].to_numpy())


@pytest.mark.parametrize(
    ("times", "noun", "following"),
    [
        ([2019, 2020, 2022, 2023], "year", 2024),
        ([202310, 202311, 202312], "month", 202401),
        ([1949.75, 1949.833, 1949.917], "month", 1950),
        ([2000.25, 2000.5, 2000.75], "quarter", 2001),
        ([5, 10, 15, 20], "period", 25),
    ],
)
def test_plain_numbers_continue_as_they_were_written(times, noun, following):
    axis = axis_of(np.array(times, float))
    assert (axis.noun, axis.times(axis.positions(pd.Series(times))[-1:] + 1)[0]) == (noun, following)


def test_first_working_days_are_months_and_a_late_clock_still_reads_hours():
    assert axis_of(pd.date_range("2020", periods=40, freq="BMS")).noun == "month"
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-90, 90, 200), "s")
    times = pd.Series(pd.date_range("2020", periods=200, freq="h") + jitter)
    assert set(np.diff(axis_of(times).positions(times))) == {1}


def test_uneven_times_are_refused_until_a_frequency_is_chosen():
    times = pd.Timestamp("2024") + pd.to_timedelta(np.random.default_rng(0).integers(0, 90 * 86400, 500), "s")
    with pytest.raises(InputError, match=r"not evenly spaced.*forecasting\.frequency"):
        axis_of(times)
    assert axis_of(times, "day").noun == "day"


def test_a_frequency_finer_than_the_rows_is_refused():
    with pytest.raises(InputError, match="one per month"):
        axis_of(pd.date_range("2020", periods=30, freq="MS"), "day")
