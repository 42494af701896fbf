"""A score for each column: by itself (filters), or by its part in one model (embedded methods). Higher is better."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn import ensemble
from sklearn.linear_model import Lasso, LassoCV

from stagebook.features.blocks import target_block
from stagebook.splitting.folds import Fold, inner_folds
from stagebook.splitting.metadata import is_classification, weights_of

# Scikit-learn's filters score single features, not a column's features together, and take no weights.

# Time budgets. The choice is made again in every outer fold, and needs only a ranking of the columns.
FOLDS = 3
TREES = 60
ROWS_PER_TREE = 2000


@dataclass(frozen=True, eq=False)
class SelectionData:
    """The rows on which columns are judged, each as a whole. `column_of` numbers the column behind each feature."""

    features: np.ndarray
    column_of: np.ndarray
    y: pd.Series
    seed: int = 0

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """Each column's features."""
        return np.split(self.column_of.argsort(kind="stable"), np.bincount(self.column_of).cumsum()[:-1])

    @cached_property
    def weights(self) -> np.ndarray:
        return weights_of(self.y)

    @cached_property
    def targets(self) -> np.ndarray:
        return target_block(self.y)

    @cached_property
    def outcomes(self) -> np.ndarray:
        """What a model is fitted to: the values, or the classes' numbers."""
        return pd.factorize(self.y, sort=True)[0] if is_classification(self.y) else self.y.to_numpy(float)

    @cached_property
    def folds(self) -> list[Fold]:
        return inner_folds(self.y, FOLDS, self.seed)

    @cached_property
    def directions(self) -> np.ndarray:
        return self.unit_length(self.features)

    def unit_length(self, values: np.ndarray) -> np.ndarray:
        """Centred and weighted so that the product of two columns is their correlation. A constant one is 0."""
        centred = (values - np.average(values, 0, self.weights)) * np.sqrt(self.weights)[:, None]
        varies = np.ptp(values[self.weights > 0], axis=0) > 0
        return centred / np.where(varies, np.linalg.norm(centred, axis=0), np.inf)

    def features_of(self, columns: Iterable[int]) -> np.ndarray:
        return np.concatenate([self.groups[column] for column in sorted(columns)])

    def best_of_each(self, scores: np.ndarray) -> np.ndarray:
        return np.array([scores[group].max() for group in self.groups])

    def effect_sizes(self, coefficients: np.ndarray, features: np.ndarray) -> np.ndarray:
        """How much each column moves the output of a linear model that was fitted on `features`."""
        weights = np.zeros((len(self.column_of), len(np.atleast_2d(coefficients))))
        weights[features] = np.atleast_2d(coefficients).T
        sizes = np.zeros(len(self.groups))
        for column in np.unique(self.column_of[weights.any(axis=1)]):
            group = self.groups[column]
            sizes[column] = np.sqrt((self.features[:, group] @ weights[group]).var(axis=0).sum())
        return sizes


def variance(data: SelectionData) -> np.ndarray:
    """On a range of 0 to 1, so that it depends neither on a column's unit nor on how it was scaled."""
    ranges = np.ptp(data.features, axis=0)
    return data.best_of_each(data.features.var(axis=0) / np.where(ranges > 0, ranges, np.inf) ** 2)


def pearson(data: SelectionData, targets: np.ndarray | None = None) -> np.ndarray:
    wanted = data.unit_length(data.targets if targets is None else targets)
    return data.best_of_each(np.abs(data.directions.T @ wanted).max(axis=1))


def f_statistics(data: SelectionData) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """F and its degrees of freedom, for all of a column's features at once. With several classes, by Pillai's trace."""
    targets = _basis(data.unit_length(data.targets))
    bases = (_basis(data.directions[:, group]) for group in data.groups)
    shared, p = np.array([(((basis.T @ targets) ** 2).sum(), basis.shape[1] or 1) for basis in bases]).T
    q = targets.shape[1] or 1
    s = np.minimum(p, q)
    between, within = p * q, np.maximum(s * (len(targets) - 1 - p - q + s), 1)
    return shared / np.maximum(s - shared, 1e-12) * within / between, between, within


def f_test(data: SelectionData) -> np.ndarray:
    """As a normal deviate (Paulson's), which ranks columns of any width and does not underflow as a p-value does."""
    f, between, within = f_statistics(data)
    a, b, root = 2 / (9 * between), 2 / (9 * within), np.cbrt(f)
    return np.where(f > 0, ((1 - b) * root - (1 - a)) / np.sqrt(a + b * root**2), -np.inf)


def _basis(values: np.ndarray) -> np.ndarray:
    if values.shape[1] == 1:
        return values
    sizes, axes = np.linalg.eigh(values.T @ values)
    return values @ (axes[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8]))


def chi_squared(data: SelectionData) -> np.ndarray:
    """As a normal deviate (Wilson and Hilferty's)."""

    def deviate(counts: np.ndarray, expected: np.ndarray, freedom: int) -> float:
        spread = 2 / (9 * freedom)
        return (np.cbrt(((counts - expected) ** 2 / expected).sum() / freedom) - 1 + spread) / np.sqrt(spread)

    return _by_table(data, deviate)


def mutual_information(data: SelectionData) -> np.ndarray:
    """In bits, less what chance alone would give a table of that size."""

    def bits(counts: np.ndarray, expected: np.ndarray, freedom: int) -> float:
        return (xlogy(counts, counts / expected).sum() - freedom / 2) / counts.sum() / np.log(2)

    return _by_table(data, bits)


def _by_table(data: SelectionData, score: Callable[[np.ndarray, np.ndarray, int], float]) -> np.ndarray:
    """Scores each column's table of counts against the target. Numbers are binned by their quantiles."""
    bins = int(np.clip(np.sqrt(len(data.y) / 10), 3, 10))
    outcomes = data.outcomes if is_classification(data.y) else _binned(data.outcomes, bins)
    width = outcomes.max() + 1
    scores = np.full(len(data.groups), -np.inf)
    for column, group in enumerate(data.groups):
        for codes in _as_codes(data.features[:, group], bins):
            cells = codes * width + outcomes
            counts = np.bincount(cells, data.weights, (codes.max() + 1) * width).reshape(-1, width)
            counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
            if freedom := (counts.shape[0] - 1) * (counts.shape[1] - 1):
                expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
                scores[column] = max(scores[column], score(counts, expected, freedom))
    return scores


def _as_codes(block: np.ndarray, bins: int) -> Iterator[np.ndarray]:
    """One-hot features give back their category. Any others are judged one by one."""
    if np.isin(block, (0, 1)).all() and block.sum(axis=1).max() <= 1:
        yield (block @ np.arange(1, block.shape[1] + 1)).astype(int)
    else:
        yield from (_binned(values, bins) for values in block.T)


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    distinct = np.unique(values)
    return np.searchsorted(
        distinct if len(distinct) <= bins else np.quantile(values, np.arange(1, bins) / bins), values
    )


def l1(data: SelectionData) -> np.ndarray:
    """A lasso for a numeric target, or for each class as 0 and 1, whose penalty is chosen on the inner folds."""
    coefficients = []
    for target in data.targets.T:
        lasso = LassoCV(alphas=15, eps=0.01, cv=data.folds, tol=1e-3) if data.folds else Lasso(0.05)
        coefficients.append(lasso.fit(data.features, target / (target.std() or 1), data.weights).coef_)
    return data.effect_sizes(np.array(coefficients), np.arange(len(data.column_of)))


def forest_for(data: SelectionData, trees: int) -> Any:
    kind = ensemble.RandomForestClassifier if is_classification(data.y) else ensemble.RandomForestRegressor
    return kind(trees, min_samples_leaf=5, max_features=_tried_per_split(data), random_state=data.seed)


def forest(data: SelectionData) -> np.ndarray:
    return _importances(forest_for(data, TREES).set_params(max_samples=min(len(data.y), ROWS_PER_TREE)), data)


def boosting(data: SelectionData) -> np.ndarray:
    kind = ensemble.GradientBoostingClassifier if is_classification(data.y) else ensemble.GradientBoostingRegressor
    model = kind(n_estimators=TREES, min_samples_leaf=5, max_features=_tried_per_split(data), random_state=data.seed)
    return _importances(model, data)


def _tried_per_split(data: SelectionData) -> float:
    """Half of the features, but fewer of very many."""
    return min(0.5, 2 / np.sqrt(len(data.column_of)))


def _importances(model: Any, data: SelectionData) -> np.ndarray:
    model.fit(data.features, data.outcomes, sample_weight=data.weights)
    return np.bincount(data.column_of, np.nan_to_num(model.feature_importances_))
