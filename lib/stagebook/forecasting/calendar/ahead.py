"""What holidays and fixed dates add to the forecast of the total of many series."""

from collections.abc import Sequence

import numpy as np

from stagebook.forecasting.calendar.adjustment import adjust_for_calendar
from stagebook.forecasting.calendar.effects import Term
from stagebook.forecasting.calendar.sharing import sum_series
from stagebook.forecasting.series import TimeSeries

MOST_APART = 12
"""The largest series are fitted one by one, and the rest as their sum, which bounds the time."""


def change_of_total(every: Sequence[TimeSeries], shared: tuple[Term, ...]) -> np.ndarray:
    """In each period of the horizon. Each series adds its own, since one that is shut on a day has no peak then."""
    horizon, end = every[0].layout.horizon, max(one.end for one in every)
    parts = sorted(every, key=lambda one: -one.volume)
    if rest := sum_series(parts[MOST_APART:]):
        parts[MOST_APART:] = [rest]
    change = np.zeros(horizon)
    for one in parts:
        if (reach := horizon - (end - one.end)) > 0:
            change[:reach] += adjust_for_calendar(one, horizon, shared).change[-reach:]
    return change
