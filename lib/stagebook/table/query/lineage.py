"""Which columns of the tables each column of a query's result comes from, and what the query joins and picks by."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from stagebook.errors import InputError, suggest
from stagebook.language import tr
from stagebook.table.query.syntax import CLOCK, Node, arguments, definition, is_grouped, walk

PICKERS = frozenset(
    "min max first last any_value arbitrary mode arg_min arg_max min_by max_by lag lead first_value last_value"  # noqa: SIM905
    " nth_value nullif".split()
)
"""Functions that give one of their first argument's values."""
COUNTERS = {"count", "approx_count_distinct", "length", "len"}
TESTS = {"COMPARISON", "CONJUNCTION", "BETWEEN"}
CONDITIONS = {"when_expr", "filter", "filter_expr", "partitions", "orders", "order_bys"}
"""The values of what these functions, expressions and parts of a call take do not show in what they give."""
EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM"}
CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
SUMS = {"sum", "count", "count_star", "count_if"}
AGGREGATES = SUMS | PICKERS - {"nullif"} | {"avg", "mean", "median", "quantile", "stddev", "list", "string_agg"}
"""The usual ones, by which a roll-up with no GROUP BY is known."""
ANY_NAME = "*"
"""Stands for the columns whose names only DuckDB can tell, as of a PIVOT."""


class Origin(NamedTuple):
    table: str
    column: str


@dataclass(frozen=True)
class Column:
    name: str = ""
    uses: frozenset[Origin] = frozenset()
    """All that it depends on."""
    shows: frozenset[Origin] = frozenset()
    """Those whose values flow into it, and are not only counted, tested or sorted by."""
    copies: tuple[Origin, ...] = ()
    """Those whose values it holds unchanged."""
    table: str = ""
    is_starred: bool = True


@dataclass
class Join:
    node: Node
    select: Node
    """The SELECT whose FROM has it."""
    withs: tuple[Node, ...]
    """The WITH clauses that it may draw on, from the outermost."""
    left: str
    right: str
    is_whole: bool
    """Whether the right side is a table as it was read."""
    is_narrowed: bool = False
    """Whether the query goes on to roll its rows up, or a later SELECT to choose among them."""
    sums: tuple[str, ...] = ()
    """The names of the sums and counts that are taken of its rows. One with no name has an empty one."""


@dataclass
class Rows:
    """What a table, a FROM or a SELECT gives."""

    columns: list[Column]
    joins: list[Join] = field(default_factory=list)
    table: str = ""
    """What to call it: the first table in it."""
    tables: list[str] = field(default_factory=list)
    """Those that its rows are made of, as often as its FROMs name them."""


@dataclass(frozen=True)
class Scope:
    named: Mapping[str, Rows]
    withs: tuple[Node, ...] = ()
    visible: tuple[Sequence[Column], ...] = ()
    """The columns that a name may mean, from the nearest."""

    def seeing(self, *columns: Sequence[Column]) -> "Scope":
        return replace(self, visible=(*columns, *self.visible))


def blend(columns: Iterable[Column], name: str = "") -> Column:
    columns = list(columns)
    uses = frozenset(origin for column in columns for origin in column.uses)
    return Column(name, uses, frozenset(origin for column in columns for origin in column.shows))


class Lineage:
    """Follows the names in a query. `tables` has the names of each table's columns."""

    def __init__(self, tree: Node, tables: Mapping[str, Iterable[str]]) -> None:
        self.tree = tree
        self.tables = {name: _read_as_it_is(name, columns) for name, columns in tables.items()}
        self.steering: set[Origin] = set()
        """The columns that decide which rows come out."""
        self.keys: list[tuple[Origin, ...]] = []
        """Columns that are set equal or stacked."""
        self.joins: list[Join] = []
        self.read: list[str] = []
        """The tables, as the query first names them."""
        self.used: set[Origin] = set()
        self.rolled: set[str] = set()
        """The tables under a grouping."""
        self.compared: set[str] = set()
        """Those whose rows meet each other in another way: in a window, a subquery, or a second reading."""
        self.aliases: dict[str, list[str]] = {}
        """The names of the columns of each thing in a FROM."""
        self.result = self._query(tree, Scope({}))
        self.used |= self.steering | blend(self.result.columns).uses

    def of_result(self, names: Sequence[str]) -> list[Column]:
        """For the columns that DuckDB gives. One that cannot be placed may come from any that are left."""
        columns = self.result.columns
        if len(columns) == len(names) and all(column.name != ANY_NAME for column in columns):
            return columns
        rest = blend(column for column in columns if not _among(column.name, names))
        return [next(_called(name, columns), rest) for name in names]

    def _query(self, node: Node, scope: Scope) -> Rows:
        for cte in node["cte_map"]["map"]:
            rows = self._query(definition(cte["value"]), scope)
            rows = Rows(_renamed(rows.columns, cte["value"]["aliases"]), rows.joins, cte["key"], rows.tables)
            scope = Scope({**scope.named, cte["key"].lower(): rows}, (*scope.withs, cte), scope.visible)
        if node["type"] == "SELECT_NODE":
            return self._select(node, scope)
        first, *others = node.get("children") or [node["left"], node["right"]]
        rows = self._query(first, scope)
        if node["type"] == "RECURSIVE_CTE_NODE":
            own = Rows(_renamed(rows.columns, node["aliases"]))
            scope = replace(scope, named={**scope.named, node["cte_name"].lower(): own})
        for other in others:
            more = self._query(other, scope)
            columns = self._stacked(rows.columns, more.columns, node)
            rows = Rows(columns, [*rows.joins, *more.joins], rows.table, [*rows.tables, *more.tables])
        if node.get("setop_type") in ("EXCEPT", "INTERSECT"):
            self.steering |= blend(rows.columns).uses
        return rows

    def _stacked(self, upper: list[Column], lower: list[Column], node: Node) -> list[Column]:
        if node.get("setop_type") != "UNION_BY_NAME" and len(upper) == len(lower):
            return [self._either(*pair) for pair in zip(upper, lower, strict=True)]
        added = [column for column in lower if not _among(column.name, (one.name for one in upper))]
        return [self._either(column, *_called(column.name, lower)) for column in upper] + added

    def _either(self, *columns: Column) -> Column:
        copies = tuple(origin for column in columns for origin in column.copies)
        self.keys.append(copies)
        return replace(blend(columns, columns[0].name), copies=copies if all(one.copies for one in columns) else ())

    def _select(self, node: Node, outer: Scope) -> Rows:
        source = self._from(node["from_table"], node, outer)
        columns: list[Column] = []
        scope = outer.seeing(source.columns, columns)
        for item in node["select_list"]:
            if item["class"] == "STAR":
                columns += self._star(item, scope)
            else:
                name = item["alias"] or item.get("column_names", [""])[-1]
                is_many = any(part.get("class") == "STAR" and part["columns"] for part in walk(item))
                columns.append(replace(self._value(item, scope), name=ANY_NAME if is_many else name, is_starred=True))
        picking = self._value([node["where_clause"], node["having"], node["qualify"]], scope).uses
        self.steering |= picking | (self._value(node["group_expressions"], scope).uses - blend(columns).uses)
        modifiers = {modifier["type"]: modifier for modifier in node["modifiers"]}
        sorting = self._value(node["modifiers"], scope).uses
        if set(modifiers) - {"ORDER_MODIFIER"}:
            self.steering |= sorting
        is_rolled_up = is_grouped(node) or bool(node["qualify"]) or "DISTINCT_MODIFIER" in modifiers
        sums = tuple(item["alias"] for item in node["select_list"] if is_grouped(node) and _has_sum(item))
        parts = list(walk([node["select_list"], node["qualify"]]))
        if is_rolled_up or any(part.get("function_name") in AGGREGATES for part in parts):
            self.rolled.update(source.tables)
        picks_one = any(one.get("distinct_on_targets") or one.get("limit") for one in node["modifiers"])
        if any(part.get("class") == "WINDOW" for part in parts) or (picks_one and node is not self.tree):
            self.compared.update(source.tables)
        for join in source.joins:
            join.sums += () if join.is_narrowed else sums
            join.is_narrowed |= is_rolled_up or (bool(picking) and join.select is not node)
        return Rows(columns, source.joins, source.table, source.tables)

    def _star(self, star: Node, scope: Scope) -> list[Column]:
        def names(key: str) -> Iterator[str]:
            return (one if isinstance(one, str) else one["column"] for one in star.get(key, []))

        table, left_out = star["relation_name"], [*names("exclude_list"), *names("qualified_exclude_list")]
        shown = [one for one in scope.visible[0] if (_among(one.table, [table]) if table else one.is_starred)]
        remade = {entry["key"].lower(): self._value(entry["value"], scope) for entry in star["replace_list"]}
        renamed = {entry["key"]["column"].lower(): entry["value"] for entry in star["rename_list"]}
        return [
            replace(remade.get(one.name.lower(), one), name=renamed.get(one.name.lower(), one.name), is_starred=True)
            for one in shown
            if not _among(one.name, left_out)
        ]

    def _from(self, node: Node, select: Node, scope: Scope) -> Rows:
        if node["type"] == "JOIN":
            return self._join(node, select, scope)
        if node["type"] == "BASE_TABLE":
            rows = self._table(node, scope)
        elif node["type"] == "SUBQUERY":
            rows = self._query(node["subquery"]["node"], scope)
        elif node["type"] == "PIVOT":
            rows = self._from(node["source"], select, scope)
            made, on = (self._value(node[part], scope.seeing(rows.columns)) for part in ("aggregates", "pivots"))
            self.rolled.update(rows.tables if node["aggregates"] else ())
            pivoted = blend([made, Column(uses=on.uses)] if node["aggregates"] else rows.columns, ANY_NAME)
            rows = Rows([*rows.columns, pivoted], tables=rows.tables)
        else:  # VALUES, a function, or nothing
            made = self._value([node.get("values"), node.get("function")], scope)
            rows = Rows([] if node["type"] == "EMPTY" else [blend([made], ANY_NAME)])
        alias = node["alias"] or node.get("table_name", "")
        columns = [replace(one, table=alias) for one in _renamed(rows.columns, node.get("column_name_alias", []))]
        self.aliases[alias.lower()] = [one.name for one in columns]
        return Rows(columns, rows.joins, rows.table or alias, rows.tables)

    def _table(self, node: Node, scope: Scope) -> Rows:
        typed = ".".join(filter(None, [node["catalog_name"], node["schema_name"], node["table_name"]]))
        if typed.lower() in scope.named:
            return scope.named[typed.lower()]
        name = next((name for name in self.tables if _among(name, [typed])), None)
        if name is None:
            near = suggest(typed, [*self.tables, *scope.named])
            raise InputError(
                tr(
                    'data.query names the table "{typed}", which is not under data.tables.{near}',
                    typed=typed,
                    near=near,
                )
            )
        self.read += [] if name in self.read else [name]
        return Rows(self.tables[name], table=name, tables=[name])

    def _join(self, node: Node, select: Node, scope: Scope) -> Rows:
        left = self._from(node["left"], select, scope)
        right = self._from(node["right"], select, scope.seeing(left.columns))
        columns, shared = [*left.columns, *right.columns], node["using_columns"]
        self.steering |= self._value(node["condition"], scope.seeing(columns)).uses
        if node["ref_type"] == "NATURAL":
            shared = [one.name for one in left.columns if any(_called(one.name, right.columns))]
        for name in shared:
            ours, theirs = (self._find([name], Scope({}, visible=(side.columns,))) for side in (left, right))
            self.steering |= self._either(ours, theirs).uses
            columns = [replace(one, is_starred=False) if one is theirs else one for one in columns]
        is_whole = node["right"]["type"] == "BASE_TABLE" and node["right"]["table_name"].lower() not in scope.named
        join = Join(node, select, scope.withs, left.table, right.table, is_whole)
        join.is_narrowed = is_test = node["join_type"] in ("SEMI", "ANTI")
        self.joins.append(join)
        is_searched = is_test or node["ref_type"] == "ASOF"
        self.compared.update(name for name in right.tables if is_searched or name in left.tables)
        joins, tables = [*left.joins, *right.joins, join], [*left.tables, *right.tables]
        return Rows(left.columns if is_test else columns, joins, left.table, tables)

    def _value(self, node: Any, scope: Scope) -> Column:
        """Of an expression, or of any nest of them."""
        value = self._expression(node, scope)
        self.used |= value.uses
        return value

    def _expression(self, node: Any, scope: Scope) -> Column:
        if not isinstance(node, dict):
            return blend(self._value(item, scope) for item in (node if isinstance(node, list) else ()))
        kind, function = node.get("class"), node.get("function_name", "").lower()
        if kind == "COLUMN_REF":
            return self._find(node["column_names"], scope)
        if kind == "SUBQUERY":
            return self._subquery(node, scope)
        if kind in ("STAR", "POSITIONAL_REFERENCE"):
            return blend(self._star(node, scope) if kind == "STAR" else scope.visible[0][node["index"] - 1 :][:1])
        if kind == "COMPARISON":
            sides = [self._value(node[side], scope) for side in ("left", "right")]
            return Column(uses=(self._either(*sides) if node["type"] in EQUALITIES else blend(sides)).uses)
        given = [self._value(argument, scope) for argument in arguments(node)]
        if function and node.get("schema"):  # as in name.upper()
            given.insert(0, self._find([node["schema"]], scope))
        parts = {key: self._value(part, scope) for key, part in node.items() if key not in ("children", "arguments")}
        made = blend([*given, *(Column(uses=one.uses) if key in CONDITIONS else one for key, one in parts.items())])
        if kind in TESTS or function in COUNTERS or node.get("type") in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
            return Column(uses=made.uses)
        if node.get("type") == "OPERATOR_COALESCE":
            return self._either(*given)
        return replace(made, shows=given[0].shows, copies=given[0].copies) if function in PICKERS and given else made

    def _subquery(self, node: Node, scope: Scope) -> Column:
        """What picks its rows goes into its value, and does not itself decide the rows around it."""
        around, self.steering = self.steering, set()
        rows = self._query(node["subquery"]["node"], scope)
        picking, self.steering = self.steering, around
        self.compared.update(rows.tables)
        for join in rows.joins:
            join.is_narrowed = True
        if node["subquery_type"] == "EXISTS" or not rows.columns:
            return Column(uses=frozenset(picking))
        value = rows.columns[0]
        if node["subquery_type"] != "SCALAR":
            value = Column(uses=self._either(self._value(node["child"], scope), value).uses)
        return replace(value, uses=value.uses | picking)

    def _find(self, path: list[str], scope: Scope) -> Column:
        """A column, a field of one, or a whole row."""
        first = path[0]
        for columns in scope.visible:
            own = [one for one in columns if _among(one.table, [first])]
            if found := [*(_called(path[1], own) if len(path) > 1 else ()), *_called(first, columns)]:
                return found[0]
            if own:
                return blend(own)
        if first.lower() in CLOCK_WORDS:
            raise InputError(tr(CLOCK, name=first))
        return blend(one for columns in scope.visible for one in columns if one.name in (ANY_NAME, ""))


def _has_sum(item: Node) -> bool:
    return any(call.get("function_name") in SUMS and not call["distinct"] for call in walk(item))


def _read_as_it_is(table: str, names: Iterable[str]) -> list[Column]:
    origins = (Origin(table, name) for name in names)
    return [Column(one.column, frozenset([one]), frozenset([one]), (one,)) for one in origins]


def _renamed(columns: list[Column], names: Sequence[str]) -> list[Column]:
    if any(column.name == ANY_NAME for column in columns):
        return [*(blend(columns, name) for name in names), *columns]
    return [replace(one, name=name) for one, name in zip(columns, names, strict=False)] + columns[len(names) :]


def _called(name: str, columns: Iterable[Column]) -> Iterator[Column]:
    return (column for column in columns if column.name.lower() == name.lower())


def _among(name: str, names: Iterable[str]) -> bool:
    return any(name.lower() == other.lower() for other in names)
