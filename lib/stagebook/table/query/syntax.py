"""The tree that DuckDB's own parser makes of a query, and what it may not hold."""

import re
from collections.abc import Iterator
from typing import Any

from stagebook.errors import InputError
from stagebook.language import N_, tr

Node = dict[str, Any]

ONE_SELECT = N_("data.query must be one SELECT statement: it only reads the tables under data.tables.")
OUTSIDE = N_(
    "data.query uses {name}, but can see only the tables under data.tables. Name any other file or address there."
)
CLOCK = N_(
    "data.query uses {name}, so its result would change from day to day. Write the date, as in date '2025-06-30', "
    "or use a column that holds each row's own date."
)
CHANCE = N_(
    "data.query uses {name}, so its result would change from run to run. For a fixed shuffle, use hash(id); for a "
    "sample, set data.sample or give a seed, as in using sample 1000 rows (reservoir, 1); for a quantile, "
    "quantile()."
)
REFUSED = {
    CLOCK: r"now|today|ago|(get_)?current_(local)?(date|time|timestamp)|transaction_timestamp",
    CHANCE: r"random|setseed|(gen_random_)?uuid(v\d)?|reservoir_quantile",
    OUTSIDE: r"current_\w+|pg_\w+|getenv|getvariable|version|txid_current|json_serialize_plan|sleep_ms|write_log",
}
"""Functions by name. DuckDB's own list of the unstable ones has year() and + too, for their time zone."""
ROW_MAKERS = {"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
"""The table functions that read nothing."""
QUERY_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}


def walk(tree: Any) -> Iterator[Node]:
    """Every node, parents first."""
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from walk(child)


def arguments(call: Node) -> list[Node]:
    """Of a function or an operator. This and the next two read the trees of DuckDB 1 and 2 alike."""
    return call.get("children") or [argument["expression"] for argument in call.get("arguments", [])]


def definition(cte: Node) -> Node:
    return cte.get("query_node") or cte["query"]["node"]


def strings(tree: Node) -> set[str]:
    constants = (node for node in walk(tree) if node.get("class") == "CONSTANT")
    values = (node["literal"].get("text") if "literal" in node else node["value"].get("value") for node in constants)
    return {value for value in values if isinstance(value, str)}


def is_grouped(select: Node) -> bool:
    return bool(select["group_expressions"] or select["aggregate_handling"] == "FORCE_AGGREGATES")


def conjuncts(condition: Node | None) -> list[Node]:
    """The parts of a condition that AND joins."""
    if condition is None or condition["type"] != "CONJUNCTION_AND":
        return [condition] if condition else []
    return [part for child in condition["children"] for part in conjuncts(child)]


def check_contents(tree: Node) -> None:
    """Refuse what reads beyond the tables, and what would not repeat."""
    for node in walk(tree):
        kind, function = node.get("type"), node.get("function_name", "").lower()
        if kind == "SHOW_REF" or (isinstance(kind, str) and kind.endswith("_NODE") and kind not in QUERY_NODES):
            raise InputError(tr(ONE_SELECT))
        if kind == "TABLE_FUNCTION" and (name := node["function"].get("function_name", "")).lower() not in ROW_MAKERS:
            raise InputError(tr(OUTSIDE, name=f"{name}()"))
        if node.get("sample") and node["sample"].get("seed", -1) == -1:
            raise InputError(tr(CHANCE, name=tr("a sample with no seed")))
        if function == "age" and len(arguments(node)) == 1:
            raise InputError(tr(CLOCK, name=tr("age() of one date")))
        for message, pattern in REFUSED.items():
            if re.fullmatch(pattern, function):
                raise InputError(tr(message, name=f"{function}()"))
