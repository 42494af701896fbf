import json
import shutil

import pytest

from scratch import REPOSITORY
from stagebook.cli.scaffolding import start_project
from stagebook.errors import InputError
from stagebook.upgrade import plan, scaffold
from stagebook.upgrade.plan import plan_upgrade

EDA = "notebooks/01_eda.ipynb"


@pytest.fixture
def project(scratch):
    start_project(scratch.root)
    return scratch


@pytest.fixture
def release(tmp_path_factory, monkeypatch):
    """Changes some text in the package's first notebook."""
    bundle = tmp_path_factory.mktemp("bundle")
    shutil.copytree(REPOSITORY / "notebooks", bundle / "notebooks")
    monkeypatch.setattr(plan, "BUNDLED", bundle)
    file = bundle / EDA
    return lambda old, new: file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_nothing_changes_when_nothing_is_new(project):
    project.write(EDA, project.read(EDA).replace("bins=30", "bins=9"))
    project.write("tasks.py", "mine")
    planned = plan_upgrade(project.project)
    assert not planned.texts and not planned.notes


def test_each_upgrade_has_a_backup_of_its_own(project, release):
    texts = []
    for old, new in [("bins=30", "bins=31"), ("bins=31", "bins=32")]:
        texts.append(project.read(EDA))
        release(old, new)
        plan_upgrade(project.project).apply()
        assert new in project.read(EDA)
    assert [project.read(f".upgrade-backups/{number}/{EDA}") for number in (1, 2)] == texts
    assert not plan_upgrade(project.project).texts


def test_an_edit_that_is_not_in_effect_is_listed_until_its_cell_is_deleted(project, release):
    project.write(EDA, project.read(EDA).replace("bins=30", "bins=9"))
    release("bins=30", "bins=31")
    plan_upgrade(project.project).apply()
    assert "NOT in effect" in project.read(".upgrade-backups/1/REVIEW.txt")
    (note,) = plan_upgrade(project.project).notes
    assert note.startswith(f"{EDA}, cell ") and "not in effect" in note


def test_only_untouched_scaffold_files_are_replaced(project):
    pin, fresh = project.json(scaffold.PIN), project.read("README.md")
    for name in ("README.md", "tasks.py"):
        project.write(name, "old")
        pin["files"][name] = scaffold.text_digest(project.root / name)
    project.write("tasks.py", "mine")
    project.write(scaffold.PIN, json.dumps(pin | {"version": "0.0.1"}))
    planned = plan_upgrade(project.project)
    planned.apply()
    assert (project.read("README.md"), project.read("tasks.py")) == (fresh, "mine")
    assert [note.partition(":")[0] for note in planned.notes] == ["tasks.py"]
    assert not scaffold.version_warning(project.project)


def test_a_broken_notebook_stops_the_upgrade_before_it_writes(project):
    project.write("notebooks/05_evaluation.ipynb", "<<<<<<< HEAD")
    with pytest.raises(InputError, match=r"05_evaluation\.ipynb is not a valid notebook"):
        plan_upgrade(project.project)
