"""Small problems of several steps, which value iteration solves exactly, and logs of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.policy.actions import Actions
from stagebook.policy.episodes.transitions import Episodes, link
from stagebook.policy.log import Log
from stagebook.splitting.metadata import to_X_y

Outcome = tuple[float, list[tuple[int, float]]]
"""The reward, and each next state's position with its chance."""


@dataclass(frozen=True)
class Problem:
    """`moves[state, action]` has the chances of the next states. What they lack of 1 is the chance of the end."""

    states: pd.DataFrame
    labels: list[str]
    moves: np.ndarray
    rewards: np.ndarray
    practice: np.ndarray
    """The chance of each action in each state, in the log."""
    starts: np.ndarray
    steps: int = 15
    noise: float = 0.3
    discount: float = 0.9
    idle: int = 0
    """How many columns of noise stand beside the state."""

    def q(self) -> np.ndarray:
        """Of the best policy among the actions that the log tries."""
        q = np.zeros(self.rewards.shape)
        for _ in range(1000):
            q = self.rewards + self.discount * self.moves @ np.where(self.practice > 0, q, -np.inf).max(axis=1)
        return np.where(self.practice > 0, q, -np.inf)

    def value(self, policy: np.ndarray, horizon: int = 1000) -> float:
        """`policy` has each state's action, or the chances of its actions."""
        chances, values = np.eye(len(self.labels))[policy] if policy.ndim == 1 else policy, np.zeros(len(policy))
        for _ in range(horizon):
            values = (chances * (self.rewards + self.discount * self.moves @ values)).sum(axis=1)
        return float(self.starts @ values)

    def table(self, episodes: int, seed: int = 0) -> pd.DataFrame:
        rng, parts = np.random.default_rng(seed), []
        episode, state = np.arange(episodes), rng.choice(len(self.starts), episodes, p=self.starts)
        for step in range(self.steps):
            action = (rng.random((len(state), 1)) > self.practice[state].cumsum(axis=1)).sum(axis=1)
            earned = self.rewards[state, action] + rng.normal(0, self.noise, len(state))
            logged = {"episode": episode, "step": step, "did": np.array(self.labels)[action], "earned": earned.round(3)}
            parts.append(self.rows(state, rng).assign(**logged))
            state = (rng.random((len(state), 1)) > self.moves[state, action].cumsum(axis=1)).sum(axis=1)
            episode, state = episode[state < len(self.starts)], state[state < len(self.starts)]
        return pd.concat(parts).sort_values(["episode", "step"], ignore_index=True)

    def rows(self, state: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        idle = {f"idle{one}": rng.normal(size=len(state)).round(2) for one in range(self.idle)}
        return self.states.iloc[state].reset_index(drop=True).assign(**idle)

    def state_of(self, X: pd.DataFrame) -> np.ndarray:
        return pd.MultiIndex.from_frame(self.states).get_indexer(pd.MultiIndex.from_frame(X[list(self.states)]))

    def episodes(self, table: pd.DataFrame, ends: str | None = None) -> Episodes:
        """As a study links them."""
        X, y = to_X_y(
            table[[*self.rows(np.zeros(1, int), np.random.default_rng(0)), "earned"]],
            "earned",
            table[["episode"]].set_axis(["unit"], axis=1),
        )
        actions = Actions("did", self.labels, [0.0] * len(self.labels), "earned")
        log = Log(actions, X, y, pd.Index(self.labels).get_indexer(table["did"]))
        return link(log, table[["episode", "step"]].rename(columns={"step": "time"}), self.discount, ends)


def _problem(states: dict, labels: list[str], outcome: Callable, practice: Callable, **settings: Any) -> Problem:
    """`outcome` takes a state and an action. `practice` gives the odds of a state's actions in the log."""
    frame = pd.DataFrame(states)
    moves, rewards = np.zeros((len(frame), len(labels), len(frame))), np.zeros((len(frame), len(labels)))
    for state, action in np.ndindex(rewards.shape):
        rewards[state, action], chances = outcome(state, action)
        for following, chance in chances:
            moves[state, action, following] += chance
    chances = np.array([practice(state) for state in range(len(frame))], float)
    settings.setdefault("starts", np.full(len(frame), 1 / len(frame)))
    return Problem(frame, labels, moves, rewards, chances / chances.sum(axis=1, keepdims=True), **settings)


def machine() -> Problem:
    """A service costs 2 now, and undoes the wear."""

    def outcome(wear: int, service: int) -> Outcome:
        return 5 - wear - 2 * service, [(0 if service else min(wear + 1, 4), 1)]

    return _problem({"wear": range(5)}, ["run", "service"], outcome, lambda _: [0.7, 0.3])


def chain() -> Problem:
    """Cashing in ends the episode with a little. Going on costs, but reaches a prize if it starts near enough."""

    def outcome(place: int, goes: int) -> Outcome:
        return (2, []) if not goes else (10, []) if place == 6 else (-1.5, [(place + 1, 0.9), (place, 0.1)])

    return _problem({"place": range(7)}, ["cash", "go"], outcome, lambda _: [0.3, 0.7], steps=40, discount=1.0)


def inventory() -> Problem:
    """Demand is random, an order has a fixed cost, and today's practice orders more when stock is low."""

    def outcome(stock: int, order: int) -> Outcome:
        held, demand = min(stock + 3 * order, 9), list(enumerate([0.2, 0.3, 0.3, 0.2]))
        sold = sum(chance * min(held, wanted) for wanted, chance in demand)
        reward = 4 * sold - 0.25 * held - 3 * order - 2 * (order > 0)
        return reward, [(max(held - wanted, 0), chance) for wanted, chance in demand]

    def practice(stock: int) -> list[float]:
        return [1 + stock, 2, 1.5]

    return _problem({"stock": range(10)}, ["none", "three", "six"], outcome, practice, steps=20, noise=1, discount=0.95)


def forbidden() -> Problem:
    """Boosting pays more the hotter it is, but was never tried above 3, where it would wreck the engine."""

    def outcome(heat: int, boost: int) -> Outcome:
        if boost and heat > 3:
            return -50, []
        return (1 + heat, [(heat + 1, 1)]) if boost else (0.5, [(max(heat - 2, 0), 1)])

    return _problem({"heat": range(7)}, ["cool", "boost"], outcome, lambda heat: [1, 2 * (heat <= 3)])


def myopic() -> Problem:
    """The action changes nothing later, and one action is best everywhere."""

    def outcome(mood: int, offer: int) -> Outcome:
        return mood + offer, [(other, 0.25) for other in range(4)]

    return _problem({"mood": range(4)}, ["none", "offer"], outcome, lambda mood: [4 - mood, 1 + mood], noise=1)


def churn() -> Problem:
    """A gift costs 2 and raises loyalty, which only matters by keeping the customer."""

    def outcome(state: int, gift: int) -> Outcome:
        spend, loyalty = divmod(state, 20)
        stays = 0.7 + 0.015 * loyalty
        moved = np.clip(loyalty + np.array([-2, -1, 0]) + 5 * gift, 0, 19)
        return 1 + spend - 2 * gift, [(20 * spend + one, stays / 3) for one in moved]

    def practice(state: int) -> list[float]:
        return [10 + state % 20, 12]

    states = {"spend": np.arange(100) // 20, "loyalty": np.arange(100) % 20}
    return _problem(states, ["none", "gift"], outcome, practice, steps=24, noise=1, discount=0.95, idle=4)


PROBLEMS = {
    "machine": machine(),
    "noisy machine": replace(machine(), noise=2, idle=5, steps=40, discount=0.95),
    "chain": chain(),
    "inventory": inventory(),
    "forbidden": forbidden(),
    "myopic": myopic(),
    "churn": churn(),
}
