import numpy as np
import pandas as pd
import pytest

import stagebook as sb
from stagebook.explore.columns import read_column
from stagebook.language import speaking

INCOME, SPENDING = (
    f"申请人家庭过去十二个月平均{what}合计（人民币元，税后口径，含全部家庭成员）" for what in ("收入", "支出")
)


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    income = rng.lognormal(12, 0.5, 200)
    return pd.DataFrame(
        {INCOME: income, SPENDING: income * rng.uniform(0.4, 0.9, 200), "lat": np.linspace(42.01, 42.04, 200)}
    )


def test_describe_has_chinese_headers_myriads_and_the_digits_that_differ():
    described = (
        pd.DataFrame({"lat": [42.01, 42.02, 42.03], "pay": [1e5, 2e5, 3e5], "year": [2007, 2008, 2009]}).describe().T
    )
    with speaking("zh"):
        shown = sb.readable(described)
    assert shown[["非空值数", "最小值", "最大值"]].to_numpy().tolist() == [
        ["3", "42.010", "42.030"],
        ["3", "10万", "30万"],
        ["3", "2007", "2009"],
    ]


def test_latitudes_keep_the_digits_that_tell_them_apart(rows):
    assert read_column(rows["lat"], "number").banded(3).labels[:2] == ("42.010 to 42.020", "42.020 to 42.030")
    tables = sb.profile(rows[["lat"]]).evidence()[-1]
    assert ">42.010<" in tables and ">42.0<" not in tables


def test_names_that_are_alike_differ_on_the_map_which_fits_a_phone(rows):
    wide = rows.join(pd.DataFrame(np.random.default_rng(1).normal(size=(200, 30))).add_prefix("问卷中的一道题目"))
    with speaking("zh"):
        ax = sb.relate_pairs(wide).plot()
    labels = [text.get_text().replace("\n", "") for text in ax.texts[-16:]]
    assert len(set(labels)) == 16 and any("收入" in one for one in labels) and any("支出" in one for one in labels)
    assert min(text.get_fontsize() for text in ax.texts) * 390 / (72 * ax.figure.get_figwidth()) >= 8


def test_a_frame_keeps_its_keys_while_its_table_is_chinese(rows):
    with speaking("zh"):
        gaps = sb.find_gaps(rows.assign(lat=rows["lat"].mask(rows[INCOME] > rows[INCOME].median())))
        assert gaps.to_frame().loc["lat", "verdict"] == "not completely at random"
        assert "<td>不是完全随机缺失</td>" in gaps.evidence()[-1] and "verdict" not in gaps.evidence()[-1]
