"""Clusters of any shape, parted where the rows thin out."""

from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin
from sklearn.utils.validation import validate_data

from stagebook.estimators.clusterers.trees import remembered


class DensitySplits(ClusterMixin, BaseEstimator):
    """HDBSCAN's tree, cut into a given number of clusters, so that it can compete with the other methods.

    As the required density rises, the rows fall into islands. The first splits that leave `smallest` of the rows on
    both sides make the clusters, and each row that dropped out before joins the nearest. The work is quadratic, so
    `Clusterer` gives it a sample.

    >>> from sklearn.datasets import make_moons
    >>> points, _ = make_moons(200, noise=0.03, random_state=0)
    >>> np.bincount(sb.DensitySplits(n_clusters=2).fit_predict(points)).tolist()
    [100, 100]
    """

    def __init__(self, n_clusters: int = 2, *, neighbours: int = 5, smallest: float = 0.03) -> None:
        self.n_clusters = n_clusters
        self.neighbours = neighbours
        self.smallest = smallest

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        """Find the clusters, which `labels_` then holds. `y` is ignored."""
        X = validate_data(self, X, dtype=float, ensure_min_samples=2)
        tree = remembered(_tree)(X, neighbours=self.neighbours)
        labels = _islands(tree, self.n_clusters, max(self.neighbours, round(self.smallest * len(X))))
        if (loose := labels < 0).any():
            labels[loose] = labels[~loose][pairwise_distances_argmin(X[loose], X[~loose])]
        self.labels_ = labels
        return self


def _tree(X: np.ndarray, neighbours: int) -> np.ndarray:
    distances = pairwise_distances(X)
    rank = min(neighbours, len(X) - 1)
    core = np.partition(distances, rank, axis=1)[:, rank]
    reachability = np.maximum(distances, np.maximum.outer(core, core), out=distances)
    return linkage(squareform(reachability, checks=False), "single")


def _islands(tree: np.ndarray, wanted: int, fewest_rows: int) -> np.ndarray:
    """Each row's island, or -1. In the order of the tree's leaves, every node is one run of rows."""
    rows = len(tree) + 1
    children = tree[:, :2].astype(int).tolist()
    sizes = [1] * rows + tree[:, 3].astype(int).tolist()
    starts = [0] * len(sizes)
    in_order = np.zeros(rows, int)
    found = 1
    for merge in reversed(range(len(tree))):
        if found >= wanted:
            break
        left, right = children[merge]
        starts[left] = starts[rows + merge]
        starts[right] = starts[left] + sizes[left]
        if min(sizes[left], sizes[right]) >= fewest_rows and tree[merge, 2] > 0:
            parent = in_order[starts[left]]
            in_order[in_order == parent] = -1
            in_order[starts[left] : starts[right]] = parent
            in_order[starts[right] : starts[right] + sizes[right]] = found
            found += 1
    return in_order[np.argsort(leaves_list(tree))]
