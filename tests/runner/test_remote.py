"""The stages of each value's study on a real Dask cluster, whose workers use nothing of the project's folder."""

import os
import signal
import sqlite3
import time
from contextlib import closing, suppress
from threading import Thread

import numpy as np
import pandas as pd
import psutil
import pytest

from loopback import cluster
from scratch import Heard
from stagebook import project
from stagebook.compute import scheduler
from stagebook.errors import StageError
from stagebook.params.schema import Params
from stagebook.runner.remote import _without_secrets
from stagebook.runner.report import report
from stagebook.runner.verify import verify

SEAL = "split = sb.seal_test_rows(study, sb.find_question(study, study.read_table()))\nsplit.save(split.train)"
WHERE = "import os\nsent = 'IS_DASK_WORKER' in os.environ\nstudy.record(sent=sent)"
VALUES = ("north", "south")
BUNDLED = project.BUNDLED


def on_a_cluster(test):
    return pytest.mark.system(pytest.mark.xdist_group("remote")(test))


def draw(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"region": VALUES * rows, "x": rng.normal(size=2 * rows).round(3)})
    return table.assign(y=(table.x + rng.normal(size=2 * rows)).round(3))


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def bundle_on_workers(client, folder):
    client.run(lambda: setattr(__import__("stagebook.project").project, "BUNDLED", folder))


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    return tmp_path_factory.mktemp("dask")


@pytest.fixture(scope="module")
def client(disk):
    with cluster(disk) as connected:
        yield connected


@pytest.fixture
def regions(tiny, client):
    """Its workers take its short notebooks for the package's."""
    tiny.write("table.csv", draw(30).to_csv(index=False))
    tiny.describe(each="region", compute={"scheduler": client.scheduler.address})
    tiny.stage("01_read", SEAL)
    tiny.stage("each/80_each", "from stagebook.study.parts import read_parts\nread_parts(study)")
    bundle_on_workers(client, tiny.root)
    yield tiny
    bundle_on_workers(client, BUNDLED)


def said_by(regions):
    report(regions.job(), heard := Heard())
    return "\n".join(heard.said)


def facts(regions, name):
    return [regions.json(f"runs/s/each/{value}/summary.json")[name] for value in VALUES]


def rows_on(disk):
    return list(disk.glob("dask-scratch-space*/*/stagebook-*"))


def test_a_worker_is_given_no_credentials(monkeypatch):
    monkeypatch.setenv("DB_TOKEN", "from-the-environment-1")
    tables = {"a": "postgresql://ann:typed-password-2@db/shop", "b": "https://example.com/b.csv?token=${DB_TOKEN}"}
    tables["a"] = {"sql": tables["a"], "query": "select * from dblink('password=in-a-query-3', 'select 1')"}
    settings = {"data": {"tables": tables, "query": "select * from a, b"}, "custom": {"key": "for-a-cell-4"}}
    sent = _without_secrets(Params.model_validate(settings | {"target": "y", "compute": {"scheduler": "head"}}))
    assert not [word for word in ("environment-1", "password-2", "query-3", "cell-4", "head") if word in str(sent)]
    assert Params.model_validate(sent).target == "y"


@on_a_cluster
def test_the_results_are_the_local_ones_and_stay_up_to_date(warm, client, disk):
    with closing(sqlite3.connect(warm.root / "shop.db")) as database:
        draw(60).to_sql("sales", database, index=False)
    settings = {
        "data": {"sql": "sqlite:///shop.db", "query": "select * from sales"},
        "each": "region",
        "modeling": {"effort": "quick", "models": ["linear"]},
    }
    warm.describe(**settings)
    warm.report()
    local, looks = warm.contents("runs/s/each", "reports/s"), warm.contents("runs/.scored")
    for name in looks:
        (warm.root / name).unlink()
    warm.describe(**settings, compute={"scheduler": client.scheduler.address})
    client.run(lambda dask_worker: setattr(dask_worker.state, "executed_count", 0))
    report(warm.job(), heard := Heard(), force=True)
    assert "this machine" not in "".join(heard.said)
    assert min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 1
    remote = warm.contents("runs/s/each", "reports/s")
    compared = [name for name in local if name.endswith(("summary.json", ".csv", ".parquet"))]
    assert len(compared) > 10 and [name for name in compared if remote[name] != local[name]] == []
    assert warm.contents("runs/.scored") == looks
    assert not warm.report() and not rows_on(disk)


@on_a_cluster
def test_only_stale_stages_are_sent_with_the_modules_as_they_are_now(regions):
    regions.stage("02_show", WHERE, "from pkg.steps import TEXT\nstudy.record(text=TEXT)")
    regions.write("lib/pkg/__init__.py", "")
    for text in ("first", "edited", "first"):
        regions.write("lib/pkg/steps.py", f"TEXT = {text!r}")
        said = said_by(regions)
        assert facts(regions, "text") == [text, text] and facts(regions, "sent") == [True, True]
    assert said.count("02_show rerun") == 2 and "01_read" not in said
    verify(regions.job().folders, Heard())


@on_a_cluster
def test_an_edited_stage_stays_here(regions, client):
    regions.stage("02_show", WHERE)
    bundle_on_workers(client, BUNDLED)
    assert "02_show ran on this machine, because its code is the project's own" in said_by(regions)
    assert facts(regions, "sent") == [False, False]


@on_a_cluster
@pytest.mark.parametrize(
    ("otherwise", "reason"), [("rate = '1'", "notebooks/rate.txt changed"), ("raise", "FileNotFoundError")]
)
def test_a_stage_that_misses_a_file_there_runs_here(regions, otherwise, reason):
    regions.write("notebooks/rate.txt", "2")
    reading = f"try: rate = open('rate.txt').read()\nexcept OSError: {otherwise}"
    regions.stage("02_show", reading, "study.record(rate=rate)")
    assert reason in said_by(regions) and facts(regions, "rate") == ["2", "2"]


@on_a_cluster
def test_a_value_that_fails_stops_only_its_own_study(regions, disk):
    regions.stage("02_show", WHERE, "if study.part and study.part.label == 'north': raise KeyError('gone')")
    said = said_by(regions)
    assert "KeyError: 'gone'" in said and "this machine" not in said
    assert regions.json("runs/s/each/south/summary.json")["sent"] and not rows_on(disk)


@on_a_cluster
def test_an_interrupt_ends_the_kernels_on_the_workers(regions, disk, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    notes = regions.root / "kernels"
    notes.mkdir()
    waiting = f"import time\nif sent: open(f'{notes}/{{os.getpid()}}', 'w').close(), time.sleep(120)"
    regions.stage("02_show", WHERE, waiting)

    def interrupt():
        with suppress(AssertionError):
            eventually(lambda: any(notes.iterdir()))
        os.kill(os.getpid(), signal.SIGINT)

    Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        regions.report()
    kernels = [int(note.name) for note in notes.iterdir()]
    eventually(lambda: not any(map(psutil.pid_exists, kernels)) and not rows_on(disk))
    assert kernels


@on_a_cluster
def test_a_killed_worker_leaves_no_rows_and_only_the_loss_of_all_ends_the_run(regions, disk, monkeypatch):
    """The last to use this module's cluster."""
    killing = "import psutil, time\nif sent and {}: psutil.Process().parent().parent().kill(), time.sleep(120)"
    regions.write("fuse/whole", "")
    blown = f"study.part.label == 'north' and not os.system('rm {regions.root}/fuse/whole')"
    regions.stage("02_show", WHERE, killing.format(blown))
    regions.report()
    assert facts(regions, "sent") == [True, True] and not (regions.root / "fuse/whole").exists()
    eventually(lambda: not rows_on(disk))

    monkeypatch.setattr(scheduler, "WORKERLESS_SECONDS", 1)
    regions.stage("02_show", WHERE, killing.format(True))
    with pytest.raises(StageError, match="no worker for 1 seconds"):
        regions.report()
    eventually(lambda: not rows_on(disk))
