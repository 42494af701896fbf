"""What is delivered for a policy: the way to choose an action, and the effects by row."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.estimators.predictor import Labelled, Rescored, RowPredictor
from stagebook.policy.actions import Actions
from stagebook.policy.overlap import Support, keep_to_support, where_supported
from stagebook.policy.row_effects import Effects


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

    def decide(self, X: pd.DataFrame) -> np.ndarray:
        """Each row's action, as a position."""
        return self._decide(X, None, self.support.propensity(X) if self.support else None)

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        labels, effects = self.actions.labels, self.effects.predict(X)
        propensity = self.support.propensity(X) if self.support else None
        answers = {"prediction": np.asarray(labels)[self._decide(X, effects, propensity)]}
        answers |= {f"effect_{labels[action]}": effects[:, action] for action in self.actions.others}
        if self.support and propensity is not None:
            is_known = propensity >= np.asarray(self.support.cuts)
            answers |= {f"overlap_{labels[at]}": 1 * (is_known[:, at] & is_known[:, 0]) for at in self.actions.others}
        return pd.DataFrame(answers, X.index)

    def _decide(self, X: pd.DataFrame, effects: np.ndarray | None, propensity: np.ndarray | None) -> np.ndarray:
        cuts = self.support.cuts if self.support else ()
        if self.single is not None:
            return (
                np.full(len(X), self.single) if propensity is None else where_supported(self.single, propensity, cuts)
            )
        if self.rule is not None:
            gains = self.rule[-1].answers_[self.rule[-1].apply(self.rule[:-1].transform(X))]
        else:
            gains = self.actions.gains(self.effects.predict(X) if effects is None else effects)
        return gains.argmax(axis=1) if propensity is None else keep_to_support(gains, propensity, cuts)

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        return self.effects.predict(X)[:, 1:]

    def output_to_explain(self, outputs: np.ndarray) -> np.ndarray:
        """The best action other than the baseline."""
        effects = np.column_stack([np.zeros(len(outputs)), outputs])
        return self.actions.gains(effects)[:, 1:].round(12).argmax(axis=1)

    def output_name(self, output: int) -> str:
        return f"effect_{self.actions.labels[output + 1]}"

    def watched(self, answers: pd.DataFrame) -> pd.DataFrame:
        advised = {f"share advised “{label}”": answers["prediction"] == label for label in self.actions.labels[1:]}
        return pd.DataFrame(advised).astype(float)

    @property
    def worked_cases(self) -> Literal["labels"]:
        return "labels"

    def describe_case(self, prediction: Any, output_name: str) -> tuple[str, str]:
        action = list(self.actions.labels).index(output_name.removeprefix("effect_"))
        advised = self.actions.name(list(self.actions.labels).index(prediction))
        return f"Advised {advised}", f"Effect of {self.actions.name(action)}"

    def rescore(self, new: Labelled) -> Rescored:
        return Rescored({}, len(new.rows))
