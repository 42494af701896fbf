"""Overlap (positivity): in which rows each action had a real chance, so that the log can speak of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.isotonic import IsotonicRegression
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import quietly
from stagebook.policy.eligibility import Eligibility
from stagebook.policy.group_chances import GroupChances, shared_columns
from stagebook.policy.log import Log
from stagebook.scoring.outcome import predictions
from stagebook.splitting.metadata import first_rows, units_of

# Judgements. benchmarks/policy.py measures the coverage that they give.
LEAST_CHANCE = 0.025
LEAST_OF_SHARE = 0.1
"""A row supports an action if its chance of it reaches `LEAST_CHANCE`, or this part of the action's share."""
RAREST = 0.005
"""In a long log less will do, if such rows really got the action. A rarer one is likely an exception or an error."""
MOST_UNSUPPORTED = 0.05
"""Up to this share of the rows, the outcome model may speak for those that do not."""
HIGHEST_CUT = 0.05
PLAIN_CHANCE = 2 * HIGHEST_CUT
"""A group with almost no chance is unlike the others of its kind if their mean chance is above this."""
ANY_CHANCE = 1e-12
"""The cut that only a row which is not eligible falls below."""
FLUKE = 0.005
"""How often groups that were assigned at random may seem to lack an action. It takes 7 of 20 that were split evenly."""


@dataclass(frozen=True, eq=False)
class Overlap:
    propensity: np.ndarray
    least: np.ndarray
    """For each action, the chance below which a row says nothing of it."""
    cuts: np.ndarray
    """That, where such rows are too many to speak for. Else `ANY_CHANCE` if some rows are not eligible, or 0."""
    model: GroupChances | None = None
    """Where whole groups got an action and overlap is poor: what gave these chances, and gives a new row's."""

    @property
    def is_poor(self) -> bool:
        return bool(self.cuts.any())

    @cached_property
    def supported(self) -> np.ndarray:
        """A column for each action: the rows for which it is valued, and may be advised."""
        return self.propensity >= self.cuts

    def answerable(self, action: int) -> np.ndarray:
        """The rows for which it can be set against the baseline action."""
        return self.supported[:, action] & self.supported[:, 0]


def find_overlap(log: Log, propensity: np.ndarray, barred: np.ndarray) -> Overlap:
    """Where whole groups got an action, poor overlap is judged by the columns that a group's rows share.

    A new row brings those too, so it is judged as its group was. If they do not show which groups had no chance, the
    log is still judged by group, and a new row has only its own columns to go by.
    """
    found = _overlap_of(log, propensity, barred)
    groups = assigned_groups(log) if found.is_poor else None
    if groups is None or not (columns := shared_columns(log.X, groups)):
        return found
    model = GroupChances(columns, list(log.actions.labels)).fit(log.X, propensity)
    pooled = _overlap_of(log, model.predict_proba(log.X), barred)
    is_hidden = (~found.supported & (pooled.propensity > PLAIN_CHANCE)).any(axis=1)
    return found if np.average(is_hidden, weights=log.weights) > MOST_UNSUPPORTED else replace(pooled, model=model)


def _overlap_of(log: Log, propensity: np.ndarray, barred: np.ndarray) -> Overlap:
    propensity = among_eligible(propensity, barred)
    shares = np.average(log.taken, axis=0, weights=log.weights)
    shown = _least_shown(propensity, calibrated(log, propensity))
    least = np.minimum(np.minimum(LEAST_CHANCE, LEAST_OF_SHARE * shares), shown).clip(min=ANY_CHANCE)
    is_trimmed = log.weights @ ((propensity < least) & ~barred) > MOST_UNSUPPORTED * (log.weights @ ~barred)
    for action in np.flatnonzero(is_trimmed):
        least[action] = np.clip(_most_precise_cut(propensity[:, action]), least[action], HIGHEST_CUT)
    return Overlap(propensity, least, np.where(is_trimmed, least, ANY_CHANCE * barred.any(axis=0)))


def assigned_groups(log: Log) -> np.ndarray | None:
    """Each row's group, if the groups average two rows or more and each got one action."""
    groups = units_of(log.y)
    if not 0 < groups.max() < len(log) / 2:
        return None
    return groups if (log.action == log.action[first_rows(groups)][groups]).all() else None


def by_group(log: Log, estimated: np.ndarray, barred: np.ndarray) -> np.ndarray:
    """Where whole groups got an action, each row has its group's mean chances.

    A model counts rows, so a few groups make it too sure. Unless the groups that it gives almost no chance of an action
    got it less often than luck explains (Fisher's exact test), every chance of that action is raised to a real one.
    """
    if (groups := assigned_groups(log)) is None:
        return estimated
    chances, eligible = (pd.DataFrame(part).groupby(groups).mean().to_numpy() for part in (estimated, ~barred))
    real = LEAST_OF_SHARE * np.average(log.taken, axis=0, weights=log.weights)
    counted = eligible > 0
    got, low = counted & log.taken[first_rows(groups)], counted & (chances < np.minimum(LEAST_CHANCE, real))
    luck = stats.hypergeom.cdf(*(marks.sum(axis=0) for marks in (got & low, counted, got, low)))
    added = real * (low.any(axis=0) & (luck > FLUKE / len(real)))
    return (chances * (1 - added.sum()) + added)[groups]


def find_eligibility(log: Log, cleaned: pd.DataFrame) -> Eligibility:
    return Eligibility(min(_often_enough(len(log)), LEAST_CHANCE)).fit(cleaned, log.taken, log.units)


def among_eligible(propensity: np.ndarray, barred: np.ndarray) -> np.ndarray:
    """No chance of an action that a row is `barred` from. Its other actions share that out."""
    left = np.where(barred, 0, propensity + ANY_CHANCE)
    return np.where(barred.any(axis=1, keepdims=True), left / left.sum(axis=1, keepdims=True), propensity)


def calibrated(log: Log, propensity: np.ndarray) -> np.ndarray:
    """The rate at which rows with about that chance of an action really got it, by isotonic regression."""
    rates = [
        IsotonicRegression(out_of_bounds="clip").fit_transform(chances, taken * 1.0, sample_weight=log.weights)
        for chances, taken in zip(propensity.T, log.taken.T, strict=True)
    ]
    return np.column_stack(rates)


def _least_shown(propensity: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """For each action, the lowest chance at which rows really got it often enough."""
    return np.where(rates >= _often_enough(len(rates)), propensity, 1).min(axis=0).clip(min=RAREST)


def _often_enough(rows: int) -> float:
    """For a log of this length: the bound on propensities of Gruber, Phillips, Lee and van der Laan (2022)."""
    return max(RAREST, 5 / (math.sqrt(rows) * math.log(rows + 1)))


def _most_precise_cut(chances: np.ndarray) -> float:
    """The cut that leaves the rows whose mean effect is known best (Crump, Hotz, Imbens and Mitnik, 2009)."""
    falling = np.sort(np.maximum(chances * (1 - chances), 1e-12))[::-1]
    variances = np.cumsum(1 / falling) / np.arange(1, len(falling) + 1) ** 2
    return float(falling[variances.argmin()])


def allowed_actions(propensity: np.ndarray, cuts: Sequence[float] | np.ndarray) -> np.ndarray:
    """A column for each action, true in the rows that support it. A row always supports its likeliest."""
    return (propensity >= np.asarray(cuts)) | (propensity == propensity.max(axis=1, keepdims=True))


def keep_to_support(gains: np.ndarray, propensity: np.ndarray, cuts: Sequence[float] | np.ndarray) -> np.ndarray:
    """Each row's best action among those that it supports."""
    return np.where(allowed_actions(propensity, cuts), gains, -np.inf).argmax(axis=1)


def where_supported(wanted: np.ndarray | int, propensity: np.ndarray, cuts: Sequence[float] | np.ndarray) -> np.ndarray:
    """The action that is `wanted` in each row, or where the row does not support it, its likeliest."""
    return keep_to_support(np.eye(propensity.shape[1])[wanted] + propensity / 2, propensity, cuts)


@dataclass(frozen=True, eq=False)
class Support:
    """Tells which actions the log supports in a new row, by a fitted propensity model."""

    model: Pipeline | GroupChances
    labels: Sequence[str]
    cuts: Sequence[float]
    eligibility: Pipeline | None = None
    """The cleaning steps and an `Eligibility`, if the log shows any sharp limit."""

    def propensity(self, X: pd.DataFrame) -> np.ndarray:
        chances = predictions(self.model, X, tuple(self.labels))
        return among_eligible(chances, barred_by(self.eligibility, X)) if self.eligibility else chances

    def lacking(self, propensity: np.ndarray) -> list[int]:
        """The actions that some of the rows with these chances may not be advised."""
        return np.flatnonzero(~allowed_actions(propensity, self.cuts).all(axis=0)).tolist()


def barred_by(eligibility: Pipeline, X: pd.DataFrame) -> np.ndarray:
    with quietly():
        return eligibility[-1].barred(eligibility[:-1].transform(X))
