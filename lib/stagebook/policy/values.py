"""What to do? Policies are valued on the sealed rows, and the simplest that clearly earns more is advised."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from stagebook.policy.actions import Actions
from stagebook.policy.average_effects import mean_effect, with_interval
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.overlap import where_supported
from stagebook.scoring.estimates import Estimate, mean, undefined
from stagebook.scoring.intervals import Score
from stagebook.splitting.metadata import FEWEST_BLOCKS

Decide = Callable[[pd.DataFrame], np.ndarray]
"""Gives each row's action, as a position."""

TODAY, SINGLE, RULE, FINER = "today", "single", "rule", "finer"


def value_score(estimate: Estimate, units: np.ndarray) -> Score:
    """The interval is that of the spread around the value, so it does not depend on where the target's zero is."""
    around = with_interval(estimate.through(0 * estimate.value, 1), units)
    return around.mapped(lambda distance: estimate.value + distance)


class Valuer(Protocol):
    """Off-policy evaluation. A value is in the target's units, after costs."""

    @property
    def units(self) -> np.ndarray:
        """The piece of evidence that each influence on a value belongs to."""

    def value(self, decide: Decide) -> Estimate: ...

    def today(self) -> Estimate:
        """The value of the actions that were logged."""


@dataclass(frozen=True, eq=False)
class RowValuer:
    """By the doubly robust scores of some `rows`."""

    crossed: CrossFit
    rows: np.ndarray

    @property
    def units(self) -> np.ndarray:
        return self.crossed.log.take(self.rows).units

    def value(self, decide: Decide) -> Estimate:
        log = self.crossed.log
        net = log.actions.net(self.crossed.scores)[self.rows, decide(log.X.iloc[self.rows])]
        return mean(net, log.weights[self.rows])

    def today(self) -> Estimate:
        log = self.crossed.log
        return mean(log.actions.net(log.reward[:, None])[log.taken][self.rows], log.weights[self.rows])


@dataclass(frozen=True, eq=False)
class Values:
    """`singles` has one estimate for each action, and `targeted` one for `RULE` and `FINER`, if they were found."""

    actions: Actions
    units: np.ndarray
    today: Estimate
    singles: list[Estimate]
    single: int
    """The best single action."""
    targeted: Mapping[str, Estimate]
    gross_lead: Score | None = None
    """Of the best single action over today's practice before costs, where that is known and any action has a cost."""

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {**self.targeted, SINGLE: self.singles[self.single], TODAY: self.today}

    def score(self, policy: str) -> Score:
        return value_score(self.estimates[policy], self.units)

    def difference(self, policy: str, other: str) -> Score:
        """Paired, in the target's units."""
        return with_interval(self.estimates[policy] - self.estimates[other], self.units)

    def lead(self, policy: str, other: str) -> Score:
        """The same, turned so that higher is better."""
        return self.difference(policy, other).mapped(lambda value: self.actions.sign * value)

    @property
    def single_lead(self) -> Score:
        """Of the best single action over the next. Undefined if no other has a value."""
        if len(ranked := rank_singles(self.singles, self.actions.sign)) < 2:
            return Score(np.nan)
        rival = next(action for action in ranked if action != self.single)
        difference = with_interval(self.singles[self.single] - self.singles[rival], self.units)
        return difference.mapped(lambda value: self.actions.sign * value)

    @property
    def pieces(self) -> int:
        """Of evidence."""
        return len(np.unique(self.units))

    @property
    def can_test(self) -> bool:
        """The intervals of a few groups can be narrow by luck."""
        return self.pieces >= FEWEST_BLOCKS

    @cached_property
    def chosen(self) -> str:
        rival = TODAY if np.isnan(self.singles[self.single].value) else SINGLE
        earning = [policy for policy in self.targeted if self.can_test and self.lead(policy, rival).low > 0]
        if FINER in earning and (RULE not in earning or self.lead(FINER, RULE).low > 0):
            return FINER
        return RULE if RULE in earning else SINGLE


def rank_singles(singles: list[Estimate], sign: int) -> list[int]:
    """The actions that have a value, the best first. With none, the baseline action."""
    known = [action for action, estimate in enumerate(singles) if not np.isnan(estimate.value)]
    return sorted(known, key=lambda action: -sign * singles[action].value) or [0]


def overall_values(crossed: CrossFit) -> Values:
    """By all the rows, so that they agree with the effects. A single action learns nothing, so all may test it."""
    log, overlap, rows = crossed.log, crossed.overlap, np.arange(len(crossed.log))
    net, singles = log.actions.net(crossed.scores), []
    for action in range(len(log.actions)):
        is_known = action == 0 or not np.isnan(mean_effect(crossed, action).low)
        taken = where_supported(action, overlap.propensity, overlap.cuts)
        singles.append(mean(net[rows, taken], log.weights) if is_known else undefined(len(log)))
    best = rank_singles(singles, log.actions.sign)[0]
    gains = crossed.scores[rows, where_supported(best, overlap.propensity, overlap.cuts)] - log.reward
    gross = with_interval(mean(log.actions.sign * gains, log.weights), log.units) if any(log.actions.costs) else None
    return Values(log.actions, log.units, RowValuer(crossed, rows).today(), singles, best, {}, gross)
