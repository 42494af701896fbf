"""Classifiers whose probabilities are set right on inner folds."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.utils import _safe_indexing as take
from sklearn.utils.metaestimators import available_if

from stagebook.estimators.wrappers import Wrapper, fit_with_metadata, repeated_by
from stagebook.splitting.folds import inner_folds
from stagebook.splitting.metadata import weights_of, with_level

LEAST_CHANCE = 1e-4
"""A forest's probability of 0 has no logarithm. A lower floor would let those rows set the scale."""
FEWEST_AFTER_UNDERSAMPLING = 10
"""Rows per class, so that one tiny class does not leave nothing to learn from."""


class Calibrated(Wrapper):
    """Turns a classifier's scores into probabilities, by a logistic regression on its out-of-fold scores.

    With `balance`, the classifier learns from balanced classes, while the probabilities keep the true shares.
    """

    def __init__(self, estimator: Any, balance: str = "none", random_state: int | None = None) -> None:
        self.estimator = estimator
        self.balance = balance
        self.random_state = random_state

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        model = self._balanced_fit(X, y)
        folds = inner_folds(y, 3, self.random_state or 0)
        scores = [
            _scores(self._balanced_fit(take(X, fitted), y.iloc[fitted]), take(X, scored), model.classes_)
            for fitted, scored in folds
        ]
        rows = np.concatenate([np.empty(0, int), *(scored for _, scored in folds)])
        unscored = np.flatnonzero(~y.isin(y.iloc[rows].unique()))  # a class too rare for the folds still needs a share
        if len(unscored):
            scores.append(_scores(model, take(X, unscored), model.classes_))
        rows = np.concatenate([rows, unscored])
        stacked = np.concatenate(scores)
        self.scale_ = float(stacked.std()) or 1.0
        sigmoid = LogisticRegression(C=10, max_iter=300)
        self.sigmoid_ = sigmoid.fit(stacked / self.scale_, y.iloc[rows], sample_weight=weights_of(y)[rows])
        return model

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = _scores(self._inner(), X, self.classes_)
        return self.sigmoid_.predict_proba(scores / self.scale_)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @available_if(lambda self: False)
    def decision_function(self, X: Any) -> np.ndarray:
        """Not offered: the inner classifier's scores would disagree with the calibrated classes."""
        raise NotImplementedError

    def _balanced_fit(self, X: Any, y: pd.Series) -> Any:
        if self.balance == "none":
            return fit_with_metadata(self.estimator, X, y)
        codes = pd.factorize(y)[0]
        if self.balance == "weights":
            totals = np.maximum(np.bincount(codes, weights_of(y)), 1e-12)
            return fit_with_metadata(self.estimator, X, with_level(y, "weight", weights_of(y) / totals[codes]))
        sizes = np.bincount(codes)
        if self.balance == "oversample":
            shares = sizes.max() / sizes
        else:
            shares = np.minimum(max(sizes.min(), FEWEST_AFTER_UNDERSAMPLING) / sizes, 1)
        order = np.lexsort([np.random.default_rng(self.random_state or 0).random(len(y)), codes])
        rows = np.sort(order[repeated_by(shares[codes[order]])])
        return fit_with_metadata(self.estimator, take(X, rows), y.iloc[rows])


def _scores(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """A centred score for each class: its log probability, or else its decision value."""
    if hasattr(model, "predict_proba"):
        own = np.log(np.maximum(model.predict_proba(X), LEAST_CHANCE))
    elif hasattr(model, "decision_function"):
        own = model.decision_function(X)
        own = np.column_stack([-own, own]) if own.ndim == 1 else own
    else:
        own = (model.predict(X)[:, None] == model.classes_).astype(float)
    scores = np.repeat(own.min(axis=1, keepdims=True), len(classes), axis=1).astype(float)
    scores[:, pd.Index(classes).get_indexer(model.classes_)] = own
    return scores - scores.mean(axis=1, keepdims=True)
