import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from simulated import labels, noise
from stagebook.estimators.conformal import fit_conformal_interval
from stagebook.estimators.trend import Trended
from stagebook.estimators.wrappers import LogTarget
from stagebook.features import CalendarParts, ElapsedTime
from stagebook.scoring.outcome import Outcome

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


@pytest.mark.parametrize("rate", [0.008, -0.008])
@pytest.mark.parametrize("seed", range(3))
def test_change_at_a_constant_rate_is_carried_on(rate, seed):
    truth = np.exp(3 + rate * DAY + X[:, 0] / 3)
    predicted = ahead(TREES, truth * np.exp(0.3 * noise(2000, 10 + seed) - 0.045))
    assert predicted.sum() / truth[~PAST].sum() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("slip", [3650, -3650])
def test_a_mistyped_year_does_not_bend_the_trend_or_move_its_end(slip):
    truth = 30 + DAY / 20 + np.abs(X[:, 0])
    rows = X[PAST].copy()
    rows[700, 1] += slip
    model = Trended(TREES).fit(rows, labels((truth + noise(2000))[PAST], time=rows[:, 1]))
    assert (model.predict(X[~PAST]) - truth[~PAST]).mean() == pytest.approx(0, abs=0.25)
    assert model.predict(np.array([[0, 598], [0, 5000]])) == pytest.approx([60, 60], abs=0.7)


def test_one_wild_value_does_not_hide_growth():
    y = np.exp(3 + DAY / 200 + X[:, 0] / 10 + noise(2000) / 20)
    y[1900] *= 100
    shape, rate, _ = ElapsedTime(trends=True).fit(X, labels(y, time=DAY)).course_
    assert (shape, rate) == ("compound", pytest.approx(1 / 200, rel=0.02))


def test_intervals_grow_with_the_level():
    truth = np.exp(3 + DAY / 100 + X[:, 0] / 3)
    y = labels(truth * np.exp(0.3 * noise(2000)), time=DAY)
    rows = pd.DataFrame(X, range(1, 2001))
    fitted = make_pipeline(ElapsedTime(trends=True), Trended(TREES)).fit(rows[PAST], y[PAST])
    interval = fit_conformal_interval(fitted, rows, Outcome(y[PAST], truth[PAST]))
    low, high = interval.around(fitted.predict(rows[~PAST]), rows[~PAST]).T
    assert ((low <= y[~PAST]) & (y[~PAST] <= high)).mean() == pytest.approx(0.95, abs=0.04)


def test_a_step_is_credited_to_no_season():
    seasons = np.column_stack([X, np.sin(DAY / 25), np.cos(DAY / 25)])
    truth = 100 + 25 * (DAY > 170) + X[:, 0]
    y = labels((truth + noise(2000))[PAST], time=DAY[PAST])
    model = Trended(LinearRegression()).fit(seasons[PAST], y)
    assert model.predict(seasons[~PAST]) == pytest.approx(truth[~PAST], abs=0.5)


def test_on_counts_the_trend_multiplies():
    truth = (1 + DAY / 100) * np.exp(np.clip(X[:, 0], -2, 2) - 1)
    counts = np.random.default_rng(0).poisson(truth).astype(float)
    predicted = ahead(clone(TREES).set_params(loss="poisson"), counts)
    for part in (X[~PAST, 0] > 0, X[~PAST, 0] < 0):
        assert predicted[part].mean() == pytest.approx(truth[~PAST][part].mean(), rel=0.2)


@pytest.mark.parametrize("level", [0 * DAY, 4 * (1 - np.exp(-DAY / 100))])
def test_with_no_steady_trend_it_is_the_model_itself(level):
    y = level + X[:, 0] + noise(2000)
    assert ahead(TREES, y) == pytest.approx(clone(TREES).fit(X[PAST], y[PAST]).predict(X[~PAST]))


def test_a_random_walk_is_seldom_taken_for_a_trend_and_its_clock_then_stops():
    rng = np.random.default_rng(0)
    walks = (np.repeat(rng.normal(0, 0.15, 400).cumsum(), 5) + noise(2000, seed) for seed in range(10, 70))
    steps = [ElapsedTime(trends=True).fit(X, labels(walk, time=DAY)) for walk in walks]
    assert sum(bool(step.trend_) for step in steps) <= 8
    assert all(step.transform(X + 100)[:, 1].max() < 400 for step in steps if not step.trend_)


def test_only_the_named_date_runs_on_and_an_open_end_does_not():
    days = pd.date_range("2024-01-01", periods=11).as_unit("us")
    parts = CalendarParts(["time"], ahead=["sold"]).fit(pd.DataFrame({"sold": days, "born": days}))
    later = np.array(["2024-01-21", "9999-12-31", "2020-01-01", "NaT"], "datetime64[us]")
    found = parts.transform(pd.DataFrame({"sold": later, "born": later})) - parts.lows_
    assert found.tolist() == [[20, 10], [10, 10], [0, 0], [10, 5]]


@pytest.mark.parametrize("seed", range(40))
def test_any_small_table_gives_finite_answers_that_do_not_depend_on_the_order_of_its_rows(seed):
    rng = np.random.default_rng(seed)
    rows, moments = rng.choice([12, 30, 80]), rng.choice([1, 2, 3, 10, 500])
    times = rng.integers(moments, size=rows).astype(float)
    features = np.column_stack([times, rng.normal(size=(rows, rng.integers(3)))])
    shapes = [0 * times, times, -times, np.exp(8 * times / moments), 9.0 * (times > moments / 2)]
    y = labels(shapes[seed % 5] + rng.choice([0, 0.1]) * rng.random(rows), time=times)
    later = features * 1e6
    predicted = Trended(LinearRegression()).fit(features, y).predict(later)
    assert np.isfinite(predicted).all()
    by_time = np.argsort(times, kind="stable")
    assert Trended(LinearRegression()).fit(features[by_time], y.iloc[by_time]).predict(later) == pytest.approx(
        predicted, rel=1e-4, abs=1e-4
    )
