import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from stagebook.errors import InputError
from stagebook.table.expressions import parse_expression

ROWS = pd.DataFrame(
    {
        "Age": [10, 20, 30, np.nan],
        "unit price": [1.0, 0.0, -4.0, 2.0],
        "city": ["Paris", "New York", None, "北京"],
        "class": ["1", "2", "3", "1"],
        "zip": ["007", "7", "07", "007"],
        "年龄": [1.0, 2.0, 3.0, 4.0],
        "Sepal.Length": [5.0, 6.0, 7.0, 8.0],
        "sold": pd.to_datetime(["2024-01-01 00:00", "2024-03-25 14:30", None, "2025-01-01 00:00"]),
    },
    index=pd.RangeIndex(1, 5, name="row"),
)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("age < 18", [1]),
        ("15 < AGE <= 30", [2, 3]),
        ("age = 20 OR age == 30", [2, 3]),
        ("age > 10 & age < 30 | city = paris", [1, 2]),
        ("age in [10, 30]", [1, 3]),
        ("age is missing", [4]),
        ("city IS NOT NULL and age is not missing", [1, 2]),
        ("`Unit Price` in (-4, 0)", [2, 3]),
        ("city = 'new york'", [2]),
        ("city in [PARIS, 北京]", [1, 4]),
        ("city in [age]", []),
        ("年龄 ＞ 2 and （city ＝ “北京”）", [4]),
        ("class = 1", [1, 4]),
        ("class >= 2", [2, 3]),
        ("zip = 007", [1, 4]),
        ("sepal.length * 2 - 2 ^ 2 > age / 2", [1]),
        ("sold >= 2024-03-25", [2, 4]),
        ("sold <= '2024-03-25'", [1, 2]),
        ("sold > 2024-03-25 12:00", [2, 4]),
        ("sold in [2024年3月25日]", [2]),
        ("sold - 2024-01-01 > 365", [4]),
        ("city = 'a = b or `c`'", []),
    ],
)
def test_conditions_read_as_people_type_them(text, rows):
    assert list(ROWS.index[parse_expression(text).evaluate(ROWS)]) == rows


@pytest.mark.parametrize("text", ["age != 10", "not age = 10", "age not in [10]", "age <> 10", "age ^ 0 * age > 10"])
def test_a_gap_never_makes_a_comparison_true(text):
    assert parse_expression(text).evaluate(ROWS).tolist() == [False, True, True, False]


def test_a_gap_in_a_label_is_not_unequal_but_the_other_side_of_or_still_counts():
    assert parse_expression("city != paris").evaluate(ROWS).tolist() == [False, True, False, True]
    assert parse_expression("city != paris or age = 30").evaluate(ROWS).tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("age / `unit price`", [10, np.nan, -7.5, np.nan]),
        ("log(`unit price`)", [0, np.nan, np.nan, np.log(2)]),
        ("-sqrt(abs(`unit price`))", [-1, 0, -2, -(2**0.5)]),
        ("9 ** 9 ** 9 ** 9 * age", [np.nan] * 4),
    ],
)
def test_formulas_give_gaps_where_they_have_no_finite_value(text, values):
    np.testing.assert_allclose(parse_expression(text).evaluate(ROWS), values)


def test_columns_are_given_as_the_table_spells_them():
    assert parse_expression("abs(AGE) > 年龄 and city = paris or age < 1").columns(ROWS.columns) == [
        "Age",
        "年龄",
        "city",
    ]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("agee > 1", 'Did you mean "Age"?'),
        ("年龄 = agee", 'Did you mean "Age"?'),
        ("unit price > 1", "backticks"),
        ("", "cannot be read"),
        ("age = 10 or 20", "whole comparisons"),
        ("city > 3", "holds labels"),
        ("age = 'old'", "a number is needed"),
        ("age > 2024-01-01", "a number is needed"),
        ("sold > 2024", "not a date"),
        ("sold > 2024-02-30", "not a date"),
        ("sold * 2 > 1", "holds dates"),
        ("1 = 1", "no column is compared"),
        ("print(age)", "not a function"),
        ("age[0] > 1", "cannot be read"),
        ("age; 1", "no meaning"),
        ("(" * 300 + "age" + ")" * 300, "nested"),
        ("age" + " + 1" * 2000, "nested"),
        ("-" * 9000 + "age", "nested"),
        ("age" + " " * 10_000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_worked_out_is_refused_with_a_hint(text, hint):
    with pytest.raises(InputError, match=re.escape(hint)):
        parse_expression(text).evaluate(ROWS)


WORDS = ["age", "city", "sold", "1", "'x'", "2024-01-01", "log", "is missing", "not", "in", "or", *"()[],=<-*/^"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=6))
def test_any_text_gives_a_column_or_an_input_error(words):
    try:
        outcome = parse_expression(" ".join(words)).evaluate(ROWS)
    except InputError as error:
        assert str(error).startswith('In "')
    else:
        assert outcome.index.equals(ROWS.index)
