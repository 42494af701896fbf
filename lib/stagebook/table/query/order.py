"""Rewrites a query so that its rows keep the order of its first table, wherever it leaves the order open."""

from copy import deepcopy

import duckdb

from stagebook.table.query.engine import parse
from stagebook.table.query.numbering import alias_of, hide_from_stars, numbered, would_see_column
from stagebook.table.query.syntax import Node, definition, is_grouped

ROW = "(row of the first table)"


def in_order(tree: Node, database: duckdb.DuckDBPyConnection) -> Node:
    tree = deepcopy(tree)
    _order(tree, {}, database)
    return tree


def _order(node: Node, ctes: dict[str, Node], database: duckdb.DuckDBPyConnection) -> None:
    ctes = ctes | {cte["key"].lower(): definition(cte["value"]) for cte in node["cte_map"]["map"]}
    if node["type"] == "SET_OPERATION_NODE":
        for part in node.get("children") or [node["left"], node["right"]]:
            _order(part, ctes, database)
    if node["type"] != "SELECT_NODE" or would_see_column(node):
        return
    holder, side = node, "from_table"
    while holder[side]["type"] == "JOIN":
        holder, side = holder[side], "left"
    first = holder[side]
    if first["type"] not in ("BASE_TABLE", "SUBQUERY"):
        return
    inner = first["subquery"]["node"] if "subquery" in first else ctes.pop(first["table_name"].lower(), None)
    if inner:
        _order(inner, ctes, database)
    key = f'min("{ROW}")' if is_grouped(node) else f'"{ROW}"'
    template = parse(f"from t order by {key}", database)
    holder[side] = numbered(first, ROW, database)
    hide_from_stars(node, alias_of(first), ROW)
    modifiers = {modifier["type"]: modifier for modifier in node["modifiers"]}
    is_distinct = "DISTINCT_MODIFIER" in modifiers
    if "ORDER_MODIFIER" in modifiers:
        modifiers["ORDER_MODIFIER"]["orders"] += template["modifiers"][0]["orders"]
    else:
        node["modifiers"].insert(int(is_distinct), template["modifiers"][0])
