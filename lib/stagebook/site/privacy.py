"""Withholds the outputs of users' own cells that show raw rows, identifiers or free text.

The library's results show none of these, so only other outputs are searched.
"""

import html
import re
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from stagebook.display.blocks import MARK
from stagebook.display.words import FEWEST_NAMED
from stagebook.project import stage_folders
from stagebook.study import artifacts

WITHHELD = (
    '<p class="aside">This output shows rows, identifiers or free text, so it is kept out of the report. It is in the '
    "notebook under <code>runs/</code>. To publish it, set <code>report: {show_rows: true}</code>.</p>"
)
ROW_INDEX = re.compile(r"^row(\s+unit\b.*)?\s*\n\s*\d|^row\s+\d", re.MULTILINE)
"""How pandas prints an index of row numbers, upright or transposed."""
NUMBERED_LINE = re.compile(r"\n\s*\d+\s")
PARTS = ("train", "test", "spare", "unlabelled")
ONE_ROW = re.compile(r"\nName: \d+, (Length: \d+, )?dtype|^\[\{'")
"""How a single row is printed, and a list of records."""
KEY = 2
"""Private values are indexed by this many leading characters."""
LONGEST_COMPARED = 30


class PrivacyFilter:
    def __init__(self, run: Path, summary: dict[str, Any]) -> None:
        self.run, self.columns = run, summary.get("columns", {})

    def exposes(self, output: Any) -> bool:
        data = output.get("data", {})
        page = data.get("text/html", "")
        if "<th>row</th>" in page or '<th class="number">row</th>' in page:
            return True
        if page.startswith(MARK):
            return False
        plain = output.get("text") or data.get("text/plain") or output.get("evalue", "")
        rich = html.unescape(re.sub(r"<[^>]*>", "\n", page + data.get("text/markdown", "")))
        return self._shows_rows(plain) or self._quotes(f"{plain}\n{rich}")

    def _shows_rows(self, text: str) -> bool:
        """Rows of the study's own tables, or numbered lines or records that name several of its columns."""
        if ROW_INDEX.search(text):
            return True
        header = text.partition("\n")[0]
        if ONE_ROW.search(text):
            naming = text
        elif NUMBERED_LINE.match(text, len(header)):
            naming = header
        else:
            return False
        return sum(name in naming for name in self.columns) >= max(2, min(3, len(self.columns) - 1))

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
        names = [name for name, column in self.columns.items() if column.get("kind") in ("id", "text")]
        files = [artifacts.find(part, stage_folders(self.run)[::-1]) for part in PARTS] if names else []
        index: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for value, rows in Counter(value for file in files if file for value in _values(file, names)).items():
            if (
                rows < FEWEST_NAMED
                and len(value.encode()) >= (8 if value.isdigit() else 5)
                and value not in self.columns
            ):
                start = value[:LONGEST_COMPARED]
                index[start[:KEY]][len(start)].add(start)
        return index


def _continues(text: str, end: int, length: int) -> bool:
    """Whether a whole value is only the start of a longer word."""
    return length < LONGEST_COMPARED and text[end : end + 1].isascii() and text[end : end + 1].isalnum()


def _values(file: Path, names: list[str]) -> list[str]:
    import pyarrow.parquet as pq

    with file.open("rb") as stream:
        table = pq.ParquetFile(stream).read(names)
    return [value for column in table.columns for value in column.to_pylist() if isinstance(value, str)]
