"""Cross-validates candidates on the same folds."""

import io
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing as take

from stagebook.compute.fitting import packages_of, parts_of, quietly
from stagebook.compute.parallel import parallel_map
from stagebook.compute.rows import sample
from stagebook.errors import InputError
from stagebook.estimators.blend import Blend
from stagebook.estimators.nesting import layers, takes_columns
from stagebook.language import NC_, sentences, tr
from stagebook.scoring.outcome import Outcome, classes_of, predictions
from stagebook.splitting.folds import Fold, Folds
from stagebook.splitting.metadata import with_level
from stagebook.storage import objects

BASELINE = NC_("model", "baseline")
IN_MEMBER = " of "
"""Between a setting and the member of a blend that has it, in a key of `summary.json`."""
CELLS_AT_ONCE = 20_000_000
"""The folds whose features are held in memory together have about this many values before encoding."""
TRIAL_ROWS = 200
"""A budget of time, for finding out whether a fitted candidate can be saved."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Each candidate's out-of-fold predictions, or the reason why it has none."""

    candidates: Mapping[str, Any]
    outcomes: dict[str, Outcome]
    failures: dict[str, str]
    sweeps: dict[str, list[Any]] = field(default_factory=dict)
    """For a candidate that searches: what it tried in each fold."""
    stops: dict[str, list[Any]] = field(default_factory=dict)
    """For boosting that stops early: the rounds that helped in each fold, and on how many rows."""
    searched: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """For a search of scikit-learn's: the settings that it chose in each fold."""


class _Attempt(NamedTuple):
    predicted: Any = None
    sweep: Any = None
    stop: Any = None
    searched: Any = None
    failure: str = ""


def cross_validate(
    candidates: Mapping[str, Any], preparation: Any, X: pd.DataFrame, y: pd.Series, folds: Folds
) -> Trials:
    """In each fold, fit `preparation` once and every candidate behind it, and predict the rows left out."""
    pairs = list(folds)
    truth = y.iloc[np.concatenate([scored for _, scored in folds])]
    if folds.blend_in_training_error:
        pairs.append((np.arange(len(y)), np.arange(len(y))))
        truth = with_level(pd.concat([truth, y]), "fitted", np.arange(len(truth) + len(y)) >= len(truth))
    at_once = max(2, CELLS_AT_ONCE // (len(pairs[0][0]) * max(X.shape[1], 1)))
    batches = (pairs[start : start + at_once] for start in range(0, len(pairs), at_once))
    results = [result for batch in batches for result in _run_folds(candidates, preparation, X, y, batch)]
    trials = Trials(candidates, {}, {})
    for label in candidates:
        attempts = [result[label] for result in results]
        if causes := [attempt.failure for attempt in attempts if attempt.failure]:
            trials.failures[label] = causes[0]
            continue
        trials.outcomes[label] = Outcome(truth, np.concatenate([one.predicted for one in attempts]), classes_of(y))
        if attempts[0].sweep is not None:
            trials.sweeps[label] = [attempt.sweep for attempt in attempts]
        trials.stops[label] = [attempt.stop for attempt in attempts if attempt.stop]
        if attempts[0].searched:
            trials.searched[label] = [attempt.searched for attempt in attempts]
    return trials


def make_recipe(preparation: Any, candidate: Any) -> Pipeline:
    """The candidate behind the features pipeline, or behind its steps before "encode" if it takes columns."""
    return Pipeline([("prepare", _preparation_for(preparation, candidate)), ("model", candidate)])


def _preparation_for(preparation: Any, candidate: Any) -> Any:
    names = [name for name, _ in getattr(preparation, "steps", [])]
    return preparation[: names.index("encode")] if takes_columns(candidate) and "encode" in names else preparation


def _run_folds(
    candidates: Mapping[str, Any], preparation: Any, X: pd.DataFrame, y: pd.Series, folds: list[Fold]
) -> list[dict[str, _Attempt]]:
    """First each fold's features, then every fit as a job of its own, the slow ones at the end of the list first."""
    preparations = {
        takes_columns(candidate): _preparation_for(preparation, candidate) for candidate in candidates.values()
    }
    wanted = list(product(preparations, range(len(folds))))
    made = parallel_map(prepare_fold, [(preparations[raw], X, y, folds[at]) for raw, at in wanted], cells=X.size)
    prepared = dict(zip(wanted, made, strict=True))
    classes = classes_of(y)
    for label, candidate in candidates.items():
        features, _, labels = prepared[takes_columns(candidate), 0]
        _check_deliverable(label, candidate, features, labels)
    fits = list(product(reversed(list(candidates)), range(len(folds))))
    calls = [(candidates[label], *prepared[takes_columns(candidates[label]), at], classes) for label, at in fits]
    attempts = dict(zip(fits, parallel_map(_attempt, calls, cells=X.size), strict=True))
    return [{label: attempts[label, at] for label in candidates} for at in range(len(folds))]


@quietly()
def _check_deliverable(label: str, candidate: Any, features: Any, labels: pd.Series) -> None:
    """What another package's estimator learns may not be savable. A trial on a few rows tells before the contest."""
    if all(packages_of(part)[0] in ("sklearn", "stagebook") for part in parts_of(candidate)):
        return
    rows = sample(np.arange(len(labels)), TRIAL_ROWS)
    try:
        with redirect_stdout(io.StringIO()):
            fitted = clone(candidate).fit(take(features, rows), labels.iloc[rows])
    except Exception:  # the rows may be too few for it, and any other failure is listed with the results
        return
    try:
        objects.dumps(fitted)
    except InputError as error:
        raise InputError(
            sentences(tr('The candidate "{label}" could not be delivered.', label=label), str(error))
        ) from error


@quietly()
def prepare_fold(preparation: Any, X: pd.DataFrame, y: pd.Series, fold: Fold) -> tuple[Any, Any, pd.Series]:
    """The features of the rows to fit on and of those to score, and the labels of the first."""
    fitted = clone(preparation)
    labels = y.iloc[fold[0]]
    return fitted.fit_transform(X.iloc[fold[0]], labels), fitted.transform(X.iloc[fold[1]]), labels


@quietly()
def _attempt(candidate: Any, features: Any, held_out: Any, labels: pd.Series, classes: tuple[str, ...]) -> _Attempt:
    try:
        if classes and is_regressor(candidate):
            return _Attempt(failure=tr("It does not predict classes."))
        if not classes and is_classifier(candidate):
            return _Attempt(failure=tr("It does not predict amounts."))
        model = clone(candidate).fit(guarded(features), labels)
        predicted = predictions(model, guarded(held_out), classes)
    except Exception as error:  # any candidate may fail in any way, and is then listed with the cause
        return _Attempt(failure=f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
    if not np.isfinite(predicted).all():
        return _Attempt(failure=tr("It predicted gaps or infinities."))
    return _Attempt(predicted, _learned(model, "sweep_"), _learned(model, "stop_"), searched_settings(model))


def searched_settings(fitted: Any) -> dict[str, Any]:
    """What a `GridSearchCV`, or another of its kind, chose inside a fitted model or the members of a blend."""
    found: dict[str, Any] = {}
    for layer in layers(fitted):
        if hasattr(layer, "cv_results_"):
            found |= getattr(layer, "best_params_", {})
        if isinstance(layer, Blend):
            for (label, _), member in zip(layer.members, layer.fitted_, strict=True):
                found |= {f"{key}{IN_MEMBER}{label}": value for key, value in searched_settings(member).items()}
    return found


def _learned(model: Any, name: str) -> Any:
    return next((getattr(layer, name) for layer in layers(model) if hasattr(layer, name)), None)


def guarded(features: Any) -> Any:
    """Candidates share the features, so none may change them in place."""
    if not isinstance(features, np.ndarray):
        return features.copy()
    view = features.view()
    view.flags.writeable = False
    return view
