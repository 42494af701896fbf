"""Recognises, among new rows, those that a model learned from, whose scores would flatter it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from stagebook.deploy.model import Model
from stagebook.table.identity import as_exported, joined_text, rows_among

PARTS = ("train", "test", "spare")
CONFIRMING_SHARE = 0.5
"""A judgement: where this share of the recurring ids come with the same inputs, the others are corrected rows."""
STEADY_SHARE = 0.9
"""A judgement: a column is as it was if it agrees in this share of them."""


@dataclass(frozen=True, eq=False)
class Learned:
    """An id alone is no proof: each month's file may count from 1, and a customer may come every month."""

    rows: pd.DataFrame
    ids: Sequence[str]
    inputs: Sequence[str]
    time: str | None = None

    @classmethod
    def of(cls, model: Model, read: Callable[[str], Any]) -> Self | None:
        """`read` gives a result of the model's run, or None."""
        if not (model.by_row and model.ids) or (roles := read("roles")) is None:
            return None
        wanted = list(dict.fromkeys([*model.ids, *model.inputs, *filter(None, [roles.time])]))
        parts = [rows.filter(wanted) for rows in map(read, PARTS) if isinstance(rows, pd.DataFrame) and len(rows)]
        if not parts or not set(model.ids) <= set(parts[0]):
            return None
        return cls(pd.concat(parts, ignore_index=True), model.ids, model.inputs, roles.time)

    def among(self, new: pd.DataFrame) -> np.ndarray:
        """Whether each row has a learned one's id and time, and is that row by its inputs."""
        if not set(self.ids) <= set(new):
            return np.zeros(len(new), bool)
        ids = joined_text(new, self.ids)
        found = np.array(ids.notna() & ids.isin(self._ids))
        old, new = _rounded(self.rows[self._ids.isin(ids[found])]), _rounded(new[found])
        times = [name for name in [self.time] if name and name in old and name in new]
        inputs = [name for name in self.inputs if name in old and name in new]

        def recurs(*columns: str) -> np.ndarray:
            return rows_among(new, old, list({*self.ids, *times, *columns}))

        named, same = recurs(), recurs(*inputs)
        is_confirmed = same.sum() >= CONFIRMING_SHARE * named.sum()
        if times and not is_confirmed:  # a roll-up over all the rows changes as they grow
            steady = sum(recurs(name).sum() >= STEADY_SHARE * named.sum() for name in inputs)
            is_confirmed = steady >= CONFIRMING_SHARE * len(inputs)
        found[found.copy()] = named if is_confirmed and not old.duplicated([*self.ids, *times]).any() else same
        return found

    @cached_property
    def _ids(self) -> pd.Series:
        return joined_text(self.rows, self.ids)


def _rounded(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{name: as_exported(rows[name]) for name in rows.select_dtypes("number")})
