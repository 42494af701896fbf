"""The package as users get it, and the notebooks as they use them."""

import json
import os
import socket
import subprocess
import sys
import time
import tomllib
import zipfile

import psutil
import pytest
from packaging.requirements import Requirement

from scratch import COMMAND, REPOSITORY, Scratch
from stagebook.cli.scaffolding import start_project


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


def test_a_wheel_starts_a_project_whose_report_runs_and_whose_tests_catch_a_changed_number(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=REPOSITORY, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        stubs = {stub.relative_to(REPOSITORY / "lib").as_posix() for stub in (REPOSITORY / "lib").rglob("*.pyi")}
        assert stubs and stubs <= set(wheel.namelist()), "lazy_loader reads them at run time"
    environment, project = os.environ | {"PYTHONPATH": str(tmp_path / "site")}, Scratch(tmp_path / "mine")

    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", *words], cwd=project.root, env=environment, capture_output=True, text=True
        )

    Scratch(tmp_path).command("new", "--dir", "mine", env=environment)
    assert run("invoke", "report").returncode == 0
    assert project.json("reports/default/summary.json")["test"]["accuracy"]["value"] > 0.85

    assert run("invoke", "refresh").returncode == 0
    delivered, stored = project.contents("runs"), project.read("notebooks/01_eda.ipynb")
    project.write(
        "notebooks/01_eda.ipynb", stored.replace('<td class=\\"number\\">266<', '<td class=\\"number\\">267<', 1)
    )
    checked = run("pytest", "notebooks/01_eda.ipynb")
    assert "1 failed" in checked.stdout and "267" in checked.stdout, checked.stdout[-2000:]
    assert project.contents("runs") == delivered


def test_a_stage_runs_by_hand_in_jupyterlab_and_shows_a_figure(scratch, browser):
    start_project(scratch.root)
    book = scratch.json("notebooks/01_eda.ipynb")
    for cell in (cell for cell in book["cells"] if cell["cell_type"] == "code"):
        cell.update(outputs=[], execution_count=None)
    scratch.write("notebooks/01_eda.ipynb", json.dumps(book))
    config = {"LabApp": {"expose_app_in_browser": True, "news_url": None}}
    config["LabApp"] |= {"check_for_updates_class": "jupyterlab.NeverCheckForUpdate", "extension_manager": "readonly"}
    scratch.write("jupyter/jupyter_lab_config.json", json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"], str(scratch.root / "jupyter"))
    words = [*COMMAND, "lab", "--params", "params/concrete.yaml", "--port", str(port), "--no-browser", "--allow-root"]
    server = psutil.Popen(words, cwd=scratch.root, env=os.environ | own | {"JUPYTER_TOKEN": "test"})
    try:
        deadline = time.monotonic() + 90
        while not any(link.status == psutil.CONN_LISTEN for link in server.net_connections()):
            assert time.monotonic() < deadline
            time.sleep(0.2)
        with browser() as page:
            page.set_default_timeout(120_000)
            page.goto(f"http://127.0.0.1:{port}/?token=test")
            page.wait_for_function(
                "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
            )
            page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
            page.wait_for_function("[...document.querySelectorAll('.jp-OutputArea img')].some(i => i.naturalWidth > 0)")
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.wait()
    assert (scratch.root / "runs/concrete.draft/train.parquet").exists()
    assert not (scratch.root / "runs/concrete").exists()
