"""The privacy filter for a page about new rows, whose identifiers and free text are in none of the study's tables."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from stagebook.deploy.partitions import partitions_of
from stagebook.params.source import Source
from stagebook.site.privacy import PrivacyFilter
from stagebook.table.cells import TEXT
from stagebook.table.intake import Intake
from stagebook.table.names import match_names
from stagebook.table.sources import read_batches

PRIVATE = "private values"


def screen_for(source: Source, root: Path, kinds: Mapping[str, str], scratch: Path) -> PrivacyFilter:
    """A column that `kinds` does not know counts as private. The private values are copied into `scratch`."""
    public = [name for name, kind in kinds.items() if kind in ("number", "category", "date")]
    columns, schema = {PRIVATE: {"kind": "id"}}, pa.schema({PRIVATE: TEXT})
    (scratch / "00_new").mkdir(parents=True)
    with (scratch / "00_new" / "test.parquet").open("wb") as stream, pq.ParquetWriter(stream, schema) as writer:
        for partition in partitions_of(source, root):
            for batch in read_batches(Intake(partition.source, root, new_rows=True, streamed=True)):
                shown = set(match_names(public, batch.column_names).values())
                for name, cells in zip(batch.column_names, batch.columns, strict=True):
                    columns.setdefault(name, {})
                    if name not in shown and cells.type == TEXT:
                        writer.write_table(pa.table([cells], schema=schema))
    return PrivacyFilter(scratch, {"columns": columns})
