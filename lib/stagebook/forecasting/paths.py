"""What a candidate is: something that turns a history into a path."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from scipy.special import stdtrit

from stagebook.forecasting.scales import NOT_POSITIVE, Scale
from stagebook.forecasting.seasons import Adjusted

MOST_FITTED = 1000
"""Once the seasons are known, older values change a fit too little to be worth the time."""


class Unsupported(Exception):
    """A candidate cannot be fitted to this history. The message completes "because ..."."""


@dataclass(frozen=True, eq=False)
class Path:
    """A forecast with its 95% interval. `fitted` holds one-step forecasts of the history's last periods."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    fitted: np.ndarray
    form: str = ""
    """What was fitted, such as the orders that a search found."""

    @classmethod
    def around(cls, mean: np.ndarray, error: np.ndarray, fitted: np.ndarray, form: str = "") -> "Path":
        """From standard errors, with Student's quantile so that a short history gets a wider interval."""
        reach = stdtrit(max(len(fitted), 2), 0.975) * error
        return cls(mean, mean - reach, mean + reach, fitted, form)

    def restored(self, adjusted: Adjusted, scale: Scale) -> "Path":
        """With the seasons put back, and in the series' own units."""
        end = len(adjusted.values)
        mean, low, high = scale.undo(adjusted.restore(np.array([self.mean, self.low, self.high]), end))
        fitted = scale.undo(adjusted.restore(self.fitted, end - len(self.fitted)))
        return Path(mean, low, high, fitted, ", ".join(filter(None, [self.form, str(scale)])))


@runtime_checkable
class Candidate(Protocol):
    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """`values` are evenly spaced and have no gaps. Whatever is learned must be learned from them alone."""


def require(values: np.ndarray, length: int) -> None:
    if len(values) < length:
        raise Unsupported("it is too short")


def require_scale(values: np.ndarray, transform: str) -> None:
    """`auto` makes do without a transform, but one that was asked for by name must be possible."""
    if transform in ("log", "box_cox") and values.min() <= 0:
        raise Unsupported(NOT_POSITIVE)
