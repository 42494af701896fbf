"""A saved model of format 1 for each task, in every use."""

import io
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from stagebook.deploy.archive import read_about
from stagebook.deploy.batch import score_batch
from stagebook.deploy.cases import worked_cases
from stagebook.deploy.changes import compare_columns, compare_predictions
from stagebook.deploy.model import load_model
from stagebook.deploy.predict import predict_file
from stagebook.deploy.rescoring import rescore
from stagebook.deploy.serving import make_app
from stagebook.deploy.verdict import judge_retraining
from stagebook.display.measures import measure
from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.site.card import Card
from stagebook.site.front import Front
from stagebook.site.render import render

FIXTURES = Path(__file__).parents[1] / "fixtures/format1/models"
TASKS = ["classification", "regression", "clustering", "anomaly", "forecasting"]


@cache
def saved(task):
    return load_model(FIXTURES / f"example-{task}.skops"), pd.read_csv(FIXTURES / f"example-{task}.rows.csv")


def assert_as_recorded(answers, task):
    found, recorded = io.StringIO(answers.to_csv(index=False)), FIXTURES / f"example-{task}.answers.csv"
    pd.testing.assert_frame_equal(pd.read_csv(found), pd.read_csv(recorded), atol=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_it_loads_with_no_trust_and_answers_as_when_it_was_saved(task):
    model, rows = saved(task)
    assert (model.task, read_about(FIXTURES / f"example-{task}.skops")["format"]) == (task, 1)
    assert_as_recorded(model.forecast() if not model.by_row else model.answer(rows.head(8), reasons=1), task)


@pytest.mark.parametrize("task", TASKS)
def test_it_is_served_with_the_same_answers(task):
    model, rows = saved(task)
    client, body = TestClient(make_app(model), base_url="http://localhost"), rows.head(8).to_json(orient="records")
    reply = client.get("/forecast") if not model.by_row else client.post("/predict?reasons=1", content=body)
    assert_as_recorded(pd.DataFrame(reply.json()), task)


@pytest.mark.parametrize("task", TASKS[:-1])
def test_its_worked_cases_add_up(task):
    model = saved(task)[0]
    cases = worked_cases(model)
    outputs = model.predictor.explained(cases.contributions.rows)
    assert abs(outputs - cases.contributions.total[:, None]).min(axis=1) == pytest.approx(0, abs=1e-9)
    assert cases.predictions.nunique() > 1 and "made-up" in cases._repr_html_()


@pytest.mark.parametrize("task", TASKS)
def test_rows_like_its_own_are_scored_against_the_study_and_raise_no_alarm(task):
    batch = score_batch(saved(task)[0], FIXTURES / f"example-{task}.rows.csv")
    drift = [] if task == "forecasting" else [compare_columns(batch), compare_predictions(batch)]
    scores = rescore(batch)
    assert scores.scores and judge_retraining(batch, scores, *drift).action == "keep"


def test_a_forecast_that_has_gone_wrong_calls_for_retraining(tmp_path):
    model, rows = saved("forecasting")
    rows.assign(passengers=rows.passengers * 3).to_csv(tmp_path / "actuals.csv", index=False)
    batch = score_batch(model, tmp_path / "actuals.csv")
    assert judge_retraining(batch, rescore(batch)).action == "retrain"
    assert model.predictor.beside_actuals(batch.truths)._repr_html_().count("0 of 12 values fell inside") == 1


def test_a_forecast_refuses_reasons_and_rows_that_it_would_ignore(tmp_path):
    model = saved("forecasting")[0]
    with pytest.raises(InputError, match="no reasons per row"):
        predict_file(model, None, tmp_path / "out.csv", reasons=3)
    with pytest.raises(InputError, match="--data cannot change it"):
        predict_file(model, Source.of(FIXTURES / "example-forecasting.rows.csv"), tmp_path / "out.csv")


MANIFEST = {"name": "my study", "number": 2, "data": {"source": "table.csv"}}


@pytest.mark.parametrize("task", TASKS)
def test_its_card_gives_the_objective_the_scores_the_findings_and_the_call(task):
    about = read_about(FIXTURES / f"example-{task}.skops")
    test, finding = about["training"]["test"], {"code": "own", "severity": "note", "message": "<b>Odd</b>"}
    front = Front("my study", {"objective": "Who <i>stays</i>?", "test": test, "findings": [finding]})
    page = render("card", card=Card(front, MANIFEST, about), tabs=[])
    name = next(iter(test))
    assert measure(name).write_range(test[name]) in page
    assert "Who &lt;i&gt;stays" in page and "&lt;b&gt;Odd" in page
    assert "stagebook predict --study &#39;my study@2&#39;" in page
    assert ("--reasons" in page) == (task != "forecasting")


def test_a_card_names_what_must_be_trusted_and_the_module_that_must_be_there():
    about = read_about(FIXTURES / "example-regression.skops")
    card = Card(Front("s", {"findings": []}), MANIFEST, about, ["mine.Step"])
    page = render("card", card=card, tabs=[])
    assert "--model model.skops --trust mine.Step" in page and "on the Python path: mine." in page
    assert 'trust=["mine.Step"]' in card.python_elsewhere and "whole model" not in page


def test_a_values_card_calls_the_studys_model_of_that_run_and_says_that_it_routes():
    routed = read_about(FIXTURES / "example-regression.skops")
    front = Front("my study, on the rows whose “region” is “north”", {"findings": []})
    card = Card(front, MANIFEST, routed | {"features": []}, routed=routed)
    assert card.commands.startswith("stagebook predict --study 'my study@2' --data new.csv")
    assert 'open_study("my study@2").read("model")' in card.python
    page = render("card", card=card, tabs=[])
    assert "which routes" in page and "model.skops" not in page


def test_a_made_up_row_that_is_flagged_is_not_called_ordinary():
    model = saved("anomaly")[0]
    cases = worked_cases(model)
    assert "an ordinary one" in cases.sentence() and cases._levels(4e-17) == ["0"]
    strict = replace(model, predictor=replace(model.predictor, cut=-1))
    assert worked_cases(strict).sentence().startswith("Even the made-up row of middle values is flagged")
