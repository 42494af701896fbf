"""A model's lead over the baseline, and the size from which it matters."""

import math
from dataclasses import dataclass

from stagebook.display.front_page import Conclusion
from stagebook.scoring.conclusion import LEAST_GAIN, conclude
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import gain, loss, score
from stagebook.scoring.outcome import Outcome

LEAST_AUC_GAIN = 0.1
"""A ranking matters from a ROC AUC of 0.6. A judgement."""


@dataclass(frozen=True)
class Lead:
    """How much better than the baseline's the model's `metric` is, with a paired interval."""

    metric: str
    gain: Score
    matters: float

    @property
    def conclusion(self) -> Conclusion:
        return conclude(self.gain, self.matters)

    @property
    def standard_errors(self) -> float:
        """How far the gain is from zero, going by its interval. With no interval, 0."""
        error = (self.gain.high - self.gain.low) / 4
        if math.isnan(error) or not self.gain.value:
            return 0.0
        return self.gain.value / error if error else math.copysign(math.inf, self.gain.value)


def lead_over(outcome: Outcome, baseline: Outcome, metric: str) -> Lead:
    if metric == "roc_auc":  # any constant scores one half, so the interval is the one that the page shows
        return Lead(metric, score(outcome, metric).mapped(lambda area: area - 0.5), LEAST_AUC_GAIN)
    return Lead(metric, gain(outcome, baseline, metric), LEAST_GAIN * abs(loss(baseline, metric).value))
