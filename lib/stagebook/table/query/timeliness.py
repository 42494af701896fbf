"""Whether a table that a query rolls up keeps pace with the new rows, as it did with the study's."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.table.magnitudes import as_is
from stagebook.table.query.lineage import Lineage, Origin
from stagebook.table.result import Table

WAY_ON = (
    " What is rolled up from it would fall short. Give the missing rows too, with --data {name}=FILE. If there are "
    "none, add --set {setting}."
)
ENDS_EARLY = "{table} ends on {start}, but {rows} runs to {end}." + WAY_ON
HAS_HOLE = "{table} has no rows between {start} and {end}." + WAY_ON

# These are judgements.
RECENT_DAYS, USUAL_SHARE = 100, 0.98
"""Of the steps between a table's last dates, this share are of a usual length."""
LEAST_LAG = 3
"""Days: an export may lag by a weekend."""
LEAST_HOLE = 21
"""Days: more than a holiday, and less than a month."""
DATED_SHARE = 0.95
"""The latest few of the new rows' dates may be slips."""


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
        if len(days := np.unique(_days(tables[name], column))) > 1:
            step = int(np.quantile(np.diff(days)[-RECENT_DAYS:], USUAL_SHARE, method="lower"))
            lag = max(step, int(_days(tables[rows], own).max() - days[-1])) + max(LEAST_LAG, step // 2)
            hole = max(LEAST_HOLE, step + step // 2)
            paces[name] = {"column": column, "rows": [rows, own], "end": int(days[-1]), "lag": lag, "hole": hole}
    return paces


def check_paces(tables: Mapping[str, Table], paces: Mapping[str, Any], meant: Collection[str]) -> None:
    """Refuse a table that ends early, or skips a stretch since the study, unless it is named as `meant`."""
    for name, pace in paces.items():
        rows, column = pace["rows"]
        own, days = _days(tables[rows], column), np.unique(_days(tables[name], pace["column"]))
        if not len(own) or not len(days) or name.lower() in map(str.lower, meant):
            continue
        last = np.quantile(own, DATED_SHARE, method="lower")
        holes = np.flatnonzero((np.diff(days) > pace["hole"]) & (days[:-1] >= pace["end"]) & (days[:-1] < last))
        if last - days[-1] > pace["lag"]:
            template, span = ENDS_EARLY, np.array([days[-1], own.max()])
        elif len(holes) and last - days[holes[0]] > pace["lag"]:
            template, span = HAS_HOLE, days[holes[0] :][:2]
        else:
            continue
        start, end = span.astype("datetime64[D]")
        said = {"table": quoted(name), "rows": quoted(rows), "name": name, "setting": as_is(meant, name)}
        raise InputError(template.format(start=start, end=end, **said))


def _days(table: Table, column: str) -> np.ndarray:
    """Since 1970."""
    if column not in table.frame:
        return np.empty(0, int)
    return table.frame[column].dropna().to_numpy("datetime64[D]").astype(int)
