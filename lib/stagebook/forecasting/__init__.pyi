from .arima import Arima as Arima, Statsmodels as Statsmodels
from .baselines import Drift as Drift, Naive as Naive, SeasonalNaive as SeasonalNaive
from .columns import SeriesColumns as SeriesColumns, assign_columns as assign_columns
from .evaluation.backtesting import (
    backtest as backtest,
    rolling_origins as rolling_origins,
    sealed_windows as sealed_windows,
)
from .evaluation.holdout import (
    ForecastEvaluation as ForecastEvaluation,
    by_series as by_series,
    by_step as by_step,
    sealed_forecasts as sealed_forecasts,
)
from .evaluation.leaderboard import rank_backtest as rank_backtest
from .evaluation.outlook import refit_forecaster as refit_forecaster
from .evaluation.residuals import diagnose_residuals as diagnose_residuals
from .exploration.checks import (
    check_ends as check_ends,
    check_series as check_series,
    describe_signs as describe_signs,
    find_missing_periods as find_missing_periods,
)
from .exploration.decomposition import decompose as decompose
from .exploration.identification import (
    autocorrelations as autocorrelations,
    estimate_arima as estimate_arima,
    regressor_effects as regressor_effects,
)
from .exploration.overview import (
    describe_series as describe_series,
    rolling_statistics as rolling_statistics,
    seasonal_plot as seasonal_plot,
)
from .exploration.stationarity import check_stationarity as check_stationarity, make_stationary as make_stationary
from .paths import Path as Path, Unsupported as Unsupported
from .preparation.rows import seal_periods as seal_periods, valid_rows as valid_rows
from .preparation.timeline import make_timeline as make_timeline
from .recipes import Combination as Combination, resolve_candidates as resolve_candidates
from .series import choose_focus as choose_focus, series_of as series_of
from .smoothing import HoltWinters as HoltWinters, Smoothing as Smoothing, Theta as Theta, Trend as Trend
