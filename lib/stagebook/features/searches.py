"""Wrappers: searches among sets of columns, each set judged by a model on inner folds, within a budget of fits."""

import heapq
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge

from stagebook.features.scores import SelectionData, f_test, forest_for, pearson
from stagebook.splitting.folds import Fold
from stagebook.splitting.metadata import is_classification

Columns = tuple[int, ...]

COLUMN_PENALTY = 0.002
"""A column must lower the loss by this share to be kept. A judgement: less lets in noise, more drops weak columns."""
PATIENCE = 5
"""Steps without gain before a best-first search stops, as in Kohavi and John (1997)."""
MOST_ROUNDS = 25
"""A time budget for recursive elimination, which then drops several columns in a round."""


class SubsetScorer:
    """Fits `model` on sets of columns, and counts its `fits` against the `budget`."""

    def __init__(self, data: SelectionData, model: Any, budget: int) -> None:
        self.data = data
        self.budget = budget
        self.fits = 0
        linear = LogisticRegression(max_iter=100, tol=1e-3) if is_classification(data.y) else Ridge()
        self.model = {"linear": linear, "forest": forest_for(data, 20)}[model] if isinstance(model, str) else model
        outcomes = data.outcomes
        self.truth = np.eye(outcomes.max() + 1)[outcomes] if is_classification(data.y) else outcomes[:, None]

    @property
    def subsets_left(self) -> int:
        return (self.budget - self.fits) // len(self.data.folds)

    def fit(self, columns: Columns, rows: np.ndarray) -> Any:
        self.fits += 1
        data = self.data
        features = data.features[np.ix_(rows, data.features_of(columns))]
        return clone(self.model).fit(features, data.outcomes[rows], sample_weight=data.weights[rows])

    def check(self, model: Any, columns: Columns, rows: np.ndarray) -> tuple[float, np.ndarray]:
        """The weighted log loss or squared error on `rows`, and the residuals."""
        features, truth = self.data.features[np.ix_(rows, self.data.features_of(columns))], self.truth[rows]
        if is_classification(self.data.y):
            predicted = np.zeros(truth.shape)
            predicted[:, model.classes_] = model.predict_proba(features)
            losses = -np.log(np.maximum((predicted * truth).sum(axis=1), 1e-4))
        else:
            predicted = model.predict(features)[:, None]
            losses = ((truth - predicted) ** 2)[:, 0]
        return float(losses @ self.data.weights[rows]), truth - predicted

    def cross_validate(self, columns: Columns) -> tuple[float, np.ndarray]:
        """The penalised loss over the folds, and the out-of-fold residuals."""
        total, residuals = 0.0, np.zeros(self.truth.shape)
        for fitted, scored in self.data.folds:
            loss, residuals[scored] = self.check(self.fit(columns, fitted), columns, scored)
            total += loss
        return float(_penalised(total, len(columns))), residuals

    def strongest(self, model: Any, columns: Columns, how_many: int) -> Columns:
        data, features = self.data, self.data.features_of(columns)
        if hasattr(model, "coef_"):
            strengths = data.effect_sizes(model.coef_, features)
        else:
            strengths = np.bincount(data.column_of[features], model.feature_importances_)
        return tuple(sorted(sorted(columns, key=lambda column: -strengths[column])[:how_many]))


def _penalised(loss: Any, columns: Any) -> Any:
    """On a scale of logarithms, where a share is a fixed step."""
    return np.log(np.maximum(loss, 1e-300)) + COLUMN_PENALTY * columns


def recursive(scorer: SubsetScorer, wanted: int | None) -> Columns:
    """Drops the weakest columns in rounds. Unless it is given, the number to keep is chosen on the folds."""
    data = scorer.data
    everyone = np.arange(len(data.y))
    rounds = min(MOST_ROUNDS, scorer.budget if wanted else scorer.budget // (len(data.folds) + 1))
    total, fewest = len(data.groups), wanted or 1
    steps = np.arange(fewest, total + 1) if total - fewest < rounds else np.geomspace(fewest, total, rounds).round()
    sizes = np.unique(steps).astype(int)[::-1]
    if not wanted:
        losses = sum(_losses_by_size(scorer, sizes, fold) for fold in data.folds)
        sizes = sizes[: int(np.argmin(_penalised(losses, sizes))) + 1]
    columns = tuple(range(total))
    for size in sizes[1:]:
        columns = scorer.strongest(scorer.fit(columns, everyone), columns, size)
    return columns


def _losses_by_size(scorer: SubsetScorer, sizes: np.ndarray, fold: Fold) -> np.ndarray:
    columns, losses = tuple(range(sizes[0])), []
    for next_size in [*sizes[1:], 0]:
        model = scorer.fit(columns, fold[0])
        losses.append(scorer.check(model, columns, fold[1])[0])
        columns = scorer.strongest(model, columns, next_size)
    return np.array(losses)


def forward(scorer: SubsetScorer, most: int | None) -> Columns:
    """Adds a column to the best set not yet extended, until that has failed `PATIENCE` times in a row.

    Where the budget cannot try every column at each step, it tries those most correlated with the residuals.
    """
    total = len(scorer.data.groups)
    most = most or total
    width = max(2, scorer.subsets_left // min(most, 20))
    waiting: list[tuple[float, Columns, np.ndarray]] = [(np.inf, (), scorer.truth)]
    tried: dict[Columns, float] = {}
    best, stale = np.inf, 0
    while waiting and stale < PATIENCE and scorer.subsets_left:
        _, columns, residuals = heapq.heappop(waiting)
        promising = np.argsort(-pearson(scorer.data, residuals), kind="stable").tolist()
        larger = (tuple(sorted((*columns, column))) for column in promising if column not in columns)
        for candidate in [new for new in larger if new not in tried][: min(width, scorer.subsets_left)]:
            tried[candidate], left_over = scorer.cross_validate(candidate)
            if len(candidate) < most:
                heapq.heappush(waiting, (tried[candidate], candidate, left_over))
        waiting = heapq.nsmallest(4 * PATIENCE, waiting)  # the others would never get their turn
        stale = 0 if min(tried.values()) < best else stale + 1
        best = min(tried.values())
    return min(tried, key=tried.__getitem__)


def hill_climbing(scorer: SubsetScorer, most: int | None) -> Columns:
    """From the F test's first cut, drops, adds or swaps a column at random, and keeps each change that helps."""
    rng = np.random.default_rng(scorer.data.seed)
    total = len(scorer.data.groups)
    first_cut = np.argsort(-f_test(scorer.data), kind="stable")[: most or min(20, (total + 1) // 2)]
    columns = tuple(sorted(first_cut.tolist()))
    tried = {columns: scorer.cross_validate(columns)[0]}
    for _ in range(20 * scorer.subsets_left):
        drop, add = [(True, False), (False, True), (True, True)][rng.integers(3)]
        changed = set(columns) - ({int(rng.choice(columns))} if drop else set())
        candidate = tuple(sorted(changed | ({int(rng.integers(total))} if add else set())))
        if scorer.subsets_left and 0 < len(candidate) <= (most or total) and candidate not in tried:
            tried[candidate] = scorer.cross_validate(candidate)[0]
            columns = min(columns, candidate, key=tried.__getitem__)
    return columns
