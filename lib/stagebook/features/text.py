"""Free text as weighted counts of words."""

import re
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.utils.validation import check_is_fitted

from stagebook.compute.rows import in_portions, sample
from stagebook.display.words import FEWEST_NAMED
from stagebook.features.blocks import FeatureStep, has_target, precision, target_block
from stagebook.splitting.metadata import as_labels, weights_of

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
TOKEN = rf"[{UNSPACED}]|[^\W{UNSPACED}]{{2,}}|\d"
"""A word, or one character of a script without spaces. Pairs of such characters are most of Chinese's words."""
NEEDLESS_SPACE = re.compile(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")

USUAL_TERMS = 400
"""The features are dense, so each further term costs every model time and memory."""
CHARACTERS_LEARNED_FROM = 3_000_000
"""A budget for the time and memory that counting every word and pair takes."""
FEWEST_TEXTS = 500
"""However long the texts are: a term must have the chance to occur in several."""
BEYOND_CHANCE = 4.5
"""Standard errors. Of 100,000 terms that mean nothing, about one goes further."""


class TfidfEncoder(FeatureStep):
    """Each text becomes the TF-IDF weights of its words and word pairs.

    A column keeps its `most` terms among those found in 5 rows or more: first any that go with the target far beyond
    chance, then the commonest. If no term is common enough, its one feature says whether there is a text at all.

    >>> rows = pd.DataFrame({"note": ["came late", "came broken"] * 5})
    >>> sb.TfidfEncoder(ngrams=1).fit(rows).get_feature_names_out().tolist()
    ['note: came', 'note: broken', 'note: late']
    """

    def __init__(self, most: int = USUAL_TERMS, ngrams: int = 2) -> None:
        self.most = most
        self.ngrams = ngrams

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        self.terms_ = {}
        self.rarities_ = {}  # the inverse document frequencies
        self.dtype_ = precision(len(X))
        for name, column in X.items():
            texts = _texts(column)
            most = max(FEWEST_TEXTS, int(CHARACTERS_LEARNED_FROM / (1 + texts.str.len().mean())))
            labels = sample(as_labels(y), most) if has_target(y) else None
            self.terms_[name], self.rarities_[name] = self._learn(sample(texts, most), labels)
        return self

    def _learn(self, texts: pd.Series, y: pd.Series | None) -> tuple[np.ndarray, np.ndarray]:
        counter = CountVectorizer(**_reading(self.ngrams), min_df=FEWEST_NAMED, binary=True)
        try:
            present = counter.fit_transform(texts.tolist())
        except ValueError:  # no term is common enough
            return np.array([], str), np.array([])
        rows = np.asarray(present.sum(axis=0)).ravel()
        z_scores = np.zeros(len(rows)) if y is None else _z_scores(present, y)
        kept = np.lexsort([-rows, -np.where(z_scores > BEYOND_CHANCE, z_scores.round(6), 0)])[: self.most]
        return counter.get_feature_names_out()[kept].astype(str), 1 + np.log((1 + len(texts)) / (1 + rows[kept]))

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        self._check_columns(X)
        out = np.empty((len(X), sum(len(terms) or 1 for terms in self.terms_.values())), self.dtype_)
        start = 0
        for name, terms in self.terms_.items():
            texts = _texts(X[name])
            block = out[:, start : start + (len(terms) or 1)]
            if len(terms):
                counter = CountVectorizer(**_reading(self.ngrams), vocabulary=terms.tolist())
                _weigh(counter.transform, self.rarities_[name], texts, block)
            else:
                block[:, 0] = texts != ""
            start += block.shape[1]
        return out

    def terms(self) -> list[tuple[str, str]]:
        """Each feature's column and term."""
        return [
            (name, NEEDLESS_SPACE.sub("", term))
            for name, terms in self.terms_.items()
            for term in terms.tolist() or ["(any text)"]
        ]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"{name}: {term}" for name, term in self.terms()], dtype=object)


class HashingTextEncoder(FeatureStep):
    """Each text becomes counts of its words and word pairs, which share a fixed number of features by their hash."""

    def __init__(self, buckets: int = USUAL_TERMS, ngrams: int = 2) -> None:
        self.buckets = buckets
        self.ngrams = ngrams

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        self.columns_ = X.columns.tolist()
        self.dtype_ = precision(len(X))
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        self._check_columns(X)
        counter = HashingVectorizer(**_reading(self.ngrams), n_features=self.buckets, alternate_sign=False, norm=None)
        out = np.empty((len(X), len(self.columns_) * self.buckets), self.dtype_)
        for name, block in zip(self.columns_, np.hsplit(out, len(self.columns_)), strict=True):
            _weigh(counter.transform, np.ones(self.buckets), _texts(X[name]), block)
        return out

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"{name}: bucket {at + 1}" for name in self.columns_ for at in range(self.buckets)], object)


def _reading(ngrams: int) -> dict[str, Any]:
    return {"token_pattern": TOKEN, "ngram_range": (1, ngrams)}


def _texts(values: pd.Series) -> pd.Series:
    return values.astype("str").fillna("")


def _weigh(count: Callable, idf: np.ndarray, texts: pd.Series, out: np.ndarray) -> None:
    """A term weighs (1 + log count) times its IDF, and each row then has a length of 1."""

    def weights(some: Any) -> np.ndarray:
        codes, distinct = some.factorize()
        counts = count(distinct.tolist()).astype(float)
        counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
        dense = counts.toarray()
        return (dense / np.maximum(np.linalg.norm(dense, axis=1, keepdims=True), 1e-12))[codes]

    in_portions(weights, texts.array, max(len(idf), 100), out)


def _z_scores(present: Any, y: pd.Series) -> np.ndarray:
    """By how many standard errors the target differs where each term is present. Ranks tame a number's outliers."""
    targets, weights = pd.DataFrame(target_block(y)).rank().to_numpy(), weights_of(y)
    deviations = (targets - np.average(targets, 0, weights)) * weights[:, None]
    shares = np.asarray(present.mean(axis=0)).reshape(-1, 1)
    # The larger of two estimates of the variance, so that one row of a rare class proves nothing.
    by_chance = np.maximum(shares * (deviations**2).sum(axis=0), present.T @ deviations**2) * (1 - shares)
    return (np.abs(present.T @ deviations) / np.sqrt(np.maximum(by_chance, 1e-9))).max(axis=1)
