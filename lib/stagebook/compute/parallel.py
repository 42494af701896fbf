"""Runs independent calls at once, on this machine's cores or on a Dask cluster.

Each call has one thread, and results come back in order, so they are the same wherever they were computed.
"""

import multiprocessing
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config

from stagebook.errors import StageError

CELLS_WORTH_WORKERS = 0 if sys.platform == "linux" else 20_000
"""Below this many values in the table, starting workers takes longer than the work. A fork pays at any size."""
MOST_CELLS_MEANWHILE = 8_000_000
"""Past this, two whole fits at once would set the peak of memory."""

Calls = Iterable[tuple[Any, ...]]


@dataclass
class Resources:
    """Where work may run. `open_study` sets it from `compute`, as a `joblib.parallel_config` would."""

    jobs: int | None = None
    scheduler: str | None = None
    lib: Path | None = None

    @property
    def cores(self) -> int:
        return self.jobs or cpu_count()


resources = Resources()
worker = threading.local()
"""`worker.busy` is set inside a call, whose own calls then run one after another."""
_inherited: list[Callable[[], Any]] = []


def parallel_map(function: Callable[..., Any], calls: Calls, *, cells: int = 0, jobs: int | None = None) -> list[Any]:
    """The results of `function(*arguments)` for each of the `calls`, in order.

    `cells` is the size of the table that the calls work on. Without it, the work is taken to be so light that only a
    forked worker, which starts at once and copies nothing, is worth it. Other work goes to the scheduler, if any.
    """
    listed, nested = list(calls), getattr(worker, "busy", False)
    if resources.scheduler and cells and not nested:
        from stagebook.compute.scheduler import connect

        return connect(resources.scheduler, resources.lib).run(function, listed)
    workers = min(jobs or resources.cores, len(listed))
    if nested or workers <= 1 or cells < CELLS_WORTH_WORKERS:
        return [function(*arguments) for arguments in listed]
    if sys.platform == "linux":
        return _forked(function, listed, workers)
    with parallel_config("loky", inner_max_num_threads=1):
        return Parallel(n_jobs=workers)(delayed(as_worker)(function, *arguments) for arguments in listed)


def meanwhile(function: Callable[..., Any], *arguments: Any, cells: int = 0) -> Callable[[], Any]:
    """Starts a call on a spare core, and returns the function that waits for its result.

    Where there is no core to fork it to, or its table has too many `cells`, it runs when its result is asked for.
    """
    spare = resources.cores > 1 and not getattr(worker, "busy", False)
    if sys.platform != "linux" or not spare or cells > MOST_CELLS_MEANWHILE:
        return cache(partial(function, *arguments))
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(writer, partial(function, *arguments)), daemon=True)
    with writer, _forking():
        process.start()

    @cache
    def result() -> Any:
        with suppress(EOFError, OSError):
            return reader.recv()
        return function(*arguments)  # it failed there, and here its error gets a traceback

    weakref.finalize(result, process.kill).atexit = False  # as when its cell is run again
    return result


def _answer(writer: Any, call: Callable[[], Any]) -> None:
    multiprocessing.current_process().daemon = False  # it ends with its parent, but may have workers of its own
    _silence()
    with suppress(Exception):
        writer.send(as_worker(call))


def as_worker(function: Callable[..., Any], *arguments: Any) -> Any:
    worker.busy = True
    try:
        return function(*arguments)
    finally:
        worker.busy = False


def _forked(function: Callable[..., Any], calls: list[tuple[Any, ...]], workers: int) -> list[Any]:
    """The workers inherit the calls with this process's memory: nothing is imported again, and no table is copied."""
    _inherited[:] = [partial(function, *arguments) for arguments in calls]
    try:
        with _forking(), ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _silence) as pool:
            return list(pool.map(_run_inherited, range(len(calls))))
    except BrokenProcessPool as error:
        raise StageError("A worker process died, as happens when memory runs out. Try compute.jobs: 1.") from error
    finally:
        _inherited.clear()


@contextmanager
def _forking() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*fork\(\)", DeprecationWarning)  # workers use none of our threads
        yield


def _silence() -> None:
    """A notebook's output streams belong to its kernel."""
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115


def _run_inherited(number: int) -> Any:
    return as_worker(_inherited[number])
