import pytest

from reruns import Fitted, loans
from stagebook.files import write_json
from stagebook.project import Project
from stagebook.runner.job import Folders
from stagebook.runner.previous import against_previous
from stagebook.study import artifacts

TABLE = loans(400)


def saved(run, fitted, number, **summary):
    """A run with no model file, whose manifest is returned."""
    (run / "05_evaluation").mkdir(parents=True)
    for name, value in fitted.results.items():
        artifacts.store(run / "05_evaluation", name, value)
    found = {"format": 1, "task": "regression", "test": {"rmse": {}}} | fitted.summary | summary
    tables = {"data": {"sha256": str(number)}, "test_rows": {"digest": ""}}
    manifest = fitted.manifest | tables | {"format": 1, "number": number}
    write_json(run / "summary.json", found)
    write_json(run / "manifest.json", manifest)
    return manifest


@pytest.fixture
def folders(tmp_path):
    return Folders(Project(tmp_path), "s")


def rerun(folders, **summary):
    manifest = saved(folders.next_run, Fitted(TABLE, 2, features=["x"]), 2, **summary)
    return against_previous(folders, folders.next_run, manifest)


def test_a_rerun_is_judged_against_the_last_and_says_what_was_left_out(folders):
    saved(folders.run, Fitted(TABLE[:300], 1), 1)
    found = rerun(folders)
    assert (found["number"], found["conclusion"]) == (1, "worse") and found["changes"]["rmse"]["low"] > 0
    assert found["sentence"].startswith("This model is clearly worse than the last in RMSE")
    assert "no longer loads" in found["sentence"] and "model.skops" in found["cause"]
    assert "for “s@1” as tested and" in found["sentence"] and "latest rows" not in found["sentence"]


def test_a_first_run_has_nothing_to_say(folders):
    assert rerun(folders) is None


def test_a_withheld_verdict_is_not_given_this_way(folders):
    saved(folders.run, Fitted(TABLE[:300], 1), 1, conclusion="withheld")
    assert "the verdict on “s@1” is withheld" in rerun(folders)["sentence"]


def test_a_damaged_earlier_run_does_not_stop_the_new_one(folders):
    saved(folders.run, Fitted(TABLE[:300], 1), 1)
    (folders.run / "05_evaluation" / "train.parquet").write_text("damaged")
    found = rerun(folders)
    assert found["sentence"] == "This model could not be set against the last, “s@1”."
    assert "parquet" in found["cause"].lower()
