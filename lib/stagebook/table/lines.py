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
EMPTY = ' \t\r\n,;|"'
MEMORY_PER_BYTE = {"text": 7, "json": 2, "tree": 15}
"""Measured peaks while reading, for delimited text, JSON Lines, and formats that are parsed whole."""


def text_lines(text: TextIO, intake: Intake, memory_per_byte: float, *, done: int = 0) -> Iterator[str]:
    """The lines with their ends, as iterating over `text` gives them, after the `done` that have been read."""
    return chain.from_iterable(_blocks_of_lines(text, intake, memory_per_byte, done))


def _blocks_of_lines(text: TextIO, intake: Intake, memory_per_byte: float, count: int) -> Iterator[list[str]]:
    size = empty = 0
    while block := text.read(BLOCK):
        lines = io.StringIO(block + text.readline(MAX_LINE + 1), newline="").readlines()
        count += len(lines)
        if len(lines[-1]) > MAX_LINE:
            raise intake.refuse(
                N_(
                    "{source} has more than {max_line:,} characters on line {count}, which is the limit. Write each "
                    "row on a line of its own."
                ),
                max_line=MAX_LINE,
                count=count,
            )
        empty += list(map(str.lstrip, lines, repeat(EMPTY))).count("")
        if empty > MOST_EMPTY_LINES + 2 * (count - empty):
            raise intake.refuse(
                N_("{source} has more than {most_empty_lines:,} empty lines, which is the limit. Delete them."),
                most_empty_lines=MOST_EMPTY_LINES,
            )
        size += sum(map(len, lines))
        intake.check_memory(size * memory_per_byte)
        yield lines


def whole_text(text: TextIO, intake: Intake) -> str:
    """For a format that is parsed whole."""
    blocks = []
    size = 0
    while block := text.read(BLOCK):
        blocks.append(block)
        size += len(block)
        intake.check_memory(size * MEMORY_PER_BYTE["tree"], streams=False)
    return "".join(blocks)
