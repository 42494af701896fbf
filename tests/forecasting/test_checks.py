from dataclasses import replace

import numpy as np
import pytest

from stagebook.forecasting.exploration.checks import MissingPeriods, check_ends, check_series


def fired(series):
    return {check.code for check in [*check_series(series), MissingPeriods(series).check] if check.findings}


def test_a_sound_series_raises_nothing(as_series, airline):
    assert not fired(as_series(airline))


@pytest.mark.parametrize(
    ("code", "spoil"),
    [
        ("short_series", lambda values: values[:20]),
        ("constant_series", lambda values: 0 * values),
        ("intermittent_series", lambda values: values * (values % 3 == 0)),
        ("spikes", lambda values: np.where(np.arange(144) == 70, 5000, values)),
        ("missing_periods", lambda values: np.where(np.arange(144) == 70, np.nan, values)),
    ],
)
def test_each_check_fires_on_its_own_fault(as_series, airline, code, spoil):
    assert fired(as_series(spoil(airline))) == {code}


def test_a_series_that_stops_early_is_named(as_series, airline):
    first, second = as_series({"a": airline, "b": airline})
    assert not check_ends([first, second]).findings
    assert "(“b”) ended before 2023-12" in check_ends([first, replace(second, start=second.start - 2)]).sentence()


def test_the_missing_values_of_many_series_are_not_called_months_of_each(as_series, airline):
    holed = np.where(np.isin(np.arange(144), [10, 50, 90]), np.nan, airline)
    assert (
        "lacked 9 values in all before the sealed periods"
        in MissingPeriods(as_series(dict.fromkeys("abc", holed))).sentence()
    )


def test_a_share_is_of_the_series_that_are_named(as_series, airline):
    holed = np.where(np.arange(144) % 12 == 5, np.nan, airline)
    said = MissingPeriods(as_series({"a": holed} | dict.fromkeys("bcd", airline))).sentence()
    assert "(“a”) had no value for 12 months (8% of its training periods)" in said


def test_spikes_are_dated_with_those_that_series_share_first(as_series, airline):
    spoilt = {name: np.where(np.isin(np.arange(144), at), 5000, airline) for name, at in [("a", [70, 99]), ("b", [70])]}
    assert check_series(as_series(spoilt))[-1].findings[0].message.endswith(": 2017-11 and 2020-04.")
