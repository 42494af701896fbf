"""Saving estimators and other objects without pickle."""

import io
import json
import sys
import zipfile
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import IO, Any

from stagebook.errors import InputError
from stagebook.importing import import_quickly

MOVE_TO_LIB = "Define it in a module under lib/, and import it from there."


@cache
def skops_io() -> Any:
    """`skops.io`, whose import walks all of scikit-learn and searches every loaded module for SciPy's functions.

    It takes seconds less if SciPy is loaded first, and if the walk is kept from loading Dask, PyTorch and pytest.
    """
    import_quickly("scipy.special", "skops.io", without=("dask", "torch", "cupy", "pytest"))
    return sys.modules["skops.io"]


def dumps(value: Any) -> bytes:
    """The object as a skops file, unless another process could not load it."""
    try:
        content = skops_io().dumps(value, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    except TypeError as error:
        raise InputError(f"This {type(value).__name__} cannot be saved without pickle: {error}") from error
    for name in types_in(io.BytesIO(content)):
        if name.endswith("<lambda>"):
            raise InputError(f"A lambda cannot be saved for the next stage. Write it with def. {MOVE_TO_LIB}")
        if name.startswith("__main__."):
            short = name.removeprefix("__main__.")
            raise InputError(f"{short} is defined in a cell, so the next stage could not load it. {MOVE_TO_LIB}")
    return content


def loads(file: Path, *, trusted: Collection[str]) -> Any:
    return skops_io().load(file, trusted=list(trusted))


def types_in(file: Path | IO[bytes]) -> list[str]:
    """Every class and function that a skops file names. Nothing is imported to find out."""
    found: set[str] = set()

    def collect(node: dict[str, Any]) -> None:
        for module, name in (("__module__", "__class__"), ("module_path", "function")):
            if isinstance(node.get(module), str) and isinstance(node.get(name), str):
                found.add(f"{node[module]}.{node[name]}")

    with zipfile.ZipFile(file) as archive:
        json.loads(archive.read("schema.json"), object_hook=collect)
    return sorted(found)
