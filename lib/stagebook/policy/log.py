"""Logged decisions: the situation, the action and the reward of each row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stagebook.policy.actions import Actions
from stagebook.splitting.metadata import evidence_units, weights_of


@dataclass(frozen=True, eq=False)
class Log:
    """`y` is the target, with the row metadata in its index, and `action` holds positions in `actions`."""

    actions: Actions
    X: pd.DataFrame
    y: pd.Series
    action: np.ndarray
    probability: np.ndarray | None = None
    """Of the action that was taken, where that was logged."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> "Log":
        probability = None if self.probability is None else self.probability[rows]
        return replace(
            self, X=self.X.iloc[rows], y=self.y.iloc[rows], action=self.action[rows], probability=probability
        )

    @cached_property
    def reward(self) -> np.ndarray:
        return self.actions.reward(self.y)

    @cached_property
    def taken(self) -> np.ndarray:
        """A column for each action, true in the rows that got it."""
        return self.action[:, None] == np.arange(len(self.actions))

    @cached_property
    def weights(self) -> np.ndarray:
        return weights_of(self.y)

    @cached_property
    def units(self) -> np.ndarray:
        return evidence_units(self.y)

    @cached_property
    def outcome_labels(self) -> pd.Series:
        """Without the time. These models explain the log's own rows, so they may learn from later ones too."""
        return self.y.droplevel("time") if "time" in self.y.index.names else self.y

    @cached_property
    def action_labels(self) -> pd.Series:
        labels = np.asarray(self.actions.labels)[self.action]
        return pd.Series(labels, self.outcome_labels.index, dtype="str", name=self.actions.column)
