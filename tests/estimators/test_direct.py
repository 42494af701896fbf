"""The kernel model and the neural network."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import log_loss

from stagebook.compute.parallel import resources
from stagebook.estimators import kernel_ridge, network
from stagebook.estimators.distance import REACH
from stagebook.estimators.kernel_ridge import GRID, KernelRidgeClassifier, KernelRidgeRegressor, _left_out_errors
from stagebook.estimators.network import NetworkClassifier, NetworkRegressor

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 6))
NOISE = RNG.normal(size=1500)
REGRESSORS = [KernelRidgeRegressor(random_state=0), NetworkRegressor(32, max_iter=400, random_state=0)]
CLASSIFIERS = [KernelRidgeClassifier(random_state=0), NetworkClassifier(32, max_iter=400, random_state=0)]


def in_units(values, units):
    return pd.Series(values, pd.MultiIndex.from_arrays([np.arange(len(units)), units], names=["row", "unit"]))


def test_the_kernel_model_solves_what_scikit_learns_does():
    y = np.sin(X[:300, 0]) + NOISE[:300] / 5
    ours = KernelRidgeRegressor(0.1, random_state=0).fit(X[:300], y)
    points = ours._points(X[:400])[:, :-2]
    closeness = np.exp(-cdist(points, points[:300]) / (GRID * REACH))
    theirs = KernelRidge(0.1, kernel="precomputed").fit(closeness[:300], y - y.mean())
    assert ours.predict(X[300:400]) == pytest.approx(theirs.predict(closeness[300:]) + y.mean(), abs=1e-3)


def test_left_out_errors_are_those_of_a_refit_without_the_unit():
    units, y = np.repeat(np.arange(12), [1, 4, 2] * 4), NOISE[:28, None]
    system = np.exp(-cdist(X[:28], X[:28])) + 0.1 * np.eye(28)
    found = _left_out_errors(np.linalg.inv(np.linalg.cholesky(system)).T, np.linalg.solve(system, y), units)
    for unit in range(12):
        out = units == unit
        refitted = system[out][:, ~out] @ np.linalg.solve(system[~out][:, ~out], y[~out])
        assert found[out] == pytest.approx(y[out] - refitted)


@pytest.mark.parametrize("for_classes", [False, True])
def test_the_networks_slope_is_that_of_its_loss(for_classes):
    trainer = network._Trainer(np.array([0, 1, 2, 3, 3, 0]), [5, 4, 3], for_classes)
    trainer.values[:] = np.random.default_rng(1).normal(0, 0.5, len(trainer.values))
    batch = network._Rows(X[:20], np.eye(3)[np.arange(20) % 3], np.linspace(0.5, 2, 20))

    def loss(change):
        found = network._outputs(trainer._layers(trainer._views(trainer.values + change)), batch.X, for_classes)
        losses = -batch.targets * np.log(found) if for_classes else (found - batch.targets) ** 2 / 2
        return losses.sum(axis=1) @ batch.weights / 20

    trainer._find_slope(batch)
    nudges = 1e-6 * np.eye(len(trainer.values))
    assert trainer.slope == pytest.approx([(loss(one) - loss(-one)) / 2e-6 for one in nudges], abs=1e-6)


@pytest.mark.parametrize("model", REGRESSORS)
def test_a_product_is_learned_in_any_units_and_a_row_is_the_same_alone(model):
    y, rows = X[:, 0] * X[:, 1] + NOISE / 10, X * 10.0 ** np.arange(-3, 3) + 5
    fitted = clone(model).fit(rows[:1000], 1e6 * y[:1000])
    assert fitted.score(rows[1000:], 1e6 * y[1000:]) > 0.9
    assert fitted.predict(rows[-1:])[0] == pytest.approx(fitted.predict(rows)[-1], rel=1e-9)
    assert np.isfinite(fitted.predict(rows[:5] * 1e30)).all()


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_probabilities_are_near_the_true_ones(model):
    chances = expit(2 * X[:, 0] - 1.5)
    y = np.where(np.random.default_rng(2).random(1500) < chances, "yes", "no")
    assert np.abs(clone(model).fit(X[:1200], y[:1200]).predict_proba(X[1200:])[:, 1] - chances[1200:]).mean() < 0.08


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_copies_of_a_row_do_not_pass_for_evidence(model):
    units = np.tile(np.arange(150), 5)
    fitted = clone(model).fit(X[units], in_units(np.where(NOISE[units] > 0, "yes", "no"), units))
    assert np.abs(fitted.predict_proba(X[1000:])[:, 1] - 0.5).mean() < 0.15


@pytest.mark.parametrize("model", REGRESSORS)
def test_rows_count_by_their_weights(model):
    is_heavy = NOISE[:600] > 0
    fitted = clone(model).fit(X[:600], 1.0 * is_heavy, np.where(is_heavy, 4.0, 1.0))
    assert fitted.predict(X[600:]).mean() == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_forty_classes_are_told_apart(model):
    rows, y = make_blobs(800, 8, centers=40, random_state=0)
    assert clone(model).fit(rows[:600], y[:600]).score(rows[600:], y[600:]) > 0.95


@pytest.mark.parametrize("model", [*REGRESSORS, *CLASSIFIERS])
@pytest.mark.parametrize("rows", [np.ones((30, 3)), (X[:30, :3] > 0).astype(np.float32), X[:3, :1]])
def test_constant_repeated_or_very_few_rows_give_finite_answers(model, rows):
    assert np.isfinite(clone(model).fit(rows, np.arange(len(rows)) % 2).predict(rows + 1)).all()


def test_among_many_overlapping_classes_the_penalty_is_about_as_good_as_any():
    points, classes = make_blobs(3000, 4, centers=20, cluster_std=3, random_state=0)

    def loss(**settings):
        model = KernelRidgeClassifier(random_state=0, **settings).fit(points[:1200], classes[:1200])
        return log_loss(classes[1200:], model.predict_proba(points[1200:]))

    assert loss() < 1.04 * min(loss(C=C) for C in (0.3, 1, 3, 30))


def test_a_long_prediction_is_the_same_on_any_number_of_cores(monkeypatch):
    model, rows = KernelRidgeClassifier(random_state=0).fit(X[:200], X[:200, 0] > 0), np.tile(X, (4, 1))
    alone = model.predict_proba(rows)
    monkeypatch.setattr(kernel_ridge, "FEWEST_CELLS_TO_SHARE", 0)
    monkeypatch.setattr(resources, "jobs", 2)
    assert np.array_equal(model.predict_proba(rows), alone)
