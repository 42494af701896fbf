"""What a column of numbers says beside its numbers: the side of a limit such as <0.5, or a remark such as `trace`.

Both are kept in a companion, a category column that the reader makes, in training and in new rows alike.
"""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.cells import NOT_DETECTED, TEXT, Distinct, as_numpy
from stagebook.table.labels import STRINGS, missing_labels
from stagebook.table.numbers import Numbers

NO_REMARK = "(neither)"
SIDES = {-1: "below the limit", 1: "above the limit"}
FEWEST_ROWS = 3
"""A judgement: what is written less often is a slip or a note on one case, from which nothing can be learned."""
MOST_REMARKS = 10
LONGEST_REMARK = 40
"""Judgements: a label is short, and one of a few."""


def learn_remarks(column: Distinct, numbers: Numbers, readable: np.ndarray) -> tuple[str, ...]:
    """The companion's labels, but for `NO_REMARK`. There are none if it would tell nothing."""
    if (readable | column.blank).all() and not numbers.sides.any():
        return ()
    absent = missing_labels(column)
    said = ~readable & ~absent
    rows: Counter[str] = Counter()
    for word, times in zip(_keys(column, said).to_pylist(), column.counts[said].tolist(), strict=True):
        rows[word] += times
    recurring = [word for word, times in rows.items() if times >= FEWEST_ROWS and len(word) <= LONGEST_REMARK]
    words = sorted(recurring, key=lambda word: (-rows[word], word))[:MOST_REMARKS]
    if len(rows) == 1 and column.missing[said].all() and not absent.any() and not rows.keys() & NOT_DETECTED:
        words = []  # the column's one sign for a missing value
    sides = np.unique(numbers.sides[readable]).tolist()
    if len(sides) == 1 and not words:
        return ()
    return tuple(sorted({*words, *(SIDES[side] for side in sides if side)}))


def find_remarks(column: Distinct, remarks: tuple[str, ...], readable: np.ndarray) -> np.ndarray:
    """Which values are one of the `remarks`."""
    found = np.zeros(len(readable), bool)
    if remarks and not readable.all():
        found[~readable] = as_numpy(pc.is_in(_keys(column, ~readable), pa.array(remarks, TEXT)))
    return found


def companion_rows(
    column: Distinct, sides: np.ndarray, remarked: np.ndarray, remarks: tuple[str, ...]
) -> pd.api.extensions.ExtensionArray:
    """A side that is not among the `remarks` was never learned, so its number stands alone."""
    labels = np.full(len(sides), NO_REMARK, object)
    for side, label in SIDES.items():
        if label in remarks:
            labels[sides == side] = label
    labels[remarked] = _keys(column, remarked).to_pylist()
    return STRINGS.__from_arrow__(pa.array(labels, TEXT).take(column.codes))


def _keys(column: Distinct, where: np.ndarray) -> pa.Array:
    return pc.utf8_lower(pc.replace_substring_regex(column.text.filter(where), r"\s+", " "))
