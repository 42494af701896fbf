"""Steps that suit the features to a model: splines for a linear one, and univariate selection for any."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from stagebook.estimators.inputs import checked_matrix, checked_target
from stagebook.splitting.metadata import is_classification

MOST_SPLINED = 60
"""Each such feature adds a column per knot, so this bounds the width."""
ROWS_TO_LEARN = 20_000
"""These steps learn little, so an even sample of this many rows is enough."""
ROWS_AT_ONCE = 500
"""Few enough for a step's arrays to stay in the processor's cache."""


class SupervisedTransformer(TransformerMixin, BaseEstimator):
    """A step over a matrix of floats that learns from the target."""

    def _checked(self, X: Any, y: Any) -> tuple[np.ndarray, pd.Series]:
        X = checked_matrix(self, X, fitting=True)
        return X, checked_target(self, X, y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class Splines(SupervisedTransformer):
    """Adds a hinge at `knots` quantiles of each continuous feature: a linear spline, for a penalty to smooth.

    Of very many features, only those that go most with the target get hinges. Beyond a feature's training range,
    its spline goes on at its average slope over that range.

    >>> X, y = sb.open_study("concrete").training_data()
    >>> sb.Splines(knots=3).fit_transform(X[["cement"]], y).shape[1]
    4
    """

    def __init__(self, knots: int = 6) -> None:
        self.knots = knots

    def fit(self, X: Any, y: Any) -> Self:
        sample, labels = learning_rows(*self._checked(X, y))
        ordered = np.sort(sample, axis=0)
        continuous = np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) > 2)
        continuous = continuous[_most_relevant(sample[:, continuous], labels, MOST_SPLINED)]
        quantiles = (np.arange(1, self.knots + 1) * (len(sample) - 1)) // (self.knots + 1)
        hinges = [
            (column, knot)
            for column in continuous
            for knot in np.unique(ordered[quantiles, column])
            if ordered[0, column] < knot < ordered[-1, column]
        ]
        self.columns_ = np.array([column for column, _ in hinges], int)
        self.knots_ = np.array([knot for _, knot in hinges], float)
        sides = np.where(self.knots_ < ordered[len(sample) // 2, self.columns_], -1.0, 1.0)
        self.slopes_ = sides / sample.std(axis=0)[self.columns_]
        self.limits_ = ordered[[0, -1]][:, self.columns_]
        self.chords_ = np.diff(self._hinges(self.limits_), axis=0)[0] / np.ptp(self.limits_, axis=0)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self.expand(checked_matrix(self, X))

    def expand(self, X: np.ndarray) -> np.ndarray:
        """`transform`, for a step that has checked `X` already."""
        out = np.empty((len(X), X.shape[1] + len(self.knots_)), X.dtype)
        out[:, : X.shape[1]] = X
        chords = getattr(self, "chords_", 0.0)  # a model file may have none
        for start in range(0, len(X), ROWS_AT_ONCE):
            values = X[start : start + ROWS_AT_ONCE, self.columns_]
            held = np.clip(values, *self.limits_)
            # A hinge that stopped at the limit would leave the middle's slope, however steep, to go on alone.
            out[start : start + ROWS_AT_ONCE, X.shape[1] :] = self._hinges(held) + chords * (values - held)
        return out

    def _hinges(self, values: np.ndarray) -> np.ndarray:
        return np.maximum((values - self.knots_) * self.slopes_, 0)


class KBestFeatures(SupervisedTransformer):
    """Keeps the `most` features that go most with the target. With no more than that, it does nothing.

    >>> X, y = sb.open_study("concrete").training_data()
    >>> sb.KBestFeatures(most=3).fit_transform(X, y).shape[1]
    3
    """

    def __init__(self, most: int = 200) -> None:
        self.most = most

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y)
        self.kept_ = _most_relevant(*learning_rows(X, y), self.most) if X.shape[1] > self.most else None
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = checked_matrix(self, X)
        return X if self.kept_ is None else X[:, self.kept_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def learning_rows(X: np.ndarray, y: pd.Series) -> tuple[np.ndarray, pd.Series]:
    if len(X) > ROWS_TO_LEARN:
        rows = np.random.default_rng(0).choice(len(X), ROWS_TO_LEARN, replace=False)
        X, y = X[rows], y.iloc[rows]
    return np.asarray(X, float), y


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
