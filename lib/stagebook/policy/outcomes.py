"""Outcome models: what the target is expected to be in a row, under each action."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from stagebook.estimators.inputs import checked_target
from stagebook.estimators.wrappers import MetaEstimator, fit_with_metadata
from stagebook.policy.actions import Actions
from stagebook.scoring.outcome import predictions

ACTION = "(action)"
"""The column in which an outcome model gets the action's position."""
FEWEST_ROWS = 10
"""Fewer rows of one action get their mean, and no model of their own. A judgement."""


class WithAction(TransformerMixin, BaseEstimator):
    """The features that `preparation` makes, and after them a 0/1 feature for each action but the baseline."""

    def __init__(self, preparation: Any, n_actions: int) -> None:
        self.preparation = preparation
        self.n_actions = n_actions

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None, **_: Any) -> np.ndarray:
        self.preparation_ = clone(self.preparation)
        return self.beside(self.preparation_.fit_transform(X.drop(columns=ACTION), y), X[ACTION].to_numpy())

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return self.beside(self.preparation_.transform(X.drop(columns=ACTION)), X[ACTION].to_numpy())

    def beside(self, features: Any, action: np.ndarray) -> np.ndarray:
        return np.hstack([np.asarray(features), action[:, None] == np.arange(1, self.n_actions)])


class WithEveryAction(WithAction):
    """For validation: each row that is transformed comes once for every action, whichever it got."""

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        features = np.asarray(self.preparation_.transform(X.drop(columns=ACTION)))
        return self.beside(features.repeat(self.n_actions, axis=0), np.tile(np.arange(self.n_actions), len(X)))


class PerAction(MetaEstimator):
    """A copy of `estimator` for the rows of each action (a T-learner). It takes the features of `WithAction`."""

    def __init__(self, estimator: Any, n_actions: int) -> None:
        self.estimator = estimator
        self.n_actions = n_actions

    def fit(self, X: np.ndarray, y: Any) -> Self:
        y, (features, action) = checked_target(self, X, y), self._parts(X)
        if is_classifier(self):
            self.classes_ = np.sort(np.asarray(y.unique()))
        self.fitted_ = []
        for one in range(self.n_actions):
            rows = np.flatnonzero(action == one)
            model = self.estimator
            if len(rows) < FEWEST_ROWS or y.iloc[rows].nunique() < 2:
                model = DummyClassifier() if is_classifier(self) else DummyRegressor()
            rows = rows if len(rows) else np.arange(len(y))
            self.fitted_.append(fit_with_metadata(model, features[rows], y.iloc[rows]))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)] if is_classifier(self) else self._routed(X, ())

    @available_if(is_classifier)
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._routed(X, tuple(self.classes_))

    def _routed(self, X: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
        features, action = self._parts(X)
        answers = np.empty((len(X), len(classes)) if classes else len(X))
        for one in np.unique(action):
            answers[action == one] = predictions(self.fitted_[one], features[action == one], classes)
        return answers

    def _parts(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        others = self.n_actions - 1
        return X[:, :-others], (X[:, -others:] @ np.arange(1, self.n_actions)).astype(int)

    def _template(self) -> Any:
        return self.estimator


def with_action(X: pd.DataFrame, action: np.ndarray) -> pd.DataFrame:
    return X.assign(**{ACTION: action})


def expected_outcomes(fitted: Pipeline, X: pd.DataFrame, actions: Actions) -> np.ndarray:
    """A column for each action: the mean that the model expects, or its probability of the positive class."""
    prepare, model = fitted[0], fitted[-1]
    features = prepare.preparation_.transform(X)
    classes = () if actions.positive is None else tuple(model.classes_)
    each = (prepare.beside(features, np.full(len(X), action)) for action in range(len(actions)))
    return np.column_stack([as_reward(predictions(model, one, classes), classes, actions) for one in each])


def as_reward(predicted: np.ndarray, classes: tuple[str, ...], actions: Actions) -> np.ndarray:
    """Predicted amounts as they are, and of predicted classes the positive one's probability."""
    return predicted @ (np.asarray(classes) == actions.positive) if classes else predicted
