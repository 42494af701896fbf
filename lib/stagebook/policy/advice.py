"""The advice in words, and the table of the policies' values."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.blocks import Result, grid, ranged
from stagebook.display.front_page import Conclusion
from stagebook.display.words import count, number
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr, trc
from stagebook.policy.actions import Actions, no_figure
from stagebook.policy.average_effects import with_interval
from stagebook.policy.long_run import LongRun
from stagebook.policy.picture import gains_picture
from stagebook.policy.segment_tree import SegmentTree
from stagebook.policy.values import FINER, RULE, SINGLE, TODAY, Values, rank_singles, value_score
from stagebook.scoring.conclusion import conclude
from stagebook.scoring.estimates import Estimate
from stagebook.trees.rules import leaf_conditions

TITLES = {RULE: N_("The rule"), FINER: N_("Row by row"), SINGLE: N_("{action} for all"), TODAY: N_("Today's practice")}
SUPPORTED_SINGLE = N_("{action} where supported, else as usual")
VERDICTS = {
    FINER: N_("Choose the action row by row, as the model advises."),
    "single": N_("Choose {action} for every row."),
    "always": N_("Choose {action} at every step."),
    "supported": N_("Choose {action} wherever the log supports it. Elsewhere, choose what such rows usually get."),
    "ahead": N_("No single action is clearly best. {action} leads the others, but that may be chance."),
    "ahead_after_costs": N_("After costs, no single action is clearly best. {action} leads, but that may be chance."),
    "unknown": N_("The log cannot say which action is best."),
}
CHOOSE = N_("Choose {action} where {condition}.")
OTHERWISE = N_("Elsewhere, choose {action}.")
EXCEPT = N_("A row that had almost no chance of that action gets the next best of those that it had.")
ALL_ROWS = N_("whole log")
AGAINST_TODAY = N_("On the {rows}, that policy would change {target} by {difference} against today's practice.")
NET_AGAINST_TODAY = N_(
    "On the {rows}, that policy would change {target}, with costs counted in, by {difference} against today's practice."
)
ONLY_SAVES = N_("That gain comes from lower costs: without them, the change is not clear.")
IN_MONEY = {
    False: N_("In the units of the costs, the gain is {gain} for each row."),
    True: N_("In the units of the costs, the gain is {gain} for each episode."),
}
"""By whether the policy is sequential."""
AGAINST_SINGLE = N_("Against the best single action, {action}, the change is {difference}.")
OVERRULED = N_("This policy is chosen in the notebook, and not by the sealed rows.")
TRIED = N_("The rule that was tested, and is not advised: {rule}")
MOST_DRAWN = 7
NO_TARGETING = {
    "untried": N_("The training rows suggest no targeting that would do better than one action for all."),
    "tried": N_(
        "Targeting does not clearly beat the best single action, {action}: on the {rows}, its best try changes "
        "the value by {difference}."
    ),
    "untested": N_("Targeting cannot be tested: the sealed rows are only {pieces} independent groups or rows."),
}


def rule_in_words(tree: SegmentTree, actions: Actions) -> str:
    """The action of the most leaves needs no condition."""
    conditions = leaf_conditions(tree)
    advised = {leaf: int(tree.answers_[leaf].argmax()) for leaf in conditions}
    usual = int(np.bincount(list(advised.values())).argmax())
    said = [
        tr(CHOOSE, action=actions.name(action), condition=conditions[leaf])
        for leaf, action in advised.items()
        if action != usual
    ]
    return sentences(*said, tr(OTHERWISE, action=actions.name(usual)))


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
        return self.sealed if values is self.values else tr(ALL_ROWS)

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
            return tr(VERDICTS[self._single_case], action=self._single)
        return self._rule_in_words if self.chosen == RULE else tr(VERDICTS[FINER])

    @property
    def answer(self) -> str:
        if self._is_unknown:
            return ""
        actions, values = self.actions, self.deciding
        said = [self._said(NET_AGAINST_TODAY if any(actions.costs) else AGAINST_TODAY, values, self.chosen, TODAY)]
        if self._only_saves:
            said.append(tr(ONLY_SAVES))
        if actions.worth != 1 and self.conclusion == "better":
            gain = number(actions.worth * values.lead(self.chosen, TODAY).value)
            said.append(tr(IN_MONEY[isinstance(actions, LongRun)], gain=gain))
        if self.chosen != SINGLE:
            said.append(self._said(AGAINST_SINGLE, values, self.chosen, SINGLE))
        return sentences(*([*said, tr(OVERRULED)] if self.chosen != self.values.chosen else said))

    @property
    def tried(self) -> str:
        """The rule, if it is not the advice."""
        is_shown = self.rule and self.chosen != RULE and self.tabled is self.values
        return tr(TRIED, rule=self._rule_in_words) if is_shown else ""

    @property
    def check(self) -> Check:
        values = self.values
        if values.chosen != SINGLE or self.chosen != SINGLE:
            return Check("no_targeting")
        said = tr(NO_TARGETING["untried"])
        if values.targeted and not values.can_test:
            said = tr(NO_TARGETING["untested"], pieces=values.pieces)
        elif values.targeted:
            leads = pd.Series({policy: values.lead(policy, SINGLE).value for policy in values.targeted})
            said = self._said(NO_TARGETING["tried"], values, str(leads.fillna(-np.inf).idxmax()), SINGLE)
        return Check("no_targeting", (Finding("no_targeting", (), said),))

    @property
    def _policies(self) -> list[tuple[str, bool, Estimate]]:
        """The title of each policy and single action, whether it is advised, and its value."""
        values, actions = self.tabled, self.actions
        policies = [(tr(TITLES[name]), name == self.chosen, one) for name, one in values.targeted.items()]
        for action in rank_singles((self.overall or values).singles, actions.sign):
            is_advised = self.chosen == SINGLE and action == values.single
            single = tr(SUPPORTED_SINGLE if action in self.guarded else TITLES[SINGLE], action=actions.title(action))
            policies.append((single, is_advised, values.singles[action]))
        return policies

    def lines(self) -> list[list[list[str]]]:
        """A line for each policy, and for each single action. A cell is a text and perhaps its interval."""
        values, actions, lines = self.tabled, self.actions, []
        for title, is_advised, estimate in [*self._policies, (tr(TITLES[TODAY]), False, values.today)]:
            score, change = value_score(estimate, values.units), with_interval(estimate - values.today, values.units)
            value = [actions.measure.write(score.value), actions.measure.write_range(score.to_dict())]
            against = [""] if estimate is values.today else actions.cell(change)
            lines.append(
                [[f"{title} ✓" if is_advised else title], no_figure() if np.isnan(score.value) else value, against]
            )
        return lines

    @property
    def header(self) -> list[str]:
        value = tr("Value after costs") if any(self.actions.costs) else trc("policy", "Value")
        return [tr("Policy"), value, tr("Against today")]

    @property
    def notes(self) -> list[str]:
        """What stands under the table."""
        return [self.tried] if self.tried else []

    def picture(self) -> dict[str, str] | None:
        """For the front page: the policies against today's practice. Of many, the advised one and the first others."""
        values, actions, changes, colours = self.tabled, self.actions, {}, []
        for title, is_advised, estimate in sorted(self._policies, key=lambda policy: not policy[1])[:MOST_DRAWN]:
            if not np.isnan((change := with_interval(estimate - values.today, values.units)).low):
                changes[f"{title} ✓" if is_advised else title] = change
                colours.append(theme.ACCENT if is_advised else theme.BASELINE)
        if not changes or not values.can_test:
            return None
        return gains_picture(actions, changes, colours, self.rows_of(values))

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
        return sentences(self.verdict, self.answer)

    def evidence(self) -> list[str]:
        lines = [[ranged(*cell) for cell in line] for line in self.lines()]
        header = [tr("On the {rows}", rows=self.rows_of(self.tabled)), *self.header[1:]]
        return [grid(header, lines, [False, True, True]), *self.notes]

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
        return sentences(said, tr(EXCEPT)) if self.guarded else said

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
        return tr(template, rows=rows, target=target, action=self._single, difference=difference)


def sealed_rows(rows: int) -> str:
    return count(rows, "sealed row")
