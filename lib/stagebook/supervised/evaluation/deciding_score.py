"""Which score decides the verdict, and the constant guesses that it is set against."""

import math
from dataclasses import replace

import numpy as np

from stagebook.scoring.lead import Lead, lead_over
from stagebook.scoring.metrics import DEVIANCES
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.selection.candidates import wants_median

RARE = 0.2
"""Of two classes, one with a smaller share is rare, and accuracy says little. A judgement."""
SELDOM_LIKELIER = 0.25
MINORITY = 0.4
"""So is one with under this share, if the model finds it the likelier class in so few of its own rows. Judgements."""
PLAIN_TO_SEE = 4
"""Accuracy or MAE decides where validation expects the test to show its lead by this many standard errors."""
NEARLY = 0.7
"""MAE also decides where it shows the lead this nearly as clearly as RMSE does. A judgement."""
DEFAULT_METRICS = ("log_loss", "rmse", *DEVIANCES)
AT_A_THRESHOLD = ("precision", "recall", "f1", "f_beta")
"""A constant guess scores 0 or 1 on these at will, so beating it shows nothing."""


def best_constant(known: Outcome, metric: str) -> np.ndarray:
    """The guess that suits `metric`: the classes' shares, the median for absolute errors, or else the mean."""
    if known.classes:
        return np.bincount(known.actual, known.weights, len(known.classes)) / known.weights.sum()
    if wants_median(metric):
        return np.quantile(known.actual, 0.5, weights=known.weights, method="inverted_cdf")
    return np.average(known.actual, weights=known.weights)


def lead_in_validation(validation: Outcome, metric: str) -> Lead:
    known = validation.once_per_row()
    guess = replace(known, predicted=np.broadcast_to(best_constant(known, metric), known.predicted.shape))
    return lead_over(known, as_a_guess(guess), metric)


def as_a_guess(outcome: Outcome) -> Outcome:
    """A baseline gives every row the likelier class, or with costs the cheaper one."""
    return outcome.deciding(outcome.positive, outcome.costs[0] / sum(outcome.costs) if outcome.costs else 0.5)


def rare_class(outcome: Outcome) -> str | None:
    if len(outcome.classes) != 2:
        return None
    shares = best_constant(outcome, "log_loss")
    smaller = shares.argmin()
    own = outcome.weights * (outcome.actual == smaller)
    overlooked = own @ (outcome.predicted[:, smaller] >= 0.5) < SELDOM_LIKELIER * own.sum()
    return outcome.classes[smaller] if shares[smaller] < (MINORITY if overlooked else RARE) else None


def deciding_score(validation: Outcome, metric: str, test_rows: int) -> str:
    """The cost or the score that the analyst asked for, or else the plainest one that can show the model's worth.

    Only the validation is consulted, so the choice cannot flatter the test.
    """
    if validation.costs:
        return "cost"
    if metric not in (*DEFAULT_METRICS, *AT_A_THRESHOLD):
        return metric
    known = validation.once_per_row()
    plain = lead_in_validation(known, "accuracy" if known.classes else "mae")
    will_show = plain.standard_errors * math.sqrt(test_rows / len(known)) >= PLAIN_TO_SEE
    if known.classes:
        return "accuracy" if will_show and known.threshold == 0.5 and not rare_class(known) else "roc_auc"
    if will_show or metric in DEVIANCES:
        return "mae" if will_show else metric
    # A model of a skewed target's mean can be good, and still miss by more than its median does.
    as_clear = plain.standard_errors >= NEARLY * (lead_in_validation(known, metric).standard_errors - 1)
    return "mae" if as_clear else metric
