"""Hours learn the calendar as whole days. These gather them into days, and share a day out again."""

import numpy as np
import pandas as pd

from stagebook.forecasting.calendar.events import (
    working_year,
)
from stagebook.forecasting.calendar.windows import (
    Spans,
    days_per_period,
)
from stagebook.forecasting.series import TimeSeries


def span_means(history: TimeSeries, numbers: np.ndarray, spans: Spans) -> np.ndarray:
    """A day of hours is missing if half of them are, or if the history starts or ends inside it."""
    if days_per_period(history.layout.axis) >= 1:
        return history.values
    hours = np.bincount(numbers)
    means = np.bincount(numbers, history.filled()) / hours
    is_whole = np.bincount(numbers, np.isfinite(history.values)) > hours / 2
    is_whole[[0, -1]] &= hours[[0, -1]] >= spans.by_slot(hours, np.median)[[0, len(hours) - 1]]
    return np.where(is_whole, means, np.nan)


def hourly_swings(
    history: TimeSeries, spans: Spans, means: np.ndarray, sizes: np.ndarray, *, relative: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each hour's usual departure from its day's mean, per unit of `sizes`; and what it gains on a day of another kind.

    Days off take the hours of a weekend, and make-up days those of a working day, as far as past ones did.
    """
    layout, size, numbers = history.layout, len(history), spans.numbers
    times = layout.axis.drawn(np.arange(history.start, history.start + len(numbers)))
    clock, weekday = (times - times.astype("datetime64[D]")).astype(int), spans.slots[numbers]
    departures = history.values - means[numbers[:size]]
    units = np.where(np.isfinite(departures), means[numbers[:size]] if relative else 1, np.nan)
    hours = pd.DataFrame({"departure": departures, "unit": units}).reindex(range(len(numbers)))

    def swing(among: np.ndarray, *keys: np.ndarray) -> np.ndarray:
        sums = hours.mul(among, axis=0).groupby([clock, *keys]).transform("sum")
        return (sums["departure"] / sums["unit"].where(sums["unit"] > 0)).to_numpy()

    if not layout.holidays:
        return np.nan_to_num(swing(weekday >= 0, weekday)), np.zeros(len(numbers))
    calendar = working_year(layout.holidays[0], spans.years)
    is_weekend = np.isin(weekday, calendar.weekend)
    is_off = np.isin(spans.starts, calendar.off)[numbers] & ~is_weekend
    is_made_up = np.isin(spans.starts, calendar.make_up)[numbers]
    is_plain = ~is_off & ~is_made_up
    own = np.nan_to_num(swing(is_plain, weekday))
    swapped = np.zeros(len(numbers))
    for days, model in ((is_off, is_weekend), (is_made_up, ~is_weekend)):
        gap = days * np.nan_to_num(swing(is_plain & model) - own)
        past, seen = np.nan_to_num(gap[:size] * units), np.nan_to_num(departures - own[:size] * units)
        swapped += gap * sizes[numbers] * (np.clip(past @ seen / (past @ past), 0, 1) if past.any() else 0)
    return own, swapped
