import numpy as np
import pandas as pd
import pytest

from stagebook.explore import check_target_copies

RNG = np.random.default_rng(0)
PRICE = RNG.lognormal(4, 0.6, 800)
GRADE = pd.Series(RNG.choice(list("abc"), 800))
COPIES = {
    "logarithm": np.log(PRICE),
    "rounded logarithm": np.log(PRICE).round(1),
    "other units": (PRICE * 0.92).round(2),
    "reciprocal": 1 / PRICE,
    "rank": pd.Series(PRICE).rank() / 800,
    "with gaps": np.where(RNG.random(800) < 0.3, np.nan, PRICE),
}


@pytest.mark.parametrize("form", COPIES)
def test_a_monotone_transform_is_a_copy(form):
    frame = pd.DataFrame({"price": PRICE, "copy": COPIES[form], "close": PRICE + RNG.normal(0, 1, 800)})
    assert check_target_copies(frame, "price").columns == ["copy"]
    assert not check_target_copies(frame, "price", trust=["copy"]).findings


def test_relabelled_classes_are_copies_and_coarser_ones_are_not():
    frame = pd.DataFrame({"grade": GRADE, "等级": GRADE.map({"a": "甲", "b": "乙", "c": "丙"}), "top": GRADE == "a"})
    found = check_target_copies(frame.assign(code=GRADE.map({"a": 7, "b": 2, "c": 4})), "grade")
    assert [finding.columns for finding in found.findings] == [("等级",), ("code",)]


def test_the_year_is_no_copy_of_a_total_that_grows_every_year():
    frame = pd.DataFrame({"year": np.arange(1950, 2020), "total": np.cumsum(PRICE[:70] * np.arange(1, 71))})
    assert not check_target_copies(frame, "total").findings


def test_repeated_rows_do_not_make_a_label_a_copy():
    frame = pd.DataFrame({"price": PRICE[:50], "item": [f"item {row}" for row in range(50)]})
    assert not check_target_copies(pd.concat([frame] * 3), "price", {"item": "category"}).findings


def test_a_handful_of_rows_cannot_be_checked():
    assert check_target_copies(pd.DataFrame({"a": PRICE[:5], "b": PRICE[:5]}), "a").skipped
