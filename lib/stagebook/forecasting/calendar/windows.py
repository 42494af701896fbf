"""Lays the events' days over a series' periods, so that every window of days can be scored at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from stagebook.forecasting.axis import DAYS_PER_YEAR, TimeAxis
from stagebook.forecasting.calendar.events import (
    AROUND_HOLIDAY,
    DAY,
    LIKE_WEEKEND,
    Event,
    Kind,
    by_weeks,
    dated_events,
    holiday_events,
    weekdays,
    years_of,
)
from stagebook.forecasting.settings import DAY as SECONDS_PER_DAY

FRIDAY = 4
"""Weeks that are dated from Friday to Sunday are taken to end on their dates, as those of pandas do."""
LONGEST_PERIOD = 31
"""In days. A longer period holds each holiday whole, so its own season has the effect."""


class Spans(NamedTuple):
    """Periods as runs of whole days. Hours are gathered into their days."""

    starts: np.ndarray
    lengths: np.ndarray
    numbers: np.ndarray
    """For each period of the series, its span."""

    @property
    def length(self) -> float:
        return float(self.lengths.mean())

    @property
    def are_months(self) -> bool:
        return bool(self.lengths.max() > 28)

    @property
    def years(self) -> range:
        """With one more at each end, whose holidays reach over New Year."""
        first, last = years_of(self.starts[[0, -1]])
        return range(max(first - 1, 1), min(last + 2, 9999))

    @property
    def slots(self) -> np.ndarray:
        """The weekday of a day, or the month of a month."""
        if self.length == 1:
            return weekdays(self.starts)
        return self.starts.astype("datetime64[M]").astype(int) % 12 if self.are_months else 0 * self.lengths

    def by_slot(self, values: np.ndarray, statistic: Callable[[np.ndarray], Any]) -> np.ndarray:
        """For every span, the statistic of the history's known values on the same weekday or month, or else 0."""
        slots, known = self.slots, np.flatnonzero(~np.isnan(values))
        found = np.zeros(len(slots))
        for slot in np.unique(slots[known]):
            found[slots == slot] = statistic(values[known[slots[known] == slot]])
        return found

    def holding(self, days: np.ndarray) -> np.ndarray:
        """The span of each day, or -1."""
        found = np.searchsorted(self.starts, days, "right") - 1
        return np.where(days < self.starts[found] + self.lengths[found], found, -1)


def days_per_period(axis: TimeAxis) -> float:
    """Infinite if the periods have no dates, or do not keep to whole days."""
    if axis.unit == "month":
        return axis.step * DAYS_PER_YEAR / 12
    days = axis.step / SECONDS_PER_DAY
    return days if axis.unit == "second" and (days < 1 or days % 1 == 0) else np.inf


@lru_cache(16)
def spans_of(axis: TimeAxis, start: int, end: int) -> Spans:
    times = axis.drawn(np.arange(start, end))
    if axis.unit == "month":
        months = times.astype("datetime64[M]")
        starts = months.astype(DAY)
        return Spans(starts, ((months + 1).astype(DAY) - starts).astype(int), np.arange(len(times)))
    starts, numbers = np.unique(times.astype(DAY), return_inverse=True)
    if days_per_period(axis) == 7 and weekdays(starts[0]) >= FRIDAY:
        starts = starts - 6
    return Spans(starts, np.full(len(starts), max(1, int(days_per_period(axis)))), numbers)


class Window(NamedTuple):
    """The days of an event from offset `first` to `last`."""

    name: str
    kind: Kind
    first: int
    last: int


@dataclass(frozen=True, eq=False)
class WindowTable:
    """The events' places stand side by side as columns, and a window is the columns from its start to its end."""

    events: Sequence[Event]
    shares: csr_array
    """A line per occurrence and column, with the share of each span that the day takes."""
    totals: csr_array
    """The same, summed over the occurrences."""
    owners: np.ndarray
    """The event of each column."""
    starts: np.ndarray
    ends: np.ndarray
    thresholds: np.ndarray
    fewest: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    def window(self, number: int) -> Window:
        owner = self.owners[self.starts[number]]
        event, start = self.events[owner], np.searchsorted(self.owners, owner)
        first, last = (event.offsets[column - start] for column in (self.starts[number], self.ends[number] - 1))
        return Window(event.name, event.kind, first, last)

    def find(self, window: Window) -> int | None:
        for owner, event in enumerate(self.events):
            if (event.name, event.kind) == window[:2]:
                start, offsets = np.searchsorted(self.owners, owner), event.offsets
                first, last = (start + (offset - offsets.start) // offsets.step for offset in window[2:])
                found = np.flatnonzero((self.starts == first) & (self.ends == last + 1))
                return int(found[0]) if len(found) else None
        return None

    def occurrences(self, number: int) -> np.ndarray:
        """A window's share of each span, with a column for each occurrence."""
        width, spans = self.totals.shape
        lines = np.arange(0, self.shares.shape[0], width)[:, None] + np.arange(self.starts[number], self.ends[number])
        entries = self.shares[lines.ravel()].tocoo()
        found = np.zeros((spans, len(lines)))
        np.add.at(found, (entries.col, entries.row // lines.shape[1]), entries.data)
        return found

    def shares_of(self, window: Window) -> np.ndarray:
        """Its share of each span, which is zero if it is not among these."""
        number = self.find(window)
        return self.totals[slice(0) if number is None else slice(self.starts[number], self.ends[number])].sum(axis=0)

    def sums(self, by_column: np.ndarray, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Over each window's columns, along the first axis."""
        running = np.concatenate([np.zeros_like(by_column[:1]), by_column.cumsum(axis=0)])
        return running[self.ends[which]] - running[self.starts[which]]

    def by_occurrence(self, values: np.ndarray, which: np.ndarray) -> np.ndarray:
        """Values, one for each span, summed over these windows. A line per window, and a column per occurrence."""
        return self.sums((self.shares @ values).reshape(-1, len(self.owners)).T, which)

    def squares(self, totals: csr_array, solved: np.ndarray) -> np.ndarray:
        """Each window's x'Px, given the history's part of the `totals`, and P times each of its columns.

        Windows are short, so a column is multiplied only with the few before it.
        """
        lengths, width = self.ends - self.starts, totals.shape[0]
        lags, columns = np.arange(lengths.max(initial=1)), np.repeat(np.arange(width), np.diff(totals.indptr))
        summing = csr_array((totals.data, np.arange(len(columns)), totals.indptr), (width, len(columns)))
        products = summing @ solved[totals.indices[:, None], np.maximum(columns[:, None] - lags, 0)]
        added = 2 * products.cumsum(axis=1) - products[:, :1]  # by a column, to a window that starts so many before it
        by_start = added[np.minimum(np.arange(width)[:, None] + lags, width - 1), lags]
        return by_start.cumsum(axis=1)[self.starts, lengths - 1]


def window_table(events: Sequence[Event], spans: Spans, weights: Mapping[str, np.ndarray]) -> WindowTable:
    """An event whose name is in `weights` counts that much in each span."""
    widths = [len(event.offsets) for event in events]
    entries, windows, length = [], [], spans.length
    for event, start in zip(events, np.cumsum([0, *widths]), strict=False):
        held = spans.holding(event.days)
        shares = event.offsets.step / spans.lengths[held]
        if event.name in weights:
            shares = shares * weights[event.name][held]
        entries.append(np.array([event.occurrences, start + event.places, held, shares])[:, held >= 0])
        starts, ends, thresholds = event.windows(length)
        windows.append([start + starts, start + ends, thresholds, np.full(len(starts), event.fewest)])
    *indices, shares = np.hstack(entries)
    occurrences, columns, held = np.array(indices, int)
    width, size = sum(widths), len(spans.starts)
    lines = (occurrences.max(initial=0) + 1) * width
    return WindowTable(
        events,
        csr_array((shares, (occurrences * width + columns, held)), (lines, size)),
        csr_array((shares, (columns, held)), (width, size)),
        np.repeat(np.arange(len(events)), widths),
        *map(np.concatenate, zip(*windows, strict=True)),
    )


def events_for(countries: tuple[str, ...] | None, spans: Spans) -> list[Event]:
    """A month's own season already holds whatever keeps to its dates."""
    holidays = holiday_events(countries, spans.years) if countries != () else []
    if spans.are_months:
        moving = {event.name for event in holidays if len(event.offsets) > len(AROUND_HOLIDAY)}
        return [event for event in holidays if event.name in moving]
    if spans.length > 1:
        holidays = [event for event in holidays if event.name != LIKE_WEEKEND]
    if spans.length == 7:
        holidays += [by_weeks(event) for event in holidays if event.kind == "holiday"]
    return [*holidays, *dated_events(spans.years)]
