"""Catches changes to the training rows that new rows would never get."""

import pandas as pd

from stagebook.display.words import names
from stagebook.errors import InputError

MOST_CORRECTED = 0.1
"""A judgement of where correcting a few of a column's values ends, and recomputing it begins."""
ADVICE = (
    "The model takes raw rows, so test rows and new rows would not get the same change. Use features.formulas, or "
    "make it a step of the pipeline, such as FunctionTransformer(your_function) with the function under lib/."
)


def check_values_untouched(cleaned: pd.DataFrame, train: pd.DataFrame) -> None:
    """Dropping rows and columns by hand is fine, and so is correcting a few values. Recomputing a column is not."""
    if added := [name for name in cleaned if name not in train]:
        raise InputError(f"{names(added)} was added to the training rows in a cell. {ADVICE}")
    if cleaned.index.name != train.index.name or not cleaned.index.isin(train.index).all():
        raise InputError("The cleaned rows have lost their row numbers. Keep the index: do not call reset_index.")
    before = train.loc[cleaned.index, cleaned.columns]
    suspects = [name for name in cleaned if not cleaned[name].equals(before[name])]
    changed = [name for name in suspects if _share_changed(before[name], cleaned[name]) > MOST_CORRECTED]
    if changed:
        raise InputError(f"The values of {names(changed)} were recomputed in a cell. {ADVICE}")


def _share_changed(before: pd.Series, after: pd.Series) -> float:
    same = (before.astype(object) == after.astype(object)) | (before.isna() & after.isna())
    return 1 - same.mean()
