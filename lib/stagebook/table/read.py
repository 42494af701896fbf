"""Read a plain CSV file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from stagebook.params.section import Kind
from stagebook.params.source import Source
from stagebook.table.kinds import kinds_of
from stagebook.table.names import find_column
from stagebook.table.new_rows import read_new_rows
from stagebook.table.reading import Reading, Spelling
from stagebook.table.result import Table


def read_table(
    source: Source | str | Path, *, root: Path = Path(), kinds: Mapping[str, Kind] | None = None, seed: int = 0
) -> Table:
    source = Source.model_validate(source)
    raw = pd.read_csv(source.file(root))
    known = {find_column(name, raw, "columns.kinds", source.label()): kind for name, kind in (kinds or {}).items()}
    reading = Reading({name: Spelling(kind) for name, kind in kinds_of(raw, known).items()})
    frame = read_new_rows(source, reading, root=root).frame
    return Table(frame, reading, source_digest(source, root), label=source.label())


def source_digest(source: Source, root: Path) -> str:
    return hashlib.sha256(Path(str(source.file(root))).read_bytes()).hexdigest()
