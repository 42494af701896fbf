"""The full list of what a model file may hold without being trusted.

Before adding a type, read its code for predicting: it must not call or import anything by a name that it stores.
"""

from stagebook.storage.names import model_parts

_SCALARS = (
    "builtins.bool builtins.float builtins.int builtins.str numpy.bool numpy.float32 numpy.float64 numpy.int8 "
    "numpy.int16 numpy.int32 numpy.int64 numpy.intc numpy.str_ numpy.uint8 numpy.uint32 numpy.uint64"
)
_SCIKIT_LEARN = {
    "_loss": "AbsoluteError HalfBinomialLoss HalfGammaLoss HalfMultinomialLoss HalfPoissonLoss HalfSquaredError "
    "HalfTweedieLoss IdentityLink Interval LogLink LogitLink MultinomialLogit PinballLoss",
    "calibration": "CalibratedClassifierCV _CalibratedClassifier _SigmoidCalibration",
    "cluster": "AgglomerativeClustering KMeans",
    "compose": "ColumnTransformer",
    "decomposition": "FastICA KernelPCA PCA TruncatedSVD",
    "discriminant_analysis": "LinearDiscriminantAnalysis",
    "dummy": "DummyClassifier DummyRegressor",
    "ensemble": "ExtraTreesClassifier ExtraTreesRegressor HistGradientBoostingClassifier HistGradientBoostingRegressor "
    "IsolationForest RandomForestClassifier RandomForestRegressor TreePredictor VotingClassifier _BinMapper",
    "isotonic": "IsotonicRegression",
    "linear_model": "ElasticNet HuberRegressor LogisticRegression Perceptron PoissonRegressor Ridge SGDClassifier "
    "TweedieRegressor",
    "metrics": "ChebyshevDistance64 EuclideanDistance64 ManhattanDistance64 MinkowskiDistance64",
    "mixture": "GaussianMixture",
    "naive_bayes": "GaussianNB",
    "neighbors": "BallTree KDTree KNeighborsClassifier KNeighborsRegressor",
    "neural_network": "AdamOptimizer MLPClassifier MLPRegressor SGDOptimizer",
    "pipeline": "Pipeline",
    "preprocessing": "KernelCenterer LabelBinarizer LabelEncoder MaxAbsScaler MinMaxScaler Normalizer PowerTransformer "
    "QuantileTransformer StandardScaler",
    "svm": "LinearSVC SVC SVR",
    "tree": "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor",
}
_LOSSES = (
    "CyAbsoluteError CyHalfBinomialLoss CyHalfGammaLoss CyHalfMultinomialLoss CyHalfPoissonLoss CyHalfSquaredError "
    "CyHalfTweedieLoss CyPinballLoss"
)

# By the skops loader that builds them, since some loaders call a type with arguments from the file.
ALLOWED = {
    "JsonNode": {"builtins.str"},
    "DictNode": {"builtins.dict", "sklearn.utils.Bunch"},
    "ListNode": {"builtins.list"},
    "TupleNode": {"builtins.tuple"},
    "SliceNode": {"builtins.slice"},
    "TypeNode": set(_SCALARS.split()),
    "NdArrayNode": {"numpy.ndarray", *_SCALARS.split()},
    "DTypeNode": {"numpy.dtype"},
    "RandomStateNode": {"numpy.random.mtrand.RandomState"},
    "RandomGeneratorNode": {"numpy.random._generator.Generator"},
    "TreeNode": {"sklearn.tree.Tree"},
    "LossNode": {"sklearn.linear_model.Hinge", *(f"sklearn._loss.{name}" for name in _LOSSES.split())},
    "ObjectNode": {
        *(f"stagebook.{name}" for name in model_parts()),
        *(f"sklearn.{package}.{name}" for package, names in _SCIKIT_LEARN.items() for name in names.split()),
    },
}


def listed_name(name: str) -> str:
    """A class of scikit-learn's is listed by its subpackage, without the private modules inside that."""
    parts = name.split(".")
    return f"sklearn.{parts[1]}.{parts[-1]}" if parts[0] == "sklearn" and len(parts) > 3 else name


def is_allowed(name: str, loader: str) -> bool:
    return listed_name(name) in ALLOWED.get(loader, ())


def is_listed(name: str) -> bool:
    return any(is_allowed(name, loader) for loader in ALLOWED)
