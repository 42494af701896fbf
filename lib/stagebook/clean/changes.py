"""The ledger: what each cleaning step does to the training rows."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stagebook.clean.imputer import MISSING, Imputer
from stagebook.clean.mender import Mender
from stagebook.clean.outliers import Outliers
from stagebook.clean.rows import RowChoice
from stagebook.clean.step import columns_of, number_block
from stagebook.display.blocks import Result, fold, table
from stagebook.display.words import count, listing, number, percent, quoted
from stagebook.errors import InputError
from stagebook.table import kinds_of

MOST_PANELS = 6
MOST_LINES = 25
FAINTEST_SHARE = 0.005
"""A change to fewer rows than this would not show in a picture."""

OUTLIERS_BECOME = {
    "clip": "outliers moved to the limits",
    "mean": "outliers replaced by the mean",
    "median": "outliers replaced by the median",
    "gap": "outliers turned into gaps",
}
FILLED_FROM = {"neighbours": "filled from similar rows", "model": "filled by a model", "text": "filled with empty text"}


class Entry(NamedTuple):
    """One line of the ledger. Rows that are left out change no cells."""

    step: str
    effect: str
    rows: int
    cells: int


@dataclass(frozen=True, eq=False, repr=False)
class Ledger(Result):
    """`details` has a line for each step and column that it changed, and `outliers` one for each numeric column."""

    entries: list[Entry]
    details: pd.DataFrame
    outliers: pd.DataFrame
    before: pd.DataFrame
    after: pd.DataFrame
    left_out: int
    drawn: list[str]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.entries, columns=["step", "what it does", "rows", "cells"])

    def sentence(self) -> str:
        changed = _differences(self.before, self.after)
        cells = int(changed.to_numpy().sum())
        done = [f"leaves out {count(self.left_out, 'row')}"] if self.left_out else []
        if cells:
            where = count(int(changed.any().sum()), "column")
            done.append(f"changes {count(cells, 'cell')} in {where} ({percent(cells / self.before.size, 1)} of all)")
        else:
            done.append("changes no value")
        kept = int(self.outliers.outliers[self.outliers.action == "keep"].sum())
        return f"Cleaning {listing(done)}." + (f" It finds {count(kept, 'outlier')}, left unchanged." if kept else "")

    def evidence(self) -> list[str]:
        from stagebook.clean.panels import before_and_after
        from stagebook.display.figures import gallery_of

        shown: list[str] = [table(self.to_frame())]
        if self.drawn:
            shown.append(gallery_of(lambda name: before_and_after(self.before[name], self.after[name]), self.drawn))
        if len(self.details):
            shown.append(fold("The changes, column by column", table(self.details, most=MOST_LINES)))
        found = self.outliers[self.outliers.outliers > 0].sort_values("outliers", ascending=False, kind="stable")
        if len(found):
            worded = found.rename(columns={"low": "lower limit", "high": "upper limit"})
            shown.append(fold("The outliers, column by column", table(worded, most=MOST_LINES)))
        return shown


def ledger(
    steps: Pipeline, rows: pd.DataFrame, row_choice: RowChoice | None = None, *, y: pd.Series | None = None
) -> Ledger:
    """Fit a clone of each step on the training rows and count what it changes. `y` is for steps that need a target."""
    removals = row_choice.removals if row_choice else []
    entries = [Entry("rows", f"Leaves out: {removal.reason}", removal.rows, 0) for removal in removals]
    details, outliers, current = [], Outliers().find(rows.iloc[:, :0]), rows
    private: set[str] = set()
    for label, given in steps.steps:
        if given is None or given == "passthrough":
            continue
        step = clone(given)
        result = _as_frame(step.fit_transform(current, y), current, label)
        changed = _differences(current, result)
        cells = changed.sum()
        if isinstance(step, Outliers):
            outliers = step.find(current)
        if isinstance(step, Imputer):
            private.update(step.texts)
        effect = _effect(step, outliers) + _reshaping(current, result)
        entries.append(Entry(label, effect, int(changed.any(axis=1).sum()), int(cells.sum())))
        hows = _hows(step, current, outliers)
        details += [(name, label, hows.get(name, "changed"), n) for name, n in cells[cells > 0].items()]
        current = result
    by_column = pd.DataFrame(details, columns=["column", "step", "change", "cells"])
    by_column = by_column.sort_values("cells", ascending=False, kind="stable", ignore_index=True)
    visible = by_column[by_column.cells >= min(FAINTEST_SHARE * len(rows), by_column.cells.max())]
    drawn = (name for name in visible.column.unique() if name not in private and _can_draw(name, rows, current))
    left_out = row_choice.removed if row_choice else 0
    return Ledger(entries, by_column, outliers, rows, current, left_out, list(islice(drawn, MOST_PANELS)))


def _as_frame(result: Any, given: pd.DataFrame, label: str) -> pd.DataFrame:
    if not isinstance(result, pd.DataFrame):
        raise InputError(
            f'The cleaning step "{label}" gives a {type(result).__name__}, but later steps need a DataFrame. '
            'Call .set_output(transform="pandas") on it.'
        )
    if not result.index.equals(given.index):
        raise InputError(
            f'The cleaning step "{label}" changes which rows there are, or their index. '
            "A step must return every row in order. To leave rows out, set cleaning.drop_rows."
        )
    return result


def _differences(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Which cells differ, in the columns that both tables have."""
    shared = before.columns.intersection(after.columns, sort=False)
    numbers = columns_of(after[columns_of(before[shared], "iuf")], "iuf")
    old, new = number_block(before, numbers), number_block(after, numbers)
    changed = pd.DataFrame((old != new) & ~(np.isnan(old) & np.isnan(new)), columns=numbers)
    others = {name: _differing(before[name], after[name]) for name in shared.difference(numbers, sort=False)}
    return pd.concat([changed, pd.DataFrame(others, changed.index)], axis=1)[shared].astype(bool)


def _differing(old: pd.Series, new: pd.Series) -> np.ndarray:
    if old.dtype != new.dtype:
        old, new = old.astype("str"), new.astype("str")
    return ~((old == new) | (old.isna() & new.isna())).to_numpy(bool, na_value=False)


def _effect(step: Any, outliers: pd.DataFrame) -> str:
    if isinstance(step, Mender):
        idle = not (step.sentinels or step.columns)
        return "Has no sentinels or ranges to apply" if idle else "Turns sentinels and invalid values into gaps"
    if isinstance(step, Outliers):
        found = outliers.groupby(outliers.action == "keep").outliers.sum()
        done = [f"{verb} {found[kept]:,}" for kept, verb in ((False, "treats"), (True, "keeps")) if found.get(kept)]
        if len(done) == 1:
            done = [f"{done[0].split()[0]} {'it' if found.sum() == 1 else 'them'}"]
        return listing([f"Finds {count(int(found.sum()), 'outlier')}", *done]) if done else "Finds no outliers"
    return "Fills gaps" if isinstance(step, Imputer) else f"Applies {type(step).__name__}"


def _reshaping(before: pd.DataFrame, after: pd.DataFrame) -> str:
    added, removed = len(after.columns.difference(before.columns)), len(before.columns.difference(after.columns))
    return "".join(f", {verb} {count(n, 'column')}" for verb, n in (("adds", added), ("removes", removed)) if n)


def _hows(step: Any, rows: pd.DataFrame, outliers: pd.DataFrame) -> dict[str, str]:
    """What a step does to each column's cells, in a few words."""
    if isinstance(step, Mender):
        return dict.fromkeys(rows.columns, "turned into gaps")
    if isinstance(step, Outliers):
        return outliers.action.map(OUTLIERS_BECOME).to_dict()
    if not isinstance(step, Imputer):
        return {}
    fills = dict(zip(step.number_columns_, map(number, step.number_fills_), strict=True))
    fills |= {name: quoted(label) for name, label in step.label_fills_.items()}
    plain = {"level": f"labelled {MISSING}"} | FILLED_FROM
    return {name: plain.get(how, f"filled with the {how}, {fills[name]}") for name, how in step.plan(rows).items()}


def _can_draw(name: str, before: pd.DataFrame, after: pd.DataFrame) -> bool:
    """Only numbers and categories are drawn: the values of identifiers and texts are never published."""
    if name not in before or name not in after or after[name].isna().all():
        return False
    kinds = {before[name].dtype.kind, after[name].dtype.kind}
    return kinds <= set("iuf") or (kinds == {"O"} and kinds_of(before[[name]])[name] == "category")
