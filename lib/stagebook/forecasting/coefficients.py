"""The estimates of one ARIMA model, for reading."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.forecasting.arma import ArimaFit, Orders, fit_arima
from stagebook.forecasting.paths import MOST_FITTED
from stagebook.forecasting.seasons import LONG, adjust
from stagebook.forecasting.stationarity import Remedies


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients(Result):
    """`fit` is None if the series cannot support the orders."""

    fit: ArimaFit | None
    scale: str

    def to_frame(self) -> pd.DataFrame:
        orders = self.fit.orders if self.fit else Orders()
        kinds = {"AR": orders.p, "MA": orders.q, "seasonal AR": orders.P, "seasonal MA": orders.Q}
        terms = [f"{kind} {lag + 1}" for kind, order in kinds.items() for lag in range(order)]
        return pd.DataFrame({"Estimate": self.fit.coefficients if self.fit else []}, pd.Index(terms, name="Term"))

    def sentence(self) -> str:
        if self.fit is None:
            return "The series is too short or too regular for these orders."
        scale = f", fitted to the {self.scale}{' transform' * ('Box' in self.scale)}," if self.scale else ""
        return f"{self.fit.orders}{scale} has an AIC of {self.fit.aic:,.1f}."

    def evidence(self) -> list[str]:
        return [table(self.to_frame())] if self.fit and self.fit.orders.terms else []


def estimate_arima(remedies: Remedies, order: Sequence[int], seasonal: Sequence[int] | None = None) -> Coefficients:
    """On the scale that the remedies chose. As in `Arima`, a season that has no terms is taken out first."""
    values, season = remedies.scale.apply(remedies.versions["as it is"].to_numpy()), remedies.season
    (p, d, q), (P, D, Q) = order, seasonal if seasonal and 1 < season <= LONG else (0, 0, 0)
    orders = Orders(p, d, q, P, D, Q, season, constant=d + D == 0)
    if season > 1 and P + D + Q == 0:
        values = adjust(values, [season]).values
    values = values[-MOST_FITTED:]
    varies = orders.fits_in(len(values)) and np.ptp(np.convolve(values, orders.differencing, "valid")) > 1e-9 * np.ptp(
        values
    )
    return Coefficients(fit_arima(values, orders) if varies else None, str(remedies.scale))
