from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestRegressor

from simulated import features
from stagebook.deploy.drift import column_drift, drift_line, moved, output_drift
from stagebook.deploy.tally import Tally
from stagebook.drift.counts import BinCounts
from stagebook.drift.distance import LATER
from stagebook.table import conform

COLUMNS = [
    ("number", lambda rng, rows: rng.normal(size=rows)),
    ("category", lambda rng, rows: rng.integers(0, 4, rows).astype(str)),
    ("number", lambda rng, rows: np.where(rng.random(rows) < 0.3, np.nan, rng.lognormal(0, 2, rows))),
    ("category", lambda rng, rows: rng.integers(0, 150, rows).astype(str)),
    ("number", lambda rng, rows: rng.poisson(0.1, rows).astype(float)),
]


def compare(kind, before, after):
    bins = BinCounts.of(pd.Series(before), kind)
    tally = Tally(len(after), counts={"x": bins.count(pd.Series(after))})
    return column_drift(SimpleNamespace(bins={"x": bins}), tally).iloc[0]


def tally_of(model, rows):
    table = conform(rows, model.columns, optional=model.ids)
    return Tally.of(model, table, model.answer(table))


@pytest.fixture(scope="module", params=[150, 3000])
def trained(request):
    """Forty fresh trainings of each sort of column, with the true chance of each of their bins."""
    rng, found = np.random.default_rng(request.param), []
    for kind, draw in COLUMNS:
        population = pd.Series(draw(rng, 30_000))
        for _ in range(40):
            bins = BinCounts.of(population.iloc[rng.integers(0, len(population), request.param)], kind)
            found.append((bins, bins.count(population) / len(population)))
    return found


@pytest.mark.parametrize("rows", [20, 200, 100_000])
@pytest.mark.parametrize(("width", "batches"), [(1, 100), (10, 60), (200, 20)])
def test_fresh_samples_raise_an_alarm_at_most_once_in_twenty(trained, rows, width, batches):
    rng, alarms = np.random.default_rng(rows + width), 0
    for _ in range(batches):
        chosen = [trained[at] for at in rng.permutation(len(trained))[:width]]
        training = SimpleNamespace(bins=dict(enumerate(bins for bins, _ in chosen)))
        tally = Tally(rows, counts=dict(enumerate(rng.multinomial(rows, chances) for _, chances in chosen)))
        alarms += bool(moved(column_drift(training, tally)))
    assert alarms <= batches / 20


def test_the_distance_is_kolmogorovs_for_numbers_and_the_total_variation_for_labels():
    rng = np.random.default_rng(0)
    before, after = rng.normal(size=20_000), rng.normal(0.5, size=20_000)
    line = compare("number", before, after)
    assert line.distance == pytest.approx(stats.ks_2samp(before, after).statistic, abs=0.005)
    assert line.verdict == "moved" and line.state.startswith(("over", "at least"))
    line = compare("category", list("aaaaabbbcc") * 100, list("aabbbbcccc") * 100)
    assert (line.distance, line.state) == (pytest.approx(0.3), "“c” or “b”")


def test_a_trifle_in_a_huge_batch_and_noise_in_a_small_one_are_no_drift():
    rng = np.random.default_rng(0)
    assert compare("number", rng.normal(size=100_000), rng.normal(0.1, size=300_000)).verdict == "steady"
    assert compare("number", rng.normal(size=1000), rng.normal(size=20)).verdict == "could be chance"


@pytest.mark.parametrize(
    ("kind", "before", "after", "state"),
    [
        ("number", [1.0] * 200, [1.0] * 60 + [np.nan] * 40, "missing"),
        ("number", [1.0] * 200, [0.0] * 50, "under 1"),
        ("category", ["a", "b"] * 100, ["a", "b", "z"] * 40, "a rare or new label"),
        ("text", ["a short note"] * 100, ["a much, much longer note"] * 50, "over 12 characters long"),
    ],
)
def test_gaps_constants_new_labels_and_texts_can_move(kind, before, after, state):
    line = compare(kind, before, after)
    assert (line.verdict, line.state) == ("moved", state)


def test_later_dates_are_expected_and_earlier_ones_are_not():
    days = pd.date_range("2023-01-01", periods=300)
    assert compare("date", days, days + pd.Timedelta(days=400)).verdict == LATER
    assert compare("date", days, days - pd.Timedelta(days=400)).verdict == "moved"


def test_a_model_that_has_memorised_its_rows_raises_no_false_alarm_over_its_predictions(build):
    X = features(400)
    model = build(X.assign(y=X.x0 + 3 * features(400, seed=1).x0), "y", RandomForestRegressor(15, random_state=0))
    sizes = [20, 100, 2000] * 8
    tallies = [tally_of(model, features(rows, seed=seed)) for seed, rows in enumerate(sizes, 2)]
    assert sum(bool(moved(output_drift(model.training, tally))) for tally in tallies) <= 1
    assert moved(output_drift(model.training, tally_of(model, features(500, seed=99) + 2))) == ["mean prediction"]


def test_counts_add_up_over_chunks(classifier, customers):
    rows, parts = customers(90, seed=1).assign(income=lambda rows: rows.income + 3), Tally()
    for start in range(0, 90, 30):
        parts.add(tally_of(classifier, rows[start : start + 30]))
    for judge in (column_drift, output_drift):
        pd.testing.assert_frame_equal(*(judge(classifier.training, one) for one in (parts, tally_of(classifier, rows))))
    assert drift_line(classifier, parts) == "Drift: “income” has moved far from training."
    assert drift_line(classifier, tally_of(classifier, rows[:5])) == "Drift: not checked on 5 rows. It takes 20."
