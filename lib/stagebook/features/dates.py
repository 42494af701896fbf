"""Dates as calendar parts."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

PARTS = ("time", "month", "day", "weekday", "weekend", "hour", "year sin", "year cos", "day sin", "day cos", "missing")


class CalendarParts(TransformerMixin, BaseEstimator):
    """Each date becomes its place in time, in the year, the month, the week and the day.

    Parts that never vary in training are left out. A missing date gets each part's median, and is marked.
    """

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        parts = _parts(X)
        varying = (parts.nunique() > 1).to_numpy() | (np.arange(parts.shape[1]) % len(PARTS) == 0)
        self.names_ = list(parts.columns[varying])
        self.medians_ = parts[self.names_].median().fillna(0).to_numpy()
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        values = _parts(X)[self.names_].to_numpy()
        return np.where(np.isnan(values), self.medians_, values)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.names_, dtype=object)


def _parts(X: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name, values in X.items():
        dates = pd.DatetimeIndex(values)
        hour = dates.hour + dates.minute / 60
        year, day = 2 * np.pi * (dates.dayofyear - 1) / 365.25, 2 * np.pi * hour / 24
        time = (dates - pd.Timestamp("2000-01-01")) / pd.Timedelta(days=365.25)
        plain = [time, dates.month, dates.day, dates.dayofweek, dates.dayofweek // 5, hour]
        cycles = [np.sin(year), np.cos(year), np.sin(day), np.cos(day)]
        for part, numbers in zip(PARTS, [*plain, *cycles, dates.isna()], strict=True):
            columns[f"{name}: {part}"] = np.asarray(numbers, float)
    return pd.DataFrame(columns)
