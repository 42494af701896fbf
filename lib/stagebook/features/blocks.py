"""What the encoders share: the size of their output, samples of rows, and the target as numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from stagebook.errors import InputError
from stagebook.splitting.metadata import as_labels, is_classification

MOST_ROWS_IN_DOUBLE = 100_000
CELLS_AT_ONCE = 2_000_000
MOST_CLASSES = 20


def precision(rows: int) -> str:
    """The dtype that a step gives out if it was fitted on so many rows."""
    return "float64" if rows <= MOST_ROWS_IN_DOUBLE else "float32"


def in_parts(convert: Callable[[Any], np.ndarray], rows: Any, out: np.ndarray, cells_per_row: int) -> np.ndarray:
    """Fill `out` a few rows at a time, so that what `convert` holds meanwhile stays small."""
    step = max(1, CELLS_AT_ONCE // max(1, cells_per_row))
    for start in range(0, len(out), step):
        out[start : start + step] = convert(rows[start : start + step])
    return out


def some_rows(rows: int, most: int, seed: int | None = None) -> Any:
    """What picks out at most `most` of the rows, in their order."""
    if rows <= most:
        return slice(None)
    return np.sort(np.random.default_rng(seed or 0).choice(rows, most, replace=False))


def has_target(y: Any) -> bool:
    return y is not None and bool(as_labels(y).notna().any())


def need_target(y: Any, method: str, instead: str) -> pd.Series:
    if not has_target(y):
        raise InputError(f"{method} learns from a target, and this study has none. Use {instead}.")
    return as_labels(y)


def target_classes(y: pd.Series) -> list[Any]:
    """The classes that get a column in `target_block`: the second of two, or the commonest of more."""
    classes = (
        sorted(y.value_counts().sort_index().nlargest(MOST_CLASSES).index.tolist()) if is_classification(y) else []
    )
    return classes[1:] if len(classes) == 2 else classes


def target_block(y: pd.Series) -> np.ndarray:
    """One column for an amount, or 0/1 columns for classes."""
    if not is_classification(y):
        return y.to_numpy(float)[:, None]
    return np.column_stack([(y == label).to_numpy(float) for label in target_classes(y)])


def sample(rows: Any, most: int, seed: int = 0) -> Any:
    """At most `most` rows of an array or a table, drawn at random and kept in order."""
    return rows if len(rows) <= most else rows.take(some_rows(len(rows), most, seed), axis=0)


def in_portions(function: Callable[[Any], np.ndarray], rows: Any, width: int) -> np.ndarray:
    """Apply a row-wise function that needs `width` numbers of memory for each row."""
    step = max(1, CELLS_AT_ONCE // max(width, 1))
    if len(rows) <= step:
        return function(rows)
    return np.concatenate([function(rows[start : start + step]) for start in range(0, len(rows), step)])
