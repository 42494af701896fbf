"""Bias: how far what came true lies, on average, from what was predicted."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from stagebook.display.words import quoted
from stagebook.scoring.outcome import Outcome

SHARE_OF_SPREAD = 0.25
"""A bias of this many standard deviations of the residuals raises the RMSE by 3%, from which a gap matters."""
SHARE_OF_MEAN = 0.2
"""So does a bias of this share of a rate or a total, however noisy the single rows are. A judgement."""


@dataclass(frozen=True)
class Bias:
    """The means of the predictions and of the truth, and the standard `error` of their difference."""

    predicted: float
    actual: float
    error: float
    degrees_of_freedom: float = math.inf
    matters: float = 0.0
    """The least difference that does."""
    is_rate: bool = False
    large: float = 0.0
    """A difference that must be ruled out before the model is cleared, if it does not follow from `matters`."""
    unweighted: float | None = None
    """The mean of the truth with each row counted once, if their weights differ."""

    @property
    def value(self) -> float:
        return self.actual - self.predicted

    def margin(self, chance: float = 0.05) -> float:
        """The difference that luck exceeds with this chance, in either direction."""
        return -float(special.stdtrit(self.degrees_of_freedom, chance / 2)) * self.error


def find_biases(outcome: Outcome, least_rmse: float = 0.0) -> dict[str, Bias]:
    """Of the mean amount, or of the rate of each class (of two, the positive one), by a name for the reader.

    A few rows may lack the rare large residuals, and look steadier than they are. So their variance is taken as no less
    than the probabilities imply, or for amounts than `least_rmse` does.
    """
    if not outcome.units.max():
        return {}
    if not outcome.classes:
        return {"mean": bias_of(outcome, outcome.actual, outcome.predicted, least_rmse**2)}
    found = {}
    for at, label in enumerate(outcome.classes):
        if outcome.positive in (None, label):
            chance = outcome.predicted[:, at]
            found[f"rate of {quoted(label)}"] = bias_of(
                outcome, 1.0 * (outcome.actual == at), chance, chance - chance**2
            )
    return found


def written_biases(outcome: Outcome) -> dict[str, list[float]]:
    """Each bias and its 95% margin, for a model to remember."""
    return {name: [bias.value, bias.margin()] for name, bias in find_biases(outcome).items()}


def bias_of(outcome: Outcome, actual: np.ndarray, predicted: np.ndarray, least_variance: np.ndarray | float) -> Bias:
    shares = outcome.weights / outcome.weights.sum()
    mean, came_true = float(shares @ predicted), float(shares @ actual)
    residuals = actual - predicted - (came_true - mean)
    sums = np.bincount(outcome.units, shares * residuals)
    variance = max(sums @ sums * len(sums) / (len(sums) - 1), np.sum(shares**2 * least_variance))
    matters = SHARE_OF_SPREAD * math.sqrt(max(shares @ residuals**2, np.sum(shares * least_variance)))
    if actual.min() >= 0 and mean > 0:
        matters = min(matters, SHARE_OF_MEAN * (min(mean, 1 - mean) if outcome.classes else mean))
    rounding = 1e-9 * abs(mean)
    bias = Bias(mean, came_true, math.sqrt(variance), len(sums) - 1, max(matters, rounding), bool(outcome.classes))
    return replace(bias, unweighted=float(actual.mean())) if np.ptp(shares) else bias
