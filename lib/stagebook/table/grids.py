"""Choose a workbook's sheet, or a table on a web page."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from typing import IO, TypeVar

from stagebook.errors import InputError, suggest
from stagebook.language import N_, tr
from stagebook.table.intake import Intake
from stagebook.table.names import match_key, match_names
from stagebook.table.pages import own_cells, own_rows, table_rows
from stagebook.table.rows import Block, Row, first_table
from stagebook.table.workbooks import Sheet, Workbook, open_workbook

SIZEABLE = 500
"""A judgement: a sheet or a page's table with this many filled cells is no cover note or menu."""
LONG_COLUMN = 10
"""A judgement: a sheet with this many rows and a column of values is no cover note."""
OPENING_ROWS = 20
"""A judgement: a sheet's header is among this many rows that hold something."""
SHEET = N_('{file} (sheet "{sheet}")')

Item = TypeVar("Item")


def sheet_rows(file: IO[bytes], intake: Intake) -> Iterator[Row]:
    with open_workbook(file, intake) as book:
        names = list(book.is_visible)
        visible = [name for name in names if book.is_visible[name]]
        if wanted := intake.source.sheet:
            found = list(match_names([wanted], names).values())
            if intake.source.stacks_sheets:
                found = [name for name in visible if fnmatchcase(match_key(name), match_key(wanted))]
            if not found:
                raise intake.refuse(
                    N_('{source} has no sheet "{wanted}".{near}'), wanted=wanted, near=suggest(wanted, names)
                )
            sheet, intake.further_sheets = book.load(found[0]), found[1:]
            if intake.source.stacks_sheets:
                intake.label = tr(SHEET, file=intake.label, sheet=sheet.name)
        else:
            sheet = _first_sizeable(_sized_sheets(book), intake)
            if unread := [name for name in visible if name != sheet.name]:
                intake.note(N_("not read (data.sheet picks another)"), len(unread), "sheet")
                like = 0 if intake.new_rows else _count_like(sheet, unread, book)
                intake.form |= {"unread_sheets": unread, "like_sheets": like}
    intake.form |= {"format": "workbook", "sheet": sheet.name}
    return book.rows(sheet)


def _count_like(sheet: Sheet, others: list[str], book: Workbook) -> int:
    """How many of the `others` have the first of this sheet's fullest rows, which is taken for its header."""

    def opening(sheet: Sheet) -> list[set[str]]:
        return [set(map(match_key, cells)) - {""} for cells in islice(sheet.cells.values(), OPENING_ROWS)]

    header, like = max(opening(sheet), key=len), 0
    with suppress(InputError):  # a sheet that nobody asked for may be too large to load
        for name in others:
            like += header in opening(book.load(name, OPENING_ROWS))
    return like


def _sized_sheets(book: Workbook) -> Iterator[tuple[Sheet, int]]:
    """Each visible sheet with its number of cells. One that holds a table, however small, counts as sizeable."""
    for sheet in (book.load(name) for name, is_visible in book.is_visible.items() if is_visible):
        size = sum(len(cells) - cells.count("") for cells in sheet.cells.values())
        yield sheet, SIZEABLE if size >= SIZEABLE or _holds_table(sheet) else size


def _holds_table(sheet: Sheet) -> bool:
    rows = list(sheet.cells.values())
    used = [column for column in Block(rows).columns if column.present]
    if len(used) == 1:
        return len(rows) >= LONG_COLUMN and used[0].holds_values
    return first_table(rows) is not None


def page_rows(text: str, intake: Intake) -> Iterator[Row]:
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = lxml.etree.fromstring(text.encode(), parser)
    if any(error.level_name == "FATAL" and "depth" in error.message for error in parser.error_log):
        raise intake.refuse(
            N_("{source} is a web page whose elements are nested too deeply to be read. Save its table as CSV.")
        )
    found = [] if page is None else list(page.iter("table"))
    if not found:
        raise intake.refuse(
            N_("{source} is a web page with no table in it. If it asks for a login, download the table first.")
        )
    outer = {next(table.iterancestors("table"), None) for table in found}
    tables = sorted(found, key=outer.__contains__)  # one that holds others is mostly a frame, and is numbered last
    if (number := intake.source.table) is None:
        sizes = ((table, sum(len(own_cells(row)) for row in own_rows(table))) for table in found)
        chosen = _first_sizeable(sizes, intake)
        number = tables.index(chosen) + 1
        inside = set(chosen.iter("table"))
        others = sum(table not in outer and table not in inside for table in found)
        intake.note(N_("not read (data.table picks another)"), others, "table")
    if number > len(tables):
        raise intake.refuse(
            N_("{source} has no table {number}. Set data.table to a number from 1 to {tables}."),
            number=number,
            tables=len(tables),
        )
    intake.form |= {"format": "page", "table": number}
    return table_rows(tables[number - 1], intake)


def _first_sizeable(sized: Iterable[tuple[Item, int]], intake: Intake) -> Item:
    """The first that is sizeable; if all are small, the first that is more than half as big as the biggest."""
    seen = []
    for item, size in sized:
        if size >= SIZEABLE:
            return item
        seen.append((item, size))
    biggest = max((size for _, size in seen), default=0)
    if not biggest:
        raise intake.empty()
    return next(item for item, size in seen if 2 * size > biggest)
