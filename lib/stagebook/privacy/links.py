"""Find the columns that are one to one with a private one, and so name the same people in another way."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

FEWEST_LEVELS = 3
"""Two levels match for other reasons: one of two agents is a woman."""
FEWEST_REPEATS = 5
"""Rows beyond the first of each level. With fewer, three levels match by chance more than once in a hundred times.

Half of the levels must also recur, since any two columns that seldom repeat are one to one.
"""
AGREEMENT = 0.9
"""Levels per pair of levels that occurs. It leaves room for a few namesakes and changed numbers."""
MOST_COMPARED = 10
"""Private columns that one column is compared with: a time budget."""
FIRST_ROWS = 256
"""Most columns are told apart by these rows alone."""


class Levels:
    """A column as the number of each row's value, or -1 where it has none."""

    def __init__(self, column: pd.Series) -> None:
        try:
            codes, self.values = pd.factorize(column.array)
        except TypeError:  # lists or dicts
            codes, self.values = pd.factorize(column.map(str, na_action="ignore").array)
        self.codes = codes.astype(np.min_scalar_type(-len(self.values) - 1))

    @property
    def recur(self) -> bool:
        """Whether there are enough levels, and rows of each, for a match to mean something."""
        return len(self) >= FEWEST_LEVELS and _recur(len(self), len(self.codes))

    def __len__(self) -> int:
        return len(self.values)


def linked(candidates: Mapping[str, Levels], private: Iterable[pd.Series]) -> list[str]:
    """The names of the `candidates` that are one to one with any of the `private` columns."""
    if not candidates:
        return []
    most = 2 * max(map(len, candidates.values()))
    anchors = [Levels(column) for column in private if len(Levels(column.iloc[: 2 * most + 1])) <= most]
    sizes = np.array([len(levels) for levels in anchors])
    found = []
    for name, levels in candidates.items():
        # Either may be filled for only some of the people.
        alike = np.flatnonzero((sizes <= 2 * len(levels)) & (len(levels) <= 2 * sizes))
        closest = alike[np.argsort(abs(sizes[alike] - len(levels)), kind="stable")][:MOST_COMPARED]
        if any(_are_one_to_one(levels, anchors[index]) for index in closest):
            found.append(name)
    return found


def _are_one_to_one(one: Levels, other: Levels) -> bool:
    if AGREEMENT * len(set(_pairs(one, other, FIRST_ROWS).tolist())) > min(len(one), len(other)):
        return False
    rows = _pairs(one, other, len(one.codes))
    pairs = pd.unique(rows)
    levels = min(len(pd.unique(side)) for side in np.divmod(pairs, len(other)))
    return levels >= max(FEWEST_LEVELS, AGREEMENT * len(pairs)) and _recur(len(pairs), len(rows))


def _recur(levels: int, rows: int) -> bool:
    return rows - levels >= max(FEWEST_REPEATS, levels / 2)


def _pairs(one: Levels, other: Levels, rows: int) -> np.ndarray:
    """One number per pair of values, for those of the first `rows` that have both."""
    first, second = one.codes[:rows].astype(np.int64), other.codes[:rows]
    return (first * len(other) + second)[(first >= 0) & (second >= 0)]
