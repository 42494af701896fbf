"""DuckDB, shut off from everything but the tables that it is given."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

import duckdb
import pyarrow as pa

from stagebook.display.words import listing
from stagebook.errors import InputError, suggest
from stagebook.language import N_, sentences, tr
from stagebook.table.cells import TEXT, batch_rows
from stagebook.table.intake import free_memory
from stagebook.table.query.lineage import ANY_NAME, Lineage
from stagebook.table.query.syntax import ONE_SELECT, Node

SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # it would spill into the working folder
    "threads": 1,  # so that sums, and rows that nothing orders, repeat on any machine
}
LEAST_MEMORY = 2e9
MEMORY_PER_TABLE_BYTE = 20
"""A judgement: a query that needs more than the sum of these two has a runaway join."""
FREE_SHARE = 0.25
"""Of the free memory, that DuckDB may take, and the result too. Reading the result needs as much again."""
RUNAWAY = N_(
    "data.query needs over {gigabytes:,.1f} GB of memory for tables of {rows:,} rows in all. A join probably pairs "
    "each row with many others: check that every join has a condition, and names the whole key. If so many rows are "
    "meant, roll them up or pick fewer in the query."
)
OPEN_PIVOT = N_(
    "data.query has a PIVOT whose columns would change with the data. List them, as in on kind in ('a', 'b')."
)
MISTYPED = re.compile("Conversion Error|type casts|explicit cast")
TYPES = {TEXT: "text", pa.date32(): "date", pa.timestamp("us"): "timestamp", pa.bool_(): "boolean"}
MOST_TYPES = 30
NO_COLUMN = re.compile(r'(?:Referenced column|a column named|Column) "([^"]+)"')
OF_TABLE = re.compile(r'"([^"]+)" does not have a column')
SPELLED = {
    "interval": "'PT' || epoch({0}) || 'S'",
    "decimal": "{0}::double",
    **dict.fromkeys(("boolean", "float", "double", "date", "time", "blob"), "{0}"),
}
"""How a result's column is handed to the reader, by its type. Timestamps stay as they are, and the rest become text."""


def open_database() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(":memory:", config=SETTINGS)
    database.execute("set TimeZone = 'UTC'; set Calendar = 'gregorian'")
    with suppress(duckdb.InvalidInputException):  # a kernel that cannot draw one refuses even this
        database.execute("set enable_progress_bar = false")
    return database


def parse(query: str, database: duckdb.DuckDBPyConnection) -> Node:
    """The tree of one SELECT statement."""
    parsed = json.loads(database.execute("select json_serialize_sql(?)", [query]).fetchall()[0][0])
    if parsed["error"] and parsed["error_type"] == "parser":
        raise InputError(tr("data.query is not valid SQL: {problem}", problem=parsed["error_message"].splitlines()[0]))
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise InputError(tr(OPEN_PIVOT if re.search(r"(?i)\bpivot\b", query) else ONE_SELECT))
    return parsed["statements"][0]["node"]


def bind(tree: Node, database: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation | None:
    """A tree of our own making, ready to run. None if it makes no sense to DuckDB."""
    serialised = json.dumps({"error": False, "statements": [{"node": tree}]})
    try:
        return database.sql(database.execute("select json_deserialize_sql(?)", [serialised]).fetchall()[0][0])
    except duckdb.Error:
        return None


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def memory_for(tables: Iterable[pa.Table]) -> int:
    return int(min(FREE_SHARE * free_memory(), LEAST_MEMORY + MEMORY_PER_TABLE_BYTE * sum(t.nbytes for t in tables)))


def load(
    database: duckdb.DuckDBPyConnection,
    tables: Mapping[str, pa.Table],
    caseless: Collection[tuple[str, str]],
    memory: int,
) -> None:
    """After this no setting can change. The `caseless` columns are equal to a string in any letter case."""
    database.execute(f"set memory_limit = '{memory}B'; set lock_configuration = true")
    for name, table in tables.items():
        columns = (
            f"#{position}{' collate nocase' if (name, column) in caseless else ''} as {identifier(column)}"
            for position, column in enumerate(table.column_names, 1)
        )
        database.register("(given)", table.rename_columns(list(map(str, range(table.num_columns)))))
        database.execute(f'create table {identifier(name)} as select {", ".join(columns)} from "(given)"').fetchall()
        database.unregister("(given)")


def with_same_columns(
    tree: Node, like: duckdb.DuckDBPyRelation, database: duckdb.DuckDBPyConnection, added: int
) -> duckdb.DuckDBPyRelation | None:
    """A rewritten query, if it gives the columns of the one that was typed, and `added` more."""
    relation = bind(tree, database)
    return relation if relation is not None and relation.types[: len(relation.types) - added] == like.types else None


def fetch(relation: duckdb.DuckDBPyRelation, memory: int, added: int = 0) -> pa.Table:
    """The `added` last columns stay as they are."""
    columns = []
    for position, kind in enumerate(relation.types, 1):
        template = "{0}" if kind.id.startswith("timestamp") else SPELLED.get(kind.id, "{0}::varchar")
        if str(kind).endswith(",0)"):  # a decimal that is whole may be longer than a float keeps
            template = "{0}::varchar"
        if position > len(relation.types) - added:
            template = "{0}"
        columns.append(f"{template.format(f'#{position}')} as column{position}")
    reader = relation.select(", ".join(columns)).to_arrow_reader(batch_rows(len(columns)))
    batches, size = [], 0
    for batch in reader:
        batches.append(batch)
        size += batch.nbytes
        if size > memory:
            raise MemoryError
    return pa.Table.from_batches(batches, reader.schema)


def refusal(error: Exception, tables: Mapping[str, pa.Table], lineage: Lineage, memory: int) -> InputError:
    """Once rows are flowing, DuckDB's errors arrive as Arrow's."""
    said, used = str(error).partition("\n\nLINE")[0], lineage.used
    if isinstance(error, MemoryError) or "Out of Memory" in said:
        return InputError(tr(RUNAWAY, gigabytes=memory / 1e9, rows=sum(map(len, tables.values()))))
    lines = [line.strip() for line in re.sub(r"^[\w ]+ Error: ", "", said).splitlines()]
    if not (unknown := NO_COLUMN.search(said)):
        problem = " ".join(lines[:2]).removesuffix("Candidate functions:").strip()
        types = (f"{column} ({TYPES.get(tables[name][column].type, 'number')})" for name, column in sorted(used))
        hint = (
            "\n" + tr("Its columns were read as: {types}.", types=listing(types, MOST_TYPES))
            if MISTYPED.search(said) and used
            else ""
        )
        return InputError(tr("data.query could not be run: {problem}", problem=problem) + hint)
    owners = [name for name, table in tables.items() if unknown[1].lower() in map(str.lower, table.column_names)]
    own = lineage.aliases.get(alias[1].lower()) if (alias := OF_TABLE.search(said)) else None
    known = own or [name for table in tables.values() for name in table.column_names]
    near = suggest(unknown[1], (name for name in known if name not in ("", ANY_NAME)))
    advice = tr('It is in "{table}".', table=owners[0]) if owners else near.strip()
    return InputError(sentences(tr("data.query could not be run: {problem}.", problem=lines[0].rstrip("!")), advice))
