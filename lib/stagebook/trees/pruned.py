"""CART, pruned by cost-complexity as far as held-out rows allow."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stagebook.splitting.folds import inner_folds
from stagebook.trees.base import Branch, ClassTree, ColumnTree, smoothed

ALPHAS = np.geomspace(1, 1e-5, 41)
"""The values of `ccp_alpha`, the cost of a leaf, that are tried, as shares of the root's impurity."""
SMOOTHING_ROWS = 5
"""When levels are ranked, each counts this many further rows at the overall mean."""


class _PrunedTree(ColumnTree):
    """scikit-learn's tree as `estimator_`. Its `ccp_alpha_` is chosen on inner folds, unless `ccp_alpha` is given.

    A category's levels are ranked by the target, so that one split can part any group of them from the rest.
    """

    def __init__(
        self,
        *,
        ccp_alpha: float | None = None,
        min_samples_leaf: int = 5,
        max_depth: int | None = 12,
        max_leaf_nodes: int | None = 256,
        folds: int = 3,
        random_state: int | None = None,
    ) -> None:
        self.ccp_alpha = ccp_alpha
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.folds = folds
        self.random_state = random_state

    def _fit(self, values: np.ndarray, labels: pd.Series, targets: np.ndarray, weights: np.ndarray) -> Self:
        """`targets` has one column in regression, or a 0/1 column for each class."""
        self.ccp_alpha_ = (
            self._best_alpha(values, labels, targets, weights) if self.ccp_alpha is None else self.ccp_alpha
        )
        self.ranks_, self.estimator_, self.answers_ = self._grown(values, targets, weights, self.ccp_alpha_)
        self.rows_ = np.array(self.estimator_.tree_.n_node_samples)
        return self

    def _grown(
        self, values: np.ndarray, targets: np.ndarray, weights: np.ndarray, alpha: float
    ) -> tuple[dict[int, np.ndarray], Any, np.ndarray]:
        """The levels' ranks, the tree, and each node's answer."""
        ranks = {
            at: _ranks(values[:, at].astype(int), len(levels) + 1, targets, weights)
            for at, levels in self.questions_.levels_.items()
        }
        classifying = isinstance(self, ClassTree)
        tree = (DecisionTreeClassifier if classifying else DecisionTreeRegressor)(
            ccp_alpha=alpha,
            min_samples_leaf=self.min_samples_leaf,
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaf_nodes,
            random_state=self.random_state or 0,
        ).fit(_ranked(values, ranks), targets.argmax(axis=1) if classifying else targets[:, 0], weights)
        if not classifying:
            return ranks, tree, np.array(tree.tree_.value[:, 0])
        counts = np.zeros((tree.tree_.node_count, targets.shape[1]))
        counts[:, tree.classes_] = tree.tree_.value[:, 0] * tree.tree_.weighted_n_node_samples[:, None]
        return ranks, tree, smoothed(counts)

    def _best_alpha(self, values: np.ndarray, labels: pd.Series, targets: np.ndarray, weights: np.ndarray) -> float:
        """The highest alpha with the least held-out loss. Each fold grows one tree, and prunes it at every alpha."""
        alphas = ALPHAS * np.average((targets - np.average(targets, 0, weights)) ** 2, 0, weights).sum()
        losses = np.zeros(len(alphas))
        folds = inner_folds(labels, self.folds, self.random_state or 0)
        for fitted, scored in folds:
            ranks, tree, answers = self._grown(values[fitted], targets[fitted], weights[fitted], 0.0)
            leaves = tree.apply(_ranked(values[scored], ranks))
            for at, ends in enumerate(_ends_after_pruning(tree.tree_, alphas).T):
                losses[at] += weights[scored] @ self._losses(answers[ends[leaves]], targets[scored])
        return float(alphas[losses.argmin()]) if folds else 0.0

    def _losses(self, answers: np.ndarray, targets: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def apply(self, X: Any) -> np.ndarray:
        values = self._values(X)
        return self.estimator_.apply(_ranked(values, self.ranks_))

    def branches(self) -> dict[int, Branch]:
        tree = self.estimator_.tree_
        found = {}
        for parent in np.flatnonzero(tree.children_left >= 0).tolist():
            question, threshold = int(tree.feature[parent]), float(tree.threshold[parent])
            for above, child in enumerate((tree.children_left[parent], tree.children_right[parent])):
                answers: dict[str, Any] = {"low" if above else "high": threshold}
                if question in self.ranks_:
                    answers = {"levels": tuple(np.flatnonzero((self.ranks_[question] > threshold) == above).tolist())}
                found[int(child)] = Branch(parent, question, **answers)
        return found


class PrunedTreeClassifier(ClassTree, _PrunedTree):
    """A binary classification tree, pruned to the size with the least held-out log loss.

    >>> from stagebook.trees import PrunedTreeClassifier
    >>> X, y = sb.open_study("default").training_data()
    >>> PrunedTreeClassifier(random_state=0).fit(X, y).score(X, y) > 0.8
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values, labels, weights = self._take_rows(X, y, sample_weight)
        return self._fit(values, labels, np.eye(len(self.classes_))[self._codes(labels)], weights)

    def _losses(self, answers: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return -np.log((answers * targets).sum(axis=1))


class PrunedTreeRegressor(RegressorMixin, _PrunedTree):
    """A binary regression tree, pruned to the size with the least held-out squared error.

    >>> from stagebook.trees import PrunedTreeRegressor
    >>> X, y = sb.open_study("concrete").training_data()
    >>> PrunedTreeRegressor(random_state=0).fit(X, y).score(X, y) > 0.8
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values, labels, weights = self._take_rows(X, y, sample_weight)
        return self._fit(values, labels.astype(float), labels.to_numpy(float)[:, None], weights)

    def predict(self, X: Any) -> np.ndarray:
        nodes = self.apply(X)
        return self.answers_[nodes, 0]

    def _losses(self, answers: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return ((answers - targets) ** 2)[:, 0]


def _ranks(codes: np.ndarray, levels: int, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each level's rank along the direction in which the levels' targets differ most. An unseen one is average."""
    sizes = np.bincount(codes, weights, levels)[:, None]
    deviations = (targets - np.average(targets, 0, weights)) * weights[:, None]
    means = np.column_stack([np.bincount(codes, column, levels) for column in deviations.T]) / (sizes + SMOOTHING_ROWS)
    direction = np.linalg.svd(means * np.sqrt(sizes), full_matrices=False)[2][0]
    return (means @ direction * np.sign(direction[-1] or 1)).argsort(kind="stable").argsort()


def _ranked(values: np.ndarray, ranks: dict[int, np.ndarray]) -> np.ndarray:
    ranked = values.astype(np.float32)
    for at, rank in ranks.items():
        ranked[:, at] = rank[values[:, at].astype(int)]
    return ranked


def _ends_after_pruning(tree: Any, alphas: np.ndarray) -> np.ndarray:
    """For each node and each alpha, the node in which its rows end."""
    risks = tree.impurity * tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
    costs = risks[:, None] + alphas
    children = np.column_stack([tree.children_left, tree.children_right])
    parents = np.flatnonzero(children[:, 0] >= 0)
    splits = np.zeros(costs.shape, bool)
    for node in parents[::-1]:
        below = costs[children[node]].sum(axis=0)
        splits[node] = below < costs[node]
        costs[node] = np.minimum(below, costs[node])
    ends = np.zeros(costs.shape, int)
    for node in parents:
        ends[children[node]] = np.where(splits[node] & (ends[node] == node), children[node, :, None], ends[node])
    return ends
