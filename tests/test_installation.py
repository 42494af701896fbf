"""The package as users get it."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

from scratch import REPOSITORY, Scratch


@pytest.mark.parametrize("notebook", sorted((REPOSITORY / "notebooks").rglob("0*_*.ipynb")), ids=lambda file: file.stem)
def test_the_committed_notebooks_hold_outputs_for_nbval(notebook):
    cells = [cell for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"] if cell["cell_type"] == "code"]
    assert all(cell["execution_count"] for cell in cells) and any(cell["outputs"] for cell in cells)
    assert not [output for cell in cells for output in cell["outputs"] if output.get("name") == "stderr"]


def test_every_dependency_is_bounded_at_both_ends_around_its_pinned_version():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (REPOSITORY / "constraints.txt").read_text(encoding="utf-8").lower().replace("_", "-").splitlines()
    pinned = dict(line.split("==") for line in lines if "==" in line)
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    for requirement in map(Requirement, project["dependencies"] + extras):
        assert pinned[requirement.name.lower()] in requirement.specifier
        assert {bound.operator for bound in requirement.specifier} == {">=", "<"}, requirement


@pytest.mark.system
def test_a_wheel_starts_a_project_whose_report_runs_and_whose_tests_catch_a_changed_number(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=REPOSITORY, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        stubs = {stub.relative_to(REPOSITORY / "lib").as_posix() for stub in (REPOSITORY / "lib").rglob("*.pyi")}
        assert stubs and stubs <= set(wheel.namelist()), "lazy_loader reads them at run time"
    as_installed = {"PYTHONPATH": str(tmp_path / "site"), "PYTHONDONTWRITEBYTECODE": "", "LOKY_MAX_CPU_COUNT": "2"}
    environment, project = os.environ | as_installed, Scratch(tmp_path / "mine")

    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", *words], cwd=project.root, env=environment, capture_output=True, text=True
        )

    Scratch(tmp_path).command("new", "--dir", "mine", env=environment)
    assert run("invoke", "report").returncode == 0
    assert project.json("reports/default/summary.json")["test"]["accuracy"]["value"] > 0.85

    delivered, stored = project.contents("runs"), project.read("notebooks/01_eda.ipynb")
    project.write(
        "notebooks/01_eda.ipynb", stored.replace('<td class=\\"number\\">266<', '<td class=\\"number\\">267<', 1)
    )
    checked = run("pytest", "notebooks/01_eda.ipynb")
    assert "1 failed" in checked.stdout and "267" in checked.stdout, checked.stdout[-2000:]
    assert project.contents("runs") == delivered
