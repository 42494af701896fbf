"""The edits of docs/notebooks.md, made in the cells that it names, do what it says."""

import re

import matplotlib as mpl
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from by_hand import STAGES, ByHand
from scratch import REPOSITORY
from stagebook.errors import InputError

PAGE = (REPOSITORY / "docs/notebooks.md").read_text(encoding="utf-8")
BLOCK = r":\n\n```python\n(.*?)```"
EDITS = re.findall(rf"In `(\w+)`, (rewrite the cell|add a cell after the one) with `([^`]+)`{BLOCK}", PAGE, re.DOTALL)
NEW_STAGE = re.findall(rf"In a new `(\w+)`, go on with{BLOCK}", PAGE, re.DOTALL)
SCRIPTS = re.findall(rf"In any notebook or script of the project{BLOCK}", PAGE, re.DOTALL)
FROM_A_FRAME = re.findall(rf"In a notebook or a script, in any folder{BLOCK}", PAGE, re.DOTALL)
REFUSED = re.findall(r"^\| `(\w+)` \| `([^`]+ = [^`]+)` \| (.+?) \| .+ \|$", PAGE, re.MULTILINE)
PENGUINS = {"data": {"example": "penguins"}, "target": "sex", "modeling": {"effort": "quick"}}


def notebook(stage):
    return nbformat.read(REPOSITORY / f"notebooks/{stage}.ipynb", 4)


def edits_of(stage):
    """The page's code by cell id: what replaces a cell, and what follows one."""
    replace, after = {}, {}
    for where, how, sign, source in EDITS:
        if where == stage:
            (cell,) = [cell for cell in notebook(stage).cells if cell.cell_type == "code" and sign in cell.source]
            (replace if how.startswith("rewrite") else after)[cell.id] = source
    return {"replace": replace, "after": after}


@pytest.fixture
def by_hand(tmp_path, monkeypatch):
    with mpl.rc_context(), np.printoptions():
        project = ByHand(tmp_path, monkeypatch)
        project.describe(**PENGUINS)
        yield project


def test_every_example_says_where_it_goes():
    assert len(EDITS) + len(NEW_STAGE) + len(SCRIPTS) + len(FROM_A_FRAME) == PAGE.count("```python")
    assert {edit[0] for edit in EDITS} == set(STAGES) and len(REFUSED) == 9


def test_the_edits_reach_the_model(by_hand):
    made = [by_hand.run(number, **edits_of(stage)) for number, stage in enumerate(STAGES, 1)]
    _, cleaning, features, modeling, evaluation = made
    assert cleaning["columns"].cleaned.island.str.isupper().all()
    assert features["X"].body_mass_g.min() > 3000 >= evaluation["X_test"].body_mass_g.min()
    assert {"bill_shape", "log_kilos", "relative_mass"} <= set(features["columns"].numbers)
    assert len(list(modeling["leaderboard"]._contest.folds)) == 4
    recorded = modeling["study"]._trace.facts["model"]
    assert (recorded["name"], recorded["metric"]) == ("neighbours", "roc_auc")
    assert "random forest" in recorded["candidates"] and "guided boosting" not in recorded["candidates"]

    with pytest.raises(InputError, match="--trust cells"):
        by_hand.model()
    answers = by_hand.model(trust=["cells"]).answer(evaluation["X_test"])
    assert ((answers.prediction == "female") == (answers.probability_female >= 0.3)).all()
    assert answers.probability_female.between(0.3, 0.49).any()
    assert (answers.prediction.to_numpy() == evaluation["y_test"]).mean() > 0.8


@pytest.mark.parametrize(("where", "line", "told"), REFUSED)
def test_what_it_calls_refused_is(by_hand, where, line, told):
    if where == "derive":
        source = f"import pandas as pd\ndef derive(rows):\n    {line}\n    return rows"
        stage, edit = 3, {"replace": {"derive": source}}
    else:
        stage, edit = int(where[:2]), {"after": {"open": line}}
    by_hand.given(*range(1, stage))
    with pytest.raises(InputError, match=told):
        by_hand.run(stage, **edit)


@pytest.mark.system
def test_the_edited_study_is_published_with_a_new_stage_and_works_with_scikit_learn(warm, monkeypatch):
    warm.describe("default", **PENGUINS)
    for stage in STAGES:
        edited, edits = notebook(stage), edits_of(stage)
        for at, cell in reversed(list(enumerate(edited.cells))):
            cell.source = edits["replace"].get(cell.id, cell.source)
            if cell.id in edits["after"]:
                edited.cells.insert(at + 1, nbformat.v4.new_code_cell(edits["after"][cell.id]))
        warm.write(f"notebooks/{stage}.ipynb", nbformat.writes(edited))
    warm.stage(*NEW_STAGE[0])
    warm.report("default")

    assert 'alt="Chart: Mass by species' in warm.read("reports/default/01_eda.html")
    assert "kept out of the report" not in warm.read("reports/default/01_eda.html")
    assert re.search(r"commonest on (Biscoe|Dream|Torgersen)", warm.read("reports/default/06_islands.html"))
    assert set(warm.json("reports/default/summary.json")["female_share"]) == {"Biscoe", "Dream", "Torgersen"}

    with mpl.rc_context(), np.printoptions():
        script = ByHand(warm.root, monkeypatch)
        script.start()
        script.cell(SCRIPTS[0])
    assert script.names["scores"].mean() > 0.8 and "prediction" in script.names["worst"]
    assert script.names["importance"].importances_mean.max() > 0.02


@pytest.mark.system
def test_a_dataframe_is_studied_from_a_notebook_that_shows_progress_and_the_front_page(scratch):
    sources = [*FROM_A_FRAME, "len(study.read('model').predict(wines))"]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(book, resources={"metadata": {"path": str(scratch.root)}}).execute()
    *progress, page = book.cells[0].outputs
    assert "04_modeling: run in" in "".join(output.text for output in progress)
    assert scratch.json("reports/alcohol/summary.json")["verdict"] in page.data["text/html"]
    assert book.cells[1].outputs[0].data["text/plain"] == "178"
