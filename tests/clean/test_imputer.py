import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from stagebook.clean import Imputer

ROWS = pd.DataFrame({"x": [1, 2, 2, 4, 5, 16, np.nan], "city": ["b", "B2", "b", "a", "a", "b", None]})


@pytest.mark.parametrize(
    ("method", "fill"), [("median", 3), ("mean", 5), ("mode", 2), ("minimum", 1), ("maximum", 16), ("constant", -1)]
)
def test_each_simple_method_fills_its_known_value(steps_for, method, fill):
    assert steps_for(ROWS, impute=method, fill="-1").fit_transform(ROWS).x.tolist() == [1, 2, 2, 4, 5, 16, fill]


@pytest.mark.parametrize(
    ("given", "label", "marked"),
    [
        ({}, "(missing)", False),
        ({"impute_categories": "mode"}, "b", True),
        ({"columns": {"city": {"fill": "A"}}}, "a", True),
        ({"columns": {"city": {"fill": "none"}}}, "none", True),
    ],
)
def test_a_gap_in_a_category_is_a_level_or_else_is_marked(steps_for, given, label, marked):
    cleaned = steps_for(ROWS, **given).fit_transform(ROWS)
    assert (cleaned.city.iloc[-1], "city is missing" in cleaned) == (label, marked)


def test_text_gaps_become_empty_and_dates_keep_theirs(people, steps_for):
    cleaned = steps_for(people).fit_transform(people)
    assert (cleaned.notes == "").equals(people.notes.isna())
    assert cleaned.joined.equals(people.joined)


def test_indicators_mark_gaps_sentinels_and_blanked_outliers(steps_for):
    rows = ROWS[["x"]].assign(coded=[-999.0, 1, 2, 3, 4, 5, 6], wild=[1.0, 2, 3, 4, 5, 999, 6], whole=np.arange(7.0))
    cleaned = steps_for(rows, sentinels="-999", columns={"wild": {"outliers": "gap"}}).fit_transform(rows)
    marks = {name: np.flatnonzero(cleaned[name]).tolist() for name in cleaned.columns[4:]}
    assert marks == {"x is missing": [6], "coded is missing": [0], "wild is missing": [5]}
    assert list(steps_for(rows, indicators="no").fit_transform(rows)) == list(rows)


@pytest.mark.parametrize("method", ["median", "mean", "mode", "minimum", "neighbours", "model"])
@pytest.mark.filterwarnings("error")
def test_every_fold_gives_the_same_columns_and_no_gap(steps_for, method):
    steps = steps_for(ROWS, impute=method, impute_categories=method if method in ("mode", "model") else "level")
    complete, empty = (clone(steps).fit(fold).transform(ROWS) for fold in (ROWS.head(6), ROWS.tail(1)))
    assert list(complete) == list(empty)
    assert complete.notna().all(axis=None) and empty.notna().all(axis=None)


def test_an_indicator_never_takes_the_name_of_a_column(steps_for):
    rows = ROWS.assign(**{"x is missing": 5.0})
    cleaned = steps_for(rows).fit_transform(rows)
    assert (cleaned["x is missing"].iloc[-1], cleaned["x is missing (marked)"].iloc[-1]) == (5, 1)


def test_it_serves_any_dataframe_without_settings():
    rows = pd.DataFrame({"n": pd.array([1, None, 3]), "c": pd.Categorical(["a", None, "a"]), "b": [True, False, True]})
    assert Imputer().fit_transform(rows).iloc[1].tolist() == [2.0, "(missing)", False]
