import numpy as np
import pandas as pd

from stagebook.clean import blank_sentinels
from stagebook.params.cleaning import Cleaning

ROWS = pd.DataFrame(
    {
        "Age": [-999, 0, 120, 121],
        "city": ["Unknown", "Lyon", "-999.0", "Oslo"],
        "sold": pd.to_datetime(["1900-01-01 00:00", "2024-01-01 00:00", "2024-12-31 18:00", "2025-01-01 00:00"]),
    }
).astype({"Age": float})


def gaps(steps):
    return {name: np.flatnonzero(values.isna()).tolist() for name, values in steps[0].fit_transform(ROWS).items()}


def test_sentinels_become_gaps_in_every_kind_of_column(steps_for):
    steps = steps_for(ROWS, sentinels=["-999", "unknown", "1900-01-01"])
    assert gaps(steps) == {"Age": [0], "city": [0, 2], "sold": [0]}


def test_a_range_includes_its_ends_and_all_of_the_last_day(steps_for):
    columns = {"age": {"min": "0", "max": "120"}, "SOLD": {"min": "2024-01-01", "max": "2024-12-31"}}
    assert gaps(steps_for(ROWS, columns=columns)) == {"Age": [0, 3], "city": [], "sold": [0, 3]}


def test_a_columns_own_rules_reach_no_other_column(steps_for):
    columns = {"city": {"allowed": ["LYON", "-999"]}, "age": {"sentinels": "0", "allowed": ["0", "-999", "120"]}}
    assert gaps(steps_for(ROWS, columns=columns)) == {"Age": [1, 3], "city": [0, 3], "sold": []}


def test_nothing_is_a_sentinel_unless_it_is_named(steps_for):
    pd.testing.assert_frame_equal(steps_for(ROWS)[0].fit_transform(ROWS), ROWS)


def test_the_target_loses_its_sentinels_but_not_its_values_out_of_range():
    settings = Cleaning(sentinels="-999", columns={"age": {"sentinels": "0", "max": "120"}})
    np.testing.assert_array_equal(blank_sentinels(ROWS.Age, "Age", settings), [np.nan, np.nan, 120, 121])
