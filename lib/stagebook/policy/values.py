"""What to do? Policies are valued on the sealed rows, and the simplest that clearly earns more is advised."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from stagebook.policy.actions import Actions
from stagebook.policy.average_effects import with_interval
from stagebook.policy.cross_fitting import CrossFit
from stagebook.scoring.estimates import Estimate, mean
from stagebook.scoring.intervals import Score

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

    @cached_property
    def chosen(self) -> str:
        """Targeting must clearly beat every single action, since the best of those is itself uncertain."""
        earning = [policy for policy in self.targeted if self._beats_all(self.targeted[policy])]
        if FINER in earning and (RULE not in earning or self.lead(FINER, RULE).low > 0):
            return FINER
        return RULE if RULE in earning else SINGLE

    def _beats_all(self, estimate: Estimate) -> bool:
        known = [single for single in self.singles if not np.isnan(single.value)] or [self.today]
        differences = (with_interval(estimate - single, self.units) for single in known)
        return all((one.low > 0) if self.actions.sign > 0 else (one.high < 0) for one in differences)
