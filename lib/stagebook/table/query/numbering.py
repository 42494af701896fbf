"""Rewrites a query's tree so that a table has a column more, which numbers its rows."""

import duckdb

from stagebook.table.query.engine import parse
from stagebook.table.query.syntax import Node, walk


def alias_of(source: Node) -> str:
    return source["alias"] or source.get("table_name", "")


def numbered(source: Node, column: str, database: duckdb.DuckDBPyConnection) -> Node:
    """What takes the place of `source` in its FROM, under the same alias."""
    wrapper = parse(f'from (select *, row_number() over () as "{column}" from t)', database)["from_table"]
    wrapper["subquery"]["node"]["from_table"] = source
    return wrapper | {"alias": alias_of(source)}


def hide_from_stars(select: Node, alias: str, column: str) -> None:
    for item in select["select_list"]:
        if item["class"] == "STAR" and item["relation_name"].lower() in ("", alias.lower()):
            item["exclude_list"].append(column)


def would_see_column(select: Node, but: tuple[str, ...] = ()) -> bool:
    """As COLUMNS(*), ORDER BY ALL and #2 would see an added one, in any of its parts `but` these."""
    own = walk({key: part for key, part in select.items() if key not in ("cte_map", *but)})
    return any(node.get("class") == "POSITIONAL_REFERENCE" or node.get("columns") is True for node in own)
