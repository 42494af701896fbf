"""What holidays and fixed dates do to the horizon of one series, or to that of the total of many."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stagebook.forecasting.calendar.adjustment import adjust_for_calendar
from stagebook.forecasting.calendar.sharing import shared_terms, sum_series
from stagebook.forecasting.calendar.surroundings import yearly_patches
from stagebook.forecasting.calendar.windows import Window
from stagebook.forecasting.series import TimeSeries

MOST_APART = 12
"""The largest series are fitted one by one, and the rest as their sum, which bounds the time."""
RECENT = 28
"""The periods whose mean stands for a series that has no calendar."""


class Ahead(NamedTuple):
    changes: np.ndarray
    """In each period: a share of the usual value, or if a series has negative values an amount."""
    unit: float | None
    """The size by which amounts are judged. None for shares."""
    windows: dict[Window, float]
    """Those that make the changes, and how strongly."""


def changes_ahead(every: Sequence[TimeSeries]) -> Ahead:
    """Each series adds its own change, since one that is shut on a day, or out of season, adds nothing to a peak."""
    horizon, end, shared = every[0].layout.horizon, max(one.end for one in every), shared_terms(every)
    parts = sorted(every, key=lambda one: -one.volume)
    if rest := sum_series(parts[MOST_APART:]):
        parts[MOST_APART:] = [rest]
    usual, shares, amounts = np.zeros((3, horizon))
    windows, unit = defaultdict[Window, float](float), 0.0
    for one in parts:
        # One that ended earlier reaches only part of the horizon.
        reach = horizon - (end - one.end)
        if reach <= 0:
            continue
        adjustment = adjust_for_calendar(one, horizon, shared)
        if not (learned := adjustment.learned):
            usual[:reach] += one.filled()[-RECENT:].mean()
            continue
        scale, effects, ahead = learned.scale, learned.effects, learned.spans.numbers[-reach:]
        patches = yearly_patches(learned)
        is_patch, is_held = np.array([term.window in patches for term in effects.terms], bool), effects.columns != 0
        is_yearly = is_held[:, is_patch].any(axis=1) & ~is_held[:, ~is_patch].any(axis=1) if patches else False
        is_moved = ~np.broadcast_to(is_yearly, len(effects.level))
        base = scale.undo(effects.level + effects.year + effects.holidays * ~is_moved)[ahead]
        usual[:reach] += base
        shares[:reach] += base * (adjustment.holiday_factor[-reach:] - 1) * is_moved[ahead]
        amounts[:reach] += adjustment.change[-reach:] * is_moved[ahead]
        unit += 0 if scale.is_relative else float(scale.unit)
        for term in effects.terms or shared:
            if term.window not in patches:
                windows[term.window] += abs(term.effect) * one.volume
    if unit:
        return Ahead(amounts, unit, windows)
    return Ahead(np.divide(shares, usual, out=np.zeros(horizon), where=usual > 0), None, windows)
