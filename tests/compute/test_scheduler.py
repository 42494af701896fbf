"""Against a real scheduler and two worker processes on loopback."""

import os
import sys
import time
from importlib import import_module, reload

import numpy as np
import pandas as pd
import pytest

from by_hand import ByHand
from loopback import cluster, free_port
from stagebook.compute import parallel, scheduler as scheduling
from stagebook.compute.fitting import fit
from stagebook.errors import InputError, StageError
from stagebook.storage import objects

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("cluster")]

FRAGILE = """
import os
from pathlib import Path
from sklearn.linear_model import Ridge

class Fragile(Ridge):
    def fit(self, X, y):
        fuse = Path({fuse!r})
        if "IS_DASK_WORKER" in os.environ and fuse.exists():
            fuse.rename(fuse.with_suffix(".blown"))
            os._exit(1)
        return super().fit(X, y)
"""


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("dask")) as client:
        yield client.scheduler.address
        scheduling.connect(client.scheduler.address, None).client.close()


def test_calls_run_on_the_workers_and_a_table_is_sent_once(scheduler, monkeypatch):
    monkeypatch.setattr(parallel, "resources", parallel.Resources(scheduler=scheduler))
    table = pd.DataFrame(np.arange(30_000.0).reshape(-1, 3))
    for _ in range(2):
        assert parallel.parallel_map(np.size, [(table, 0), (table, 1)], cells=table.size) == [10_000, 3]
    assert len(scheduling.connect(scheduler, None).sent) == 1
    assert os.getpid() not in parallel.parallel_map(os.getpid, [()] * 4, cells=1)
    assert parallel.parallel_map(os.getpid, [], cells=1) == []


@pytest.mark.parametrize("module", ["flat", "pkg.steps"])
def test_workers_run_the_projects_code_as_it_is_now(scheduler, scratch, module):
    scratch.write("lib/pkg/__init__.py", "")
    for text in ("first", "edited", "first"):
        scratch.write(f"lib/{module.replace('.', '/')}.py", f"TEXT = {text!r}")
        new_run = scheduling.new_connection(scheduler, scratch.root / "lib")
        with new_run.client:
            assert new_run.map(lambda name: import_module(name).TEXT, [module] * 4) == [text] * 4


def test_an_open_notebook_and_its_workers_take_up_an_edit_together(scheduler, scratch, monkeypatch):
    def on_a_worker():
        return connected.map(lambda name: import_module(name).TEXT, ["reloaded"])

    connected = scheduling.new_connection(scheduler, scratch.root / "lib")
    with connected.client:
        scratch.write("lib/reloaded.py", "TEXT = 'first'")
        monkeypatch.syspath_prepend(scratch.root / "lib")
        module = import_module("reloaded")
        assert on_a_worker() == ["first"]
        scratch.write("lib/reloaded.py", "TEXT = 'edited'")
        assert on_a_worker() == [module.TEXT] == ["first"]
        reload(module)
        assert on_a_worker() == [module.TEXT] == ["edited"]
    del sys.modules["reloaded"]


def test_code_from_cells_runs_on_the_workers_and_what_comes_back_can_be_saved(scheduler, tmp_path, monkeypatch):
    notebook = ByHand(tmp_path, monkeypatch)
    notebook.start()
    notebook.cell("from functools import cache\nfrom sklearn.linear_model import Ridge\n@cache\ndef top(): return 2")
    notebook.cell("class Capped(Ridge):\n    def predict(self, X): return super().predict(X).clip(0, top())")
    live = notebook.names["Capped"](0)
    X = np.arange(4.0)[:, None]
    for estimator in (live, objects.loads(objects.dumps(live))):
        (fitted,) = scheduling.connect(scheduler, None).map(fit, [estimator], [X], [X[:, 0]])
        assert objects.loads(objects.dumps(fitted)).predict(X) == pytest.approx([0, 1, 2, 2])


def test_a_table_outlives_the_only_worker_that_holds_it(tmp_path):
    def total(values, fuse):
        if fuse.exists():
            fuse.unlink()
            os._exit(1)
        return values.sum()

    (tmp_path / "fuse").touch()
    with cluster(tmp_path) as client:
        connected = scheduling.new_connection(client.scheduler.address)
        assert connected.map(np.sum, [np.ones(5000)]) == [5000]
        (holders,) = connected.client.who_has(list(connected.sent.values())).values()
        assert len(holders) == 1
        assert connected.map(total, [np.ones(5000)], [tmp_path / "fuse"]) == [5000]
        assert holders[0] not in connected.client.nthreads()
    with pytest.raises(StageError, match="no Dask scheduler answers there"):
        connected.map(np.sum, [np.ones(5000)])
    connected.client.close()


def test_the_summary_is_the_local_one_even_if_a_worker_dies_in_mid_search(warm, scheduler):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1500, 3)).round(3), columns=["a", "b", "y"])
    assert table[["a", "b"]].to_numpy().nbytes > 2 * scheduling.SHARED_BYTES
    table.assign(y=table.a + table.y).to_csv(warm.root / "table.csv", index=False)
    warm.write("lib/fragile.py", FRAGILE.format(fuse=str(warm.root / "fuse.whole")))
    warm.write("fuse.whole", "")
    modeling = {"effort": "quick", "models": [{"model": "fragile.Fragile", "space": {"alpha": [0.1, 10]}}, "forest"]}
    warm.describe("local", modeling=modeling)
    warm.describe("remote", modeling=modeling, compute={"scheduler": scheduler})
    warm.report("local"), warm.report("remote")
    assert (warm.root / "fuse.blown").exists()
    assert warm.read("reports/remote/summary.json") == warm.read("reports/local/summary.json")
    assert not [name for name, content in warm.contents("reports").items() if scheduler.encode() in content]

    (warm.root / "parts").mkdir()
    for number in range(3):
        table[100 * number : 100 * number + 100].to_parquet(warm.root / f"parts/{number}.parquet", index=False)
    for study in ("local", "remote"):
        warm.command("predict", "--study", study, "--data", "parts", "--out", f"{study}.csv")
    assert warm.read("remote.csv") == warm.read("local.csv") and warm.read("local.csv").count("\n") == 301


def test_an_unreachable_scheduler_is_a_prompt_and_clear_error(tiny):
    tiny.describe(compute={"scheduler": f"tcp://127.0.0.1:{free_port()}"})
    started = time.monotonic()
    with pytest.raises(InputError, match="no Dask scheduler answers there"):
        tiny.report()
    assert time.monotonic() - started < 15 and not (tiny.root / "runs/s.next/01_read").exists()
