"""Find the real rows that a made-up row may take its next value from.

They are those in its leaf of a pruned regression tree (CART, as in synthpop). Plain leaves cut a smooth relation into
steps and miss many weak ones, so the tree also sees a linear prediction, and within a leaf the donors are the rows with
the nearest predictions (predictive mean matching). For the target, gradient boosting adds to that prediction.
"""

from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from stagebook.synthesis.variables import Feature, Rows

MOST_INDICATORS = 12
"""A label with more levels enters the linear prediction as one mean per level: a time budget."""
MOST_DIRECTIONS = 3
"""Of the predicted shares of a label's levels, that the tree sees."""
LEAST_F = 1.5
"""A judgement: many levels whose means differ by less than this F ratio would only tell real rows apart."""
RULING_SHARE = 0.6
LEVEL_WEIGHT = 5.0
"""Judgements. A label that explains that share of the variance is split on first, by weighting its means this much.
Otherwise a small shop's best day and a large shop's worst, which are neighbours in rank, would share a leaf."""
WINDOW_SHARE = 0.1
LEAF_SHARE = 0.3
"""The donors reach this share of the rows to each side, less if the prediction is good, and at most that of the leaf.
With fewer, made-up rows follow real ones. Set on the tuning tables of benchmarks/synthesis.py."""
RIDGE = 1.0
GAP_SCORE = -9.0
"""Below every normal score, so that one split parts the gaps off."""
FOLDS = 4
FOLD_BLOCK = 250
"""Each fold's boosted model predicts this many made-up rows in turn."""
FEWEST_BOOSTED = 200
"""A judgement: with fewer rows, boosting cannot tell when to stop."""


class Spans(NamedTuple):
    """Among the sorted donors: each row's leaf, and within it the run of those with the row's own prediction."""

    start: np.ndarray
    end: np.ndarray
    left: np.ndarray
    right: np.ndarray


class Donors:
    """Learned from the `outcome` of real `rows`, which has a column per aspect. `noise` is the variance to ignore."""

    def __init__(
        self,
        rows: Rows,
        features: list[Feature],
        outcome: np.ndarray,
        *,
        directions: np.ndarray,
        noise: float,
        min_samples_leaf: int,
        grown_on: int,
        boosted: bool,
        seed: int,
    ) -> None:
        outcome = outcome - outcome.mean(axis=0)
        self._reach = min_samples_leaf
        self._tree: DecisionTreeRegressor | None = None
        self._boosted: list[tuple[np.ndarray, list[HistGradientBoostingRegressor]]] = []
        self._encode_labels(rows, features if outcome.any() else [], outcome)
        X, design = self._matrices(rows)
        aim = outcome @ directions
        self._weights = _ridge(design, aim)
        if aim.shape[1] > 1:
            turn = principal_directions(design @ self._weights)[:, :MOST_DIRECTIONS]
            aim, self._weights = aim @ turn, self._weights @ turn
        if boosted and self._reach and self._features and rows.size >= FEWEST_BOOSTED:
            predicted = self._boost(X, design, aim, seed)
        else:
            predicted = self._predict(X, design)
        unexplained = np.std(aim[:, 0] - predicted[:, 0]) / (np.std(predicted[:, 0]) or 1)
        self._window = WINDOW_SHARE * rows.size * min(1, unexplained)
        X = np.hstack([X, predicted])
        if self._features and self._reach:
            self._tree = DecisionTreeRegressor(min_samples_leaf=min_samples_leaf, random_state=seed)
            levels = [LEVEL_WEIGHT * X[:, place] for place, each in enumerate(self._features) if each in self._ruling]
            self._tree.fit(X[:grown_on], np.column_stack([outcome, *levels])[:grown_on])
            self._leaf_of = _prune(self._tree, _penalty(outcome, X.shape[1]), noise)
        self._predictions = np.unique(predicted[:, 0])
        keys = self._keys(X, predicted)
        self._order = np.argsort(keys, kind="stable")
        self._sorted_keys = keys[self._order]
        leaves = np.arange(self._tree.tree_.node_count + 1 if self._tree else 2)
        self._starts = self._sorted_keys.searchsorted(leaves * self._keys_per_leaf)

    def locate(self, rows: Rows, rng: np.random.Generator) -> Spans:
        X, design = self._matrices(rows)
        predicted = self._predict(X, design, int(rng.integers(FOLDS)))
        keys = self._keys(np.hstack([X, predicted]), predicted)
        leaves = keys // self._keys_per_leaf
        runs = (self._sorted_keys.searchsorted(keys, side) for side in ("left", "right"))
        return Spans(self._starts[leaves], self._starts[leaves + 1], *runs)

    def pick(self, spans: Spans, rng: np.random.Generator, loose: float = 0.0) -> np.ndarray:
        """The position of one real row for each span. A share of `loose` is drawn from all the rows."""
        sizes = spans.end - spans.start
        window = np.minimum(self._window, LEAF_SHARE * sizes) - (spans.right - spans.left) / 2
        reach = np.maximum(self._reach, window) if self._reach else 0
        within, around, chance = rng.random((3, len(sizes)))
        place = spans.left - spans.start + within * (spans.right - spans.left) + (2 * around - 1) * reach
        place = sizes - np.abs(place % (2 * sizes) - sizes)  # mirrored at the leaf's ends, so each donor is as likely
        places = spans.start + np.minimum(place.astype(int), sizes - 1)
        return self._order[np.where(chance < loose, (within * len(self._order)).astype(int), places)]

    @property
    def _keys_per_leaf(self) -> int:
        return 2 * len(self._predictions) + 1

    def _keys(self, X: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Whole numbers that sort by leaf and then by prediction. An odd rank is that of a real row's prediction."""
        below = self._predictions.searchsorted(predicted[:, 0])
        ranks = 2 * below + (self._predictions.take(below, mode="clip") == predicted[:, 0])
        if self._tree is None:
            return ranks
        return self._leaf_of[self._tree.apply(np.ascontiguousarray(X), check_input=False)] * self._keys_per_leaf + ranks

    def _encode_labels(self, rows: Rows, features: list[Feature], outcome: np.ndarray) -> None:
        """The tree sees a label as its mean outcome. A label that settles the outcome is all that is needed."""
        self._features: list[Feature] = []
        self._means: dict[Feature, np.ndarray] = {}
        self._ruling: list[Feature] = []
        total = (outcome**2).sum()
        for feature in features:
            if feature.levels:
                codes = rows.feature(feature)
                counts = np.bincount(codes, minlength=feature.levels)
                seen = np.count_nonzero(counts)
                sums = np.column_stack([np.bincount(codes, each, feature.levels) for each in outcome.T])
                means = sums / counts.clip(1)[:, None]
                between = (counts @ means**2).sum()
                is_weak = between * (rows.size - seen) < LEAST_F * (total - between) * (seen - 1)
                if seen < 2 or (seen > MOST_INDICATORS and is_weak):
                    continue
                self._means[feature] = means @ principal_directions(means * np.sqrt(counts)[:, None])[:, 0]
                if counts @ means[:, 0] ** 2 > RULING_SHARE * (outcome[:, 0] ** 2).sum():
                    self._ruling.append(feature)
                if between > total * (1 - 1e-9) and seen * self._reach <= rows.size:
                    self._features, self._reach = [feature], 0
                    return
            self._features.append(feature)

    def _matrices(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The features for the tree, and for the linear prediction."""
        X = np.empty((rows.size, len(self._features)), np.float32, order="F")
        design = [np.ones(rows.size, np.float32)]
        for place, feature in enumerate(self._features):
            values = rows.feature(feature)
            if not feature.levels:
                missing = np.isnan(values)
                X[:, place] = np.where(missing, GAP_SCORE, values)
                design.append(np.where(missing, 0, values))
                continue
            X[:, place] = self._means[feature][values]
            if 2 < feature.levels <= MOST_INDICATORS and self._reach:
                design += [values == level for level in range(feature.levels)]
            else:
                design.append(X[:, place] / (np.abs(self._means[feature]).max() or 1))
        return X, np.array(design, np.float32).T

    def _predict(self, X: np.ndarray, design: np.ndarray, first_fold: int = 0) -> np.ndarray:
        if not self._boosted:
            return (design @ self._weights).astype(np.float32)  # rounding gives equal rows equal predictions
        folds = (np.arange(len(X)) // FOLD_BLOCK + first_fold) % FOLDS
        return self._predict_by_folds(X, design, folds)

    def _predict_by_folds(self, X: np.ndarray, design: np.ndarray, folds: np.ndarray) -> np.ndarray:
        predicted = np.empty((len(X), self._weights.shape[1]), np.float32)
        for fold in np.unique(folds):
            weights, models = self._boosted[fold]
            linear = design[folds == fold] @ weights
            seen = np.hstack([X[folds == fold], linear])
            predicted[folds == fold] = linear + np.column_stack([model.predict(seen) for model in models])
        return predicted

    def _boost(self, X: np.ndarray, design: np.ndarray, aim: np.ndarray, seed: int) -> np.ndarray:
        """Out-of-fold predictions, so that the made-up target is no easier to predict than the real one."""
        folds = np.arange(len(X)) % FOLDS
        for fold in range(FOLDS):
            used = folds != fold
            weights = _ridge(design[used], aim[used])
            linear = design[used] @ weights
            models = [
                HistGradientBoostingRegressor(
                    max_leaf_nodes=12,
                    min_samples_leaf=10,
                    early_stopping=True,
                    validation_fraction=0.2,
                    random_state=seed,
                ).fit(np.hstack([X[used], linear]), residuals)
                for residuals in (aim[used] - linear).T
            ]
            self._boosted.append((weights, models))
        return self._predict_by_folds(X, design, folds)


def principal_directions(matrix: np.ndarray) -> np.ndarray:
    """As columns, from the one in which the rows lie furthest from zero."""
    return np.linalg.eigh(matrix.T @ matrix)[1][:, ::-1]


def _ridge(design: np.ndarray, aim: np.ndarray) -> np.ndarray:
    design = design.astype(float)
    return np.linalg.solve(design.T @ design + RIDGE * np.eye(design.shape[1]), design.T @ aim)


def _penalty(outcome: np.ndarray, features: int) -> float:
    """About the best gain that chance gives a split, in variances: a bound on the largest of so many chi-squares."""
    covariance = outcome.T @ outcome
    tries = np.log(features) * (covariance**2).sum() / np.trace(covariance) ** 2
    return 1 + 2 * np.sqrt(tries) + 2 * tries


def _prune(model: DecisionTreeRegressor, penalty: float, noise: float) -> np.ndarray:
    """For each node, the leaf that it falls into once the branches that do not earn their splits are cut."""
    tree = model.tree_
    left, right = tree.children_left, tree.children_right
    variance = tree.impurity * tree.n_outputs
    squares = variance * tree.n_node_samples
    worth = np.where(left < 0, 0, (squares - squares[left] - squares[right]) / (variance + noise) - penalty)
    splits = np.flatnonzero(left >= 0)
    for node in splits[::-1]:  # a parent comes before its children
        worth[node] = max(0, worth[node] + worth[left[node]] + worth[right[node]])
    leaf_of = np.arange(tree.node_count)
    for node in splits:
        if leaf_of[node] != node or not worth[node]:
            leaf_of[left[node]] = leaf_of[right[node]] = leaf_of[node]
    return leaf_of
