"""Estimators that make a choice while they are fitted, on inner splits that keep to the rows' units."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import ParameterGrid
from sklearn.utils import _safe_indexing as take
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from stagebook.table.folds import inner_folds
from stagebook.table.places import as_labels
from stagebook.validation.metrics import row_losses
from stagebook.validation.outcome import classes_of, predict_outcome

FEWEST_TO_STOP_EARLY = 50


class Wrapper(MetaEstimatorMixin, BaseEstimator):
    """Predicts with `estimator_`, which a subclass's `_fitted` makes from `estimator`."""

    estimator: Any

    def fit(self, X: Any, y: Any) -> Self:
        labels = as_labels(y)
        self.estimator_ = self._fitted(X, labels if is_classifier(self) else labels.astype(float))
        return self

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict(X)

    @available_if(is_classifier)
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        return tags


class Tuned(Wrapper):
    """Tries each setting in `space` on inner folds and keeps the best, so its own validation is not flattered."""

    def __init__(
        self, estimator: Any, space: Mapping[str, Sequence[Any]], folds: int = 3, random_state: int | None = None
    ) -> None:
        self.estimator, self.space, self.folds, self.random_state = estimator, space, folds, random_state

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        settings, classes = list(ParameterGrid(dict(self.space))), classes_of(y)
        losses = np.zeros(len(settings))
        for fitted, scored in inner_folds(y, self.folds, self.random_state or 0):
            features, held_out = take(X, fitted), take(X, scored)
            for number, setting in enumerate(settings):
                model = clone(self.estimator).set_params(**setting).fit(features, y.iloc[fitted])
                losses[number] += row_losses(predict_outcome(model, held_out, y.iloc[scored], classes)).sum()
        self.best_params_ = settings[int(np.argmin(losses))]
        return clone(self.estimator).set_params(**self.best_params_).fit(X, y)


class EarlyStopped(Wrapper):
    """Histogram gradient boosting that learns how many rounds help on an inner split, then refits on all rows."""

    def __init__(self, estimator: Any, random_state: int | None = None) -> None:
        self.estimator, self.random_state = estimator, random_state

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        model, rounds = clone(self.estimator), 30
        if len(y) >= FEWEST_TO_STOP_EARLY and (folds := inner_folds(y, 5, self.random_state or 0)):
            fitted, scored = folds[0]
            trial = clone(model).set_params(early_stopping=True, n_iter_no_change=20)
            trial.fit(take(X, fitted), y.iloc[fitted], X_val=take(X, scored), y_val=y.iloc[scored])
            rounds = max(1, int(np.argmax(trial.validation_score_)))
        return model.set_params(early_stopping=False, max_iter=rounds).fit(X, y)


class Calibrated(Wrapper):
    """Gives probabilities to a classifier that has only scores, by a sigmoid fitted on inner folds."""

    def __init__(self, estimator: Any, random_state: int | None = None) -> None:
        self.estimator, self.random_state = estimator, random_state

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        folds = inner_folds(y, 3, self.random_state or 0)
        model = CalibratedClassifierCV(self.estimator, cv=folds, ensemble=True).fit(X, y)
        return model.set_params(cv=None)  # the folds are of no use to whoever saves it


def innermost(estimator: Any) -> Any:
    """The estimator that does the learning, inside any pipelines, searches and wrappers."""
    if hasattr(estimator, "steps"):
        return innermost(estimator.steps[-1][1])
    if not type(estimator).__module__.startswith("sklearn.ensemble"):
        for name in ("estimator", "regressor"):
            if getattr(estimator, name, None) is not None:
                return innermost(getattr(estimator, name))
    return estimator
