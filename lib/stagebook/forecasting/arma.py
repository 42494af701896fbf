"""Estimates seasonal ARIMA models by exact maximum likelihood.

The state-space `ARIMA` of statsmodels gives the same estimates, but takes far longer, and a backtest needs thousands.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from stagebook.forecasting.filters import FilterBank, FilterFit, impulse_response
from stagebook.forecasting.paths import MOST_FITTED
from stagebook.language import tr

GRID_TERMS = 2
"""A model of up to so many terms is fitted on a grid. With more, the grid would be slower than an optimiser."""
SHORT = 72
"""Up to so many differenced values, a fit on a grid is final."""
GRID_POINTS = {36: 11, SHORT: 15, MOST_FITTED: 21}
"""For each term, by the most values served. They are even in the arcsine, where a standard error is 1 / root n.

So a short series' estimate lies within one standard error of the optimiser's.
"""
LARGEST_PARTIAL = 0.995
"""Partial autocorrelations stay inside this, so that no estimate is explosive or fails to invert."""
LARGEST_START = 1.5
"""The exact fit starts from partials of at most tanh of this, 0.9: nearer to 1, the slopes are too flat to follow."""
EXACT_TOLERANCE = 1e-5
"""The relative gain at which a fit stops. tests/forecasting holds it to the airline model's published estimates."""
ROUGH_TOLERANCE = 1e-3
"""The same for a conditional fit, which only ranks orders or gives a start."""
MOST_STEPS = 25
"""Bounds the time of a fit whose terms cancel, and which so never settles."""

# Levenberg-Marquardt's schedule. It trades the number of evaluations against the chance of a step that fails.
FIRST_DAMPING = 1e-2
DAMPING_RISE = 8
DAMPING_FALL = 5
MOST_RETRIES = 8
FINITE_DIFFERENCE = 1e-7

NO_SPREAD = 1e-100
"""The unit of changes that are all the same, so that they get no interval."""
KPSS_TABLE = {0.347: 0.1, 0.463: 0.05, 0.574: 0.025, 0.739: 0.01}
"""The p-value at each critical value of the test for a stable level."""

Grid = tuple[list[tuple[float, ...]], FilterBank]
"""The partial autocorrelations at each point, and their models."""


class Orders(NamedTuple):
    p: int = 0
    d: int = 0
    q: int = 0
    P: int = 0
    D: int = 0
    Q: int = 0
    season: int = 1
    constant: bool = False
    """A mean, or after one difference a drift."""

    @property
    def terms(self) -> int:
        return self.p + self.q + self.P + self.Q

    @property
    def lost(self) -> int:
        """The number of values that differencing costs."""
        return self.d + self.D * self.season

    @property
    def differencing(self) -> np.ndarray:
        """The lag polynomial of all the differences."""
        return _differencing((1,) * self.d + (self.season,) * self.D)

    def difference(self, values: np.ndarray) -> np.ndarray:
        return np.convolve(values, self.differencing, "valid") if self.lost else values

    def fits_in(self, length: int) -> bool:
        """Whether a series of this length leaves enough values to estimate every term."""
        left = length - self.lost
        return left >= max(4 + 2 * (self.terms + self.constant), self.season * max(self.P, self.Q) + 2)

    def __str__(self) -> str:
        seasonal = f"({self.P},{self.D},{self.Q}){self.season}" if self.P + self.D + self.Q else ""
        orders = f"ARIMA({self.p},{self.d},{self.q}){seasonal}"
        return tr("{orders} with drift", orders=orders) if self.constant and self.d + self.D else orders


@dataclass(frozen=True, eq=False)
class ArimaFit:
    """`arma` is fitted to the differenced values, less their `mean` and in this `unit`."""

    values: np.ndarray
    orders: Orders
    partials: Sequence[float]
    mean: float
    unit: float
    arma: FilterFit

    @property
    def coefficients(self) -> np.ndarray:
        """In the order AR, MA, seasonal AR, seasonal MA, with statsmodels' signs."""
        ar, ma, seasonal_ar, seasonal_ma = map(np.array, _factors(self.partials, self.orders))
        return np.concatenate([-ar, ma, -seasonal_ar, seasonal_ma])

    @property
    def residuals(self) -> np.ndarray:
        """One-step errors, given the estimate of what came before the first value."""
        return self.unit * self.arma.errors

    @property
    def aic(self) -> float:
        size = len(self.arma.errors)
        deviance = _deviance(self.arma) + size * (math.log(2 * math.pi * self.unit**2) + 1)
        return deviance + 2 * (self.orders.terms + self.orders.constant + 1)

    def forecast(self, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """The expected values and their standard errors."""
        arma, differencing = self.arma, self.orders.differencing
        expected = self.mean + self.unit * arma.forecast(horizon)
        if lags := self.orders.lost:
            start = np.convolve(self.values[-lags:], differencing)[:lags]
            expected = lfilter([1.0], differencing, np.concatenate([start, expected]))[lags:]
        carried = impulse_response(arma.ma, np.convolve(arma.ar, differencing), horizon)
        variance = arma.squares / max(len(arma.errors) - self.orders.terms - self.orders.constant, 1)
        return expected, self.unit * np.sqrt(variance * (carried**2).cumsum())


def fit_on_grid(values: np.ndarray, orders: Orders) -> ArimaFit:
    """The likeliest of a grid of models, which may have up to two terms."""
    centred, mean, unit = _standardised(values, orders)
    points, bank = _grid(orders, len(centred))
    arma = bank.fit(centred)
    return ArimaFit(values, orders, points[arma.number], mean, unit, arma)


def fit_quickly(values: np.ndarray, orders: Orders) -> ArimaFit:
    """On a grid, where that is close enough for a forecast."""
    on_grid = len(values) - orders.lost <= SHORT and orders.terms <= GRID_TERMS
    return fit_on_grid(values, orders) if on_grid else fit_arima(values, orders)


def fit_arima(values: np.ndarray, orders: Orders) -> ArimaFit:
    """Maximum likelihood, started from the conditional least-squares estimate."""
    centred, mean, unit = _standardised(values, orders)

    def fit_at(free: np.ndarray) -> FilterFit:
        return _bank([_partials(free)], orders, len(centred)).fit(centred)

    def errors(free: np.ndarray) -> np.ndarray:
        """Their sum of squares rises and falls with the deviance."""
        arma = fit_at(free)
        of_state = math.sqrt(max(arma.squares - arma.errors @ arma.errors, 0))
        return np.append(arma.errors, of_state) * math.exp(arma.log_determinant / len(centred) / 2)

    start = np.clip(_conditional_fit(centred, orders)[0], -LARGEST_START, LARGEST_START)
    free = _least_squares(errors, start, EXACT_TOLERANCE)
    return ArimaFit(values, orders, _partials(free), mean, unit, fit_at(free))


def search_orders(values: np.ndarray, start: Orders, least: Orders, most: Orders) -> Orders:
    """Step from `start` to neighbouring orders, from `least` to `most`, for as long as the corrected AIC falls.

    A short series seldom supports more terms than a grid holds, and is given no more unless some are fixed. Nor can it
    tell a seasonal AR term from an MA one, so it is offered the MA after a seasonal difference, and otherwise the AR.
    """
    centred = _standardised(values, start)[0]
    size = len(centred)
    on_grid = size <= SHORT and not least.terms
    if on_grid and most.P and most.Q:
        most = most._replace(P=0) if start.D else most._replace(Q=0)
    space = _SearchSpace(least, most, len(values), GRID_TERMS if on_grid else most.terms)

    def corrected_aic(orders: Orders) -> float:
        deviance = _deviance(_grid(orders, size)[1].fit(centred)) if on_grid else _conditional_fit(centred, orders)[1]
        terms = orders.terms + orders.constant + 1
        return deviance + 2 * terms * size / max(size - terms - 1, 1)

    tried: dict[Orders, float] = {}
    fresh = [start if space.holds(start) else least]
    while fresh:
        tried |= {orders: corrected_aic(orders) for orders in fresh}
        best = min(tried, key=tried.__getitem__)
        fresh = [orders for orders in _neighbours(best, space) if orders not in tried]
    return best


def kpss_p_value(values: np.ndarray, lags: int) -> float:
    """Of a stable level. The test's table runs from 0.01 to 0.1, and so does the answer."""
    centred = values - values.sum() / len(values)
    sums = centred.cumsum()
    covariances = sum((1 - lag / (lags + 1)) * (centred[lag:] @ centred[:-lag]) for lag in range(1, lags + 1))
    statistic = sums @ sums / len(values) / (centred @ centred + 2 * covariances)
    return float(np.interp(statistic, list(KPSS_TABLE), list(KPSS_TABLE.values())))


class _SearchSpace(NamedTuple):
    least: Orders
    most: Orders
    length: int
    most_terms: int

    def holds(self, orders: Orders) -> bool:
        is_between = all(low <= order <= high for low, order, high in zip(self.least, orders, self.most, strict=True))
        return is_between and orders.terms <= self.most_terms and orders.fits_in(self.length)


@lru_cache(maxsize=1024)
def _neighbours(orders: Orders, space: _SearchSpace) -> list[Orders]:
    steps = (orders._replace(**{name: getattr(orders, name) + step}) for name in "pqPQ" for step in (-1, 1))
    return list(filter(space.holds, steps))


def _deviance(arma: FilterFit) -> float:
    """Minus twice the log-likelihood, but for a constant."""
    size = len(arma.errors)
    return size * math.log(arma.squares / size) + arma.log_determinant


def _standardised(values: np.ndarray, orders: Orders) -> tuple[np.ndarray, float, float]:
    """The differenced values without their mean and at unit size, then that mean and that size."""
    changes = orders.difference(values)
    mean = float(changes.sum()) / len(changes) if orders.constant else 0.0
    centred = changes - mean
    unit = math.sqrt(centred @ centred / len(centred)) or NO_SPREAD
    return centred / unit, mean, unit


@lru_cache(maxsize=1024)
def _grid(orders: Orders, size: int) -> Grid:
    """The coarsest that suits so many differenced values."""
    longest = min(longest for longest in GRID_POINTS if size <= longest)
    arma = Orders(orders.p, 0, orders.q, orders.P, 0, orders.Q, orders.season if orders.P + orders.Q else 1)
    return _make_grid(arma, longest)


@cache
def _make_grid(orders: Orders, longest: int) -> Grid:
    axis = LARGEST_PARTIAL * np.sin(np.linspace(-np.pi / 2, np.pi / 2, GRID_POINTS[longest]))
    points = list(product(sorted(axis.tolist(), key=abs), repeat=orders.terms))  # a tie goes to the nearest to zero
    return points, _bank(points, orders, longest)


def _bank(points: Sequence[Sequence[float]], orders: Orders, longest: int) -> FilterBank:
    order = max(orders.p + orders.P * orders.season, orders.q + orders.Q * orders.season, 1)
    padded = np.zeros((2, len(points), order + 1))
    for number, partials in enumerate(points):
        for side, polynomial in enumerate(_polynomials(partials, orders)):
            padded[side, number, : len(polynomial)] = polynomial
    return FilterBank(padded[0], padded[1], longest, stationary=True)


def _conditional_fit(centred: np.ndarray, orders: Orders) -> tuple[np.ndarray, float]:
    """The estimate and the deviance, if all that came before the first value was zero."""

    def errors(free: np.ndarray) -> np.ndarray:
        return lfilter(*_polynomials(_partials(free), orders), centred)

    free = _least_squares(errors, np.zeros(orders.terms), ROUGH_TOLERANCE)
    return free, len(centred) * math.log(max(np.mean(errors(free) ** 2), 1e-30))


def _least_squares(errors: Callable[[np.ndarray], np.ndarray], start: np.ndarray, tolerance: float) -> np.ndarray:
    """Levenberg-Marquardt. SciPy's takes steps that differ from run to run where AR and MA terms cancel."""
    if not len(start):
        return start
    free = start
    current = errors(start)
    damping = FIRST_DAMPING
    identity = np.eye(len(start))
    for _ in range(MOST_STEPS):
        slopes = np.array([errors(free + FINITE_DIFFERENCE * unit) - current for unit in identity]) / FINITE_DIFFERENCE
        curvature = slopes @ slopes.T / len(current)
        gradient = slopes @ current / len(current)
        loss = current @ current
        for _ in range(MOST_RETRIES):
            step = np.linalg.solve(curvature + damping * identity, gradient)
            step /= max(1, np.linalg.norm(step))
            tried = errors(free - step)
            if tried @ tried < loss:
                break
            damping *= DAMPING_RISE
        else:
            return free
        free = free - step
        current = tried
        damping = max(damping / DAMPING_FALL, 1e-9)
        if loss - current @ current <= tolerance * loss:
            break
    return free


def _partials(free: np.ndarray) -> list[float]:
    """Any numbers give a stationary, invertible model, once they are partial autocorrelations."""
    return [LARGEST_PARTIAL * math.tanh(number) for number in free.tolist()]


def _factors(partials: Sequence[float], orders: Orders) -> Iterator[list[float]]:
    """The terms after the leading 1 of the AR, MA, seasonal AR and seasonal MA polynomials (Durbin-Levinson)."""
    start = 0
    for order in (orders.p, orders.q, orders.P, orders.Q):
        terms: list[float] = []
        for partial in partials[start : start + order]:
            terms = [term - partial * terms[-1 - lag] for lag, term in enumerate(terms)] + [-partial]
        start += order
        yield terms


def _polynomials(partials: Sequence[float], orders: Orders) -> tuple[np.ndarray, np.ndarray]:
    """The AR and MA lag polynomials, each multiplied by its seasonal one."""
    ar, ma, seasonal_ar, seasonal_ma = _factors(partials, orders)
    return _multiplied(ar, seasonal_ar, orders.season), _multiplied(ma, seasonal_ma, orders.season)


def _multiplied(plain: list[float], seasonal: list[float], season: int) -> np.ndarray:
    polynomial = np.array([1.0, *plain])
    return np.convolve(polynomial, _polynomial(seasonal, season)) if seasonal else polynomial


@cache
def _differencing(lags: tuple[int, ...]) -> np.ndarray:
    return reduce(np.convolve, (_polynomial([-1.0], lag) for lag in lags), np.ones(1))


def _polynomial(terms: list[float], lag: int) -> np.ndarray:
    polynomial = np.zeros(len(terms) * lag + 1)
    polynomial[::lag] = [1.0, *terms]
    return polynomial
