"""Makes candidates ready to compete, and ranks them by how simple they are."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor

from stagebook.errors import InputError
from stagebook.supervised.wrappers import Calibrated, innermost
from stagebook.table.places import is_classes
from stagebook.validation.fitting import seeded

BASELINE = "baseline"

FAMILIES = {
    "linear": ("sklearn.linear_model", "sklearn.discriminant_analysis"),
    "additive": ("sklearn.naive_bayes",),
    "kernel": ("sklearn.svm", "sklearn.neighbors", "sklearn.kernel_ridge", "sklearn.gaussian_process"),
    "trees": ("sklearn.tree", "sklearn.ensemble", "lightgbm", "xgboost", "catboost"),
    "other": (),
    "blend": ("sklearn.ensemble._voting", "sklearn.ensemble._stacking"),
}
"""From the simplest to the most complex, with the modules whose estimators belong to each."""

EXPANSIONS = {"SplineTransformer": "additive", "Nystroem": "kernel", "RBFSampler": "kernel"}


def baseline_for(y: pd.Series) -> Any:
    """Ignores the features: it gives every row the classes' shares, or the mean."""
    return DummyClassifier(strategy="prior") if is_classes(y) else DummyRegressor()


def line_up(candidates: Mapping[str, Any], y: pd.Series, *, seed: int) -> dict[str, Any]:
    """Seeded copies of the candidates, each able to give what the task needs, and the baseline."""
    entrants = {}
    for label, candidate in candidates.items():
        if isinstance(candidate, type) or not (hasattr(candidate, "fit") and hasattr(candidate, "get_params")):
            raise InputError(f'The candidate "{label}" is not a scikit-learn estimator, such as Ridge().')
        if is_classes(y) and is_classifier(candidate) and not hasattr(candidate, "predict_proba"):
            candidate = Calibrated(candidate)
        entrants[str(label)] = seeded(candidate, seed)
    if not entrants or BASELINE in entrants:
        raise InputError(f'candidates needs at least one estimator, and none may be called "{BASELINE}".')
    if all(map(is_regressor if is_classes(y) else is_classifier, entrants.values())):
        raise InputError(
            f"The target holds {'classes' if is_classes(y) else 'amounts'}, but no candidate predicts them."
        )
    return entrants | {BASELINE: baseline_for(y)}


def family(candidate: Any) -> str:
    """A linear model behind splines is additive, and behind a kernel map it is a kernel model."""
    modules = [kind.__module__ for kind in type(innermost(candidate)).__mro__]
    matches = (name for module in modules for name in reversed(FAMILIES) if module.startswith(FAMILIES[name]))
    found = next(matches, "other")
    parts = {type(part).__name__ for part in candidate.get_params().values()}
    return next((name for part, name in EXPANSIONS.items() if found == "linear" and part in parts), found)


def complexity(candidate: Any) -> int:
    return list(FAMILIES).index(family(candidate))
