"""Tells whether the lines of a grid are rows of the study's tables, by looking them up there.

A statistic can equal a row's value: a maximum always does, and a median often. So a match counts only where the grid
is no summary by group, or where it is more than chance would give.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.site.grids import NUMBER, SEPARATORS, Grid, transposed, unformatted

MOST = 0.7
"""A judgement: this share of a grid's lines must be rows, which leaves room for a line of totals."""
BEYOND_CHANCE = math.log(1000)
"""A match is no accident once the odds against it are a thousand to one."""
WHOLE_ROW = 4
"""One line among others, such as the mean of a group of one, gives a row away if it has this many of its values."""
MOST_KEYS = 4
"""A judgement: a table is seldom grouped by more columns."""
STARTS = 8
"""A time budget: how many guesses at which column is which are followed up."""
MOST_PHRASES = 5000
"""A column with more labels than this is free text or an identifier, whose values are searched for anyway."""
BLANK = re.compile(r"|nan|NaN|NaT|None|null|<NA>|.*\.\.\.")
"""A missing or shortened value, which fits any row."""


class Column:
    """One column of the study as numbers: its values, or the codes of its labels."""

    def __init__(self, cells: pd.Series) -> None:
        self.labels: dict[str, int] = {}
        if cells.dtype.kind in "iuf":
            self.values = cells.to_numpy(float, na_value=np.nan)
        else:
            codes, labels = pd.factorize(cells)
            try:
                numbers = np.array([str(label) for label in labels], float)
            except ValueError:
                self.labels = {_label(label): code for code, label in enumerate(labels)}
                numbers = np.arange(len(labels), dtype=float)
            self.values = np.append(numbers, np.nan)[codes]
        self.codes = {unformatted(label): code for label, code in self.labels.items()} | self.labels
        """A grid has a label such as 10万 as a number."""
        self.order = np.argsort(self.values)
        self.sorted = self.values[self.order]


class Pairing:
    """The cells at one position of a grid, taken for values of one of the study's columns."""

    def __init__(self, position: int, cells: list[str], bounds: np.ndarray, column: Column) -> None:
        self.position, self.cells, self.column = position, cells, column
        if column.labels:
            self.low = self.high = np.array([column.codes.get(_label(cell), np.inf) for cell in cells])
        else:
            self.low, self.high = bounds
        self.blank = np.array([bool(BLANK.fullmatch(cell)) and cell not in column.labels for cell in cells])
        self.first = np.searchsorted(column.sorted, self.low, "left")
        self.end = np.searchsorted(column.sorted, self.high, "right")
        self.shares = np.where(self.blank, 1, (self.end - self.first) / len(column.values))
        """For each line, the share of the rows that have its value."""

    def rows(self, line: int, among: np.ndarray | None) -> np.ndarray | None:
        """Those of `among` that have the line's value. None stands for all rows."""
        if self.blank[line]:
            return among
        if among is None:
            return self.column.order[self.first[line] : self.end[line]]
        values = self.column.values[among]
        return among[(values >= self.low[line]) & (values <= self.high[line])]


class Match:
    """For each line, the rows that agree with it in all of some pairings."""

    def __init__(self, pairings: list[Pairing], rows: list[np.ndarray | None]) -> None:
        self.pairings, self.rows = pairings, rows
        self.counts = np.array([0 if found is None else len(found) for found in rows])
        self.holds = np.mean([found is None or len(found) > 0 for found in rows]) >= MOST and self.counts.any()

    @classmethod
    def of(cls, pairings: list[Pairing]) -> "Match":
        match = cls([], [None] * len(pairings[0].cells))
        for pairing in sorted(pairings, key=lambda one: one.shares.mean()):
            match = match.narrowed(pairing)
        return match

    def narrowed(self, pairing: Pairing) -> "Match":
        return Match([*self.pairings, pairing], [pairing.rows(line, among) for line, among in enumerate(self.rows)])

    def surprises(self) -> np.ndarray:
        """For each line that matches, minus the logarithm of the chance that unrelated columns would give a match."""
        expected = len(self.pairings[0].column.values) * np.prod([one.shares for one in self.pairings], axis=0)
        chance = -np.expm1(-expected).clip(max=-1e-300)
        return np.where(self.counts > 0, -np.log(chance), 0)

    def groupings(self, width: int) -> Iterator[tuple["Match", list[Pairing]]]:
        """Each way to read the first columns as the keys of groups of some size, one to a line, and the rest."""
        ordered = sorted(self.pairings, key=lambda one: one.position)
        for size in range(1, min(len(ordered), MOST_KEYS) + 1):
            keys, values = ordered[:size], ordered[size:]
            groups = list(zip(*(key.cells for key in keys), strict=True))
            are_distinct = len(set(groups)) == len(groups) > 1
            has_figures = keys[-1].position < width - 1 and not any(value.column.labels for value in values)
            if are_distinct and has_figures and (not values or all(map(_could_be_key, keys))):
                members = Match.of(keys)
                if np.median(members.counts) >= FEWEST_NAMED:
                    yield members, values


class StudyRows:
    def __init__(self, files: Iterable[Path]) -> None:
        tables = []
        for file in files:
            with file.open("rb") as stream:
                tables.append(pd.read_parquet(stream))
        filled = [table for table in tables if len(table)]
        rows = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
        self.in_first = len(filled[0]) if filled else 0
        self.columns: Mapping[str, Column] = {str(name): Column(cells) for name, cells in rows.items()}

    def phrases(self) -> list[str]:
        """The labels that could be taken for several cells."""
        columns = (column for column in self.columns.values() if len(column.labels) <= MOST_PHRASES)
        return [label for column in columns for label in column.labels if re.search(f"[{SEPARATORS}]", label)]

    def include(self, lines: Grid, names: Mapping[int, str]) -> bool:
        """`names` holds the column that is named at each position. The others may be any column, renamed."""
        shown = [(at, cells, _bounds(cells)) for at, cells in enumerate(transposed(lines))]
        known = {at: self.columns[name] for at, name in names.items() if name in self.columns}
        named = [Pairing(*shown[at], column) for at, column in known.items()]
        if len(named) > 1 and self._are_rows(Match.of(named), lines):
            return True
        unnamed = [column for column in self.columns.values() if column not in known.values()]
        guessed = [Pairing(*one, column) for one in shown if one[0] not in known for column in unnamed]
        possible = [one for one in named + guessed if np.mean(one.shares > 0) >= MOST and one.shares.min() < 1]
        possible.sort(key=lambda one: (one.position not in known, one.shares.mean()))
        guess_cost = math.log(len(self.columns) + len(shown))
        costs = {one: 0 if one.position in known else guess_cost for one in possible}
        return any(_beyond_chance(start, costs, len(shown)) for start in possible[:STARTS])

    def _are_rows(self, match: Match, lines: Grid) -> bool:
        """For a match in every column that the grid names."""
        values = np.sum([~one.blank for one in match.pairings], axis=0)
        if (match.surprises()[values >= WHOLE_ROW] > BEYOND_CHANCE).any():
            return True
        if not match.holds or _could_be_summary(match, lines):
            return False
        singled_out = (match.counts > 0) & (match.counts < FEWEST_NAMED)
        if len(values) == 1:
            return bool(singled_out[0] and values[0] >= min(3, len(self.columns)))
        return bool(len(values) > 2 or singled_out.any())


def _beyond_chance(start: Pairing, costs: Mapping[Pairing, float], width: int) -> bool:
    """Add each pairing with which most lines still match. A guessed one has to pay for the guesses that it beat."""
    match, best = Match.of([start]), -math.inf
    for pairing in costs:
        if any(pairing.position == one.position or pairing.column is one.column for one in match.pairings):
            continue
        if (narrower := match.narrowed(pairing)).holds:
            match = narrower
            best = max(best, match.surprises().sum() - sum(costs[one] for one in match.pairings))
    return best > BEYOND_CHANCE and all(len(values) > 1 for _, values in match.groupings(width))


def _could_be_summary(match: Match, lines: Grid) -> bool:
    """Whether the lines could be groups or quantiles, whose common values many a row has by chance."""
    if len(lines) == 1:
        return False
    rows = len(match.pairings[0].column.values)
    if any(len(values) < 2 or groups.counts.sum() >= MOST * rows for groups, values in match.groupings(len(lines[0]))):
        return True
    leading = [tuple(line[: min(one.position for one in match.pairings)]) for line in lines]
    has_own_labels = len(set(leading)) == len(lines) and not any(all(map(str.isdecimal, line)) for line in leading)
    return has_own_labels and not any(one.column.labels for one in match.pairings)


def _could_be_key(pairing: Pairing) -> bool:
    """Labels can name groups. So can numbers, if they are in order or most of the column's are there."""
    if pairing.column.labels or (pairing.low[1:] >= pairing.low[:-1]).all():
        return True
    shares = dict(zip(pairing.cells, pairing.shares, strict=True))
    return sum(shares.values()) >= MOST


def _bounds(cells: list[str]) -> np.ndarray:
    """The least and the greatest number that each cell could have been rounded from. Infinite, if it is no number."""
    numbers = {cell: _number(cell) for cell in cells if NUMBER.fullmatch(cell.removesuffix("%"))}
    finest = min([0, *(int(number.normalize().as_tuple().exponent) for number in numbers.values())])
    bounds = np.full((2, len(cells)), np.inf)
    for line, cell in enumerate(cells):
        if (number := numbers.get(cell)) is not None:
            last_digit = max(finest, int(number.as_tuple().exponent))
            with suppress(OverflowError):
                margin = 0.5001 * 10.0**last_digit + 1e-15 * abs(float(number))
                bounds[:, line] = float(number) - margin, float(number) + margin
    return bounds


def _number(cell: str) -> Decimal:
    return Decimal(cell[:-1]).scaleb(-2) if cell.endswith("%") else Decimal(cell)


def _label(value: object) -> str:
    return str(value).removesuffix(" 00:00:00")
