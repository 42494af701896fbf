import json
import subprocess
import sys

import pytest

from stagebook.cli.studies import run_one
from stagebook.errors import InputError
from stagebook.project import Project
from stagebook.runner.refresh import example_of


def test_help_and_the_runner_load_no_slow_library():
    code = "import sys, stagebook.cli.studies, stagebook.runner.status; "
    code += "print({'pandas', 'sklearn', 'babel'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["report", "--params", "params/ss.yaml"], 'Did you mean "params/s.yaml"?'),
        (["report", "--data", "tabel.csv", "--target", "y"], 'Did you mean "table.csv"?'),
        (["report", "--params", "s", "--set", "name=../x"], "cannot name a study"),
        (["report", "--dry"], "There is no dry run."),
        (["report", "--frobnicate"], "--frobnicate"),
        (["predict", "--study", "s", "--data", "table.csv", "--out", "o.csv"], 'No study named "s" has been run'),
        (["compare", "--study", "s"], "takes two studies"),
    ],
)
def test_bad_input_exits_2_with_one_message(scratch, words, named):
    scratch.describe()
    scratch.write("table.csv", "x,y\n1,2\n")
    assert named in scratch.command(*words, expect=2)
    assert not (scratch.root / "runs").exists()


def test_inspect_shows_how_a_table_is_read(scratch):
    scratch.write("table.csv", "城市;price;email\n北京;1,5;a@x.example\n上海;2,5;b@x.example\n")
    scratch.describe(target=None, columns={"private": "城市"}, report={"show_rows": True})
    columns = json.loads(scratch.command("inspect", "--params", "s", "--json"))["columns"]
    assert columns["price"]["mean"] == 2
    assert [name for name in columns if "private" in columns[name]] == ["城市"], "as the report would"


def test_beside_studies_new_points_the_notebooks_at_them_and_no_example_is_published(scratch):
    scratch.write("params/贷款.yaml", "data: t.csv\ntarget: y\n")
    scratch.write("params/groups.yaml", "data: t.csv\ntask: clustering\n")
    assert "invoke refresh" in scratch.command("new", "--dir", ".")
    named = [example_of(scratch.root / f"notebooks/{name}.ipynb") for name in ("01_eda", "clustering/04_modeling")]
    assert named == ["params/贷款.yaml", "params/groups.yaml"]
    assert [folder.name for folder in (scratch.root / "notebooks").glob("*/")] == ["clustering"]
    with pytest.raises(InputError, match=r"There is no params/default\.yaml"):
        run_one(Project(scratch.root), "", [], force=False)


def test_new_copies_only_what_the_studies_run_and_adds_more_later(scratch):
    scratch.write("params/sales.yaml", "data: t.csv\ntask: forecasting\ntarget: y\ncolumns: {time: month}\n")
    scratch.command("new", "--dir", ".")
    assert [path.name for path in (scratch.root / "notebooks").iterdir()] == ["forecasting"]
    scratch.describe()
    scratch.command("new", "--dir", ".", "--add", "monitor")
    assert len(scratch.contents("notebooks")) == 11
    assert 'Did you mean "monitor"?' in scratch.command("new", "--dir", ".", "--add", "monitr", expect=2)


def test_an_empty_folder_gets_the_default_example_without_pictures(scratch):
    scratch.command("new", "--dir", ".")
    assert [file.name for file in scratch.project.params_files()] == ["default.yaml"]
    notebooks = scratch.contents("notebooks").values()
    assert len(notebooks) == 5 and not any(b"data:image" in text for text in notebooks)


def test_another_version_than_the_pinned_one_is_named_and_never_upgraded_backwards(scratch):
    scratch.command("new", "--dir", ".")
    assert "pinned" not in scratch.command("status")
    scratch.write(".stagebook.json", json.dumps(scratch.json(".stagebook.json") | {"version": "99.0.0"}))
    assert "pinned to Stagebook 99.0.0" in scratch.command("status")
    assert "Install that version" in scratch.command("upgrade", expect=2)


def test_new_overwrites_nothing(scratch):
    scratch.write("tasks.py", "mine")
    assert "Left as they were: tasks.py." in scratch.command("new", "--dir", ".")
    assert scratch.read("tasks.py") == "mine"
    for name in (".gitignore", "pyproject.toml", "notebooks/04_modeling.ipynb", ".github/workflows/pages.yml"):
        assert (scratch.root / name).is_file()
