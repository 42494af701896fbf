"""ARIMA candidates, with given or searched orders, and any other statsmodels model."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from stagebook.forecasting.arma import Orders, fit_quickly, kpss_p_value, search_orders
from stagebook.forecasting.estimation.box_cox import choose_box_cox
from stagebook.forecasting.estimation.seasons import (
    STRONG_SEASON,
    modelled_season,
    seasonal_strength,
    seasonally_adjust,
)
from stagebook.forecasting.paths import MOST_FITTED, TOO_SHORT, Path, Unsupported, require_length, require_transformable
from stagebook.language import tr

Order = Sequence[int | None]

FEWEST_VALUES = 6
"""What one difference, one term and a drift need at the very least."""
MOST_DIFFERENCES = 2
"""The seasonal one included. Two let a trend change as it goes, and a third would extrapolate a curve."""
FEWEST_FOR_SECOND = 10
"""Fewer changes cannot show that a trend has changed."""
CLEAR_DRIFT = 1.4
"""In standard errors of the mean change. About the square root of 2, past which a term lowers the AIC."""
HIGHEST_SEARCHED: dict[str, Any] = {"p": 3, "q": 2, "P": 1, "Q": 1}
"""Higher orders cost time at every origin of a backtest, and short histories seldom support them."""


@dataclass(frozen=True)
class Arima:
    """`order` is (p, d, q), and `seasonal` (P, D, Q). An order of None is searched afresh for each history.

    Without `seasonal`, the seasons are taken out first and put back after. So are seasons of over 24 periods,
    and those of a history that is too short for seasonal terms.

    >>> from stagebook import forecasting as fc
    >>> y = sb.open_study("airline").read("cleaned")["passengers"].to_numpy()
    >>> fc.Arima((0, 1, 1), seasonal=(0, 1, 1), transform="log").forecast(y, seasons=(12,), horizon=2).form
    'ARIMA(0,1,1)(0,1,1)12, logarithm'
    """

    order: Order = (None, None, None)
    seasonal: Order | None = None
    transform: str = "auto"
    drift: bool | None = None
    """Whether a series that is differenced once keeps rising at its mean rate. None: if that rate is clear."""

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        require_length(values, FEWEST_VALUES)
        require_transformable(values, self.transform)
        box_cox = choose_box_cox(values, seasons, self.transform)
        own = modelled_season(seasons, len(values) - FEWEST_VALUES) if self.seasonal else 1
        adjusted = seasonally_adjust(box_cox.apply(values), [season for season in seasons if season != own], horizon)
        rest = adjusted.values[-MOST_FITTED:]
        orders = self._orders(rest, own)
        fit = fit_quickly(rest, orders)
        fitted = rest[orders.lost :] - fit.residuals
        return Path.around(*fit.forecast(horizon), fitted, str(orders)).restored(adjusted, box_cox)

    def _orders(self, values: np.ndarray, season: int) -> Orders:
        p, d, q = self.order
        P, D, Q = self.seasonal if self.seasonal and season > 1 else (0, 0, 0)
        plain = self._differences(values, d, D, season)
        terms = {"p": p, "q": q, "P": P, "Q": Q}
        given: dict[str, Any] = {name: order for name, order in terms.items() if order is not None}
        least = plain._replace(**given)
        most = plain._replace(**HIGHEST_SEARCHED | given)
        if not least.fits_in(len(values)):
            raise Unsupported(tr(TOO_SHORT))
        if least == most:
            return least
        start = plain._replace(p=1 - min(plain.d, 1), q=int(plain.d > 0 or not plain.D), Q=plain.D)
        return search_orders(values, start._replace(**given), least, most)

    def _differences(self, values: np.ndarray, d: int | None, D: int | None, season: int) -> Orders:
        """The differences and the constant, with no AR or MA term yet."""
        if D is None:
            D = int(seasonal_strength(values, season) > STRONG_SEASON)
        changes = Orders(d=d or 0, D=D, season=season).difference(values)
        if d is None:
            d = 0
            while (
                d + D < MOST_DIFFERENCES
                and (not d or len(changes) >= FEWEST_FOR_SECOND)
                and needs_differencing(changes)
            ):
                d, changes = d + 1, changes[1:] - changes[:-1]
        drift = d + D == 1 and (_has_drift(changes) if self.drift is None else self.drift)
        return Orders(d=d, D=D, season=season, constant=d + D == 0 or drift)


def _has_drift(changes: np.ndarray) -> bool:
    mean = changes.sum() / len(changes)
    return bool(abs(mean) > CLEAR_DRIFT * np.linalg.norm(changes - mean) / len(changes))


def needs_differencing(values: np.ndarray) -> bool:
    """Whether KPSS rejects a stable level, at 5%."""
    if abs(values - values[0]).max() <= 1e-10 * abs(values[0]):
        return False
    lags = int(3 * len(values) ** 0.5 / 13)  # as in `ndiffs` of R's forecast package
    return kpss_p_value(values, lags) < 0.05


class Statsmodels:
    """Any statsmodels model that has `get_prediction`, with its settings. It is not told the seasons.

    >>> from stagebook import forecasting as fc
    >>> from statsmodels.tsa.ar_model import AutoReg
    >>> y = sb.open_study("airline").read("cleaned")["passengers"].to_numpy()
    >>> fc.Statsmodels(AutoReg, lags=12).forecast(y, seasons=(12,), horizon=2).form
    'AutoReg'
    """

    def __init__(self, model: type, **settings: Any) -> None:
        self.model, self.settings = model, settings

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        model = self.model(pd.Series(values), **self.settings)
        fit = model.fit(disp=False) if "disp" in signature(model.fit).parameters else model.fit()
        ahead = fit.get_prediction(len(values), len(values) + horizon - 1).summary_frame(alpha=0.05).to_numpy()
        fitted = np.asarray(fit.fittedvalues)[getattr(fit, "loglikelihood_burn", 0) :]
        return Path(ahead[:, 0], ahead[:, -2], ahead[:, -1], fitted, self.model.__name__)
