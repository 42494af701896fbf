"""Find the table among the rows of a text file, a sheet or a page: under its titles, above its totals and notes."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pyarrow as pa

from stagebook.display.words import count
from stagebook.table.cells import MISSING_VALUES, batch_rows, rows_to_batch
from stagebook.table.header import Row, filled, find_header, is_value
from stagebook.table.intake import Intake
from stagebook.table.names import match_key, tidy, unique_names

HEAD_ROWS = 100
"""Searched for the header. A judgement: `data.header` serves a file with longer titles."""
FOOT_ROWS = 20
"""Held back to be searched for totals and notes. A judgement: `data.footer` serves a file with more."""
TOTAL = re.compile(
    r"((grand|overall) )?(totals?|sum|average|mean|summe|gesamt(summe|ergebnis)?|totale"
    r"|[合总共總] ?[计計和]|汇总|平均值?) ?(\(.*\))?:?"
)
NOTE = re.compile(
    r"(sources?|notes?|quelle|(数据|资料)?来源|备?注|说明|制表人?|导出时间) ?:|(generated|exported|printed|copyright) "
    r"|[#*] |©|```|\(?\d+ (rows?|records?)\b|end of |共 ?\d+ ?[条行]"
)
EMPTY = "empty, left out"


def find_table(rows: Iterator[Row], intake: Intake) -> Iterator[pa.Table]:
    """Batches of the data rows under their columns' names. The first has the names alone."""
    head = list(islice(rows, HEAD_ROWS + (intake.source.header or 0)))
    if not any(filled(cells) for _, cells in head):
        head += islice((row for row in rows if filled(row[1])), HEAD_ROWS)
    header, start = find_header(head, intake)
    intake.check_width(len(header))
    names = unique_names(header)
    renamed = sum(tidy(old) not in (new, "") for old, new in zip(header, names, strict=True))
    intake.note("named like an earlier column, so numbered", renamed, "column")
    body = _without_empty_rows(chain(head[start:], rows), header, intake)
    data = _to_width(_without_footer(body, head[start:], len(names), intake), len(names), intake)
    yield rows_to_batch(names, [])
    while batch := rows_to_batch(names, islice(data, batch_rows(len(names)))):
        yield batch


def _without_empty_rows(
    rows: Iterable[Row], header: list[str], intake: Intake
) -> Iterator[tuple[int, list[str], bool]]:
    """Each row with its line, and whether an empty row came before it.

    Among new rows, one with all its cells empty is kept. So is a missing value in a table of one column.
    """
    width = len(header)
    dropped = held = 0
    for line, cells in rows:
        has_text = cells and (cells[0].strip() or "".join(cells).strip())  # the first cell usually settles it
        if not has_text and not (cells and width == 1 and intake.new_rows):
            if width == 1 or (intake.new_rows and len(cells) >= width):
                held += 1
            else:
                dropped += 1
        elif cells == header and width > 1:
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
        if _is_total(cells, [cells for above, cells in head if above < line]) or _is_note(cells, after_empty, width):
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
    return all(is_value(cells[position]) or match_key(cells[position]) in MISSING_VALUES for position in rest)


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
                    f"has {len(cells)} values on line {line}, but its header names {count(width, 'column')}. Put"
                    " quotation marks around a value that holds the separator, or set data.separator or data.header."
                )
            cells = cells[:width]
        yield cells
