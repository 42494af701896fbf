"""Blank the values that cannot be true: sentinels, and whatever is outside a range or a list."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from stagebook.clean.settings import as_day, as_number, column_settings
from stagebook.clean.step import Step, columns_of, number_block, with_columns
from stagebook.params.cleaning import Cleaning, ColumnCleaning
from stagebook.params.section import Kind
from stagebook.table.expressions import is_among
from stagebook.table.names import match_names


class Mender(Step):
    """Blank the `sentinels` in every column, and apply each column's own `sentinels`, `min`, `max` and `allowed`.

    It learns nothing: `Mender(["-999"], {"age": {"min": 0, "max": 120}})`. Dates are written as "2024-12-31".

    >>> mender = sb.Mender(sentinels=["-999"], columns={"age": {"max": 120}})
    >>> mender.fit_transform(pd.DataFrame({"age": [31, -999, 240]}))["age"].tolist()
    [31.0, nan, nan]
    """

    def __init__(self, sentinels: Sequence[str] = (), columns: dict[str, dict[str, Any]] | None = None) -> None:
        self.sentinels = sentinels
        self.columns = columns

    @classmethod
    def from_settings(cls, settings: Cleaning, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> Self:
        """The step that the parameter file's `cleaning` asks for, for the columns of `rows`."""
        own = {name: _rules(given) for name, given in column_settings(settings, kinds).items() if name in rows}
        return cls(list(settings.sentinels) or (), {name: rules for name, rules in own.items() if rules} or None)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        own = self.columns or {}
        if not (self.sentinels or own):
            return X.copy(deep=False)
        affected = X if self.sentinels else X[[name for name in own if name in X]]
        numbers = columns_of(affected, "iuf")
        block = number_block(X, numbers)
        wrong = np.isin(block, _numbers(self.sentinels))
        for position, name in enumerate(numbers):
            if name in own:
                wrong[:, position] |= invalid(pd.Series(block[:, position]), own[name])
        others = {}
        for name in columns_of(affected, "OM"):
            rules = own.get(name, {})
            found = invalid(X[name], rules | {"sentinels": [*self.sentinels, *rules.get("sentinels", ())]})
            if found.any():
                others[name] = X[name].mask(found).array
        return with_columns(X, numbers, np.where(wrong, np.nan, block), others)


def blank_sentinels(values: pd.Series, name: str, settings: Cleaning) -> pd.Series:
    """The column with its sentinels blanked. For a target, those rows then count as unlabelled."""
    typed = match_names([name], settings.columns).get(name)
    own = [] if typed is None else settings.columns[typed].sentinels
    return values.mask(invalid(values, {"sentinels": [*settings.sentinels, *own]}))


def invalid(values: pd.Series, rules: Mapping[str, Any]) -> np.ndarray:
    """Which values break one column's rules. A missing value breaks none, and a date is judged by its day."""
    if values.dtype.kind == "M":
        values = values.dt.normalize()
    wrong = _one_of(values, rules.get("sentinels", ()))
    if rules.get("allowed"):
        wrong = wrong | (~_one_of(values, rules["allowed"]) & values.notna().to_numpy())
    for key, beyond in (("min", values.lt), ("max", values.gt)):
        if rules.get(key) is not None:
            wrong = wrong | beyond(rules[key]).to_numpy(bool, na_value=False)
    return wrong


def _one_of(values: pd.Series, typed: Sequence[str]) -> np.ndarray:
    if not typed:
        return np.zeros(len(values), bool)
    if values.dtype.kind in "iuf":
        return values.isin(_numbers(typed)).to_numpy(bool)
    if values.dtype.kind == "M":
        return values.isin([pd.Timestamp(day) for day in map(as_day, typed) if day]).to_numpy()
    return is_among(values, typed)


def _numbers(typed: Sequence[str]) -> list[float]:
    return [value for value in map(as_number, typed) if value is not None]


def _rules(own: ColumnCleaning) -> dict[str, Any]:
    rules = {"sentinels": list(own.sentinels), "min": own.min, "max": own.max, "allowed": list(own.allowed)}
    return {key: str(rule) if isinstance(rule, date) else rule for key, rule in rules.items() if rule not in (None, [])}
