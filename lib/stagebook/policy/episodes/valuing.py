"""A policy's value on sealed episodes, by double reinforcement learning (Kallus and Uehara, 2020).

Fitted Q evaluation on the training episodes says what the policy earns, and how often it meets each state. The sealed
transitions correct it: each one's error counts as often as the policy would make such a transition. Unlike products of
importance ratios along an episode, those weights do not degenerate as episodes grow longer.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import quietly
from stagebook.policy.episodes.leaves import Leaves
from stagebook.policy.episodes.q_iteration import MOST_SWEEPS, prepared
from stagebook.policy.episodes.transitions import Episodes
from stagebook.policy.values import Decide
from stagebook.scoring.estimates import Estimate, undefined

NEGLIGIBLE = 1e-3
"""Steps that are discounted to less than this are not summed."""
FEWEST_EFFECTIVE = 5
"""Weights that are worth fewer sealed transitions than this test nothing, and give no value. A judgement."""


@dataclass(frozen=True, eq=False)
class EpisodeValuer:
    """A value is the mean discounted sum of an episode's first `horizon` steps, after costs."""

    train: Episodes
    sealed: Episodes
    preparation: Pipeline
    seed: int

    @property
    def units(self) -> np.ndarray:
        return self.sealed.log.units[self.sealed.first]

    @cached_property
    def horizon(self) -> int:
        """The most steps over which half of the sealed episodes are known, by being logged or by having ended."""
        sealed, discount = self.sealed, self.sealed.discount
        known = np.zeros(len(sealed))
        np.maximum.at(known, sealed.codes, np.where(sealed.is_end, self._steps.max(), self._steps) + 1)
        felt = math.log(NEGLIGIBLE) / math.log(max(discount, NEGLIGIBLE)) if discount < 1 else math.inf
        return math.ceil(min(np.quantile(known, 0.5, method="higher"), felt, MOST_SWEEPS))

    def value(self, decide: Decide) -> Estimate:
        train, sealed, (features, sealed_features) = self.train, self.sealed, self._features
        chosen = decide(train.log.X)
        leaves = self._leaves_for(chosen)
        weights = self._weights(leaves, chosen)
        if (felt := weights.sum(axis=0)).sum() ** 2 <= FEWEST_EFFECTIVE * (felt @ felt):
            return undefined(len(sealed))
        trained, advised = leaves.of(features, chosen), leaves.of(sealed_features, decide(sealed.log.X))
        taken = leaves.of(sealed_features, sealed.log.action)
        means, corrections = np.zeros(taken.shape[1]), np.zeros(len(sealed.log))
        for of_step in weights[::-1]:
            later = sealed.later(advised @ means)
            means = leaves.means(train.net + train.later(trained @ means))
            corrections += of_step * (sealed.net + later - taken @ means)
        shares = self._shares
        totals = shares * (advised @ means)[sealed.first] + np.bincount(sealed.codes, corrections)
        return Estimate(float(totals.sum()), totals - shares * totals.sum(), shares > 0)

    def today(self) -> Estimate:
        """The mean of the observed sums. At a step that an episode's log lacks, the others stand in for it.

        So it is the sum of each step's mean reward, times the share of episodes that last until then (Kaplan-Meier).
        """
        sealed, horizon = self.sealed, self.horizon
        weights = self._shares[sealed.codes] * (self._steps < horizon)
        steps, at_risk = self._steps.clip(max=horizon - 1), weights * (sealed.is_end | ~sealed.is_last)
        present, risked = (np.bincount(steps, one, horizon).clip(min=1e-300) for one in (weights, at_risk))
        seen = np.flatnonzero(present > 1e-300)
        if not len(seen):
            return undefined(len(sealed))
        rewards = np.interp(
            np.arange(horizon), seen, (np.bincount(steps, weights * sealed.net, horizon) / present)[seen]
        )
        hazards = np.bincount(steps, at_risk * sealed.is_end, horizon) / risked
        worth = np.cumprod(np.append(1, sealed.discount * (1 - hazards[:-1])))
        value = float(worth @ rewards)
        at_stake = (value - np.cumsum(worth * rewards)) / np.maximum(1 - hazards, 1e-9)
        influence = weights / present[steps] * worth[steps] * (sealed.net - rewards[steps])
        influence -= at_risk / risked[steps] * at_stake[steps] * (sealed.is_end - hazards[steps])
        return Estimate(value, np.bincount(sealed.codes, influence), self._shares > 0)

    def _leaves_for(self, chosen: np.ndarray) -> Leaves:
        """They must keep apart the states in which the policy goes on to act differently, or to earn differently."""
        train, features = self.train, self._features[0]
        signs = [train.net, train.is_end, *(train.later(chosen == action) for action in np.unique(chosen)[1:])]
        leaves = Leaves.grown(train, features, signs, self.seed)
        members, later = leaves.of(features, chosen), np.zeros(len(chosen))
        for _ in range(self.horizon - 1):
            later = train.later(members @ leaves.means(train.net + later))
        return Leaves.grown(train, features, [*signs, later, train.net + later], self.seed)

    def _weights(self, leaves: Leaves, chosen: np.ndarray) -> np.ndarray:
        """A line for each step: the sealed transitions' discounted shares of what the policy then does."""
        train, sealed, (features, sealed_features) = self.train, self.sealed, self._features
        members, taken = leaves.of(features, chosen), leaves.of(sealed_features, sealed.log.action)
        linked = train.following >= 0
        visits: np.ndarray = np.zeros(len(chosen))
        visits[train.first] = train.log.weights[train.first] / train.log.weights[train.first].sum()
        weights = np.zeros((self.horizon, len(sealed.log)), np.float32)
        for of_step in weights:
            ratios = leaves.per_weight(members.T @ visits)
            raw = sealed.weights * (taken @ ratios)
            of_step[:] = raw * visits.sum() / max(raw.sum(), 1e-300)
            moving = train.discount * train.weights * (leaves.rows @ ratios)
            visits = np.bincount(train.following[linked], moving[linked], len(visits))
        return weights

    @cached_property
    def _features(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the training rows, and of the sealed ones."""
        fitted, features = prepared(self.preparation, self.train)
        with quietly():
            return features, np.asarray(fitted.transform(self.sealed.log.X), np.float32)

    @cached_property
    def _steps(self) -> np.ndarray:
        """Of the sealed rows, from their episode's first."""
        return self.sealed.step - self.sealed.step[self.sealed.first][self.sealed.codes]

    @cached_property
    def _shares(self) -> np.ndarray:
        """Of the sealed episodes. Each has the weight of its first row."""
        weights = self.sealed.log.weights[self.sealed.first]
        return weights / (weights.sum() or 1)
