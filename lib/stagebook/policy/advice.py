"""The advice in words, and the table of the policies' values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, grid, ranged
from stagebook.display.front_page import Conclusion
from stagebook.display.words import count
from stagebook.findings import Check, Finding
from stagebook.policy.actions import Actions
from stagebook.policy.long_run import LongRun
from stagebook.policy.segment_tree import SegmentTree
from stagebook.policy.values import FINER, RULE, SINGLE, TODAY, Values
from stagebook.scoring.conclusion import conclude
from stagebook.scoring.intervals import Score
from stagebook.trees.rules import condition_of

TITLES = {RULE: "The rule", FINER: "Row by row", SINGLE: "{action} for all", TODAY: "Today's practice"}
SUPPORTED_SINGLE = "{action} where supported"
VERDICTS = {
    FINER: "Choose the action row by row, as the model advises.",
    "single": "Choose {action} for every row.",
    "always": "Choose {action} at every step.",
    "supported": "Choose {action} wherever the log supports it.",
    "ahead": "No action is clearly best. {action} is ahead, but that may be chance.",
    "ahead_after_costs": "After costs, no action is clearly best. {action} is ahead, but that may be chance.",
    "unknown": "The log cannot say which action is best.",
}
CHOOSE = "Choose {action} where {condition}."
OTHERWISE = "Elsewhere, choose {action}."
EXCEPT = "A row that had almost no chance of that action gets another."
AGAINST_TODAY = "On the {rows}, that would change {target} by {difference} against today's practice."
NET_AGAINST_TODAY = "On the {rows}, that would change {target}, after costs, by {difference} against today's practice."
AGAINST_SINGLE = "Against the best single action, {action}, the change is {difference}."
TRIED = "The rule that was tested, and is not advised: {rule}"
NO_TARGETING = {
    "untried": "The training rows suggest no targeting that would do better than one action for all.",
    "tried": "Targeting does not clearly beat the best single action, {action}: on the {rows}, its best try changes "
    "the value by {difference}.",
    "other": "On the {rows}, targeting is ahead of {action}, but not clearly ahead of every other single action.",
}


def rule_in_words(tree: SegmentTree, actions: Actions) -> str:
    """The action of the most leaves needs no condition."""
    advised = {leaf: int(tree.answers_[leaf].argmax()) for leaf in tree.leaves}
    usual = int(np.bincount(list(advised.values())).argmax())
    said = [
        CHOOSE.format(action=actions.name(action), condition=condition_of(tree, leaf))
        for leaf, action in advised.items()
        if action != usual
    ]
    return " ".join([*said, OTHERWISE.format(action=actions.name(usual))])


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Result):
    values: Values
    chosen: str
    rule: SegmentTree | None
    sealed: str
    """Such as "1,200 sealed rows"."""
    single_lead: Score
    """Of the best single action over the next, by all the rows. Undefined where the log cannot compare them."""
    is_guarded: bool
    spread: float
    """The size that a lead is small or large against."""

    @property
    def actions(self) -> Actions:
        return self.values.actions

    @property
    def conclusion(self) -> Conclusion:
        return conclude(self.values.lead(self.chosen, TODAY), self.spread)

    @property
    def verdict(self) -> str:
        if self.chosen == SINGLE:
            return VERDICTS[self._single_case].format(action=self._single)
        said = rule_in_words(self.rule, self.actions) if self.rule and self.chosen == RULE else VERDICTS[FINER]
        return f"{said} {EXCEPT}" if self.is_guarded and self.chosen == RULE else said

    @property
    def answer(self) -> str:
        if self.chosen == SINGLE and np.isnan(self.single_lead.low):
            return ""
        said = [self._said(NET_AGAINST_TODAY if any(self.actions.costs) else AGAINST_TODAY, self.chosen, TODAY)]
        if self.chosen != SINGLE:
            said.append(self._said(AGAINST_SINGLE, self.chosen, SINGLE))
        return " ".join(said)

    @property
    def check(self) -> Check:
        values = self.values
        if values.chosen != SINGLE:
            return Check("no_targeting")
        said = NO_TARGETING["untried"]
        if values.targeted:
            best = max(values.targeted, key=lambda policy: values.lead(policy, SINGLE).value)
            said = self._said(NO_TARGETING["other" if values.lead(best, SINGLE).low > 0 else "tried"], best, SINGLE)
        return Check("no_targeting", (Finding("no_targeting", (), said),))

    def title(self, policy: str) -> str:
        template = SUPPORTED_SINGLE if policy == SINGLE and self.is_guarded else TITLES[policy]
        return template.format(action=self.actions.title(self.values.single))

    def lines(self) -> list[list[list[str]]]:
        """A line for each policy. A cell is a text and perhaps its interval."""
        kind, lines = self.actions.measure, []
        for policy in self.values.estimates:
            score, change = self.values.score(policy), self.values.difference(policy, TODAY)
            against = [""] if policy == TODAY else self.actions.cell(change)
            title = f"{self.title(policy)} ✓" if policy == self.chosen else self.title(policy)
            lines.append([[title], [kind.write(score.value), kind.write_range(score.to_dict())], against])
        return lines

    @property
    def header(self) -> list[str]:
        return ["Policy", "Value after costs" if any(self.actions.costs) else "Value", "Against today"]

    def to_frame(self) -> pd.DataFrame:
        lines = {policy: vars(self.values.score(policy)) for policy in self.values.estimates}
        return pd.DataFrame.from_dict(lines, orient="index").rename_axis("policy")

    def to_dict(self) -> dict[str, Any]:
        values, actions = self.values, self.actions
        scores = {
            policy: values.score(policy).to_dict() | {"against_today": values.difference(policy, TODAY).to_dict()}
            for policy in values.estimates
        }
        rule = self.rule and [
            {"where": condition_of(self.rule, leaf), "action": actions.label(int(self.rule.answers_[leaf].argmax()))}
            for leaf in self.rule.leaves
        ]
        return {"chosen": self.chosen, "single": actions.label(values.single), "rule": rule, "values": scores}

    def sentence(self) -> str:
        return f"{self.verdict} {self.answer}".strip()

    def evidence(self) -> list[str]:
        lines = [[ranged(*cell) for cell in line] for line in self.lines()]
        tried = self.rule and self.chosen != RULE and rule_in_words(self.rule, self.actions)
        return [grid(self.header, lines, [False, True, True]), TRIED.format(rule=tried) if tried else ""]

    @property
    def _single_case(self) -> str:
        if np.isnan(self.single_lead.low):
            return "unknown"
        if self.single_lead.low > 0:
            return "supported" if self.is_guarded else "always" if isinstance(self.actions, LongRun) else "single"
        return "ahead_after_costs" if any(self.actions.costs) else "ahead"

    @property
    def _single(self) -> str:
        return self.actions.name(self.values.single)

    def _said(self, template: str, policy: str, other: str) -> str:
        difference = self.actions.with_interval(self.values.difference(policy, other))
        return template.format(
            rows=self.sealed, target=self.actions.reward_name, action=self._single, difference=difference
        )


def sealed_rows(rows: int) -> str:
    return count(rows, "sealed row")
