"""Eligibility rules: the ranges and levels of one column in which an action was not taken.

A smooth propensity model blurs such a limit, and gives a chance to the rows just beyond it. The search is our own.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import entr, expit, rel_entr

from stagebook.display.words import FEWEST_NAMED
from stagebook.policy.segment_tree import round_cuts
from stagebook.trees.base import Branch, ColumnTree
from stagebook.trees.questions import Questions

FALSE_ALARMS = 0.01
"""The share of randomised logs in which a limit may be found (Bonferroni)."""
# Judgements. tests/policy/test_eligibility.py measures how quiet they keep smooth confounding.
NEAREST = 20
"""The rate just inside a limit is that of the nearest rows, as far as it takes for this many to have got the action."""
REAL_RATE = 0.1
REAL_OF_SHARE = 0.3
"""That rate must reach `REAL_RATE`, or this part of the rate in all the rows inside. Else the action only fades out."""
JUMP = 10
"""It must also be this many times the rate beyond the limit, both next to it and overall."""
MOST_EXCEPTIONS = 0.02
"""Of all the rows that got the action. More are a kind of row that gets it, however many others lie around them."""
FEWEST_FOR_A_CURVE = 4
"""A number with fewer distinct values is searched as levels are."""


class Stretch(NamedTuple):
    """From the `first` to the `last` of a column's distinct values. `chance` is that of so few takers by luck."""

    chance: float
    first: int
    last: int


class Eligibility(ColumnTree):
    """Each node but the root is a range or some levels of one column, whose rows could not get the action in `bars_`.

    A share of `exceptions` may have got it all the same. `answers_` holds the number of rows that got each action.
    """

    def __init__(self, exceptions: float = 0.0) -> None:
        self.exceptions = exceptions

    def fit(self, X: pd.DataFrame, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """`y` has a column for each action, true in the rows that got it."""
        self.questions_ = Questions().fit(self._checked(X, fitting=True))
        values = self._values(X)
        self.bars_: list[int] = []
        self.ways_: list[list[Any]] = []
        for action, taken in enumerate(y.T):
            left, weights = np.ones(len(X), bool), _evidence(taken, groups)
            while way := self._sharpest(values[left], taken[left], weights[left], y.shape[1]):
                left &= ~_fits(values, *way)
                self._add(action, way)
        inside = np.column_stack([np.ones(len(X), bool), *(_fits(values, *way) for way in self.ways_)])
        self.rows_, self.answers_ = inside.sum(axis=0), inside.T @ y.astype(int)
        return self

    def branches(self) -> dict[int, Branch]:
        ways = enumerate(self.ways_, 1)
        return {node: Branch(0, at, low, high, tuple(levels)) for node, (at, low, high, levels) in ways}

    def barred(self, X: pd.DataFrame) -> np.ndarray:
        """A column for each action, true in the rows that could not get it. No row is barred from all."""
        values, barred = self._values(X), np.zeros((len(X), self.answers_.shape[1]), bool)
        for action, way in zip(self.bars_, self.ways_, strict=True):
            barred[:, action] |= _fits(values, *way)
        return barred & ~barred.all(axis=1, keepdims=True)

    def _add(self, action: int, way: list[Any]) -> None:
        """The levels of one column make one node."""
        for barred, known in zip(self.bars_, self.ways_, strict=True):
            if way[-1] and (barred, known[0]) == (action, way[0]):
                known[-1] += way[-1]
                return
        self.bars_.append(action)
        self.ways_.append(way)

    def _sharpest(self, values: np.ndarray, taken: np.ndarray, weights: np.ndarray, actions: int) -> list[Any] | None:
        """The limit beyond chance that bars most rows. Columns that only go with its own then show none."""
        most, sharpest = FEWEST_NAMED - 1, None
        for question, answers in enumerate(values.T if taken.any() else ()):
            codes, distinct = pd.factorize(answers, sort=True)
            rows, takers = np.bincount(codes, weights), np.bincount(codes, weights * taken)
            is_level = question in self.questions_.levels_
            search = _levels if is_level or len(distinct) < FEWEST_FOR_A_CURVE else _ranges
            for chance, first, last in search(rows, takers, self.exceptions):
                size = np.count_nonzero((codes >= first) & (codes <= last))
                if chance * values.shape[1] * actions < FALSE_ALARMS and size > most:
                    low = float(round_cuts(distinct[first - 1 : first + 1])[0]) if first else -np.inf
                    high = float(round_cuts(distinct[last : last + 2])[0]) if last + 1 < len(distinct) else np.inf
                    way = [-np.inf, np.inf, [int(distinct[first])]] if is_level else [low, high, []]
                    most, sharpest = int(size), [question, *way]
        return sharpest


def _fits(values: np.ndarray, question: int, low: float, high: float, levels: list[int]) -> np.ndarray:
    answers = values[:, question]
    return np.isin(answers, levels) if levels else (answers > low) & (answers <= high)


def _evidence(taken: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """What each row counts for: one over its group's design effect, so a group that got one action counts once."""
    codes = np.arange(len(taken)) if groups is None else pd.factorize(groups)[0]
    sizes, centred = np.bincount(codes), taken - taken.mean()
    alike = (np.bincount(codes, centred) ** 2).sum() - centred @ centred
    correlation = np.clip(alike / max(sizes @ (sizes - 1) * centred.var(), 1e-12), 0, 1)
    return 1 / (1 + (sizes[codes] - 1) * correlation)


def _by_luck(rows: Any, takers: Any, rows_inside: Any, takers_inside: Any) -> np.ndarray:
    """The chance of so few takers, had both sides one rate (Fisher's exact test)."""
    counts = takers, rows + rows_inside, takers + takers_inside, rows
    return stats.hypergeom.cdf(*(np.rint(one).astype(int) for one in counts))


def _levels(rows: np.ndarray, takers: np.ndarray, exceptions: float) -> Iterator[Stretch]:
    """Each level is set against all the others. Both arrays have a sum for each distinct value."""
    for level in np.flatnonzero(takers <= np.minimum(exceptions * rows, MOST_EXCEPTIONS * takers.sum())).tolist():
        others = rows.sum() - rows[level], takers.sum() - takers[level]
        if JUMP * takers[level] * others[0] < others[1] * rows[level]:
            yield Stretch(len(rows) * float(_by_luck(rows[level], takers[level], *others)), level, level)


def _ranges(rows: np.ndarray, takers: np.ndarray, exceptions: float) -> Iterator[Stretch]:
    """The two ends of a number's range, and the longest stretch between them in which no row got the action."""
    size = len(rows)
    if low := _end(rows, takers, exceptions):
        yield Stretch(2 * low.chance, 0, low.last)
    if high := _end(rows[::-1], takers[::-1], exceptions):
        yield Stretch(2 * high.chance, size - 1 - high.last, size - 1)
    if len(got := np.flatnonzero(takers)) > 1:
        gap = (np.cumsum(rows)[got[1:] - 1] - np.cumsum(rows)[got[:-1]]).argmax()
        first, last = got[gap] + 1, got[gap + 1] - 1
        sides = _end(rows[first:], takers[first:], 0), _end(rows[last::-1], takers[last::-1], 0)
        if first <= last and sides[0] and sides[1]:
            yield Stretch(len(got) * max(sides[0].chance, sides[1].chance), first, last)


def _end(rows: np.ndarray, takers: np.ndarray, exceptions: float) -> Stretch | None:
    """The first values, up to where the action's rate jumps from about nothing."""
    seen, got = np.cumsum(rows), np.cumsum(takers)
    cuts = np.flatnonzero((takers[1:] > 0) & (got <= np.minimum(exceptions * seen, MOST_EXCEPTIONS * got[-1]))[:-1])
    near = np.searchsorted(got, got[cuts] + NEAREST).clip(max=len(rows) - 1)
    rows_inside, takers_inside = seen[near] - seen[cuts], got[near] - got[cuts]
    rate, share = takers_inside / rows_inside, (got[-1] - got[cuts]) / (seen[-1] - seen[cuts])
    just_beyond = got[cuts] - np.interp(seen[cuts] - rows_inside, np.append(0, seen), np.append(0, got))
    beyond = got[cuts] / seen[cuts]
    is_sharp = JUMP * np.maximum(beyond, just_beyond / rows_inside) <= rate
    if not (is_sharp := is_sharp & (rate >= np.minimum(REAL_RATE, REAL_OF_SHARE * share))).any():
        return None
    inside = min(rate[is_sharp].max(), 0.99)
    likelihood = seen[cuts] * (rel_entr(beyond, inside) + rel_entr(1 - beyond, 1 - inside))
    best = np.where(is_sharp, likelihood, -np.inf).argmax()
    last = cuts[best]
    chance = float(_by_luck(seen[last], got[last], rows_inside[best], takers_inside[best]))
    return Stretch(max(chance, _by_fading(rows, takers, last)), 0, last) if chance < FALSE_ALARMS else None


def _by_fading(rows: np.ndarray, takers: np.ndarray, last: int) -> float:
    """The likelihood of one logistic curve in the values' ranks, over that of a curve that drops at the limit."""
    scores, inside = stats.norm.ppf((np.cumsum(rows) - rows / 2) / rows.sum()), slice(last + 1, None)
    beyond = rows[: last + 1].sum()
    rate = takers[: last + 1].sum() / beyond
    sharp = beyond * (entr(rate) + entr(1 - rate)) + _logistic_loss(scores[inside], rows[inside], takers[inside])
    return float(np.exp(min(sharp - _logistic_loss(scores, rows, takers), 0)))


def _logistic_loss(scores: np.ndarray, rows: np.ndarray, takers: np.ndarray) -> float:
    design = np.column_stack([np.ones(len(scores)), scores])

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ coefficients
        return rows @ np.logaddexp(0, logits) - takers @ logits, (rows * expit(logits) - takers) @ design

    return float(optimize.minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B").fun)
