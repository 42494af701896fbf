"""Read a table as people save it, and give each column one kind."""

from stagebook.table.dispatch import read_new_rows, read_table, stream_new_rows
from stagebook.table.kinds import kinds_of
from stagebook.table.new_rows import conform
from stagebook.table.read import source_digest
from stagebook.table.reading import Reading
from stagebook.table.result import Change, Table

__all__ = [
    "Change",
    "Reading",
    "Table",
    "conform",
    "kinds_of",
    "read_new_rows",
    "read_table",
    "source_digest",
    "stream_new_rows",
]
