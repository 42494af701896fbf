import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from stagebook.anomaly.criteria import Quota, known_anomalies
from stagebook.anomaly.evaluation import anomaly_scorecard, check_flags
from stagebook.anomaly.flags import explain_flags
from stagebook.anomaly.predictor import Flagger
from stagebook.anomaly.standout import standing_out
from stagebook.anomaly.summary import summarise_anomalies
from stagebook.anomaly.validation import label_scores, lead_in_roc_auc, score_detectors
from stagebook.errors import InputError
from stagebook.estimators.detectors.panel import Panel
from stagebook.scoring.intervals import Score
from stagebook.site.front import Front
from unlabelled import frame, parcels, preparation_for, quick_detectors

TRAIN, QUOTA = parcels(), Quota(0.05)
UNITS = TRAIN.index.to_series()


@pytest.fixture(scope="module")
def flagger():
    panel = Panel(preparation_for(TRAIN), quick_detectors()).fit(TRAIN)
    return Flagger(panel, QUOTA.cut(panel.known_scores_))


def board_for(flagger, test, truth=None):
    return anomaly_scorecard(
        score_detectors(flagger.panel, test, TRAIN, UNITS, truth, QUOTA), flagger.answer(test)["prediction"], UNITS, {}
    )


def fired(board):
    return [finding.code for check in check_flags(board, QUOTA, len(TRAIN)) for finding in check.findings]


def test_scores_against_labels_agree_with_scikit_learn_and_share_tied_places():
    odd, scores = np.array([1, 0, 1, 0, 0, 1, 0, 0], bool), np.array([9, 5, 5, 3, 2, 2, 1, 0.0])
    found = [score.value for score in label_scores(odd, scores, np.arange(8), Quota(0.25)).values()]
    assert found == pytest.approx([roc_auc_score(odd, scores), average_precision_score(odd, scores), 1.5 / 2])


def test_anomalies_are_the_named_label_or_all_but_the_commonest():
    labels = pd.Series(["ok", "ok", "ok", "Fraud", "typo", None], name="y")
    assert known_anomalies(labels, labels.index).fillna(9).tolist() == [0, 0, 0, 1, 1, 9]
    assert known_anomalies(labels, labels.index, "fraud").fillna(9).tolist() == [0, 0, 0, 1, 0, 9]
    with pytest.raises(InputError, match='Did you mean "Fraud"'):
        known_anomalies(labels, labels.index, "frau")
    with pytest.raises(InputError, match="usual majority"):
        known_anomalies(labels[2:], labels.index[2:])


def test_the_panel_beats_single_columns_on_combinations_and_fills_the_front_page(flagger):
    test = parcels(200, seed=1)
    truth = pd.Series(test.index % 20 == 0, test.index, float, name="y is 1")
    test.loc[truth == 1, "price"] = (test["price"] + 60) % 120 + 30 * (test["price"] >= 60)
    board = board_for(flagger, test, truth)
    assert board.test["planted_combinations"].low > board.baseline["planted_combinations"].high
    assert board.test["planted_extremes"].value > 0.95
    assert board.test["roc_auc"].value > 0.95
    assert fired(board_for(flagger, parcels(200, seed=1))) == []
    assert "labels_not_found" not in fired(board)
    flags = explain_flags(flagger, test, flagger.answer(test)["score"], test.index[truth == 1])
    leads = score_detectors(flagger.panel, test, TRAIN, UNITS, truth, QUOTA).leads
    facts = summarise_anomalies(board, leads, flags)
    front = Front("s", facts | {"findings": []})
    assert (facts["conclusion"], facts["headline"][0]) == ("better", "roc_auc")
    flagged = flagger.answer(test)["prediction"].sum()
    assert front.verdict.startswith(f"The {flagged} strangest of 200 rows are flagged, and 10 of them stand out")
    assert {line["name"] for line in front.drivers[:2]} == {"price", "distance"}
    assert len(front.scores) == 3
    named = front.answer.partition("Those that stand out are rows ")[2]
    assert sorted(map(int, re.findall(r"\d+", named))) == test.index[truth == 1].tolist()
    assert "a real fault can rank below sound rows" in facts["next_step"]
    assert flags.to_frame()["stands_out"].to_dict() == {row: truth[row] for row in flags.reasons}
    assert flags._repr_html_().count("(stands out)") == 10
    board.test["roc_auc"] = Score(0.55, 0.45, 0.65)
    assert "not clearly above chance" in summarise_anomalies(board, leads, flags)["verdict"]


def test_shifted_rows_and_labels_that_mark_nothing_odd_are_noticed(flagger):
    test = parcels(200, seed=1)
    assert fired(board_for(flagger, test.assign(distance=test["distance"] + 300))) == ["too_many_flags"]
    assert fired(board_for(flagger, test, pd.Series(test.index % 9 == 0, test.index, float))) == ["labels_not_found"]
    assert check_flags(board_for(flagger, test, pd.Series(0.0, test.index)), QUOTA, len(TRAIN))[1].skipped


def test_the_flags_in_pure_noise_are_no_discovery():
    rows = frame(np.random.default_rng(0).normal(size=(400, 4)))
    panel = Panel(preparation_for(rows), quick_detectors()).fit(rows[:200])
    flagger, test = Flagger(panel, QUOTA.cut(panel.known_scores_)), rows[200:]
    answers, detectors = flagger.answer(test), score_detectors(panel, test, rows[:200], UNITS, None, QUOTA)
    cells = panel.cells(test)
    apart = test.index[standing_out(panel, cells, panel.detector_scores(cells))]
    board = anomaly_scorecard(detectors, answers["prediction"], UNITS, {})
    flags = explain_flags(flagger, test, answers["score"], apart)
    facts = summarise_anomalies(board, detectors.leads, flags)
    assert (facts["conclusion"], facts["anomalies"]["standing_out"]) == ("not_better", 0)
    assert "no clear gap sets them apart" in facts["verdict"] and "would get as many" in facts["answer"]

    for lead, is_slight in ((Score(0.03, 0.01, 0.05), True), (Score(0.2, 0.1, 0.3), False)):
        facts = summarise_anomalies(board, dict.fromkeys(detectors.leads, lead), flags)
        assert facts["conclusion"] == "better" and ("only slightly" in facts["verdict"]) == is_slight


def test_a_few_test_rows_settle_nothing(flagger):
    test = parcels(20, seed=1)
    checks = check_flags(board_for(flagger, test, pd.Series(test.index == 3, test.index, float)), QUOTA, len(TRAIN))
    assert all(check.skipped for check in checks)
    half_flagged = board_for(flagger, test[:2].assign(distance=[500.0, 5000.0]))
    assert check_flags(half_flagged, Quota(0.01), 10)[0].skipped
    odd = np.arange(100) < 3
    assert np.isnan(lead_in_roc_auc(odd, odd * 1.0, np.zeros(100), np.arange(100)).low)


def test_a_lead_between_equally_good_scores_is_claimed_about_5_times_in_100():
    rng, odd = np.random.default_rng(0), np.arange(200) < 12
    leads = [lead_in_roc_auc(odd, *(odd + rng.normal(size=(2, 200))), np.arange(200)) for _ in range(400)]
    assert 0.015 < np.mean([not lead.low <= 0 <= lead.high for lead in leads]) < 0.075


def test_ten_anomalies_that_both_rank_first_do_not_rule_out_a_lead():
    odd = np.arange(100) < 10
    lead = lead_in_roc_auc(odd, odd * 1.0, odd * 2.0, np.arange(100))
    assert lead.high == pytest.approx(0.5 * (1 - 0.025**0.1))


def test_rows_spliced_from_noise_rank_by_chance_also_among_the_training_rows():
    rows = frame(np.random.default_rng(0).normal(size=(900, 6)))
    panel = Panel(preparation_for(rows), quick_detectors(), folds=3).fit(rows)
    scores = score_detectors(panel, rows, None, rows.index.to_series(), None, QUOTA).to_frame()
    assert scores["planted_combinations"].tolist() == pytest.approx([0.5] * len(scores), abs=0.04)
