"""Reads the tables of a query and gives its result kinds: in a study, and in the same way for new rows."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.params.listing import joined_digest
from stagebook.params.query import EARLIER
from stagebook.params.section import Kind
from stagebook.params.source import Source
from stagebook.table.cells import Distinct
from stagebook.table.infer import infer_kind
from stagebook.table.intake import Intake
from stagebook.table.kinds import label_kind
from stagebook.table.labels import RESPELLED
from stagebook.table.magnitudes import other_scale, refuse, scales_of, sizes_by_file, sizes_of
from stagebook.table.names import match_names
from stagebook.table.new_rows import conform, new_chunks
from stagebook.table.query.columns import key_groups
from stagebook.table.query.engine import open_database, parse
from stagebook.table.query.history import history_tables, row_key, with_earlier
from stagebook.table.query.lineage import Lineage, Origin
from stagebook.table.query.lookups import lookups_of, with_other_keys
from stagebook.table.query.result import Account, QueryTable
from stagebook.table.query.running import Answer, run_query
from stagebook.table.query.syntax import Node, check_contents
from stagebook.table.query.timeliness import check_paces, paces_of
from stagebook.table.query.tracing import Trace
from stagebook.table.read import read_source, table_of
from stagebook.table.reading import Reading, Spelling, companion_name
from stagebook.table.result import UNREADABLE, Table
from stagebook.table.values import REMARK

FORM = {"format": "query"}
NO_ROWS = N_("data.query gave no rows. {account}")
NO_RECIPE: dict[str, Any] = {"tables": {}, "types": [], "needs": {}, "ids": [], "match_case": False, "history": {}}
UNTRACED = N_(
    "data.query draws on other rows of {table}, but its result does not tell which rows come from the new ones. To "
    "score old and new together, give --data {table}={earlier} --data {table}={given}. If the new rows need no "
    "earlier ones, add --data {table}{mark}={given}."
)
LACKS_CONDITION = N_(
    '{label} has no values of "{column}", by which the query joins, groups or picks its rows. If that is the '
    "outcome, which new rows cannot have, take the condition out of data.query and run the study again: a row with "
    "no target is left out anyway, and cleaning.drop_rows leaves out others in the study alone."
)


def read_query(
    source: Source, root: Path, kinds: Mapping[str, Kind], seed: int, optional: Collection[str], *, strict: bool
) -> QueryTable:
    """The `kinds` go for the columns of those names in each table, and in the result."""
    tree, parts = checked_tree(source.query or ""), source.named_parts
    if len(set(map(str.lower, parts))) < len(parts):
        raise InputError(tr("Two names under data.tables differ only in letter case, which a query cannot tell apart."))

    def read(name: str, more: Iterable[str] = ()) -> Table:
        own: dict[str, Any] = {**kinds, **dict.fromkeys(more, "id")}
        return read_source(parts[name], root, own, seed, optional, strict=False)

    tables = {name: read(name) for name in parts}
    lineage = _lineage(tree, tables)
    if mangled := _mangled_keys(lineage, tables, kinds):
        tables |= {name: read(name, keys) for name, keys in mangled.items()}
        lineage = _lineage(tree, tables)
    answer = _with_rows(run_query(source, lineage, tables))
    account, cells = answer.account, answer.cells
    known = {name: kind for name in cells.column_names if (kind := _known_kind(name, answer, kinds))}
    for typed, kind in kinds.items():
        if found := match_names([typed], cells.column_names):
            known[found[typed]] = kind
        elif strict and not any(match_names([typed], table.kinds) for table in tables.values()):
            known[typed] = kind  # to be refused by name
    table = table_of([cells], Intake(source, root, form=dict(FORM)), known, seed)
    spellings = {name: _inherited(name, table.reading, account) for name in table.reading.columns}
    reading = Reading(spellings, query=_recipe(source, lineage, answer, table))
    digest = joined_digest((name, tables[name].digest) for name in parts)
    return QueryTable(table.frame, reading, digest, table.changes, table.label, table.form, account=account)


def read_new_query(source: Source, reading: Reading, root: Path, optional: Collection[str]) -> QueryTable:
    """The columns of `reading`, less any `optional` ones that cannot be made from these tables.

    A column that a table lacks is all missing values for the query, and what is made from it is left out. So is
    an optional column that is made from an empty one, which is an outcome that is not known yet.
    """
    recipe = reading.query if reading.query and reading.query["sql"] == source.query else NO_RECIPE
    tree, parts = checked_tree(source.query or ""), source.named_parts
    wanted = [name for name in reading.sources(reading.columns) if name not in optional]
    needed = {Origin(*origin) for name in wanted for origin in recipe["needs"].get(name, ())}
    own = {name: part for name, part in parts.items() if name.removesuffix(EARLIER) == name}
    given = {name: _read_again(name, part, recipe, needed, root) for name, part in own.items()}
    tables, lookups = dict(given), recipe.get("lookups", {})
    for name in (name for name in given if name + EARLIER in parts):
        before = _read_again(name, parts[name + EARLIER], recipe, needed, root)
        inputs = {origin.column for origin in needed if origin.table == name}
        if name in lookups:
            tables[name] = with_other_keys(given[name], before, lookups[name])
        else:
            tables[name] = with_earlier(given[name], before, recipe["history"].get(name), inputs)
    earlier = {name: len(tables[name].frame) - len(given[name].frame) for name in given if name + EARLIER in parts}
    lineage = _lineage(tree, tables)
    lacking = {origin for origin in lineage.used if origin.column not in tables[origin.table].frame}
    _check_conditions(lacking & lineage.steering, parts)
    for name, scales in recipe.get("scales", {}).items():
        telling = [one for one in given[name].frame.filter(scales) if Origin(name, one) in needed | lineage.steering]
        sizes = {column: sizes_of(given[name].frame[column]) for column in telling}
        refuse(other_scale(scales, sizes, parts[name].label(), source.meant))
        for file, own_sizes in sizes_by_file(given[name].frame[telling], given[name].form).items():
            refuse(other_scale(scales, own_sizes, file, source.meant))
    check_paces(tables, lineage, recipe.get("paces", {}), earlier, source.meant)
    types = {Origin(table, column): name for table, column, name in recipe["types"]} or None
    cased = source.model_copy(update={"match_case": recipe["match_case"]})
    answer = run_query(cased, lineage, tables, types, recipe.get("grain", 0), earlier)
    if not answer.grain and (name := next((one for one in earlier if earlier[one] and one not in lookups), "")):
        labels = {"given": parts[name].label(), "earlier": parts[name + EARLIER].label()}
        raise InputError(tr(UNTRACED, table=name, mark=EARLIER, **labels))
    answer = _of_given_rows(answer, earlier)
    empty = {Origin(name, column) for name, table in given.items() for column in _empty_columns(table)}
    if not len(answer.cells):
        _check_conditions(empty & lineage.steering, parts)
    required = {*wanted, *recipe["ids"]}
    made = [
        name
        for name, column in _with_rows(answer).account.columns.items()
        if not column.uses & (lacking if name in required or column.copies else lacking | empty)
    ]
    frame = answer.cells.select(made).to_pandas()
    unscaled = {name: replace(spelling, bare_power=0) for name, spelling in reading.columns.items()}  # it is done
    table = conform(frame, replace(reading, columns=unscaled), optional=optional)
    whose = _whose(frame, answer.grain, recipe["ids"]).set_axis(table.frame.index)
    read = table.frame, table.reading, "", table.changes, source.label(), FORM
    account = replace(answer.account, lookups=lookups)
    return QueryTable(*read, account=account, whose=whose, empty=frozenset(empty))


def _of_given_rows(answer: Answer, earlier: Mapping[str, int]) -> Answer:
    """Less the rows that come from `earlier` ones alone. Those stand first in their tables."""
    account, grain = replace(answer.account, earlier=earlier), answer.grain
    if not grain or not (before := earlier.get(grain.table)):
        return replace(answer, account=account)
    is_given = grain.sources > before
    kept, rows = np.unique(grain.rows[is_given], return_inverse=True)
    lost = {grain.table: len(account.tables[grain.table].frame) - before - grain.reached(before)}
    return replace(
        answer,
        cells=answer.cells.take(kept),
        account=replace(account, lost=lost, new=len(kept)),
        grain=replace(grain, rows=rows, sources=grain.sources[is_given] - before),
    )


def checked_tree(query: str) -> Node:
    with open_database() as database:
        tree = parse(query, database)
    check_contents(tree)
    return tree


def _lineage(tree: Node, tables: Mapping[str, Table]) -> Lineage:
    return Lineage(tree, {name: table.reading.columns for name, table in tables.items()})


def _with_rows(answer: Answer) -> Answer:
    if not len(answer.cells):
        raise InputError(tr(NO_ROWS, account=answer.account.sentence()))
    return answer


def _mangled_keys(lineage: Lineage, tables: Mapping[str, Table], kinds: Mapping[str, Kind]) -> dict[str, list[str]]:
    """Keys to read as typed: numbers among which A17 became a gap, and labels whose partner tells aB from Ab."""

    def having(keys: list[Origin], *whats: str) -> list[Origin]:
        changed = ((key, change) for key in keys for change in tables[key.table].changes)
        return [key for key, change in changed if change.column == key.column and change.what in whats]

    mangled: dict[str, list[str]] = {}
    for keys in key_groups(lineage):
        kind = {key: tables[key.table].kinds[key.column] for key in keys}
        numbers = [key for key in keys if kind[key] == "number"]
        again = numbers if set(having(numbers, UNREADABLE, REMARK)) == set(numbers) else []
        evened, ids = (
            having(keys, RESPELLED),
            (tables[key.table].frame[key.column] for key in keys if kind[key] == "id"),
        )
        if evened and any(one.is_unique and not one.str.lower().is_unique for one in ids):
            again += evened
        for key in again:
            if not match_names([key.column], kinds):
                mangled.setdefault(key.table, []).append(key.column)
    return mangled


def _known_kind(name: str, answer: Answer, kinds: Mapping[str, Kind]) -> Kind | None:
    """A column that is only passed on is judged under its own name, and a label stays one."""
    copies, tables = answer.account.columns[name].copies, answer.account.tables
    own = {tables[origin.table].kinds[origin.column] for origin in copies}
    if name in answer.dates:
        return "date"
    if own == {"number"}:
        return "number"
    if not own:
        return "number" if name.startswith(("count", "sum")) and name.endswith(")") else None
    first, column = copies[0].column, Distinct.of(answer.cells[name])
    if declared := match_names([first], kinds):
        return kinds[declared[first]]
    kind, parsed = infer_kind(first, column)
    if parsed is None:
        return kind
    return label_kind(first, column.text.filter(~column.blank).to_pylist(), column.rows(~column.blank))


def _inherited(name: str, reading: Reading, account: Account) -> Spelling:
    """A number or a date that is passed on keeps its unit and its clock, for files that have it as it was typed."""
    spelling, copies = reading.columns[name], account.columns[name].copies if name in account.columns else ()
    if not copies or spelling.kind not in ("number", "date"):
        return spelling
    source = account.tables[copies[0].table].reading.columns[copies[0].column]
    if source.kind != spelling.kind:
        return spelling
    return source if companion_name(name) in reading.columns else replace(source, remarks=())


def _recipe(source: Source, lineage: Lineage, answer: Answer, result: Table) -> dict[str, Any]:
    """All that running it again needs, but for where the tables are. Of an unused column, only the name is kept."""
    tables, scales, history = {}, {}, history_tables(lineage, answer.account, answer.grain)
    rows_from = answer.grain.table if answer.grain else next(iter(lineage.read), "")
    keys = {key for group in key_groups(lineage) if len(group) > 1 for key in group} & lineage.steering
    for name in lineage.read:
        reading = answer.account.tables[name].reading
        used = reading.around(origin.column for origin in lineage.used if origin.table == name).columns
        columns = {column: used.get(column, Spelling("id")) for column in reading.columns}
        tables[name] = replace(reading, columns=columns).to_dict()
        amounts = [column for column in used if Origin(name, column) not in keys]
        scales[name] = scales_of(answer.account.tables[name].frame[amounts])
    return {
        "sql": source.query,
        "tables": tables,
        "types": [[*origin, name] for origin, name in answer.types.items()],
        "match_case": any(part.match_case for part in source.walk()),
        "needs": {name: sorted(map(list, column.uses)) for name, column in answer.account.columns.items()},
        "ids": [name for name, kind in result.kinds.items() if kind == "id"],
        "rows": rows_from,
        "grain": answer.grain.place if answer.grain else 0,
        "history": {name: row_key(answer.account.tables[name]) for name in history},
        "lookups": lookups_of(lineage, answer.account, [rows_from, *history]) if answer.grain else {},
        "paces": paces_of(answer.account.tables, lineage, history, rows_from) if history else {},
        "scales": scales,
    }


def _read_again(name: str, source: Source, recipe: Mapping[str, Any], needed: Container[Origin], root: Path) -> Table:
    """Its reading has all the study's columns, and its frame those that are there."""
    if name not in recipe["tables"]:
        return read_source(source, root, {}, 0, (), strict=True)
    reading = Reading.from_dict(recipe["tables"][name])
    optional = [column for column in reading.columns if Origin(name, column) not in needed]
    (table,) = new_chunks(source, reading, root, optional, keep_totals=source.footer == 0)
    return replace(table, reading=replace(table.reading, columns={**reading.columns, **table.reading.columns}))


def _empty_columns(table: Table) -> list[str]:
    return table.frame.columns[table.frame.isna().all()].tolist() if len(table.frame) else []


def _check_conditions(lacking: Collection[Origin], parts: Mapping[str, Source]) -> None:
    if lacking:
        table, column = min(lacking)
        raise InputError(tr(LACKS_CONDITION, label=parts[table].label(), column=column))


def _whose(frame: pd.DataFrame, grain: Trace | None, ids: Iterable[str]) -> pd.DataFrame:
    """The row's number in its table and any identifiers. With neither, only all its values tell a row."""
    whose = frame[[name for name in ids if name in frame]]
    if grain and not grain.is_rolled_up:
        numbers = pd.Series(grain.sources, grain.rows, "Int64").reindex(frame.index)
        whose.insert(0, f"row of {grain.table}", numbers, allow_duplicates=True)
    return whose if len(whose.columns) else frame
