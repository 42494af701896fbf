import numpy as np
import pandas as pd

from stagebook.explore import check_collinear


def noise(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")


def test_close_columns_make_one_finding():
    frame = noise(200, 4).eval("feet = x0 * 3.28").eval("inches = x0 * 39 + x1")
    assert [finding.columns for finding in check_collinear(frame).findings] == [("x0", "feet", "inches")]


def test_a_total_is_named_with_its_parts_despite_gaps():
    frame = noise(300, 12).eval("total = x1 + 2 * x4 + x7")
    frame.loc[:40, "x4"] = np.nan
    (finding,) = check_collinear(frame).findings
    assert finding.message == "“total” is nearly a weighted sum of “x1”, “x7” and “x4”."


def test_many_groups_are_gathered_into_few_findings():
    frame = noise(100, 10)
    found = check_collinear(frame.join((frame * 2).add_suffix(" twice")))
    assert (len(found.findings), len(found.columns)) == (3, 20)


def test_more_columns_than_rows_are_not_collinear_by_that_alone():
    assert repr(check_collinear(noise(40, 100))) == "Collinear columns: none found."


def test_one_column_cannot_be_checked():
    assert check_collinear(noise(100, 1)).skipped
