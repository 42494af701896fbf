"""A column of numbers or dates: every way to read it, then its values once a spelling has been chosen."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.language import N_
from stagebook.params.section import Kind
from stagebook.table.cells import NOT_DETECTED, TEXT, Distinct, as_numpy
from stagebook.table.dates import NAT, Dates, parse_dates
from stagebook.table.durations import SECONDS, hold_durations, with_durations
from stagebook.table.frames import frame_of
from stagebook.table.labels import MISSING_WORDS, read_labels
from stagebook.table.notation import read_numbers, trained_notation
from stagebook.table.numbers import Numbers, parse_numbers
from stagebook.table.periods import spelled_out
from stagebook.table.reading import Spelling
from stagebook.table.remarks import companion_rows, find_remarks
from stagebook.table.result import UNREADABLE, Change
from stagebook.table.scales import rescale
from stagebook.table.truths import SIDES
from stagebook.table.units import unit_name
from stagebook.table.zones import minutes_to_clock

INFINITE = N_("infinite, read as a gap")
SCALED = N_("a percentage or a multiple such as K or 万, read as the plain number (12% is 0.12)")
RESCALED = N_("a bare number on the scale of the column's percentages or multiples, read as if it had their %, K or 万")
UNFORMATTED = N_("read as a number without its currency, unit, footnote, thousands marks or decimal comma")
LIMIT = N_("a limit such as <5, read as the limit itself")
REMARK = N_("a recurring remark in place of a number, kept as a label in the next column")
OTHER_UNIT = N_("in another unit or currency than most, so left as gaps")
SHIFTED = N_("a time with another UTC offset, put on the column's one clock")
TIMED = N_("a duration, read as seconds")
COUNTED = N_("a count of days or seconds, read as a date")
SHORT_YEAR = N_("a year of two digits, whose century is a guess")

Converted = tuple[np.ndarray | pd.api.extensions.ExtensionArray, Counter[str]]


@dataclass(frozen=True, eq=False)
class Parsed:
    """A column's distinct values, and what each may mean."""

    column: Distinct
    meanings: Numbers | Dates
    remarks: tuple[str, ...] = ()

    @cached_property
    def readable(self) -> np.ndarray:
        return np.any([~np.isnan(reading) for reading in self.meanings.readings.values()], axis=0)

    @cached_property
    def remarked(self) -> np.ndarray:
        return find_remarks(self.column, self.remarks, self.readable)

    @cached_property
    def unreadable(self) -> np.ndarray:
        return ~self.readable & ~self.column.missing & ~self.remarked

    def companion(self) -> pd.api.extensions.ExtensionArray:
        """For each row of numbers, its remark or the side of its limit."""
        assert isinstance(self.meanings, Numbers)
        return companion_rows(self.column, self.meanings.sides * self.readable, self.remarked, self.remarks)

    def convert(self, spelling: Spelling) -> Converted:
        column, meanings = self.column, self.meanings
        if isinstance(meanings, Numbers):
            values, changed = _numbers(meanings, spelling)
        else:
            values, changed = _dates(meanings, spelling)
        read = ~np.isnan(values)
        changed = {what: where & read for what, where in changed.items()}
        changed[MISSING_WORDS] = words = column.missing & ~column.blank & ~self.remarked
        changed[UNREADABLE] = ~read & ~column.missing
        if isinstance(meanings, Numbers):
            undetected = find_remarks(column, NOT_DETECTED if spelling.shorthand else (), ~words)
            changed |= {MISSING_WORDS: words & ~undetected, UNREADABLE: self.unreadable | undetected}
            changed |= {REMARK: self.remarked, OTHER_UNIT: self.readable & ~read}
            changed[INFINITE] = np.isinf(values)
            values[changed[INFINITE]] = np.nan
        return column.spread(values), Counter({what: column.rows(where) for what, where in changed.items()})


def parse_as(kind: Kind, column: Distinct, *, name: str = "", trained: Spelling | None = None) -> Parsed:
    """Parse a column that is known to hold numbers or dates, which allows for more spellings.

    New rows are read in the `trained` notation, and other columns in the one that their `name` and values show.
    """
    column = spelled_out(column, trained.period if trained else None)
    if kind == "date":
        return Parsed(column, parse_dates(column, bare=True))
    if trained:
        numbers = with_durations(parse_numbers(column, trained_notation(trained)), column, trained.unit)
    elif hold_durations(name, column):
        numbers = with_durations(parse_numbers(column), column, SECONDS)
    else:
        numbers = read_numbers(name, column)
    if trained and trained.is_flag:
        _read_truths(column, numbers, SIDES)
    elif column.floats is None and not (trained.is_measure if trained else are_measures(numbers.under(None))):
        _read_truths(column, numbers, ("true", "false"))
    return Parsed(column, numbers, trained.remarks if trained else ())


def are_measures(values: np.ndarray) -> bool:
    return bool(((values != 0) & (values != 1) & ~np.isnan(values)).any())


def _read_truths(column: Distinct, numbers: Numbers, words: Iterable[str]) -> None:
    """As 1 and 0, in place."""
    words = list(words)
    found = pc.index_in(pc.utf8_lower(column.text), pa.array(words, TEXT))
    truths = np.array([1 - SIDES[word] for word in words])[as_numpy(found.drop_null())]
    for reading in numbers.readings.values():
        reading[as_numpy(found.is_valid())] = truths


def convert_cells(cells: pa.Array | pa.ChunkedArray, spelling: Spelling) -> Converted:
    """The column's values in the given spelling, and how many were changed in which way."""
    if spelling.kind not in ("number", "date"):
        return read_labels(Distinct.of(cells), spelling)
    if is_ready(cells, spelling.kind):
        infinite = np.isinf(values := as_numpy(cells))
        values = np.where(infinite, np.nan, values)
        rescaled = rescale(values, np.abs(values) > spelling.floats_from, spelling)
        return values, Counter({INFINITE: int(infinite.sum()), RESCALED: int(rescaled.sum())})
    return parse_as(spelling.kind, Distinct.of(cells), trained=spelling).convert(spelling)


def assemble(converted: Mapping[str, Converted], rows: pd.Index) -> tuple[pd.DataFrame, list[Change]]:
    frame = frame_of({name: values for name, (values, _) in converted.items()}, rows.rename("row"))
    changes = []
    for name, (_, tally) in converted.items():
        changes += [Change(what, count, column=name) for what, count in tally.items() if count]
    return frame, changes


def is_ready(cells: pa.Array | pa.ChunkedArray, kind: Kind | None) -> bool:
    """Whether the cells are numbers already, and are wanted as such."""
    return pa.types.is_floating(cells.type) and kind in ("number", None)


def _numbers(numbers: Numbers, spelling: Spelling) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    values = numbers.under(spelling.decimal)
    rescaled = rescale(values, numbers.bare, spelling)
    for unit, carried in numbers.units.items():
        if spelling.unit and unit != unit_name(spelling.unit):
            values[carried] = np.nan
    timed = numbers.units.get(SECONDS, np.zeros(len(values), bool))
    limits = numbers.sides != 0
    unformatted = (numbers.formatted | (values != numbers.readings["point"])) & ~(
        numbers.scaled | rescaled | limits | timed
    )
    return values, {SCALED: numbers.scaled, RESCALED: rescaled, TIMED: timed, UNFORMATTED: unformatted, LIMIT: limits}


def _dates(dates: Dates, spelling: Spelling) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    values = dates.written(spelling.date_order, spelling.last_year)
    shift = minutes_to_clock(spelling, values, dates.offsets)
    values = values + shift.astype("timedelta64[m]")
    values[(values < np.datetime64("0001")) | (values >= np.datetime64("10000"))] = NAT  # Python has no such dates
    return values, {SHIFTED: shift != 0, COUNTED: dates.counted, SHORT_YEAR: dates.short}
