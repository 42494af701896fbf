import errno
import gc
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from invoke import Context, Exit

from stagebook.cli import plumbing
from stagebook.files import replacing, write_text
from stagebook.table.writing import write_table

WRITER = """
import pathlib, sys
from stagebook.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("half")
    print(partial, flush=True)
    input()
"""


def test_a_killed_writer_s_file_is_cleared_but_not_a_running_one_s(tmp_path):
    words = [sys.executable, "-c", WRITER, tmp_path / "out.csv"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        partial = tmp_path / writer.stdout.readline().strip()
        write_text(tmp_path / "out.csv", "first")
        assert partial.read_text() == "half"
        writer.kill()
    write_text(tmp_path / "out.csv", "second")
    assert [file.name for file in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
@pytest.mark.parametrize(("rows", "room"), [(2000, 9000), (20, 200)], ids=["while writing", "while closing"])
def test_a_full_disk_is_one_error_and_keeps_the_old_file(tmp_path, suffix, rows, room):
    resource = pytest.importorskip("resource")
    out = tmp_path / f"out{suffix}"
    out.write_text("old")
    table = pd.DataFrame({"x": np.random.default_rng(0).random(rows)})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match=str(errno.EFBIG)), replacing(out) as partial:
            write_table([table], partial)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    gc.collect(1)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")


def test_running_out_of_memory_is_one_message(monkeypatch):
    monkeypatch.setattr(plumbing, "_tidy_up_when_ended", lambda: None)

    @plumbing.command()
    def hungry(context):
        np.empty(2**60, np.uint8)

    with pytest.raises(Exit) as caught:
        hungry(Context())
    assert (caught.value.message.startswith("There is not enough memory."), caught.value.code) == (True, 2)
