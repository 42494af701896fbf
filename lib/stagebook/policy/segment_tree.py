"""A tree of at most three questions, found by exhaustive search: a rule, or segments that differ."""

from collections.abc import Collection
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from stagebook.display.words import FEWEST_NAMED
from stagebook.trees.base import MOST_ROWS, Branch, ColumnTree
from stagebook.trees.questions import Questions

# Budgets of time: the search grows with the square of each.
MOST_CUTS = 63
MOST_SEARCHED = 10

ENOUGH = 0.95
"""The smallest tree with this share of the largest one's gain is kept. A judgement."""


class Split(NamedTuple):
    gain: float
    searched: int
    cut: int


NO_SPLIT = Split(-np.inf, 0, 0)


class SegmentTree(ColumnTree):
    """`y` has a column for each action, and a leaf's `answers_` are their means.

    With the `criterion` "policy" the leaves' largest means add up to the most, as in a policy tree. With "variance" the
    means differ most. Each leaf holds `min_share` of the rows, and only `columns` are asked about, if any are given.
    """

    def __init__(
        self, criterion: str = "policy", max_questions: int = 3, min_share: float = 0.02, columns: Collection[str] = ()
    ) -> None:
        self.criterion = criterion
        self.max_questions = max_questions
        self.min_share = min_share
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        X = self._checked(X, fitting=True)
        self.questions_ = Questions().fit(X[list(self.columns)] if self.columns else X)
        values = self._values(X)
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        some = np.random.default_rng(0).permutation(len(X))[:MOST_ROWS]
        self.parents_, self.asked_, self.limits_ = [0], [0], [[-np.inf, np.inf]]
        self.levels_: list[list[int]] = [[]]
        self._grow(values[some], y[some] - np.average(y, axis=0, weights=weights) * self._is_centred, weights[some])
        inside = self._inside(values)
        self.rows_ = inside.sum(axis=0)
        self.answers_ = (inside.T * weights) @ y / np.maximum(weights @ inside, 1e-300)[:, None]
        return self

    def apply(self, X: Any) -> np.ndarray:
        return (self._inside(self._values(X)) * np.arange(len(self.parents_))).max(axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The position of the largest answer in each row's leaf."""
        return self.answers_.argmax(axis=1)[self.apply(X)]

    def branches(self) -> dict[int, Branch]:
        ways = zip(self.parents_, self.asked_, self.limits_, self.levels_, strict=True)
        branches = [Branch(parent, asked, low, high, tuple(levels)) for parent, asked, (low, high), levels in ways]
        return dict(list(enumerate(branches))[1:])

    @property
    def leaves(self) -> list[int]:
        return [node for node in range(len(self.parents_)) if node not in self.parents_[1:]]

    @property
    def n_questions(self) -> int:
        return len(self.parents_) // 2

    @property
    def _is_centred(self) -> bool:
        return self.criterion == "variance"

    def _values(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        return self.questions_.transform(X[list(self.columns)] if self.columns else X)

    def _inside(self, values: np.ndarray) -> np.ndarray:
        """A column for each node, true in the rows that reach it."""
        inside = np.ones((len(values), len(self.parents_)), bool)
        for node, branch in self.branches().items():
            answer = values[:, branch.question]
            fits = np.isin(answer, branch.levels) if branch.levels else (answer > branch.low) & (answer <= branch.high)
            inside[:, node] = inside[:, branch.parent] & fits
        return inside

    def _grow(self, values: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        if not values.shape[1] or not np.ptp(y, axis=0).any():
            return
        orders = [self._order(question, values[:, question], y, weights) for question in range(values.shape[1])]
        bins = np.column_stack([self._binned(at, values[:, at], order) for at, order in enumerate(orders)])
        searched = _worth_searching(bins, y, weights)
        sums = np.column_stack([y * weights[:, None], weights, np.ones(len(y))])
        for parent, split in self._search(bins[:, searched], sums).items():
            question = searched[split.searched]
            self._add(parent, question, orders[question], split.cut)

    def _order(self, question: int, answers: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A number's cuts, or the levels in the order of their means along the direction in which those differ most."""
        if question not in self.questions_.levels_:
            return round_cuts(answers)
        levels, size = answers.astype(int), len(self.questions_.levels_[question]) + 1
        totals = np.bincount(levels, weights, size)
        centred = (y - np.average(y, axis=0, weights=weights)) * weights[:, None]
        means = (
            np.column_stack([np.bincount(levels, one, size) for one in centred.T]) / np.maximum(totals, 1e-12)[:, None]
        )
        direction = np.linalg.svd(means * np.sqrt(totals)[:, None], full_matrices=False)[2][0]
        return np.argsort(means @ (direction * np.sign(direction[np.abs(direction).argmax()])), kind="stable")

    def _binned(self, question: int, answers: np.ndarray, order: np.ndarray) -> np.ndarray:
        if question in self.questions_.levels_:
            return np.argsort(order)[answers.astype(int)]
        return np.searchsorted(order, answers)

    def _search(self, bins: np.ndarray, sums: np.ndarray) -> dict[int, Split]:
        """The splits of the nodes 0, 1 and 2. `sums` holds each row's weighted `y`, its weight and a 1."""
        fewest = max(FEWEST_NAMED, self.min_share * len(sums))
        best: dict[int, tuple[float, dict[int, Split]]] = {0: (float(self._worth(sums.sum(axis=0), 0)), {})}
        for first in range(bins.shape[1]):
            grids = np.stack([_cumulative(bins[:, first], other, sums) for other in bins.T], axis=1)
            sides = grids, grids[-1] - grids
            whole = [self._worth(side[:, 0, -1], fewest) for side in sides]
            parted = [self._worth(side, fewest) + self._worth(side[:, :, -1:] - side, fewest) for side in sides]
            for opened in ((), (0,), (1,), (0, 1)):
                worth = np.add(*(parted[side].max(axis=(1, 2)) if side in opened else whole[side] for side in (0, 1)))
                cut, size = int(np.argmax(worth)), 1 + len(opened)
                if size <= self.max_questions and worth[cut] > best.get(size, NO_SPLIT)[0]:
                    below = {side + 1: _best_of(parted[side][cut]) for side in opened}
                    best[size] = worth[cut], {0: Split(worth[cut], first, cut)} | below
        gains = {size: worth - best[0][0] for size, (worth, _) in sorted(best.items())}
        if (most := max(gains.values())) <= 1e-9 * self._worth(np.abs(sums), 0).sum():
            return {}
        return next(best[size][1] for size, gain in gains.items() if gain >= ENOUGH * most)

    def _worth(self, sums: np.ndarray, fewest: float) -> np.ndarray:
        """Of a leaf with these sums along the last axis."""
        totals, weight, rows = sums[..., :-2], sums[..., -2], sums[..., -1]
        worth = (totals**2).sum(axis=-1) / np.maximum(weight, 1e-12) if self._is_centred else totals.max(axis=-1)
        return np.where(rows >= fewest, worth, -np.inf)

    def _add(self, parent: int, question: int, order: np.ndarray, cut: int) -> None:
        self.parents_ += [parent, parent]
        self.asked_ += [question, question]
        if question in self.questions_.levels_:
            self.limits_ += [[-np.inf, np.inf]] * 2
            self.levels_ += [order[: cut + 1].tolist(), order[cut + 1 :].tolist()]
        else:
            self.limits_ += [[-np.inf, float(order[cut])], [float(order[cut]), np.inf]]
            self.levels_ += [[], []]


def _worth_searching(bins: np.ndarray, y: np.ndarray, weights: np.ndarray) -> list[int]:
    """The questions that a greedy tree makes most use of, the most first, so that it wins a tie."""
    probe = DecisionTreeRegressor(max_depth=6, min_samples_leaf=FEWEST_NAMED, random_state=0)
    importances = probe.fit(bins, y / y.std(), weights).feature_importances_
    return np.argsort(-importances, kind="stable")[:MOST_SEARCHED].tolist()


def _best_of(worth: np.ndarray) -> Split:
    searched, cut = np.unravel_index(worth.argmax(), worth.shape)
    return Split(float(worth.max()), int(searched), int(cut))


def _cumulative(first: np.ndarray, second: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """The sums over the rows up to each pair of bins."""
    size = MOST_CUTS + 1
    cells = first * size + second
    grid = np.stack([np.bincount(cells, one, size * size) for one in sums.T], axis=-1)
    return grid.reshape(size, size, -1).cumsum(axis=0).cumsum(axis=1)


def round_cuts(values: np.ndarray) -> np.ndarray:
    """Thresholds that people can remember: between each two neighbouring quantiles, the roundest number."""
    edges = np.unique(values)
    if len(edges) > MOST_CUTS + 1:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, MOST_CUTS + 1), method="inverted_cdf"))
    return np.array([_roundest(low, high) for low, high in pairwise(edges)])


def _roundest(low: float, high: float) -> float:
    """From `low`, and below `high`."""
    if low <= 0 < high:
        return 0.0
    start = int(np.ceil(np.log10(max(abs(low), abs(high)))))
    for power in range(start, start - 15, -1):
        for step in (10.0**power, 10.0**power / 2):
            if low <= (found := round(float(np.ceil(low / step - 1e-9)) * step, 1 - power)) < high:
                return found
    return float(low)
