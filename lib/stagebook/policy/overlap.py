"""Overlap (positivity): in which rows each action had a real chance, so that the log can speak of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.pipeline import Pipeline

from stagebook.policy.log import Log
from stagebook.scoring.outcome import predictions

# Judgements. benchmarks/policy.py measures the coverage that they give.
LEAST_CHANCE = 0.025
LEAST_OF_SHARE = 0.1
"""A row supports an action if its chance of it reaches `LEAST_CHANCE`, or this part of the action's share."""
RAREST = 0.005
"""In a long log less will do, if such rows really got the action. A rarer one is likely an exception or an error."""
MOST_UNSUPPORTED = 0.05
"""Up to this share of the rows, the outcome model may speak for those that do not."""
HIGHEST_CUT = 0.05


@dataclass(frozen=True, eq=False)
class Overlap:
    propensity: np.ndarray
    least: np.ndarray
    """For each action, the chance below which a row says nothing of it."""
    is_trimmed: np.ndarray
    """For each action, whether such rows are too many to speak for."""

    @property
    def is_poor(self) -> bool:
        return bool(self.is_trimmed.any())

    @property
    def cuts(self) -> np.ndarray:
        return self.least * self.is_trimmed

    @cached_property
    def supported(self) -> np.ndarray:
        """A column for each action: the rows for which it is valued, and may be advised."""
        return self.propensity >= self.cuts

    def answerable(self, action: int) -> np.ndarray:
        """The rows for which it can be set against the baseline action."""
        return self.supported[:, action] & self.supported[:, 0]


def find_overlap(log: Log, propensity: np.ndarray) -> Overlap:
    shares = np.average(log.taken, axis=0, weights=log.weights)
    shown = _least_shown(propensity, calibrated(log, propensity))
    least = np.minimum(np.minimum(LEAST_CHANCE, LEAST_OF_SHARE * shares), shown).clip(min=1e-12)
    is_trimmed = np.average(propensity < least, axis=0, weights=log.weights) > MOST_UNSUPPORTED
    for action in np.flatnonzero(is_trimmed):
        least[action] = np.clip(_most_precise_cut(propensity[:, action]), least[action], HIGHEST_CUT)
    return Overlap(propensity, least, is_trimmed)


def calibrated(log: Log, propensity: np.ndarray) -> np.ndarray:
    """The rate at which rows with about that chance of an action really got it, by isotonic regression."""
    rates = [
        IsotonicRegression(out_of_bounds="clip").fit_transform(chances, taken * 1.0, sample_weight=log.weights)
        for chances, taken in zip(propensity.T, log.taken.T, strict=True)
    ]
    return np.column_stack(rates)


def _least_shown(propensity: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """For each action, the lowest chance at which rows really got it often enough, for a log of this length.

    That is the bound on propensities of Gruber, Phillips, Lee and van der Laan (2022).
    """
    needed = max(RAREST, 5 / (math.sqrt(len(rates)) * math.log(len(rates) + 1)))
    return np.where(rates >= needed, propensity, 1).min(axis=0).clip(min=RAREST)


def _most_precise_cut(chances: np.ndarray) -> float:
    """The cut that leaves the rows whose mean effect is known best (Crump, Hotz, Imbens and Mitnik, 2009)."""
    falling = np.sort(np.maximum(chances * (1 - chances), 1e-12))[::-1]
    variances = np.cumsum(1 / falling) / np.arange(1, len(falling) + 1) ** 2
    return float(falling[variances.argmin()])


def keep_to_support(gains: np.ndarray, propensity: np.ndarray, cuts: Sequence[float] | np.ndarray) -> np.ndarray:
    """Each row's best action among those that it supports, which its likeliest always is."""
    allowed = (propensity >= np.asarray(cuts)) | (propensity == propensity.max(axis=1, keepdims=True))
    return np.where(allowed, gains, -np.inf).argmax(axis=1)


def where_supported(wanted: np.ndarray | int, propensity: np.ndarray, cuts: Sequence[float] | np.ndarray) -> np.ndarray:
    """The action that is `wanted` in each row, or where the row does not support it, its likeliest."""
    return keep_to_support(np.eye(propensity.shape[1])[wanted] + propensity / 2, propensity, cuts)


@dataclass(frozen=True, eq=False)
class Support:
    """Tells which actions the log supports in a new row, by a fitted propensity model."""

    model: Pipeline
    labels: Sequence[str]
    cuts: Sequence[float]

    def propensity(self, X: pd.DataFrame) -> np.ndarray:
        return predictions(self.model, X, tuple(self.labels))
