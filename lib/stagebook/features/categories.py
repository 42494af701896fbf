"""Categories as numbers, without the target."""

# OneHotEncoder, OrdinalEncoder and FeatureHasher take about 10 times as long for a served row, and 3 to 8 times for a
# thousand. OneHotEncoder also stores the rare labels that it pools, which a model file should not hold.

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.validation import check_is_fitted

from stagebook.clean.imputer import MISSING
from stagebook.display.words import FEWEST_NAMED
from stagebook.features.blocks import FeatureStep, precision
from stagebook.table.expressions import label_key


def distinct_labels(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the distinct labels, and those."""
    if len(values) > 1:
        codes, distinct = values.array.factorize(use_na_sentinel=False)
    else:  # quicker, for a served row
        codes, distinct = np.zeros(len(values), int), values
    return np.asarray(codes, int), [str(label) for label in distinct.tolist()]


def digests(labels: Sequence[str]) -> np.ndarray:
    """A 64-bit number for each label, which is the same in every process."""
    return pd.util.hash_array(np.array(labels, dtype=object), categorize=False)


class OneHot(FeatureStep):
    """Each level gets a 0/1 feature, and rare levels share one.

    A new level counts as a rare one. `drop_commonest` leaves that level out, as the one to compare with.

    >>> rows = pd.DataFrame({"city": ["Oslo"] * 9 + ["Lima"] * 6 + ["Pisa", "Bern"]})
    >>> sb.OneHot(min_rows=3).fit(rows).get_feature_names_out().tolist()
    ['city=Lima', 'city=Oslo', 'city=(any rarer level)']
    """

    def __init__(self, min_rows: int = 3, max_levels: int = 50, drop_commonest: bool = False) -> None:
        self.min_rows = min_rows
        self.max_levels = max_levels
        self.drop_commonest = drop_commonest

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        levels, names, counts = [], [], []
        for column, values in X.items():
            codes, labels = distinct_labels(values)
            rows = np.bincount(codes)
            commonest = sorted(np.flatnonzero(rows >= self.min_rows), key=lambda at: (-rows[at], labels[at]))
            kept = commonest[: self.max_levels]
            dropped = kept[:1] if self.drop_commonest and len(labels) > 1 else []
            own = sorted(kept[len(dropped) :], key=labels.__getitem__)
            unnamed = count(1)
            shown = [labels[at] if rows[at] >= FEWEST_NAMED else f"(rare level {next(unnamed)})" for at in own]
            if pooled := len(kept) < len(labels):
                shown.append("(any rarer level)")
            names += [f"{column}={label}" for label in shown]
            levels += [labels[at] for at in [*dropped, *own]]
            counts.append((len(dropped), len(own), int(pooled)))
        self.levels_ = np.array(levels, str)
        self.names_ = np.array(names, str)
        self.counts_ = np.array(counts)  # for each column: the levels dropped, those with a feature, and the pool
        self.dtype_ = precision(len(X))
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        self._check_columns(X)
        out = np.zeros((len(X), len(self.names_)), self.dtype_)
        rows = np.arange(len(X))
        for (_, values), (positions, otherwise) in zip(X.items(), self._positions(), strict=True):
            codes, labels = distinct_labels(values)
            ones = np.array([positions.get(label, otherwise) for label in labels], int)[codes]
            out[rows[ones >= 0], ones[ones >= 0]] = 1
        return out

    def _positions(self) -> Iterator[tuple[dict[str, int], int]]:
        """For each column, the feature of each known level and that of any other. -1 is no feature."""
        levels = iter(self.levels_.tolist())
        start = 0
        for dropped, own, pooled in self.counts_.tolist():
            positions = {next(levels): -1 for _ in range(dropped)}
            positions |= {next(levels): feature for feature in range(start, start + own)}
            yield positions, start + own if pooled else -1
            start += own + pooled

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.names_.astype(object)


class Ordinal(OneToOneFeatureMixin, FeatureStep):
    """Each level becomes its place in an order.

    Without `order`, levels are sorted, as numbers if they all are. Any other level takes the median row's place.
    """

    def __init__(self, order: Sequence[str] = ()) -> None:
        self.order = order

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        self.orders_ = [np.array(self.order or _sorted(distinct_labels(values)[1]), str) for _, values in X.items()]
        self.medians_ = pd.DataFrame(self._positions(X)).median().fillna(0).to_numpy()
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        self._check_columns(X)
        positions = self._positions(X)
        return np.where(np.isnan(positions), self.medians_, positions)

    def _positions(self, X: pd.DataFrame) -> np.ndarray:
        columns = []
        for order, (_, values) in zip(self.orders_, X.items(), strict=True):
            key = label_key if self.order else str
            positions = {key(level): at for at, level in enumerate(order.tolist())}
            codes, labels = distinct_labels(values)
            columns.append(np.array([positions.get(key(label), np.nan) for label in labels], float)[codes])
        return np.column_stack(columns)


def _sorted(labels: list[str]) -> list[str]:
    labels = [label for label in labels if label != MISSING]
    try:
        return sorted(labels, key=float)
    except ValueError:
        return sorted(labels)


class HashingEncoder(FeatureStep):
    """Each level sets one of a fixed number of 0/1 features, chosen by its hash."""

    def __init__(self, buckets: int = 32) -> None:
        self.buckets = buckets

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        self.columns_ = X.columns.tolist()
        self.dtype_ = precision(len(X))
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        self._check_columns(X)
        out = np.zeros((len(X), X.shape[1] * self.buckets), self.dtype_)
        for at, (_, values) in enumerate(X.items()):
            codes, labels = distinct_labels(values)
            out[np.arange(len(X)), at * self.buckets + (digests(labels) % self.buckets).astype(int)[codes]] = 1
        return out

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"{name}: bucket {at + 1}" for name in self.columns_ for at in range(self.buckets)], object)
