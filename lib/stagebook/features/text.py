"""Free text as weighted counts of words."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer

FEWEST_ROWS_SHOWN = 5
"""A word or a level that fewer rows have could point to one of them, so no page names it."""

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
TOKEN = rf"[{UNSPACED}]|[^\W{UNSPACED}]{{2,}}"
"""A word, or one character of a script without spaces. Pairs of such characters are most of Chinese's words."""


class WordWeights(TransformerMixin, BaseEstimator):
    """TF-IDF of each column's `terms` commonest words and word pairs, among those found in at least `fewest` rows."""

    def __init__(self, most: int = 300, fewest: int = FEWEST_ROWS_SHOWN) -> None:
        self.most, self.fewest = most, fewest

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.vectorizers_ = {}
        for name, texts in X.items():
            vectorizer = TfidfVectorizer(
                token_pattern=TOKEN, ngram_range=(1, 2), min_df=self.fewest, max_features=self.most, sublinear_tf=True
            )
            try:
                self.vectorizers_[name] = vectorizer.fit(texts.fillna(""))
            except ValueError:  # no word is common enough, so the column gives no features
                continue
            del vectorizer._stop_words_id  # a memory address, which would make equal models differ
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        blocks = [vectorizer.transform(X[name].fillna("")).toarray() for name, vectorizer in self.vectorizers_.items()]
        return np.hstack([np.empty((len(X), 0)), *blocks])

    def terms(self) -> list[tuple[str, str]]:
        return [(name, term) for name, known in self.vectorizers_.items() for term in known.get_feature_names_out()]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"{name}: {term}" for name, term in self.terms()], dtype=object)
