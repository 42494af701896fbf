"""What rows of text look like before they are read: the evidence from which a table's layout is told."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from stagebook.language import N_
from stagebook.table.cells import MISSING_VALUES, SPACES
from stagebook.table.intake import Intake

Row = tuple[int, list[str]]
"""The line that a row starts on, and its cells."""
SpacedRow = tuple[int, list[str], bool]
"""Also whether an empty row came before it."""

NO_BREAK_SPACES = "\xa0\u202f"
VALUE = re.compile(rf"[-+(<>≤≥]?[$€£¥￥]? ?[-+.]?\d[-+\d.,:/' {NO_BREAK_SPACES}eETZ年月日]*\)? ?[%€元万]?")
PERIOD = re.compile(r"(1[89]|2[01])\d\d([^\d.,].*|\.\d\d?\.\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d+|\d+月|\d+-\d+")
NOTE = re.compile(
    r"(sources?|notes?|quelle|(数据|资料)?来源|备?注|说明|制表人?|导出时间) ?:|(generated|exported|printed|copyright) "
    r"|[#*] |©|```|\(?\d+ (rows?|records?)\b|end of |共 ?\d+ ?[条行]|[=_*-]{5,}$|(foot)?notes$"
)
MERGED = N_("in a merged cell, repeated on each of its rows")
VALUE_SHARE = 0.9
"""A column holds values if this share of it are, as when its kind is told."""
ROWS_PER_LABEL = 4
"""A judgement: where each label has this many rows, one that is seen nowhere else stands out."""
FEWEST_PAIRS = 6
"""A judgement: fewer rows of two cells may be remarks, such as `From, 2024-01-01`."""
REPEATED_CHARACTERS = 50_000_000
"""A time and memory budget for what merged cells add to the smallest table."""
CHARACTERS_PER_CELL = 50
"""What a cell costs beside its text."""
REPEATED_PER_CELL = 200
"""What each real cell adds to that budget."""


def filled(cells: list[str]) -> list[int]:
    return [position for position, cell in enumerate(cells) if cell.strip()]


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return bool(VALUE.fullmatch(cell.strip()))


def is_period(cell: str) -> bool:
    """Whether it looks like a year, a date or a range, which may also name a column."""
    return bool(PERIOD.fullmatch(cell.strip()))


def holds_amounts(cells: Iterable[str]) -> bool:
    return any(is_value(cell) and not is_period(cell) for cell in cells)


def are_amounts(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells that `holds_amounts` would accept. Only ASCII digits count here."""
    text = pc.utf8_trim(cells, SPACES)
    return pc.and_not(*(pc.match_substring_regex(text, f"^(?:{form.pattern})$") for form in (VALUE, PERIOD)))


def is_present(cell: str) -> bool:
    return cell.strip().lower() not in MISSING_VALUES


def shape(cell: str) -> str:
    """`A-17` and `A-42` have one shape, and so have `1.5` and `-2.25`."""
    return re.sub(r"\d", "9", re.sub(r"(?<=\.\d)\d+", "", cell.strip().lstrip("-")))


@dataclass(frozen=True)
class Column:
    """Some cells of one column."""

    cells: tuple[str, ...] = ()

    @cached_property
    def present(self) -> Counter[str]:
        return Counter(cell.strip() for cell in self.cells if is_present(cell))

    @cached_property
    def holds_values(self) -> bool:
        return self._mostly(cell for cell in self.present if is_value(cell))

    @cached_property
    def holds_periods(self) -> bool:
        return self._mostly(cell for cell in self.present if is_period(cell))

    @property
    def holds_labels(self) -> bool:
        return not self.holds_values and 0 < ROWS_PER_LABEL * len(self.present) <= self.present.total()

    @property
    def is_full(self) -> bool:
        return self.present.total() == len(self.cells)

    def has(self, cell: str) -> bool:
        return cell.strip() in self.present

    def has_shape(self, cell: str) -> bool:
        return shape(cell) in map(shape, self.present)

    def is_ticked(self, cell: str) -> bool:
        """Whether it holds this word or nothing, as one choice of a survey's question does."""
        return set(self.present) == {cell.strip()} and not self.is_full

    def _mostly(self, cells: Iterable[str]) -> bool:
        return bool(self.present) and sum(self.present[cell] for cell in cells) >= VALUE_SHARE * self.present.total()


class Block:
    """Rows that another row is compared with."""

    def __init__(self, rows: Iterable[list[str]]) -> None:
        self.rows = list(rows)
        self.columns = [Column(cells) for cells in zip_longest(*self.rows, fillvalue="")]

    def beside(self, cells: list[str]) -> list[tuple[str, Column]]:
        """Each cell of the row that says something, with its column."""
        pairs = zip(cells, self.columns + [Column()] * len(cells), strict=False)
        return [(cell.strip(), column) for cell, column in pairs if is_present(cell)]

    def misfits(self, cells: list[str]) -> list[str]:
        """The row's words in columns of numbers or dates."""
        return [
            cell
            for cell, column in self.beside(cells)
            if column.holds_values and not (is_value(cell) or column.has(cell))
        ]

    def strangers(self, cells: list[str]) -> list[str]:
        """Its words in columns of a few labels that they are not among."""
        return [cell for cell, column in self.beside(cells) if column.holds_labels and not column.has(cell)]

    def recurring(self, cells: list[str]) -> list[str]:
        """Its words that their columns hold too."""
        return [
            cell
            for cell, column in self.beside(cells)
            if column.has(cell) and not is_value(cell) and not column.is_ticked(cell)
        ]

    def has_values_like(self, cells: list[str]) -> bool:
        """Whether the row holds a number or a date that cannot be a column's name, as a year over amounts can."""
        return any(
            is_value(cell) and (column.holds_periods or not is_period(cell)) for cell, column in self.beside(cells)
        )

    def is_named_by(self, cells: list[str]) -> bool:
        """Whether the row has names where these rows have values, and nothing that they have too."""
        has_names = any(column.holds_values for _, column in self.beside(cells))
        return has_names and not (self.has_values_like(cells) or self.recurring(cells))


def first_table(rows: list[list[str]], *, in_doubt: bool = False) -> int | None:
    """Where the first run of rows starts that is a table, and not a list of contents or remarks.

    `in_doubt` answers for an even grid of words that do not recur.
    """
    start = 0
    for is_wide, group in groupby(rows, lambda cells: len(filled(cells)) > 1 and not cells[0].startswith("#")):
        run = list(group)
        if is_wide and _is_table(run[0], Block(run[1:]), in_doubt):
            return start
        start += len(run)
    return None


def _is_table(first: list[str], body: Block, in_doubt: bool) -> bool:
    used = [column for column in body.columns if column.present]
    if len(body.rows) < 2 or first[filled(first)[0]].endswith((":", "：")):
        return False
    is_few_pairs = len(used) < 3 and len(body.rows) < FEWEST_PAIRS
    if is_few_pairs and (
        holds_amounts(first) or any(is_period(cell) for column in used[1:] for cell in column.present)
    ):
        return False
    counting = [str(number) for number in range(1, len(body.rows) + 2)]
    is_numbered = bool(used) and list(used[0].cells) in (counting[1:], counting[:-1])
    if any(column.holds_values for column in used[1 if is_numbered else 0 :]):
        return True
    if in_doubt and sum(column.is_full for column in used) > 2:
        return True
    varied = sum(column.holds_labels and len(column.present) > 1 for column in used)
    return 2 * max(varied, len(body.strangers(first))) >= len(used) > 0


class Repeats:
    """Keeps what merged cells repeat in proportion to the table, or a small file could fill the memory."""

    def __init__(self, cells: int, intake: Intake) -> None:
        self._left = REPEATED_CHARACTERS + REPEATED_PER_CELL * cells
        self._intake = intake

    def add(self, text: str, times: int = 1) -> None:
        self._left -= (CHARACTERS_PER_CELL + len(text)) * times
        if self._left < 0:
            raise self._intake.refuse(
                N_(
                    "{source} has cells that span so many rows or columns that the table cannot be held. Save it as "
                    "CSV."
                )
            )
