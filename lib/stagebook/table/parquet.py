"""Batches from a Parquet file, as the program that wrote it meant them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.language import N_
from stagebook.table.cells import as_cells, as_numpy, batch_rows
from stagebook.table.intake import Intake
from stagebook.table.names import unique_names

BYTES_PER_PARQUET_CELL = 40
"""About the peak that docs/performance.md gives for Parquet: 0.8 GB for 20 million cells."""
BATCH_BYTES = 1 << 26
"""A memory budget for one batch, once the values that the file stores only once are written out."""
DAMAGED = N_("{source} is not a whole Parquet file. Save or download it again.")


def parquet_batches(file: IO[bytes], intake: Intake) -> Iterator[pa.Table]:
    intake.form["format"] = "parquet"
    try:
        yield from _batches(file, intake)
    except MemoryError as error:
        raise intake.refuse(
            N_("{source} unpacks to more than the free memory holds. Keep the columns that matter.")
        ) from error
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise intake.refuse(DAMAGED) from error


def _batches(file: IO[bytes], intake: Intake) -> Iterator[pa.Table]:
    import pyarrow.parquet as pq

    open_file = partial(
        pq.ParquetFile,
        file,
        pre_buffer=False,
        buffer_size=1 << 16,
        coerce_int96_timestamp_unit="us",  # as nanoseconds, Spark's 9999-12-31 wraps round to 1816
        page_checksum_verification=True,
    )
    parquet = open_file()
    facts, schema = parquet.metadata, parquet.schema_arrow
    intake.check_width(facts.num_columns)
    groups = [facts.row_group(number) for number in range(facts.num_row_groups)]
    if sum(group.num_rows for group in groups) != facts.num_rows or any(group.num_rows < 0 for group in groups):
        raise intake.refuse(DAMAGED)
    needs = [
        2 * group.total_byte_size + BYTES_PER_PARQUET_CELL * group.num_rows * facts.num_columns for group in groups
    ]
    intake.check_memory(sum(needs))
    needs = [need + BYTES_PER_PARQUET_CELL * items for need, items in zip(needs, _list_items(parquet), strict=True)]
    intake.check_memory(sum(needs))
    widest = max((need / max(1, group.num_rows) for need, group in zip(needs, groups, strict=True)), default=0)
    widest += _longest_texts(open_file, facts)
    intake.check_memory(widest, streams=False)
    size = min(batch_rows(facts.num_columns), max(1, int(BATCH_BYTES / max(1, widest))))
    periods, index = _pandas_notes(schema, facts.num_rows)
    done = unpacked = 0
    for batch in parquet.iter_batches(size, use_threads=False) if facts.num_rows else [schema.empty_table()]:
        batch.validate(full=True)
        columns = [
            leaf
            for name, column in zip(schema.names, batch.columns, strict=True)
            for leaf in _leaves(name, column, periods.get(name))
        ]
        columns += [(name, pa.array(numbers[done : done + len(batch)], pa.int64())) for name, numbers in index.items()]
        names = unique_names(["index" if name == "__index_level_0__" else name for name, _ in columns])
        cells = pa.table([_cells(name, column, intake) for name, column in columns], names=names)
        done += len(batch)
        unpacked += cells.nbytes
        if unpacked > BATCH_BYTES:
            intake.check_memory(2 * unpacked * facts.num_rows / done)
        yield cells
    if done != facts.num_rows:
        raise intake.refuse(DAMAGED)


def _list_items(parquet: Any) -> list[int]:
    """How many items the lists of each row group hold."""
    facts = parquet.metadata
    lists = [at for at in range(facts.num_columns) if facts.schema.column(at).max_repetition_level]
    if lists:  # Arrow aborts the process when asked about a damaged column, while a scan raises an error
        parquet.reader.scan_contents(lists, batch_size=1024)
    groups = map(facts.row_group, range(facts.num_row_groups))
    return [sum(max(0, group.column(at).num_values) for at in lists) for group in groups]


def _longest_texts(open_file: Any, facts: Any) -> int:
    """The most bytes that repeated texts add to one row. A row group's first row brings its whole dictionaries."""
    columns = map(facts.schema.column, range(facts.num_columns))
    paths = [column.path for column in columns if column.physical_type in ("BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY")]
    if not paths:
        return 0
    try:
        return _longest_first_row(open_file(metadata=facts, read_dictionary=paths), paths)
    except (OSError, pa.ArrowNotImplementedError):  # texts stored as differences cannot be read as a dictionary
        return _longest_first_row(open_file(metadata=facts), paths)


def _longest_first_row(parquet: Any, paths: list[str]) -> int:
    groups = (parquet.iter_batches(1, [number], paths, use_threads=False) for number in range(parquet.num_row_groups))
    return max((sum(map(_row_bytes, row.columns)) for rows in groups for row in islice(rows, 1)), default=0)


def _row_bytes(array: pa.Array) -> int:
    """Of a one-row array, if it held the longest value of each dictionary."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        with suppress(pa.ArrowNotImplementedError):
            return len(array) * (pc.max(pc.binary_length(array.dictionary)).as_py() or 0)
    if pa.types.is_struct(kind):
        return sum(map(_row_bytes, array.flatten()))
    return _row_bytes(array.values) if pa.types.is_nested(kind) else array.nbytes


def _pandas_notes(schema: pa.Schema, rows: int) -> tuple[dict[str, pd.PeriodDtype], dict[str, range]]:
    """The columns that hold periods, and a named RangeIndex. Notes that do not fit the file are passed over."""
    periods, index = {}, {}
    with suppress(ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        notes = schema.pandas_metadata or {}
        for column in notes["columns"]:
            if column["numpy_type"].startswith("period["):
                periods[column["field_name"]] = pd.PeriodDtype(column["numpy_type"])
        for level in notes["index_columns"]:
            if isinstance(level, dict) and level["name"] is not None and level["name"] not in schema.names:
                numbers = range(level["start"], level["stop"], level["step"])
                if len(numbers) == rows and max(abs(numbers.start), abs(numbers.stop)) < 2**63:
                    index[str(level["name"])] = numbers
    return periods, index


def _leaves(name: str, column: pa.Array, period: pd.PeriodDtype | None = None) -> Iterator[tuple[str, pa.Array]]:
    """A struct gives names such as `address.city`, as in JSON."""
    if isinstance(column.type, pa.BaseExtensionType) and not isinstance(column.type, pa.UuidType):
        column = column.storage
    if pa.types.is_struct(column.type):
        for field, child in zip(column.type, column.flatten(), strict=True):
            yield from _leaves(f"{name}.{field.name}", child)
    elif period is not None and pa.types.is_int64(column.type):
        yield name, _period_starts(column, period)
    else:
        yield name, column


def _period_starts(ordinals: pa.Array, period: pd.PeriodDtype) -> pa.Array:
    with suppress(ValueError, OverflowError):
        periods = pd.arrays.PeriodArray(as_numpy(ordinals.fill_null(np.iinfo(np.int64).min)), dtype=period)
        return pa.array(periods.start_time.to_numpy(), from_pandas=True)
    return ordinals


def _cells(name: str, column: pa.Array, intake: Intake) -> pa.Array:
    try:
        return as_cells(column)
    except (OverflowError, ValueError, LookupError) as error:
        raise intake.refuse(
            N_(
                '{source} has a value in column "{name}" that cannot be read, such as a time past the year 9999 or in '
                "an unknown zone. Save the table without that column."
            ),
            name=name,
        ) from error
