"""What the summary and the front page say of the studies of each value."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from stagebook.findings import Finding
from stagebook.language import speaking
from stagebook.params.evaluation import Evaluation
from stagebook.runner.manifest import summarise
from stagebook.scoring.intervals import Score
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.separate import Contest
from stagebook.site.front import Front
from stagebook.site.render import render
from stagebook.stages.each.front import EachSummary
from stagebook.stages.each.joined import Joined
from stagebook.stages.each.picture import leads_picture
from stagebook.stages.each.rows import _Joining
from stagebook.study.parts import Part

LEAK = Finding("suspected_leak", ("refund",), "“refund” alone predicts it.").to_dict()
NO_SIGNAL = Finding("no_signal", (), "Nothing beats the baseline.").to_dict()
GAPS = Finding("missing_target", ("y",), "Some rows have no target.").to_dict()
CLEAR = Contest("rmse", 120, 1.0, 3.0, Score(2.0, 1.5, 2.5), 0.09)


def scored(mae, findings=()):
    test, baseline = ({"mae": Score(value, 0.9 * value, 1.1 * value).to_dict()} for value in (mae, 9.0))
    said = {"headline": ["mae"], "conclusion": "better", "verdict": "It beats it.", "model": {"name": "ridge"}}
    return said | {"test": test, "baseline": baseline, "findings": list(findings)}


@pytest.fixture
def summary(tmp_path):
    def make(pooled=(), north=(), whole=CLEAR, routed=("N", "S"), more=()):
        parts = [Part("region", label, label, f"p{at}", 100, 80, 20, run=tmp_path) for at, label in enumerate("NS")]
        for part, own in zip(parts, (scored(1.111, north), scored(2.222)), strict=True):
            part.folder.mkdir(parents=True, exist_ok=True)
            (part.folder / "summary.json").write_text(json.dumps(summarise("", [own])))
        parts.append(Part("region", "<b>", "<b>", "b", 6, 5, 1, "too_small", "It has 5 training rows."))
        parts += more
        earlier = scored(7.777, pooled) | {"task": "regression", "threshold": 0.2, "importance": {"x": 1}}
        earlier["test"]["pooled_only"] = Score(1.0).to_dict()
        by_value = {label: {"against_pooled": whole.to_dict()} for label in "NS"} if whole else {}
        by_value[None] = {"pooled": {"mae": Score(4.444).to_dict()}}
        own = {key: value for key, value in scored(1.5).items() if key != "findings"} if whole else {}
        joined = Joined(lambda: None, list(routed), "mae", own, [], whole, {}, by_value)
        return summarise("", [earlier, EachSummary("region", parts, earlier, joined).facts()])

    return make


def page(summary):
    return render("front", title="", tabs=[], front=Front("s", summary))


def test_nothing_of_the_pooled_model_is_left_as_if_it_were_the_delivered_one(summary):
    found = summary(pooled=[NO_SIGNAL, GAPS])
    assert found["test"] == scored(1.5)["test"] and found["findings"] == [GAPS]
    assert not {"threshold", "importance"} & set(found) and found["pooled"]["threshold"] == 0.2
    assert NO_SIGNAL in found["pooled"]["findings"]


def test_every_value_has_an_entry_and_a_line(summary):
    found = summary()
    assert {label: one["answered_by"] for label, one in found["each"].items()} == {
        "N": "own",
        "S": "own",
        "<b>": "pooled",
    }
    text = page(found)
    assert 'href="each/p0/index.html"' in text and "It has 5 training rows." in text and "&lt;b&gt;" in text


@pytest.mark.parametrize(
    ("lead", "conclusion", "words"),
    [
        (Score(2, 1, 3), "better", "clearly beat the pooled"),
        (Score(0.05, 0.01, 0.2), "better", "only slightly"),
        (Score(0, -0.05, 0.05), "not_better", "no better"),
        (Score(0, -1, 1), "cannot_tell", "cannot tell"),
        (Score(1), "cannot_tell", "cannot tell"),
        (Score(-2, -3, -1), "worse", "The pooled model clearly beats"),
    ],
)
def test_the_verdict_follows_the_paired_interval(summary, lead, conclusion, words):
    found = summary(whole=replace(CLEAR, lead=lead))
    assert found["separate"]["conclusion"] == conclusion and words in found["verdict"]


def test_studies_that_cannot_be_paired_still_stand_side_by_side(summary):
    found = summary(whole=None)
    assert (found["conclusion"], found["test"]) == ("cannot_tell", {})
    assert "2.22" in page(found) and "Against pooled" not in page(found)


def test_a_leak_in_one_value_withholds_its_line_and_the_whole_but_not_the_others(summary):
    found = summary(north=[LEAK])
    assert found["conclusion"] == found["separate"]["conclusion"] == "withheld"
    assert found["answer"] == "Where “region” is “N”: “refund” alone predicts it."
    assert "1.11" not in page(found) and "2.22" in page(found)


def test_a_leak_in_the_pooled_study_withholds_every_line_unless_it_is_the_column_itself(summary):
    found = summary(pooled=[LEAK])
    assert {found["each"][label]["conclusion"] for label in "NS"} == {"withheld"} and "2.22" not in page(found)
    line = summary(pooled=[LEAK | {"columns": ["region"]}])["each"]["S"]
    assert (line["conclusion"], line["against_pooled"]["conclusion"]) == ("better", "withheld")


def test_where_no_value_has_a_model_the_pooled_studys_scores_and_findings_stand(summary):
    found = summary(pooled=[NO_SIGNAL], routed=())
    assert found["test"]["mae"]["value"] == 7.777 and found["findings"] == [NO_SIGNAL]
    assert found["verdict"].startswith("No “region” has a model of its own")


def test_a_failed_study_is_a_caution_and_the_first_thing_to_do(summary):
    found = summary(more=[Part("region", "W", "W", "w", 206, 160, 46, "failed", "KeyError")])
    (caution,) = found["findings"]
    assert "“W” of “region”: 50" in caution["message"] and found["next_step"].startswith(caution["remedy"])


def test_rows_with_no_value_have_the_pooled_score_unless_it_is_withheld(summary):
    missing = [Part("region", None, "(missing)", "m", 50, 40, 10, "no_value", "None.")]
    assert "4.44" in page(summary(more=missing)) and "4.44" not in page(summary(more=missing, pooled=[LEAK]))


def test_equal_answers_are_called_the_same(summary):
    found = summary(whole=replace(CLEAR, pooled=1.0, lead=Score(0, 0, 0)))
    assert "exactly alike" in found["answer"] and page(found).count(">the same<") == 2


def test_an_interval_that_the_axis_cuts_ends_in_an_arrow(summary):
    found = summary()
    assert "▸" not in page(found)
    found["each"]["N"]["test"]["mae"]["high"] = 99
    assert page(found).count("▸") == 1


def test_a_drivers_bar_is_its_share_of_the_models():
    drivers = {"lines": [{"name": "x", "size": 1}], "whole": 3}
    assert Front("s", {"drivers": drivers}).drivers[0]["width"] == 33


@pytest.mark.parametrize(
    ("own", "rule", "compared"),
    [
        (0.3, None, ["accuracy", "f1", "roc_auc", "log_loss"]),
        (0.5, None, ["roc_auc", "log_loss"]),
        (0.5, "f1", ["f1", "roc_auc", "log_loss"]),
    ],
)
def test_no_score_is_set_against_the_pooled_one_if_a_threshold_alone_would_part_them(own, rule, compared):
    study = SimpleNamespace(params=SimpleNamespace(evaluation=Evaluation(threshold=rule)))
    joining = _Joining(study, None, [SimpleNamespace(summary={"threshold": own})], {"threshold": 0.3})
    chance = np.array([0.1, 0.4, 0.35, 0.8])
    test = Outcome(pd.Series(list("aabb")), np.c_[1 - chance, chance], ("a", "b"), "b", 0.3)
    vars(joining)["tests"] = test, test
    assert list(filter(joining._is_comparable, ["accuracy", "f1", "roc_auc", "log_loss"])) == compared


def test_the_picture_shows_each_value_s_lead_unless_the_verdict_is_withheld(summary):
    assert "N: 2, S: 2 and All together: 2." in leads_picture(summary())["html"]
    assert leads_picture(summary(pooled=[LEAK])) is None and leads_picture(summary(whole=None)) is None


def test_in_chinese_only_the_words_change(summary):
    with speaking("zh"):
        chinese = summary()
    assert chinese["verdict"] == "按“region”分别建模明显优于合并模型。"
    assert all(chinese[key] == summary()[key] for key in ("each", "separate", "test", "conclusion"))
