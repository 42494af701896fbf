import re

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import stagebook as sb
from stagebook.display.blocks import table
from stagebook.display.figures import panel, picture
from stagebook.display.words import are_years, numbers
from stagebook.language import speaking

BUILT = [1872, *range(1950, 2009), 2207]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (BUILT, True),
        ([0] * 90 + [1991, 2004, np.nan], True),
        ([900, 1800, 2700], False),
        ([1971.4], False),
        ([], False),
    ],
)
def test_years_are_known_despite_zeros_gaps_and_slips(values, expected):
    assert are_years(np.array(values)) is expected


@pytest.mark.parametrize("language", ["en", "zh"])
def test_years_have_no_thousands_mark(language):
    rows = pd.DataFrame({"built": [*BUILT, None]})
    with speaking(language):
        described = " ".join(sb.readable(rows.describe().T).iloc[0])
        profiled = sb.profile(rows, {"built": "number"})._repr_html_()
        cleaned = sb.ledger(make_pipeline(sb.Outliers("iqr"), sb.Imputer("median")), rows)._repr_html_()
    assert ">1872<" in profiled
    assert ">1919<" in cleaned
    assert re.findall(r"\d,\d{3}", described + profiled + cleaned) == ["1,338"]  # the variance


def test_a_table_tells_years_from_counts_by_their_heading():
    shown = table(pd.DataFrame({"年份": [1999, 2001], "rows": [1999, 2001]}))
    assert re.findall(r">([\d,]+)<", shown) == ["1999", "1,999", "2001", "2,001"]


def test_large_numbers_that_stand_together_share_a_notation():
    assert numbers([914, 8.018e11, 1.76e13]) == ["914", "8.02e+11", "1.76e+13"]
    with speaking("zh"):
        assert numbers([914, 8.018e11, 1.76e13]) == ["914", "8018亿", "17.6万亿"]
        assert numbers([8.018e11, 1.76e17]) == ["8.02e+11", "1.76e+17"]


@pytest.mark.parametrize(
    ("language", "width", "expected"),
    [
        ("zh", 6, "0 0.2亿 0.4亿 0.6亿 0.8亿 1亿 1.2亿"),
        ("zh", 2.2, "0 0.4亿 0.8亿 1.2亿"),
        ("en", 2.2, "0 40M 80M 120M"),
    ],
)
def test_ticks_of_amounts_are_short_and_stay_apart(language, width, expected):
    ax = panel("amounts", (width, 2))
    ax.set(xlim=(0, 1.2e8), xticks=np.arange(7) * 2e7)
    with speaking(language):
        picture(ax.figure)
        assert [word for label in ax.get_xticklabels() if (word := label.get_text())] == expected.split()
