"""The stable name of each class of ours that is saved, and where that class lives today.

A file says `stagebook.OneHot`. When a class moves or is renamed, change its home here, and never its stable name.
"""

from functools import cache

from stagebook.registry import tasks
from stagebook.storage import scikit_learn

SHARED_PARTS = {
    "Imputer": "stagebook.clean.imputer.Imputer",
    "Mender": "stagebook.clean.mender.Mender",
    "PandasStep": "stagebook.clean.pandas_step.PandasStep",
    "Outliers": "stagebook.clean.outliers.Outliers",
    "Blend": "stagebook.estimators.blend.Blend",
    "Calibrated": "stagebook.estimators.calibration.Calibrated",
    "Clusterer": "stagebook.estimators.clusterers.clusterer.Clusterer",
    "DensitySplits": "stagebook.estimators.clusterers.density.DensitySplits",
    "Space": "stagebook.estimators.clusterers.space.Space",
    "Spectral": "stagebook.estimators.clusterers.spectral.Spectral",
    "ConformalInterval": "stagebook.estimators.conformal.ConformalInterval",
    "PointEncoder": "stagebook.estimators.detectors.encoding.PointEncoder",
    "LargestValue": "stagebook.estimators.detectors.methods.LargestValue",
    "NeighbourDistance": "stagebook.estimators.detectors.methods.NeighbourDistance",
    "Reconstruction": "stagebook.estimators.detectors.methods.Reconstruction",
    "RobustCovariance": "stagebook.estimators.detectors.methods.RobustCovariance",
    "WiderNeighbourhood": "stagebook.estimators.detectors.methods.WiderNeighbourhood",
    "Panel": "stagebook.estimators.detectors.panel.Panel",
    "Rarity": "stagebook.estimators.detectors.rarity.Rarity",
    "EarlyStopping": "stagebook.estimators.early_stopping.EarlyStopping",
    "KernelFeatures": "stagebook.estimators.kernel.KernelFeatures",
    "KernelRidgeClassifier": "stagebook.estimators.kernel_ridge.KernelRidgeClassifier",
    "KernelRidgeRegressor": "stagebook.estimators.kernel_ridge.KernelRidgeRegressor",
    "NetworkClassifier": "stagebook.estimators.network.NetworkClassifier",
    "NetworkRegressor": "stagebook.estimators.network.NetworkRegressor",
    "NonNegative": "stagebook.estimators.wrappers.NonNegative",
    "NumberedClasses": "stagebook.estimators.wrappers.NumberedClasses",
    "Packed": "stagebook.estimators.packed.Packed",
    "PackedTrees": "stagebook.estimators.packed.PackedTrees",
    "AsRecorded": "stagebook.estimators.recorded.AsRecorded",
    "RegularisationPath": "stagebook.estimators.regularisation.RegularisationPath",
    "Route": "stagebook.estimators.routing.Route",
    "Router": "stagebook.estimators.routing.Router",
    "JoinedForecaster": "stagebook.forecasting.joined.JoinedForecaster",
    "KBestFeatures": "stagebook.estimators.splines.KBestFeatures",
    "Splines": "stagebook.estimators.splines.Splines",
    "SymmetricBoostingClassifier": "stagebook.estimators.symmetric.SymmetricBoostingClassifier",
    "SymmetricBoostingRegressor": "stagebook.estimators.symmetric.SymmetricBoostingRegressor",
    "TweedieBoostingRegressor": "stagebook.estimators.symmetric.TweedieBoostingRegressor",
    "AdditiveScore": "stagebook.estimators.tree_features.AdditiveScore",
    "PairwiseSums": "stagebook.estimators.tree_features.PairwiseSums",
    "Tuned": "stagebook.estimators.tuning.Tuned",
    "LogTarget": "stagebook.estimators.wrappers.LogTarget",
    "RelativeTarget": "stagebook.estimators.wrappers.RelativeTarget",
    "Sampled": "stagebook.estimators.wrappers.Sampled",
    "Standardised": "stagebook.estimators.wrappers.Standardised",
    "Trended": "stagebook.estimators.trend.Trended",
    "WithMetadata": "stagebook.estimators.wrappers.WithMetadata",
    "HashingEncoder": "stagebook.features.categories.HashingEncoder",
    "OneHot": "stagebook.features.categories.OneHot",
    "Ordinal": "stagebook.features.categories.Ordinal",
    "Bins": "stagebook.features.construct.Bins",
    "Formulas": "stagebook.features.construct.Formulas",
    "Interactions": "stagebook.features.construct.Interactions",
    "CalendarParts": "stagebook.features.dates.CalendarParts",
    "ElapsedTime": "stagebook.features.elapsed.ElapsedTime",
    "Extractor": "stagebook.features.extract.Extractor",
    "RidgeCovariance": "stagebook.features.extract.RidgeCovariance",
    "Logarithm": "stagebook.features.numbers.Logarithm",
    "PowerScaler": "stagebook.features.numbers.PowerScaler",
    "QuartileScaler": "stagebook.features.numbers.QuartileScaler",
    "Scaled": "stagebook.features.numbers.Scaled",
    "Selector": "stagebook.features.select.Selector",
    "GroupedTargetEncoder": "stagebook.features.target_encoding.GroupedTargetEncoder",
    "HashingTextEncoder": "stagebook.features.text.HashingTextEncoder",
    "TfidfEncoder": "stagebook.features.text.TfidfEncoder",
    "MultiwayTree": "stagebook.trees.multiway.MultiwayTree",
    "PrunedTreeClassifier": "stagebook.trees.pruned.PrunedTreeClassifier",
    "PrunedTreeRegressor": "stagebook.trees.pruned.PrunedTreeRegressor",
    "Questions": "stagebook.trees.questions.Questions",
}
STAGE_RESULTS = {
    "Arima": "stagebook.forecasting.arima.Arima",
    "Statsmodels": "stagebook.forecasting.arima.Statsmodels",
    "Orders": "stagebook.forecasting.arma.Orders",
    "Drift": "stagebook.forecasting.baselines.Drift",
    "Naive": "stagebook.forecasting.baselines.Naive",
    "SeasonalNaive": "stagebook.forecasting.baselines.SeasonalNaive",
    "Pooled": "stagebook.forecasting.pooled.model.Pooled",
    "Level": "stagebook.forecasting.relative.Level",
    "Combination": "stagebook.forecasting.recipes.Combination",
    "HoltWinters": "stagebook.forecasting.smoothing.HoltWinters",
    "Smoothing": "stagebook.forecasting.smoothing.Smoothing",
    "Mean": "stagebook.forecasting.baselines.Mean",
    "DirectRegression": "stagebook.forecasting.intraday.DirectRegression",
    "DoubleSeasonal": "stagebook.forecasting.intraday.DoubleSeasonal",
    "SmoothedRate": "stagebook.forecasting.sparse.SmoothedRate",
    "MedianDrift": "stagebook.forecasting.smoothing.MedianDrift",
    "Theta": "stagebook.forecasting.smoothing.Theta",
    "Trend": "stagebook.forecasting.smoothing.Trend",
    "Constant": "stagebook.policy.no_situation.Constant",
    "EffectLearner": "stagebook.policy.row_effects.EffectLearner",
    "Synthesizer": "stagebook.synthesis.synthesizer.Synthesizer",
    "WithEveryAction": "stagebook.policy.outcomes.WithEveryAction",
    "Roles": "stagebook.table.roles.Roles",
}
"""What stages hand on besides. A model file needs none of these."""


def model_parts() -> dict[str, str]:
    """What a model file may hold: the shared parts, and those that each task declares."""
    return SHARED_PARTS | {name: home for task in tasks().values() for name, home in task.saved.items()}


@cache
def homes() -> dict[str, str]:
    return model_parts() | STAGE_RESULTS


def stable_names() -> dict[str, str]:
    """What a file calls each class, by the class's dotted name of today."""
    return {home: f"stagebook.{name}" for name, home in homes().items()}


def home_of(saved: str) -> str:
    """The dotted name, here and today, of what a file calls `saved`."""
    module, _, name = saved.rpartition(".")
    if module == "stagebook":
        return homes().get(name, saved)
    if module.startswith("sklearn."):
        return scikit_learn.home_of(saved)
    return saved
