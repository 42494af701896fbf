"""A column's distribution as counts in a few bins, which new rows can be counted into a chunk at a time."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind

MOST_STEPS = 20
"""An edge at every 5% of the rows, which is half the least distance that matters."""
MOST_LEVELS = 30
"""More levels would show finer changes, but each is one more test to allow for."""
ROWS_PER_LABEL = 20
"""With fewer on average, which labels lead is largely luck."""
EPOCH = np.datetime64(0, "us")
DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class BinCounts:
    """A category has a bin per level and one for all other labels. Any other column has a bin below, at and above
    each edge: of numbers, of days since 1970, or of a text's length. The last count is of the missing values.
    """

    kind: Kind
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()

    @classmethod
    def of(cls, values: pd.Series, kind: Kind, *, exact: bool = False) -> Self:
        """The edges are `rounded`, unless they are to be `exact`."""
        if kind == "category":
            levels, counted = _levels(values)
            bins = cls(kind, levels=levels)
        else:
            edges = () if kind == "id" else _edges(measured(values, kind), kind, exact)
            bins, counted = cls(kind, edges=edges), values
        return replace(bins, counts=tuple(bins.count(counted).tolist()))

    @classmethod
    def of_both(cls, values: pd.Series, kind: Kind, first: int) -> tuple[Self, np.ndarray]:
        """Bins that count the `first` values, and the counts of the rest.

        All the values choose the bins, which favours neither part and names a label that only the rest have.
        """
        bins = cls(kind, levels=_commonest(values)) if kind == "category" else cls.of(values, kind)
        return replace(bins, counts=tuple(bins.count(values.iloc[:first]).tolist())), bins.count(values.iloc[first:])

    def count(self, values: pd.Series) -> np.ndarray:
        if self.kind == "category":
            size, found = len(self.levels) + 1, values.value_counts(sort=False)
            codes = pd.Index(self.levels, dtype="str").get_indexer(found.index) % size
            counts = np.bincount(codes, found.to_numpy(), size).astype(int)
        else:
            present = np.sort(measured(values, self.kind))
            ends = np.column_stack(
                [present.searchsorted(self.edges, "left"), present.searchsorted(self.edges, "right")]
            )
            counts = np.diff([0, *ends.ravel(), len(present)])
        return np.append(counts, len(values) - counts.sum())


def rounded(values: np.ndarray, spread: float) -> np.ndarray:
    """To about a thousandth of the column's spread, so that what is stored is no row's own value in full."""
    if not 0 < spread < math.inf:
        return values
    decimals = 2 - math.floor(math.log10(spread))
    return np.array([round(value, decimals) for value in values.tolist()])


def measured(values: pd.Series, kind: Kind) -> np.ndarray:
    """The values that are present, as numbers. Floats are taken to be days or lengths already."""
    if kind == "number" or values.dtype.kind == "f":
        numbers = values.to_numpy(float)
    elif kind == "date":
        numbers = (values.to_numpy("datetime64[us]") - EPOCH) / DAY
    else:
        numbers = values.dropna().astype("str").str.len().to_numpy(float)
    return numbers[~np.isnan(numbers)]


def _edges(present: np.ndarray, kind: Kind, exact: bool) -> tuple[float, ...]:
    if len(present) < FEWEST_NAMED:
        return ()
    steps = np.clip(len(present) // FEWEST_NAMED, 2, MOST_STEPS)
    edges = np.quantile(present, np.arange(1, steps) / steps, method="lower")
    if not exact:
        edges = np.floor(edges) if kind == "date" else rounded(edges, edges[3 * steps // 4 - 1] - edges[0])
    return tuple(np.unique(edges).tolist())


def _levels(values: pd.Series) -> tuple[tuple[str, ...], pd.Series]:
    """The commonest labels, and the rows to count them in.

    Among many labels, those that lead do so partly by luck and would seem to shrink in any new rows. So there, one
    half of the rows picks the labels and the other half is counted.
    """
    every = values.value_counts()
    if len(every) <= min(MOST_LEVELS, every.sum() / ROWS_PER_LABEL):
        return _commonest(values), values
    picks = np.random.default_rng(0).random(len(values)) < 0.5
    return _commonest(values[picks]), values[~picks]


def _commonest(values: pd.Series) -> tuple[str, ...]:
    ranked = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return tuple(ranked.index[ranked >= FEWEST_NAMED][:MOST_LEVELS])
