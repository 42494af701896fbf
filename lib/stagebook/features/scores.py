"""A score for each column: by itself (filters), or by its part in one model (embedded methods). Higher is better."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn import ensemble
from sklearn.linear_model import Lasso, LassoCV

from stagebook.features.evidence import Evidence
from stagebook.splitting.metadata import is_classification

ROWS_PER_TREE = 2000


def variance(evidence: Evidence) -> np.ndarray:
    """On a range of 0 to 1, so that it depends neither on a column's unit nor on how it was scaled."""
    ranges = np.ptp(evidence.features, axis=0)
    return evidence.best_of_each(evidence.features.var(axis=0) / np.where(ranges > 0, ranges, np.inf) ** 2)


def pearson(evidence: Evidence, targets: np.ndarray | None = None) -> np.ndarray:
    wanted = evidence.unit_length(evidence.targets if targets is None else targets)
    return evidence.best_of_each(np.abs(evidence.directions.T @ wanted).max(axis=1))


def f_statistics(evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """F and its degrees of freedom, for all of a column's features at once. With several classes, by Pillai's trace."""
    targets = _basis(evidence.unit_length(evidence.targets))
    bases = (_basis(evidence.directions[:, group]) for group in evidence.groups)
    shared, p = np.array([(((basis.T @ targets) ** 2).sum(), basis.shape[1] or 1) for basis in bases]).T
    q = targets.shape[1] or 1
    s = np.minimum(p, q)
    between, within = p * q, np.maximum(s * (len(targets) - 1 - p - q + s), 1)
    return shared / np.maximum(s - shared, 1e-12) * within / between, between, within


def f_test(evidence: Evidence) -> np.ndarray:
    """As a normal deviate (Paulson's), which ranks columns of any width and does not underflow as a p-value does."""
    f, between, within = f_statistics(evidence)
    a, b, root = 2 / (9 * between), 2 / (9 * within), np.cbrt(f)
    return np.where(f > 0, ((1 - b) * root - (1 - a)) / np.sqrt(a + b * root**2), -np.inf)


def _basis(values: np.ndarray) -> np.ndarray:
    if values.shape[1] == 1:
        return values
    sizes, axes = np.linalg.eigh(values.T @ values)
    return values @ (axes[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8]))


def chi_squared(evidence: Evidence) -> np.ndarray:
    """As a normal deviate (Wilson and Hilferty's)."""

    def deviate(counts: np.ndarray, expected: np.ndarray, freedom: int) -> float:
        spread = 2 / (9 * freedom)
        return (np.cbrt(((counts - expected) ** 2 / expected).sum() / freedom) - 1 + spread) / np.sqrt(spread)

    return _by_table(evidence, deviate)


def mutual_information(evidence: Evidence) -> np.ndarray:
    """In bits, less what chance alone would give a table of that size."""

    def bits(counts: np.ndarray, expected: np.ndarray, freedom: int) -> float:
        return (xlogy(counts, counts / expected).sum() - freedom / 2) / counts.sum() / np.log(2)

    return _by_table(evidence, bits)


def _by_table(evidence: Evidence, score: Callable[[np.ndarray, np.ndarray, int], float]) -> np.ndarray:
    """Scores each column's table of counts against the target. Amounts are binned by their quantiles."""
    bins = int(np.clip(np.sqrt(len(evidence.y) / 10), 3, 10))
    outcomes = evidence.outcomes if is_classification(evidence.y) else _binned(evidence.outcomes, bins)
    width, scores = outcomes.max() + 1, np.full(len(evidence.groups), -np.inf)
    for column, group in enumerate(evidence.groups):
        for codes in _as_codes(evidence.features[:, group], bins):
            counts = np.bincount(codes * width + outcomes, evidence.weights, (codes.max() + 1) * width).reshape(
                -1, width
            )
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


def l1(evidence: Evidence) -> np.ndarray:
    """A lasso for the amount, or for each class as 0 and 1, whose penalty is chosen on the inner folds."""
    coefficients = []
    for target in evidence.targets.T:
        lasso = LassoCV(alphas=15, eps=0.01, cv=evidence.folds, tol=1e-3) if evidence.folds else Lasso(0.05)
        coefficients.append(lasso.fit(evidence.features, target / (target.std() or 1), evidence.weights).coef_)
    return evidence.effect_sizes(np.array(coefficients), np.arange(len(evidence.column_of)))


def forest_for(evidence: Evidence, trees: int) -> Any:
    kind = ensemble.RandomForestClassifier if is_classification(evidence.y) else ensemble.RandomForestRegressor
    return kind(trees, min_samples_leaf=5, max_features=_tried_per_split(evidence), random_state=evidence.seed)


def forest(evidence: Evidence) -> np.ndarray:
    return _importances(forest_for(evidence, 60).set_params(max_samples=min(len(evidence.y), ROWS_PER_TREE)), evidence)


def boosting(evidence: Evidence) -> np.ndarray:
    kind = ensemble.GradientBoostingClassifier if is_classification(evidence.y) else ensemble.GradientBoostingRegressor
    model = kind(
        n_estimators=60, min_samples_leaf=5, max_features=_tried_per_split(evidence), random_state=evidence.seed
    )
    return _importances(model, evidence)


def _tried_per_split(evidence: Evidence) -> float:
    """Half of the features, but fewer of very many."""
    return min(0.5, 2 / np.sqrt(len(evidence.column_of)))


def _importances(model: Any, evidence: Evidence) -> np.ndarray:
    model.fit(evidence.features, evidence.outcomes, sample_weight=evidence.weights)
    return np.bincount(evidence.column_of, np.nan_to_num(model.feature_importances_))


SCORES: dict[str, Callable[[Evidence], np.ndarray]] = {
    "variance": variance,
    "k_best": f_test,
    "f_test": f_test,
    "pearson": pearson,
    "chi_squared": chi_squared,
    "mutual_information": mutual_information,
    "l1": l1,
    "forest": forest,
    "boosting": boosting,
}
