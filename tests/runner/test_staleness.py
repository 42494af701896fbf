import os
import sqlite3

import pytest

from stagebook.runner import staleness
from stagebook.runner.records import StageRecord, notebook_digest
from stagebook.runner.status import study_status
from stagebook.study import changes
from stagebook.study.assignment import Trace


def test_a_stage_reruns_only_for_what_it_uses(tiny):
    assert list(tiny.report()) == ["01_read", "02_show"]
    assert tiny.report() == {}

    tiny.describe(modeling={"effort": "quick"}, compute={"jobs": 1})
    os.utime(tiny.root / "table.csv")
    assert tiny.report() == {}
    assert tiny.json("runs/s/manifest.json")["params"]["modeling"]["effort"] == "quick"

    tiny.describe(modeling={"tolerance": 0.5})
    assert list(study_status(tiny.job())) == [
        "s: stale",
        "  02_show: stale, because modeling.tolerance changed from unset to 0.5",
    ]
    assert tiny.report() == {"02_show": "modeling.tolerance changed from unset to 0.5"}
    assert tiny.json("reports/s/summary.json")["shown"] == 42.5
    assert set(tiny.report(force=True).values()) == {"--force was given"}


def test_changed_data_goes_only_as_far_as_it_changes_results(tiny):
    tiny.report()
    tiny.write("table.csv", tiny.read("table.csv") + "0,1\n")
    assert tiny.report() == {"01_read": "table.csv changed"}
    tiny.write("table.csv", tiny.read("table.csv") + "5,1\n")
    assert tiny.report() == {"01_read": "table.csv changed", "02_show": "its input total changed"}


def test_a_cells_own_files_and_modules_are_followed(tiny):
    for name, text in {
        "lib/rates.py": "RATE = 1",
        "extra.csv": "a\n1",
        "parts/a.txt": "",
        "native.csv": "a\n1",
    }.items():
        tiny.write(name, text)
    tiny.stage(
        "02_show",
        "import glob, rates, pandas as pd, pyarrow.csv\npd.read_csv(study.root / 'extra.csv')",
        "glob.glob('../parts/*'), pyarrow.csv.read_csv('../native.csv').shape",
        "log = open('../log.txt', 'w')\nlog.write('left open')",
    )
    tiny.report()
    assert tiny.read("log.txt") == "left open"
    assert tiny.report() == {}
    for name, named in {
        "lib/rates.py": "",
        "extra.csv": "",
        "native.csv": "",
        "parts/b.txt": "parts",
        "log.txt": "",
    }.items():
        before = (tiny.root / name).read_bytes() if (tiny.root / name).exists() else None
        tiny.write(name, "a\n2")
        assert list(study_status(tiny.job()))[1] == f"  02_show: stale, because {named or name} changed"
        (tiny.root / name).unlink() if before is None else (tiny.root / name).write_bytes(before)


def test_edited_notebooks_altered_outputs_and_new_versions_are_noticed(tiny, monkeypatch):
    tiny.report()
    tiny.write("runs/s/01_read/total.json", "0")
    assert tiny.report() == {"01_read": "its output total.json was altered"}

    (tiny.root / "reports/s/01_read.html").unlink()
    assert tiny.report() == {}
    assert (tiny.root / "reports/s/01_read.html").exists()

    tiny.stage("02_show", "1 + 1")
    assert tiny.report() == {"02_show": "its notebook changed"}

    (tiny.root / "notebooks/02_show.ipynb").rename(tiny.root / "notebooks/02_show-Copy1.ipynb")
    assert tiny.report() == {}
    assert not list(tiny.root.glob("r*/s/02_show*"))

    real = staleness.version
    monkeypatch.setattr(staleness, "version", lambda name: "99" if name == "pandas" else real(name))
    assert list(study_status(tiny.job()))[1] == f"  01_read: stale, because pandas {real('pandas')} is now 99"


def test_a_database_is_read_again_and_its_address_is_never_stored(tiny, monkeypatch):
    with sqlite3.connect(tiny.root / "hunter2.db") as database:
        database.execute("create table t as select 1.5 as x, 2 as y")
    monkeypatch.setenv("DB_URL", "sqlite:///hunter2.db")
    tiny.describe(data={"sql": "${DB_URL}", "query": "select * from t"})
    tiny.report()
    assert tiny.report() == {}
    assert not [name for name, content in tiny.contents("runs", "reports").items() if b"hunter2" in content]
    with database:
        database.execute("update t set x = 2.5")
    assert tiny.report()["01_read"] == "the data changed"


@pytest.mark.parametrize("size", [10, changes.LARGE_FILE])
def test_a_file_that_keeps_its_size_and_date_is_still_seen_to_change(tmp_path, size):
    file = tmp_path / "table.csv"
    digests = []
    for letter in (b"a", b"a", b"b"):
        file.write_bytes(letter * size)
        os.utime(file, (1e9, 1e9))
        digests.append(changes.Digests(tmp_path / "memory")(file))
    assert digests[0] == digests[1] != digests[2]


def test_a_temporary_file_that_other_code_wrote_is_no_input(tiny):
    cell = """
import subprocess, sys, tempfile
with tempfile.TemporaryDirectory() as folder:
    subprocess.run([sys.executable, "-c", "open('made', 'w').close()"], cwd=folder)
    open(f"{folder}/made").close()
"""
    tiny.stage("02_show", cell)
    tiny.report()
    assert not tiny.report()


def test_the_study_that_a_notebook_names_for_itself_makes_no_stage_stale(tiny):
    tiny.report()
    tiny.write("notebooks/01_read.ipynb", tiny.read("notebooks/01_read.ipynb").replace("/s.yaml", "/other.yaml"))
    assert "other.yaml" in tiny.read("notebooks/01_read.ipynb") and tiny.report() == {}


def test_every_stage_follows_the_language_even_if_only_the_objective_sets_it(scratch):
    scratch.describe()
    job = scratch.job()
    read = {key: changes.value_at(job.params.stored(), key) for key in Trace().keys}
    record = StageRecord(notebook_digest(job.stages["01_eda"]), read, {}, {}, {}, "", {}, "", {}, 0)
    assert staleness.Staleness(job).changes(record, "01_eda") == []
    scratch.describe(objective="哪些客户会违约？")
    assert staleness.Staleness(scratch.job()).changes(record, "01_eda") == ["report.language 从 en 改为 zh"]
