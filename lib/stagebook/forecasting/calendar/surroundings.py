"""Compares a window of days with those around it, before a page names it as a cause."""

import numpy as np
from scipy.ndimage import find_objects, label

from stagebook.forecasting.calendar.events import LONGEST_WINDOW
from stagebook.forecasting.calendar.learning import Learned
from stagebook.forecasting.calendar.windows import Window

SIDE = 7
"""The days on each side with which a run of dates is compared."""
NEARBY_WEEKS = np.array([-14, -7, 7, 14])
ALIKE = 0.75
"""Days that show this share of a holiday's effect are about as high or low as it is. A judgement."""


def yearly_patches(learned: Learned) -> set[Window]:
    """Runs of dates that only sharpen the year's smooth shape, as at a season's edge: one side is much like them."""
    effects, size = learned.effects, len(learned.values)
    dated = {at: term for at, term in enumerate(effects.terms) if term.window.kind == "date"}
    changes = {at: term.effect * effects.columns[:size, at] for at, term in dated.items()}
    seen = _unexplained(learned) + effects.year[:size] + sum(changes.values())
    width, patches = max(1, round(SIDE / learned.spans.length)), set()
    for at, term in dated.items():
        if term.window.first == term.window.last:
            continue
        is_held = changes[at] != 0
        # Windows that touch, as over New Year, have their sides in common.
        runs, _ = label(np.any([change * term.effect > 0 for change in changes.values()], axis=0))
        is_side = np.zeros((2, size), bool)
        for (run,) in find_objects(runs):
            if is_held[run].any():
                is_side[0, max(run.start - width, 0) : run.start] = is_side[1, run.stop : run.stop + width] = True
        if any((_mean(seen[is_held]) - _mean(seen[side])) / _mean(changes[at][is_held]) < 0.5 for side in is_side):
            patches.add(term.window)
    return patches


def is_like_nearby_weeks(learned: Learned, is_held: np.ndarray, effect: float) -> bool:
    """Whether days that were seen only once had their like, unexplained, in at least two of the four nearest weeks."""
    days = np.flatnonzero(is_held)
    if learned.spans.length > 1 or np.ptp(days) > LONGEST_WINDOW:
        return False
    reach = NEARBY_WEEKS.max()
    left = np.pad(_unexplained(learned), reach, constant_values=np.nan)
    return sum(_mean(left[reach + days + shift]) / effect > ALIKE for shift in NEARBY_WEEKS) > 1


def _unexplained(learned: Learned) -> np.ndarray:
    """Of each span of the history, on the scale where effects add up. Missing on a weekday that is always shut."""
    effects, size = learned.effects, len(learned.values)
    values = np.pad(learned.values, (0, len(effects.level) - size), constant_values=np.nan)
    left = learned.scale.apply(values) - effects.level - effects.year - effects.holidays
    return np.where(learned.is_shut, np.nan, left)[:size]


def _mean(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else np.nan
