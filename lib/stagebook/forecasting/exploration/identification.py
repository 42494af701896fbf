"""What a model of the series would hold: the ARIMA orders that its ACF suggests, their estimates, and regressors."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from pydantic import ValidationError
from scipy.special import ndtri

from stagebook.display import theme
from stagebook.display.blocks import Note, Result, table
from stagebook.display.words import count, names, number, p_value, quoted
from stagebook.errors import InputError
from stagebook.forecasting.arma import ArimaFit, Orders, fit_arima
from stagebook.forecasting.borrowing import lend
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.estimation.box_cox import BoxCox
from stagebook.forecasting.estimation.effects import divided, is_amount, lift_factors
from stagebook.forecasting.estimation.seasons import LONG_SEASON, seasonally_adjust
from stagebook.forecasting.paths import MOST_FITTED, NORMAL_95
from stagebook.forecasting.prepared import Prepared
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.settings import Forecasting
from stagebook.language import N_, sentences, tr, trc
from stagebook.privacy.vocabulary import shown_feature

HIGHEST_ORDER = 3
"""A longer run of clear lags is a correlogram that tails off, not one that cuts off."""
FEWEST_LAGS = 20
MOST_LAGS = 100
"""A correlogram shows two short seasons or one long one, within what a small chart has room for."""
LONGEST_LAG = 30
"""statsmodels' `ARIMA` takes a time that grows with the cube of this. All suggested orders are within it."""
MOST_SERIES = 100
"""The regressors' effects are shown for the largest series only, since each costs a regression."""
EFFECT_ALARMS = 0.01
"""The chance that any regressor is said to matter when none does."""
SHORT_REGRESSION = 60
"""At this length, an effect's variance is doubled before it is tested, since the errors' autocorrelation is itself
estimated. Without that, unrelated regressors passed in 3% to 9% of simulated series of 30 to 60 periods."""
EFFECT = N_("Effect per unit")
MANY_EFFECTS = N_(
    "Each series gets its own effects, and these are the medians over {series:,} series. They multiply the level in "
    "{multiplied:,} of those, and otherwise add to it. In {borrowers:,}, an effect comes mostly from the other series."
)
RELATIVE = N_("Relative effect, %")
SWING = N_("Typical swing that it explains")


@dataclass(frozen=True, eq=False, repr=False)
class Autocorrelations(Result):
    """The orders that a correlogram suggests. `acf` and `pacf` run from lag 1, and chance rarely exceeds `band`."""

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

    @property
    def order(self) -> tuple[int, int, int]:
        """(p, d, q): the AR terms, the differences and the MA terms."""
        return self.orders[:3]

    @property
    def seasonal_order(self) -> tuple[int, int, int] | None:
        """(P, D, Q), or None if they are all zero."""
        return self.orders[3:6] if any(self.orders[3:6]) else None

    def to_frame(self) -> pd.DataFrame:
        """The ACF and PACF at each lag."""
        return pd.DataFrame({"acf": self.acf, "pacf": self.pacf}, pd.RangeIndex(1, len(self.acf) + 1, name="lag"))

    def sentence(self) -> str:
        orders = self.orders
        if not len(self.acf):
            return tr("Too few periods vary to read autocorrelations from, which leaves {orders}.", orders=orders)
        acf_lags = count(self._leading(self.acf), "opening lag")
        pacf_lags = self._leading(self.pacf)
        if orders.P or orders.Q:
            return tr(
                "The ACF stands out for {acf_lags} and the PACF for {pacf_lags}, and the ACF also at lag {season}. "
                "That suggests {orders}.",
                acf_lags=acf_lags,
                pacf_lags=pacf_lags,
                season=orders.season,
                orders=orders,
            )
        return tr(
            "The ACF stands out for {acf_lags} and the PACF for {pacf_lags}. That suggests {orders}.",
            acf_lags=acf_lags,
            pacf_lags=pacf_lags,
            orders=orders,
        )

    def _leading(self, correlations: np.ndarray) -> int:
        """How many lags in a row, from the first, are outside the band."""
        return int(np.logical_and.accumulate(abs(correlations) > self.band).sum())


def lags_to_read(length: int, season: int) -> int:
    wanted = 2 * season + 2 if season <= LONG_SEASON else season + 2
    return min(max(wanted, FEWEST_LAGS), MOST_LAGS, length // 2 - 1)


def autocorrelations(values: np.ndarray, lags: int, differences: Orders) -> Autocorrelations:
    from statsmodels.tsa.stattools import acf, pacf

    if not lags:
        return Autocorrelations(np.zeros(0), np.zeros(0), 1.0, differences)
    band = NORMAL_95 / len(values) ** 0.5
    return Autocorrelations(acf(values, nlags=lags)[1:], pacf(values, lags, "ldb")[1:], band, differences)


def draw_lags(ax: Axes, correlations: np.ndarray, band: float, title: str) -> Axes:
    colours = [theme.CONTRAST if abs(value) > band else theme.ACCENT for value in correlations]
    ax.axhspan(-band, band, color=theme.RULE, alpha=0.7, linewidth=0)
    ax.vlines(np.arange(1, len(correlations) + 1), 0, correlations, colours, linewidth=min(3, 120 / len(correlations)))
    ax.axhline(0, color=theme.BASELINE, linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    ax.set(xlabel=tr("lag"))
    ax.set_title(title)
    return ax


@dataclass(frozen=True, eq=False)
class ArimaDesign:
    """A series made ready for statsmodels' `ARIMA`: transformed and differenced, so that only ARMA terms are left."""

    differenced: pd.Series
    """Empty if the series cannot support the orders. If no difference is taken, its mean is."""
    _orders: Orders
    _box_cox: BoxCox

    @property
    def order(self) -> tuple[int, int, int]:
        """(p, 0, q)."""
        return self._orders.p, 0, self._orders.q

    @property
    def seasonal_order(self) -> tuple[int, int, int, int]:
        """(P, 0, Q, season), or zeros."""
        orders = self._orders
        return orders.P, 0, orders.Q, orders.season if orders.P or orders.Q else 0

    @property
    def can_fit(self) -> bool:
        """Whether there is a coefficient to estimate, and statsmodels can do it in a moment."""
        orders = self._orders
        share_a_lag = (orders.P and orders.p >= orders.season) or (orders.Q and orders.q >= orders.season)
        longest_lag = max(orders.p + orders.P * orders.season, orders.q + orders.Q * orders.season)
        return not self.differenced.empty and 0 < longest_lag <= LONGEST_LAG and not share_a_lag

    @property
    def start(self) -> np.ndarray:
        """The coefficients by the backtest's own estimator, which is several times faster."""
        return self._own_fit.coefficients

    def table(self, fit: Any) -> Note:
        """The AIC and coefficients of statsmodels' fit. With None, those of `start`, which have no standard errors."""
        if self.differenced.empty:
            return Note(tr("The series is too short or too regular for these orders."))
        if fit is None:
            lines = pd.DataFrame({tr("Estimate"): self.start}, self._terms)
            return Note(self._sentence(self._own_fit.aic), lines if len(lines) else None)
        if (tuple(fit.model.order), tuple(fit.model.seasonal_order)) != (self.order, self.seasonal_order):
            p, _, q = fit.model.order
            P, _, Q, _ = fit.model.seasonal_order
            raise InputError(
                tr(
                    "ARIMA was given other orders than those that the next stage would receive. Give it design.order "
                    "and design.seasonal_order again, and set them in the cell above:\n\n"
                    "    order, seasonal_order = {order}, {seasonal}",
                    order=(p, self._orders.d, q),
                    seasonal=(P, self._orders.D, Q),
                )
            )
        with warnings.catch_warnings(action="ignore"):  # a standard error may be undefined
            columns = {
                tr("Estimate"): fit.params,
                tr("Standard error"): fit.bse,
                tr("p-value"): fit.pvalues.map(p_value),
            }
        lines = pd.DataFrame(columns).filter(regex=r"^(ar|ma)\.", axis="index").set_axis(self._terms)
        if not fit.mle_retvals.get("converged", True):
            return Note(
                sentences(self._sentence(fit.aic), tr("The fit did not converge, so its figures are rough.")), lines
            )
        return Note(self._sentence(fit.aic), lines)

    @cached_property
    def _own_fit(self) -> ArimaFit:
        return fit_arima(self.differenced.to_numpy(), self._orders._replace(d=0, D=0, constant=False))

    @property
    def _terms(self) -> pd.Index:
        orders = self._orders
        kinds = {
            "AR {lag}": orders.p,
            "MA {lag}": orders.q,
            N_("seasonal AR {lag}"): orders.P,
            N_("seasonal MA {lag}"): orders.Q,
        }
        terms = [tr(kind, lag=lag + 1) for kind, order in kinds.items() for lag in range(order)]
        return pd.Index(terms, name=trc("ARIMA", "Term"))

    def _sentence(self, aic: float) -> str:
        if self._box_cox.power == 1:
            return tr("{orders} has an AIC of {aic:,.1f}.", orders=self._orders, aic=aic)
        if self._box_cox.power == 0:
            return tr("{orders}, fitted to the logarithm, has an AIC of {aic:,.1f}.", orders=self._orders, aic=aic)
        return tr(
            "{orders}, fitted to the {transform} transform, has an AIC of {aic:,.1f}.",
            orders=self._orders,
            transform=self._box_cox,
            aic=aic,
        )


def checked_orders(order: Any, seasonal: Any) -> dict[str, list[int] | None]:
    """As `Arima` takes them, and within the limits of the parameter file's."""
    try:
        given = Forecasting(order=order, seasonal_order=seasonal)
    except ValidationError:
        given = Forecasting()
    if given.order is None:
        raise InputError(
            tr(
                "The orders are {order} and {seasonal}, but each must be three whole numbers, with at most 12 terms "
                "and 2 differences. The seasonal one may be None, and its season is forecasting.seasons. For "
                "example:\n\n"
                "    order, seasonal_order = (0, 1, 1), (0, 1, 1)",
                order=order,
                seasonal=seasonal,
            )
        )
    return {"order": list(given.order), "seasonal": list(given.seasonal_order) if given.seasonal_order else None}


def arima_design(
    values: np.ndarray, box_cox: BoxCox, season: int, order: Sequence[int], seasonal: Sequence[int] | None
) -> ArimaDesign:
    """As in `Arima`, a season that has no terms is taken out first."""
    checked_orders(order, seasonal)
    values = box_cox.apply(values)
    p, d, q = map(int, order)
    P, D, Q = map(int, seasonal if seasonal and 1 < season <= LONG_SEASON else (0, 0, 0))
    orders = Orders(p, d, q, P, D, Q, season, constant=d + D == 0)
    if season > 1 and P + D + Q == 0:
        values = seasonally_adjust(values, [season]).values
    values = values[-MOST_FITTED:]
    if not orders.fits_in(len(values)) or np.ptp(orders.difference(values)) <= 1e-9 * abs(values).max():
        return ArimaDesign(pd.Series(dtype=float), orders, box_cox)
    differenced = pd.Series(values - values.mean() if orders.constant else orders.difference(values))
    return ArimaDesign(differenced, orders, box_cox)


@dataclass(frozen=True, eq=False, repr=False)
class RegressorEffects(Result):
    """A line per regressor term, largest first. Of many series, the median."""

    lines: pd.DataFrame
    target: str
    series: int = 1
    clear: Sequence[str] = ()
    """The terms whose effect, in the median series, is beyond chance."""
    multiplied: int = 0
    """In how many of the series an effect multiplies, rather than adds."""
    borrowers: int = 0
    """How many take an effect more from the others than from their own history."""

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def sentence(self) -> str:
        if not self.lines[EFFECT].any():
            return tr(
                "No regressor varies over enough periods, apart from the trend and the seasons, to show an effect."
            )
        name = next((term for term in self.lines.index if term in self.clear), None)
        if name is None and self.series > 1:
            return tr("In a typical series, no regressor's effect stands out from chance.")
        if name is None:
            return tr("No regressor's effect stands out from chance.")
        effect = self.lines.loc[name, EFFECT]
        if effect > 0:
            template = N_("{name} matters most: each unit of it goes with {size} more of {target}, other things equal.")
        else:
            template = N_("{name} matters most: each unit of it goes with {size} less of {target}, other things equal.")
        return tr(template, name=quoted(name), size=number(abs(effect)), target=quoted(self.target))

    def evidence(self) -> list[str]:
        shown: list[str] = [table(self.lines.rename(columns=tr).rename_axis(tr("Regressor")), most=20)]
        if self.series > 1:
            shown.append(tr(MANY_EFFECTS, series=self.series, multiplied=self.multiplied, borrowers=self.borrowers))
        elif self.multiplied:
            shown.append(tr("The effects multiply the series, so they grow with its level and its season."))
        else:
            shown.append(tr("The effects add to the series, the same at any level."))
        shown.append(tr("The table gives each effect at the series' mean and the regressor's median."))
        if idle := list(self.lines.index[self.lines[EFFECT] == 0]):
            shown.append(
                tr(
                    "No effect is learned for {regressors}: the history shows no variation there that the trend, the "
                    "seasons and the other regressors do not already hold.",
                    regressors=names(idle),
                )
            )
        return shown


def regressor_effects(series: Sequence[TimeSeries]) -> RegressorEffects:
    """The effects that a forecast from the end of these series would use."""
    columns = series[0].layout.columns
    largest = sorted(series, key=lambda one: -one.volume)[:MOST_SERIES]
    lines, ratios, multiplied, borrowers = [], [], 0, 0
    for one, loan in zip(largest, lend([(one, 1) for one in largest], series), strict=True):
        prepared = Prepared(one, 1, loan)
        linear, linear_errors, lifts, is_borrowed = prepared.relative.effects
        usual, logs, errors, _ = lifts
        regressors = fill_regressors(prepared.history.regressors)
        level = np.mean(divided(prepared.ordinary, lift_factors(lifts, regressors)[0]) - (regressors - usual) @ linear)
        step = np.minimum(np.where(np.ptp(regressors, axis=0) > 0, np.ptp(regressors, axis=0), 1), 1)
        effect = linear + level * np.expm1(logs * step) / step  # a share's whole unit lies beyond what was seen
        relative = 100 * effect / level if is_amount(prepared.values) else np.full(len(effect), np.nan)
        lines.append([effect, relative, abs(effect) * regressors.std(axis=0)])
        ratio = linear / np.fmax(linear_errors, 1e-100) + logs / np.fmax(errors, 1e-100)
        ratios.append(ratio / np.sqrt(1 + SHORT_REGRESSION / len(regressors)))
        multiplied += bool(logs.any())
        borrowers += bool(is_borrowed.any())
    terms = pd.Index(map(shown_feature, columns.terms), name="Regressor")
    frame = pd.DataFrame(np.median(lines, axis=0).T, terms, [EFFECT, RELATIVE, SWING]).dropna(axis="columns")
    clear = list(frame.index[abs(np.median(ratios, axis=0)) > -ndtri(EFFECT_ALARMS / 2 / max(len(frame), 1))])
    frame = frame.sort_values(SWING, ascending=False, kind="stable")
    return RegressorEffects(frame, columns.target, len(largest), clear, multiplied, borrowers)
