"""Features that give trees what they find hard to build from cuts across one feature at a time.

They are rounded to 32 bits, so that the last digit of a sum cannot send a row down another branch.
"""

from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from stagebook.compute.rows import in_steps
from stagebook.estimators.inputs import checked_matrix
from stagebook.estimators.splines import ROWS_AT_ONCE, Splines, SupervisedTransformer, learning_rows
from stagebook.splitting.metadata import is_classification

MOST_PAIRED = 10
"""A budget of time: ten numbers make 45 pairs."""
FEWEST_VALUES = 9
"""Trees need no help with a feature that has fewer distinct values. A judgement."""
SLOPES = np.array([-2, -1, -0.5, 0.5, 1, 2])
"""The weights of a pair's second number that are tried, once both have the same spread."""
BINS = 12
CLEAR_GAIN = 2.8 * BINS
"""By chance, the residuals' sum of squares between the bins passes this about once in 2,500 tries."""


class AdditiveScore(SupervisedTransformer):
    """Adds an additive model's score as a feature: the smooth sum of many small effects.

    >>> X, y = sb.open_study("concrete").training_data()
    >>> X.shape[1], sb.AdditiveScore().fit_transform(X, y).shape[1]
    (8, 9)
    """

    def fit(self, X: Any, y: Any) -> Self:
        self.splines_, linear = _additive(*learning_rows(*self._checked(X, y)))
        self.coef_ = np.atleast_2d(linear.coef_).T
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = checked_matrix(self, X)
        scores = in_steps(lambda rows: self.splines_.expand(rows.astype(float)) @ self.coef_, X, ROWS_AT_ONCE)
        return np.hstack([X, scores.astype(np.float32)])


class PairwiseSums(SupervisedTransformer):
    """Adds up to `most` sums or differences of two numbers: those that explain an additive model's residuals.

    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> y = pd.Series(np.abs(X[:, 0] - X[:, 1]))
    >>> sb.PairwiseSums(most=1, random_state=0).fit_transform(X, y).shape
    (500, 4)
    """

    def __init__(self, most: int = 6, random_state: int | None = None) -> None:
        self.most = most
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        sample, labels = learning_rows(*self._checked(X, y))
        distinct = (np.diff(np.sort(sample[:2000], axis=0), axis=0) > 0).sum(axis=0) + 1
        numbers = np.flatnonzero(distinct >= FEWEST_VALUES)
        if len(numbers) > MOST_PAIRED:
            ranked = np.argsort(-_importances(sample[:, numbers], labels, self.random_state), kind="stable")
            numbers = numbers[ranked[:MOST_PAIRED]]
        pairs = np.array(list(combinations(numbers, 2)), int).reshape(-1, 2)
        slopes = np.multiply.outer(np.divide(*sample.std(axis=0)[pairs].T), SLOPES)
        residuals = _residuals(sample, labels) if len(pairs) else np.empty(0)
        gains = [
            [_explained(residuals, sample[:, first] + slope * sample[:, second]) for slope in tried]
            for (first, second), tried in zip(pairs, slopes, strict=True)
        ]
        gain = np.reshape(gains, slopes.shape).round(6)
        clear = (gain.max(axis=1) > CLEAR_GAIN).sum()
        best = np.argsort(-gain.max(axis=1), kind="stable")[: min(self.most, clear)]
        self.pairs_ = pairs[best]
        self.slopes_ = slopes[best, gain[best].argmax(axis=1)]
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = checked_matrix(self, X)
        if not len(self.pairs_):
            return X
        return np.hstack([X, (X[:, self.pairs_[:, 0]] + self.slopes_ * X[:, self.pairs_[:, 1]]).astype(np.float32)])


def _importances(sample: np.ndarray, labels: pd.Series, seed: int | None) -> np.ndarray:
    """Each feature's importance in a small forest."""
    kind = ExtraTreesClassifier if is_classification(labels) else ExtraTreesRegressor
    forest = kind(16, min_samples_leaf=max(3, len(sample) // 150), max_features=0.5, random_state=seed)
    return forest.fit(sample, labels).feature_importances_


def _additive(sample: np.ndarray, labels: pd.Series) -> tuple[Splines, Any]:
    splines = Splines().fit(sample, labels)
    linear = LogisticRegression(C=0.1, tol=1e-3) if is_classification(labels) else Ridge(10)
    return splines, linear.fit(splines.expand(sample), labels)


def _residuals(sample: np.ndarray, labels: pd.Series) -> np.ndarray:
    """The additive model's residuals, a row per class, with a variance of 1 in all."""
    splines, linear = _additive(sample, labels)
    if is_classification(labels):
        errors = (labels.to_numpy()[:, None] == linear.classes_) - linear.predict_proba(splines.expand(sample))
        if len(linear.classes_) == 2:  # the first class's mirror the second's
            errors = errors[:, 1:]
    else:
        errors = (labels.to_numpy(float) - linear.predict(splines.expand(sample)))[:, None]
    return ((errors - errors.mean(axis=0)) / (np.sqrt(errors.var(axis=0).sum()) or 1)).T.copy()


def _explained(residuals: np.ndarray, values: np.ndarray) -> float:
    """The residuals' sum of squares between bins of the values."""
    some = np.sort(values[:: max(1, len(values) // 1000)])
    bins = np.searchsorted(some[np.arange(1, BINS) * len(some) // BINS], values)
    sizes = np.maximum(np.bincount(bins), 1)
    return float(sum((np.bincount(bins, errors) ** 2 / sizes).sum() for errors in residuals))
