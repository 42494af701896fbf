"""A log whose target is the discounted sum of the rewards, to which all that is done for one step applies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.policy.episodes.transitions import Episodes
from stagebook.policy.log import Log
from stagebook.policy.long_run import LongRun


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
    given: dict[str, Any] = vars(log.actions) | {"positive": None}
    actions = LongRun(**given, discount=episodes.discount, counted=log.actions.positive)
    return replace(log, actions=actions, y=pd.Series(sums, log.y.index, dtype=float, name=log.y.name))


def summed(episodes: Episodes, regressors: Mapping[str, Any]) -> SummedLog:
    log = with_target(episodes, episodes.returns)
    return SummedLog(log.actions, log.X, log.y, log.action, log.probability, episodes=episodes, regressors=regressors)
