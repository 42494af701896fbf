import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from stagebook.estimators.kernel import KernelFeatures

X = np.random.default_rng(0).normal(size=(1000, 15))


def test_distance_counts_along_the_features_that_matter():
    y = pd.Series(np.sin(X[:, 2]) * X[:, 5])
    lengths = np.linalg.norm(KernelFeatures(random_state=0).fit(X, y).directions_, axis=1)
    assert min(lengths[[2, 5]]) > 2 * np.delete(lengths, [2, 5]).max()


def test_it_learns_classes_that_no_single_feature_tells_apart():
    y = pd.Series(np.where(X[:, 0] * X[:, 1] > 0, "same", "opposite"), dtype=object)
    model = make_pipeline(KernelFeatures(random_state=0), LogisticRegression(max_iter=500)).fit(X[:700], y[:700])
    assert model.score(X[700:], y[700:]) > 0.9


def test_the_units_of_a_feature_change_nothing_and_a_row_is_the_same_alone():
    y, units = pd.Series(X[:, 0] * X[:, 1]), 10.0 ** np.arange(-7, 8)
    plain, scaled = (KernelFeatures(random_state=0).fit(rows, y) for rows in (X, X * units))
    closeness = plain.transform(X)[:, :200]
    assert scaled.transform(X * units)[:, :200] == pytest.approx(closeness, abs=1e-5)
    assert plain.transform(X[-1:])[0, :200] == pytest.approx(closeness[-1], abs=1e-8)


@pytest.mark.parametrize("rows", [np.ones((30, 3)), (X[:30, :3] > 0).astype(np.float32), X[:3, :1]])
@pytest.mark.parametrize("spread", [0, 1, 1e153])
def test_constant_repeated_or_very_few_rows_give_finite_answers(rows, spread):
    y = pd.Series(spread * X[: len(rows), 0])
    assert np.isfinite(make_pipeline(KernelFeatures(random_state=0), Ridge()).fit(rows, y).predict(rows + 1)).all()
