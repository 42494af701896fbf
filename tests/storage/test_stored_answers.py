"""A model opens as long as it repeats its answers to made-up rows, whatever the libraries' versions."""

import json
import warnings
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from stagebook.deploy import archive
from stagebook.deploy.model import Model, load_model
from stagebook.errors import InputError
from stagebook.estimators.clusterers.clusterer import Clusterer
from stagebook.features.dates import CalendarParts
from stagebook.features.text import TfidfEncoder
from stagebook.forecasting.axis import TimeAxis
from stagebook.storage.objects import types_in
from stagebook.supervised.predictor import ClassificationPredictor, RegressionPredictor, make_predictor
from stagebook.table import Reading
from stagebook.table.reading import Spelling

MODELS = Path(__file__).parents[1] / "fixtures/format1/models"
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"pay": RNG.normal(50, 9, 200), "town": RNG.choice(["York", "Hull"], 200)})
READING = Reading({"pay": Spelling("number"), "town": Spelling("category", labels=("Hull", "York"))})


@pytest.fixture
def other_libraries(monkeypatch):
    """Call it, and from then on scikit-learn seems to be 9.0."""
    versions = archive.installed_versions() | {"scikit-learn": "9.0"}
    return lambda: monkeypatch.setattr(archive, "installed_versions", lambda: versions)


@pytest.fixture(scope="module")
def saved_again(tmp_path_factory):
    @cache
    def saved(name):
        file = tmp_path_factory.mktemp(name) / "m.skops"
        load_model(MODELS / f"{name}.skops").save(file)
        return file

    return saved


def own_model(estimator, folder, summary=True):
    """Its pipeline takes neither a missing value nor an unseen label."""
    encode = make_column_transformer((OneHotEncoder(sparse_output=False), ["town"]), remainder="passthrough")
    model = Model(make_predictor(make_pipeline(encode, estimator).fit(ROWS, ROWS.pay)), READING, list(ROWS))
    (model.with_training(ROWS, {}) if summary else model).save(folder / "m.skops")
    return folder / "m.skops"


def opened(file):
    return load_model(file, trust=types_in(file))


def stored(file):
    with zipfile.ZipFile(file) as members:
        return json.loads(members.read(archive.ANSWERS))


def plant(monkeypatch, kind, method, change):
    original = getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda self, *given: change(original(self, *given), *given))


@pytest.mark.parametrize("name", ["study-binary", "forecast-theta"])
def test_other_versions_alone_refuse_nothing(name, other_libraries, saved_again):
    file = saved_again(name)
    other_libraries()
    with warnings.catch_warnings(action="error"):
        assert load_model(file).task == load_model(MODELS / f"{name}.skops").task


def changed_where(rows_of):
    def change(answers, X):
        return answers.assign(prediction=answers.prediction + rows_of(X))

    return change


@pytest.mark.parametrize(
    ("name", "kind", "method", "change"),
    [
        ("study-binary", TfidfEncoder, "transform", lambda out, _: 0 * out),
        ("study-binary", CalendarParts, "transform", lambda out, _: 0 * out),
        (
            "study-binary",
            ClassificationPredictor,
            "answer",
            lambda out, _: out.assign(prediction=out.prediction.iloc[0]),
        ),
        ("example-regression", RegressionPredictor, "answer", lambda out, _: out * 1.001),
        ("example-regression", RegressionPredictor, "answer", lambda out, _: out.drop(columns="low")),
        ("example-regression", RegressionPredictor, "answer", changed_where(lambda X: X.iloc[:, 0].isna())),
        ("example-regression", RegressionPredictor, "answer", changed_where(lambda X: X.iloc[:, 0] > 600)),
        ("example-regression", RegressionPredictor, "answer", lambda out, _: out.missing_attribute),
        ("tree-cart-regression", DecisionTreeRegressor, "apply", lambda out, _: np.roll(out, 1)),
        ("clusters-k-means", Clusterer, "remoteness", lambda out, _: out**1.1),
        ("forecast-theta", TimeAxis, "times", lambda out, _: out + pd.Timedelta(hours=1)),
    ],
)
def test_planted_breakage_is_refused_with_the_versions(
    name, kind, method, change, other_libraries, monkeypatch, saved_again
):
    file, version = saved_again(name), archive.installed_versions()["scikit-learn"]
    other_libraries()
    plant(monkeypatch, kind, method, change)
    with pytest.raises(InputError, match="no longer gives the answers") as caught:
        load_model(file)
    assert f"here there is scikit-learn 9.0. Install scikit-learn=={version}, or rerun" in str(caught.value)


def test_a_change_for_unseen_labels_only_is_noticed(monkeypatch, saved_again):
    file = saved_again("tree-cart-regression")
    plant(monkeypatch, RegressionPredictor, "answer", changed_where(lambda X: X.eq("made-up label").any(axis=1)))
    with pytest.raises(InputError, match="The libraries are those that it was made with"):
        load_model(file)


@pytest.mark.parametrize("name", ["named-regression", "trees-multiclass", "boosting-large-trees", "study-binary"])
def test_rounding_in_the_features_is_no_breakage(name, monkeypatch, saved_again):
    file = saved_again(name)
    model = load_model(file)

    def rounded(out, *_):
        return out * (1 + np.finfo(out.dtype).eps) if isinstance(out, np.ndarray) else out

    plant(monkeypatch, Pipeline, "transform", rounded)
    assert load_model(file).task == model.task


def test_a_row_on_a_trees_split_is_not_relied_on(monkeypatch, tmp_path):
    pays = stored(own_model(Ridge(), tmp_path))["rows"]["pay"]
    plant(monkeypatch, Ridge, "predict", lambda out, X: out + 100 * (X[:, -1] > pays[10]))
    file = own_model(Ridge(), tmp_path)
    assert not stored(file)["steady"][10] and sum(stored(file)["steady"]) > 30
    monkeypatch.undo()
    plant(monkeypatch, Ridge, "predict", lambda out, X: out + 100 * (X[:, -1] >= pays[10]))
    assert opened(file).task == "regression"


@pytest.mark.parametrize("summary", [True, False])
def test_a_pipeline_that_refuses_odd_rows_is_checked_on_the_others(summary, monkeypatch, tmp_path):
    file = own_model(Ridge(), tmp_path, summary)
    assert opened(file).predict(ROWS) == pytest.approx(ROWS.pay, abs=0.01)
    plant(monkeypatch, Ridge, "predict", lambda out, _: 1.01 * out)
    with pytest.raises(InputError, match="no longer gives"):
        opened(file)


@pytest.mark.parametrize("share", [1, 0.02])
def test_a_model_with_random_answers_is_not_refused(share, monkeypatch, tmp_path):
    rng = np.random.default_rng(1)
    plant(
        monkeypatch, Ridge, "predict", lambda out, _: out + rng.normal(size=len(out)) * (rng.random(len(out)) < share)
    )
    for _ in range(10):
        assert opened(own_model(Ridge(), tmp_path, summary=False)).task == "regression"


def test_a_model_that_takes_no_made_up_row_is_saved_and_says_so_under_other_libraries(
    other_libraries, monkeypatch, tmp_path
):
    plant(monkeypatch, Ridge, "predict", lambda out, X: out if np.isin(X[:, -1], ROWS.pay).all() else 1 / 0)
    file = own_model(Ridge(), tmp_path, summary=False)
    assert len(opened(file).predict(ROWS)) == len(ROWS)
    other_libraries()
    with pytest.warns(UserWarning, match="holds no answers"):
        opened(file)


def test_the_made_up_rows_hold_no_real_value_or_rare_label(tmp_path):
    rows = ROWS.assign(town=["secret village"] * 4 + ["York"] * 196, note=[f"secret {n}" for n in range(200)])
    rows["email"] = rows.note + "@example.org"
    columns = {"town": Spelling("category", labels=("York", "secret village")), "pay": Spelling("number")}
    reading = Reading(columns | {"note": Spelling("text"), "email": Spelling("id")})
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["pay"])), Ridge()).fit(rows, rows.pay)
    Model(make_predictor(pipeline), reading, list(rows)).with_training(rows, {}).save(tmp_path / "m.skops")
    made_up = stored(tmp_path / "m.skops")["rows"]
    assert "York" in made_up["town"] and "secret" not in json.dumps(made_up)
    assert not set(made_up["pay"]) & set(rows.pay)


@pytest.mark.parametrize(
    "change", [lambda out, _: out.missing_attribute, lambda out, _: out * np.nan, lambda out, _: out * 20]
)
def test_format_1_under_other_libraries_is_refused_if_it_fails_or_is_far_off(change, other_libraries, monkeypatch):
    other_libraries()
    plant(monkeypatch, RegressionPredictor, "answer", change)
    with pytest.raises(InputError, match=r"no longer gives the answers.*Install scikit-learn==1\.9\.1"):
        load_model(MODELS / "example-regression.skops")


def test_format_1_with_types_that_no_fixture_vouches_for_warns_under_other_libraries(other_libraries):
    other_libraries()
    with pytest.warns(UserWarning, match=r"holds no answers.*scikit-learn 1\.9\.1"):
        opened(MODELS / "own-qda.skops")
