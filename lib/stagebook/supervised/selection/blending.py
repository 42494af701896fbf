"""Finds a blend of candidates, with weights from their out-of-fold predictions."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from stagebook.estimators.blend import Blend
from stagebook.estimators.nesting import takes_columns
from stagebook.language import NC_
from stagebook.scoring.deviance import POWERS, deviances
from stagebook.scoring.metrics import LEAST_PROBABILITY
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.selection.cross_validation import BASELINE, Trials

BLEND = NC_("model", "blend")
STEPS = 20
"""Of the greedy selection, so weights come in twentieths."""
LEAST_SHARE = 0.15
"""Each member costs a whole fit and a whole prediction. On some forty public tables, smaller ones gained nothing."""
PARTS = 5
MOST_ROWS = 20_000
"""A budget of time."""


def add_blend(trials: Trials, metric: str = "") -> Trials:
    """The trials with a blend among the candidates, if one of two or more members is best.

    Its out-of-fold predictions use, for each fifth of the units, weights that were found on the other four fifths.
    So its score is not flattered by its own weights. They lessen log loss or squared error, or `metric` if a deviance.
    """
    labels = [label for label in trials.outcomes if label != BASELINE and not takes_columns(trials.candidates[label])]
    if len(labels) < 2 or BLEND in trials.candidates:
        return trials
    outcome = trials.outcomes[labels[0]]
    predicted = np.array([trials.outcomes[label].predicted for label in labels])
    usable = outcome.is_out_of_fold
    shares = find_shares(predicted, outcome, usable, metric)
    parts = outcome.units % PARTS
    if (shares > 0).sum() < 2 or len(np.unique(parts[usable])) < PARTS:
        return trials
    blended = np.empty_like(outcome.predicted)
    for part in range(PARTS):
        theirs = find_shares(predicted, outcome, usable & (parts != part), metric)
        blended[parts == part] = np.tensordot(theirs, predicted[:, parts == part], 1)
    order = [at for at in np.argsort(-shares, kind="stable") if shares[at]]
    blend = Blend([(labels[at], trials.candidates[labels[at]]) for at in order], shares[order].round(4).tolist())
    outcomes = trials.outcomes | {BLEND: replace(outcome, predicted=blended)}
    return replace(trials, candidates={**trials.candidates, BLEND: blend}, outcomes=outcomes)


def find_shares(predicted: np.ndarray, outcome: Outcome, usable: np.ndarray, metric: str = "") -> np.ndarray:
    """Greedy selection with replacement (Caruana and others, 2004), without members too small to be worth a fit."""
    rows = np.flatnonzero(usable)
    rows = rows[:: max(1, len(rows) // MOST_ROWS)]
    actual, weights = outcome.actual[rows], outcome.weights[rows]
    parts = predicted[:, rows, actual] if outcome.classes else predicted[:, rows]
    total = np.zeros(len(rows))
    picks = np.zeros(len(predicted))
    for step in range(1, STEPS + 1):
        means = (total + parts) / step
        if outcome.classes:
            losses = -np.log(np.maximum(means, LEAST_PROBABILITY))
        else:
            losses = deviances(actual, means, POWERS[metric]) if metric in POWERS else (means - actual) ** 2
        best = (losses @ weights).argmin()
        total += parts[best]
        picks[best] += 1
    picks[picks < min(LEAST_SHARE * STEPS, picks.max())] = 0
    return picks / picks.sum()


def stand_in(recipe: Any) -> Any:
    """The recipe itself, or for a blend the same with its leading member."""
    return Pipeline([recipe.steps[0], ("model", recipe[-1].leader)]) if isinstance(recipe[-1], Blend) else recipe
