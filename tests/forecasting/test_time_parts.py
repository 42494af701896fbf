import pandas as pd
import pytest
from pydantic import ValidationError

from stagebook.errors import InputError
from stagebook.forecasting.series import choose_focus, series_of
from stagebook.params.schema import Params

MONTHS = pd.date_range("2022-01", periods=24, freq="MS")
QUARTERS = pd.date_range("2018-01", periods=20, freq="QS")
WEEKS = pd.date_range("2020-09-07", periods=20, freq="7D").isocalendar()
DAYS = pd.date_range("2024-01-20", periods=43)
HOURS = pd.date_range("2024-01-01", periods=74, freq="h")
TABLES = [
    {"year": MONTHS.year, "month": MONTHS.month},
    {"b": MONTHS.strftime("%m"), "a": MONTHS.year},
    {"年份": MONTHS.strftime("%Y年"), "月份": [f"{month}月" for month in MONTHS.month]},
    {"year": MONTHS.year[:12], "name": MONTHS.strftime("%b")[:12].str.upper()},
    {"year": QUARTERS.strftime("FY%Y"), "period": [f"Q{quarter}" for quarter in QUARTERS.quarter]},
    {"year": WEEKS.year.to_numpy(), "week": WEEKS.week.to_numpy()},
    {"x": DAYS.day, "z": DAYS.month, "year": DAYS.year},
    {"date": HOURS.date, "hour": HOURS.hour + 1},
    {"time": HOURS.strftime("%H:%M"), "date": HOURS.date},
]


@pytest.mark.parametrize("parts", TABLES, ids=lambda parts: "+".join(parts))
def test_a_time_in_several_columns_goes_out_as_it_came_in(from_file, monitored, parts):
    rows = pd.DataFrame(parts).assign(y=lambda rows: rows.index * 1.5)
    timeline, model = from_file(rows[:-4], columns={"time": list(parts)}, forecasting={"horizon": 4})
    assert not any(timeline.ledger.values())
    forecast = model.forecast()
    assert forecast.columns.tolist() == [*parts, "prediction", "low", "high"]
    assert forecast[list(parts)].to_csv(index=False) == rows[-4:][list(parts)].to_csv(index=False)
    assert monitored(model, rows[-4:])[0]["actual"].tolist() == rows["y"][-4:].tolist()


def test_months_that_are_summed_to_years_say_how_to_get_months(from_file):
    months = pd.date_range("2015", periods=72, freq="MS")
    timeline, _ = from_file(
        pd.DataFrame({"year": months.year, "month": months.month, "y": 1.5}), columns={"time": "year"}
    )
    assert "set columns.time to [year, month]" in timeline.checks[0].findings[0].message


def test_columns_that_make_no_time_are_refused(from_file):
    with pytest.raises(InputError, match="do not make up a time"):
        from_file(pd.DataFrame({"month": MONTHS.month, "day": 1, "y": 1.5}), columns={"time": ["month", "day"]})


@pytest.mark.parametrize("key", ["time", "group"])
def test_only_a_forecast_takes_several_columns(key):
    given = {"data": "t.csv", "target": "y"}
    assert getattr(Params(**given, columns={key: ["a"]}).columns, key) == "a"
    with pytest.raises(ValidationError, match="only a forecast"):
        Params(**given, columns={key: ["a", "b"]})


def test_several_keys_keep_their_spelling_and_name_the_focus(from_file):
    keys = [("north", "007"), ("north", "010"), (None, "007")]
    rows = pd.DataFrame([(*key, month, 1.5) for key in keys for month in MONTHS], columns=["area", "sku", "when", "y"])
    timeline, model = from_file(rows, columns={"time": "when", "group": ["area", "sku"]}, forecasting={"horizon": 1})
    assert model.forecast()[["area", "sku"]].to_numpy().tolist() == [["(blank)", "007"], *map(list, keys[:2])]
    assert choose_focus(series_of(timeline.periods, timeline.layout), "North/010").label == "north / 010"
