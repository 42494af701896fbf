import subprocess
import sys

import pytest

from scratch import Heard
from stagebook.errors import InputError, StageError
from stagebook.runner.refresh import refresh, run_shared_stages


def test_an_added_stage_is_refreshed_on_its_own_study_alone(tiny):
    tiny.describe("other")
    tiny.stage("03_own", "assert study.params.name == 'other'", "6 * 7")
    tiny.write("notebooks/03_own.ipynb", tiny.read("notebooks/03_own.ipynb").replace("/s.yaml", "/other.yaml"))
    assert [file.stem for file in refresh(tiny.project, Heard())] == ["01_read", "02_show", "03_own"]
    assert tiny.json("notebooks/03_own.ipynb")["cells"][-1]["outputs"][0]["data"]["text/plain"] == ["42"]


def test_a_failed_refresh_names_the_study_and_no_scratch_file(tiny):
    tiny.stage("01_read", "1 / 0")
    with pytest.raises(StageError, match=r"ZeroDivisionError: division by zero\nIt ran for params/s\.yaml"):
        list(refresh(tiny.project, Heard()))


def test_nbval_agrees_with_a_refreshed_cell_that_a_semicolon_silences(tiny):
    tiny.stage("00_quiet", "6 * 7;")
    list(refresh(tiny.project, Heard()))
    words = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "notebooks/00_quiet.ipynb"]
    checked = subprocess.run(words, cwd=tiny.root, capture_output=True, text=True)
    assert "3 passed" in checked.stdout, checked.stdout[-2000:]


def test_an_added_stage_that_names_a_missing_study_is_not_run_on_an_example(tiny):
    tiny.write("notebooks/02_show.ipynb", tiny.read("notebooks/02_show.ipynb").replace("/s.yaml", "/default.yaml"))
    with pytest.raises(InputError, match=r'02_show\.ipynb is for params/default\.yaml.* params = "params/s\.yaml"'):
        list(refresh(tiny.project, Heard()))


def test_under_nbval_a_stage_of_another_study_in_the_middle_gets_its_inputs(tiny):
    tiny.describe("other")
    tiny.stage("03_last", "study.read('total')")
    tiny.write("notebooks/02_show.ipynb", tiny.read("notebooks/02_show.ipynb").replace("/s.yaml", "/other.yaml"))
    run_shared_stages(tiny.root / "notebooks/03_last.ipynb", tiny.root / "scratch")
    assert tiny.json("scratch/s/02_show/.record.json")["facts"] == {"shown": 0.85}
