"""Estimates seasonal ARIMA models on statsmodels' exact likelihood.

Its state-space `ARIMA` gives the same estimates, but takes several times longer, and a backtest needs thousands.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

LARGEST_PARTIAL = 0.995
"""Partial autocorrelations stay inside this, so that no estimate is explosive or fails to invert."""
LARGEST_START = 1.5
"""The exact fit starts from partials of at most tanh of this, 0.9: nearer to 1, the slopes are too flat to follow."""
EXACT_TOLERANCE = 1e-6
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
    def differencing(self) -> np.ndarray:
        """The lag polynomial of all the differences."""
        lags = [1] * self.d + [self.season] * self.D
        return reduce(np.convolve, (_polynomial(np.array([-1.0]), lag) for lag in lags), np.ones(1))

    def difference(self, values: np.ndarray) -> np.ndarray:
        return np.convolve(values, self.differencing, "valid")

    def fits_in(self, length: int) -> bool:
        """Whether a series of this length leaves enough values to estimate every term."""
        left = length - self.d - self.D * self.season
        return left >= max(4 + 2 * (self.terms + self.constant), self.season * max(self.P, self.Q) + 2)

    def __str__(self) -> str:
        seasonal = f"({self.P},{self.D},{self.Q}){self.season}" if self.P + self.D + self.Q else ""
        drift = " with drift" if self.constant and self.d + self.D else ""
        return f"ARIMA({self.p},{self.d},{self.q}){seasonal}{drift}"


@dataclass(frozen=True, eq=False)
class ArimaFit:
    """`coefficients` come in the order AR, MA, seasonal AR, seasonal MA, with statsmodels' signs."""

    values: np.ndarray
    orders: Orders
    coefficients: np.ndarray
    mean: float
    residuals: np.ndarray
    """One-step errors, rescaled to a common variance."""
    log_likelihood: float

    @property
    def aic(self) -> float:
        return -2 * self.log_likelihood + 2 * (self.orders.terms + self.orders.constant + 1)

    def forecast(self, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """The expected values and their standard errors."""
        from statsmodels.tsa.arima_process import arma_acovf

        ar, ma = _polynomials(self.coefficients, self.orders)
        differencing = self.orders.differencing
        centred = self.orders.difference(self.values) - self.mean
        size = len(centred)
        lags = len(differencing) - 1
        covariances = arma_acovf(ar, ma, size + horizon)
        changes = self.mean + np.correlate(covariances[1:], solve_toeplitz(covariances[:size], centred)[::-1], "valid")
        start = np.convolve(self.values[len(self.values) - lags :], differencing)[:lags] if lags else np.zeros(0)
        expected = lfilter([1.0], differencing, np.r_[start, changes])[lags:]
        impulse_response = lfilter(ma, np.convolve(ar, differencing), np.eye(1, horizon)[0])
        variance = (self.residuals**2).sum() / max(size - self.orders.terms - self.orders.constant, 1)
        return expected, np.sqrt(variance * np.cumsum(impulse_response**2))


def fit_arima(values: np.ndarray, orders: Orders) -> ArimaFit:
    """Maximum likelihood, started from the conditional least-squares estimate."""
    from statsmodels.tsa.innovations.arma_innovations import arma_innovations

    centred, mean, unit = _standardised(values, orders)

    def innovations(free: np.ndarray) -> tuple[np.ndarray, float]:
        ar, ma = _polynomials(_constrained(free, orders), orders)
        errors, variances = arma_innovations(centred, -ar[1:], ma[1:], normalize=True)
        return errors, np.exp(np.log(variances).mean() / 2)

    start = np.clip(_conditional_fit(centred, orders)[0], -LARGEST_START, LARGEST_START)
    free = _least_squares(lambda free: np.multiply(*innovations(free)), start, EXACT_TOLERANCE)
    errors, spread = innovations(free)
    variance = max(np.mean((errors * spread) ** 2), 1e-30) * unit**2
    log_likelihood = -len(errors) / 2 * (np.log(2 * np.pi * variance) + 1)
    return ArimaFit(values, orders, _constrained(free, orders), mean, errors * unit, log_likelihood)


def search_orders(values: np.ndarray, start: Orders, least: Orders, most: Orders) -> Orders:
    """Step from `start` to neighbouring orders, from `least` to `most`, for as long as the corrected AIC falls."""
    centred = _standardised(values, start)[0]
    tried = {start: _corrected_aic(centred, start)}
    while True:
        best = min(tried, key=tried.__getitem__)
        fresh = [
            orders for orders in _neighbours(best, least, most) if orders not in tried and orders.fits_in(len(values))
        ]
        if not fresh:
            return best
        tried |= {orders: _corrected_aic(centred, orders) for orders in fresh}


def kpss_p_value(values: np.ndarray, lags: int) -> float:
    """Of a stable level. The test's table runs from 0.01 to 0.1, and so does the answer."""
    from statsmodels.tools.sm_exceptions import InterpolationWarning
    from statsmodels.tsa.stattools import kpss

    with warnings.catch_warnings(action="ignore", category=InterpolationWarning):
        return float(kpss(values, nlags=lags, result_object=True).pvalue)


def _neighbours(orders: Orders, least: Orders, most: Orders) -> Iterator[Orders]:
    for name in ("p", "q", "P", "Q"):
        for order in (getattr(orders, name) - 1, getattr(orders, name) + 1):
            if getattr(least, name) <= order <= getattr(most, name):
                yield orders._replace(**{name: order})


def _corrected_aic(centred: np.ndarray, orders: Orders) -> float:
    size = len(centred)
    terms = orders.terms + orders.constant + 1
    variance = max(_conditional_fit(centred, orders)[1], 1e-30)
    return size * np.log(variance) + 2 * terms * size / max(size - terms - 1, 1)


def _standardised(values: np.ndarray, orders: Orders) -> tuple[np.ndarray, float, float]:
    """The differenced values without their mean and at unit size, then that mean and that size."""
    changes = orders.difference(values)
    mean = float(changes.mean()) if orders.constant else 0.0
    unit = float(np.sqrt(np.mean((changes - mean) ** 2))) or 1.0
    return (changes - mean) / unit, mean, unit


def _conditional_fit(centred: np.ndarray, orders: Orders) -> tuple[np.ndarray, float]:
    def errors(free: np.ndarray) -> np.ndarray:
        return lfilter(*_polynomials(_constrained(free, orders), orders), centred)

    free = _least_squares(errors, np.zeros(orders.terms), ROUGH_TOLERANCE)
    return free, float(np.mean(errors(free) ** 2))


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


def _constrained(free: np.ndarray, orders: Orders) -> np.ndarray:
    """Any numbers give a stationary, invertible model: they are partial autocorrelations (Durbin-Levinson)."""
    partials = iter((LARGEST_PARTIAL * np.tanh(free)).tolist())
    coefficients = []
    for order, sign in ((orders.p, 1), (orders.q, -1), (orders.P, 1), (orders.Q, -1)):
        terms: list[float] = []
        for _ in range(order):
            partial = next(partials)
            terms = [*(term - partial * mirrored for term, mirrored in zip(terms, terms[::-1], strict=True)), partial]
        coefficients += [sign * term for term in terms]
    return np.array(coefficients)


def _polynomials(coefficients: np.ndarray, orders: Orders) -> tuple[np.ndarray, np.ndarray]:
    """The AR and MA lag polynomials, each multiplied by its seasonal one."""
    plain, seasonal = coefficients[: orders.p + orders.q], coefficients[orders.p + orders.q :]
    ar = np.convolve(_polynomial(-plain[: orders.p], 1), _polynomial(-seasonal[: orders.P], orders.season))
    ma = np.convolve(_polynomial(plain[orders.p :], 1), _polynomial(seasonal[orders.P :], orders.season))
    return ar, ma


def _polynomial(terms: np.ndarray, lag: int) -> np.ndarray:
    polynomial = np.zeros(len(terms) * lag + 1)
    polynomial[0] = 1
    polynomial[lag::lag] = terms
    return polynomial
