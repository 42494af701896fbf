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
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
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

    def __init__(self, client: Any, modules: Modules) -> None:
        self.client, self.modules = client, modules
        self.sent: dict[str, Any] = {}

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """As the built-in `map`. Dask reruns the calls of a worker that dies."""
        calls = [(self.modules, function, *arguments) for arguments in zip(*iterables, strict=True)]
        distinct = {id(value): value for call in calls for value in call}
        packed = {key: self._pack(value) for key, value in distinct.items()}
        futures = [self.client.submit(_call, *(packed[id(value)] for value in call), pure=False) for call in calls]
        return [pickle.loads(result) for result in self._gather(futures)]

    def _pack(self, value: Any) -> Any:
        """A small value's bytes, or a reference to a large one's.

        It is a task's result, which the scheduler can give out again. Scattered data would die with its last holder.
        """
        content = _dumps(value)
        if len(content) < SHARED_BYTES:
            return content
        digest = hashlib.sha256(content).hexdigest()
        if digest not in self.sent:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self.sent[digest] = self.client.submit(bytes, content, pure=False)
        return self.sent[digest]

    def _gather(self, futures: list[Any]) -> list[Any]:
        from distributed import wait

        last_seen = time.monotonic()
        while not all(future.done() for future in futures):
            with suppress(TimeoutError), self.client.as_current():
                wait(futures, timeout=2)
            if self.client.nthreads():
                last_seen = time.monotonic()
            if time.monotonic() - last_seen > WORKERLESS_SECONDS:
                raise StageError(tr("The cluster has had no worker for {seconds} seconds.", seconds=WORKERLESS_SECONDS))
        return self.client.gather(futures)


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
    """Workers must have the same libraries, or results could differ. The project's own modules are sent to them."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            tr('compute.scheduler needs Dask. Install Stagebook with its extra: pip install ".[cluster]".')
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(tr(UNREACHABLE, address=address)) from error
    try:
        client.wait_for_workers(1, timeout=2 * CONNECTING_SECONDS)
        theirs = list(client.run(_versions).values())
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
    return Scheduler(client, _read_modules(lib) if lib else {})


def _read_modules(lib: Path) -> Modules:
    """Without Stagebook itself, which lies there in a clone of its repository."""
    files = [file for file in sorted(lib.rglob("*.py")) if not file.resolve().is_relative_to(PACKAGE)]
    return {file.relative_to(lib).as_posix(): file.read_bytes() for file in files}
