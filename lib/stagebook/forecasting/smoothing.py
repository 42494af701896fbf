"""Candidates that follow a level and a trend: exponential smoothing, Theta and a straight line."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.ndimage import median_filter

from stagebook.forecasting.arma import Orders, fit_arima
from stagebook.forecasting.paths import MOST_FITTED, Path, Unsupported, require, require_scale
from stagebook.forecasting.scales import NOT_POSITIVE, Scale, choose_scale, measure_swings
from stagebook.forecasting.seasons import LONG, adjust, supported

Seasonal = Literal["auto", "additive", "multiplicative", "none"]
Trending = Literal["damped", "linear", "none"]


@dataclass(frozen=True)
class OnAdjusted:
    """Takes the seasons out, lets `extend` forecast the rest, and puts them back."""

    seasonal: Seasonal = "auto"

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        raise NotImplementedError

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        swings = measure_swings(values, seasons)
        if self.seasonal == "multiplicative" and not swings.positive:
            raise Unsupported(NOT_POSITIVE)
        used = [] if self.seasonal == "none" else supported(seasons, len(values))
        multiplicative = swings.multiplicative if self.seasonal == "auto" else self.seasonal == "multiplicative"
        adjusted = adjust(values, used, horizon, multiplicative=multiplicative)
        path = self.extend(adjusted.values[-MOST_FITTED:], horizon).restored(adjusted, Scale())
        season = f", {'multiplicative' if multiplicative else 'additive'} season" if used else ""
        return replace(path, form=path.form + season)


@dataclass(frozen=True)
class Smoothing(OnAdjusted):
    """Exponential smoothing, of values held near their neighbours'. Under 10 values get no trend."""

    trend: Trending = "damped"

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        require(values, 4)
        trimmed = _trimmed(values)
        path = _smooth(trimmed, horizon, self.trend if len(values) >= 10 else "none")[0]
        spikes = 1.96 * np.sqrt(np.mean((values - trimmed) ** 2))  # they will come again, so the interval keeps them
        reach = np.hypot(path.high - path.mean, spikes)
        return replace(path, low=path.mean - reach, high=path.mean + reach)


@dataclass(frozen=True)
class Theta(OnAdjusted):
    """Simple exponential smoothing, plus half of the long-run slope."""

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        require(values, 4)
        (path, alpha), size = _smooth(values, horizon, "none"), len(values)
        drift = np.polyfit(np.arange(size), values, 1)[0] / 2 * (np.arange(horizon) + (1 - (1 - alpha) ** size) / alpha)
        return Path(path.mean + drift, path.low + drift, path.high + drift, path.fitted + drift[0], "half the slope")


@dataclass(frozen=True)
class Trend(OnAdjusted):
    """The least-squares line. The latest departure from it fades at the rate that earlier ones did."""

    def extend(self, values: np.ndarray, horizon: int) -> Path:
        require(values, 5)
        size = len(values)
        time = np.arange(size + horizon) - (size - 1) / 2
        line = np.polyval(np.polyfit(time[:size], values, 1), time)
        fit = fit_arima(values - line[:size], Orders(1, 0, 1) if size >= 12 else Orders())
        departure, error = fit.forecast(horizon)
        leverage = 1 / size + time[size:] ** 2 / (time[:size] ** 2).sum()
        error = error * np.sqrt((1 + leverage) * size / (size - 2))
        return Path.around(line[size:] + departure, error, values - fit.residuals, "straight line")


@dataclass(frozen=True)
class HoltWinters:
    """Exponential smoothing whose season changes as it goes. On a `log` scale, the season is multiplicative."""

    trend: Trending = "damped"
    transform: str = "auto"

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        own = seasons[0] if seasons and seasons[0] <= LONG and len(values) >= 2 * seasons[0] + 10 else None
        require(values, 10)
        require_scale(values, self.transform)
        scale = choose_scale(values, seasons, self.transform)
        adjusted = adjust(scale.apply(values), [season for season in seasons if season != own], horizon)
        path = _smooth(adjusted.values[-MOST_FITTED:], horizon, self.trend, own)[0]
        return path.restored(adjusted, scale)


def _smooth(values: np.ndarray, horizon: int, trend: Trending, season: int | None = None) -> tuple[Path, float]:
    """The path, and the weight of the newest value in the level."""
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    centre, unit = values.mean(), values.std()
    if unit <= 1e-12 * abs(centre):
        return Path.around(np.full(horizon, centre), np.zeros(horizon), values, "no trend"), 1.0
    shape: dict[str, Any] = {"trend": None if trend == "none" else "add", "damped_trend": trend == "damped"}
    if season:
        shape |= {"seasonal": "add", "seasonal_periods": season, "initialization_method": "heuristic"}
    fit, steps = ETSModel((values - centre) / unit, **shape).fit(disp=False), np.arange(1, horizon)
    carried = np.full(len(steps), fit.alpha)  # how much of an error is still there so many steps later
    if trend != "none":
        carried += fit.beta * np.cumsum((fit.phi if trend == "damped" else 1.0) ** steps)
    if season:
        carried += fit.gamma * (steps % season == 0)
    error = np.sqrt(fit.sse / max(len(values) - fit.model.k_params, 1) * np.cumsum(np.r_[1, carried**2]))
    form = f"{'no' if trend == 'none' else trend} trend"
    return Path.around(
        centre + unit * fit.forecast(horizon), unit * error, centre + unit * fit.fittedvalues, form
    ), fit.alpha


def _trimmed(values: np.ndarray) -> np.ndarray:
    """Holds values near their neighbours' median, unless the series is mostly still and spikes are all it has."""
    changes = abs(np.diff(values))
    if len(values) < 10 or np.quantile(changes, 0.3) <= 0.1 * changes.mean():
        return values
    middle, reach = median_filter(values, 7, mode="mirror"), 2.6 * np.median(changes)
    return np.clip(values, middle - reach, middle + reach)
