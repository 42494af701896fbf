"""Find the rows in one JSON object: under a key, as a web service sends them, or laid out as pandas writes them."""

import re
from collections.abc import Iterator
from typing import Any, cast

from stagebook.display.labels import shorten
from stagebook.display.words import count, listing
from stagebook.language import N_, tr
from stagebook.table.intake import Intake
from stagebook.table.names import match_names, unique_names

Record = dict[str, Any]
Rows = list[Record] | list[list[Any]]

ROWS = re.compile(r"data|results?|records|items|rows|values?|features|hits|list|content|docs|entries")
"""What services call their rows. Like the patterns below, it matches a key in lower case and without signs."""
NAMES = re.compile(r"(column|col|field)(s|names|headers)|headers?")
NAME_KEYS = ("name", "id", "field", "key", "label", "title", "text")
OTHER_PAGE = re.compile(
    r"(odata)?(next|prev|previous)(page|records)?(ur[il]|link|cursor|token|offset|key)?"
    r"|has(more|next|previous)(pages?)?|more|(is)?truncated|exceededtransferlimit|continuationtoken|lastevaluatedkey"
)
TOTAL = re.compile(
    r"total(count|num|results|records|items|rows|elements|entries|size|hits)?|recordstotal|num(found|bermatched)|nhits"
)
COUNT = re.compile(r"(odata|row|record|result)?count")
"""Of all the rows, or of those on this page."""
PAGES = re.compile(r"(total|num|nb)?pages|totalpage|pagecount|lastpage")
ROW_LABEL = re.compile(r"(?!(1[89]|2[01])\d\d$)\d+|\d{4}-\d\d-\d\dT.*")
"""A row's number or time. Years are as likely to name columns."""
FAR_LONGER = 10
"""A judgement: a list this many times as long as a table is what the document is about."""
RECORDS_ADVICE = N_('Save it as a list of objects, one for each row. In pandas, that is to_json(orient="records").')


def rows_in(document: Record, intake: Intake) -> Rows:
    """An object that holds no table is one row."""
    tables = dict(_tables(document, (), intake))
    if not tables:
        if intake.new_rows or not any(isinstance(value, list) for _, value in _leaves(document, ())):
            return [document]
        raise intake.refuse(
            N_("{source} holds one JSON object with no list of rows in it. {advice}"), advice=tr(RECORDS_ADVICE)
        )
    if _is_new_row(document, tables, intake):
        return [document]
    path = _choose(tables, intake)
    rows = tables[path]
    if rows is None:
        raise intake.refuse(
            N_(
                "{source} holds an object of objects, and nothing says whether those are its rows or its columns. "
                "{advice}"
            ),
            advice=tr(RECORDS_ADVICE),
        )
    if path:
        _check_main_list(document, path, tables, intake)
        _check_whole(document, path, len(rows), intake)
        others = sum(len(other or ()) for other in tables.values()) - len(rows)
        intake.leave_out(N_("in another list of the JSON object, left out"), others)
    return rows


def _tables(node: Any, path: tuple[str, ...], intake: Intake) -> Iterator[tuple[tuple[str, ...], Rows | None]]:
    """Each table with the keys that lead to it. None stands for one that could be read either way round."""
    if isinstance(node, list):
        is_named = bool(ROWS.fullmatch(_plain(path[-1])))
        if ((node or is_named) and _all(node, dict)) or (is_named and _all(node, list)):
            yield path, node
    elif not isinstance(node, dict) or not node:
        return
    elif named := _named_lists(node, intake):
        key, names = named
        rows = [dict(zip(names, row, strict=True)) for row in node[key]]
        yield (*path, key), _labelled(rows, node.get("index"))
    elif _is_lists_of_values(node) and (len(node) > 1 or not path):
        yield path, [dict(zip(node, row, strict=True)) for row in zip(*node.values(), strict=True)]
    elif _is_grid(node) and not (path and intake.new_rows):
        if (grid := _grid_rows(node)) or not path:
            yield path, grid
    else:
        for key, value in node.items():
            yield from _tables(value, (*path, key), intake)


def _all(values: Any, sort: type) -> bool:
    return all(isinstance(value, sort) for value in values)


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _named_lists(node: Record, intake: Intake) -> tuple[str, list[str]] | None:
    """Where the rows are and their columns' names, if they are lists beside a list of names, as with orient="split"."""
    lists = {key: value for key, value in node.items() if isinstance(value, list)}
    fields = next((value for key, value in lists.items() if value and NAMES.fullmatch(_plain(key))), None)
    key = next((key for key, value in lists.items() if ROWS.fullmatch(_plain(key)) and _all(value, list)), None)
    if fields is None or key is None:
        return None
    for number, row in enumerate(lists[key], 1):
        if len(row) != len(fields):
            raise intake.refuse(
                N_(
                    '{source} names {columns}, but row {number:,} of "{key}" has {values}. Give each row one value '
                    "for each name, with null for a missing one."
                ),
                columns=count(len(fields), "column"),
                number=number,
                key=shorten(key),
                values=count(len(row), "value"),
            )
    return key, unique_names([_name(field) for field in fields])


def _name(field: Any) -> str:
    """A field is a name, an object that describes a column, or a label for each level."""
    if isinstance(field, dict):
        return next((str(field[key]) for key in NAME_KEYS if field.get(key)), "")
    return " ".join(map(str, field)) if isinstance(field, list) else str(field)


def _is_lists_of_values(node: Record) -> bool:
    columns = node.values()
    if not _all(columns, list) or len(set(map(len, columns))) > 1:
        return False
    return all(column and not isinstance(column[0], dict | list) for column in columns)


def _is_grid(node: Record) -> bool:
    """Objects that share keys, or a single one whose keys label rows."""
    if not _all(node.values(), dict):
        return False
    first, *others = node.values()
    if not others:
        return _are_labels(first) or _are_labels(node)
    return all(not first.keys().isdisjoint(other) for other in others)


def _are_labels(keys: Record) -> bool:
    """A long run of row numbers passes through the years."""
    return any(map(ROW_LABEL.fullmatch, keys)) and all(key.isdecimal() or ROW_LABEL.fullmatch(key) for key in keys)


def _grid_rows(node: Record) -> list[Record] | None:
    """orient="columns", which is pandas' default, or orient="index"."""
    first = next(iter(node.values()))
    if _are_labels(first) and all(column.keys() == first.keys() for column in node.values()):
        rows = [{name: column[label] for name, column in node.items()} for label in first]
        return _labelled(rows, list(first))
    return _labelled(list(node.values()), list(node)) if _are_labels(node) else None


def _labelled(rows: list[Record], labels: Any) -> list[Record]:
    """Labels other than 0, 1, 2 become the column `index`, as they do from Parquet."""
    if not isinstance(labels, list) or len(labels) != len(rows):
        return rows
    if all(str(label) == str(number) for number, label in enumerate(labels)):
        return rows
    name = "index (2)" if "index" in rows[0] else "index"
    return [{name: label, **row} for label, row in zip(labels, rows, strict=True)]


def _is_new_row(document: Record, tables: dict[tuple[str, ...], Rows | None], intake: Intake) -> bool:
    """Whether the object itself has more of a model's columns than any table in it, as an order with its items."""

    def known(record: Record) -> int:
        names = (".".join(keys) for keys, value in _leaves(record, ()) if not isinstance(value, list))
        return len(match_names(intake.expected, names))

    firsts = [rows[0] for rows in tables.values() if rows]
    if not intake.expected or not _all(firsts, dict):
        return False
    return known(document) > max(map(known, cast(list[Record], firsts)), default=0)


def _choose(tables: dict[tuple[str, ...], Rows | None], intake: Intake) -> tuple[str, ...]:
    paths = list(tables)
    if len(paths) == 1:
        return paths[0]
    if intake.source.table and intake.source.table <= len(paths):
        return paths[intake.source.table - 1]
    named = [path for path in paths if ROWS.fullmatch(_plain(path[-1]))]
    if len(named) == 1 and not intake.source.table:
        return named[0]
    choices = listing(f'{number} ("{shorten(".".join(path))}")' for number, path in enumerate(paths, 1))
    raise intake.refuse(
        N_("{source} holds several lists of rows: {choices}. Set data.table to the number of the one to read."),
        choices=choices,
    )


def _check_main_list(
    document: Record, path: tuple[str, ...], tables: dict[tuple[str, ...], Rows | None], intake: Intake
) -> None:
    """Refuse to take a few settings for the table, beside a far longer list that cannot be read as one."""
    if intake.source.table or ROWS.fullmatch(_plain(path[-1])):
        return
    for keys, value in _leaves(document, (), skip=path):
        if isinstance(value, list) and keys not in tables and len(value) > FAR_LONGER * len(tables[path] or ()):
            raise intake.refuse(
                N_('{source} holds mostly "{key}", which is no list of named values. {advice}'),
                key=shorten(".".join(keys)),
                advice=tr(RECORDS_ADVICE),
            )


def _check_whole(document: Record, path: tuple[str, ...], rows: int, intake: Intake) -> None:
    """Refuse a page of a longer answer. A total that agrees settles it, since some services always link onward."""
    link = None
    is_all = False
    for keys, value in _leaves(document, (), skip=path):
        *_, last = words = [_plain(key) for key in keys]
        name = shorten(".".join(keys))
        if last == "value" and len(words) > 1:  # "total": {"value": 500}
            last = words[-2]
        number = int(value) if re.fullmatch(r"[0-9]{1,18}", str(value)) else 0
        if number > rows and (TOTAL.fullmatch(last) or COUNT.fullmatch(last)):
            raise intake.only_a_part(
                tr('"{name}" is {number:,}, and the list has {rows:,}', name=name, number=number, rows=rows)
            )
        if number > 1 and PAGES.fullmatch(last):
            raise intake.only_a_part(tr('"{name}" is {number:,}', name=name, number=number))
        is_all |= number == rows and bool(TOTAL.fullmatch(last))
        if (last, value) == ("rel", "next") or (value and any(map(OTHER_PAGE.fullmatch, words))):
            link = name
    if link and not is_all:
        raise intake.only_a_part(tr('"{link}" says that there is another page', link=link))


def _leaves(
    node: Any, path: tuple[str, ...], *, skip: tuple[str, ...] | None = None
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value with the keys that lead to it. Of lists, only one of links is entered."""
    if path == skip:
        return
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _leaves(value, (*path, key), skip=skip)
    elif isinstance(node, list) and _plain(path[-1]) in ("link", "links") and _all(node, dict):
        for link in node:
            yield from _leaves(link, path)
    else:
        yield path, node
