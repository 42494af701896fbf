"""A model of a column with limits and remarks asks for that column alone, through every interface."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.clean import Imputer
from stagebook.deploy.batch import score_batch
from stagebook.deploy.model import Model, load_model
from stagebook.deploy.payloads import Refusal, read_rows, row_schema
from stagebook.deploy.predict import predict_file
from stagebook.display.aliases import Aliases
from stagebook.features.categories import OneHot
from stagebook.params.source import Source
from stagebook.supervised.predictor import make_predictor
from stagebook.table import read_table

WORTH = {"none": -30, "some": 30, ">20 kg": 50, **{f"{n} kg": n for n in range(1, 21)}}
NEW = ["none", "some", ">20 kg", "20 kg"]
WANTED = pytest.approx([WORTH[value] for value in NEW], abs=1e-6)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("companions")
    pd.DataFrame([*WORTH.items()] * 12, columns=["load", "y"]).to_csv(folder / "t.csv", index=False)
    table = read_table(folder / "t.csv")
    X = table.frame.drop(columns="y")
    encode = ColumnTransformer([("labels", OneHot(), ["load (limit or remark)"])], remainder=StandardScaler())
    pipeline = Pipeline([("impute", Imputer()), ("encode", encode), ("model", LinearRegression())])
    predictor = make_predictor(pipeline.fit(X, table.frame.y), None)
    Model(predictor, table.reading, list(X)).with_training(X, {}).save(folder / "model.skops")
    return load_model(folder / "model.skops", trust=["sklearn.linear_model._base.LinearRegression"])


def test_frames_and_arrays_need_only_the_source(model):
    assert model.feature_names_in_.tolist() == ["load"]
    assert model.predict(pd.DataFrame({"load": NEW})) == WANTED
    assert model.predict(np.array([[3.0], [7.0]])) == pytest.approx([3, 7])
    assert model.explain(pd.DataFrame({"load": ["some"]})).largest(1).reason_1_value.tolist() == ["some"]


def test_a_file_is_scored_and_monitored_and_an_unlearned_side_is_counted(model, tmp_path):
    pd.DataFrame({"load": [*NEW, "<2 kg"], "other": 1}).to_csv(tmp_path / "new.csv", index=False)
    source = Source.of(tmp_path / "new.csv")
    tally = predict_file(model, source, tmp_path / "out.csv")
    *known, unlearned = pd.read_csv(tmp_path / "out.csv").prediction
    assert (known, unlearned) == (WANTED, pytest.approx(2))
    assert tally.limits == score_batch(model, source).tally.limits == {"load": 1}
    assert not +tally.unreadable


def test_a_request_names_only_the_source_and_in_its_unit(model):
    schema = row_schema(model, Aliases())
    assert schema["required"] == [*schema["properties"]] == ["load"]
    assert model.answer(read_rows([{"load": value} for value in NEW], model)).prediction.tolist() == WANTED
    with pytest.raises(Refusal) as caught:
        read_rows([{"load": "3 lb"}], model)
    assert "in lb, but the model learned it in kg" in caught.value.faults[0]["msg"]


def test_predict_names_the_unit_that_made_gaps_and_counts_bare_numbers(tmp_path):
    rows = pd.DataFrame(
        {"load": [f"{n} kg" for n in range(1, 20)] + ["3 lb"], "share": [f"{n}%" for n in range(5, 25)]}
    )
    rows.to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv")
    pipeline = Pipeline([("impute", Imputer()), ("model", LinearRegression())]).fit(table.frame, np.arange(20.0))
    model = Model(make_predictor(pipeline, None), table.reading, list(table.frame))
    rows.assign(share=12).to_csv(tmp_path / "new.csv", index=False)
    assert predict_file(model, Source.of(tmp_path / "new.csv"), tmp_path / "out.csv").lines()[1:] == [
        "Values in another unit, taken as gaps: 1 in “load” (lb, not kg). Convert them to have them used.",
        "Bare numbers, read with the %, K or 万 of the training values: 20 in “share”.",
    ]
