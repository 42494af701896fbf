"""The one rule that turns a lead over the baseline into a conclusion."""

from stagebook.display.front_page import Conclusion
from stagebook.scoring.intervals import Score

LEAST_GAIN = 0.03
"""The share of the baseline's loss from which a lead matters. A judgement."""


def conclude(lead: Score, matters: float) -> Conclusion:
    """`not_better` only where the interval rules out a lead as large as `matters`. With no interval, `cannot_tell`."""
    if lead.low > 0:
        return "better"
    if lead.high < 0:
        return "worse"
    return "not_better" if lead.high < matters else "cannot_tell"
