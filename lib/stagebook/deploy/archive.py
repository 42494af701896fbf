"""The model file: a skops archive, with members of plain JSON that can be read before anything in it is trusted."""

import io
import json
import shutil
import warnings
import zipfile
import zlib
from collections.abc import Collection, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import IO, Any, NamedTuple

from stagebook.display.words import listing
from stagebook.errors import InputError
from stagebook.files import replacing
from stagebook.language import sentences, tr, with_commas
from stagebook.storage import objects
from stagebook.storage.cells import TRUST_WORD
from stagebook.storage.objects import ABOUT

ANSWERS = "answers.json"
"""Made-up rows and the model's answers to them. Format 1 has none."""
DOUBTS = "doubts.json"
"""The findings for which the model's study has no verdict. Most files have none."""
LIBRARIES = ("stagebook", "scikit-learn", "skops", "numpy", "scipy", "pandas")

MOST_BYTES = 8 * 10**9
"""Unpacked. A model is loaded whole, so this is a budget of memory."""
MOST_PACKING = 300
"""At the level that models are packed with, even zeros shrink less than this many times."""
ALWAYS_ALLOWED_BYTES = 50 * 10**6
"""So little does no harm, however tightly it was packed."""
MOST_NAMED = 10
"""Untrusted types in one message."""


class Contents(NamedTuple):
    predictor: Any
    about: dict[str, Any]
    answers: dict[str, Any] | None
    unlisted: list[str]
    """The types in it that had to be trusted."""


def installed_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}


def changed_libraries(made_with: Mapping[str, str]) -> list[str]:
    return [name for name, here in installed_versions().items() if made_with.get(name, here) != here]


def write_archive(file: Path, predictor: Any, about: dict[str, Any], answers: dict[str, Any] | None) -> None:
    content = io.BytesIO(objects.dumps(predictor))
    members = {ABOUT: {"format": objects.FORMAT, "versions": installed_versions()} | about, ANSWERS: answers}
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value, ensure_ascii=False, allow_nan=False))
    with replacing(file) as partial:
        partial.write_bytes(content.getbuffer())


def read_about(file: Path) -> dict[str, Any]:
    """What the file says of itself. This loads no code, and neither pandas nor scikit-learn."""
    with _existing(file).open("rb") as stream:
        return _checked_about(stream, file)


def add_doubts(file: Path, doubts: Sequence[Mapping[str, Any]]) -> None:
    """Only a whole run knows them. The file is written anew, since it may be a link to its stage's."""
    if zipfile.is_zipfile(file):
        with replacing(file) as partial, zipfile.ZipFile(shutil.copyfile(file, partial), "a") as archive:
            archive.writestr(DOUBTS, json.dumps(doubts, ensure_ascii=False))


def read_doubts(file: Path) -> list[dict[str, str]]:
    read_about(file)
    try:
        with zipfile.ZipFile(file) as archive:
            doubts = json.loads(archive.read(DOUBTS)) if DOUBTS in archive.namelist() else []
        return [{key: str(found[key]) for key in ("code", "message", "remedy")} for found in doubts]
    except Exception as error:  # zipfile, zlib and json have a dozen ways to say so
        raise damaged(file) from error


def read_archive(file: Path, trust: Collection[str]) -> Contents:
    """All from one opening, so that a file that is replaced meanwhile is not mixed."""
    with _existing(file).open("rb") as stream:
        about = _checked_about(stream, file)
        stream.seek(0)
        content = stream.read()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            answers = json.loads(archive.read(ANSWERS)) if about["format"] > 1 else None
        saved = objects.Saved(content)
    except Exception as error:  # zipfile, zlib and json have a dozen ways to say so
        raise damaged(file) from error
    if untrusted := saved.untrusted(trust):
        flags = " ".join(f"--trust {name}" for name in untrusted[:MOST_NAMED])
        if untrusted == [TRUST_WORD]:
            raise InputError(
                tr(
                    "{file} holds code from a notebook's cells, which loading would run. The file is a zip, with that "
                    'code under cells/. If you trust its author, add {flags} (in Python: trust=["{word}"]).',
                    file=file,
                    flags=flags,
                    word=TRUST_WORD,
                )
            )
        raise InputError(
            tr(
                "{file} holds code that Stagebook does not know: {types}. Loading would import and run it. If you "
                "trust the file's author, add {flags} (in Python: trust=[...]).",
                file=file,
                types=listing(untrusted, MOST_NAMED),
                flags=flags,
            )
        )
    return Contents(_built(saved, file, about["versions"]), about, answers, saved.unlisted)


def damaged(file: Path) -> InputError:
    return InputError(
        tr("{file} is damaged, or is not a Stagebook model. Copy it again, or rerun its study.", file=file)
    )


def version_advice(made_with: Mapping[str, str]) -> str:
    """Sentences that name the libraries that differ, and say what to do."""
    changed, here = changed_libraries(made_with), installed_versions()
    if not changed:
        return tr(
            "The libraries are those that it was made with, so the file, the machine or the code of a step of "
            "your own has changed. Restore that, or rerun its study."
        )
    then, now = versions_in_words(made_with, changed), versions_in_words(here, changed)
    if not (pins := " ".join(f"{name}=={made_with[name]}" for name in changed if name != "stagebook")):
        return tr(
            "It was made with {then}, and here there is {now}. Use that version, or rerun its study.",
            then=then,
            now=now,
        )
    return tr(
        "It was made with {then}, and here there is {now}. Install {pins}, or rerun its study.",
        then=then,
        now=now,
        pins=pins,
    )


def versions_in_words(versions: Mapping[str, str], libraries: Sequence[str]) -> str:
    return with_commas(f"{name} {versions[name]}" for name in libraries)


def own_code_advice(unlisted: Collection[str]) -> str:
    """Where a file names classes or functions of the user's own, they are the likelier cause of a change."""
    own = [name for name in unlisted if not name.startswith(("sklearn.", "numpy.", "scipy.", "builtins."))]
    return tr("Check first whether the code of {types} has changed.", types=listing(own, MOST_NAMED)) if own else ""


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise InputError(tr("There is no model file {file}.", file=file))
    return file


def _checked_about(stream: IO[bytes], file: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(stream) as archive:
            _check_sizes(archive.infolist(), file)
            about = json.loads(archive.read(ABOUT))
        if about["format"] > objects.FORMAT:
            raise InputError(
                tr(
                    "{file} has format {format}, from a later Stagebook. Upgrade to use it.",
                    file=file,
                    format=about["format"],
                )
            )
        if not isinstance(about["versions"], dict):
            raise damaged(file)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and json have a dozen ways to say so
        raise damaged(file) from error
    return about


def _check_sizes(members: list[zipfile.ZipInfo], file: Path) -> None:
    for member in members:
        understated = member.compress_size > 1.1 * member.file_size + 100  # deflating never adds as much
        if understated or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged(file)
    unpacked = sum(member.file_size for member in members)
    if unpacked > min(MOST_BYTES, max(ALWAYS_ALLOWED_BYTES, MOST_PACKING * file.stat().st_size)):
        raise InputError(
            tr(
                "{file} would unpack to {size:,.0f} MB. A model is at most {times} times its file's size, and at "
                "most {most:.0f} GB, so this is not opened.",
                file=file,
                size=unpacked / 1000000.0,
                times=MOST_PACKING,
                most=MOST_BYTES / 1000000000.0,
            )
        )


def _built(saved: objects.Saved, file: Path, made_with: Mapping[str, str]) -> Any:
    from sklearn.exceptions import InconsistentVersionWarning

    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):  # the answers will tell
            return saved.build()
    except objects.MissingTypeError as error:
        if error.name.partition(".")[0] in ("stagebook", "sklearn", "numpy", "scipy", "pandas"):
            advice = version_advice(made_with) if changed_libraries(made_with) else tr("Upgrade Stagebook to use it.")
            raise InputError(
                sentences(tr("{file} needs {name}, which the libraries here lack.", file=file, name=error.name), advice)
            ) from None
        raise InputError(
            tr(
                "{file} needs {name}, which cannot be imported here ({cause}). The commands look in a project's "
                "lib/. Elsewhere, and in Python, put that module on PYTHONPATH. If it was renamed, restore it.",
                file=file,
                name=error.name,
                cause=error.__cause__,
            )
        ) from None
    except (zipfile.BadZipFile, zlib.error) as error:
        raise damaged(file) from error
    except Exception as error:  # it comes from the constructor of whatever the file holds
        if not changed_libraries(made_with):
            raise damaged(file) from error
        raise InputError(
            sentences(tr("{file} cannot be loaded here ({error}).", file=file, error=error), version_advice(made_with))
        ) from error
