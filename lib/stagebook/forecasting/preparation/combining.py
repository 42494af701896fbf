"""How the rows of one period become one value: summed or averaged, with or without their copies."""

import numpy as np
import pandas as pd

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.preparation.copies import agree_by_chance, find_copies
from stagebook.forecasting.preparation.frequency import are_regular
from stagebook.forecasting.preparation.periods import (
    KEYS,
    SHARED_PERIODS,
    aggregate_periods,
    partial_ends,
    positions_of,
)
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.settings import Forecasting
from stagebook.language import N_

SCATTERED = 0.15
"""Moments are scattered if the middle 80% span this share of a period. Readings by a clock span next to none."""
SKIPPING = 0.25
"""They are thin if this share do not follow in the very next period. Less would sum readings that have a few holes."""

# The lines of the ledger.
DUPLICATES = N_("exact copies, counted once")
SUMMED_COPIES = N_("rows equal to an earlier one, summed like any other")
COMBINED = N_("rows that share a period with another")
REPEATED = N_("rows in an hour that the clocks repeat, averaged over the two")
PARTIAL = N_("rows of an incomplete first or last period, left out")


def combine_rows(indexed: pd.DataFrame, layout: SeriesLayout) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, int]]:
    """A line per series and period that has rows, the rows that count, and their ledger. For new rows too."""
    columns, axis, is_summed = layout.columns, layout.axis, layout.combine == "sum"
    is_copy = _copies(indexed, columns, axis)
    counts_copies = layout.duplicates == "keep" or (layout.duplicates == "merge" and is_summed)
    is_dropped = np.zeros_like(is_copy) if counts_copies else is_copy
    times = indexed.loc[indexed[columns.target].notna(), columns.time]
    partial = partial_ends(times, axis, layout.margins) if is_summed and len(times) else []
    is_partial = np.isin(positions_of(indexed), partial) & ~is_dropped
    counted = indexed[~is_dropped & ~is_partial]
    sizes = counted[columns.target].groupby(level=KEYS).count().to_frame("rows")
    occurrences = axis.occurrences(positions_of(sizes))
    ledger = {
        DUPLICATES: int(is_dropped.sum()),
        SUMMED_COPIES: int((is_copy & ~is_partial).sum()) if counts_copies and is_summed else 0,
        COMBINED: int(sizes.loc[sizes["rows"] > np.maximum(occurrences, 1), "rows"].sum()),
        REPEATED: int(sizes.loc[(occurrences > 1) & (is_summed | (sizes["rows"] > 1)), "rows"].sum()),
        PARTIAL: int(is_partial.sum()),
    }
    return aggregate_periods(counted, columns, axis, layout.combine), counted, ledger


def _copies(indexed: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis) -> np.ndarray:
    if indexed.index.is_unique:
        return np.zeros(len(indexed), bool)
    clock = TimeAxis("second", zone=axis.zone, repeats=axis.repeats)
    occurrences = clock.occurrences(clock.positions(indexed[columns.time])) if axis.zone else 1
    return find_copies(indexed.reset_index(drop=True), occurrences)


def choose_rules(
    every: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis, settings: Forecasting, duplicates: str
) -> tuple[str, str, np.ndarray]:
    """How rows combine, which copies count, and the positions of the summed copies that look like a slip.

    Copies among sales are sales. Among readings, which come one to a moment at even times, they are slips.
    """
    known = every[every[columns.target].notna()]
    is_copy = _copies(known, columns, axis)
    rows, distinct, none = known.reset_index(drop=True), known[~is_copy], np.zeros(0, int)
    is_chance = is_copy.any() and duplicates != "merge_equal" and agree_by_chance(rows, columns)
    rule = _aggregation(known if is_chance or duplicates == "keep" else distinct, columns, axis, settings)
    if rule != "sum" or duplicates != "merge" or is_chance:
        return rule, duplicates, none
    series = distinct.index.codes[0]
    is_shared = distinct.groupby([series, distinct[columns.time].to_numpy()]).size() > 1
    if is_shared.mean() > SHARED_PERIODS or not are_regular(distinct[columns.time], series):
        return rule, duplicates, none
    if settings.combine == "auto":
        return rule, "merge_equal", none
    return rule, duplicates, positions_of(known)[is_copy]


def _aggregation(known: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis, settings: Forecasting) -> str:
    """Rows are summed if they are events: many share a period, or they are scattered thinly over chosen periods.

    Where no row means zero, two rows mean two events.
    """
    if settings.combine != "auto":
        return settings.combine
    if known.groupby(level=KEYS).size().gt(1).mean() > (0 if settings.gaps == "zero" else SHARED_PERIODS):
        return "sum"
    strides = known.index.to_frame(index=False).groupby("series")["position"].diff().dropna()
    scattered = np.ptp(np.quantile(axis.elapsed(known[columns.time]), [0.1, 0.9])) > SCATTERED
    return "sum" if settings.frequency and scattered and strides.ne(1).mean() > SKIPPING else "mean"
