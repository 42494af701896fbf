import pytest

from stagebook.cli.studies import run_all, run_one
from stagebook.errors import InputError, StagebookError
from stagebook.runner.status import named_job, study_status


def test_all_goes_on_past_a_failure_and_reports_it(tiny, capsys):
    tiny.describe("a_broken", data="absent.csv")
    tiny.describe("twin", name="s")
    with pytest.raises(StagebookError, match=r"2 of 3 studies failed: params/a_broken\.yaml, params/twin\.yaml"):
        run_all(tiny.project, [], force=False)
    assert (tiny.root / "reports/s/index.html").exists()
    assert "absent.csv" in capsys.readouterr().err


def test_a_study_from_the_command_line_gets_a_parameter_file_that_is_never_overwritten(tiny):
    run_one(tiny.project, "", [("data", "table.csv"), ("target", "y")], force=False)
    kept = tiny.read("params/table.yaml")
    assert tiny.report("table") == {}
    run_one(tiny.project, "", [("data", "table.csv"), ("target", "x")], force=False)
    assert tiny.read("params/table.yaml") == kept
    assert "target: x" in tiny.read("runs/table/params.yaml")


def test_a_projects_only_study_needs_no_naming_and_its_status_goes_by_its_name(tiny):
    run_one(tiny.project, "", [], force=False)
    tiny.describe("other")
    assert tiny.command("status", "--study", "other").strip() == "other: not run yet"
    assert list(study_status(named_job(tiny.project, "s"))) == ["s: up to date"]


def test_a_study_whose_parameter_file_is_broken_is_not_called_up_to_date(tiny):
    tiny.report()
    tiny.write("params/another.yaml", "sead: 1\n")
    assert named_job(tiny.project, "s").params_file == "params/s.yaml"
    tiny.describe(sead=1)
    with pytest.raises(InputError, match="sead"):
        named_job(tiny.project, "s")
