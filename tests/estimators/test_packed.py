import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.estimators.early_stopping import EarlyStopping
from stagebook.estimators.nesting import innermost
from stagebook.estimators.packed import Packed, PackedTrees
from unlabelled import reloaded

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=(600, 3)), RNG.integers(2, size=600)])
SIGNAL = X[:, 0] * X[:, 1] + X[:, 3]


def with_missing(rows, share, seed):
    return np.where(np.random.default_rng(seed).random(rows.shape) < share, np.nan, rows)


@pytest.mark.parametrize("leaves", [2, 8, 9, 16, 17, 32])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e12])
def test_regression_gives_scikit_learns_own(leaves, missing, scale):
    booster = HistGradientBoostingRegressor(max_iter=15, max_leaf_nodes=leaves, min_samples_leaf=2)
    rows, new = with_missing(X, missing, 1), np.vstack([X, with_missing(2 * X, 0.1, 2)])
    target = scale * (SIGNAL + np.isnan(rows[:, 2]))
    ours = Packed(booster).fit(rows, target)
    assert isinstance(ours.estimator_, PackedTrees)
    np.testing.assert_allclose(ours.predict(new), booster.fit(rows, target).predict(new), rtol=0, atol=1e-12 * scale)


@pytest.mark.parametrize("cuts", [[0.5], [0, 1]])
def test_classes_are_scikit_learns_own_after_saving(cuts):
    booster, labels = (
        HistGradientBoostingClassifier(max_iter=20),
        np.array(["甲", "乙", "丙"])[np.digitize(SIGNAL, cuts)],
    )
    ours, theirs = reloaded(Packed(booster).fit(X, labels)), clone(booster).fit(X, labels)
    assert list(ours.classes_) == list(theirs.classes_) and list(ours.predict(X)) == list(theirs.predict(X))
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-12)


def test_a_row_gets_the_same_answer_alone_or_in_a_long_batch():
    model = Packed(HistGradientBoostingRegressor(max_iter=250, max_leaf_nodes=5)).fit(X, SIGNAL)
    assert [model.predict(row[None])[0] for row in X[::20]] == model.predict(X)[::20].tolist()


def test_trees_that_ask_nothing_give_the_mean():
    assert Packed(HistGradientBoostingRegressor()).fit(np.ones((4, 2)), [1, 2, 3, 6]).predict(np.ones((1, 2))) == 3


@pytest.mark.parametrize(
    "settings", [{"loss": "poisson"}, {"max_leaf_nodes": 33}, {"max_leaf_nodes": None}, {"categorical_features": [3]}]
)
def test_boosting_that_cannot_be_packed_stays_as_it_is(settings):
    booster = HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=2, **settings)
    ours = Packed(booster).fit(X, abs(SIGNAL))
    assert ours.predict(X).tolist() == booster.fit(X, abs(SIGNAL)).predict(X).tolist()


def test_early_stopped_boosting_is_packed_behind_its_pipeline():
    candidate = EarlyStopping(make_pipeline(StandardScaler(), HistGradientBoostingRegressor(max_iter=60)))
    fitted = candidate.fit(X, pd.Series(SIGNAL))
    assert isinstance(innermost(fitted), PackedTrees) and np.corrcoef(fitted.predict(X), SIGNAL)[0, 1] > 0.9


class Renamed(HistGradientBoostingRegressor):
    """As a later scikit-learn might be: it predicts as ever, but its trees are not where they were."""

    def fit(self, X, y):
        self.model_ = HistGradientBoostingRegressor(**self.get_params()).fit(X, y)
        self.is_categorical_ = None
        return self

    def predict(self, X):
        return self.model_.predict(X)


class Reinterpreted(HistGradientBoostingRegressor):
    """Its private attributes are still there, but mean something else."""

    def predict(self, X):
        return super().predict(X) + 1e-6


class OtherMissingRule(HistGradientBoostingRegressor):
    def predict(self, X):
        return super().predict(np.nan_to_num(X))


@pytest.mark.parametrize("kind", [Renamed, Reinterpreted, OtherMissingRule])
def test_boosting_whose_private_attributes_have_changed_stays_as_it_is(kind):
    ours = Packed(kind(max_iter=5)).fit(X, SIGNAL)
    assert type(ours.estimator_) is kind
    assert ours.predict(X).tolist() == kind(max_iter=5).fit(X, SIGNAL).predict(X).tolist()
