import numpy as np
import pandas as pd
import pytest

from stagebook.clean import Mender
from stagebook.clustering.wild import find_wild_rows, wild_values
from unlabelled import blobs, frame, preparation_for


@pytest.mark.parametrize(
    ("rows", "far"),
    [
        (60, [900]),
        (60, [-50, 40, 41, 900, 1e15]),
        (5000, np.geomspace(50, 1e4, 150)),
        (5000, [999] * 100),
    ],
    ids=["one", "on both sides", "scattered", "a code"],
)
def test_values_beyond_a_wide_gap_are_wild(rows, far):
    values = np.concatenate([far, np.random.default_rng(0).normal(size=rows), [np.nan]])
    assert np.flatnonzero(wild_values(values)).tolist() == list(range(len(far)))


def test_a_far_group_a_long_tail_and_a_rare_flag_are_not():
    rng = np.random.default_rng(0)
    far_group = rng.normal(size=1000) + 100 * (np.arange(1000) < 30)
    for values in (far_group, rng.exponential(size=1000), (np.arange(1000) < 3) * 50.0):
        assert not wild_values(values).any()


def test_wild_rows_are_named_by_column_unless_cleaning_blanks_the_value():
    rows = blobs()[0].assign(day=pd.date_range("2024-01-01", periods=180))
    rows.loc[1, "x0"], rows.loc[2, "day"] = 900, pd.Timestamp("1900-01-01")
    wild = find_wild_rows(preparation_for(rows), rows)
    assert (np.flatnonzero(wild.marks).tolist(), wild.check()[0].columns) == ([0, 1], ["x0", "day"])
    blanking = preparation_for(rows, mend=Mender(columns={"x0": {"max": 50}}))
    assert find_wild_rows(blanking, rows).sentence().startswith("1 row lies far beyond all others in “day”.")


def test_among_many_columns_a_value_must_lie_further_out():
    rows = frame(np.random.default_rng(0).normal(size=(100, 200)))
    rows.loc[1, "x0"], rows.loc[2, "x1"] = 9, 900
    assert np.flatnonzero(find_wild_rows(preparation_for(rows), rows).marks).tolist() == [1]
    assert find_wild_rows(preparation_for(rows[["x0"]]), rows[["x0"]]).marks[0]
