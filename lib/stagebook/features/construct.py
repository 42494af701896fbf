"""Steps that add or replace columns: a DataFrame in, and one out in the same units."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.validation import check_is_fitted

from stagebook.clean.step import Step, with_columns
from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.table.expressions import parse_expression

LARGEST_FACTOR = 1e100
"""Keeps a product finite."""


class Constructor(Step):
    """A step whose `added()` columns follow those that it is given."""

    def added(self) -> list[str]:
        return []

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(dict.fromkeys([*super().get_feature_names_out(input_features), *self.added()])), object)


class Formulas(Constructor):
    """Works out new columns from formulas such as debt / income.

    A condition gives 0 or 1. An undefined result, as from dividing by zero, becomes the training median, and each
    column in `marked` gets a companion that is 1 there.
    """

    def __init__(self, formulas: Mapping[str, str], marked: Sequence[str] = ()) -> None:
        self.formulas = formulas
        self.marked = marked

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        results = self.results(X)
        self.medians_ = results.median().fillna(0).to_numpy()
        self.indicators_ = {name: f"{name} is undefined" for name in self.marked}
        return self

    def results(self, X: pd.DataFrame) -> pd.DataFrame:
        """With NaN where a formula, or an earlier one that it uses, is undefined."""
        table = X.copy(deep=False)
        for name, formula in self.formulas.items():
            values = parse_expression(formula).evaluate(table)
            if values.dtype.kind not in "biuf":
                raise InputError(
                    tr(
                        'The formula for "{name}" is "{formula}", which gives no number and no yes or no.',
                        name=name,
                        formula=formula,
                    )
                )
            table = with_columns(table, [name], values.to_numpy(float)[:, None])
        return table[list(self.formulas)]

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        values = self.results(X).to_numpy()
        undefined = np.isnan(values)
        marks = undefined[:, [list(self.formulas).index(name) for name in self.marked]]
        return with_columns(X, self.added(), np.hstack([np.where(undefined, self.medians_, values), marks]))

    def added(self) -> list[str]:
        return [*self.formulas, *self.indicators_.values()]


class Bins(Constructor):
    """Cuts numbers into bins, or into 0 and 1 at a threshold.

    `bins` gives each column the settings of `features.bin`, and `thresholds` the value above which it becomes 1.
    A value on an edge falls in the bin that begins there, and the outer bins are open.
    """

    def __init__(
        self, bins: Mapping[str, Mapping[str, Any]] | None = None, thresholds: Mapping[str, float] | None = None
    ) -> None:
        self.bins = bins
        self.thresholds = thresholds

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        self.edges_ = {name: _edges(X[name].to_numpy(float), how) for name, how in (self.bins or {}).items()}
        return self

    def labels(self, name: str) -> list[str]:
        """The names of a column's bins, from the lowest."""
        if given := (self.bins or {})[name].get("labels"):
            return list(given)
        if not (edges := [np.format_float_positional(edge, trim="-") for edge in self.edges_[name]]):
            return ["any value"]
        return [
            f"under {edges[0]}",
            *(f"{low} to under {high}" for low, high in pairwise(edges)),
            f"{edges[-1]} or more",
        ]

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        made: dict[str, Any] = {
            name: (X[name].to_numpy() > at).astype(float) for name, at in (self.thresholds or {}).items()
        }
        for name, how in (self.bins or {}).items():
            positions = np.searchsorted(self.edges_[name], X[name].to_numpy(float), side="right")
            made[name] = (
                positions + 1.0 if how.get("ordered") else pd.array(self.labels(name), dtype="str").take(positions)
            )
        return with_columns(X, [], np.empty(0), made)


def _edges(values: np.ndarray, how: Mapping[str, Any]) -> np.ndarray:
    """Learned edges are rounded, so that the bins' names state them exactly, which KBinsDiscretizer's would not."""
    if edges := how.get("edges"):
        return np.array(edges[1:-1] if 0 < len(how.get("labels", ())) < len(edges) else edges, float)
    assert_all_finite(values, input_name="X")
    low, high = values.min(), values.max()
    shares = np.linspace(0, 1, how.get("bins", 5) + 1)
    if low == high:
        return np.array([])
    cuts = low + shares * (high - low) if how.get("method") == "equal_width" else np.quantile(values, shares)
    decimals = 2 - math.floor(math.log10(np.diff(np.unique(cuts)).min()))
    inner = np.where(cuts[1:-1] > low, cuts[1:-1], values[values > low].min())  # a pile at the bottom gets its own bin
    return np.unique([round(float(cut), decimals) for cut in inner])


class Interactions(Constructor):
    """Adds a column for each pair whose effects depend on each other.

    Two numbers give their product, and two categories their combination. A number and a category give the number
    within each of that category's `levels`, and 0 elsewhere.
    """

    def __init__(self, pairs: Sequence[Sequence[str]], levels: Mapping[str, Sequence[str]] | None = None) -> None:
        self.pairs = pairs
        self.levels = levels

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        self.labelled_ = [name for name in self._used() if X[name].dtype.kind == "O"]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        numbers = [name for name in self._used() if name not in self.labelled_]
        values = dict(zip(numbers, X[numbers].to_numpy(float).clip(-LARGEST_FACTOR, LARGEST_FACTOR).T, strict=True))
        made = {}
        for name, (first, second, level) in self._terms().items():
            if level is not None:
                made[name] = values[first] * (X[second] == level).to_numpy()
            elif first in values:
                made[name] = values[first] * values[second]
            else:
                made[name] = (X[first] + " & " + X[second]).array
        return with_columns(X, [], np.empty(0), made)

    def added(self) -> list[str]:
        return list(self._terms())

    def _used(self) -> list[str]:
        return list(dict.fromkeys(name for pair in self.pairs for name in pair))

    def _terms(self) -> dict[str, tuple[str, str, str | None]]:
        terms: dict[str, tuple[str, str, str | None]] = {}
        for pair in self.pairs:
            first, second = sorted(pair, key=self.labelled_.__contains__)
            if second in self.labelled_ and first not in self.labelled_:
                terms |= {f"{first} × {second}={at}": (first, second, at) for at in (self.levels or {}).get(second, ())}
            else:
                terms[f"{first} × {second}"] = (first, second, None)
        return terms
