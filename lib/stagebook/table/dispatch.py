"""Sends a query over tables to `query`, which reads each of its tables as any other source is read."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from stagebook.params.section import Kind
from stagebook.params.source import Source
from stagebook.table import new_rows, read
from stagebook.table.reading import Reading
from stagebook.table.result import Table


def read_table(
    source: Source | str | Path,
    *,
    root: Path = Path(),
    kinds: Mapping[str, Kind] | None = None,
    seed: int = 0,
    optional: Collection[str] = (),
    strict: bool = True,
) -> Table:
    """Read every row, or `source.sample` rows drawn with `seed`. `kinds` overrides the kinds that would be inferred.

    Some of several files may lack the `optional` columns. Unless `strict`, `kinds` may name columns that are not there.

    >>> from stagebook.params.source import Source
    >>> from stagebook.table import read_table
    >>> read_table(Source(example="penguins")).kinds["species"]
    'category'
    """
    source = Source.of(source)
    if not source.tables:
        return read.read_table(source, root=root, kinds=kinds, seed=seed, optional=optional, strict=strict)
    from stagebook.table.query.tables import read_query

    return read_query(source, root, kinds or {}, seed, optional, strict=strict)


def read_new_rows(
    source: Source | str | Path,
    reading: Reading,
    *,
    root: Path = Path(),
    optional: Collection[str] = (),
    keep_totals: bool = True,
) -> Table:
    """`new_rows.read_new_rows`, for any source. A query never sees totals, which it would count twice."""
    source = Source.of(source)
    if not source.tables:
        return new_rows.read_new_rows(source, reading, root=root, optional=optional, keep_totals=keep_totals)
    from stagebook.table.query.tables import read_new_query

    return read_new_query(source, reading, root, optional)


def stream_new_rows(
    source: Source | str | Path,
    reading: Reading,
    *,
    root: Path = Path(),
    optional: Collection[str] = (),
    chunk_rows: int = 100_000,
    keep_totals: bool = True,
) -> Iterator[Table]:
    """`new_rows.stream_new_rows`, for any source. A query's tables are held whole."""
    source = Source.of(source)
    if not source.tables:
        return new_rows.stream_new_rows(
            source, reading, root=root, optional=optional, chunk_rows=chunk_rows, keep_totals=keep_totals
        )
    from stagebook.table.query.tables import read_new_query

    return read_new_query(source, reading, root, optional).chunks(chunk_rows)
