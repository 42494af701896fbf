import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from stagebook.features import HashingTextEncoder, TfidfEncoder


def test_weights_are_tf_idf():
    texts = ["red red fox", "red hen", "old fox and hen"] * 5
    encoder = TfidfEncoder().fit(X := pd.DataFrame({"note": texts}))
    known = TfidfVectorizer(vocabulary=[term for _, term in encoder.terms()], ngram_range=(1, 2), sublinear_tf=True)
    assert encoder.transform(X) == pytest.approx(known.fit_transform(texts).toarray())


@pytest.mark.parametrize("encoder", [TfidfEncoder(), HashingTextEncoder()])
def test_chinese_words_that_share_their_characters_are_told_apart(encoder):
    rng = np.random.default_rng(0)
    cues = rng.choice(["牙刷", "刷牙"], 300)
    X = pd.DataFrame({"评价": ["".join([*rng.choice(list("今天我们买了新的"), 5), cue, "很好"]) for cue in cues]})
    assert make_pipeline(encoder, LogisticRegression()).fit(X[:200], cues[:200]).score(X[200:], cues[200:]) > 0.95


def test_a_word_in_under_five_rows_is_never_kept():
    X = pd.DataFrame({"note": ["hello"] * 5 + ["secret secret"] * 4})
    assert TfidfEncoder().fit(X).terms() == [("note", "hello")]
    assert TfidfEncoder().fit(X[5:]).terms() == [("note", "(any text)")]


def test_a_telling_word_displaces_commoner_ones_but_chance_does_not():
    rng = np.random.default_rng(0)
    angry = rng.random(600) < 0.1
    X = pd.DataFrame({"note": [f"the w{rng.integers(40)} {'broken' * bool(is_angry)}" for is_angry in angry]})
    assert TfidfEncoder(1, ngrams=1).fit(X, pd.Series(angry)).terms() == [("note", "broken")]
    assert TfidfEncoder(1, ngrams=1).fit(X, pd.Series(rng.permutation(angry))).terms() == [("note", "the")]
