"""The step that keeps some columns and drops the rest."""

import math
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from stagebook.compute.rows import sample
from stagebook.errors import InputError, suggest
from stagebook.features.blocks import FeatureStep, as_table, need_target
from stagebook.features.lineage import owners
from stagebook.features.scores import SelectionData
from stagebook.features.searches import SubsetScorer
from stagebook.language import tr
from stagebook.params.feature_methods import SELECTIONS
from stagebook.params.features import Selecting, read_threshold
from stagebook.splitting.metadata import as_labels

MOST_ROWS = {"filter": 100_000, "wrapper": 10_000, "embedded": 20_000}
"""Time budgets: the more a family fits, the fewer rows it gets."""


class Selector(FeatureStep):
    """Keeps the most useful columns, each with all of its features.

    It takes a DataFrame whose features are named after the `columns` that they came from, and gives an array. Any
    other feature counts as a column of its own. `judge` may also be an estimator. One column always stays.
    """

    def __init__(
        self,
        method: str = "k_best",
        columns: Sequence[str] = (),
        *,
        k: int | None = None,
        percentile: float | None = None,
        threshold: str | float | None = None,
        fits: int = 300,
        judge: Any = "linear",
        random_state: int | None = None,
    ) -> None:
        self.method = method
        self.columns = columns
        self.k = k
        self.percentile = percentile
        self.threshold = threshold
        self.fits = fits
        self.judge = judge
        self.random_state = random_state

    @classmethod
    def from_settings(cls, settings: Selecting, columns: Sequence[str], y: pd.Series) -> Self:
        selector = cls(columns=columns, **settings.model_dump(exclude_none=True))
        selector._check(y)
        return selector

    def fit(self, X: Any, y: Any = None) -> Self:
        X = as_table(X, fitting=True)
        self._note_columns(X)
        self._check(y)
        names = X.columns if isinstance(X, pd.DataFrame) else [f"x{at}" for at in range(X.shape[1])]
        column_of, columns = pd.factorize(np.array(owners(names, self.columns), object))
        self.columns_ = columns.astype(str)
        self.names_ = np.array(names, str)
        family = SELECTIONS[self.method].family
        most = MOST_ROWS[family]
        seed = self.random_state or 0
        features = np.asarray(sample(X, most, seed), float)
        labels = sample(as_labels(np.full(len(X), np.nan) if y is None else y), most, seed)
        data = SelectionData(features, column_of, labels, seed)
        self.kept_ = np.zeros(len(self.columns_), bool)
        self.kept_[self._search(data) if family == "wrapper" else self._rank(data)] = True
        self.support_ = self.kept_[column_of]
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = as_table(X)
        self._check_columns(X)
        return X.loc[:, self.support_].to_numpy() if isinstance(X, pd.DataFrame) else X[:, self.support_]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.names_ if input_features is None else input_features, object)[self.support_]

    def _check(self, y: Any) -> None:
        if self.method not in SELECTIONS:
            raise InputError(
                tr(
                    '"{method}" is no way to select columns.{hint}',
                    method=self.method,
                    hint=suggest(self.method, SELECTIONS),
                )
            )
        if self.method != "variance":
            need_target(y, f"features.select: {self.method}", tr("variance, or features.extract"))

    def _wanted(self, usual_percentile: float | None = None) -> int | None:
        percentile = self.percentile or usual_percentile
        wanted = self.k or (percentile and math.ceil(round(len(self.columns_) * percentile / 100, 6)))
        return min(int(wanted), len(self.columns_)) if wanted else None

    def _search(self, data: SelectionData) -> list[int]:
        """With too few rows to divide into folds, nothing can be judged and every column stays."""
        scorer = SubsetScorer(data, self.judge, self.fits)
        search = resolve_name(SELECTIONS[self.method].function)
        chosen = search(scorer, self._wanted()) if data.folds else range(len(self.columns_))
        self.fits_ = scorer.fits
        return list(chosen)

    def _rank(self, data: SelectionData) -> np.ndarray:
        row = SELECTIONS[self.method]
        self.scores_ = resolve_name(row.function)(data)
        ranked = np.argsort(-self.scores_, kind="stable")
        threshold = row.threshold if self.threshold is None else self.threshold
        if threshold is None or self._wanted():
            return ranked[: self._wanted(50)]
        factor, of = read_threshold(threshold)
        scores = np.maximum(self.scores_, 0)
        limit = factor * {"mean": scores.mean(), "median": np.median(scores), None: 1}[of]
        return ranked[: max(1, int(((scores >= limit) & (scores > 0)).sum()))]
