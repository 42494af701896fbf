"""Makes candidates ready to compete, and ranks them by how simple they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor

from stagebook.compute.fitting import seeded
from stagebook.errors import InputError
from stagebook.estimators.calibration import Calibrated
from stagebook.estimators.nesting import innermost, layers
from stagebook.estimators.tuning import Tuned
from stagebook.estimators.wrappers import WithMetadata, Wrapper
from stagebook.params.modeling import EFFORTS, Modeling
from stagebook.splitting.metadata import has_structure, is_classification, weights_of
from stagebook.supervised.selection.catalogue import untuned, usual_space
from stagebook.supervised.selection.criterion import Criterion
from stagebook.supervised.selection.cross_validation import BASELINE

BOOSTERS = ("lightgbm", "xgboost", "catboost")
FAMILIES = {
    "linear": ("sklearn.linear_model", "sklearn.discriminant_analysis"),
    "additive": ("sklearn.naive_bayes",),
    "kernel": ("sklearn.svm", "sklearn.neighbors", "sklearn.kernel_ridge", "sklearn.gaussian_process"),
    "trees": ("sklearn.tree", "sklearn.ensemble", "stagebook.trees", "stagebook.estimators.symmetric", *BOOSTERS),
    "other": (),
    "blend": ("sklearn.ensemble._voting", "sklearn.ensemble._stacking", "stagebook.estimators.blend"),
}
"""From the simplest to the most complex, with the modules whose estimators belong to each."""

EXPANSIONS = dict.fromkeys(("KernelFeatures", "Nystroem", "RBFSampler"), "kernel")
EXPANSIONS |= dict.fromkeys(("Splines", "SplineTransformer"), "additive")


def baseline_for(y: pd.Series, metric: str = "") -> Any:
    """Ignores the features: it gives every row the classes' shares, or the mean, or the median if that is better."""
    if is_classification(y):
        return WithMetadata(DummyClassifier(strategy="prior"))
    return WithMetadata(DummyRegressor(strategy="median" if wants_median(metric) else "mean"))


def wants_median(metric: str) -> bool:
    return metric in ("mae", "mape") or "absolute" in metric


def prepare_candidates(
    candidates: Mapping[str, Any], y: pd.Series, settings: Modeling, criterion: Criterion, *, seed: int
) -> dict[str, Any]:
    """Seeded copies of the candidates, searched, balanced and weighted as the settings ask, and the baseline."""
    for label, candidate in candidates.items():
        if isinstance(candidate, type) or not (hasattr(candidate, "fit") and hasattr(candidate, "get_params")):
            raise InputError(f'The candidate "{label}" is not a scikit-learn estimator, such as Ridge().')
    if not candidates or BASELINE in candidates:
        raise InputError(f'candidates needs at least one estimator, and none may be called "{BASELINE}".')
    if all(map(is_regressor if is_classification(y) else is_classifier, candidates.values())):
        raise InputError(
            f'"{y.name}" holds {"classes" if is_classification(y) else "amounts"}, but no candidate predicts them.'
        )
    if settings.balance != "none" and not is_classification(y):
        raise InputError(f'modeling.balance is for classes, but "{y.name}" holds amounts. Remove it.')
    entrants = {str(label): _equipped(clone(one), y, settings, criterion) for label, one in candidates.items()}
    return {label: seeded(entrant, seed) for label, entrant in entrants.items()} | {
        BASELINE: baseline_for(y, criterion.metric)
    }


def _equipped(candidate: Any, y: pd.Series, settings: Modeling, criterion: Criterion) -> Any:
    given = next((entry.space for entry in settings.models if entry.space == getattr(candidate, "space", None)), {})
    fixed = {key for entry in settings.models for key, value in entry.settings.items() if _has(candidate, key, value)}
    space = given or ({k: v for k, v in usual_space(candidate).items() if k not in fixed} if settings.search else {})
    candidate = untuned(candidate) if space else candidate
    if is_classifier(candidate) and (settings.balance != "none" or not hasattr(candidate, "predict_proba")):
        candidate = Calibrated(candidate, settings.balance)
    if space:
        random = settings.search is not None and settings.search.method == "random"
        trials = (settings.search.trials or EFFORTS[settings.effort].trials) if settings.search and random else None
        candidate = Tuned(candidate, space, trials, criterion.metric, criterion.positive)
        candidate.combinations()
    needs_places = has_structure(y) or np.ptp(weights_of(y)) > 0
    return WithMetadata(candidate) if needs_places and not isinstance(candidate, Wrapper) else candidate


def _has(candidate: Any, key: str, value: Any) -> bool:
    return key in (own := innermost(candidate).get_params()) and own[key] == value


def was_searched(candidate: Any) -> bool:
    """By the user's wish, as opposed to the few settings that a listed model tries by itself."""
    return isinstance(candidate, Tuned) and candidate.metric is not None


def family(candidate: Any) -> str:
    """A linear model behind splines is additive, and behind a kernel map it is a kernel model."""
    modules = [kind.__module__ for kind in type(innermost(candidate)).__mro__]
    matches = (name for module in modules for name in reversed(FAMILIES) if module.startswith(FAMILIES[name]))
    found = next(matches, "other")
    parts = {type(step).__name__ for layer in layers(candidate) for _, step in getattr(layer, "steps", [])}
    return next((name for part, name in EXPANSIONS.items() if found == "linear" and part in parts), found)


def complexity(candidate: Any) -> int:
    return list(FAMILIES).index(family(candidate))
