import numpy as np
import pandas as pd
import pytest

from stagebook.estimators.tree_features import PairwiseSums

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 14)) * np.arange(1, 15) / 5
ALONG = X[:, 2] / 0.6 - X[:, 7] / 1.6


@pytest.mark.parametrize("y", [np.abs(ALONG), np.where(np.abs(ALONG) > 1, "far", "near")], ids=["amounts", "classes"])
def test_the_difference_on_which_the_target_depends_is_added_whatever_the_units(y):
    added = PairwiseSums(random_state=0).fit(X, pd.Series(y)).transform(X)[:, 14]
    assert abs(np.corrcoef(added, ALONG)[0, 1]) > 0.99


def test_nothing_is_added_where_the_effects_add_up_or_no_two_numbers_exist():
    y = pd.Series(X[:, 0] + np.abs(X[:, 1]) + RNG.normal(size=2000))
    assert PairwiseSums(random_state=0).fit(X, y).transform(X).shape == X.shape
    assert PairwiseSums().fit(X[:, :1], y).transform(X[:, :1]).shape == (2000, 1)
