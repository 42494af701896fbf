"""The ways to read a source. Only a query over tables loads DuckDB."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from stagebook.params.section import Kind
from stagebook.params.source import Source
from stagebook.table.new_rows import new_chunks
from stagebook.table.read import read_source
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
        return read_source(source, root, kinds or {}, seed, optional, strict=strict)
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
    """One row for each of the source's, with the columns of `reading`, less any `optional` ones that it lacks.

    Without `keep_totals`, subtotals and the labels of sections are left out, as they are in training. A query never
    sees totals, which it would count twice.
    """
    source = Source.of(source)
    if not source.tables:
        (table,) = new_chunks(source, reading, root, optional, keep_totals=keep_totals)
        return table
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
    """`read_new_rows` in tables of `chunk_rows` rows, whose changes add up. Any refusal comes before the first.

    A query's tables are held whole.
    """
    if chunk_rows < 1:
        raise ValueError(f"chunk_rows is {chunk_rows}, but must be 1 or more.")
    source = Source.of(source)
    if not source.tables:
        return new_chunks(source, reading, root, optional, chunk_rows, keep_totals=keep_totals)
    from stagebook.table.query.tables import read_new_query

    return read_new_query(source, reading, root, optional).chunks(chunk_rows)
