"""Columns as they were recorded: cleaned and constructed, but with no value clipped, blanked or made up."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags

from stagebook.clean import Imputer, Mender, Outliers
from stagebook.clean.step import columns_of, number_block, with_columns
from stagebook.estimators.inputs import validate_frame
from stagebook.features.lineage import steps_of


class AsRecorded(TransformerMixin, BaseEstimator):
    """The steps of `preparation` before its encoders, in original units, without the columns that those drop.

    Outliers and values outside a column's `min`, `max` or `allowed` stay, and missing numbers stay missing.
    Sentinels still become missing values. A constructed number is missing in a row that lacks any number.
    """

    unused_: Sequence[str] = ()  # for the files that were saved without it

    def __init__(self, preparation: Pipeline) -> None:
        self.preparation = preparation

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []  # it gives a DataFrame
        return tags

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        X = validate_frame(self, X, reset=True)
        end = encoder_position(self.preparation)
        before = steps_of(self.preparation[:end])
        self.steps_ = [_without_limits(step) for _, step in before if not isinstance(step, Outliers)]
        self.markers_: list[str] = []
        for step in self.steps_:
            X = step.fit(X, y).transform(X)
            if isinstance(step, Imputer):
                self.markers_ += step.indicators_.values()
        self.unused_ = _dropped_by(self.preparation[end]) if end < len(self.preparation) else []
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X = validate_frame(self, X, reset=False)
        missing = None
        for step in self.steps_:
            if isinstance(step, Imputer) and missing is None:
                numbers = step.number_columns_
                missing = np.isnan(number_block(X, numbers))
                original = {*X.columns, *self.markers_}
            X = step.transform(X)
        if self.markers_ or self.unused_:
            X = X.drop(columns=[*self.markers_, *self.unused_], errors="ignore")
        if missing is None or not missing.any():
            return X
        position = {name: at for at, name in enumerate(numbers)}
        blanked = [name for name in columns_of(X, "iuf") if name in position or name not in original]
        missing = np.column_stack([missing, missing.any(axis=1)])  # the last column is for constructed numbers
        mask = missing[:, [position.get(name, -1) for name in blanked]]
        return with_columns(X, blanked, np.where(mask, np.nan, number_block(X, blanked)))


def encoder_position(preparation: Pipeline) -> int:
    """Of the step "encode", whatever a cell has named it. With no such step, that after the last mending one."""
    steps = preparation.steps
    for at, (name, step) in enumerate(steps):
        if name == "encode" or (isinstance(step, ColumnTransformer) and step.remainder == "drop"):
            return at
    return 1 + max((at for at, (_, step) in enumerate(steps) if isinstance(step, Mender | Imputer)), default=0)


def _dropped_by(encode: Any) -> list[str]:
    """The columns that a ColumnTransformer drops by name, and gives to no other branch."""
    dropped: list[str] = []
    taken: list[str] = []
    for _, branch, columns in getattr(encode, "transformers", []):
        named = [name for name in np.ravel(columns).tolist() if isinstance(name, str)]
        (dropped if branch == "drop" else taken).extend(named)
    return [name for name in dropped if name not in taken]


def _without_limits(step: Any) -> Any:
    """An unfitted copy. That of a `Mender` only blanks sentinels."""
    if not isinstance(step, Mender):
        return clone(step)
    own = {
        name: {"sentinels": rules["sentinels"]} for name, rules in (step.columns or {}).items() if "sentinels" in rules
    }
    return Mender(step.sentinels, own or None)
