"""The tables whose other rows a query draws on, and the study's rows of them that new rows must not displace."""

from collections.abc import Container
from dataclasses import replace

import numpy as np
import pandas as pd

from stagebook.table.identity import joined_text, rows_among
from stagebook.table.query.lineage import Lineage
from stagebook.table.query.result import Account
from stagebook.table.query.tracing import Trace
from stagebook.table.result import Table

NEARLY_ALL = 0.9
"""A judgement, for the share of a lookup table's keys that differ, and of a period's rows that a new export repeats."""


def history_tables(lineage: Lineage, account: Account, grain: Trace | None) -> list[str]:
    """A lookup table is none, since its rows are known by their keys."""

    def is_history(name: str) -> bool:
        if grain and name == grain.table:
            return grain.is_rolled_up or name in lineage.compared
        links = (link for link in lineage.keys if len({origin.table for origin in link}) > 1)
        keys = sorted({origin.column for link in links for origin in link if origin.table == name})
        rows = account.tables[name].frame
        if keys and (~rows.duplicated(keys)).mean() >= NEARLY_ALL:
            return False
        is_met_once = any(join.right == name and join.pairs == join.matched for join in account.joins)
        return name in lineage.compared or (name in lineage.rolled and not is_met_once)

    return list(filter(is_history, lineage.read))


def row_key(table: Table) -> str | None:
    """A column that names each of its rows."""
    return next((name for name, kind in table.kinds.items() if kind == "id" and _is_key(table.frame[name])), None)


def with_earlier(given: Table, earlier: Table, key: str | None, needed: Container[str]) -> Table:
    """The `earlier` rows that are not among the `given` ones, and then those. Inputs are made of `needed` columns."""
    new = given.frame
    old = earlier.frame.reindex(columns=new.columns)
    return above(given, old[~_given_again(old, given, key, needed)] if len(new) else old)


def above(given: Table, old: pd.DataFrame) -> Table:
    """The `old` rows, and then the `given` ones."""
    new = given.frame
    frame = pd.concat([old.astype(new.dtypes[old.isna().all()].to_dict()), new], ignore_index=True)
    return replace(given, frame=frame.set_axis(frame.index + 1))


def _given_again(old: pd.DataFrame, given: Table, key: str | None, needed: Container[str]) -> pd.Series | np.ndarray:
    """By their `key`, or else by their values, but for an outcome, which may have come in since."""
    new = given.frame
    shared = [name for name in new if new[name].count() and old[name].count()]
    if key and key in shared and _is_key(new[key]):
        is_again = rows_among(old, new, [key])
        # Files that each count from 1 share their ids, but not their dates.
        dates = [name for name in shared if given.kinds[name] == "date" and not old[name].hasnans][:1]
        is_same = rows_among(old, new, [key, *dates])
        return is_again if 2 * is_same.sum() > is_again.sum() else is_same
    telling = [name for name in shared if name in needed or not old[name].hasnans]
    before, now = (joined_text(rows, telling).fillna("") for rows in (old, new))
    is_again = before.groupby(before).cumcount() < before.map(now.value_counts()).fillna(0)
    # An export of a whole period also stands for the rows that were corrected or deleted in it.
    in_period = pd.Series(True, old.index)
    for name in [name for name in telling if given.kinds[name] == "date"][:1]:
        in_period = old[name].between(new[name].min(), new[name].max())
    return is_again | in_period if in_period.any() and is_again[in_period].mean() >= NEARLY_ALL else is_again


def _is_key(values: pd.Series) -> bool:
    return values.is_unique and not values.hasnans
