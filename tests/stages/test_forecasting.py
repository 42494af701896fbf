"""An edit to a forecast's notebooks reaches the forecast, or is refused in the notebook where it was made."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from by_hand import ByHand
from stagebook.errors import InputError

FEW = 'candidates = {"trend": fc.Trend(), "drift": fc.Drift(), "mix": fc.Combination(["trend"])}'
PICTURES = ["series", "rolling", "seasons", "rolling-plot", "classical", "stl", "stationarity", "correlogram"]
PLAIN = dict.fromkeys(PICTURES, "") | {"candidates": FEW}
DAYS = pd.date_range("2023-01-01", periods=200)


class Forecast(ByHand):
    def start_from(self, table, **forecasting):
        columns = {"time": "day", "group": "shop"} if "shop" in table else {"time": "day"}
        return self.study(table, task="forecasting", target="sales", columns=columns, forecasting=forecasting)

    def stages(self, *stages, after=None, **replace):
        for stage in stages:
            self.run(stage, after=(after or {}).get(stage), replace=PLAIN | replace, folder="forecasting")
        return self.names

    def forecast(self, after=None, **replace):
        return self.stages(1, 2, 3, 4, 5, after=after, **replace)["model"].forecast()


@pytest.fixture
def by_hand(tmp_path, monkeypatch):
    with plt.rc_context(), np.printoptions():
        yield Forecast(tmp_path, monkeypatch)
    plt.close("all")


def sales(level=100.0, seed=0):
    return pd.DataFrame({"day": DAYS, "sales": level + np.random.default_rng(seed).normal(0, 1, len(DAYS))})


def shops():
    return pd.concat([sales(100).assign(shop="north"), sales(50, 1).assign(shop="south")])


def priced():
    table = sales().assign(price=np.random.default_rng(2).choice([1.0, 2.0, 3.0], len(DAYS)))
    return table.assign(sales=table["sales"] + 20 * (table["price"] == 2))


@pytest.mark.parametrize(("stage", "cell"), [(1, "train"), (2, "open")])
def test_dropped_early_periods_stay_out_of_the_final_forecast(by_hand, stage, cell):
    table = sales()
    table.loc[:79, "sales"] += 200
    by_hand.start_from(table)
    edit = {stage: {cell: 'train = train[train["day"] >= "2023-04-01"].reset_index(drop=True)'}}
    assert by_hand.forecast(edit)["prediction"].to_numpy() == pytest.approx(100, abs=1)


def test_a_corrected_value_reaches_the_final_forecast(by_hand):
    table = sales()
    edit = {2: {"open": 'train.loc[train["day"] == "2023-01-01", "sales"] = 1'}}
    forecast = by_hand.start_from(table).forecast(edit, candidates='candidates = {"drift": fc.Drift()}')
    assert forecast["prediction"].diff().iloc[-1] == pytest.approx((table["sales"].iloc[-1] - 1) / 199)


def test_a_dropped_series_is_neither_scored_nor_forecast(by_hand):
    forecast = by_hand.start_from(shops()).forecast({2: {"open": 'train = train[train["shop"] != "south"]'}})
    assert set(forecast["shop"]) == set(by_hand.names["evaluation"].predictions()["shop"]) == {"north"}
    assert "A notebook leaves out 1 series: “south”." in by_hand.names["study"]._trace.facts["opening"]


def test_dropped_last_periods_are_missing_and_do_not_move_the_test(by_hand):
    by_hand.start_from(sales()).stages(1)
    series = by_hand.stages(2, after={2: {"open": "train = train.iloc[:-5]"}})["series"]
    assert series.sentence() == "The notebook marks 5 values as missing."
    assert by_hand.stages(3, 4, 5)["evaluation"].predictions()["day"].tolist() == list(DAYS[-14:])


@pytest.mark.parametrize(
    ("stage", "cell", "edit", "advice"),
    [
        (1, "read", 'table.frame["sales"] *= 2', "Correct values and drop periods in `train`"),
        (1, "train", 'train["sales"] = np.log(train["sales"])', "forecasting: {transform: log}"),
        (2, "open", 'train.loc[train["shop"] == "south", "sales"] *= 1000', "forecasting: {transform: log}"),
        (2, "open", 'train["payday"] = train["day"].dt.day == 25', 'rows["payday"] = rows["day"].dt.day == 25'),
        (2, "open", 'train["day"] = train["day"].shift()', "forecasting: {frequency: quarter"),
        (2, "open", 'train = train.set_index("day")', "must stay a DataFrame with the columns"),
        (2, "open", "train = train.head(0)", "fewer than two periods"),
        (2, "signs", "train = train.iloc[5:]", "Move it above that cell"),
        (2, "clean", 'def clean(rows):\n    return rows.assign(shop="one")', "says where a period belongs"),
        (3, "open", 'train["payday"] = train["day"].dt.day == 25', "def derive(rows):"),
        (3, "arima", "train = train.iloc[5:]", "Move that to 02_cleaning"),
        (3, "derive", 'def derive(rows):\n    return rows.assign(lag=rows["sales"].shift())', "That is the target"),
        (3, "derive", "def derive(rows):\n    return rows.assign(n=range(len(rows)))", "depends on the other rows"),
        (3, "derive", 'def derive(rows):\n    return rows.assign(again=rows["day"])', "cannot be a regressor"),
        (
            3,
            "derive",
            'def derive(rows):\n    return rows.assign(fair=rows["day"].dt.month.map({1: 1, 2: 0}))',
            'rows["fair"] = rows["fair"].fillna(0)',
        ),
        (3, "orders", "order = (1, 1)", "order, seasonal_order = (0, 1, 1), (0, 1, 1)"),
        (4, "compare", 'del candidates["drift"]', "Move it above that cell"),
        (4, "candidates", 'candidates["seasonal naive"] = fc.Theta()', "another label"),
        (4, "candidates", 'del candidates["trend"]', 'No member of the candidate "mix"'),
    ],
)
def test_an_edit_that_cannot_reach_the_forecast_is_refused_in_its_notebook(by_hand, stage, cell, edit, advice):
    by_hand.start_from(shops()).given(*range(1, stage), replace=PLAIN, folder="forecasting")
    with pytest.raises(InputError, match=re.escape(advice)):
        by_hand.stages(stage, after={stage: {cell: edit}})


def test_a_transform_of_mostly_zeros_is_no_correction(by_hand):
    by_hand.start_from(sales().assign(sales=9.0 * (DAYS.day == 1)))
    with pytest.raises(InputError, match="transform: log"):
        by_hand.stages(1, after={1: {"train": 'train["sales"] = np.log1p(train["sales"])'}})


def test_a_calendar_regressor_is_forecast_with_no_data_and_no_code(by_hand):
    table = sales()
    table["sales"] += 30 * (DAYS.day == 25)
    by_hand.start_from(table).forecast(derive='def derive(rows):\n    return rows.assign(pay=rows["day"].dt.day == 25)')
    model = by_hand.model()
    forecast = model.forecast().set_index("day")["prediction"]
    assert forecast[["2023-07-24", "2023-07-25"]].tolist() == pytest.approx([100, 130], abs=1.5)
    scored = model.predictor.score(pd.DataFrame({"day": pd.to_datetime(["2023-07-25"]), "sales": [130.0]}))
    assert scored["prediction"].tolist() == [forecast["2023-07-25"]]


def test_clean_and_derive_run_on_the_coming_values(by_hand):
    clean = 'def clean(rows):\n    return rows.assign(price=rows["price"].clip(upper=3))'
    derive = 'def derive(rows):\n    return rows.assign(offer=rows["price"] == 2, month=rows["day"].dt.month_name())'
    by_hand.start_from(priced(), regressors=["price"], horizon=3).stages(1, 2, 3, 4, 5, clean=clean, derive=derive)
    model = by_hand.model(trust=["cells"])
    future = pd.DataFrame({"day": pd.date_range("2023-07-20", periods=3), "price": [1, 2, 3000]})
    assert model.forecast(future)["prediction"].tolist() == pytest.approx([100, 120, 100], abs=1.5)
    assert model.predictor.outlook()["prediction"].between(101, 119).all()  # an unknown price is not "no offer"
    with pytest.raises(InputError, match="needs the coming values of “price”"):
        model.forecast()


def test_orders_and_origins_reach_the_backtest(by_hand):
    given = 'candidates = {"given": fc.Arima(**orders)}'
    edits = {3: {"orders": "order, seasonal_order = (2, 0, 0), None"}}
    origins = "origins = sb.choose_origins(study, per_series=5)"
    names = by_hand.start_from(sales()).stages(1, 2, 3, 4, after=edits, candidates=given, origins=origins)
    assert "ARIMA(2,0,0)" in names["leaderboard"]._repr_html_()
    assert names["study"].read("validation")["origin"].nunique() == 5


def test_orders_written_into_the_fit_alone_are_refused(by_hand):
    cell = "design = remedies.arima_design((1, 1, 0))\ndesign.table(ARIMA(design.differenced, order=(2, 0, 0)).fit())"
    with pytest.raises(InputError, match=re.escape("order, seasonal_order = (2, 1, 0), (0, 0, 0)")):
        by_hand.start_from(sales()).stages(1, 2, 3, arima=cell)


def test_a_candidate_defined_in_a_cell_is_delivered(by_hand):
    cell = """
import numpy as np

class Level:
    def __init__(self, level):
        self.level = level

    def forecast(self, values, seasons, horizon):
        return fc.Path.around(np.full(horizon, self.level), np.ones(horizon), values)

candidates = {"level": Level(101.5), "drift": fc.Drift()}
"""
    by_hand.start_from(sales()).forecast({4: {"compare": 'leaderboard = leaderboard.choose("level")'}}, candidates=cell)
    assert set(by_hand.model().forecast()["prediction"]) == {101.5}


def test_a_removed_candidate_is_named(by_hand):
    cell = 'candidates = {"trend": fc.Trend(), "mix": fc.Combination(["trend", "Theta"])}'
    leaderboard = by_hand.start_from(sales()).stages(1, 2, 3, 4, candidates=cell)["leaderboard"]
    assert "“mix” does without “Theta”" in leaderboard.sentence()
    with pytest.raises(InputError, match='model is "Theta", but no candidate has that label'):
        by_hand.start_from(sales(), model="Theta").stages(1, 2, 3, 4, candidates=cell)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [[3, 1, 4, 1], [0] * 40, [1, 5, 2, 8, 3, 9, 4] * 9, range(50), [0] * 30 + [7] + [0] * 30, [-2, 5, None, 1e9] * 9],
    ids=["tiny", "constant", "periodic", "line", "one event", "wild"],
)
def test_every_cell_runs_twice_without_a_warning_on_a_bare_series(by_hand, values):
    by_hand.start_from(pd.DataFrame({"day": DAYS[: len(values)], "sales": np.array(values, float)}))
    names = by_hand.run(1, 2, 3, 4, 5, replace={"candidates": FEW}, times=2, folder="forecasting")
    assert np.isfinite(names["model"].forecast()["prediction"]).all()


def test_spikes_reach_the_front_page_only_if_no_regressor_explains_them(by_hand):
    table = sales()
    table["sales"] += 60 * (DAYS.day_of_year % 37 == 25)
    by_hand.start_from(table).stages(1, 2)
    assert not by_hand.names["study"]._trace.facts["findings"]
    for column, day, codes, said in (("pay", 25, [], "matters most"), ("idle", 3, ["spikes"], "No regressor's effect")):
        derive = f'def derive(rows):\n    return rows.assign({column}=rows["day"].dt.day_of_year % 37 == {day})'
        names = by_hand.stages(3, derive=derive)
        assert [finding["code"] for finding in names["study"]._trace.facts["findings"]] == codes
        assert said in names["regressors"].sentence()


def test_a_year_and_a_month_can_be_used_in_edits_and_in_derive(by_hand):
    months = pd.date_range("2018", periods=70, freq="MS")
    table = sales()[:70].assign(year=months.year, month=months.month).drop(columns="day")
    table["sales"] += 200 * (table["year"] == 2018) + 30 * (table["month"] == 12)
    settings = {"horizon": 3, "seasons": 1}
    by_hand.study(table, task="forecasting", target="sales", columns={"time": ["year", "month"]}, forecasting=settings)
    derive = 'def derive(rows):\n    return rows.assign(december=rows["month"] == 12)'
    forecast = by_hand.forecast({2: {"open": 'train = train[train["year"] > 2018]'}}, derive=derive)
    assert forecast[["year", "month"]].to_numpy().tolist() == [[2023, 11], [2023, 12], [2024, 1]]
    assert forecast["prediction"].to_numpy() == pytest.approx([100, 130, 100], abs=2)


def test_the_test_and_the_model_follow_the_decision_to_reconcile(by_hand):
    """The shops wander apart, so Theta's forecast of the total is not the sum of its forecasts of the shops."""
    table = shops().assign(sales=lambda rows: rows["sales"] + np.sin(np.arange(400) / 9) * 20)
    cells = dict.fromkeys(["errors", "steps", "residuals", "forecast", "compare-plot"], "")
    cells |= {"candidates": 'candidates = {"Theta": fc.Theta()}', "totals": "sb.reconcile_totals(study, True)"}
    names = by_hand.start_from(table, totals=True).stages(1, 2, 3, 4, 5, **cells)
    sealed = names["evaluation"].predictions()
    for rows in (names["model"].forecast(), sealed):
        wide = rows.pivot_table("prediction", "day", "shop")
        assert wide["(all)"].to_numpy() == pytest.approx(wide["north"] + wide["south"])
    scores = names["evaluation"].by_level().to_frame()["value"]["each series"]
    errors = sealed.query("shop != '(all)'").eval("abs(actual - prediction)")
    assert scores["against_bottom_up"] != 1 and scores["mae"] == pytest.approx(errors.mean())
