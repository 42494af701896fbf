"""Makes the models of `params.models` into estimators. The default candidates and the named ones are the same.

The defaults were tuned together on some forty public tables (docs/performance.md). Each size trades
accuracy against time.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline

from stagebook.display.blocks import Html, Result, fold, grid, markup
from stagebook.display.intervals import labelled_model
from stagebook.display.words import listing, model_name
from stagebook.errors import InputError, suggest
from stagebook.estimators.early_stopping import EarlyStopping
from stagebook.estimators.nesting import innermost
from stagebook.estimators.regularisation import RegularisationPath
from stagebook.estimators.splines import KBestFeatures, Splines
from stagebook.estimators.tree_features import AdditiveScore, PairwiseSums
from stagebook.estimators.tuning import Tuned, with_settings
from stagebook.estimators.wrappers import LogTarget, RelativeTarget, Sampled, Standardised
from stagebook.language import NC_, sentences, tr
from stagebook.params.modeling import Candidate, Effort
from stagebook.params.models import MODELS, PLAIN_TREE, ModelSpec
from stagebook.scoring.deviance import fitting_deviance, has_long_tail
from stagebook.splitting.metadata import is_classification

SMALL_TABLE = 10_000
"""Under this many rows, shallower trees and half the bins are as accurate, and quicker."""
LONG_TABLE = 200_000
"""Past this many rows gradient boosting grows symmetric trees, whose rounds cost about a seventh as much."""
FULL_LEAVES = 31
"""scikit-learn's default."""
FULL_DEPTH = 6
"""CatBoost's default."""
BOOSTING_FEATURE_SHARE = 0.3
CHEAP_ROUNDS_ROWS = 2400
"""Under this many rows, boosting may take more rounds than the effort's."""
COSTLY_ROUNDS_ROWS = 100_000
"""Past this many rows, it takes fewer."""
MOST_LEARNING_RATE = 0.25
FEWEST_ROUNDS = 30
LASSO_PATH = {"alpha": [0.15, 0.04, 0.01, 0.002, 0.0003]}
"""For a target of unit variance."""
LOG_LINEAR_PATH = {"alpha": [3, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0001]}
"""For a target of mean 1."""
LOG_LABELS = {
    "additive": NC_("model", "additive splines (log)"),
    "kernel": NC_("model", "kernel model (log)"),
    "guided": NC_("model", "guided boosting (log)"),
    "network": NC_("model", "neural network (log)"),
}
"""The models that also learn the logarithm of a target with a long tail."""
MOST_CLASSES = {"guided": 4, "additive": 20, "boosting": 20}
"""These fit each class apart. With more classes they are no defaults, or at thorough effort with four times as many:
the kernel model and the network then do better in a fraction of the time."""
THOROUGH_NETWORK = {"width": 128, "members": 4}
STEPS_PER_ROW, MOST_STEPS = 0.15, 12_000
"""On a long table the network may pass over the rows about twenty times."""

# Budgets of time and memory, in training rows.
MOST_ROWS_FOR_EXACT_RIDGE = 80_000
MOST_ROWS_FOR_SVM = 50_000
MOST_ROWS_FOR_NETWORK = 50_000
MOST_ROWS_PER_TREE = 10_000
ROWS_THROUGH_NETWORK = 100_000
"""Rows times epochs, so that a network takes about as many steps on any table."""


def make_model(name: str, y: pd.Series, effort: Effort, to_set: Collection[str] = ()) -> tuple[str, Any]:
    """The label and the estimator of a model in the table. `to_set` names any settings that the caller will change."""
    if name not in MODELS:
        raise InputError(sentences(tr('"{name}" is not a model.', name=name), suggest(name, MODELS).strip()))
    spec = MODELS[name]
    if is_classification(y) and spec.classifier:
        label, path = spec.label, spec.classifier
    elif is_classification(y):
        raise InputError(
            tr('modeling.models: {name} predicts amounts only, but "{target}" holds classes.', name=name, target=y.name)
        )
    elif spec.deviance and y.min() < 0:
        raise InputError(
            tr(
                'modeling.models: {name} predicts amounts from 0 up, but "{target}" has negative values.',
                name=name,
                target=y.name,
            )
        )
    elif spec.regressor:
        label, path = spec.regression_label or spec.label, spec.regressor
    else:
        raise InputError(
            tr('modeling.models: {name} predicts classes only, but "{target}" holds amounts.', name=name, target=y.name)
        )
    core = resolve_name(path)(**spec.settings)
    return label, getattr(_Builder(y, effort, to_set), spec.build)(core) if spec.build else core


def default_candidates(y: pd.Series, effort: Effort) -> dict[str, Any]:
    """The effort's models by their labels. Where the target has a long tail, some learn its logarithm.

    For counts and for amounts that are often zero, those that are made for their deviance join them.
    """
    classes = y.nunique() / (4 if effort.thorough else 1) if is_classification(y) else 1
    names = [name for name in effort.models if classes <= MOST_CLASSES.get(name, classes)]
    if len(names) < len(effort.models):
        names.append("kernel")
    candidates = dict(make_model(name, y, effort) for name in names)
    if effort.thorough:
        candidates |= further_candidates(candidates, y, effort)
    if deviance := fitting_deviance(y):
        candidates |= dict(make_model(name, y, effort) for name, spec in MODELS.items() if spec.deviance == deviance)
    if has_long_tail(y):
        for name, logged in LOG_LABELS.items():
            if (label := MODELS[name].label) in candidates:
                candidates[logged] = LogTarget(candidates[label])
                if name != "additive" and not effort.thorough:  # too slow to fit both ways
                    del candidates[label]
    return candidates


def further_candidates(candidates: Mapping[str, Any], y: pd.Series, effort: Effort) -> dict[str, Any]:
    """For thorough effort: models unlike the usual ones, which is what a blend gains from."""
    further = dict([make_model("extra_trees", y, effort)])
    if is_classification(y) and y.nunique() > MOST_CLASSES["guided"]:
        return further
    boosting = candidates.get(MODELS["boosting"].label)
    if boosting is not None and hasattr(innermost(boosting), "max_leaf_nodes"):
        shape = {"max_leaf_nodes": 10, "max_features": 0.4, "min_samples_leaf": _leaf_rows(len(y), most=15)}
        further[NC_("model", "shallow boosting")] = with_settings(boosting, shape)
    return further | dict([make_model("symmetric", y, effort)])


def named_candidates(models: Sequence[Candidate], y: pd.Series, effort: Effort) -> dict[str, Any]:
    """The candidates that `modeling.models` lists."""
    candidates: dict[str, Any] = {}
    for entry in models:
        to_set = {*entry.settings, *entry.space}
        label, estimator = make_model(entry.model, y, effort, to_set) if entry.model in MODELS else _imported(entry)
        estimator = with_settings(estimator, entry.settings)
        if set(entry.settings) & {"C", "alpha", "n_neighbors"}:  # what the listed models would otherwise search
            estimator = untuned(estimator)
        if to_set & {"max_iter", "early_stopping"}:
            estimator = untuned(estimator, (EarlyStopping,))
        if entry.space:
            with_settings(estimator, dict.fromkeys(entry.space))
            estimator = Tuned(untuned(estimator), entry.space)
        if (label := entry.label or label) in candidates:
            raise InputError(
                tr('modeling.models has two candidates called "{label}". Give one a label of its own.', label=label)
            )
        candidates[label] = estimator
    return candidates


@dataclass(frozen=True, eq=False, repr=False)
class CandidateList(Result):
    candidates: Mapping[str, Any]

    def sentence(self) -> str:
        return tr(
            "The candidates are: {models}.", models=listing(map(model_name, self.candidates), len(self.candidates))
        )

    def evidence(self) -> list[str]:
        lines = [
            [labelled_model(label), _code(" ".join(repr(estimator).split()))]
            for label, estimator in self.candidates.items()
        ]
        listed = grid([tr("Candidate"), tr("Estimator")], lines)
        return [fold(tr("The candidates, as scikit-learn estimators"), listed, is_code=True)]


def _code(text: str) -> Html:
    return Html(f"<code>{markup(text)}</code>")


def spec_of(estimator: Any) -> ModelSpec | None:
    """The first row that knows the class of the innermost estimator, or one of its base classes."""
    core = innermost(estimator)
    for spec in (*MODELS.values(), PLAIN_TREE):
        if isinstance(core, classes_named(spec.classifier, spec.regressor, *spec.relatives)):
            return spec
    return None


@cache
def classes_named(*paths: str | None) -> tuple[type, ...]:
    return tuple(resolve_name(path) for path in paths if path)


def usual_space(estimator: Any) -> dict[str, Any]:
    spec = spec_of(estimator)
    return _applicable(spec.space, estimator) if spec else {}


def curve_setting(estimator: Any) -> tuple[str, Sequence[float]]:
    """The setting that a validation curve varies, and its values. None are known for some classes."""
    spec = spec_of(estimator)
    settings = _applicable(spec.curve, estimator) if spec else {}
    return next(iter(settings.items()), ("", []))


def _applicable(settings: Mapping[str, Any], estimator: Any) -> dict[str, Any]:
    own = innermost(estimator).get_params()
    return {key: values for key, values in settings.items() if key in own}


def untuned(estimator: Any, kinds: tuple[type, ...] = (Tuned, RegularisationPath)) -> Any:
    """The estimator without the layers of these kinds. It may be changed in place."""
    if isinstance(estimator, kinds):
        return untuned(vars(estimator)["estimator"], kinds)
    if hasattr(estimator, "steps"):
        estimator.steps[-1] = (estimator.steps[-1][0], untuned(estimator.steps[-1][1], kinds))
    elif innermost(estimator) is not estimator and hasattr(estimator, "estimator"):
        estimator.estimator = untuned(estimator.estimator, kinds)
    return estimator


def _imported(entry: Candidate) -> tuple[str, Any]:
    module, _, name = entry.model.rpartition(".")
    try:
        kind = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(
            tr('modeling.models: "{model}" cannot be imported: {error}.', model=entry.model, error=error)
        ) from error
    if not (isinstance(kind, type) and hasattr(kind, "fit") and hasattr(kind, "get_params")):
        raise InputError(tr('modeling.models: "{model}" is not a scikit-learn estimator.', model=entry.model))
    try:
        return name, kind(**entry.settings)
    except TypeError as error:
        raise InputError(tr("modeling.models: {error}.", error=error)) from error


@dataclass(frozen=True, eq=False)
class _Builder:
    """A method for each `build` in the table. It takes a new estimator of the row's class."""

    y: pd.Series
    effort: Effort
    to_set: Collection[str]

    def linear(self, core: Any) -> Any:
        if is_classifier(core):
            core.set_params(max_iter=200, tol=3e-4)
        elif len(self.y) > MOST_ROWS_FOR_EXACT_RIDGE:
            core.set_params(solver="lsqr")
        return RegularisationPath(core)

    def sparse(self, core: Any) -> Any:
        if is_classifier(core):
            return RegularisationPath(core.set_params(solver="saga", max_iter=300, tol=1e-3))
        return Standardised(RegularisationPath(core, LASSO_PATH))

    def log_linear(self, core: Any) -> Any:
        return RelativeTarget(RegularisationPath(core.set_params(max_iter=200, tol=3e-4), LOG_LINEAR_PATH))

    def additive(self, core: Any) -> Any:
        return make_pipeline(KBestFeatures(), Splines(), self.linear(core))

    def kernel(self, core: Any) -> Any:
        return make_pipeline(KBestFeatures(), core.set_params(landmarks=self.effort.landmarks))

    def neighbours(self, core: Any) -> Any:
        most = max(1, len(self.y) // 4)
        return Tuned(core, {"n_neighbors": [k for k in (15, 1, 5, 40) if k <= most]})

    def svm(self, core: Any) -> Any:
        if len(self.y) > MOST_ROWS_FOR_SVM:
            raise InputError(
                tr(
                    "modeling.models: svm takes hours on over {rows:,} rows. Use kernel instead.",
                    rows=MOST_ROWS_FOR_SVM,
                )
            )
        return _in_any_units(core)

    def forest(self, core: Any) -> Any:
        return self._bagged(core, max_features=0.25 if is_classifier(core) else 0.33)

    def extra_trees(self, core: Any) -> Any:
        return make_pipeline(KBestFeatures(), self._bagged(core, max_features=0.33 if is_classifier(core) else 0.7))

    def boosting(self, core: Any) -> Any:
        rows = len(self.y)
        core.set_params(
            max_leaf_nodes=self._tree_sizes()[0], min_samples_leaf=_leaf_rows(rows, most=8), l2_regularization=1.0
        )
        if rows < SMALL_TABLE:
            core.set_params(max_bins=127)
        elif rows > LONG_TABLE:
            symmetric = innermost(make_model("symmetric", self.y, self.effort)[1])
            if set(self.to_set) <= set(symmetric.get_params()):
                core = symmetric.set_params(max_depth=8)
        return self._stopped_early(PairwiseSums(), core)

    def symmetric(self, core: Any) -> Any:
        return self._stopped_early(core)

    def guided(self, core: Any) -> Any:
        return self._stopped_early(AdditiveScore(), core.set_params(max_depth=self._tree_sizes()[1]))

    def network(self, core: Any) -> Any:
        core.set_params(max_iter=int(np.clip(STEPS_PER_ROW * len(self.y), self.effort.steps, MOST_STEPS)))
        return make_pipeline(KBestFeatures(), core.set_params(**THOROUGH_NETWORK) if self.effort.thorough else core)

    def perceptrons(self, core: Any) -> Any:
        rows = len(self.y)
        core.set_params(alpha=300 / rows, max_iter=int(np.clip(ROWS_THROUGH_NETWORK / rows, 15, 150)))
        return Sampled(make_pipeline(KBestFeatures(), _in_any_units(core)), MOST_ROWS_FOR_NETWORK)

    def _bagged(self, core: Any, max_features: float) -> Any:
        return core.set_params(
            n_estimators=2 * self.effort.trees,
            min_samples_leaf=2,
            max_features=max_features,
            bootstrap=True,
            max_samples=min(1.0, MOST_ROWS_PER_TREE / len(self.y)),
        )

    def _stopped_early(self, *steps: Any) -> EarlyStopping:
        steps[-1].set_params(max_features=BOOSTING_FEATURE_SHARE, **boosting_limits(self.y, self.effort))
        return EarlyStopping(make_pipeline(KBestFeatures(), *steps))

    def _tree_sizes(self) -> tuple[int, int]:
        return (FULL_LEAVES, FULL_DEPTH) if self.effort.thorough else tree_sizes(len(self.y))


def _in_any_units(core: Any) -> Any:
    return core if is_classifier(core) else Standardised(core)


def _leaf_rows(rows: int, most: int) -> int:
    """`min_samples_leaf`, low enough for a tiny table to be split at all."""
    return min(most, 2 + rows // 50)


def boosting_limits(y: pd.Series, effort: Effort) -> dict[str, Any]:
    """A round grows a tree per class, and costs more on a large table: then rounds are fewer, at a higher rate.

    On a small table with few classes rounds are cheap, so up to four times as many are allowed.
    """
    class_cost = max(1, y.nunique() / 4) if is_classification(y) else 1
    row_cost = max(1, len(y) / COSTLY_ROUNDS_ROWS)
    more_rounds = min(4, max(1, CHEAP_ROUNDS_ROWS / len(y) / class_cost))
    speedup = class_cost**0.5 * row_cost**0.4  # powers under 1 share the cost between time and accuracy
    return {
        "learning_rate": round(min(MOST_LEARNING_RATE, effort.learning_rate * speedup), 3),
        "max_iter": max(FEWEST_ROUNDS, int(more_rounds * effort.rounds / speedup)),
    }


def tree_sizes(rows: int) -> tuple[int, int]:
    """The leaves of an ordinary tree and the depth of a symmetric one. On few rows, small trees do as well, sooner."""
    leaves = min(FULL_LEAVES, max(10, round(rows**0.5 / 3)))
    depth = FULL_DEPTH - 1 if rows < SMALL_TABLE else FULL_DEPTH
    return leaves, depth
