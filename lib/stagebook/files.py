"""Writing files whole, and telling whether their content has changed."""

import hashlib
import json
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

SCRATCH = re.compile(r"\.partial-[0-9a-f]{8}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file to write, which takes `path`'s place only once it is complete."""
    with scratch_beside(path) as scratch:
        partial = scratch / f"partial{path.suffix}"
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A hidden folder to prepare `path` in. Those that killed commands left beside it are cleared first.

    A folder's lock is held from before it is made until it is gone, and the system frees a dead process's locks.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for other in {left.with_suffix("") for left in path.parent.glob(".partial-*")}:
        if SCRATCH.fullmatch(other.name) and (lock := _lock(other)):
            _clear(other, lock)
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}")
    lock = _lock(scratch)
    try:
        scratch.mkdir()
        yield scratch
    except OSError as error:
        if scratch.name in str(error.filename):
            error.filename = str(path)
        raise
    finally:
        _clear(scratch, lock)


def _lock(scratch: Path) -> Any:
    """None if another process holds it, or the file system has no locks."""
    from filelock import FileLock

    lock = FileLock(f"{scratch}.lock")
    try:
        lock.acquire(timeout=0)
    except (OSError, NotImplementedError):
        return None
    return lock


def _clear(scratch: Path, lock: Any) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    if lock:
        lock.release()
    with suppress(OSError):
        Path(f"{scratch}.lock").unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """The file's content, or None if it is absent or damaged: whatever it recorded is then made again."""
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


def value_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str | None:
    """The SHA-256 of a file's bytes, or of the names in a folder; None if there is no such thing."""
    try:
        if path.is_dir():
            return value_digest(sorted(entry.name for entry in path.iterdir() if not entry.name.startswith((".", "_"))))
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def content_digest(path: Path) -> str | None:
    """As `file_digest`, but equal objects in skops files get equal digests, although their bytes differ."""
    if path.suffix != ".skops":
        return file_digest(path)
    try:
        with zipfile.ZipFile(path) as archive:
            checksums = {member.filename: member.CRC for member in archive.infolist()}

            def fold(node: dict[str, Any]) -> str:
                node.pop("__id__", None)  # memory addresses, which also name the members
                if isinstance(node.get("file"), str):
                    node["file"] = checksums.get(node["file"], node["file"])
                return value_digest(node)

            return json.loads(archive.read("schema.json"), object_hook=fold)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return None
