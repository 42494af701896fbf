"""Made-up typical rows. Each is the middle of a group of training rows, and holds no identifier or free text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.drift.counts import rounded
from stagebook.params.section import Kind

MadeUp = dict[str, list[Any]]
"""Each column's values, as plain JSON."""

HALVINGS = 3
DTYPES = {"number": "float64", "date": "datetime64[us]"}


def like_groups(rows: pd.DataFrame) -> list[np.ndarray]:
    """The positions of up to eight equal groups of similar rows, found by halving along the main direction."""
    ranks = rows.rank(pct=True).fillna(0.5).to_numpy(float)
    groups = [np.arange(len(rows))]
    for _ in range(HALVINGS):
        if len(groups[-1]) < 2 * FEWEST_NAMED:
            break
        groups = [half for group in groups for half in np.array_split(group[_along_main(ranks[group])], 2)]
    return groups


def middles(rows: pd.DataFrame, groups: Sequence[np.ndarray], kinds: Mapping[str, Kind]) -> MadeUp:
    """A row for each group: its median, its commonest label, or a gap where most of its rows have one."""
    return {name: _middles(rows[name], groups, kinds[name]) for name in rows}


def as_frame(made_up: MadeUp, kinds: Mapping[str, Kind]) -> pd.DataFrame:
    columns = {name: pd.Series(values, dtype=DTYPES.get(kinds[name], "str")) for name, values in made_up.items()}
    return pd.DataFrame(columns)


def _along_main(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0)
    if not centred.shape[1]:
        return np.arange(len(centred))
    direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return np.argsort((centred @ direction * np.sign(direction[abs(direction).argmax()])).round(9), kind="stable")


def _middles(column: pd.Series, groups: Sequence[np.ndarray], kind: Kind) -> list[Any]:
    if kind in ("id", "text") or column.count() < FEWEST_NAMED:
        return [None] * len(groups)
    if kind == "category":
        return _commonest(column, groups)
    values = column.to_numpy(DTYPES[kind])
    medians = np.array([_median(values[group]) for group in groups])
    if kind == "date":
        return _moments(medians.astype("datetime64[D]"), values, groups)
    present = np.sort(values[~np.isnan(values)])
    spread = present[3 * len(present) // 4] - present[len(present) // 4]
    return [None if np.isnan(value) else value for value in rounded(medians, spread).tolist()]


def _moments(days: np.ndarray, values: np.ndarray, groups: Sequence[np.ndarray]) -> list[Any]:
    """Each day at its group's median time of day, if the column has times: midnight may be typical of no row."""
    times = (values - values.astype("datetime64[D]")).astype("timedelta64[m]")
    if (times > np.timedelta64(0, "m")).any():
        days = (days + np.array([_median(times[group]) for group in groups])).astype("datetime64[s]")
    return [None if np.isnat(day) else str(day).replace("T", " ") for day in days]


def _commonest(column: pd.Series, groups: Sequence[np.ndarray]) -> list[Any]:
    """Among the labels that are common enough to name, and the gaps. A tie goes to the first in the alphabet."""
    codes, found = pd.factorize(column, sort=True)
    labels = [*found, None]
    codes %= len(labels)
    nameable = np.append(np.bincount(codes, minlength=len(labels))[:-1] >= FEWEST_NAMED, True)
    counts = (np.bincount(codes[group], minlength=len(labels)) * nameable for group in groups)
    return [labels[each.argmax()] if each.any() else None for each in counts]


def _median(values: np.ndarray) -> Any:
    ordered, present = np.sort(values), int((~np.isnan(values)).sum())  # gaps sort last
    return ordered[(present - 1) // 2] if 2 * present >= len(values) else ordered[-1]
