"""Totals add up, have intervals of their own, and are reconciled only for a gain."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import stagebook as sb
from stagebook import forecasting as fc
from stagebook.display.aliases import Aliases, use_aliases
from stagebook.errors import InputError
from stagebook.forecasting.columns import ALL, JOINT, SeriesColumns
from stagebook.forecasting.evaluation.backtesting import backtest, sealed_windows
from stagebook.forecasting.evaluation.levels import ScoresByLevel, direct_forecasts
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.evaluation.reconciliation import Reconciliation, try_reconciliation
from stagebook.forecasting.preparation.timeline import make_timeline
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.series import series_of
from stagebook.forecasting.settings import Forecasting
from stagebook.forecasting.totals import hierarchy
from stagebook.forecasting.totals.direct import TotalsPlan, forecast_directly
from stagebook.forecasting.totals.hierarchy import find_hierarchy
from stagebook.forecasting.totals.summing import Totals
from stagebook.forecasting.traits import Traits
from stagebook.table import Reading
from stagebook.table.reading import Spelling

KEYS = ["region", "item"]
NAIVE, TREND = {"naive": fc.Naive()}, {"trend": fc.Trend()}


def table_of(lines):
    """Two regions, which share their items."""
    months = pd.date_range("2020", periods=lines.shape[1], freq="MS")
    return pd.concat(
        pd.DataFrame({"when": months, "region": "NS"[at % 2], "item": f"i{at // 2:02}", "y": line.astype(float)})
        for at, line in enumerate(lines)
    ).reset_index(drop=True)


def series_in(table, **settings):
    columns = SeriesColumns("when", "y", tuple(KEYS), {"price": []} if "price" in table else {})
    timeline = make_timeline(table, columns, Forecasting(**{"horizon": 3, "seasons": [1]} | settings))
    return series_of(timeline.periods, timeline.layout)


def totals_of(*keys):
    columns = SeriesColumns("when", "y", tuple("abc"[: len(keys[0])]))
    return [
        name.replace(JOINT, "").replace(ALL, "*")
        for name in find_hierarchy(columns, list(map(JOINT.join, keys))).totals
    ]


def assert_adds_up(rows, column="prediction"):
    is_total = rows[KEYS].eq(ALL).any(axis="columns")
    parts, totals = rows[~is_total], rows[is_total]
    parts = parts[parts["when"] >= totals["when"].min()]
    copies = [parts.assign(**dict.fromkeys(summed, ALL)) for summed in (["region"], ["item"], KEYS)]
    sums = pd.concat(copies).groupby([*KEYS, "when"])[column].sum()
    pd.testing.assert_series_equal(totals.set_index([*KEYS, "when"])[column].sort_index(), sums, rtol=1e-12)


@pytest.fixture(scope="module")
def ragged():
    """With a falling series, a late start, a recent and an early end, a missing value and a price."""
    rng = np.random.default_rng(0)
    prices = rng.uniform(4, 6, (8, 30))
    lines = 80 - 8 * prices + rng.normal(0, 1, (8, 30))
    lines[0] = np.linspace(60, 1, 30) + rng.uniform(0, 1, 30)
    lines[1, :26] = lines[2, -1:] = lines[6:, -9:] = lines[3, [9, 28]] = np.nan
    return table_of(lines).assign(price=prices.ravel()).dropna()


def test_crossed_keys_give_every_level_and_nested_keys_no_duplicate():
    assert totals_of("Nx", "Ny", "Nz", "Sx") == ["**", "N*", "S*", "*x", "*y", "*z"]
    assert totals_of("Nx", "Ny", "Sz") == ["**", "N*", "S*"]
    assert totals_of("1x", "2y") == ["**"], "a code and its name"
    assert totals_of("x", "y") == ["*"]
    by_state_store_and_item = totals_of("Nx1", "Nx2", "Ny1", "Sz1")
    assert "Nx*" in by_state_store_and_item and "*x*" not in by_state_store_and_item


def test_a_real_key_all_and_too_many_totals_are_refused(monkeypatch):
    with pytest.raises(InputError, match=r"“b” has the value “\(all\)”"):
        totals_of(["N", ALL], ["N", "x"])
    monkeypatch.setattr(hierarchy, "MOST_TOTALS", 4)
    with pytest.raises(InputError, match="asks for 5 totals"):
        totals_of("Nx", "Ny", "Sx")


@pytest.mark.parametrize("is_reconciled", [False, True])
def test_a_saved_models_totals_add_up_at_any_price(ragged, is_reconciled, tmp_path):
    outlook = refit_forecaster(series_in(ragged), TREND, levels=[0.9], plan=TotalsPlan(9, is_reconciled), jobs=1)
    reading = Reading({"when": Spelling("date"), "price": Spelling("number")} | dict.fromkeys(KEYS, Spelling("id")))
    sb.Model(outlook.predictor, reading, ["when", *KEYS, "price"]).save(tmp_path / "model.skops")
    predictor = sb.load_model(tmp_path / "model.skops").predictor
    coming = predictor.outlook().query("region != @ALL and item != @ALL")[["when", *KEYS]]
    rows = predictor.answer(coming.assign(price=np.resize([3.0, 5, 50], len(coming))))
    assert_adds_up(rows)
    assert rows["prediction"].min() == 0 and rows["low"].min() == 0
    assert rows["quantile_0.9"].between(rows["prediction"], rows["high"]).all()
    grand = predictor.outlook().query("region == @ALL and item == @ALL")
    assert outlook.headline[1] == pytest.approx(grand[["prediction", "low", "high"]].to_numpy().T)


def test_the_sealed_totals_add_up_on_both_sides(ragged):
    whole = series_in(ragged)
    known = [one.head(len(one) - min(3, len(one) // 2)) for one in whole]
    trial = backtest(sealed_windows(whole, known), TREND | NAIVE, jobs=1)
    totals = direct_forecasts(trial, "trend", 9, 1).totals
    test, layout = trial.outcome("trend"), whole[0].layout
    levels = ScoresByLevel(totals, layout, test, trial.outcome("naive"))
    keys = layout.key_columns(pd.MultiIndex.from_arrays([pd.Index(totals.series)[test["series"]], test["position"]]))
    rows = pd.concat([keys.join(test[["actual", "prediction"]]), levels.predictions([])])
    assert_adds_up(rows)
    assert_adds_up(rows, "actual")
    grand = rows.query("region == @ALL and item == @ALL")
    assert list(levels.scores) == ["grand total", "by region", "by item", "each series"]
    assert levels.scores["grand total"]["mae"].value == pytest.approx((grand.actual - grand.prediction).abs().mean())


@pytest.mark.parametrize("shared", [0, 1])
def test_a_totals_interval_is_that_of_its_true_spread(noise, shared):
    """Of 16 random walks, the total's steps have a variance of 16, and of 16² more if they share one."""
    lines = 500 + (noise((16, 300)) + shared * noise(300, 1)).cumsum(axis=1)
    series = series_in(table_of(lines))
    truth = 1.96 * np.sqrt((16 + shared * 16**2) * np.arange(1, 4))
    for plan in (None, TotalsPlan(3)):
        _, (mean, low, high) = refit_forecaster(series, NAIVE, plan=plan, jobs=1).headline
        assert high - mean == pytest.approx(truth, rel=0.12) and mean - low == pytest.approx(truth, rel=0.12)


def test_a_dense_total_of_sparse_series_has_its_own_whole_quantile():
    series = series_in(table_of(np.random.default_rng(0).poisson(0.4, (50, 100))))
    rows = refit_forecaster(series, {"mean": fc.Mean()}, levels=[0.9], plan=TotalsPlan(1), jobs=1).to_frame()
    grand = rows.query("region == @ALL and item == @ALL").iloc[0]
    assert grand["quantile_0.9"] in (25, 26, 27), "that of a Poisson count with a mean of 20 is 26"
    assert 10 <= grand["low"] <= 13 and 28 <= grand["high"] <= 31


def test_reconciliation_splits_the_difference_by_the_intervals_widths(noise):
    series = series_in(table_of(100 + noise((2, 30)) * [[1], [5]]))
    outlook = refit_forecaster(series, NAIVE, jobs=1)
    direct = forecast_directly(outlook.totals.hierarchy(series[0].layout.columns), series, outlook.fits, NAIVE)
    assert direct.gaps == pytest.approx(0, abs=1e-9), "the last value of a sum is the sum of the last values"
    moved = replace(direct, gaps=np.full((1, 3), 8.0), member_widths=np.array([[1.0] * 3, [3.0] * 3])).reconciled()
    assert [(new.base - old.base)[0] for new, old in zip(moved, outlook.fits, strict=True)] == pytest.approx([1, 3])


def test_neither_a_launch_nor_a_regressor_looks_like_growth_of_the_total():
    prices = np.random.default_rng(0).choice([4.0, 5, 5, 5], (4, 40))
    lines = 100 - 10 * prices
    lines[3, :20] = np.nan
    series = series_in(table_of(lines).assign(price=prices.ravel()).dropna())
    outlook = refit_forecaster(series, TREND, jobs=1)
    direct = forecast_directly(outlook.totals.hierarchy(series[0].layout.columns), series, outlook.fits, TREND)
    assert direct.gaps == pytest.approx(0, abs=1)


@pytest.mark.parametrize(
    ("total", "single", "said"),
    [
        ([0.8, 0.8, 0.8], 1, "Reconciliation is chosen: it has 10.0% less"),
        ([0.8, 0.8, 0.8], 1.04, "but 4.0% more in single series"),
        ([0.3, 1.3, 1], 1, "and needs over 5.0%"),
        ([1, 1, 1], 1, "no less error"),
        ([0.5, 0.5], 1, "too short a history"),
    ],
)
def test_reconciliation_needs_a_steady_gain_that_spares_the_series(total, single, said):
    lines = pd.MultiIndex.from_product([range(len(total)), ["grand total", "each series"]], names=["origin", "level"])
    squares = pd.DataFrame({"bottom-up": 1.0, "reconciled": np.ravel([(one, single) for one in total]) ** 2}, lines)
    trial = Reconciliation(squares, 9, 9)
    assert said in trial.sentence() and trial.is_chosen == said.startswith("Reconciliation")


def test_a_season_that_only_the_total_shows_is_a_gain(noise):
    lines = 100 + 6 * np.sin(np.arange(60) * np.pi / 2) + 10 * noise((30, 60))
    lines[1:, -2:] = lines[0, :-3] = np.nan  # a new series, of which fewer periods are sealed
    trial = try_reconciliation(series_in(table_of(lines).dropna()), {"seasons": SimpleSeason()}, "quick", jobs=1)
    assert trial.is_chosen and (trial.tried, len(trial.origins)) == (29, 3)


class SimpleSeason:
    """The mean of each season, if those differ by more than the noise, and otherwise the mean of all."""

    def forecast(self, values, seasons, horizon):
        means = values[len(values) % 4 :].reshape(-1, 4).mean(axis=0)
        means = means if means.var() > values.var() / 2 else np.full(4, values.mean())
        return fc.Path.around(means[:horizon], np.full(horizon, values.std()), np.full(len(values), values.mean()))


def test_subtotals_keep_private_keys_off_the_page_and_monitor_counts_no_total(noise):
    use_aliases(Aliases({"item": "id"}, {"item": {"i00": "item 1", "i01": "item 2"}}))
    outlook = refit_forecaster(series_in(table_of(50 + noise((4, 20)))), NAIVE, plan=TotalsPlan(9), jobs=1)
    named = outlook.totals.hierarchy(outlook.predictor.layout.columns)
    assert [named.label(number) for number in (1, 3)] == ["N / (all)", "(all) / item 1"]
    filled_in = outlook.to_frame().rename(columns={"prediction": "y"})[["when", *KEYS, "y"]]
    rescored = outlook.predictor.rescore(SimpleNamespace(headline=(), rows=filled_in))
    assert rescored.rows == 12 and "lack" not in rescored.remark


def parts_and_total(means, spreads, order_size, correlation):
    """Counts, whose total has a bell curve."""
    names, columns = list(map(str, range(len(means)))), SeriesColumns("when", "y", "shop")
    parts = Distribution(means, spreads, spreads, np.zeros((len(means), 1)), np.array(Traits(1, order_size)))
    totals = Totals([ALL], names, 0, np.full((1, means.shape[1]), correlation), np.array([Traits(1)]))
    return parts, totals.add_up(columns, parts, np.zeros(len(means), int))


@pytest.mark.parametrize("correlation", [0, 0.5, 1])
@pytest.mark.parametrize("series", [2, 5])
def test_a_totals_high_is_within_the_sum_of_its_parts(series, correlation):
    rng = np.random.default_rng(0)
    means = rng.choice([0, 0.001, 0.3, 2, 15], (series, 500))
    parts, total = parts_and_total(means, 2 * np.sqrt(means) + rng.uniform(0, 20, means.shape), 1, correlation)
    assert (total.bounds()[1] <= parts.bounds()[1].sum(axis=0) + series / 2).all(), "each part is rounded"


def test_orders_too_rare_for_a_parts_interval_still_widen_the_total():
    """Each of 400 series has an order of 50 in one period of a hundred, so the total's deviation is 100."""
    parts, total = parts_and_total(np.full((400, 1), 0.5), np.full((400, 1), 1.96 * 5), 50, 0)
    assert parts.bounds()[1].max() == 1 and total.bounds()[1].item() == 396
