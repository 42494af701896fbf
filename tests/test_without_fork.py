"""The path that macOS and Windows take: new interpreters for kernels and workers, TCP, and no exchange of folders."""

import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest

from stagebook.compute.system import NO_FORK, can_fork
from stagebook.errors import StageError
from stagebook.runner import handover, kernels
from stagebook.runner.kernels import open_kernels

WITNESS = """
import multiprocessing
from pathlib import Path
from sklearn.linear_model import Ridge

class Witness(Ridge):
    def fit(self, X, y):
        process = type(multiprocessing.current_process()).__name__
        Path({folder!r}, process).touch()
        if process != "_MainProcess":
            print("a worker speaks", flush=True)
        return super().fit(X, y)
"""


@contextmanager
def as_on_windows():
    """Leaves out the tests' shared fork server, and checks that no kernel or worker is left."""
    before = set(psutil.Process().children(recursive=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(NO_FORK, "1")
        patch.setattr(kernels, "TRANSPORT", "tcp")
        patch.setattr(kernels, "_open", [])
        patch.setattr(kernels, "open_kernels", open_kernels)
        patch.setattr(handover, "_exchange", lambda *_: False)
        yield
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.skipif(not can_fork(), reason="There is no forked run to compare with.")
@pytest.mark.system
def test_a_whole_study_gives_the_same_summary_as_with_forks(warm):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2600, 10)).round(3), columns=list("abcdefghij"))
    table.assign(y=table.a + table.b**2 + rng.normal(size=len(table))).to_csv(warm.root / "table.csv", index=False)
    seen = warm.root / "seen"
    warm.write("lib/witness.py", WITNESS.format(folder=str(seen)))
    warm.describe(modeling={"effort": "quick", "models": ["witness.Witness", "additive"]}, compute={"jobs": 2})

    def run():
        shutil.rmtree(seen, ignore_errors=True)
        seen.mkdir()
        warm.report(force=True)
        assert "a worker speaks" not in warm.read("runs/s/04_modeling.ipynb")
        return warm.read("reports/s/summary.json"), {file.name for file in seen.iterdir()}

    forked, processes = run()
    assert "ForkProcess" in processes and "LokyProcess" not in processes
    warm.write("reports/s/notes.txt", "the user's")
    with as_on_windows():
        unforked, processes = run()
        assert warm.report() == {}
    assert "LokyProcess" in processes and "ForkProcess" not in processes
    assert unforked == forked
    assert warm.read("reports/s/notes.txt") == "the user's"
    assert not [*warm.root.glob("runs/s.*"), *warm.root.glob("reports/.s.*")]


def test_a_kernel_listens_on_loopback_alone_and_its_death_is_noticed(tiny, capfd):
    listening = "{link.laddr.ip for link in psutil.Process().net_connections() if link.status == 'LISTEN'}"
    tiny.stage("01_read", f"import psutil; study.write('listening', list({listening}))")
    tiny.stage("02_show", "import os; os._exit(0)")
    with as_on_windows(), pytest.raises(StageError, match="02_show failed in code cell 3: its kernel died"):
        tiny.report()
    assert tiny.json("runs/s.next/01_read/listening.json") == ["127.0.0.1"]
    assert capfd.readouterr() == ("", "")
