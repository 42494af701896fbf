"""Counts what each join of a query does to its rows, by running it alone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import duckdb

from stagebook.table.query.engine import bind, identifier, parse
from stagebook.table.query.joins import MOST_COUNTED, JoinCount
from stagebook.table.query.lineage import Join
from stagebook.table.query.syntax import Node, conjuncts, definition


def count_joins(
    joins: Sequence[Join], database: duckdb.DuckDBPyConnection, skipped: Mapping[str, int]
) -> list[JoinCount]:
    """Those that can be run by themselves, which one that depends on an outer row cannot.

    Where a table in `skipped` looks for partners, so many of its first rows are not counted.
    """
    counts = []
    for join in joins:
        with suppress(duckdb.Error, _UncountableError):
            counts.append(_Counter(join, database).count(skipped))
    return counts


class _UncountableError(Exception):
    pass


class _Counter:
    def __init__(self, join: Join, database: duckdb.DuckDBPyConnection) -> None:
        self.join, self.database = join, database
        self.template = parse(f"select 1 from t where true and true limit {MOST_COUNTED}", database)
        self.template["cte_map"]["map"] = list({cte["key"].lower(): cte for cte in join.withs}.values())

    def count(self, skipped: Mapping[str, int]) -> JoinCount:
        join, node = self.join, self.join.node
        is_right = node["join_type"] == "RIGHT"
        node = (_swapped(node) if is_right else node) | {"join_type": "INNER", "is_implicit": False}
        node["left"] = (skipped and self._skipping(node["left"], skipped, join.withs)) or node["left"]
        where = conjuncts(join.select["where_clause"])
        before = [part for part in where if self._binds(node["left"], part)]
        after = [part for part in where if part not in before and self._binds(node, part)]
        if node["ref_type"] == "CROSS" and after:  # as in: from a, b where a.key = b.key
            node, after = node | {"ref_type": "REGULAR", "condition": self._all(after)}, []
        if node["ref_type"] not in ("REGULAR", "NATURAL", "ASOF") or join.node["join_type"] in ("SEMI", "ANTI"):
            raise _UncountableError
        rows = self._rows(node["left"], before)
        if rows == MOST_COUNTED:
            raise _UncountableError
        pairs, others = self._rows(node, before), self._rows(node["right"])
        is_asof, test = node["ref_type"] == "ASOF", node | {"join_type": "SEMI"}
        return JoinCount(
            right=join.left if is_right else join.right,
            rows=rows,
            matched=pairs if is_asof else self._rows(test, before),
            pairs=pairs,
            others=others,
            partners=(others if pairs else 0) if is_asof else self._rows(_swapped(test)),
            keeps_unmatched=join.node["join_type"] != "INNER",
            is_lookup=join.is_whole and not is_asof and all(map(_sets_equal, conjuncts(node["condition"]))),
            is_narrowed=join.is_narrowed or bool(after),
            sums=join.sums,
        )

    def _skipping(self, source: Node, skipped: Mapping[str, int], withs: Sequence[Node]) -> Node | None:
        """`source` without those rows where it first reads the table, if it does."""
        if source["type"] == "JOIN":
            sides = ((side, self._skipping(source[side], skipped, withs)) for side in ("left", "right"))
            return next((source | {side: rest} for side, rest in sides if rest), None)
        name, wrapper = source.get("table_name", "").lower(), parse("from (from t)", self.database)["from_table"]
        wrapper |= {"alias": source["alias"] or name, "column_name_alias": source.get("column_name_alias", [])}
        if source["type"] == "SUBQUERY":
            select = source["subquery"]["node"]
        elif places := [place for place, cte in enumerate(withs) if cte["key"].lower() == name]:
            cte, withs = withs[places[-1]]["value"], withs[: places[-1]]
            select, wrapper["column_name_alias"] = definition(cte), wrapper["column_name_alias"] or cte["aliases"]
        elif name in skipped:
            rest = f"from main.{identifier(name)} offset {skipped[name]}"
            return wrapper | {"subquery": wrapper["subquery"] | {"node": parse(rest, self.database)}}
        else:
            return None
        inner = self._skipping(select["from_table"], skipped, withs) if select["type"] == "SELECT_NODE" else None
        return inner and wrapper | {"subquery": wrapper["subquery"] | {"node": select | {"from_table": inner}}}

    def _all(self, parts: Sequence[Node]) -> Node | None:
        if len(parts) < 2:
            return next(iter(parts), None)
        return self.template["where_clause"] | {"children": list(parts)}

    def _bound(self, source: Node, where: Sequence[Node]) -> duckdb.DuckDBPyRelation | None:
        return bind(self.template | {"from_table": source, "where_clause": self._all(where)}, self.database)

    def _binds(self, source: Node, condition: Node) -> bool:
        return self._bound(source, [condition]) is not None

    def _rows(self, source: Node, where: Sequence[Node] = ()) -> int:
        if (relation := self._bound(source, where)) is None:
            raise _UncountableError
        return relation.aggregate("count(*)").fetchall()[0][0]


def _swapped(join: Node) -> Node:
    return join | {"left": join["right"], "right": join["left"]}


def _sets_equal(condition: Node) -> bool:
    is_equality = condition["type"] in ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM")
    return is_equality and all(condition[side]["class"] != "CONSTANT" for side in ("left", "right"))
