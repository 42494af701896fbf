"""Seals the test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.words import count, names, percent, quoted
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.splitting.lots import draw_lots, unit_lots
from stagebook.splitting.metadata import first_rows, is_classification, level_of, row_metadata, to_X_y, units_of
from stagebook.table.roles import Roles

SIDES = {"train": False, "training": False, "训练": False, "训练集": False}
SIDES |= {"test": True, "testing": True, "测试": True, "测试集": True}
STRATA = 10
"""A regression target is stratified by its deciles."""
ROWS_PER_STRATUM = 20
"""A judgement: a small table gets fewer strata, so that each can still give rows to every fold."""
FEWEST_TRAINING_ROWS = 5
"""A judgement: fewer cannot be divided into folds that both fit and score."""
LARGE_UNIT_SHARE = 0.01
"""A judgement: with a unit of more rows than this, and twice the mean, counting units would miss the share of rows."""
LATER_ONE_IN = 3
"""Of the units that span a cut in time, one in this many is scored. A judgement: it leaves most for training."""
DRAWS = {
    "marked": N_("{rows} ({share}) are sealed for the test, as {column} marks them."),
    "latest": N_("{rows} ({share}) are sealed for the test, the latest by {column}."),
    "stratified": N_("{rows} ({share}) are sealed for the test, drawn at random and evenly over {column}."),
    "random": N_("{rows} ({share}) are sealed for the test, drawn at random."),
    "lot": N_(
        "{rows} ({share}) are sealed for the test, by a lot that follows from {ids}, so rows with the same id are on "
        "one side, and keep it as the table grows."
    ),
}
GROUPED_DRAWS = {
    "marked": N_("{rows} ({share}) are sealed for the test, as {column} marks them, keeping each {group} whole."),
    "latest": N_("{rows} ({share}) are sealed for the test, the latest by {column}, keeping each {group} whole."),
    "stratified": N_(
        "{rows} ({share}) are sealed for the test, drawn at random and evenly over {column}, keeping each {group} "
        "whole."
    ),
    "random": N_("{rows} ({share}) are sealed for the test, drawn at random, keeping each {group} whole."),
    "lot": N_(
        "{rows} ({share}) are sealed for the test, by a lot that follows from {group}, so each one stays whole, and "
        "keeps its side as the table grows."
    ),
}
EVEN_OVER_PARTS = N_("Each value of {each} gives its share of them.")
MOVED = N_(
    "To keep enough rows of each kind on both sides, the lot was overruled for {rows}, whose side may yet change."
)
NAMELESS = N_("For want of an id that tells them apart, the lot of {rows} follows from their values.")


@dataclass(frozen=True, eq=False, repr=False)
class Holdout(Result):
    """`purged` rows would link the two sides, so only the delivered model learns from them."""

    train: pd.DataFrame
    test: pd.DataFrame
    purged: pd.DataFrame
    method: str
    """A key of `DRAWS`."""
    column: str | None = None
    """The one that marks, orders or stratifies the rows."""
    group: str | None = None
    ids: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    """Further sentences on how the rows were drawn."""

    def sentence(self) -> str:
        templates = GROUPED_DRAWS if self.group else DRAWS
        said = tr(
            templates[self.method],
            rows=count(len(self.test), "row"),
            share=percent(len(self.test) / (len(self.train) + len(self.test) + len(self.purged))),
            column=quoted(self.column),
            group=quoted(self.group),
            ids=names(self.ids),
        )
        if not len(self.purged):
            return sentences(
                said, tr("The other {train:,} are the training rows.", train=len(self.train)), *self.remarks
            )
        return sentences(
            said,
            tr(
                "{train:,} are training rows. The other {purged:,} belong with rows on the opposite side or have no "
                "time, so only the delivered model learns from them.",
                train=len(self.train),
                purged=len(self.purged),
            ),
        )


def split_rows(
    rows: pd.DataFrame,
    roles: Roles,
    metadata: pd.DataFrame,
    *,
    test_size: float = 0.2,
    seed: int = 0,
    each: str | None = None,
) -> Holdout:
    """Split as a column marks the rows, else by time, else by the ids' lots, else at random. No unit is divided.

    A draw is spread over the target, and over the values of the column `each`.
    """
    _, y = to_X_y(rows[[roles.target] if roles.target else []], roles.target, metadata)
    units = units_of(y)
    times = level_of(y, "time")
    parts = pd.factorize(rows[each], sort=True)[0] + 1 if each else np.zeros(len(rows), int)
    remarks: list[str] = []
    if roles.split:
        method = "marked"
        test = _as_marked(rows[roles.split])
        train = ~np.isin(units, units[test])
        if times is not None:
            train = train & ~np.isnan(times)
            test = test & ~np.isnan(times)
    elif times is not None:
        method = "latest"
        cut = cut_at(times, 1 - test_size)
        train, test = keep_apart(times < cut, times >= cut, units)
    elif roles.ids:
        method = "lot"
        lots, nameless = unit_lots(rows, roles, units, seed)
        strata = _crossed(parts, strata_of(y)) if is_classification(y) else parts
        test = draw_lots(lots, units, strata, test_size)[units]
        train = ~test
        exceptions = {MOVED: int((test != (lots < test_size)[units]).sum()), NAMELESS: nameless}
        remarks = [tr(said, rows=count(found, "row")) for said, found in exceptions.items() if found]
    else:
        method = "stratified" if roles.target else "random"
        test = draw_share(y, test_size, seed, parts)
        train = ~test
        remarks = [tr(EVEN_OVER_PARTS, each=quoted(each))] if each and not roles.group else []
    _check_sides(y[train], y[test], roles)
    column = roles.split or roles.time or roles.target
    return Holdout(
        rows[train], rows[test], rows[~train & ~test], method, column, roles.group, tuple(roles.ids), tuple(remarks)
    )


def draw_share(y: pd.Series, share: float, seed: int, parts: np.ndarray | None = None) -> np.ndarray:
    """A mask of whole units, drawn evenly from the strata of each of the `parts`. Each stratum leaves a unit behind."""
    units = units_of(y)
    first = first_rows(units)
    if parts is None or not parts.any():
        strata = strata_of(y.iloc[first])
    else:
        strata = np.empty(len(first), int)
        for members in pd.Series(first).groupby(parts[first]).indices.values():
            strata[members] = strata_of(y.iloc[first[members]])
        strata = _crossed(parts[first], strata)
    rows = np.bincount(units)
    if rows.max() > max(2 * rows.mean(), LARGE_UNIT_SHARE * len(y)):
        return _draw_uneven(rows, strata, share, seed)[units]
    sizes = np.bincount(strata)
    quotas = np.minimum(np.diff(np.round(np.cumsum(sizes) * share), prepend=0), sizes - 1)
    if not quotas.any() and sizes.max() > 1:
        quotas[sizes.argmax()] = 1
    # Each unit takes its first row's lot, so joining a few rows into a unit leaves the others' sides as they were.
    lots = np.argsort(np.random.default_rng(seed).permutation(len(y)))
    order = np.argsort(lots[first])
    drawn = np.empty(len(strata), bool)
    drawn[order] = pd.Series(strata[order]).groupby(strata[order]).cumcount().to_numpy() < quotas[strata[order]]
    return drawn[units]


def _crossed(parts: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The strata of each part, numbered part by part."""
    return np.unique(parts * (strata.max() + 1) + strata, return_inverse=True)[1]


def _draw_uneven(rows: np.ndarray, strata: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Units of very different sizes: in random order, each is taken if that brings its stratum nearer its share."""
    wanted = np.bincount(strata, rows) * share
    left = np.bincount(strata)
    drawn = np.zeros(len(rows), bool)
    room = rows.sum() * share
    order = np.random.default_rng(seed).permutation(len(rows))
    for evenly in (True, False):  # what a stratum of huge units could not supply comes from any
        for unit in order[~drawn[order]]:
            stratum = strata[unit]
            lacking = min(room, wanted[stratum]) if evenly else room
            if left[stratum] > 1 and rows[unit] < 2 * lacking:
                drawn[unit] = True
                room -= rows[unit]
                wanted[stratum] -= rows[unit]
                left[stratum] -= 1
    return drawn


def strata_of(labels: pd.Series) -> np.ndarray:
    """The classes, or up to ten quantile bins of a regression target."""
    if is_classification(labels):
        return pd.factorize(labels, sort=True)[0]
    bins = 1 if labels.isna().any() else min(STRATA, max(1, len(labels) // ROWS_PER_STRATUM))
    return np.argsort(np.argsort(labels.to_numpy(), kind="stable")) * bins // len(labels)


def cut_at(times: np.ndarray, share: float) -> float:
    """The moment before which lies as nearly `share` of the rows as can, with some on each side."""
    moments, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(moments) < 2:
        raise InputError(tr("columns.time has too few different values to put some rows before others."))
    return float(moments[1 + np.abs(np.cumsum(counts)[:-1] / counts.sum() - share).argmin()])


def keep_apart(earlier: np.ndarray, later: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the units on both sides of a cut in time, every third keeps its later rows and the rest their earlier."""
    both = np.intersect1d(units[earlier], units[later])
    scored = both[::LATER_ONE_IN]
    return earlier & ~np.isin(units, scored), later & ~np.isin(units, np.setdiff1d(both, scored))


def _check_sides(train: pd.Series, test: pd.Series, roles: Roles) -> None:
    settings = {"split.column": roles.split, "columns.time": roles.time, "columns.group": roles.group}
    advice = tr("Check {setting}.", setting=next((name for name, used in settings.items() if used), "split.test_size"))
    if test.empty or len(train) < FEWEST_TRAINING_ROWS:
        raise InputError(
            tr(
                "The split leaves {rows} and {train:,} to train on. {advice}",
                rows=count(len(test), "test row"),
                train=len(train),
                advice=advice,
            )
        )
    if roles.target and train.nunique() < 2:
        raise InputError(
            tr(
                'After the split, "{target}" is the same in every training row. {advice}',
                target=roles.target,
                advice=advice,
            )
        )


def _as_marked(marks: pd.Series) -> np.ndarray:
    sides = marks.astype("str").str.strip().str.lower().map(SIDES)
    if sides.isna().any():
        raise InputError(
            tr(
                'split.column is "{name}", but it says neither train nor test in {rows}. The first is data row '
                "{first}.",
                name=marks.name,
                rows=count(sides.isna().sum(), "labelled row"),
                first=sides.index[sides.isna()][0],
            )
        )
    return sides.to_numpy(bool)


def unlabelled_rows(
    frame: pd.DataFrame, roles: Roles, metadata: pd.DataFrame, split: Holdout
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those on the training side of the split, and `metadata` with theirs added.

    One that shares a group or an id with labelled rows, or is a copy of one, joins that unit.
    """
    unlabelled = frame.drop(index=metadata.index)
    if roles.weight:
        unlabelled = unlabelled[unlabelled[roles.weight] > 0]
    if roles.split:
        unlabelled = unlabelled[unlabelled[roles.split].str.lower().map(SIDES).eq(False)]
    if unlabelled.empty:
        return unlabelled, metadata
    fresh = pd.Series(np.arange(len(unlabelled)), unlabelled.index)
    own = row_metadata(unlabelled, roles, fresh)
    own[["copy", "unit"]] += len(metadata)
    features = [name for name in roles.compared if name != roles.target and roles.kinds[name] != "id"]
    groups = [roles.group] if roles.group else roles.ids if split.method == "lot" else []
    for columns in (features, groups):
        if not columns:
            continue
        keys = pd.util.hash_pandas_object(frame[columns].dropna(how="all"), index=False)
        units = metadata.unit.groupby(keys.reindex(metadata.index, fill_value=0)).agg(["first", "nunique"])
        known = keys.reindex(unlabelled.index, fill_value=1).map(units["first"][units["nunique"] == 1])
        own["unit"] = known.fillna(own.unit).astype(metadata.unit.dtype)
    usable = ~own.unit.isin(metadata.unit[split.test.index])
    if roles.time:
        usable &= own.time < metadata.time[split.test.index].min()
    return unlabelled[usable], pd.concat([metadata, own[usable]])
