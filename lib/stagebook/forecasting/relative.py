"""Divides a history by what multiplies it, borrowed seasons and regressors, and multiplies a forecast by them again."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from stagebook.forecasting.baselines import BLIND_SPREAD
from stagebook.forecasting.borrowing import Loan
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.estimation.effects import divided, fit_effects, lift_factors
from stagebook.forecasting.estimation.profiles import NOISE_WEIGHT
from stagebook.forecasting.paths import NORMAL_95, Path
from stagebook.forecasting.series import TimeSeries

NEW_PERIODS = 12
"""With fewer, and under two rounds of its longest season, a series is new: a trend through it would be a guess."""
FEWEST_PERIODS = 5
"""With fewer it is new whatever its seasons, as hardly a candidate can be fitted."""
SMOOTHING = np.array([0.2, 0.4, 0.6, 0.8, 1.0])
"""The weights of the newest value in a new series' level, which are averaged by their likelihood."""


class Borrowed(NamedTuple):
    """Whether a forecast rests more on the other series than on its own, for a season and for a regressor's effect."""

    season: bool = False
    effect: bool = False


class Relative:
    """`rest` is the `values` of a recent history at the regressors' usual values, and with only its own `seasons`."""

    def __init__(self, history: TimeSeries, values: np.ndarray, horizon: int, loan: Loan | None = None) -> None:
        length, seasons = len(values), history.layout.seasons
        enough = np.clip(2 * max(seasons, default=0), FEWEST_PERIODS, NEW_PERIODS)
        self.is_new = loan is not None and length < enough and (length < FEWEST_PERIODS or not history.traits.is_sparse)
        self.loan = loan = loan or Loan(np.ones(length + horizon), np.zeros(horizon))
        self.horizon = horizon
        self.seasons = tuple(season for season in seasons if season not in loan.seasons)
        self._past, self._coming = loan.factors[:length], loan.factors[length : length + horizon]
        regressors = fill_regressors(history.regressors)
        self.rest = divided(values, self._past)
        self.effects = fit_effects(self.rest, regressors, self.seasons, loan.effects, may_add=not loan.seasons)
        if self.effects.lifts.size:
            self._past = self._past * lift_factors(self.effects.lifts, regressors)[0]
            self.rest = divided(values, self._past)
        self.borrowed = Borrowed(bool(loan.seasons), bool(self.effects.is_borrowed.any()))

    def level(self, values: np.ndarray) -> Path:
        """A new series' forecast: exponential smoothing with no trend. The others' noise and drift widen it."""
        levels = np.full((len(values), len(SMOOTHING)), values[0])
        for step in range(1, len(values)):
            levels[step] = levels[step - 1] + np.maximum(SMOOTHING, 1 / (step + 1)) * (values[step] - levels[step - 1])
        size = max(abs(values).mean(), abs(values[-1]))
        noise = BLIND_SPREAD**2 if self.loan.noise is None else self.loan.noise
        freedom = NOISE_WEIGHT + len(values) - 1
        squares = (((values[1:, None] - levels[:-1]) / size) ** 2).sum(axis=0) + NOISE_WEIGHT * 2 * noise
        weights = (squares / squares.min()) ** (-freedom / 2)
        weights /= weights.sum()
        steps = np.arange(self.horizon)
        variances = weights @ squares / freedom + steps * (
            weights @ (squares * SMOOTHING**2) / freedom / 2 + self.loan.drift
        )
        half_width = stdtrit(freedom, 0.975) * size * np.sqrt(variances)
        mean = np.full(self.horizon, levels[-1] @ weights)
        return Path(mean, mean - half_width, mean + half_width, levels[:-1] @ weights, "a new series' level")

    def restore(self, path: Path) -> Path:
        """With the borrowed seasons and the doubt about them. The regressors' coming values are still to be applied."""
        fitted = path.fitted * self._past[len(self._past) - len(path.fitted) :]
        if not self.loan.seasons:
            return Path(path.mean, path.low, path.high, fitted, path.form)
        mean = path.mean * self._coming
        doubt = NORMAL_95 * path.mean * np.sqrt(self.loan.variances[: self.horizon])
        below, above = np.hypot(self._coming * np.array([path.mean - path.low, path.high - path.mean]), doubt)
        return Path(mean, mean - below, mean + above, fitted, ", ".join(filter(None, [path.form, "borrowed season"])))
