"""The scores of an outcome, each with its interval."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from stagebook.display.measures import measure
from stagebook.scoring import estimates
from stagebook.scoring.deviance import POWERS, deviances
from stagebook.scoring.estimates import Estimate, average, mean, ratio, weighted_ratio
from stagebook.scoring.intervals import (
    Score,
    area_score,
    difference_score,
    explained_score,
    gini_score,
    ks_score,
    loss_score,
    resampled,
    root_score,
    share_score,
    with_unseen,
)
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.scorers import scorer_estimate

LEAST_PROBABILITY = 1e-7
"""Log loss takes no probability as smaller, so that one confident error cannot make it infinite."""

SHARES = ("accuracy", "error_rate", "precision", "recall", "f1", "f_beta")
"""The scores to which a row is either right or wrong."""

MISSED_BY = {"roc_auc": 0.5, "average_precision": 1.0, "gini": 1.0, "ks": 1.0}
"""What a row costs a ranking score if it is ranked by chance, and not at the top."""

PerClass = Callable[[Outcome, int], Estimate]


def row_losses(outcome: Outcome) -> np.ndarray:
    """Each row's log loss, or its squared error."""
    if not outcome.classes:
        return (outcome.predicted - outcome.actual) ** 2
    return -np.log(np.maximum(outcome.predicted[np.arange(len(outcome)), outcome.actual], LEAST_PROBABILITY))


def _precision(outcome: Outcome, at: int) -> Estimate:
    return mean(outcome.actual == at, (outcome.decided == at) * outcome.weights)


def _recall(outcome: Outcome, at: int) -> Estimate:
    return mean(outcome.decided == at, (outcome.actual == at) * outcome.weights)


def _f_beta(outcome: Outcome, at: int, beta: float | None = None) -> Estimate:
    present, flagged = outcome.actual == at, outcome.decided == at
    weight = (beta or outcome.beta) ** 2
    return weighted_ratio((1 + weight) * present * flagged, weight * present + flagged, outcome.weights)


def _brier(outcome: Outcome, at: int) -> Estimate:
    return mean((outcome.predicted[:, at] - (outcome.actual == at)) ** 2, outcome.weights)


def _class_log_loss(outcome: Outcome, at: int) -> Estimate:
    right = np.where(outcome.actual == at, outcome.predicted[:, at], 1 - outcome.predicted[:, at])
    return mean(-np.log(np.maximum(right, LEAST_PROBABILITY)), outcome.weights)


def _class_accuracy(outcome: Outcome, at: int) -> Estimate:
    return mean((outcome.decided == at) == (outcome.actual == at), outcome.weights)


def _roc_auc(outcome: Outcome, at: int) -> Estimate:
    return estimates.roc_auc(outcome.actual == at, outcome.predicted[:, at], outcome.weights)


def _average_precision(outcome: Outcome, at: int) -> Estimate:
    return estimates.average_precision(outcome.actual == at, outcome.predicted[:, at], outcome.weights)


PER_CLASS: dict[str, PerClass] = {
    "precision": _precision,
    "recall": _recall,
    "f1": partial(_f_beta, beta=1),
    "f_beta": _f_beta,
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


def _gini(outcome: Outcome) -> Estimate:
    area = _over_classes(_roc_auc)(outcome)
    return area.through(2 * area.value - 1, 2.0)


def _ks(outcome: Outcome, at: int) -> Estimate:
    best = estimates.best_balanced_accuracy(outcome.actual == at, outcome.predicted[:, at], outcome.weights)
    return best.through(2 * best.value - 1, 2.0)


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


def _overall_brier(outcome: Outcome) -> Estimate:
    """As in scikit-learn: summed over the classes, and halved if there are two."""
    residuals = outcome.predicted - (outcome.actual[:, None] == np.arange(len(outcome.classes)))
    return mean((residuals**2).sum(axis=1) / (2 if len(outcome.classes) == 2 else 1), outcome.weights)


def _cost(outcome: Outcome) -> Estimate:
    assert outcome.costs is not None
    wrong = outcome.decided != outcome.actual
    return mean(wrong * np.where(outcome.is_positive, outcome.costs[1], outcome.costs[0]), outcome.weights)


def _cost_score(outcome: Outcome, cost: Estimate, units: np.ndarray) -> Score:
    """One answer for all rows makes only one kind of mistake, so its cost is a share of the rows at that price."""
    assert outcome.costs is not None
    is_fixed = _is_constant(outcome) or not 0 < outcome.threshold <= 1
    if not is_fixed or len(answers := np.unique(outcome.decided)) != 1:
        return loss_score(cost, units, mistake=max(outcome.costs)).within(0.0, max(outcome.costs))
    price = outcome.costs[0 if outcome.classes[answers[0]] == outcome.positive else 1]
    return share_score(mean(outcome.decided != outcome.actual, outcome.weights), units).mapped(lambda one: price * one)


def _is_constant(outcome: Outcome) -> bool:
    return len(outcome) > 1 and bool((outcome.predicted == outcome.predicted[0]).all())


def _possible(outcome: Outcome, name: str) -> tuple[float, float]:
    """The least and the most log loss or Brier score that any row can have. A constant answer narrows them."""
    chances = outcome.predicted[0] if _is_constant(outcome) else np.array([0.0, 1.0])
    if name == "log_loss":
        losses = -np.log(np.maximum(chances, LEAST_PROBABILITY))
    else:
        losses = (chances @ chances - 2 * chances + 1) / (2 if len(outcome.classes) == 2 else 1)
    return abs(float(losses.min())), float(losses.max())


def _mape(outcome: Outcome) -> Estimate:
    """Undefined unless every true value lies on one side of zero."""
    if not ((outcome.actual > 0).all() or (outcome.actual < 0).all()):
        return estimates.undefined(len(outcome))
    return mean(np.abs(outcome.predicted / outcome.actual - 1), outcome.weights)


def _deviance(outcome: Outcome, power: float) -> Estimate:
    return mean(deviances(outcome.actual, outcome.predicted, power), outcome.weights)


def _coverage(outcome: Outcome) -> Estimate:
    assert outcome.bounds is not None
    return mean((outcome.bounds[:, 0] <= outcome.actual) & (outcome.actual <= outcome.bounds[:, 1]), outcome.weights)


class Metric(NamedTuple):
    estimate: Callable[[Outcome], Estimate]
    interval: Callable[[Estimate, np.ndarray], Score]


# A row that gets the wrong class gave the right one a probability of a half at most.
log_loss_score, brier_score = partial(loss_score, mistake=math.log(2)), partial(loss_score, mistake=0.25)
INTERVALS = dict.fromkeys(PER_CLASS, share_score) | dict.fromkeys(("roc_auc", "average_precision"), area_score)
FOR_CLASSIFICATION = {
    "accuracy": Metric(lambda outcome: mean(outcome.decided == outcome.actual, outcome.weights), share_score),
    "error_rate": Metric(lambda outcome: mean(outcome.decided != outcome.actual, outcome.weights), share_score),
    **{name: Metric(_over_classes(function), INTERVALS[name]) for name, function in PER_CLASS.items()},
    "log_loss": Metric(_mean_loss, log_loss_score),
    "brier": Metric(_overall_brier, brier_score),
}
FOR_TWO_CLASSES = {"ks": Metric(_over_classes(_ks), ks_score), "gini": Metric(_gini, gini_score)}
"""They are reported, and never choose the model."""
FOR_REGRESSION = {
    "mae": Metric(lambda outcome: mean(np.abs(outcome.predicted - outcome.actual), outcome.weights), loss_score),
    "rmse": Metric(_rmse, root_score),
    "r2": Metric(_r2, explained_score),
    "mape": Metric(_mape, loss_score),
}
DEVIANCES = {name: Metric(partial(_deviance, power=power), loss_score) for name, power in POWERS.items()}
"""For a target that is never negative. A study shows one only where it chooses the model."""
ONE_AGAINST_THE_REST: dict[str, tuple[PerClass, Callable[[Estimate, np.ndarray], Score]]] = {
    **{name: (function, INTERVALS[name]) for name, function in PER_CLASS.items()},
    "accuracy": (_class_accuracy, share_score),
    "log_loss": (_class_log_loss, log_loss_score),
    "brier": (_brier, brier_score),
}


def metrics_for(outcome: Outcome) -> dict[str, Metric]:
    if outcome.classes:
        has_two = outcome.positive is not None or len(outcome.classes) == 2
        metrics = FOR_CLASSIFICATION | (FOR_TWO_CLASSES if has_two else {})
        if not outcome.costs:
            return metrics
        return metrics | {"cost": Metric(_cost, partial(_cost_score, outcome))}
    return FOR_REGRESSION | ({} if outcome.bounds is None else {"coverage": Metric(_coverage, share_score)})


def usual_metric(outcome: Outcome) -> str:
    """The loss that the true probabilities, or the true mean, would make smallest."""
    return "log_loss" if outcome.classes else "rmse"


def _metric(outcome: Outcome, name: str) -> Metric:
    """Ours, or else a scikit-learn scorer."""
    return (metrics_for(outcome) | DEVIANCES).get(name) or Metric(
        partial(scorer_estimate, name), lambda found, units: resampled(found.value, found.influence, units)
    )


def estimate(outcome: Outcome, name: str) -> Estimate:
    return _metric(outcome, name).estimate(outcome)


def score(outcome: Outcome, name: str) -> Score:
    metric = _metric(outcome, name)
    estimated = metric.estimate(outcome)
    if "weight" not in outcome.truth.index.names:  # the .632 bootstrap's own weights are not those of a sample
        estimated = replace(estimated, worth=math.inf)
    found = metric.interval(estimated, outcome.units)
    if name == "rmse" and not math.isnan(found.low):  # it is never below the mean absolute error, at either end
        least = score(outcome, "mae")
        low, high = np.fmax([found.low, found.high], [least.low, least.high]).tolist()
        return Score(found.value, min(low, found.value), high)
    return found.within(*_possible(outcome, name)) if name in ("log_loss", "brier") else found


def class_score(outcome: Outcome, name: str, label: str) -> Score:
    function, interval = ONE_AGAINST_THE_REST[name]
    return interval(function(outcome, outcome.classes.index(label)), outcome.units)


def loss(outcome: Outcome, name: str) -> Estimate:
    """The metric turned so that lower is better and 0 is perfect."""
    found = estimate(outcome, name)
    perfect = 0 if name.startswith("neg_") else 1
    return found.through(perfect - found.value, -1.0) if measure(name).higher_is_better else found


def gain(outcome: Outcome, reference: Outcome, name: str) -> Score:
    """How much lower `outcome`'s loss is than `reference`'s on the same rows, with a paired interval."""
    difference = loss(reference, name) - loss(outcome, name)
    steps = {"cost": max(outcome.costs or [0.0])} | dict.fromkeys(SHARES, 1.0)
    is_bounded = bool(outcome.classes) and "log_loss" not in name
    found = difference_score(difference, outcome.units, steps.get(name, 0.0), is_bounded=is_bounded)
    if math.isnan(found.low):
        return found
    if ranking := next((known for known in MISSED_BY if name.startswith(known)), None):  # as is roc_auc_ovr
        return _for_rarest_class(found, outcome, reference, MISSED_BY[ranking])
    if name not in ("rmse", "r2"):
        return found.within(-steps[name], steps[name]) if name in steps else found
    diluted = found.value * _dilution(outcome, reference, name)
    return Score(found.value, min(found.low, diluted), max(found.high, diluted))


def _for_rarest_class(found: Score, outcome: Outcome, reference: Outcome, step: float) -> Score:
    """A few rows of a class may lack a kind that only one side finds. A constant answer finds none."""
    labels = outcome.actual if outcome.positive is None else outcome.is_positive
    sizes = np.unique(labels, return_counts=True)[1]
    behind, ahead = (step if np.ptp(side.predicted, axis=0).any() else 0.0 for side in (reference, outcome))
    if len(sizes) == 2:
        return with_unseen(found, sizes.min(), behind=behind, ahead=ahead)
    # The class is one term of a mean, and the other terms keep their gain.
    others = found.value * (1 - 1 / len(sizes))
    return with_unseen(found, sizes.min(), behind=behind / len(sizes) - others, ahead=ahead / len(sizes) + others)


def _dilution(outcome: Outcome, reference: Outcome, name: str) -> float:
    """The share of a gain in RMSE or R² that is left if extreme values, which the sample lacks, are missed by both."""
    errors = np.array([_rmse(one).value for one in (outcome, reference)])
    best = score((outcome, reference)[errors.argmin()], "rmse")
    unseen = best.high**2 - best.value**2
    if not unseen > 0:
        return 1.0
    if name == "rmse":
        return errors.sum() / np.sqrt(errors**2 + unseen).sum()
    return outcome.actual.var() / (outcome.actual.var() + unseen)
