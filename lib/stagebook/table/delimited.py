"""Rows of delimited text: CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any, TextIO

from stagebook.language import N_
from stagebook.table.columnar import as_columns
from stagebook.table.intake import Intake
from stagebook.table.lines import MEMORY_PER_BYTE, Lines
from stagebook.table.rows import Block, Row, is_value
from stagebook.table.runs import Screen

SEPARATORS = "\t;|,，"
"""Of those that fit equally well the first wins, because a comma is the likeliest to be part of a value."""
NO_SEPARATOR = "\x1f"
MAX_CELL = 10_000_000
"""In characters. A memory budget, which stops an unclosed quotation mark from swallowing a large file."""
HEAD_LINES = 100
"""Lines that the separator is told from. A judgement: enough to outnumber the titles above a table."""
HEAD_CHARACTERS = 2_000_000
"""A time budget, which ends those lines early if they are very long."""
MOST_LINES_AROUND = 20
"""A judgement: more lines without a separator than this are a column, and no titles or notes around a short table."""
CUT_VALUE = re.compile(r"\W*\d[\d.]*(,\d+|(,\d{2,3})+(\.\d+)?)\W*|.*, .*")
"""One number or phrase with commas in it."""
SPACED_SHARE = 0.8
"""A judgement: a space after this share of the separators is a habit, and after fewer it belongs to the values."""
FIRST_RUN, LONGEST_RUN, RUN_PER_COLUMN = 1 << 19, 1 << 22, 8000
"""Characters that are tried in bulk. Each try has a cost per column, but one odd row has all read row by row."""
SHORTEST_RUN = 1 << 15
"""Fewer are read sooner row by row."""
QUOTING: dict[str, dict[str, Any]] = {
    "doubled": {},
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}


def delimited_rows(text: TextIO, intake: Intake) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    source = intake.source
    blocks = Lines(text, intake, MEMORY_PER_BYTE["text"])
    rest = iter(blocks)
    head = intake.opening = [*islice(rest, source.header or 0), *_head(rest)]
    declared = re.fullmatch(r'"?sep=(.)"?[,;\r\n]*', head[0], re.IGNORECASE) if head else None
    if declared:
        head[0] = "\n"
    lines = [line[:HEAD_CHARACTERS] for line in head[max(0, (source.header or 0) - 1) :] if line.strip()]
    separator = source.separator or (declared[1] if declared else _find_separator(lines))
    intake.form["separator"] = separator
    is_spaced = separator == " " or _has_space_after(separator, lines)
    stream: Iterable[str] = chain(head, rest)
    if separator == " ":
        stream = (line.strip(" \r\n") + "\n" for line in stream)
    dialect = {"delimiter": separator or NO_SEPARATOR, "skipinitialspace": is_spaced, **QUOTING[source.quotes]}
    reader = csv.reader(stream, strict=True, **dialect)
    line = 1
    widest = blank = lacking = skipped = 0
    try:
        for before, cells in enumerate(reader):
            if len(cells) != widest or not cells:
                rows = before + skipped - blank
                if cells:
                    lacking += max(widest - len(cells), rows * (len(cells) - widest))
                    widest = max(widest, len(cells))
                    intake.check_shape(rows + 1, widest, (rows + 1) * widest - lacking)
                else:
                    blank += 1
            yield line, cells
            line = reader.line_num + skipped + 1
            if line > blocks.count and intake.screen and len(intake.screen.names) == widest:
                yield from _plain_rows(blocks, intake.screen, dialect)
                skipped += blocks.count + 1 - line
                line = blocks.count + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise intake.refuse(
                N_(
                    "{source} has a value of more than {max_cell:,} characters, which is the limit, in the row that "
                    "starts on line {line}. Shorten it, or close the quotation mark that it starts with."
                ),
                max_cell=MAX_CELL,
                line=line,
            ) from error
        raise intake.refuse(
            N_(
                "{source} has a quotation mark that is not closed where its value ends, in the row that starts on "
                'line {line}. Write a quotation mark inside a value twice (""), or set data.quotes to backslash or '
                "none."
            ),
            line=line,
        ) from error


def _plain_rows(blocks: Lines, screen: Screen, dialect: dict[str, Any]) -> Iterator[Row]:
    """The next blocks, abridged, up to one that has any line but plain rows. That is left to be read row by row."""
    size = min(max(FIRST_RUN, RUN_PER_COLUMN * len(screen.names)), MAX_CELL * 4 // 5)
    most = max(size, LONGEST_RUN)
    while SHORTEST_RUN <= sum(map(len, pieces := blocks.ahead(size))) <= MAX_CELL:
        rows = as_columns(pieces, screen.names, dialect)
        if not (rows and (abridged := screen.abridged(rows))):
            return
        line = blocks.count + 1
        blocks.skip(len(rows))
        yield from ((line + position, cells) for position, cells in abridged)
        size = min(2 * size, most)


def _head(lines: Iterator[str]) -> Iterator[str]:
    size = 0
    for line in islice(lines, HEAD_LINES):
        yield line
        size += len(line)
        if size > HEAD_CHARACTERS:
            return


def _find_separator(lines: list[str]) -> str | None:
    """The one that cuts most lines into the same number of values, or None for a single column."""
    if not lines or (not re.search(f"[{SEPARATORS}]", lines[0]) and _is_one_number_a_line(lines[1:])):
        return " " if _is_spaced(lines) else None
    fits = {separator: _fit(lines, separator) for separator in SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator])
    share, _ = fits[best]
    if share > 0.5 or (share > 0 and (best in lines[0] or _holds_table(lines, best))):
        return best
    return " " if _is_spaced(lines) else None


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """The share of lines that have the usual number of values, and how few quotation marks are left astray."""
    if not any(separator in line for line in lines):
        return 0, 0
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0, 0
    usual = widths.most_common(1)[0][0]
    first = next(cells for cells in rows if len(cells) == usual)
    is_headless = len(rows[0]) == 1 and not any(mark in rows[0][0] for mark in "#:") and is_value(first[-1])
    is_headless &= usual == 2 or is_value(first[0])  # as where one column's 1,234,567 is cut up
    if separator == "，" and (len(widths) > 1 or len(rows[0]) != usual or 2 * widths[usual] <= len(rows)):
        return 0, 0  # it is far more often a comma in a sentence or a name
    share = (widths[usual] + widths.total()) / 2 / len(rows)
    if is_headless:
        share /= 2
    stray_quotes = sum('"' in cell for cells in rows for cell in cells)
    return share, -stray_quotes


def _holds_table(lines: list[str], separator: str) -> bool:
    """Whether the lines are titles, even rows and notes, and not one column whose values hold the separator."""
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    runs = [list(run) for width, run in groupby(rows, len) if width > 1]
    run = max(runs, key=len)
    lone = {cells[0].strip() for cells in rows if len(cells) == 1}
    if len(run) < 2 or len(rows) - len(run) > MOST_LINES_AROUND:
        return False
    if any(map(is_value, lone)) or not lone.isdisjoint(chain.from_iterable(run)):
        return False
    body = Block(run[1:])
    if body.is_named_by(run[0]):
        return True
    start = rows.index(run[0])
    if any(CUT_VALUE.fullmatch(line.strip()) for line in lines[start : start + 2]) and separator == ",":
        return False
    return len(run) > 2 or any(column.holds_values for column in body.columns)


def _is_one_number_a_line(lines: list[str]) -> bool:
    return all(re.fullmatch(r"[-+$]?[\d.]+(,\d+)?\s*", line) for line in lines)


def _is_spaced(lines: list[str]) -> bool:
    """Names and then numbers, set apart by spaces alone."""
    rows = list(csv.reader((line.strip() for line in lines), delimiter=" ", skipinitialspace=True))
    widths = {len(cells) for cells in rows[1:]}
    if len(widths) != 1 or len(rows[0]) < 2 or min(widths) - len(rows[0]) not in (0, 1):
        return False
    return any(all(map(is_value, column)) for column in list(zip(*rows[1:], strict=True))[1:])


def _has_space_after(separator: str | None, lines: list[str]) -> bool:
    """Whether a space after the separator is this file's habit, and so no part of the values."""
    if separator is None:
        return False
    bare = re.sub(r'"[^"]*"', '"', "".join(lines))
    followed = len(re.findall(rf"{re.escape(separator)}(?![\r\n])", bare))
    return f'{separator} "' in bare or bare.count(f"{separator} ") > SPACED_SHARE * followed
