"""Why no new row has a true answer, where the cause lies in one column."""

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

from stagebook.clean.target import source_names
from stagebook.display.words import names, quoted
from stagebook.estimators.predictor import Truth
from stagebook.language import N_, tr
from stagebook.params.listing import local_files
from stagebook.params.source import Source
from stagebook.table import Table
from stagebook.table.names import match_names
from stagebook.table.query.fitting import header_of
from stagebook.table.query.result import QueryTable

NOT_YET = N_(
    "No new row has a value of {columns}, so the outcome counts as not yet known, and the scores are not checked."
)
RENAMED = N_("The new rows lack {column}, so the scores are not checked. If {near} is that column, rename it.")
NEAR = 0.8
"""A judgement: how alike two names are, by difflib's ratio, if one is a slip for the other."""


def why_unlabelled(table: Table, truth: Truth, empty: Collection[str], source: Source, root: Path) -> str:
    """`table` is any part of the new rows, and `empty` has the columns that have no value in any."""
    absent = [name for name in source_names(truth.spelling) or [truth.target] if name not in table.frame]
    lacking = [(source, table, name) for name in absent]
    if isinstance(table, QueryTable):
        made, tables = table.account.columns, table.account.tables
        used = sorted({origin for name in absent if name in made for origin in made[name].uses})
        lacking = [(source.named_parts[name], tables[name], one) for name, one in used if one not in tables[name].frame]
        empty = [*empty, *(one for name, one in used if (name, one) in table.empty)]
    for part, read, name in lacking:
        header = (header_of(part, root, list(read.frame)) if local_files(part, root) else None) or []
        taken = match_names(list(read.frame), header).values()
        spare = {one.casefold(): one for one in header if one not in taken}
        if near := get_close_matches(name.casefold(), spare, 1, NEAR):
            return tr(RENAMED, column=quoted(name), near=quoted(spare[near[0]]))
    return tr(NOT_YET, columns=names(empty)) if empty else ""
