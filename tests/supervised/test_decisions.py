from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import auc

from simulated import calibrated_outcome, contest, drawn, features, labels, noise, preparation
from stagebook.compute.fitting import fit
from stagebook.errors import InputError
from stagebook.estimators.conformal import fit_conformal_interval
from stagebook.params.evaluation import Evaluation
from stagebook.scoring.metrics import score
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.evaluation.calibration import Coverage
from stagebook.supervised.evaluation.decision import choose_threshold
from stagebook.supervised.evaluation.errors import study_errors, worst_first
from stagebook.supervised.evaluation.incumbent import against_incumbent
from stagebook.supervised.evaluation.usefulness import Costing
from stagebook.supervised.predictor import make_predictor
from stagebook.supervised.selection.cross_validation import make_recipe

LARGE = calibrated_outcome(20_000)
FOUR = Outcome(
    labels(["yes", "yes", "no", "no"]), np.array([[0.1, 0.9], [0.7, 0.3], [0.4, 0.6], [0.9, 0.1]]), ("no", "yes"), "yes"
)


def decide(outcome=LARGE, **settings):
    return choose_threshold(outcome, outcome.truth, Evaluation(**settings))


@pytest.mark.parametrize(("alarm", "miss"), [(1, 9), (1, 1), (3, 1)])
def test_with_true_probabilities_the_cheapest_threshold_is_the_bayes_one(alarm, miss):
    decision = decide(costs={"false_positive": alarm, "false_negative": miss})
    assert decision.threshold == pytest.approx(alarm / (alarm + miss), abs=0.03)


def test_the_threshold_for_f1_is_half_the_best_f1():
    """Lipton, Elkan and Naryanaswamy (2014), for calibrated probabilities."""
    decision = decide(threshold="f1")
    assert decision.threshold == pytest.approx(score(decision.validation, "f1").value / 2, abs=0.03)


@pytest.mark.parametrize("name", ["precision", "recall"])
def test_a_required_score_is_just_met(name):
    assert 0.8 <= score(decide(threshold={name: 0.8}).validation, name).value < 0.802


def rare(slope, labels_=("no", "yes")):
    chance = 1 / (1 + np.exp(3.5 - slope * noise(20_000)))
    happened = np.random.default_rng(1).random(20_000) < chance
    probabilities = np.column_stack([1 - chance, chance])[:, :: 1 if labels_[1] == "yes" else -1]
    return Outcome(labels(np.array(labels_)[happened * 1]), probabilities, ("no", "yes"))


def test_a_rare_class_gets_the_threshold_that_is_best_for_its_f1_whichever_class_is_positive():
    decision = decide(rare(1.5))
    assert decision.threshold == pytest.approx(score(decision.validation, "f1").value / 2, abs=0.04)
    mirrored = decide(rare(1.5, ("yes", "no")), positive="yes")
    assert mirrored.threshold == pytest.approx(1 - decision.threshold)


def test_a_rare_class_that_cannot_be_told_apart_is_not_given_to_every_row():
    outcome = rare(0.01)
    assert decide(outcome).threshold == pytest.approx((outcome.truth == "yes").mean(), rel=1e-3)


def test_a_minority_that_one_half_would_overlook_gets_a_threshold_too():
    chance = 1 / (1 + np.exp(1.1 - 0.5 * noise(5000, 7)))
    outcome = Outcome(labels(drawn(chance)), np.column_stack([1 - chance, chance]), ("no", "yes"))
    assert score(decide(outcome).validation, "recall").value > 0.5


def test_one_half_stays_for_even_classes_and_for_a_model_that_was_chosen_by_accuracy():
    outcome = rare(1.5)
    assert decide().threshold == choose_threshold(outcome, outcome.truth, Evaluation(), "accuracy").threshold == 0.5


def test_a_precision_out_of_reach_is_a_finding_and_costs_need_two_classes():
    assert decide(
        replace(FOUR, predicted=FOUR.predicted[:, ::-1]), positive="yes", threshold={"precision": 0.9}
    ).check.findings
    with pytest.raises(InputError, match="needs a target with two classes"):
        decide(Outcome(labels([1.0, 2.0]), np.ones(2)), threshold=0.3)


def test_the_matrix_the_curves_and_the_costs_all_use_the_threshold():
    outcome = FOUR.deciding("yes", 0.3, costs=(2, 10))
    errors = study_errors(outcome)
    assert errors.to_frame().to_numpy().tolist() == [[1, 1], [0, 2]]
    assert auc(*errors.curve("roc_auc", "yes").to_numpy().T) == 0.75
    assert [cost.value for cost in Costing(outcome).costs.values()] == [0.5, 5, 1]
    worst = worst_first(outcome, pd.DataFrame({"id": list("abcd")}, index=[1, 2, 3, 4]))
    assert worst[["id", "prediction"]].to_numpy().tolist() == [["b", "yes"], ["c", "yes"], ["a", "yes"], ["d", "no"]]


def test_ones_and_zeros_mean_yes_and_no_whichever_class_is_positive():
    outcome, perfect = LARGE.deciding("no"), pd.Series(LARGE.is_positive * 1.0, name="rule")
    assert against_incumbent(outcome, perfect).scores["accuracy"]["incumbent"].value == 1
    with pytest.raises(InputError, match="go with the other class"):
        against_incumbent(outcome, pd.Series(LARGE.chance, name="score"))


def test_the_incumbent_is_compared_on_the_rows_that_it_answers():
    coin = pd.Series(np.where(noise(20_000) > 0, "YES", "no"), name="rule").mask(np.arange(20_000) < 5000)
    rival = against_incumbent(LARGE, coin)
    assert len(rival.model) == 15_000 and "clearly better than “rule”" in repr(rival)
    assert rival.scores["accuracy"]["incumbent"].value == pytest.approx(0.5, abs=0.02)
    assert "no better than" in repr(against_incumbent(LARGE, pd.Series(LARGE.chance, name="score")))
    with pytest.raises(InputError, match="holds no class"):
        against_incumbent(FOUR, pd.Series(["yes", "maybe", "no", "no"], name="rule"))


@pytest.mark.parametrize("rows", [30, 2000])
def test_prediction_intervals_cover_and_with_enough_rows_follow_the_noise(rows):
    def sample(size, seed):
        X = features(size, seed=seed)
        return X, labels(X.x0 + np.exp(X.x1 / 2) * noise(size, seed + 50))

    X, y = sample(rows, 0)
    fitted = fit(make_recipe(preparation(), LinearRegression()), X, y)
    predictor = make_predictor(
        fitted, interval=fit_conformal_interval(fitted, X, contest({"line": LinearRegression()}, X, y).outcome)
    )
    new_X, new_y = sample(8000, 1)
    found, noisy = Coverage(predictor.outcome(new_X, new_y)).to_frame(), (new_X.x1 > 1).to_numpy()
    assert found.covered.mean() == pytest.approx(0.95, abs=0.05 if rows == 30 else 0.015)
    assert rows == 30 or (
        found.covered[noisy].mean() > 0.9 and found.width[noisy].mean() > 1.8 * found.width[~noisy].mean()
    )


def test_a_shift_that_the_refit_has_learned_widens_the_interval_once_and_on_its_own_side():
    """The residuals are standard normal, and 5 higher in the last third, which a column marks."""
    X = features(1200, 1).assign(late=(np.arange(1200) >= 800) * 1.0)
    y = labels(3 * X.x0 + 5 * X.late + noise(1200), time=np.arange(1200.0))
    fitted = fit(make_recipe(preparation(), LinearRegression()), X, y)
    interval = fit_conformal_interval(fitted, X, Outcome(y, 3 * X.x0.to_numpy()))
    predicted = fitted.predict(X[800:])
    reach = interval.around(predicted, fitted[:-1].transform(X[800:])) - predicted[:, None]
    assert np.median(reach, axis=0) == pytest.approx([-1.45, 6.8], abs=0.7)
