from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from simulated import calibrated_outcome, labels, noise
from stagebook.findings import Finding
from stagebook.language import speaking
from stagebook.runner.manifest import summarise
from stagebook.scoring.conclusion import conclude
from stagebook.scoring.intervals import Score
from stagebook.scoring.outcome import Outcome
from stagebook.site.front import Front
from stagebook.supervised.evaluation.assessment import Assessment
from stagebook.supervised.evaluation.calibration import Coverage, Probabilities
from stagebook.supervised.evaluation.deciding_score import as_a_guess, best_constant
from stagebook.supervised.evaluation.verdict import share_in_top
from stagebook.supervised.evaluation.wild_values import wild_values

LEAK = Finding("suspected_leak", ("refund",), "“refund” gives the answer away.").to_dict()


def classes(rows, *, level=0.0, slope=1.5, claimed_level=None, claimed_slope=None, seed=0):
    x = noise(rows, seed)
    happened = np.random.default_rng(seed + 99).random(rows) < expit(level + slope * x)
    chance = expit((claimed_level or level) + (claimed_slope or slope) * x)
    return Outcome(labels(np.where(happened, "yes", "no")), np.column_stack([1 - chance, chance]), ("no", "yes"), "yes")


def assess(test, validation, metric=None, **more):
    guess = np.broadcast_to(best_constant(validation, "rmse"), test.predicted.shape)
    metric = metric or ("log_loss" if test.classes else "rmse")
    return Assessment(test, as_a_guess(replace(test, predicted=guess)), validation, metric, **more)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1, 9, "better"),
        (-9, -1, "worse"),
        (-1, 2, "not_better"),
        (-1, 4, "cannot_tell"),
        (np.nan, np.nan, "cannot_tell"),
    ],
)
def test_no_better_is_said_only_where_a_lead_that_matters_is_ruled_out(low, high, expected):
    assert conclude(Score((low + high) / 2, low, high), 3) == expected


def test_even_classes_are_judged_by_accuracy_with_a_paired_lead():
    test = classes(2000)
    card = assess(test, classes(8000, seed=1))
    right = (test.decided == test.actual).mean()
    assert (card.headline, card.front_page.conclusion) == (["accuracy", "roc_auc"], "better")
    assert f"right {right:.1%} of the time" in card.front_page.answer
    assert card.to_dict()["lead"]["value"] == pytest.approx(right - card.scorecard.baseline["accuracy"].value)


def test_a_rare_class_is_judged_by_its_ranking_and_its_calls_are_counted():
    test = classes(2000, level=-3.5, slope=1)
    page = assess(test, classes(8000, level=-3.5, slope=1, seed=1)).front_page
    held = test.is_positive[np.argsort(-test.chance)[:400]].sum() / test.is_positive.sum()
    assert page.headline == ["roc_auc", "average_precision"] and "of the time" not in page.answer
    assert page.answer.startswith(f"Of the rows where “y” is “yes”, {held:.0%} are among the 20% that it rates")
    assert "100%" not in page.answer and "evaluation.costs" in page.next_step


def test_mostly_zero_amounts_are_not_judged_by_the_absolute_error_that_zero_wins():
    def costs(rows, seed):
        chance, rng = expit(1.2 * noise(rows, seed) - 2.6), np.random.default_rng(seed + 9)
        return Outcome(labels((rng.random(rows) < chance) * rng.gamma(2, 1000, rows)), 2000 * chance)

    card = assess(costs(3000, 0), costs(12_000, 1))
    first, scores = card.headline[0], card.scorecard
    assert scores.test["mae"].value > scores.baseline["mae"].value
    assert card.front_page.conclusion == "better" and scores.test[first].value < scores.baseline[first].value


def test_a_few_wild_misses_are_named_in_the_verdict():
    y = labels(noise(2000))
    good = Outcome(y, y.to_numpy() + 0.1 * noise(2000, 2))
    wild = replace(good, predicted=good.predicted + 20 * (np.arange(2000) < 20))
    assert [assess(one, good).verdict.case for one in (good, wild)] == ["better", "wild"]


def test_the_absolute_error_is_set_against_the_median():
    y = labels(np.exp(2 * noise(501)))
    median = Outcome(y, np.full(501, y.median()))
    assert assess(median, median, "mae").verdict.lead.gain.value == 0


@pytest.mark.parametrize(
    ("test", "signal", "case", "conclusion"),
    [
        (classes(5000, slope=0, claimed_slope=1), False, "not_better", "not_better"),
        (classes(40, slope=0, claimed_slope=1), False, "cannot_tell", "cannot_tell"),
        (classes(40, slope=0, claimed_slope=1), True, "cannot_tell", "cannot_tell"),
        (classes(500, claimed_slope=-1), True, "worse", "worse"),
        (classes(500, slope=0.45), False, "unconfirmed", "cannot_tell"),
        (classes(500), False, "better", "better"),
        (classes(9000, slope=0.2), True, "slight", "better"),
    ],
)
def test_each_verdict_follows_from_the_interval(test, signal, case, conclusion):
    card = assess(test, classes(2000, slope=0, claimed_slope=1, seed=3), signal=signal)
    assert (card.verdict.case, card.front_page.conclusion) == (case, conclusion)


def test_validation_is_quoted_only_for_the_score_that_decides():
    assert assess(classes(40, slope=0, claimed_slope=1), classes(2000, seed=3)).verdict.case == "promising"
    test, validation = (
        classes(2000, level=3, slope=0.5, seed=seed).deciding("yes", 0.05, costs=(5, 100)) for seed in (0, 1)
    )
    page = assess(test, validation).front_page
    assert page.conclusion == "not_better" and "same answer as the baseline" in page.verdict
    assert page.answer.endswith("A missed “yes” is taken to cost 100, and a false one 5.")


def test_costs_name_the_target_and_share_a_unit():
    test, validation = (classes(900, level=-2, seed=seed).deciding("yes", 0.04, costs=(2e4, 5e5)) for seed in (0, 1))
    with speaking("zh"):
        assert all(part in assess(test, validation).front_page.answer for part in ("“y", " 50万", " 2万"))


def test_a_rare_class_that_is_not_the_positive_one_is_spoken_of_throughout():
    card = assess(classes(2000, level=3), classes(8000, level=3, seed=1))
    assert "“yes”" not in card.front_page.answer + card.calibration.sentence()
    assert "“no” costs, make that evaluation.positive" in card.front_page.next_step


def test_classes_that_are_never_found_are_counted():
    truth = np.repeat(["a", "b", "c"], [100, 100, 20])
    outcome = Outcome(labels(truth), np.repeat([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]], [100, 120], axis=0), ("a", "b", "c"))
    assert assess(outcome, outcome).front_page.answer.endswith(
        "For 1 of the 3 classes in the test, it gets no row right."
    )


def test_one_test_group_gives_no_verdict_on_others():
    card = assess(calibrated_outcome(300, unit=np.zeros(300)), calibrated_outcome(1000, 1))
    assert card.front_page.conclusion == "cannot_tell" and card.check.findings
    assert "for that group only" in card.front_page.limits


def test_a_test_of_one_class_has_no_verdict():
    test = classes(400, level=-2.5)
    page = assess(test.take(np.flatnonzero(~test.is_positive)), test).front_page
    assert page.conclusion == "cannot_tell" and "cannot be worked out" in page.answer


def test_a_doubt_withholds_the_verdict_in_the_stage_and_from_any_stage_in_the_summary():
    card = assess(classes(500), classes(2000, seed=1))
    assert replace(card, doubts=[LEAK]).sentence() == "No verdict yet. “refund” gives the answer away."
    summary = summarise("", [card.to_dict(), {"findings": [LEAK]}])
    assert (summary["conclusion"], summary["next_step"]) == ("withheld", LEAK["remedy"])
    assert not Front("s", summary).scores


def test_the_front_page_counts_the_rows_that_are_used_and_does_not_reassure_beside_a_failure():
    rows = {"read": 4000, "unlabelled": 1600, "used": 884}
    front = Front("s", {"findings": [], "rows": rows, "conclusion": "worse"})
    assert "884 of 4,000 rows" in front.facts
    assert front.limits == "Rows with no target: 1,600 of 4,000. Rows that the cleaning left out: 1,516 of 4,000."
    assert front.no_findings.startswith("The model fails")
    assert "could not be made" in Front("s", {"findings": [], "unchecked": {"suspected_leak": "Too few."}}).no_findings


def test_tied_rows_share_the_top():
    assert share_in_top(np.array([3, 1, 1, 1]), np.array([2, 1, 1, 0]), np.ones(4), 0.5) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("outcome", "state"),
    [
        (classes(20_000), "sound"),
        (classes(100), "unknown"),
        (classes(1000, level=-1.5, slope=1, claimed_level=-2.4), "biased"),
        (classes(4000, level=-3.5, slope=0.5, claimed_level=-4.3), "biased"),
        (classes(2000, slope=1, claimed_slope=3), "uneven"),
    ],
)
def test_probabilities_are_vouched_for_only_where_a_gap_that_matters_is_ruled_out(outcome, state):
    found = Probabilities(outcome)
    assert found.state == state and bool(found.checks[0].findings) == (state in ("biased", "uneven"))


def test_true_probabilities_are_seldom_called_off_and_halved_ones_are_never_vouched_for():
    assert sum(Probabilities(classes(300, level=-2, seed=seed)).is_off for seed in range(40)) <= 2
    halved = (classes(300, level=-2, claimed_level=-2.9, seed=seed) for seed in range(20))
    assert all(Probabilities(outcome).state != "sound" for outcome in halved)


@pytest.mark.parametrize(
    ("shift", "width", "findings"), [(0, 1.96, []), (0, 1, ["narrow_intervals"]), (1, 3, ["miscalibrated"])]
)
def test_amounts_that_run_low_and_intervals_that_are_narrow_are_findings(shift, width, findings):
    predicted = 100 + 2 * noise(1000)
    bounds = np.column_stack([predicted - width, predicted + width])
    outcome = Outcome(labels(predicted + shift + noise(1000, 1)), predicted, bounds=bounds)
    assert [check.code for check in Coverage(outcome).checks if check.findings] == findings


def amounts(rows, seed, *, slope=1.0, wild=None):
    x = noise(rows, seed)
    y = 10 + slope * x + noise(rows, seed + 50)
    y[0] = wild or y[0]
    return Outcome(labels(y), 10 + x)


@pytest.mark.parametrize("code", ["no_signal", "unclear_signal"])
def test_a_test_beyond_luck_overrules_validation_and_the_wild_value_behind_it_is_named(code):
    card = assess(amounts(500, 0), amounts(2000, 1, wild=500), signal=False)
    noted = [finding.to_dict() for check in card.far_out_checks for finding in check.findings]
    evaluation = card.to_dict() | {"overruled": card.overruled, "findings": noted}
    summary = summarise("", [{"findings": [Finding(code, (), "No clear lead.").to_dict()]}, evaluation])
    assert summary["verdict"] == "The model clearly beats the baseline." and "overruled" not in summary
    assert "no clear one in RMSE" in summary["answer"]
    assert [one["code"] for one in summary["findings"]] == ["far_out_target"]
    assert "1 far-out value, out to 500" in noted[0]["message"] and "validation does show" in noted[0]["message"]


def test_a_lead_that_only_validation_shows_is_told_and_agreement_is_not():
    card = assess(amounts(500, 0, slope=0), amounts(2000, 1))
    assert "do not bear out" in card.front_page.answer and not card.overruled and not card.far_out_checks
    card = assess(amounts(500, 0), amounts(2000, 1))
    assert "Validation" not in card.front_page.answer and not card.far_out_checks


@pytest.mark.parametrize("side", ["training", "test", "unvalidated"])
def test_a_wild_value_is_named_and_is_the_next_step_whatever_the_verdict(side):
    test, known = (amounts(500, 0, wild=-900 * (side == own)) for own in ("test", "training"))
    card = assess(test, known)
    if side == "unvalidated":
        card = replace(card, trained_on=labels(np.append(known.actual, -900)))
    said = card.far_out_checks[0].sentence()
    assert "1 far-out value, out to" in said and ("on the test rows" in said) == (side == "test")
    assert card.front_page.next_step.startswith("First check the 1 far-out value")
    assert ("no_signal" in card.overruled) == (side != "test")


def test_long_tails_are_not_wild_but_a_slip_of_the_unit_in_one_is():
    rng = np.random.default_rng(0)
    tails = [rng.lognormal(0, 2, (100, 1000)), rng.pareto(1.2, (100, 1000)), rng.poisson(0.1, (100, 1000))]
    assert sum(len(wild_values(values)) > 0 for values in np.concatenate(tails)) <= 3
    assert wild_values(np.append(rng.lognormal(0, 1, 1000), [9000, 20000])).tolist() == [9000, 20000]


def test_the_terminal_gets_the_verdict_and_the_deciding_score_unless_it_is_withheld():
    facts = assess(classes(500), classes(2000, seed=1)).to_dict()
    verdict, scores = Front("s", summarise("", [facts])).in_brief()
    assert verdict == facts["verdict"] and f"model {facts['test']['accuracy']['value']:.1%} (" in scores
    assert Front("s", summarise("", [facts, {"findings": [LEAK]}])).in_brief() == ["No verdict yet.", LEAK["message"]]


def test_an_amounts_scores_say_which_guess_the_baseline_makes():
    outcome = Outcome(labels(noise(60)), noise(60) / 2)
    found = Assessment(outcome, replace(outcome, predicted=np.zeros(60)), outcome, "rmse")
    for said in (found.front_page.scores_note, "".join(found.evidence())):
        assert "guesses the median for absolute errors" in said


@pytest.mark.parametrize("ranks", [True, False])
def test_a_model_whose_figures_are_off_is_advised_for_ranking_only_if_it_ranks(ranks):
    signal = noise(600, 5)
    validation = Outcome(labels(3 * signal + noise(600, 6)), 3 * signal)
    test = Outcome(labels(20 + 3 * signal * ranks + noise(600, 7)), 14 + 3 * signal)
    advice = assess(test, validation).front_page.next_step
    assert "plan or budget" in advice and ("sort or rank" in advice) == ranks
