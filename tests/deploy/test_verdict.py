from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from stagebook.deploy import batch as batches
from stagebook.deploy.changes import compare_columns, compare_predictions, find_novelties
from stagebook.deploy.rescoring import Rescoring, rescore
from stagebook.deploy.verdict import judge_retraining
from stagebook.display.measures import measure
from stagebook.estimators.predictor import Labelled
from stagebook.language import speaking
from stagebook.params.schema import Params
from stagebook.scoring.bias import written_biases
from stagebook.table.reading import Spelling
from stagebook.table.roles import Roles


@pytest.fixture
def watch(tmp_path):
    def run(model, rows):
        rows.to_parquet(tmp_path / "new.parquet")
        return batches.score_batch(model, "new.parquet", root=tmp_path)

    return run


def verdict_on(batch):
    return judge_retraining(batch, rescore(batch), compare_columns(batch), compare_predictions(batch))


def test_fresh_labelled_rows_raise_an_alarm_at_most_once_in_twenty(classifier, regressor, customers, watch):
    cases = zip([classifier, regressor] * 10, [25, 25, 200, 200, 1500] * 4, strict=True)
    verdicts = [verdict_on(watch(model, customers(rows, seed))) for seed, (model, rows) in enumerate(cases, 1)]
    assert sum(verdict.alarm for verdict in verdicts) <= 1


def test_only_labels_reveal_that_the_outcome_now_follows_other_rules(regressor, customers, watch):
    rows = customers(300, seed=1).assign(spend=lambda rows: rows.spend + 3)
    assert verdict_on(watch(regressor, rows.drop(columns="spend"))).action == "keep"
    batch = watch(regressor, rows)
    assert verdict_on(batch).action == "retrain"
    assert rescore(batch).scores["mae"]["value"] == pytest.approx(abs(rows.spend - regressor.predict(rows)).mean())


def test_drift_that_does_no_harm_asks_for_a_look_and_not_for_retraining(regressor, customers, watch):
    rows = customers(300, seed=1).assign(income=lambda rows: rows.income + 2, spend=lambda rows: rows.spend + 4)
    verdict = verdict_on(watch(regressor, rows))
    assert verdict.action == "check" and "“income” moved, and the predictions shifted" in verdict.answer
    assert verdict_on(watch(regressor, rows[:10])).action == "wait"


def test_sentinels_gaps_and_unknown_classes_are_not_scored(classifier, regressor, customers, watch):
    rows = customers(100, seed=1)
    rows.loc[:9, ["spend", "lost"]], rows.loc[10:14, ["spend", "lost"]] = [-999, "pending"], np.nan
    amounts, classes = (rescore(watch(model, rows)) for model in (regressor, classifier))
    assert (amounts.rows, amounts.worse, classes.rows) == (85, [], 85)
    assert "10 rows of a class that the model does not know" in classes.sentence()


def test_very_many_labelled_rows_are_sampled_evenly(regressor, customers, watch, monkeypatch):
    monkeypatch.setattr(batches, "MOST_LABELLED", 100)
    monkeypatch.setattr("stagebook.deploy.partitions.MOST_ROWS_AT_ONCE", 150)
    rows = customers(600, seed=1).sort_values("spend")
    batch = watch(regressor, rows)
    assert (batch.tally.rows, len(batch.truths)) == (600, 100)
    assert batch.truths.spend.mean() == pytest.approx(rows.spend.mean(), abs=1.5)
    assert (batch.truths.spend - batch.answers.prediction).abs().max() < 5


def test_novelties_are_counted_and_only_common_labels_named(classifier, customers, watch):
    rows = customers(100, seed=1)
    assert find_novelties(watch(classifier, rows)).to_dict() == {}
    rows.loc[:5, "plan"], rows.loc[6, "plan"], rows.loc[:2, "age"] = "<gold>", "ask Ann Lee", np.nan
    found = find_novelties(watch(classifier, rows))
    assert found.to_dict() == {"unseen categories": {"plan": 7}, "new gaps": {"age": 3}}
    assert "&lt;gold&gt;" in found._repr_html_() and "Ann" not in found._repr_html_()


def test_a_worse_score_behind_a_first_one_that_holds_is_never_called_holding(classifier, customers, watch):
    batch = watch(classifier, customers(300, seed=1))
    steady, fallen = {"value": 0.9, "low": 0.8, "high": 1.0}, {"value": 0.5, "low": 0.4, "high": 0.6}
    scores = Rescoring({"roc_auc": steady, "accuracy": fallen}, {"roc_auc": steady, "accuracy": steady}, 300)
    verdict = judge_retraining(batch, scores)
    assert (
        verdict.action == "check" and "clearly worse on accuracy (50.0%, against 90.0% in the study)." in verdict.answer
    )


def test_a_study_that_was_judged_by_costs_is_rescored_by_them(classifier, customers):
    rows = customers(300, seed=1)
    params = Params(data="t.csv", target="lost", evaluation={"costs": {"false_positive": 1, "false_negative": 5}})
    truth = classifier.predictor.truth(classifier.reading, Roles(classifier.reading.kinds, "lost"), params)
    answers = classifier.answer(rows)
    wrong = answers.prediction != rows.lost
    found = classifier.predictor.rescore(Labelled(truth, rows, answers)).scores["cost"]
    assert found.value == pytest.approx((wrong * np.where(rows.lost == "yes", 5, 1)).mean())


@pytest.fixture(scope="module")
def lender(build):
    """Ranks by ROC AUC, where about 5% default."""
    model = build(loans(3000), "bad", LogisticRegression())
    return replace(model, training=replace(model.summary, headline=["roc_auc"]))


def loans(rows, seed=0, moved=0.0, unseen=0.0):
    rng = np.random.default_rng(seed)
    debt = rng.normal(moved, 1, rows)
    return pd.DataFrame({"debt": debt, "bad": np.where(rng.random(rows) < expit(debt - 3.4 + unseen), "yes", "no")})


def test_a_fivefold_rate_calls_for_retraining_though_the_ranking_holds(lender, watch):
    rows = loans(1000, seed=1, unseen=2.1)
    batch = watch(lender, rows)
    scores, verdict = rescore(batch), verdict_on(batch)
    assert scores.change("roc_auc") != "worse" and verdict.action == "retrain"
    assert verdict.answer.startswith(f"The rate of “yes” is {(rows.bad == 'yes').mean():.1%} where the model predicted")
    assert verdict.sentence().endswith("retrain on recent rows.")


@pytest.mark.parametrize("deciding", ["roc_auc", "accuracy", "log_loss", "neg_own_score"])
def test_a_rate_that_the_model_follows_is_no_reason_to_retrain(lender, watch, deciding):
    model = replace(lender, training=replace(lender.summary, headline=[deciding]))
    batch = watch(model, loans(1000, seed=1, moved=2.1))
    assert "log_loss" in rescore(batch).worse
    assert verdict_on(batch).verdict.startswith("The rows have changed")


def test_the_verdict_names_every_worse_score_even_if_the_model_foresaw_it(lender, watch):
    batch = watch(lender, loans(1000, seed=1, moved=2.1))
    scores, verdict = rescore(batch), verdict_on(batch)
    assert verdict.verdict == "The rows have changed, and some scores have clearly worsened."
    assert {"accuracy", "log_loss"} <= set(scores.worse) and "simply be harder" in verdict.answer
    assert all(f"{measure(name).inline} (" in verdict.answer for name in scores.worse)
    assert scores.scores["gini"]["value"] == pytest.approx(2 * scores.scores["roc_auc"]["value"] - 1)
    assert "ks" in scores.scores


def test_a_weighted_rate_is_called_so_and_stands_beside_the_plain_one(lender, watch):
    truth = lender.summary.truth
    reading = replace(truth.reading, columns={**truth.reading.columns, "w": Spelling("number")})
    model = replace(lender, training=replace(lender.summary, truth=replace(truth, weight="w", reading=reading)))
    batch = watch(model, loans(500).assign(bad=["yes"] * 50 + ["no"] * 450, w=[1.0] * 50 + [2.0] * 450))
    answer = verdict_on(batch).answer
    assert "The rate of “yes” is 5.3%" in answer and "The scores are weighted by “w”" in answer
    assert "weighted by “w”. With each row counted once, the rate of “yes” is 10.0%." in answer
    assert "each row counts once" in compare_predictions(batch).sentence()
    with speaking("zh"):
        assert "不加权时，“yes”的比例为 10.0%" in verdict_on(batch).answer
        assert "个百分点" in rescore(batch).calibration.evidence()[0]
    assert "weight" not in verdict_on(watch(lender, loans(500))).answer


def test_a_bias_that_the_study_had_too_is_no_reason_to_retrain(build, watch):
    model = build(loans(3000), "bad", LogisticRegression(class_weight="balanced"))
    test = loans(750, seed=2)
    biases = written_biases(model.predictor.outcome(test[["debt"]], test["bad"]))
    remembering = replace(model, training=replace(model.summary, biases=biases))
    states = [rescore(watch(one, loans(1000, seed=1))).calibration.is_off for one in (model, remembering)]
    assert states == [True, False]


def test_a_mean_that_moves_a_little_is_seen_where_the_score_is_not(regressor, customers, watch):
    batch = watch(regressor, customers(600, seed=1).assign(spend=lambda rows: rows.spend + 0.4))
    assert not rescore(batch).worse and verdict_on(batch).action == "retrain"


def test_no_sign_is_said_only_of_rows_that_could_have_shown_one(lender, watch):
    few, unlabelled, many = loans(40, seed=1), loans(3000, seed=1)[["debt"]], loans(3000, seed=1)
    verdicts = [verdict_on(watch(lender, rows)) for rows in (few, unlabelled, many)]
    assert [(one.action, one.conclusive) for one in verdicts] == [("keep", False), ("keep", False), ("keep", True)]
    assert ["No sign" in one.verdict for one in verdicts] == [False, False, True]


def test_the_rows_of_one_group_or_one_day_are_not_counted_as_independent(regressor, customers):
    rows = customers(400, seed=1).assign(shop="north", day=np.arange(400) // 20)
    rows["spend"] += np.random.default_rng(0).normal(size=20)[rows.day]

    def rescored(**roles):
        truth = replace(regressor.summary.truth, **roles)
        return regressor.predictor.rescore(Labelled(truth, rows, regressor.answer(rows)))

    assert rescored(time="day").biases["mean"].error > 2 * rescored().biases["mean"].error
    assert not rescored(group="shop").scores


@pytest.mark.parametrize(("wild", "action"), [(1, "keep"), (6, "check")])
def test_a_few_numbers_far_outside_the_range_are_listed_and_more_move_the_column(
    classifier, customers, watch, wild, action
):
    rows = customers(150, seed=1).drop(columns="lost")
    rows.loc[: wild - 1, "age"] = 400
    batch = watch(classifier, rows)
    assert find_novelties(batch).to_dict() == {"values out of range": {"age": wild}}
    assert verdict_on(batch).action == action


def test_intervals_that_hold_nearly_everything_are_not_called_better():
    new, old = {"value": 0.998, "low": 0.99, "high": 1.0}, {"value": 0.95, "low": 0.93, "high": 0.97}
    assert Rescoring({"coverage": new}, {"coverage": old}, 500).change("coverage") == "higher"


def test_a_label_that_the_table_had_but_no_learned_row_has_is_unseen(classifier, customers, watch):
    rows = customers(200, seed=1)
    dropped = rows.plan == rows.plan.mode()[0]
    model = classifier.with_training(rows[~dropped], {})
    assert find_novelties(watch(model, rows)).to_dict() == {"unseen categories": {"plan": dropped.sum()}}
