"""Rewrites a query so that its rows keep the order of its first table, wherever it leaves the order open."""

from copy import deepcopy

import duckdb

from stagebook.table.query.engine import parse
from stagebook.table.query.syntax import Node, definition, is_grouped, walk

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
    if node["type"] != "SELECT_NODE" or _would_see_row(node):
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
    template = parse(f'from (select *, row_number() over () as "{ROW}" from t) order by {key}', database)
    holder[side] = template["from_table"] | {"alias": first["alias"] or first.get("table_name", "")}
    holder[side]["subquery"]["node"]["from_table"] = first
    for item in node["select_list"]:
        if item["class"] == "STAR" and item["relation_name"].lower() in ("", holder[side]["alias"].lower()):
            item["exclude_list"].append(ROW)
    modifiers = {modifier["type"]: modifier for modifier in node["modifiers"]}
    is_distinct = "DISTINCT_MODIFIER" in modifiers
    if "ORDER_MODIFIER" in modifiers:
        modifiers["ORDER_MODIFIER"]["orders"] += template["modifiers"][0]["orders"]
    else:
        node["modifiers"].insert(int(is_distinct), template["modifiers"][0])


def _would_see_row(select: Node) -> bool:
    """As COLUMNS(*), ORDER BY ALL and #2 would."""
    own = walk({key: part for key, part in select.items() if key != "cte_map"})
    return any(node.get("class") == "POSITIONAL_REFERENCE" or node.get("columns") is True for node in own)
