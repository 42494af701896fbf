"""The base of estimators that wrap another, and fitting in a way that keeps to the row metadata."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing as take, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from stagebook.estimators.inputs import as_rows, checked_target
from stagebook.splitting.folds import inner_folds, subsample
from stagebook.splitting.metadata import has_structure, weights_of, with_level

LOG_HEADROOM = 0.25
"""How far a predicted logarithm may pass the largest in training: room to extrapolate, but not to blow up."""
ROWS_FOR_SMEARING = 10_000
"""About as many rows set the one factor that restores a mean, or a floor."""


class MetaEstimator(MetaEstimatorMixin, BaseEstimator):
    """A classifier or a regressor of one target, whichever the estimator inside it is."""

    def _template(self) -> Any:
        """That estimator, unfitted."""
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², as for scikit-learn's own."""
        metric = accuracy_score if is_classifier(self) else r2_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self._template())
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags = inner.classifier_tags and replace(inner.classifier_tags, multi_label=False)
        tags.regressor_tags = inner.regressor_tags
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.target_tags.required = True
        return tags


class Wrapper(MetaEstimator):
    """Predicts with `estimator_`, which a subclass's `_fitted` makes from `estimator`."""

    estimator: Any

    def fit(self, X: Any, y: Any) -> Self:
        X = as_rows(X)
        self.estimator_ = self._fitted(X, checked_target(self, X, y))
        self.n_features_in_ = X.shape[1]
        return self

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        raise NotImplementedError

    def _inner(self) -> Any:
        if not hasattr(self, "estimator_"):  # the check builds the tags of all that is inside
            check_is_fitted(self, "estimator_")
        return self.estimator_

    def predict(self, X: Any) -> np.ndarray:
        return self._inner().predict(X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._inner().predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self._inner().decision_function(X)

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def _template(self) -> Any:
        return self.estimator


class WithMetadata(Wrapper):
    """Gives any estimator the rows' weights, and makes its own `cv` keep to their groups and times."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        return fit_with_metadata(self.estimator, X, y)


class NonNegative(Wrapper):
    """Raises a regressor's negative predictions to 0, unless the target that it learns from has a negative value.

    With `above_zero`, the floor is what the rows with the lowest predictions really average. A deviance needs that:
    it takes a prediction of 0 to mean that nothing can happen, and one such row can outweigh all the rest.
    """

    def __init__(self, estimator: Any, above_zero: bool = False) -> None:
        self.estimator = estimator
        self.above_zero = above_zero

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        model = fit_with_metadata(self.estimator, X, y)
        self.floor_ = 0.0 if y.min() >= 0 else None
        if self.above_zero and y.min() == 0 < y.max():
            rows = slice(None, None, 1 + len(y) // ROWS_FOR_SMEARING)
            self.floor_ = _mean_of_lowest(np.ravel(model.predict(take(X, rows))), y.iloc[rows], y[y > 0].mean())
        return model

    def predict(self, X: Any) -> np.ndarray:
        predicted = self._inner().predict(X)
        return predicted if self.floor_ is None else np.maximum(predicted, self.floor_)


def _mean_of_lowest(predicted: np.ndarray, y: pd.Series, unseen: float) -> float:
    """Rows are pooled from the lowest prediction up, with one `unseen` value, until the next is above their mean."""
    order = np.argsort(predicted, kind="stable")
    weights = weights_of(y)[order]
    means = (np.cumsum(weights * y.to_numpy()[order]) + unseen) / (np.cumsum(weights) + 1)
    return float(means[np.argmax(means <= np.append(predicted[order][1:], np.inf))])


class Standardised(Wrapper):
    """Fits a regressor on a target of mean 0 and spread 1, for models whose settings depend on its units."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        self.mean_ = float(y.mean())
        self.spread_ = float(y.std(ddof=0)) or 1.0
        return fit_with_metadata(self.estimator, X, (y - self.mean_) / self.spread_)

    def predict(self, X: Any) -> np.ndarray:
        return self._inner().predict(X).astype(float) * self.spread_ + self.mean_


class LogTarget(Wrapper):
    """Fits a regressor on the logarithm of a positive target, for effects that multiply, as they do in prices.

    >>> from sklearn.linear_model import LinearRegression
    >>> model = sb.LogTarget(LinearRegression()).fit(np.array([[0], [2], [3]]), pd.Series([1.0, 100.0, 1000.0]))
    >>> model.predict(np.array([[1]])).round().tolist()
    [10.0]
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        """The exponential of a mean logarithm is too low, so one factor restores the mean."""
        model = fit_with_metadata(self.estimator, X, np.log(y))
        rows = slice(None, None, 1 + len(y) // ROWS_FOR_SMEARING)
        self.ceiling_ = float(np.log(y.max()) + LOG_HEADROOM)
        weights = weights_of(y)[rows]
        unscaled = np.exp(np.minimum(model.predict(take(X, rows)).astype(float), self.ceiling_))
        self.factor_ = float(weights @ y.iloc[rows] / (weights @ unscaled or 1))
        return model

    def predict(self, X: Any) -> np.ndarray:
        logarithms = self._inner().predict(X).astype(float)
        return self.factor_ * np.exp(np.minimum(logarithms, self.ceiling_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class RelativeTarget(Wrapper):
    """Fits a regressor with a logarithmic link on the target over its mean, so that its penalty suits any unit.

    As in `LogTarget`, a wild row's prediction cannot go far past the largest value in training.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        self.mean_ = float(y.mean()) or 1.0
        self.ceiling_ = float(y.max() * np.exp(LOG_HEADROOM))
        return fit_with_metadata(self.estimator, X, y / self.mean_)

    def predict(self, X: Any) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.minimum(self._inner().predict(X).astype(float) * self.mean_, self.ceiling_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class Sampled(Wrapper):
    """Fits on a random `most` of the rows, for a model that would gain little from more and cost much.

    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> X, y = sb.open_study("concrete").training_data()
    >>> sb.Sampled(KNeighborsRegressor(), most=100, random_state=0).fit(X, y).estimator_.n_samples_fit_
    100
    """

    def __init__(self, estimator: Any, most: int, random_state: int | None = None) -> None:
        self.estimator = estimator
        self.most = most
        self.random_state = random_state

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        rows = subsample(y, np.arange(len(y)), self.most, self.random_state or 0)
        if len(rows) < len(y) and is_classifier(self):
            rows = np.union1d(rows, np.flatnonzero(~y.duplicated()))  # every class stays
        return fit_with_metadata(self.estimator, X if len(rows) == len(y) else take(X, rows), y.iloc[rows])


def fit_with_metadata(estimator: Any, X: Any, y: pd.Series) -> Any:
    """A fitted copy. An estimator that takes no weights gets rows repeated in proportion to them."""
    model = clone(estimator)
    weights = weights_of(y)
    if isinstance(model, Wrapper):
        return model.fit(X, y)
    if isinstance(model, Pipeline) and len(model) > 1:
        features = model[:-1].fit_transform(X, y)
        return Pipeline([*model.steps[:-1], (model.steps[-1][0], fit_with_metadata(model[-1], features, y))])
    options = {"sample_weight": weights} if np.ptp(weights) > 0 else {}
    if options and not has_fit_parameter(model, "sample_weight"):
        rows = repeated_by(weights)
        return fit_with_metadata(model, take(X, rows), with_level(y.iloc[rows], "weight", 1.0))
    own_cv = model.get_params(deep=False).get("cv", "none")
    if has_structure(y) and (own_cv is None or isinstance(own_cv, int)):
        folds = inner_folds(y, own_cv or 5, 0)
        return model.set_params(cv=folds).fit(X, y, **options).set_params(cv=own_cv)
    return model.fit(X, y, **options)


def repeated_by(weights: np.ndarray) -> np.ndarray:
    """Row positions, each as often as its weight says, with the fractions carried among rows of like weight."""
    order = np.argsort(weights, kind="stable")
    return np.sort(np.repeat(order, np.diff(np.round(np.cumsum(weights[order])), prepend=0).astype(int)))


class NumberedClasses(Wrapper):
    """Fits a classifier on each class's position in `classes_`, and predicts the classes themselves.

    XGBoost's classifiers take no other labels.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        self.labels_, positions = np.unique(np.asarray(y), return_inverse=True)
        return fit_with_metadata(self.estimator, X, pd.Series(positions, y.index))

    @property
    def classes_(self) -> np.ndarray:
        return self.labels_

    def predict(self, X: Any) -> np.ndarray:
        positions = self._inner().predict(X)
        return self.labels_[positions]
