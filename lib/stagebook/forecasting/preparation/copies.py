"""Rows that repeat another in every column: which count once, and which look like a table that was pasted twice."""

import numpy as np
import pandas as pd

from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.preparation.periods import SHARED_PERIODS

CHANCE_AGREEMENT = 3
"""Rows of one time may agree this many times as often as neighbours do. More would count a pasted table twice."""
SHORTEST_BLOCK = 10
"""Different rows that come again in their order. Fewer may be one order's lines, bought twice."""


def find_copies(rows: pd.DataFrame, occurrences: np.ndarray | int = 1) -> np.ndarray:
    """Marks the rows that repeat an earlier one. A time with two `occurrences` may have two equal rows."""
    numbers = _number(rows)
    return numbers.groupby(numbers).cumcount().to_numpy() >= np.maximum(occurrences, 1)


def agree_by_chance(rows: pd.DataFrame, columns: SeriesColumns) -> bool:
    """Whether rows with the same time agree hardly more often than those with neighbouring times, as sales do."""
    moment = rows.groupby([*columns.groups, columns.time], dropna=False).ngroup()
    sizes = moment.value_counts()
    if (sizes > 1).mean() <= SHARED_PERIODS:
        return False
    content = _number(rows.drop(columns=columns.keys))
    alike = pd.DataFrame({"moment": moment, "content": content}).value_counts()
    alike_next = alike.rename(lambda number: number - 1, level="moment")
    sizes_next = sizes.set_axis(sizes.index - 1)
    # The shares of pairs of rows that agree: within one moment, and between one moment and the next.
    within = (alike * (alike - 1)).sum() / (sizes * (sizes - 1)).sum()
    between = alike.mul(alike_next).sum() / max(sizes.mul(sizes_next).sum(), 1)
    return bool(within <= min(CHANCE_AGREEMENT * between, (1 + between) / 2))


def count_repeated_blocks(rows: pd.DataFrame) -> int:
    return int(find_repeated_blocks(rows).sum())


def find_repeated_blocks(rows: pd.DataFrame) -> np.ndarray:
    """Marks the rows in a run of copies that mostly follow each other as their originals did.

    If every row comes an even number of times, the whole table is there twice, however it was sorted since.
    """
    numbers = _number(rows).reset_index(drop=True)
    if len(sizes := np.bincount(numbers)) >= SHORTEST_BLOCK and not (sizes % 2).any():
        return find_copies(rows, sizes[numbers] // 2)
    is_copy = numbers.duplicated()
    copies = pd.DataFrame({"number": numbers, "follows": numbers.diff().eq(1)})[is_copy]
    runs = copies.groupby((~is_copy).cumsum()[is_copy])
    is_block = (runs["number"].transform("nunique") >= SHORTEST_BLOCK) & (runs["follows"].transform("mean") > 0.5)
    return is_block.reindex(numbers.index, fill_value=False).to_numpy(bool)


def _number(rows: pd.DataFrame) -> pd.Series:
    """Equal rows share a number, in the order of their first."""
    return rows.groupby(list(rows), sort=False, dropna=False).ngroup()
