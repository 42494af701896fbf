"""Keeps a DataFrame and its settings as a table and a parameter file, without overwriting any file of the user's."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from stagebook.errors import InputError
from stagebook.files import value_digest, write_text
from stagebook.params import document
from stagebook.params.layers import assigned
from stagebook.params.loading import Setting
from stagebook.study.artifacts import write_rows
from stagebook.table.names import unique_names

MARK = "kept by sb.report"
"""In the table's metadata."""
HEADER = "# Written by sb.report, which leaves this file alone once you edit it. {digest}\n"


def as_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """With plain names, and an index as columns unless it only numbers the rows or repeats a column."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"sb.report takes a pandas DataFrame, not {type(frame).__name__}. For a file, give it "
            "pd.read_csv(FILE), or run: stagebook report --data FILE"
        )
    if frame.empty:
        raise InputError(f"The table has {len(frame):,} rows and {frame.shape[1]:,} columns: nothing to study.")
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index = [
        pd.Series(level, name="index" if level.name is None else level.name)
        for level in levels
        if not (level.name is None and level.dtype.kind in "iu")
        and not (level.name in frame and np.array_equal(frame[level.name], level))
    ]
    columns = [*(column.reset_index(drop=True) for _, column in frame.items()), *index]
    parts = (column.name if isinstance(column.name, tuple) else [column.name] for column in columns)
    names = unique_names([" ".join(map(str, name)) for name in parts])
    dense = (column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column for column in columns)
    return pd.DataFrame(dict(zip(names, dense, strict=True)))


def categories_of(rows: pd.DataFrame) -> dict[str, str]:
    """The kinds that only the DataFrame knows: categoricals whose labels would be read as numbers or dates."""
    categoricals = rows.select_dtypes("category")
    return {
        str(name): "category"
        for name, column in categoricals.items()
        if column.cat.categories.astype("str").str.contains(r"\d").any()
    }


def check_table_is_ours(file: Path, shown: str) -> None:
    try:
        is_ours = not file.exists() or MARK.encode() in pq.read_schema(file).metadata[b"PANDAS_ATTRS"]
    except (OSError, ValueError, TypeError, KeyError):
        is_ours = False
    if not is_ours:
        raise InputError(f'{shown} is a file of your own. Give this study another name, as in name="second".')


def keep_table(file: Path, rows: pd.DataFrame) -> None:
    marked = rows.copy(deep=False)
    marked.attrs = {"origin": MARK}
    try:
        write_rows(file, marked)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"The table cannot be saved: {error}. Convert that column to numbers or text.") from error


def keep_params(file: Path, settings: Sequence[Setting]) -> None:
    given: dict[str, Any] = {}
    for key, value in settings:
        given = assigned(given, key.split("."), value)
    text = document.dump(given)
    write_text(file, _header(text) + text)


def is_edited(file: Path) -> bool:
    """Whether it exists, and is not as `keep_params` wrote it."""
    if not file.exists():
        return False
    first, text = re.split(r"(?<=\n)|\Z", file.read_text(encoding="utf-8", errors="replace"), maxsplit=1)
    return first != _header(text)


def _header(text: str) -> str:
    return HEADER.format(digest=value_digest(text)[:8])
