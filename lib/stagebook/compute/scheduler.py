"""Runs calls on a Dask cluster, which gets each table once."""

import logging
import operator
import socket
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from threadpoolctl import threadpool_limits

from stagebook.compute.parallel import as_worker
from stagebook.errors import InputError, StageError
from stagebook.files import value_digest
from stagebook.project import PACKAGE

CONNECTING_SECONDS, WORKERLESS_SECONDS = 5, 30
MUST_MATCH = ("stagebook", "scikit-learn", "numpy", "pandas", "scipy", "statsmodels", "catboost")
SHARED_BYTES = 10_000
UNREACHABLE = 'compute.scheduler is "{}", but no Dask scheduler answers there.'


class Scheduler:
    def __init__(self, client: Any) -> None:
        self.client = client
        self.sent: dict[str, Any] = {}

    def run(self, function: Callable[..., Any], calls: list[tuple[Any, ...]]) -> list[Any]:
        """Dask reruns the calls of a worker that dies. Every worker holds the tables, so they outlive it too."""
        known: dict[int, Any] = {}
        futures = [
            self.client.submit(_call, function, *(self._shared(value, known) for value in arguments), pure=False)
            for arguments in calls
        ]
        return self._gather(futures)

    def map(self, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        """For a function that carries much with it, such as a model: each worker gets it once."""
        shared = self.client.scatter(_Boxed(function), broadcast=True, hash=False)
        return self._gather(
            [self.client.submit(_call, operator.call, shared, _Boxed(item), pure=False) for item in items]
        )

    def _gather(self, futures: list[Any]) -> list[Any]:
        from distributed import wait

        last_seen = time.monotonic()
        while not all(future.done() for future in futures):
            with suppress(TimeoutError), self.client.as_current():
                wait(futures, timeout=2)
            last_seen = time.monotonic() if self.client.nthreads() else last_seen
            if time.monotonic() - last_seen > WORKERLESS_SECONDS:
                raise StageError(f"The cluster has had no worker for {WORKERLESS_SECONDS} seconds.")
        return self.client.gather(futures)

    def _shared(self, value: Any, known: dict[int, Any]) -> Any:
        """A table becomes a reference to the workers' copy. Anything else is boxed, so that Dask leaves it alone."""
        from dask.base import tokenize

        if getattr(value, "size", 0) * 8 < SHARED_BYTES:
            return _Boxed(value)
        if id(value) not in known:
            token = tokenize(value)
            if token not in self.sent or self.sent[token].status != "finished":
                self.sent[token] = self.client.scatter(_Boxed(value), broadcast=True, hash=False)
            known[id(value)] = self.sent[token]
        return known[id(value)]


class _Boxed:
    def __init__(self, value: Any) -> None:
        self.value = value


def _call(function: Callable[..., Any], *boxes: _Boxed) -> Any:
    threadpool_limits(1)
    return as_worker(function, *(box.value for box in boxes))


def _versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in MUST_MATCH}


def check_reachable(address: str) -> None:
    """Before any stage runs, and without loading Dask."""
    try:
        place = urlsplit(address if "://" in address else f"tcp://{address}")
        socket.create_connection((place.hostname, place.port or 8786), CONNECTING_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(UNREACHABLE.format(address)) from error


@cache
def connect(address: str, lib: Path | None) -> Scheduler:
    """Workers must have the same libraries, or results could differ. The project's own modules are sent to them."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'compute.scheduler needs Dask. Install Stagebook with its extra: pip install ".[cluster]".'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(UNREACHABLE.format(address)) from error
    try:
        client.wait_for_workers(1, timeout=2 * CONNECTING_SECONDS)
        theirs = list(client.run(_versions).values())
    except TimeoutError as error:
        raise InputError(f'The scheduler at "{address}" has no worker. Start one: dask worker {address}') from error
    except Exception as error:  # a worker that cannot even load the question fails in Dask's own ways
        raise InputError(f"The cluster's workers cannot run Stagebook. Install it there. ({error})") from error
    if odd := [f"{name} {one[name]}" for one in theirs for name, ours in _versions().items() if one[name] != ours]:
        raise InputError(f"A worker has {odd[0]}, which is not the version here. Install the same versions on all.")
    if lib is not None:
        _send_modules(client, lib)
    return Scheduler(client)


def _send_modules(client: Any, lib: Path) -> None:
    files = [file for file in sorted(lib.rglob("*.py")) if not file.resolve().is_relative_to(PACKAGE)]
    if not files:
        return
    with TemporaryDirectory() as folder:
        bundle = Path(folder, f"lib_{value_digest([file.read_text(encoding='utf-8') for file in files])[:12]}.zip")
        with zipfile.ZipFile(bundle, "w") as archive:
            for file in files:
                archive.write(file, file.relative_to(lib))
        client.upload_file(str(bundle))
