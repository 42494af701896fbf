"""Did it work? Each action's average effect against the baseline action, beside the crude difference."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from stagebook.display import theme
from stagebook.display.blocks import Html, Result, grid, ranged
from stagebook.display.figures import canvas
from stagebook.display.intervals import chart_size, draw_intervals
from stagebook.display.labels import wrapped
from stagebook.display.words import count
from stagebook.language import N_, sentences, tr, trc
from stagebook.policy.actions import Actions
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.log import Log
from stagebook.policy.long_run import LongRun
from stagebook.scoring.estimates import Estimate, mean
from stagebook.scoring.intervals import TAIL, Score, resampled

FEWEST_ROWS = 10
"""Of each of the two actions. Fewer show too little of their own spread for an interval. A judgement."""

EFFECTS = {
    "raises": N_("{action} raises {target} by {size} (95% interval {least} to {most}), against {baseline}."),
    "lowers": N_("{action} lowers {target} by {size} (95% interval {least} to {most}), against {baseline}."),
    "unclear": N_("{action} has no clear effect on {target}: {change} (95% interval {interval}), against {baseline}."),
    "one_of_many": N_(
        "{action} changes {target} by {change} (95% interval {interval}) against {baseline}, which chance "
        "could explain among {others} comparisons."
    ),
    "unknown": N_(
        "The log cannot show what {action} does to {target}: too few rows that got it are like those that got "
        "{baseline}."
    ),
}
BEFORE_COSTS = {
    "raises": N_(
        "Before costs, {action} raises {target} by {size} (95% interval {least} to {most}), against {baseline}."
    ),
    "lowers": N_(
        "Before costs, {action} lowers {target} by {size} (95% interval {least} to {most}), against {baseline}."
    ),
    "unclear": N_(
        "Before costs, {action} has no clear effect on {target}: {change} (95% interval {interval}), against "
        "{baseline}."
    ),
    "one_of_many": N_(
        "Before costs, {action} changes {target} by {change} (95% interval {interval}) against {baseline}, which "
        "chance could explain among {others} comparisons."
    ),
    "unknown": EFFECTS["unknown"],
}
"""Where the action or the baseline action has a cost."""
EXTRA_COST = {
    True: N_("In the target's units, the action costs {cost} more than {baseline}."),
    False: N_("In the target's units, the action costs {cost} less than {baseline}."),
}
ONE_STEP = N_(
    "That is the effect of taking the action at one step only, and then following today's practice. It counts the "
    "rewards from that step to the last one logged. A policy changes the later steps too, so it may favour another "
    "action."
)
SOME_ROWS = N_("That is for the {rows:,} of {total} in which both had a real chance.")
CRUDE = N_("The crude difference, which allows for nothing, is {crude}.")
BOTH_CRUDE = N_("The crude difference, which allows for nothing, is {theirs} in those rows, and {crude} in all.")
IN_THEIR_ROWS = N_(
    "An effect and the crude difference beside it are only for the rows that had a real chance of that action and of "
    "{baseline}."
)
AXES = {1: N_("Change in {target}, against {baseline}"), 100: N_("Points of {target}, against {baseline}")}
TOO_FEW = N_("Where the table cannot tell, too few comparable rows got the action, or the baseline action.")
NONE_CLEAR = N_("None of the {others} other actions has a clear effect on {target}, against {baseline}.")


class Effect(NamedTuple):
    adjusted: Score
    crude: Score
    """In the same rows. Where the log cannot show the effect, in all."""
    rows: int
    """How many rows the adjusted effect is for."""
    got: int
    """How many of those got the action."""


def mean_effect(crossed: CrossFit, action: int, among: np.ndarray | None = None) -> Score:
    """Over the rows that have an answer, and are `among` those marked. Undefined if too few got either action."""
    log, rows = crossed.log, crossed.overlap.answerable(action)
    rows = rows if among is None else rows & among
    if log.taken[rows][:, [0, action]].sum(axis=0).min() < FEWEST_ROWS:
        return Score(np.nan)
    return with_interval(mean(crossed.contrast(action)[rows], log.weights[rows]), log.units[rows])


def crude_difference(log: Log, action: int) -> Score:
    means = [mean(log.reward, log.weights * log.taken[:, one]) for one in (action, 0)]
    return with_interval(means[0] - means[1], log.units)


def effect_of(crossed: CrossFit, action: int) -> Effect:
    log, rows, adjusted = crossed.log, crossed.overlap.answerable(action), mean_effect(crossed, action)
    compared = log if rows.all() or np.isnan(adjusted.value) else log.take(np.flatnonzero(rows))
    return Effect(adjusted, crude_difference(compared, action), int(rows.sum()), int(log.taken[rows, action].sum()))


def with_interval(estimate: Estimate, units: np.ndarray) -> Score:
    return resampled(estimate.value, estimate.influence, pd.factorize(units)[0])


def effect_cell(actions: Actions, effect: Score) -> Html:
    return ranged(*actions.cell(effect))


def effect_headings() -> list[str]:
    return [trc("policy", "Action"), trc("policy", "Effect"), tr("Crude difference")]


def too_few_note(effects: Iterable[Score]) -> list[str]:
    """For a table of these effects, if any has no figure."""
    return [tr(TOO_FEW)] if any(np.isnan(effect.low) for effect in effects) else []


@dataclass(frozen=True, eq=False, repr=False)
class EffectTable(Result):
    """Each action's average effect against the baseline action, before costs."""

    _crossed: CrossFit

    @cached_property
    def _effects(self) -> dict[int, Effect]:
        return {action: effect_of(self._crossed, action) for action in self._actions.others}

    @property
    def scope(self) -> list[str]:
        """For the library: which rows the figures are for, unless that is all of them."""
        is_partial = any(effect.rows < len(self._crossed.log) for effect in self._effects.values())
        return [tr(IN_THEIR_ROWS, baseline=self._actions.name(0))] if is_partial else []

    @property
    def notes(self) -> list[str]:
        """For the library: what stands under the table."""
        return [*self.scope, *too_few_note(effect.adjusted for effect in self._effects.values())]

    @property
    def _actions(self) -> Actions:
        return self._crossed.log.actions

    def of(self, action: int) -> Score:
        """For the library: the adjusted effect of the action at this position."""
        return self._effects[action].adjusted

    def is_clear(self, action: int) -> bool:
        """For the library: whether it is beyond chance, allowing for how many actions were compared (Bonferroni)."""
        effect = self.of(action)
        widening = stats.norm.isf(TAIL / len(self._effects)) / stats.norm.isf(TAIL)
        nearer = effect.value - effect.low if effect.value > 0 else effect.high - effect.value
        return bool(abs(effect.value) > widening * nearer)

    @property
    def leading(self) -> int:
        """For the library: the action that the first sentence is about. A clear effect goes first, then the best."""
        best = {
            action: np.nan_to_num(self._actions.sign * self.of(action).value, nan=-np.inf) for action in self._effects
        }
        return max(best, key=lambda action: (self.is_clear(action), best[action]))

    def sentences(self, action: int) -> list[str]:
        """For the library: the finding, and what qualifies it."""
        actions, (effect, crude, rows, _), total = self._actions, self._effects[action], len(self._crossed.log)
        least, most = actions.figures(*sorted([abs(effect.low), abs(effect.high)]))
        said = tr(
            (BEFORE_COSTS if actions.costs[action] or actions.costs[0] else EFFECTS)[self._case(action)],
            least=least,
            most=most,
            baseline=actions.name(0),
            action=actions.name(action),
            target=actions.reward_name,
            size=actions.size(effect.value),
            change=actions.change(effect.value),
            interval=actions.interval(effect),
            others=len(self._effects),
        )
        is_partial = rows < total and not np.isnan(effect.low)
        some = [tr(CRUDE, crude=actions.change(crude.value))]
        if is_partial:
            in_all = crude_difference(self._crossed.log, action)
            crudes = {"theirs": actions.change(crude.value), "crude": actions.change(in_all.value)}
            some = [tr(SOME_ROWS, rows=rows, total=count(total, "row")), tr(BOTH_CRUDE, **crudes)]
        scope = [tr(ONE_STEP)] if isinstance(actions, LongRun) and not np.isnan(effect.low) else []
        if (extra := actions.costs[action] - actions.costs[0]) and not np.isnan(effect.low):
            some.append(tr(EXTRA_COST[extra > 0], cost=actions.size(extra), baseline=actions.name(0)))
        return [*self._none_clear(), said, *scope, *some]

    def _none_clear(self) -> list[str]:
        """Of several actions, the leading one would not tell of the others."""
        actions, cases = self._actions, {self._case(action) for action in self._effects}
        if len(self._effects) < 2 or not cases <= {"unclear", "one_of_many"}:
            return []
        return [tr(NONE_CLEAR, others=len(self._effects), target=actions.reward_name, baseline=actions.name(0))]

    def _case(self, action: int) -> str:
        effect = self.of(action)
        if np.isnan(effect.low):
            return "unknown"
        if self.is_clear(action):
            return "raises" if effect.value > 0 else "lowers"
        return "unclear" if effect.low <= 0 <= effect.high else "one_of_many"

    def to_frame(self) -> pd.DataFrame:
        """Each action's effect and crude difference with their 95% intervals, unrounded."""
        lines = {
            self._actions.labels[action]: vars(adjusted)
            | {"crude": crude.value, "crude_low": crude.low, "crude_high": crude.high, "rows": rows}
            for action, (adjusted, crude, rows, _) in self._effects.items()
        }
        return pd.DataFrame.from_dict(lines, orient="index").rename_axis(self._actions.column)

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return {
            self._actions.label(action): adjusted.to_dict() | {"crude": crude.to_dict(), "rows": rows, "got": got}
            for action, (adjusted, crude, rows, got) in self._effects.items()
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each effect and each crude difference with its interval."""
        actions, scores = self._actions, {}
        for action, (adjusted, crude, *_) in self._effects.items():
            scores[actions.title(action)] = adjusted.mapped(lambda value: actions.scale * value)
            crude_title = tr("crude: {action}", action=actions.title(action))
            scores[crude_title] = crude.mapped(lambda value: actions.scale * value)
        alt = sentences(tr("Effects and crude differences."), self.sentence())
        ax = canvas(ax, alt, chart_size(len(scores) + 1))
        draw_intervals(ax, scores, [theme.ACCENT, theme.BASELINE] * len(self._effects))
        ax.axvline(0, color=theme.INK, linewidth=0.8)
        label = tr(AXES[actions.scale], target=actions.reward_name, baseline=actions.name(0))
        ax.set_xlabel(wrapped([label], 56, 3)[0])
        return ax

    def sentence(self) -> str:
        return sentences(*self.sentences(self.leading))

    def evidence(self) -> list[str]:
        actions = self._actions
        lines = [
            [actions.title(action), effect_cell(actions, effect), effect_cell(actions, crude), f"{rows:,}", f"{got:,}"]
            for action, (effect, crude, rows, got) in self._effects.items()
        ]
        header = [*effect_headings(), tr("Rows that the effect is for"), tr("Of those, got it")]
        return [grid(header, lines, [False, True, True, True, True]), *self.notes]
