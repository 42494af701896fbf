"""Which of a query's tables a file of new rows stands for."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from stagebook.params.listing import local_files
from stagebook.params.source import Source
from stagebook.table.intake import Intake
from stagebook.table.names import match_names
from stagebook.table.stacking import source_batches

LEAST_SHARE = 0.5
"""A judgement: of a table's columns that the query uses, a file for it has this many. It may lack the outcome's."""


def header_of(source: Source, root: Path, expected: Collection[str]) -> list[str] | None:
    """The names of its columns. None for a pipe, which can be read only once."""
    if not all(map(Path.is_file, local_files(source, root))):
        return None
    intake = Intake(source, root, new_rows=True, streamed=True, expected=tuple(expected))
    return next((batch.column_names for batch in source_batches(intake)), None)


def tables_like(header: Collection[str], recipe: Mapping[str, Any]) -> list[str]:
    """Those that it fits best. A file with another table's columns too is a joined one, and no lookup table."""
    columns = {name: [column["name"] for column in stored["columns"]] for name, stored in recipe["tables"].items()}
    shared = {name: match_names(own, header) for name, own in columns.items()}
    known = {typed for found in shared.values() for typed in found.values()}
    fits = {}
    for position, (name, found) in enumerate(shared.items()):
        used = [column for table, column, _ in recipe["types"] if table == name]
        is_enough = sum(column in found for column in used) >= max(1, LEAST_SHARE * len(used))
        if is_enough and (position == 0 or known == set(found.values())):
            fits[name] = len(found)
    return [name for name, size in fits.items() if size == max(fits.values())]
