"""A task is a package, a folder of notebooks, and one line that registers it."""

import os
import re
import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest

from scratch import OPEN, REPOSITORY, Scratch
from stagebook.findings import codes
from stagebook.findings.tables import CODES
from stagebook.project import PACKAGE
from stagebook.registry import tasks

MODELING = """
import numpy as np
from stagebook.findings import Check, Finding
from stagebook.standing.predictor import Ranker

column = study.params.standing.column
study.write("ranker", Ranker(column, np.sort(study.read("cleaned")[column].to_numpy())))
study.note(Check("ties", (Finding("ties", (column,), "Some rows tie."),)))
"""
EVALUATION = """
from stagebook.display.front_page import FrontPage
from stagebook.scoring.scorecard import Scorecard
from stagebook.standing.predictor import rank_gap
from stagebook.table import Reading

ranker, test, rows = study.read("ranker"), study.read("test"), study.read("cleaned")
ours, constant = rank_gap(ranker.answer(test).prediction, test.known), rank_gap([0.5] * len(test), test.known)
scorecard = Scorecard("It ranks.", {"rank_gap": ours}, {"rank_gap": constant}, {})
facts = FrontPage("The rows can be ranked.", "By size.", "better", ["rank_gap"], "", "").to_dict() | scorecard.to_dict()
study.record(**facts)
model = sb.Model(ranker, Reading.from_dict(study.read("reading")), list(rows))
model.with_training(rows, facts, study.read("roles"), study.params).save(study.path("model.skops"))
"""


@pytest.fixture
def with_toy_task(tmp_path):
    """The environment of a copy of Stagebook that has one more task."""
    package, notebooks = tmp_path / "copy/lib/stagebook", tmp_path / "copy/notebooks"
    shutil.copytree(PACKAGE, package)
    shutil.copytree(REPOSITORY / "notebooks", notebooks)

    shutil.copytree(REPOSITORY / "tests/toy_task", package / "standing")
    (notebooks / "standing").mkdir()
    for stage, source in {"04_modeling": MODELING, "05_evaluation": EVALUATION}.items():
        cells = [nbformat.v4.new_code_cell(text) for text in ("params = ''", OPEN, source)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), notebooks / "standing" / f"{stage}.ipynb")
    registry = package / "registry.py"
    line = 'DECLARATIONS = ("stagebook.standing.task:STANDING",'
    registry.write_text(registry.read_text().replace("DECLARATIONS = (", line))
    return os.environ | {"PYTHONPATH": str(package.parent)}


def sizes(rows, seed, low=0.0):
    size = np.random.default_rng(seed).uniform(low, 1, rows)
    return pd.DataFrame({"size": size, "other": np.random.default_rng(seed + 9).normal(size=rows), "known": size})


@pytest.mark.system
def test_a_new_task_is_reported_predicted_and_monitored_with_no_other_change(tmp_path, with_toy_task):
    project = Scratch(tmp_path / "project")
    project.write("table.csv", sizes(300, 0).to_csv(index=False))
    project.write("new.csv", sizes(100, 1, low=0.7).to_csv(index=False))
    project.describe(task="standing", target="known", standing={"column": "size"})

    project.command("report", "--params", "s", env=with_toy_task)
    front, card = project.read("reports/s/index.html"), project.read("reports/s/card.html")
    assert "The rows can be ranked." in front and "Rank gap" in front and "Tied rows" in front
    assert "It knows one column only." in card

    words = ("--model", "runs/s/model.skops", "--data", "new.csv")
    project.command("predict", *words, "--out", "out.csv", "--reasons", "1", env=with_toy_task)
    answers = pd.read_csv(project.root / "out.csv")
    assert answers.prediction.to_numpy() == pytest.approx(sizes(100, 1, low=0.7)["size"], abs=0.1)
    assert "rows_below" in answers and set(answers.reason_1) == {"size"}

    project.command("monitor", *words, env=with_toy_task)
    watched = project.json("reports/model.skops.monitor/monitor.json")
    assert watched["predictions"]["moved"] == ["mean standing"] and "rank_gap" in watched["scores"]


@pytest.mark.parametrize("package", ["deploy", "site", "runner"])
def test_what_runs_publishes_and_deploys_names_no_task(package):
    naming = re.compile(rf"(?<!Security-)\b({'|'.join(tasks())})\b", re.IGNORECASE)
    files = [file for file in (PACKAGE / package).rglob("*") if file.suffix in (".py", ".j2")]
    assert files and not [file.name for file in files if naming.search(file.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("task", tasks().values(), ids=list(tasks()))
def test_a_declaration_is_whole(task):
    assert task.needs_target or task.looks_for
    assert all(sentence.format(target="it").endswith(".") for sentence in task.use)


def test_no_two_kinds_of_finding_share_a_code():
    for own in (CODES, *(task.findings for task in tasks().values())):
        assert own.items() <= codes().items()
