import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from simulated import labels, noise
from stagebook.estimators.trend import Trended
from stagebook.estimators.wrappers import LogTarget
from stagebook.features import CalendarParts, ElapsedTime
from stagebook.features.elapsed import LINE

DAY = np.repeat(np.arange(400.0), 5)
X = np.column_stack([noise(2000, 2), DAY])
PAST = DAY < 300
TREES = HistGradientBoostingRegressor(max_iter=40, max_leaf_nodes=6, learning_rate=0.2)


def ahead(model, y):
    return Trended(model).fit(X[PAST], labels(y[PAST], time=DAY[PAST])).predict(X[~PAST])


@pytest.mark.parametrize("slope", [0.05, -0.05])
@pytest.mark.parametrize("model", [TREES, LogTarget(TREES), LinearRegression()])
def test_any_model_carries_a_steady_trend_on(model, slope):
    truth = 30 + slope * DAY + np.abs(X[:, 0])
    assert (ahead(model, truth + noise(2000)) - truth[~PAST]).mean() == pytest.approx(0, abs=0.25)


def test_on_counts_the_trend_multiplies():
    truth = (1 + DAY / 100) * np.exp(np.clip(X[:, 0], -2, 2) - 1)
    counts = np.random.default_rng(0).poisson(truth).astype(float)
    predicted = ahead(clone(TREES).set_params(loss="poisson"), counts)
    for part in (X[~PAST, 0] > 0, X[~PAST, 0] < 0):
        assert predicted[part].mean() == pytest.approx(truth[~PAST][part].mean(), rel=0.15)


@pytest.mark.parametrize("level", [0 * DAY, 5.0 * (DAY > 150), 4 * (1 - np.exp(-DAY / 100))])
def test_with_no_steady_trend_it_is_the_model_itself(level):
    y = level + X[:, 0] + noise(2000)
    assert ahead(TREES, y) == pytest.approx(clone(TREES).fit(X[PAST], y[PAST]).predict(X[~PAST]))


def test_a_random_walk_is_seldom_taken_for_a_trend_and_its_clock_then_stops():
    rng = np.random.default_rng(0)
    walks = (np.repeat(rng.normal(0, 0.15, 400).cumsum(), 5) + noise(2000, seed) for seed in range(10, 70))
    steps = [ElapsedTime(lines=True).fit(X, labels(walk, time=DAY)) for walk in walks]
    assert sum(step.stretch_ == LINE for step in steps) <= 6
    assert all(step.transform(X + 100)[:, 1].max() < 400 for step in steps if step.stretch_ != LINE)


def test_only_the_named_date_runs_on_and_an_open_end_does_not():
    days = pd.date_range("2024-01-01", periods=11).as_unit("us")
    parts = CalendarParts(["time"], ahead=["sold"]).fit(pd.DataFrame({"sold": days, "born": days}))
    later = np.array(["2024-01-21", "9999-12-31", "2020-01-01"], "datetime64[us]")
    found = parts.transform(pd.DataFrame({"sold": later, "born": later})) - parts.lows_
    assert found.tolist() == [[20, 10], [10, 10], [0, 0]]
