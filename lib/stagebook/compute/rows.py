"""Ways to bound the work on a long table: a sample of its rows, or a few rows at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

CELLS_AT_ONCE = 2_000_000
"""A memory budget: 16 MB for each temporary array of floats."""


def sample(rows: Any, most: int, seed: int = 0) -> Any:
    """At most `most` rows of an array or a table, drawn at random and kept in order.

    With one seed, inputs of the same length give the same rows, so X and y can be sampled apart.
    """
    if len(rows) <= most:
        return rows
    return rows.take(np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False)), axis=0)


def in_portions(
    function: Callable[[Any], np.ndarray], rows: Any, width: int, out: np.ndarray | None = None
) -> np.ndarray:
    """Apply a row-wise function that needs `width` numbers of memory for each row. Filling `out` spares a copy."""
    return in_steps(function, rows, max(1, CELLS_AT_ONCE // max(width, 1)), out)


def in_steps(function: Callable[[Any], np.ndarray], rows: Any, step: int, out: np.ndarray | None = None) -> np.ndarray:
    """Apply a row-wise function to `step` rows at a time."""
    portions = [slice(start, start + step) for start in range(0, len(rows), step)]
    if out is None:
        return np.concatenate([function(rows[some]) for some in portions]) if len(portions) > 1 else function(rows)
    for some in portions:
        out[some] = function(rows[some])
    return out
