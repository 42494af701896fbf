"""The table of models, one row each. The schema, the reference, the candidates, the searches and the curves read it.

Classes and functions are given by their dotted names, so that reading the table loads no scikit-learn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from stagebook.language import NC_

FAMILIES = (
    NC_("family of models", "linear"),
    NC_("family of models", "additive"),
    NC_("family of models", "kernel"),
    NC_("family of models", "trees"),
    NC_("family of models", "other"),
    NC_("family of models", "blend"),
)
"""From the simplest to the most complex."""


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    label: str
    regression_label: str = ""
    family: str
    advice: str = ""
    classifier: str | None = None
    regressor: str | None = None
    """The classes that do the learning. A user's own estimator of such a class gets this row's `space` and `curve`."""
    relatives: tuple[str, ...] = ()
    """Further classes that get them."""
    expansions: tuple[str, ...] = ()
    """Transformers that put any linear model behind them in this row's family."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Arguments for the class."""
    deviance: str | None = None
    """The score that it is made for, if it takes only a target from 0 up. It is a default where that score fits."""
    build: str | None = None
    """The builder in `supervised.selection.catalogue` that sizes the estimator to the table, and wraps it."""
    space: Mapping[str, Any] = field(default_factory=dict)
    """What `modeling.search` tries. A class takes the settings that it has."""
    curve: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The validation curve's setting, from the simplest model to the most flexible. A class takes the one it has."""


def _log(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


# What several rows share. The ranges are judgements: wide enough to run from underfitting to overfitting.
_LINEAR: dict[str, Any] = {
    "classifier": "sklearn.linear_model.LogisticRegression",
    "regressor": "sklearn.linear_model.Ridge",
    "relatives": ("sklearn.linear_model.RidgeClassifier",),
    "space": {"C": _log(0.003, 30.0), "alpha": _log(0.01, 1000.0)},
    "curve": {"C": [0.001, 0.01, 0.1, 1, 100], "alpha": [10_000, 1000, 100, 10, 0.1]},
}
_SPARSE: dict[str, Any] = {
    "classifier": "sklearn.linear_model.LogisticRegression",
    "regressor": "sklearn.linear_model.ElasticNet",
    "build": "sparse",
    "space": _LINEAR["space"] | {"alpha": _log(0.0001, 0.3)},
    "curve": _LINEAR["curve"] | {"alpha": [0.5, 0.1, 0.01, 0.001]},
}
_TREE: dict[str, Any] = {"space": {"max_depth": [1, 2, 4, 8]}, "curve": {"max_depth": [1, 2, 4, 8]}}
_FOREST: dict[str, Any] = {
    "space": {"min_samples_leaf": [1, 3, 10, 30], "max_features": [0.15, 0.4, 0.8]},
    "curve": {"min_samples_leaf": [64, 16, 4, 1]},
}
_SYMMETRIC: dict[str, Any] = {
    "classifier": "stagebook.estimators.symmetric.SymmetricBoostingClassifier",
    "regressor": "stagebook.estimators.symmetric.SymmetricBoostingRegressor",
    "space": {"max_depth": [3, 5, 7], "max_features": [0.2, 0.6]},
    "curve": {"max_iter": [2, 8, 32, 128]},
}
_LOG_LINEAR: dict[str, Any] = {
    "family": "linear",
    "build": "log_linear",
    "space": {"alpha": _log(0.0001, 3.0)},
    "curve": {"alpha": [10, 1, 0.1, 0.01, 0.0001]},
}
_LOG_BOOSTING: dict[str, Any] = {
    "family": "trees",
    "regressor": "stagebook.estimators.symmetric.TweedieBoostingRegressor",
    "build": "guided",
    "space": _SYMMETRIC["space"],
    "curve": _SYMMETRIC["curve"],
}

# untranslated: the advice is for the manual
MODELS = {
    "linear": ModelSpec(
        label=NC_("model", "logistic regression"),
        regression_label=NC_("model", "ridge regression"),
        family="linear",
        advice="Logistic or ridge regression, with an L2 penalty: the first model to try, and the easiest to explain.",
        build="linear",
        **_LINEAR,
    ),
    "lasso": ModelSpec(
        label=NC_("model", "L1 logistic regression"),
        regression_label=NC_("model", "lasso"),
        family="linear",
        advice="The same with an L1 penalty, which sets weak effects to zero: when few of many columns matter.",
        settings={"l1_ratio": 1},
        **_SPARSE,
    ),
    "elastic_net": ModelSpec(
        label=NC_("model", "elastic net"),
        family="linear",
        advice="Both penalties: when the columns that matter come in correlated bunches.",
        settings={"l1_ratio": 0.5},
        **_SPARSE,
    ),
    "poisson": ModelSpec(
        label=NC_("model", "Poisson regression"),
        advice="Amounts from 0 up only. A linear model whose effects multiply: for counts.",
        regressor="sklearn.linear_model.PoissonRegressor",
        deviance="poisson_deviance",
        **_LOG_LINEAR,
    ),
    "tweedie": ModelSpec(
        label=NC_("model", "Tweedie regression"),
        advice="Amounts from 0 up only. The same for amounts that are often zero, such as claims.",
        regressor="sklearn.linear_model.TweedieRegressor",
        settings={"power": 1.5, "link": "log"},
        deviance="tweedie_deviance",
        **_LOG_LINEAR,
    ),
    "additive": ModelSpec(
        label=NC_("model", "additive splines"),
        family="additive",
        advice="A spline for each number, added up: when effects are nonlinear but do not interact.",
        expansions=("stagebook.estimators.splines.Splines", "sklearn.preprocessing.SplineTransformer"),
        build="additive",
        **_LINEAR,
    ),
    "perceptron": ModelSpec(
        label=NC_("model", "perceptron"),
        family="linear",
        advice="Classes only. A line learned from its mistakes: for classes that a line separates.",
        classifier="sklearn.linear_model.Perceptron",
        space={"alpha": _log(1e-6, 0.01), "penalty": ["l2"]},
    ),
    "lda": ModelSpec(
        label=NC_("model", "linear discriminant"),
        family="linear",
        advice="Classes only. Linear discriminant analysis: for few rows and bell-shaped classes.",
        classifier="sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
        settings={"solver": "lsqr", "shrinkage": "auto"},
        space={"shrinkage": [0.9, 0.5, 0.1, 0.001]},
        curve={"shrinkage": [1, 0.3, 0.03, 0.001]},
    ),
    "naive_bayes": ModelSpec(
        label=NC_("model", "naive Bayes"),
        family="additive",
        advice="Classes only. Treats the features as independent: for very few rows, or text.",
        classifier="sklearn.naive_bayes.GaussianNB",
        settings={"var_smoothing": 0.01},
        space={"var_smoothing": _log(1e-6, 1.0)},
        curve={"var_smoothing": [10, 1, 0.01, 1e-6]},
    ),
    "knn": ModelSpec(
        label=NC_("model", "nearest neighbours"),
        family="kernel",
        advice="The nearest rows vote: for few columns, where similar rows have similar targets.",
        classifier="sklearn.neighbors.KNeighborsClassifier",
        regressor="sklearn.neighbors.KNeighborsRegressor",
        build="neighbours",
        space={"n_neighbors": _log(1, 40), "weights": ["uniform", "distance"]},
        curve={"n_neighbors": [27, 9, 3, 1]},
    ),
    "svm": ModelSpec(
        label=NC_("model", "support vector machine"),
        family="kernel",
        advice="A support vector machine with a radial kernel: for smooth shapes, up to about 20,000 rows.",
        classifier="sklearn.svm.SVC",
        regressor="sklearn.svm.SVR",
        build="svm",
        space={"C": _log(0.1, 100.0), "gamma": ["scale", 0.003, 0.03, 0.3]},
        curve={"C": [0.03, 0.3, 3, 30]},
    ),
    "kernel": ModelSpec(
        label=NC_("model", "kernel model"),
        family="kernel",
        advice="Kernel ridge regression with a learned distance: for smooth shapes, and for many classes.",
        classifier="stagebook.estimators.kernel_ridge.KernelRidgeClassifier",
        regressor="stagebook.estimators.kernel_ridge.KernelRidgeRegressor",
        expansions=(
            "stagebook.estimators.kernel.KernelFeatures",
            "sklearn.kernel_approximation.Nystroem",
            "sklearn.kernel_approximation.RBFSampler",
        ),
        build="kernel",
        space={"C": _log(0.1, 300.0), "alpha": _log(0.003, 10.0)},
        curve={"C": [0.01, 0.1, 1, 100], "alpha": [100, 10, 1, 0.01]},
    ),
    "cart": ModelSpec(
        label=NC_("model", "CART tree"),
        family="trees",
        advice="One binary tree, pruned by cost-complexity: when the model must be a set of rules.",
        classifier="stagebook.trees.PrunedTreeClassifier",
        regressor="stagebook.trees.PrunedTreeRegressor",
        **_TREE,
    ),
    "id3": ModelSpec(
        label=NC_("model", "ID3 tree"),
        family="trees",
        advice="Classes only. One multiway tree by information gain: for categories with few levels.",
        classifier="stagebook.trees.MultiwayTree",
        settings={"criterion": "gain"},
        **_TREE,
    ),
    "c45": ModelSpec(
        label=NC_("model", "C4.5 tree"),
        family="trees",
        advice="Classes only. One pruned multiway tree by gain ratio, which is not lured by many levels.",
        classifier="stagebook.trees.MultiwayTree",
        settings={"criterion": "gain_ratio"},
        **_TREE,
    ),
    "forest": ModelSpec(
        label=NC_("model", "random forest"),
        family="trees",
        advice="A random forest: robust, with little to tune.",
        classifier="sklearn.ensemble.RandomForestClassifier",
        regressor="sklearn.ensemble.RandomForestRegressor",
        build="forest",
        **_FOREST,
    ),
    "extra_trees": ModelSpec(
        label=NC_("model", "extra trees"),
        family="trees",
        advice="A forest with random cuts: smoother, and often better on noisy numbers.",
        classifier="sklearn.ensemble.ExtraTreesClassifier",
        regressor="sklearn.ensemble.ExtraTreesRegressor",
        build="extra_trees",
        **_FOREST,
    ),
    "boosting": ModelSpec(
        label=NC_("model", "gradient boosting"),
        family="trees",
        advice="Gradient boosting, stopped early: for many rows, or sharp thresholds.",
        classifier="sklearn.ensemble.HistGradientBoostingClassifier",
        regressor="sklearn.ensemble.HistGradientBoostingRegressor",
        build="boosting",
        space={"max_leaf_nodes": [4, 10, 31], "min_samples_leaf": [5, 20, 50]},
        curve=_SYMMETRIC["curve"],
    ),
    "symmetric": ModelSpec(
        label=NC_("model", "symmetric boosting"),
        family="trees",
        advice="Boosting of symmetric trees, by CatBoost: smoother than ordinary boosting.",
        settings={"max_depth": 5},
        build="symmetric",
        **_SYMMETRIC,
    ),
    "guided": ModelSpec(
        label=NC_("model", "guided boosting"),
        family="trees",
        advice="The same, with an additive model's score as a feature: for few or noisy rows.",
        build="guided",
        **_SYMMETRIC,
    ),
    "poisson_boosting": ModelSpec(
        label=NC_("model", "Poisson boosting"),
        advice="Amounts from 0 up only. Guided boosting whose effects multiply: for counts.",
        settings={"power": 1.0},
        deviance="poisson_deviance",
        **_LOG_BOOSTING,
    ),
    "tweedie_boosting": ModelSpec(
        label=NC_("model", "Tweedie boosting"),
        advice="Amounts from 0 up only. The same for amounts that are often zero.",
        settings={"power": 1.5},
        deviance="tweedie_deviance",
        **_LOG_BOOSTING,
    ),
    "network": ModelSpec(
        label=NC_("model", "neural network"),
        family="other",
        advice="A small neural network that is made for tables: for effects that interact, with little noise.",
        classifier="stagebook.estimators.network.NetworkClassifier",
        regressor="stagebook.estimators.network.NetworkRegressor",
        build="network",
        space={"weight_decay": _log(0.03, 3.0), "width": [32, 80, 160]},
        curve={"width": [2, 8, 32]},
    ),
    "mlp": ModelSpec(
        label=NC_("model", "multilayer perceptron"),
        family="other",
        advice="scikit-learn's plain multilayer perceptron: where its own settings are wanted.",
        classifier="sklearn.neural_network.MLPClassifier",
        regressor="sklearn.neural_network.MLPRegressor",
        settings={"hidden_layer_sizes": (96,), "learning_rate_init": 0.004, "batch_size": 128},
        build="perceptrons",
        space={"alpha": _log(0.01, 10.0), "hidden_layer_sizes": [[32], [64, 32]]},
        curve={"alpha": [30, 3, 0.3, 0.003]},
    ),
}

PLAIN_TREE = ModelSpec(
    label=NC_("model", "decision tree"),
    family="trees",
    classifier="sklearn.tree.DecisionTreeClassifier",
    regressor="sklearn.tree.DecisionTreeRegressor",
    curve=_FOREST["curve"],
)
"""Known when a user brings one. It has no name of its own, since `cart` is the same tree, pruned."""

PACKAGE_FAMILIES = {
    "sklearn.linear_model": "linear",
    "sklearn.discriminant_analysis": "linear",
    "sklearn.naive_bayes": "additive",
    "sklearn.svm": "kernel",
    "sklearn.neighbors": "kernel",
    "sklearn.kernel_ridge": "kernel",
    "sklearn.gaussian_process": "kernel",
    "sklearn.ensemble": "trees",
    "lightgbm": "trees",
    "xgboost": "trees",
    "catboost": "trees",
}
"""For an estimator whose class is in no row."""
