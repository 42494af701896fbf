"""Candidates that follow a level and a trend: exponential smoothing, Theta, a drift and a straight line."""

import math
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Literal

import numpy as np

from stagebook.forecasting.arma import Orders, fit_on_grid
from stagebook.forecasting.estimation.adjustments import MEDIAN_WINDOW
from stagebook.forecasting.estimation.box_cox import NOT_POSITIVE, choose_box_cox, fit_spread_level
from stagebook.forecasting.estimation.order_statistics import quantiles, running_median
from stagebook.forecasting.estimation.seasons import estimable_seasons, modelled_season, seasonally_adjust
from stagebook.forecasting.filters import FilterBank, impulse_response
from stagebook.forecasting.paths import (
    MOST_FITTED,
    NORMAL_95,
    Path,
    Unsupported,
    form_of,
    require_length,
    require_transformable,
)
from stagebook.language import N_, tr

Seasonal = Literal["auto", "additive", "multiplicative", "none"]
Trending = Literal["damped", "linear", "none"]
TREND_FORMS = {"damped": N_("damped trend"), "linear": N_("linear trend"), "none": N_("no trend")}
TREND_PARAMETERS = {"damped": 2, "linear": 1, "none": 0}

# The grid of smoothing parameters. An optimiser forecast no better on the competitions' series.
ALPHAS = (1.0, 0.93, 0.85, 0.75, 0.65, 0.55, 0.45, 0.35, 0.27, 0.2, 0.15, 0.1, 0.06, 0.03, 0.01)
BETAS = (0.0, 0.05, 0.15, 0.4)
"""As shares of alpha. With more, a short series' trend would follow its last change."""
DAMPINGS = (0.8, 0.98)
GAMMAS = (0.0, 0.15, 0.4, 0.8)
"""As shares of what alpha leaves."""

FEWEST_FOR_TREND = 10
"""A damped trend has five parameters, which fewer values would only memorise."""
FEWEST_FOR_ARMA_ERRORS = 12
"""Likewise for a line with ARMA(1,1) errors."""
DRIFT_STRETCHES = 10
"""A drift is the median change over a tenth of the history. From one period to the next, noise would drown it."""
DRIFT_ERROR = 1.6
"""A median's standard error, in interquartile ranges over root n: 0.93, and more since the changes overlap."""
WINSOR_LIMIT = 2.6
"""In median changes between periods; for normal noise, 2.5 standard deviations. Less would flatten real turns."""
STILL_SHARE = 0.3
STILL_CHANGE = 0.1
"""A series is mostly still if this share of its changes are under this share of their mean."""


@dataclass(frozen=True)
class OnAdjusted:
    """Takes the seasons out, lets `extend` forecast the rest, and puts them back.

    With a `transform`, that is done on its scale, where the season is additive.
    """

    seasonal: Seasonal = "auto"
    transform: str = field(default="none", kw_only=True)

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        """The forecast of a series that has no season."""
        raise NotImplementedError

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        require_transformable(values, self.transform)
        spread = fit_spread_level(values, seasons)
        if self.seasonal == "multiplicative" and not spread.positive:
            raise Unsupported(tr(NOT_POSITIVE))
        box_cox = choose_box_cox(values, seasons, self.transform)
        if self.seasonal == "multiplicative" and box_cox.power != 1:
            raise Unsupported(tr("a transform rules out a multiplicative season"))
        used = [] if self.seasonal == "none" else estimable_seasons(seasons, len(values))
        evident = self.seasonal == "auto" and spread.multiplicative and box_cox.power == 1
        multiplicative = evident or self.seasonal == "multiplicative"
        adjusted = seasonally_adjust(box_cox.apply(values), used, horizon, multiplicative=multiplicative)
        path = self.extend(adjusted.values[-MOST_FITTED:], horizon)
        if used:
            form = form_of(path.form, tr("multiplicative season") if multiplicative else tr("additive season"))
            path = Path(path.mean, path.low, path.high, path.fitted, form)
        return path.restored(adjusted, box_cox)


@dataclass(frozen=True)
class Smoothing(OnAdjusted):
    """Exponential smoothing, of values held near their neighbours'. Under 10 values get no trend.

    >>> from stagebook import forecasting as fc
    >>> y = sb.open_study("airline").read("cleaned")["passengers"].to_numpy()
    >>> fc.Smoothing(trend="linear").forecast(y, seasons=(12,), horizon=2).form
    'linear trend, multiplicative season'
    """

    trend: Trending = "damped"

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        require_length(values, 4)
        winsorised = _winsorised(values)
        path, _ = _smooth(winsorised, horizon, self.trend if len(values) >= FEWEST_FOR_TREND else "none")
        # What was clipped will come again, so the interval keeps it.
        clipped = values - winsorised
        return _widened(path, math.sqrt(clipped @ clipped / len(values)))


@dataclass(frozen=True)
class Theta(OnAdjusted):
    """Simple exponential smoothing, plus half of the long-run slope.

    >>> from stagebook import forecasting as fc
    >>> y = sb.open_study("airline").read("cleaned")["passengers"].to_numpy()
    >>> fc.Theta().forecast(y, seasons=(12,), horizon=2).form
    'half the slope, multiplicative season'
    """

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        require_length(values, 4)
        path, alpha = _smooth(values, horizon, "none")
        slope = _slope(values)
        drift = slope / 2 * (np.arange(horizon) + (1 - (1 - alpha) ** len(values)) / alpha)
        return Path(
            path.mean + drift, path.low + drift, path.high + drift, path.fitted + drift[0], tr("half the slope")
        )


@dataclass(frozen=True)
class MedianDrift(OnAdjusted):
    """Simple exponential smoothing around the median rate of change, which one jump or one odd period hardly moves.

    The rate is drawn towards zero by as much as chance could explain.

    >>> from stagebook import forecasting as fc
    >>> fc.MedianDrift().forecast(np.array([1.0, 2, 3, 14, 15, 16]), seasons=(), horizon=2).mean.round(6).tolist()
    [17.0, 18.0]
    """

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        require_length(values, 4)
        size = len(values)
        lag = max(size // DRIFT_STRETCHES, 1)
        lower, rate, upper = quantiles((values[lag:] - values[:-lag]) / lag, 0.25, 0.5, 0.75)
        error = DRIFT_ERROR * (upper - lower) / math.sqrt(size - lag)
        line = (rate / (1 + (error / rate) ** 2) if rate else 0) * np.arange(size + horizon)
        path, _ = _smooth(values - line[:size], horizon, "none")
        ahead = line[size:]
        path = Path(
            path.mean + ahead, path.low + ahead, path.high + ahead, path.fitted + line[:size], tr("median drift")
        )
        return _widened(path, error * np.arange(1, horizon + 1))


@dataclass(frozen=True)
class Trend(OnAdjusted):
    """The least-squares line. The latest departure from it fades at the rate that earlier ones did.

    >>> from stagebook import forecasting as fc
    >>> y = sb.open_study("airline").read("cleaned")["passengers"].to_numpy()
    >>> fc.Trend(seasonal="additive").forecast(y, seasons=(12,), horizon=2).form
    'straight line, additive season'
    """

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        require_length(values, 5)
        size = len(values)
        time = np.arange(size + horizon) - (size - 1) / 2
        line = values.sum() / size + _slope(values) * time
        fit = fit_on_grid(values - line[:size], Orders(1, 0, 1) if size >= FEWEST_FOR_ARMA_ERRORS else Orders())
        departure, error = fit.forecast(horizon)
        leverage = 1 / size + time[size:] ** 2 / (time[:size] ** 2).sum()
        error = error * np.sqrt((1 + leverage) * size / (size - 2))
        return Path.around(line[size:] + departure, error, values - fit.residuals, tr("straight line"))


@dataclass(frozen=True)
class HoltWinters:
    """Exponential smoothing whose season changes as it goes. On a `log` scale, the season is multiplicative.

    >>> from stagebook import forecasting as fc
    >>> y = sb.open_study("airline").read("cleaned")["passengers"].to_numpy()
    >>> path = fc.HoltWinters(transform="log").forecast(y, seasons=(12,), horizon=12)
    >>> int(path.mean.argmax()) + 1 in (7, 8)  # the summer peak
    True
    """

    trend: Trending = "damped"
    transform: str = "auto"

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        require_length(values, FEWEST_FOR_TREND)
        require_transformable(values, self.transform)
        box_cox = choose_box_cox(values, seasons, self.transform)
        own = modelled_season(seasons, len(values) - FEWEST_FOR_TREND)
        adjusted = seasonally_adjust(box_cox.apply(values), [season for season in seasons if season != own], horizon)
        path, _ = _smooth(adjusted.values[-MOST_FITTED:], horizon, self.trend, own)
        return path.restored(adjusted, box_cox)


def _smooth(values: np.ndarray, horizon: int, trend: Trending, season: int = 1) -> tuple[Path, float]:
    """The path, and alpha: the weight of the newest value in the level."""
    centre = values.sum() / len(values)
    centred = values - centre
    unit = math.sqrt(centred @ centred / len(values))
    if unit <= 1e-12 * abs(centre):
        return Path.around(np.full(horizon, centre), np.zeros(horizon), values, tr(TREND_FORMS["none"])), 1.0
    fit = _smoothers(trend, season).fit(centred / unit)
    carried = impulse_response(fit.ma, fit.ar, horizon + 1)  # how much of an error is still there so many steps later
    estimated = len(fit.state) + 1 + TREND_PARAMETERS[trend] + (season > 1)
    error = unit * np.sqrt(fit.squares / max(len(values) - estimated, 1) * (carried[:-1] ** 2).cumsum())
    path = Path.around(centre + unit * fit.forecast(horizon), error, values - unit * fit.errors, tr(TREND_FORMS[trend]))
    return path, carried[1]


@cache
def _smoothers(trend: Trending, season: int) -> FilterBank:
    """Exponential smoothing with additive errors at each point of the grid, as the ARIMA model that it equals."""
    alphas = ALPHAS if season == 1 else ALPHAS[::2]
    trends = [(0.0, 0.0)] if trend == "none" else product(BETAS, DAMPINGS if trend == "damped" else [1.0])
    lags = np.arange(1, season + 1 + (trend != "none"))
    models = []
    for alpha, (beta, damping), gamma in product(alphas, trends, GAMMAS if season > 1 else [0.0]):
        ar = np.convolve(Orders(D=1, season=season).differencing, [1, -damping] if damping else [1])
        carried = alpha + alpha * beta * (damping**lags).cumsum() + (1 - alpha) * gamma * (lags % season == 0)
        ma = np.convolve(ar, [1, *carried])[: len(ar)]
        if season == 1 or abs(np.roots(ma)).max() <= 1 + 1e-6:  # with a season, some would weigh old values most
            models.append((ar, ma))
    ar, ma = np.array(models).swapaxes(0, 1)
    return FilterBank(ar, ma, MOST_FITTED, stationary=False)


def _widened(path: Path, error: float | np.ndarray) -> Path:
    """By a further, independent standard error."""
    half_width = np.hypot(path.high - path.mean, NORMAL_95 * error)
    return Path(path.mean, path.mean - half_width, path.mean + half_width, path.fitted, path.form)


def _slope(values: np.ndarray) -> float:
    """Of the least-squares line."""
    time = np.arange(len(values)) - (len(values) - 1) / 2
    return time @ values / (time @ time)


def _winsorised(values: np.ndarray) -> np.ndarray:
    """Holds values near their neighbours' median, unless the series is mostly still and spikes are all it has."""
    if len(values) < FEWEST_FOR_TREND:
        return values
    changes = abs(values[1:] - values[:-1])
    small, usual = quantiles(changes, STILL_SHARE, 0.5)
    if small <= STILL_CHANGE * changes.sum() / len(changes):
        return values
    median = running_median(values, MEDIAN_WINDOW, "reflect")
    return values.clip(median - WINSOR_LIMIT * usual, median + WINSOR_LIMIT * usual)
