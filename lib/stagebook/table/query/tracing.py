"""Follows the rows of one table through a query, to tell which of them each row of the result is made of."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.query.engine import bind, identifier, parse
from stagebook.table.query.numbering import alias_of, hide_from_stars, numbered, would_see_column
from stagebook.table.query.syntax import Node, definition, is_grouped

MARK = "(rows of the traced table)"
Withs = dict[str, tuple[list[Node], Node, "Withs"]]
"""By name: the list that holds a WITH clause, the clause, and those that it sees."""


@dataclass(frozen=True, eq=False)
class Trace:
    """`table` is the one at this `place` among all that the query's FROMs name, from the left."""

    table: str
    place: int
    rows: np.ndarray
    """Positions in the result."""
    sources: np.ndarray
    """For each of those, a row of the table that went into it, from 1."""

    @classmethod
    def of(cls, table: str, place: int, marks: pa.ChunkedArray) -> "Trace":
        lists = marks.combine_chunks()
        sources = lists.flatten()
        rows = pc.list_parent_indices(lists).filter(sources.is_valid())
        return cls(table, place, rows.to_numpy(), sources.drop_null().to_numpy())

    @property
    def is_rolled_up(self) -> bool:
        return len(np.unique(self.rows)) < len(self.rows)

    def is_one_to_one(self, rows: int) -> bool:
        """Whether most of the result's `rows` are each a row of the table, and none comes twice."""
        return not self.is_rolled_up and 2 * len(self.rows) > rows and self.reached() == len(self.sources)

    def reached(self, after: int = 0) -> int:
        return len(np.unique(self.sources[self.sources > after]))


def find_traces(tree: Node, tables: list[str], rows: int, database: duckdb.DuckDBPyConnection) -> list[Trace]:
    """That of the first table, and last that of any other which has a row for each of the result's instead."""
    found: list[Trace] = []
    for place in range(len(tables)):
        marked, table = with_marks(tree, place, tables, database)
        relation = bind(marked, database) if table else None
        if relation is None:
            continue
        with suppress(duckdb.Error, pa.ArrowException, OSError):
            marks = relation.select(f"#{len(relation.columns)}").to_arrow_reader().read_all()
            trace = Trace.of(table, place, marks.columns[0])
            if trace.is_one_to_one(rows):
                return [*found, trace]
            found += [] if place else [trace]
    return found


def with_marks(tree: Node, place: int, tables: list[str], database: duckdb.DuckDBPyConnection) -> tuple[Node, str]:
    """The query with a last column more, a list of row numbers, and the table's name, if it can be followed."""
    tracer, tree = _Tracer(place, database), deepcopy(tree)
    if not tracer.select(tree, {}):
        return tree, ""
    if not tracer.is_list:
        tree["select_list"][-1] = tracer.item(f'["{MARK}"]')
    return tree, next(name for name in tables if name.lower() == tracer.table.lower())


class _Tracer:
    """Each method says whether the table lies within the node, which then passes the mark on."""

    def __init__(self, place: int, database: duckdb.DuckDBPyConnection) -> None:
        self.to_pass, self.database = place, database
        self.table, self.is_list = "", False

    def item(self, expression: str) -> Node:
        return parse(f'select {expression} as "{MARK}"', self.database)["select_list"][0]

    def select(self, node: Node, withs: Withs) -> bool:
        for cte in node["cte_map"]["map"]:
            withs = withs | {cte["key"].lower(): (node["cte_map"]["map"], cte, withs)}
        if node["type"] != "SELECT_NODE" or would_see_column(node, but=("modifiers", "from_table")):
            self.to_pass -= 1
            return False
        if (alias := self._source(node, "from_table", withs)) is None:
            return False
        hide_from_stars(node, alias, MARK)
        distinct = [one for one in node["modifiers"] if one.get("distinct_on_targets") == []]
        if distinct and not is_grouped(node):  # the marks would tell equal rows apart
            node["modifiers"].remove(distinct[0])
            node["aggregate_handling"] = "FORCE_AGGREGATES"
        elif distinct:
            return False
        mark = f'"{MARK}"'
        if is_grouped(node):
            mark = f"list_distinct(flatten(list(distinct {mark})))" if self.is_list else f"list(distinct {mark})"
            self.is_list = True
        node["select_list"].append(self.item(mark))
        return True

    def _source(self, holder: Node, side: str, withs: Withs) -> str | None:
        """The alias under which the mark is seen."""
        source = holder[side]
        if source["type"] == "JOIN":
            left = self._source(source, "left", withs)
            return self._source(source, "right", withs) if left is None else left
        alias = alias_of(source)
        if source["type"] == "SUBQUERY":
            return alias if self.select(source["subquery"]["node"], withs) else None
        if source["type"] == "BASE_TABLE" and (named := withs.get(source["table_name"].lower())):
            clauses, cte, seen = named
            own: Node = deepcopy(cte) | {"key": f"{cte['key']} {MARK}"}  # others may read the clause too
            if not self.select(definition(own["value"]), seen):
                return None
            clauses.insert(clauses.index(cte), own)
            renamed = parse(f"from {identifier(own['key'])}", self.database)["from_table"]
            holder[side] = renamed | {key: source[key] for key in ("column_name_alias", "sample")} | {"alias": alias}
            return alias
        self.to_pass -= 1
        if source["type"] != "BASE_TABLE" or self.to_pass != -1:
            return None
        holder[side] = numbered(source, MARK, self.database)
        self.table = source["table_name"]
        return alias
