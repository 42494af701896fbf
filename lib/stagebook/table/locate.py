"""Find the table among the rows of a text file, a sheet or a page: under its titles, above its totals and notes."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, repeat, takewhile

import pyarrow as pa

from stagebook.display.words import count
from stagebook.table.cells import MISSING_VALUES, batch_rows, rows_to_batch
from stagebook.table.header import Header, find_header
from stagebook.table.intake import Intake
from stagebook.table.names import match_key, tidy, unique_names
from stagebook.table.rows import NOTE, Block, Row, filled, is_value
from stagebook.table.stacked import Section
from stagebook.table.totals import could_be_total, without_subtotals

HEAD_ROWS = 100
"""Searched for the header. A judgement: `data.header` serves a file with longer titles."""
FOOT_ROWS = 20
"""Held back to be searched for totals and notes. A judgement: `data.footer` serves a file with more."""
TOTAL = re.compile(
    r"((grand|overall) )?(totals?|sum|average|mean|summe|gesamt(summe|ergebnis)?|totale"
    r"|[合总共總] ?[计計和]|汇总|平均值?) ?(\(.*\))?:?"
)
ALSO_NAMES = {"total", "sum"}
"""Words that are also a company's or a person's name, so that the row's numbers must speak too."""
ELEMENTS = ("page", "json")
"""Formats whose markup says where each table is."""
EMPTY = "empty, left out"
OTHER_TABLES = "of another table, above or under the one that was asked for, left out"


def find_table(rows: Iterator[Row], intake: Intake) -> Iterator[pa.Table]:
    """Batches of the data rows under their columns' names. The first has the names alone."""
    header, head, rows = _chosen_table(rows, intake)
    width = len(header.names)
    intake.check_width(width)
    names = unique_names(header.names)
    renamed = sum(tidy(old) not in (new, "") for old, new in zip(header.names, names, strict=True))
    intake.note("named like an earlier column, so numbered", renamed, "column")
    data = _to_width(_without_footer(_without_empty_rows(rows, header, intake), head, width, intake), width, intake)
    yield rows_to_batch(names, [])
    batches = takewhile(len, (rows_to_batch(names, islice(data, batch_rows(width))) for _ in repeat(None)))
    yield from batches if intake.new_rows or intake.source.footer == 0 else without_subtotals(batches, intake)


def _chosen_table(rows: Iterator[Row], intake: Intake) -> tuple[Header, list[Row], Iterator[Row]]:
    """Its header, its first rows and all its rows. In a page or JSON, `data.table` has already chosen the element."""
    source = intake.source
    is_element = intake.form.get("format") in ELEMENTS
    wanted = (1 if source.header else None) if is_element else source.table
    setting = intake.form.get("header", source.header)  # a page may mark its header
    for number in range(1, wanted or 1):
        passed = replace(intake, form=dict(intake.form), tally=Counter())
        header, _, rows = _open_table(rows, setting, passed)
        section = Section(rows, header, passed)
        intake.note(OTHER_TABLES, len(header.titles + header.lines) + _count_filled(section))
        if section.next_line is None:
            raise intake.refuse(f"has {count(number, 'table')}, and data.table is {wanted}.")
        rows, setting = section.rest(), None
    header, head, rows = _open_table(rows, setting, intake)
    if len(header.names) == 1 or (source.footer is not None and not wanted):
        return header, head, rows
    return header, head, _only_table(Section(rows, header, intake), bool(wanted), intake)


def _open_table(rows: Iterator[Row], setting: int | None, intake: Intake) -> tuple[Header, list[Row], Iterator[Row]]:
    head = list(islice(rows, HEAD_ROWS + (setting or 0)))
    if not any(filled(cells) for _, cells in head):
        head += islice((row for row in rows if filled(row[1])), HEAD_ROWS)
    header = find_header(head, setting, intake)
    return header, head[header.start :], chain(head[header.start :], rows)


def _only_table(section: Section, is_chosen: bool, intake: Intake) -> Iterator[Row]:
    yield from section
    if section.next_line is None:
        return
    if is_chosen:
        intake.note(OTHER_TABLES, _count_filled(section.rest()))
    elif intake.form.get("format") in ELEMENTS:
        raise intake.refuse(
            f"has a second header on row {section.next_line} of its table. Set data.header to the row that names the"
            " part to read. If it is all one table, set data.footer to 0."
        )
    else:
        raise intake.refuse(
            f"holds more than one table: another starts on line {section.next_line}. Set data.table to 1 for the first,"
            " 2 for the second, and so on. If it is all one table, set data.footer to 0."
        )


def _count_filled(rows: Iterable[Row]) -> int:
    return sum(any(cells) for _, cells in rows)


def _without_empty_rows(rows: Iterable[Row], header: Header, intake: Intake) -> Iterator[tuple[int, list[str], bool]]:
    """Each row with its line, and whether an empty row came before it.

    Among new rows, one with all its cells empty is kept. So is a missing value in a table of one column.
    """
    width = len(header.names)
    header_lines = header.lines if width > 1 else ()
    dropped = held = 0
    for line, cells in rows:
        has_text = cells and (cells[0].strip() or "".join(cells).strip())  # the first cell usually settles it
        if not has_text and not (cells and width == 1 and intake.new_rows):
            if width == 1 or (intake.new_rows and len(cells) >= width):
                held += 1
            else:
                dropped += 1
        elif cells in header_lines:
            intake.note("the header again, left out")
        elif held or dropped:
            intake.note(EMPTY, dropped)
            yield from [(line, [""] * width, False)] * held
            yield line, cells, True
            dropped = held = 0
        else:
            yield line, cells, False
    intake.note(EMPTY, dropped + held)


def _without_footer(
    rows: Iterator[tuple[int, list[str], bool]], head: list[Row], width: int, intake: Intake
) -> Iterator[tuple[int, list[str], bool]]:
    footer = intake.source.footer
    tail = deque(islice(rows, FOOT_ROWS if footer is None else footer))
    for row in rows:
        tail.append(row)
        yield tail.popleft()
    if footer is not None:
        intake.note("at the end, left out as data.footer asks", len(tail))
        return
    last = list(tail)
    end = len(last)
    searched = range(1, len(last)) if width > 1 else range(0)  # in a single column, a note looks like any row
    for position in reversed(searched):
        line, cells, after_empty = last[position]
        if _is_total(cells, [cells for above, cells in head if above < line and any(cells)]) or _is_note(
            cells, after_empty, width
        ):
            end = position
        elif len(filled(cells)) > 1:
            break
    while 0 < end < len(last) and not filled(last[end - 1][1]):
        end -= 1
    intake.note("a total or a note under the table, left out (data.footer: 0 keeps it)", len(last) - end)
    yield from last[:end]


def _is_total(cells: list[str], above: list[list[str]]) -> bool:
    """A word such as Total that no row above has in that column, and then only numbers."""
    first, *rest = filled(cells) or [0]
    if not TOTAL.fullmatch(match_key(cells[first])) or len(above) < 2:
        return False
    if any(cells[first] in row[first : first + 1] for row in above):
        return False
    if not all(is_value(cells[position]) or match_key(cells[position]) in MISSING_VALUES for position in rest):
        return False
    is_ordinary = {first, *rest} >= {at for at, column in enumerate(Block(above).columns) if column.is_full}
    return not (is_ordinary and match_key(cells[first]) in ALSO_NAMES) or could_be_total(cells, above)


def _is_note(cells: list[str], after_empty: bool, width: int) -> bool:
    texts = [match_key(cells[position]) for position in filled(cells)]
    if not texts or (len(texts) == len(cells) == width and not after_empty):
        return False
    is_prose = len(texts) == 1 and not is_value(texts[0]) and bool(re.search(r"[ :。]", texts[0]))
    return bool(NOTE.match(texts[0])) or (is_prose and (after_empty or len(cells) == 1))


def _to_width(rows: Iterable[tuple[int, list[str], bool]], width: int, intake: Intake) -> Iterator[list[str]]:
    for line, cells, _ in rows:
        if len(cells) < width:
            intake.note("shorter than the header, so its last columns are gaps")
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width:
            if "".join(cells[width:]).strip():
                raise intake.refuse(
                    f"has {len(cells)} values on line {line}, but its header names {count(width, 'column')}. Add any"
                    " missing name to the header, put quotation marks around a value that holds the separator, or set"
                    " data.separator or data.header."
                )
            cells = cells[:width]
        yield cells
