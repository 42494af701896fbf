"""A weighted mean of candidates, with weights from their out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from stagebook.parallel import in_parallel
from stagebook.validation.fitting import fit
from stagebook.validation.metrics import LEAST_PROBABILITY
from stagebook.validation.nesting import takes_columns
from stagebook.validation.outcome import Outcome
from stagebook.validation.trials import BASELINE, Trials

BLEND = "blend"
STEPS, LEAST_SHARE, PARTS, MOST_ROWS = 20, 0.1, 5, 20_000
MOST_CELLS_TO_SHARE = 60_000_000
"""Past this many values, members that were fitted side by side would set the peak of memory."""


class Blend(BaseEstimator):
    """Averages the amounts or the probabilities of its `members`: pairs of a label and an estimator."""

    def __init__(self, members: Sequence[tuple[str, Any]], shares: Sequence[float]) -> None:
        self.members, self.shares = members, shares

    def fit(self, X: Any, y: Any) -> Self:
        jobs = 1 if np.size(X) > MOST_CELLS_TO_SHARE else None
        self.fitted_ = in_parallel(fit, [(member, X, y) for _, member in self.members], cells=np.size(X), jobs=jobs)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.fitted_[0].classes_

    @property
    def leader(self) -> Any:
        """The member with the largest share, which stands in for the blend in checks that need many fits."""
        return self.members[int(np.argmax(self.shares))][1]

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)] if is_classifier(self) else self._mean("predict", X)

    @available_if(is_classifier)
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._mean("predict_proba", X)

    def _mean(self, method: str, X: Any) -> np.ndarray:
        return np.average([getattr(member, method)(X) for member in self.fitted_], axis=0, weights=self.shares)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.members[0][1])
        return replace(
            tags,
            estimator_type=inner.estimator_type,
            classifier_tags=inner.classifier_tags,
            regressor_tags=inner.regressor_tags,
        )


def add_blend(trials: Trials) -> Trials:
    """The trials with a blend among the candidates, if one of two or more members is best.

    Its out-of-fold predictions use, for each fifth of the units, weights that were found on the other four fifths.
    So its score is not flattered by its own weights.
    """
    labels = [label for label in trials.outcomes if label != BASELINE and not takes_columns(trials.candidates[label])]
    if len(labels) < 2 or BLEND in trials.candidates:
        return trials
    outcome = trials.outcomes[labels[0]]
    predicted, usable = np.array([trials.outcomes[label].predicted for label in labels]), outcome.is_out_of_fold
    shares, parts = find_shares(predicted, outcome, usable), outcome.units % PARTS
    if (shares > 0).sum() < 2 or len(np.unique(parts[usable])) < PARTS:
        return trials
    blended = np.empty_like(outcome.predicted)
    for part in range(PARTS):
        theirs = find_shares(predicted, outcome, usable & (parts != part))
        blended[parts == part] = np.tensordot(theirs, predicted[:, parts == part], 1)
    order = [at for at in np.argsort(-shares, kind="stable") if shares[at]]
    blend = Blend([(labels[at], trials.candidates[labels[at]]) for at in order], shares[order].round(4).tolist())
    outcomes = trials.outcomes | {BLEND: replace(outcome, predicted=blended)}
    return replace(trials, candidates={**trials.candidates, BLEND: blend}, outcomes=outcomes)


def find_shares(predicted: np.ndarray, outcome: Outcome, usable: np.ndarray) -> np.ndarray:
    """Greedy selection with replacement (Caruana and others, 2004), without members too small to be worth a fit."""
    rows = np.flatnonzero(usable)
    rows = rows[:: max(1, len(rows) // MOST_ROWS)]
    actual, weights = outcome.actual[rows], outcome.weights[rows]
    parts = predicted[:, rows, actual] if outcome.classes else predicted[:, rows] - actual
    total, picks = np.zeros(len(rows)), np.zeros(len(predicted))
    for step in range(1, STEPS + 1):
        means = (total + parts) / step
        best = ((-np.log(np.maximum(means, LEAST_PROBABILITY)) if outcome.classes else means**2) @ weights).argmin()
        total, picks[best] = total + parts[best], picks[best] + 1
    picks[picks < min(LEAST_SHARE * STEPS, picks.max())] = 0
    return picks / picks.sum()


def stand_in(recipe: Any) -> Any:
    """The recipe itself, or for a blend the same with its leading member."""
    return Pipeline([recipe.steps[0], ("model", recipe[-1].leader)]) if isinstance(recipe[-1], Blend) else recipe
