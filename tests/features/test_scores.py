import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.feature_selection import f_classif, f_regression

from stagebook.features import scores
from stagebook.features.scores import SelectionData


def each_alone(features, y):
    return SelectionData(features, np.arange(features.shape[1]), y)


def test_f_and_pearson_agree_with_the_libraries():
    X, species = load_iris(return_X_y=True)
    assert scores.f_statistics(each_alone(X, pd.Series(species)))[0] == pytest.approx(f_classif(X, species)[0])
    data = each_alone(X[:, 1:], pd.Series(X[:, 0]))
    assert scores.f_statistics(data)[0] == pytest.approx(f_regression(X[:, 1:], X[:, 0])[0])
    assert scores.pearson(data) == pytest.approx(np.abs(np.corrcoef(X.T)[0, 1:]))


def test_a_categorys_features_get_one_analysis_of_variance():
    X, species = load_iris(return_X_y=True)
    f, between, within = scores.f_statistics(SelectionData(np.eye(3)[species], np.zeros(3, int), pd.Series(X[:, 1])))
    assert (f[0], between[0], within[0]) == pytest.approx((49.16, 2, 147), abs=0.005)


def test_chi_squared_gives_the_tables_p_value():
    counts = np.array([[30, 20], [25, 25], [15, 35]])
    levels, classes = np.divmod(np.arange(6).repeat(counts.ravel()), 2)
    (deviate,) = scores.chi_squared(SelectionData(np.eye(3)[levels], np.zeros(3, int), pd.Series(classes)))
    assert stats.norm.sf(deviate) == pytest.approx(stats.chi2_contingency(counts).pvalue, rel=0.05)


def test_mutual_information_finds_a_u_that_correlation_misses():
    X = np.random.default_rng(0).uniform(-1, 1, (4000, 2))
    data = each_alone(X, pd.Series(np.abs(X[:, 0]) > 0.6))
    assert scores.mutual_information(data) == pytest.approx([stats.entropy([0.4, 0.6], base=2), 0], abs=0.08)
    assert scores.pearson(data).max() < 0.05


def test_variance_does_not_depend_on_the_unit():
    flag = np.arange(10) < 1
    found = scores.variance(each_alone(np.c_[flag, 5 + 1000 * flag, np.ones(10)], pd.Series(np.zeros(10))))
    assert found == pytest.approx([0.09, 0.09, 0])
