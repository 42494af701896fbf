"""What is said of curves, segments, mistakes and the incumbent."""

import base64
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from simulated import calibrated_outcome, features, labels, noise
from stagebook.display.aliases import Aliases
from stagebook.language import speaking
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.evaluation.dependence import partial_dependence
from stagebook.supervised.evaluation.errors import study_errors
from stagebook.supervised.evaluation.incumbent import against_incumbent
from stagebook.supervised.evaluation.segments import parts_of, scores_by, weakest_segments

SHOPS = np.repeat([f"s{number}" for number in range(31)], [*range(70, 40, -1), 6])
X = features(len(SHOPS)).assign(shop=SHOPS, flag=(np.arange(len(SHOPS)) < 25) * 1.0)
KINDS = dict.fromkeys(X, "number") | {"shop": "category"}


def dependence(formula, column):
    return partial_dependence(SimpleNamespace(predict=formula), X, Outcome(labels([0.0]), np.zeros(1)), [column], KINDS)


@pytest.mark.parametrize(
    ("formula", "remark"),
    [
        (lambda rows: np.maximum(rows.x0, 0), "higher → higher"),
        (lambda rows: -np.abs(rows.x0 - 0.6), "rises, then falls"),
        (lambda rows: rows.x0**2, "falls, then rises"),
        (lambda rows: np.sin(4 * rows.x0), "rises and falls"),
        (lambda rows: rows.x0 * rows.x1, "depends on other columns"),
        (lambda rows: rows.x1, ""),
    ],
)
def test_a_remark_is_true_of_the_whole_curve(formula, remark):
    assert dependence(formula, "x0").directions == {"x0": remark}


def test_a_categorys_chart_shows_the_labels_that_matter_and_its_remark_names_no_rare_one():
    found = dependence(lambda rows: 50 * (rows.shop == "s30") - 3 * (rows.shop == "s28") + rows.x0, "shop")
    assert {"s0", "s28", "s30"} <= set(found.curves["shop"].index)
    assert found.directions == {"shop": "s28 → lower"}


def test_a_flag_that_is_seldom_set_has_a_curve():
    assert dependence(lambda rows: rows.flag, "flag").directions == {"flag": "1 → higher"}


def weak_spots(errors, rows=X):
    outcome = Outcome(labels(errors), np.zeros(len(rows)))
    sides = np.arange(len(rows)) % 3 > 0, np.arange(len(rows)) % 3 == 0
    (validation, test) = (outcome.take(np.flatnonzero(side)) for side in sides)
    return weakest_segments(validation, rows[sides[0]], test, rows[sides[1]], KINDS).headline


def test_a_weak_label_is_found_and_shown_though_many_are_commoner():
    errors = noise(len(X)) * np.where(SHOPS == "s28", 6, 1)
    assert "errors are larger where “shop” is s28" in weak_spots(errors)
    assert ("shop", "s28") in scores_by(Outcome(labels(errors), np.zeros(len(X))), X[["shop"]]).lines


def test_no_weak_spot_is_said_only_where_one_could_have_been_found():
    assert weak_spots(noise(len(X))).startswith("No weak spot was found in the 5 columns searched")
    assert "too few" in weak_spots(noise(60), X[:60])


def test_a_gap_between_parts_that_may_be_chance_is_said_to():
    halves = pd.DataFrame({"shop": np.resize(["a", "b"], 200)})
    for ratio, doubted in ((1, True), (4, False)):
        outcome = Outcome(labels(noise(200) * np.resize([1, ratio], 200)), np.zeros(200))
        assert ("chance" in scores_by(outcome, halves).headline) == doubted


def test_the_residuals_are_described_by_weight():
    outcome = Outcome(labels([1.0, -2.0, 0.0, 9.0], weight=[1.0, 1, 1, 7]), np.zeros(4))
    assert study_errors(outcome).sentence() == (
        "By weight, half of the predictions are within 9 of the truth, and nine in ten within 9. "
        "80% are too low, and 10% too high."
    )


@pytest.mark.parametrize(("positive", "threshold"), [("yes", 0.15), ("no", 0.85)])
def test_a_rule_that_never_calls_the_rare_class_does_not_win_on_accuracy(positive, threshold):
    outcome = calibrated_outcome(2000, shift=-3.5).deciding(positive, threshold)
    rival = against_incumbent(outcome, pd.Series(["no"] * 2000, name="rule"), "log_loss")
    assert rival.scores["accuracy"]["gain"].high < 0
    assert rival.conclusion == "better" and "F1 for “yes”" in rival.sentence()


def test_an_incumbents_score_is_judged_by_its_ranking_and_few_rows_cannot_tell():
    outcome = calibrated_outcome(2000)
    assert against_incumbent(outcome, pd.Series(outcome.chance**3, name="score"), "log_loss").conclusion == "not_better"
    few = pd.Series(outcome.truth.to_numpy(), name="rule").where(np.arange(2000) < 4)
    rival = against_incumbent(outcome, few)
    assert rival.conclusion == "cannot_tell" and "leaves out 1,996 test rows" in rival.sentence()


LOANS = ["贷款发放后十二个月内出现逾期的客户", "贷款发放后十二个月内正常还款的客户"]


def figure_texts(html):
    svg = base64.b64decode(re.search(r"base64,([^\"]+)", html)[1]).decode()
    return "".join(re.findall(r"<text[^>]*>([^<]+)<", svg))


@pytest.mark.parametrize("classes", [LOANS, [*LOANS, "贷款发放后十二个月内提前结清的客户"]])
def test_long_classes_stay_apart_in_the_confusion_matrix(classes):
    outcome = Outcome(labels(classes * 5), np.tile(np.eye(len(classes)), (5, 1)), tuple(classes))
    with speaking("zh"):
        drawn = figure_texts(study_errors(outcome).evidence()[0])
    assert all(label in drawn for label in classes) and "混淆矩阵" in drawn


def test_long_labels_and_close_numbers_make_parts_of_their_own():
    long = pd.Series([f"{'a' * 30} {middle} {'z' * 30}" for middle in ("income", "outlay")] * 5, name="kind")
    assert parts_of(long, long).nunique() == 2
    close = pd.Series(42 + np.arange(101) / 1e4, name="level")
    assert parts_of(close, close).iloc[30] == "over 42.002, up to 42.005"


def test_a_users_label_is_not_taken_for_a_stand_in():
    values = pd.Series(["其他"] * 5 + ["缺失"] * 5 + ["稀有", None], name="职业")
    with speaking("zh"):
        assert list(parts_of(values, values).unique()) == ["其他", "缺失", "（其余类别）", "（缺失）"]


def test_a_band_of_one_value_is_named_by_it_only_if_that_is_true_of_the_test_rows_too():
    years = pd.Series(np.resize(np.arange(2019.0, 2024), 900), X.index[:900], name="x0")
    assert list(parts_of(years, years, 4).unique()) == ["up to 2020", "2021", "2022", "2023"]
    errors = noise(900) * np.where(years == 2023, 5, 1)
    assert "“x0” is 2023:" in weak_spots(errors, years.to_frame())
    later = years.mask((years == 2023) & (np.arange(900) % 3 == 0), 2024)
    assert "“x0” is over 2022:" in weak_spots(errors, later.to_frame())


def test_a_private_number_is_banded_though_it_has_few_values(monkeypatch):
    monkeypatch.setattr("stagebook.display.aliases._in_use", Aliases({"pay": "declared"}))
    pay = pd.Series(np.resize(np.arange(5.0), 100), name="pay")
    assert set(parts_of(pay, pay)) == {f"(band {at} of 4)" for at in range(1, 5)}
