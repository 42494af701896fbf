"""What holds between numbers or dates in every real row, and must hold in made-up ones: order, sums and products."""

from dataclasses import dataclass

import numpy as np

from stagebook.synthesis.scales import Scale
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


@dataclass(frozen=True)
class Order:
    """A value is never below (`sign` 1) or above (-1) that of `other`, and if `strict` never equal to it."""

    other: Variable
    sign: int
    strict: bool


@dataclass(frozen=True)
class Formula:
    """A weighted sum, in which a gap counts as nothing, or a product of powers."""

    terms: list[Variable]
    weights: np.ndarray
    constant: float
    is_product: bool

    def of(self, rows: Rows) -> np.ndarray:
        terms = np.column_stack([rows.values[term] for term in self.terms])
        if not self.is_product:
            return np.nan_to_num(terms) @ self.weights + self.constant
        with np.errstate(all="ignore"):
            return np.prod(terms**self.weights, axis=1) * self.constant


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


def find_formula(variable: Variable, scale: Scale, earlier: list[Variable], rows: Rows) -> Formula | None:
    """One that gives every real value but for its rounding: a copy, other units, a total, a price times a quantity."""
    values = rows.values[variable]
    terms = [other for other in earlier if other.scale]
    spread = _spread(values)
    if not terms or not spread:
        return None
    tolerance = max(min(scale.step, COARSEST * spread), 1e-6 * spread)
    aim = values[:FORMULA_ROWS]
    matrix = np.column_stack([rows.values[term][:FORMULA_ROWS] for term in terms])
    for formula in (*_sums(terms, np.nan_to_num(matrix), aim, tolerance), *_products(terms, matrix, aim)):
        if (np.abs(formula.of(rows) - values) <= tolerance).all():
            return formula
    return None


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
