import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from stagebook.trees import PrunedTreeClassifier, PrunedTreeRegressor
from stagebook.trees.pruned import _ends_after_pruning


def test_pruning_at_every_price_at_once_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y, prices = X[:, 0] ** 2 + rng.normal(size=300), np.array([0.5, 0.05, 0.01, 0.002])
    grown = DecisionTreeRegressor(min_samples_leaf=5, random_state=0).fit(X, y)
    for price, ends in zip(prices, _ends_after_pruning(grown.tree_, prices).T, strict=True):
        pruned = DecisionTreeRegressor(min_samples_leaf=5, random_state=0, ccp_alpha=price).fit(X, y)
        assert grown.tree_.value[ends[grown.apply(X)], 0, 0] == pytest.approx(pruned.predict(X))


def test_a_planted_rule_is_found_with_no_further_leaves(loans):
    X, y, risky = loans
    tree = PrunedTreeClassifier().fit(X, y)
    assert tree.estimator_.get_n_leaves() == 3
    assert ((tree.predict(X) == "failed") == risky).all()


def test_noise_is_pruned_to_the_root(loans):
    tree = PrunedTreeRegressor().fit(loans[0], np.random.default_rng(1).normal(size=1500))
    assert tree.estimator_.get_n_leaves() == 1


def test_a_tree_cannot_earn_leaves_by_recognising_a_group():
    rng = np.random.default_rng(0)
    units = np.arange(60).repeat(10)
    X, y = pd.DataFrame({"mark": rng.normal(size=60)[units]}), pd.Series(rng.normal(size=60)[units])
    placed = y.set_axis(pd.MultiIndex.from_arrays([y.index, units], names=["row", "unit"]))
    assert PrunedTreeRegressor().fit(X, y).estimator_.get_n_leaves() > 30
    assert PrunedTreeRegressor().fit(X, placed).estimator_.get_n_leaves() < 5


def test_weights_move_the_answer():
    X, y = pd.DataFrame({"x": np.zeros(20)}), np.tile([0.0, 10.0], 10)
    assert PrunedTreeRegressor().fit(X, y, np.tile([1, 3], 10)).predict(X[:1]) == pytest.approx(7.5)
