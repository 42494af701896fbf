"""What a candidate is: something that turns a history into a path."""

from dataclasses import dataclass
from functools import cache
from typing import Protocol, runtime_checkable

import numpy as np
from scipy.special import stdtrit

from stagebook.forecasting.estimation.box_cox import NOT_POSITIVE, BoxCox
from stagebook.forecasting.estimation.seasons import SeasonalAdjustment
from stagebook.forecasting.settings import TRANSFORMS
from stagebook.language import N_, tr, with_commas

MOST_FITTED = 1000
"""Once the seasons are known, older values change a fit too little to be worth the time."""
NORMAL_95 = 1.96
"""Half of a 95% interval, in standard deviations."""
TOO_SHORT = N_("it is too short")


class Unsupported(Exception):
    """A candidate cannot be fitted to this history. The message completes "because ...". The baseline then stands in.

    >>> from stagebook import forecasting as fc
    >>> try:
    ...     fc.Theta().forecast(np.array([1.0, 2]), seasons=(), horizon=1)
    ... except fc.Unsupported as reason:
    ...     print(reason)
    it is too short
    """


@dataclass(frozen=True, eq=False)
class Path:
    """A forecast with its 95% interval. `fitted` holds one-step forecasts of the history's last periods.

    >>> from stagebook import forecasting as fc
    >>> path = fc.Path.around(np.array([10.0]), np.array([1.0]), fitted=np.full(1000, 10.0))
    >>> path.low.round(2).tolist(), path.high.round(2).tolist()
    ([8.04], [11.96])
    """

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    fitted: np.ndarray
    form: str = ""
    """What was fitted, such as the orders that a search found."""

    @classmethod
    def around(cls, mean: np.ndarray, error: np.ndarray, fitted: np.ndarray, form: str = "") -> "Path":
        """From standard errors, with Student's quantile so that a short history gets a wider interval."""
        half_width = _student_95(max(len(fitted), 2)) * error
        return cls(mean, mean - half_width, mean + half_width, fitted, form)

    def restored(self, adjusted: SeasonalAdjustment, box_cox: BoxCox) -> "Path":
        """With the seasons put back, and in the series' own units."""
        end = len(adjusted.values)
        mean, low, high = box_cox.undo(adjusted.restore(np.array([self.mean, self.low, self.high]), end))
        fitted = box_cox.undo(adjusted.restore(self.fitted, end - len(self.fitted)))
        return Path(mean, low, high, fitted, form_of(self.form, box_cox.title))


@runtime_checkable
class ForecastCandidate(Protocol):
    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """`values` are evenly spaced and none is missing. Whatever is learned must be learned from them alone."""


@cache
def _student_95(freedom: int) -> float:
    return float(stdtrit(freedom, 0.975))


def form_of(*parts: str) -> str:
    """Lists what a model is made of, without the empty parts."""
    return with_commas(filter(None, parts))


def require_length(values: np.ndarray, length: int) -> None:
    if len(values) < length:
        raise Unsupported(tr(TOO_SHORT))


def require_transformable(values: np.ndarray, transform: str) -> None:
    """`auto` makes do without a transform, but one that was asked for by name must be possible."""
    if TRANSFORMS[transform].needs_positive and values.min() <= 0:
        raise Unsupported(tr(NOT_POSITIVE))
