"""Makes candidates ready to compete, and ranks them by how simple they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor

from stagebook.compute.fitting import packages_of, seeded
from stagebook.errors import InputError
from stagebook.estimators.blend import Blend
from stagebook.estimators.calibration import Calibrated
from stagebook.estimators.nesting import innermost, layers, takes_columns
from stagebook.estimators.trend import Trended
from stagebook.estimators.tuning import Tuned
from stagebook.estimators.wrappers import NonNegative, NumberedClasses, WithMetadata, Wrapper
from stagebook.language import tr
from stagebook.params.modeling import EFFORTS, Modeling
from stagebook.params.models import FAMILIES, MODELS, PACKAGE_FAMILIES
from stagebook.scoring.criterion import Criterion
from stagebook.scoring.deviance import POWERS
from stagebook.scoring.scorers import OwnScorer
from stagebook.splitting.metadata import has_structure, is_classification, weights_of
from stagebook.supervised.selection.catalogue import classes_named, spec_of, untuned, usual_space
from stagebook.supervised.selection.cross_validation import BASELINE

BLENDS = (Blend, VotingClassifier, VotingRegressor, StackingClassifier, StackingRegressor)


def baseline_for(y: pd.Series, metric: str = "") -> Any:
    """Ignores the features: it gives every row the classes' shares, or the mean, or the median if that is better."""
    if is_classification(y):
        return WithMetadata(DummyClassifier(strategy="prior"))
    return WithMetadata(DummyRegressor(strategy="median" if wants_median(metric) else "mean"))


def wants_median(metric: str) -> bool:
    return metric in ("mae", "mape") or "absolute" in metric


def prepare_candidates(
    candidates: Mapping[str, Any],
    y: pd.Series,
    settings: Modeling,
    criterion: Criterion,
    *,
    seed: int,
    trended: bool = False,
) -> dict[str, Any]:
    """Seeded copies of the candidates, searched, balanced and weighted as the settings ask, and the baseline.

    `trended` ones carry a steady trend on.
    """
    for label, candidate in candidates.items():
        if isinstance(candidate, type) or not (hasattr(candidate, "fit") and hasattr(candidate, "get_params")):
            raise InputError(
                tr('The candidate "{label}" is not a scikit-learn estimator, such as Ridge().', label=label)
            )
    if not candidates or BASELINE in candidates:
        raise InputError(
            tr('candidates needs at least one estimator, and none may be called "{baseline}".', baseline=BASELINE)
        )
    if is_classification(y) and all(map(is_regressor, candidates.values())):
        raise InputError(tr('"{target}" holds classes, but no candidate predicts them.', target=y.name))
    if not is_classification(y) and all(map(is_classifier, candidates.values())):
        raise InputError(tr('"{target}" holds amounts, but no candidate predicts them.', target=y.name))
    if settings.balance != "none" and not is_classification(y):
        raise InputError(tr('modeling.balance is for classes, but "{target}" holds amounts. Remove it.', target=y.name))
    prepared = {
        str(label): seeded(_wrapped(clone(candidate), y, settings, criterion, trended), seed)
        for label, candidate in candidates.items()
    }
    return prepared | {BASELINE: baseline_for(y, criterion.metric)}


def _wrapped(candidate: Any, y: pd.Series, settings: Modeling, criterion: Criterion, trended: bool) -> Any:
    space = _search_space(candidate, settings)
    candidate = untuned(candidate) if space else candidate
    if is_classifier(candidate) and "xgboost" in packages_of(innermost(candidate)):
        candidate = NumberedClasses(candidate)
    if is_classifier(candidate) and (settings.balance != "none" or not hasattr(candidate, "predict_proba")):
        candidate = Calibrated(candidate, settings.balance)
    if space:
        trials = None
        if settings.search and settings.search.method == "random":
            trials = settings.search.trials or EFFORTS[settings.effort].trials
        usual = "log_loss" if is_classification(y) else "rmse"
        metric = usual if isinstance(criterion.metric, OwnScorer) else criterion.metric  # a search saves only a name
        candidate = Tuned(candidate, space, trials, metric, criterion.positive)
        candidate.combinations()  # refuses too large a grid before any fit
    if trended and is_regressor(candidate) and not takes_columns(candidate):
        candidate = Trended(candidate)
    candidate = floored(candidate, y, settings, criterion.metric)
    needs_metadata = has_structure(y) or np.ptp(weights_of(y)) > 0
    return WithMetadata(candidate) if needs_metadata and not isinstance(candidate, Wrapper) else candidate


def floored(model: Any, y: pd.Series, settings: Modeling, metric: str = "") -> Any:
    """The model, kept from predicting below 0 where the target is an amount that is never negative."""
    if is_classification(y) or y.min() < 0 or settings.allow_negative or isinstance(model, NonNegative):
        return model
    return NonNegative(model, above_zero=metric in POWERS)


def _search_space(candidate: Any, settings: Modeling) -> dict[str, Any]:
    """The space that the parameters give it, or under `modeling.search` its usual one, less any fixed setting."""
    for entry in settings.models:
        if entry.space and entry.space == getattr(candidate, "space", None):
            return entry.space
    if not settings.search:
        return {}
    fixed = {key for entry in settings.models for key, value in entry.settings.items() if _has(candidate, key, value)}
    return {key: values for key, values in usual_space(candidate).items() if key not in fixed}


def _has(candidate: Any, key: str, value: Any) -> bool:
    return key in (own := innermost(candidate).get_params()) and own[key] == value


def was_searched(candidate: Any) -> bool:
    """By the user's wish, as opposed to the few settings that a listed model tries by itself."""
    return any(isinstance(layer, Tuned) and layer.metric is not None for layer in layers(candidate))


def family(candidate: Any) -> str:
    """A linear model behind splines is additive, and behind a kernel map it is a kernel model."""
    core = innermost(candidate)
    if isinstance(core, BLENDS):
        return "blend"
    spec = spec_of(core)
    own = spec.family if spec else _package_family(type(core))
    if own != "linear":
        return own
    steps = [step for layer in layers(candidate) for _, step in getattr(layer, "steps", [])]
    expanded = [
        spec.family for spec in MODELS.values() for step in steps if isinstance(step, classes_named(*spec.expansions))
    ]
    return max(expanded, key=FAMILIES.index, default=own)


def _package_family(kind: type) -> str:
    for base in kind.__mro__:
        for package, name in PACKAGE_FAMILIES.items():
            if f"{base.__module__}.".startswith(f"{package}."):
                return name
    return "other"


def complexity(candidate: Any) -> int:
    return FAMILIES.index(family(candidate))
