"""Separate models against a pooled one, on the same rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from stagebook.display.front_page import Conclusion
from stagebook.scoring.conclusion import LEAST_GAIN, conclude
from stagebook.scoring.intervals import TAIL, Score
from stagebook.scoring.metrics import estimate, gain, loss
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.pairing import FEWEST_SHARED
from stagebook.splitting.metadata import is_one_group, row_numbers


@dataclass(frozen=True)
class Contest:
    """Both sides' `metric` on so many `rows`, and the separate models' lead."""

    metric: str
    rows: int
    separate: float
    pooled: float
    lead: Score
    matters: float
    is_confirmed: bool = True
    """False where other evidence, which a clear lead needs, does not agree with it."""

    @property
    def conclusion(self) -> Conclusion:
        return conclude(self.lead, self.matters) if self.is_confirmed else "cannot_tell"

    def to_dict(self) -> dict[str, Any]:
        return {"conclusion": self.conclusion, "metric": self.metric, "rows": self.rows, "lead": self.lead.to_dict()}


def join_outcomes(pooled: Outcome, parts: Iterable[Outcome], is_routed: np.ndarray) -> tuple[Outcome, Outcome]:
    """The routed model's outcome and the pooled one's, on the same rows, with the pooled one's groups and times.

    A row that `is_routed` takes its part's answer. If that part did not score it, it is left out of both.
    """
    rows, classes = row_numbers(pooled.truth), pooled.classes
    predicted, is_known = pooled.predicted.copy(), ~is_routed
    bounds = None if pooled.bounds is None else pooled.bounds.copy()
    decisions = pooled.decided.copy() if classes else None
    for part in parts:
        found = rows.get_indexer(row_numbers(part.truth))
        at, own = found[found >= 0], part.take(np.flatnonzero(found >= 0))
        is_known[at] = True
        if decisions is not None:
            same_class = np.equal.outer(np.array(own.classes), np.array(classes))
            predicted[at], decisions[at] = own.predicted @ same_class, same_class.argmax(axis=1)[own.decided]
        else:
            predicted[at] = own.predicted
        if bounds is not None:
            bounds[at] = np.nan if own.bounds is None else own.bounds
    joined, kept = replace(pooled, predicted=predicted, bounds=bounds, decisions=decisions), np.flatnonzero(is_known)
    return joined.take(kept), pooled.take(kept)


def contest(separate: Outcome, pooled: Outcome, metric: str, *, among: int = 1) -> Contest:
    """The interval allows for being one `among` so many. Few rows, or one group, give none."""
    lead = gain(separate, pooled, metric)
    if len(separate) < FEWEST_SHARED or is_one_group(separate.truth):
        lead = Score(lead.value)
    ours, theirs = (estimate(side, metric).value for side in (separate, pooled))
    lead = simultaneous(lead, among, units=int(separate.units.max()) + 1)
    return Contest(metric, len(separate), ours, theirs, lead, LEAST_GAIN * abs(loss(pooled, metric).value))


def simultaneous(score: Score, among: int, *, units: int) -> Score:
    """Bonferroni's widening, by Student's quantiles: so many such intervals all hold 19 times in 20."""
    if among < 2 or math.isnan(score.low):
        return score
    wide, usual = stats.t.isf([TAIL / among, TAIL], max(units - 1, 1))
    low, high = (score.value + (end - score.value) * wide / usual for end in (score.low, score.high))
    return Score(score.value, low, high)
