"""The advice in words, and the table of the policies' values."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, grid, ranged
from stagebook.display.front_page import Conclusion
from stagebook.display.words import count, number
from stagebook.findings import Check, Finding
from stagebook.policy.actions import Actions
from stagebook.policy.average_effects import with_interval
from stagebook.policy.long_run import LongRun
from stagebook.policy.segment_tree import SegmentTree
from stagebook.policy.values import FINER, RULE, SINGLE, TODAY, Values, rank_singles, value_score
from stagebook.scoring.conclusion import conclude
from stagebook.trees.rules import leaf_conditions

TITLES = {RULE: "The rule", FINER: "Row by row", SINGLE: "{action} for all", TODAY: "Today's practice"}
SUPPORTED_SINGLE = "{action} where supported, else as usual"
VERDICTS = {
    FINER: "Choose the action row by row, as the model advises.",
    "single": "Choose {action} for every row.",
    "always": "Choose {action} at every step.",
    "supported": "Choose {action} wherever the log supports it. Elsewhere, choose what such rows usually get.",
    "ahead": "No single action is clearly best. {action} leads the others, but that may be chance.",
    "ahead_after_costs": "After costs, no single action is clearly best. {action} leads, but that may be chance.",
    "unknown": "The log cannot say which action is best.",
}
CHOOSE = "Choose {action} where {condition}."
OTHERWISE = "Elsewhere, choose {action}."
EXCEPT = "A row that had almost no chance of that action gets the next best of those that it had."
ALL_ROWS = "whole log"
AGAINST_TODAY = "On the {rows}, that policy would change {target} by {difference} against today's practice."
NET_AGAINST_TODAY = (
    "On the {rows}, that policy would change {target}, with costs counted in, by {difference} against today's practice."
)
ONLY_SAVES = "That gain comes from lower costs: without them, the change is not clear."
IN_MONEY = "In the units of the costs, the gain is {gain} for each {case}."
AGAINST_SINGLE = "Against the best single action, {action}, the change is {difference}."
OVERRULED = "This policy is chosen in the notebook, and not by the sealed rows."
TRIED = "The rule that was tested, and is not advised: {rule}"
NO_TARGETING = {
    "untried": "The training rows suggest no targeting that would do better than one action for all.",
    "tried": "Targeting does not clearly beat the best single action, {action}: on the {rows}, its best try changes "
    "the value by {difference}.",
    "untested": "Targeting cannot be tested: the sealed rows are only {pieces} independent groups or rows.",
}


def rule_in_words(tree: SegmentTree, actions: Actions) -> str:
    """The action of the most leaves needs no condition."""
    advised = {leaf: int(tree.answers_[leaf].argmax()) for leaf in tree.leaves}
    usual, conditions = int(np.bincount(list(advised.values())).argmax()), leaf_conditions(tree)
    said = [
        CHOOSE.format(action=actions.name(action), condition=conditions[leaf])
        for leaf, action in advised.items()
        if action != usual
    ]
    return " ".join([*said, OTHERWISE.format(action=actions.name(usual))])


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Result):
    values: Values
    """On the sealed rows."""
    chosen: str
    rule: SegmentTree | None
    sealed: str
    """Such as "1,200 sealed rows"."""
    overall: Values | None
    """The single actions' on all the rows, where those can be valued."""
    guarded: Collection[int]
    """The actions that some rows had almost no chance of."""
    spread: float
    """The size that a lead is small or large against."""

    @property
    def actions(self) -> Actions:
        return self.values.actions

    @property
    def deciding(self) -> Values:
        """Those that set the advice against today's practice."""
        return self.overall if self.overall and self.chosen == SINGLE else self.values

    @property
    def tabled(self) -> Values:
        """The sealed rows', unless those are too few groups."""
        return self.values if self.values.can_test else self.deciding

    def rows_of(self, values: Values) -> str:
        return self.sealed if values is self.values else ALL_ROWS

    @property
    def conclusion(self) -> Conclusion:
        if not self.deciding.can_test or self._is_unknown:
            return "cannot_tell"
        return conclude(self.deciding.lead(self.chosen, TODAY), self.spread)

    @property
    def is_settled(self) -> bool:
        """Whether the advice is clearly better than the single actions that it was set against."""
        return self.chosen != SINGLE or self.deciding.single_lead.low > 0

    @property
    def is_guarded_single(self) -> bool:
        """Whether one action is advised, which some rows may not get."""
        return self.chosen == SINGLE and self.values.single in self.guarded

    @property
    def is_rule_ahead(self) -> bool:
        """Whether a rule that is not advised did better than the single action that is."""
        values = self.values
        is_tested = self.chosen == SINGLE and RULE in values.targeted and values.can_test
        return is_tested and values.lead(RULE, SINGLE).value > 0

    @property
    def outlook(self) -> str:
        """The conclusion or, where that is open and no action is clearly best, what there is to go on."""
        if self.is_settled or self.conclusion in ("better", "worse"):
            return self.conclusion
        values = self.values
        is_promising = values.can_test and any(values.lead(policy, TODAY).low > 0 for policy in values.targeted)
        return "promising" if is_promising else "unsettled"

    @property
    def verdict(self) -> str:
        if self.chosen == SINGLE:
            return VERDICTS[self._single_case].format(action=self._single)
        return self._rule_in_words if self.chosen == RULE else VERDICTS[FINER]

    @property
    def answer(self) -> str:
        if self._is_unknown:
            return ""
        actions, values = self.actions, self.deciding
        said = [self._said(NET_AGAINST_TODAY if any(actions.costs) else AGAINST_TODAY, values, self.chosen, TODAY)]
        if self._only_saves:
            said.append(ONLY_SAVES)
        if actions.worth != 1 and self.conclusion == "better":
            gain = number(actions.worth * values.lead(self.chosen, TODAY).value)
            said.append(IN_MONEY.format(gain=gain, case="episode" if isinstance(actions, LongRun) else "row"))
        if self.chosen != SINGLE:
            said.append(self._said(AGAINST_SINGLE, values, self.chosen, SINGLE))
        return " ".join([*said, OVERRULED] if self.chosen != self.values.chosen else said)

    @property
    def tried(self) -> str:
        """The rule, if it is not the advice."""
        is_shown = self.rule and self.chosen != RULE and self.tabled is self.values
        return TRIED.format(rule=self._rule_in_words) if is_shown else ""

    @property
    def check(self) -> Check:
        values = self.values
        if values.chosen != SINGLE or self.chosen != SINGLE:
            return Check("no_targeting")
        said = NO_TARGETING["untried"]
        if values.targeted and not values.can_test:
            said = NO_TARGETING["untested"].format(pieces=values.pieces)
        elif values.targeted:
            leads = pd.Series({policy: values.lead(policy, SINGLE).value for policy in values.targeted})
            said = self._said(NO_TARGETING["tried"], values, str(leads.fillna(-np.inf).idxmax()), SINGLE)
        return Check("no_targeting", (Finding("no_targeting", (), said),))

    def lines(self) -> list[list[list[str]]]:
        """A line for each policy, and for each single action. A cell is a text and perhaps its interval."""
        values, actions = self.tabled, self.actions
        policies = [(TITLES[name], name == self.chosen, one) for name, one in values.targeted.items()]
        for action in rank_singles((self.overall or values).singles, actions.sign):
            is_advised = self.chosen == SINGLE and action == values.single
            single = SUPPORTED_SINGLE if action in self.guarded else TITLES[SINGLE]
            policies.append((single.format(action=actions.title(action)), is_advised, values.singles[action]))
        lines = []
        for title, is_advised, estimate in [*policies, (TITLES[TODAY], False, values.today)]:
            score, change = value_score(estimate, values.units), with_interval(estimate - values.today, values.units)
            value = [actions.measure.write(score.value), actions.measure.write_range(score.to_dict())]
            against = [""] if estimate is values.today else actions.cell(change)
            lines.append([[f"{title} ✓" if is_advised else title], value, against])
        return lines

    @property
    def header(self) -> list[str]:
        return ["Policy", "Value after costs" if any(self.actions.costs) else "Value", "Against today"]

    def to_frame(self) -> pd.DataFrame:
        lines = {policy: vars(self.tabled.score(policy)) for policy in self.tabled.estimates}
        return pd.DataFrame.from_dict(lines, orient="index").rename_axis("policy")

    def to_dict(self) -> dict[str, Any]:
        values, actions = self.tabled, self.actions
        scores = {
            policy: values.score(policy).to_dict() | {"against_today": values.difference(policy, TODAY).to_dict()}
            for policy in values.estimates
        }
        rule = self.rule and [
            {"where": where, "action": actions.label(int(self.rule.answers_[leaf].argmax()))}
            for leaf, where in leaf_conditions(self.rule).items()
        ]
        return {"chosen": self.chosen, "single": actions.label(values.single), "rule": rule, "values": scores}

    def sentence(self) -> str:
        return f"{self.verdict} {self.answer}".strip()

    def evidence(self) -> list[str]:
        lines = [[ranged(*cell) for cell in line] for line in self.lines()]
        header = [f"On the {self.rows_of(self.tabled)}", *self.header[1:]]
        return [grid(header, lines, [False, True, True]), self.tried]

    @property
    def _is_unknown(self) -> bool:
        return self.chosen == SINGLE and bool(np.isnan(self.deciding.single_lead.low))

    @property
    def _only_saves(self) -> bool:
        gross = self.deciding.gross_lead
        return self.chosen == SINGLE and self.conclusion == "better" and gross is not None and not gross.low > 0

    @property
    def _rule_in_words(self) -> str:
        assert self.rule
        said = rule_in_words(self.rule, self.actions)
        return f"{said} {EXCEPT}" if self.guarded else said

    @property
    def _single_case(self) -> str:
        if self._is_unknown:
            return "unknown"
        if self.is_settled and self.is_guarded_single:
            return "supported"
        if self.is_settled:
            return "always" if isinstance(self.actions, LongRun) else "single"
        return "ahead_after_costs" if any(self.actions.costs) else "ahead"

    @property
    def _single(self) -> str:
        return self.actions.name(self.values.single)

    def _said(self, template: str, values: Values, policy: str, other: str) -> str:
        difference = self.actions.with_interval(values.difference(policy, other))
        rows, target = self.rows_of(values), self.actions.reward_name
        return template.format(rows=rows, target=target, action=self._single, difference=difference)


def sealed_rows(rows: int) -> str:
    return count(rows, "sealed row")
