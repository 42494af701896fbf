"""The ledger: what each cleaning step does to the training rows."""

from dataclasses import dataclass
from functools import partial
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
from stagebook.display.blocks import Result, fold
from stagebook.display.headings import headed_table, short_names
from stagebook.display.made_names import shown_step
from stagebook.display.words import are_years, count, digits_in_column, number, percent, quoted
from stagebook.errors import InputError
from stagebook.language import N_, NC_, sentences, tr, trc
from stagebook.params.cleaning import IMPUTATIONS, OUTLIER_ACTIONS
from stagebook.table import kinds_of

MOST_PANELS = 6
MOST_LINES = 25
FAINTEST_SHARE = 0.005
"""A change to fewer rows than this would not show in a picture."""


# By whether rows are left out, and whether cells change.
SUMMARIES = {
    (False, False): N_("Cleaning changes no value."),
    (False, True): N_("Cleaning changes {cells} in {columns} ({share} of all)."),
    (True, False): N_("Cleaning leaves out {rows} and changes no value."),
    (True, True): N_("Cleaning leaves out {rows} and changes {cells} in {columns} ({share} of all)."),
}
OUTLIER_WORDS = (
    NC_("outliers", "iqr"),
    NC_("outliers", "z_score"),
    NC_("outliers", "percentile"),
    NC_("outliers", "keep"),
    NC_("outliers", "clip"),
    NC_("outliers", "mean"),
    NC_("outliers", "median"),
    NC_("outliers", "gap"),
)
"""The rules and the actions."""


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
        done = tr(SUMMARIES[bool(self.left_out), bool(cells)], **fields)
        kept = int(self.outliers.outliers[self.outliers.action == "keep"].sum())
        return (
            sentences(done, tr("It finds {outliers}, left unchanged.", outliers=count(kept, "outlier")))
            if kept
            else done
        )

    def evidence(self) -> list[str]:
        from stagebook.clean.panels import before_and_after
        from stagebook.display.figures import gallery_of

        parts: list[str] = [headed_table(self.to_frame(), {"step": shown_step})]
        if self.drawn:
            titles = short_names(self.drawn, 30)
            parts.append(
                gallery_of(lambda name: before_and_after(self.before[name], self.after[name], titles[name]), self.drawn)
            )
        if len(self.details):
            parts.append(
                fold(
                    tr("The changes, column by column"),
                    headed_table(self.details, {"step": shown_step}, most=MOST_LINES),
                )
            )
        found = self.outliers[self.outliers.outliers > 0].sort_values("outliers", ascending=False, kind="stable")
        if len(found):
            found.loc[found.index.map(is_private).to_numpy(bool), ["low", "high"]] = np.nan
            worded = found.rename(columns={"low": "lower limit", "high": "upper limit"})
            formats = dict.fromkeys(["rule", "action"], partial(trc, "outliers"))
            years = [
                name for name in found.index if _holds_years(self.before if name in self.before else self.after, name)
            ]
            lines = headed_table(worded, formats, most=MOST_LINES, by_line=["lower limit", "upper limit"], years=years)
            parts.append(fold(tr("The outliers, column by column"), lines))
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
    entries = [
        LedgerLine("rows", tr("Leaves out: {reason}", reason=removal.reason), removal.rows, 0) for removal in removals
    ]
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
        effect = _with_reshaping(_effect(step, outliers), current, result)
        entries.append(LedgerLine(label, effect, int(changed.any(axis=1).sum()), int(cells.sum())))
        hows = _hows(step, current, outliers)
        details += [(name, label, hows.get(name, trc("cells", "changed")), n) for name, n in cells[cells > 0].items()]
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
            tr(
                'The cleaning step "{label}" gives a {kind}, but later steps need a DataFrame. Call '
                '.set_output(transform="pandas") on it.',
                label=label,
                kind=type(result).__name__,
            )
        )
    if not result.index.equals(given.index):
        raise InputError(
            tr(
                'The cleaning step "{label}" changes which rows there are, or their index. A step must return '
                "every row in order. To leave rows out, set cleaning.drop_rows.",
                label=label,
            )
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
        return tr("Has no sentinels or ranges to apply") if idle else tr("Turns sentinels and invalid values into gaps")
    if isinstance(step, Outliers):
        return _outlier_effect(outliers)
    if isinstance(step, PandasStep):
        return tr("Runs {function}", function=function_name(step.function))
    return tr("Fills gaps") if isinstance(step, Imputer) else tr("Applies {step}", step=type(step).__name__)


def _outlier_effect(outliers: pd.DataFrame) -> str:
    total = int(outliers.outliers.sum())
    kept = int(outliers.outliers[outliers.action == "keep"].sum())
    if not np.isfinite(outliers[["low", "high"]].to_numpy(float)).any():
        return tr("Has no numbers that vary enough to set limits")
    if not total:
        return tr("Finds no outliers")
    if total == 1:
        return tr("Finds 1 outlier and keeps it") if kept else tr("Finds 1 outlier and treats it")
    if kept in (0, total):
        return (
            tr("Finds {total:,} outliers and keeps them", total=total)
            if kept
            else tr("Finds {total:,} outliers and treats them", total=total)
        )
    return tr(
        "Finds {total:,} outliers, treats {treated:,} and keeps {kept:,}", total=total, treated=total - kept, kept=kept
    )


def _with_reshaping(effect: str, before: pd.DataFrame, after: pd.DataFrame) -> str:
    if added := len(after.columns.difference(before.columns)):
        effect = tr("{effect}, adds {columns}", effect=effect, columns=count(added, "column"))
    if removed := len(before.columns.difference(after.columns)):
        effect = tr("{effect}, removes {columns}", effect=effect, columns=count(removed, "column"))
    return effect


def _hows(step: Any, rows: pd.DataFrame, outliers: pd.DataFrame) -> dict[str, str]:
    """What a step does to each column's cells, in a few words."""
    if isinstance(step, Mender):
        return dict.fromkeys(rows.columns, tr("turned into gaps"))
    if isinstance(step, Outliers):
        return {name: tr(OUTLIER_ACTIONS[action].done) for name, action in outliers.action.items()}
    if not isinstance(step, Imputer):
        return {}
    ends = rows[step.number_columns_].quantile([0.05, 0.95]) if step.number_columns_ else {}
    fills = {
        name: number(fill, digits_in_column([fill, *ends[name]]), is_year=_holds_years(rows, name))
        for name, fill in zip(step.number_columns_, step.number_fills_, strict=True)
    }
    fills |= {name: HIDDEN for name in fills if is_private(name)}
    fills |= {name: quoted(shown(name, label)) for name, label in step.label_fills_.items()}
    templates = {name: method.done for name, method in IMPUTATIONS.items()} | {"text": N_("filled with empty text")}
    return {name: tr(templates[method], fill=fills[name]) for name, method in step.plan(rows).items()}


def _holds_years(rows: pd.DataFrame, name: str) -> bool:
    return rows[name].dtype.kind in "iuf" and are_years(rows[name].to_numpy(float, na_value=np.nan))


def _can_draw(name: str, before: pd.DataFrame, after: pd.DataFrame) -> bool:
    """Only categories and public numbers are drawn."""
    if name not in before or name not in after or after[name].isna().all():
        return False
    kinds = {before[name].dtype.kind, after[name].dtype.kind}
    if kinds <= set("iuf"):
        return not is_private(name)
    return kinds == {"O"} and kinds_of(before[[name]])[name] == "category"
