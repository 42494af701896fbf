"""Wrappers: searches among sets of columns, each set judged by a model on inner folds, within a budget of fits."""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge

from stagebook.features.evidence import Evidence
from stagebook.features.scores import f_test, forest_for, pearson
from stagebook.splitting.folds import Fold
from stagebook.splitting.metadata import is_classification

Columns = tuple[int, ...]

PRICE = 0.002
"""A column must lower the loss by this share to be worth keeping."""
PATIENCE = 5
MOST_ROUNDS = 25


class Judge:
    """Fits `model` on sets of columns, and counts its `fits` against the `budget`."""

    def __init__(self, evidence: Evidence, model: Any, budget: int) -> None:
        self.evidence, self.budget, self.fits = evidence, budget, 0
        linear = LogisticRegression(max_iter=100, tol=1e-3) if is_classification(evidence.y) else Ridge()
        self.model = {"linear": linear, "forest": forest_for(evidence, 20)}[model] if isinstance(model, str) else model
        outcomes = evidence.outcomes
        self.truth = np.eye(outcomes.max() + 1)[outcomes] if is_classification(evidence.y) else outcomes[:, None]

    @property
    def trials_left(self) -> int:
        return (self.budget - self.fits) // len(self.evidence.folds)

    def fit(self, columns: Columns, rows: np.ndarray) -> Any:
        self.fits += 1
        evidence = self.evidence
        features = evidence.features[np.ix_(rows, evidence.features_of(columns))]
        return clone(self.model).fit(features, evidence.outcomes[rows], sample_weight=evidence.weights[rows])

    def check(self, model: Any, columns: Columns, rows: np.ndarray) -> tuple[float, np.ndarray]:
        """The weighted log loss or squared error on `rows`, and the residuals."""
        features, truth = self.evidence.features[np.ix_(rows, self.evidence.features_of(columns))], self.truth[rows]
        if is_classification(self.evidence.y):
            predicted = np.zeros(truth.shape)
            predicted[:, model.classes_] = model.predict_proba(features)
            losses = -np.log(np.maximum((predicted * truth).sum(axis=1), 1e-4))
        else:
            predicted = model.predict(features)[:, None]
            losses = ((truth - predicted) ** 2)[:, 0]
        return float(losses @ self.evidence.weights[rows]), truth - predicted

    def trial(self, columns: Columns) -> tuple[float, np.ndarray]:
        """The priced loss over the folds, and the out-of-fold residuals."""
        total, residuals = 0.0, np.zeros(self.truth.shape)
        for fitted, scored in self.evidence.folds:
            loss, residuals[scored] = self.check(self.fit(columns, fitted), columns, scored)
            total += loss
        return float(_priced(total, len(columns))), residuals

    def strongest(self, model: Any, columns: Columns, how_many: int) -> Columns:
        evidence, features = self.evidence, self.evidence.features_of(columns)
        if hasattr(model, "coef_"):
            strengths = evidence.effect_sizes(model.coef_, features)
        else:
            strengths = np.bincount(evidence.column_of[features], model.feature_importances_)
        return tuple(sorted(sorted(columns, key=lambda column: -strengths[column])[:how_many]))


def _priced(loss: Any, columns: Any) -> Any:
    """On a scale of logarithms, where a share is a fixed step."""
    return np.log(np.maximum(loss, 1e-300)) + PRICE * columns


def recursive(judge: Judge, wanted: int | None) -> Columns:
    """Drops the weakest columns in rounds. Unless it is given, the number to keep is chosen on the folds."""
    evidence, everyone = judge.evidence, np.arange(len(judge.evidence.y))
    rounds = min(MOST_ROUNDS, judge.budget if wanted else judge.budget // (len(evidence.folds) + 1))
    total, fewest = len(evidence.groups), wanted or 1
    steps = np.arange(fewest, total + 1) if total - fewest < rounds else np.geomspace(fewest, total, rounds).round()
    sizes = np.unique(steps).astype(int)[::-1]
    if not wanted:
        losses = sum(_losses_by_size(judge, sizes, fold) for fold in evidence.folds)
        sizes = sizes[: int(np.argmin(_priced(losses, sizes))) + 1]
    columns = tuple(range(total))
    for size in sizes[1:]:
        columns = judge.strongest(judge.fit(columns, everyone), columns, size)
    return columns


def _losses_by_size(judge: Judge, sizes: np.ndarray, fold: Fold) -> np.ndarray:
    columns, losses = tuple(range(sizes[0])), []
    for next_size in [*sizes[1:], 0]:
        model = judge.fit(columns, fold[0])
        losses.append(judge.check(model, columns, fold[1])[0])
        columns = judge.strongest(model, columns, next_size)
    return np.array(losses)


def forward(judge: Judge, most: int | None) -> Columns:
    """Adds a column to the best set not yet extended, until that has failed `PATIENCE` times in a row.

    Where the budget cannot try every column at each step, it tries those most correlated with what is still missed.
    """
    total = len(judge.evidence.groups)
    most = most or total
    width = max(2, judge.trials_left // min(most, 20))
    waiting: list[tuple[float, Columns, np.ndarray]] = [(np.inf, (), judge.truth)]
    tried: dict[Columns, float] = {}
    best, stale = np.inf, 0
    while waiting and stale < PATIENCE and judge.trials_left:
        _, columns, residuals = heapq.heappop(waiting)
        promising = np.argsort(-pearson(judge.evidence, residuals), kind="stable").tolist()
        larger = (tuple(sorted((*columns, column))) for column in promising if column not in columns)
        for candidate in [new for new in larger if new not in tried][: min(width, judge.trials_left)]:
            tried[candidate], missed = judge.trial(candidate)
            if len(candidate) < most:
                heapq.heappush(waiting, (tried[candidate], candidate, missed))
        waiting = heapq.nsmallest(4 * PATIENCE, waiting)  # the others would never get their turn
        best, stale = min(tried.values()), 0 if min(tried.values()) < best else stale + 1
    return min(tried, key=tried.__getitem__)


def hill_climbing(judge: Judge, most: int | None) -> Columns:
    """From the F test's first cut, drops, adds or swaps a column at random, and keeps each change that helps."""
    rng, total = np.random.default_rng(judge.evidence.seed), len(judge.evidence.groups)
    first_cut = np.argsort(-f_test(judge.evidence), kind="stable")[: most or min(20, (total + 1) // 2)]
    columns = tuple(sorted(first_cut.tolist()))
    tried = {columns: judge.trial(columns)[0]}
    for _ in range(20 * judge.trials_left):
        drop, add = [(True, False), (False, True), (True, True)][rng.integers(3)]
        changed = set(columns) - ({int(rng.choice(columns))} if drop else set())
        candidate = tuple(sorted(changed | ({int(rng.integers(total))} if add else set())))
        if judge.trials_left and 0 < len(candidate) <= (most or total) and candidate not in tried:
            tried[candidate] = judge.trial(candidate)[0]
            columns = min(columns, candidate, key=tried.__getitem__)
    return columns


SEARCHES: dict[str, Callable[[Judge, int | None], Columns]] = {
    "recursive": recursive,
    "forward": forward,
    "hill_climbing": hill_climbing,
}
