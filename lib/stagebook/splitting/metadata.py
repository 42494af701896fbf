"""Row metadata: the unit that each row must stay with, its time, and its weight.

They ride in the index of `y`, which scikit-learn hands to every step and slices with every split. So splits and
fits that are made inside an estimator keep to them with no further wiring.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stagebook.display.words import count
from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.table.identity import row_ids

if TYPE_CHECKING:
    from stagebook.table.roles import Roles

LEVELS = ("unit", "time", "weight")

FEWEST_BLOCKS = 8
"""Fewer groups or periods say little about how others would differ. A judgement."""


def row_metadata(rows: pd.DataFrame, roles: "Roles", copies: pd.Series) -> pd.DataFrame:
    """A line per row. Copies share a `copy` number; copies and groups, joined up, share a `unit`.

    Where the ids draw the test rows, the rows of one id are a group.
    """
    metadata = pd.DataFrame({"copy": copies, "unit": copies})
    if roles.group:
        metadata["unit"] = _joined(copies.to_numpy(), pd.factorize(rows[roles.group])[0])
    elif roles.ids and not (roles.time or roles.split):
        ids = pd.factorize(row_ids(rows, roles.ids))[0]
        if np.count_nonzero(ids >= 0) > ids.max(initial=-1) + 1:
            metadata["unit"] = _joined(copies.to_numpy(), ids)
    if roles.time:
        times = rows[roles.time]
        metadata["time"] = (times - pd.Timestamp("1970")) / pd.Timedelta(days=1) if times.dtype.kind == "M" else times
    if roles.weight:
        weights = rows[roles.weight]
        if (bad := ~(weights >= 0)).any() or not weights.any():
            raise InputError(
                tr(
                    'columns.weight is "{weight}", but {rows} have no usable weight there, the first being data row '
                    "{first}. Weights are numbers from 0 up, and not all 0.",
                    weight=roles.weight,
                    rows=count(bad.sum() or len(bad), "row"),
                    first=bad.idxmax(),
                )
            )
        metadata["weight"] = weights
    return metadata


def to_X_y(rows: pd.DataFrame, target: str | None, metadata: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Features and labels. With no target the labels are all missing, and carry only the row metadata."""
    levels = metadata.loc[rows.index, [level for level in LEVELS if level in metadata]].reset_index()
    labels = pd.Series(np.nan, rows.index) if target is None else rows[target]
    return rows.drop(columns=target or []), labels.set_axis(pd.MultiIndex.from_frame(levels))


def as_labels(y: Any) -> pd.Series:
    return y if isinstance(y, pd.Series) else pd.Series(np.asarray(y).ravel())


def row_numbers(y: pd.Series) -> pd.Index:
    return y.index.get_level_values(0)


def level_of(y: pd.Series, name: str) -> np.ndarray | None:
    return y.index.get_level_values(name).to_numpy() if name in y.index.names else None


def with_level(y: pd.Series, name: str, values: Any) -> pd.Series:
    levels = y.index.to_frame(index=False).assign(**{name: values})
    return y.set_axis(pd.MultiIndex.from_frame(levels))


def units_of(y: pd.Series) -> np.ndarray:
    """Each row's unit, numbered from 0 in order of appearance."""
    units = level_of(y, "unit")
    return np.arange(len(y)) if units is None else pd.factorize(units)[0]


def evidence_units(y: pd.Series) -> np.ndarray:
    """The independent pieces of evidence, which intervals resample, numbered from 0.

    They are the units. With a time, many small units are gathered, each whole, into about √n blocks of time.
    One group, or too few periods to make those blocks, cannot show how others would differ. The evidence is then
    what lies within them, and an interval speaks of them alone, as `evidence_note` says.
    """
    units = units_of(y)
    if not units.any():
        units = pd.factorize(row_numbers(y))[0]
    times = level_of(y, "time")
    rows = row_numbers(y).nunique()
    if times is None or units.max() < rows / 2:
        return units
    wanted = round(rows**0.5)
    earlier = np.searchsorted(np.sort(times), times)[first_rows(units)][units]
    blocks = pd.factorize(earlier * wanted // len(times))[0]
    return blocks if blocks.max() + 1 >= min(wanted, FEWEST_BLOCKS) else units


def periods_of(y: pd.Series) -> np.ndarray | None:
    """Each row's period, of about √n that are numbered in order and divide no moment. None with no time."""
    if (times := level_of(y, "time")) is None:
        return None
    earlier = np.searchsorted(np.sort(times), times)
    return np.unique(earlier * round(len(y) ** 0.5) // len(y), return_inverse=True)[1]


def is_one_group(y: pd.Series) -> bool:
    """Whether several rows all belong to one unit, so that their scores say nothing of other groups."""
    return not units_of(y).any() and row_numbers(y).nunique() > 1


def evidence_note(y: pd.Series) -> str:
    """What the intervals on these test rows leave out, or why they are wide. Empty if there is nothing to say."""
    if is_one_group(y):
        return tr("The test rows are all of one group, so the intervals hold for that group only: others may differ.")
    units, times, rows = evidence_units(y), level_of(y, "time"), row_numbers(y).nunique()
    pieces = int(units.max()) + 1
    by_unit = pieces == units_of(y).max() + 1
    if by_unit and pieces < min(FEWEST_BLOCKS, rows):
        return tr(
            "The test rows fall into only {pieces} groups, and the intervals are widened to allow for that.",
            pieces=pieces,
        )
    if times is None or not by_unit or rows == 1:
        return ""
    periods = len(np.unique(times))
    if periods == 1:
        return tr(
            "The test rows are all from one period, so the intervals hold for that period only: others may differ."
        )
    if periods < FEWEST_BLOCKS or pieces > rows / 2:
        return tr(
            "The test rows are from {periods:,} periods, too few or too uneven to show how periods differ, so "
            "the intervals hold for those periods only.",
            periods=periods,
        )
    return ""


def weights_of(y: pd.Series) -> np.ndarray:
    """Scaled to a mean of 1, so that a penalty means the same with any unit of weight."""
    weights = level_of(y, "weight")
    return np.ones(len(y)) if weights is None or not weights.any() else weights / weights.mean()


def has_structure(y: pd.Series) -> bool:
    """Whether a plain random split would be wrong for these rows."""
    return "time" in y.index.names or units_of(y).max() + 1 < len(y)


def first_rows(units: np.ndarray) -> np.ndarray:
    """The position of each unit's first row."""
    return np.unique(units, return_index=True)[1]


def is_classification(y: pd.Series) -> bool:
    """Classes are read as text and a regression target as floats."""
    return y.dtype.kind != "f"


def _joined(copies: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Rows are linked by a shared copy or group. A row with no group (-1) is linked by its copies alone."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    grouped = groups >= 0
    offset = copies.max() + 1
    size = offset + groups.max() + 1
    links = coo_array((np.ones(grouped.sum()), (copies[grouped], offset + groups[grouped])), shape=(size, size))
    return connected_components(links, directed=False)[1][copies]
