import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import stagebook as sb
from stagebook import forecasting as fc
from stagebook.errors import InputError
from stagebook.forecasting.estimation.effects import fit_effects
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.series import series_of
from stagebook.runner.differences import file_difference
from stagebook.table import Reading
from stagebook.table.reading import Spelling

REGRESSORS = {"price": [], "sale": ["(blank)", "yes"]}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    price, sale = rng.uniform(5, 10, 105), rng.random(105) < 0.2
    sales = 100 - 4 * price + 20 * sale + rng.normal(0, 0.5, 105)
    return pd.DataFrame(
        {"when": pd.date_range("2024", periods=105), "y": sales, "price": price, "sale": np.where(sale, "yes", None)}
    )


@pytest.fixture(scope="module")
def deliver(timeline_of, recipe):
    def deliver(rows):
        timeline = timeline_of(rows, REGRESSORS, horizon=5)
        return refit_forecaster(
            series_of(timeline.periods, timeline.layout), recipe, planned=timeline.planned, jobs=1
        ).predictor

    return deliver


def test_a_saved_model_follows_the_regressors_coming_values(table, deliver, tmp_path):
    reading = Reading(
        {"when": Spelling("date"), "price": Spelling("number"), "sale": Spelling("category", labels=("yes",))}
    )
    sb.Model(deliver(table[:100]), reading, features=["when", "price", "sale"]).save(tmp_path / "model.skops")
    model = sb.load_model(tmp_path / "model.skops")
    forecast = model.answer(table[100:].drop(columns="y")[::-1])
    assert forecast.columns.tolist() == ["when", "prediction", "low", "high"]
    assert forecast["prediction"].to_numpy() == pytest.approx(table["y"][100:], abs=2)


def test_verification_compares_forecasts_whose_regressors_are_not_yet_known(table, deliver, tmp_path):
    reading = Reading({"when": Spelling("date"), "price": Spelling("number"), "sale": Spelling("category")})
    for run, rise in (("kept", 0), ("fresh", 1)):
        (tmp_path / run).mkdir()
        model = sb.Model(deliver(table[:100].assign(y=table["y"] + rise)), reading, ["when", "price", "sale"])
        model.save(tmp_path / run / "model.skops")
    assert "differs in 5 predictions" in file_difference(tmp_path / "kept", tmp_path / "fresh", "model.skops")


def test_coming_values_may_stand_in_the_table_itself(table, deliver):
    forecast = deliver(table.assign(y=table["y"][:100])).answer()
    pd.testing.assert_frame_equal(forecast, deliver(table[:100]).answer(table[100:]))


def test_missing_or_unknown_coming_values_are_refused_with_what_to_supply(table, deliver):
    predictor = deliver(table[:100])
    with pytest.raises(
        InputError, match="columns when, price and sale, and a row for each day from 2024-04-10 to 2024-04-14"
    ):
        predictor.answer()
    with pytest.raises(InputError, match="1 day, first 2024-04-14"):
        predictor.answer(table[100:104])
    with pytest.raises(InputError, match="“maybe”"):
        predictor.answer(table[100:].assign(sale="maybe"))


def test_an_unrelated_wandering_regressor_has_no_effect(noise):
    effects = [
        fit_effects(noise(200, seed).cumsum() - 50, noise((200, 1), seed + 50).cumsum(0), ()).linear
        for seed in range(10)
    ]
    assert np.abs(effects).max() < 0.25


@pytest.mark.filterwarnings("error")
def test_an_effect_is_found_beside_two_seasons_without_a_warning(noise):
    heat = noise((400, 1), 1)
    values = 3 * heat[:, 0] + 10 * np.sin(np.arange(400) * np.pi / 12) + noise(400)
    assert fit_effects(values, heat, (24, 168)).linear == pytest.approx([3], abs=0.2)


def test_periods_that_have_passed_are_scored_in_each_series_own_unit(as_series):
    series = as_series({"a": [1, 3, 5, 7], "b": [40, 30, 20, 10]}, horizon=2)
    predictor = refit_forecaster(series, {"naive": fc.Naive()}, jobs=1).predictor
    when = pd.to_datetime(["2024-02-01", "2024-01-01", "2024-03-01", "2024-01-01"])
    scored = predictor.score(pd.DataFrame({"when": when, "shop": ["a", "b", "a", "new"], "y": [11.0, 5, 1, 1]}))
    assert scored[["shop", "actual", "prediction", "step", "scaled_error"]].to_numpy().tolist() == [
        ["a", 11, 7, 2, 2],
        ["b", 5, 10, 1, 0.5],
    ]


def loaded_by(program):
    """The packages that a new process holds after running this."""
    report = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    return set(subprocess.check_output([sys.executable, "-c", f"{program}; {report}"], text=True).split())


def test_predicting_loads_nothing_that_fits_or_draws(as_series, tmp_path):
    predictor = refit_forecaster(as_series([1, 3, 5, 7], horizon=2), {"naive": fc.Naive()}, jobs=1).predictor
    path = tmp_path / "model.skops"
    sb.Model(predictor, Reading({"when": Spelling("date")}), features=[]).save(path)
    loaded = loaded_by(f"import stagebook as sb; assert len(sb.load_model({str(path)!r}).forecast()) == 2")
    assert not loaded & {"matplotlib", "statsmodels"}


def test_the_task_is_declared_without_pandas():
    assert not loaded_by("import stagebook.forecasting.task") & {"pandas", "sklearn"}
