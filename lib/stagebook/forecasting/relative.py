"""Divides a history by what multiplies it, borrowed seasons and regressors, and multiplies a forecast by them again."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from stagebook.forecasting.borrowing import Loan
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.estimation.effects import divided, fit_effects, lift_factors
from stagebook.forecasting.estimation.profiles import NOISE_WEIGHT
from stagebook.forecasting.estimation.seasons import estimable_seasons
from stagebook.forecasting.paths import NORMAL_95, Path, form_of
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.smoothing import FEWEST_FOR_TREND, OnAdjusted
from stagebook.forecasting.traits import is_sparse
from stagebook.language import tr

FEWEST_PERIODS = 5
"""With fewer, hardly a candidate can be fitted."""
NEW_PERIODS = 18
"""Up to about here, or two horizons, a level beat the combination on series that were cut short."""
CLEAR_TREND = 0.8
"""The correlation with time from which such a series is left to the candidates all the same."""
SMOOTHING = np.array([0, 0.1, 0.2, 0.4, 0.7, 1])
"""The weights of the newest value in a new series' level, which are averaged by their likelihood."""
CLOSED = 0.2
"""Where the borrowed season falls under this share of the level, no sales mean a closure and not a stop."""


class Borrowed(NamedTuple):
    """Whether a forecast rests more on the other series than on its own, for a season and for a regressor's effect."""

    season: bool = False
    effect: bool = False


@dataclass(frozen=True)
class Level(OnAdjusted):
    """Exponential smoothing with no trend, from one value on. The other series' `noise` and `drift` widen it."""

    noise: float = 0.0
    drift: float = 0.0
    certainty: float = NOISE_WEIGHT
    is_count: bool = False
    """A count's own distribution has a long tail, and Student's on top of it would push its median towards zero."""

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        levels = np.full((len(values), len(SMOOTHING)), values[0])
        for step in range(1, len(values)):
            levels[step] = levels[step - 1] + np.maximum(SMOOTHING, 1 / (step + 1)) * (values[step] - levels[step - 1])
        size = max(abs(values).mean(), abs(values[-1])) or 1.0
        freedom = self.certainty + len(values) - 1
        squares = (((values[1:, None] - levels[:-1]) / size) ** 2).sum(axis=0)
        squares += self.certainty * self.noise * (1 + 1 / len(values))
        weights = (squares / squares.min()) ** (-freedom / 2)
        weights /= weights.sum()
        own_drift = weights @ (squares * SMOOTHING**2) / freedom / 2
        variances = weights @ squares / freedom + np.arange(horizon) * max(own_drift, self.drift)
        half_width = (NORMAL_95 if self.is_count else stdtrit(freedom, 0.975)) * size * np.sqrt(variances)
        mean = np.full(horizon, levels[-1] @ weights)
        return Path(mean, mean - half_width, mean + half_width, levels[:-1] @ weights, tr("a new series' level"))


class Relative:
    """`rest` is the `values` of a recent history without its borrowed seasons and its regressors' effects.

    `seasons` are those that it keeps. Of effects that add, the mean stays in, so that a positive series stays positive.
    """

    def __init__(
        self, history: TimeSeries, values: np.ndarray, seasons: tuple[int, ...], horizon: int, loan: Loan | None
    ) -> None:
        length = len(values)
        is_lent = loan is not None
        self.loan = loan = loan or Loan(np.ones(length + horizon), np.zeros(horizon))
        self.horizon = horizon
        self._past, self._coming = loan.factors[:length], loan.factors[length : length + horizon]
        regressors = fill_regressors(history.regressors)
        if estimable_seasons(loan.seasons, length) == loan.seasons:
            self.effects = fit_effects(values, regressors, (*seasons, *loan.seasons), loan.effects)
        else:
            self.effects = fit_effects(divided(values, self._past), regressors, seasons, loan.effects, may_add=False)
        self.explained = regressors @ self.effects.linear
        if regressors.size:
            self._past = self._past * lift_factors(self.effects.lifts, regressors)[0]
        self.rest = divided(values - self.explained + self.explained.mean(), self._past)
        self.is_new = is_lent and _is_new(history, self.rest, loan)
        is_count = bool(np.isfinite(history.traits.order_size))
        self.level = Level(noise=loan.noise, drift=loan.drift, certainty=loan.certainty, is_count=is_count)
        self.has_stopped = _has_stopped(history, loan)
        self.borrowed = Borrowed(bool(loan.seasons), bool(self.effects.is_borrowed.any()))

    def restore(self, path: Path) -> Path:
        """With the borrowed seasons and the doubt about them. The regressors' coming values are still to be applied."""
        fitted = path.fitted * self._past[len(self._past) - len(path.fitted) :]
        if not self.loan.seasons:
            return Path(path.mean, path.low, path.high, fitted, path.form)
        mean = path.mean * self._coming
        doubt = NORMAL_95 * path.mean * np.sqrt(self.loan.variances[: self.horizon])
        below, above = np.hypot(self._coming * np.array([path.mean - path.low, path.high - path.mean]), doubt)
        return Path(mean, mean - below, mean + above, fitted, form_of(path.form, tr("borrowed season")))


def _has_stopped(history: TimeSeries, loan: Loan) -> bool:
    """Demand that was sparse already is left to its own models: such car parts often sold again."""
    if not (stopped := int(history.traits.stopped)):
        return False
    is_closed = loan.factors[: len(history)][-stopped:].mean() < CLOSED
    return not is_closed and not is_sparse(history.values[:-stopped], history.layout.seasons)


def _is_new(history: TimeSeries, rest: np.ndarray, loan: Loan) -> bool:
    """Whether a trend through it would be a guess, so that it gets only a level. Sparse demand has its own models."""
    length, layout = len(history), history.layout
    if length < FEWEST_PERIODS:
        return True
    if history.traits.is_sparse or estimable_seasons(loan.seasons, length) == loan.seasons:
        return False
    if length < FEWEST_FOR_TREND:
        return True
    return (
        length < max(2 * layout.horizon, NEW_PERIODS) and abs(np.corrcoef(np.arange(length), rest)[0, 1]) < CLEAR_TREND
    )
