"""What holds in every real row, and must hold in made-up ones: order, formulas, and labels that never meet."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from stagebook.synthesis.scales import DAY, HOUR, MONTH, WEEK, Scale, month_numbers
from stagebook.synthesis.variables import Rows, Variable

FEWEST_ORDERED = 20
"""A judgement: numbers in fewer rows can be in order by chance. For dates, order is likely anyway."""
SPARE_ROWS = 15
"""A formula takes this many rows more than it has terms, so that it cannot fit by luck."""
FORMULA_ROWS = 1000
"""A formula is sought in this many rows and checked in all: a time budget."""
COARSEST = 0.05
"""Rounding excuses an error of at most this share of the values' spread."""
CLOSE_NUMBERS = 0.2
CLOSE_DATES = 0.7
"""Judgements: a value is drawn as its distance from another if that has at most this share of its own spread."""
UNITS = (DAY, HOUR, HOUR / 60, 1000, WEEK, 30 * DAY, MONTH, 365 * DAY, 365.25 * DAY)
"""In which the time between two dates is given."""
MOST_SPANS, LEAST_FIT = 8, 0.5
"""A budget of time: so many pairs of dates are tried, of those whose distance correlates this well with the number."""
LEAST_EXPECTED = 12
"""A judgement: two labels rule each other out if no row has both, where chance would give this many."""
MOST_LABEL_PAIRS = 100_000
"""A budget of memory, for each pair of columns."""

Counter = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Gives the time from one date to another."""


@dataclass(frozen=True)
class Order:
    """A value is never below (`sign` 1) or above (-1) that of `other`, and if `strict` never equal to it."""

    other: Variable
    sign: int
    strict: bool


@dataclass(frozen=True)
class Formula:
    """A weighted sum or a product of powers. A gap in a term leaves it open, unless a sum `skips_gaps`."""

    terms: list[Variable]
    weights: np.ndarray
    constant: float
    is_product: bool
    skips_gaps: bool = False

    def of(self, rows: Rows) -> np.ndarray:
        terms = np.column_stack([rows.values[term] for term in self.terms])
        if not self.is_product:
            return (np.nan_to_num(terms) if self.skips_gaps else terms) @ self.weights + self.constant
        with np.errstate(all="ignore"):
            return np.prod(terms**self.weights, axis=1) * self.constant


@dataclass(frozen=True)
class Elapsed:
    """The time from the first of two dates to the second, such as a length of stay or an age."""

    terms: list[Variable]
    count: Counter
    constant: float = 0.0

    def of(self, rows: Rows) -> np.ndarray:
        start, end = (rows.values[term] for term in self.terms)
        counted = self.count(np.nan_to_num(start), np.nan_to_num(end)) + self.constant
        return np.where(np.isnan(end - start), np.nan, counted)


def find_exclusions(variable: Variable, earlier: list[Variable], rows: Rows) -> dict[Variable, np.ndarray]:
    """For each earlier label that rules out some of this one's levels, which pairs of their levels never meet."""
    found = {}
    for other in (each for each in earlier if 0 < each.levels * variable.levels <= MOST_LABEL_PAIRS):
        pairs = (rows.values[other] * variable.levels + rows.values[variable]).astype(int)
        counts = np.bincount(pairs, minlength=other.levels * variable.levels).reshape(other.levels, -1)
        excluded = (counts == 0) & (np.outer(counts.sum(axis=1), counts.sum(axis=0)) >= LEAST_EXPECTED * rows.size)
        if excluded.any():
            found[other] = excluded
    return found


def find_orders(variable: Variable, earlier: list[Variable], rows: Rows) -> list[Order]:
    orders = []
    for other in _alike(variable, earlier):
        lead = rows.values[variable] - rows.values[other]
        lead = lead[~np.isnan(lead)]
        if len(lead) >= (1 if variable.is_date else FEWEST_ORDERED) and _overlap(variable.scale, other.scale):
            orders += [Order(other, sign, bool(lead.all())) for sign in (1, -1) if (sign * lead >= 0).all()]
    return orders


def bounds(orders: list[Order], scale: Scale, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest value that each row may take."""
    low, high = np.full(rows.size, -np.inf), np.full(rows.size, np.inf)
    for order in orders:
        limit = rows.values[order.other]
        if order.strict:
            limit = np.nextafter(limit, order.sign * np.inf)
        if order.sign > 0:
            low = np.fmax(low, scale.snap_up(limit))
        else:
            high = np.fmin(high, scale.snap_down(limit))
    return low, high


def find_anchor(variable: Variable, earlier: list[Variable], rows: Rows) -> Variable | None:
    """The variable that this one stays closest to, as a delivery does to its order, if it is seldom missing."""
    values = rows.values[variable]
    anchor, least = None, (CLOSE_DATES if variable.is_date else CLOSE_NUMBERS) * _spread(values)
    for other in _alike(variable, earlier):
        lead = values - rows.values[other]
        lead = lead[~np.isnan(lead)]
        if other.may_anchor and len(lead) >= max(FEWEST_ORDERED, rows.size / 2) and (spread := _spread(lead)) < least:
            anchor, least = other, spread
    return anchor


def find_formula(variable: Variable, scale: Scale, earlier: list[Variable], rows: Rows) -> Formula | Elapsed | None:
    """One that gives every real value but for its rounding: a copy, other units, a total, a product, a duration."""
    values = rows.values[variable]
    terms = [other for other in earlier if other.scale]
    spread = _spread(values)
    if not terms or not spread:
        return None
    tolerance = max(min(scale.step, COARSEST * spread), 1e-6 * spread)
    aim = values[:FORMULA_ROWS]
    matrix = np.column_stack([rows.values[term][:FORMULA_ROWS] for term in terms])
    whole = ~np.isnan(matrix).any(axis=1)
    formulas = [replace(each, skips_gaps=True) for each in _sums(terms, np.nan_to_num(matrix), aim, tolerance)]
    formulas += _products(terms, matrix, aim)
    if not whole.all():
        formulas += [*_sums(terms, matrix[whole], aim[whole], tolerance), *_products(terms, matrix[whole], aim[whole])]
    sample = Rows(len(aim), dict(zip(terms, matrix.T, strict=True)))
    durations = [] if variable.is_date else _durations([term for term in terms if term.is_date], sample, aim, scale)
    candidates: list[Formula | Elapsed] = [*durations, *formulas]
    for formula in candidates:
        computed = formula.of(rows)
        errors = np.abs((scale.snap(computed) if isinstance(formula, Elapsed) else computed) - values)
        if np.isfinite(errors).sum() >= SPARE_ROWS and not (errors > tolerance).any():
            return formula
    return None


def _durations(dates: list[Variable], rows: Rows, aim: np.ndarray, scale: Scale) -> list[Elapsed]:
    """The ways of counting that give `aim` exactly, between two dates whose distance follows it."""
    if len(dates) < 2:
        return []
    matrix = np.column_stack([rows.values[date] for date in dates])
    fits = np.array([_correlations(matrix - start[:, None], aim) for start in matrix.T])
    best = np.argsort(-fits, axis=None, kind="stable")[: min(MOST_SPANS, (fits > LEAST_FIT).sum())]
    found = []
    for place, count in product(best, _counters()):
        pair = [dates[each] for each in divmod(place, len(dates))]
        rest = aim - scale.snap(Elapsed(pair, count).of(rows))
        rest = rest[~np.isnan(rest)]
        if np.allclose(rest, rest[0]):
            found.append(Elapsed(pair, count, rest[0]))
    return found


def _counters() -> list[Counter]:
    """Years and months by the calendar. Then each unit: as it is, the whole ones, those begun, and its turns."""

    def in_units(unit: float) -> list[Counter]:
        return [
            lambda start, end: (end - start) / unit,
            lambda start, end: (end - start) // unit,
            lambda start, end: np.ceil((end - start) / unit),
            lambda start, end: end // unit - start // unit,
        ]

    def in_months(months: int) -> list[Counter]:
        return [
            lambda start, end: month_numbers(end) // months - month_numbers(start) // months,
            lambda start, end: _whole_months(start, end) // months,
        ]

    return [*in_months(12), *in_months(1), *(count for unit in UNITS for count in in_units(unit))]


def _whole_months(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    first, last = (dates.astype("datetime64[ms]") for dates in (start, end))
    into_first, into_last = (dates - dates.astype("datetime64[M]") for dates in (first, last))
    return month_numbers(end) - month_numbers(start) - (into_last < into_first)


def _correlations(matrix: np.ndarray, aim: np.ndarray) -> np.ndarray:
    """Of each column with `aim`, in the rows where it has a value. Zero where those are too few."""
    present = ~np.isnan(matrix)
    counts = present.sum(axis=0)
    sides = (np.where(present, each, 0) for each in (matrix, aim[:, None]))
    one, other = ((each - each.sum(axis=0) / counts.clip(1)) * present for each in sides)
    lengths = np.linalg.norm(one, axis=0) * np.linalg.norm(other, axis=0)
    return (one * other).sum(axis=0) / np.where((counts >= SPARE_ROWS) & (lengths > 0), lengths, np.inf)


def _sums(terms: list[Variable], matrix: np.ndarray, aim: np.ndarray, tolerance: float) -> list[Formula]:
    """With round weights first, and then with the fitted ones."""
    used = np.flatnonzero(np.abs(_least_squares(matrix, aim)) * np.ptp(matrix, axis=0) > tolerance)
    if not len(used):
        return []
    matrix = matrix[:, used]
    weights = _least_squares(matrix, aim)
    return [
        Formula([terms[place] for place in used], each, float(np.median(aim - matrix @ each)), is_product=False)
        for each in (weights.round(), weights.round(2), weights)
    ]


def _products(terms: list[Variable], matrix: np.ndarray, aim: np.ndarray) -> list[Formula]:
    matrix, aim = matrix[aim > 0], aim[aim > 0]
    positive = np.flatnonzero((matrix > 0).all(axis=0))
    powers = _least_squares(np.log(matrix[:, positive]), np.log(aim)).round()
    used, powers = positive[powers != 0], powers[powers != 0]
    if not len(used):
        return []
    with np.errstate(all="ignore"):
        factor = float(np.exp(np.median(np.log(aim) - np.log(matrix[:, used]) @ powers)))
    return [Formula([terms[place] for place in used], powers, factor, is_product=True)]


def _least_squares(matrix: np.ndarray, aim: np.ndarray) -> np.ndarray:
    """The slopes, or zeros if the different rows are too few to tell."""
    if (
        not matrix.size
        or len(np.unique(matrix @ np.sqrt(np.arange(matrix.shape[1]) + 2))) < matrix.shape[1] + SPARE_ROWS
    ):
        return np.zeros(matrix.shape[1])
    spreads = np.ptp(matrix, axis=0)
    spreads[spreads == 0] = np.inf
    return np.linalg.lstsq((matrix - matrix.mean(axis=0)) / spreads, aim - aim.mean())[0] / spreads


def _alike(variable: Variable, others: list[Variable]) -> list[Variable]:
    return [other for other in others if other.scale and other.is_date == variable.is_date]


def _overlap(one: Scale | None, other: Scale | None) -> bool:
    """Values from ranges that lie apart are in order anyway."""
    return bool(one and other and one.low <= other.high and other.low <= one.high)


def _spread(values: np.ndarray) -> float:
    """The mean distance from the median, which one wild value sways less than it does the variance."""
    return float(np.abs(values - np.median(values)).mean())
