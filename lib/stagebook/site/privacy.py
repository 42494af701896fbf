"""Withholds the outputs of users' own cells that show raw rows, or private values that no alias can replace.

The library's results show none of these, so only other outputs are searched.
"""

import html
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from stagebook.display.aliases import HIDDEN
from stagebook.display.blocks import MARK
from stagebook.display.theme import STYLES_MARK
from stagebook.display.words import FEWEST_NAMED
from stagebook.language import N_, tr
from stagebook.project import stage_folders
from stagebook.site.breakdowns import Breakdown, chart_titles, text_of
from stagebook.site.charts import PLOTLY, hidden_grids
from stagebook.site.gate import Gate
from stagebook.site.grids import NUMBER, Grid, bracketed_grids, has_number, html_grids, printed_grids, transposed
from stagebook.site.ordering import Ordering, in_alias_order, orderings
from stagebook.study import artifacts

if TYPE_CHECKING:
    from stagebook.site.rows import StudyRows

ROWS = N_(
    "This output shows rows, so it is kept out of the report. It is in the notebook under `runs/`. To publish rows, "
    "set `{setting}`."
)
VALUES = N_(
    "This output shows private values, so it is kept out of the report. It is in the notebook under `runs/`. To "
    "publish it, make it from `study.with_aliases(...)`, or leave the private column out."
)
SMALL_GROUP = N_(
    "This output gives a private number for a group of under {fewest} rows, so it is kept out of the report. It is in "
    "the notebook under `runs/`. To publish it, leave such groups out or merge them."
)
ORDER = N_(
    "This output has private labels in the order of their real values, which tells who is who, so it is kept out of "
    "the report. It is in the notebook under `runs/`. To publish it, make it from `study.with_aliases(...)`."
)
ROW_INDEX = re.compile(r"^row(\s+unit\b.*)?\s*\n\s*\d|^row\s+\d|<th( [^>]*)?>row</th>", re.MULTILINE)
"""How pandas shows the study's index of row numbers. Whatever stands beside it is about single rows."""
PARTS = ("train", "test", "spare", "unlabelled", "explored")
STATISTICS = {"count", "unique", "top", "freq", "mean", "std", "min", "25%", "50%", "75%", "max", "median", "sum"}
STATISTICS |= {"计数", "均值", "平均值", "标准差", "最小值", "最大值", "中位数", "合计"}
FEWEST_UNNAMED = 4
"""Where no column is named, fewer numbers than this cannot be told from chance, so the tables are not even read."""
FEWEST_LISTED = 3
"""So many private values with no alias are a list of single people, and what stands beside each is theirs."""
MOST_LINES = 20
"""A time budget: this many lines from each end of a grid are looked up."""


class PrivacyFilter:
    """`tables` are Parquet files with the rows to protect, whose columns have `names`.

    With `show_rows`, rows are published, and only the columns that the gate knows are protected.
    """

    def __init__(self, tables: Sequence[Path], names: Collection[str], gate: Gate, *, show_rows: bool = False) -> None:
        self.tables, self.names, self.gate, self.show_rows = tables, set(names), gate, show_rows
        self._breakdowns = [Breakdown(column, gate.values.public) for column in gate.values.columns]

    @classmethod
    def of_run(cls, run: Path, summary: Mapping[str, Any], gate: Gate, *, show_rows: bool = False) -> Self:
        files = [artifacts.find(part, stage_folders(run)[::-1]) for part in PARTS]
        return cls([file for file in files if file], summary.get("columns", {}), gate, show_rows=show_rows)

    def screened(self, outputs: Iterable[Mapping[str, Any]], source: str) -> list[Any]:
        """A cell's outputs as they may be shown, with a note in place of each that is withheld."""
        judged = (self._judged(output, source) for output in outputs)
        return [_as_output(one) if isinstance(one, str) else one for one in judged]

    def exposes(self, output: Mapping[str, Any], source: str = "") -> bool:
        """`source` is the code of the output's cell."""
        return isinstance(self._judged(output, source), str)

    def _judged(self, output: Mapping[str, Any], source: str) -> Mapping[str, Any] | str:
        """The output to show, or the note that says why there is none."""
        page = output.get("data", {}).get("text/html", "")
        if page.startswith(STYLES_MARK):
            return output
        if page.startswith(MARK):
            return ROWS if ROW_INDEX.search(page) and not self.show_rows else output
        if page.startswith("<img alt=") and not chart_titles(page) and 'src="data:image/svg' in page:
            return output  # drawn by the library
        shown = self.gate.output(output) if self._breakdowns else output
        if any(one.is_in(shown, source) for one in self._breakdowns):
            return VALUES
        if not self.show_rows and self._shows_rows(output):
            return ROWS
        hidden = str(shown).count(HIDDEN) - str(output).count(HIDDEN)
        if hidden >= FEWEST_LISTED * len(output.get("data", [None])) and not self.show_rows:
            return VALUES
        if self._breakdowns and self._shows_small_group(text_of(output), source):
            return SMALL_GROUP
        return output if shown == output else self._in_safe_order(output, shown, source)

    def _in_safe_order(
        self, output: Mapping[str, Any], shown: Mapping[str, Any], source: str
    ) -> Mapping[str, Any] | str:
        replaced = [one for one in self._orderings if one.is_replaced_in(output, shown)]
        if any(one.is_numbered_by_name(shown) for one in replaced):
            return ORDER
        return in_alias_order(shown, [one for one in replaced if one.is_by_name(shown, source)]) or ORDER

    def _shows_small_group(self, text: str, source: str) -> bool:
        amounts = {one.column.name for one in self._breakdowns if one.is_amount_in(text, source)}
        if not amounts:
            return False
        from stagebook.site.small_groups import shows_small_group

        return shows_small_group(text, source, amounts, self._rows)

    @cached_property
    def _orderings(self) -> list[Ordering]:
        return orderings(self.gate.values.columns)

    def _shows_rows(self, output: Mapping[str, Any]) -> bool:
        data = output.get("data", {})
        if PLOTLY in data:
            return self._has_rows(hidden_grids(data[PLOTLY]))
        page, markdown = data.get("text/html", ""), data.get("text/markdown", "")
        plain = output.get("text") or data.get("text/plain") or output.get("evalue", "")
        if ROW_INDEX.search(f"{plain}\n{page}"):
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


def is_withheld(output: Mapping[str, Any]) -> bool:
    """Whether it is the note in place of an output, in whatever language."""
    page = "".join(output.get("data", {}).get("text/html", ""))
    return page.startswith('<p class="aside">') and "<code>runs/</code>" in page


def as_html(note: str) -> str:
    said = html.escape(tr(note, setting="report: {show_rows: true}", fewest=FEWEST_NAMED))
    return '<p class="aside">' + re.sub("`(.+?)`", r"<code>\1</code>", said) + "</p>"


def _as_output(note: str) -> dict[str, Any]:
    return {"output_type": "display_data", "data": {"text/html": as_html(note)}, "metadata": {}}
