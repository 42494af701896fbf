import numpy as np
import pandas as pd
import pytest

from stagebook.clean import select_rows, select_test_rows
from stagebook.errors import InputError
from stagebook.params.cleaning import Cleaning

KINDS = {"id": "id", "age": "number", "pay": "number", "void": "number", "y": "number"}
ROWS = pd.DataFrame(
    {"id": [f"c{n}" for n in range(1, 21)], "age": np.arange(1.0, 21), "pay": 5.0, "void": np.nan, "y": 1.0},
    index=pd.RangeIndex(1, 21, name="row"),
)
ROWS.loc[10, ["age", "pay"]] = [-999, np.nan]
ROWS.loc[11, "pay"] = np.nan
ROWS.loc[20, "y"] = 500
ALONE = pd.Series(range(20), ROWS.index)


def left_out(select, groups=ALONE, **given):
    choice = select(ROWS, KINDS, "y", Cleaning(**given), groups=groups)
    pd.testing.assert_frame_equal(choice.rows, ROWS.loc[choice.rows.index])
    assert choice.removed == len(ROWS) - len(choice.rows)
    return ROWS.index.difference(choice.rows.index).tolist()


@pytest.mark.parametrize(
    ("given", "from_training", "from_test"),
    [
        ({}, [], []),
        ({"drop_rows": "age < 3", "sentinels": "-999"}, [1, 2], [1, 2]),
        ({"drop_rows": ["age = 1", "Y > 100"]}, [1, 20], [1]),
        ({"max_missing_in_row": "0.5", "sentinels": "-999"}, [10], []),
        ({"columns": {"y": {"max": "100"}}}, [20], []),
        ({"outliers": "gap", "columns": {"age": {"min": "0"}}}, [], []),
    ],
)
def test_test_rows_go_only_for_being_outside_the_population(given, from_training, from_test):
    assert left_out(select_rows, **given) == from_training
    assert left_out(select_test_rows, **given) == from_test


@pytest.mark.parametrize("select", [select_rows, select_test_rows])
def test_on_request_a_group_with_the_same_target_is_merged_into_the_first_that_stays(select):
    groups = ALONE.mask(ALONE.index.isin([1, 2, 3, 20]), 0).iloc[::-1]
    assert left_out(select, groups, duplicates="merge_equal") == [2, 3]
    assert left_out(select, groups, duplicates="merge_equal", drop_rows="id = c1") == [1, 3]
    assert left_out(select, groups) == left_out(select, groups, duplicates="keep") == []


@pytest.mark.parametrize("select", [select_rows, select_test_rows])
def test_only_a_row_that_repeats_even_its_identifier_is_dropped(select):
    rows = pd.concat([ROWS, ROWS.head(1), ROWS.head(1).assign(id="c21")], ignore_index=True)
    groups = pd.Series([*range(20), 0, 0])
    assert select(rows, KINDS, "y", Cleaning(), groups=groups).rows.index.tolist() == [*range(20), 21]
    assert not select(rows, KINDS, "y", Cleaning(duplicates="keep"), groups=groups).removed


def test_a_row_is_counted_once_and_identifiers_are_not_shown():
    choice = select_rows(ROWS, KINDS, "y", Cleaning(drop_rows=["0 < age < 3", "id in [c2, c17]"]), groups=ALONE)
    assert choice.to_frame().rows.tolist() == [2, 1]
    assert repr(choice) == "Leaving out 3 of the 20 training rows (15%) keeps 17."
    assert "0 &lt; age &lt; 3" in choice._repr_html_() and "c17" not in choice._repr_html_()


@pytest.mark.parametrize(
    ("select", "given", "message"),
    [
        (select_rows, {"drop_rows": "age < 12"}, "leaves 9 of 20 training rows.*cleaning.drop_rows removes 11"),
        (select_test_rows, {"drop_rows": "age < 99"}, "leaves 0 of 20 test rows.*cleaning.drop_rows"),
        (select_rows, {"drop_rows": "agee < 3"}, 'cleaning.drop_rows: .*Did you mean "age"'),
        (select_rows, {"drop_rows": "age"}, "not true or false"),
        (select_rows, {"columns": {"y": {"outliers": "clip"}}}, "is the target"),
    ],
)
def test_a_setting_that_cannot_work_is_named(select, given, message):
    with pytest.raises(InputError, match=message):
        left_out(select, **given)
