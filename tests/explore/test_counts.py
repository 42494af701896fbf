import numpy as np
import pandas as pd
import pytest

from stagebook.explore import check_classes, check_row_count


def test_rare_classes_are_named_with_the_rule():
    rare, imbalance = check_classes(pd.Series(["a"] * 50 + ["b"] * 10 + ["c"] * 9 + ["only one", None], name="y"))
    assert rare.findings[0].message == (
        "2 classes have fewer than 10 training rows: “only one” (1 row) and “c” (9 rows). All classes stay."
    )
    assert imbalance.findings[0].message == "“a” has 50 times the rows of “only one” (50 against 1)."


@pytest.mark.parametrize(("largest", "fires"), [(99, False), (100, True)])
def test_imbalance_starts_at_ten_to_one(largest, fires):
    checks = check_classes(pd.Series(["a"] * largest + ["b"] * 10))
    assert [bool(check.findings) for check in checks] == [False, fires]


def test_one_class_cannot_be_checked():
    assert all(check.skipped for check in check_classes(pd.Series(["a"] * 20)))


@pytest.mark.parametrize(("shape", "fires"), [((99, 2), True), ((100, 20), False), ((100, 21), True)])
def test_rows_are_few_outright_or_for_the_columns(shape, fires):
    assert bool(check_row_count(pd.DataFrame(np.zeros(shape))).findings) == fires
