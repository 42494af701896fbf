"""Turns rows into one value per period: how they combine, and which periods are partial."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import BLANK, SeriesColumns
from stagebook.table.dates import are_open_ends

KEYS = ["series", "position"]
FEWEST_PERIODS = 4
"""The least that leaves two periods to learn from and two to test on."""
SHARED_PERIODS = 0.1
"""Rows are transactions if over this share of the periods hold several. Below it, a second row is likelier a slip."""
LEAST_SHORTFALL = 0.015
"""The share of a period by which an end must fall short to be partial: one day of a month does."""


def dated_rows(rows: pd.DataFrame, columns: SeriesColumns) -> pd.DataFrame:
    """Those that have a time, with it as a date or a number."""
    times = columns.times(rows)
    is_dated = times.notna() & ~(are_open_ends(times.to_numpy()) if times.dtype.kind == "M" else np.False_)
    return rows.assign(**{columns.time: times})[is_dated]


def index_by_period(dated: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis) -> pd.DataFrame:
    """The rows that fall in a period, in time order, indexed by series and position."""
    dated = dated[axis.is_open(dated[columns.time])].sort_values(columns.time, kind="stable")
    return dated.set_axis(
        pd.MultiIndex.from_arrays([columns.names(dated), axis.positions(dated[columns.time])], names=KEYS)
    )


def aggregate_periods(indexed: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis, rule: str) -> pd.DataFrame:
    """One line per series and position. Regressors take their mean, or their first label.

    The hour that the clocks repeat holds two hours' rows, so its sum is shared between them.
    """
    blanks = {name: BLANK for name, labels in columns.regressors.items() if BLANK in labels}
    periods = indexed.fillna(blanks).groupby(level=KEYS)
    values = {
        name: periods[name].first() if labels else periods[name].mean()
        for name, labels in columns.regressors.items()
        if name in indexed
    }
    if columns.target in indexed:
        target = periods[columns.target]
        # The rule may come from a model file, so it must not name a method itself.
        values[columns.target] = {"sum": partial(target.sum, min_count=1), "mean": target.mean, "last": target.last}[
            rule
        ]()
    combined = pd.DataFrame(values)
    if rule == "sum" and columns.target in combined:
        combined[columns.target] /= np.maximum(axis.occurrences(positions_of(combined)), 1)
    return combined


def positions_of(indexed: pd.DataFrame) -> np.ndarray:
    return indexed.index.get_level_values("position").to_numpy()


def usual_margins(times: pd.Series, axis: TimeAxis) -> tuple[float, float]:
    """The largest shares of a period that lie before its first moment and after its last, but for the table's ends."""
    elapsed = pd.Series(axis.elapsed(times)).groupby(axis.positions(times))
    if elapsed.ngroups < FEWEST_PERIODS:
        return 1.0, 1.0
    return float(elapsed.min().iloc[1:].max()), float(1 - elapsed.max().iloc[:-1].min())


def partial_ends(times: pd.Series, axis: TimeAxis, margins: Sequence[float]) -> list[int]:
    """The positions of the first and last period, if the moments leave clearly more of them out than the `margins`."""
    ends = pd.Series([times.min(), times.max()])
    first, last = axis.elapsed(ends)
    shortfalls = zip(axis.positions(ends), [first - margins[0], 1 - last - margins[1]], strict=True)
    return [int(position) for position, shortfall in shortfalls if shortfall > LEAST_SHORTFALL]
