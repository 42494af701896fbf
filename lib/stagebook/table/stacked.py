"""Tell where a table ends and another starts under it."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice, tee

import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.cells import TEXT, as_numpy
from stagebook.table.header import TITLE, Header
from stagebook.table.intake import Intake
from stagebook.table.names import match_key
from stagebook.table.rows import NOTE, Block, Column, Row, are_amounts, filled, holds_amounts, is_value
from stagebook.table.runs import each_has

NEAR_ROWS = 20
"""The rows above and below that a possible header is compared with. A time budget."""
ROWS_PER_LOOK = 100
"""Another: once this many rows have been compared so, at most one row in this many is."""
PAGE_NUMBER = re.compile(r"\b(page|seite) \d|第 ?\d+ ?页|continued|续表")


class Section:
    """The rows of one table. Once they have run out, `rest` has the rows of any tables under it."""

    def __init__(self, rows: Iterator[Row], header: Header, intake: Intake) -> None:
        self.next_line: int | None = None
        """The line of the next table's header."""
        self.rest = tee(rows, 1)[0]  # a tee can be forked, to look ahead
        self._header, self._intake = header, intake
        self._looks = 0
        left = self._left = next(iter(filled(header.names)), 0)
        self._name = header.lines[0][left] if header.lines and left < len(header.lines[0]) else None
        self._above: deque[list[str]] = deque(maxlen=NEAR_ROWS)
        self._probe: int | None = None
        """The position of the first row's first number or date."""

    def passes(self, rows: pa.Table) -> bool:
        """Whether, among full rows that are not the header, each would go unlooked at, or be let off for an amount."""
        if not self._above:
            return False
        is_odd = pc.equal(rows.column(self._left), pa.scalar(self._name, TEXT)).fill_null(False)
        if self._probe is not None:
            cells = rows.column(self._probe)
            is_odd = pc.or_(is_odd, pc.or_(pc.equal(cells, ""), pc.greater_equal(cells, ":")))
        return each_has(rows, lambda cells, _: are_amounts(cells), as_numpy(is_odd))

    def __iter__(self) -> Iterator[Row]:
        """A row is looked at only if it stands apart, is out of shape, starts like the header or lacks a number."""
        header = self._header
        width, next_table = len(header.names), header.next_table
        left, name, above = self._left, self._name, self._above
        between: list[Row] = []  # empty rows and lone cells, which may be the next table's titles
        probe = None
        for row in self.rest:
            line, cells = row
            if len(cells) < 2 or (not (cells[0] and cells[1]) and len(cells) - cells.count("") < 2):
                between.append(row)
                if len(between) > NEAR_ROWS:
                    yield between.pop(0)
                continue
            if not above:
                probe = self._probe = next((at for at in filled(cells) if at < width and is_value(cells[at])), None)
                above.append(cells)
            elif not (
                between
                or len(cells) != width
                or cells[left] == name
                or line == next_table
                or (probe is not None and not "" < cells[probe] < ":")  # letters sort after digits
            ):
                above.append(cells)
            else:
                is_again = cells in header.lines
                if self._has_new_title(between) if is_again else self._starts_table(row, above, bool(between)):
                    own = next((at for at, (_, lone) in enumerate(between) if not filled(lone)), 0)
                    self.rest = chain(between[own:], [row], self.rest)
                    self.next_line = line
                    yield from between[:own]
                    return
                if is_again:
                    between = self._without_titles(between)
                else:
                    above.append(cells)
            if between:
                yield from between
                between = []
            yield row
        yield from between

    def _has_new_title(self, between: list[Row]) -> bool:
        """The same header under another title starts another table, and under the same one only another page."""
        known = set(map(_text, self._header.titles))
        titles = [text for _, cells in between if (text := _text(cells)) and text not in known]
        return any(not (NOTE.match(text) or PAGE_NUMBER.search(text)) for text in titles)

    def _without_titles(self, between: list[Row]) -> list[Row]:
        empty = [row for row in between if not filled(row[1])]
        self._intake.leave_out(TITLE, len(between) - len(empty))
        return empty

    def _starts_table(self, row: Row, earlier: deque[list[str]], is_apart: bool) -> bool:
        """Whether the row has nothing in common with the rows above, and words where names would be."""
        line, cells = row
        names = self._header.names
        if line == self._header.next_table:
            return True
        is_narrower = is_apart and len(cells) < min(map(len, earlier)) and not self._intake.new_rows
        if (holds_amounts(cells) and not is_narrower) or self._looks > ROWS_PER_LOOK + line / ROWS_PER_LOOK:
            return False
        self._looks += 1
        above = Block(earlier)
        below = Block(lower for _, lower in islice(tee(self.rest)[1], NEAR_ROWS) if len(filled(lower)) > 1)
        if not below.rows or len(filled(cells)) < 2 or NOTE.match(_text(cells)):
            return False
        if above.recurring(cells) or below.recurring(cells) or _is_code(cells[0], above.columns[0]):
            return False
        if above.has_values_like(cells):
            return is_narrower and all(len(lower) == len(cells) for lower in below.rows)
        misfits = set(above.misfits(cells))
        if self._intake.new_rows:  # an unreadable row is kept
            return len(misfits) > 2 and is_apart
        has_same_name = any(
            cell == name and not column.has(cell)
            for cell, name, column in zip(cells, names, above.columns, strict=False)
            if name and column.is_full
        )
        if has_same_name or len(misfits) > (0 if is_apart else 1):
            return True
        if not is_apart:
            return False
        is_other_width = filled(cells)[-1] != max(filled(names), default=len(names) - 1)
        if below.is_named_by(cells) and (below.misfits(cells) or holds_amounts(below.rows[0])):
            return True
        return bool(below.strangers(cells)) and (is_other_width or bool(above.strangers(cells)))


def _is_code(cell: str, column: Column) -> bool:
    """Whether it has digits and the one length of the column's cells, as 0P000 has under 08006."""
    return any(map(str.isdigit, cell)) and set(map(len, column.cells)) == {len(cell)} and not is_value(cell)


def _text(cells: list[str]) -> str:
    return match_key(" ".join(cells))
