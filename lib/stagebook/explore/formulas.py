"""Find the few numbers from which the target was computed, or whose formula was cut into its classes.

The search is forward selection from the best pair, on the numbers and on their logarithms. A close fit is no leak:
the formula must be exact but for rounding. The limits are judgements, tried on the tables of benchmarks/leaks.py.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from stagebook.compute.rows import sample
from stagebook.explore.association import ranks
from stagebook.explore.columns import Column

# Budgets of time.
MOST_ROWS = 600
MOST_COLUMNS = 200
MOST_MULTIPLIED = 10
MOST_TERMS = 10
MOST_CLASSES = 6

EXACT_SHARE = 0.9
"""Of the rows, in which a formula must hold. The others may have been corrected by hand."""
COARSEST = 0.05
"""Rounding excuses an error of at most this many standard deviations of the target."""
SPARE_ROWS = 15
"""A formula takes this many different rows, and three more for each term, so that it cannot fit by luck."""
ROWS_PER_CUT_TERM = 30
"""A cut takes this many rows on its smaller side for each term after the first."""
WRONG_SIDE = 0.02
"""The rows that a cut may misplace, as a share of its smaller side."""
CROWDED = 0.35
"""The first quartile of the smaller side's distances from the cut, over the third. It is 0.28 for half of a bell
curve, and over 0.55 for a bell that stands clear of the cut, as a class does that is merely easy to tell."""
PROMISING = 0.85
"""A cut is sought if least squares already ranks this share of the class first."""


class Formula(NamedTuple):
    """It holds in `share` of the rows that it applies to. A cut has the `label` of the class that it parts off."""

    columns: tuple[str, ...]
    share: float
    label: str | None = None


class _Term(NamedTuple):
    """`error` is how far rounding may have moved each value."""

    columns: tuple[str, ...]
    values: np.ndarray
    error: np.ndarray


def find_formula(columns: Sequence[Column], outcome: Column, seed: int) -> Formula | None:
    """The first formula of two or more columns that gives the target."""
    numbers = [column for column in columns if column.ordered and column.varies][:MOST_COLUMNS]
    if len(numbers) < 2:
        return None
    with np.errstate(all="ignore"):
        return next(_sums(numbers, outcome, seed) if outcome.ordered else _cuts(numbers, outcome, seed), None)


def _sums(numbers: list[Column], outcome: Column, seed: int) -> Iterator[Formula]:
    """A product or a ratio of any powers is a sum of logarithms."""
    rows = sample(np.arange(len(outcome.values)), MOST_ROWS, seed)
    outcome, numbers = outcome.take(rows), [column.take(rows) for column in numbers]
    order = ranks(outcome)
    numbers.sort(key=lambda column: -abs(ranks(column) @ order))
    plain, target = [_term(column) for column in numbers], _term(outcome)
    target = target._replace(error=np.maximum(target.error, 0.5 * (outcome.values % 1 == 0).all()))
    amounts = [term for term, column in zip(plain, numbers, strict=True) if column.kind == "number"]
    searches = [(plain, target), (_logarithms(amounts), _logarithm(target))]
    for terms, goal in [*searches, ([*plain, *_products(amounts[:MOST_MULTIPLIED])], target)]:
        if found := _search(terms, goal.values, partial(_exact_share, goal)):
            yield found


def _cuts(numbers: list[Column], outcome: Column, seed: int) -> Iterator[Formula]:
    """Of several bands, the lowest and the highest are each one cut away from all the others."""
    outcome = outcome.with_positive_last()
    levels = np.flatnonzero(outcome.counts())
    for level in levels[1:] if len(levels) == 2 else levels[:MOST_CLASSES]:
        inside = outcome.values == level
        rows = np.concatenate([sample(np.flatnonzero(side), MOST_ROWS, seed) for side in (inside, ~inside)])
        plain = [_Term((column.name,), column.values[rows], np.zeros(len(rows))) for column in numbers]
        for terms in (plain, _logarithms(plain)):
            if found := _search(terms, inside[rows].astype(float), partial(_cut_share, outcome.values[rows], level)):
                yield found._replace(label=outcome.labels[int(level)])


def _term(column: Column) -> _Term:
    """Whole numbers are taken as exact, and others as rounded to their last decimal place."""
    present = column.present
    steps = (10.0**-places for places in range(9))
    step = next((step for step in steps if np.abs(present / step - np.round(present / step)).max(initial=0) < 1e-4), 0)
    return _Term((column.name,), column.values, (0 if step == 1 else step / 2) + 1e-7 * np.abs(column.values))


def _logarithm(term: _Term) -> _Term:
    size = np.where(term.values == 0, np.nan, np.abs(term.values))
    return _Term(term.columns, np.log(size), term.error / size)


def _logarithms(terms: list[_Term]) -> list[_Term]:
    """A share or a percentage, such as a discount or a tax, also multiplies as the whole less it or plus it."""
    wholes = [(term, 100 if (term.values > 1).any() else 1) for term in terms]
    rates = [(term, whole) for term, whole in wholes if not ((term.values < 0) | (term.values >= whole)).any()]
    factors = [
        rate._replace(values=whole + sign * rate.values) for rate, whole in rates[:MOST_MULTIPLIED] for sign in (-1, 1)
    ]
    return [_logarithm(term) for term in [*terms, *factors]]


def _products(terms: list[_Term]) -> Iterator[_Term]:
    """Each pair's product, its two ratios, and the first's share of both."""
    for a, b in combinations(terms, 2):
        relative = np.nan_to_num(a.error / np.abs(a.values) + b.error / np.abs(b.values), posinf=0)
        for values in (a.values * b.values, a.values / b.values, b.values / a.values, a.values / (a.values + b.values)):
            yield _Term(a.columns + b.columns, np.where(np.isinf(values), np.nan, values), relative * np.abs(values))


def _search(terms: list[_Term], goal: np.ndarray, share_of: Callable[[list[_Term]], float]) -> Formula | None:
    """Add terms until the formula holds, then drop those that it can do without. One column is no formula."""
    for chosen in _forward_selection(terms, goal):
        if share := share_of(chosen):
            for term in chosen[::-1]:
                fewer = [other for other in chosen if other is not term]
                if fewer and (still := share_of(fewer)) >= share - (1 - EXACT_SHARE) / 2:
                    chosen, share = fewer, still
            columns = tuple(dict.fromkeys(name for term in chosen for name in term.columns))
            return Formula(columns, share) if len(columns) > 1 else None
    return None


def _forward_selection(terms: list[_Term], goal: np.ndarray) -> Iterator[list[_Term]]:
    """The best pair, which finds a difference of two close columns, and then one more term at a time."""
    known = np.isfinite(goal)
    if len(terms) < 2 or known.sum() < SPARE_ROWS:
        return
    low, high = np.quantile(goal[known], [0.01, 0.99])
    usual = (goal >= low) & (goal <= high)  # a wild target would choose the terms
    block = np.array([*(term.values[usual] for term in terms), goal[usual]])
    means = np.nansum(block, axis=1) / np.isfinite(block).sum(1)
    block = np.nan_to_num(block - means[:, None])
    block = np.nan_to_num(block / np.linalg.norm(block, axis=1, keepdims=True))
    left = block @ block.T  # the correlations, less what the chosen terms explain
    among, links = left[:-1, :-1], left[:-1, -1]
    explained = links[:, None] ** 2 + (links - among * links[:, None]) ** 2 / np.maximum(1 - among**2, 1e-10)
    best = int(explained.max(1).argmax())
    chosen: list[_Term] = []
    while left[best, best] > 1e-10 and len(chosen) < MOST_TERMS:
        chosen.append(terms[best])
        if len(chosen) > 1:
            yield list(chosen)
        left = left - np.outer(left[best], left[best] / left[best, best])
        best = int(np.argmax(left[:-1, -1] ** 2 / np.maximum(left.diagonal()[:-1], 1e-10)))


def _design(terms: list[_Term], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The terms, standardised, then a constant; and the scale of each term."""
    block = np.column_stack([term.values[rows] for term in terms])
    scales = np.where(block.std(0) > 0, block.std(0), 1)
    return np.column_stack([(block - block.mean(0)) / scales, np.ones(len(block))]), scales


def _complete(terms: list[_Term]) -> np.ndarray:
    return np.logical_and.reduce([np.isfinite(term.values) for term in terms])


def _exact_share(goal: _Term, terms: list[_Term]) -> float:
    """The share of rows in which a weighted sum of the terms gives the goal but for rounding, or 0 if too few."""
    rows, needed = _complete([goal, *terms]), SPARE_ROWS + 3 * len(terms)
    if rows.sum() < max(needed, np.isfinite(goal.values).sum() / 4):
        return 0
    (design, scales), truth = _design(terms, rows), goal.values[rows]
    fitted = np.ones(len(truth), bool)
    for _ in range(4):  # least trimmed squares
        weights = np.linalg.lstsq(design[fitted], truth[fitted])[0]
        errors = np.abs(design @ weights - truth)
        fitted = errors <= np.quantile(errors, EXACT_SHARE)
    rounding = goal.error[rows] + np.abs(weights[:-1] / scales) @ [term.error[rows] for term in terms]
    spread = truth.clip(*np.quantile(truth, [0.05, 0.95])).std()
    holds = errors <= np.minimum(1.5 * rounding, COARSEST * spread)  # the weights are a little out too
    values, counts = np.unique(truth, return_counts=True)
    telling = truth != values[counts.argmax()]  # any formula gives a target that is mostly one value
    if holds.mean() < EXACT_SHARE or not telling.any() or holds[telling].mean() < EXACT_SHARE:
        return 0
    different = len(np.unique(design[holds & telling], axis=0))
    return float(holds.mean()) if different >= needed else 0


def _cut_share(classes: np.ndarray, level: int, terms: list[_Term]) -> float:
    """The share of rows that a cut through a weighted sum puts in their class, or 0 unless it is sharp.

    A class that was made by a cut crowds up to it. One that is merely easy to tell thins out toward the other.
    """
    rows = _complete(terms)
    classes = classes[rows]
    inside = classes == level
    smaller = min(inside.sum(), (~inside).sum())
    if smaller < ROWS_PER_CUT_TERM * (len(terms) - 1) or rows.mean() < 1 / 4:
        return 0
    design = _design(terms, rows)[0]
    order = np.argsort(-design @ np.linalg.lstsq(design, inside)[0])
    if inside[order[inside.sum() :]].sum() > (1 - PROMISING) * 2 * smaller:
        return 0
    margins = _logistic_margins(design * np.where(inside, 1, -1)[:, None])
    wrong = (margins <= 0).sum()
    if wrong > max(WRONG_SIDE * smaller - max(len(terms) - 2, 0), 0):
        return 0
    share = float(1 - wrong / len(inside))
    if len(terms) == 1:
        return share
    quartiles = [np.quantile(margins[side], [0.25, 0.75]) for side in (inside, ~inside) if side.sum() == smaller]
    crowded = min(first / third for first, third in quartiles) <= CROWDED
    different = len(np.unique(design, axis=0)) >= ROWS_PER_CUT_TERM * len(terms)
    return share if crowded and different and _are_bands(margins[~inside], classes[~inside]) else 0


def _are_bands(scores: np.ndarray, classes: np.ndarray) -> bool:
    """Whether the other classes follow each other along the same sum, but for a tenth at either end of each."""
    ends = np.array(sorted(tuple(np.quantile(scores[classes == one], [0.1, 0.9])) for one in np.unique(classes)))
    return bool((ends[1:, 0] >= ends[:-1, 1]).all())


def _logistic_margins(signed: np.ndarray) -> np.ndarray:
    """Newton's method, barely penalised. scikit-learn's checks of its input would take longer than these fits."""
    weights, penalty = np.zeros(signed.shape[1]), 1e-6
    for _ in range(20):
        doubt = special.expit(-signed @ weights)
        curvature = (signed.T * doubt * (1 - doubt)) @ signed + penalty * np.eye(len(weights))
        weights += np.linalg.solve(curvature, signed.T @ doubt - penalty * weights)
    return signed @ weights
