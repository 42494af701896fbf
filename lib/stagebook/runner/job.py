"""One study to run: its project, its parameters, and the folders that it owns."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from stagebook.errors import InputError, suggest
from stagebook.params.loading import Setting, load_params
from stagebook.params.schema import Params, check_study_name
from stagebook.project import BUNDLED, Project
from stagebook.upgrade.stamps import check_upgraded


@dataclass(frozen=True)
class Job:
    project: Project
    params: Params
    params_file: str
    """From the project's root; empty for a study that the command line alone describes."""
    overridden: bool = False
    """Whether the parameters differ from the file's."""

    @classmethod
    def load(cls, project: Project, file: Path | None, settings: Sequence[Setting] = ()) -> Self:
        shown = "" if file is None else project.relative(file)
        if file and not file.is_relative_to(project.root) and file.is_relative_to(BUNDLED):
            shown = file.relative_to(BUNDLED).as_posix()
        return cls(project, load_params(file, settings, shown_as=shown), shown, bool(settings))

    @cached_property
    def stages(self) -> dict[str, Path]:
        return self.project.stages(self.params.notebooks, self.params.task)

    @property
    def folders(self) -> "Folders":
        return Folders(self.project, self.params.name)

    @property
    def exact_file(self) -> str:
        """A parameter file that gives exactly this study."""
        own = self.params_file and not self.overridden and not Path(self.params_file).is_absolute()
        return self.params_file if own else f"runs/{self.params.name}/params.yaml"

    @property
    def command(self) -> str:
        return f"stagebook report --params {shlex.quote(self.exact_file)}"

    def check_upgraded(self) -> None:
        check_upgraded(self.project, self.stages.values())

    def check_data_exists(self) -> None:
        file = self.params.data.file(self.project.root)
        if file is not None and not file.exists():
            neighbours = sorted(path.name for path in file.parent.glob("*.*") if path.is_file())[:2000]
            raise InputError(
                f'{self.params_file or "The command line"}: data is "{self.params.data.label()}", but there is no '
                f"such file. Paths start from the project's root.{suggest(file.name, neighbours)}"
            )


@dataclass(frozen=True)
class Folders:
    """A study's name holds no dot, so the dotted names here can be no other study's."""

    project: Project
    name: str

    @classmethod
    def of_finished(cls, project: Project, name: str) -> "Folders":
        """The folders of a study that the user names, and that must have been run."""
        try:
            folders = cls(project, check_study_name(name))
        except ValueError as error:
            raise InputError(str(error)) from None
        if not folders.manifest.exists() and not folders.journal.exists():
            known = sorted(path.parent.name for path in project.runs.glob("*/manifest.json"))
            advice = suggest(name, [study for study in known if "." not in study]) or " Run `report` first."
            raise InputError(f'No study named "{name}" has been run here.{advice}')
        return folders

    @property
    def run(self) -> Path:
        return self.project.runs / self.name

    @property
    def next_run(self) -> Path:
        return self.project.runs / f"{self.name}.next"

    @property
    def site(self) -> Path:
        return self.project.reports / self.name

    @property
    def next_site(self) -> Path:
        return self.project.reports / f".{self.name}.next"

    @property
    def manifest(self) -> Path:
        return self.run / "manifest.json"

    @property
    def lock(self) -> Path:
        return self.project.runs / ".locks" / f"{self.name}.lock"

    @property
    def journal(self) -> Path:
        return self.project.runs / ".locks" / f"{self.name}.handover"
