"""What one row of a table is: its key, the entity that recurs in it, and its time axis. The limits are judgements."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice

import numpy as np
import pandas as pd

from stagebook.display.aliases import is_private
from stagebook.display.words import FEWEST_NAMED, count, listing, names, number, quoted, span
from stagebook.errors import InputError
from stagebook.explore.columns import read_column, read_groups
from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.preparation.frequency import ALONE, are_regular, find_axis
from stagebook.forecasting.preparation.periods import FEWEST_PERIODS
from stagebook.forecasting.time_parts import TimePart, evident_unit, find_parts
from stagebook.language import ENGLISH, N_, speaking, tr, trc
from stagebook.overview.renames import Rename, find_renames
from stagebook.overview.values import placeholders, stray_dates
from stagebook.splitting.copies import Copies, find_copies
from stagebook.supervised.structure.entities import ENTITY_NAME, FEWEST_ENTITIES
from stagebook.supervised.structure.time_axes import BIRTH_NAME, TIME_NAME, YEAR_NAME
from stagebook.table import Table
from stagebook.table.kinds import ID_NAME, is_row_number, name_words
from stagebook.table.roles import Roles

KEY_SHARE = 0.8
"""Different values per different row, from which an identifier was meant to name each row."""
FULL_GRID = 0.8
"""Plain numbers name series only if this share of their combinations with the periods occur, as no measure's do."""
FINER_PARTS = (("month", "day", "hour"), ("month", "day"), ("month",), ("quarter",), ("week",))
# Budgets of time.
MOST_TIMES = 4
MOST_KEYS = 8
GLANCE = 1000

ONE_SERIES = N_("There seems to be one row per {spacing}, with {time} from {first} to {last}.")
SERIES = N_(
    "There seems to be one row per {spacing} for each {keys}: {series:,} series, with {time} from {first} to {last}."
)
COUNTED_TWICE = N_("Some series may be counted twice, since labels of {key} seem to have been renamed.")


@dataclass(frozen=True, eq=False)
class Time:
    """`axis` is None unless the moments are evenly spaced. `keys` is None unless each series has a row per period."""

    columns: tuple[str, ...]
    parts: tuple[TimePart, ...]
    moments: pd.Series
    axis: TimeAxis | None = None
    keys: tuple[str, ...] | None = None
    odd: int = 0
    """The rows whose date is a code or a stray, and is not among the `moments`."""

    @property
    def ends(self) -> list[str]:
        ends = self.moments.agg(["min", "max"])
        if self.axis:
            return [self.axis.label(position) for position in self.axis.positions(ends)]
        column = read_column(ends, "date" if ends.dtype.kind == "M" else "number")
        return [column.word(value) for value in column.values]

    def to_dict(self) -> dict[str, str | None]:
        with speaking(ENGLISH):
            first, last = self.ends
        spacing = self.axis.frequency if self.axis else None
        return {"column": " + ".join(self.columns), "first": first, "last": last, "spacing": spacing}


@dataclass(frozen=True, eq=False)
class Layout:
    """`table` holds only the rows and columns that are explored."""

    table: Table
    roles: Roles

    @property
    def rows(self) -> pd.DataFrame:
        return self.table.frame

    @cached_property
    def distinct(self) -> pd.Series:
        return self.rows.nunique()

    @cached_property
    def copies(self) -> Copies:
        return find_copies(self.rows, self.table.kinds, None)

    @cached_property
    def is_repeat(self) -> np.ndarray:
        """Which rows equal an earlier one in every column."""
        has_key = (self.distinct == len(self.rows)).any()
        return np.zeros(len(self.rows), bool) if has_key else self.rows.duplicated().to_numpy()

    @cached_property
    def keys(self) -> list[str]:
        """The identifiers that are meant to name each row, the best first. Row numbers come last."""
        filled = self.rows.loc[~self.is_repeat, self._of_kind("id")].count()
        found = [
            name
            for name, values in filled.items()
            if name != self.roles.group
            and values
            and (name in self.roles.ids or self.distinct[name] >= KEY_SHARE * values)
        ]

        def rank(name: str) -> tuple[bool, bool, bool, int]:
            is_named = bool(ID_NAME.search(name_words(name)))
            return self._numbers_rows(name), name not in self.roles.ids, not is_named, -self.distinct[name]

        return sorted(found, key=rank)

    @cached_property
    def entity(self) -> str | None:
        """The column of the customers, patients or series, each of which has several rows."""
        if self.roles.group:
            return self.roles.group
        series = self.time.keys if self.time and self.time.keys and len(self.time.keys) == 1 else ()
        named = [
            name
            for name, kind in self.table.kinds.items()
            if kind == "id" or (self._may_label(name) and ENTITY_NAME.search(name_words(name)))
            if kind != "number" or " " not in name_words(name) or ID_NAME.search(name_words(name))  # years at company
        ]
        most = KEY_SHARE * self.rows[~self.is_repeat].count()
        return next((name for name in [*series, *named] if FEWEST_ENTITIES <= self.distinct[name] < most[name]), None)

    @cached_property
    def crossed(self) -> list[str]:
        """The categories, if each combination of them has one row, as in a table of counts or an experiment's plan.

        Or the parts of a calendar that lacks a year.
        """
        calendar = list(self._calendar.values())
        if len(calendar) > 1 and not self.time and not self.rows.duplicated(calendar).any():
            return [name for name in self.rows if name in calendar]
        labels = [name for name in self._of_kind("category") if self.distinct[name] > 1]
        is_full = len(labels) > 1 and FULL_GRID <= len(self.rows) / np.prod(self.distinct[labels].to_numpy(float)) <= 1
        return labels if is_full and not self.rows.duplicated(labels).any() else []

    @cached_property
    def groups(self) -> pd.Series:
        """Alike where rows are one piece of evidence: those of an entity, or else copies."""
        return self.rows[self.entity] if self.entity else self.copies.groups

    @cached_property
    def units(self) -> np.ndarray:
        """As `groups`, in numbers. The periods of a few series count in about √n stretches."""
        if self.periods is None or self.entity:
            return read_groups(self.groups, self.rows)
        order = self.periods["position"].rank(method="dense")
        return read_groups((order // order.max() ** 0.5).reindex(self.rows.index), self.rows)

    @cached_property
    def time(self) -> Time | None:
        """The first that lays the rows out as series, or else the first date or year."""
        times = [self._with_axis(time) for time in islice(self._times(), MOST_TIMES)]
        evident = (
            time
            for time in times
            if time.moments.dtype.kind == "M" or self.roles.time or YEAR_NAME.search(name_words(time.columns[0]))
        )
        return next((time for time in times if time.keys is not None), None) or next(evident, None)

    @cached_property
    def periods(self) -> pd.DataFrame | None:
        """Each dated row's `series` and `position`, in that order, if the rows are series."""
        time = self.time
        if time is None or time.axis is None or time.keys is None:
            return None
        places = {"series": self._series(time.moments, time.keys), "position": time.axis.positions(time.moments)}
        return pd.DataFrame(places, time.moments.index).sort_values(list(places), kind="stable")

    @cached_property
    def renames(self) -> dict[str, list[Rename]]:
        """By column. Private ones are left out: one person who follows another is no fault."""
        if not (time := self.time):
            return {}
        public = [name for name in self._of_kind("category") if not is_private(name) and name not in time.columns]
        return {name: found for name in public if (found := find_renames(self.rows[name], time.moments))}

    def place(self, rows: pd.Index, when: str = "") -> str:
        """When these dated rows are, unless `when` says so, and whose: "2024-03 to 2024-05, where “shop” is “York”"."""
        time = self.time
        if time and not when:
            first, last = replace(time, moments=time.moments[rows]).ends
            when = first if first == last else span(first, last)
        whose = self._whose(rows)
        return tr("{when}, where {whose}", when=when, whose=whose) if whose else when

    def _whose(self, rows: pd.Index) -> str:
        """The series of these dated rows, in words, if they share one that a page may name."""
        keys = list((self.time and self.time.keys) or ())
        found = self.rows.loc[rows, keys].drop_duplicates()
        if len(found) != 1 or any(self.table.kinds[key] != "category" or is_private(key) for key in keys):
            return ""
        labels = found.iloc[0]
        is_common = (self.rows[keys] == labels).all(axis=1).sum() >= FEWEST_NAMED
        return (
            listing(
                trc("whose", "{key} is {label}", key=quoted(key), label=quoted(label)) for key, label in labels.items()
            )
            if is_common
            else ""
        )

    def is_planned(self, name: str) -> bool:
        """Whether each entity has each of its values once, as with the days or the doses of a trial."""
        if not self.entity or self.distinct[name] * self.distinct[self.entity] * FULL_GRID > len(self.rows):
            return False
        return not self.rows.duplicated([self.entity, name]).any()

    @property
    def series_names(self) -> list[str]:
        """The columns that say whose row it is."""
        return [*((self.time and self.time.keys) or ()), *filter(None, [self.entity])]

    @property
    def structural(self) -> set[str]:
        """The columns that say which row this is, and measure nothing."""
        return {*self._of_kind("id"), *(self.time.columns if self.time else ()), *self.series_names, *self.crossed}

    def sentences(self) -> list[str]:
        """What one row seems to be, and the period that is covered."""
        time, said = self.time, []
        odd = (
            [tr("That leaves out {rows} with a date far from the others.", rows=count(time.odd, "row"))]
            if time and time.odd
            else []
        )
        if time and time.axis and time.keys is not None and self.periods is not None:
            template = SERIES if time.keys else ONE_SERIES
            fields = {"time": names(time.columns), "keys": names(time.keys), "series": self.periods["series"].nunique()}
            spacing = (
                tr("value of {columns}", columns=names(time.columns))
                if time.axis.unit == "number"
                else time.axis.spacing
            )
            twice = [tr(COUNTED_TWICE, key=quoted(key)) for key in time.keys if key in self.renames]
            return [tr(template, **fields, first=time.ends[0], last=time.ends[1], spacing=spacing), *twice, *odd]
        if named := [name for name in self.keys if not self._numbers_rows(name)]:
            key = named[0]
            said.append(
                tr(
                    "Each row seems to be one {key}, which has {values}.",
                    key=quoted(key),
                    values=count(self.distinct[key], "value"),
                )
            )
        elif self.crossed:
            said.append(
                tr("There is one row for each combination of {columns} that occurs.", columns=names(self.crossed))
            )
        elif self.keys:
            said.append(
                tr("{key} only numbers the rows, so it does not say what one row is.", key=quoted(self.keys[0]))
            )
        elif not self.entity:
            said.append(tr("No identifier says what one row is."))
        if self.entity and (entities := self.distinct[self.entity]):
            each = number(self.rows[self.entity].count() / entities, 2)
            said.append(
                tr(
                    "{entity} has {values}, with {each} rows each on average.",
                    entity=quoted(self.entity),
                    values=count(entities, "value"),
                    each=each,
                )
            )
        if time:
            said.append(tr("The rows cover {period}, by {time}.", period=span(*time.ends), time=names(time.columns)))
        return [*said, *odd]

    def _of_kind(self, kind: str) -> list[str]:
        return [name for name, own in self.table.kinds.items() if own == kind]

    def _numbers_rows(self, name: str) -> bool:
        values = self.rows.loc[~self.is_repeat, name]
        return bool(values.str.fullmatch(r"[0-9]{1,9}").all()) and is_row_number(values.astype(float).to_numpy())

    def _may_label(self, name: str) -> bool:
        kind = self.table.kinds[name]
        return kind in ("category", "id") or (kind == "number" and not (self.rows[name].head(GLANCE) % 1 > 0).any())

    def _times(self) -> Iterator[Time]:
        """Private columns are none, since pages may not show their ends."""
        declared: list[tuple[str, ...]] = [(name,) for name in self.rows if name == self.roles.time]
        for columns in declared or self._time_columns():
            with suppress(InputError):  # parts that make no date
                parts = find_parts(self.table, columns) if len(columns) > 1 else ()
                moments = SeriesColumns(" + ".join(columns), "", parts=parts).times(self.rows).dropna()
                dated = len(moments)
                for find in (placeholders, stray_dates) if moments.dtype.kind == "M" else ():
                    column = read_column(moments, "date")
                    moments = moments[~np.isin(column.values, find(column))]
                is_hidden = any(is_private(name) and self.table.kinds[name] != "id" for name in columns)
                if moments.nunique() > 1 and not is_hidden:
                    yield Time(columns, parts, moments, odd=dated - len(moments))

    @cached_property
    def _named_times(self) -> list[str]:
        words = {name: name_words(name) for name in self.table.kinds if self.distinct[name]}
        return [
            name
            for name, said in words.items()
            if (TIME_NAME.search(said) or said in ("hour", "hr", "小时", "日")) and not BIRTH_NAME.search(said)
        ]

    @cached_property
    def _calendar(self) -> dict[str, str]:
        """The first column that counts each part of a time, such as the month or the hour."""
        units = {evident_unit(name, self.rows[name].dropna().head(GLANCE)): name for name in self._named_times[::-1]}
        return {unit: name for unit, name in units.items() if unit not in ("", "date")}

    def _time_columns(self) -> Iterator[tuple[str, ...]]:
        kinds, units = self.table.kinds, self._calendar
        for name in (name for name in self._of_kind("date") if not BIRTH_NAME.search(name_words(name))):
            yield (name,)
            yield from ((name, units[unit]) for unit in ("hour", "clock") if unit in units)
        if "year" in units and (finer := next((one for one in FINER_PARTS if set(one) <= set(units)), None)):
            yield tuple(units[unit] for unit in ("year", *finer))
        for name in self._named_times:
            if kinds[name] == "number" or (kinds[name] == "id" and self._numbers_rows(name)):
                yield (name,)

    def _with_axis(self, time: Time) -> Time:
        moments = time.moments[~pd.Series(self.is_repeat, self.rows.index)[time.moments.index]]
        codes, levels = pd.factorize(moments)
        if len(levels) < FEWEST_PERIODS:
            return time
        for keys in self._series_keys(time, len(moments), len(levels)):
            series = self._series(moments, keys)
            if len(pd.unique(series * len(levels) + codes)) >= ALONE * len(moments):
                if are_regular(moments, series):
                    return replace(time, axis=find_axis(moments, series), keys=keys)
                if not keys:
                    return time
        single = np.zeros(len(levels), int)
        axis = find_axis(pd.Series(levels), single) if are_regular(pd.Series(levels), single) else None
        return replace(time, axis=axis)

    def _series_keys(self, time: Time, rows: int, periods: int) -> Iterator[tuple[str, ...]]:
        """None, one or two columns with enough values to tell a period's rows apart, and few enough to be series."""
        most = rows / FEWEST_PERIODS
        labels = [
            name
            for name, kind in self.table.kinds.items()
            if name not in time.columns and 1 < self.distinct[name] <= most and self._may_label(name)
            if name not in self._calendar.values()  # the days of a month are no series
            if kind != "number" or self.distinct[name] * periods * FULL_GRID <= rows
        ]
        labels = sorted(labels, key=lambda name: (name != self.roles.group, self.table.kinds[name] == "number"))
        for size in range(3):
            for keys in combinations(labels[:MOST_KEYS], size):
                if np.prod(self.distinct[list(keys)].to_numpy(float)) * periods >= ALONE * rows:
                    yield keys

    def _series(self, moments: pd.Series, keys: tuple[str, ...]) -> np.ndarray:
        if not keys:
            return np.zeros(len(moments), np.int64)
        return self.rows.loc[moments.index, list(keys)].groupby(list(keys), dropna=False).ngroup().to_numpy()
