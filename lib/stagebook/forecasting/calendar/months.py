"""A first test of whether months show a moving feast. It is quick, and allows for a season that changes."""

from functools import lru_cache

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.calendar.windows import events_for, spans_of, window_table
from stagebook.forecasting.estimation.adjustments import COMMON_ZEROS
from stagebook.forecasting.series import TimeSeries

SHOWN = 3.6
SHOWN_IF_NAMED = 2.6
"""The z scores that pass. The first lets through about 2% of the monthly M3 series, whose dates are made up."""
AIRLINE_ERRORS = np.convolve([1, -0.6], [1, *[0] * 11, -0.6])
"""The moving average of an airline model with typical coefficients. Undoing it leaves most series near white noise."""


def hints_at_feast(history: TimeSeries) -> bool:
    """Whether the months' changes from a year before go with a feast's moving between them."""
    values, layout = history.values, history.layout
    known = np.isfinite(values)
    moves = _feast_moves(layout.axis, layout.holidays, history.start, history.end)
    if not len(moves) or np.mean(values == 0) >= COMMON_ZEROS:
        return False
    values = np.interp(np.arange(len(values)), np.flatnonzero(known), values[known])
    surprises = _surprises(values) / np.fmax(uniform_filter1d(abs(values), 24)[13:], 1e-100)
    share = min(abs(moves @ surprises).max() ** 2 / max(surprises @ surprises, 1e-100), 1 - 1e-9)
    return -len(surprises) * np.log1p(-share) > (SHOWN if layout.holidays is None else SHOWN_IF_NAMED) ** 2


@lru_cache(256)
def _feast_moves(axis: TimeAxis, countries: tuple[str, ...] | None, start: int, end: int) -> np.ndarray:
    """A line for each window, of unit length unless it hardly moves."""
    spans = spans_of(axis, start, end)
    events = events_for(countries, spans)
    if not events:
        return np.zeros(0)
    table = window_table(events, spans, {})
    moves = _surprises(table.sums(table.totals.toarray()))
    return moves / np.fmax(np.linalg.norm(moves, axis=1, keepdims=True), 0.05)


def _surprises(months: np.ndarray) -> np.ndarray:
    return lfilter([1], AIRLINE_ERRORS, np.diff(months[..., 12:] - months[..., :-12]))
