"""Seals the test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.words import count, percent, quoted
from stagebook.errors import InputError
from stagebook.splitting.metadata import first_rows, is_classification, level_of, row_metadata, to_X_y, units_of
from stagebook.table.roles import Roles

SIDES = {"train": False, "training": False, "训练": False, "训练集": False}
SIDES |= {"test": True, "testing": True, "测试": True, "测试集": True}
STRATA = 10
FEWEST_TRAINING_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Holdout(Result):
    """`spare` rows would link the two sides, so only the delivered model learns from them."""

    train: pd.DataFrame
    test: pd.DataFrame
    spare: pd.DataFrame
    method: str

    def sentence(self) -> str:
        share = percent(len(self.test) / (len(self.train) + len(self.test) + len(self.spare)))
        said = f"{count(len(self.test), 'row')} ({share}) are sealed for the test, {self.method}."
        if not len(self.spare):
            return f"{said} The other {len(self.train):,} are the training rows."
        return (
            f"{said} {len(self.train):,} are training rows. The other {len(self.spare):,} belong with rows on the "
            "opposite side or have no time, so only the delivered model learns from them."
        )


def split_rows(
    rows: pd.DataFrame, roles: Roles, places: pd.DataFrame, *, test_size: float = 0.2, seed: int = 0
) -> Holdout:
    """Split as a column marks the rows, else by time, else at random and evenly over the target. No unit is divided."""
    y = to_X_y(rows[[roles.target] if roles.target else []], roles.target, places)[1]
    units, times = units_of(y), level_of(y, "time")
    if roles.split:
        test, method = _as_marked(rows[roles.split]), f"as {quoted(roles.split)} marks them"
        train = ~np.isin(units, units[test]) & (True if times is None else ~np.isnan(times))
        test = test if times is None else test & ~np.isnan(times)
    elif times is not None:
        cut = cut_at(times, 1 - test_size)
        train, test = keep_apart(times < cut, times >= cut, units)
        method = f"the latest by {quoted(roles.time)}"
    else:
        test = draw_share(y, test_size, seed)
        train, method = ~test, "drawn at random" + (f" and evenly over {quoted(roles.target)}" if roles.target else "")
    method += f", keeping each {quoted(roles.group)} whole" if roles.group else ""
    _check_sides(y[train], y[test], roles)
    return Holdout(rows[train], rows[test], rows[~train & ~test], method)


def draw_share(y: pd.Series, share: float, seed: int) -> np.ndarray:
    """A mask of whole units, drawn evenly from the strata. Each stratum leaves a unit behind."""
    units = units_of(y)
    strata = strata_of(y.iloc[first_rows(units)])
    if (rows := np.bincount(units)).max() > max(2 * rows.mean(), len(y) / 100):
        return _draw_uneven(rows, strata, share, seed)[units]
    sizes = np.bincount(strata)
    quotas = np.minimum(np.diff(np.round(np.cumsum(sizes) * share), prepend=0), sizes - 1)
    if not quotas.any() and sizes.max() > 1:
        quotas[sizes.argmax()] = 1
    order = np.random.default_rng(seed).permutation(len(strata))
    drawn = np.empty(len(strata), bool)
    drawn[order] = pd.Series(strata[order]).groupby(strata[order]).cumcount().to_numpy() < quotas[strata[order]]
    return drawn[units]


def _draw_uneven(rows: np.ndarray, strata: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Units of very different sizes: in random order, each is taken if that brings its stratum nearer its share."""
    wanted, left = np.bincount(strata, rows) * share, np.bincount(strata)
    drawn, room = np.zeros(len(rows), bool), rows.sum() * share
    order = np.random.default_rng(seed).permutation(len(rows))
    for evenly in (True, False):  # what a stratum of huge units could not supply comes from any
        for unit in order[~drawn[order]]:
            stratum = strata[unit]
            if left[stratum] > 1 and rows[unit] < 2 * (min(room, wanted[stratum]) if evenly else room):
                drawn[unit], room = True, room - rows[unit]
                wanted[stratum] -= rows[unit]
                left[stratum] -= 1
    return drawn


def strata_of(labels: pd.Series) -> np.ndarray:
    """The classes, or up to ten bands of the amounts."""
    if is_classification(labels):
        return pd.factorize(labels, sort=True)[0]
    bands = 1 if labels.isna().any() else min(STRATA, max(1, len(labels) // 20))
    return np.argsort(np.argsort(labels.to_numpy(), kind="stable")) * bands // len(labels)


def cut_at(times: np.ndarray, share: float) -> float:
    """The moment before which lies as nearly `share` of the rows as can, with some on each side."""
    moments, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(moments) < 2:
        raise InputError("columns.time has too few different values to put some rows before others.")
    return float(moments[1 + np.abs(np.cumsum(counts)[:-1] / counts.sum() - share).argmin()])


def keep_apart(earlier: np.ndarray, later: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the units on both sides of a cut in time, every third keeps its later rows and the rest their earlier."""
    both = np.intersect1d(units[earlier], units[later])
    return earlier & ~np.isin(units, both[::3]), later & ~np.isin(units, np.setdiff1d(both, both[::3]))


def _check_sides(train: pd.Series, test: pd.Series, roles: Roles) -> None:
    settings = {"split.column": roles.split, "columns.time": roles.time, "columns.group": roles.group}
    advice = f"Check {next((setting for setting, used in settings.items() if used), 'split.test_size')}."
    if test.empty or len(train) < FEWEST_TRAINING_ROWS:
        raise InputError(f"The split leaves {count(len(test), 'test row')} and {len(train):,} to train on. {advice}")
    if roles.target and train.nunique() < 2:
        raise InputError(f'After the split, "{roles.target}" is the same in every training row. {advice}')


def _as_marked(marks: pd.Series) -> np.ndarray:
    sides = marks.astype("str").str.strip().str.lower().map(SIDES)
    if sides.isna().any():
        raise InputError(
            f'split.column is "{marks.name}", but it says neither train nor test in '
            f"{count(sides.isna().sum(), 'labelled row')}. The first is data row {sides.index[sides.isna()][0]}."
        )
    return sides.to_numpy(bool)


def unlabelled_rows(
    frame: pd.DataFrame, roles: Roles, places: pd.DataFrame, split: Holdout
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those on the training side of the split, and `places` with theirs added.

    One that shares a group with labelled rows, or is a copy of one, joins that unit.
    """
    blanks = frame.drop(index=places.index)
    if roles.weight:
        blanks = blanks[blanks[roles.weight] > 0]
    if roles.split:
        blanks = blanks[blanks[roles.split].str.lower().map(SIDES).eq(False)]
    if blanks.empty:
        return blanks, places
    fresh = pd.Series(np.arange(len(blanks)), blanks.index)
    own = row_metadata(blanks, roles, fresh)
    own[["copy", "unit"]] += len(places)
    features = [name for name in roles.compared if name != roles.target and roles.kinds[name] != "id"]
    for columns in filter(None, (features, [roles.group] if roles.group else [])):
        keys = pd.util.hash_pandas_object(frame[columns].dropna(how="all"), index=False)
        units = places.unit.groupby(keys.reindex(places.index, fill_value=0)).agg(["first", "nunique"])
        known = keys.reindex(blanks.index, fill_value=1).map(units["first"][units["nunique"] == 1])
        own["unit"] = known.fillna(own.unit).astype(places.unit.dtype)
    usable = ~own.unit.isin(places.unit[split.test.index])
    if roles.time:
        usable &= own.time < places.time[split.test.index].min()
    return blanks[usable], pd.concat([places, own[usable]])
