import numpy as np
import pandas as pd
import pytest

from stagebook.explore.columns import read_column
from stagebook.overview.values import placeholders, respellings


def orders():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 300, 200), "D")
    return pd.DataFrame(
        {
            "order_id": [f"A{number:04}" for number in range(200)],
            "ordered": days,
            "shipped": days + pd.Timedelta(days=2),
            "city": rng.choice(["Boston", "New York"], 200),
            "age": rng.integers(18, 80, 200),
            "size": rng.normal(50, 5, 200).round(2),
        }
    )


def test_a_sound_table_passes_every_check(explored):
    checks = explored(orders()).faults()
    assert len(checks) == 11 and not any(check.findings or check.skipped for check in checks.values())


def test_each_planted_fault_is_counted_once(explored):
    rows = orders().assign(fax=None, country="US").astype({"size": object})
    rows.loc[:4, "age"], rows.loc[5, "age"], rows.loc[6, "order_id"] = -999, 180, "A0007"
    rows.loc[8, "city"], rows.loc[9, "size"], rows.loc[10, "size"] = "Bostn", 5000, "5o.x"
    rows.loc[11, "shipped"] = pd.Timestamp("2023-12-01")
    median = np.median([*rows["size"].drop(10), *rows["size"].tail(3)])
    checks = explored(pd.concat([rows, rows.tail(3)])).faults()
    assert {code: check.findings[0].message for code, check in checks.items() if code != "stuck_values"} == {
        "repeated_rows": "Equal to an earlier row in every column: 3 of 203 (1.5%).",
        "repeated_ids": "In “order_id”, 2 different rows share 1 value.",
        "sentinels": "“age” is -999 in 5 rows, apart from all its other values.",
        "unlikely_values": "“age” is outside 0 to 120 in 1 row. "
        "“shipped” is before “ordered” in 1 row, and after it in 202.",
        "label_spellings": "In 1 row, “city” has what may be another spelling of “Boston”.",
        "missing_values": "There are gaps in “size” (0.5%).",
        "empty_column": "“fax” has no value at all.",
        "constant_column": "“country” has only one value.",
        "far_out": f"“size” has 1 far-out value, out to 5,000 (median {median:.1f}).",
        "left_out": "Reading could not use 1 value of “size”.",
    }


def test_five_rows_do_not_pass_checks_that_need_more(explored):
    checks = explored(orders().head(5)).faults()
    assert checks["far_out"].skipped and checks["sentinels"].skipped


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(20, 60), 998, 999, 999], [998, 999]),
        ([*range(20, 60), -9999], [-9999]),
        ([*range(60, 140), 0, 0, 0], [0]),
        ([*range(40), -1, -1, -1], [-1]),
        ([*range(100), 99, 99], []),
        ([*range(-1, 30), 0, 0], []),
        ([*range(5, 900, 9), 0, 0, 0], []),
        ([-1, 0, 1] * 9, []),
        ([*range(49, 1000, 50)], []),
    ],
)
def test_a_code_for_missing_must_stand_apart(values, codes):
    assert placeholders(read_column(pd.Series(values), "number")) == codes


@pytest.mark.parametrize(
    "pair", ["female,male", "Iran,Iraq", "Grade II,Grade I", "A+,A-", "1.5,15", "Zambia,Gambia", "AB,A", "合格,不合格"]
)
def test_labels_that_are_only_alike_are_no_misspelling(pair):
    common, rare = pair.split(",")
    assert not list(respellings(read_column(pd.Series([common] * 50 + [rare]), "category")))


def test_a_panel_is_known_by_its_year_month_and_series(explored):
    rows = pd.MultiIndex.from_product([["tea", "rice"], [2022, 2023], range(1, 13)], names=["item", "year", "month"])
    found = explored(rows.to_frame(index=False).assign(sales=np.arange(48) * 1.5).drop([3, 30]))
    assert found.layout.sentences() == [
        "There seems to be one row per month for each “item”: 2 series, "
        "with “year” and “month” from 2022-01 to 2023-12."
    ]
    assert "no row for 2 of the 48 months" in found.faults()["absent_periods"].sentence()


@pytest.mark.parametrize("pair", ["北京,北京市", "研发部,研发", "Yes,Y", "United Kingdom,UK"])
def test_a_short_form_is_another_spelling(pair):
    common, rare = pair.split(",")
    assert list(respellings(read_column(pd.Series([common] * 50 + [rare]), "category"))) == [(common, rare)]


def test_a_mistyped_year_does_not_end_the_period_and_an_empty_month_is_told(explored):
    days = pd.Series(pd.date_range("2023", "2023-12-31").repeat(2))
    days = days[days.dt.month != 7].mask(lambda days: days.index == 9, pd.Timestamp("2051-03-01"))
    found = explored(pd.DataFrame({"date": days, "Rating (0-10)": np.where(days.index == 3, 15, days.index % 11)}))
    assert found.layout.time.ends == ["2023-01-01", "2023-12-31"] and "leaves out 1 row" in found.layout.sentences()[-1]
    checks = found.faults()
    assert "no row for the 31 days from 2023-07-01 to 2023-07-31" in checks["absent_periods"].sentence()
    assert checks["unlikely_values"].findings[0].message == (
        "“Rating (0-10)” is outside 0 to 10 in 1 row. “date” has 1 date far from its others, out to 2051-03-01."
    )


def test_the_days_of_a_month_are_no_series(explored):
    days = pd.date_range("2023-05", "2023-09-30")
    found = explored(pd.DataFrame({"Month": days.month, "Day": days.day, "wind": np.sin(range(153)).round(2)}))
    assert found.layout.sentences() == ["There is one row for each combination of “Month” and “Day” that occurs."]
    assert "absent_periods" not in found.faults()


def test_a_fault_in_one_stretch_of_a_series_is_placed(explored):
    index = pd.MultiIndex.from_product([["Hull", "York"], pd.date_range("2024", periods=100)], names=["shop", "day"])
    rows = index.to_frame(index=False).assign(takings=50.5 + np.arange(200) % 7)
    rows.loc[94:99, "takings"] *= 100
    checks = explored(rows.drop([110, 111, 112])).faults()
    assert "All are from 2024-04-04 to 2024-04-09, where “shop” is “Hull”." in checks["far_out"].sentence()
    assert "is 2024-01-11 to 2024-01-13, where “shop” is “York”." in checks["absent_periods"].sentence()


def test_a_count_that_mentions_an_entity_is_none(explored):
    rows = pd.DataFrame({"YearsAtCompany": np.arange(200) % 30, "pay": np.sin(range(200)).round(2)})
    assert explored(rows).layout.entity is None
