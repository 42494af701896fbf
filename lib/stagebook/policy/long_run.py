"""The actions of a sequential log, and how their effects are worded."""

from dataclasses import dataclass

from stagebook.display.aliases import shown
from stagebook.display.words import quoted
from stagebook.policy.actions import Actions


@dataclass(frozen=True)
class LongRun(Actions):
    """Actions that are judged by a discounted sum, which is an amount whatever the target is."""

    discount: float = 1.0
    counted: str | None = None
    """Of a target with two classes, the one that counts as 1."""

    @property
    def reward_name(self) -> str:
        kind = "total" if self.discount == 1 else "discounted sum"
        if self.counted is None:
            return f"the {kind} of {quoted(self.target)}"
        return f"the {kind} of steps with {quoted(f'{self.target} = {shown(self.target, self.counted)}')}"

    @property
    def score_name(self) -> str:
        return "episode_value" if self.sign > 0 else "episode_value_to_lower"
