"""How strong a hidden cause would have to be: the robustness value of Cinelli and Hazlett (2020).

The bound on the bias is that of Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis (2022), which needs no linear model.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.compute.rows import sample
from stagebook.display.blocks import Result
from stagebook.display.words import percent, quoted
from stagebook.language import N_, sentences, tr
from stagebook.policy.average_effects import EffectTable
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.terms import Terms
from stagebook.privacy.vocabulary import shown_feature

MOST_ROWS = 50_000
"""A budget of time, for the strength of the measured columns."""

LOGGED = N_("The probabilities were logged, so if they are right, no hidden cause can bias the effects.")
MEASURED_ONLY = N_("Only the causes that the table measures are allowed for.")
LOOKS_RANDOM = N_(
    "No column clearly predicts the action. If it was drawn at random, no hidden cause can bias the effects."
)
STRENGTH = N_(
    "To erase the effect of {action}, a hidden one would have to explain {to_zero} of what is left unexplained of both "
    "the action and the target, and {to_unclear} to make it unclear."
)
NO_CLEAR_EFFECT = N_("A hidden one could be masking an effect.")
BENCHMARK = N_("The strongest measured one, {column}, has {strength} on that scale.")


def robustness_value(ratio: float) -> float:
    """The share that, as both partial R², allows a bias of `ratio` times its scale."""
    return (math.sqrt(ratio**4 + 4 * ratio**2) - ratio**2) / 2


def bias_scale(crossed: CrossFit, action: int) -> float:
    """The residuals' spread, times that of the weights which turn outcomes into the effect."""
    log, rows = crossed.log, crossed.overlap.answerable(action)
    paired = rows & log.taken[:, [0, action]].any(axis=1)
    weights = (crossed.weights[:, action] - crossed.weights[:, 0])[rows]
    variance = np.average(crossed.residuals[paired] ** 2, weights=log.weights[paired])
    return math.sqrt(variance * np.average(weights**2, weights=log.weights[rows]))


def measured_strengths(crossed: CrossFit, terms: Terms, action: int) -> pd.Series:
    """Each column's, from its partial R² with the action and with the target in least squares. The strongest first."""
    log, answerable = crossed.log, crossed.overlap.answerable(action)
    counted = answerable if answerable.any() else ~answerable
    rows = sample(np.flatnonzero(log.taken[:, [0, action]].any(axis=1) & counted), MOST_ROWS)
    values, got = terms.values[rows].astype(float), log.taken[rows, action].astype(float)
    on_action = _partial_f2(values, got, terms.columns)
    on_target = _partial_f2(np.column_stack([values, got]), log.reward[rows], terms.columns)
    ratios = np.sqrt(on_action * on_target / (1 + on_target))
    return ratios.map(robustness_value).sort_values(ascending=False, kind="stable")


def _partial_f2(values: np.ndarray, y: np.ndarray, columns: list[str]) -> pd.Series:
    """How much the residual sum of squares grows without each column's terms, as a share of itself."""
    values, y = values - values.mean(axis=0), y - y.mean()
    inverse = np.linalg.inv(values.T @ values + 1e-6 * np.eye(values.shape[1]))
    slopes = inverse @ (values.T @ y)
    left = max(((y - values @ slopes) ** 2).sum(), 1e-9 * (y @ y), 1e-300)
    positions = pd.Series(columns, dtype="str").groupby(columns, sort=False).indices if columns else {}
    grown = {name: slopes[at] @ np.linalg.solve(inverse[np.ix_(at, at)], slopes[at]) for name, at in positions.items()}
    return pd.Series(grown, dtype=float).clip(lower=0) / left


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Result):
    """How strong a cause that the table lacks would have to be, to account for the leading effect."""

    _crossed: CrossFit
    _terms: Terms
    _effects: EffectTable
    _is_predictable: bool
    """Whether the columns clearly predict the action."""

    @cached_property
    def strengths(self) -> pd.Series:
        """Of the measured columns, on the scale of the robustness value."""
        return measured_strengths(self._crossed, self._terms, self._effects.leading)

    def to_dict(self) -> dict[str, Any]:
        """For each action with a clear effect, the strength that would erase it, and that would make it unclear."""
        actions = self._crossed.log.actions
        return {
            actions.label(action): self._needed(action) for action in actions.others if self._effects.is_clear(action)
        }

    def _needed(self, action: int) -> dict[str, float]:
        effect, scale = self._effects.of(action), max(bias_scale(self._crossed, action), 1e-300)
        sizes = {"to_zero": abs(effect.value), "to_unclear": min(abs(effect.low), abs(effect.high))}
        return {name: robustness_value(min(size / scale, 1e3)) for name, size in sizes.items()}

    def sentence(self) -> str:
        if self._crossed.log.probability is not None:
            return tr(LOGGED)
        said, action = [tr(MEASURED_ONLY)], self._effects.leading
        if self._effects.is_clear(action):
            needed = {name: _share(strength) for name, strength in self._needed(action).items()}
            said.append(tr(STRENGTH, action=self._crossed.log.actions.name(action), **needed))
            if len(self.strengths):
                column = quoted(shown_feature(self.strengths.index[0]))
                said.append(tr(BENCHMARK, column=column, strength=_share(self.strengths.iloc[0])))
        elif not np.isnan(self._effects.of(action).low):
            said.append(tr(NO_CLEAR_EFFECT))
        if not self._is_predictable:
            said.append(tr(LOOKS_RANDOM))
        return sentences(*said)


def _share(strength: float) -> str:
    return percent(strength, 1 if strength < 0.1 else 0)
