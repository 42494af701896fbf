"""Quick out-of-fold scores of one column alone, and of several together."""

import warnings
from typing import Any

import numpy as np
from scipy import stats

from stagebook.explore.association import ranks
from stagebook.explore.columns import Column

FOLDS = 5
PROMISING = 0.5
"""A number whose coarse bands reach this skill gets a closer look."""


class Trial:
    """A target and its folds. Scores are skills: R², or 2 × ROC AUC − 1 averaged over each class against the rest."""

    def __init__(self, outcome: Column, groups: np.ndarray, seed: int) -> None:
        self.outcome, self.seed = outcome, seed
        if outcome.ordered:
            self.truth = _standard(outcome.values)[:, None]
            self.smallest = len(self.truth)
        else:
            classes, sizes = np.unique(outcome.values, return_counts=True)
            self.truth = (outcome.values[:, None] == classes[1 if len(classes) == 2 else 0 :]).astype(float)
            self.smallest = int(sizes.min())
        # Groups are dealt out in the order of their targets, which stratifies the folds.
        _, first, members = np.unique(groups, return_index=True, return_inverse=True)
        order = np.lexsort((np.random.default_rng(seed).random(len(first)), outcome.values[first]))
        self.fold_count = min(FOLDS, len(first))
        self.folds = (np.argsort(order) % FOLDS)[members]

    def word(self, skill: float) -> str:
        return f"R² {skill:z.3f}" if self.outcome.ordered else f"ROC AUC {(1 + skill) / 2:.3f}"

    def luck(self, tries: int) -> float:
        """The skill that the best of `tries` useless columns reaches once in twenty tables."""
        if self.outcome.ordered:
            return 0.0
        rows, positives = len(self.truth), self.truth.sum(0)
        spread = np.sqrt(((rows + 1) / (3 * positives * (rows - positives))).sum()) / len(positives)
        return float(stats.norm.isf(0.025 / max(tries, 1)) * spread)

    def alone(self, column: Column) -> float:
        """The best skill among simple readings of one column: a mean for each label or band, a line or a curve."""
        if not column.ordered:
            return self._skill(self._means(column.values))
        order = ranks(column)
        best = self._skill(self._means(_bands(order, column.missing, 12)))
        if self.outcome.ordered:  # a few huge targets can hide a close relation from bands
            best = max(best, self._skill(self._line(_standard(column.values), column.missing, self.truth)))
        if best < PROMISING and not (self.outcome.ordered and np.mean(order * ranks(self.outcome)) ** 2 > PROMISING):
            return best
        closer = [self._line(order, column.missing, self.truth), self._tree(column.values), *self._growth(column)]
        return max(best, *map(self._skill, closer))

    def together(self, columns: list[Column]) -> float:
        """The better skill of a linear model and a forest."""
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.linear_model import Ridge

        design = np.column_stack([part for column in columns for part in _encode(column)])
        forest = ExtraTreesRegressor(40, min_samples_leaf=2, max_features=0.5, random_state=self.seed)
        linear = self._fit(Ridge(), design) if self.outcome.ordered else self._logistic(design)
        return max(self._skill(linear), self._skill(self._fit(forest, design)))

    def _skill(self, predicted: np.ndarray) -> float:
        if self.outcome.ordered:
            return float(1 - np.mean((predicted - self.truth) ** 2))
        rows, positives = len(self.truth), self.truth.sum(0)
        wins = (stats.rankdata(predicted, axis=0) * self.truth).sum(0) - positives * (positives + 1) / 2
        return float(2 * np.mean(wins / (positives * (rows - positives))) - 1)

    def _means(self, levels: np.ndarray) -> np.ndarray:
        """Predict each row by the other folds' rows of the same level. Gaps are a level."""
        cells = np.nan_to_num(levels + 1).astype(int) * FOLDS + self.folds
        length = (cells.max() // FOLDS + 1) * FOLDS

        def elsewhere(weights: np.ndarray | None) -> np.ndarray:
            sums = np.bincount(cells, weights, length).reshape(-1, FOLDS)
            return (sums.sum(1, keepdims=True) - sums).ravel()[cells]

        sizes = elsewhere(None) + 0.01  # an unseen level gets the overall mean
        return np.column_stack([(elsewhere(truth) + 0.01 * truth.mean()) / sizes for truth in self.truth.T])

    def _line(self, values: np.ndarray, missing: np.ndarray, truth: np.ndarray) -> np.ndarray:
        design = np.column_stack([np.ones(len(values)), values, missing])
        predicted = np.empty_like(truth)
        for held in self._held_out():
            seen = design[~held]
            predicted[held] = design[held] @ np.linalg.lstsq(seen.T @ seen, seen.T @ truth[~held])[0]
        return predicted

    def _growth(self, column: Column) -> list[np.ndarray]:
        """Exponential and power curves, which reach the largest amounts where a tree cannot."""
        amounts = self.outcome.values[:, None]
        if not self.outcome.ordered or amounts.min() <= 0:
            return []
        amounts = amounts / amounts.max()
        scales = [column.values, *([np.log(column.values)] if column.present.min() > 0 else [])]
        logs = [self._line(_standard(values), column.missing, np.log(amounts)) for values in scales]
        return [(np.exp(log.clip(max=50)) - amounts.mean()) / amounts.std() for log in logs]

    def _tree(self, values: np.ndarray) -> np.ndarray:
        from sklearn.tree import DecisionTreeRegressor

        leaves = max(2 * self.truth.shape[1], int(np.sqrt(len(values)) / 2))
        tree = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=2, random_state=self.seed)
        return self._fit(tree, stats.rankdata(values, nan_policy="omit")[:, None])

    def _fit(self, model: Any, design: np.ndarray) -> np.ndarray:
        predicted = np.empty_like(self.truth)
        truth = self.truth[:, 0] if self.truth.shape[1] == 1 else self.truth
        for held in self._held_out():
            predicted[held] = model.fit(design[~held], truth[~held]).predict(design[held]).reshape(held.sum(), -1)
        return predicted

    def _logistic(self, design: np.ndarray) -> np.ndarray:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        classes, labels = np.unique(self.outcome.values, return_inverse=True)
        predicted = np.zeros((len(labels), len(classes)))
        for held in self._held_out():
            if np.ptp(labels[~held]):
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a rough fit ranks as well
                    model = LogisticRegression().fit(design[~held], labels[~held])
                predicted[np.ix_(held, model.classes_)] = model.predict_proba(design[held])
        return predicted[:, -self.truth.shape[1] :]

    def _held_out(self) -> list[np.ndarray]:
        return [self.folds == fold for fold in range(self.fold_count)]


def _standard(values: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1, and 0 for a gap."""
    centred = np.nan_to_num(values - np.nanmean(values))
    centred /= np.abs(centred).max() or 1
    return centred / (centred.std() or 1)


def _bands(order: np.ndarray, missing: np.ndarray, how_many: int) -> np.ndarray:
    return np.where(missing, np.nan, np.floor((order - order.min()) / (np.ptp(order) or 1) * how_many * 0.9999))


def _encode(column: Column) -> list[np.ndarray]:
    gaps = [column.missing] if column.missing.any() else []
    if column.ordered:
        return [_standard(column.values), ranks(column), *gaps]
    pooled = column.pooled(20, fewest=2)
    return [*(pooled.values == level for level in range(len(pooled.labels))), *gaps]
