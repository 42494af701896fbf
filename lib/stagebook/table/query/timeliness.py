"""Whether a table that a query rolls up keeps pace with the new rows, as it did with the study's."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import pdtr

from stagebook.display.words import count, names, quoted
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.table.identity import rows_among
from stagebook.table.magnitudes import as_is
from stagebook.table.query.columns import key_groups
from stagebook.table.query.lineage import Lineage, Origin
from stagebook.table.result import Table

WAY_ON = N_(
    "What is rolled up from it would fall short. Give the missing rows too, with --data {name}=FILE. If there are "
    "none, add --set {setting}."
)
ENDS_EARLY = N_("{table} ends on {start}, but {rows} runs to {end}.")
HAS_HOLE = N_("{table} has no rows between {start} and {end}.")
IS_THIN = N_(
    "From {start} to {end}, {table} has {found} for the values of {keys} in {rows} that it had before. They used to "
    "have at least {usual:,} in as many days."
)

# These are judgements.
RECENT_DAYS, USUAL_SHARE = 100, 0.98
"""Of the steps between a table's last dates, this share are of a usual length."""
LEAST_LAG = 3
"""Days: an export may lag by a weekend."""
LEAST_HOLE = 21
"""Days: more than a holiday, and less than a month."""
DATED_SHARE = 0.95
"""The latest few of the new rows' dates may be slips."""
CHANCE = 0.01
"""A lack of rows that is likelier than this is no sign of a missing file."""
MONTH, THIN = 30, 0.25
"""A stretch of up to so many days is thin with under this share of the rows of the quietest recent one."""


def paces_of(tables: Mapping[str, Table], lineage: Lineage, history: Collection[str], rows: str) -> dict[str, Any]:
    """For each dated `history` table: its last day, and the most days that it may lag behind `rows`, or skip."""

    def date_column(name: str) -> str | None:
        frame = tables[name].frame.select_dtypes("datetime")
        columns = [column for column in frame if Origin(name, column) in lineage.used and frame[column].count()]
        return max(columns, key=lambda one: (Origin(name, one) in lineage.steering, frame[one].count()), default=None)

    paces, own = {}, date_column(rows)
    for name in history:
        if name == rows or not own or not (column := date_column(name)):
            continue
        if len(days := np.unique(_days(tables[name].frame, column))) > 1:
            step = int(np.quantile(np.diff(days)[-RECENT_DAYS:], USUAL_SHARE, method="lower"))
            lag = max(step, int(_days(tables[rows].frame, own).max() - days[-1])) + max(LEAST_LAG, step // 2)
            hole = max(LEAST_HOLE, step + step // 2)
            paces[name] = {"column": column, "rows": [rows, own], "end": int(days[-1]), "lag": lag, "hole": hole}
    return paces


def check_paces(
    tables: Mapping[str, Table],
    lineage: Lineage,
    paces: Mapping[str, Any],
    earlier: Mapping[str, int],
    meant: Collection[str],
) -> None:
    """Refuse a table that ends early, skips a stretch or thins out since the study, unless it is named as `meant`.

    The `earlier` rows of a table stand first in it, and were not given.
    """
    for name, pace in paces.items():
        rows, column = pace["rows"]
        scored, events = tables[rows].frame.iloc[earlier.get(rows, 0) :], tables[name].frame
        own, days = _days(scored, column), _days(events, pace["column"])
        if not len(own) or not len(days) or name.lower() in map(str.lower, meant):
            continue
        last, keys = int(np.quantile(own, DATED_SHARE, method="lower")), _keys(tables, lineage, name, rows)
        said = {"table": quoted(name), "rows": quoted(rows), "name": name, "setting": as_is(meant, name)}
        given_from = _days(events.iloc[: earlier.get(name, 0)], pace["column"]).max(initial=pace["end"])
        for start, end in _gaps(np.unique(days), last, pace):
            since = given_from if given_from <= start else pace["end"]
            if keys and _is_chance(days, own, (since, last), min(end, last) - start):
                continue
            template, end = (ENDS_EARLY, own.max()) if start == days.max() else (HAS_HOLE, end)
            raise InputError(sentences(tr(template, start=_date(start), end=_date(end), **said), tr(WAY_ON, **said)))
        if not keys:
            continue
        theirs = scored[list(keys.values())].set_axis(list(keys), axis="columns")
        known = events[events[pace["column"]].to_numpy("datetime64[D]") <= _date(pace["end"])]
        events = events[rows_among(events, known[rows_among(known, theirs, list(keys))], list(keys))]
        if thin := _thin(np.sort(_days(events, pace["column"])), days.min(), min(last, days.max()), pace):
            raise InputError(sentences(tr(IS_THIN, keys=names(keys.values()), **thin, **said), tr(WAY_ON, **said)))


def _keys(tables: Mapping[str, Table], lineage: Lineage, name: str, rows: str) -> dict[str, str]:
    """The columns of the table `name`, other than dates, that are set equal to one of `rows`, and that one."""
    keys = {}
    for group in key_groups(lineage):
        there = [one for one in group if one.column in tables[one.table].frame]
        columns = {one.table: one.column for one in there if tables[one.table].kinds[one.column] != "date"}
        if name in columns and rows in columns:
            keys[columns[name]] = columns[rows]
    return keys


def _gaps(days: np.ndarray, last: int, pace: Mapping[str, Any]) -> list[tuple[int, int]]:
    """The days around each unusual stretch with no rows. An early end comes first."""
    holes = np.flatnonzero((np.diff(days) > pace["hole"]) & (days[:-1] >= pace["end"]))
    gaps = [(days[-1], last), *zip(days[holes], days[holes + 1], strict=True)]
    return [(start, end) for start, end in gaps if last - start > pace["lag"]]


def _is_chance(days: np.ndarray, own: np.ndarray, span: tuple[int, int], gap: int) -> bool:
    """Whether so few rows, strewn over the `span`, may well miss `gap` days. A scored row counts as one or more."""
    since, last = span
    if gap >= last - since:
        return False
    rows = max((days > since).sum(), (own > since).sum())
    return bool((1 - gap / (last - since)) ** rows > CHANCE)


def _thin(days: np.ndarray, first: int, last: int, pace: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `IS_THIN` for the latest stretch since the study with far too few of the sorted `days`, if any."""

    def rows(ends: Any, width: int) -> Any:
        return np.searchsorted(days, ends, "right") - np.searchsorted(days, ends - width, "right")

    longest, recent = max(MONTH, pace["hole"]), max(first - 1, pace["end"] - RECENT_DAYS)
    for end in range(last, pace["end"], -longest):
        width = min(longest, end - pace["end"])
        if not len(before := rows(np.arange(recent + width, pace["end"] + 1), width)):
            continue
        found, usual = int(rows(end, width)), int(before.min())
        if found < THIN * usual and pdtr(found, usual) < CHANCE**2:  # several stretches are tried, and rows bunch
            return {"start": _date(end - width + 1), "end": _date(end), "found": count(found, "row"), "usual": usual}
    return {}


def _date(day: int) -> np.datetime64:
    return np.datetime64(int(day), "D")


def _days(frame: pd.DataFrame, column: str) -> np.ndarray:
    """Since 1970."""
    if column not in frame:
        return np.empty(0, int)
    return frame[column].dropna().to_numpy("datetime64[D]").astype(int)
