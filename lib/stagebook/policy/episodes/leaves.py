"""A forest whose trees stay as they are while its leaves' values are iterated (Ernst, Geurts and Wehenkel, 2005).

A step of the iteration is then two sparse products. It only averages, so the iteration cannot diverge (Gordon, 1995).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor

from stagebook.policy.episodes.transitions import Episodes

# Budgets of time. benchmarks/episodes.py measures the regret and the coverage that they give.
MOST_ROWS = 40_000
TREES = 12
MOST_LEAVES = 800
MOST_TRIED = 30
"""Features, for each split."""
FEWEST_IN_LEAF = 5


@dataclass(frozen=True, eq=False)
class Leaves:
    """A forest for each action. Their nodes are numbered together."""

    forests: list[ExtraTreesRegressor]
    rows: sparse.csr_array
    """The leaves of each row that the forests grew on, for the action that it got."""
    weights: np.ndarray
    """Of those rows."""

    @classmethod
    def grown(cls, episodes: Episodes, features: np.ndarray, signs: list[np.ndarray], seed: int) -> Self:
        """A leaf gathers the transitions that are alike in all the `signs`."""
        targets, forests = np.column_stack(signs).astype(float), []
        targets = (targets - targets.mean(axis=0)) / np.maximum(targets.std(axis=0), 1e-300)
        known = episodes.weights > 0
        for taken in episodes.log.taken.T:
            rows = known & taken if (known & taken).any() else known
            forest = ExtraTreesRegressor(
                TREES,
                min_samples_leaf=max(FEWEST_IN_LEAF, int(rows.sum()) // MOST_LEAVES),
                max_features=min(MOST_TRIED, features.shape[1]),
                random_state=seed,
            )
            forests.append(forest.fit(features[rows], targets[rows]))
        return cls(forests, _members(forests, features, episodes.log.action), episodes.weights)

    def of(self, features: np.ndarray, action: np.ndarray) -> sparse.csr_array:
        """A line for each row, that averages the values of its leaves for its `action`."""
        return _members(self.forests, features, action)

    def means(self, targets: np.ndarray) -> np.ndarray:
        """Each leaf's."""
        return self.per_weight(self.rows.T @ (self.weights * targets))

    def per_weight(self, totals: np.ndarray) -> np.ndarray:
        return totals * self._inverse_weights

    @cached_property
    def _inverse_weights(self) -> np.ndarray:
        totals = self.rows.T @ self.weights
        return np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)


def _members(forests: list[ExtraTreesRegressor], features: np.ndarray, action: np.ndarray) -> sparse.csr_array:
    starts = np.cumsum([0, *(tree.tree_.node_count for forest in forests for tree in forest.estimators_)])
    leaves = np.empty((len(features), TREES), np.int32)
    for one in np.unique(action):
        leaves[action == one] = forests[one].apply(features[action == one]) + starts[one * TREES :][:TREES]
    lines = np.arange(0, leaves.size + 1, TREES, dtype=np.int32)
    return sparse.csr_array((np.full(leaves.size, 1 / TREES), leaves.ravel(), lines), (len(features), starts[-1]))
