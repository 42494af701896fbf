import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from stagebook import forecasting as fc
from stagebook.deploy.predict import predict_file
from stagebook.deploy.serving import WARNINGS, make_app
from stagebook.errors import InputError
from stagebook.params.source import Source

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
    assert scored.groupby("shop").size().to_dict() == {"big": 7}
    assert "start with 2024-03-04" in remark
    assert "no row for “other” and “small”" in remark


def test_an_item_with_no_row_sold_nothing_but_a_whole_shop_was_not_exported(from_file, monitored):
    rows = pd.MultiIndex.from_product([DAYS[:12], list("abc"), list("xyz")], names=["when", "shop", "item"])
    rows = rows.to_frame(index=False).assign(y=50 + np.arange(108) % 4)
    columns, settings = {"time": "when", "group": ["shop", "item"]}, {"horizon": 2, "gaps": "zero"}
    _, model = from_file(rows[:90], fc.Naive(), columns=columns, forecasting=settings)
    scored, remark = monitored(model, rows[90:].query("shop != 'c' and (shop != 'a' or item != 'x')"))
    assert (len(scored), set(scored["shop"]), scored["actual"].tolist()[:2]) == (12, {"a", "b"}, [0, 0])
    assert "no row at all for “a / x”" in remark
    rows = rows[90:].query("shop != 'b' or item != 'y'")
    assert model.predictor.beside_actuals(rows)._largest_misses().index[0] == "b / y"


def test_forecast_periods_with_no_row_are_named_or_if_closed_are_zero(from_file, monitored):
    rows = pd.DataFrame({"when": DAYS, "y": 50 + np.arange(70) % 4})
    _, model = from_file(rows[:56], columns={"time": "when"}, forecasting={"horizon": 14})
    remark = monitored(model, rows[56:].drop([58, 59, 60, 65]))[1]
    assert "4 days of the forecast with no value: 2024-02-28 to 2024-03-01 and 2024-03-06." in remark
    layout = replace(model.predictor.layout, closures=(int(model.predictor.starts[0]),))
    closed = replace(model, predictor=replace(model.predictor, layout=layout))
    assert monitored(closed, rows[57:59])[0]["actual"].tolist() == [0, 51, 52]


def test_a_plan_in_another_unit_is_counted_and_one_that_contradicts_itself_is_refused(from_file, tmp_path):
    rows = pd.DataFrame({"when": DAYS, "price": 2 + np.arange(70) % 3 / 2, "y": 50 + np.arange(70) % 4})
    settings = {"columns": {"time": "when"}, "forecasting": {"horizon": 2, "regressors": ["price"]}}
    _, model = from_file(rows[:68], **settings)
    plan = rows[68:].drop(columns="y")
    plan.assign(price=[250, 2.5]).to_csv(tmp_path / "plan.csv", index=False)
    tally = predict_file(model, Source.of(str(tmp_path / "plan.csv")), tmp_path / "out.csv")
    assert tally.lines() == ["Numbers far outside the training range: 1 in “price”."]
    with TestClient(make_app(model), base_url="http://localhost") as client:
        reply = client.post("/predict", json=pd.read_csv(tmp_path / "plan.csv").to_dict("records"))
    assert json.loads(reply.headers[WARNINGS]) == tally.lines()
    assert model.forecast(pd.concat([plan, plan])).equals(model.forecast(plan))
    conflicting = pd.concat([plan, plan[1:].assign(price=9)])
    with pytest.raises(InputError, match="disagree in 1 day, first 2024-03-10"):
        model.forecast(conflicting)
    with pytest.raises(InputError, match="disagree in 1 day"):
        from_file(pd.concat([rows[:68], conflicting]), **settings)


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
