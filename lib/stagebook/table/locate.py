"""Find the table among the rows of a text file, a sheet or a page: under its titles, above its totals and notes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from stagebook.display.words import count
from stagebook.language import N_
from stagebook.table.cells import SPACES, rows_to_batch
from stagebook.table.footer import CLOSING, FOOT_ROWS, without_footer
from stagebook.table.header import Header, find_header
from stagebook.table.intake import Intake
from stagebook.table.lines import EMPTY as BLANK_LINE
from stagebook.table.names import tidy, unique_names
from stagebook.table.rows import Block, Row, SpacedRow, filled, is_present, is_value, shape
from stagebook.table.runs import Screen, each_has, in_batches
from stagebook.table.stacked import NEAR_ROWS, Section
from stagebook.table.totals import KEPT_SUBTOTAL, SUBTOTAL, without_subtotals

HEAD_ROWS = 100
"""Searched for the header. A judgement: `data.header` serves a file with longer titles."""
ELEMENTS = ("page", "json")
"""Formats whose markup says where each table is."""
EMPTY = N_("empty, left out")
SECTION = N_("the label of a section, with no values, left out (data.footer: 0 keeps it)")
KEPT_SECTION = N_("the label of a section, with no values, so its prediction means nothing")
NO_CASES = (SUBTOTAL, KEPT_SUBTOTAL, SECTION, KEPT_SECTION, CLOSING)
"""What is said of the rows among the data that are no cases."""
OTHER_TABLES = N_("of another table, above or under the one that was asked for, left out")


def find_table(rows: Iterator[Row], intake: Intake) -> Iterator[pa.Table]:
    """Batches of the data rows under their columns' names. The first has the names alone."""
    header, head, rows, section = _chosen_table(rows, intake)
    width = len(header.names)
    intake.check_width(width)
    names = unique_names(header.names)
    renamed = sum(tidy(old) not in (new, "") for old, new in zip(header.names, names, strict=True))
    intake.note(N_("named like an earlier column, so numbered"), renamed, "column")
    if width > 1 and not intake.source.table:  # the rows of other tables are counted one by one
        reach = max(NEAR_ROWS, FOOT_ROWS, intake.source.footer or 0)
        intake.screen = Screen(names, partial(_are_plain, header=header, section=section), reach)
    body = without_footer(_without_empty_rows(rows, header, intake), head, width, intake)
    keeps_all = intake.source.footer == 0
    if keeps_all:
        intake.form["footer"] = 0
    elif _has_sections(head, width):
        body = _without_sections(body, intake)
    data = _to_width(body, width, intake)
    yield rows_to_batch(names, [])
    batches = in_batches(names, data)
    yield from batches if keeps_all else without_subtotals(batches, intake)


def _are_plain(rows: pa.Table, header: Header, section: Section | None) -> bool:
    """Whether each row has text in two cells, is not the header again, and cannot start another table."""

    def differ(line: list[str]) -> bool:
        return each_has(rows, lambda cells, position: pc.not_equal(cells, line[position]), 1)

    return (
        each_has(rows, lambda cells, _: pc.not_equal(pc.utf8_ltrim(cells, SPACES + BLANK_LINE), ""), 2)
        and all(differ(line) for line in header.lines if len(line) == rows.num_columns)
        and (section is None or section.passes(rows))
    )


def _chosen_table(rows: Iterator[Row], intake: Intake) -> tuple[Header, list[Row], Iterator[Row], Section | None]:
    """Its header, its first rows, all its rows, and what watches them for another table.

    In a page or JSON, `data.table` has already chosen the element.
    """
    source = intake.source
    is_element = intake.form.get("format") in ELEMENTS
    wanted = (1 if source.header else None) if is_element else source.table
    setting = intake.form.get("header", source.header)  # a page may mark its header
    for number in range(1, wanted or 1):
        passed = replace(intake, form=dict(intake.form), tally=Counter())
        header, _, rows = _open_table(rows, setting, passed)
        section = Section(rows, header, passed)
        intake.leave_out(OTHER_TABLES, len(header.titles + header.lines) + _count_filled(section))
        if section.next_line is None:
            raise intake.refuse(
                N_("{source} has {tables}, and data.table is {wanted}."), tables=count(number, "table"), wanted=wanted
            )
        rows, setting = section.rest, None
    header, head, rows = _open_table(rows, setting, intake)
    if len(header.names) == 1 or (source.footer is not None and not wanted):
        return header, head, rows, None
    section = Section(rows, header, intake)
    return header, head, chain(section, _end_table(section, bool(wanted), intake)), section


def _open_table(rows: Iterator[Row], setting: int | None, intake: Intake) -> tuple[Header, list[Row], Iterator[Row]]:
    head = list(islice(rows, HEAD_ROWS + (setting or 0)))
    if not any(filled(cells) for _, cells in head):
        head += islice((row for row in rows if filled(row[1])), HEAD_ROWS)
    header = find_header(head, setting, intake)
    return header, head[header.start :], chain(head[header.start :], rows)


def _end_table(section: Section, is_chosen: bool, intake: Intake) -> Iterator[Row]:
    """No rows. Once the section's have run out, any table under it is counted or refused."""
    yield from ()
    if section.next_line is None:
        return
    if is_chosen:
        intake.leave_out(OTHER_TABLES, _count_filled(section.rest))
    elif intake.form.get("format") in ELEMENTS:
        raise intake.refuse(
            N_(
                "{source} has a second header on row {next_line} of its table. Set data.header to the row that names "
                "the part to read. If it is all one table, set data.footer to 0."
            ),
            next_line=section.next_line,
        )
    else:
        raise intake.refuse(
            N_(
                "{source} holds more than one table: another starts on line {next_line}. Set data.table to 1 for the "
                "first, 2 for the second, and so on. If it is all one table, set data.footer to 0."
            ),
            next_line=section.next_line,
        )


def _count_filled(rows: Iterable[Row]) -> int:
    return sum(any(cells) for _, cells in rows)


def _without_empty_rows(rows: Iterable[Row], header: Header, intake: Intake) -> Iterator[SpacedRow]:
    """Among new rows, one with all its cells empty is kept. So is a missing value in a table of one column."""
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
            intake.leave_out(N_("the header again, left out"))
        elif held or dropped:
            intake.leave_out(EMPTY, dropped)
            yield from [(line, [""] * width, False)] * held
            yield line, cells, True
            dropped = held = 0
        else:
            yield line, cells, False
    intake.leave_out(EMPTY, dropped + held)


def _has_sections(head: list[Row], width: int) -> bool:
    """Whether rows such as `North,,` head the rows under them, and are no cases whose values are all missing."""
    if all("".join(cells[1:]).strip() for _, cells in head):
        return False
    rows = [cells for _, cells in head if filled(cells)]
    labels = [at for at, cells in enumerate(rows[:-1]) if _is_label(cells) and not _is_label(rows[at + 1])]
    body = Block(cells for cells in rows if not _is_label(cells))
    if not labels or not any(column.holds_values for column in body.columns[1:]):
        return False
    first = body.columns[0]
    texts = [rows[at][0].strip() for at in labels]
    if any(first.has(text) or ("9" in shape(text) and first.has_shape(text)) for text in texts):
        return False
    if all(text.endswith((":", "：")) for text in texts) or not first.present or first.holds_values:
        return True
    names = [cells[0] for cells in rows]
    is_repeated = len(labels) > 1 or len(rows) > HEAD_ROWS / 2
    return width > 2 and _is_label(rows[0]) and is_repeated and names != sorted(names)


def _is_label(cells: list[str]) -> bool:
    return filled(cells) == [0] and is_present(cells[0]) and not is_value(cells[0])


def _without_sections(rows: Iterable[SpacedRow], intake: Intake) -> Iterator[SpacedRow]:
    for row in rows:
        is_label = _is_label(row[1])
        intake.note(KEPT_SECTION if intake.keeps_totals else SECTION, is_label, is_left_out=not intake.keeps_totals)
        if intake.keeps_totals or not is_label:
            yield row


def _to_width(rows: Iterable[SpacedRow], width: int, intake: Intake) -> Iterator[list[str]]:
    for line, cells, _ in rows:
        if len(cells) < width:
            intake.note(N_("shorter than the header, so its last columns are gaps"))
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width:
            if "".join(cells[width:]).strip():
                raise intake.refuse(
                    N_(
                        "{source} has {values} values on line {line}, but its header names {columns}. Add any missing "
                        "name to the header, put quotation marks around a value that holds the separator, or set "
                        "data.separator or data.header."
                    ),
                    values=len(cells),
                    line=line,
                    columns=count(width, "column"),
                )
            cells = cells[:width]
        yield cells
