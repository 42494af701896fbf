"""Decide which columns of a query's result are private for what they come from, whatever they are now called."""

import re
from collections.abc import Collection

from stagebook.display.aliases import as_text
from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind
from stagebook.privacy import headers
from stagebook.privacy.columns import find_private
from stagebook.privacy.pivots import families
from stagebook.table.kinds import MANY_LEVELS, name_words
from stagebook.table.names import match_names
from stagebook.table.query.result import QueryTable
from stagebook.table.result import Table

JUDGED_ROWS = 20_000
"""Of each table: a time budget."""
TOO_PLAIN = re.compile(r".?|[\d.-]{,5}")
"""A header such as `A` or `17` could not be told from the rest of a page."""


def find_queried(
    table: Table, private: Collection[str], public: Collection[str], *, declared_only: bool = False
) -> dict[str, str]:
    """Each with its reason. `private` and `public` may name the columns of the result or of its tables.

    A copy is as private as its source. So is what is computed from one in `private`, and labels from labels, numbers
    from numbers and dates from dates. An age from a date of birth is not, nor a count, a test or a code's prefix.
    """
    if not isinstance(table, QueryTable):
        return {}
    account = table.account
    judged = {name: _judge(name, one, private, public, declared_only) for name, one in account.tables.items()}
    found: dict[str, str] = {}
    for name in account.columns.keys() - match_names(account.columns, public).keys():
        column = account.columns[name]
        for source, own in [*column.copies, *sorted(column.shows)] if name in table.kinds else ():
            reason = judged[source].get(own)
            if reason and column.copies:
                found.setdefault(name, reason)
            elif reason and _gives_away(table, name, account.tables[source], own, reason):
                found.setdefault(name, "made")
    return {name: found[name] for name in table.kinds if name in found}


def pivoted_values(
    table: Table, private: Collection[str], public: Collection[str], *, declared_only: bool = False
) -> set[str]:
    """The labels of private columns that a query has made into headers, as PIVOT does."""
    if not isinstance(table, QueryTable):
        return set()
    tables = table.account.tables
    made = set(table.kinds).difference(*(one.kinds for one in tables.values()))
    pieces = {piece for family in families(made) for piece in family if not TOO_PLAIN.fullmatch(piece)}
    found: set[str] = set()
    for name, one in tables.items() if pieces else ():
        labels = (column for column, kind in one.kinds.items() if kind in ("category", "id", "text"))
        held = {column: one.frame[column][one.frame[column].isin(pieces)].unique() for column in labels}
        if pivoted := [column for column, values in held.items() if len(values) > 1]:
            judged = _judge(name, one, private, public, declared_only)
            found.update(as_text(value) for column in pivoted if column in judged for value in held[column])
    return found


def _gives_away(result: Table, name: str, table: Table, source: str, reason: str) -> bool:
    own, theirs = _sort(result.kinds[name]), _sort(table.kinds[source])
    if reason == "declared" or (own == theirs and reason != "id"):
        return True
    is_pooled = FEWEST_NAMED * result.frame[name].nunique() <= table.frame[source].nunique()
    return theirs == "category" and reason != "text" and not is_pooled


def _judge(
    name: str, table: Table, private: Collection[str], public: Collection[str], declared_only: bool
) -> dict[str, str]:
    """A short list, or one of things, has each label once. That alone does not make them identifiers."""
    declared = table.reading.around(match_names(table.kinds, private)).columns
    if declared_only:
        return dict.fromkeys(declared, "declared")
    found: dict[str, str] = {
        column: kind
        for column, kind in table.kinds.items()
        if kind in ("id", "text")
        and len(table.frame) > MANY_LEVELS
        and not headers.THING.search(name_words(f"{name} {column}"))
    }
    rows = table.frame.iloc[:: 1 + len(table.frame) // JUDGED_ROWS]
    found |= find_private(rows, {column: _sort(kind) for column, kind in table.kinds.items()}, private=declared)
    return {column: reason for column, reason in found.items() if not match_names([column], public)}


def _sort(kind: Kind) -> Kind:
    return kind if kind in ("number", "date") else "category"
