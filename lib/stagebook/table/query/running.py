"""Runs a query on tables that have been read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import duckdb
import pyarrow as pa

from stagebook.params.source import Source
from stagebook.table.cells import TEXT, as_cells
from stagebook.table.names import unique_names
from stagebook.table.query import columns, engine
from stagebook.table.query.counting import count_joins
from stagebook.table.query.lineage import Lineage, Origin
from stagebook.table.query.order import in_order
from stagebook.table.query.result import Account
from stagebook.table.query.syntax import strings
from stagebook.table.query.tracing import Trace, find_traces, with_marks
from stagebook.table.result import Change, Table

Types = Mapping[Origin, str | None]
"""The name of each column's narrow type, if it has one."""


@dataclass(frozen=True, eq=False)
class Answer:
    cells: pa.Table
    account: Account
    types: Types
    dates: list[str]
    """The columns that DuckDB gave as dates or moments."""
    grain: Trace | None
    """Of the table that has a row for each of the result's, or else of the first."""


def run_query(
    source: Source,
    lineage: Lineage,
    tables: Mapping[str, Table],
    types: Types | None = None,
    grain: int | None = None,
    earlier: Mapping[str, int] | None = None,
) -> Answer:
    """New rows keep to the study's `types`, and to the place of its `grain`, whose trace then follows their order.

    Joins are counted without the `earlier` rows that stand first in the grain's table.
    Labels that are numbers are tried as such, and then as text.
    """
    tables = columns.on_one_clock({name: tables[name] for name in [*lineage.read, *tables]}, lineage.used)
    arrays = {
        Origin(name, column): columns.as_array(tables[name], column)
        for name in lineage.read
        for column in tables[name].reading.columns
    }
    kinds = {origin: tables[origin.table].kinds[origin.column] for origin in arrays}
    if types is None:
        types = {origin: columns.narrow_type(arrays[origin], kinds[origin]) for origin in sorted(lineage.used)}
    attempt = partial(_attempt, source, lineage, tables, arrays, grain, earlier or {})
    try:
        return attempt(types)
    except _MisfitError as first:
        as_text = {origin: name for origin, name in types.items() if name != "whole" or kinds[origin] == "number"}
        try:
            if as_text != types:
                return attempt(as_text)
        except _MisfitError:
            pass
        raise first.args[0] from None


class _MisfitError(Exception):
    """Holds the refusal of a query that may run with other types."""


def _attempt(
    source: Source,
    lineage: Lineage,
    tables: Mapping[str, Table],
    arrays: Mapping[Origin, pa.Array],
    grain: int | None,
    earlier: Mapping[str, int],
    types: Types,
) -> Answer:
    typed = {origin: columns.narrowed(array, types.get(origin)) for origin, array in arrays.items()}
    tables = _with_matched_keys(source, lineage, tables, typed)
    given = {name: pa.table({one.column: typed[one] for one in typed if one.table == name}) for name in lineage.read}
    literals, memory = strings(lineage.tree), engine.memory_for(given.values())
    spellings = {origin: tables[origin.table].reading.columns[origin.column] for origin in lineage.used}
    labels = [origin for origin in spellings if typed[origin].type == TEXT and not source.match_case]
    caseless = {origin for origin in labels if columns.has_other_case(spellings[origin], literals)}
    with engine.open_database() as database:
        try:
            engine.load(database, given, caseless, memory)
            as_typed = database.sql(source.query or "")
            result, trace = _fetch(as_typed, lineage, grain, database, memory)
        except (duckdb.Error, pa.ArrowException, OSError, MemoryError) as error:
            refusal = engine.refusal(error, given, lineage, memory)
            is_misfit = any(sign in str(error) for sign in ("Binder Error", "Conversion Error"))
            raise (_MisfitError(refusal) if is_misfit else refusal) from None
        typed_names, names = as_typed.columns, unique_names(as_typed.columns)
        skipped = {trace.table.lower(): earlier[trace.table]} if trace and earlier.get(trace.table) else {}
        joins, traces = count_joins(lineage.joins, database, skipped), [trace] if trace else []
        if grain is None:
            traces = find_traces(lineage.tree, lineage.result.tables, len(result), database)
    lost = {one.table: len(tables[one.table].frame) - one.reached() for one in traces}
    made_from = dict(zip(names, lineage.of_result(typed_names), strict=True))
    unused = [name for name in tables if name not in lineage.read]
    named = dict(zip(names, result.columns, strict=False))
    for name, column in named.items():
        if pa.types.is_boolean(column.type):  # whether a test holds shows no value
            made_from[name] = replace(made_from[name], shows=frozenset())
    return Answer(
        pa.table({name: as_cells(column) for name, column in named.items()}),
        Account(tables, len(result), joins, unused, made_from, frozenset(lineage.used), lost),
        types,
        [name for name, column in named.items() if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type)],
        traces[-1] if traces else None,
    )


def _fetch(
    as_typed: duckdb.DuckDBPyRelation,
    lineage: Lineage,
    grain: int | None,
    database: duckdb.DuckDBPyConnection,
    memory: int,
) -> tuple[pa.Table, Trace | None]:
    """In the first table's order, and traced, as far as the query can be rewritten for those."""
    if grain is not None:
        marked, table = with_marks(lineage.tree, grain, lineage.read, database)
        for tree in (in_order(marked, database), marked) if table else ():
            if (relation := engine.with_same_columns(tree, as_typed, database, 1)) is not None:
                result = engine.fetch(relation, memory, 1)
                return result, Trace.of(table, grain, result.columns[-1])
    ordered = engine.with_same_columns(in_order(lineage.tree, database), as_typed, database, 0)
    return engine.fetch(as_typed if ordered is None else ordered, memory), None


def _with_matched_keys(
    source: Source, lineage: Lineage, tables: Mapping[str, Table], typed: dict[Origin, pa.Array]
) -> dict[str, Table]:
    """Changes the keys in `typed`, and gives the tables with a count of that."""
    tables = dict(tables)
    for keys in columns.key_groups(lineage):
        keys = [key for key in keys if tables[key.table].kinds[key.column] != "date"]
        if len(keys) < 2 or all(typed[key].type != TEXT for key in keys):
            continue
        match_case = any(part.match_case for part in source.walk())
        matched = columns.match_keys([typed[key] for key in keys], match_case=match_case)
        wholes = [columns.narrowed(array, "whole") for array, _ in matched]
        is_whole = typed[keys[0]].type == pa.int64() and all(array.type != TEXT for array in wholes)
        for key, (array, changed), whole in zip(keys, matched, wholes, strict=True):
            typed[key] = whole if is_whole else array
            if changed:
                change = Change(columns.RESPELLED, changed, column=key.column)
                tables[key.table] = replace(tables[key.table], changes=(*tables[key.table].changes, change))
    return tables
