"""Withholds the outputs of users' own cells that show raw rows, identifiers or free text.

The library's results show none of these, so only other outputs are searched.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from stagebook.display.blocks import MARK
from stagebook.display.words import FEWEST_NAMED
from stagebook.project import stage_folders
from stagebook.site.charts import PLOTLY, hidden_grids, texts_in
from stagebook.site.grids import NUMBER, Grid, bracketed_grids, has_number, html_grids, printed_grids, transposed
from stagebook.study import artifacts

if TYPE_CHECKING:
    from stagebook.site.rows import StudyRows

WITHHELD = (
    '<p class="aside">This output shows rows, identifiers or free text, so it is kept out of the report. It is in the '
    "notebook under <code>runs/</code>. To publish it, set <code>report: {show_rows: true}</code>.</p>"
)
ROW_INDEX = re.compile(r"^row(\s+unit\b.*)?\s*\n\s*\d|^row\s+\d|<th( [^>]*)?>row</th>", re.MULTILINE)
"""How pandas shows the study's index of row numbers. Whatever stands beside it is about single rows."""
PARTS = ("train", "test", "spare", "unlabelled")
STATISTICS = {"count", "unique", "top", "freq", "mean", "std", "min", "25%", "50%", "75%", "max", "median", "sum"}
FEWEST_UNNAMED = 4
"""Where no column is named, fewer numbers than this cannot be told from chance, so the tables are not even read."""
MOST_LINES = 20
"""A time budget: this many lines from each end of a grid are looked up."""
KEY = 2
"""Private values are indexed by this many leading characters."""
LONGEST_COMPARED = 30


class PrivacyFilter:
    """`tables` are Parquet files with the rows to protect. `private` names their identifier and text columns."""

    def __init__(self, tables: Sequence[Path], names: Collection[str], private: Collection[str]) -> None:
        self.tables, self.names, self.private = tables, set(names), private

    @classmethod
    def of_run(cls, run: Path, summary: dict[str, Any]) -> Self:
        columns = summary.get("columns", {})
        files = [artifacts.find(part, stage_folders(run)[::-1]) for part in PARTS]
        private = [name for name, column in columns.items() if column.get("kind") in ("id", "text")]
        return cls([file for file in files if file], columns, private)

    def exposes(self, output: Any) -> bool:
        data = output.get("data", {})
        if PLOTLY in data:
            return self._quotes("\n".join(texts_in(data[PLOTLY]))) or self._has_rows(hidden_grids(data[PLOTLY]))
        page, markdown = data.get("text/html", ""), data.get("text/markdown", "")
        if page.startswith(MARK):
            return bool(ROW_INDEX.search(page))
        plain = output.get("text") or data.get("text/plain") or output.get("evalue", "")
        rich = html.unescape(re.sub(r"<[^>]*>", "\n", page + markdown))
        charts = html.unescape("\n".join(re.findall(r'<img alt="Chart: ([^"]*)', page)))
        if ROW_INDEX.search(f"{plain}\n{page}") or self._quotes(f"{plain}\n{rich}\n{charts}"):
            return True
        if "<table" in page + markdown:
            return self._has_rows(html_grids(page + markdown))
        return self._prints_rows(html.unescape(re.sub(r"<[^>]*>", " ", page)) if page else markdown or plain)

    def _prints_rows(self, text: str) -> bool:
        numbers = len(re.findall(r"\d[\d.]*", text))
        if numbers < FEWEST_UNNAMED and sum(name in text for name in self.names) < 2:
            return False
        return self._has_rows([*bracketed_grids(text), *printed_grids(text, self.names, self._rows.phrases())])

    def _has_rows(self, grids: Iterable[Grid]) -> bool:
        return any(self._is_rows(grid) or self._is_rows(transposed(grid)) for grid in grids)

    def _is_rows(self, grid: Grid) -> bool:
        headers = [line for line in grid if not self._could_be_row(line)]
        names = {at: cell for line in reversed(headers) for at, cell in enumerate(line) if cell in self.names}
        lines = [line for line in grid if self._could_be_row(line)]
        lines = [line for line in lines if has_number(line)] or lines
        del lines[MOST_LINES:-MOST_LINES]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for line in lines for cell in line)
        if not lines or (len(names) < 2 and numbers < FEWEST_UNNAMED):
            return False
        return self._rows.include(lines, names)

    def _could_be_row(self, line: list[str]) -> bool:
        """A header cannot, nor can a line that is labelled with a column or a statistic, as those of `describe` are."""
        label = next((cell for cell in line if cell and not NUMBER.fullmatch(cell)), "")
        is_header = sum(cell in self.names for cell in line) > 1 and not has_number(line[1:])
        return not is_header and label not in self.names and label not in STATISTICS

    @cached_property
    def _rows(self) -> "StudyRows":
        from stagebook.site.rows import StudyRows

        return StudyRows(self.tables)

    def _quotes(self, text: str) -> bool:
        starts = (found.start() for found in re.finditer(r"(?<![A-Za-z0-9.])\S", text))
        return any(
            text[at : at + length] in values and not _continues(text, at + length, length)
            for at in starts
            for length, values in self._private.get(text[at : at + KEY], {}).items()
        )

    @cached_property
    def _private(self) -> dict[str, dict[int, set[str]]]:
        """The distinctive values of identifier and text columns, by their first characters and their length."""
        files = self.tables if self.private else []
        index: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for value, rows in Counter(value for file in files for value in _values(file, self.private)).items():
            if rows < FEWEST_NAMED and len(value.encode()) >= (8 if value.isdigit() else 5) and value not in self.names:
                start = value[:LONGEST_COMPARED]
                index[start[:KEY]][len(start)].add(start)
        return index


def _continues(text: str, end: int, length: int) -> bool:
    """Whether a whole value is only the start of a longer word."""
    return length < LONGEST_COMPARED and text[end : end + 1].isascii() and text[end : end + 1].isalnum()


def _values(file: Path, names: Collection[str]) -> list[str]:
    import pyarrow.parquet as pq

    with file.open("rb") as stream:
        table = pq.ParquetFile(stream).read(list(names))
    return [value for column in table.columns for value in column.to_pylist() if isinstance(value, str)]
