"""Find the row that names the columns, among titles, remarks and units."""

import re
from collections import Counter
from itertools import pairwise, zip_longest

from stagebook.display.words import shorten
from stagebook.table.cells import MISSING_VALUES
from stagebook.table.intake import Intake
from stagebook.table.names import match_key, tidy
from stagebook.table.numbers import UNITS

Row = tuple[int, list[str]]
"""The line that a row starts on, and its cells."""

VALUE = re.compile(r"[-+(]?[$€£¥￥]? ?[-+.]?\d[-+\d.,:/' \xa0\u202feETZ年月日]*\)? ?[%€元万]?")
PERIOD = re.compile(r"(1[89]|2[01])\d\d(\D.*)?|\d\d?[-/.]\d\d?[-/.]\d+|\d+月|\d+-\d+")
BRACKETED = re.compile(r"[(\[].*[)\]]")
UNIT_WORDS = {match_key(unit) for unit in UNITS} | {"%", "s", "h", "unit", "units", "单位", "万元", "亿元"}
BODY_ROWS = 20
"""Rows that a header is compared with. A judgement: with more, a stray remark would hide a column of numbers."""


def filled(cells: list[str]) -> list[int]:
    return [position for position, cell in enumerate(cells) if cell.strip()]


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return bool(VALUE.fullmatch(cell.strip()))


def find_header(head: list[Row], intake: Intake) -> tuple[list[str], int]:
    """The columns' names as typed, and the position in `head` at which the data start."""
    setting = intake.source.header
    positions = [at for at, (line, cells) in enumerate(head) if filled(cells) and line >= (setting or 0)]
    rows = [head[at][1] for at in positions]
    if not rows:
        raise intake.refuse(f"has nothing on line {setting} or below. Check data.header." if setting else "is empty.")
    if setting == 0:
        return [""] * max(map(len, rows)), 0
    first = 0 if setting else _count_titles(rows, [b - a > 1 for a, b in pairwise(positions)])
    header = rows[first]
    body = rows[first + 1 : first + 1 + BODY_ROWS]
    intake.form["header"] = line = head[positions[first]][0]
    titles = sum(1 for _, cells in head[: positions[first]] if filled(cells))
    intake.note("a title or a remark above the header, left out", titles)
    if not (setting or intake.new_rows) and _is_data(header, body):
        raise intake.refuse(
            f"seems to have no header: line {line} holds values ({shorten(', '.join(header))}). Set data.header to"
            " the line that names the columns, or to 0 if there is none."
        )
    if len(body) > 1 and _is_second_line(header, body[0], body[1:], intake.new_rows):
        intake.note("units or further names under the header, not read as data")
        return _joined(header, body[0]), positions[first + 1] + 1
    if _lacks_row_name(header, body):
        header = ["", *header]
    return header, positions[first] + 1


def _count_titles(rows: list[list[str]], before_empty: list[bool]) -> int:
    """How many of these filled rows stand above the header. `before_empty` marks those above an empty row."""
    occupied = [filled(cells) for cells in rows]
    uses = Counter(position for row in occupied for position in row)
    used = sorted(position for position, times in uses.items() if times > 1) or sorted(uses)
    widest = max(map(len, occupied))
    width = min(len(used), widest)
    for at, cells in enumerate(rows[:-1]):
        size = len(occupied[at])
        if cells[0].startswith("# ") and (len(cells) != len(rows[-1]) or rows[at + 1][0].startswith("# ")):
            continue
        if size >= max(width, 2) or occupied[at] == used[1:] or widest == 1:
            return at
        if size > 1 and not _is_remark(rows[at:], before_empty[at], width):
            return at
    return len(rows) - 1 if len(occupied[-1]) > len(occupied[0]) else 0


def _is_remark(rows: list[list[str]], before_empty: bool, width: int) -> bool:
    """Whether the first row, which fills some columns, is a remark rather than a header that lacks names."""
    cells = rows[0]
    occupied = filled(cells)
    fuller = next((at for at, row in enumerate(rows) if len(filled(row)) > len(occupied)), None)
    if fuller is None:
        return False
    below = [rows[fuller][position] for position in filled(rows[fuller])]
    repeats = len(set(below)) < len(below) or rows[fuller][occupied[0] : occupied[0] + 1] == [cells[occupied[0]]]
    if fuller == 1 and repeats and not before_empty and not _holds_values(below):
        return False  # it names groups of columns
    if len(occupied) <= width / 2:
        return True
    stands_apart = before_empty or _holds_values(cells) or cells[occupied[0]].rstrip().endswith((":", "："))
    heads_values = len(below) >= width and bool(_value_columns(rows[fuller + 1 :]))
    return not _holds_values(below) and not any(map(_is_unit, map(match_key, below))) and (stands_apart or heads_values)


def _holds_values(cells: list[str]) -> bool:
    return any(is_value(cell) and not PERIOD.fullmatch(cell.strip()) for cell in cells)


def _value_columns(body: list[list[str]]) -> list[int]:
    """The positions at which these rows hold numbers or dates."""
    columns = zip_longest(*body[:BODY_ROWS], fillvalue="")
    present = ([cell for cell in column if cell.strip().lower() not in MISSING_VALUES] for column in columns)
    return [position for position, cells in enumerate(present) if cells and all(map(is_value, cells))]


def _is_data(header: list[str], body: list[list[str]]) -> bool:
    """Whether the first row is like the others. Years, dates or a rising scale across the top are names."""
    values = [header[at].strip() for at in _value_columns(body) if at < len(header) and header[at].strip()]
    if not values or not all(map(is_value, values)):
        return False
    words = [position for position in filled(header) if not is_value(header[position])]
    if any(header[position] in row[position : position + 1] for position in words for row in body):
        return True
    if all(re.fullmatch(r"(1[89]|2[01])\d\d", value) for value in values) or values == ["0"]:
        return False
    return len(values) < 2 or not (all(map(PERIOD.fullmatch, values)) or _is_scale(values))


def _is_scale(values: list[str]) -> bool:
    """0, 1, 2 as pandas numbers columns, or many rising or falling numbers, such as wavelengths."""
    if not all(re.fullmatch(r"-?\d+(\.\d+)?(e0)?", value) for value in values):
        return False
    steps = {float(b) - float(a) for a, b in pairwise(values)}
    is_even = steps == {1} or (len(steps) == 1 and len(values) > 2)
    return (is_even or len(values) > 5) and (min(steps) > 0 or max(steps) < 0)


def _is_second_line(header: list[str], cells: list[str], body: list[list[str]], new_rows: bool) -> bool:
    """Units, or names again, where the rows below have numbers.

    A new row is kept though it is unreadable, so there it takes three different words to tell names.
    """
    if any(map(is_value, cells)):
        return False
    columns = set(_value_columns(body))
    words = {at: match_key(cells[at]) for at in filled(cells) if match_key(cells[at]) not in MISSING_VALUES}
    above_values = [word for position, word in words.items() if position in columns]
    if not above_values:
        return False
    if all(map(_is_unit, above_values)):
        return True
    recurs = any(cells[at] in row[at : at + 1] for at in words for row in body)
    is_grouped = len(filled(header)) < len(filled(cells))
    is_translated = len(set(above_values)) > (2 if new_rows else 1)
    return not recurs and len(above_values) == len(columns) and (is_grouped or is_translated)


def _is_unit(word: str) -> bool:
    return word in UNIT_WORDS or bool(BRACKETED.fullmatch(word))


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Where the upper line names groups of columns, each name is the group's and the column's own."""
    pairs = [(tidy(above), tidy(below)) for above, below in zip_longest(upper, lower, fillvalue="")]
    if all(above or not below for above, below in pairs) and len(set(upper)) == len(upper):
        return upper
    names = []
    group = ""
    for above, below in pairs:
        if above or not below:
            group = above
        names.append(group if below == group else f"{group} {below}")
    return names


def _lacks_row_name(header: list[str], body: list[list[str]]) -> bool:
    """R's write.table gives each row a name, but gives the header none for them."""
    if len(body) < 2 or any(len(row) != len(header) + 1 for row in body) or not any(row[-1].strip() for row in body):
        return False
    is_numbered = all(row[0] == str(number) for number, row in enumerate(body, 1))
    return is_numbered and not re.search(r"(?i)id|no|nr|index|row|号|^$", header[0])
