"""What users saved with format 1 still gives its answers. See tests/fixtures/format1/README.md."""

import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone

from scratch import Scratch
from stagebook import open_study
from stagebook.deploy.model import load_model
from stagebook.errors import InputError
from stagebook.estimators.early_stopping import EarlyStopping
from stagebook.site.build import build_site
from stagebook.storage import format1, objects
from stagebook.storage.names import homes, model_parts
from stagebook.storage.objects import types_in
from stagebook.table.roles import Roles

FIXTURES = Path(__file__).parents[1] / "fixtures/format1"
MODELS = sorted(file for file in FIXTURES.glob("models/*.skops") if not file.stem.startswith("example-"))

pytestmark = pytest.mark.filterwarnings("ignore:.*own-.*holds no answers", "ignore:Trying to unpickle estimator")


def assert_as_recorded(answers, file):
    found = pd.read_csv(io.StringIO(answers.to_csv(index=False)))
    pd.testing.assert_frame_equal(found, pd.read_csv(file), rtol=1e-5, atol=1e-6)


@pytest.fixture(scope="module", params=MODELS, ids=lambda file: file.stem)
def opened(request):
    file = request.param
    return file, load_model(file, trust=types_in(file) if file.stem.startswith("own-") else ())


def test_a_model_gives_its_recorded_answers(opened):
    file, model = opened
    rows = file.with_suffix(".rows.csv")
    rows = pd.read_csv(rows, dtype=str) if rows.exists() else None
    answers = model.answer(rows, reasons=1) if model.by_row else model.forecast(rows)
    assert_as_recorded(answers, file.with_suffix(".answers.csv"))


def test_saved_again_it_passes_its_own_check_on_nearly_every_made_up_row(opened, tmp_path):
    file, released = opened
    model = released.save(tmp_path / "m.skops")
    assert repr(load_model(tmp_path / "m.skops", trust=types_in(file)).predictor).startswith(
        type(model.predictor).__name__
    )
    with zipfile.ZipFile(tmp_path / "m.skops") as archive:
        steady = json.loads(archive.read("answers.json"))["steady"]
    assert sum(steady) >= 0.9 * len(steady) > 0
    assert [name for name in types_in(tmp_path / "m.skops") if re.match(r"stagebook\.\w+\.", name)] == []


@pytest.mark.parametrize("name", ["own-qda", "own-bagging", "own-stock-steps"])
def test_a_stock_estimator_from_a_cell_needs_trust(name):
    file = FIXTURES / f"models/{name}.skops"
    with pytest.raises(InputError, match=r"--trust sklearn\.") as caught:
        load_model(file)
    assert load_model(file, trust=re.findall(r"--trust (\S+)", str(caught.value))).by_row


def test_every_class_that_format_1_models_could_hold_is_in_a_fixture():
    held = {name for file in MODELS for name in types_in(file)}
    assert {old for old, stable in format1.STABLE_NAMES.items() if stable in model_parts()} - held == set()
    assert set(format1.STABLE_NAMES.values()) <= set(homes())


def test_renamed_attributes_are_carried_over_so_that_a_saved_recipe_can_be_fitted_again():
    blend = objects.loads((FIXTURES / "models/thorough-binary.skops").read_bytes()).pipeline[-1]
    stopping = [member for member in blend.fitted_ if isinstance(member, EarlyStopping)]
    assert stopping and all(clone(member).earlier_stops == member.earlier_stops for member in stopping)
    assert not any(hasattr(member, "pilots") for member in stopping)


@pytest.fixture
def project(tmp_path):
    with zipfile.ZipFile(FIXTURES / "project.zip") as archive:
        archive.extractall(tmp_path)
    return Scratch(tmp_path)


def test_a_released_run_still_predicts(project):
    rows = FIXTURES / "project.rows.csv"
    words = ["predict", "--data", rows, "--out", "out.csv", "--reasons", "1"]
    project.command(*words, "--study", "churn")
    found, recorded = pd.read_csv(project.root / "out.csv"), pd.read_csv(FIXTURES / "project.answers.csv")
    pd.testing.assert_frame_equal(found, recorded, rtol=1e-5, atol=1e-6)
    assert "--trust shop_steps.Winsoriser" in project.command(*words, "--model", "runs/churn/model.skops", expect=2)
    project.command(*words, "--model", "runs/churn/model.skops", "--trust", "shop_steps.Winsoriser")


def test_a_released_run_is_still_listed_compared_and_exported(project):
    assert "churn" in project.command("status")
    shutil.copytree(project.root / "runs/churn", project.root / "runs/twin")
    assert "twin" in project.command("compare", "--study", "churn", "--study", "twin")
    build_site(project.root / "runs/churn", project.root / "reports/churn", project.root, None)  # not in the zip
    assert "Model format 1" in project.read("reports/churn/card.html")
    project.command("export", "--study", "churn", "--out", "churn.html")
    assert "Winsoriser" in project.read("churn.html")


def test_the_results_of_a_released_run_are_still_read_and_fitted(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.syspath_prepend(project.root / "lib")
    study = open_study("params/churn.yaml")
    roles, rows = study.read("roles"), study.read("cleaned")
    assert isinstance(roles, Roles) and roles.target in rows
    X, y = rows.drop(columns=roles.target), rows[roles.target]
    assert len(study.read("mending").fit_transform(X)) == len(study.read("preparation").fit_transform(X, y)) == len(X)
    assert set(study.read("recipe").fit(X, y).predict(X)) == set(y)


def test_a_released_project_says_to_upgrade_before_it_runs_anything(project):
    before = project.contents("notebooks", "runs/churn")
    for words in ("report --params churn", "refresh", "verify --study churn", "monitor --study churn --data x.csv"):
        assert "`stagebook upgrade`" in project.command(*words.split(), expect=2)
    tested = subprocess.run([sys.executable, "-m", "invoke", "test"], cwd=project.root, capture_output=True, text=True)
    assert tested.returncode == 2 and "`stagebook upgrade`" in tested.stdout
    assert project.contents("notebooks", "runs/churn") == before


def test_a_released_project_runs_with_its_edits_once_upgraded(project):
    old, released = project.contents("notebooks"), project.json("runs/churn/summary.json")
    project.command("upgrade")
    backup = project.root / ".upgrade-backups/1"
    assert all((backup / name).read_bytes() == content for name, content in old.items())
    upgraded = project.contents(".")
    assert "nothing to upgrade" in project.command("upgrade")
    assert {name: upgraded[name] for name in project.contents(".")} == project.contents(".")

    sealed = pd.read_csv(project.root / "runs/churn/05_evaluation/test_predictions.csv", dtype=str)["编号"]
    table = pd.read_csv(project.root / "data/customers.csv", dtype=str, keep_default_na=False)
    table["side"] = table["编号"].isin(sealed).map({True: "test", False: "train"})  # as the changelog advises
    project.write("data/customers.csv", table.to_csv(index=False))
    project.write("params/churn.yaml", project.read("params/churn.yaml") + "split: {column: side}\n")
    project.report("churn")
    summary = project.json("runs/churn/summary.json")
    assert summary["riskiest_segment"] == released["riskiest_segment"]
    assert "Churn by plan" in project.read("reports/churn/01_eda.html")
    assert "<td>25 neighbours" in project.read("reports/churn/04_modeling.html").replace('<th scope="row">', "<td>")
    assert "max_iter=500" in project.read("runs/churn/04_modeling.ipynb")
    words = ["--data", "data/customers.csv", "--out", "out.csv"]
    assert "shop_steps.Winsoriser" in project.command("predict", "--model", "runs/churn/model.skops", *words, expect=2)
