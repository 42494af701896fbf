"""What a tree may ask about a row."""

import calendar
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from stagebook.features.dates import DAYS_FOR_SEASONS, DAYS_FOR_WEEKDAYS
from stagebook.features.text import TfidfEncoder
from stagebook.table import kinds_of

MOST_LEVELS = 40
MOST_WORDS = 100


class Questions(BaseEstimator):
    """Turns a table into one column of floats per question.

    `forms_` says what each holds: a "number", a "whole" number, a "flag", a "date" in days since 1970, whether a text
    has a "word", or the position of a "level" in `levels_`. Rare and new levels take the position after the last.
    `between_` has the one other value of each number that is otherwise 0 or 1, as when a mean has filled its gaps.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        table = _as_table(X)
        labels = table[[name for name, dtype in table.dtypes.items() if dtype.kind == "O"]]
        self.rows_ = len(table)
        self.texts_ = [name for name, kind in kinds_of(labels).items() if kind == "text"]
        self.words_ = TfidfEncoder(MOST_WORDS).fit(table[self.texts_], y)
        dates = (name for name, dtype in table.dtypes.items() if dtype.kind == "M")
        self.date_parts_ = {name: _parts_worth_asking(table[name]) for name in dates}
        numbers, labels = self._sides(table)
        self.medians_ = numbers.median().fillna(0).to_numpy()
        counts = [values.value_counts().sort_index().nlargest(MOST_LEVELS).sort_index() for _, values in labels.items()]
        self.levels_ = {numbers.shape[1] + at: found.index.tolist() for at, found in enumerate(counts)}
        self.level_rows_ = {numbers.shape[1] + at: found.to_numpy() for at, found in enumerate(counts)}
        words = self.words_.terms()
        self.names_ = [*numbers.columns, *labels.columns, *(column for column, _ in words)]
        self.words_at_ = {len(self.names_) - len(words) + at: word for at, (_, word) in enumerate(words)}
        forms = ["date" if name in self.date_parts_ else _form(values.to_numpy()) for name, values in numbers.items()]
        self.forms_ = forms + ["level"] * len(counts) + ["word"] * len(words)
        others = (values[~values.isin([0, 1])].dropna().unique() for _, values in numbers.items())
        self.between_ = {at: float(one[0]) for at, one in enumerate(others) if len(one) == 1 and 0 < one[0] < 1}
        return self

    def transform(self, X: Any) -> np.ndarray:
        table = _as_table(X)
        numbers, labels = self._sides(table)
        values = numbers.to_numpy(float)
        codes = [
            pd.Index(levels, dtype="str").get_indexer(column) % (len(levels) + 1)
            for levels, (_, column) in zip(self.levels_.values(), labels.items(), strict=True)
        ]
        filled = np.where(np.isfinite(values), values, self.medians_).clip(-1e30, 1e30)
        return np.column_stack([filled, *codes, self.words_.transform(table[self.texts_]) > 0])

    def _sides(self, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The questions that take a threshold, and those that take levels."""
        kinds = {name: dtype.kind for name, dtype in table.dtypes.items() if name not in self.texts_}
        numbers = [table[[name for name, kind in kinds.items() if kind in "biuf"]].astype(float)]
        labels = [table[[name for name, kind in kinds.items() if kind == "O"]].astype("str")]
        for name, parts in self.date_parts_.items():
            dates = table[name]
            numbers.append((dates - pd.Timestamp("1970")) / pd.Timedelta(days=1))
            if "hour" in parts:
                numbers.append(dates.dt.hour.rename(f"{name}: hour"))
            if "weekday" in parts:
                labels.append(dates.dt.day_of_week.map(dict(enumerate(calendar.day_name))).rename(f"{name}: weekday"))
            if "month" in parts:
                labels.append(dates.dt.month.map(dict(enumerate(calendar.month_name))).rename(f"{name}: month"))
        return pd.concat(numbers, axis=1), pd.concat(labels, axis=1)


def _as_table(X: Any) -> pd.DataFrame:
    return X.rename(columns=str) if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")


def _parts_worth_asking(dates: pd.Series) -> list[str]:
    days = (dates.max() - dates.min()) / pd.Timedelta(days=1) if dates.notna().any() else 0
    worth = {
        "hour": dates.dt.hour.nunique() > 1,
        "weekday": days >= DAYS_FOR_WEEKDAYS,
        "month": days >= DAYS_FOR_SEASONS,
    }
    return [part for part, wanted in worth.items() if wanted]


def _form(values: np.ndarray) -> str:
    present = values[np.isfinite(values)]
    if ((present == 0) | (present == 1)).all():
        return "flag"
    return "number" if (present % 1).any() else "whole"
