"""One study for each value: on the pooled study's rows and split, each stale or failed by itself."""

import json
import shutil
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_output

from by_hand import ByHand
from scratch import Heard
from stagebook.errors import InputError, StagebookError
from stagebook.runner import stage
from stagebook.runner.job import Folders
from stagebook.runner.report import report
from stagebook.runner.status import study_status
from stagebook.runner.verify import verify
from stagebook.study import watching
from stagebook.study.opening import open_study
from stagebook.study.parts import Parts

SEAL = "split = sb.seal_test_rows(study, sb.find_question(study, study.read_table()))\nsplit.save(split.train)"
COMPARE = "from stagebook.study.parts import read_parts\nstudy.record(each=[p.reason for p in read_parts(study).all])"


def draw(labels):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"region": labels * 30})
    return table.assign(x=rng.normal(size=len(table)).round(3), y=rng.normal(size=len(table)).round(3))


@pytest.fixture
def regions(tiny):
    tiny.write("table.csv", draw(["north", "../up"]).to_csv(index=False) + "few,1,2\n")
    tiny.describe(each="region", compute={"jobs": 1})
    tiny.stage("01_read", SEAL)
    tiny.stage("02_show", "study.record(mean=study.read('train').y.mean() * (study.params.modeling.tolerance or 1))")
    tiny.stage("each/80_each", COMPARE)
    return tiny


@pytest.fixture
def ran(regions, monkeypatch):
    """Stages run in this process, and each leaves its folder's name here."""
    names, cells = [], ByHand(regions.root, monkeypatch)

    def execute(runner, notebook, name, trace_file):
        names.append(f"{runner.run.name}/{name}")
        cells.start()
        with monkeypatch.context() as patch:
            patch.setattr(watching, "watcher", watching.Watcher(runner._assignment(name, trace_file)))
            try:
                for cell in notebook.cells:
                    cell.metadata.papermill = {}
                for cell in notebook.cells:
                    cell.metadata.papermill = {"start_time": "now"}
                    cells.cell("" if cell.source == stage.LAST_CELL else cell.source)
            except (InputError, KeyError) as error:
                cell.outputs = [new_output("error", ename=type(error).__name__, evalue=str(error), traceback=[])]
            trace_file.write_text(json.dumps(asdict(watching.watcher.trace)))
        return False

    monkeypatch.setattr(stage.StageRunner, "_papermill", execute)
    return names


def test_values_share_the_pooled_split_and_rerun_only_what_is_stale(regions, ran):
    regions.report()
    pooled, north, up = (open_study(name) for name in ("s", "s/north", "s/../up"))
    for side in ("train", "test"):
        assert pd.concat([north.read(side), up.read(side)]).sort_index().equals(pooled.read(side).query("x != 1"))
    assert set(north.read("train").region) == {"north"}
    assert 'href="../../index.html"' in regions.read("reports/s/each/north/02_show.html")
    with pytest.raises(InputError, match="needs 20"):
        open_study("s/few")
    with pytest.raises(InputError, match="NAME@1/north"):
        open_study("s/north@1")
    with pytest.raises(InputError, match='Name "s": it covers all the values'):
        Folders.of_finished(regions.job().project, "s/north")

    ran.clear()
    regions.describe(each="region", compute={"jobs": 1}, modeling={"tolerance": 0.5})
    assert "“north”" in "".join(study_status(regions.job()))
    regions.report()
    assert [name.partition("/")[2] for name in ran] == [*["02_show"] * 3, "80_each"]

    ran.clear()
    shutil.rmtree(regions.root / "runs/s/each/north/02_show")
    regions.report()
    assert ran[0] == "north/02_show" and set(ran[1:]) <= {"s.next/80_each"}

    regions.write("table.csv", draw(["north", "south"]).to_csv(index=False))
    report(regions.job(), heard := Heard())
    assert "because what it takes from the pooled study changed" in "".join(heard.said)
    for home in ("runs", "reports"):
        assert {path.name for path in regions.root.glob(f"{home}/s/each/*/")} == {"north", "south"}


def test_a_private_value_is_in_no_page_or_folder_but_the_terminal_gives_the_error(regions, ran):
    regions.write("table.csv", draw(["Ivy", "Mark"]).to_csv(index=False))
    regions.describe(each="region", compute={"jobs": 1}, columns={"private": "region"})
    regions.stage(
        "02_show", "if study.part and study.part.value == 'Ma' + 'rk': raise KeyError(f'no {study.part.value}')"
    )
    heard = Heard()
    report(regions.job(), heard)
    published = regions.contents("reports")
    everything = "".join([*published, *map(bytes.decode, published.values())])
    assert "Ivy" not in everything and "no Mark" not in everything and "ivy" not in "".join(published)
    for said in map("".join, (heard.said, study_status(regions.job()))):
        assert "KeyError: 'no Mark'" in said and "Ivy" not in said
    assert sorted(part.state for part in Parts.of_run(regions.root / "runs/s").all) == ["done", "failed"]


def test_verify_names_the_value_whose_study_does_not_repeat(regions, ran):
    regions.stage(
        "02_show", "import uuid\nif study.part and study.part.label == 'north': study.record(id=uuid.uuid4())"
    )
    regions.report()
    with pytest.raises(StagebookError, match="02_show, for “north”"):
        verify(regions.job().folders, Heard())


def test_a_dead_kernel_or_a_missing_file_stops_only_its_own_study(regions):
    regions.describe(each="region", compute={"jobs": 2})
    (regions.root / "notebooks/02_show.ipynb").unlink()
    fault = "import os\nif study.part: os._exit(1) if study.part.label == 'north' else open('rates.txt')"
    regions.stage("01_read", fault, SEAL)
    regions.report()
    missing, _, dead = regions.json("reports/s/summary.json")["each"]
    assert "FileNotFoundError" in missing and "its kernel died" in dead
    heard = Heard()
    assert not report(regions.job(), heard)
    assert "runs/s/each/north/01_read.ipynb" in heard.said[-1] and regions.json("runs/s/each/north/01_read.ipynb")
    regions.write("notebooks/rates.txt", "1")
    assert "rates.txt" in "".join(study_status(regions.job()))


def test_a_value_keeps_the_pooled_positive_class_and_the_constants_that_a_cell_names(regions, ran):
    table = draw(["north", "south", "south"]).assign(rate=lambda rows: (rows.region == "north") + 0.5)
    table["y"] = np.where((table.index % 5 > 0) == (table.region == "north"), "gold", "lead")
    regions.write("table.csv", table.to_csv(index=False))
    regions.stage(
        "02_show",
        "from sklearn.pipeline import Pipeline\ntrain = study.read('train')",
        "def clean(rows):\n    return rows",
        "sb.choose_columns(study, sb.choose_rows(study, train), clean).save(train, Pipeline([('a', 'passthrough')]))",
        "study.read('cleaned')['rate']",
    )
    regions.report()
    north = open_study("s/north")
    assert north.read("train").y.value_counts().idxmax() == north.params.evaluation.positive == "gold"
    assert list(north.read("cleaned")) == ["x", "rate", "y"]
    assert "constant_column" not in regions.read("reports/s/each/north/summary.json")


def test_studies_take_turns_where_a_notebook_writes_a_file_of_its_own(regions):
    regions.describe(each="region", compute={"jobs": 2})
    (regions.root / "notebooks/02_show.ipynb").unlink()
    regions.stage("01_read", "open('log.txt', 'a').write(f'{study.part and study.part.label} ')", SEAL)
    heard = Heard()
    report(regions.job(), heard)
    assert regions.read("notebooks/log.txt") == "None ../up north " and "take turns" in heard.said[0]


def test_anomalies_are_the_pooled_studys_and_a_rare_value_is_none(regions, ran):
    table = draw(["north", "south", "south"]).drop(columns="y")
    table["y"] = np.where((table.region == "north") & (table.index % 5 > 0), "fraud", "ok")
    regions.write("table.csv", table.to_csv(index=False))
    regions.describe(each="region", task="anomaly", compute={"jobs": 1})
    regions.stage(
        "02_show",
        "from stagebook.stages.anomaly import _truth\ntrain = study.read('train')",
        "def clean(rows):\n    return rows",
        "study.record(used=list(sb.choose_columns(study, sb.choose_rows(study, train), clean).X))",
        "study.write('each_odd_labels', {'labels': ['fraud'], 'name': 'odd'})",
        "study.record(odd=_truth(study, train, train.index).mean())",
    )
    regions.report()
    pooled, north, south = (regions.json(f"runs/s/{at}summary.json") for at in ("", "each/north/", "each/south/"))
    assert pooled["used"] == ["x"] and north["odd"] > 0.5 and south["odd"] == 0
