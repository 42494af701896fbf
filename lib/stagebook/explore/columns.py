"""Any DataFrame's columns as plain arrays of floats, the one form that the rest of this package reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.aliases import HIDDEN, aliases_in_use, is_private, shown
from stagebook.display.words import FEWEST_NAMED, are_years, digits_apart, digits_in_column, number, span
from stagebook.errors import InputError, suggest
from stagebook.language import tr, trc, trn
from stagebook.params.section import Kind
from stagebook.scoring.criterion import positive_class
from stagebook.table import kinds_of

Kinds = Mapping[str, Kind] | None

MOST_LEVELS = 50
"""More would make a table of counts thin, and its test weak."""
MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers, days since 1970, positions in `labels` or lengths of text, and NaN if missing."""

    name: str
    kind: Kind
    values: np.ndarray
    labels: tuple[str, ...] = ()

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values)

    @property
    def present(self) -> np.ndarray:
        return self.values[~self.missing]

    @property
    def ordered(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def is_hidden(self) -> bool:
        """Whether it holds private numbers or dates. A private category's `labels` are aliases."""
        return self.ordered and is_private(self.name)

    @property
    def varies(self) -> bool:
        present = self.present
        return bool(len(present) and present.min() < present.max())

    @cached_property
    def like_years(self) -> bool:
        """Whether its numbers read best without a thousands mark."""
        return are_years(self.present)

    @cached_property
    def digits(self) -> int:
        """How many tell its ends and its quartiles apart: latitudes would all read 42.0 with three."""
        marks = np.quantile(self.present, [0, 0.25, 0.5, 0.75, 1], method="nearest") if self.varies else np.empty(0)
        return max(digits_in_column(marks), digits_in_column(marks[1:-1]))

    @property
    def relatable(self) -> bool:
        """Whether it can be tested against another column."""
        return self.varies if self.ordered else self.kind == "category" and self.pooled().varies

    def counts(self) -> np.ndarray:
        """The rows of each label."""
        return np.bincount(self.present.astype(int), minlength=len(self.labels))

    def take(self, rows: np.ndarray) -> Column:
        return replace(self, values=self.values[rows])

    def pooled(self, most: int = MOST_LEVELS, fewest: int = FEWEST_NAMED, by: np.ndarray | None = None) -> Column:
        """At most `most` labels: the commonest, or those highest `by` a score. The last stands for all the others."""
        counts = self.counts()
        common = np.flatnonzero(counts >= max(fewest, 1))
        if len(common) == len(counts) <= most:
            return self
        room = most if len(common) == np.count_nonzero(counts) <= most else most - 1
        kept = np.sort(common[np.argsort(-(counts if by is None else by)[common], kind="stable")[:room]])
        positions = np.full(len(counts) + 1, float(len(kept)))
        positions[kept] = np.arange(len(kept))
        positions[-1] = np.nan
        others = int(np.count_nonzero(counts)) - len(kept)
        labels = [self.labels[position] for position in kept]
        if others:
            labels.append(trn("({n:,} other)", "({n:,} others)", others))
        return Column(self.name, "category", positions[np.nan_to_num(self.values, nan=-1).astype(int)], tuple(labels))

    def with_positive_last(self, named: str | None = None) -> Column:
        """Two classes with the positive one second, which is the one that pictures show. Others stay as they are."""
        if len(self.labels) != 2 or not self.varies:
            return self
        if positive_class(self.to_series().dropna().rename(self.name), shown(self.name, named)) == self.labels[1]:
            return self
        return replace(self, values=1 - self.values, labels=self.labels[::-1])

    def banded(self, most: int) -> Column:
        """Numbers or dates as up to `most` ranges with about equal rows, none too small to show."""
        ordered = np.sort(self.present)
        cuts = ordered[np.arange(1, most) * len(ordered) // most] if len(ordered) else ordered
        before, after = np.searchsorted(ordered, cuts), np.searchsorted(ordered, cuts, "right")
        tied = after - before > len(ordered) / most / 2  # a value that fills half a band gets its own
        starts = [0]
        for start in np.union1d(before, after[tied]):
            sliver = len(starts) > 1 and start - starts[-1] < len(ordered) / most / 4
            if not sliver and min(start - starts[-1], len(ordered) - start) >= FEWEST_NAMED:
                starts.append(start)
        values = np.where(self.missing, np.nan, np.searchsorted(ordered[starts[1:]], self.values, "right"))
        bands = [band for band in np.split(ordered, starts[1:]) if len(band)]
        digits = max(map(digits_apart, ([band[0] for band in bands], [band[-1] for band in bands])))
        ends = ((self.word(band[0], digits), self.word(band[-1], digits)) for band in bands)
        return Column(
            self.name, "category", values, tuple(low if low == high else span(low, high) for low, high in ends)
        )

    def missingness(self) -> Column:
        """Whether each value is missing, as a category."""
        labels = trc("value", "present"), trc("value", "missing")
        return Column(self.name, "category", self.missing.astype(float), labels)

    def to_series(self) -> pd.Series:
        """Its labels, or else its floats."""
        if self.kind != "category":
            return pd.Series(self.values)
        codes = np.nan_to_num(self.values, nan=-1).astype(int)
        return pd.Series(pd.array(self.labels, dtype="str").take(codes, allow_fill=True))

    def word(self, value: float, digits: int = 3) -> str:
        """One of its numbers or dates, as it reads in a sentence, with at least so many digits."""
        if self.is_hidden:
            return HIDDEN
        if self.kind == "date" and np.isfinite(value):
            return str(np.datetime64(int(np.floor(value)), "D"))
        return number(value, is_year=True) if self.like_years else number(value, max(digits, self.digits))


def named(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with column names that are text and distinct: a second `a` becomes `a (2)`."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in map(str, frame.columns):
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return frame.set_axis(distinct, axis=1)


def complete_kinds(frame: pd.DataFrame, kinds: Kinds) -> dict[str, Kind]:
    """The kinds of a `named` frame's columns. Those given for other columns are passed over."""
    return kinds_of(frame, {str(name): kind for name, kind in (kinds or {}).items() if str(name) in frame})


def read_columns(frame: pd.DataFrame, kinds: Kinds, rows: np.ndarray | None = None) -> list[Column]:
    """Every column, at these positions if any are given."""
    frame = named(frame)
    kinds = complete_kinds(frame, kinds)
    return [read_column(series, kinds[name]) for name, series in (frame if rows is None else frame.iloc[rows]).items()]


def read_target(frame: pd.DataFrame, target: str, kinds: Kinds) -> Column:
    """The target as numbers, dates or classes. Unless `kinds` says otherwise, two values are two classes."""
    frame, target = named(frame), str(target)
    if target not in frame:
        raise InputError(
            tr(
                'The target is "{target}", but the table has no such column.{hint}',
                target=target,
                hint=suggest(target, frame.columns),
            )
        )
    series, kind = frame[target], complete_kinds(frame[[target]], kinds)[target]
    if kind in ("id", "text"):
        numeric = pd.api.types.is_numeric_dtype(series)
        return read_column(series, "number") if numeric else read_column(series, "category").pooled()
    if kind == "number" and target not in (kinds or {}) and series.nunique() == 2:
        kind = "category"
    return read_column(series, kind)


def read_features(frame: pd.DataFrame, target: str, kinds: Kinds, rows: np.ndarray) -> list[Column]:
    """Every column but the target, at these positions."""
    return read_columns(named(frame).drop(columns=str(target)), kinds, rows)


def read_groups(groups: Any, frame: pd.DataFrame) -> np.ndarray:
    """A number for each row's group. A row without one is a group by itself."""
    if groups is None:
        return np.arange(len(frame))
    if isinstance(groups, pd.Series) and groups.index.is_unique and frame.index.isin(groups.index).all():
        groups = groups if groups.index.equals(frame.index) else groups.reindex(frame.index)
    if np.ndim(groups) != 1 or len(groups) != len(frame):
        raise InputError(
            tr("groups must hold one value for each of the {rows:,} rows, such as frame['customer'].", rows=len(frame))
        )
    codes = pd.factorize(pd.Series(groups))[0]
    return np.where(codes < 0, len(frame) + np.arange(len(frame)), codes)


def read_column(series: pd.Series, kind: Kind) -> Column:
    name = str(series.name)
    if kind == "number":
        return Column(name, kind, _numbers(series))
    if kind == "date":
        return Column(name, kind, _days(series))
    if kind == "id":
        return Column(name, kind, np.where(series.isna(), np.nan, 0.0))
    if kind == "text":
        return Column(name, kind, series.astype("str").str.len().to_numpy(float, na_value=np.nan))
    if series.dtype.kind == "f":
        codes, found = pd.factorize(series)
        labels = [str(value).removesuffix(".0") for value in found]
    else:
        codes, found = pd.factorize(series.astype("str"))
        labels = found.tolist()
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    order = np.argsort(-counts, kind="stable")
    if aliases_in_use().has_aliases(name):  # ties go by the aliases, since the rows may be sorted by name
        labels = [shown(name, label) for label in labels]
        order = np.lexsort((np.array(labels, str), -counts))
    positions = np.append(np.argsort(order), np.nan)
    return Column(name, kind, positions[codes], tuple(labels[position] for position in order))


def _numbers(series: pd.Series) -> np.ndarray:
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    elif series.dtype.kind == "c":
        series = series.abs()
    elif series.dtype.kind not in "iufb":
        series = pd.to_numeric(series.astype("str"), errors="coerce")
    values = series.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _days(series: pd.Series) -> np.ndarray:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    elif series.dtype.kind != "M":
        series = pd.to_datetime(series.astype("str"), errors="coerce", format="mixed", utc=True)
    moments = pd.DatetimeIndex(series).tz_localize(None).as_unit("us")
    return np.where(moments.isna(), np.nan, moments.asi8 / MICROSECONDS_A_DAY)
