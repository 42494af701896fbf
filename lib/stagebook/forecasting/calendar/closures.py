"""Tells the days on which a business was closed, and so wrote no row, from days whose value is unknown."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import find_objects, label
from scipy.sparse import csr_array, vstack
from scipy.special import bdtrc

from stagebook.forecasting.calendar.events import DAYS_OFF, LONGEST_WINDOW
from stagebook.forecasting.calendar.windows import Window, days_per_period, events_for, spans_of, window_table
from stagebook.forecasting.series import SeriesLayout

AFRESH = 0.025
"""Sales change by more than this share from one day to the next. A price, which a closure does not zero, by less."""
WANDERS = 3
LAG = 28
"""A random walk changes five times as much over that many periods as over one, and sales about as much."""
BY_CHANCE = 0.01
"""That holes fall on the same days of the calendar again and again."""
BY_CHANCE_IF_NAMED = 0.1
"""That a hole fits a named country's days off so well. A closure is expected there."""


def find_closures(values: pd.Series, layout: SeriesLayout) -> tuple[np.ndarray, tuple[int, ...]]:
    """Which missing `values` are closures, and the positions, through the horizon, at which no row means zero.

    `values` has every period of each series in order, indexed by its name and position.
    """
    is_closed = np.zeros(len(values), bool)
    if layout.gaps != "auto" or days_per_period(layout.axis) > 7 or values.notna().all():
        return is_closed, ()
    positions = values.index.get_level_values(1).to_numpy()
    start = int(positions.min())
    calendar = _Calendar(layout, start, int(positions.max()) + 1 + layout.horizon)
    numbers = calendar.spans.numbers[positions - start]
    closed, holes, given = np.zeros(len(calendar.spans.starts), bool), [], values.to_numpy(float)
    for rows in values.groupby(level=0).indices.values():
        if np.isnan(given[rows]).any():
            means = pd.Series(given[rows]).groupby(numbers[rows]).mean().to_numpy()
            if np.isnan(means).any() and _is_flow(means):
                first = numbers[rows[0]]
                runs = [
                    slice(first + run.start, first + run.stop) for (run,) in find_objects(label(np.isnan(means))[0])
                ]
                closed |= calendar.closed(slice(first, first + len(means)), runs)
                holes.append((rows, runs))
    # A closure may run on for longer in one year, and a new series closes when the others do.
    for rows, runs in holes:
        is_shut = np.zeros_like(closed)
        for run in runs:
            is_shut[run] = closed[run].any() and calendar.is_short(run)
        is_closed[rows] = is_shut[numbers[rows]]
    is_closed &= layout.axis.occurrences(positions) > 0
    return is_closed, tuple(
        (start + np.flatnonzero(closed[calendar.spans.numbers])).tolist()
    ) if is_closed.any() else ()


def _is_flow(values: np.ndarray) -> bool:
    """Whether the values arise afresh in each period, as sales do, and are no level that lasts through a closure."""
    logs = np.log(values[values > 0])
    if len(logs) <= LAG or np.nanmin(values) < 0:
        return False
    change = np.median(abs(np.diff(logs)))
    return bool(change >= AFRESH and np.median(abs(logs[LAG:] - logs[:-LAG])) < WANDERS * change)


class _Calendar:
    """`days` has a line for each day of each event, and for each weekday, which marks the spans that hold it."""

    def __init__(self, layout: SeriesLayout, start: int, end: int) -> None:
        self.spans = spans = spans_of(layout.axis, start, end)
        table = window_table(events_for(layout.holidays, spans), spans, {})
        self.days = vstack([table.totals != 0, csr_array(np.arange(7)[:, None] == spans.slots)], "csr", float)
        is_named = np.array([event.fewest == 1 and event.kind != "class" for event in table.events])
        self.is_named = np.pad(is_named[table.owners], (0, 7))
        self.off = table.shares_of(Window(DAYS_OFF, "class", 0, 0))

    def is_short(self, run: slice) -> bool:
        return (run.stop - run.start) * self.spans.length <= LONGEST_WINDOW

    def closed(self, history: slice, runs: Sequence[slice]) -> np.ndarray:
        """The spans, past and coming, that hold a day which mostly falls in the holes, and not by chance."""
        is_seen, is_missing, on_holiday = np.zeros((3, len(self.off)), bool)
        is_seen[history] = True
        strays = np.array([run.stop - run.start for run in runs if not self.off[run].any()])
        for run in runs:
            is_missing[run] = True
            if self.off[run].any() and self.is_short(run):
                tries = 1 + np.sum(2 * strays >= run.stop - run.start)
                on_holiday[run] = tries * self._chance_of_fit(run) < BY_CHANCE_IF_NAMED
        seen, hits = (self.days @ is_seen).astype(int), (self.days @ is_missing).astype(int)
        is_usual = hits > seen / 2

        def recurs(rate: float) -> np.ndarray:
            return is_usual & (hits > 1) & (len(seen) * bdtrc(hits - 1, seen, rate) < BY_CHANCE)

        is_explained = (((hits == seen) & (seen > 1)) | recurs(is_missing.sum() / is_seen.sum())) @ self.days > 0
        rate = (np.sum(is_missing & ~is_explained) + 1) / is_seen.sum()
        return (recurs(rate) | (is_usual & self.is_named & (self.days @ on_holiday > 0))) @ self.days > 0

    def _chance_of_fit(self, run: slice) -> float:
        """That a hole of this length, anywhere, would hold as many days off."""
        held = np.convolve(self.off, np.ones(run.stop - run.start), "same")
        return float(np.mean(held >= self.off[run].sum() - 1e-9))
