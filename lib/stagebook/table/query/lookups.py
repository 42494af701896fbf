"""The tables in which a query looks rows up by a key. A new file for one may hold additions, or a whole export."""

from collections.abc import Container, Mapping
from typing import Any

import pandas as pd

from stagebook.table.identity import rows_among
from stagebook.table.query.history import NEARLY_ALL, above
from stagebook.table.query.lineage import Lineage
from stagebook.table.query.result import Account
from stagebook.table.result import Table


def lookups_of(lineage: Lineage, account: Account, others: Container[str]) -> dict[str, Any]:
    """For each, the columns that name a row, and whether it is a list of members, in which many rows are not found."""
    lookups = {}
    for name in lineage.read:
        if name not in others and (keys := _keys(name, lineage, account.tables[name].frame)):
            covers = any(join.right == name and join.matched >= NEARLY_ALL * join.rows for join in account.joins)
            lookups[name] = {"keys": keys, "is_list": not covers}
    return lookups


def _keys(name: str, lineage: Lineage, rows: pd.DataFrame) -> list[str]:
    """Those that join it to one other table, if they tell its rows apart: it may also hold the key of a third."""
    by_partner: dict[str, set[str]] = {}
    for link in lineage.keys:
        own = {origin.column for origin in link if origin.table == name and origin in lineage.steering}
        for partner in {origin.table for origin in link} if own else ():
            by_partner.setdefault(partner, set()).update(own)

    def distinct(columns: set[str]) -> int:
        return int((~rows.duplicated(sorted(columns))).sum())

    every = by_partner.pop(name, set())
    if not by_partner:  # it may be joined on an expression, or only be filtered
        return sorted(every) if every and distinct(every) >= NEARLY_ALL * len(rows) else []
    best = max((by_partner[partner] for partner in sorted(by_partner)), key=distinct)
    return sorted(best if distinct(best) >= NEARLY_ALL * len(rows) else every)


def with_other_keys(given: Table, earlier: Table, lookup: Mapping[str, Any]) -> Table:
    """The `earlier` rows whose key is not given, and then the `given` ones.

    A list of members that repeats most of the earlier ones is a whole one, and those that it lacks have left.
    """
    old, new, keys = earlier.frame, given.frame, lookup["keys"]
    if not set(keys) <= set(old) & set(new):
        return given
    is_again = rows_among(old, new, keys)
    is_exact = pd.MultiIndex.from_frame(old[keys]).isin(pd.MultiIndex.from_frame(new[keys]))
    # Where the table has both 007 and 7, one does not stand for the other.
    is_again &= is_exact | ~rows_among(old, old[is_exact], keys)
    if lookup["is_list"] and 2 * is_again.sum() > len(old):
        return given
    return above(given, old[~is_again].reindex(columns=new.columns))
