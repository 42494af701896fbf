import json
import shutil

import pytest

from scratch import REPOSITORY
from stagebook.cli.scaffolding import start_project
from stagebook.errors import InputError
from stagebook.language.prose import prose_in
from stagebook.params.loading import load_params
from stagebook.runner.records import notebook_digest
from stagebook.upgrade import plan, scaffold, stamps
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


def markdown(project, name=EDA):
    return ["".join(cell["source"]) for cell in project.json(name)["cells"] if cell["cell_type"] == "markdown"]


def with_cells(project, change):
    notebook = project.json(EDA)
    change(notebook["cells"])
    project.write(EDA, json.dumps(notebook))


def test_a_chinese_project_is_translated_and_counts_as_unedited(scratch):
    start_project(scratch.root, ["each"], "zh")
    each = "notebooks/each/80_each.ipynb"
    assert markdown(scratch, each)[0].startswith("# 分别建模") and "| 命令 | 作用 |" in scratch.read("README.md")
    assert load_params(scratch.root / "params/default.yaml").language == "zh"
    assert all(notebook_digest(scratch.root / name) == notebook_digest(REPOSITORY / name) for name in (EDA, each))
    assert not plan_upgrade(scratch.project).texts


def test_new_follows_a_chinese_objective(scratch):
    scratch.describe(objective="哪些客户会违约？")
    start_project(scratch.root)
    assert "命令" in scratch.read("README.md") and "language" not in scratch.json(scaffold.PIN)


def test_changing_the_language_keeps_the_user_s_own_text_and_needs_no_review(project):
    english = markdown(project)
    heading = english[1].partition("\n")[0]

    def write(cells):
        cells[0]["source"] = f"{english[0]}\n\nMy remark."
        cells.append({"cell_type": "markdown", "id": "mine", "metadata": {}, "source": heading})

    with_cells(project, write)
    digest = notebook_digest(project.root / EDA)
    for code in ("zh", "en"):
        planned = plan_upgrade(project.project, code)
        planned.apply()
        assert markdown(project) == [
            f"{prose_in(code, english[0])}\n\nMy remark.",
            *(prose_in(code, text) for text in english[1:]),
            heading,
        ]
        assert not planned.notes and notebook_digest(project.root / EDA) == digest
        assert not plan_upgrade(project.project).texts, "the choice is remembered"


def test_a_revised_translation_is_no_edit_and_replaces_the_old_one(scratch, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(stamps, "prose_in", lambda code, text: f"{text}（旧译）")
        start_project(scratch.root, chosen="zh")
    assert notebook_digest(scratch.root / EDA) == notebook_digest(REPOSITORY / EDA)
    planned = plan_upgrade(scratch.project)
    planned.apply()
    assert not planned.notes and "旧译" not in scratch.read(EDA)
