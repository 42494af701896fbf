import os

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from stagebook.errors import InputError
from stagebook.files import content_digest
from stagebook.study.assignment import CHOSEN_PARAMS
from stagebook.study.opening import open_study


@pytest.fixture
def by_hand(scratch, monkeypatch):
    scratch.describe()
    (scratch.root / "notebooks").mkdir()
    monkeypatch.chdir(scratch.root / "notebooks")
    monkeypatch.setattr("sys.path", list(os.sys.path))
    return lambda: open_study("params/s.yaml")


def test_a_missing_input_says_which_stage_to_run(by_hand):
    with pytest.raises(InputError, match=r'"cleaned" has not been made yet\. Run 02_cleaning\.ipynb first'):
        by_hand().read("cleaned")


def test_a_hand_run_reads_the_last_good_run_and_writes_only_a_draft(scratch, by_hand):
    scratch.write("runs/s/01_eda/a.json", "1")
    scratch.write("runs/s/manifest.json", "{}")
    delivered = scratch.contents("runs/s")
    study = by_hand()
    study.write("a", study.read("a") + 1)
    assert by_hand().read("a") == 2
    assert study.path("model.skops").parent.name == "s.draft"
    assert scratch.contents("runs/s") == delivered

    os.utime(scratch.root / "runs/s.draft/a.json", (1e9, 1e9))
    assert by_hand().read("a") == 1, "a draft from before the last run is not used"


def test_results_of_an_earlier_split_are_not_mixed_with_a_new_one(by_hand):
    by_hand().write("train", [1, 2])
    for source, made in (("train", "cleaned"), ("cleaned", "recipe")):
        study = by_hand()
        study.write(made, study.read(source))
    by_hand().write("train", [2, 3])
    with pytest.raises(InputError, match=r'"cleaned" was made from results that have since changed\. Run 02_cleaning'):
        by_hand().read("recipe")


def test_lab_chooses_the_study(scratch, by_hand, monkeypatch):
    scratch.describe("other")
    monkeypatch.setenv(CHOSEN_PARAMS, "params/other.yaml")
    monkeypatch.setattr("__main__.params", "params/default.yaml", raising=False)
    assert open_study("params/default.yaml").params.name == open_study().params.name == "other"
    assert open_study("s").params.name == by_hand().params.name == "s", "only the notebook's own study is replaced"


def test_results_come_back_as_they_were_written(by_hand):
    frame = pd.DataFrame({"名": ["a", None], "n": [1.0, None]}, pd.Index([3, 9], name="row"))
    study = by_hand()
    for name, value in {"frame": frame, "series": frame.n, "plain": {"a": [1]}, "model": Ridge(3)}.items():
        study.write(name, value)
    assert study.read("frame").equals(frame) and study.read("series").equals(frame.n)
    assert (study.read("plain"), study.read("model").alpha) == ({"a": [1]}, 3)


def test_equal_estimators_have_equal_digests(by_hand):
    study, digests = by_hand(), []
    for slope in (1, 1, 2):
        study.write("model", Ridge().fit([[0], [1]], [0, slope]))
        digests.append(content_digest(study.path("model.skops")))
    assert digests[0] == digests[1] != digests[2]


def test_looks_at_rows_with_no_target_are_counted_for_each_task_apart(by_hand, scratch):
    rows = pd.DataFrame({"x": [1.0, 2.0]})
    for number, task in enumerate(["clustering", "anomaly", "anomaly"]):
        scratch.write("params/own.yaml", f"data: table.csv\ntask: {task}\n")
        open_study("params/own.yaml").count_look(rows, rows.x.to_numpy() + number)
    assert sorted(len(list(folder.iterdir())) for folder in (scratch.root / "runs/.scored").iterdir()) == [1, 2]


def test_an_edit_to_a_base_makes_a_draft_stale(scratch, by_hand):
    scratch.write("params/base.yaml", "data: t.csv\ntarget_from: a > 1")
    scratch.write("params/s.yaml", "extends: params/base.yaml")
    first = by_hand()
    first.write("train", [first.params.target_from])
    scratch.write("params/base.yaml", "data: t.csv\ntarget_from: a > 2")
    second = by_hand()
    with pytest.raises(InputError, match="target_from changed from a > 1 to a > 2"):
        second.read("train")
    second.write("train", [second.params.target_from])
    with pytest.raises(InputError, match=r"params/base\.yaml has changed since this notebook opened it"):
        first.read("train")
