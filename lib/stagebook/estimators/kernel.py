"""Features that let a linear model learn how effects depend on each other: closeness to some training rows."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import QuantileTransformer

from stagebook.estimators.splines import ROWS_AT_ONCE, Splines, learning_rows
from stagebook.splitting.metadata import is_classification

ROWS_PER_LESSON, LESSONS, NOISE = 500, 2, 0.1
RANKS_SHARE, TURNING_SHARE = 0.4, 0.2


class KernelFeatures(TransformerMixin, BaseEstimator):
    """Adds each row's closeness to `landmarks` training rows to its splines: Nystroem's map of a Matérn kernel.

    Distance counts most along the directions in which the target changes, so that irrelevant features do not blur it.
    They are found as by a recursive feature machine (Radhakrishnan and others, 2024). Closeness fades over `reach`
    times the rows' spread. Unless given, there are 200 to 400 landmarks.
    """

    def __init__(self, landmarks: int | None = None, reach: float = 1.5, random_state: int | None = None) -> None:
        self.landmarks, self.reach, self.random_state = landmarks, reach, random_state

    def fit(self, X: np.ndarray, y: Any) -> Self:
        (sample, labels), rng = learning_rows(X, y), np.random.default_rng(self.random_state)
        self.centre_, self.spread_ = sample.mean(axis=0), np.where(np.ptp(sample, axis=0), sample.std(axis=0), np.inf)
        self.splines_ = Splines().fit(X, y)
        self.ranked_ = np.unique(self.splines_.columns_)
        ranks = QuantileTransformer(n_quantiles=min(50, len(sample)), subsample=None)
        self.ranks_ = ranks.fit(sample[:, self.ranked_]) if len(self.ranked_) else None
        evened = self._evened(sample)
        self.directions_ = _directions(evened, labels, rng) / self.reach
        wanted = self.landmarks or int(np.clip(len(sample) // 20, 200, 400))
        self.landmarks_ = evened[rng.permutation(len(sample))[:wanted]] @ self.directions_
        among = _closeness(self.landmarks_, self.landmarks_) + 1e-6 * np.eye(len(self.landmarks_))
        self.whitening_ = linalg.solve_triangular(linalg.cholesky(among), np.eye(len(among)))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The factors set how hard one penalty bears on each of the two parts."""
        points, count = self._evened(X) @ self.directions_, len(self.landmarks_)
        features = np.empty((len(X), count + X.shape[1] + len(self.splines_.knots_)))
        for start in range(0, len(X), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            features[rows, :count] = 6 * _closeness(points[rows], self.landmarks_) @ self.whitening_
            features[rows, count:] = 0.3 * self.splines_.transform(X[rows])
        return features

    def _evened(self, X: np.ndarray) -> np.ndarray:
        """Standardised, and drawn towards their ranks, so that a long tail does not crowd the other rows together."""
        evened = (X - self.centre_) / self.spread_
        if self.ranks_ is not None:
            ranks = (self.ranks_.transform(X[:, self.ranked_].astype(float)) - 0.5) * 12**0.5
            evened[:, self.ranked_] += RANKS_SHARE * (ranks - evened[:, self.ranked_])
        return evened


def _directions(X: np.ndarray, labels: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Each lesson fits a kernel regression on a sample, and stretches the space along that fit's slopes."""
    targets = pd.get_dummies(labels).to_numpy(float) if is_classification(labels) else labels.to_numpy(float)[:, None]
    targets, directions = targets - targets.mean(axis=0), np.eye(X.shape[1]) / X.shape[1] ** 0.5
    targets /= np.abs(targets).max() or 1
    for _ in range(LESSONS):
        rows = rng.permutation(len(X))[:ROWS_PER_LESSON]
        products = directions @ _slope_products(X[rows] @ directions, targets[rows]) @ directions.T
        sizes, axes = linalg.eigh(TURNING_SHARE * products + (1 - TURNING_SHARE) * np.diag(np.diag(products)))
        stretched = axes * np.maximum(sizes, 0) ** 0.25
        if spread := (X[rows] @ stretched).var(axis=0).sum() ** 0.5:
            directions = stretched / spread
    return directions


def _slope_products(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The outer product of a kernel regression's gradient with itself, summed over the points and the targets."""
    distances = euclidean_distances(points, points)
    decay = np.exp(-distances)
    shares = linalg.cho_solve(linalg.cho_factor((1 + distances) * decay + NOISE * np.eye(len(points))), targets)
    slopes = np.vstack([(decay @ share)[:, None] * points - decay @ (share[:, None] * points) for share in shares.T])
    return slopes.T @ slopes


def _closeness(rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    distances = euclidean_distances(rows, landmarks)
    return (1 + distances) * np.exp(-distances)
