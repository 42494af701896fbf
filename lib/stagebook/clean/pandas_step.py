"""An analyst's own pandas, as a step of the pipeline."""

import ast
import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from stagebook.compute.rows import sample
from stagebook.display.words import names, quoted
from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.params.section import Kind

RowFunction = Callable[[pd.DataFrame], pd.DataFrame]

PROBED_TOGETHER = 200
MOST_PROBED_ALONE = 60
"""Budgets of time: each probe is one more call of the function."""
ALONG_THE_ROWS = r"shift|rolling|expanding|\.cum|\.diff|pct_change|[fb]fill"
REMEDIES = {
    r"get_dummies|factorize|\.codes": N_("leave the column as text, which gets OneHot by itself"),
    r"fillna|interpolate": N_("leave the gaps to Imputer, under cleaning.impute"),
    r"groupby|value_counts": N_("use sb.GroupedTargetEncoder, or a class of your own with fit and transform"),
    r"q?cut\(": N_("give pd.cut fixed edges, or use KBinsDiscretizer, or features.bins"),
    r"clip": N_("clip at fixed limits, or use Outliers, under cleaning.outliers"),
    r"rank|quantile": N_("use QuantileTransformer"),
    r"random|sample\(": N_("leave out the random draw"),
    r"mean|std|median|min|max": N_("use StandardScaler or MinMaxScaler (every number is standardised already)"),
}
"""By what the function's source holds."""
OWN_CLASS = N_("write a class with fit and transform, and add it to the pipeline")


class PandasStep(TransformerMixin, BaseEstimator):
    """Runs a function of your own on the rows.

    `kinds` names the columns that come out, in order, so that every fold and every new row gets the same ones.
    `unread` names those that the function only mentions, as when it drops them. New rows need not have them.
    `shapes` is what `shapes_of` gives for the training rows.
    """

    def __init__(
        self,
        function: RowFunction,
        kinds: Mapping[str, Kind],
        unread: Mapping[str, Kind] | None = None,
        shapes: Mapping[str, str] | None = None,
    ) -> None:
        self.function = function
        self.kinds = kinds
        self.unread = unread
        self.shapes = shapes

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.feature_names_in_ = X.columns.to_numpy(object)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        try:
            made = apply_to_rows(self.function, with_empty(X, self.unread or {}), self.shapes)
            return pd.DataFrame({name: _as_kind(made[name], kind) for name, kind in self.kinds.items()}, X.index)
        except InputError:
            raise
        except Exception as error:  # the function may fail in any way on rows unlike those that it was tried on
            raise ValueError(
                tr("{function} failed on these rows: {cause}", function=label(self.function), cause=_cause(error))
            ) from error

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(list(self.kinds), object)


def label(function: RowFunction) -> str:
    return f"{getattr(function, '__name__', 'function')}(rows)"


def does_nothing(function: RowFunction) -> bool:
    """Whether it only returns its argument. A model then needs no code from a cell, and so no trust."""
    with suppress(OSError, TypeError, SyntaxError, IndexError):
        node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            body = node.body[1:] if ast.get_docstring(node) else node.body
            return list(map(ast.unparse, body)) == [f"return {node.args.args[0].arg}"]
    return False


def shapes_of(rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> dict[str, str]:
    """A made-up value for each identifier and text, in its commonest shape: `a, a. a` for `Braund, Mr. Owen`."""
    shapes = {}
    for name in [name for name in rows if kinds.get(name) in ("id", "text") and rows[name].notna().any()]:
        values = rows[name].dropna().head(PROBED_TOGETHER).astype(str)
        masked = [re.sub(r"\d", "1", re.sub(r"[^\W\d]+", "a", value)) for value in values]
        shapes[name] = Counter(masked).most_common(1)[0][0]
    return shapes


def apply_to_rows(function: RowFunction, rows: pd.DataFrame, shapes: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Where a text is missing in every row, pandas loses its type along a chain such as `.str.split().str[1].str[0]`.

    The rows are then tried again beside one with made-up texts in the usual `shapes`.
    """
    try:
        return _applied(function, rows)
    except AttributeError:
        if not shapes:
            raise
    return _applied(function, pd.concat([rows, rows.head(1).assign(**shapes)]))[:-1]


def _applied(function: RowFunction, rows: pd.DataFrame) -> pd.DataFrame:
    """It gets a copy, numbered from 0 as new rows are. What it gives is held as a table's columns are."""
    made = function(rows.reset_index(drop=True))
    if not isinstance(made, pd.DataFrame):
        raise InputError(tr("{function} must give a DataFrame. End it with `return rows`.", function=label(function)))
    if len(made) != len(rows):
        raise InputError(
            tr(
                "{function} was given {given:,} rows and gave back {made:,}, but every new row needs an answer. To "
                "leave rows out, use cleaning.drop_rows, or filter `train` in 02_cleaning.",
                function=label(function),
                given=len(rows),
                made=len(made),
            )
        )
    made = made.rename(columns=str)
    if made.columns.has_duplicates:
        raise InputError(
            tr(
                "{function} gives {columns} twice.",
                function=label(function),
                columns=names(made.columns[made.columns.duplicated()]),
            )
        )
    if made.index.sort_values().equals(pd.RangeIndex(len(made))):
        made = made.sort_index()
    return pd.DataFrame({name: _as_held(values).array for name, values in made.items()}, rows.index)


def with_empty(rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> pd.DataFrame:
    """The rows with these columns all missing."""
    blank = pd.Series(np.nan, rows.index)
    return rows.assign(**{name: _as_kind(blank, kind) for name, kind in kinds.items()})


def check_row_by_row(transform: Callable[[pd.DataFrame], Any], rows: pd.DataFrame, who: str, source: str) -> None:
    """Refuse a transformation whose result for a row changes with the rows beside it."""
    whole = _as_frame(transform(rows))
    together = sample(np.arange(len(rows))[::-2], PROBED_TOGETHER)
    dependent: dict[str, None] = {}
    for positions in (together, *([at] for at in _telling_rows(rows, whole))):
        try:
            part = _as_frame(transform(rows.iloc[positions]))
        except InputError:
            raise
        except Exception as error:  # it is the analyst's own code
            raise InputError(
                tr(
                    "{who} fails on row {row} by itself, as it would on one new row: {cause}",
                    who=who,
                    row=rows.index[positions[0]],
                    cause=_cause(error),
                )
            ) from error
        dependent |= dict.fromkeys(differing_columns(whole.iloc[positions], part))
    if dependent:
        raise InputError(
            tr(
                "In {who}, a row's value of {columns} depends on the other rows, so a new row would get another "
                "value by itself than in a batch. {remedy}",
                who=who,
                columns=names(dependent),
                remedy=remedy_for(source),
            )
        )


def remedy_for(source: str) -> str:
    if re.search(ALONG_THE_ROWS, source):
        return tr("Add a lag or a running total as a column of the data file, and of the files of new rows.")
    remedy = next((advice for sign, advice in REMEDIES.items() if re.search(sign, source)), OWN_CLASS)
    return tr(
        "What is learned from rows belongs in a transformer, which is fitted in each fold: {remedy}.", remedy=tr(remedy)
    )


def check_takes_missing(function: RowFunction, rows: pd.DataFrame, shapes: Mapping[str, str]) -> None:
    """The made-up rows that reasons are measured against have no identifier and no free text."""
    for name in shapes:
        try:
            apply_to_rows(function, with_empty(rows.head(1), {name: "text"}), shapes)
        except Exception as error:  # it is the analyst's own code
            raise InputError(
                tr(
                    "{function} fails where {name} is missing, as it may be in a new row: {cause} The .str methods "
                    'pass over missing values, and so does .map(..., na_action="ignore").',
                    function=label(function),
                    name=quoted(name),
                    cause=_cause(error),
                )
            ) from error


def differing_columns(one: pd.DataFrame, other: pd.DataFrame) -> list[str]:
    """Those that only one of them has, or whose values differ. Rows are matched by position."""
    shared = [name for name in one if name in other]
    changed = [name for name in shared if differing_rows(one[name], other[name]).any()]
    return [*changed, *one.columns.symmetric_difference(other.columns, sort=False)]


def differing_rows(one: pd.Series, other: pd.Series) -> np.ndarray:
    if one.array.equals(other.array):
        return np.zeros(len(one), bool)
    if one.dtype.kind in "fiub" and other.dtype.kind in "fiub":
        first, second = (values.to_numpy(float, na_value=np.nan) for values in (one, other))
        close = 1e-4 if "float32" in (one.dtype, other.dtype) else 1e-9
        return ~np.isclose(first, second, rtol=close, atol=close * 1e-2, equal_nan=True)
    return one.to_numpy(object, na_value=None) != other.to_numpy(object, na_value=None)


def _telling_rows(rows: pd.DataFrame, made: pd.DataFrame) -> list[int]:
    """Where a statistic of the other rows would show: the ends, the extremes, and what is changed or missing."""
    found = [0, len(rows) // 2, len(rows) - 1]
    for name, values in made.items():
        changed = differing_rows(rows[name], values) if name in rows else np.ones(len(rows), bool)
        if changed.any():
            found.append(int(changed.argmax()))
            if values.dtype.kind == "f" and values.notna().any():
                found += [int(values.argmin()), int(values.argmax())]
    missing = rows.isna().to_numpy()
    found += missing.argmax(axis=0)[missing.any(axis=0)].tolist()
    return list(dict.fromkeys(found))[:MOST_PROBED_ALONE]


def _as_frame(result: Any) -> pd.DataFrame:
    if isinstance(result, pd.DataFrame):
        return result
    values = result.toarray() if hasattr(result, "toarray") else np.asarray(result)
    return pd.DataFrame(values).rename(columns=lambda at: tr("feature {n}", n=at + 1))


def _as_held(values: pd.Series) -> pd.Series:
    """Finite floats, moments with no zone, or text. A duration becomes days, and true or false 1 or 0."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    held = pd.api.types.infer_dtype(values, skipna=True)
    if held in ("timedelta64", "timedelta"):
        values, held = pd.to_timedelta(values) / pd.Timedelta(days=1), "floating"
    if held in ("floating", "integer", "mixed-integer-float", "decimal", "boolean"):
        numbers = pd.Series(values.to_numpy(float, na_value=np.nan), values.index)
        return numbers.where(np.isfinite(numbers))
    if held in ("datetime64", "datetime", "date"):
        return pd.to_datetime(values).dt.tz_localize(None).astype("datetime64[us]")
    return values.astype(object).astype("str") if held == "categorical" else values.astype("str")


def _as_kind(values: pd.Series, kind: Kind) -> Any:
    """A column that happens to be all missing has lost its type."""
    dtype = {"number": "float64", "date": "datetime64[us]"}.get(kind, "str")
    return (pd.Series(None, values.index, dtype) if values.isna().all() else values.astype(dtype)).array


def _cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0].rstrip('.')}."
