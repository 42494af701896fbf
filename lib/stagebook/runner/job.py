"""One study to run: its project, its parameters, and the folders that it owns."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from urllib.parse import quote

from stagebook.errors import InputError, suggest
from stagebook.files import read_json
from stagebook.language import ENGLISH, N_, tr, use_language
from stagebook.params.listing import check_present
from stagebook.params.loading import Setting, load_params
from stagebook.params.schema import Params, check_study_name
from stagebook.project import BUNDLED, Project
from stagebook.study.earlier import Runs, noted, split_number
from stagebook.study.finding import with_password
from stagebook.study.parts import Parts
from stagebook.upgrade.stamps import check_upgraded

ONE_VALUE = N_(
    '"{name}" is one value\'s study, which only sb.open_study opens. Name "{whole}": it covers all the values, and its '
    "model sends each row to its value's own."
)
KEPT_SITE = "report"
"""The folder, inside an earlier run's, that holds its pages."""


@dataclass(frozen=True)
class Job:
    project: Project
    params: Params
    params_file: str
    """From the project's root; empty for a study that the command line alone describes."""
    overridden: bool = False
    """Whether the parameters differ from the file's."""
    number: int | None = None
    """Which of the study's delivered runs it describes, if one was named."""

    @classmethod
    def load(cls, project: Project, file: Path | None, settings: Sequence[Setting] = ()) -> Self:
        """The study's language is spoken from here on."""
        shown = "" if file is None else project.relative(file)
        if file and not file.is_relative_to(project.root) and file.is_relative_to(BUNDLED):
            shown = file.relative_to(BUNDLED).as_posix()
        params = load_params(file, settings, shown_as=shown)
        use_language(params.language)
        return cls(project, with_password(project, params), shown, bool(settings))

    @cached_property
    def stages(self) -> dict[str, Path]:
        return dict(sorted((self.project.stages(self.params.notebooks, self.params.task) | self.each_stages).items()))

    @cached_property
    def each_stages(self) -> dict[str, Path]:
        """Those that follow the studies of the values of `each`."""
        return self.stages_under("each") if self.params.each else {}

    def stages_under(self, folder: str) -> dict[str, Path]:
        general = self.project.stages(self.params.notebooks, None)
        found = self.project.stages(self.params.notebooks, folder)
        return {stage: file for stage, file in found.items() if file != general.get(stage)}

    @property
    def folders(self) -> "Folders":
        folders = Folders(self.project, self.params.name)
        return folders.numbered(self.number) if self.number else folders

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
        check_present(self.params.data, self.project.root, self.params_file or tr("The command line"))


@dataclass(frozen=True)
class Folders:
    """A study's name holds no dot, so the dotted names here can be no other study's.

    Under a name such as `churn@2`, the `run`, the `site` and the `manifest` are that run's, wherever it now lies.
    """

    project: Project
    name: str

    @classmethod
    def of_finished(cls, project: Project, name: str) -> "Folders":
        """Those of a study or a run that the user names, which must have been delivered. Its language is spoken."""
        whole, is_value, _ = name.partition("/")
        if (named := cls(project, whole.partition("@")[0])).manifest.exists():
            use_language(named.language)
        if is_value and Parts.of_run(project.runs / whole.partition("@")[0]).all:
            raise InputError(tr(ONE_VALUE, name=name, whole=whole))
        study, is_numbered, _ = name.partition("@")
        try:
            present, folders = cls(project, check_study_name(study or name)), cls(project, name)
        except ValueError as error:
            raise InputError(str(error)) from None
        if is_numbered and present.runs.numbers():
            if not folders.number or folders.number != (read_json(present.journal) or {}).get("number"):
                present.runs.find(name)
        elif not present.manifest.exists() and not present.journal.exists():
            known = sorted(path.parent.name for path in project.runs.glob("*/manifest.json"))
            advice = suggest(study, [one for one in known if "." not in one]) or " " + tr("Run `report` first.")
            if kept := present.runs.kept():
                raise InputError(
                    tr(
                        'runs/{study} is gone. Run `report`, or name a kept run, as in "{study}@{kept}".',
                        study=study,
                        kept=kept[-1],
                    )
                )
            raise InputError(tr('No study named "{study}" has been run here.{advice}', study=study, advice=advice))
        use_language(folders.language)
        return folders

    def numbered(self, number: int) -> "Folders":
        return Folders(self.project, f"{self.study}@{number}")

    @property
    def present(self) -> "Folders":
        return Folders(self.project, self.study)

    @property
    def study(self) -> str:
        return split_number(self.name)[0]

    @property
    def number(self) -> int | None:
        return split_number(self.name)[1]

    @property
    def runs(self) -> Runs:
        return Runs(self.project, self.study)

    @property
    def language(self) -> str:
        """That of its pages and of the sentences that it stores."""
        return (noted(self.run, "params") or {}).get("report", {}).get("language") or ENGLISH

    @property
    def is_earlier(self) -> bool:
        return self.run != self.runs.present

    @property
    def link(self) -> str | None:
        """The address of its front page from `reports/`. An earlier run's pages are not published, and have none."""
        return None if self.is_earlier else f"{quote(self.study)}/index.html"

    @property
    def run(self) -> Path:
        return self.runs.folder(self.number) if self.number else self.runs.present

    @property
    def next_run(self) -> Path:
        return self.project.runs / f"{self.study}.next"

    @property
    def site(self) -> Path:
        return self.run / KEPT_SITE if self.is_earlier else self.project.reports / self.study

    @property
    def next_site(self) -> Path:
        return self.project.reports / f".{self.study}.next"

    @property
    def manifest(self) -> Path:
        return self.run / "manifest.json"

    @property
    def lock(self) -> Path:
        return self.project.runs / ".locks" / f"{self.study}.lock"

    @property
    def journal(self) -> Path:
        return self.project.runs / ".locks" / f"{self.study}.handover"
