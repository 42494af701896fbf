"""scikit-learn's histogram boosting, kept as a few arrays instead of an object for each tree.

Thousands of such objects take seconds to save and to load, and a single row has to visit them one by one.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_array

from stagebook.estimators.symmetric import as_probabilities
from stagebook.estimators.wrappers import Wrapper, fit_with_metadata
from stagebook.features.blocks import is_float_matrix

MOST_LEAVES = 32
"""Each leaf of a tree is a bit of one number."""
CELLS_AT_ONCE = 30_000
"""Rows times trees in one step of a prediction: few enough to stay in the processor's cache."""
ROWS_TO_VERIFY = 50
PLAIN_LOSSES = ("log_loss", "squared_error", "absolute_error", "quantile")


def packing(model: Any) -> Any:
    """The model, with the histogram boosting that it is or ends in set to be packed once it is fitted."""
    if isinstance(model, Pipeline):
        return Pipeline([*model.steps[:-1], (model.steps[-1][0], packing(model[-1]))])
    return Packed(model) if type(model) in (HistGradientBoostingClassifier, HistGradientBoostingRegressor) else model


class Packed(Wrapper):
    """Boosting with larger trees, with splits on categories or with a logarithmic link stays as it is.

    So does any whose trees cannot be read: scikit-learn keeps them in private attributes, which may change.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        booster = fit_with_metadata(self.estimator, X, y)
        if booster.loss not in PLAIN_LOSSES or booster.is_categorical_ is not None:
            return booster
        try:
            if any(len(tree.nodes) >= 2 * MOST_LEAVES for trees in booster._predictors for tree in trees):
                return booster
            packed = PackedTrees(booster)
            return packed if _agree(packed, booster, X) else booster
        except (AttributeError, LookupError, TypeError, ValueError):
            return booster


def _agree(packed: "PackedTrees", booster: Any, X: Any) -> bool:
    """On some training rows, and on the same with half of their values missing."""
    rows = np.asarray(X[:: max(1, len(X) // ROWS_TO_VERIFY)], float)
    missing = np.random.default_rng(0).random(rows.shape) < 0.5
    rows = np.vstack([rows, np.where(missing, np.nan, rows)])
    if isinstance(X, pd.DataFrame):
        rows = pd.DataFrame(rows, columns=X.columns)
    method = "decision_function" if is_classifier(booster) else "predict"
    ours, theirs = getattr(packed, method)(rows), getattr(booster, method)(rows)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=1e-9 * np.abs(theirs).max())


class PackedTrees:
    """Scores all the trees at once, as QuickScorer does (Lucchese and others, 2015).

    Each node that sends a row to the right rules out the leaves on its left, and the row ends in the first leaf that
    none rules out. `asked_` numbers each tree's questions, and `barred_` has the bits of the leaves that they rule out.
    """

    n_features_in_: int | None = None

    def __init__(self, booster: Any) -> None:
        self.n_features_in_ = booster.n_features_in_
        trees = [tree.nodes for same_output in zip(*booster._predictors, strict=True) for tree in same_output]
        self.start_ = booster._baseline_prediction.ravel()
        self.n_iter_ = booster.n_iter_
        self.classes_ = booster.classes_ if is_classifier(booster) else None
        self._pack(np.frombuffer(b"".join(trees), trees[0].dtype), np.array([len(nodes) for nodes in trees]))

    def _pack(self, nodes: np.ndarray, sizes: np.ndarray) -> None:
        """A tree's nodes come in the order of a walk from left to right, each before its children."""
        tree = np.repeat(np.arange(len(sizes)), sizes)
        root = np.repeat(np.cumsum(sizes) - sizes, sizes)
        is_leaf = nodes["is_leaf"] == 1
        width = int(sizes.max() + 1) // 2
        leaves_before = np.cumsum(is_leaf) - is_leaf
        leaves_before -= leaves_before[root]
        self.leaves_ = np.zeros((len(sizes), width))
        self.leaves_[tree[is_leaf], leaves_before[is_leaf]] = _summable(nodes["value"][is_leaf], len(sizes))

        at = np.flatnonzero(~is_leaf)
        splits = nodes[at]
        slot = at - root[at] - leaves_before[at]
        questions = pd.MultiIndex.from_arrays(
            [splits[name] for name in ("feature_idx", "num_threshold", "missing_go_to_left")]
        )
        firsts, numbers = np.unique(questions.factorize()[0], return_index=True, return_inverse=True)[1:]
        self.features_, self.borders_ = splits["feature_idx"][firsts], splits["num_threshold"][firsts]
        self.gaps_go_right_ = splits["missing_go_to_left"][firsts] == 0
        self.asked_ = np.zeros((width - 1, len(sizes)), np.int32)
        self.barred_ = np.zeros(self.asked_.shape, np.min_scalar_type(2**width - 1))
        self.asked_[slot, tree[at]] = numbers
        self.barred_[slot, tree[at]] = (1 << leaves_before[root[at] + splits["right"]]) - (1 << leaves_before[at])

    def _sums(self, X: Any) -> np.ndarray:
        X = X if is_float_matrix(X) else check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False)
        if self.n_features_in_ not in (None, X.shape[1]):
            # untranslated: scikit-learn's contract with a programmer
            raise ValueError(
                f"X has {X.shape[1]} features, but PackedTrees is expecting {self.n_features_in_} features as input."
            )
        step = max(16, CELLS_AT_ONCE // len(self.leaves_))
        sums = np.empty((len(X), len(self.start_)))
        for start in range(0, len(X), step):
            reached = self._reached(X[start : start + step].astype(float))
            sums[start : start + step] = reached.reshape(len(self.start_), self.n_iter_, -1).sum(axis=1).T
        return sums + self.start_

    def _reached(self, X: np.ndarray) -> np.ndarray:
        """For each tree, the value of the leaf that each row reaches."""
        values = np.ascontiguousarray(X.T).take(self.features_, axis=0)
        right = values > self.borders_[:, None]
        if np.isnan(X).any():
            right |= np.isnan(values) & self.gaps_go_right_[:, None]
        answers = right.astype(self.barred_.dtype)
        trees, width = self.leaves_.shape
        barred = np.zeros_like(answers, shape=(trees, len(X)))
        for asked, bits in zip(self.asked_, self.barred_, strict=True):
            barred |= answers.take(asked, axis=0) * bits[:, None]
        first_open = np.bitwise_count(barred & ~(barred + 1))
        return self.leaves_.take(width * np.arange(trees)[:, None] + first_open)

    def decision_function(self, X: Any) -> np.ndarray:
        sums = self._sums(X)
        return sums[:, 0] if len(self.start_) == 1 else sums

    def predict_proba(self, X: Any) -> np.ndarray:
        return as_probabilities(self._sums(X), max(2, len(self.start_)))

    def predict(self, X: Any) -> np.ndarray:
        return self._sums(X)[:, 0] if self.classes_ is None else self.classes_[self.predict_proba(X).argmax(axis=1)]


def _summable(values: np.ndarray, terms: int) -> np.ndarray:
    """Rounded so that a sum of so many is exact in any order, and thus the same for a row alone or in a batch."""
    grain = 2.0 ** (np.frexp(terms * np.abs(values).max())[1] - 53)
    return np.round(values / grain) * grain
