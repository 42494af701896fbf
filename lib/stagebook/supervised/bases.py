"""Expansions of the features that let a linear model bend."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

MOST_BENT = 60
ROWS_FOR_KNOTS = 20_000


class Splines(TransformerMixin, BaseEstimator):
    """Adds a hinge at `knots` quantiles of each continuous feature: a linear spline whose bends a penalty smooths.

    Of very many features, only those that go most with the target are bent.
    """

    def __init__(self, knots: int = 6) -> None:
        self.knots = knots

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        step = max(1, len(X) // ROWS_FOR_KNOTS)
        sample = np.asarray(X[::step], float)
        ordered = np.sort(sample, axis=0)
        bendable = np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) > 2)
        if len(bendable) > MOST_BENT:
            bendable = np.sort(
                bendable[np.argsort(-_relevance(sample[:, bendable], y, step), kind="stable")[:MOST_BENT]]
            )
        places = (np.arange(1, self.knots + 1) * (len(sample) - 1)) // (self.knots + 1)
        hinges = [
            (column, knot)
            for column in bendable
            for knot in np.unique(ordered[places, column])
            if ordered[0, column] < knot < ordered[-1, column]
        ]
        self.columns_ = np.array([column for column, _ in hinges], int)
        self.knots_ = np.array([knot for _, knot in hinges], float)
        self.sides_ = np.where(self.knots_ < np.median(sample, axis=0)[self.columns_], -1.0, 1.0)
        self.limits_ = ordered[[0, -1]][:, self.columns_]
        self.scales_ = sample.std(axis=0)[self.columns_]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        hinges = np.clip(X[:, self.columns_], *self.limits_.astype(X.dtype))  # no bend goes on beyond the data
        hinges -= self.knots_.astype(X.dtype)
        hinges *= (self.sides_ / self.scales_).astype(X.dtype)
        return np.hstack([X, np.maximum(hinges, 0, out=hinges)])


def _relevance(sample: np.ndarray, y: Any, step: int) -> np.ndarray:
    """The largest correlation of each column, or of its square, with the target or any one class."""
    labels = np.asarray(y)[::step]
    targets = labels[:, None] if labels.dtype.kind == "f" else labels[:, None] == np.unique(labels)

    def standard(block: np.ndarray) -> np.ndarray:
        return (block - block.mean(axis=0)) / np.maximum(block.std(axis=0), 1e-12)

    columns, targets = standard(sample), standard(targets.astype(float))
    return np.maximum(np.abs(columns.T @ targets), np.abs(standard(columns**2).T @ targets)).max(axis=1)
