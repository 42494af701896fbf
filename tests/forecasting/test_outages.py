"""Stock-outs and closures in dense series, whose true rates are known."""

from dataclasses import replace

import numpy as np
import pytest

from stagebook import forecasting as fc
from stagebook.forecasting.exploration.checks import check_sealed_outages, check_spikes
from stagebook.forecasting.outages import find_outages
from stagebook.forecasting.prepared import Prepared, find_spikes

WEEK = [100] * 5 + [0] * 2


def sales(rates):
    return np.random.default_rng(0).poisson(rates).astype(float)


@pytest.mark.parametrize(
    ("past", "coming", "freq", "dates"),
    [
        ([0] + [80] * 358 + [0], [80] * 14, "D", "2023-12-01"),
        ([80] * 200 + [0] * 6, [80] * 14, "D", "2023-11-26 to 2023-12-01"),
        ([50] * 1100 + [0] * 30 + [50] * 5, [50] * 35, "D", "2023-10-28 to 2023-11-26"),
        (WEEK * 40 + [0] * 5, [0, 0, *WEEK], "D", "2023-11-27 to 2023-12-01"),
        ([400] * 40 + [0] * 5 + [400] * 2, [400] * 6, "MS", "2023-06 to 2023-10"),
        ([400] * 47 + [0], [400] * 6, "MS", "2023-12"),
    ],
)
def test_an_outage_is_named_and_leaves_the_level_alone(as_series, past, coming, freq, dates):
    (series,) = as_series(sales(past), freq)
    mean = Prepared(series, len(coming)).forecast(fc.Smoothing()).path.mean
    assert mean.sum() == pytest.approx(sum(coming), rel=0.04)
    assert check_spikes([series]).findings[0].message.endswith(f": {dates}.")
    assert find_spikes(series, quickly=True) == find_spikes(series)


@pytest.mark.parametrize(
    ("rates", "freq"),
    [
        ([0.5] * 200, "D"),
        ([5] * 200 + [0], "D"),
        (WEEK * 30, "D"),
        (np.where(np.random.default_rng(1).random(300) < 0.08, 0, 80), "D"),
        ([80] * 200 + [0] * 30, "D"),
        (([80] * 300 + [0] * 65) * 2 + [80] * 9, "D"),
        (([90] * 7 + [0] + [90] * 4) * 3, "MS"),
        ([0] * 20 + [80] * 100, "D"),
    ],
    ids=["sparse", "chance", "weekends", "frequent", "stopped", "winters", "Augusts", "launch"],
)
def test_other_zeros_stay(as_series, rates, freq):
    assert not find_outages(as_series(sales(rates), freq)[0])


def test_only_the_outages_after_the_known_periods_are_named_as_sealed(as_series):
    (series,) = as_series(sales([80] * 150 + [0] * 4 + [80] * 50 + [0] * 2), "D")
    (finding,) = check_sealed_outages([series], [series.head(190)]).findings
    assert "had 2 values of zero" in finding.message and finding.message.endswith(": 2023-11-30 to 2023-12-01.")
    assert not check_sealed_outages([series.head(200)], [series.head(190)]).findings


def test_zeros_that_a_regressor_marks_are_left_to_it(as_series):
    (series,) = as_series(sales([80] * 100 + [0] * 5 + [80] * 20), "D")
    assert find_outages(series)
    assert not find_outages(replace(series, regressors=1.0 * (series.values == 0)[:, None]))
