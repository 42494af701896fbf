"""Text as lines or as a whole, within limits. A packed file's size is not known until it has been read."""

import io
from collections.abc import Iterator
from itertools import chain, repeat
from typing import TextIO

from stagebook.language import N_
from stagebook.table.intake import BLOCK, Intake

MAX_LINE = 20_000_000
"""In characters. A memory budget, with room for the longest cell and the rest of its row."""
MOST_EMPTY_LINES = 1_500_000
"""Beyond two for each filled line. A time budget, above the 1,048,576 rows that a sheet may be saved with."""
FIRST_BLOCK = 1 << 15
"""In characters. Blocks start small, since those that hold a table's first rows are read row by row."""
PIECE = 1 << 16
"""Characters that are decoded or encoded at once. Each copy of a longer text takes fresh memory, which is slow."""
EMPTY = ' \t\r\n,;|"'
MEMORY_PER_BYTE = {"text": 7, "json": 2, "tree": 15}
"""Measured peaks while reading, for delimited text, JSON Lines, and formats that are parsed whole."""


class Lines:
    """The lines with their ends, as iterating over `text` gives them, after the `done` that have been read."""

    def __init__(self, text: TextIO, intake: Intake, memory_per_byte: float, *, done: int = 0) -> None:
        self.count = done
        """The lines up to the end of the block that is being read."""
        self._text, self._intake, self._memory_per_byte = text, intake, memory_per_byte
        self._ahead: list[str] = []
        self._size = self._empty = 0

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(iter(self._next_block, []))

    def ahead(self, size: int) -> list[str]:
        """The pieces of the next block: whole lines of about `size` characters, still to be read or skipped."""
        if not self._ahead:
            pieces = [self._text.read(min(PIECE, size - start)) for start in range(0, size, PIECE)]
            self._ahead = [*pieces, self._text.readline(MAX_LINE + 1)]
        return self._ahead

    def skip(self, lines: int) -> None:
        """Pass over the block ahead, which has this many lines."""
        self.count += lines
        self._size += sum(map(len, self._ahead))
        self._ahead = []
        self._intake.check_memory(self._size * self._memory_per_byte)

    def _next_block(self) -> list[str]:
        block = "".join(self.ahead(min(BLOCK, max(FIRST_BLOCK, self._size))))
        lines = io.StringIO(block, newline="").readlines()
        count = self.count + len(lines)
        if lines and len(lines[-1]) > MAX_LINE:
            raise self._intake.refuse(
                N_(
                    "{source} has more than {max_line:,} characters on line {count}, which is the limit. Write each "
                    "row on a line of its own."
                ),
                max_line=MAX_LINE,
                count=count,
            )
        self._empty += list(map(str.lstrip, lines, repeat(EMPTY))).count("")
        if self._empty > MOST_EMPTY_LINES + 2 * (count - self._empty):
            raise self._intake.refuse(
                N_("{source} has more than {most_empty_lines:,} empty lines, which is the limit. Delete them."),
                most_empty_lines=MOST_EMPTY_LINES,
            )
        self.skip(len(lines))
        return lines


def whole_text(text: TextIO, intake: Intake) -> str:
    """For a format that is parsed whole."""
    blocks = []
    size = 0
    while block := text.read(BLOCK):
        blocks.append(block)
        size += len(block)
        intake.check_memory(size * MEMORY_PER_BYTE["tree"], streams=False)
    return "".join(blocks)
