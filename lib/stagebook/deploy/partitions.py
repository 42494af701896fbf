"""New rows as partitions: any one source, or each Parquet file in a folder."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from stagebook.params.listing import is_stacked, list_files
from stagebook.params.source import Source
from stagebook.table import Reading, Table, conform, stream_new_rows
from stagebook.table.names import match_names

CELLS_AT_ONCE = 4_000_000
MOST_ROWS_AT_ONCE = 50_000
"""Together these hold `predict` to a few hundred MB, however long the input."""
ROWS_PER_MODEL = 2_500
"""With `each`. A call to a model costs some milliseconds, however few its rows."""
SUFFIXES = (".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class Partition:
    source: Source
    root: Path
    name: str = ""
    """Its path inside the folder."""
    constants: dict[str, str] = field(default_factory=dict)
    """The columns that its path holds in place of its rows, as in `region=north/part-0.parquet`."""

    def chunks(
        self, reading: Reading, optional: Collection[str] = (), *, keep_totals: bool = True, models: int = 1
    ) -> Iterator[Table]:
        """Its rows in the model's kinds, a bounded number at a time, for so many `models` to share. None is empty."""
        in_path = match_names(reading.columns, self.constants)
        size = min(
            max(MOST_ROWS_AT_ONCE, models * ROWS_PER_MODEL), max(100, CELLS_AT_ONCE // max(len(reading.columns), 1))
        )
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
    """Files in other formats stay together, since one may need the others to show how it is spelled."""
    members = list_files(source, root).members if is_stacked(source, root) else []
    if not members or not all(member.file and member.file.suffix.lower() in SUFFIXES for member in members):
        return [Partition(source, root)]
    return [Partition(one.source, root, one.name, one.constants) for one in members]
