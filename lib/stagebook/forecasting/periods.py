"""Turns rows into one value per period: which rows are copies, how the rest combine, which periods are incomplete."""

import numpy as np
import pandas as pd

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import BLANK, SeriesColumns

KEYS = ["series", "position"]


def find_copies(rows: pd.DataFrame, columns: SeriesColumns) -> np.ndarray:
    """Marks the rows that repeat an earlier one in every column.

    Two sales at the same price on the same day are no copies. So if rows with the same time agree hardly more often
    than rows with neighbouring times do, chance explains them, and none is marked.
    """
    repeated = rows.duplicated().to_numpy()
    if not repeated.any():
        return repeated
    moment = rows.groupby(columns.keys[::-1], dropna=False).ngroup()
    content = rows.groupby([name for name in rows if name not in columns.keys], dropna=False).ngroup()
    alike, sizes = pd.DataFrame({"moment": moment, "content": content}).value_counts(), moment.value_counts()
    within = (alike * (alike - 1)).sum() / (sizes * (sizes - 1)).sum()
    following = alike.rename(lambda number: number - 1, level="moment")
    between = alike.mul(following).sum() / max(sizes.mul(sizes.set_axis(sizes.index - 1)).sum(), 1)
    by_chance = (sizes > 1).mean() > 0.1 and within <= min(3 * between, (1 + between) / 2)
    return repeated & (not by_chance)


def place(rows: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis) -> pd.DataFrame:
    """The dated rows in time order, indexed by series and position."""
    dated = rows.assign(**{columns.time: columns.times(rows)}).dropna(subset=columns.time)
    dated = dated[axis.is_open(dated[columns.time])].sort_values(columns.time, kind="stable")
    return dated.set_axis(
        pd.MultiIndex.from_arrays([columns.names(dated), axis.positions(dated[columns.time])], names=KEYS)
    )


def combine(placed: pd.DataFrame, columns: SeriesColumns, rule: str) -> pd.DataFrame:
    """One line per series and position. Regressors take their mean, or their first label."""
    blanks = {name: BLANK for name, labels in columns.regressors.items() if BLANK in labels}
    periods = placed.fillna(blanks).groupby(level=KEYS)
    values = {
        name: periods[name].first() if labels else periods[name].mean()
        for name, labels in columns.regressors.items()
        if name in placed
    }
    if columns.target in placed:
        target = periods[columns.target]
        values[columns.target] = target.sum(min_count=1) if rule == "sum" else target.agg(rule)
    return pd.DataFrame(values)


def partial_ends(times: pd.Series, axis: TimeAxis) -> list[int]:
    """The positions of the first and last period, if the moments cover clearly less of them than of any other."""
    shares = pd.Series(axis.elapsed(times)).groupby(axis.positions(times))
    late, early = shares.min(), 1 - shares.max()
    if len(late) < 4:
        return []
    ends = {late.index[0]: late.iloc[0] - late.iloc[1:].max(), late.index[-1]: early.iloc[-1] - early.iloc[:-1].max()}
    return [int(position) for position, shortfall in ends.items() if shortfall > 0.015]
