"""One pass over a source: what is wanted of it, and what has been noticed on the way."""

import hashlib
import math
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import psutil

from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.params.listing import Member
from stagebook.params.source import Source
from stagebook.table.result import Change
from stagebook.table.runs import Screen

MAX_COLUMNS = 20_000
"""A time and memory budget, a little above the 16,384 columns of an Excel sheet."""
MOST_SPARSE_CELLS = 10_000_000
CELLS_PER_VALUE = 100
"""A time and memory budget: beyond the first number of cells, the file itself must hold one in this many."""
BLOCK = 1 << 20
HABIT = 24
"""Files that make a habit. A time budget: each of two years' monthly files is searched in full."""

Unit = Literal["row", "column", "value", "sheet", "table"]


class EmptyError(InputError):
    """A file holds nothing, which is no fault in one of several."""


@dataclass
class Habits:
    """What the files of a stack have had so far. A later file that shows nothing else is spared the longer searches."""

    headers: Counter[tuple[str, ...]] = field(default_factory=Counter)
    """Those that stood alone on the first line."""
    without_subtotals: int = 0
    gapped: set[str] = field(default_factory=set)
    """The columns in which those files had gaps."""


@dataclass
class Intake:
    source: Source
    root: Path = Path()
    new_rows: bool = False
    """New rows are kept even when they are empty."""
    keeps_totals: bool = False
    """Whether subtotals and the labels of sections are only counted, as where each row is owed an answer."""
    streamed: bool = False
    """Whether only a batch at a time is held."""
    expected: tuple[str, ...] = ()
    """The names of the columns that a model reads, or that the files before this one had."""
    opening: list[str] = field(default_factory=list)
    """The first lines of delimited text as they were typed, quotation marks and all."""
    screen: Screen | None = None
    """Which rows may be read in bulk, once the header is known."""
    declared_encoding: str | None = None
    declared_rows: int = 0
    """These two are what a server says of its answer."""
    form: dict[str, Any] = field(default_factory=dict)
    content: Any = field(default_factory=hashlib.sha256)
    tally: Counter[tuple[str, Unit, bool]] = field(default_factory=Counter)
    files: list["Intake"] = field(default_factory=list)
    """The passes over the files of a folder, a pattern or a list."""
    further_sheets: list[str] = field(default_factory=list)
    """The others that a pattern for sheets matches. Each gets a pass of its own."""
    joined_digest: str = ""
    witnesses: list[Any] = field(default_factory=list)
    """Beside a sample of several files, some rows of each, which only show its spelling."""
    habits: Habits = field(default_factory=Habits)
    rows: int = 0
    columns: dict[str, None] = field(default_factory=dict)
    """These two are what one of several files held."""

    @property
    def digest(self) -> str:
        return self.joined_digest or self.content.hexdigest()

    def for_file(self, member: Member, expected: tuple[str, ...]) -> "Intake":
        file = Intake(member.source, self.root, self.new_rows, self.keeps_totals, self.streamed, expected)
        file.label, file.habits, file._memory = member.label, self.habits, self._memory
        return file

    @cached_property
    def label(self) -> str:
        return self.source.label()

    def note(self, what: str, count: int = 1, unit: Unit = "row", *, is_left_out: bool = False) -> None:
        self.tally[what, unit, is_left_out] += count

    def leave_out(self, what: str, count: int = 1, unit: Unit = "row") -> None:
        self.note(what, count, unit, is_left_out=True)

    def changes(self) -> list[Change]:
        return [Change(what, count, unit, is_left_out=out) for (what, unit, out), count in self.tally.items() if count]

    def refuse(self, message: str, /, **fields: Any) -> InputError:
        """The `message` is marked with `N_`, and has the field `source` for the source's name."""
        return InputError(tr(message, source=self.label, **fields))

    def empty(self) -> InputError:
        return EmptyError(tr("{source} is empty.", source=self.label))

    def only_a_part(self, sign: str) -> InputError:
        return self.refuse(
            N_(
                "{source} is only one page of a longer table: {sign}. Ask the server for all rows at once, often with "
                "an option such as limit or per_page, or save the rows of every page in one file."
            ),
            sign=sign,
        )

    def check_shape(self, rows: int, columns: int, values: int) -> None:
        """Refuse rows whose few `values` would be spread over a vast grid of gaps."""
        self.check_width(columns)
        if rows * columns > max(MOST_SPARSE_CELLS, CELLS_PER_VALUE * values):
            raise self.refuse(
                N_(
                    "{source} has {columns:,} columns, but its first {rows:,} rows hold only {values:,} values, and "
                    "the limit is {cells_per_value} cells for each value. Keep the columns that matter."
                ),
                columns=columns,
                rows=rows,
                values=values,
                cells_per_value=CELLS_PER_VALUE,
            )

    def check_width(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise self.refuse(
                N_("{source} has {columns:,} columns, and the limit is {max_columns:,}. Keep the ones that matter."),
                columns=columns,
                max_columns=MAX_COLUMNS,
            )

    def check_memory(self, needed: float, *, streams: bool = True) -> None:
        """Refuse a table that cannot fit. A format that `streams` needs the memory only if the table is held whole."""
        if (streams and self.streamed) or needed <= self._memory:
            return
        wanted, free = math.ceil(needed / 1e8) / 10, math.floor(self._memory / 1e8) / 10
        problem = tr(
            "{source} needs {wanted:,.1f} GB of memory or more to read, and {free:,.1f} GB are free.",
            source=self.label,
            wanted=wanted,
            free=free,
        )
        advice = tr("Set data.sample to a number of rows, such as 1000000, to study a random sample.")
        raise InputError(sentences(problem, "" if streams else tr("Save it as CSV or Parquet."), advice))

    @cached_property
    def _memory(self) -> int:
        return free_memory()


def free_memory() -> int:
    """In bytes, within the limits of a container and of this process (`ulimit`)."""
    free = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        free.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if sys.platform == "linux":
        process = psutil.Process()
        taken = process.memory_info().rss  # not what is reserved: Arrow sets a gigabyte aside, to hold the table in
        for resource in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA):
            limit, _ = process.rlimit(resource)
            if limit != psutil.RLIM_INFINITY:
                free.append(max(0, limit - taken))
    return int(min(free))
