from .arima import Arima as Arima, Statsmodels as Statsmodels
from .baselines import Drift as Drift, Mean as Mean, Naive as Naive, SeasonalNaive as SeasonalNaive
from .exploration.stationarity import Stationarity as Stationarity
from .intraday import DirectRegression as DirectRegression, DoubleSeasonal as DoubleSeasonal
from .paths import Path as Path, Unsupported as Unsupported
from .pooled.model import Pooled as Pooled
from .recipes import Combination as Combination
from .smoothing import (
    HoltWinters as HoltWinters,
    MedianDrift as MedianDrift,
    Smoothing as Smoothing,
    Theta as Theta,
    Trend as Trend,
)
from .sparse import SmoothedRate as SmoothedRate
