"""Columns as they were recorded: cleaned and constructed, but with no value clipped, blanked or made up."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline

from stagebook.clean import Imputer, Mender, Outliers
from stagebook.clean.step import columns_of, number_block, with_columns
from stagebook.features.lineage import steps_of


class AsRecorded(TransformerMixin, BaseEstimator):
    """The steps of `preparation` before "encode", in original units.

    Outliers and values outside a column's `min`, `max` or `allowed` stay, and so do the gaps in numbers. Sentinels
    still become gaps. A constructed number is a gap in a row that has any.
    """

    def __init__(self, preparation: Pipeline) -> None:
        self.preparation = preparation

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        names = [name for name, _ in self.preparation.steps]
        before = steps_of(self.preparation[: names.index("encode") if "encode" in names else 1])
        self.steps_ = [_gentle(step) for _, step in before if not isinstance(step, Outliers)]
        self.markers_: list[str] = []
        for step in self.steps_:
            X = step.fit(X, y).transform(X)
            self.markers_ += step.indicators_.values() if isinstance(step, Imputer) else []
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        gaps = None
        for step in self.steps_:
            if isinstance(step, Imputer) and gaps is None:
                numbers = step.number_columns_
                gaps, known = np.isnan(number_block(X, numbers)), {*X.columns, *self.markers_}
            X = step.transform(X)
        if self.markers_:
            X = X.drop(columns=self.markers_, errors="ignore")
        if gaps is None or not gaps.any():
            return X
        place = {name: at for at, name in enumerate(numbers)}
        blanked = [name for name in columns_of(X, "iuf") if name in place or name not in known]
        gaps = np.column_stack([gaps, gaps.any(axis=1)])[:, [place.get(name, -1) for name in blanked]]
        return with_columns(X, blanked, np.where(gaps, np.nan, number_block(X, blanked)))


def _gentle(step: Any) -> Any:
    if not isinstance(step, Mender):
        return clone(step)
    own = {
        name: {"sentinels": rules["sentinels"]} for name, rules in (step.columns or {}).items() if "sentinels" in rules
    }
    return Mender(step.sentinels, own or None)
