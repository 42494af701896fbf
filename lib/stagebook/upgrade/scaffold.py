"""The files that a project gets beside its notebooks, and its pin: the version of Stagebook that it was made for."""

import re
from importlib import metadata
from pathlib import Path
from typing import Any

from stagebook.files import read_json, value_digest
from stagebook.project import BUNDLED, PACKAGE, Project

SCAFFOLD = PACKAGE / "scaffold"
PIN = ".stagebook.json"
"""Not a requirement in `pyproject.toml`, for which pip would fetch whatever a registry holds under the name."""


def scaffold_files() -> dict[str, Path]:
    """In the scaffold, `dot-` stands for a leading dot and `.txt` is dropped, so that no tool takes them as ours."""
    own = (file for file in sorted(SCAFFOLD.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
    files = {file.relative_to(SCAFFOLD).as_posix().replace("dot-", ".").removesuffix(".txt"): file for file in own}
    return files | {"params/schema.json": BUNDLED / "params/schema.json"}


def text_digest(file: Path) -> str:
    """The same whichever line endings git has given the file."""
    return value_digest(file.read_text(encoding="utf-8", errors="replace"))[:16]


def current_pin() -> dict[str, Any]:
    files = {name: text_digest(file) for name, file in scaffold_files().items()}
    return {"version": metadata.version("stagebook"), "files": files}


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
    found = f"This project is pinned to Stagebook {pinned}, but {installed} is installed, so results may differ."
    advice = "Install that version." if is_pinned_later(project) else "Install that one, or run `stagebook upgrade`."
    return f"{found} {advice}"


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
