"""Runs calls on a Dask cluster, which gets each table once.

Everything travels as pickled bytes, which a worker opens only once it has the project's modules as the caller has them.
"""

import hashlib
import importlib
import logging
import pickle
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from threadpoolctl import threadpool_limits

from stagebook.errors import InputError, StageError
from stagebook.language import N_, tr
from stagebook.project import PACKAGE

CONNECTING_SECONDS = 5
"""A judgement: enough for a slow network, while a mistyped address is still a prompt error."""
WORKERLESS_SECONDS = 30
"""A judgement: enough for a worker to be restarted, while a lost cluster does not hang the run."""
SHARED_BYTES = 10_000
"""A judgement: a smaller value is cheaper to send with each call than to keep as a task of its own."""
DEFAULT_PORT = 8786
MUST_MATCH = ("stagebook", "scikit-learn", "numpy", "pandas", "scipy", "statsmodels", "catboost")
UNREACHABLE = N_('compute.scheduler is "{address}", but no Dask scheduler answers there.')

Modules = dict[str, bytes]
"""The source of each file under a project's `lib/`, by its path there."""


class Scheduler:
    """A connection to a cluster."""

    def __init__(self, client: Any, lib: Path | None) -> None:
        self.client, self.lib = client, lib
        self.address = client.scheduler.address
        self.sent: dict[str, Any] = {}
        self.sources: dict[str, tuple[Any, bytes]] = {}
        self.stopped = threading.Event()
        """Once it is set, the threads that wait for the cluster give up."""

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """As the built-in `map`. Dask reruns the calls of a worker that dies."""
        modules = self._modules()
        calls = [(modules, function, *arguments) for arguments in zip(*iterables, strict=True)]
        distinct = {id(value): value for call in calls for value in call}
        packed = {key: self._pack(value) for key, value in distinct.items()}
        futures = [self._submit(_call, *(packed[id(value)] for value in call)) for call in calls]
        return [pickle.loads(result) for result in self._gather(futures)]

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """One call that needs no module of the project's. The cluster keeps nothing of it."""
        (result,) = self._gather([self._submit(_call_alone, _dumps(partial(function, *arguments)))])
        return pickle.loads(result)

    def threads(self) -> int:
        """How many calls the workers can run at once. It waits for a worker, if there is none."""
        deadline = time.monotonic() + WORKERLESS_SECONDS
        while not self.stopped.is_set():
            with self._reaching():
                if threads := sum(self.client.nthreads().values()):
                    return threads
            if time.monotonic() > deadline:
                raise StageError(tr("The cluster has had no worker for {seconds} seconds.", seconds=WORKERLESS_SECONDS))
            self.stopped.wait(1)
        raise KeyboardInterrupt

    def _modules(self) -> Modules:
        """As this process runs them: an edit to a module that it has imported counts once it is reloaded."""
        modules = read_modules(self.lib) if self.lib else {}
        for file, source in modules.items():
            name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            loading = getattr(sys.modules.get(name), "__spec__", None)  # a reload makes a new one
            if loading is None or self.sources.get(file, [None])[0] is not loading:
                self.sources[file] = loading, source
        return {file: self.sources[file][1] for file in modules}

    def _pack(self, value: Any) -> Any:
        """A small value's bytes, or a reference to a large one's.

        It is a task's result, which the scheduler can give out again. Scattered data would die with its last holder.
        """
        content = _dumps(value)
        if len(content) < SHARED_BYTES:
            return content
        digest = hashlib.sha256(content).hexdigest()
        if digest not in self.sent:
            self.sent[digest] = self._submit(bytes, content)
        return self.sent[digest]

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._reaching():
            return self.client.submit(function, *arguments, pure=False)

    def _gather(self, futures: list[Any]) -> list[Any]:
        from distributed import wait

        while not all(future.done() for future in futures):
            self.threads()
            with self._reaching(), suppress(TimeoutError), self.client.as_current():
                wait(futures, timeout=1)
        with self._reaching():
            return self.client.gather(futures)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        """Dask tells of a lost scheduler in many ways, some of which a call's own error could share."""
        try:
            yield
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise StageError(tr(UNREACHABLE, address=self.address)) from error


class _WorkerLib:
    """A worker's copy of a project's modules. Dask's `upload_file` would go on running those that it had imported."""

    def __init__(self) -> None:
        self.modules: Modules = {}
        self.folder: TemporaryDirectory[str] | None = None
        self.lock = threading.Lock()

    def use(self, modules: Modules) -> None:
        with self.lock:
            if modules == self.modules:
                return
            if self.folder:
                sys.path.remove(self.folder.name)
                self.folder.cleanup()
            self.folder = TemporaryDirectory(prefix="stagebook-lib-", ignore_cleanup_errors=True)
            for name, source in modules.items():
                file = Path(self.folder.name, name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(source)
            packages = {PurePosixPath(name).parts[0].removesuffix(".py") for name in self.modules | modules}
            for name in list(sys.modules):
                if name.partition(".")[0] in packages:
                    del sys.modules[name]
            sys.path.insert(0, self.folder.name)
            importlib.invalidate_caches()
            self.modules = modules


_worker_lib = _WorkerLib()


def _call(modules: bytes, *call: bytes) -> bytes:
    _worker_lib.use(pickle.loads(modules))
    function, *arguments = map(pickle.loads, call)
    threadpool_limits(1)
    return _dumps(function(*arguments))


def _call_alone(call: bytes) -> bytes:
    return _dumps(pickle.loads(call)())


def _dumps(value: Any) -> bytes:
    import cloudpickle  # comes with Dask, and also takes what a cell has defined

    return cloudpickle.dumps(value)


def _versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in MUST_MATCH}


def check_reachable(address: str) -> None:
    """Before any stage runs, and without loading Dask."""
    try:
        url = urlsplit(address if "://" in address else f"tcp://{address}")
        socket.create_connection((url.hostname, url.port or DEFAULT_PORT), CONNECTING_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(tr(UNREACHABLE, address=address)) from error


@cache
def connect(address: str, lib: Path | None) -> Scheduler:
    """The connection that this process's calls share."""
    return new_connection(address, lib)


def new_connection(address: str, lib: Path | None = None) -> Scheduler:
    """Workers must have the same libraries, or results could differ. The project's own modules are sent to them."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            tr('compute.scheduler needs Dask. Install Stagebook with its extra: pip install ".[cluster]".')
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(tr(UNREACHABLE, address=address)) from error
    try:
        client.wait_for_workers(1, timeout=2 * CONNECTING_SECONDS)
        answers = client.run(_versions, on_error="return").values()
        theirs = [answer for answer in answers if not isinstance(answer, OSError)]  # that worker has just died
        if faults := [answer for answer in theirs if isinstance(answer, Exception)]:
            raise faults[0]
    except TimeoutError as error:
        raise InputError(
            tr('The scheduler at "{address}" has no worker. Start one: dask worker {address}', address=address)
        ) from error
    except Exception as error:  # a worker that cannot even load the question fails in Dask's own ways
        raise InputError(
            tr("The cluster's workers cannot run Stagebook. Install it there. ({error})", error=error)
        ) from error
    for name, ours in _versions().items():
        for versions in theirs:
            if versions[name] != ours:
                raise InputError(
                    tr(
                        "A worker has {name} {version}, which is not the version here. Install the same versions on "
                        "all.",
                        name=name,
                        version=versions[name],
                    )
                )
    return Scheduler(client, lib)


def read_modules(lib: Path) -> Modules:
    """Without Stagebook itself, which lies there in a clone of its repository."""
    files = [file for file in sorted(lib.rglob("*.py")) if not file.resolve().is_relative_to(PACKAGE)]
    return {file.relative_to(lib).as_posix(): file.read_bytes() for file in files}
