import numpy as np
import pandas as pd
import pytest

from stagebook.clean import choose_columns
from stagebook.errors import InputError
from stagebook.params.cleaning import Cleaning

ROWS = pd.DataFrame(
    {
        "id": list("abcd"),
        "age": [31, np.nan, 58, np.nan],
        "fax": [np.nan, np.nan, np.nan, 7],
        "void": [-999, np.nan, -999, -999],
        "plant": "Lyon",
        "year": 2024.0,
        "leak": [0.0, 1, 0, 1],
        "y": [0.0, 1, 0, 1],
    }
)
KINDS = dict.fromkeys(ROWS, "number") | {"id": "id", "plant": "category"}


def test_each_column_that_is_left_out_has_its_reason():
    settings = Cleaning(max_missing=0.5, sentinels="-999")
    choice = choose_columns(ROWS, KINDS, "y", settings, set_aside={"leak": "ignored"})
    assert choice.used == ["age"]  # exactly at the limit
    same = "the same value in every row"
    reasons = {"id": "an identifier", "fax": "75% gaps", "void": "no values", "plant": same, "year": same}
    assert choice.dropped == reasons | {"leak": "ignored"}
    found = [(finding.code, finding.columns) for finding in choice.checks.findings]
    assert found == [("empty_column", ("void",)), ("empty_column", ("fax",)), ("constant_column", ("plant", "year"))]
    assert "75% gaps" in choice._repr_html_()


def test_one_value_among_gaps_is_not_constant_and_both_checks_pass():
    choice = choose_columns(ROWS[["age", "fax", "y"]], KINDS, "y", Cleaning())
    assert choice.used == ["age", "fax"]
    assert [(check.findings, check.skipped) for check in choice.checks.checks] == [((), "")] * 2


def test_a_column_with_no_values_goes_whatever_the_limit():
    assert "age" in choose_columns(ROWS.assign(age=np.nan), KINDS, "y", Cleaning(max_missing=1)).dropped


def test_one_row_cannot_show_that_a_column_is_constant():
    assert choose_columns(ROWS.head(1), KINDS, None, Cleaning()).checks.checks[1].skipped


def test_no_feature_left_is_an_error_that_says_where_they_went():
    with pytest.raises(InputError, match=r"“id” \(an identifier\) and “year”"):
        choose_columns(ROWS[["id", "year", "y"]], KINDS, "y", Cleaning())


def test_a_task_may_keep_what_never_varies_but_not_a_date():
    rows = pd.DataFrame({"heat": [1.0, 2.0], "errors": 0.0, "day": pd.Timestamp("2024-01-01")})
    kinds = {"heat": "number", "errors": "number", "day": "date"}
    assert choose_columns(rows, kinds, None, Cleaning(), keep_constant=True).used == ["heat", "errors"]
