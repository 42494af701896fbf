"""Features that let a linear model learn how effects depend on each other: closeness to some training rows."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import QuantileTransformer

from stagebook.estimators.distance import learn_directions
from stagebook.estimators.inputs import checked_matrix
from stagebook.estimators.splines import ROWS_AT_ONCE, Splines, SupervisedTransformer, learning_rows
from stagebook.splitting.metadata import is_classification

# Tuned together, with the other defaults, on some thirty public tables (docs/performance.md).
RANKS_SHARE = 0.4
"""How far a feature is drawn towards its ranks."""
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
        targets = pd.get_dummies(labels) if is_classification(labels) else labels.to_frame()
        self.directions_ = learn_directions(normalised, targets.to_numpy(float), rng) / self.reach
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


def _matern(rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    distances = euclidean_distances(rows, landmarks)
    return (1 + distances) * np.exp(-distances)
