"""What the kernel model and the neural network share: each learns all the classes, or an amount, in one piece."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier

from stagebook.compute.rows import sample
from stagebook.estimators.inputs import checked_matrix, checked_target, checked_weights
from stagebook.estimators.splines import ROWS_TO_LEARN
from stagebook.splitting.metadata import weights_of

KNEE = 2
"""Standard deviations from which a feature's tail is drawn in, so that it does not crowd the other rows together."""
FLAG_SPREAD = 0.5
"""A 0/1 feature is scaled as if both were common. Its own deviation would make a rare level count most."""


class DirectLearner(BaseEstimator):
    """Fits outputs for standardised features: a 0/1 column for each class, or the standardised amount."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Without `sample_weight`, any weights in the row metadata of `y` count."""
        X = checked_matrix(self, X, fitting=True)
        y = checked_target(self, X, y)
        weights = weights_of(y) if sample_weight is None else checked_weights(X, sample_weight)
        if is_classifier(self):
            self.classes_ = np.unique(np.asarray(y))
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        seen = sample(X, ROWS_TO_LEARN).astype(float)
        self.centre_ = seen.mean(axis=0)
        spread = np.where(((seen == 0) | (seen == 1)).all(axis=0), FLAG_SPREAD, seen.std(axis=0))
        self.spread_ = np.where(np.ptp(seen, axis=0) > 0, spread, np.inf)
        self._learn(X, y, self._targets(y), weights / weights.mean())
        return self

    def _standardised(self, X: np.ndarray) -> np.ndarray:
        return KNEE * np.arcsinh((X - self.centre_) / (KNEE * self.spread_))

    def _targets(self, y: pd.Series) -> np.ndarray:
        raise NotImplementedError

    def _learn(self, X: np.ndarray, y: pd.Series, targets: np.ndarray, weights: np.ndarray) -> None:
        raise NotImplementedError

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        """The probabilities of the classes, or one column with the standardised amount."""
        raise NotImplementedError


class DirectRegressor(RegressorMixin, DirectLearner):
    def _targets(self, y: pd.Series) -> np.ndarray:
        self.mean_ = float(y.mean())
        self.scale_ = float(y.std(ddof=0)) or 1.0
        return (y.to_numpy()[:, None] - self.mean_) / self.scale_

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(checked_matrix(self, X))[:, 0] * self.scale_ + self.mean_


class DirectClassifier(ClassifierMixin, DirectLearner):
    def _targets(self, y: pd.Series) -> np.ndarray:
        return np.searchsorted(self.classes_, np.asarray(y))[:, None] == np.arange(len(self.classes_))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._outputs(checked_matrix(self, X))

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
