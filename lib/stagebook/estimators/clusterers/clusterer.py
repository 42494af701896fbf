"""Any scikit-learn clustering method, made able to take large tables and to assign new rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import KMeans, MiniBatchKMeans

from stagebook.compute.fitting import quietly
from stagebook.features.blocks import in_portions, sample

MOST_FOR_PAIRS = 3000
"""Methods that cannot assign new rows compare all pairs of rows, so they get a sample of this size."""
MOST_FOR_MODELS = 20_000
NEAREST_MEMBERS = 3
MORE_STARTS = 6


def count_setting(method: Any) -> str | None:
    """The parameter that sets how many clusters a method makes. None if it decides that by itself."""
    return next((name for name in ("n_clusters", "n_components") if method.get_params().get(name)), None)


def with_count(method: Any, clusters: int) -> Any:
    setting = count_setting(method)
    return clone(method).set_params(**({setting: clusters} if setting else {}))


def with_more_starts(method: Any) -> Any:
    """For the fits that are judged and delivered, which should not hang on a lucky or an unlucky start."""
    starts = method.get_params().get("n_init")
    return clone(method).set_params(**({"n_init": MORE_STARTS * starts} if isinstance(starts, int) else {}))


class Clusterer(BaseEstimator):
    """A row belongs to the cluster that is least remote: by its probability, its centre, or its nearest members.

    Clusters count from 0, the largest first. One that would get no row is dropped.
    """

    def __init__(self, method: Any) -> None:
        self.method = method

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        assigns = hasattr(self.method, "predict")
        rows = sample(X, MOST_FOR_MODELS if assigns else MOST_FOR_PAIRS)
        with quietly():
            fitted = clone(self.method)
            labels = fitted.fit_predict(rows)
            if isinstance(fitted, KMeans) and len(X) > len(rows):
                start = {"init": fitted.cluster_centers_, "n_init": 1, "reassignment_ratio": 0, "random_state": 0}
                fitted = MiniBatchKMeans(fitted.n_clusters, batch_size=8192, **start).fit(X)
        self.mixture_ = fitted if hasattr(fitted, "predict_proba") else None
        if self.mixture_ is not None:
            self.members_ = []
        elif assigns and hasattr(fitted, "cluster_centers_"):
            self.members_ = list(fitted.cluster_centers_[:, None].copy())
        else:
            self.members_ = [rows[labels == label] for label in np.unique(labels[labels >= 0])] or [rows]
        self.order_ = np.arange(len(self.members_) or fitted.predict_proba(rows[:1]).shape[1])
        return self.number_by_size(X)

    def number_by_size(self, X: np.ndarray) -> Self:
        """Of two clusters of one size, the one whose first row comes earlier has the lower number."""
        found, first, sizes = np.unique(self.predict(X), return_index=True, return_counts=True)
        self.order_ = self.order_[found[np.lexsort((first, -sizes))]]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.remoteness(X).argmin(axis=1)

    def remoteness(self, X: np.ndarray) -> np.ndarray:
        """A column per cluster, like a squared distance. It is rounded, so that the size of a batch breaks no tie."""
        width = max(map(len, self.members_), default=X.shape[1])
        return in_portions(self._remoteness, X, width)[:, self.order_].round(8)

    def _remoteness(self, X: np.ndarray) -> np.ndarray:
        if self.mixture_ is not None:
            return 1 - 2 * np.log(np.maximum(self.mixture_.predict_proba(X), 1e-300))
        return np.column_stack([_near(X, members) for members in self.members_])


def _near(X: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The mean squared distance to the nearest members."""
    squares = X @ (-2 * members.T)
    squares += (members**2).sum(axis=1)
    if len(members) > NEAREST_MEMBERS:
        squares.partition(NEAREST_MEMBERS - 1, axis=1)
    return np.maximum(squares[:, :NEAREST_MEMBERS].mean(axis=1) + (X**2).sum(axis=1), 0)
