"""For whom? Effects in groups of rows, and the test of whether they vary as was learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, grid
from stagebook.display.words import number, numbers
from stagebook.language import N_, tr
from stagebook.policy.average_effects import effect_cell, mean_effect, too_few_note, with_interval
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.episodes.room import centred, room_in
from stagebook.scoring.estimates import ratio
from stagebook.scoring.intervals import Score

VARIATION = {
    "clear": N_(
        "The effects differ between rows. On the sealed rows, they rose by {slope} (95% interval {low} to {high}) "
        "for each unit that was predicted."
    ),
    "unclear": N_(
        "The sealed rows do not confirm that the effects differ between rows: they changed by {slope} (95% "
        "interval {low} to {high}) for each unit that was predicted."
    ),
    "none": N_("No model learned how the effects differ between rows. They may differ all the same."),
}
PARTLY = N_("An effect is only for the rows with an answer, which had a real chance of that action and of {baseline}.")
ANSWERED = N_("Rows with an answer for {action}")


def calibration_slope(crossed: CrossFit, rows: np.ndarray, predicted: np.ndarray) -> Score:
    """Of the contrasts on the effects `predicted` for these rows: 1 if those are right, and 0 if they are noise.

    It is the best linear predictor of Chernozhukov, Demirer, Duflo and Fernández-Val (2018), pooled over the actions.
    """
    above, below, room = np.zeros(len(rows)), np.zeros(len(rows)), room_in(crossed.log)[rows]
    for action in crossed.log.actions.others:
        weights = (crossed.precision(action) * crossed.overlap.answerable(action))[rows]
        if weights.any() and np.ptp(predicted[:, action]) > 0:
            pair = predicted[:, action], crossed.contrast(action)[rows]
            x, y = (centred(values, room, weights) for values in pair)
            above += weights * x * y
            below += weights * x * x
    return with_interval(ratio(above, below), crossed.log.take(rows).units)


def variation_in_words(slope: Score) -> str:
    case = "none" if np.isnan(slope.low) else "clear" if slope.low > 0 else "unclear"
    low, high = numbers([slope.low, slope.high], 2)
    return tr(VARIATION[case], slope=number(slope.value, 2), low=low, high=high)


@dataclass(frozen=True, eq=False, repr=False)
class GroupEffects(Result):
    """Each action's effect in each of some groups of rows."""

    _crossed: CrossFit
    _groups: Mapping[str, np.ndarray]
    """A mask of the rows, by each group's title."""
    _headings: tuple[str, str]
    """Of the groups, and of their counts of rows."""
    _finding: str

    @cached_property
    def _effects(self) -> dict[str, list[Score]]:
        others = self._crossed.log.actions.others
        return {
            title: [mean_effect(self._crossed, one, rows) for one in others] for title, rows in self._groups.items()
        }

    def _answered(self, title: str, action: int) -> int:
        return int((self._groups[title] & self._crossed.overlap.answerable(action)).sum())

    @cached_property
    def answered(self) -> dict[str, list[str]]:
        """For the library: by its heading, a column of counts for each action whose effects leave some rows out."""
        actions, sizes = self._crossed.log.actions, {title: rows.sum() for title, rows in self._groups.items()}
        return {
            tr(ANSWERED, action=actions.title(action)): [
                tr("{some:,} of {rows:,}", some=self._answered(title, action), rows=size)
                for title, size in sizes.items()
            ]
            for action in actions.others
            if any(self._answered(title, action) < size for title, size in sizes.items())
        }

    @property
    def notes(self) -> list[str]:
        """For the library: the sentences that go with those columns and with any cells that lack a figure."""
        scope = [tr(PARTLY, baseline=self._crossed.log.actions.name(0))] if self.answered else []
        return [*scope, *too_few_note(effect for effects in self._effects.values() for effect in effects)]

    def to_frame(self) -> pd.DataFrame:
        """Each effect with its 95% interval, unrounded, and the `rows` that it is for."""
        labels = self._crossed.log.actions.labels
        lines = [
            {"group": title, "action": labels[action], "rows": self._answered(title, action), **vars(effect)}
            for title, effects in self._effects.items()
            for action, effect in enumerate(effects, 1)
        ]
        return pd.DataFrame(lines, columns=["group", "action", "rows", "value", "low", "high"]).set_index(
            ["group", "action"]
        )

    def to_list(self) -> list[dict[str, Any]]:
        """For `summary.json`."""
        actions = self._crossed.log.actions
        return [
            {"where": title, "rows": int(self._groups[title].sum())}
            | {"effects": {actions.label(action): effect.to_dict() for action, effect in enumerate(effects, 1)}}
            | {"answered": {actions.label(action): self._answered(title, action) for action in actions.others}}
            for title, effects in self._effects.items()
        ]

    def sentence(self) -> str:
        return self._finding

    def evidence(self) -> list[str]:
        actions = self._crossed.log.actions
        lines = [
            [title, f"{self._groups[title].sum():,}", *(effect_cell(actions, effect) for effect in effects), *counts]
            for (title, effects), *counts in zip(self._effects.items(), *self.answered.values(), strict=True)
        ]
        titles = [tr("Effect of {action}", action=actions.title(action)) for action in actions.others]
        header = [*self._headings, *titles, *self.answered]
        return [grid(header, lines, [False] + [True] * (len(header) - 1)), *self.notes] if lines else []
