"""Scikit-learn's checks of every transformer in `clean` and `features`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import parametrize_with_checks

from stagebook import clean, features
from stagebook.clean.step import Step
from stagebook.features.numbers import PowerScaler, QuartileScaler

READINGS = {
    "numbers": lambda values: values,
    "labels": lambda values: values.round().astype("str").fillna("none"),
    "dates": lambda values: pd.Timestamp("2020-01-01") + pd.to_timedelta((100 * values).round(), "D"),
    "texts": lambda values: "note " + values.round().astype("str").fillna("none"),
}


class OnArrays:
    """Turns the checks' arrays into a table. So it, not the step, refuses sparse, complex, flat and empty input."""

    def table(self, X):
        numbers = pd.DataFrame(check_array(X, dtype=float, ensure_all_finite=False)).add_prefix("x")
        return pd.DataFrame({name: READINGS[self.reading](values) for name, values in numbers.items()})

    def fit(self, X, y=None):
        return super().fit(self.table(X), y)

    def transform(self, X):
        return np.asarray(super().transform(self.table(X)))


def on_arrays(step, reading="numbers", **methods):
    name = type(step).__name__
    globals()[name] = type(name, (OnArrays, type(step)), {"reading": reading, **methods})  # where pickle looks
    return globals()[name](**step.get_params(deep=False))


def cross_fitted(self, X, y):
    """Its `fit_transform` calls `fit`, which takes arrays here."""
    return features.GroupedTargetEncoder(**self.get_params()).fit_transform(self.fit(X, y).table(X), y)


BY_NAME = [
    on_arrays(clean.Mender(["1"])),
    on_arrays(clean.Outliers(action="clip", rule="percentile")),
    on_arrays(clean.Imputer()),
    on_arrays(features.Formulas({"twice": "2 * x0"})),
    on_arrays(features.Bins({"x0": {"bins": 3, "ordered": True}})),
    on_arrays(features.Interactions([["x0", "x0"]])),
]
BY_POSITION = [
    on_arrays(features.OneHot(), "labels"),
    on_arrays(features.Ordinal(), "labels"),
    on_arrays(features.HashingEncoder(4), "labels"),
    on_arrays(features.GroupedTargetEncoder(), "labels", fit_transform=cross_fitted),
    on_arrays(features.CalendarParts(), "dates"),
    on_arrays(features.TfidfEncoder(), "texts"),
    on_arrays(features.HashingTextEncoder(8), "texts"),
    features.Scaled(StandardScaler()),
    features.Logarithm(),
    QuartileScaler(),
    PowerScaler(),
    features.Extractor(PCA(2)),
    features.Selector(),
    features.ElapsedTime(),
]


def exceptions(step):
    found = {}
    if isinstance(step, Step):
        reason = "It finds its columns by name, so it takes a table with fewer or more of them."
        found["check_n_features_in_after_fitting"] = reason
        if not isinstance(step, clean.Mender):
            found["check_transformer_general"] = reason  # only its last step, which drops a column
    if isinstance(step, features.Bins):
        found["check_estimators_nan_inf"] = "Only fit refuses them. The outer bins are open, and take any new value."
    if isinstance(step, features.GroupedTargetEncoder):
        reason = "fit_transform is cross-fitted, so it differs from fit and then transform."
        found["check_transformer_general"] = found["check_transformer_data_not_an_array"] = reason
    return found


@parametrize_with_checks([*BY_NAME, *BY_POSITION], expected_failed_checks=exceptions, xfail_strict=True)
def test_it_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("step", [*BY_NAME, *BY_POSITION], ids=lambda step: type(step).__name__)
def test_once_fitted_it_names_each_feature(step):
    X = np.random.default_rng(0).integers(0, 4, (40, 3))
    with pytest.raises(NotFittedError):
        clone(step).get_feature_names_out()
    fitted = clone(step).fit(X, X[:, 0] / 2)
    assert len(set(fitted.get_feature_names_out())) == fitted.transform(X).shape[1]


def test_columns_in_another_order_are_refused():
    X = pd.DataFrame({"size": ["s", "m"], "city": ["Oslo", "Pune"]})
    with pytest.raises(ValueError, match="same order"):
        features.OneHot().fit(X).transform(X[["city", "size"]])
