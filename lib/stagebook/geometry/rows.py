"""Which rows to work on, and in what portions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from stagebook.clean import select_test_rows
from stagebook.features.blocks import CELLS_AT_ONCE, some_rows
from stagebook.params.cleaning import Cleaning
from stagebook.params.section import Kind


def sample(rows: Any, most: int, seed: int = 0) -> Any:
    """At most `most` rows of an array or a table, drawn at random and kept in order."""
    return rows if len(rows) <= most else rows.take(some_rows(len(rows), most, seed), axis=0)


def in_portions(function: Callable[[Any], np.ndarray], rows: Any, width: int) -> np.ndarray:
    """Apply a row-wise function that needs `width` numbers of memory for each row."""
    step = max(1, CELLS_AT_ONCE // max(width, 1))
    if len(rows) <= step:
        return function(rows)
    return np.concatenate([function(rows[start : start + step]) for start in range(0, len(rows), step)])


def in_scope(rows: pd.DataFrame, kinds: Mapping[str, Kind], settings: Cleaning) -> pd.DataFrame:
    """The rows that the question is about: all that `cleaning.drop_rows` leaves, copies included."""
    with_copies = settings.model_copy(update={"duplicates": "keep"})
    return select_test_rows(rows, kinds, None, with_copies, groups=rows.index.to_series()).rows


def with_ids(answers: pd.DataFrame, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> pd.DataFrame:
    """Each answer after its row's number and identifiers, for a file under `runs/`."""
    ids = rows.loc[answers.index, [name for name, kind in kinds.items() if kind == "id"]]
    return pd.concat([ids, answers], axis="columns").reset_index(allow_duplicates=True)
