"""Categories as what the target does in their other rows."""

# TargetEncoder takes neither weights nor an order in time, and is about 5 times slower.

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from stagebook.features.blocks import FeatureStep, need_target, target_block, target_classes
from stagebook.features.categories import digests, distinct_labels
from stagebook.language import tr
from stagebook.splitting.folds import inner_folds
from stagebook.splitting.metadata import as_labels, level_of, units_of, weights_of


class GroupedTargetEncoder(FeatureStep):
    """Each level becomes how far the target's mean in its other rows lies from the overall mean.

    A level counts `smoothing` further rows at the overall mean, so a new one gives 0. `fit_transform` never lets a
    row see its own target or its unit's: it uses the other inner folds, or with a time, the earlier rows.

    >>> rows, y = pd.DataFrame({"shop": ["a", "b"] * 10}), pd.Series([1.5, 5.5] * 10)
    >>> encoder = sb.GroupedTargetEncoder(smoothing=10).fit(rows, y)
    >>> np.ravel(encoder.transform(rows.head(2))).tolist()
    [-1.0, 1.0]
    """

    def __init__(self, smoothing: float = 10.0, folds: int = 5, random_state: int | None = None) -> None:
        self.smoothing = smoothing
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self._note_columns(X)
        labels = need_target(y, tr("Target encoding"), tr("one_hot or hashing"))
        tallies, classes = _tallies(labels), target_classes(labels)
        keys, effects = [], []
        for _, values in X.items():
            codes, levels = distinct_labels(values)
            found = digests(levels)
            order = found.argsort()
            keys.append(found[order])
            effects.append(self._effects(_sums(codes, len(levels), tallies), tallies.sum(axis=0))[order])
        self.keys_ = np.concatenate(keys)
        self.effects_ = np.vstack(effects)
        self.starts_ = np.cumsum([0, *map(len, keys)])
        endings = [f"share of {label}" for label in classes] or ["target mean"]
        self.names_ = np.array([f"{name}: {ending}" for name in X.columns for ending in endings])
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        self._check_columns(X)
        blocks = []
        for (_, values), start, end in zip(X.items(), self.starts_, self.starts_[1:], strict=False):
            codes, levels = distinct_labels(values)
            keys = digests(levels)
            at = np.minimum(start + np.searchsorted(self.keys_[start:end], keys), end - 1)
            blocks.append((self.effects_[at] * (self.keys_[at] == keys)[:, None])[codes])
        return np.hstack(blocks)

    def fit_transform(self, X: pd.DataFrame, y: Any = None, **_: Any) -> np.ndarray:
        self.fit(X, y)
        labels = as_labels(y)
        columns = (distinct_labels(values)[0] for _, values in X.items())
        tallies = _tallies(labels)
        if (times := level_of(labels, "time")) is not None:
            moments = np.unique(times, return_inverse=True)[1]
            units = units_of(labels)
            overall = _earlier(np.zeros_like(units), moments, units, tallies)
            return np.hstack([self._effects(_earlier(codes, moments, units, tallies), overall) for codes in columns])
        folds = inner_folds(labels, self.folds, self.random_state or 0)
        return np.hstack([self._cross_fitted(codes, tallies, folds) for codes in columns])

    def _cross_fitted(self, codes: np.ndarray, tallies: np.ndarray, folds: list) -> np.ndarray:
        encoded = np.zeros((len(codes), tallies.shape[1] - 1))
        for fitted, scored in folds:
            sums = _sums(codes[fitted], codes.max() + 1, tallies[fitted])
            encoded[scored] = self._effects(sums, sums.sum(axis=0))[codes[scored]]
        return encoded

    def _effects(self, sums: np.ndarray, overall: np.ndarray) -> np.ndarray:
        mean = overall[..., 1:] / np.maximum(overall[..., :1], 1e-9)
        return np.where(sums[:, :1] > 1e-9, sums[:, 1:] - sums[:, :1] * mean, 0) / (sums[:, :1] + self.smoothing)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.names_.astype(object)


def _tallies(y: pd.Series) -> np.ndarray:
    """Each row's weight, then its weighted targets."""
    return np.column_stack([np.ones(len(y)), target_block(y)]) * weights_of(y)[:, None]


def _sums(codes: np.ndarray, levels: int, tallies: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(codes, column, levels) for column in tallies.T])


def _earlier(codes: np.ndarray, moments: np.ndarray, units: np.ndarray, tallies: np.ndarray) -> np.ndarray:
    """For each row, the sums over its level's rows that are strictly earlier and of another unit."""
    sums = _running(codes, moments, tallies)
    if units.max() + 1 < len(units):
        sums -= _running(pd.factorize(codes * len(units) + units)[0], moments, tallies)
    return sums


def _running(codes: np.ndarray, moments: np.ndarray, tallies: np.ndarray) -> np.ndarray:
    cells, cell_of = np.unique(codes * len(moments) + moments, return_inverse=True)
    sums = pd.DataFrame(_sums(cell_of, len(cells), tallies))
    before = sums.groupby(cells // len(moments)).shift(fill_value=0)
    return before.groupby(cells // len(moments)).cumsum().to_numpy()[cell_of]
