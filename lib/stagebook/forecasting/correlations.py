"""Autocorrelations, and the ARIMA orders that they suggest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.words import count
from stagebook.forecasting.arma import Orders
from stagebook.forecasting.charts import SMALL
from stagebook.forecasting.seasons import LONG
from stagebook.forecasting.stationarity import FEWEST_TESTED, Remedies

HIGHEST_ORDER = 3


@dataclass(frozen=True, eq=False, repr=False)
class Correlations(Result):
    """`acf` and `pacf` run from lag 1. Chance alone rarely takes one past `band`."""

    acf: np.ndarray
    pacf: np.ndarray
    band: float
    differences: Orders

    @property
    def orders(self) -> Orders:
        """A PACF that cuts off sooner than the ACF means AR terms, and the reverse means MA terms."""
        p, q = self._leading(self.pacf), self._leading(self.acf)
        is_ar = p < q or (p == q and self.differences.d == 0)
        orders = self.differences._replace(p=min(p, HIGHEST_ORDER) * is_ar, q=min(q, HIGHEST_ORDER) * (not is_ar))
        season = orders.season
        if 1 < season <= len(self.acf) and abs(self.acf[season - 1]) > self.band:
            return orders._replace(P=1) if self.acf[season - 1] > 0 else orders._replace(Q=1)
        return orders

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"acf": self.acf, "pacf": self.pacf}, pd.RangeIndex(1, len(self.acf) + 1, name="lag"))

    def sentence(self) -> str:
        if not len(self.acf):
            return f"Too few periods vary to read autocorrelations from, which leaves {self.orders}."
        orders = self.orders
        seasonal = f", and the ACF also at lag {orders.season}" * bool(orders.P + orders.Q)
        return (
            f"The ACF stands out for {count(self._leading(self.acf), 'opening lag')} and the PACF for "
            f"{self._leading(self.pacf)}{seasonal}. That suggests {orders}."
        )

    def evidence(self) -> list[str]:
        lines = {"ACF": self.acf, "PACF": self.pacf} if len(self.acf) else {}
        return [
            gallery(draw_lags(panel(f"{title} by lag", SMALL), one, self.band, title) for title, one in lines.items())
        ]

    def _leading(self, correlations: np.ndarray) -> int:
        return int(np.cumprod(abs(correlations) > self.band).sum())


def autocorrelations(remedies: Remedies) -> Correlations:
    """Of the version that the remedies chose."""
    from statsmodels.tsa.stattools import acf, pacf

    values, season = remedies.stationary.to_numpy(), remedies.season
    differences = Orders(d=remedies.d, D=remedies.D, season=season)
    if len(values) < FEWEST_TESTED or remedies.tests[remedies.chosen].verdict == "not tested":
        return Correlations(np.zeros(0), np.zeros(0), 1.0, differences)
    lags = min(max(20, 2 * season + 2 if season <= LONG else min(season + 2, 100)), len(values) // 2 - 1)
    return Correlations(
        acf(values, nlags=lags)[1:], pacf(values, lags, "ldb")[1:], 1.96 / len(values) ** 0.5, differences
    )


def draw_lags(ax: Axes, correlations: np.ndarray, band: float, title: str) -> Axes:
    colours = [theme.CONTRAST if abs(value) > band else theme.ACCENT for value in correlations]
    ax.axhspan(-band, band, color=theme.RULE, alpha=0.7, linewidth=0)
    ax.vlines(np.arange(1, len(correlations) + 1), 0, correlations, colours, linewidth=min(3, 120 / len(correlations)))
    ax.axhline(0, color=theme.BASELINE, linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    ax.set(xlabel="lag")
    ax.set_title(title)
    return ax
