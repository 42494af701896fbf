"""New rows as partitions: any one source, or each Parquet file in a folder."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from stagebook.errors import InputError
from stagebook.params.lakes import DELTA, delta_files, lake_around, lake_at, refuse_lake
from stagebook.params.source import Source
from stagebook.table import Reading, Table, conform, stream_new_rows
from stagebook.table.names import match_names

CELLS_AT_ONCE = 4_000_000
MOST_ROWS_AT_ONCE = 50_000
"""Together these hold `predict` to a few hundred MB, however long the input."""
SUFFIXES = (".parquet", ".parq", ".pq")
HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"
UNFINISHED = "_temporary"
FINISHED = "_SUCCESS"
"""Spark and Hadoop write into the first, and leave the second when every file is in place."""


@dataclass(frozen=True)
class Partition:
    source: Source
    root: Path
    name: str = ""
    """Its path inside the folder."""
    constants: dict[str, str] = field(default_factory=dict)
    """The columns that its path holds in place of its rows, as in `region=north/part-0.parquet`."""

    def chunks(self, reading: Reading, optional: Collection[str] = (), *, keep_totals: bool = True) -> Iterator[Table]:
        """Its rows in the model's kinds, a bounded number at a time. No chunk is empty."""
        in_path = match_names(reading.columns, self.constants)
        size = min(MOST_ROWS_AT_ONCE, max(100, CELLS_AT_ONCE // len(reading.columns)))
        tables = stream_new_rows(
            self.source,
            reading,
            root=self.root,
            optional=[*optional, *in_path],
            chunk_rows=size,
            keep_totals=keep_totals,
        )
        for table in tables:
            if len(table.frame):
                yield self._completed(table, reading.around(name for name in in_path if name not in table.frame))

    def _completed(self, table: Table, lacking: Reading) -> Table:
        if not lacking.columns:
            return table
        same = conform(pd.DataFrame(self.constants, table.frame.index), lacking)
        frame = table.frame.join(same.frame.set_axis(table.frame.index))
        return replace(table, frame=frame, changes=(*table.changes, *same.changes))


def partitions_of(source: Source, root: Path) -> list[Partition]:
    """A folder's files come in the order of their names, with part-2 before part-10."""
    folder = source.file(root)
    if folder is None or not folder.is_dir():
        return [Partition(source, root)]
    files = _files_in(folder, source.label())
    if not files:
        raise InputError(f"{source.label()} is a folder with no Parquet file in it. Name one file, or such a folder.")
    typed = Path(source.address)
    return [
        Partition(source.model_copy(update={"path": str(typed / file)}), root, file.as_posix(), files[file])
        for file in sorted(files, key=_natural)
    ]


def _files_in(folder: Path, label: str) -> dict[Path, dict[str, str]]:
    """The files that hold the folder's current rows, each with the values that all its rows share."""
    if lake := lake_around(folder):
        name, top = lake
        if name != DELTA:
            raise refuse_lake(label, name)
        inside = folder.resolve().relative_to(top)
        live = delta_files(top, label)
        files = {file.relative_to(inside): values for file, values in live.items() if file.is_relative_to(inside)}
        if not files:
            raise InputError(f"{label} has 0 rows to score.")
        return files
    found = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
    if any(UNFINISHED in file.parts and not (folder / _above(file, UNFINISHED) / FINISHED).exists() for file in found):
        raise InputError(
            f"{label} holds a folder {UNFINISHED}, so the job that writes it is still running or has failed, and some"
            " rows are missing. Let it finish, or run it again."
        )
    shown = [
        file for file in found if file.suffix.lower() in SUFFIXES and not any(part[0] in "._" for part in file.parts)
    ]
    for parent in sorted({parent for file in shown for parent in file.parents}):
        if nested := lake_at(folder / parent):
            raise refuse_lake(label, nested)
    return {file: _constants(file) for file in shown}


def _above(file: Path, name: str) -> Path:
    return Path(*file.parts[: file.parts.index(name)])


def _constants(file: Path) -> dict[str, str]:
    pairs = (part.split("=", 1) for part in file.parent.parts if "=" in part)
    return {unquote(key): "" if value == HIVE_GAP else unquote(value) for key, value in pairs}


def _natural(file: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), file.as_posix()), file.as_posix()
