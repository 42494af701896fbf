"""What is delivered for a policy: the way to choose an action, and the effects by row."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.display.words import listing, quoted
from stagebook.estimators.predictor import Labelled, Rescored, RowPredictor, Truth
from stagebook.language import N_, tr
from stagebook.params.schema import Params
from stagebook.policy.actions import Actions
from stagebook.policy.overlap import Support, keep_to_support, where_supported
from stagebook.policy.row_effects import Effects
from stagebook.table import Reading
from stagebook.table.reading import Spelling
from stagebook.table.roles import Roles

EXPLAINED = {
    "lead": N_("Its lead over the next best action, after costs"),
    "segment_lead": N_("Its mean lead over the next best action, after costs, in the rows that the rule treats alike"),
    "chance": N_("The chance of the action that is wanted, which is too small for it to be advised"),
}
"""What reasons can be about. An output's name is one of these and an action."""
DIRECTIONS = {1: N_("Higher is better for {target}."), -1: N_("Lower is better for {target}.")}
COSTS = N_("For each row, and in the target's units, {costs}. An action that is not named costs nothing.")
FREE = N_("No action costs anything.")
ALONE = N_("An action changes the target of its own row only.")
LATER = N_(
    "An action also changes what follows in its episode, so an effect is on the sum of the rewards from then on. A "
    "reward counts {discount:g} times as much as one a step earlier. The report's effects assume today's practice at "
    "the later steps, and count no costs. Those that predict writes assume the best actions at the later steps, and "
    "count the costs of those later actions only. So the two differ."
)
GUARDED = N_("An action is advised only for rows like those that got it in the log.")


@dataclass(frozen=True, eq=False)
class Advisor(RowPredictor):
    """Advises the `single` action, or else by the `rule`, or else the action with the best effect after costs.

    With a `support`, a row that does not support that action gets the next best that it does.
    """

    actions: Actions
    effects: Effects
    single: int | None = None
    rule: Pipeline | None = None
    support: Support | None = None

    task = "policy"
    watches_shares = True
    rescores_by_features = True

    def decide(self, X: pd.DataFrame, propensity: np.ndarray | None = None) -> np.ndarray:
        """Each row's action, as a position. `propensity` is the support's for these rows, if that is at hand."""
        return self._decide(X, None, self._propensity(X) if propensity is None else propensity)

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        labels, effects, propensity = self.actions.labels, self.effects.predict(X), self._propensity(X)
        answers = {"prediction": np.asarray(labels)[self._decide(X, effects, propensity)]}
        answers |= {f"effect_{labels[action]}": effects[:, action] for action in self.actions.others}
        if self.support and propensity is not None:
            is_known = propensity >= np.asarray(self.support.cuts)
            answers |= {f"overlap_{labels[at]}": 1 * (is_known[:, at] & is_known[:, 0]) for at in self.actions.others}
        return pd.DataFrame(answers, X.index)

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        """Each action's lead over the best other, then any chances, and last the column that tells the row's advice.

        That is the advised action's lead, unless the row does not support the action that is wanted.
        """
        gains, propensity, size = self._gains(X, None), self._propensity(X), len(self.actions)
        leads = [gains[:, at] - np.delete(gains, at, axis=1).max(axis=1) for at in range(size)]
        wanted = gains.argmax(axis=1) if self.single is None else np.full(len(X), self.single)
        if propensity is None:
            return np.column_stack([*leads, wanted])
        is_overruled = self._supported(gains, propensity) != wanted
        return np.column_stack([*leads, propensity, wanted + size * is_overruled])

    def output_to_explain(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, -1].astype(int)

    def output_name(self, output: int) -> str:
        lead = "segment_lead" if self.rule is not None and self.single is None else "lead"
        kinds = (lead, "chance") if self.support else (lead,)
        return [*(f"{kind}_{label}" for kind in kinds for label in self.actions.labels), "prediction"][output]

    def watched(self, answers: pd.DataFrame) -> pd.DataFrame:
        labels = self.actions.labels[1:] if len(self.actions) == 2 else self.actions.labels
        # untranslated: a model file holds these names
        advised = {f"share of rows advised {quoted(label)}": answers["prediction"] == label for label in labels}
        return pd.DataFrame(advised).astype(float)

    @property
    def answers_with(self) -> str:
        return self.actions.column

    @property
    def worked_cases(self) -> Literal["labels"]:
        return "labels"

    def describe_case(self, prediction: Any, output_name: str) -> tuple[str, str]:
        meaning = next(said for kind, said in EXPLAINED.items() if output_name.startswith(kind))
        return tr("Advised {action}", action=quoted(f"{self.actions.column} = {prediction}")), tr(meaning)

    def assumptions(self) -> list[str]:
        actions = self.actions
        costs = actions.priced()
        return [
            tr(DIRECTIONS[actions.sign], target=actions.reward_name),
            tr(COSTS, costs=listing(costs, len(costs))) if costs else tr(FREE),
            tr(ALONE) if self._discount is None else tr(LATER, discount=self._discount),
            *([tr(GUARDED)] if self.support else []),
        ]

    def truth(self, reading: Reading, roles: Roles | None, params: Params | None) -> Truth | None:
        """Beside the reward, the action that each row got and any logged probability of it."""
        if (truth := super().truth(reading, roles, params)) is None or roles is None:
            return None
        logged = (roles.reserved or {}).get("policy.probability")
        beside = {self.actions.column: Spelling("category", labels=tuple(self.actions.labels))}
        beside |= {logged: reading.columns[logged]} if logged else {}
        return replace(truth, reading=Reading({**truth.reading.columns, **beside}), probability=logged)

    def rescore(self, new: Labelled) -> Rescored:
        from stagebook.policy.monitoring import follow_up  # serving needs none of what that imports

        return follow_up(self.actions, new, is_sequential=self._discount is not None)

    @property
    def _discount(self) -> float | None:
        """Of later rewards, if the policy is sequential."""
        return getattr(self.actions, "discount", None)

    def _propensity(self, X: pd.DataFrame) -> np.ndarray | None:
        return self.support.propensity(X) if self.support else None

    def _gains(self, X: pd.DataFrame, effects: np.ndarray | None) -> np.ndarray:
        """A column for each action: what it is expected to earn after costs, up to a constant. Higher is better."""
        if self.rule is not None and self.single is None:
            return self.rule[-1].answers_[self.rule[-1].apply(self.rule[:-1].transform(X))]
        return self.actions.gains(self.effects.predict(X) if effects is None else effects)

    def _decide(self, X: pd.DataFrame, effects: np.ndarray | None, propensity: np.ndarray | None) -> np.ndarray:
        gains = self._gains(X, effects) if self.single is None else np.eye(len(self.actions))[[self.single] * len(X)]
        return gains.argmax(axis=1) if propensity is None else self._supported(gains, propensity)

    def _supported(self, gains: np.ndarray, propensity: np.ndarray) -> np.ndarray:
        cuts = self.support.cuts if self.support else ()
        if self.single is None:
            return keep_to_support(gains, propensity, cuts)
        return where_supported(self.single, propensity, cuts)
