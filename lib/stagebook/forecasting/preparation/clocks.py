"""Which clock a table's times are on, and so when an hour is skipped or repeated."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.forecasting.axis import TimeAxis
from stagebook.table import Table
from stagebook.table.reading import Spelling
from stagebook.table.zones import AS_WRITTEN, SUMMER_ZONES, minutes_to_clock

BY_CHANCE = 0.005
"""Times with no offset follow a zone if missing or doubled rows would fall on its changes less often than this.

A year has about fifteen different changes, so a table with a few random holes is misjudged once in some fifteen.
"""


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
        return axis
    rows = periods.value_counts().groupby(level="position").max()
    rows = rows.reindex(range(rows.index.min(), rows.index.max() + 1), fill_value=0)
    is_absent, is_double = rows.to_numpy() == 0, rows.to_numpy() > 1
    best, least = axis, np.inf if zone else BY_CHANCE
    if not zone and (rows == 1).all():
        return axis
    for tried in [zone] if zone else SUMMER_ZONES:
        occurrences = replace(axis, zone=tried).occurrences(rows.index.to_numpy())
        skipped, repeated = occurrences == 0, occurrences == 2
        if not is_absent[skipped].all():
            continue
        chance = is_absent.mean() ** skipped.sum() * is_double.mean() ** is_double[repeated].sum()
        if chance < least:
            repeats = bool(is_double[repeated].any() or not repeated.any())
            best, least = replace(axis, zone=tried, repeats=repeats), chance
    return best
