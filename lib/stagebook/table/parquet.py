"""Batches from a Parquet file."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from stagebook.table.cells import as_cells, batch_rows
from stagebook.table.intake import Intake
from stagebook.table.names import unique_names

BYTES_PER_PARQUET_CELL = 40
"""About the peak that docs/tables.md gives for Parquet: 0.8 GB for 20 million cells."""


def parquet_batches(file: IO[bytes], intake: Intake) -> Iterator[pa.Table]:
    import pyarrow.parquet as pq

    intake.form["format"] = "parquet"
    try:
        parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 16)
        facts = parquet.metadata
        schema = parquet.schema_arrow
        intake.check_width(len(schema))
        stored = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        intake.check_memory(2 * stored + BYTES_PER_PARQUET_CELL * facts.num_rows * len(schema))
        names = unique_names(["index" if name == "__index_level_0__" else name for name in schema.names])
        batches = parquet.iter_batches(batch_rows(len(names)), use_threads=False)
        for batch in batches if facts.num_rows else [schema.empty_table()]:
            yield pa.table([as_cells(column) for column in batch.columns], names=names)
    except (pa.ArrowException, OSError) as error:
        raise intake.refuse("is not a whole Parquet file. Save or download it again.") from error
