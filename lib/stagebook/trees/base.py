"""What the trees share: how they take their rows, and how they tell of their nodes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from stagebook.splitting.metadata import weights_of
from stagebook.trees.questions import Questions

MOST_ROWS = 100_000
"""A tree that is small enough to read gains nothing from more, so a larger table is sampled."""


@dataclass(frozen=True)
class Branch:
    """The answers to a question that lead from `parent` to a node: one of `levels`, or above `low` up to `high`."""

    parent: int
    question: int
    low: float = -np.inf
    high: float = np.inf
    levels: tuple[int, ...] = ()


class ColumnTree(BaseEstimator):
    """A tree over a DataFrame of numbers, labels, dates and text.

    Once fitted, each node has its training `rows_` and its `answers_`: the classes' probabilities, or the mean.
    """

    takes_columns = True
    random_state: int | None
    rows_: np.ndarray
    answers_: np.ndarray

    def apply(self, X: Any) -> np.ndarray:
        """The node in which each row ends."""
        raise NotImplementedError

    def branches(self) -> dict[int, Branch]:
        """For each node but the root, the way into it. Parents come before their children."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _checked(self, X: Any, *, fitting: bool = False) -> Any:
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False)
        elif not fitting and not hasattr(self, "feature_names_in_"):  # as in a file of format 1
            return X
        return validate_data(self, X, reset=fitting, skip_check_array=True)

    def _values(self, X: Any) -> np.ndarray:
        """New rows' answers to the questions."""
        check_is_fitted(self)
        return self.questions_.transform(self._checked(X))

    def _take_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, pd.Series, np.ndarray]:
        """The answers to the questions, the labels, and weights with a mean of 1. Rows that weigh nothing go."""
        X = self._checked(X, fitting=True)
        labels = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(y, warn=True))
        weights = weights_of(labels) if sample_weight is None else column_or_1d(sample_weight, dtype=float)
        check_consistent_length(X, labels, weights)
        if labels.dtype.kind == "f":
            check_array(labels, ensure_2d=False, input_name="y")
            if is_classifier(self):
                check_classification_targets(labels)
        if is_classifier(self):
            self.classes_ = np.sort(np.asarray(labels.unique()))
        used = np.flatnonzero(weights > 0)
        if not len(used):
            raise ValueError("Every sample weight is zero.")  # untranslated: scikit-learn's checks read it
        if len(used) > MOST_ROWS:
            used = np.sort(np.random.default_rng(self.random_state or 0).choice(used, MOST_ROWS, replace=False))
        rows = X.iloc[used] if isinstance(X, pd.DataFrame) else X[used]
        self.questions_ = Questions().fit(rows, labels.iloc[used])
        return self.questions_.transform(rows), labels.iloc[used], weights[used] / weights[used].mean()


class ClassTree(ClassifierMixin, ColumnTree):
    def predict_proba(self, X: Any) -> np.ndarray:
        nodes = self.apply(X)
        return self.answers_[nodes]

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _codes(self, labels: pd.Series) -> np.ndarray:
        return pd.Index(self.classes_).get_indexer(labels)


def smoothed(counts: np.ndarray) -> np.ndarray:
    """Each node's class shares, with one more row spread as the root's are, so that no class is ever impossible."""
    prior = (counts[0] + 0.5) / (counts[0] + 0.5).sum()
    return (counts + prior) / (counts.sum(axis=1, keepdims=True) + 1)
