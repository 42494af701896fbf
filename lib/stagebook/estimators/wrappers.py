"""The base of estimators that wrap another, and fitting in a way that keeps to the rows' places."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing as take, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from stagebook.splitting.folds import inner_folds, subsample
from stagebook.splitting.metadata import as_labels, has_structure, weights_of, with_level


class Wrapper(MetaEstimatorMixin, BaseEstimator):
    """Predicts with `estimator_`, which a subclass's `_fitted` makes from `estimator`."""

    estimator: Any

    def fit(self, X: Any, y: Any) -> Self:
        labels = as_labels(y)
        self.estimator_ = self._fitted(X, labels.astype(object if is_classifier(self) else float))
        return self

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(X)

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        return tags


class WithMetadata(Wrapper):
    """Gives any estimator the rows' weights, and makes its own `cv` keep to their groups and times."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        return fit_with_metadata(self.estimator, X, y)


class Standardised(Wrapper):
    """Fits a regressor on a target of mean 0 and spread 1, for models whose settings depend on its units."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        self.mean_, self.spread_ = float(y.mean()), float(y.std(ddof=0)) or 1.0
        return fit_with_metadata(self.estimator, X, (y - self.mean_) / self.spread_)

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict(X).astype(float) * self.spread_ + self.mean_


class LogTarget(Wrapper):
    """Fits a regressor on the logarithm of a positive target, for effects that multiply, as they do in prices."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        """The exponential of a mean logarithm is too low, so one factor restores the mean."""
        model, rows = fit_with_metadata(self.estimator, X, np.log(y)), slice(None, None, 1 + len(y) // 10_000)
        self.ceiling_, weights = float(np.log(y.max()) + 0.25), weights_of(y)[rows]
        unscaled = np.exp(np.minimum(model.predict(take(X, rows)).astype(float), self.ceiling_))
        self.factor_ = float(weights @ y.iloc[rows] / (weights @ unscaled or 1))
        return model

    def predict(self, X: Any) -> np.ndarray:
        return self.factor_ * np.exp(np.minimum(self.estimator_.predict(X).astype(float), self.ceiling_))


class Sampled(Wrapper):
    """Fits on a random `most` of the rows, for a model that would gain little from more and cost much."""

    def __init__(self, estimator: Any, most: int, random_state: int | None = None) -> None:
        self.estimator, self.most, self.random_state = estimator, most, random_state

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        rows = subsample(y, np.arange(len(y)), self.most, self.random_state or 0)
        if len(rows) < len(y) and is_classifier(self):
            rows = np.union1d(rows, np.flatnonzero(~y.duplicated()))  # every class stays
        return fit_with_metadata(self.estimator, X if len(rows) == len(y) else take(X, rows), y.iloc[rows])


def fit_with_metadata(estimator: Any, X: Any, y: pd.Series) -> Any:
    """A fitted copy. An estimator that takes no weights gets rows repeated in proportion to them."""
    model, weights = clone(estimator), weights_of(y)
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
