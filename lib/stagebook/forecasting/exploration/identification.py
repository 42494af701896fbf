"""What a model of the series would hold: the ARIMA orders that its ACF suggests, their estimates, and regressors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from stagebook.display import theme
from stagebook.display.blocks import Result, table
from stagebook.display.figures import gallery, panel
from stagebook.display.words import count, number, quoted
from stagebook.forecasting.arma import ArimaFit, Orders, fit_arima
from stagebook.forecasting.charts import SMALL
from stagebook.forecasting.estimation.adjustments import estimate_effects, fill_regressors
from stagebook.forecasting.estimation.box_cox import BoxCox
from stagebook.forecasting.estimation.seasons import LONG_SEASON, seasonally_adjust
from stagebook.forecasting.exploration.stationarity import StationarityTransforms
from stagebook.forecasting.paths import MOST_FITTED, NORMAL_95
from stagebook.forecasting.series import TimeSeries

HIGHEST_ORDER = 3
"""A longer run of clear lags is a correlogram that tails off, not one that cuts off."""
FEWEST_LAGS = 20
MOST_LAGS = 100
"""A correlogram shows two short seasons or one long one, within what a small chart has room for."""
MOST_SERIES = 100
"""The regressors' effects are shown for the largest series only, since each costs a regression."""
EFFECT = "Effect per unit"
SWING = "Typical swing that it explains"


@dataclass(frozen=True, eq=False, repr=False)
class Autocorrelations(Result):
    """`acf` and `pacf` run from lag 1. Chance alone rarely takes one past `band`."""

    acf: np.ndarray
    pacf: np.ndarray
    band: float
    differences: Orders

    @property
    def orders(self) -> Orders:
        """A PACF that cuts off sooner than the ACF means AR terms, and the reverse means MA terms."""
        p, q = self._leading(self.pacf), self._leading(self.acf)
        if p < q or (p == q and self.differences.d == 0):
            orders = self.differences._replace(p=min(p, HIGHEST_ORDER))
        else:
            orders = self.differences._replace(q=min(q, HIGHEST_ORDER))
        season = orders.season
        if 1 < season <= len(self.acf) and abs(self.acf[season - 1]) > self.band:
            return orders._replace(P=1) if self.acf[season - 1] > 0 else orders._replace(Q=1)
        return orders

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"acf": self.acf, "pacf": self.pacf}, pd.RangeIndex(1, len(self.acf) + 1, name="lag"))

    def sentence(self) -> str:
        orders = self.orders
        if not len(self.acf):
            return f"Too few periods vary to read autocorrelations from, which leaves {orders}."
        acf_lags = count(self._leading(self.acf), "opening lag")
        pacf_lags = self._leading(self.pacf)
        if orders.P or orders.Q:
            return (
                f"The ACF stands out for {acf_lags} and the PACF for {pacf_lags}, and the ACF also at lag "
                f"{orders.season}. That suggests {orders}."
            )
        return f"The ACF stands out for {acf_lags} and the PACF for {pacf_lags}. That suggests {orders}."

    def evidence(self) -> list[str]:
        lines = {"ACF": self.acf, "PACF": self.pacf} if len(self.acf) else {}
        return [
            gallery(draw_lags(panel(f"{title} by lag", SMALL), one, self.band, title) for title, one in lines.items())
        ]

    def _leading(self, correlations: np.ndarray) -> int:
        """How many lags in a row, from the first, are outside the band."""
        return int(np.logical_and.accumulate(abs(correlations) > self.band).sum())


def autocorrelations(transforms: StationarityTransforms) -> Autocorrelations:
    """Of the stationary version."""
    from statsmodels.tsa.stattools import acf, pacf

    values = transforms.stationary.to_numpy()
    season = transforms.season
    differences = Orders(d=transforms.d, D=transforms.D, season=season)
    if not transforms.tests[transforms.chosen].is_tested:
        return Autocorrelations(np.zeros(0), np.zeros(0), 1.0, differences)
    wanted = 2 * season + 2 if season <= LONG_SEASON else season + 2
    lags = min(max(wanted, FEWEST_LAGS), MOST_LAGS, len(values) // 2 - 1)
    band = NORMAL_95 / len(values) ** 0.5
    return Autocorrelations(acf(values, nlags=lags)[1:], pacf(values, lags, "ldb")[1:], band, differences)


def draw_lags(ax: Axes, correlations: np.ndarray, band: float, title: str) -> Axes:
    colours = [theme.CONTRAST if abs(value) > band else theme.ACCENT for value in correlations]
    ax.axhspan(-band, band, color=theme.RULE, alpha=0.7, linewidth=0)
    ax.vlines(np.arange(1, len(correlations) + 1), 0, correlations, colours, linewidth=min(3, 120 / len(correlations)))
    ax.axhline(0, color=theme.BASELINE, linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    ax.set(xlabel="lag")
    ax.set_title(title)
    return ax


@dataclass(frozen=True, eq=False, repr=False)
class ArimaEstimates(Result):
    """`fit` is None if the series cannot support the orders."""

    fit: ArimaFit | None
    box_cox: BoxCox

    def to_frame(self) -> pd.DataFrame:
        orders = self.fit.orders if self.fit else Orders()
        kinds = {"AR": orders.p, "MA": orders.q, "seasonal AR": orders.P, "seasonal MA": orders.Q}
        terms = [f"{kind} {lag + 1}" for kind, order in kinds.items() for lag in range(order)]
        return pd.DataFrame({"Estimate": self.fit.coefficients if self.fit else []}, pd.Index(terms, name="Term"))

    def sentence(self) -> str:
        if self.fit is None:
            return "The series is too short or too regular for these orders."
        if self.box_cox.power == 1:
            return f"{self.fit.orders} has an AIC of {self.fit.aic:,.1f}."
        if self.box_cox.power == 0:
            return f"{self.fit.orders}, fitted to the logarithm, has an AIC of {self.fit.aic:,.1f}."
        return f"{self.fit.orders}, fitted to the {self.box_cox} transform, has an AIC of {self.fit.aic:,.1f}."

    def evidence(self) -> list[str]:
        return [table(self.to_frame())] if self.fit and self.fit.orders.terms else []


def estimate_arima(
    transforms: StationarityTransforms, order: Sequence[int], seasonal: Sequence[int] | None = None
) -> ArimaEstimates:
    """On the chosen Box-Cox scale. As in `Arima`, a season that has no terms is taken out first."""
    values = transforms.box_cox.apply(transforms.original.to_numpy())
    season = transforms.season
    p, d, q = order
    P, D, Q = seasonal if seasonal and 1 < season <= LONG_SEASON else (0, 0, 0)
    orders = Orders(p, d, q, P, D, Q, season, constant=d + D == 0)
    if season > 1 and P + D + Q == 0:
        values = seasonally_adjust(values, [season]).values
    values = values[-MOST_FITTED:]
    can_fit = orders.fits_in(len(values)) and np.ptp(orders.difference(values)) > 1e-9 * np.ptp(values)
    return ArimaEstimates(fit_arima(values, orders) if can_fit else None, transforms.box_cox)


@dataclass(frozen=True, eq=False, repr=False)
class RegressorEffects(Result):
    """A line per regressor term, largest first. Of many series, the median."""

    lines: pd.DataFrame
    target: str

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def sentence(self) -> str:
        effect = self.lines[EFFECT].iloc[0] if len(self.lines) else 0
        if not effect:
            return "No regressor varies over enough periods to show an effect."
        if effect > 0:
            template = "{name} matters most: each unit of it goes with {size} more of {target}, other things equal."
        else:
            template = "{name} matters most: each unit of it goes with {size} less of {target}, other things equal."
        return template.format(name=quoted(self.lines.index[0]), size=number(abs(effect)), target=quoted(self.target))

    def evidence(self) -> list[str]:
        return [table(self.lines, most=20)]


def regressor_effects(series: Sequence[TimeSeries]) -> RegressorEffects:
    layout = series[0].layout
    effects, swings = [], []
    for one in sorted(series, key=lambda one: -one.volume)[:MOST_SERIES]:
        recent = one.recent()
        regressors = fill_regressors(recent.regressors)
        effect = estimate_effects(recent.filled(), regressors, layout.seasons)
        effects.append(effect)
        swings.append(abs(effect) * regressors.std(axis=0))
    medians = {EFFECT: np.median(effects, axis=0), SWING: np.median(swings, axis=0)}
    frame = pd.DataFrame(medians, pd.Index(layout.columns.terms, name="Regressor"))
    return RegressorEffects(frame.sort_values(SWING, ascending=False, kind="stable"), layout.columns.target)
