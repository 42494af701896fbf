import shlex

import numpy as np
import pandas as pd
import pytest

from stagebook.cli import studies as running
from stagebook.display.aliases import Aliases
from stagebook.errors import InputError
from stagebook.overview.commands import Commands
from stagebook.params import document
from stagebook.params.loading import load_params, parse_setting
from stagebook.params.schema import Params
from stagebook.runner.job import Job


def meant_by(command, folder):
    """The parameters that a shell and `report` make of a command."""
    words = [part for word in shlex.split(command)[2:] for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    flags = list(zip(words[::2], words[1::2], strict=True))
    settings = [parse_setting(value) if flag == "--set" else (flag[2:], value) for flag, value in flags]
    file = dict(settings).get("params")
    return load_params(file and folder / file, [setting for setting in settings if setting[0] != "params"])


@pytest.mark.parametrize("name", ["it's $5", "-x", "[a], b", "null", "销售 额", '"q"', "a=b; c"])
def test_a_command_names_any_column_exactly(name, tmp_path):
    commands = Commands(Params.model_validate({"name": "t", "data": "my data/t.csv"}))
    meant = meant_by(commands.report("regression", name + "2", name, ignore=[name], group=[name]), tmp_path)
    assert (meant.data.path, meant.target) == ("my data/t.csv", name + "2")
    assert (meant.columns.ignore, meant.columns.group) == ([name], name)


def test_a_command_keeps_the_reading_and_the_privacy_and_shows_no_path(scratch):
    given = {"name": "t", "data": "/home/me/t.csv", "objective": "Look", "columns": {"private": "p", "ignore": "i"}}
    params = Params.model_validate(given)
    scratch.write("runs/t/params.yaml", document.dump(params.chosen()))
    command = Commands(params).report("regression", "y", "y", ignore=["copy"])
    meant = meant_by(command, scratch.root)
    assert "home" not in command and (meant.name, meant.objective, meant.data) == ("t-y", "", params.data)
    assert (meant.columns.private, meant.columns.ignore) == (["p"], ["i", "copy"])


def test_the_outcome_is_suggested_without_its_copy_and_a_series_is_forecast(explored, tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"day": pd.date_range("2024", periods=60), "heat": rng.normal(size=60).round(2)})
    sales = (50 + 5 * rows.heat + rng.normal(size=60)).round(1)
    found = explored(rows.assign(sales_eur=sales * 2, sales=sales, result_id=range(500, 560))).studies()
    assert [(one.task, one.target) for one in found[:2]] == [("forecasting", "sales"), ("regression", "sales")]
    assert {one.target for one in found[2:]} <= {None}
    forecast, regression = (meant_by(one.command, tmp_path) for one in found[:2])
    assert (forecast.columns.time, regression.columns.ignore) == ("day", ["sales_eur"])


def test_no_command_names_a_hidden_header(explored, monkeypatch):
    amounts = np.random.default_rng(0).normal(50, 5, 60).round(1)
    rows = pd.DataFrame({"day": pd.date_range("2024", periods=60), "Anna Meyer": amounts})
    assert [one.target for one in explored(rows).studies()] == ["Anna Meyer"]
    monkeypatch.setattr("stagebook.display.aliases._in_use", Aliases(headers={"Anna Meyer": "person 1"}))
    assert explored(rows).studies() == []


def test_noise_has_no_target(explored):
    rows = pd.DataFrame(np.random.default_rng(1).normal(size=(80, 4)).round(3), columns=list("abcd"))
    assert [one.task for one in explored(rows).studies()] == ["clustering"]


def test_the_file_written_for_an_exploration_takes_a_target_and_a_model_is_never_explored_away(scratch, monkeypatch):
    ran = []
    monkeypatch.setattr(running, "_run", lambda job, force: ran.append((job.params.name, [*job.stages][-1])))
    running.run_one(scratch.project, "", [("data", "t.csv")], force=False)
    assert "task" not in scratch.read("params/t.yaml")
    running.run_one(scratch.project, "", [("data", "t.csv"), ("target", "y")], force=False)
    scratch.write("runs/t/model.skops", "")
    running.run_one(scratch.project, "", [("data", "t.csv")], force=False)
    assert ran == [("t", "01_eda"), ("t", "05_evaluation"), ("t-explore", "01_eda")]
    assert load_params(scratch.root / "params/t.yaml").target == "y"


@pytest.mark.parametrize("setting", ["evaluation.positive=yes", "modeling.effort=quick", "columns.weight=w"])
def test_settings_for_a_model_still_ask_for_the_target(setting):
    with pytest.raises(InputError, match="target is not set"):
        load_params(None, [("data", "t.csv"), parse_setting(setting)])


@pytest.mark.parametrize("cleaning", [{}, {"columns": {"Hours": {"sentinels": [-1], "max": 5000}}}])
def test_a_command_leaves_out_the_leaks_and_blanks_the_codes(explored, scratch, cleaning):
    rng = np.random.default_rng(2)
    left = rng.random(120) < 0.3
    rows = pd.DataFrame({"hours": rng.integers(20, 60, 120), "why": np.where(left, rng.choice(["a", "b"], 120), "")})
    rows.loc[:5, "hours"] = -999
    found = explored(rows.assign(churn=np.where(left, "yes", "no")), cleaning=cleaning)
    scratch.write("runs/t/params.yaml", document.dump(found.params.chosen()))
    meant = meant_by(found.studies()[0].command, scratch.root)
    (own,) = meant.cleaning.columns.values()
    assert (meant.target, meant.columns.ignore) == ("churn", ["why"])
    assert (own.sentinels, own.max) == ((["-1", "-999"], 5000) if cleaning else (["-999"], None))


def test_a_stored_copy_takes_its_password_from_the_file_that_names_the_same_source(scratch):
    address = "https://ann:s3cret@example.org/t.csv"
    scratch.write("params/mine.yaml", f"name: t\ndata: {address}")
    scratch.write("params/other.yaml", "data: https://ann:other@example.org/u.csv")
    scratch.write("runs/t/params.yaml", document.dump(load_params(scratch.root / "params/mine.yaml").chosen()))
    job = Job.load(scratch.project, scratch.root / "runs/t/params.yaml", [("name", "t-y"), ("target", "y")])
    assert "s3cret" not in scratch.read("runs/t/params.yaml") and job.params.data.address == address
