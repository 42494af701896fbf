"""A model's language changes what is said of it, and none of its names or numbers."""

import re
from dataclasses import replace
from pathlib import Path

from fastapi.testclient import TestClient

from stagebook.deploy.archive import read_about
from stagebook.deploy.batch import score_batch
from stagebook.deploy.changes import compare_columns, compare_predictions, find_novelties
from stagebook.deploy.model import Model, load_model
from stagebook.deploy.rescoring import rescore
from stagebook.deploy.serving import make_app
from stagebook.deploy.verdict import judge_retraining
from stagebook.language import speaking


def test_a_model_remembers_its_language_and_an_earlier_one_is_english(classifier, tmp_path):
    with speaking("zh"):
        made = Model(classifier.predictor, classifier.reading, classifier.features)
        earlier = load_model(Path(__file__).parents[1] / "fixtures/format1/models/example-regression.skops")
    replace(made, training=classifier.training).save(tmp_path / "m.skops")
    assert (read_about(tmp_path / "m.skops")["language"], load_model(tmp_path / "m.skops").language) == ("zh", "zh")
    assert earlier.language == "en"


def test_monitoring_in_chinese_keeps_every_key_code_and_figure(classifier, customers, tmp_path):
    rows = customers(300, seed=1).assign(income=lambda rows: rows.income + 3)
    rows.assign(age=rows.age.where(rows.index % 3 > 0)).to_csv(tmp_path / "new.csv", index=False)

    def monitored():
        batch = score_batch(classifier, tmp_path / "new.csv")
        scores, columns, shift = rescore(batch), compare_columns(batch), compare_predictions(batch)
        parts = [columns, shift, scores, scores.calibration, find_novelties(batch)]
        said = "".join(one._repr_html_() for one in [*parts, judge_retraining(batch, scores, columns, shift)])
        return [one.to_dict() for one in parts], re.sub("<[^>]*>|&nbsp;", " ", said)

    with speaking("zh"):
        facts, said = monitored()
    assert facts == monitored()[0]
    assert set(re.findall("[a-z]{3,}", said)) <= {"income", "age", "plan", "basic", "plus", "yes", "rier"}


def test_a_refusal_in_chinese_still_points_at_its_field(regressor):
    with speaking("zh"):
        client = TestClient(make_app(regressor), base_url="http://localhost")
        fault = client.post("/predict", json=[{"income": "lots", "age": 4, "plan": "plus"}]).json()["detail"][0]
        assert "每个请求" in client.get("/openapi.json").json()["info"]["description"]
        assert re.search("[一-鿿]", client.get("/health", headers={"Host": "shop.example"}).json()["detail"][0]["msg"])
    assert fault["loc"][-1] == "income" and re.search("[一-鿿]", fault["msg"])
