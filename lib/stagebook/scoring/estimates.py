"""A score together with each row's influence on it, and the arithmetic that keeps both right."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps

import numpy as np


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    influence: np.ndarray
    evidence: np.ndarray
    """Marks the rows that the value rests on."""
    worth: float = math.inf
    """The most independent rows that a share of unevenly weighted rows may count as."""

    def through(self, value: float, slope: float) -> "Estimate":
        """A smooth function of this estimate, given its value and its slope here."""
        return replace(self, value=value, influence=self.influence * slope)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.influence - other.influence, self.evidence | other.evidence)


Area = Callable[[np.ndarray, np.ndarray, np.ndarray], Estimate]


def undefined(rows: int) -> Estimate:
    return Estimate(math.nan, np.zeros(rows), np.zeros(rows, bool))


def ratio(above: np.ndarray, below: np.ndarray) -> Estimate:
    """The sum of one set of row values over the sum of another."""
    total = below.sum()
    if not total > 0:
        return undefined(len(above))
    value = float(above.sum() / total)
    return Estimate(value, (above - value * below) / total, below > 0)


def weighted_ratio(above: np.ndarray, below: np.ndarray, weights: np.ndarray) -> Estimate:
    """A `ratio` of weighted rows. It is worth no more than it would be on Kish's number of evenly weighted ones.

    A sample shows less variance than that only by luck, as when its few events all fall on light rows.
    """
    found = ratio(above * weights, below * weights)
    own, value = 1.0 * weights[found.evidence], found.value
    if not len(own) or np.ptp(own) == 0:
        return found
    kish = _kish(own)
    if not 0 < value < 1 or np.ptp(below[found.evidence] * 1.0) == 0:
        return replace(found, worth=kish)
    # In an F score the rows count unequally even without weights, which gives it another variance than a plain share's.
    variance = (weights @ (above - value * below) ** 2) * own.sum() / (weights @ below) ** 2
    return replace(found, worth=kish * value * (1 - value) / variance)


def _kish(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def mean(values: np.ndarray, weights: np.ndarray) -> Estimate:
    return weighted_ratio(values, np.ones(len(weights)), weights)


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The plain mean of those that are defined."""
    known = [estimate for estimate in estimates if math.isfinite(estimate.value)]
    if not known:
        return estimates[0]
    return Estimate(
        float(np.mean([estimate.value for estimate in known])),
        sum(estimate.influence for estimate in known) / len(known),  # type: ignore[arg-type]
        np.logical_or.reduce([estimate.evidence for estimate in known]),
        sum(estimate.worth for estimate in known),
    )


def _within_kish(area: Area) -> Area:
    """As in `weighted_ratio`, uneven weights take from an area's worth whatever the sample shows."""

    @wraps(area)
    def capped(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Estimate:
        found = area(positive, scores, weights)
        own = 1.0 * weights[found.evidence & (weights > 0)]
        if not len(own) or np.ptp(own) == 0:
            return found
        even = area(positive, scores, 1.0 * (weights > 0))
        variance = even.influence @ even.influence
        rows = found.value * (1 - found.value) / variance if variance > 1e-20 and 0 < found.value < 1 else len(own)
        return replace(found, worth=rows * _kish(own) / len(own))

    return capped


@_within_kish
def roc_auc(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Estimate:
    """The chance that a positive row outranks a negative one, with DeLong's influences."""
    rank, positives, negatives = _by_score(positive, scores, weights)
    if not (positives.sum() > 0 and negatives.sum() > 0):
        return undefined(len(scores))
    outranked = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    outranking = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    value = float(positives @ outranked / positives.sum())
    influence = np.where(
        positive, (outranked[rank] - value) / positives.sum(), (outranking[rank] - value) / negatives.sum()
    )
    return Estimate(value, influence * weights, positive if positive.mean() <= 0.5 else ~positive)


def best_balanced_accuracy(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Estimate:
    """At the cut that parts the classes best, whichever way round. It is half of 1 + KS."""
    rank, positives, negatives = _by_score(positive, scores, weights)
    if not (positives.sum() > 0 and negatives.sum() > 0):
        return undefined(len(scores))
    gaps = np.cumsum(negatives) / negatives.sum() - np.cumsum(positives) / positives.sum()
    cut = np.abs(gaps).round(12).argmax()
    is_right = ((rank > cut) == (gaps[cut] >= 0)) == positive
    found = average([mean(is_right, weights * side) for side in (positive, ~positive)])
    return Estimate(found.value, found.influence, positive if positive.mean() <= 0.5 else ~positive)


@_within_kish
def average_precision(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Estimate:
    """The precision at each positive row's score, averaged over those rows."""
    rank, positives, negatives = _by_score(positive, scores, weights)
    if not positives.sum() > 0:
        return undefined(len(scores))
    flagged = np.maximum(np.cumsum((positives + negatives)[::-1])[::-1], 1e-300)
    precision = np.cumsum(positives[::-1])[::-1] / flagged
    value = float(positives @ precision / positives.sum())
    own = positive * (precision[rank] - value)
    on_lower = positive * np.cumsum(positives / flagged)[rank] - np.cumsum(positives * precision / flagged)[rank]
    return Estimate(value, (own + on_lower) * weights / positives.sum(), positive)


def _by_score(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's rank among the distinct scores, and the positive and negative weight at each."""
    rank = np.unique(scores, return_inverse=True)[1]
    return rank, np.bincount(rank, weights * positive), np.bincount(rank, weights * ~positive)
