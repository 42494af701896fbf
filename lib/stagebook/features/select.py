"""The step that keeps some columns and drops the rest."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from stagebook.compute.rows import sample
from stagebook.errors import InputError, suggest
from stagebook.features.blocks import need_target
from stagebook.features.evidence import Evidence
from stagebook.features.lineage import owners
from stagebook.features.scores import SCORES
from stagebook.features.searches import SEARCHES, Judge
from stagebook.params.features import SELECTIONS, Selecting, read_threshold
from stagebook.splitting.metadata import as_labels

MOST_ROWS = {"filter": 100_000, "wrapper": 10_000, "embedded": 20_000}
USUAL_THRESHOLDS = {"variance": "0", "l1": "0", "forest": "mean", "boosting": "mean"}


class Selector(TransformerMixin, BaseEstimator):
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
        self.method, self.columns, self.k, self.percentile, self.threshold = method, columns, k, percentile, threshold
        self.fits, self.judge, self.random_state = fits, judge, random_state

    @classmethod
    def from_settings(cls, settings: Selecting, columns: Sequence[str], y: pd.Series) -> Self:
        selector = cls(columns=columns, **settings.model_dump(exclude_none=True))
        selector._check(y)
        return selector

    def fit(self, X: Any, y: Any = None) -> Self:
        self._check(y)
        names = X.columns if isinstance(X, pd.DataFrame) else [f"x{at}" for at in range(X.shape[1])]
        column_of, columns = pd.factorize(np.array(owners(names, self.columns), object))
        self.columns_, self.names_ = columns.astype(str), np.array(names, str)
        most, seed = MOST_ROWS[SELECTIONS[self.method].family], self.random_state or 0
        features = np.asarray(sample(X, most, seed), float)
        labels = sample(as_labels(np.full(len(X), np.nan) if y is None else y), most, seed)
        evidence = Evidence(features, column_of, labels, seed)
        self.kept_ = np.zeros(len(self.columns_), bool)
        self.kept_[self._search(evidence) if self.method in SEARCHES else self._rank(evidence)] = True
        self.support_ = self.kept_[column_of]
        return self

    def transform(self, X: Any) -> np.ndarray:
        return X.loc[:, self.support_].to_numpy() if isinstance(X, pd.DataFrame) else X[:, self.support_]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.names_ if input_features is None else input_features, object)[self.support_]

    def _check(self, y: Any) -> None:
        if self.method not in SELECTIONS:
            raise InputError(f'"{self.method}" is no way to select columns.{suggest(self.method, SELECTIONS)}')
        if self.method != "variance":
            need_target(y, f"features.select: {self.method}", "variance, or features.extract")

    def _wanted(self, usual_percentile: float | None = None) -> int | None:
        percentile = self.percentile or usual_percentile
        wanted = self.k or (percentile and math.ceil(round(len(self.columns_) * percentile / 100, 6)))
        return min(int(wanted), len(self.columns_)) if wanted else None

    def _search(self, evidence: Evidence) -> list[int]:
        """With too few rows to divide into folds, nothing can be judged and every column stays."""
        judge = Judge(evidence, self.judge, self.fits)
        chosen = SEARCHES[self.method](judge, self._wanted()) if evidence.folds else range(len(self.columns_))
        self.fits_ = judge.fits
        return list(chosen)

    def _rank(self, evidence: Evidence) -> np.ndarray:
        self.scores_ = SCORES[self.method](evidence)
        ranked = np.argsort(-self.scores_, kind="stable")
        threshold = USUAL_THRESHOLDS.get(self.method) if self.threshold is None else self.threshold
        if threshold is None or self._wanted():
            return ranked[: self._wanted(50)]
        factor, of = read_threshold(threshold)
        scores = np.maximum(self.scores_, 0)
        limit = factor * {"mean": scores.mean(), "median": np.median(scores), None: 1}[of]
        return ranked[: max(1, int(((scores >= limit) & (scores > 0)).sum()))]
