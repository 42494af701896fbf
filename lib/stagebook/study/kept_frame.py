"""Keeps a DataFrame and its settings as a table and a parameter file, without overwriting any file of the user's."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stagebook.errors import InputError
from stagebook.files import replacing, value_digest, write_text
from stagebook.language import N_, tr
from stagebook.params import document
from stagebook.params.layers import assigned
from stagebook.project import Project
from stagebook.study.artifacts import write_rows
from stagebook.table.cells import TEXT, Distinct
from stagebook.table.infer import infer_kind
from stagebook.table.names import unique_names

TABLE = "data/{name}.parquet"
MARGIN = re.compile(r"(?i)all|(grand )?total|[合总總][计計]")
"""What `pivot_table` and `crosstab` call their last row."""
MARK = "kept by sb.report"
"""In the table's metadata."""
HEADER = N_("Written by sb.report, which leaves this file alone once you edit it.")


def as_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """With plain names, and an index as columns unless it only numbers the rows or repeats a column."""
    if not isinstance(frame, pd.DataFrame):
        advice = (
            tr("For a file, run: stagebook report --data FILE")
            if isinstance(frame, str | Path)
            else tr("Make one of it.")
        )
        raise InputError(
            tr("sb.report takes a pandas DataFrame, not {kind}. {advice}", kind=type(frame).__name__, advice=advice)
        )
    if frame.empty:
        raise InputError(
            tr(
                "The table has {rows:,} rows and {columns:,} columns: nothing to study.",
                rows=len(frame),
                columns=frame.shape[1],
            )
        )
    labels = frame.index.get_level_values(0)
    if MARGIN.fullmatch(str(labels[-1])) and labels[-1] not in labels[:-1]:
        frame = frame.iloc[:-1].set_axis(frame.index[:-1].infer_objects())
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
    return pd.DataFrame(dict(zip(names, map(_storable, columns), strict=True)))


def _storable(column: pd.Series) -> pd.Series:
    """A categorical's labels become the text that a file of new rows would have, such as (30, 40]."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = column.cat.categories.astype("str").array.take(column.cat.codes.to_numpy(), allow_fill=True)
        return pd.Series(labels, column.index, "category")
    return column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column


def id_in_index(frame: pd.DataFrame) -> str | None:
    """The name of an index that identifies the rows."""
    index = frame.index
    if not (isinstance(index.name, str) and index.is_unique and index.dtype.kind in "iuO"):
        return None
    return index.name if infer_kind(index.name, Distinct.of(pa.array(index.astype("str"), TEXT)))[0] == "id" else None


def free_name(project: Project, usual: str, rows: pd.DataFrame) -> str:
    """The usual name, or that with a number, passing over each that was given to a DataFrame of other columns."""
    for name in chain([usual], (f"{usual}-{number}" for number in count(2))):
        kept = _columns_kept(project.root / TABLE.format(name=name))
        if kept is None or 2 * len(kept & set(rows)) > len(kept | set(rows)):
            break
    return name


def categories_of(rows: pd.DataFrame) -> dict[str, str]:
    """The kinds that only the DataFrame knows: categoricals whose labels would be read as numbers or dates."""
    categoricals = rows.select_dtypes("category")
    return {
        str(name): "category"
        for name, column in categoricals.items()
        if column.cat.categories.str.contains(r"\d").any()
    }


def _columns_kept(file: Path) -> set[str] | None:
    """None unless `keep_table` wrote the file."""
    try:
        schema = pq.read_schema(file)
        return set(schema.names) if MARK.encode() in schema.metadata[b"PANDAS_ATTRS"] else None
    except (OSError, ValueError, TypeError, KeyError):
        return None


@contextmanager
def restored_if_refused(*files: Path) -> Iterator[None]:
    """A mistyped call leaves the files of the last good one, or none."""
    with tempfile.TemporaryDirectory() as folder:
        before = {file: Path(shutil.copy(file, folder)) for file in files if file.exists()}
        try:
            yield
        except InputError:
            for file in files:
                if file in before:
                    with replacing(file) as partial:
                        shutil.copy(before[file], partial)
                else:
                    file.unlink(missing_ok=True)
            raise


def check_table_is_ours(file: Path, shown: str) -> None:
    if file.exists() and _columns_kept(file) is None:
        raise InputError(
            tr('{shown} is a file of your own. Give this study another name, as in name="second".', shown=shown)
        )


def keep_table(file: Path, rows: pd.DataFrame) -> None:
    marked = rows.copy(deep=False)
    marked.attrs = {"origin": MARK}
    try:
        write_rows(file, marked)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise InputError(
            tr("The table cannot be saved: {error}. Convert that column to numbers or text.", error=error)
        ) from error


def keep_params(file: Path, settings: dict[str, Any]) -> None:
    given: dict[str, Any] = {}
    for key, value in settings.items():
        given = assigned(given, key.split("."), value)
    text = document.dump(given)
    write_text(file, f"# {tr(HEADER)} {_seal(text)}{text}")


def is_edited(file: Path) -> bool:
    """Whether it exists, and is not as `keep_params` wrote it."""
    if not file.exists():
        return False
    first, text = re.split(r"(?<=\n)|\Z", file.read_text(encoding="utf-8", errors="replace"), maxsplit=1)
    return not first.endswith(_seal(text))


def _seal(text: str) -> str:
    """Ends the first line, in whatever language that is."""
    return f"{value_digest(text)[:8]}\n"
