"""The few rows with a value far beyond all others, which would set the scales and take a cluster for themselves."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stagebook.clustering.search import SMALLEST_SHARE
from stagebook.compute.fitting import quietly
from stagebook.display.words import names
from stagebook.estimators.recorded import encoder_position
from stagebook.features.attributes import values_of
from stagebook.features.lineage import steps_of
from stagebook.findings import Check, Finding
from stagebook.language import trn
from stagebook.privacy.vocabulary import aliased_feature, shown_feature

MOST_WILD = 0.1
"""A judgement: if more of the rows have a wild value, as in a wide table with long tails, that is how the rows are."""
GROUP_SHARE = 0.05
GROUP_ROWS = (5, 10)
"""Far values that lie together may be a real cluster if they are that share of the rows, held between these counts,
and no sliver. A judgement: the search seldom finds a smaller one."""
FEW_COLUMNS = 16
"""Among more numbers than this, one value has less say, so its gap must be wider, by the root. A judgement."""
FEWEST_VALUES = 10
"""A judgement: with fewer, a wide gap is common."""


@dataclass(frozen=True, eq=False)
class WildRows:
    """`marks` has an entry for each row, and `columns` are those with the wild values."""

    marks: np.ndarray
    columns: tuple[str, ...] = ()

    def without(self, X: pd.DataFrame, y: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
        return (X[~self.marks], y[~self.marks]) if self.columns else (X, y)

    def sentence(self) -> str:
        columns = names(map(shown_feature, self.columns))
        if not self.columns:
            return ""
        return trn(
            "{n:,} row lies far beyond all others in {columns}. The clusters are found and scored without it, and it "
            "then joins the nearest.",
            "{n:,} rows lie far beyond all others in {columns}. The clusters are found and scored without them, and "
            "each then joins the nearest.",
            self.marks.sum(),
            columns=columns,
        )

    def check(self) -> list[Check]:
        columns = tuple(map(aliased_feature, self.columns))
        return [Check("wild_rows", (Finding("wild_rows", columns, self.sentence()),))] if columns else []


def find_wild_rows(preparation: Pipeline, X: pd.DataFrame, y: pd.Series | None = None) -> WildRows:
    """Among the numbers and dates that reach the encoders, so a value that cleaning clips or blanks is not wild."""
    with quietly():
        for _, step in steps_of(preparation[: encoder_position(preparation)]):
            X = clone(step).fit(X, y).transform(X)
    values = values_of(X)
    marks, columns = np.zeros(len(X), bool), []
    ratio = math.sqrt(max(1, values.numbers.shape[1] / FEW_COLUMNS))
    for attribute, numbers in zip(values.attributes, values.numbers.T, strict=False):
        if attribute.part != "hour" and (wild := wild_values(numbers, ratio)).any():
            marks |= wild
            columns.append(attribute.column)
    if marks.sum() > math.ceil(MOST_WILD * len(X)):
        return WildRows(np.zeros(len(X), bool))
    return WildRows(marks, tuple(columns))


def wild_values(values: np.ndarray, ratio: float = 1.0) -> np.ndarray:
    """Marks those beyond a gap over `ratio` times as wide as the values within it, unless they form a group.

    One value that recurs, such as 999, is a code and no group.
    """
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered) < FEWEST_VALUES:
        return np.zeros(len(values), bool)
    return np.isin(values, np.concatenate([_wild_at_top(ordered, ratio), -_wild_at_top(-ordered[::-1], ratio)]))


def _wild_at_top(ordered: np.ndarray, ratio: float) -> np.ndarray:
    tail = math.ceil(MOST_WILD * len(ordered))
    top = ordered[-tail - 1 :]
    widths = top[:-1] - ordered[tail]
    is_gap = np.diff(top) > ratio * widths
    if not (widths[0] > 0 and is_gap.any()):  # a column of mostly one value has nothing to hide
        return top[:0]
    first = is_gap.argmax()
    far, width = top[first + 1 :], widths[first]
    starts, ends = np.searchsorted(far, far - width), np.searchsorted(far, far + width, "right")
    fewest = max(np.clip(GROUP_SHARE * len(ordered), *GROUP_ROWS), SMALLEST_SHARE * len(ordered))
    cores = far[(ends - starts >= fewest) & (far[starts] < far[ends - 1])]
    in_group = np.searchsorted(cores, far + width, "right") > np.searchsorted(cores, far - width)
    return far[~in_group]
