"""A log whose target is the discounted sum of the rewards, to which all that is done for one step applies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.aliases import shown
from stagebook.display.words import quoted
from stagebook.policy.actions import Actions
from stagebook.policy.episodes.transitions import Episodes
from stagebook.policy.log import Log


@dataclass(frozen=True)
class LongRun(Actions):
    """Actions that are judged by a discounted sum, which is an amount whatever the target is."""

    discount: float = 1.0
    counted: str | None = None
    """Of a target with two classes, the one that counts as 1."""

    @property
    def reward_name(self) -> str:
        kind = "total" if self.discount == 1 else "discounted sum"
        if self.counted is None:
            return f"the {kind} of {quoted(self.target)}"
        return f"the {kind} of steps with {quoted(f'{self.target} = {shown(self.target, self.counted)}')}"

    @property
    def score_name(self) -> str:
        return "episode_value" if self.sign > 0 else "episode_value_to_lower"


@dataclass(frozen=True, eq=False)
class SummedLog(Log):
    """`y` holds the `returns` of the `episodes`. The `regressors` are the candidates for the Q function."""

    episodes: Episodes = field(kw_only=True)
    regressors: Mapping[str, Any] = field(kw_only=True)

    def take(self, rows: np.ndarray) -> Log:
        return with_target(self.episodes, self.reward).take(rows)


def with_target(episodes: Episodes, sums: np.ndarray) -> Log:
    """The episodes' rows, with these discounted sums as their target."""
    log = episodes.log
    given = vars(log.actions) | {"positive": None}
    actions = LongRun(**given, discount=episodes.discount, counted=log.actions.positive)
    return replace(log, actions=actions, y=pd.Series(sums, log.y.index, dtype=float, name=log.y.name))


def summed(episodes: Episodes, regressors: Mapping[str, Any]) -> SummedLog:
    log = with_target(episodes, episodes.returns)
    return SummedLog(log.actions, log.X, log.y, log.action, log.probability, episodes=episodes, regressors=regressors)
