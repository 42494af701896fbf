"""Find extreme numbers by limits learned from the training rows, and keep, clip or replace them."""

from collections import defaultdict
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from stagebook.clean.settings import column_settings
from stagebook.clean.step import Step, columns_of, number_block, with_columns
from stagebook.errors import InputError, suggest
from stagebook.language import tr
from stagebook.params.cleaning import OUTLIER_ACTIONS, OUTLIER_RULES, Cleaning, OutlierSettings
from stagebook.params.section import Kind


class Outliers(Step):
    """Treat the outliers of every numeric column. `columns` gives some their own `rule`, `limit` or `action`.

    Fitting learns `low_` and `high_` for the columns in `treated_`, and what a value beyond each becomes: `below_`
    and `above_`. Columns whose outliers are kept cost nothing, and `find` counts theirs too.

    >>> rows = pd.DataFrame({"age": [31, 35, 38, 40, 240]})
    >>> sb.Outliers("iqr", action="gap").fit_transform(rows)["age"].tolist()
    [31.0, 35.0, 38.0, 40.0, nan]
    """

    def __init__(
        self,
        rule: str = "iqr",
        limit: float | None = None,
        action: str = "keep",
        columns: dict[str, dict[str, Any]] | None = None,
    ) -> None:
        self.rule = rule
        self.limit = limit
        self.action = action
        self.columns = columns

    @classmethod
    def from_settings(cls, settings: Cleaning, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> Self:
        """The step that the parameter file's `cleaning` asks for, for the columns of `rows`."""
        own = {name: _given(given.outliers) for name, given in column_settings(settings, kinds).items() if name in rows}
        return cls(**_given(settings.outliers), columns={name: plan for name, plan in own.items() if plan} or None)

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        self.treated_: list[str] = []
        learned = [np.empty((4, 0))]
        for (rule, limit, action), names in self._plans(X).items():
            if action != "keep":
                block = number_block(X, names)
                low, high = _limits(block, rule, limit)
                self.treated_ += names
                learned.append(np.array([low, high, *_replacements(block, low, high, action)]))
        self.low_, self.high_, self.below_, self.above_ = (row.copy() for row in np.hstack(learned))
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        if not self.treated_:
            return X.copy(deep=False)
        block = number_block(X, self.treated_)
        treated = np.where(block < self.low_, self.below_, np.where(block > self.high_, self.above_, block))
        return with_columns(X, self.treated_, treated)

    def find(self, rows: pd.DataFrame) -> pd.DataFrame:
        """For each numeric column, the limits that these rows give and how many of them lie outside."""
        found = []
        for (rule, limit, action), names in self._plans(rows).items():
            block = number_block(rows, names)
            low, high = _limits(block, rule, limit)
            outside = ((block < low) | (block > high)).sum(axis=0)
            found += [(*line, rule, action) for line in zip(names, outside, low, high, strict=True)]
        return pd.DataFrame(found, columns=["column", "outliers", "low", "high", "rule", "action"]).set_index("column")

    def _plans(self, rows: pd.DataFrame) -> dict[tuple[str, float, str], list[str]]:
        """The numeric columns, by rule, limit and action. A column with another rule does not inherit the limit."""
        plans = defaultdict(list)
        for name in columns_of(rows, "iuf"):
            own = (self.columns or {}).get(name, {})
            rule, action = own.get("rule", self.rule), own.get("action", self.action)
            for word, known in ((rule, OUTLIER_RULES), (action, OUTLIER_ACTIONS)):
                if word not in known:
                    raise InputError(tr('Outliers does not know "{word}".{hint}', word=word, hint=suggest(word, known)))
            limit = own.get("limit", self.limit if rule == self.rule else None) or OUTLIER_RULES[rule].limit
            if rule == "percentile" and limit >= 0.5:
                raise InputError(
                    tr(
                        'outliers.limit is {limit:g} for "{name}", but percentile needs a share below 0.5.',
                        limit=limit,
                        name=name,
                    )
                )
            plans[rule, limit, action].append(name)
        return plans


def _given(settings: OutlierSettings) -> dict[str, Any]:
    plan = {"rule": settings.rule, "limit": settings.limit, "action": settings.action}
    return {key: value for key, value in plan.items() if value is not None}


def _limits(block: np.ndarray, rule: str, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """A column of two values, or with no spread by this rule, has no limits: treating it would erase it."""
    low, high = resolve_name(OUTLIER_RULES[rule].bounds)(block, limit)
    least, most = np.fmin.reduce(block, initial=np.inf), np.fmax.reduce(block, initial=-np.inf)
    varied = ((block > least) & (block < most)).any(axis=0) & (low < high)
    return np.where(varied, low, -np.inf), np.where(varied, high, np.inf)


def _replacements(block: np.ndarray, low: np.ndarray, high: np.ndarray, action: str) -> tuple[np.ndarray, np.ndarray]:
    replacement = OUTLIER_ACTIONS[action].replacement
    if replacement is None:
        return low, high
    values = resolve_name(replacement)(np.where((block < low) | (block > high), np.nan, block))
    return values, values
