import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc

DAYS = pd.date_range("2024-01-01", periods=70)
DAILY = {
    "columns": {"time": "when", "group": "shop"},
    "forecasting": {"frequency": "day", "combine": "sum", "horizon": 14},
}


@pytest.fixture
def sales():
    """A line per sale, of which many are equal. The small shop sells nothing after the eighth week."""
    rng = np.random.default_rng(0)
    counts = {
        "big": rng.poisson(30, 70),
        "other": rng.poisson(30, 70),
        "small": (np.arange(70) % 9 == 0) & (DAYS[56] > DAYS),
    }
    rows = pd.concat(
        pd.DataFrame({"when": DAYS.repeat(n.astype(int)), "shop": shop, "y": 1}) for shop, n in counts.items()
    )
    return rows[rows["when"] < DAYS[56]], rows[rows["when"] >= DAYS[56]]


def test_equal_sales_all_count_and_periods_with_no_row_are_zero_as_far_as_the_rows_reach(from_file, monitored, sales):
    _, model = from_file(sales[0], fc.Naive(), **DAILY)
    new = sales[1][(sales[1]["when"] < DAYS[66]) & (sales[1]["when"] != DAYS[60])]
    scored, remark = monitored(model, new)
    assert (len(scored), scored["actual"].sum()) == (30, len(new))
    assert "gives 12 of the values" in remark


def test_a_shop_or_a_week_that_was_not_exported_is_not_scored_as_zero(from_file, monitored, sales):
    _, model = from_file(sales[0], fc.Naive(), **DAILY)
    scored, remark = monitored(model, sales[1][(sales[1]["shop"] == "big") & (sales[1]["when"] >= DAYS[63])])
    assert scored.groupby("shop").size().to_dict() == {"big": 7, "small": 7}
    assert "start with 2024-03-04" in remark
    assert "no row for “other”" in remark


def test_rows_from_before_the_forecast_score_nothing(from_file, monitored, sales):
    _, model = from_file(sales[0], fc.Naive(), **DAILY)
    assert monitored(model, sales[0])[0].empty
    assert model.predictor.score(sales[1][:0]).empty


def test_an_unfinished_month_and_what_cleaning_drops_are_left_out(from_file, monitored):
    days = pd.date_range("2023-01-01", "2023-08-20")
    rows = pd.DataFrame(
        {"when": days, "y": np.where(days.day == 5, 999, 1), "state": np.where(days.day == 6, "void", "paid")}
    )
    cleaning = {"drop_rows": ["state == void"], "sentinels": [999]}
    settings = {"frequency": "month", "combine": "sum", "horizon": 2}
    _, model = from_file(rows[days < "2023-07"], columns={"time": "when"}, forecasting=settings, cleaning=cleaning)
    scored, remark = monitored(model, rows[days >= "2023-07"])
    assert scored["actual"].tolist() == [29]
    assert "only part of 2023-08" in remark
    assert monitored(model, pd.DataFrame({"when": ["2023-07", "2023-08"], "y": 29, "state": "paid"}))[0][
        "step"
    ].tolist() == [1, 2]


def test_rows_are_told_apart_by_the_columns_that_the_study_told_them_apart_by(from_file, monitored):
    rows = pd.DataFrame({"when": DAYS.repeat(3), "order": np.tile(["a", "b", "b"], 70), "y": 1})
    _, model = from_file(rows[:-3], columns={"time": "when"}, cleaning={"duplicates": "merge_equal"})
    assert monitored(model, rows[-3:])[0]["actual"].tolist() == [2]
