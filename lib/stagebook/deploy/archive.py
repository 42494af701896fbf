"""The model file: a skops archive, with one more member that can be read before anything in it is trusted."""

import io
import json
import warnings
import zipfile
from collections.abc import Collection
from importlib import metadata
from pathlib import Path
from typing import Any

from stagebook.display.words import listing
from stagebook.errors import InputError
from stagebook.files import replacing
from stagebook.storage import objects

FORMAT = objects.FORMAT
ABOUT = "stagebook.json"
LIBRARIES = ("stagebook", "scikit-learn", "skops", "numpy", "pandas")
MUST_AGREE = {"scikit-learn": 2, "numpy": 1, "pandas": 1}
"""How many leading parts of a library's version must be the same where a model is made and where it is used."""

MOST_BYTES, ALWAYS_ALLOWED, MOST_PACKING = 8 * 10**9, 50 * 10**6, 300
"""Limits on the unpacked size. At the level that models are packed with, even zeros shrink less than 300-fold."""


def installed_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}


def write_archive(file: Path, predictor: Any, about: dict[str, Any]) -> None:
    content = io.BytesIO(objects.dumps(predictor))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(ABOUT, json.dumps({"format": FORMAT} | about, ensure_ascii=False, allow_nan=False))
    with replacing(file) as partial:
        partial.write_bytes(content.getbuffer())


def read_about(file: Path) -> dict[str, Any]:
    """What the file says of itself. This loads no code, and neither pandas nor scikit-learn."""
    with _existing(file).open("rb") as stream:
        return _checked_about(stream, file)


def read_archive(file: Path, trust: Collection[str]) -> tuple[Any, dict[str, Any]]:
    """The predictor and the account of it, both from one opening, so a file that is replaced meanwhile is not mixed."""
    with _existing(file).open("rb") as stream:
        about = _checked_about(stream, file)
        stream.seek(0)
        return _unpacked(stream.read(), file, list(trust)), about


def damaged(file: Path) -> InputError:
    return InputError(f"{file} is damaged, or is not a Stagebook model. Copy it again, or rerun its study.")


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise InputError(f"There is no model file {file}.")
    return file


def _checked_about(stream: io.BufferedReader, file: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(stream) as archive:
            _check_sizes(archive.infolist(), file)
            about = json.loads(archive.read(ABOUT))
        if about["format"] > FORMAT:
            raise InputError(f"{file} has format {about['format']}, from a later Stagebook. Upgrade to use it.")
        _check_versions(about["versions"], file)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and json have a dozen ways to say so
        raise damaged(file) from error
    return about


def _check_sizes(members: list[zipfile.ZipInfo], file: Path) -> None:
    for member in members:
        understated = member.compress_size > 1.1 * member.file_size + 100
        if understated or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged(file)
    unpacked = sum(member.file_size for member in members)
    if unpacked > min(MOST_BYTES, max(ALWAYS_ALLOWED, MOST_PACKING * file.stat().st_size)):
        raise InputError(
            f"{file} would unpack to {unpacked / 1e6:,.0f} MB. A model is at most {MOST_PACKING} times its file's "
            f"size, and at most {MOST_BYTES / 1e9:.0f} GB, so this is not opened."
        )


def _check_versions(made_with: dict[str, str], file: Path) -> None:
    def leading(version: str, parts: int) -> list[int]:
        return [int(part) for part in version.split(".")[:parts]]

    here = installed_versions()
    clashes = [name for name, n in MUST_AGREE.items() if leading(made_with[name], n) != leading(here[name], n)]
    clashes += ["skops"] * (leading(made_with["skops"], 2) > leading(here["skops"], 2))
    if clashes:
        name = clashes[0]
        raise InputError(
            f"{file} was made with {name} {made_with[name]}, but {here[name]} is installed and could read it wrongly. "
            f"Install {name}=={made_with[name]}, or rerun its study."
        )


def _unpacked(content: bytes, file: Path, trusted: list[str]) -> Any:
    from sklearn.exceptions import InconsistentVersionWarning

    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):  # only in the last part
            return objects.loads(content, trusted=trusted)
    except objects.UntrustedTypesError as error:
        asked = error.types
        raise InputError(
            f"{file} holds code that Stagebook does not know: {listing(asked, 10)}. Loading would import and run it. "
            f"If you trust the file's author, add {' '.join(f'--trust {name}' for name in asked[:10])} "
            "(in Python: trust=[...])."
        ) from None
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{file} needs code that cannot be imported here ({error}). Run this in the project that made it, "
            "or put that module on PYTHONPATH."
        ) from None
    except Exception as error:
        raise damaged(file) from error
