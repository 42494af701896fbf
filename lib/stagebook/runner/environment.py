"""The software that a run stands on, and the state of the project's repository."""

import platform
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from stagebook.files import file_digest, value_digest
from stagebook.project import PACKAGE


@cache
def version(name: str) -> str:
    """Stagebook's own includes a digest of its files, so that an edited copy counts as another version."""
    if name == "python":
        return platform.python_version()
    if name == "stagebook":
        files = (file for file in sorted(PACKAGE.rglob("*")) if file.suffix in (".py", ".pyi", ".j2", ".css", ".mo"))
        return f"{metadata.version(name)}+{value_digest([file_digest(file) for file in files])[:8]}"
    try:
        return _installed().get(name) or metadata.version(name)
    except metadata.PackageNotFoundError:
        return "absent"


def versions_behind(packages: Iterable[str]) -> dict[str, str]:
    """The versions of the distributions that provide these imported packages."""
    providers = _providers()
    names = {_normal(name) for package in packages for name in providers.get(package, [])}
    return {name: version(name) for name in ["python", "stagebook", *sorted(names - {"stagebook"})]}


@cache
def _installed() -> dict[str, str]:
    """Versions from the names of the `.dist-info` folders, which is many times faster than parsing what they hold.

    An `.egg-info` may have none in its name, so its version is left empty.
    """
    found: dict[str, str] = {}
    for entry in sys.path:
        for folder in Path(entry).glob("*.*-info"):
            name, _, number = folder.stem.partition("-")
            found.setdefault(_normal(name), number if folder.suffix == ".dist-info" else "")
    return found


@cache
def _providers() -> Any:
    return metadata.packages_distributions()


def _normal(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")


def git_state(root: Path) -> dict[str, Any] | None:
    """The commit, and whether there are changes beside it. None where there is no git or no commit."""

    def git(*words: str) -> str:
        command = ["git", "--no-optional-locks", *words]
        output = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
        return output.decode("utf-8", errors="replace").strip()  # git writes file names as they are, in any locale

    try:
        commit = git("rev-parse", "HEAD")
        return {"commit": commit, "dirty": bool(git("status", "--porcelain", "--", ".", ":!runs", ":!reports"))}
    except (OSError, subprocess.CalledProcessError):
        return None
