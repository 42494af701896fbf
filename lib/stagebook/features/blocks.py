"""What the encoders share: the checks of their input, the size of their output, and the target as numbers."""

from typing import Any

import numpy as np
import pandas as pd

from stagebook.compute.rows import in_portions as in_portions, sample as sample
from stagebook.errors import InputError
from stagebook.splitting.metadata import as_labels, is_classification

MOST_ROWS_IN_DOUBLE = 100_000
"""Beyond this, halving the features' memory is worth the digits that it loses."""
MOST_CLASSES = 20
"""Each class costs a column per encoded category, and the rarest classes say the least."""


def precision(rows: int) -> str:
    """The dtype that a step gives out if it was fitted on so many rows."""
    return "float64" if rows <= MOST_ROWS_IN_DOUBLE else "float32"


def has_target(y: Any) -> bool:
    return y is not None and bool(as_labels(y).notna().any())


def need_target(y: Any, method: str, instead: str) -> pd.Series:
    if not has_target(y):
        raise InputError(f"{method} learns from a target, and this study has none. Use {instead}.")
    return as_labels(y)


def target_classes(y: pd.Series) -> list[Any]:
    """The classes that get a column in `target_block`: the second of two, or the commonest of more."""
    if not is_classification(y):
        return []
    classes = sorted(y.value_counts().sort_index().nlargest(MOST_CLASSES).index.tolist())
    return classes[1:] if len(classes) == 2 else classes


def target_block(y: pd.Series) -> np.ndarray:
    """One column for regression, or 0/1 columns for classes."""
    if not is_classification(y):
        return y.to_numpy(float)[:, None]
    return np.column_stack([(y == label).to_numpy(float) for label in target_classes(y)])
