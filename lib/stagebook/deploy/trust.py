"""The types that a model file may hold, beside those that skops itself trusts.

Saved models name these by module and class, so none may be renamed or moved without a migration.
"""

_BY_MODULE = {
    "numpy": "dtype",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.tree._tree": "Tree",
    "stagebook.clean.imputer": "Imputer",
    "stagebook.clean.mender": "Mender",
    "stagebook.clean.outliers": "Outliers",
    "stagebook.features.dates": "CalendarParts",
    "stagebook.features.text": "WordWeights",
    "stagebook.supervised.predictor": "Predictor",
    "stagebook.supervised.wrappers": "Calibrated EarlyStopped Tuned",
}
TRUSTED = frozenset(f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names.split())
