"""What a call can ask of the Dask worker that runs it."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

SWEEPER = "import shutil, sys, time; sys.stdin.read(); time.sleep(3); shutil.rmtree(sys.argv[1])"
"""Its input ends when the worker dies. The pause lets the worker's kernels end too, which may still be writing."""


@contextmanager
def private_folder() -> Iterator[Path]:
    """It goes when the block ends, or the worker is killed. After a power cut, Dask clears it when a worker starts."""
    from distributed import get_worker

    folder = TemporaryDirectory(prefix="stagebook-", dir=get_worker().local_directory)
    command = [sys.executable, "-I", "-S", "-c", SWEEPER, folder.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as sweeper:
        with folder:
            yield Path(folder.name).resolve()
        sweeper.kill()


@contextmanager
def when_abandoned(stop: Callable[[], None]) -> Iterator[None]:
    """Calls `stop` if nobody waits for this call any longer. Dask itself would let it run to its end."""
    from distributed import get_worker

    worker, ended = get_worker(), Event()
    task = worker.state.tasks[worker.get_current_task()]

    def watch() -> None:
        while not ended.wait(0.5):
            if task.state == "cancelled":
                stop()

    Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
