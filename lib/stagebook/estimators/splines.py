"""Steps that fit the features to a model: bends for a linear one, and a screen for any."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from stagebook.splitting.metadata import as_labels, is_classification

MOST_BENT = 60
ROWS_TO_LEARN = 20_000
"""These steps learn little, so an even sample of this many rows is enough."""
ROWS_AT_ONCE = 500
"""Few enough for a step's arrays to stay in the processor's cache."""


class Splines(TransformerMixin, BaseEstimator):
    """Adds a hinge at `knots` quantiles of each continuous feature: a linear spline whose bends a penalty smooths.

    Of very many features, only those that go most with the target are bent.
    """

    def __init__(self, knots: int = 6) -> None:
        self.knots = knots

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        sample, labels = learning_rows(X, y)
        ordered = np.sort(sample, axis=0)
        bendable = np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) > 2)
        bendable = bendable[_most_relevant(sample[:, bendable], labels, MOST_BENT)]
        places = (np.arange(1, self.knots + 1) * (len(sample) - 1)) // (self.knots + 1)
        hinges = [
            (column, knot)
            for column in bendable
            for knot in np.unique(ordered[places, column])
            if ordered[0, column] < knot < ordered[-1, column]
        ]
        self.columns_ = np.array([column for column, _ in hinges], int)
        self.knots_ = np.array([knot for _, knot in hinges], float)
        sides = np.where(self.knots_ < ordered[len(sample) // 2, self.columns_], -1.0, 1.0)
        self.slopes_ = sides / sample.std(axis=0)[self.columns_]
        self.limits_ = ordered[[0, -1]][:, self.columns_]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        out = np.empty((len(X), X.shape[1] + len(self.knots_)), X.dtype)
        out[:, : X.shape[1]] = X
        for start in range(0, len(X), ROWS_AT_ONCE):
            held = np.clip(X[start : start + ROWS_AT_ONCE, self.columns_], *self.limits_)  # no bend goes on for ever
            out[start : start + ROWS_AT_ONCE, X.shape[1] :] = np.maximum((held - self.knots_) * self.slopes_, 0)
        return out


class KBestFeatures(TransformerMixin, BaseEstimator):
    """Keeps the `most` features that go most with the target. With no more than that, it does nothing."""

    def __init__(self, most: int = 200) -> None:
        self.most = most

    def fit(self, X: np.ndarray, y: Any) -> Self:
        self.kept_ = _most_relevant(*learning_rows(X, y), self.most) if X.shape[1] > self.most else None
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X if self.kept_ is None else X[:, self.kept_]


def importances(sample: np.ndarray, labels: pd.Series, seed: int | None) -> np.ndarray:
    """Each feature's importance in a small forest."""
    kind = ExtraTreesClassifier if is_classification(labels) else ExtraTreesRegressor
    forest = kind(16, min_samples_leaf=max(3, len(sample) // 150), max_features=0.5, random_state=seed)
    return forest.fit(sample, labels).feature_importances_


def learning_rows(X: np.ndarray, y: Any) -> tuple[np.ndarray, pd.Series]:
    rows: Any = (
        slice(None)
        if len(X) <= ROWS_TO_LEARN
        else np.random.default_rng(0).choice(len(X), ROWS_TO_LEARN, replace=False)
    )
    return np.asarray(X[rows], float), as_labels(y).iloc[rows]


def _most_relevant(sample: np.ndarray, labels: pd.Series, most: int) -> np.ndarray:
    """Column positions, in order, by the largest correlation of a column or its square with the target or a class."""
    if sample.shape[1] <= most:
        return np.arange(sample.shape[1])

    def standard(block: np.ndarray) -> np.ndarray:
        return (block - block.mean(axis=0)) / np.maximum(block.std(axis=0), 1e-12)

    targets = pd.get_dummies(labels).to_numpy(float) if is_classification(labels) else labels.rank().to_numpy()[:, None]
    columns, targets = standard(sample), standard(targets)
    links = np.maximum(np.abs(columns.T @ targets), np.abs(standard(columns**2).T @ targets)).max(axis=1)
    return np.sort(np.argsort(-links.round(6), kind="stable")[:most])
