"""A policy's model file: its answers and reasons, and what is shown of it."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.clean import Imputer
from stagebook.deploy.archive import read_about
from stagebook.deploy.batch import score_batch
from stagebook.deploy.cases import worked_cases
from stagebook.deploy.changes import compare_columns, compare_predictions
from stagebook.deploy.model import Model, load_model
from stagebook.deploy.privacy import with_aliases
from stagebook.deploy.rescoring import rescore
from stagebook.deploy.serving import make_app
from stagebook.deploy.verdict import judge_retraining
from stagebook.display import aliases
from stagebook.errors import InputError
from stagebook.params.schema import Params
from stagebook.policy.actions import Actions
from stagebook.policy.overlap import Support
from stagebook.policy.predictor import Advisor
from stagebook.policy.row_effects import AverageEffects
from stagebook.policy.segment_tree import SegmentTree
from stagebook.site.card import Card
from stagebook.site.front import Front
from stagebook.site.render import render
from stagebook.table import Reading
from stagebook.table.reading import Spelling
from stagebook.table.roles import Roles

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 2)).round(3), columns=["loyalty", "spend"])
ACTIONS = Actions("agent", ["Anna Meyer", "Li Wei"], [0, 0.5], "sales")
WANTED = np.where(X.loyalty <= 0, "Li Wei", "Anna Meyer")


def model_of(**how):
    advisor = Advisor(ACTIONS, AverageEffects([0.0, 0.75]), **how)
    reading = Reading({name: Spelling("number") for name in [*X, "sales"]})
    facts = {"test": {"value": {"value": 1.0, "low": 0.8, "high": 1.2}}, "headline": ["value"]}
    roles, params = Roles(reading.kinds, "sales"), Params(data="table.csv", target="sales")
    return Model(advisor, reading, list(X)).with_training(X, facts, roles, params)


@pytest.fixture(scope="module")
def by_rule():
    gains = np.column_stack([np.zeros(len(X)), np.where(X.loyalty <= 0, 1.5, -1.0)])
    return model_of(rule=make_pipeline(Imputer(), SegmentTree()).fit(X, gains))


def test_a_rules_reasons_are_its_own_questions_and_add_up_to_the_lead_in_its_segment(by_rule, tmp_path):
    answers = load_model(by_rule.save(tmp_path / "m.skops") and tmp_path / "m.skops").answer(X, reasons=2)
    assert (answers.prediction == WANTED).all() and (answers.explained == "segment_lead_" + answers.prediction).all()
    assert set(answers.reason_1) == {"loyalty"} and answers.reason_2.isna().all()
    assert (answers.base + answers.reason_1_effect).tolist() == pytest.approx(np.where(X.loyalty <= 0, 1.5, 1))


def test_where_the_log_overrules_the_advice_the_reasons_say_why_the_row_had_no_chance():
    chances = make_pipeline(Imputer(), StandardScaler(), LogisticRegression())
    chances.fit(X, np.where(X.spend > 0, "Li Wei", "Anna Meyer"))
    answers = model_of(single=1, support=Support(chances, ACTIONS.labels, [0.0, 0.1])).answer(X, reasons=1)
    overruled = answers["overlap_Li Wei"] == 0
    assert 20 < overruled.sum() < 100 and ((answers.prediction == "Anna Meyer") == overruled).all()
    assert set(map(tuple, answers.loc[overruled, ["explained", "reason_1"]].to_numpy())) == {("chance_Li Wei", "spend")}
    assert set(answers.explained[~overruled]) == {"lead_Li Wei"} and answers.base[~overruled].iloc[0] == 0.25


def test_it_has_no_probabilities_and_no_accuracy(by_rule):
    with pytest.raises(InputError, match="Use predict"):
        by_rule.predict_proba(X)
    with pytest.raises(InputError, match="monitor"):
        by_rule.score(X, WANTED)


def test_private_actions_are_in_its_answers_but_in_nothing_that_is_shown(by_rule, tmp_path, monkeypatch):
    hidden = aliases.Aliases({"agent": "names"}, {"agent": {"Anna Meyer": "agent 2", "Li Wei": "agent 1"}}, "sales")
    model = with_aliases(by_rule, hidden)
    client = TestClient(make_app(model), base_url="http://localhost")
    reply = client.post("/predict", json=[{"loyalty": -1, "spend": None}])
    assert reply.json() == [{"prediction": "Li Wei", "effect_Li Wei": 0.75}]
    shown = [client.get("/openapi.json").text, worked_cases(model)._repr_html_()]

    monkeypatch.setattr(aliases, "_in_use", hidden)
    got = RNG.choice(ACTIONS.labels, len(X))
    X.assign(agent=np.char.upper(got), sales=RNG.normal(size=len(X)) - 2 * (got == WANTED)).to_csv(tmp_path / "new.csv")
    batch = score_batch(model, tmp_path / "new.csv")
    scores, shift = rescore(batch), compare_predictions(batch)
    assert judge_retraining(batch, scores, compare_columns(batch), shift).action == "retrain"
    shown += [scores._repr_html_(), shift._repr_html_(), json.dumps(scores.judgement.facts)]
    assert "^effect_" in shown[0] and all("agent 1" in text for text in shown[1:])
    assert not any(label in text for label in ACTIONS.labels for text in shown)


def test_its_card_gives_the_results_and_assumptions_and_claims_no_refit(by_rule, tmp_path):
    by_rule.save(tmp_path / "m.skops")
    lower = replace(by_rule.predictor, actions=replace(ACTIONS, sign=-1))
    cards = [{"title": "Did it work?", "header": ["Action", "Effect"], "lines": [[["Li Wei"], ["+0.75"]]]}]
    summary = {"findings": [], "cards": cards, "assumptions": lower.assumptions(), "columns": {"agent": {}}}
    card = Card(Front("s", summary), {"name": "s", "data": {"source": "t.csv"}}, read_about(tmp_path / "m.skops"))
    page = render("card", card=card, tabs=[])
    assert all(text in page for text in ("+0.75", "Lower is better for “sales”", "“Li Wei” costs 0.5"))
    assert not any(text in page.lower() for text in ("refitted", "weak segments", "not used"))


@pytest.mark.parametrize(("conclusion", "is_shown"), [("better", True), ("withheld", False)])
def test_a_card_has_scores_only_if_its_study_has_a_verdict(by_rule, tmp_path, conclusion, is_shown):
    by_rule.save(tmp_path / "m.skops")
    score = {"value": 40.6, "low": 40.0, "high": 41.0}
    weak = {"summary": "At worst 12.3.", "parts": [{"column": "spend", "part": "low", "rows": 50, "value": score}]}
    summary = {"findings": [], "conclusion": conclusion, "test": {"value": score}, "weak_segments": weak}
    card = Card(Front("s", summary), {"name": "s", "data": {"source": "t.csv"}}, read_about(tmp_path / "m.skops"))
    page = render("card", card=card, tabs=[])
    assert ("40.6" in page) == ("At worst" in page) == is_shown
