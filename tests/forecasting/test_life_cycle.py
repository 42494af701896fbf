"""Items that start, pause and stop, whose true rates are known."""

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.forecasting.evaluation.backtesting import fit_all
from stagebook.forecasting.exploration.checks import check_stops
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.series import series_of
from stagebook.forecasting.traits import is_steady

SUMMER = [0] * 3 + [50] * 5 + [0] * 4


def sales(rates, seed=0):
    return np.random.default_rng(seed).poisson(rates).astype(float)


def forecast(series, name, horizon=4):
    (history,) = (one for one in series if one.name == name)
    fit = fit_all([(history, horizon)], {"Theta": fc.Theta()}, jobs=1, series=series)[0]["Theta"]
    return Distribution(*fit.given(np.empty((horizon, 0))), fit.floor, np.array(fit.traits))


@pytest.mark.parametrize(
    ("rates", "freq", "stopped"),
    [
        ([90] * 39 + [0] * 9, "MS", 9),
        ([6] * 44 + [0] * 4, "MS", 4),
        ([90] * 5 + [0] * 3, "MS", 3),
        ([20] * 100 + [0] * 30, "D", 30),
        ([90] * 47 + [0], "MS", 0),
        ([0.3] * 42 + [0] * 6, "MS", 0),
        (SUMMER * 3, "MS", 0),
        ([0] * 4 + [50] * 8 + [0] * 4, "MS", 0),
        ([20] * 300 + [0] * 9, "D", 0),
        ([20] * 50 + [0] * 18 + [20] * 340 + [0] * 22, "D", 0),
    ],
    ids=["large", "small", "brief", "days", "once", "sparse", "summers", "second winter", "holiday", "moving closure"],
)
def test_only_zeros_that_nothing_explains_are_a_stop(as_series, rates, freq, stopped):
    series = as_series(sales(rates), freq)
    assert (series[0].traits.stopped, bool(check_stops(series).findings)) == (stopped, stopped > 0)


def test_a_dead_item_needs_no_stock(as_series):
    dead = forecast(as_series({"dead": sales([90] * 36 + [0] * 12), "live": sales([90] * 48)}), "dead")
    assert dead.prediction.max() < 1 and not dead.quantile(0.95).any()


def test_an_item_that_has_become_sparse_gets_its_new_rate(as_series):
    slow = forecast(as_series({"slow": np.r_[sales([90] * 30), [0, 1, 0, 0, 2, 0] * 3]}), "slow")
    assert slow.prediction == pytest.approx(0.5) and set(slow.quantile(0.9)) <= {1, 2}


def test_a_first_winter_is_no_stop_where_the_others_close_too(as_series):
    table = {f"old {seed}": sales(SUMMER * 4, seed) for seed in range(5)} | {"new": sales(SUMMER[3:])}
    assert forecast(as_series(table), "new", 12).prediction == pytest.approx(SUMMER, abs=10)


def test_a_new_item_takes_its_noise_from_its_own_kind(as_series):
    table = {f"dense {rate}": sales([rate] * 48, rate) for rate in (6, 10, 40, 60, 100, 150, 200)}
    table |= {f"slow {seed}": sales([0.5] * 48, seed) for seed in range(8)}
    table |= {"dead": sales([90] * 36 + [0] * 12), "new": sales([80] * 4)}
    new = forecast(as_series(table), "new", 1)
    low, high = new.bounds()
    assert 45 < low < 66 and 95 < high < 115  # Poisson's are 63 and 98


def test_order_lines_give_the_series_of_a_grid_unless_they_show_a_launch(timeline_of):
    months = pd.date_range("2021-01-01", periods=36, freq="MS")
    sold = {"old": range(36), "slow": [14, 20, 31], "late": [35], "new": range(28, 36), "newest": [35, 35, 35]}
    lines = pd.DataFrame(
        [(months[at], 2, name) for name, ats in sold.items() for at in ats], columns=["when", "y", "shop"]
    )
    timeline = timeline_of(lines, frequency="month", combine="sum")
    lengths = {one.name: len(one) for one in series_of(timeline.periods, timeline.layout)}
    assert lengths == {"old": 36, "slow": 36, "late": 36, "new": 8, "newest": 1}


@pytest.mark.parametrize(
    ("rates", "expected"),
    [([30] * 48, True), (np.linspace(25, 35, 48), False), ([20, 20, 40, 40] * 12, False), ([30] * 12, False)],
)
def test_only_a_long_flat_count_is_steady(rates, expected):
    assert is_steady(sales(rates), (12,)) == expected
