"""The scores of an outcome, each with its interval."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stagebook.measures import measure
from stagebook.validation import estimates
from stagebook.validation.estimates import Estimate, average, mean, ratio
from stagebook.validation.intervals import Score, bounded, resampled
from stagebook.validation.outcome import Outcome

LEAST_PROBABILITY = 1e-7
"""Log loss takes no probability as smaller, so that one confident miss cannot make it infinite."""

PerClass = Callable[[Outcome, int], Estimate]


def row_losses(outcome: Outcome) -> np.ndarray:
    """Each row's log loss, or its squared error."""
    if not outcome.classes:
        return (outcome.predicted - outcome.actual) ** 2
    return -np.log(np.maximum(outcome.predicted[np.arange(len(outcome)), outcome.actual], LEAST_PROBABILITY))


def _precision(outcome: Outcome, at: int) -> Estimate:
    said = (outcome.decided == at) * outcome.weights
    return ratio(said * (outcome.actual == at), said)


def _recall(outcome: Outcome, at: int) -> Estimate:
    present = (outcome.actual == at) * outcome.weights
    return ratio(present * (outcome.decided == at), present)


def _f1(outcome: Outcome, at: int) -> Estimate:
    present, said = (outcome.actual == at) * outcome.weights, outcome.decided == at
    return ratio(2 * present * said, present + said * outcome.weights)


def _roc_auc(outcome: Outcome, at: int) -> Estimate:
    return estimates.roc_auc(outcome.actual == at, outcome.predicted[:, at], outcome.weights)


def _average_precision(outcome: Outcome, at: int) -> Estimate:
    return estimates.average_precision(outcome.actual == at, outcome.predicted[:, at], outcome.weights)


PER_CLASS: dict[str, PerClass] = {
    "precision": _precision,
    "recall": _recall,
    "f1": _f1,
    "roc_auc": _roc_auc,
    "average_precision": _average_precision,
}


def _over_classes(function: PerClass) -> Callable[[Outcome], Estimate]:
    """The positive class's score, or else the mean over the classes that occur or are predicted.

    As in scikit-learn, a class that occurs but is never predicted counts with a precision of 0 in that mean.
    """

    def overall(outcome: Outcome) -> Estimate:
        if outcome.positive is not None:
            return function(outcome, outcome.classes.index(outcome.positive))
        parts = [function(outcome, at) for at in np.union1d(outcome.actual, outcome.decided)]
        if function in (_precision, _recall):
            parts = [part if math.isfinite(part.value) else part.through(0.0, 0.0) for part in parts]
        return average(parts)

    return overall


def _mean_loss(outcome: Outcome) -> Estimate:
    return mean(row_losses(outcome), outcome.weights)


def _rmse(outcome: Outcome) -> Estimate:
    squared = _mean_loss(outcome)
    root = math.sqrt(squared.value)
    return squared.through(root, 0.5 / root if root else 0.0)


def _r2(outcome: Outcome) -> Estimate:
    spread = (outcome.actual - np.average(outcome.actual, weights=outcome.weights)) ** 2
    if np.ptp(outcome.actual) == 0:
        return estimates.undefined(len(outcome))
    unexplained = ratio(row_losses(outcome) * outcome.weights, spread * outcome.weights)
    return unexplained.through(1 - unexplained.value, -1.0)


def _as_share(estimate: Estimate, units: np.ndarray) -> Score:
    return bounded(estimate.value, estimate.influence, units, estimate.evidence)


def _as_loss(estimate: Estimate, units: np.ndarray) -> Score:
    return resampled(estimate.value, estimate.influence, units).mapped(lambda loss: max(loss, 0.0))


def _as_root(estimate: Estimate, units: np.ndarray) -> Score:
    return _as_loss(estimate.through(estimate.value**2, 2 * estimate.value), units).mapped(math.sqrt)


def _as_explained(estimate: Estimate, units: np.ndarray) -> Score:
    left = 1 - estimate.value
    if not left > 0:
        return Score(estimate.value, estimate.value, estimate.value)
    return resampled(math.log(left), -estimate.influence / left, units).mapped(lambda log: 1 - math.exp(min(log, 700)))


class Metric(NamedTuple):
    estimate: Callable[[Outcome], Estimate]
    interval: Callable[[Estimate, np.ndarray], Score]


FOR_CLASSES = {
    "accuracy": Metric(lambda outcome: mean(outcome.decided == outcome.actual, outcome.weights), _as_share),
    **{name: Metric(_over_classes(function), _as_share) for name, function in PER_CLASS.items()},
    "log_loss": Metric(_mean_loss, _as_loss),
}
FOR_AMOUNTS = {
    "mae": Metric(lambda outcome: mean(np.abs(outcome.predicted - outcome.actual), outcome.weights), _as_loss),
    "rmse": Metric(_rmse, _as_root),
    "r2": Metric(_r2, _as_explained),
}


def metrics_for(outcome: Outcome) -> dict[str, Metric]:
    return FOR_CLASSES if outcome.classes else FOR_AMOUNTS


def estimate(outcome: Outcome, name: str) -> Estimate:
    return metrics_for(outcome)[name].estimate(outcome)


def score(outcome: Outcome, name: str) -> Score:
    metric = metrics_for(outcome)[name]
    return metric.interval(metric.estimate(outcome), outcome.units)


def class_score(outcome: Outcome, name: str, label: str) -> Score:
    return _as_share(PER_CLASS[name](outcome, outcome.classes.index(label)), outcome.units)


def loss(outcome: Outcome, name: str) -> Estimate:
    """The metric turned so that lower is better and 0 is perfect."""
    found = estimate(outcome, name)
    return found.through(1 - found.value, -1.0) if measure(name).higher_is_better else found


def gain(outcome: Outcome, reference: Outcome, name: str) -> Score:
    """How much lower `outcome`'s loss is than `reference`'s on the same rows, with a paired interval."""
    difference = loss(reference, name) - loss(outcome, name)
    return resampled(difference.value, difference.influence, outcome.units)
