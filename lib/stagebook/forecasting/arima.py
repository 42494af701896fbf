"""ARIMA candidates, with given or searched orders, and any other statsmodels model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from stagebook.forecasting.arma import Orders, fit_arima, search_orders
from stagebook.forecasting.paths import MOST_FITTED, Path, Unsupported, require, require_scale
from stagebook.forecasting.scales import choose_scale
from stagebook.forecasting.seasons import LONG, adjust, seasonal_strength

Order = Sequence[int | None]
STRONG_SEASON = 0.5
"""A season that explains this share of the variation around the trend is differenced away."""


@dataclass(frozen=True)
class Arima:
    """`order` is (p, d, q), and `seasonal` (P, D, Q). An order of None is searched afresh for each history.

    Without `seasonal`, the seasons are taken out first and put back after. So are seasons of over 24 periods,
    and those of a history that is too short for seasonal terms.
    """

    order: Order = (None, None, None)
    seasonal: Order | None = None
    transform: str = "auto"
    drift: bool | None = None
    """Whether a series that is differenced once keeps rising at its mean rate. None: if that rate is clear."""

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        require(values, 6)
        require_scale(values, self.transform)
        scale = choose_scale(values, seasons, self.transform)
        has_own = self.seasonal and seasons and seasons[0] <= LONG and len(values) >= 2 * seasons[0] + 6
        own = seasons[0] if has_own else 1
        adjusted = adjust(scale.apply(values), [season for season in seasons if season != own], horizon)
        rest = adjusted.values[-MOST_FITTED:]
        orders = self._orders(rest, own)
        fit = fit_arima(rest, orders)
        fitted = rest[len(rest) - len(fit.residuals) :] - fit.residuals
        return Path.around(*fit.forecast(horizon), fitted, str(orders)).restored(adjusted, scale)

    def _orders(self, values: np.ndarray, season: int) -> Orders:
        (p, d, q), (P, D, Q) = self.order, self.seasonal if self.seasonal and season > 1 else (0, 0, 0)
        D = int(seasonal_strength(values, season) > STRONG_SEASON) if D is None else D
        d = int(wanders(np.convolve(values, Orders(D=D, season=season).differencing, "valid"))) if d is None else d
        plain = Orders(d=d, D=D, season=season)
        changes = np.convolve(values, plain.differencing, "valid")
        rises = abs(changes.mean()) > 1.4 * changes.std() / np.sqrt(len(changes)) if self.drift is None else self.drift
        plain = plain._replace(constant=d + D == 0 or (d + D == 1 and bool(rises)))
        given: dict[str, Any] = {
            name: order for name, order in zip("pqPQ", (p, q, P, Q), strict=True) if order is not None
        }
        least, most = plain._replace(**given), plain._replace(p=3, q=2, P=1, Q=1)._replace(**given)
        if not least.fits_in(len(values)):
            raise Unsupported("it is too short")
        start = plain._replace(p=int(d == 0), q=1, Q=D)._replace(**given)
        return (
            search_orders(values, start if start.fits_in(len(values)) else least, least, most)
            if least != most
            else least
        )


def wanders(values: np.ndarray) -> bool:
    """Whether KPSS rejects a stable level, at 5%."""
    from statsmodels.tsa.stattools import kpss

    if np.ptp(values) <= 1e-10 * abs(values).max():
        return False
    with warnings.catch_warnings(action="ignore"):  # that the p-value is off the end of its table
        return kpss(values, nlags=int(3 * np.sqrt(len(values)) / 13), result_object=True).pvalue < 0.05


class Statsmodels:
    """Any statsmodels model that has `get_prediction`, as in `Statsmodels(UnobservedComponents, level="lltrend")`."""

    def __init__(self, model: type, **settings: Any) -> None:
        self.model, self.settings = model, settings

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        model = self.model(pd.Series(values), **self.settings)
        fit = model.fit(**{"disp": False} if "disp" in signature(model.fit).parameters else {})
        ahead = fit.get_prediction(len(values), len(values) + horizon - 1).summary_frame(alpha=0.05).to_numpy()
        fitted = np.asarray(fit.fittedvalues)[getattr(fit, "loglikelihood_burn", 0) :]
        return Path(ahead[:, 0], ahead[:, -2], ahead[:, -1], fitted, self.model.__name__)
