"""The files that a project gets beside its notebooks, and its pin: the version of Stagebook that it was made for."""

import re
from collections import Counter
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from stagebook.files import read_json, value_digest
from stagebook.language import ENGLISH, LANGUAGES, sentences, speaking, tr
from stagebook.params.layers import language_of_file, study_files
from stagebook.project import BUNDLED, PACKAGE, Project
from stagebook.upgrade.readmes import readmes

SCAFFOLD = PACKAGE / "scaffold"
PIN = ".stagebook.json"
"""Not a requirement in `pyproject.toml`, for which pip would fetch whatever a registry holds under the name."""


def scaffold_files() -> dict[str, Path]:
    """In the scaffold, `dot-` stands for a leading dot and `.txt` is dropped, so that no tool takes them as ours."""
    own = (file for file in sorted(SCAFFOLD.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
    files = {file.relative_to(SCAFFOLD).as_posix().replace("dot-", ".").removesuffix(".txt"): file for file in own}
    return files | {"params/schema.json": BUNDLED / "params/schema.json"}


def scaffold_texts(language: str) -> dict[str, str]:
    with speaking(language):
        return {name: file.read_text(encoding="utf-8") for name, file in scaffold_files().items()} | readmes()


def text_digest(file: Path) -> str:
    """The same whichever line endings git has given the file."""
    return _digest(file.read_text(encoding="utf-8", errors="replace"))


def _digest(text: str) -> str:
    return value_digest(text)[:16]


def pin_of(texts: Mapping[str, str], language: str = "") -> dict[str, Any]:
    """It holds a `language` only if the user chose one."""
    files = {name: _digest(text) for name, text in sorted(texts.items())}
    return {"version": metadata.version("stagebook"), "files": files} | ({"language": language} if language else {})


def project_language(project: Project) -> str:
    """The one that was chosen for it, or else that of most of its studies. English loses a tie, being the default."""
    if (chosen := read_pin(project).get("language")) in LANGUAGES:
        return chosen
    spoken = Counter(map(language_of_file, study_files(project)))
    return max(spoken, key=lambda code: (spoken[code], code != ENGLISH), default=ENGLISH)


def read_pin(project: Project) -> dict[str, Any]:
    pin = read_json(project.root / PIN)
    return pin if isinstance(pin, dict) and isinstance(pin.get("version"), str) else {}


def is_pinned_later(project: Project) -> bool:
    pinned, installed = read_pin(project).get("version", ""), metadata.version("stagebook")
    return _numbers(pinned) > _numbers(installed)


def version_warning(project: Project) -> str:
    """Empty if the project is pinned to the installed version, or to none."""
    pinned = read_pin(project).get("version")
    if pinned is None or pinned == (installed := metadata.version("stagebook")):
        return ""
    found = tr(
        "This project is pinned to Stagebook {pinned}, but {installed} is installed, so results may differ.",
        pinned=pinned,
        installed=installed,
    )
    advice = (
        tr("Install that version.") if is_pinned_later(project) else tr("Install that one, or run `stagebook upgrade`.")
    )
    return sentences(found, advice)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
