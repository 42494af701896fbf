"""The models that a parameter file can name, and what is worth searching in each."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neighbors, neural_network, svm
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from stagebook import trees
from stagebook.errors import InputError
from stagebook.estimators.early_stopping import EarlyStopping
from stagebook.estimators.kernel import KernelFeatures
from stagebook.estimators.nesting import innermost
from stagebook.estimators.regularisation import RegularisationPath
from stagebook.estimators.splines import KBestFeatures, Splines
from stagebook.estimators.symmetric import SymmetricBoostingClassifier, SymmetricBoostingRegressor
from stagebook.estimators.tree_features import AdditiveScore
from stagebook.estimators.tuning import Tuned, with_settings
from stagebook.estimators.wrappers import Sampled, Standardised
from stagebook.params.modeling import Candidate, Effort
from stagebook.splitting.metadata import is_classification
from stagebook.supervised.selection.sizing import tree_sizes

LASSOS = {"alpha": [0.15, 0.04, 0.01, 0.002, 0.0003]}
MOST_ROWS_FOR_SVM = 50_000


class Size(NamedTuple):
    rows: int
    trees: int


class Entry(NamedTuple):
    """How to make a model for classes and for amounts. Its label for amounts is `label` unless it has another."""

    label: str
    classes: Callable[[Size], Any]
    amounts: Callable[[Size], Any] | None = None
    label_for_amounts: str = ""


def _logistic(**settings: Any) -> RegularisationPath:
    return RegularisationPath(linear_model.LogisticRegression(max_iter=300, **settings))


def _sparse(l1_ratio: float) -> Standardised:
    return Standardised(RegularisationPath(linear_model.ElasticNet(l1_ratio=l1_ratio), LASSOS))


def _ridge(size: Size) -> RegularisationPath:
    return RegularisationPath(linear_model.Ridge(solver="lsqr" if size.rows > 80_000 else "auto"))


def _forest(kind: Any, size: Size, **settings: Any) -> Any:
    return kind(
        2 * size.trees, min_samples_leaf=2, bootstrap=True, max_samples=min(1.0, 10_000 / size.rows), **settings
    )


def _boosting(kind: Any, size: Size) -> EarlyStopping:
    leaf = max(2, min(20, size.rows // 40))
    return EarlyStopping(kind(learning_rate=0.06, max_iter=10 * size.trees, max_leaf_nodes=12, min_samples_leaf=leaf))


def _guided(kind: Any, size: Size) -> EarlyStopping:
    return EarlyStopping(make_pipeline(AdditiveScore(), kind(tree_sizes(size.rows)[1], max_iter=10 * size.trees)))


def _neighbours(kind: Any, size: Size) -> Tuned:
    return Tuned(kind(), {"n_neighbors": [k for k in (15, 1, 5, 40) if k == 1 or k <= size.rows // 4]})


def _kernel(linear: Any) -> Sampled:
    return Sampled(make_pipeline(KBestFeatures(), KernelFeatures(), linear), 30_000)


NETWORK = {"hidden_layer_sizes": (64, 32), "alpha": 1.0, "max_iter": 300}
CATALOGUE = {
    "linear": Entry("logistic regression", lambda _: _logistic(), _ridge, "ridge regression"),
    "lasso": Entry(
        "L1 logistic regression",
        lambda _: _logistic(solver="saga", l1_ratio=1, tol=1e-3),
        lambda _: _sparse(1),
        "lasso",
    ),
    "elastic_net": Entry(
        "elastic net", lambda _: _logistic(solver="saga", l1_ratio=0.5, tol=1e-3), lambda _: _sparse(0.5)
    ),
    "additive": Entry(
        "additive splines",
        lambda _: make_pipeline(Splines(), _logistic()),
        lambda size: make_pipeline(Splines(), _ridge(size)),
    ),
    "perceptron": Entry("perceptron", lambda _: linear_model.Perceptron()),
    "lda": Entry("linear discriminant", lambda _: LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")),
    "naive_bayes": Entry("naive Bayes", lambda _: GaussianNB(var_smoothing=0.01)),
    "knn": Entry(
        "nearest neighbours",
        lambda size: _neighbours(neighbors.KNeighborsClassifier, size),
        lambda size: _neighbours(neighbors.KNeighborsRegressor, size),
    ),
    "svm": Entry("support vector machine", lambda _: svm.SVC(), lambda _: Standardised(svm.SVR())),
    "kernel": Entry("kernel model", lambda _: _kernel(_logistic()), lambda size: _kernel(_ridge(size))),
    "cart": Entry("CART tree", lambda _: trees.PrunedTreeClassifier(), lambda _: trees.PrunedTreeRegressor()),
    "id3": Entry("ID3 tree", lambda _: trees.MultiwayTree(criterion="gain")),
    "c45": Entry("C4.5 tree", lambda _: trees.MultiwayTree(criterion="gain_ratio")),
    "forest": Entry(
        "random forest",
        lambda size: _forest(ensemble.RandomForestClassifier, size, max_features=0.25),
        lambda size: _forest(ensemble.RandomForestRegressor, size, max_features=0.33),
    ),
    "extra_trees": Entry(
        "extra trees",
        lambda size: _forest(ensemble.ExtraTreesClassifier, size, max_features=0.33),
        lambda size: _forest(ensemble.ExtraTreesRegressor, size, max_features=0.7),
    ),
    "boosting": Entry(
        "gradient boosting",
        lambda size: _boosting(ensemble.HistGradientBoostingClassifier, size),
        lambda size: _boosting(ensemble.HistGradientBoostingRegressor, size),
    ),
    "symmetric": Entry(
        "symmetric boosting",
        lambda size: EarlyStopping(SymmetricBoostingClassifier(max_iter=10 * size.trees)),
        lambda size: EarlyStopping(SymmetricBoostingRegressor(max_iter=10 * size.trees)),
    ),
    "guided": Entry(
        "guided boosting",
        lambda size: _guided(SymmetricBoostingClassifier, size),
        lambda size: _guided(SymmetricBoostingRegressor, size),
    ),
    "mlp": Entry(
        "multilayer perceptron",
        lambda _: neural_network.MLPClassifier(**NETWORK),
        lambda _: Standardised(neural_network.MLPRegressor(**NETWORK)),
    ),
}


def _log(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


FOREST_SPACE = {"min_samples_leaf": [1, 3, 10, 30], "max_features": [0.15, 0.4, 0.8]}
SPACES: dict[str, dict[str, Any]] = {
    "LogisticRegression": {"C": _log(0.003, 30.0)},
    "Ridge": {"alpha": _log(0.01, 1000.0)},
    "ElasticNet": {"alpha": _log(0.0001, 0.3)},
    "Perceptron": {"alpha": _log(1e-6, 0.01), "penalty": ["l2"]},
    "LinearDiscriminantAnalysis": {"shrinkage": [0.9, 0.5, 0.1, 0.001]},
    "GaussianNB": {"var_smoothing": _log(1e-6, 1.0)},
    "KNeighbors": {"n_neighbors": _log(1, 40), "weights": ["uniform", "distance"]},
    "SV": {"C": _log(0.1, 100.0), "gamma": ["scale", 0.003, 0.03, 0.3]},
    "MultiwayTree": {"max_depth": [1, 2, 4, 8]},
    "PrunedTree": {"max_depth": [1, 2, 4, 8]},
    "RandomForest": FOREST_SPACE,
    "ExtraTrees": FOREST_SPACE,
    "HistGradientBoosting": {"max_leaf_nodes": [4, 10, 31], "min_samples_leaf": [5, 20, 50]},
    "SymmetricBoosting": {"max_depth": [3, 5, 7], "max_features": [0.2, 0.6]},
    "MLP": {"alpha": _log(0.01, 10.0), "hidden_layer_sizes": [[32], [64, 32]]},
}
"""By the start of an estimator's class name."""


def usual_space(estimator: Any) -> dict[str, Any]:
    core = innermost(estimator)
    space = next((space for start, space in SPACES.items() if type(core).__name__.startswith(start)), {})
    return {key: values for key, values in space.items() if key in core.get_params()}


def named_candidates(models: Sequence[Candidate], y: pd.Series, effort: Effort) -> dict[str, Any]:
    """The candidates that `modeling.models` lists."""
    candidates: dict[str, Any] = {}
    for entry in models:
        label, estimator = _listed(entry.model, y, effort) if entry.model in CATALOGUE else _imported(entry)
        estimator = with_settings(estimator, entry.settings)
        if set(entry.settings) & {"C", "alpha", "n_neighbors"}:  # what the listed models would otherwise search
            estimator = untuned(estimator)
        if {*entry.settings, *entry.space} & {"max_iter", "early_stopping"}:
            estimator = untuned(estimator, (EarlyStopping,))
        if entry.space:
            with_settings(estimator, dict.fromkeys(entry.space))
            estimator = Tuned(untuned(estimator), entry.space)
        if (label := entry.label or label) in candidates:
            raise InputError(f'modeling.models has two candidates called "{label}". Give one a label of its own.')
        candidates[label] = estimator
    return candidates


def further_candidates(candidates: Mapping[str, Any], y: pd.Series, effort: Effort) -> dict[str, Any]:
    """For thorough effort: models unlike the usual ones, which is what a blend gains from."""
    further = {
        "extra trees": make_pipeline(KBestFeatures(), _listed("extra_trees", y, effort)[1]),
        "multilayer perceptron": Sampled(make_pipeline(KBestFeatures(), _network(y)), 50_000),
    }
    if hasattr(innermost(candidates.get("gradient boosting")), "max_leaf_nodes"):
        shape = {"max_leaf_nodes": 10, "max_features": 0.4, "min_samples_leaf": min(15, 2 + len(y) // 50)}
        further["shallow boosting"] = with_settings(candidates["gradient boosting"], shape)
    if "guided boosting" in candidates:
        symmetric = clone(innermost(candidates["guided boosting"])).set_params(max_depth=5)
        further["symmetric boosting"] = EarlyStopping(make_pipeline(KBestFeatures(), symmetric))
    return further


def _network(y: pd.Series) -> Any:
    """About the same number of steps on any table."""
    kind = neural_network.MLPClassifier if is_classification(y) else neural_network.MLPRegressor
    passes = int(np.clip(100_000 / len(y), 15, 150))
    network = kind(
        hidden_layer_sizes=(96,), alpha=300 / len(y), learning_rate_init=0.004, batch_size=128, max_iter=passes
    )
    return network if is_classification(y) else Standardised(network)


def untuned(estimator: Any, kinds: tuple[type, ...] = (Tuned, RegularisationPath)) -> Any:
    """The estimator without the layers of these kinds. It may be changed in place."""
    if isinstance(estimator, kinds):
        return untuned(vars(estimator)["estimator"], kinds)
    if hasattr(estimator, "steps"):
        estimator.steps[-1] = (estimator.steps[-1][0], untuned(estimator.steps[-1][1], kinds))
    elif innermost(estimator) is not estimator and hasattr(estimator, "estimator"):
        estimator.estimator = untuned(estimator.estimator, kinds)
    return estimator


def _listed(name: str, y: pd.Series, effort: Effort) -> tuple[str, Any]:
    entry, size = CATALOGUE[name], Size(len(y), effort.trees)
    if name == "svm" and len(y) > MOST_ROWS_FOR_SVM:
        raise InputError(f"modeling.models: svm takes hours on over {MOST_ROWS_FOR_SVM:,} rows. Use kernel instead.")
    if is_classification(y):
        return entry.label, entry.classes(size)
    if entry.amounts is None:
        raise InputError(f'modeling.models: {name} predicts classes only, but "{y.name}" holds amounts.')
    return entry.label_for_amounts or entry.label, entry.amounts(size)


def _imported(entry: Candidate) -> tuple[str, Any]:
    module, _, name = entry.model.rpartition(".")
    try:
        kind = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f'modeling.models: "{entry.model}" cannot be imported: {error}.') from error
    if not (isinstance(kind, type) and hasattr(kind, "fit") and hasattr(kind, "get_params")):
        raise InputError(f'modeling.models: "{entry.model}" is not a scikit-learn estimator.')
    try:
        return name, kind(**entry.settings)
    except TypeError as error:
        raise InputError(f"modeling.models: {error}.") from error
