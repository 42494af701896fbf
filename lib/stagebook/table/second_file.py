"""Joins a separate file of test rows to the table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from stagebook.table.new_rows import read_new_rows
from stagebook.table.reading import Reading, Spelling
from stagebook.table.result import Table

PART = "(train or test)"
"""The column that is added to mark each row's file."""


def with_test_file(table: Table, path: str, root: Path) -> Table:
    """The test rows are read as the table was, and numbered on from its last row."""
    test = read_new_rows(path, table.reading, root=root)
    later = test.frame.set_axis(test.frame.index + table.frame.index.max())
    frame = pd.concat([table.frame.assign(**{PART: "train"}), later.assign(**{PART: "test"})])
    columns = dict(table.reading.columns) | {PART: Spelling("category", labels=("test", "train"))}
    for name, spelling in columns.items():
        if spelling.kind == "category":
            columns[name] = replace(spelling, labels=tuple(sorted(frame[name].dropna().unique())))
    reading = Reading(columns, table.reading.separator)
    label = f"{table.label} and {test.label}"
    return replace(table, frame=frame, reading=reading, changes=table.changes + test.changes, label=label)
