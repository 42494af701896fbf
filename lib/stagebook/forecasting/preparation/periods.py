"""Turns rows into one value per period: which are duplicates, how the rest combine, which periods are partial."""

from functools import partial

import numpy as np
import pandas as pd

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import BLANK, SeriesColumns

KEYS = ["series", "position"]
FEWEST_PERIODS = 4
"""The least that leaves two periods to learn from and two to test on."""
SHARED_PERIODS = 0.1
"""Rows are transactions if over this share of the periods hold several. Below it, a second row is likelier a slip."""
CHANCE_AGREEMENT = 3
"""Rows of one time may agree this many times as often as neighbours do. More would count a pasted table twice."""
LEAST_SHORTFALL = 0.015
"""The share of a period by which an end must fall short to be partial: one day of a month does."""


def find_duplicate_rows(rows: pd.DataFrame, columns: SeriesColumns) -> np.ndarray:
    """Marks the rows that repeat an earlier one in every column.

    Two sales at the same price on the same day are no duplicates. So if rows with the same time agree hardly more
    often than rows with neighbouring times do, chance explains them, and none is marked.
    """
    repeated = rows.duplicated().to_numpy()
    if not repeated.any():
        return repeated
    moment = rows.groupby(columns.keys[::-1], dropna=False).ngroup()
    content = rows.groupby([name for name in rows if name not in columns.keys], dropna=False).ngroup()
    alike = pd.DataFrame({"moment": moment, "content": content}).value_counts()
    sizes = moment.value_counts()
    alike_next = alike.rename(lambda number: number - 1, level="moment")
    sizes_next = sizes.set_axis(sizes.index - 1)
    # The shares of pairs of rows that agree: within one moment, and between one moment and the next.
    within = (alike * (alike - 1)).sum() / (sizes * (sizes - 1)).sum()
    between = alike.mul(alike_next).sum() / max(sizes.mul(sizes_next).sum(), 1)
    by_chance = (sizes > 1).mean() > SHARED_PERIODS and within <= min(CHANCE_AGREEMENT * between, (1 + between) / 2)
    return np.zeros_like(repeated) if by_chance else repeated


def index_by_period(rows: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis) -> pd.DataFrame:
    """The dated rows in time order, indexed by series and position."""
    dated = rows.assign(**{columns.time: columns.times(rows)}).dropna(subset=columns.time)
    dated = dated[axis.is_open(dated[columns.time])].sort_values(columns.time, kind="stable")
    return dated.set_axis(
        pd.MultiIndex.from_arrays([columns.names(dated), axis.positions(dated[columns.time])], names=KEYS)
    )


def aggregate_periods(indexed: pd.DataFrame, columns: SeriesColumns, rule: str) -> pd.DataFrame:
    """One line per series and position. Regressors take their mean, or their first label."""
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
    return pd.DataFrame(values)


def partial_ends(times: pd.Series, axis: TimeAxis) -> list[int]:
    """The positions of the first and last period, if the moments cover clearly less of them than of any other."""
    elapsed = pd.Series(axis.elapsed(times)).groupby(axis.positions(times))
    late_start, early_end = elapsed.min(), 1 - elapsed.max()
    if len(late_start) < FEWEST_PERIODS:
        return []
    shortfalls = {
        late_start.index[0]: late_start.iloc[0] - late_start.iloc[1:].max(),
        early_end.index[-1]: early_end.iloc[-1] - early_end.iloc[:-1].max(),
    }
    return [int(position) for position, shortfall in shortfalls.items() if shortfall > LEAST_SHORTFALL]
