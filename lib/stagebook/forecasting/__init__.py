"""Forecasting: from dated rows to evenly spaced series, a backtested choice of model, and the periods ahead."""

from stagebook.forecasting.arima import Arima, Statsmodels
from stagebook.forecasting.backtesting import backtest, rolling_origins, sealed_windows
from stagebook.forecasting.baselines import Drift, Naive, SeasonalNaive
from stagebook.forecasting.coefficients import estimate_arima
from stagebook.forecasting.columns import Columns, assign_columns
from stagebook.forecasting.correlations import autocorrelations
from stagebook.forecasting.decomposition import decompose
from stagebook.forecasting.effects import regressor_effects
from stagebook.forecasting.health import check_ends, check_series, describe_signs, find_gaps
from stagebook.forecasting.leaderboard import rank_candidates
from stagebook.forecasting.misses import by_series, by_step, sealed_forecasts
from stagebook.forecasting.outlook import refit
from stagebook.forecasting.overview import describe_series, rolling, seasonal_plot
from stagebook.forecasting.paths import Path, Unsupported
from stagebook.forecasting.recipes import Combination, line_up
from stagebook.forecasting.residuals import study_residuals
from stagebook.forecasting.scorecard import Scorecard
from stagebook.forecasting.sealing import seal
from stagebook.forecasting.series import choose_focus, series_of
from stagebook.forecasting.smoothing import HoltWinters, Smoothing, Theta, Trend
from stagebook.forecasting.stationarity import check_stationarity, try_remedies
from stagebook.forecasting.timeline import lay_out
from stagebook.forecasting.validity import valid_rows

__all__ = [
    "Arima",
    "Columns",
    "Combination",
    "Drift",
    "HoltWinters",
    "Naive",
    "Path",
    "Scorecard",
    "SeasonalNaive",
    "Smoothing",
    "Statsmodels",
    "Theta",
    "Trend",
    "Unsupported",
    "assign_columns",
    "autocorrelations",
    "backtest",
    "by_series",
    "by_step",
    "check_ends",
    "check_series",
    "check_stationarity",
    "choose_focus",
    "decompose",
    "describe_series",
    "describe_signs",
    "estimate_arima",
    "find_gaps",
    "lay_out",
    "line_up",
    "rank_candidates",
    "refit",
    "regressor_effects",
    "rolling",
    "rolling_origins",
    "seal",
    "sealed_forecasts",
    "sealed_windows",
    "seasonal_plot",
    "series_of",
    "study_residuals",
    "try_remedies",
    "valid_rows",
]
