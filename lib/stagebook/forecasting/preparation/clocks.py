"""Which clock a table's times are on, and so when an hour is skipped or repeated."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.settings import DAY, HOUR
from stagebook.table import Table
from stagebook.table.reading import Spelling
from stagebook.table.zones import AS_WRITTEN, SUMMER_ZONES, minutes_to_clock

BY_CHANCE = 0.005
"""Times with no offset follow a zone if missing or doubled rows would fall on its changes less often than this.

A year has about fifteen different changes, so a table with a few random holes is misjudged once in some fifteen.
"""
MOSTLY_ABSENT = 0.5
"""With this share of periods absent, one more shows nothing."""
DOUBLED = 1.5
"""Times the usual number of rows: halfway between one hour's and two."""


def on_clock(table: Table, time: str, zone: str) -> Table:
    """The table with its times on this zone's clock, as those of new rows then are. Times with no offset stay."""
    spelling, times = table.reading.columns[time], table.frame[time]
    if spelling.zone in (None, AS_WRITTEN) and spelling.offset is None:
        return table
    moments = TimeAxis("second", **clock_of(spelling)).localized(times.to_numpy())
    offsets = (times.to_numpy() - moments.tz_convert(None).to_numpy()) / np.timedelta64(1, "m")
    spelling = replace(spelling, zone=zone, offset=None)
    shifted = times + minutes_to_clock(spelling, times.to_numpy(), offsets).astype("timedelta64[m]")
    reading = replace(table.reading, columns={**table.reading.columns, time: spelling})
    return replace(table, frame=table.frame.assign(**{time: shifted}), reading=reading)


def clock_of(spelling: Spelling) -> dict[str, Any]:
    """The fields of a `TimeAxis` for times that were written so."""
    zone = None if spelling.zone == AS_WRITTEN else spelling.zone
    return {"zone": zone, "offset": spelling.offset, "has_offsets": zone is not None or spelling.offset is not None}


def with_local_clock(axis: TimeAxis, periods: pd.MultiIndex, zone: str | None) -> TimeAxis:
    """For times with no offset: the `zone`, or else one whose changes explain the holes and doubles of the `periods`.

    These are the series and position of each row.
    """
    if not axis.divides_hours:
        return replace(axis, zone=zone) if axis.unit == "second" else axis
    rows = periods.value_counts().groupby(level="position").max()
    first, last = rows.index[[0, -1]]
    absent_share, usual = 1 - len(rows) / (last - first + 1), rows.median()
    if not zone and absent_share > MOSTLY_ABSENT:
        return axis
    by_hour = np.bincount(_hours(axis, rows.index.to_numpy()), minlength=24)
    absent_shares = np.maximum(absent_share, 1 - by_hour / by_hour.max())  # a shop's nights are often empty
    double_share = (rows > DOUBLED * usual).mean()
    best, least = axis, np.inf if zone else BY_CHANCE
    for tried in (replace(axis, zone=name) for name in ([zone] if zone else SUMMER_ZONES)):
        positions = _around_changes(tried, first, last)
        occurrences, found = tried.occurrences(positions), rows.reindex(positions, fill_value=0).to_numpy()
        is_skipped, is_double = occurrences == 0, found[occurrences == 2] > DOUBLED * usual
        shares = np.r_[absent_shares[_hours(axis, positions[is_skipped])], np.full(is_double.sum(), double_share)]
        chance = np.prod(shares ** (axis.step / HOUR))  # the periods of one hour go missing together
        if chance < least and not found[is_skipped].any():
            best, least = replace(tried, repeats=bool(usual > 1 or is_double.any() or not len(is_double))), chance
    return best


def _hours(axis: TimeAxis, positions: np.ndarray) -> np.ndarray:
    return pd.DatetimeIndex(axis.times(positions)).hour.to_numpy()


def _around_changes(axis: TimeAxis, first: int, last: int) -> np.ndarray:
    """The positions, from `first` to `last`, of the days from noon to noon that are not 24 hours long."""
    start, end = axis.times(np.array([first, last])).astype("datetime64[D]")
    noons = np.arange(start - np.timedelta64(1, "D"), end + np.timedelta64(2, "D")) + np.timedelta64(12 * HOUR, "s")
    changes = np.flatnonzero(np.diff(axis.localized(noons).tz_convert(None)) != np.timedelta64(DAY, "s"))
    bounds = axis.positions(pd.Series(noons)).clip(first, last + 1)
    return np.concatenate([np.empty(0, int), *(np.arange(bounds[day], bounds[day + 1]) for day in changes)])
