"""The software that a run stands on, and the state of the project's repository."""

import platform
import subprocess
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
        files = (file for file in sorted(PACKAGE.rglob("*")) if file.suffix in (".py", ".j2", ".css"))
        return f"{metadata.version(name)}+{value_digest([file_digest(file) for file in files])[:8]}"
    folders = _installed()
    return folders.get(name) or "absent"


def versions_behind(packages: Iterable[str]) -> dict[str, str]:
    """The versions of the distributions that provide these imported packages."""
    providers = _providers()
    names = {_normal(name) for package in packages for name in providers.get(package, [])}
    return {name: version(name) for name in ["python", "stagebook", *sorted(names - {"stagebook"})]}


@cache
def _installed() -> dict[str, str]:
    """Read from the names of the metadata folders, which is many times faster than parsing them."""
    found: dict[str, str] = {}
    for distribution in metadata.distributions():
        folder = Path(str(getattr(distribution, "_path", "")))
        name, _, number = folder.stem.partition("-")
        if folder.suffix != ".dist-info":
            name, number = distribution.name or "", distribution.version
        found.setdefault(_normal(name), number)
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
        return subprocess.run(command, cwd=root, capture_output=True, check=True, text=True).stdout.strip()

    try:
        commit = git("rev-parse", "HEAD")
        return {"commit": commit, "dirty": bool(git("status", "--porcelain", "--", ".", ":!runs", ":!reports"))}
    except (OSError, subprocess.CalledProcessError):
        return None
