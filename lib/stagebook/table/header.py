"""Find the row that names the columns, among titles, remarks and units."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from stagebook.language import N_
from stagebook.table.intake import HABIT, Intake
from stagebook.table.levels import SURVEY_MONKEY, find_levels, join_levels
from stagebook.table.names import match_key, match_names, unnamed
from stagebook.table.rows import (
    Block,
    Column,
    Row,
    filled,
    first_table,
    holds_amounts,
    is_period,
    is_present,
    is_value,
    shape,
)
from stagebook.table.units import UNITS

BRACKETED = re.compile(r"[(\[].*[)\]]")
UNIT_WORDS = {match_key(unit) for unit in UNITS} | {"%", "s", "h", "unit", "units", "单位", "万元", "亿元"}
QUALTRICS = re.compile(r"""\{['"]ImportId['"]""")
TITLE = N_("a title or a remark above the header, left out")
FURTHER = N_("units or further names under the header, not read as data")
PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?(e0)?")
LONG_SCALE = 6
"""A judgement: this many numbers in order, unlike those under them, are names."""
LABELLED = re.compile(r"^(unit|date|period|单位|日期|时间)s? ?[:：]", re.IGNORECASE)
FURTHER_LINES = 2
"""The most rows of a header under its first. A judgement: a group, a name and a unit make three."""
BODY_CELLS = 20_000
"""A time budget for the rows that a header is compared with."""
FEWEST_BODY_ROWS = 20
"""However wide the table."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    """As typed, and all empty if the table has no header."""
    start: int
    """The position among the rows at which the data start."""
    lines: tuple[list[str], ...] = ()
    """The rows that the names were made from."""
    titles: tuple[list[str], ...] = ()
    next_table: int | None = None
    """The line of a wider table's header further down, if one was seen."""


def find_header(head: list[Row], setting: int | None, intake: Intake) -> Header:
    """`setting` is the line that names the columns, or 0 for none, if that is known."""
    first = head[0][1] if head else []
    is_even = len(head) > 1 and all(len(cells) == len(first) for _, cells in head) and holds_amounts(head[1][1])
    if is_even and setting is None and intake.habits.headers[tuple(first)] >= HABIT:
        intake.form["header"] = head[0][0]
        return Header(join_levels([first]), 1, (first,))
    header = _search(head, setting, intake)
    intake.habits.headers[tuple(first)] += is_even and header.start == 1 and header.next_table is None
    return header


def _search(head: list[Row], setting: int | None, intake: Intake) -> Header:
    positions = [at for at, (line, cells) in enumerate(head) if filled(cells) and line >= (setting or 0)]
    rows = [head[at][1] for at in positions]
    if not rows and setting and any(filled(cells) for _, cells in head):
        raise intake.refuse(N_("{source} has nothing on line {setting} or below. Check data.header."), setting=setting)
    if not rows:
        raise intake.empty()
    if setting == 0:
        return Header([""] * max(map(len, rows)), 0)
    if (levels := find_levels(rows)) and not (setting and levels[0]):
        first, last, names = levels
        intake.form["header"] = head[positions[first]][0]
        intake.note(FURTHER, last - first)
        intake.leave_out(TITLE, sum(bool(filled(cells)) for _, cells in head[: positions[first]]))
        return Header(names, positions[last] + 1, tuple(rows[first : last + 1]), tuple(rows[:first]))
    before_empty = [b - a > 1 for a, b in pairwise(positions)]
    first = 0 if setting else _count_titles(rows, before_empty)
    end, next_table = len(rows), None
    above = first_table([cells for _, cells in head[: positions[first]]], in_doubt=True)
    if above is not None and not (setting or holds_amounts(rows[first]) or _ends_remarks(rows, first)):
        first, end, next_table = positions.index(above), first, head[positions[first]][0]
    header, line = rows[first], head[positions[first]][0]
    body = _first_rows(header, rows[first + 1 : end])
    further = _count_further_lines(header, body, intake.new_rows)
    if not (setting or further) and _is_data(header, Block(body), line, intake):
        while first and not before_empty[first - 1] and _is_sparse_data(rows[first - 1], header, Block(body)):
            first -= 1
        names, start = [""] * max(map(len, [header, *body])), positions[first]
        intake.form["header"] = 0
        intake.note(
            N_("numbered, as the table has no header (data.header: 1 takes its first line)"), len(names), "column"
        )
    else:
        named = [header, *(cells for cells in body[:further] if not QUALTRICS.match(cells[0]))]
        names = join_levels(named)
        start = positions[first + further] + 1
        if _has_row_names(names, body[further:], intake):
            names = ["", *names]
        intake.form["header"] = line
        intake.note(FURTHER, further)
    titles = tuple(cells for _, cells in head[: positions[first]] if filled(cells))
    intake.leave_out(TITLE, len(titles))
    lines = tuple(cells for _, cells in head[positions[first] : start] if filled(cells))
    return Header(names, start, lines, titles, next_table)


def _first_rows(header: list[str], rows: list[list[str]]) -> list[list[str]]:
    """The rows that a header is compared with. They end where another table may start."""
    rows = rows[: max(FEWEST_BODY_ROWS, BODY_CELLS // len(header))]
    others = [cells for cells in rows if cells != header]
    if len(header) > 1 and 2 * len(others) > len(rows) and not Block(others).recurring(header):
        rows = others  # joined files repeat the header
    for at in range(FURTHER_LINES, len(rows)):
        stops_amounts = holds_amounts(rows[at - 1]) and not holds_amounts(rows[at])
        if stops_amounts and len(filled(rows[at])) > 1 and Block(rows[at - 2 : at]).misfits(rows[at]):
            return rows[:at]
    return rows


def _count_titles(rows: list[list[str]], before_empty: list[bool]) -> int:
    """How many of these filled rows stand above the header. `before_empty` marks those above an empty row."""
    occupied = [filled(cells) for cells in rows]
    uses = Counter(position for row in occupied for position in row)
    used = sorted(position for position, times in uses.items() if times > 1) or sorted(uses)
    widest = max(map(len, occupied))
    width = min(len(used), widest)
    full = next(at for at, row in enumerate(occupied) if len(row) >= width)
    if _ends_remarks(rows, full):
        return full
    for at, cells in enumerate(rows[:-1]):
        size = len(occupied[at])
        if cells[0].startswith("# ") and (len(cells) != len(rows[-1]) or rows[at + 1][0].startswith("# ")):
            continue
        if size > 1 and _is_cut_title(rows[at:], before_empty[at]):
            continue
        if size >= max(width, 2) or occupied[at] == used[1:] or widest == 1:
            return at
        if size > 1 and not _is_remark(rows[at:], before_empty[at], width):
            return at
    return len(rows) - 1 if len(occupied[-1]) > len(occupied[0]) else 0


def _ends_remarks(rows: list[list[str]], at: int) -> bool:
    """Whether this row names every column, under more rows of scattered words than a header can have."""
    names, above = rows[at], [cells for cells in rows[:at] if len(filled(cells)) > 1]
    if len(above) <= FURTHER_LINES or len(set(names)) < len(names) or any(map(holds_amounts, above)):
        return False
    body = Block(rows[at + 1 : at + 1 + FEWEST_BODY_ROWS])
    is_scattered = len({tuple(filled(cells)) for cells in above}) == len(above) and not Block(above).recurring(names)
    return is_scattered and body.is_named_by(names) and not _are_units(names, body)


def _is_cut_title(rows: list[list[str]], before_empty: bool) -> bool:
    """Whether the first row is a line that its commas cut up: it does not fit the table, and a row below names it."""
    title = rows[0]
    ends = [filled(cells)[-1] for cells in rows[:FEWEST_BODY_ROWS]]
    usual = Counter(ends[1:]).most_common(1)[0][0]
    at = ends.index(usual, 1)
    names, body = rows[at], Block(rows[at + 1 : at + 1 + FEWEST_BODY_ROWS])
    is_wider = ends[0] > max(ends[at:])
    is_prose = title[ends[0]].startswith(" ") and not names[usual].startswith(" ")
    states_facts = holds_amounts(title) or any(LABELLED.search(cell) for cell in title)
    if not (is_wider or is_prose or before_empty or states_facts) or _are_units(names, body):
        return False
    is_complete = all(is_present(cell) for cell, column in zip(names, body.columns, strict=False) if column.is_full)
    if body.is_named_by(names):
        return is_complete and bool(body.misfits(names) or is_wider) and not body.recurring(title)
    is_apart = len(title) != len(names) and (is_prose or before_empty)
    return (
        is_complete and is_apart and bool(body.strangers(names)) and not (body.recurring(names) or holds_amounts(names))
    )


def _is_remark(rows: list[list[str]], before_empty: bool, width: int) -> bool:
    """Whether the first row, which fills some columns, is a remark rather than a header that lacks names."""
    cells = rows[0]
    occupied = filled(cells)
    fuller = next((at for at, row in enumerate(rows) if len(filled(row)) > len(occupied)), None)
    if fuller is None:
        return False
    is_labelled = holds_amounts(cells) or cells[occupied[0]].rstrip().endswith((":", "："))
    if not (before_empty or holds_amounts(rows[1])):
        lower = [rows[1][position] for position in filled(rows[1])]
        repeats = len(set(lower)) < len(lower) or rows[1][occupied[0] : occupied[0] + 1] == [cells[occupied[0]]]
        interlocks = len(lower) > 1 and not is_labelled and bool(set(occupied) - set(filled(rows[1])))
        if (fuller == 1 and repeats) or (interlocks and _fills_groups(cells, rows[1])):
            return False  # it names groups of columns
    under = [rows[1][position] for position in occupied if position < len(rows[1])]
    if len(occupied) > 2 and not (before_empty or is_labelled) and sum(holds_amounts([cell]) for cell in under) > 2:
        return False  # it names its own columns, and something else stands beside them
    if len(occupied) <= width / 2:
        return True
    below = rows[fuller]
    body = Block(rows[fuller + 1 : fuller + 1 + FEWEST_BODY_ROWS])
    heads_values = len(filled(below)) >= width and bool(body.misfits(below))
    is_names = not holds_amounts(below) and not any(_is_unit(cell) for cell in below if cell)
    return is_names and (before_empty or is_labelled or heads_values)


def _is_data(first: list[str], body: Block, line: int, intake: Intake) -> bool:
    """Whether the first row is like those under it. Each column votes, and a close vote is refused."""
    if intake.new_rows:
        return _is_first_new_row(first, body, intake.expected)
    if 2 * len(match_names(intake.expected, first)) > len(first):
        return False
    pairs = body.beside(first)
    values = [(cell, column) for cell, column in pairs if column.holds_values and is_value(cell)]
    alike = sum(column.has_shape(cell) for cell, column in values)
    recurring, misfits = body.recurring(first), body.misfits(first)
    steps = _steps([cell for cell, _ in values])
    is_ordered = not steps or min(steps) > 0 or max(steps) < 0
    if values and not recurring and (_are_numeric_names(values, alike) or not body.has_values_like(first)):
        return False
    codes = [
        cell for cell, column in pairs if not column.holds_values and "9" in shape(cell) and column.has_shape(cell)
    ]
    ayes = (alike if is_ordered else len(values)) + len(recurring) + len({*codes} - {*recurring})
    noes = (len(values) - alike if is_ordered else 0) + len({*body.strangers(first)} - {*codes}) + len(misfits)
    if not (values or recurring) or (ayes <= noes and (misfits or not values)) or (misfits and not values):
        return False
    if ayes > 2 * noes and (values or ayes > 1 or len(first) == 1):
        return True
    raise intake.refuse(
        N_(
            "{source} may have no header: line {line} looks partly like the rows under it. Set data.header to the "
            "line that names the columns, or to 0 if there is none."
        ),
        line=line,
    )


def _steps(cells: list[str]) -> set[float]:
    return {b - a for a, b in pairwise(float(cell) for cell in cells if PLAIN_NUMBER.fullmatch(cell))}


def _are_numeric_names(values: list[tuple[str, Column]], alike: int) -> bool:
    """0, 1, 2 as pandas numbers columns, years in a row, a scale such as wavelengths, or bands such as 65+."""
    cells = [cell for cell, _ in values]
    if len(cells) == 1:
        return cells == ["0"]
    if not all(map(PLAIN_NUMBER.fullmatch, cells)):
        return all(_signs(cell) - _signs("".join(column.present)) for cell, column in values)
    steps = _steps(cells)
    if steps == {1} and (cells[0] in ("0", "1") or is_period(cells[0])):
        return True
    is_even = len(steps) == 1 and len(cells) > 2
    return (min(steps) > 0 or max(steps) < 0) and (is_even or len(cells) >= max(LONG_SCALE, 2 * alike + 1))


def _signs(text: str) -> set[str]:
    return set(text.lstrip("-")) - set("0123456789.,e")


def _is_first_new_row(first: list[str], body: Block, expected: tuple[str, ...]) -> bool:
    """New rows have no header if the model's table had none, unless their first row plainly holds names."""
    numbered = {unnamed(position) for position in range(len(first))}
    if not expected or not numbered.issuperset(expected) or numbered & set(map(match_key, first)):
        return False
    return not (body.is_named_by(first) and len(set(body.misfits(first))) > 1)


def _is_sparse_data(cells: list[str], first: list[str], body: Block) -> bool:
    """Whether a row above the first full one is data with gaps, and no title."""
    pairs = body.beside(cells)
    is_alike = all(column.has(cell) or column.has_shape(cell) for cell, column in pairs)
    is_fitting = len(pairs) > 1 and body.has_values_like(cells) and not body.misfits(cells)
    return len(cells) == len(first) and (is_alike or is_fitting)


def _count_further_lines(header: list[str], rows: list[list[str]], new_rows: bool) -> int:
    """How many rows under the header's first belong to it."""
    for at, cells in enumerate(rows[:FURTHER_LINES]):
        if QUALTRICS.match(cells[0]):
            return at + 1
    for further in range(min(FURTHER_LINES, len(rows) - 2), 0, -1):
        body = Block(rows[further:])
        if all(_is_further_line(upper, lower, body, new_rows) for upper, lower in pairwise([header, *rows[:further]])):
            return further
    return 0


def _is_further_line(upper: list[str], cells: list[str], body: Block, new_rows: bool) -> bool:
    """Units, or names again: a row that has nothing of the data's, and words that the data would not have.

    A new row is kept though it is unreadable, so there it takes three different words to tell names.
    """
    if body.has_values_like(cells):
        return False
    if _are_units(cells, body) or (SURVEY_MONKEY & set(cells) and not cells[0].strip()):
        return True
    if body.recurring(cells):
        return False
    misfits = body.misfits(cells)
    restates = match_key(cells[0]).replace(" ", "") == match_key(upper[0]).replace(" ", "") != ""
    if restates and cells != upper and (misfits or body.strangers(cells)) and not body.columns[0].has(cells[0]):
        return True
    if _fills_groups(upper, cells):
        is_odd = misfits or body.strangers(cells) or any(column.is_ticked(cell) for cell, column in body.beside(cells))
        lacks_key = any(column.is_full and not cell for cell, column in zip(cells, body.columns, strict=False))
        return body.is_named_by(cells) or bool(is_odd and lacks_key)
    above_values = sum(column.holds_values for column in body.columns)
    is_wider = len(filled(upper)) < len(filled(cells))
    return 0 < len(misfits) == above_values and (is_wider or len(set(misfits)) > (2 if new_rows else 1))


def _fills_groups(upper: list[str], lower: list[str]) -> bool:
    """Whether the lower row has a name where the upper one leaves a gap after a name, or repeats it."""
    names = [name.strip() for name in upper]
    start = filled(upper)[0]
    return any(names[at] in ("", names[at - 1]) for at in filled(lower) if start < at < len(names))


def _are_units(cells: list[str], body: Block) -> bool:
    words = [cell for cell, column in body.beside(cells) if column.holds_values]
    return bool(words) and all(map(_is_unit, words))


def _is_unit(cell: str) -> bool:
    return match_key(cell) in UNIT_WORDS or bool(BRACKETED.fullmatch(match_key(cell)))


def _has_row_names(header: list[str], body: list[list[str]], intake: Intake) -> bool:
    """R's write.table gives each row a name, but gives the header none for them.

    Only its habits tell that from a surplus last value: it quotes the rows' numbers and no other numbers, or else it
    writes them between spaces or tabs. Between spaces, the names may be quoted words, or the header start with a space.
    """
    if len(body) < 2 or any(len(row) != len(header) + 1 for row in body) or not any(row[-1].strip() for row in body):
        return False
    typed = [line for line in intake.opening if line.strip()][1:]
    if all(re.match(r'"\d+"', line) for line in typed) and typed:
        numbers = [cell for cell in body[0][1:] if is_value(cell)]
        return not numbers or any(f'"{cell}"' not in typed[0][1:] for cell in numbers)
    if intake.form.get("separator") == " " and len({row[0] for row in body}) == len(body):
        starts, top = {line[0] for line in typed}, next(line[0] for line in intake.opening if line.strip())
        if starts == {top} == {'"'} or (top == " " and top not in starts):
            return True
    is_numbered = all(row[0] == str(number) for number, row in enumerate(body, 1))
    is_spaced = intake.form.get("separator") in (" ", "\t")
    varies = len({row[-1] for row in body}) > 1
    return is_numbered and is_spaced and varies and not re.search(r"(?i)id|no|nr|index|row|号|^$", header[0])
