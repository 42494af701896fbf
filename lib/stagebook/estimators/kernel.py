"""Features that let a linear model learn how effects depend on each other: closeness to some training rows."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import QuantileTransformer

from stagebook.estimators.inputs import checked_matrix
from stagebook.estimators.splines import ROWS_AT_ONCE, Splines, SupervisedTransformer, learning_rows
from stagebook.splitting.metadata import is_classification

# A budget of time for learning the distance: an iteration costs the cube of its rows.
ITERATIONS = 2
ROWS_PER_ITERATION = 500

# Tuned together, with the other defaults, on some thirty public tables (docs/performance.md).
RIDGE = 0.1
"""The penalty of each iteration's kernel regression."""
RANKS_SHARE = 0.4
"""How far a feature is drawn towards its ranks."""
ROTATION_SHARE = 0.2
"""How far the distance may mix features, rather than only rescale them."""
KERNEL_SCALE = 6
SPLINE_SCALE = 0.3
"""These two set how hard the linear model's one penalty bears on each part."""


class KernelFeatures(SupervisedTransformer):
    """Adds each row's closeness to `landmarks` training rows to its splines: Nystroem's map of a Matérn kernel.

    Distance counts most along the directions in which the target changes, so that irrelevant features do not blur it.
    They are found as by a recursive feature machine (Radhakrishnan and others, 2024). Closeness fades over `reach`
    times the rows' spread. Unless given, there are 200 to 400 landmarks.

    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> X, y = sb.open_study("concrete").training_data()
    >>> model = make_pipeline(StandardScaler(), sb.KernelFeatures(landmarks=50, random_state=0), Ridge())
    >>> model.fit(X, y).score(X, y) > 0.8
    True
    """

    def __init__(self, landmarks: int | None = None, reach: float = 1.5, random_state: int | None = None) -> None:
        self.landmarks = landmarks
        self.reach = reach
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y)
        sample, labels = learning_rows(X, y)
        rng = np.random.default_rng(self.random_state)
        self.centre_ = sample.mean(axis=0)
        self.spread_ = np.where(np.ptp(sample, axis=0), sample.std(axis=0), np.inf)
        self.splines_ = Splines().fit(X, y)
        self.ranked_ = np.unique(self.splines_.columns_)
        ranks = QuantileTransformer(n_quantiles=min(50, len(sample)), subsample=None)
        self.ranks_ = ranks.fit(sample[:, self.ranked_]) if len(self.ranked_) else None
        normalised = self._normalised(sample)
        self.directions_ = _directions(normalised, labels, rng) / self.reach
        wanted = self.landmarks or int(np.clip(len(sample) // 20, 200, 400))
        self.landmarks_ = normalised[rng.permutation(len(sample))[:wanted]] @ self.directions_
        among = _matern(self.landmarks_, self.landmarks_) + 1e-6 * np.eye(len(self.landmarks_))
        self.whitening_ = linalg.solve_triangular(linalg.cholesky(among), np.eye(len(among)))
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = checked_matrix(self, X)
        points = self._normalised(X) @ self.directions_
        count = len(self.landmarks_)
        features = np.empty((len(X), count + X.shape[1] + len(self.splines_.knots_)))
        for start in range(0, len(X), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            features[rows, :count] = KERNEL_SCALE * _matern(points[rows], self.landmarks_) @ self.whitening_
            features[rows, count:] = SPLINE_SCALE * self.splines_.expand(X[rows])
        return features

    def _normalised(self, X: np.ndarray) -> np.ndarray:
        """Standardised, and drawn towards their ranks, so that a long tail does not crowd the other rows together."""
        normalised = (X - self.centre_) / self.spread_
        if self.ranks_ is not None:
            ranks = (self.ranks_.transform(X[:, self.ranked_].astype(float)) - 0.5) * 12**0.5  # to unit variance
            normalised[:, self.ranked_] += RANKS_SHARE * (ranks - normalised[:, self.ranked_])
        return normalised


def _directions(X: np.ndarray, labels: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Each iteration fits a kernel regression on a sample, and stretches the space along that fit's gradients."""
    targets = pd.get_dummies(labels).to_numpy(float) if is_classification(labels) else labels.to_numpy(float)[:, None]
    targets = targets - targets.mean(axis=0)
    directions = np.eye(X.shape[1]) / X.shape[1] ** 0.5
    targets /= np.abs(targets).max() or 1
    for _ in range(ITERATIONS):
        rows = rng.permutation(len(X))[:ROWS_PER_ITERATION]
        products = directions @ _gradient_outer_product(X[rows] @ directions, targets[rows]) @ directions.T
        sizes, axes = linalg.eigh(ROTATION_SHARE * products + (1 - ROTATION_SHARE) * np.diag(np.diag(products)))
        stretched = axes * np.maximum(sizes, 0) ** 0.25
        if spread := (X[rows] @ stretched).var(axis=0).sum() ** 0.5:
            directions = stretched / spread
    return directions


def _gradient_outer_product(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The outer product of a kernel regression's gradient with itself, summed over the points and the targets."""
    distances = euclidean_distances(points, points)
    decay = np.exp(-distances)
    coefficients = linalg.cho_solve(linalg.cho_factor((1 + distances) * decay + RIDGE * np.eye(len(points))), targets)
    gradients = np.vstack([(decay @ one)[:, None] * points - decay @ (one[:, None] * points) for one in coefficients.T])
    return gradients.T @ gradients


def _matern(rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    distances = euclidean_distances(rows, landmarks)
    return (1 + distances) * np.exp(-distances)
