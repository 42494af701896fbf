"""Which study is opened, what can be read of it, and when its results are out of date."""

import os
import shutil
import sys
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from scratch import REPOSITORY, Scratch
from stagebook.deploy.model import Model
from stagebook.errors import InputError
from stagebook.project import Project
from stagebook.runner import kernels
from stagebook.study.makers import find_maker
from stagebook.study.opening import open_study

pytestmark = pytest.mark.xdist_group("opening")  # the study is run once
QUICK = {"effort": "quick", "models": ["linear"]}


@pytest.fixture
def here(scratch, monkeypatch):
    (scratch.root / "notebooks/deep").mkdir(parents=True)
    monkeypatch.chdir(scratch.root / "notebooks/deep")
    monkeypatch.setattr(sys, "path", list(sys.path))
    return scratch


@pytest.fixture(scope="module")
def finished(tmp_path_factory, shared_kernels):
    project, rng = Scratch(tmp_path_factory.mktemp("finished")), np.random.default_rng(0)
    table = pd.DataFrame({"code": [f"=00{at}" for at in range(120)], "a": rng.normal(size=120), "b": rng.random(120)})
    project.write("table.csv", table.assign(y=np.where(table.a > 0, "01", "02")).to_csv(index=False))
    project.describe(columns={"id": "code"}, modeling=QUICK)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "open_kernels", lambda: nullcontext(shared_kernels))
        project.report()
    return project


@pytest.fixture
def done(finished, here):
    shutil.copytree(finished.root, here.root, dirs_exist_ok=True)
    return here


@pytest.mark.parametrize("typed", ["", "params/default.yaml"])
def test_the_projects_own_study_is_its_only_one_or_its_default(here, typed):
    here.describe("loans")
    assert open_study(typed).params.name == "loans"
    here.describe("homes")
    with pytest.raises(InputError, match="several studies and no default: homes and loans"):
        open_study(typed)
    here.describe("default")
    assert open_study(typed).params.data.path == "table.csv"


def test_a_study_is_found_by_its_name_or_its_file_and_a_slip_gets_a_suggestion(here):
    here.describe("loans", name="lending")
    for typed in ("lending", "loans", "params/loans.yaml", "../../params/loans.yaml", here.root / "params/loans.yaml"):
        assert open_study(typed).params.name == "lending"
    for typed, told in {
        "lendnig": '"lending"',
        "params/laons.yaml": '"params/loans.yaml"',
        "concrete": "lending",
    }.items():
        with pytest.raises(InputError, match=told):
            open_study(typed)


def test_a_study_that_was_run_with_no_parameter_file_opens(done):
    shutil.rmtree(done.root / "params")
    assert len(open_study().read("train")) == len(open_study("s").read("train")) == 92


def test_every_result_of_a_finished_study_can_be_read_as_it_was(done):
    study = open_study("s")
    rows = study.read("test_predictions")
    assert rows.code.tolist() == [f"=00{row - 1}" for row in rows.row] and rows.loss.dtype == float
    assert "'=00" in done.read("runs/s/05_evaluation/test_predictions.csv")
    assert isinstance(study.read("model"), Model) and study.read("summary") == done.json("runs/s/summary.json")
    with pytest.raises(InputError, match=r'Did you mean "recipe"\? There are: .*model, .*summary, .*test_predictions'):
        study.read("recipes")


def test_saved_rows_may_be_untidy_and_never_hide_a_result(done):
    study = open_study()
    study.save_rows("odd.csv", pd.DataFrame([[1, "a", 0.5], [2, 3, 1.5]], columns=["n", "n", 7]))
    assert study.read("odd").to_dict("list") == {"n": [1, 2], "n (2)": ["a", "3"], "7": [0.5, 1.5]}
    study.save_rows("train.csv", study.read("train").head(2))
    assert len(study.read("train")) == 92 and study.read("recipe")


@pytest.mark.parametrize("typed", ["s", "params/s.yaml"])
def test_a_path_holds_the_current_content_and_writing_leaves_the_run_alone(done, typed):
    delivered, name = done.contents("runs/s"), "test_predictions.csv"
    old = open_study(typed).path(name)
    old.write_text("an old draft")
    os.utime(old, (1e9, 1e9))
    assert open_study(typed).path(name).read_bytes() == delivered[f"runs/s/05_evaluation/{name}"]
    open_study(typed).path(name).write_text("mine")
    assert open_study(typed).path(name).read_text() == "mine" and done.contents("runs/s") == delivered


@pytest.mark.parametrize(
    ("change", "told", "still_good"),
    [
        ({"columns": {"id": "code", "ignore": "b"}}, r'^Since "(?!private).*ignore gained “b”\. Run 01_eda', []),
        ({"cleaning": {"max_missing": 0.2}}, r"from 0\.\d+ to 0\.2\. Run 02_cleaning", ["train"]),
        ({"validation": {"folds": 2}}, r"validation\.folds .*Run 04_modeling", ["train", "cleaned", "preparation"]),
    ],
)
def test_a_changed_setting_names_the_first_notebook_that_reads_it(done, change, told, still_good):
    done.describe(**{"columns": {"id": "code"}, "modeling": QUICK} | change)
    for name in ("recipe", "model", "summary", "test_predictions"):
        with pytest.raises(InputError, match=told):
            open_study("params/s.yaml").read(name)
        assert open_study("s").read(name) is not None
    assert all(len(open_study("params/s.yaml").read(name)) for name in still_good)
    assert open_study("s").params.columns.ignore == []


def test_changed_data_is_noticed_in_a_run_and_in_a_draft(done):
    done.describe(columns={"id": "code"}, modeling=QUICK, compute={"jobs": 1})
    for _ in range(2):
        assert len(open_study().read("train"))
        done.write("table.csv", done.read("table.csv") + "x,1,1,01\n")
        with pytest.raises(InputError, match=r"table\.csv changed\. Run 01_eda\.ipynb first"):
            open_study().read("train")
        study = open_study()
        study.write("train", study.read_table().frame)
    assert len(open_study("s").read("train")) == 92, "by name, drafts are left out"


def test_a_draft_keeps_the_settings_that_it_read_also_when_it_is_written_again(here):
    here.describe(seed=1)
    first = open_study()
    first.write("train", [first.params.seed])
    second = open_study()
    second.write("train", second.read("train") * 2)
    here.describe(seed=1, modeling=QUICK)
    assert open_study().read("train") == [1, 1]
    here.describe(seed=2)
    with pytest.raises(InputError, match=r"seed changed from 1 to 2\. Run 01_eda\.ipynb first"):
        open_study().read("train")
    third = open_study()
    third.write("train", [third.params.seed])
    with pytest.raises(InputError, match="has changed since this notebook opened it"):
        second.read("train")


@pytest.mark.parametrize(
    ("task", "makers"),
    [
        (None, {"train": "01", "mending": "02", "preparation": "03", "recipe": "04", "test_predictions": "05"}),
        ("clustering", {"cleaned": "02", "clusters": "05"}),
        ("anomaly", {"cleaned": "02", "flagged": "05"}),
        ("forecasting", {"test_predictions": "05"}),
    ],
)
def test_the_notebook_that_makes_a_result_is_known_before_any_run(task, makers):
    stages = Project(REPOSITORY).stages("notebooks", task)
    for name, number in (makers | {"model": "05"}).items():
        assert find_maker(name, stages).startswith(number), name


def test_a_stage_reads_another_study_and_follows_what_it_read_there(tiny):
    reading = "other = sb.open_study('other').read('total') if study.params.name == 's' else 0"
    tiny.stage("02_show", reading, "study.record(other=other, own=sb.open_study(params).read('total'))")
    tiny.write("more.csv", "x,y\n1,1\n2,2\n")
    tiny.describe("other", data="more.csv")
    with pytest.raises(InputError, match='"other" has not been run'):
        tiny.report()
    tiny.report("other"), tiny.report()
    assert [tiny.json("runs/s/summary.json")[key] for key in ("other", "own")] == [3, 85]
    tiny.write("runs/other.draft/total.json", "0")
    tiny.report("other", force=True)
    assert tiny.report() == {}
    tiny.write("more.csv", "x,y\n1,1\n5,2\n")
    tiny.report("other")
    assert tiny.report() == {"02_show": "runs/other/01_read/total.json changed"}
    assert tiny.json("runs/s/summary.json")["other"] == 6
