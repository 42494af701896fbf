"""The ledger: what each cleaning step does to the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stagebook.clean.imputer import Imputer
from stagebook.clean.mender import Mender
from stagebook.clean.outliers import Outliers
from stagebook.clean.pandas_step import PandasStep, label as function_name
from stagebook.clean.rows import RowChoice
from stagebook.clean.step import columns_of, number_block
from stagebook.display.aliases import HIDDEN, is_private, shown
from stagebook.display.blocks import Result, fold, table
from stagebook.display.words import count, number, percent, quoted
from stagebook.errors import InputError
from stagebook.params.cleaning import IMPUTATIONS, OUTLIER_ACTIONS
from stagebook.table import kinds_of

MOST_PANELS = 6
MOST_LINES = 25
FAINTEST_SHARE = 0.005
"""A change to fewer rows than this would not show in a picture."""


# By whether rows are left out, and whether cells change.
SUMMARIES = {
    (False, False): "Cleaning changes no value.",
    (False, True): "Cleaning changes {cells} in {columns} ({share} of all).",
    (True, False): "Cleaning leaves out {rows} and changes no value.",
    (True, True): "Cleaning leaves out {rows} and changes {cells} in {columns} ({share} of all).",
}


class LedgerLine(NamedTuple):
    """One line of the ledger. Rows that are left out change no cells."""

    step: str
    effect: str
    rows: int
    cells: int


@dataclass(frozen=True, eq=False, repr=False)
class Ledger(Result):
    """`details` has a line for each step and column that it changed, and `outliers` one for each numeric column."""

    entries: list[LedgerLine]
    details: pd.DataFrame
    outliers: pd.DataFrame
    before: pd.DataFrame
    after: pd.DataFrame
    left_out: int
    drawn: list[str]

    def to_frame(self) -> pd.DataFrame:
        """A line for each step: what it does, and how many rows and cells it changes."""
        return pd.DataFrame(self.entries, columns=["step", "what it does", "rows", "cells"])

    def sentence(self) -> str:
        changed = _differences(self.before, self.after)
        cells = int(changed.to_numpy().sum())
        fields = {
            "rows": count(self.left_out, "row"),
            "cells": count(cells, "cell"),
            "columns": count(int(changed.any().sum()), "column"),
            "share": percent(cells / max(self.before.size, 1), 1),
        }
        done = SUMMARIES[bool(self.left_out), bool(cells)].format(**fields)
        kept = int(self.outliers.outliers[self.outliers.action == "keep"].sum())
        return f"{done} It finds {count(kept, 'outlier')}, left unchanged." if kept else done

    def evidence(self) -> list[str]:
        from stagebook.clean.panels import before_and_after
        from stagebook.display.figures import gallery_of

        parts: list[str] = [table(self.to_frame())]
        if self.drawn:
            parts.append(gallery_of(lambda name: before_and_after(self.before[name], self.after[name]), self.drawn))
        if len(self.details):
            parts.append(fold("The changes, column by column", table(self.details, most=MOST_LINES)))
        found = self.outliers[self.outliers.outliers > 0].sort_values("outliers", ascending=False, kind="stable")
        if len(found):
            found.loc[found.index.map(is_private).to_numpy(bool), ["low", "high"]] = np.nan
            worded = found.rename(columns={"low": "lower limit", "high": "upper limit"})
            parts.append(fold("The outliers, column by column", table(worded, most=MOST_LINES)))
        return parts


def ledger(
    steps: Pipeline, rows: pd.DataFrame, row_choice: RowChoice | None = None, *, y: pd.Series | None = None
) -> Ledger:
    """Fit a clone of each step on the training rows and count what it changes. `y` is for steps that need a target.

    >>> from sklearn.pipeline import make_pipeline
    >>> steps = make_pipeline(sb.Mender(sentinels=["-999"]), sb.Imputer("median"))
    >>> sb.ledger(steps, pd.DataFrame({"age": [31, 35, -999, 38]}))
    Cleaning changes 1 cell in 1 column (25.0% of all).
    """
    removals = row_choice.removals if row_choice else []
    entries = [LedgerLine("rows", f"Leaves out: {removal.reason}", removal.rows, 0) for removal in removals]
    details = []
    outliers = Outliers().find(rows.iloc[:, :0])
    current = rows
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
        effect = ", ".join([_effect(step, outliers), *_reshaping(current, result)])
        entries.append(LedgerLine(label, effect, int(changed.any(axis=1).sum()), int(cells.sum())))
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
        return _outlier_effect(outliers)
    if isinstance(step, PandasStep):
        return f"Runs {function_name(step.function)}"
    return "Fills gaps" if isinstance(step, Imputer) else f"Applies {type(step).__name__}"


def _outlier_effect(outliers: pd.DataFrame) -> str:
    total = int(outliers.outliers.sum())
    kept = int(outliers.outliers[outliers.action == "keep"].sum())
    if not np.isfinite(outliers[["low", "high"]].to_numpy(float)).any():
        return "Has no numbers that vary enough to set limits"
    if not total:
        return "Finds no outliers"
    if total == 1:
        return "Finds 1 outlier and keeps it" if kept else "Finds 1 outlier and treats it"
    if kept in (0, total):
        return f"Finds {total:,} outliers and keeps them" if kept else f"Finds {total:,} outliers and treats them"
    return f"Finds {total:,} outliers, treats {total - kept:,} and keeps {kept:,}"


def _reshaping(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[str]:
    if added := len(after.columns.difference(before.columns)):
        yield f"adds {count(added, 'column')}"
    if removed := len(before.columns.difference(after.columns)):
        yield f"removes {count(removed, 'column')}"


def _hows(step: Any, rows: pd.DataFrame, outliers: pd.DataFrame) -> dict[str, str]:
    """What a step does to each column's cells, in a few words."""
    if isinstance(step, Mender):
        return dict.fromkeys(rows.columns, "turned into gaps")
    if isinstance(step, Outliers):
        return {name: OUTLIER_ACTIONS[action].done for name, action in outliers.action.items()}
    if not isinstance(step, Imputer):
        return {}
    fills = dict(zip(step.number_columns_, map(number, step.number_fills_), strict=True))
    fills |= {name: HIDDEN for name in fills if is_private(name)}
    fills |= {name: quoted(shown(name, label)) for name, label in step.label_fills_.items()}
    templates = {name: method.done for name, method in IMPUTATIONS.items()} | {"text": "filled with empty text"}
    return {name: templates[method].format(fill=fills[name]) for name, method in step.plan(rows).items()}


def _can_draw(name: str, before: pd.DataFrame, after: pd.DataFrame) -> bool:
    """Only categories and public numbers are drawn."""
    if name not in before or name not in after or after[name].isna().all():
        return False
    kinds = {before[name].dtype.kind, after[name].dtype.kind}
    if kinds <= set("iuf"):
        return not is_private(name)
    return kinds == {"O"} and kinds_of(before[[name]])[name] == "category"
