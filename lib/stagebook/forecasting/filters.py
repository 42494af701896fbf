"""Fits many linear models to one series at once.

Exponential smoothing and ARMA models both say `ar(B) values = ma(B) errors`, for polynomials in the lag B. The errors
are thus a filter of the values, less the echo of an initial state, which is a small regression. All that does not
depend on the values is computed once, so a whole grid of parameters costs a short series a few matrix products.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

LONGEST_MULTIPLIED = 150
"""Up to this length, one matrix product filters a series faster than a recursion for each model."""
NEGLIGIBLE = 1e-12
"""A weight that has decayed below this counts as zero."""
MOST_DOUBLINGS = 30
"""The stationary state then sums a billion past errors, which is enough for any root inside the unit circle."""


class FilterFit(NamedTuple):
    """One model, with its estimated initial `state` and the `errors` that follow from it."""

    number: int
    """Its line in the bank."""
    ar: np.ndarray
    ma: np.ndarray
    state: np.ndarray
    errors: np.ndarray
    squares: float
    """The sum of squared errors, with a stationary state's share."""
    log_determinant: float

    def forecast(self, horizon: int) -> np.ndarray:
        """The values that follow if no more errors do."""
        shocks = np.concatenate([self.errors, np.zeros(horizon)])
        return lfilter(self.ma, self.ar, shocks, zi=self.state)[0][len(self.errors) :]


@dataclass(frozen=True, eq=False)
class FilterBank:
    """`ar` and `ma` have a line per model, and one shape. It takes series of up to `longest` values."""

    ar: np.ndarray
    ma: np.ndarray
    longest: int
    stationary: bool
    """If so, the initial state comes from an endless past of the same process. If not, it is free."""
    _regressions: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)
    """By length, for short series."""

    def fit(self, values: np.ndarray) -> FilterFit:
        """The likeliest model. The likelihood is exact, with the state integrated out. `values` have unit size."""
        size = len(values)
        if size <= LONGEST_MULTIPLIED and len(self.ar) > 1:
            filtered = self._weights[:, :size] @ _lagged(values, size)
        else:
            filtered = np.array([lfilter(ar, ma, values) for ar, ma in zip(self.ar, self.ma, strict=True)])
        gains, log_determinants = self._state_regression(size)
        moments = np.matvec(self._echoes[..., :size], filtered)
        states = np.matvec(gains, moments)
        squares = np.maximum(np.vecdot(filtered, filtered) - np.vecdot(moments, states), NEGLIGIBLE)
        freedom = size if self.stationary else size - states.shape[1]
        best = int((freedom * np.log(squares) + log_determinants).argmin())
        errors = filtered[best] - states[best] @ self._echoes[best, :, :size]
        return FilterFit(
            best, self.ar[best], self.ma[best], states[best], errors, squares[best], log_determinants[best]
        )

    @cached_property
    def _echoes(self) -> np.ndarray:
        """How each model's errors answer to each entry of its state."""
        echoes = _lagged(_responses(np.ones((len(self.ma), 1)), self.ma, self.longest), self.ar.shape[1] - 1)
        return echoes.copy() if self.longest <= LONGEST_MULTIPLIED else echoes  # a copy multiplies faster

    @cached_property
    def _weights(self) -> np.ndarray:
        """Of each earlier value in an error."""
        return _responses(self.ar, self.ma, min(self.longest, LONGEST_MULTIPLIED))

    @cached_property
    def _state_covariance(self) -> np.ndarray:
        """In units of the errors' variance. Each round doubles the number of past errors that it sums."""
        models, order = len(self.ar), self.ar.shape[1] - 1
        transition = np.tile(np.eye(order, k=1), (models, 1, 1))
        transition[:, :, 0] = -self.ar[:, 1:]
        shock = (self.ma - self.ar)[:, 1:, None]
        covariance = shock @ shock.mT
        for _ in range(MOST_DOUBLINGS):
            if np.vdot(transition, transition) < NEGLIGIBLE:
                break
            covariance += transition @ covariance @ transition.mT
            transition = transition @ transition
        return covariance

    def _state_regression(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The matrices that turn moments into states, and the log-determinants that the likelihood owes to them."""
        if size in self._regressions:
            return self._regressions[size]
        echoes = np.ascontiguousarray(self._echoes[..., :size])
        gram, identity = echoes @ echoes.mT, np.eye(echoes.shape[1])
        prior = self._state_covariance if self.stationary else identity
        system = identity + prior @ gram if self.stationary else gram
        regression = np.linalg.solve(system, prior), np.linalg.slogdet(system).logabsdet
        if size <= LONGEST_MULTIPLIED:
            self._regressions[size] = regression
        return regression


def impulse_response(numerator: np.ndarray, denominator: np.ndarray, length: int) -> np.ndarray:
    """The first weights of a quotient of lag polynomials."""
    impulse = np.zeros(length)
    impulse[0] = 1
    return lfilter(numerator, denominator, impulse)


def _responses(numerators: np.ndarray, denominators: np.ndarray, length: int) -> np.ndarray:
    pairs = zip(numerators, denominators, strict=True)
    responses = np.array([impulse_response(numerator, denominator, length) for numerator, denominator in pairs])
    responses[abs(responses) < NEGLIGIBLE] = 0  # arithmetic on subnormal numbers is slow
    return responses


def _lagged(values: np.ndarray, lags: int) -> np.ndarray:
    """A view with a new axis before the last, whose entries are the values delayed by 0, 1, ... periods."""
    *lines, size = values.shape
    padded = np.zeros((*lines, lags + size))
    padded[..., lags:] = values
    step = padded.itemsize
    return np.ndarray((*lines, lags, size), float, padded, lags * step, (*padded.strides[:-1], -step, step))
