"""What a predictor says of made-up rows that take some values from one row and the rest from another."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from stagebook.estimators.predictor import Encoded, RowPredictor

ROWS_AT_ONCE = 40_000
CELLS_AT_ONCE = 4_000_000
"""Budgets of memory."""


class Pool(ABC):
    """Rows to mix, which are named by position. `sources` has the table's column behind each of their values."""

    sources: list[str]
    _comparable: np.ndarray

    @staticmethod
    def of(predictor: RowPredictor, rows: pd.DataFrame) -> "Pool":
        encoded = predictor.encoded(rows)
        return _RawPool(predictor, rows) if encoded is None else _EncodedPool(encoded)

    @property
    def mixes_at_once(self) -> int:
        return min(ROWS_AT_ONCE, CELLS_AT_ONCE // max(len(self.sources), 1))

    def differ(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """By row, other row and source, whether the two values differ."""
        return self._comparable[rows, None] != self._comparable[others]

    @abstractmethod
    def explained(self, rows: np.ndarray, others: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """For each line of `taken`: the values of one of the `rows` where it says so, else of one of the `others`."""


class _EncodedPool(Pool):
    """Each row is encoded once."""

    def __init__(self, encoded: Encoded) -> None:
        self._comparable, self.sources, self._explained = encoded

    def explained(self, rows: np.ndarray, others: np.ndarray, taken: np.ndarray) -> np.ndarray:
        mixed = self._comparable.take(others, axis=0)
        np.copyto(mixed, self._comparable.take(rows, axis=0), where=taken)
        return self._explained(mixed)


class _RawPool(Pool):
    """Each mix goes through the whole predictor."""

    def __init__(self, predictor: RowPredictor, rows: pd.DataFrame) -> None:
        self.sources, self._predictor = rows.columns.tolist(), predictor
        self._columns = [values.array for _, values in rows.items()]
        self._comparable = np.column_stack([values.factorize()[0] for values in self._columns])

    def explained(self, rows: np.ndarray, others: np.ndarray, taken: np.ndarray) -> np.ndarray:
        picks = np.where(taken.T, rows, others)
        columns = {name: values.take(at) for name, values, at in zip(self.sources, self._columns, picks, strict=True)}
        return self._predictor.explained(pd.DataFrame(columns))
