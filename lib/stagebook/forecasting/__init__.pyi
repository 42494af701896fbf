from .arima import Arima as Arima, Statsmodels as Statsmodels
from .backtesting import backtest as backtest, rolling_origins as rolling_origins, sealed_windows as sealed_windows
from .baselines import Drift as Drift, Naive as Naive, SeasonalNaive as SeasonalNaive
from .coefficients import estimate_arima as estimate_arima
from .columns import SeriesColumns as SeriesColumns, assign_columns as assign_columns
from .correlations import autocorrelations as autocorrelations
from .decomposition import decompose as decompose
from .effects import regressor_effects as regressor_effects
from .health import (
    check_ends as check_ends,
    check_series as check_series,
    describe_signs as describe_signs,
    find_gaps as find_gaps,
)
from .leaderboard import rank_candidates as rank_candidates
from .misses import by_series as by_series, by_step as by_step, sealed_forecasts as sealed_forecasts
from .outlook import refit as refit
from .overview import describe_series as describe_series, rolling as rolling, seasonal_plot as seasonal_plot
from .paths import Path as Path, Unsupported as Unsupported
from .recipes import Combination as Combination, resolve_candidates as resolve_candidates
from .residuals import study_residuals as study_residuals
from .scorecard import Scorecard as Scorecard
from .sealing import seal as seal
from .series import choose_focus as choose_focus, series_of as series_of
from .smoothing import HoltWinters as HoltWinters, Smoothing as Smoothing, Theta as Theta, Trend as Trend
from .stationarity import check_stationarity as check_stationarity, try_remedies as try_remedies
from .timeline import make_timeline as make_timeline
from .validity import valid_rows as valid_rows
