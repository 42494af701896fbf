"""Plain rows, which no rule about a table's layout would stop at, pass those rules in bulk.

The rules read one row at a time, and compare it with a few above and below. So a stretch of plain rows reaches them
as its first and last rows, with one `Run` between that stands in for the others. A stretch with any other row is read
row by row: nothing here decides what becomes of a row.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np
import pyarrow as pa

from stagebook.table.cells import as_numpy, batch_rows, rows_to_batch


class Run(list[str]):
    """The cells of a plain row, standing in for all the `rows`, of which it is the first."""

    def __init__(self, cells: Iterable[str], rows: pa.Table) -> None:
        super().__init__(cells)
        self.rows = rows


@dataclass(frozen=True)
class Screen:
    """What the rules for one table let pass."""

    names: list[str]
    passes: Callable[[pa.Table], bool]
    """Whether all these rows are plain."""
    reach: int
    """How many rows above or below its own a rule may read."""

    def abridged(self, rows: pa.Table) -> list[tuple[int, list[str]]]:
        """What the rules see of plain rows, each with its position among them. Nothing, if any is not plain."""
        end = len(rows) - self.reach
        if end <= self.reach or not self.passes(rows):
            return []
        positions = [*range(self.reach + 1), *range(end, len(rows))]
        seen = list(map(list, zip(*(column.to_pylist() for column in rows.take(positions).columns), strict=True)))
        seen[self.reach] = Run(seen[self.reach], rows.slice(self.reach, end - self.reach))
        return list(zip(positions, seen, strict=True))


def each_has(rows: pa.Table, test: Callable[[pa.ChunkedArray, int], pa.ChunkedArray], cells: int | np.ndarray) -> bool:
    """Whether each row has so many cells that pass `test(column, position)`. The first columns usually settle it."""
    lacking = np.full(len(rows), cells, np.int8)
    for position in range(rows.num_columns):
        if not len(unsettled := np.flatnonzero(lacking)):
            return True
        if len(unsettled) == len(rows):
            lacking -= as_numpy(test(rows.column(position), position))
        else:
            lacking[unsettled] -= as_numpy(test(rows.column(position).take(unsettled), position))
    return not lacking.any()


def in_batches(names: Sequence[str], rows: Iterable[list[str]]) -> Iterator[pa.Table]:
    """Rows and runs as tables of `batch_rows` rows, wherever the runs end."""
    size = batch_rows(len(names))
    held: list[pa.Table] = []
    count = 0
    for kind, alike in groupby(rows, type):
        while part := _next_part(names, alike, kind, size - count):
            held.append(part)
            count += len(part)
            while count >= size:
                count -= size
                last = held.pop()
                yield pa.concat_tables([*held, last.slice(0, len(last) - count)])
                held = [last.slice(len(last) - count)] if count else []
    if held:
        yield pa.concat_tables(held)


def _next_part(names: Sequence[str], rows: Iterator[list[str]], kind: type, most: int) -> pa.Table | None:
    if kind is not Run:
        return rows_to_batch(names, islice(rows, most))
    run = next(rows, None)
    return run.rows if isinstance(run, Run) else None
