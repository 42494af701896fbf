from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from simulated import calibrated_outcome, labels, noise
from stagebook.scoring.metrics import class_score, estimate, gain, loss, score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import evidence_note

RNG = np.random.default_rng(0)
WEIGHTS = RNG.uniform(0.2, 3, 80)


def classes(count, weights=WEIGHTS):
    rng = np.random.default_rng(count)
    chances = rng.dirichlet(np.ones(count), 80).round(1) + 0.01  # with ties
    truth = labels(np.array(list("abc"))[rng.integers(count, size=80)], weight=weights)
    return Outcome(
        truth, chances / chances.sum(axis=1, keepdims=True), tuple("abc"[:count]), "b" if count == 2 else None, 0.45
    )


def amounts(weights=WEIGHTS):
    return Outcome(labels(10 + noise(80), weight=weights), 10 + noise(80) + noise(80, 2) / 2)


@pytest.mark.parametrize("count", [2, 3])
def test_scores_for_classes_are_scikit_learns(count):
    outcome = classes(count)
    truth, said, weighted = outcome.actual, outcome.decided, {"sample_weight": WEIGHTS}
    averaged = weighted | {"average": "binary" if count == 2 else "macro"}
    chances = outcome.predicted[:, 1] if count == 2 else outcome.predicted
    expected = {
        "accuracy": sk.accuracy_score(truth, said, **weighted),
        "error_rate": sk.zero_one_loss(truth, said, **weighted),
        "precision": sk.precision_score(truth, said, **averaged),
        "recall": sk.recall_score(truth, said, **averaged),
        "f1": sk.f1_score(truth, said, **averaged),
        "f_beta": sk.fbeta_score(truth, said, beta=2, **averaged),
        "roc_auc": sk.roc_auc_score(truth, chances, multi_class="ovr", **weighted),
        "average_precision": sk.average_precision_score(truth, chances, **weighted),
        "log_loss": sk.log_loss(truth, chances, **weighted),
        "brier": sk.brier_score_loss(truth, chances, **weighted),
        "matthews_corrcoef": sk.matthews_corrcoef(truth, said, **weighted),
    }
    assert {name: score(outcome, name).value for name in expected} == pytest.approx(expected)
    assert class_score(outcome, "recall", "a").value == pytest.approx(
        sk.recall_score(truth == 0, said == 0, **weighted)
    )


def test_scores_for_amounts_are_scikit_learns():
    outcome = amounts()
    functions = {"mae": sk.mean_absolute_error, "rmse": sk.root_mean_squared_error, "r2": sk.r2_score}
    for name, function in (functions | {"mape": sk.mean_absolute_percentage_error}).items():
        assert score(outcome, name).value == pytest.approx(
            function(outcome.actual, outcome.predicted, sample_weight=WEIGHTS)
        )
    assert loss(outcome, "neg_mean_squared_error").value == pytest.approx(score(outcome, "rmse").value ** 2)


@pytest.mark.parametrize("name", ["precision", "f_beta", "roc_auc", "average_precision", "log_loss", "rmse", "r2"])
def test_influences_are_the_scores_derivatives(name):
    make = amounts if name in ("rmse", "r2") else lambda weights=WEIGHTS: classes(2, weights)
    found = estimate(make(), name)
    for row in range(0, 80, 9):
        nudged = estimate(make(WEIGHTS * np.where(np.arange(80) == row, 1 + 1e-6, 1)), name)
        assert (nudged.value - found.value) / 1e-6 == pytest.approx(found.influence[row], abs=1e-6)


@pytest.mark.parametrize(
    ("right", "rows", "low", "high"), [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611)]
)
def test_a_shares_interval_is_wilsons(right, rows, low, high):
    """Newcombe (1998), Two-sided confidence intervals for the single proportion, table II."""
    outcome = Outcome(labels(["a"] * right + ["b"] * (rows - right)), np.tile([0.9, 0.1], (rows, 1)), ("a", "b"))
    found = score(outcome, "accuracy")
    assert (found.low, found.high) == pytest.approx((low, high), abs=1e-4)


def test_intervals_cover_the_truth_about_19_times_in_20():
    population = calibrated_outcome(100_000, seed=999)
    truth = {name: estimate(population, name).value for name in ("log_loss", "roc_auc", "f1")}
    scores = [(name, score(calibrated_outcome(200, seed), name)) for seed in range(150) for name in truth]
    assert 0.92 < np.mean([one.low <= truth[name] <= one.high for name, one in scores]) < 0.98


@pytest.mark.parametrize("name", ["log_loss", "accuracy"])
def test_repeating_a_groups_rows_adds_no_certainty(name):
    once = calibrated_outcome(100)
    single, repeated = score(once, name), score(once.take(np.repeat(np.arange(100), 9)), name)
    assert (repeated.low, repeated.high) == pytest.approx((single.low, single.high), abs=0.003)


def test_errors_that_run_in_time_widen_the_interval():
    errors = np.repeat(noise(25), 25)
    timed, loose = (Outcome(labels(errors, **levels), np.zeros(625)) for levels in ({"time": np.arange(625.0)}, {}))
    assert np.ptp([(one := score(timed, "mae")).low, one.high]) > 4 * np.ptp(
        [(one := score(loose, "mae")).low, one.high]
    )


def test_blocks_of_time_never_divide_a_group():
    units = np.r_[np.arange(160), np.repeat(np.arange(160, 165), 20)]
    outcome = Outcome(labels(noise(260), unit=units, time=noise(260, 2)), np.zeros(260))
    assert all(len(set(outcome.units[units == unit])) == 1 for unit in range(160, 165))


def test_a_paired_interval_sees_a_small_steady_gain_and_matches_students():
    truth = labels(5 + noise(400))
    worse, better = Outcome(truth, np.zeros(400)), Outcome(truth, 0.05 + noise(400, 2) / 20)
    won, classical = gain(better, worse, "mae"), stats.ttest_1samp(better.predicted, 0).confidence_interval()
    assert score(better, "mae").high > score(worse, "mae").low and won.low > 0
    assert (won.low, won.high) == pytest.approx(tuple(classical), abs=0.001)


def test_a_scorers_interval_is_about_as_wide_as_our_own():
    outcome = Outcome(labels(noise(600)), np.zeros(600))
    ours, theirs = score(outcome, "mae"), score(outcome, "neg_mean_absolute_error")
    assert theirs.high - theirs.low == pytest.approx(ours.high - ours.low, rel=0.35)


def test_an_undefined_score_is_null():
    outcome = Outcome(labels(["a"] * 5), np.tile([0.9, 0.1], (5, 1)), ("a", "b"), "b")
    for name in ("roc_auc", "precision", "recall"):
        assert score(outcome, name).to_dict() == {"value": None, "low": None, "high": None}
    assert score(Outcome(labels([0.0, 1.0]), np.ones(2)), "mape").to_dict()["value"] is None


@pytest.mark.parametrize(
    ("levels", "said"),
    [
        ({"time": np.zeros(300)}, "all from one period"),
        ({"time": np.arange(300.0) % 3}, "from 3 periods"),
        ({"unit": np.zeros(300)}, "all of one group"),
    ],
)
def test_few_periods_or_one_group_get_the_interval_of_their_rows_and_a_note(levels, said):
    outcome, plain = calibrated_outcome(300, **levels), calibrated_outcome(300)
    assert all(score(outcome, name) == score(plain, name) for name in ("roc_auc", "log_loss"))
    assert said in evidence_note(outcome.truth)


def test_only_thin_evidence_gets_a_note():
    sound = [{}, {"time": np.arange(300.0)}, {"time": np.arange(300.0) % 9}, {"unit": np.arange(300) % 8}]
    assert {evidence_note(labels(noise(300), **levels)) for levels in sound} == {""}
    assert "only 4 groups" in evidence_note(labels(noise(300), unit=np.arange(300) % 4))


def test_a_gain_over_four_groups_is_students_on_their_means():
    units = np.arange(400) % 4
    truth = labels(20 + noise(400), unit=units)
    better = Outcome(truth, 1 + noise(4)[units] / 3 + noise(400, 2))
    won = gain(better, Outcome(truth, np.zeros(400)), "mae")
    classical = stats.ttest_1samp(np.bincount(units, better.predicted) / 100, 0).confidence_interval()
    assert (won.low, won.high) == pytest.approx(tuple(classical))


@pytest.mark.parametrize(
    ("better", "rows", "clear"),
    [(0, 4, False), (3, 10, False), (4, 4, False), (5, 5, False), (6, 6, True), (3, 900, False), (9, 900, True)],
)
def test_a_gain_on_few_rows_is_clear_only_where_the_sign_test_says_so(better, rows, clear):
    right = Outcome(labels(["a"] * rows), np.tile([0.9, 0.1], (rows, 1)), ("a", "b"))
    wrong = replace(right, predicted=np.where(np.arange(rows)[:, None] < better, [0.1, 0.9], [0.9, 0.1]))
    won = gain(right, wrong, "accuracy")
    assert (won.low > 0) == clear and won.low < won.value


def test_a_change_in_accuracy_on_few_rows_is_covered_and_about_as_wide_as_the_exact_interval():
    rows, most = 79, 13
    truth, order = labels(["a"] * rows), np.arange(rows)[:, None]

    def wrong_in(start, stop):
        return Outcome(truth, np.where((start <= order) & (order < stop), [0.1, 0.9], [0.9, 0.1]), ("a", "b"))

    counts = [(won, lost) for won in range(most) for lost in range(4)]
    found = [gain(wrong_in(won, won + lost), wrong_in(0, won), "accuracy") for won, lost in counts]
    assert found[counts.index((1, 0))].high == pytest.approx(stats.binomtest(1, rows).proportion_ci().high, abs=0.01)
    assert max(one.high - one.low for one in found) < 0.25
    for wins, losses in [(0.01, 0.0), (0.03, 0.0), (0.05, 0.0), (0.07, 0.0), (0.005, 0.005), (0.05, 0.005)]:
        chances = stats.multinomial.pmf(
            [(*one, rows - sum(one)) for one in counts], rows, [wins, losses, 1 - wins - losses]
        )
        assert chances @ [one.low <= wins - losses <= one.high for one in found] > 0.95


def test_a_perfect_score_on_few_rows_leaves_room_for_mistakes():
    sure = Outcome(labels(["a", "b"] * 5), np.tile(np.eye(2), (5, 1)), ("a", "b"), "b", costs=(1, 10))
    missable = stats.binomtest(0, 10).proportion_ci().high
    assert score(sure, "cost").high == pytest.approx(10 * missable)
    assert score(sure, "log_loss").high == pytest.approx(np.log(2) * missable)
    assert np.isnan(score(Outcome(labels(noise(10)), noise(10)), "rmse").high)


def test_the_rmse_and_its_gain_hold_under_heavy_tails():
    """Student's t with 3 degrees of freedom has a variance of 3."""
    held = []
    for seed in range(150):
        signal = 2 * noise(200, seed)
        model = Outcome(labels(signal + np.random.default_rng(seed + 500).standard_t(3, 200)), signal)
        rmse, won = score(model, "rmse"), gain(model, replace(model, predicted=np.zeros(200)), "rmse")
        held.append([rmse.low < 3**0.5 < rmse.high, won.low < 7**0.5 - 3**0.5 < won.high])
    assert np.mean(held, axis=0).min() > 0.91


def ranked_alike(sizes):
    """Two different sets of probabilities, each of which ranks every class perfectly."""
    classes, actual = tuple("abc"[: len(sizes)]), np.repeat(np.arange(len(sizes)), sizes)
    truth, positive = labels(np.array(classes)[actual]), "b" if len(sizes) == 2 else None
    sure = np.eye(len(sizes))[actual]
    return [Outcome(truth, share * sure + (1 - share) / len(sizes), classes, positive) for share in (0.9, 0.5)]


@pytest.mark.parametrize(
    ("sizes", "name", "step"),
    [
        ((79, 3), "roc_auc", 0.5),
        ((79, 3), "average_precision", 1),
        ((900, 900), "roc_auc", 0.5),
        ((50, 50, 3), "roc_auc", 0.5 / 3),
    ],
)
def test_equal_rankings_may_differ_on_the_rows_of_a_class_that_the_sample_missed(sizes, name, step):
    won, missable = gain(*ranked_alike(sizes), name), stats.binomtest(0, min(sizes)).proportion_ci().high
    assert (won.low, won.value, won.high) == pytest.approx((-step * missable, 0, step * missable))


def test_a_constant_answer_finds_no_missed_row():
    model, _ = ranked_alike((70, 10))
    assert gain(model, replace(model, predicted=np.full((80, 2), 0.5)), "roc_auc").low > 0.15
