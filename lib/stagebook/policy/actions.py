"""The actions of a log, what they cost, and how they and their effects are worded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.aliases import as_text, shown
from stagebook.display.measures import Measure, measure
from stagebook.display.words import numbers, quoted, span
from stagebook.language import tr, trc
from stagebook.policy.labels import find_label
from stagebook.scoring.intervals import Score
from stagebook.table.truths import SIDES


def no_figure() -> list[str]:
    """A table's cell, where the rows hold too little evidence."""
    return [trc("a table's cell", "cannot tell")]


@dataclass(frozen=True)
class Actions:
    """An action is known by its position in `labels`. The baseline action is the first."""

    column: str
    labels: Sequence[str]
    costs: Sequence[float]
    """In the target's units."""
    target: str
    sign: int = 1
    """-1 where a lower target is better."""
    positive: str | None = None
    """Of a target with two classes, the one that counts as 1."""
    blank: str | None = None
    """The action that a gap in `column` stands for, if any."""
    worth: float = 1.0
    """Of one unit of the target, in the units in which the costs were given."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def others(self) -> range:
        """All but the baseline action."""
        return range(1, len(self))

    def positions(self, values: pd.Series) -> np.ndarray:
        """Of the actions in new rows, however they are spelled. -1 for one that is missing or is not judged."""
        codes, distinct = pd.factorize(values)
        found = [*(find_label(as_text(value), self.labels) for value in distinct.tolist()), self.blank]
        return pd.Index(self.labels).get_indexer(found)[codes]

    def reward(self, target: pd.Series) -> np.ndarray:
        """The target as numbers."""
        return (target if self.positive is None else target == self.positive).to_numpy(float)

    def net(self, outcomes: np.ndarray) -> np.ndarray:
        """A column for each action, in the target's units, after its cost."""
        return outcomes - self.sign * np.asarray(self.costs)

    def gains(self, outcomes: np.ndarray) -> np.ndarray:
        """The same, turned so that higher is better."""
        return self.sign * self.net(outcomes)

    def label(self, action: int) -> str:
        """As a page may show it."""
        return str(shown(self.column, self.labels[action]))

    def title(self, action: int) -> str:
        """A bare 1 or yes says nothing without its column."""
        label = self.label(action)
        is_bare = label.casefold() in SIDES or label.replace(".", "", 1).lstrip("-").isdecimal()
        return f"{self.column} = {label}" if is_bare else label

    def name(self, action: int) -> str:
        return quoted(self.title(action))

    @property
    def reward_name(self) -> str:
        if self.positive is None:
            return quoted(self.target)
        return tr("the rate of {outcome}", outcome=quoted(f"{self.target} = {shown(self.target, self.positive)}"))

    @property
    def score_name(self) -> str:
        """The name of a policy's value among the scores."""
        return ("value" if self.positive is None else "rate") + ("" if self.sign > 0 else "_to_lower")

    @property
    def measure(self) -> Measure:
        return measure(self.score_name)

    @property
    def scale(self) -> int:
        """What a difference is multiplied by to be shown."""
        return 1 if self.positive is None else 100

    def size(self, difference: float) -> str:
        """A difference in the target, with no sign. One between rates is in percentage points."""
        return self._with_unit(self.figures(abs(difference))[0])

    def priced(self) -> list[str]:
        """What each action costs that costs anything, as in "“coupon” costs 5 points"."""
        costs = numbers(self.scale * cost for cost in self.costs)
        return [
            tr("{action} costs {cost}", action=self.name(at), cost=self._with_unit(costs[at]))
            for at, cost in enumerate(self.costs)
            if cost
        ]

    def figures(self, *differences: float) -> list[str]:
        """With no unit, and with the digits that tell them apart."""
        return numbers((self.scale * one for one in differences), 3 if self.positive is None else 2)

    def signed(self, *differences: float) -> list[str]:
        written = zip(differences, self.figures(*differences), strict=True)
        return [f"+{figure}" if difference > 0 else figure for difference, figure in written]

    def change(self, difference: float) -> str:
        """A difference with its sign and any unit."""
        return self._with_unit(self.signed(difference)[0])

    def interval(self, difference: Score) -> str:
        return span(*self.signed(difference.low, difference.high))

    def cell(self, difference: Score) -> list[str]:
        """For a table: the difference and its interval."""
        return no_figure() if np.isnan(difference.low) else [self.change(difference.value), self.interval(difference)]

    def with_interval(self, difference: Score) -> str:
        if np.isnan(difference.low):
            return self.change(difference.value)
        change, interval = self.cell(difference)
        return tr("{change} (95% interval {interval})", change=change, interval=interval)

    def _with_unit(self, figure: str) -> str:
        return figure if self.positive is None else tr("{figure} points", figure=figure)
