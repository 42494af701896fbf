"""Runs independent calls at once, on this machine's cores or on a Dask cluster.

Each call has one thread, and results come back in order, so they are the same wherever they were computed.
"""

import math
import multiprocessing
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from stagebook.compute.scheduler import connect
from stagebook.compute.system import can_fork
from stagebook.errors import StageError
from stagebook.language import language, tr, use_language

FEWEST_CELLS_WITHOUT_FORK = 20_000
"""A judgement: on a smaller table, new interpreters take longer to import the libraries than the work takes."""
MOST_CELLS_MEANWHILE = 8_000_000
"""A memory budget: past this, two whole fits at once would set the peak of memory."""
BATCHES_PER_WORKER = 32
"""A judgement: enough that workers end together, and so few that handing them out costs little beside short calls."""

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
_worker = threading.local()
"""`_worker.busy` is set inside a call, whose own calls then run one after another."""
_inherited: list[Callable[[], Any]] = []


def parallel_map(function: Callable[..., Any], calls: Calls, *, cells: int = 0, jobs: int | None = None) -> list[Any]:
    """The results of `function(*arguments)` for each of the `calls`, in order. All have as many arguments.

    `cells` is the size of the table that the calls work on. Without it, the work is taken to be so light that only a
    forked worker, which starts at once and copies nothing, is worth it. Other work goes to the scheduler, if any.
    """
    listed, light = list(calls), cells == 0
    workers = min(jobs or resources.cores, len(listed))
    if not _in_worker():
        try:
            if resources.scheduler and not light:
                cluster = connect(resources.scheduler, resources.lib)
                return cluster.map(
                    _elsewhere, [language()] * len(listed), [function] * len(listed), *zip(*listed, strict=True)
                )
            if workers > 1 and can_fork():
                return _on_forks(function, listed, workers, take_part=light)
            if workers > 1 and cells >= FEWEST_CELLS_WITHOUT_FORK:
                return _on_new_interpreters(function, listed, workers)
        except BrokenProcessPool as error:
            raise StageError(
                tr("A worker process died, as happens when memory runs out. Try compute.jobs: 1.")
            ) from error
    return _call_each(function, listed)


def meanwhile(function: Callable[..., Any], *arguments: Any, cells: int = 0) -> Callable[[], Any]:
    """Starts a call on a spare core, and returns the function that waits for its result.

    Where there is no core to fork it to, or its table has too many `cells`, it runs when its result is asked for.

    >>> total = sb.meanwhile(sum, range(1000))
    >>> total()
    499500
    """
    if not can_fork() or resources.cores == 1 or _in_worker() or cells > MOST_CELLS_MEANWHILE:
        return cache(partial(function, *arguments))
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_send_result, args=(writer, partial(function, *arguments)), daemon=True)
    with writer, _forking():
        process.start()

    @cache
    def result() -> Any:
        with suppress(EOFError, OSError):
            return reader.recv()
        return function(*arguments)  # it failed there, and here its error gets a traceback

    weakref.finalize(result, process.kill).atexit = False  # as when its cell is run again
    return result


def _send_result(writer: Any, call: Callable[[], Any]) -> None:
    multiprocessing.current_process().daemon = False  # it ends with its parent, but may have workers of its own
    _start_fork()
    with suppress(Exception):
        writer.send(_in_fork(call))


def _in_worker() -> bool:
    return getattr(_worker, "busy", False)


def _as_worker(function: Callable[..., Any], *arguments: Any) -> Any:
    _worker.busy = True
    try:
        with parallel_config("sequential"):  # whatever `n_jobs` says: the cores are taken, and a fork has no pool
            return function(*arguments)
    finally:
        _worker.busy = False


def _elsewhere(code: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """In a process that inherits nothing, and so must be told the language."""
    use_language(code)
    return _as_worker(function, *arguments)


def _on_forks(function: Callable[..., Any], calls: list[tuple[Any, ...]], workers: int, take_part: bool) -> list[Any]:
    """The workers inherit the calls with this process's memory: nothing is imported again, and no table is copied.

    With `take_part`, this process is one of them. That saves a fork, which costs about as much as a small figure.
    """
    batches = _batches(calls, workers)
    numbers = range(len(batches))
    own = numbers[::workers] if take_part else range(0)
    forks = workers - 1 if take_part else workers
    _inherited[:] = [partial(_call_each, function, batch) for batch in batches]
    pool = ProcessPoolExecutor(forks, multiprocessing.get_context("fork"), _start_fork)
    try:
        with _forking():
            futures = {number: pool.submit(_run_inherited, number) for number in numbers if number not in own}
        done = {number: _as_worker(_inherited[number]) for number in own}
        return [
            result for number in numbers for result in (done[number] if number in own else futures[number].result())
        ]
    finally:
        pool.shutdown(cancel_futures=True)
        _inherited.clear()


def _batches(calls: list[tuple[Any, ...]], workers: int) -> list[list[tuple[Any, ...]]]:
    size = math.ceil(len(calls) / (BATCHES_PER_WORKER * workers))
    return [calls[start : start + size] for start in range(0, len(calls), size)]


def _call_each(function: Callable[..., Any], calls: Calls) -> list[Any]:
    return [function(*arguments) for arguments in calls]


def _on_new_interpreters(function: Callable[..., Any], calls: list[tuple[Any, ...]], workers: int) -> list[Any]:
    """Large arrays are copied like small ones. joblib would map them from a file, and they could not be written to."""
    with parallel_config("loky", inner_max_num_threads=1, max_nbytes=None, initializer=_silence):
        return Parallel(n_jobs=workers)(delayed(_elsewhere)(language(), function, *arguments) for arguments in calls)


@contextmanager
def _forking() -> Iterator[None]:
    _openmp(len(sys.modules))  # found here once, and inherited
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*fork\(\)", DeprecationWarning)  # workers use none of our threads
        yield


def _silence() -> None:
    """A notebook's output streams belong to its kernel."""
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115


@lru_cache(maxsize=1)
def _openmp(modules_loaded: int) -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def _start_fork() -> None:
    """A fork works in a new thread, because OpenMP keeps a team of threads for each thread that has used it.

    The forking thread's team does not survive the fork, and OpenMP would wait for it for ever.
    """
    openmp = _openmp(len(sys.modules))
    _silence()
    _worker.thread = ThreadPoolExecutor(1, initializer=partial(openmp.limit, limits=1))


def _in_fork(call: Callable[[], Any]) -> Any:
    """The settings of NumPy and scikit-learn belong to a thread, so they go along."""
    sklearn = sys.modules.get("sklearn")
    settings = sklearn.get_config() if sklearn else {}

    def configured() -> Any:
        if sklearn:
            sklearn.set_config(**settings)
        return _as_worker(call)

    return _worker.thread.submit(copy_context().run, configured).result()


def _run_inherited(number: int) -> Any:
    return _in_fork(_inherited[number])
