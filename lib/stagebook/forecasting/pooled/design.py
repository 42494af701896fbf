"""Turns many histories into the rows of one regression, the same in training and in forecasting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.estimation.seasons import LONG_SEASON
from stagebook.forecasting.pooled.features import Origins, Rows
from stagebook.forecasting.prepared import Prepared
from stagebook.forecasting.series import SeriesLayout

SHORTEST_PAST = 6
"""That an origin needs, or one and a half of a short first season if that is more."""
SHORTEST_WINDOW = 96
SEASONS_IN_WINDOW = 6
"""An origin is described by this many of the longest season, or by that many periods if they are more."""
STEPS_PER_ORIGIN = 6
"""In training. More would say much the same, and fewer would cost more time per row."""
CELLS_PER_ROW = 60
"""The past periods that a training row pays for. So long windows make for fewer origins, with more steps each."""
CELLS_AT_ONCE = 500_000
"""A memory budget, for one array of windows."""


def shortest_past(layout: SeriesLayout) -> int:
    return max(SHORTEST_PAST, 3 * min(layout.first_season, LONG_SEASON) // 2)


class Stack:
    """Prepared histories end to end, so that one index picks many windows. An origin is the index after its past."""

    def __init__(self, prepared: Sequence[Prepared]) -> None:
        histories = [one.history for one in prepared]
        self.names = np.array([one.name for one in histories], object)
        self.lengths = np.array([len(one) for one in histories])
        self.ends = self.lengths.cumsum()
        self.owners = np.repeat(np.arange(len(histories)), self.lengths)
        self.positions = np.concatenate([np.arange(one.start, one.end) for one in histories])
        self.filled = np.concatenate([one.rest for one in prepared])
        self.values = np.where(np.isnan(np.concatenate([one.values for one in histories])), np.nan, self.filled)
        self.regressors = np.vstack([fill_regressors(one.regressors) for one in histories])

    def around(self, column: np.ndarray, origins: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """For each origin, the column at these offsets from it. NaN outside its own history."""
        owners, index = self.owners[origins - 1, None], origins[:, None] + offsets
        taken = column.take(index, axis=0, mode="clip")
        taken[(index < self.ends[owners] - self.lengths[owners]) | (index >= self.ends[owners])] = np.nan
        return taken


@dataclass(frozen=True, eq=False)
class Design:
    layout: SeriesLayout
    seasons: tuple[int, ...]
    window: int
    keys: list[dict[str, int]]
    """For each of several keys, a number for each value that series share."""

    @classmethod
    def of(cls, prepared: Sequence[Prepared]) -> "Design":
        """A second season counts only if it is left in some history, since it lengthens every window."""
        histories = [one.history for one in prepared]
        longest = max(histories, key=len)
        columns = longest.layout.columns
        left = {season for one in prepared for season in one.seasons if 2 * season <= len(one.rest)}
        seasons = tuple(sorted(left | {season for season in longest.layout.seasons[:1] if 2 * season <= len(longest)}))
        window = min(len(longest), max(SHORTEST_WINDOW, SEASONS_IN_WINDOW * max(seasons, default=0)))
        table = pd.DataFrame([columns.keys_of(one.name) for one in histories if len(columns.groups) > 1])
        shared = (sorted(set(values[values.duplicated()])) for _, values in table.items())
        return cls(longest.layout, seasons, window, [dict(zip(one, range(len(one)), strict=True)) for one in shared])

    def batches(self, numbers: np.ndarray) -> list[np.ndarray]:
        """Parts that are small enough to be described at once."""
        size = max(1, CELLS_AT_ONCE // ((self.window + self.layout.horizon) * (1 + len(self.layout.columns.terms))))
        return [numbers[first : first + size] for first in range(0, len(numbers), size)]

    def describe(self, stack: Stack, origins: np.ndarray) -> Origins:
        past = (
            stack.around(column, origins, np.arange(-self.window, 0)) for column in (stack.filled, stack.regressors)
        )
        return Origins(next(past), next(past), self.seasons)

    def with_fields(self, rows: Rows, stack: Stack, origins: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The rows' features, then their place in each season and in the month, and their keys."""
        positions = stack.positions[origins - 1, None] + 1 + steps
        fields = [positions % season for season in self.seasons]
        if self.layout.axis.period == "day":
            days = pd.DatetimeIndex(self.layout.axis.drawn(positions.ravel())).day
            fields.append(days.to_numpy().reshape(steps.shape))
        names = stack.names[stack.owners[origins - 1]]
        for at, numbers in enumerate(self.keys):
            codes = np.array([numbers.get(self.layout.columns.keys_of(name)[at], -1) for name in names])
            fields.append(np.broadcast_to(codes[:, None], steps.shape))
        return np.dstack([rows.features, *fields])

    def training_rows(self, stack: Stack, most: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Of random origins and steps: each one's step, its features, and its first guess's miss in units."""
        horizon = self.layout.horizon
        known = np.arange(len(stack.values)) - (stack.ends - stack.lengths)[stack.owners]
        follows_a_value = np.isfinite(np.roll(stack.values, 1))  # an interpolated one gives the next away
        usable = np.flatnonzero((known >= shortest_past(self.layout)) & follows_a_value)
        drawn = rng.permutation(usable)[
            : min(most // min(horizon, STEPS_PER_ORIGIN), most * CELLS_PER_ROW // self.window)
        ]
        each, parts = min(horizon, most // max(len(drawn), 1)), []
        for origins in self.batches(drawn):
            steps = ((np.arange(each) + rng.random((len(origins), 1))) * horizon / each).astype(int)
            rows = self.describe(stack, origins).rows(steps, stack.around(stack.regressors, origins, steps))
            misses = (stack.around(stack.values, origins, steps) - rows.guess) / rows.unit
            columns = steps, self.with_fields(rows, stack, origins, steps), misses
            parts.append([column[np.isfinite(misses)] for column in columns])
        return [np.concatenate(column) for column in zip(*parts, strict=True)] or [np.empty(0)] * 3
