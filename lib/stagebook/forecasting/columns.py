"""What each column of a forecast's table is for."""

from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd

from stagebook.clean.pandas_step import RowFunction, apply_to_rows, label
from stagebook.display.aliases import is_private, shown
from stagebook.errors import InputError
from stagebook.forecasting.time_parts import TimePart, find_parts, join_parts
from stagebook.language import either, tr
from stagebook.params.schema import Params
from stagebook.table import Table
from stagebook.table.reading import companion_name
from stagebook.table.remarks import NO_REMARK
from stagebook.table.roles import target_column

MOST_REGRESSORS = 50
"""Each series estimates every effect from its own history, which is seldom long enough for more."""
MOST_LEVELS = 30
"""Of one regressor. Each but the first costs an effect."""
BLANK = "(blank)"
ALL = "(all)"
"""The key of a total."""
JOINT = "\x1f"
"""Between the keys in the name of a series that has several: the control character that separates units."""
OUTPUT_COLUMNS = ("prediction", "low", "high")


@dataclass(frozen=True)
class SeriesColumns:
    """Saved models hold this class."""

    time: str
    """The column of times, or the one that is made of the `parts`."""
    target: str
    group: str | tuple[str, ...] | None = None
    """The column that names the series, or several."""
    regressors: dict[str, list[str]] = field(default_factory=dict)
    """Each regressor's labels, of which a number has none."""
    private: bool = False
    """Whether the series' names are private, and so stay off the pages."""
    functions: tuple[RowFunction, ...] = ()
    """The notebooks' `clean` and `derive`, if they do anything."""
    made: dict[str, list[str]] | None = None
    """The regressors that come out of those, with their labels."""
    calendar: tuple[str, ...] = ()
    """Those of them that follow from the time and the series alone."""
    parts: tuple[TimePart, ...] = ()
    """The table's columns that give the time together, if it takes several."""

    @property
    def groups(self) -> list[str]:
        return [self.group] if isinstance(self.group, str) else list(self.group or ())

    @property
    def keys(self) -> list[str]:
        return [self.time, *self.table_keys] if self.parts else self.table_keys

    @property
    def table_keys(self) -> list[str]:
        """Those of the `keys` that the table itself has."""
        return [*([part.name for part in self.parts] or [self.time]), *self.groups]

    @property
    def used(self) -> list[str]:
        return [*self.keys, self.target, *self.regressors]

    @property
    def future(self) -> list[str]:
        """What a table of the regressors' coming values must have."""
        return [*self.table_keys, *self.regressors] if self.regressors else []

    @property
    def modelled(self) -> dict[str, list[str]]:
        """The regressors that models get, with their labels."""
        return self.regressors if self.made is None else self.made

    @property
    def is_calendar(self) -> np.ndarray:
        """For each term, whether the calendar gives it, so that nobody need supply its coming values."""
        widths = [len(labels) - 1 if labels else 1 for labels in self.modelled.values()]
        return np.repeat(np.isin(list(self.modelled), self.calendar), widths or 0)

    @property
    def terms(self) -> list[str]:
        """The names of the columns of `encode`."""
        terms = []
        for name, labels in self.modelled.items():
            terms += [f"{name}={label}" for label in labels[1:]] if labels else [name]
        return terms

    def times(self, rows: pd.DataFrame) -> pd.Series:
        """Periods numbered 1, 2, 3 look like row numbers, and so arrive as text."""
        if self.time not in rows:
            return join_parts(rows, self.parts).rename(self.time)
        times = rows[self.time]
        return times if times.dtype.kind in "Mf" else pd.to_numeric(times, errors="coerce").astype(float)

    def names(self, rows: pd.DataFrame) -> pd.Series:
        """The series of each row, as text."""
        if not self.groups:
            return pd.Series("", rows.index, dtype="str")
        first, *others = (_as_text(rows[name]) for name in self.groups)
        return reduce(lambda name, key: name + JOINT + key, others, first)

    def keys_of(self, name: str) -> list[str]:
        """A series' value in each of the `groups`."""
        return name.split(JOINT, len(self.groups) - 1) if self.groups else []

    def plain(self, name: str) -> str:
        """A series' name for the analyst, who may see private keys."""
        return " / ".join(self.keys_of(name))

    def label(self, name: str) -> str:
        """A series' name as pages may show it."""
        return " / ".join(map(shown, self.groups, self.keys_of(name)))

    def prepare(self, periods: pd.DataFrame) -> pd.DataFrame:
        """The time, group and regressor columns, after the notebooks' functions."""
        rows = periods[[*self.keys, *self.regressors]]
        for function in self.functions:
            try:
                rows = apply_to_rows(function, rows)
            except InputError:
                raise
            except Exception as error:  # it is the analyst's own code
                raise InputError(
                    tr("{function} failed on these periods: {error}", function=label(function), error=repr(error))
                ) from error
        return rows

    def encode(self, periods: pd.DataFrame) -> np.ndarray:
        """The regressors as numbers, with a dummy for each label but the first. A new label counts as the first."""
        rows = self.prepare(periods) if self.functions else periods
        parts = [np.empty((len(rows), 0))]
        for name, labels in self.modelled.items():
            if labels:
                values = rows[name].astype("str")
                codes = pd.Index(labels).get_indexer(values)[:, None]
                parts.append(np.where(values.isna().to_numpy()[:, None], np.nan, codes == np.arange(1, len(labels))))
            else:
                numbers = rows[name]
                if (companion := companion_name(name)) in self.modelled:  # a remark's own effect stands for the number
                    numbers = numbers.mask(numbers.isna() & rows[companion].fillna(NO_REMARK).ne(NO_REMARK), 0)
                parts.append(numbers.to_numpy(float)[:, None])
        return np.hstack(parts)


def quantile_name(level: float) -> str:
    return f"quantile_{np.format_float_positional(level)}"


def _as_text(keys: pd.Series) -> pd.Series:
    if keys.dtype.kind == "f":
        keys = keys.map({value: f"{value:.15g}" for value in keys.dropna().unique()})
    return keys.astype("str").fillna(BLANK)


def assign_columns(table: Table, params: Params) -> SeriesColumns:
    """Find the columns that the parameters name, and check that each can play its part."""
    times = [table.column(name, "columns.time") for name in params.columns.times]
    parts = find_parts(table, times) if len(times) > 1 else ()
    time = " + ".join(times)
    target = target_column(table, params) or ""
    groups = tuple(table.column(name, "columns.group") for name in params.columns.groups)
    regressors = list(
        dict.fromkeys(table.column(name, "forecasting.regressors") for name in params.forecasting.regressors)
    )
    regressors += [name for name, source in table.reading.companions.items() if source in regressors]
    if used := [name for name in regressors if name in table.reading.columns[target].sources.columns]:
        raise InputError(
            tr(
                'forecasting.regressors names "{name}", but target_from makes the target of that column, so it would '
                "give the answer away. Remove it there.",
                name=used[0],
            )
        )
    if not parts:
        _require_times(table, time)
    _require(table, target, "target", "number")
    if len(set(groups)) < len(groups):
        raise InputError(
            tr('columns.group names "{name}" twice. Name each key once.', name=max(groups, key=groups.count))
        )
    if len(regressors) > MOST_REGRESSORS:
        raise InputError(
            tr(
                "forecasting.regressors names {given} columns, but the limit is {most}.",
                given=len(regressors),
                most=MOST_REGRESSORS,
            )
        )
    labels = {name: _labels(table, name) for name in regressors}
    columns = SeriesColumns(time, target, groups, labels, any(map(is_private, groups)), parts=parts)
    if twice := [name for name in columns.used if columns.used.count(name) > 1]:
        raise InputError(
            tr(
                'The parameters give "{name}" two roles among time, group, target and regressor. Keep one.',
                name=twice[0],
            )
        )
    outputs = [*OUTPUT_COLUMNS, *map(quantile_name, params.forecasting.quantiles)]
    if taken := [name for name in columns.keys if name in outputs]:
        raise InputError(
            tr('The forecast has a column of its own named "{name}". Rename that column in the table.', name=taken[0])
        )
    return columns


def _require_times(table: Table, time: str) -> None:
    is_numbered = table.kinds[time] == "id" and table.frame[time].dropna().str.fullmatch(r"\d{1,9}").all()
    if not is_numbered and table.kinds[time] not in ("date", "number"):
        raise InputError(
            tr(
                'columns.time names "{time}", which was read as {kind}, but a forecast needs it to be date or number. '
                "Write the times as in 2024-03-25, 2024-03, 2024Q1 or 2024, or number the periods. If they are "
                "written so, set its kind under columns.kinds. If the year has a column of its own, name both: "
                "columns: {{time: [year, month]}}.",
                time=time,
                kind=table.kinds[time],
            )
        )


def _labels(table: Table, name: str) -> list[str]:
    """A blank is a label too."""
    _require(table, name, "forecasting.regressors", "number", "category")
    labels = [] if table.kinds[name] == "number" else labels_of(table.frame[name].fillna(BLANK))
    if len(labels) > MOST_LEVELS:
        raise InputError(
            tr(
                'forecasting.regressors names "{name}", which has {labels:,} labels. The limit is {most}.',
                name=name,
                labels=len(labels),
                most=MOST_LEVELS,
            )
        )
    return labels


def labels_of(values: pd.Series) -> list[str]:
    """The commonest label comes first, and is the one that the others are compared with."""
    return values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index.tolist()


def _require(table: Table, name: str, setting: str, *kinds: str) -> None:
    if table.kinds[name] not in kinds:
        raise InputError(
            tr(
                '{setting} names "{name}", which was read as {kind}, but a forecast needs it to be {wanted}. If it '
                "was read wrongly, set its kind under columns.kinds.",
                setting=setting,
                name=name,
                kind=table.kinds[name],
                wanted=either(kinds),
            )
        )
