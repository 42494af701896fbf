"""Impute missing values with values learned from the training rows, and mark where they were."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from stagebook.clean import multivariate
from stagebook.clean.mender import Mender
from stagebook.clean.outliers import Outliers
from stagebook.clean.settings import column_settings
from stagebook.clean.step import Step, columns_of, number_block, only_columns, with_columns
from stagebook.errors import InputError, suggest
from stagebook.language import tr
from stagebook.params.cleaning import IMPUTATIONS, Cleaning, imputations_for
from stagebook.params.section import Kind
from stagebook.table.expressions import is_among

MISSING = "(missing)"


class Imputer(Step):
    """Leave no gap among numbers, labels or texts. Dates pass through.

    `numbers` and `categories` name the usual methods and `methods` those of single columns. The method "constant"
    takes a column's value from `fills`, or else `fill`. Missing `texts` become "". Each column in `indicators` gets
    a companion that is 1 where it had a missing value. A numeric column with no value to learn from is filled with 0.

    >>> sb.Imputer("median", indicators=["age"]).fit_transform(pd.DataFrame({"age": [30, None, 40]}))
        age  age is missing
    0  30.0             0.0
    1  35.0             1.0
    2  40.0             0.0
    """

    def __init__(
        self,
        numbers: str = "median",
        categories: str = "level",
        *,
        fill: float = 0.0,
        methods: dict[str, str] | None = None,
        fills: dict[str, float | str] | None = None,
        texts: Sequence[str] = (),
        indicators: Sequence[str] = (),
    ) -> None:
        self.numbers = numbers
        self.categories = categories
        self.fill = fill
        self.methods = methods
        self.fills = fills
        self.texts = texts
        self.indicators = indicators

    @classmethod
    def from_settings(cls, settings: Cleaning, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> Self:
        """The step that `cleaning` asks for. `rows` decide which columns get an indicator, the same in every fold."""
        own = {name: given for name, given in column_settings(settings, kinds).items() if name in rows}
        fills = {name: given.fill for name, given in own.items() if given.fill is not None}
        methods = {name: given.impute or "constant" for name, given in own.items() if given.impute or name in fills}
        imputer = cls(
            settings.impute,
            settings.impute_categories,
            fill=settings.fill,
            methods=methods or None,
            fills={name: float(fill) if kinds[name] == "number" else fill for name, fill in fills.items()} or None,
            texts=[name for name in rows.columns if kinds.get(name) in ("text", "id")] or (),
        )
        if settings.indicators:
            mended = Mender.from_settings(settings, rows, kinds).transform(rows)
            missing = Outliers.from_settings(settings, rows, kinds).fit_transform(mended).isna().any()
            filled = {name for name, method in imputer.plan(rows).items() if method not in ("level", "text")}
            imputer.indicators = [name for name in missing.index[missing] if name in filled] or ()
        return imputer

    def plan(self, rows: pd.DataFrame) -> dict[str, str]:
        """The method for each column that it fills."""
        own = self.methods or {}
        texts = set(self.texts)
        plan = {}
        usual: list[tuple[Kind, str, str]] = [("number", "iuf", self.numbers), ("category", "O", self.categories)]
        for kind, dtype_kinds, default in usual:
            known = imputations_for(kind)
            for name in columns_of(rows, dtype_kinds):
                if (method := own.get(name, default)) not in known:
                    raise InputError(
                        tr(
                            'The gaps in "{name}" cannot be filled by "{method}".{hint}',
                            name=name,
                            method=method,
                            hint=suggest(method, known),
                        )
                    )
                plan[name] = "text" if name in texts and kind == "category" else method
        return plan

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        plan = self.plan(X)
        self.number_columns_ = columns_of(X, "iuf")
        self.number_fills_ = self._number_fills(number_block(X, self.number_columns_), plan)
        self.label_fills_ = {name: self._label_fill(X, name, plan[name]) for name in columns_of(X, "O")}
        self.related_ = multivariate.fit_predictors(X, plan)
        self.indicators_ = _indicator_names([name for name in self.indicators if name in plan], X.columns)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        numbers = only_columns(X, self.number_columns_)
        block = numbers.to_numpy(float, na_value=np.nan)
        missing = np.isnan(block)
        given = {name: X[name] for name in self.label_fills_}
        labels = {name: _as_labels(values) for name, values in given.items()}
        missing_labels = {name: values.isna() for name, values in labels.items()}
        mended = {
            name: labels[name].fillna(fill) for name, fill in self.label_fills_.items() if missing_labels[name].any()
        }
        retyped = {name: labels[name] for name, values in given.items() if values.dtype != "str"}
        if not (mended or retyped or self.indicators_ or missing.any()) and set(numbers.dtypes) <= {block.dtype}:
            return X.copy(deep=False)
        filled = np.where(missing, self.number_fills_, block)
        positions = {name: position for position, name in enumerate(self.number_columns_)}
        for name, where, estimates in multivariate.predict_missing(self.related_, X):
            if name in positions:
                filled[where, positions[name]] = estimates
            else:
                mended[name][where] = estimates
        marks = [
            missing[:, positions[name]] if name in positions else missing_labels[name] for name in self.indicators_
        ]
        names = [*self.number_columns_, *self.indicators_.values()]
        return with_columns(X, names, np.vstack([filled.T, *marks]).T if marks else filled, retyped | mended)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([*super().get_feature_names_out(input_features), *self.indicators_.values()], dtype=object)

    def _number_fills(self, block: np.ndarray, plan: dict[str, str]) -> np.ndarray:
        by_method = defaultdict(list)
        for position, name in enumerate(self.number_columns_):
            by_method[plan[name]].append(position)
        fills = np.empty(block.shape[1])
        for method, positions in by_method.items():
            if statistic := IMPUTATIONS[method].statistic:
                fills[positions] = resolve_name(statistic)(block if len(by_method) == 1 else block[:, positions])
            else:
                fills[positions] = [
                    (self.fills or {}).get(self.number_columns_[position], self.fill) for position in positions
                ]
        return np.nan_to_num(fills)

    def _label_fill(self, rows: pd.DataFrame, name: str, method: str) -> str:
        if method in ("text", "level"):
            return "" if method == "text" else MISSING
        if method != "constant":
            return str(_mode(rows[name], MISSING))
        typed = str((self.fills or {}).get(name, MISSING))
        return str(_mode(rows[name][is_among(rows[name], [typed])], typed))  # as the table spells it


def _as_labels(values: pd.Series) -> Any:
    return (values if values.dtype == "str" else values.astype("str")).array


def _mode(values: pd.Series, otherwise: Any) -> Any:
    """The commonest value, and the smallest of them in a tie."""
    return next(iter(values.mode()), otherwise)


def _indicator_names(marked: list[str], columns: pd.Index) -> dict[str, str]:
    taken = set(columns.tolist())
    names = {}
    for column in marked:
        name = f"{column} is missing"
        while name in taken:
            name += " (marked)"
        taken.add(name)
        names[column] = name
    return names
