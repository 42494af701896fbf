"""Rows of a workbook's sheet, or of a table on a web page."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

from stagebook.errors import suggest
from stagebook.table.cells import spell
from stagebook.table.header import Row
from stagebook.table.intake import MAX_COLUMNS, Intake
from stagebook.table.names import match_names, tidy

SIZEABLE = 500
"""A judgement: a sheet or a page's table with this many cells is no cover note or menu."""
MERGED = "in a merged cell, repeated on each of its rows"


def sheet_rows(file: IO[bytes], intake: Intake) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(file)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if wanted := intake.source.sheet:
            if not (name := match_names([wanted], names).get(wanted)):
                raise intake.refuse(f'has no sheet "{wanted}".{suggest(wanted, names)}')
            sheet = _load(book, name)
        else:
            hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
            sheets = (_load(book, name) for name in names if name not in hidden)
            sheet = _first_sizeable(((sheet, sheet.height * sheet.width) for sheet in sheets), intake)
        grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise intake.refuse("is not a workbook that can be opened: it is damaged or has a password.") from error
    intake.form |= {"format": "workbook", "sheet": sheet.name}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        if left == right and top < len(grid) and left < len(grid[top]):
            for cells in grid[top + 1 : bottom + 1]:
                cells[left] = grid[top][left]
                intake.note(MERGED, 1, "value")
    return ((line, [spell(cell) for cell in cells]) for line, cells in enumerate(grid, 1))


def _load(book: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def page_rows(text: str, intake: Intake) -> Iterator[Row]:
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = lxml.etree.fromstring(text.encode(), parser)
    tables = [] if page is None else page.xpath("//table[not(.//table)]")
    if not tables:
        raise intake.refuse("is a web page with no table in it. If it asks for a login, download the table first.")
    sizes = ((number, len(table.xpath(".//td|.//th"))) for number, table in enumerate(tables, 1))
    number = intake.source.table or _first_sizeable(sizes, intake)
    if number > len(tables):
        raise intake.refuse(f"has no table {number}. Set data.table to a number from 1 to {len(tables)}.")
    intake.form |= {"format": "page", "table": number}
    table = tables[number - 1]
    for unseen in table.xpath(
        ".//script|.//style|.//sup[a]|.//span[contains(translate(@style,' ',''),'display:none')]"
    ):
        unseen.drop_tree()
    for line_break in table.iter("br"):
        line_break.tail = f" {line_break.tail or ''}"
    return enumerate(_spanned(table.iter("tr"), intake), 1)


def _spanned(rows: Iterable[Any], intake: Intake) -> Iterator[list[str]]:
    """A cell that spans rows is repeated on each. One that spans columns fills the first, as in a sheet."""
    carried: dict[int, tuple[str, int]] = {}
    for row in rows:
        cells = {position: text for position, (text, _) in carried.items()}
        intake.note(MERGED, sum(map(bool, cells.values())), "value")
        carried = {position: (text, left - 1) for position, (text, left) in carried.items() if left > 1}
        position = 0
        for cell in row.iterchildren("td", "th"):
            for text in [tidy(cell.text_content()), *[""] * (_span(cell, "colspan") - 1)]:
                while position in cells:
                    position += 1
                cells[position] = text
                if (height := _span(cell, "rowspan")) > 1:
                    carried[position] = (text, height - 1)
            intake.check_width(len(cells))
        yield [cells.get(position, "") for position in range(max(cells, default=-1) + 1)]


def _span(cell: Any, name: str) -> int:
    span = cell.get(name, "").strip()
    return min(int(span), MAX_COLUMNS) if span.isdecimal() else 1


def _first_sizeable(sized: Iterable[tuple[Any, int]], intake: Intake) -> Any:
    """The first that is sizeable; if all are small, the first that is more than half as big as the biggest."""
    seen = []
    for item, size in sized:
        if size >= SIZEABLE:
            return item
        seen.append((item, size))
    if not any(size for _, size in seen):
        raise intake.refuse("is empty.")
    return next(item for item, size in seen if 2 * size > max(size for _, size in seen))
