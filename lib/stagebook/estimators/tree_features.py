"""Features that give trees what they find hard to build from cuts across one feature at a time.

They are rounded to 32 bits, so that the last digit of a sum cannot send a row down another branch.
"""

from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression, Ridge

from stagebook.estimators.splines import ROWS_AT_ONCE, Splines, importances, learning_rows
from stagebook.splitting.metadata import is_classification

MOST_PAIRED, FEWEST_VALUES = 10, 9
SLOPES = np.array([-2, -1, -0.5, 0.5, 1, 2])
BINS = 12
CLEAR = 2.8 * BINS
"""By chance, the misses' sum of squares between the bins passes this about once in 2,500 tries."""


class AdditiveScore(TransformerMixin, BaseEstimator):
    """Adds an additive model's score as a feature: the smooth sum of many small effects."""

    def fit(self, X: np.ndarray, y: Any) -> Self:
        self.splines_, line = _additive(*learning_rows(X, y))
        self.coef_ = np.atleast_2d(line.coef_).T
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        parts = (X[start : start + ROWS_AT_ONCE].astype(float) for start in range(0, len(X), ROWS_AT_ONCE))
        scores = np.vstack([self.splines_.transform(part) @ self.coef_ for part in parts]).astype(np.float32)
        return np.hstack([X, scores])


class PairwiseSums(TransformerMixin, BaseEstimator):
    """Adds up to `most` sums or differences of two numbers: those along which an additive model clearly misses."""

    def __init__(self, most: int = 6, random_state: int | None = None) -> None:
        self.most, self.random_state = most, random_state

    def fit(self, X: np.ndarray, y: Any) -> Self:
        sample, labels = learning_rows(X, y)
        numbers = np.flatnonzero((np.diff(np.sort(sample[:2000], axis=0), axis=0) > 0).sum(axis=0) + 1 >= FEWEST_VALUES)
        if len(numbers) > MOST_PAIRED:
            ranked = np.argsort(-importances(sample[:, numbers], labels, self.random_state), kind="stable")
            numbers = numbers[ranked[:MOST_PAIRED]]
        pairs = np.array(list(combinations(numbers, 2)), int).reshape(-1, 2)
        slopes = np.multiply.outer(np.divide(*sample.std(axis=0)[pairs].T), SLOPES)
        misses = _misses(sample, labels) if len(pairs) else np.empty(0)
        gains = [
            [_explained(misses, sample[:, first] + slope * sample[:, second]) for slope in tried]
            for (first, second), tried in zip(pairs, slopes, strict=True)
        ]
        gain = np.reshape(gains, slopes.shape).round(6)
        best = np.argsort(-gain.max(axis=1), kind="stable")[: min(self.most, (gain.max(axis=1) > CLEAR).sum())]
        self.pairs_, self.slopes_ = pairs[best], slopes[best, gain[best].argmax(axis=1)]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        if not len(self.pairs_):
            return X
        return np.hstack([X, (X[:, self.pairs_[:, 0]] + self.slopes_ * X[:, self.pairs_[:, 1]]).astype(np.float32)])


def _additive(sample: np.ndarray, labels: pd.Series) -> tuple[Splines, Any]:
    splines = Splines().fit(sample, labels)
    line = LogisticRegression(C=0.1, tol=1e-3) if is_classification(labels) else Ridge(10)
    return splines, line.fit(splines.transform(sample), labels)


def _misses(sample: np.ndarray, labels: pd.Series) -> np.ndarray:
    """The additive model's errors, a row per class, with a variance of 1 in all."""
    splines, line = _additive(sample, labels)
    if is_classification(labels):
        errors = (labels.to_numpy()[:, None] == line.classes_) - line.predict_proba(splines.transform(sample))
        errors = errors[:, int(len(line.classes_) == 2) :]
    else:
        errors = (labels.to_numpy(float) - line.predict(splines.transform(sample)))[:, None]
    return ((errors - errors.mean(axis=0)) / (np.sqrt(errors.var(axis=0).sum()) or 1)).T.copy()


def _explained(misses: np.ndarray, values: np.ndarray) -> float:
    """The misses' sum of squares between bins of the values."""
    some = np.sort(values[:: max(1, len(values) // 1000)])
    bins = np.searchsorted(some[np.arange(1, BINS) * len(some) // BINS], values)
    sizes = np.maximum(np.bincount(bins), 1)
    return float(sum((np.bincount(bins, errors) ** 2 / sizes).sum() for errors in misses))
