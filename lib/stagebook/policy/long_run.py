"""The actions of a sequential log, and how their effects are worded."""

from dataclasses import dataclass

from stagebook.display.aliases import shown
from stagebook.display.words import quoted
from stagebook.language import N_, tr
from stagebook.policy.actions import Actions

AMOUNTS = {True: N_("the total of {target}"), False: N_("the discounted sum of {target}")}
STEPS = {True: N_("the total of steps with {outcome}"), False: N_("the discounted sum of steps with {outcome}")}
"""By whether all steps count alike."""


@dataclass(frozen=True)
class LongRun(Actions):
    """Actions that are judged by a discounted sum, which is an amount whatever the target is."""

    discount: float = 1.0
    counted: str | None = None
    """Of a target with two classes, the one that counts as 1."""

    @property
    def reward_name(self) -> str:
        if self.counted is None:
            return tr(AMOUNTS[self.discount == 1], target=quoted(self.target))
        return tr(STEPS[self.discount == 1], outcome=quoted(f"{self.target} = {shown(self.target, self.counted)}"))

    @property
    def score_name(self) -> str:
        return "episode_value" if self.sign > 0 else "episode_value_to_lower"
