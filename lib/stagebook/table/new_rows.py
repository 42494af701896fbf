"""Read new rows from a plain CSV file."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table.names import match_names
from stagebook.table.reading import Reading
from stagebook.table.result import Table


def read_new_rows(
    source: Source | str | Path, reading: Reading, *, root: Path = Path(), optional: Collection[str] = ()
) -> Table:
    return conform(pd.read_csv(Source.model_validate(source).file(root), dtype=str), reading, optional=optional)


def conform(frame: pd.DataFrame, reading: Reading, *, optional: Collection[str] = ()) -> Table:
    found = match_names(reading.columns, frame.columns)
    if missing := [name for name in reading.columns if name not in found and name not in optional]:
        raise InputError(f"The new rows lack {missing}.")
    types = {"number": "float64", "date": "datetime64[us]"}
    read = pd.DataFrame(
        {name: frame[there].astype(types.get(reading.kinds[name], "str")) for name, there in found.items()}
    )
    return Table(read.set_axis(pd.RangeIndex(1, len(read) + 1, name="row")), reading.only(found))
