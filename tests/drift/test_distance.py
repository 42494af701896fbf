import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stagebook.drift.counts import BinCounts
from stagebook.drift.distance import LATER, column_drift, moved

COLUMNS = [
    ("number", lambda rng, rows: rng.normal(size=rows)),
    ("category", lambda rng, rows: rng.integers(0, 4, rows).astype(str)),
    ("number", lambda rng, rows: np.where(rng.random(rows) < 0.3, np.nan, rng.lognormal(0, 2, rows))),
    ("category", lambda rng, rows: rng.integers(0, 150, rows).astype(str)),
    ("number", lambda rng, rows: rng.poisson(0.1, rows).astype(float)),
]


def compare(kind, before, after):
    bins = BinCounts.of(pd.Series(before), kind)
    return column_drift({"x": bins}, {"x": bins.count(pd.Series(after))}).iloc[0]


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


@pytest.mark.parametrize("rows", [20, 100_000])
@pytest.mark.parametrize(("width", "batches"), [(1, 100), (10, 60), (200, 20)])
def test_fresh_samples_raise_an_alarm_at_most_once_in_twenty(trained, rows, width, batches):
    rng, alarms = np.random.default_rng(rows + width), 0
    for _ in range(batches):
        chosen = [trained[at] for at in rng.permutation(len(trained))[:width]]
        training = dict(enumerate(bins for bins, _ in chosen))
        counts = dict(enumerate(rng.multinomial(rows, chances) for _, chances in chosen))
        alarms += bool(moved(column_drift(training, counts)))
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


@pytest.mark.parametrize(("needed", "verdict"), [(1.05, "moved"), (0.95, "could be chance")])
def test_labels_are_judged_by_the_chi_square_test_and_missing_values_by_fishers(needed, verdict):
    labels, missing = np.array([[60, 50, 40, 50], [5, 10, 20, 15]]), np.array([[190, 10], [40, 10]])
    p = max(stats.chi2_contingency(labels, lambda_=power).pvalue for power in (0, 1))
    bins = BinCounts("category", levels=("a", "b", "c"), counts=(*labels[0], 0))
    assert column_drift({"x": bins}, {"x": np.append(labels[1], 0)}, alarms=2 * p * needed).verdict.x == verdict
    bins, p = BinCounts("id", counts=tuple(missing[0])), stats.fisher_exact(missing).pvalue
    assert column_drift({"x": bins}, {"x": missing[1]}, alarms=2 * p * needed).verdict.x == verdict


@pytest.mark.parametrize(("kind", "state"), [("category", "“north”"), ("id", "present")])
def test_a_column_with_no_change_and_no_gap_is_not_described_as_missing(kind, state):
    values = pd.Series(["north"] * 100)
    bins = BinCounts.of(values, kind)
    line = column_drift({"x": bins}, {"x": bins.count(values)}).loc["x"]
    assert (line["state"], line["before"], line["after"]) == (state, 1, 1)
