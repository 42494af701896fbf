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
MOST_FACTORS = 4
MOST_REFITS = 20
MOST_CLASSES = 6

EXACT_SHARE = 0.9
"""Of the rows, in which a formula must hold. The others may have been corrected by hand."""
PARTIAL_SHARE = 0.5
"""This share will do if the match is sharp, as it is for a total with a further part that is often zero."""
NEAR_MISSES = 0.1
"""It is sharp if at most this many rows, for each that matches, miss by up to three times the rounding. A fit that is
merely close has about as many near misses as matches."""
HOPELESS = 0.2
"""Refitting stops if the trimmed rows still miss by this many standard deviations of the target."""
COARSEST = 0.05
"""Rounding excuses an error of at most this many standard deviations of the target."""
SPARE_ROWS = 15
"""A formula takes this many different rows, and three more for each term, so that it cannot fit by luck."""
ROWS_PER_CUT_TERM = 30
"""A cut takes this many rows on its smaller side for each term after the first."""
WRONG_SIDE = 0.02
"""The rows that a cut may misplace, as a share of its smaller side, less one for each term that was fitted."""
LUCKY_ROWS = 3
"""A further term can put this many rows on the right side of a cut by luck."""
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
    """A formula of two or more columns that gives the target."""
    numbers = [column for column in columns if column.ordered and column.varies][:MOST_COLUMNS]
    if len(numbers) < 2:
        return None
    with np.errstate(all="ignore"):
        return _best(_sums(numbers, outcome, seed) if outcome.ordered else _cuts(numbers, outcome, seed))


def _best(formulas: Iterator[Formula]) -> Formula | None:
    """The first that holds nearly everywhere, or else the one that holds most often."""
    tried = []
    for formula in formulas:
        if formula.share >= EXACT_SHARE:
            return formula
        tried.append(formula)
    return max(tried, key=lambda formula: formula.share, default=None)


def _sums(numbers: list[Column], outcome: Column, seed: int) -> Iterator[Formula]:
    """A product or a ratio of any powers is a sum of logarithms."""
    rows = sample(np.arange(len(outcome.values)), MOST_ROWS, seed)
    outcome, numbers = outcome.take(rows), [column.take(rows) for column in numbers]
    order = ranks(outcome)
    numbers.sort(key=lambda column: -abs(ranks(column) @ order))
    plain, target = [_term(column) for column in numbers], _term(outcome)
    target = target._replace(error=np.maximum(target.error, 0.5 * (outcome.values % 1 == 0).all()))
    amounts = [term for term, column in zip(plain, numbers, strict=True) if column.kind == "number"]
    products = [*_products(amounts[:MOST_MULTIPLIED])]
    products += _longer_products(products, [*amounts, *_factors(amounts)], target.values)
    for terms, goal in [(plain, target), (_logarithms(amounts), _logarithm(target)), ([*plain, *products], target)]:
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


def rounding(column: Column) -> np.ndarray:
    """How far it may have moved each value. Whole numbers are taken as exact, and others as rounded at their end."""
    present = column.present
    steps = (10.0**-places for places in range(9))
    step = next((step for step in steps if np.abs(present / step - np.round(present / step)).max(initial=0) < 1e-4), 0)
    return (0 if step == 1 else step / 2) + 1e-7 * np.abs(column.values)


def _term(column: Column) -> _Term:
    return _Term((column.name,), column.values, rounding(column))


def _logarithm(term: _Term) -> _Term:
    size = np.where(term.values == 0, np.nan, np.abs(term.values))
    return _Term(term.columns, np.log(size), term.error / size)


def _logarithms(terms: list[_Term]) -> list[_Term]:
    return [_logarithm(term) for term in [*terms, *_factors(terms)]]


def _factors(terms: list[_Term]) -> list[_Term]:
    """A share or a percentage, such as a discount or a tax, also multiplies as the whole less it or plus it."""
    wholes = [(term, 100 if (term.values > 1).any() else 1) for term in terms]
    rates = [(term, whole) for term, whole in wholes if not ((term.values < 0) | (term.values >= whole)).any()]
    return [
        rate._replace(values=whole + sign * rate.values) for rate, whole in rates[:MOST_MULTIPLIED] for sign in (-1, 1)
    ]


def _products(terms: list[_Term]) -> Iterator[_Term]:
    """Each pair's product, its two ratios, and the first's share of both."""
    for a, b in combinations(terms, 2):
        relative = np.nan_to_num(a.error / np.abs(a.values) + b.error / np.abs(b.values), posinf=0)
        for values in (a.values * b.values, a.values / b.values, b.values / a.values, a.values / (a.values + b.values)):
            yield _Term(a.columns + b.columns, np.where(np.isinf(values), np.nan, values), relative * np.abs(values))


def _longer_products(products: list[_Term], factors: list[_Term], goal: np.ndarray) -> list[_Term]:
    """The product that is closest to the goal, times each further factor, and so on: quantity × price × (1 − off)."""
    longer: list[_Term] = []
    for _ in range(MOST_FACTORS - 2):
        if not products:
            break
        block = _unit_rows(products, goal)
        a = products[int(np.abs(block[:-1] @ block[-1]).argmax())]
        products = [
            _Term(a.columns + b.columns, a.values * b.values, a.error * np.abs(b.values) + b.error * np.abs(a.values))
            for b in factors
            if b.columns[0] not in a.columns
        ]
        longer += products
    return longer


def _search(terms: list[_Term], goal: np.ndarray, share_of: Callable[[list[_Term]], float]) -> Formula | None:
    """Add terms until the formula holds. One column is no formula."""
    holding = ((chosen, share) for chosen in _forward_selection(terms, goal) if (share := share_of(chosen)))
    found = _best(_pruned(chosen, share, share_of) for chosen, share in holding)
    return found if found and len(found.columns) > 1 else None


def _pruned(chosen: list[_Term], share: float, share_of: Callable[[list[_Term]], float]) -> Formula:
    """Without the terms that it can do without."""
    for term in chosen[::-1]:
        fewer = [other for other in chosen if other is not term]
        if fewer and (still := share_of(fewer)) >= share - (1 - EXACT_SHARE) / 2:
            chosen, share = fewer, still
    return Formula(tuple(dict.fromkeys(name for term in chosen for name in term.columns)), share)


def _unit_rows(terms: list[_Term], goal: np.ndarray) -> np.ndarray:
    """The terms and then the goal, each centred and of length 1, so that their products are correlations."""
    low, high = np.quantile(goal[np.isfinite(goal)], [0.01, 0.99])
    usual = (goal >= low) & (goal <= high)  # a wild target would choose the terms
    block = np.array([*(term.values[usual] for term in terms), goal[usual]])
    means = np.nansum(block, axis=1) / np.isfinite(block).sum(1)
    block = np.nan_to_num(block - means[:, None])
    return np.nan_to_num(block / np.linalg.norm(block, axis=1, keepdims=True))


def _forward_selection(terms: list[_Term], goal: np.ndarray) -> Iterator[list[_Term]]:
    """The best pair, which finds a difference of two close columns, and then one more term at a time."""
    if len(terms) < 2 or np.isfinite(goal).sum() < SPARE_ROWS:
        return
    block = _unit_rows(terms, goal)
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
    spread = truth.clip(*np.quantile(truth, [0.05, 0.95])).std()
    values, counts = np.unique(truth, return_counts=True)
    telling = truth != values[counts.argmax()]  # any formula gives a target that is mostly one value
    for share in (EXACT_SHARE, PARTIAL_SHARE):
        weights = _trimmed_fit(design, truth, share, HOPELESS * spread)
        errors = np.abs(design @ weights - truth)
        rounding = goal.error[rows] + np.abs(weights[:-1] / scales) @ [term.error[rows] for term in terms]
        allowed = np.minimum(1.5 * rounding, COARSEST * spread)  # the weights are a little out too
        holds = errors <= allowed
        if holds.mean() < share or not telling.any() or holds[telling].mean() < share:
            continue
        sharp = (~holds & (errors <= 3 * allowed)).sum() <= NEAR_MISSES * holds.sum()
        if (sharp or share == EXACT_SHARE) and len(np.unique(design[holds & telling], axis=0)) >= needed:
            return float(holds.mean())
    return 0


def _trimmed_fit(design: np.ndarray, truth: np.ndarray, share: float, hopeless: float) -> np.ndarray:
    """Least trimmed squares: the weights that fit best the `share` of the rows that they fit best."""
    fitted, last, kept = np.ones(len(truth), bool), np.inf, int(share * (len(truth) - 1))
    for refit in range(MOST_REFITS):
        weights = np.linalg.lstsq(design[fitted], truth[fitted])[0]
        errors = np.abs(design @ weights - truth)
        worst = np.partition(errors, kept)[kept]
        if refit > 1 and (worst > 0.98 * last or worst > hopeless):
            break
        fitted, last = errors <= worst, worst
    return weights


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
    signed = design * np.where(inside, 1, -1)[:, None]
    margins = _logistic_margins(signed)
    wrong = (margins <= 0).sum()
    if wrong > max(WRONG_SIDE * smaller - len(terms), 0):
        return 0
    if len(terms) > 2 and (_logistic_margins(np.delete(signed, -2, axis=1)) <= 0).sum() <= wrong + LUCKY_ROWS:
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
