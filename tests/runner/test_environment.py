"""What the runner assumes of the system and the installed packages."""

import os
import re
import subprocess
import sys
import tempfile
from importlib import metadata

import pytest

from scratch import REPOSITORY
from stagebook.importing import import_quickly
from stagebook.project import PACKAGE
from stagebook.registry import tasks
from stagebook.runner import environment, fork_server, kernels

SAYS_WHAT_IT_LOADED = """
import atexit, pathlib, sys, stagebook.project
stagebook.project.BUNDLED = pathlib.Path("no bundle")
atexit.register(lambda: print("loaded:", {"pandas", "sklearn"} & set(sys.modules)))
from stagebook.cli import program
program.run()
"""


def test_versions_are_those_of_importlib():
    names = {environment._normal(one.name) for one in metadata.distributions()} - {"stagebook"}
    assert {name: environment.version(name) for name in names} == {name: metadata.version(name) for name in names}
    assert environment.version("no-such-package") == "absent"


def test_an_egg_early_on_the_path_hides_a_later_wheel(scratch, monkeypatch):
    scratch.write("PyYAML.egg-info/PKG-INFO", "Metadata-Version: 2.1\nName: PyYAML\nVersion: 0.5\n")
    monkeypatch.syspath_prepend(scratch.root)
    monkeypatch.setattr(environment, "_installed", environment._installed.__wrapped__)
    assert environment.version.__wrapped__("pyyaml") == "0.5"


def test_an_edited_stub_makes_another_version_of_stagebook(scratch, monkeypatch):
    monkeypatch.setattr(environment, "PACKAGE", scratch.root)
    versions = set()
    for module in ("one", "other"):
        scratch.write("__init__.pyi", f"from .{module} import name as name")
        versions.add(environment.version.__wrapped__("stagebook"))
    assert len(versions) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a file name.")
def test_git_may_name_files_in_any_encoding(tmp_path):
    author = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    for words in (["init"], ["config", "core.quotepath", "false"], [*author, "commit", "--allow-empty", "-m", "a"]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True)
    assert environment.git_state(tmp_path)["dirty"] is False
    (tmp_path / os.fsdecode("数据.csv".encode("gbk"))).touch()
    assert environment.git_state(tmp_path)["dirty"] is True


@pytest.mark.skipif(os.name == "nt", reason="Its kernels have no socket files.")
@pytest.mark.parametrize(("folder", "chosen"), [("/" + "a" * 30, "/" + "a" * 30), ("/" + "数" * 30, "/tmp")])
def test_a_sockets_path_is_measured_in_bytes(monkeypatch, folder, chosen):
    monkeypatch.setattr(tempfile, "tempdir", folder)
    assert kernels._socket_home() == chosen


def test_everything_that_the_fork_server_preloads_exists():
    for_tasks = [name for task in tasks().values() for name in task.preload]
    for name in (*fork_server.PRELOADED, *fork_server.LOADED_MEANWHILE, *for_tasks):
        import_quickly(name)
        assert name.partition(":")[0] in sys.modules
    with pytest.raises(AttributeError):
        import_quickly("stagebook:no_such_name")


def test_help_and_an_up_to_date_study_load_neither_pandas_nor_scikit_learn(tiny):
    tiny.report()
    for words, expected in ((["--help"], "report"), (["status"], "up to date"), (["report"], "up to date")):
        said = subprocess.check_output([sys.executable, "-c", SAYS_WHAT_IT_LOADED, *words], cwd=tiny.root, text=True)
        assert expected in said and said.endswith("loaded: set()\n"), said


def test_a_seaborn_grid_shows_its_figure_and_not_itself(tiny):
    plots = ["displot(rows)", "pairplot(rows)", "jointplot(rows, x='x', y='y')", "clustermap(rows)", "histplot(rows)"]
    opening = "import seaborn as sns; rows = study.read_table().frame[['x', 'y']].astype(float)"
    tiny.stage("02_show", opening, *(f"sns.{plot}" for plot in plots))
    tiny.report()
    for cell in tiny.json("runs/s/02_show.ipynb")["cells"][-len(plots) :]:
        assert [output["output_type"] for output in cell["outputs"] if "data" in output] == ["display_data"]


def test_both_workflows_use_the_same_actions_and_none_on_a_retired_node():
    files = [REPOSITORY / ".github/workflows/pages.yml", PACKAGE / "scaffold/dot-github/workflows/pages.yml"]
    own, scaffolded = (dict(re.findall(r"uses: actions/(\S+)@v(\d+)", file.read_text())) for file in files)
    assert own == scaffolded
    first_on_node_24 = {"checkout": 5, "setup-python": 6, "upload-pages-artifact": 5, "deploy-pages": 5}
    assert all(int(own[action]) >= version for action, version in first_on_node_24.items())


def test_the_concrete_table_has_the_credit_that_its_licence_asks_for():
    lines = (PACKAGE / "examples/README.md").read_text(encoding="utf-8").splitlines()
    (credit,) = [line for line in lines if "concrete.csv" in line]
    for part in ("Copyright Prof. I-Cheng Yeh", "Concrete Research 28(12)", "licenses/by/4.0", "renamed"):
        assert part in credit


def test_our_processes_leave_scipy_its_docstrings_as_written_and_its_answers():
    code = (
        "from stagebook.importing import leave_scipy_docstrings; leave_scipy_docstrings(); from scipy import stats; "
        "doc = stats.skew.__doc__; print('sample skewness' in doc, 'keepdims' in doc, "
        "stats.skew([[1, 2, 3]], axis=1, keepdims=True).tolist())"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed == "True False [[0.0]]\n"
