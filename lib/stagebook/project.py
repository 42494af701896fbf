"""Where a project keeps things: its parameter files, its stages, and what is built from them."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.registry import tasks

PACKAGE = Path(__file__).resolve().parent
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
"""Holds the `notebooks` and `params` that come with the package: inside a wheel, or at the root of a clone."""

DEFAULT_PARAMS = "params/default.yaml"
STAGE_NAME = re.compile(r"\d\d[a-z]?_(?!.*-(Copy\d+|checkpoint)$)[^.]+")
NAMED_STUDY = re.compile(r"^params\s*=\s*[\"'](.*?)[\"']", re.MULTILINE)


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def around(cls, folder: Path, *markers: str) -> "Project":
        """The nearest project at or above `folder` that holds all the `markers`, or else `folder` itself."""
        folder = folder.resolve()
        homes = (home for home in (folder, *folder.parents) if all((home / name).exists() for name in markers))
        return cls(next(homes, folder))

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    def params_file(self, name: str) -> Path:
        """The project's file of that name. Where it has none, an example of the package's stands in."""
        own = self.root / name
        return BUNDLED / name if name.startswith("params/") and not own.exists() and (BUNDLED / name).is_file() else own

    def params_files(self) -> list[Path]:
        files = (self.root / "params").glob("[!.]*")
        return sorted(file for file in files if file.suffix.lower() in (".yaml", ".yml"))

    def stages(self, folder: str, task: str | None) -> dict[str, Path]:
        """Each stage's notebook, in running order.

        The project's replace the package's by name, and a task's own replace both kinds of general ones. A task that
        learns nothing runs none of those.
        """
        own = self.root / folder
        if folder != "notebooks" and not own.is_dir():
            raise InputError(tr('notebooks is "{folder}", but the project has no such folder.', folder=folder))
        general = [BUNDLED / "notebooks", own]
        homes = [home / task for home in general if task]
        if task not in tasks() or tasks()[task].learns:
            homes = general + homes
        found = {file.stem: file for home in homes for file in home.glob("*.ipynb") if STAGE_NAME.fullmatch(file.stem)}
        return dict(sorted(found.items()))

    def relative(self, path: Path) -> str:
        """A path from the root if it lies in the project, so that it holds in a copy too."""
        full = Path(os.path.abspath(path))  # noqa: PTH100 (a link inside the project belongs to the project)
        return full.relative_to(self.root).as_posix() if full.is_relative_to(self.root) else str(full)

    def make_lib_importable(self) -> None:
        if str(self.root / "lib") not in sys.path:
            sys.path.insert(0, str(self.root / "lib"))


def stage_folders(run: Path) -> list[Path]:
    """The folders in which a run's stages left their results, the latest stage first."""
    return sorted((path for path in run.glob("*") if path.is_dir() and STAGE_NAME.fullmatch(path.name)), reverse=True)
