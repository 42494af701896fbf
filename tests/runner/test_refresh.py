import re
import subprocess
import sys

import nbformat
import pytest

from scratch import Heard
from stagebook.cli.scaffolding import start_project
from stagebook.errors import InputError, StageError
from stagebook.runner.refresh import example_of, refresh, run_shared_stages, studies_by_notebook
from stagebook.study.assignment import SCRATCH

NBVAL = ("--nbval", "--nbval-current-env")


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


def test_a_failure_in_a_shared_notebook_says_why_another_study_ran_it(tiny):
    tiny.describe("other")
    tiny.stage("01_read", "assert study.params.name == 's'")
    tiny.stage("02_show")
    tiny.write("notebooks/02_show.ipynb", tiny.read("notebooks/02_show.ipynb").replace("/s.yaml", "/other.yaml"))
    with pytest.raises(
        StageError, match=r"params/other\.yaml, which shares this notebook and runs it to refresh 02_show"
    ):
        list(refresh(tiny.project, Heard()))


def run_pytest(project, *words):
    return subprocess.run([sys.executable, "-m", "pytest", *words], cwd=project.root, capture_output=True, text=True)


@pytest.mark.system
def test_nbval_agrees_with_refreshed_cells_but_for_a_real_change_and_the_first_that_never_ran(tiny):
    changing = "print(__import__('time').time_ns(), 'ns')"
    tiny.stage("00_quiet", "6 * 7;  # silenced", "6 * 7", "%env A=b", "object()", changing, "__import__('os').getpid()")
    list(refresh(tiny.project, Heard()))
    tiny.write("own.cfg", "regex: \\d+ ns\nreplace: time\n")
    book = nbformat.read(tiny.root / "notebooks/00_quiet.ipynb", 4)
    book.cells += [nbformat.v4.new_code_cell("never = 'refreshed'") for _ in range(2)]
    tiny.write("notebooks/00_quiet.ipynb", nbformat.writes(book))
    said = run_pytest(tiny, *NBVAL, "--nbval-sanitize-with=own.cfg", "notebooks/00_quiet.ipynb").stdout
    assert "2 failed, 8 passed" in said and "00_quiet.ipynb::Cell 7" in said, said[-2000:]
    assert "00_quiet.ipynb::Cell 8" in said and "Run `invoke refresh`" in said


def test_another_projects_numbered_notebooks_are_left_alone(scratch):
    cell = nbformat.v4.new_code_cell(f"import os; assert {SCRATCH!r} not in os.environ")
    for name in ("01_intro", "02_more"):
        scratch.write(f"{name}.ipynb", nbformat.writes(nbformat.v4.new_notebook(cells=[cell])))
    assert "2 passed" in run_pytest(scratch, *NBVAL).stdout


def test_a_pytest_run_without_nbval_loads_only_the_entry_point(scratch):
    loaded = "{name for name in sys.modules if name.startswith('stagebook.')}"
    expected = {"stagebook.runner", "stagebook.runner.nbval_plugin"}
    scratch.write("test_other.py", f"import sys\ndef test_modules(): assert {loaded} == {expected}")
    assert "1 passed" in run_pytest(scratch).stdout


def test_an_added_stage_that_names_a_missing_study_is_not_run_on_an_example(tiny):
    tiny.write("notebooks/02_show.ipynb", tiny.read("notebooks/02_show.ipynb").replace("/s.yaml", "/default.yaml"))
    with pytest.raises(InputError, match=r'02_show\.ipynb is for params/default\.yaml.* params = "params/s\.yaml"'):
        list(refresh(tiny.project, Heard()))


def test_under_nbval_a_stage_of_another_study_in_the_middle_gets_its_inputs(tiny):
    tiny.describe("other")
    tiny.stage("03_last", "study.read('total')")
    tiny.write("notebooks/02_show.ipynb", tiny.read("notebooks/02_show.ipynb").replace("/s.yaml", "/other.yaml"))
    run_shared_stages(tiny.root / "notebooks/03_last.ipynb", studies_by_notebook(tiny.project), tiny.root / "scratch")
    assert tiny.json("scratch/s/02_show/.record.json")["facts"] == {"shown": 0.85}


@pytest.mark.system
def test_ordinary_cells_refresh_without_a_diff_and_pass_until_a_result_changes(tiny):
    tiny.stage(
        "00_mine",
        "import warnings, seaborn as sns, statsmodels.api as sm\nrows = study.read_table().frame.astype(float)",
        "warnings.warn('names the kernel, and so differs')\nprint(rows.T)\nrows.T",
        "fit = sm.OLS(rows.y, rows.x).fit()\nprint(fit.summary2())\nfit.summary()",
        "sns.histplot(rows, x='x').set(xlabel='收入');",
        "rows.head().style",
        "",
    )
    for name in ("Untitled", "00_mine-Copy1"):
        scribble = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("undefined")])
        tiny.write(f"notebooks/{name}.ipynb", nbformat.writes(scribble))
    for name in ("01_read", "02_show"):
        (tiny.root / f"notebooks/{name}.ipynb").unlink()
    list(refresh(tiny.project, Heard()))
    stored = tiny.read("notebooks/00_mine.ipynb")
    assert "Figure: Chart: Count, 收入" in stored and "base64" not in stored and "stderr" not in stored
    list(refresh(tiny.project, Heard()))
    assert tiny.read("notebooks/00_mine.ipynb") == stored
    checked = run_pytest(tiny, *NBVAL)
    assert checked.returncode == 0, checked.stdout[-2000:]

    tiny.write("table.csv", tiny.read("table.csv").replace("6,0", "6,2"))
    assert "00_mine.ipynb::Cell 4" in run_pytest(tiny, *NBVAL).stdout


@pytest.mark.system
def test_stored_outputs_hold_no_rows_or_private_values_and_still_compare_equal(tiny):
    lines = (
        f"{name},{n}.25,{n % 3}"
        for n, name in enumerate(["Anna Okafor", "Ben Rossi", "Cy Novak", "Di Silva", "Ed Byrne"] * 4)
    )
    tiny.write("table.csv", "\n".join(["agent,x,y", *lines]))
    tiny.describe(columns={"private": ["agent"]})
    by_agent = "train.groupby('agent').y.mean()"
    tiny.stage("01_read", "train = study.read_table().frame", by_agent, f"{by_agent}.to_frame()", "train.head()")
    (tiny.root / "notebooks/02_show.ipynb").unlink()
    list(refresh(tiny.project, Heard()))
    stored = tiny.read("notebooks/01_read.ipynb")
    assert re.findall(r"agent (\d)", stored) == list("12345" * 3)
    assert "Okafor" not in stored and "3.25" not in stored
    list(refresh(tiny.project, Heard()))
    assert tiny.read("notebooks/01_read.ipynb") == stored
    checked = run_pytest(tiny, *NBVAL)
    assert checked.returncode == 0, checked.stdout[-2000:]


def test_once_a_project_has_a_study_of_its_own_no_notebook_runs_on_an_example(scratch):
    start_project(scratch.root, ["forecasting"])
    assert {job.params.name for job in studies_by_notebook(scratch.project).values()} == {"default"}
    scratch.describe("mine")
    studies = studies_by_notebook(scratch.project)
    assert example_of(scratch.root / "notebooks/01_eda.ipynb") == "params/default.yaml"
    assert [job.params.name for job in studies.values()] == ["mine"] * 5
    assert {file.parent.name for file in studies} == {"notebooks"}


@pytest.mark.system
def test_under_nbval_a_cell_finds_the_projects_code_and_one_that_hangs_is_interrupted(tiny):
    tiny.write("lib/own_rates.py", "RATE = 2")
    hanging = "import os\nwhile 'STAGEBOOK_SCRATCH' in os.environ: pass"
    tiny.stage("02_show", hanging)
    book = nbformat.read(tiny.root / "notebooks/01_read.ipynb", 4)
    book.cells.insert(0, nbformat.v4.new_code_cell("import own_rates\nown_rates.RATE"))
    tiny.write("notebooks/01_read.ipynb", nbformat.writes(book))
    list(refresh(tiny.project, Heard()))
    said = run_pytest(tiny, *NBVAL, "--nbval-cell-timeout=5").stdout
    assert "1 failed, 6 passed" in said and "Timeout of 5 seconds" in said and "KeyboardInterrupt" in said, said[-2000:]
