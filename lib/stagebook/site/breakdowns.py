"""Tells whether a user's output is broken down by a private column whose values are too plain to search for.

"A" and 17 cannot be replaced wherever they occur. So the output is judged after the distinctive values have been.
"""

import html
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from stagebook.language import LANGUAGES, speaking, tr
from stagebook.site.charts import PLOTLY, texts_in
from stagebook.site.grids import NUMBER, html_grids, in_digits, transposed
from stagebook.site.passages import passages
from stagebook.site.private_columns import SAMPLE, Column
from stagebook.site.spelling import CHINESE, DATE, HAS_CHINESE, SEAM, WALL, key_of

FEWEST_UNNAMED = 3
"""Where the column is named nowhere, fewer of its labels than this may be chance."""
MOST_LABELS = 20_000
"""A time budget: a column with more values is looked for only where it is named."""
TELLING_DIGITS = 3
"""A number with fewer, such as a count of 0 or a correlation of 1, is too often a value by chance."""
SERIALS = ("id", "phones", "accounts", "people")
"""The reasons of private numbers that are only ever counted."""
CELL_END = re.compile(rf"""\s\s+|[\n\t|;=()\[\]{{}}'"{WALL}]|[,:](?!\d)""")
CHINESE_CELL_END = re.compile("[，。；：、（）“”‘’！？]")
DROPPED = re.compile(r"\bdrop\([^()]*\)|#.*")
STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")


class Breakdown:
    """Judges outputs for one private column. `public` holds the keys of the labels that anyone may see."""

    def __init__(self, column: Column, public: set[str]) -> None:
        self.column, self.public = column, public
        self.word = re.compile(rf"(?<![A-Za-z\d_]){re.escape(column.name)}(?![A-Za-z\d_])")

    def is_in(self, output: Mapping[str, Any], source: str) -> bool:
        data = output.get("data", {})
        page = data.get("text/html", "") + data.get("image/svg+xml", "")
        is_used = self._is_used_by(source)
        if "image/png" in data or "image/jpeg" in data or re.search(r'src="data:image/(?!svg)', page):
            return is_used  # a bitmap cannot be searched
        text = text_of(output)
        if PLOTLY in data:
            titles = re.findall(r"[^\n>]+(?==%?\{?)", text)
            return self._is_drawn(text, is_used or self.column.name in titles)
        if "svg" in page:
            titles = chart_titles(page)
            return self._is_drawn(text, is_used or any(self.word.search(html.unescape(one)) for one in titles))
        plain = data.get("text/plain", "") if page else text
        if is_used:
            shown = _cells(text) | words_in(text)
            return bool(self._values_among(shown)) or self._has_surnames(shown)
        if self.column.name in text and any(map(self._is_telling, self._beside_name(page, plain))):
            return True
        return self._has_labels(text)

    def is_amount_in(self, text: str, source: str) -> bool:
        """Whether the column is a number or a date, and the output may hold figures of it."""
        is_named = self._is_used_by(source) or self.word.search(text)
        return bool(self.column.reason not in SERIALS and is_named and re.search(r"\d", text) and self._is_measured)

    def _is_used_by(self, source: str) -> bool:
        code = DROPPED.sub("", source)
        is_attribute = re.search(rf"\.{self.word.pattern}(?!\()", code)
        return bool(is_attribute or any(map(self.word.search, STRING.findall(code))))

    def _is_drawn(self, text: str, is_named: bool) -> bool:
        """On an axis, a number or a date shows by its place."""
        if is_named and self._is_measured:
            return True
        if is_named or (self.word.search(text) and not self._is_measured):
            return bool(self._values_among(_cells(text)))
        return self._has_labels(text)

    def _has_surnames(self, cells: set[str]) -> bool:
        """As `.str[0]` cuts them from Chinese names. Their counts could be matched with those of the aliases."""
        cut = {cell for cell in cells if len(cell) == 1 and HAS_CHINESE.match(cell) and cell not in self.public}
        found = cut & {name[:1] for name in self.column.values} if cut and self.column.reason == "names" else ()
        return len(found) >= max(2, min(FEWEST_UNNAMED, len(self.column.values)))

    def _has_labels(self, text: str) -> bool:
        if self._is_measured or len(self.column.values) > MOST_LABELS:
            return False
        labels = {cell for cell in self._values_among(_cells(text)) if key_of(cell) not in self.public}
        return len(labels) >= max(2, min(FEWEST_UNNAMED, len(self.column.values)))

    def _beside_name(self, page: str, plain: str) -> Iterator[set[str]]:
        """The cells that follow the column's name in a line, and those under it."""
        grids = list(html_grids(page)) if "<table" in page else []
        for line in (line for grid in grids for line in (*grid, *transposed(grid))):
            if self.column.name in line:
                yield set(line[line.index(self.column.name) + 1 :])
        lines = [] if grids else plain.splitlines()
        for number, printed in enumerate(lines):
            if found := self.word.search(printed):
                yield words_in(printed[found.end() :]) | _cells(printed[found.end() :])
                below = lines[number + 1 :]
                yield {word[0] for line in below for word in re.finditer(r"\S+", line) if _overlap(word, found)}

    def _is_telling(self, cells: set[str]) -> bool:
        values = self._values_among(cells)
        return len(values) > 1 or any(not NUMBER.fullmatch(one) or _digits(one) > TELLING_DIGITS for one in values)

    def _values_among(self, cells: set[str]) -> set[str]:
        found = cells & self._values
        if self._is_measured:
            numbers = (in_digits(cell) for cell in cells)
            found |= {one for one in numbers if NUMBER.fullmatch(one.replace(",", "")) and self._rounds_to(one)}
        return found

    def _rounds_to(self, cell: str) -> bool:
        number = cell.replace(",", "")
        mantissa, _, exponent = number.partition("e")
        last_digit = int(exponent or 0) - len(mantissa.partition(".")[2])
        margin = 0.5 * 10.0 ** min(last_digit, 300) if _digits(mantissa) >= TELLING_DIGITS else 0
        at = self._numbers.searchsorted(float(number) - margin)
        return bool(at < len(self._numbers) and self._numbers[at] <= float(number) + margin)

    @cached_property
    def _values(self) -> set[str]:
        return set(self.column.values)

    @cached_property
    def _is_measured(self) -> bool:
        return all(NUMBER.fullmatch(value) or DATE.fullmatch(value) for value in self.column.values[:SAMPLE])

    @cached_property
    def _numbers(self) -> Any:
        import numpy as np

        with suppress(ValueError):
            return np.sort(np.array(self.column.values, float))
        return np.array([])


def chart_titles(page: str) -> list[str]:
    """The titles and axis labels of each figure of a user's. The alt text of the library's own begins otherwise."""
    return re.findall(rf'alt="(?:{_chart_openings()})(.*?)(?:\. |。|")', page)


@cache
def _chart_openings() -> str:
    openings = []
    for code in LANGUAGES:
        with speaking(code):
            openings.append(tr("Chart: {labels}").partition("{")[0])
    return "|".join(re.escape(html.escape(opening)) for opening in openings)


def text_of(output: Mapping[str, Any]) -> str:
    """What a reader sees of an output, in its richest form."""
    data = output.get("data", {})
    if PLOTLY in data:
        return "\n".join(texts_in(data[PLOTLY]))
    if page := data.get("text/html", "") + data.get("image/svg+xml", ""):
        return WALL.join(passages(page)).replace(SEAM, "")
    return output.get("text") or data.get("text/markdown") or data.get("text/plain") or output.get("evalue", "")


def _cells(text: str) -> set[str]:
    """A label may hold Chinese punctuation, so a cell counts both whole and in its parts."""
    cells = CELL_END.split(text)
    return {part.strip() for cell in cells for part in (cell, *CHINESE_CELL_END.split(cell))} - {""}


def words_in(text: str) -> set[str]:
    """Chinese needs no space before a number or a Latin word."""
    words = {word.rstrip(".") for cell in _cells(text) for word in cell.split()}
    return words | {part for word in words for part in re.findall(f"[^{CHINESE}]+", in_digits(word))}


def _digits(number: str) -> int:
    """How many are significant."""
    return len(re.sub(r"\D", "", number.partition("e")[0]).strip("0"))


def _overlap(one: re.Match[str], other: re.Match[str]) -> bool:
    return one.start() < other.end() and other.start() < one.end()
