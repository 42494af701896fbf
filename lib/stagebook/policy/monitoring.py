"""Does the advice still hold? Its lead over the other actions that new rows got decides, and never its value alone."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display.blocks import grid, ranged
from stagebook.display.words import count, percent, quoted
from stagebook.drift import distance
from stagebook.errors import InputError
from stagebook.estimators.predictor import Judgement, Labelled, Rescored
from stagebook.language import N_, sentences, tr, trc
from stagebook.policy.actions import Actions
from stagebook.policy.average_effects import FEWEST_ROWS, with_interval
from stagebook.policy.log import Log
from stagebook.policy.new_log import score_new_log
from stagebook.policy.overlap import MOST_UNSUPPORTED
from stagebook.policy.probabilities import read_probabilities
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import TAIL, Score
from stagebook.splitting.metadata import units_of

CANNOT_TELL = N_("These rows cannot tell whether the advice still beats the other actions.")
TRY_OTHERS = N_("Give other actions to a random share of the rows, such as one in ten, and monitor those.")
RUN_AGAIN = N_("Check that the data is recorded as before. If it is, run the study again on recent rows.")
VERDICTS = {
    "beaten": ("retrain", N_("Retrain the model: another action clearly beats its advice."), RUN_AGAIN),
    "faded": ("check", N_("The advice gains clearly less than the model predicts."), RUN_AGAIN),
    "partly faded": ("check", N_("An advised action gains clearly less than the model predicts."), RUN_AGAIN),
    "holds": (
        "keep",
        N_("On the whole, the advice still beats the other actions that were tried."),
        N_("Keep the model, and monitor the next batch."),
    ),
    "unclear": ("keep", CANNOT_TELL, N_("Keep the model for now, and monitor again with more rows.")),
    "untried": ("keep", CANNOT_TELL, TRY_OTHERS),
    "worse": (
        "check",
        N_("The value has worsened, and these rows cannot tell whether the advice is to blame."),
        TRY_OTHERS,
    ),
    "unlogged": ("keep", CANNOT_TELL, N_("Add the action that each row got, and monitor again.")),
    "sequential": (
        "keep",
        N_("This check cannot tell whether a sequential policy still does best."),
        N_("To value the advice again, run the study on the new episodes."),
    ),
}
"""The monitor's action, its verdict and the next step."""
UNLOGGED = N_("No new row has both a reward and one of the study's actions in {column}, so the advice is not checked.")
LEFT_OUT = N_("Left out: {rows} with an action, a reward or a weight that is missing or unknown to the model.")
FOLLOWED = N_("The advice was followed in {share} of {rows}.")
SEQUENTIAL = N_(
    "Its value is not checked, since an action pays off over later steps, and this check takes rows singly."
)
VALUES = {
    "alike": N_("Its value on them is {new} (95% interval {range}), against {old} in the study."),
    "changed": N_(
        "Its value on them is {new} (95% interval {range}), against {old} in the study. That is a clear change, "
        "but a season or other rows can bring one under any policy."
    ),
    "unknown": N_("They cannot show its value: too few that got the advised action are like those that did not."),
}
PAIR = N_("Where it is advised, {advised} changes {target} by {change} against {other}, after any costs, in {rows}.")
OVERALL = N_("Taken together, the advice changes {target} by {change} against {other}, after any costs.")
MIX = N_("a random pick of the other actions that were tried")
SINGLE = N_("Against {other} for every row, the strongest rival of that kind, the change is {change}.")
PREDICTED = N_("The model predicts {change}.")
PARTLY = N_("That is for the {rows} that had a real chance of both.")
UNTRIED = N_("Too few like rows got different actions to set the advice against another.")
WEIGHTS = {
    True: N_("The new rows' own logged probabilities give the weights."),
    False: N_(
        "The new rows have no usable logged probabilities, so the chances of the actions are estimated from them, "
        "and only measured causes are allowed for."
    ),
}


class Change(NamedTuple):
    """What the advice does to the target after costs, against some other actions."""

    measured: Score
    predicted: float
    rows: int


def follow_up(actions: Actions, new: Labelled, *, is_sequential: bool) -> Rescored:
    log, answers = _log_of(actions, new)
    if not len(log):
        return Rescored({}, 0, judgement=_judged("unlogged", [tr(UNLOGGED, column=quoted(actions.column))]))
    advised = pd.Index(actions.labels).get_indexer(answers["prediction"])
    followed, left_out = float(np.mean(log.action == advised)), len(new.rows) - len(log)
    said = [tr(LEFT_OUT, rows=count(left_out, "row"))] if left_out else []
    said.append(tr(FOLLOWED, share=percent(followed), rows=count(len(log), "row")))
    facts: dict[str, Any] = {"followed": round(followed, 6)}
    if is_sequential:
        return Rescored({}, len(log), judgement=_judged("sequential", [*said, tr(SEQUENTIAL)], facts))
    if len(log) < distance.FEWEST_ROWS:
        return Rescored({}, len(log), sentences(*said))
    effects = answers.reindex(columns=[f"effect_{label}" for label in actions.labels], fill_value=0.0).to_numpy()
    found = FollowUp(log, advised, effects, new.study.get(actions.score_name, Score(np.nan)))
    judgement = _judged(
        found.case, [*found.about_others(), *said, found.about_value()], facts | found.to_dict(), found.evidence()
    )
    return Rescored({actions.score_name: found.value}, len(log), judgement=judgement)


@dataclass(frozen=True, eq=False)
class FollowUp:
    """A new log, the model's advice and effects for its rows, and the value that the `study` found."""

    log: Log
    advised: np.ndarray
    effects: np.ndarray
    study: Score

    @cached_property
    def value(self) -> Score:
        own = self._of_advice(self._net)
        if np.average(np.isnan(own), weights=self.log.weights) > MOST_UNSUPPORTED:
            return Score(np.nan)
        return self._mean(own)

    @cached_property
    def pairs(self) -> dict[tuple[int, int], Change]:
        """By the advised action and the other."""
        return {pair: self._change(marks) for pair, marks in self._compared.items()}

    @cached_property
    def overall(self) -> Change:
        return self._change(np.logical_or.reduce(list(self._compared.values())))

    @cached_property
    def singles(self) -> dict[int, Change]:
        """Against one action for every row, for each that nearly all can speak of, unless that is the advice."""
        found = {}
        for action in range(len(self._actions)):
            marks = [marks for (_, other), marks in self._compared.items() if other == action]
            same = (self.advised == action) & ~np.isnan(self._net[:, action])
            rows = np.logical_or.reduce([same, *(one[:, action] for one in marks)])
            if marks and rows.mean() >= 1 - MOST_UNSUPPORTED:
                found[action] = self._change(rows[:, None] & (np.arange(len(self._actions)) == action))
        return found

    @cached_property
    def case(self) -> str:
        if not self.pairs:
            new, old = self._as_gain(self.value), self._as_gain(self.study)
            return "worse" if new.high < old.low else "untried"
        if any(map(self._is_behind, [self.overall, *self.pairs.values()])):
            return "beaten"
        if self._has_faded(self.overall):
            return "faded"
        if any(map(self._has_faded, self.pairs.values())):
            return "partly faded"
        return "holds" if self._as_gain(self.overall.measured).low > 0 else "unclear"

    def about_others(self) -> list[str]:
        if not self.pairs:
            return [tr(UNTRIED)]
        if self.case == "beaten" and (behind := self._about_worst(self._is_behind)):
            return behind
        actions, (change, predicted, rows) = self._actions, self.overall
        others = sorted({other for _, other in self.pairs})
        said = self._about_worst(self._has_faded) if self.case == "partly faded" else []
        against = actions.name(others[0]) if len(others) == 1 else tr(MIX)
        said.append(tr(OVERALL, other=against, target=actions.reward_name, change=actions.with_interval(change)))
        said += [tr(PARTLY, rows=count(rows, "row"))] if rows < len(self.log) else []
        said += [tr(PREDICTED, change=actions.change(predicted))] if self.case in ("faded", "unclear") else []
        if len(others) > 1 and self.singles:
            best = min(self.singles, key=lambda action: self._as_gain(self.singles[action].measured).value)
            said += [tr(SINGLE, other=actions.name(best), change=actions.with_interval(self.singles[best].measured))]
        return said

    def about_value(self) -> str:
        new, old, kind = self.value, self.study, self._actions.measure
        case = "unknown" if np.isnan(new.low) else "changed" if new.low > old.high or new.high < old.low else "alike"
        figures = {"new": kind.write(new.value), "range": kind.write_range(new.to_dict()), "old": kind.write(old.value)}
        return tr(VALUES[case], **figures)

    def evidence(self) -> list[str]:
        actions = self._actions
        lines = [
            [*map(actions.title, pair), f"{rows:,}", ranged(*actions.cell(change)), actions.change(predicted)]
            for pair, (change, predicted, rows) in self.pairs.items()
        ]
        header = [
            tr("Where it advises"),
            trc("policy", "Against"),
            tr("Rows"),
            tr("Change after costs"),
            trc("policy", "Predicted"),
        ]
        table = grid(header, lines, [False, False, True, True, True])
        return [table, tr(WEIGHTS[self.log.probability is not None])] if lines else []

    def to_dict(self) -> dict[str, Any]:
        label = self._actions.label
        against = [
            {"advised": label(advised), "other": label(other), "rows": one.rows, "change": one.measured.to_dict()}
            | {"predicted": round(one.predicted, 6)}
            for (advised, other), one in self.pairs.items()
        ]
        singles = [{"other": label(other), "change": one.measured.to_dict()} for other, one in self.singles.items()]
        overall = self.overall.measured.to_dict() if against else None
        return {"against": against, "against_single": singles, "change": overall}

    @property
    def _actions(self) -> Actions:
        return self.log.actions

    @cached_property
    def _net(self) -> np.ndarray:
        return self._actions.net(score_new_log(self.log, self.advised))

    @cached_property
    def _compared(self) -> dict[tuple[int, int], np.ndarray]:
        """For each pair that enough rows speak of, a mask like the scores: those rows, under the other action."""
        found = {}
        for advised, other in permutations(range(len(self._actions)), 2):
            rows = (self.advised == advised) & ~np.isnan(self._net[:, [advised, other]]).any(axis=1)
            if self.log.taken[rows][:, [advised, other]].sum(axis=0).min() >= FEWEST_ROWS:
                found[advised, other] = rows[:, None] & (np.arange(len(self._actions)) == other)
        return found

    def _change(self, others: np.ndarray) -> Change:
        """Against the mean of the actions that are marked in each row."""
        sizes = np.where(others.any(axis=1), others.sum(axis=1), np.nan)
        measured, predicted = (
            self._of_advice(net) - np.where(others, net, 0).sum(axis=1) / sizes
            for net in (self._net, self._actions.net(self.effects))
        )
        return Change(self._mean(measured), self._mean(predicted).value, int(others.any(axis=1).sum()))

    def _about_worst(self, fails: Callable[[Change], bool]) -> list[str]:
        """On the advised action that does worst, of those that fail against another."""
        actions, failing = self._actions, [pair for pair, one in self.pairs.items() if fails(one)]
        if not failing:
            return []
        advised, other = min(failing, key=lambda pair: self._most_lead(self.pairs[pair]))
        change, predicted, rows = self.pairs[advised, other]
        sides = {"advised": actions.name(advised), "other": actions.name(other), "rows": count(rows, "row")}
        return [
            tr(PAIR, target=actions.reward_name, change=actions.with_interval(change), **sides),
            tr(PREDICTED, change=actions.change(predicted)),
        ]

    def _most_lead(self, change: Change) -> float:
        """The upper end of its interval, allowing for how many comparisons there are (Bonferroni)."""
        tests = len(self.pairs) + (len(self.pairs) > 1)
        lead, widening = self._as_gain(change.measured), stats.norm.isf(TAIL / tests) / stats.norm.isf(TAIL)
        return float(lead.value + widening * (lead.high - lead.value))

    def _is_behind(self, change: Change) -> bool:
        return self._most_lead(change) < 0

    def _has_faded(self, change: Change) -> bool:
        """The lead is clearly below the predicted one, and may be none."""
        is_ahead = self._as_gain(change.measured).low > 0
        return bool(not is_ahead and self._most_lead(change) < self._actions.sign * change.predicted)

    def _of_advice(self, by_action: np.ndarray) -> np.ndarray:
        return by_action[np.arange(len(by_action)), self.advised]

    def _mean(self, values: np.ndarray) -> Score:
        known = ~np.isnan(values)
        return with_interval(mean(values[known], self.log.weights[known]), self.log.units[known])

    def _as_gain(self, score: Score) -> Score:
        return score.mapped(lambda value: self._actions.sign * value)


def _log_of(actions: Actions, new: Labelled) -> tuple[Log, pd.DataFrame]:
    """The usable rows, and the model's answers for them. Logged probabilities count if the rows bear them out."""
    rows, metadata, labels = new.rows, new.metadata, new.truth.spelling.labels
    action = actions.positions(rows[actions.column]) if actions.column in rows else np.full(len(rows), -1)
    reward = new.labels if actions.positive is None else new.text_labels
    is_known = reward.isin(labels) if labels and actions.positive is not None else new.labels.notna()
    usable = (is_known & (action >= 0) & (metadata.get("weight", 0) >= 0)).to_numpy()
    rows, y = rows[usable], reward[usable].set_axis(pd.MultiIndex.from_frame(metadata[usable]))
    log = Log(actions, rows[list(new.features)], y, action[usable])
    if new.truth.probability in rows and len(log):
        with suppress(InputError):
            logged = read_probabilities(
                rows[new.truth.probability], log.action_labels.set_axis(rows.index), units_of(y)
            )
            log = replace(log, probability=logged[0].to_numpy())
    return log, new.answers[usable]


def _judged(
    case: str, said: list[str], facts: dict[str, Any] | None = None, evidence: list[str] | None = None
) -> Judgement:
    action, verdict, next_step = VERDICTS[case]
    is_conclusive = action != "keep" or case == "holds"
    words = tr(verdict), sentences(*said), tr(next_step)
    return Judgement(action, *words, is_conclusive, evidence or [], {"policy": facts or {}})
