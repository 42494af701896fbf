"""Candidates that follow a level and a trend: exponential smoothing, Theta and a straight line."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.ndimage import median_filter

from stagebook.forecasting.arma import Orders, fit_arima
from stagebook.forecasting.estimation.adjustments import MEDIAN_WINDOW
from stagebook.forecasting.estimation.box_cox import NOT_POSITIVE, BoxCox, choose_box_cox, fit_spread_level
from stagebook.forecasting.estimation.seasons import estimable_seasons, modelled_season, seasonally_adjust
from stagebook.forecasting.paths import MOST_FITTED, NORMAL_95, Path, Unsupported, require_length, require_transformable

Seasonal = Literal["auto", "additive", "multiplicative", "none"]
Trending = Literal["damped", "linear", "none"]
TREND_FORMS = {"damped": "damped trend", "linear": "linear trend", "none": "no trend"}

FEWEST_FOR_TREND = 10
"""A damped trend has five parameters, which fewer values would only memorise."""
FEWEST_FOR_ARMA_ERRORS = 12
"""Likewise for a line with ARMA(1,1) errors."""
WINSOR_LIMIT = 2.6
"""In median changes between periods; for normal noise, 2.5 standard deviations. Less would flatten real turns."""
STILL_SHARE = 0.3
STILL_CHANGE = 0.1
"""A series is mostly still if this share of its changes are under this share of their mean."""


@dataclass(frozen=True)
class OnAdjusted:
    """Takes the seasons out, lets `extend` forecast the rest, and puts them back."""

    seasonal: Seasonal = "auto"

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        """The forecast of a series that has no season."""
        raise NotImplementedError

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        spread = fit_spread_level(values, seasons)
        if self.seasonal == "multiplicative" and not spread.positive:
            raise Unsupported(NOT_POSITIVE)
        used = [] if self.seasonal == "none" else estimable_seasons(seasons, len(values))
        multiplicative = spread.multiplicative if self.seasonal == "auto" else self.seasonal == "multiplicative"
        adjusted = seasonally_adjust(values, used, horizon, multiplicative=multiplicative)
        path = self.extend(adjusted.values[-MOST_FITTED:], horizon).restored(adjusted, BoxCox())
        if not used:
            return path
        form = f"{path.form}, multiplicative season" if multiplicative else f"{path.form}, additive season"
        return replace(path, form=form)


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
        clipped = NORMAL_95 * np.sqrt(np.mean((values - winsorised) ** 2))
        half_width = np.hypot(path.high - path.mean, clipped)
        return replace(path, low=path.mean - half_width, high=path.mean + half_width)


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
        slope = np.polyfit(np.arange(len(values)), values, 1)[0]
        drift = slope / 2 * (np.arange(horizon) + (1 - (1 - alpha) ** len(values)) / alpha)
        return Path(path.mean + drift, path.low + drift, path.high + drift, path.fitted + drift[0], "half the slope")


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
        line = np.polyval(np.polyfit(time[:size], values, 1), time)
        fit = fit_arima(values - line[:size], Orders(1, 0, 1) if size >= FEWEST_FOR_ARMA_ERRORS else Orders())
        departure, error = fit.forecast(horizon)
        leverage = 1 / size + time[size:] ** 2 / (time[:size] ** 2).sum()
        error = error * np.sqrt((1 + leverage) * size / (size - 2))
        return Path.around(line[size:] + departure, error, values - fit.residuals, "straight line")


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
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    centre, unit = values.mean(), values.std()
    if unit <= 1e-12 * abs(centre):
        return Path.around(np.full(horizon, centre), np.zeros(horizon), values, TREND_FORMS["none"]), 1.0
    shape: dict[str, Any] = {"trend": None if trend == "none" else "add", "damped_trend": trend == "damped"}
    if season > 1:
        shape |= {"seasonal": "add", "seasonal_periods": season, "initialization_method": "heuristic"}
    fit = ETSModel((values - centre) / unit, **shape).fit(disp=False)

    steps = np.arange(1, horizon)
    carried = np.full(len(steps), fit.alpha)  # how much of an error is still there so many steps later
    if trend != "none":
        damping = fit.phi if trend == "damped" else 1.0
        carried += fit.beta * np.cumsum(damping**steps)
    if season > 1:
        carried[steps % season == 0] += fit.gamma
    variance = fit.sse / max(len(values) - fit.model.k_params, 1)
    error = np.sqrt(variance * np.cumsum(np.r_[1, carried**2]))
    mean = centre + unit * fit.forecast(horizon)
    fitted = centre + unit * fit.fittedvalues
    return Path.around(mean, unit * error, fitted, TREND_FORMS[trend]), fit.alpha


def _winsorised(values: np.ndarray) -> np.ndarray:
    """Holds values near their neighbours' median, unless the series is mostly still and spikes are all it has."""
    changes = abs(np.diff(values))
    if len(values) < FEWEST_FOR_TREND or np.quantile(changes, STILL_SHARE) <= STILL_CHANGE * changes.mean():
        return values
    median = median_filter(values, MEDIAN_WINDOW, mode="mirror")
    limit = WINSOR_LIMIT * np.median(changes)
    return np.clip(values, median - limit, median + limit)
