"""Any scikit-learn clustering method, made able to take large tables and to assign new rows."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.utils.validation import check_is_fitted, validate_data

from stagebook.compute.fitting import quietly
from stagebook.compute.rows import in_portions, sample
from stagebook.estimators.clusterers.trees import remembering_trees

MOST_FOR_PAIRS = 3000
"""Methods that cannot assign new rows compare all pairs of rows, so they get a sample of this size."""
MOST_FOR_MODELS = 20_000
"""The sample for the other methods: a time budget. k-means then goes on over all rows, in mini-batches."""
MINI_BATCH_ROWS = 8192
"""A judgement: larger batches give steadier centres, and each costs more."""
NEAREST_MEMBERS = 3
"""A judgement: with one, a stray member captures new rows; with many, thin clusters lose their own."""
MORE_STARTS = 6
"""Times a method's `n_init`. A judgement: more starts find the best fit more surely, and cost as many fits."""


def count_setting(method: Any) -> str | None:
    """The parameter that sets how many clusters a method makes. None if it decides that by itself."""
    return next((name for name in ("n_clusters", "n_components") if method.get_params().get(name)), None)


def with_count(method: Any, clusters: int) -> Any:
    setting = count_setting(method)
    return clone(method).set_params(**{setting: clusters}) if setting else clone(method)


def has_starts(method: Any) -> bool:
    return isinstance(method.get_params().get("n_init"), int)


def with_more_starts(method: Any) -> Any:
    """For the fits that are judged and delivered, which should not hang on a lucky or an unlucky start."""
    if not has_starts(method):
        return clone(method)
    return clone(method).set_params(n_init=MORE_STARTS * method.get_params()["n_init"])


class Clusterer(BaseEstimator):
    """A row belongs to the cluster that is least remote: by its probability, its centre, or its nearest members.

    Clusters count from 0, the largest first. One that would get no row is dropped.
    """

    def __init__(self, method: Any) -> None:
        self.method = method

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.fit_predict(X)
        return self

    def fit_predict(self, X: np.ndarray, y: Any = None) -> np.ndarray:
        X = validate_data(self, X, dtype=float)
        assigns = hasattr(self.method, "predict")
        rows = sample(X, MOST_FOR_MODELS if assigns else MOST_FOR_PAIRS)
        with quietly():
            warnings.filterwarnings("ignore", "The default value of `copy`", FutureWarning)  # HDBSCAN's, on every fit
            fitted = remembering_trees(clone(self.method))
            labels = fitted.fit_predict(rows)
            if isinstance(fitted, KMeans) and len(X) > len(rows):
                fitted = MiniBatchKMeans(
                    fitted.n_clusters,
                    init=fitted.cluster_centers_,
                    n_init=1,
                    batch_size=MINI_BATCH_ROWS,
                    reassignment_ratio=0,
                    random_state=0,
                ).fit(X)
        self.mixture_ = fitted if hasattr(fitted, "predict_proba") else None
        if self.mixture_ is not None:
            self.members_ = []
        elif assigns and hasattr(fitted, "cluster_centers_"):
            self.members_ = list(fitted.cluster_centers_[:, None].copy())
        else:
            self.members_ = [rows[labels == label] for label in np.unique(labels[labels >= 0])] or [rows]
        self.order_ = np.arange(len(self.members_) or fitted.predict_proba(rows[:1]).shape[1])
        return self._renumber(X)

    def number_by_size(self, X: np.ndarray) -> Self:
        """Of two clusters of one size, the one whose first row comes earlier has the lower number."""
        self._renumber(self._validated(X))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.remoteness(X).argmin(axis=1)

    def remoteness(self, X: np.ndarray) -> np.ndarray:
        """A column per cluster, like a squared distance. It is rounded, so that the size of a batch breaks no tie."""
        return self._remoteness(self._validated(X))

    def _validated(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float, ensure_min_samples=0)

    def _renumber(self, X: np.ndarray) -> np.ndarray:
        """Returns the rows' new numbers."""
        remoteness = self._remoteness(X)
        found, first, sizes = np.unique(remoteness.argmin(axis=1), return_index=True, return_counts=True)
        by_size = found[np.lexsort((first, -sizes))]
        self.order_ = self.order_[by_size]
        return remoteness[:, by_size].argmin(axis=1)

    def _remoteness(self, X: np.ndarray) -> np.ndarray:
        width = max(map(len, self.members_), default=X.shape[1])
        return in_portions(self._unordered_remoteness, X, width)[:, self.order_].round(8)

    def _unordered_remoteness(self, X: np.ndarray) -> np.ndarray:
        if self.mixture_ is not None:
            return 1 - 2 * np.log(np.maximum(self.mixture_.predict_proba(X), 1e-300))
        return np.column_stack([_distance_to_nearest(X, members) for members in self.members_])


def _distance_to_nearest(X: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The mean squared distance to the nearest members."""
    squares = X @ (-2 * members.T)
    squares += (members**2).sum(axis=1)
    if len(members) > NEAREST_MEMBERS:
        squares.partition(NEAREST_MEMBERS - 1, axis=1)
    return np.maximum(squares[:, :NEAREST_MEMBERS].mean(axis=1) + (X**2).sum(axis=1), 0)
