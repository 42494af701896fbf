"""Fits a table to the page: each column's width, and where a table that is too wide continues below."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from bs4 import Tag
from PIL import ImageFont

from stagebook.site.word.pictures import OWN_FONTS
from stagebook.site.word.styles import CELL_MARGIN, TABLE_SIZE, TEXT_WIDTH

PADDING = 2 * CELL_MARGIN + 3
LONGEST_UNBROKEN, LEAST_FOR_PROSE = 11 * TABLE_SIZE, 9 * TABLE_SIZE
"""In points. A longer word may break. A cell of many words gets more room than its longest needs."""
MOST_SPANNED = 100
WIDE = re.compile("[\u2e80-\uffef“”]")
WORDS = re.compile(r"\S{1,6}(?<=[\u2e80-\uffef])|\S+")
"""Chinese has no spaces, and stays together up to six characters."""

Grid = list[list[Tag | None]]
"""A cell that spans several places stands in each."""


class Part(NamedTuple):
    grid: Grid
    widths: list[float]


def parts_of(table: Tag) -> Iterator[Part]:
    """Each further part repeats the first column."""
    grid = _grid(table)
    sizes = {at: _sizes(grid, at) for at in range(len(grid[0]) if grid else 0)}
    columns = [at for at, (_, most) in sizes.items() if most > PADDING] or list(sizes)
    groups = [columns[:1]]
    for at in columns[1:]:
        if len(groups[-1]) > 1 and sum(sizes[one][0] for one in [*groups[-1], at]) > TEXT_WIDTH:
            groups.append(columns[:1])
        groups[-1].append(at)
    for group in filter(None, groups):
        yield Part([[line[at] for at in group] for line in grid], _widths([sizes[at] for at in group]))


def _grid(table: Tag) -> Grid:
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    placed: dict[tuple[int, int], Tag] = {}
    for top, row in enumerate(rows):
        left = 0
        for cell in row.find_all(["th", "td"], recursive=False):
            while (top, left) in placed:
                left += 1
            down, across = (_span(cell, name) for name in ("rowspan", "colspan"))
            placed |= {(top + y, left + x): cell for y in range(down) for x in range(across)}
    width = 1 + max((left for _, left in placed), default=-1)
    return [[placed.get((top, left)) for left in range(width)] for top in range(len(rows))]


def _span(cell: Tag, name: str) -> int:
    typed = str(cell.get(name, ""))
    return min(max(int(typed), 1), MOST_SPANNED) if typed.isdecimal() else 1


def _sizes(grid: Grid, at: int) -> tuple[float, float]:
    """The least width that a column needs, and that at which no line of it wraps."""
    least = most = 0.0
    for cell in (cell for line in grid if (cell := line[at]) is not None and _span(cell, "colspan") == 1):
        is_bold = cell.name == "th" or bool(cell.find("strong"))
        for text in map(str.strip, _with_breaks(cell).split("\n")):
            whole = _length(text, is_bold)
            word = max((_length(word, is_bold) for word in WORDS.findall(text)), default=0)
            least = max(least, min(word, LONGEST_UNBROKEN), min(whole / 3, LEAST_FOR_PROSE), whole * ("█" in text))
            most = max(most, whole, LEAST_FOR_PROSE * bool(cell.find("img")))
    return PADDING + least, PADDING + most


@lru_cache(4096)
def _length(text: str, is_bold: bool) -> float:
    """In points, and in the widest font that a program may put in place of the document's."""
    others = WIDE.sub("", text)
    return TABLE_SIZE * (len(text) - len(others) + _font(is_bold).getlength(others) / 100)


@cache
def _font(is_bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(OWN_FONTS / ("DejaVuSans-Bold.ttf" if is_bold else "DejaVuSans.ttf"), 100)


def _with_breaks(cell: Tag) -> str:
    """An interval or a meaning stands on a line of its own."""
    pieces = (f"\n{text}" if text.parent and text.parent.name == "small" else text for text in cell.strings)
    return "".join(pieces)


def _widths(sizes: list[tuple[float, float]]) -> list[float]:
    """As a browser shares the room out: each gets its least, and the rest goes to those that would wrap."""
    least, most = (sum(ends) for ends in zip(*sizes, strict=True))
    if most <= TEXT_WIDTH:
        return [widest for _, widest in sizes]
    if least >= TEXT_WIDTH:
        return [narrowest * TEXT_WIDTH / least for narrowest, _ in sizes]
    return [narrowest + (widest - narrowest) * (TEXT_WIDTH - least) / (most - least) for narrowest, widest in sizes]
