import base64

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stagebook.anomaly.criteria import Quota
from stagebook.anomaly.flags import explain_flags
from stagebook.anomaly.picture import flags_picture
from stagebook.anomaly.predictor import Flagger
from stagebook.display.figures import panel as axes
from stagebook.estimators.detectors.panel import Panel
from stagebook.language import speaking
from unlabelled import frame, parcels, preparation_for, quick_detectors


def flags_of(rows, budget, texts=()):
    panel = Panel(preparation_for(rows, texts=texts), quick_detectors(), texts=texts).fit(rows)
    scores = pd.Series(panel.scores(rows), rows.index)
    return explain_flags(Flagger(panel, Quota(budget / len(rows), True).cut(scores.to_numpy())), rows, scores)


def test_each_fault_is_laid_to_its_column_with_what_would_have_been_usual():
    rows = parcels().assign(fee=lambda rows: (rows["weight"] / 2 + np.sin(rows.index)).round(1))
    light = rows.index[rows["weight"] < 15][:3]
    truth = 3 * rows.loc[light[0], "weight"]
    rows.loc[light[0], "price"], rows.loc[light[1], "by"], rows.loc[light[2], "distance"] = 140, "卡车", 9e6
    flags = flags_of(rows, 3)
    price, by, distance = (flags.reasons[row][0] for row in light)
    low, high = map(float, price.usual.split(" to "))
    assert (price.attribute.column, price.value) == ("price", "140")
    assert truth - 9 < low < truth < high < truth + 9
    assert by.sentence() == "by is “卡车”; “bike” would be usual."
    assert (distance.attribute.column, distance.value) == ("distance", "9,000,000")
    assert flags.to_frame()["score"].is_monotonic_decreasing
    assert flags.blamed.to_dict() == {"by": 1, "distance": 1, "price": 1}
    assert len(flags.plot(axes("columns")).patches) == 3


def test_two_faults_in_one_row_are_both_named():
    rows = parcels()
    rows.loc[5, ["distance", "by"]] = 3000, "<script>"
    flags = flags_of(rows, 4)
    assert {reason.attribute.column for reason in flags.reasons[5]} == {"distance", "by"}
    assert "&lt;script&gt;" in flags._repr_html_()


def test_the_page_never_holds_a_text_or_a_whole_row_but_the_private_list_has_the_value():
    noted = parcels(100).assign(note=["a secret note"] * 99 + ["a secret " * 40])
    page = flags_of(noted, 1, ["note"])._repr_html_()
    assert "note (length) is 360" in page
    assert "secret" not in page
    single = flags_of(frame(np.append(np.arange(99), 4321)[:, None]), 1)
    assert "4321" not in single._repr_html_()
    assert single.why(100)[0].startswith("x0 is too high")
    assert single.to_frame().loc[100, "value_1"] == "4321"


def test_no_flag_is_said_plainly():
    flags = flags_of(pd.DataFrame({"a": ["x"] * 45 + ["y"] * 5}), 1)
    assert flags.sentence().startswith("No row is flagged")
    assert flags.to_frame().empty


def test_among_unrelated_columns_the_usual_range_is_the_columns_own_middle_90_percent():
    flags = flags_of(frame(np.random.default_rng(0).normal(50, 5, (600, 4)).round(2)), 6)
    reasons = [reason for found in flags.reasons.values() for reason in found]
    ranges = np.array([reason.usual.split(" to ") for reason in reasons], float)
    assert len(reasons) >= 6 and np.abs(ranges - stats.norm.interval(0.9, 50, 5)).max() < 2
    assert min(abs(float(reason.value) - 50) for reason in reasons) > 1.75 * 5


def test_along_a_curve_the_usual_range_is_that_of_the_rows_nearby():
    rng = np.random.default_rng(0)
    x = np.append(0, rng.uniform(-3, 3, 599))
    rows = frame(np.column_stack([x, np.append(14, x[1:] ** 2 + rng.normal(0, 0.3, 599))]).round(2))
    reason = flags_of(rows, 1).reasons[1][0]
    assert reason.attribute.column == "x1"
    assert list(map(float, reason.usual.split(" to "))) == pytest.approx([-0.5, 0.5], abs=0.5)  # all rows: 0 to 8


def test_the_front_picture_names_the_strangest_row_and_its_column_but_no_value():
    rows = parcels()
    rows.loc[5, "distance"] = 987_654
    html = flags_picture(flags_of(rows, 1))["html"]
    svg = base64.b64decode(html.split("base64,")[1].split('"')[0]).decode()
    assert "The strangest: row 5." in html and ">distance<" in svg and "987,654" not in svg
    assert flags_picture(flags_of(pd.DataFrame({"a": ["x"] * 45 + ["y"] * 5}), 1)) is None


def test_in_chinese_the_list_words_a_weekday_and_a_usual_range_is_in_myriads():
    rows = pd.DataFrame({"金额": np.linspace(2e5, 4e5, 100).round(), "日期": pd.bdate_range("2025-01-06", periods=100)})
    rows["金额"] = np.random.default_rng(0).permutation(rows["金额"])
    rows.loc[3, "金额"], rows.loc[50, "日期"] = 123_456_789, pd.Timestamp("2025-03-16")
    with speaking("zh"):
        listed = flags_of(rows, 2).to_frame()
    assert listed.loc[3, "value_1"] == "123456789" and listed.loc[3, "usual_1"].count("万") == 2
    assert listed.loc[50, ["column_1", "value_1"]].tolist() == ["日期（星期）", "星期日"]
    assert listed["stands_out"].isna().all()
