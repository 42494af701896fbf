"""Clusters that few links between neighbouring rows join."""

from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

FEWEST_AXES = 10
FAINT_LINKS = 0.01
"""All pairs of rows are linked faintly, or each stray island would take an axis for itself."""


class Spectral(ClusterMixin, BaseEstimator):
    """k-means on the leading eigenvectors of the neighbours' graph (Ng, Jordan and Weiss, 2001).

    Unlike `SpectralClustering`, it finds them once for all the numbers of clusters that a search tries.
    """

    def __init__(self, n_clusters: int = 2, *, neighbours: int = 10, random_state: int | None = None) -> None:
        self.n_clusters, self.neighbours, self.random_state = n_clusters, neighbours, random_state

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        links = min(self.neighbours, max(3, len(X) // 8), len(X) - 1)
        axes = _axes(np.asarray(X, float).tobytes(), len(X), links, min(len(X), max(FEWEST_AXES, self.n_clusters)))
        cut = KMeans(min(self.n_clusters, len(X)), n_init=2, random_state=self.random_state)
        self.labels_ = cut.fit_predict(normalize(axes[:, : self.n_clusters]))
        return self


@lru_cache(maxsize=40)
def _axes(points: bytes, rows: int, links: int, count: int) -> np.ndarray:
    graph = kneighbors_graph(np.frombuffer(points).reshape(rows, -1), links)
    affinity = ((graph + graph.T) / 2).toarray() + FAINT_LINKS * links / rows
    roots = np.sqrt(affinity.sum(axis=1))
    return eigh(affinity / roots / roots[:, None], subset_by_index=[rows - count, rows - 1])[1][:, ::-1]
