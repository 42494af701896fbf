"""Puts a finished run and its report in the place of the last ones, whole or not at all.

Both are built beside their places. A journal then names the run, each folder is exchanged with its predecessor in one
step, and the journal is removed. Whoever finds a journal, after a kill, finishes what it began.
"""

import ctypes
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from stagebook.errors import InputError
from stagebook.files import file_digest, read_json, write_json
from stagebook.runner.job import Folders
from stagebook.runner.records import link_or_copy

FILE_LIST = ".written.json"
AT_FDCWD = -100
RENAME_EXCHANGE = 2
"""From Linux's headers. macOS's RENAME_SWAP has the same value."""


@contextmanager
def lock_study(folders: Folders) -> Iterator[None]:
    """The sole right to change a study's folders. It ends with the process, however that ends."""
    folders.lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folders.lock).acquire(timeout=0.2)
    except Timeout:
        raise InputError(
            f'The study "{folders.name}" is already running. Wait for it to end, or give this one another name.'
        ) from None
    with lock:
        _complete(folders)
        yield


def finish_pending(folders: Folders) -> None:
    """For those who only read: finish a hand-over that was cut short, or wait for one that is going on."""
    if folders.journal.exists():
        with FileLock(folders.lock):
            _complete(folders)


def hand_over(folders: Folders) -> None:
    token = uuid.uuid4().hex
    write_json(folders.next_run / FILE_LIST, {"files": _digests_in(folders.next_run), "run": token})
    _keep_users_files(folders.run, folders.next_run)
    write_json(folders.next_site / FILE_LIST, {"files": _digests_in(folders.next_site)})
    _keep_users_files(folders.site, folders.next_site)
    write_json(folders.journal, {"run": token, "site": file_digest(folders.next_site / FILE_LIST)})
    _complete(folders)


def published_files(folder: Path) -> dict[str, str | None]:
    """The files that the runner put in a folder, with their digests."""
    return (read_json(folder / FILE_LIST) or {}).get("files", {})


def _complete(folders: Folders) -> None:
    journal = read_json(folders.journal)
    if journal is None:
        return
    if (read_json(folders.next_run / FILE_LIST) or {}).get("run") == journal["run"]:
        _swap(folders.next_run, folders.run)
    if file_digest(folders.next_site / FILE_LIST) == journal["site"]:
        _swap(folders.next_site, folders.site)
    for folder in (folders.next_run, folders.next_site, _aside(folders.next_run), _aside(folders.next_site)):
        (folder / FILE_LIST).unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
    from stagebook.site.index import write_index

    with FileLock(folders.lock.with_name(".index")):
        write_index(folders.project.reports)
    folders.journal.unlink()


def _swap(new: Path, live: Path) -> None:
    if live.exists():
        if _exchange(new, live):
            return
        live.rename(_aside(new))
    new.rename(live)


def _exchange(one: Path, other: Path) -> bool:
    """Exchange two folders in one step, where the system can: on Linux and macOS."""
    system = ctypes.CDLL(None) if os.name == "posix" else None
    first, second = os.fsencode(one), os.fsencode(other)
    if renameat2 := getattr(system, "renameat2", None):
        return renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0
    if renamex := getattr(system, "renamex_np", None):
        return renamex(first, second, RENAME_EXCHANGE) == 0
    return False


def _aside(new: Path) -> Path:
    return new.with_suffix(".old")


def _keep_users_files(live: Path, new: Path) -> None:
    """Whatever the runner did not write moves along to the new folder."""
    ours = published_files(live)
    for name in _files_in(live):
        if name not in ours and not (new / name).exists():
            link_or_copy(live / name, new / name)


def _digests_in(folder: Path) -> dict[str, str | None]:
    return {name: file_digest(folder / name) for name in _files_in(folder)}


def _files_in(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files if path != folder / FILE_LIST)
