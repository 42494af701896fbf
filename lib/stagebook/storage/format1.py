"""Files of format 1, which name each class by the module that it lay in at the time."""

from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any

from stagebook.storage.names import homes

STABLE_NAMES = {
    "stagebook.anomaly.detectors.LargestValue": "LargestValue",
    "stagebook.anomaly.detectors.NeighbourDistance": "NeighbourDistance",
    "stagebook.anomaly.detectors.Reconstruction": "Reconstruction",
    "stagebook.anomaly.detectors.RobustCovariance": "RobustCovariance",
    "stagebook.anomaly.detectors.WiderNeighbourhood": "WiderNeighbourhood",
    "stagebook.anomaly.encoding.Encoding": "PointEncoder",
    "stagebook.anomaly.flagger.Flagger": "Flagger",
    "stagebook.anomaly.panel.Panel": "Panel",
    "stagebook.anomaly.rarity.Rarity": "Rarity",
    "stagebook.clean.imputer.Imputer": "Imputer",
    "stagebook.clean.mender.Mender": "Mender",
    "stagebook.clean.outliers.Outliers": "Outliers",
    "stagebook.clustering.clusterer.Clusterer": "Clusterer",
    "stagebook.clustering.density.DensitySplits": "DensitySplits",
    "stagebook.clustering.segmenter.Segmenter": "Segmenter",
    "stagebook.clustering.space.Space": "Space",
    "stagebook.clustering.spectral.Spectral": "Spectral",
    "stagebook.features.categories.HashedLevels": "HashingEncoder",
    "stagebook.features.categories.OneHot": "OneHot",
    "stagebook.features.categories.Ordinal": "Ordinal",
    "stagebook.features.construct.Bins": "Bins",
    "stagebook.features.construct.Formulas": "Formulas",
    "stagebook.features.construct.Interactions": "Interactions",
    "stagebook.features.dates.CalendarParts": "CalendarParts",
    "stagebook.features.extract.Extractor": "Extractor",
    "stagebook.features.extract.RidgeCovariance": "RidgeCovariance",
    "stagebook.features.numbers.Logarithm": "Logarithm",
    "stagebook.features.numbers.QuartileScaler": "QuartileScaler",
    "stagebook.features.numbers.Scaled": "Scaled",
    "stagebook.features.select.Selector": "Selector",
    "stagebook.features.target_means.TargetMeans": "GroupedTargetEncoder",
    "stagebook.features.text.HashedWords": "HashingTextEncoder",
    "stagebook.features.text.WordWeights": "TfidfEncoder",
    "stagebook.forecasting.arima.Arima": "Arima",
    "stagebook.forecasting.arima.Statsmodels": "Statsmodels",
    "stagebook.forecasting.arma.Orders": "Orders",
    "stagebook.forecasting.axis.TimeAxis": "TimeAxis",
    "stagebook.forecasting.baselines.Drift": "Drift",
    "stagebook.forecasting.baselines.Naive": "Naive",
    "stagebook.forecasting.baselines.SeasonalNaive": "SeasonalNaive",
    "stagebook.forecasting.columns.Columns": "SeriesColumns",
    "stagebook.forecasting.predictor.Forecaster": "Forecaster",
    "stagebook.forecasting.recipes.Combination": "Combination",
    "stagebook.forecasting.series.Layout": "SeriesLayout",
    "stagebook.forecasting.smoothing.HoltWinters": "HoltWinters",
    "stagebook.forecasting.smoothing.Smoothing": "Smoothing",
    "stagebook.forecasting.smoothing.Theta": "Theta",
    "stagebook.forecasting.smoothing.Trend": "Trend",
    "stagebook.geometry.recorded.AsRecorded": "AsRecorded",
    "stagebook.supervised.bands.Band": "ConformalInterval",
    "stagebook.supervised.bases.Screen": "KBestFeatures",
    "stagebook.supervised.bases.Splines": "Splines",
    "stagebook.supervised.blend.Blend": "Blend",
    "stagebook.supervised.calibration.Calibrated": "Calibrated",
    "stagebook.supervised.hints.Guide": "AdditiveScore",
    "stagebook.supervised.hints.Pairs": "PairwiseSums",
    "stagebook.supervised.kernel.KernelFeatures": "KernelFeatures",
    "stagebook.supervised.loosening.EarlyStopped": "EarlyStopping",
    "stagebook.supervised.loosening.Penalised": "RegularisationPath",
    "stagebook.supervised.packed.Packed": "Packed",
    "stagebook.supervised.packed.PackedTrees": "PackedTrees",
    "stagebook.supervised.symmetric.SymmetricBoostingClassifier": "SymmetricBoostingClassifier",
    "stagebook.supervised.symmetric.SymmetricBoostingRegressor": "SymmetricBoostingRegressor",
    "stagebook.supervised.tuning.Tuned": "Tuned",
    "stagebook.supervised.wrappers.LogTarget": "LogTarget",
    "stagebook.supervised.wrappers.Placed": "WithMetadata",
    "stagebook.supervised.wrappers.Sampled": "Sampled",
    "stagebook.supervised.wrappers.Standardised": "Standardised",
    "stagebook.table.roles.Roles": "Roles",
    "stagebook.trees.multiway.MultiwayTree": "MultiwayTree",
    "stagebook.trees.pruned.PrunedTreeClassifier": "PrunedTreeClassifier",
    "stagebook.trees.pruned.PrunedTreeRegressor": "PrunedTreeRegressor",
    "stagebook.trees.questions.Questions": "Questions",
}
RENAMED_ATTRIBUTES = {"EarlyStopping": {"pilots": "earlier_stops", "pilot_": "stop_"}}
PREDICTOR = "stagebook.supervised.predictor.Predictor"
"""It served both classification and regression. It is loaded as a plain namespace, and becomes one or the other."""


def stable_name(saved: str) -> str:
    if saved == PREDICTOR:
        return "stagebook.RegressionPredictor"  # until `upgrade` has seen which it is
    return f"stagebook.{STABLE_NAMES[saved]}" if saved in STABLE_NAMES else saved


def needs_upgrade(saved: str) -> bool:
    return saved == PREDICTOR or STABLE_NAMES.get(saved) in RENAMED_ATTRIBUTES


def upgrade(loaded: Any) -> Any:
    """The object to use in place of one that `needs_upgrade`. The objects inside it are upgraded already."""
    if not isinstance(loaded, SimpleNamespace):
        renamed = RENAMED_ATTRIBUTES[type(loaded).__name__]
        loaded.__dict__ = {renamed.get(name, name): value for name, value in vars(loaded).items()}
        return loaded
    if getattr(loaded.pipeline, "classes_", None) is not None:
        return resolve_name(homes()["ClassificationPredictor"])(loaded.pipeline, loaded.positive, loaded.threshold)
    return resolve_name(homes()["RegressionPredictor"])(loaded.pipeline, loaded.band)
