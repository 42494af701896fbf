"""One model file that sends each row to its value's model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.deploy.model import Model, load_model
from stagebook.deploy.predict import predict_file
from stagebook.deploy.routing import ValueModel, route_models, routed_features
from stagebook.deploy.self_test import ChangedAnswersError, record_answers, repeat_answers
from stagebook.estimators.predictor import Labelled, Truth
from stagebook.params.source import Source
from stagebook.supervised.predictor import make_predictor
from stagebook.table import Reading
from stagebook.table.reading import Spelling

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"x": RNG.normal(size=60), "z": RNG.normal(size=60)})
CLASSES = pd.cut(ROWS.x, [-9, -0.5, 0.5, 9], labels=["a", "b", "c"]).astype("str")


def reading(key):
    return Reading({"x": Spelling("number"), "z": Spelling("number"), "id": Spelling("id"), "key": key})


def fitted(columns, y, estimator=None, rows=ROWS, **rule):
    pipeline = make_pipeline(StandardScaler(), estimator or Ridge(1e-9))
    predictor = make_predictor(pipeline.fit(rows[columns], y), **rule)
    return Model(predictor, reading(Spelling("id")), columns).with_training(rows, {})


def routed(pooled, parts, key=None):
    router = route_models(pooled, "key", [ValueModel(value, value, model) for value, model in parts.items()])
    return Model(router, reading(key or Spelling("category", labels=tuple(parts))), routed_features(router), ["id"])


@pytest.fixture(scope="module")
def slopes():
    return fitted(["x"], 0 * ROWS.x), fitted(["x"], 3 * ROWS.x), fitted(["z", "x"], ROWS.z - 3 * ROWS.x)


@pytest.fixture(scope="module")
def model(slopes):
    pooled, north, south = slopes
    known = ROWS.assign(key=pd.Series(["North", "south"] * 30, dtype="str"))
    return routed(pooled, {"North": north, "south": south, "tiny": None}).with_training(known, {})


def test_rows_keep_their_order_and_ids_and_say_who_answered(model, tmp_path):
    keys = ["south", " NORTH ", None, "west", "tiny", "South"]
    rows = pd.DataFrame({"id": list("abcdef"), "key": keys, "x": 1.0, "z": 10.0}, index=[5, 5, 3, 2, 1, 0])
    model.save(tmp_path / "model.skops")
    answers = load_model(tmp_path / "model.skops").answer(rows)
    assert answers.index.equals(rows.index) and answers["id"].tolist() == list("abcdef")
    assert answers.prediction.round(6).tolist() == [7, 3, 0, 0, 0, 7]
    assert answers.answered_by.tolist() == ["south", "North", "(pooled)", "(pooled)", "(pooled)", "south"]
    assert is_regressor(model)


@pytest.mark.parametrize("kind", ["number", "id", "category"])
def test_a_year_is_one_value_however_it_is_spelled(slopes, kind):
    key = Spelling(kind, labels=("2023", "2024") if kind == "category" else ())
    model = routed(slopes[0], {"2023": slopes[1], "2024": slopes[2]}, key)
    for years in ([2023, 2024, 2025], [2023.0, 2024.0, np.nan], ["2023.0", " 2024", ""]):
        assert model.predict(pd.DataFrame({"key": years, "x": 1.0, "z": 0.0})).round(6).tolist() == [3, -3, 0]


def test_a_value_with_no_model_is_not_taken_for_one_that_differs_in_case(slopes):
    model = routed(slopes[0], {"AA": slopes[1], "Aa": None, "aa": slopes[2]})
    assert model.predict(pd.DataFrame({"key": ["AA", "Aa", "aa"], "x": 1.0, "z": 0.0})).round(6).tolist() == [3, 0, -3]


def test_reasons_are_those_of_the_rows_own_model_in_any_batch(model, slopes):
    rows = pd.DataFrame({"key": ["North", "south"], "x": 2.0, "z": 1.0})
    together = model.answer(rows, reasons=2)
    assert together.reason_1_effect[0] == pytest.approx(slopes[1].explain(rows).effects.x[0])
    assert together.reason_1_direction.tolist() == ["raises", "lowers"]
    assert model.explain(rows).total == pytest.approx(together.prediction)
    pd.testing.assert_frame_equal(model.answer(rows.head(1), reasons=2), together.head(1))


def test_predict_counts_and_names_the_rows_that_the_pooled_model_answers(model, tmp_path):
    (tmp_path / "new.csv").write_text("key,x,z\nwest,1,1\nwest,2,1\n,1,1\nNorth,1,1\n")
    tally = predict_file(model, Source(path=str(tmp_path / "new.csv")), tmp_path / "out.csv")
    assert tally.lines()[0] == (
        "The pooled model answered 3 rows, whose “key” has no model of its own: 2 with “west” and 1 with no value."
    )


def test_a_part_may_lack_a_class_and_have_its_own_threshold():
    two = ROWS[CLASSES != "a"]
    eager = fitted(["x"], CLASSES[two.index], LogisticRegression(), two, positive="c", threshold=0.001)
    model = routed(fitted(["x"], CLASSES, LogisticRegression()), {"p": eager, "q": None})
    rows = pd.DataFrame({"key": ["p", "q"] * 20, "x": 0.0})
    answers = model.answer(rows)
    assert answers.prediction[:2].tolist() == ["c", "b"] and answers.probability_a[0] == 0
    assert model.predict_proba(rows).sum(axis=1) == pytest.approx(1)
    truths = answers[["prediction"]].rename(columns={"prediction": "y"})
    rescored = model.predictor.rescore(Labelled(Truth("y", Reading({})), truths, answers))
    assert rescored.scores["accuracy"].value == 1, "monitor scores the decisions that were given"


def test_loading_would_notice_a_change_in_any_one_part(slopes):
    pooled, north, south = slopes
    before, after = (routed(pooled, {"1": north, "2": last}, Spelling("id")) for last in (south, north))
    columns = before.reading.only(before.features)
    with pytest.raises(ChangedAnswersError):
        repeat_answers(after.predictor, columns, record_answers(before.predictor, columns, None))
