"""Clusters that few links between neighbouring rows join."""

from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from sklearn.utils.validation import validate_data

FEWEST_EIGENVECTORS = 10
"""The default of `clustering.max_clusters`, so that one decomposition serves a whole search."""
FAINT_LINKS = 0.01
"""All pairs of rows are linked faintly, or each stray island would take an eigenvector for itself."""
ROWS_PER_LINK = 8
"""A judgement: in a small table, more links than an eighth of the rows would reach across its groups."""
FEWEST_LINKS = 3
"""A judgement: with fewer, the graph falls into pieces."""


def links_per_row(wanted: int, rows: int) -> int:
    """How many nearest neighbours each of so many rows is linked to."""
    return min(wanted, max(FEWEST_LINKS, rows // ROWS_PER_LINK), rows - 1)


class Spectral(ClusterMixin, BaseEstimator):
    """k-means on the leading eigenvectors of the neighbours' graph (Ng, Jordan and Weiss, 2001).

    Unlike `SpectralClustering`, it finds them once for all the numbers of clusters that a search tries.

    >>> from sklearn.datasets import make_moons
    >>> points, _ = make_moons(200, noise=0.03, random_state=0)
    >>> np.bincount(sb.Spectral(n_clusters=2).fit_predict(points)).tolist()
    [100, 100]
    """

    def __init__(self, n_clusters: int = 2, *, neighbours: int = 10, random_state: int | None = None) -> None:
        self.n_clusters = n_clusters
        self.neighbours = neighbours
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        """Find the clusters, which `labels_` then holds. `y` is ignored."""
        X = validate_data(self, X, dtype=float, ensure_min_samples=2)
        count = min(len(X), max(FEWEST_EIGENVECTORS, self.n_clusters))
        embedding = _eigenvectors(X.tobytes(), len(X), links_per_row(self.neighbours, len(X)), count)
        k_means = KMeans(min(self.n_clusters, len(X)), n_init=2, random_state=self.random_state)
        self.labels_ = k_means.fit_predict(normalize(embedding[:, : self.n_clusters]))
        return self


@lru_cache(maxsize=40)
def _eigenvectors(points: bytes, rows: int, links: int, count: int) -> np.ndarray:
    graph = kneighbors_graph(np.frombuffer(points).reshape(rows, -1), links)
    affinity = ((graph + graph.T) / 2).toarray() + FAINT_LINKS * links / rows
    roots = np.sqrt(affinity.sum(axis=1))
    _, ascending = eigh(affinity / roots / roots[:, None], subset_by_index=[rows - count, rows - 1])
    return ascending[:, ::-1]
