"""Cross-validates candidates on the same folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from stagebook.table.folds import Fold, Folds
from stagebook.validation.fitting import in_parallel, quietly
from stagebook.validation.outcome import Outcome, classes_of, predictions


@dataclass(frozen=True, eq=False)
class Trials:
    """Each candidate's out-of-fold predictions, or the reason why it has none."""

    candidates: Mapping[str, Any]
    outcomes: dict[str, Outcome]
    failures: dict[str, str]


def cross_validate(
    candidates: Mapping[str, Any],
    preparation: Any,
    X: pd.DataFrame,
    y: pd.Series,
    folds: Folds,
    jobs: int | None = None,
) -> Trials:
    """In each fold, fit `preparation` once and every candidate behind it, and predict the rows left out."""
    classes = classes_of(y)
    calls = ((candidates, preparation, X, y, fold, classes) for fold in folds)
    results = in_parallel(_run_fold, calls, jobs=jobs, cells=X.size)
    truth = y.iloc[np.concatenate([scored for _, scored in folds])]
    outcomes, failures = {}, {}
    for label in candidates:
        parts = [result[label] for result in results]
        if causes := [part for part in parts if isinstance(part, str)]:
            failures[label] = causes[0]
        else:
            outcomes[label] = Outcome(truth, np.concatenate(parts), classes)
    return Trials(candidates, outcomes, failures)


def _run_fold(
    candidates: Mapping[str, Any], preparation: Any, X: pd.DataFrame, y: pd.Series, fold: Fold, classes: tuple[str, ...]
) -> dict[str, np.ndarray | str]:
    fitted, scored = fold
    results: dict[str, np.ndarray | str] = {}
    with quietly():
        prepare, labels = clone(preparation), y.iloc[fitted]
        features = prepare.fit_transform(X.iloc[fitted], labels)
        held_out = prepare.transform(X.iloc[scored])
        for label, candidate in candidates.items():
            try:
                predicted = predictions(clone(candidate).fit(_guarded(features), labels), _guarded(held_out), classes)
                results[label] = predicted if np.isfinite(predicted).all() else "It predicted gaps or infinities."
            except Exception as error:  # any candidate may fail in any way, and is then listed with the cause
                results[label] = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
    return results


def _guarded(features: Any) -> Any:
    """Candidates share the features, so none may change them in place."""
    if not isinstance(features, np.ndarray):
        return features.copy()
    view = features.view()
    view.flags.writeable = False
    return view
