"""From the flags of `report` to the studies that they mean, and running those."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stagebook.cli.hidden import Hidden, about_study, newly_shown
from stagebook.errors import InputError, StagebookError, suggest
from stagebook.files import read_json, write_text
from stagebook.language import tr, use_language
from stagebook.params import document
from stagebook.params.layers import study_files
from stagebook.params.listing import list_files
from stagebook.params.loading import Setting, load_params
from stagebook.params.schema import LONGEST_NAME, study_name_from
from stagebook.project import DEFAULT_PARAMS, Project
from stagebook.runner.job import Job
from stagebook.runner.progress import Progress
from stagebook.runner.report import report
from stagebook.site.front import Front
from stagebook.task import learns
from stagebook.upgrade.scaffold import project_language


def find_params(project: Project, typed: str) -> Path:
    """From the working folder, from the project's root, or by a study's bare name."""
    places = [Path(typed).absolute(), project.params_file(typed), project.params_file(f"params/{typed}.yaml")]
    if found := next(filter(Path.is_file, places), None):
        return found
    known = [project.relative(file) for file in project.params_files()]
    raise InputError(
        tr('--params is "{typed}", but there is no such file.{advice}', typed=typed, advice=suggest(typed, known))
    )


def data_setting(project: Project, typed: str) -> Setting:
    """A path on the command line starts from the working folder, and one in parameters from the project's root."""
    return "data", typed if "://" in typed or "${" in typed else project.relative(Path(typed).expanduser())


def run_one(project: Project, params: str, settings: Sequence[Setting], force: bool) -> None:
    bare_data = not params and any(key == "data" for key, _ in settings)
    job = Job.load(project, None if bare_data else find_params(project, params or _usual_study(project)), settings)
    if bare_data and not learns(job.params.task) and "name" not in dict(settings) and _has_model(job):
        print(
            tr(
                'The study "{name}" has a model, and stays as it is. To rerun it, give its target.',
                name=job.params.name,
            )
        )
        name = study_name_from(f"{job.params.name[: LONGEST_NAME // 2]}-{job.params.task}")
        job = Job.load(project, None, [*settings, ("name", name)])
    elif job.params_file.startswith("runs/") and "name" in dict(settings):  # a new study, started from a finished one
        job, bare_data = replace(job, params_file=""), True
    kept = f"params/{job.params.name}.yaml"
    if bare_data and _describes(project.root / kept, job):
        job = replace(job, params_file=kept, overridden=False)
    _run(job, force)
    if job.params_file:
        return
    if (project.root / kept).exists() and not _is_outgrown(project.root / kept, job):
        print(
            tr(
                "{kept} holds other settings and is left as it is. This study's are in {exact}.",
                kept=kept,
                exact=job.exact_file,
            )
        )
    else:
        write_text(project.root / kept, document.dump(job.params.chosen()))
        print(tr("Its settings are in {kept}. Edit them, then run: stagebook report --params {kept}", kept=kept))


def run_all(project: Project, settings: Sequence[Setting], force: bool) -> None:
    """Go on past a failure, and end with the list of those that failed."""
    files, owners = study_files(project), dict[str, str]()
    if not files:
        raise InputError(tr("--all runs every file in params/, and there is none."))
    failures: dict[str, int] = {}
    for file in files:
        try:
            job = Job.load(project, file, settings)
            if (owner := owners.setdefault(job.params.name.casefold(), job.params_file)) != job.params_file:
                raise InputError(
                    tr(
                        '{file}: name is "{name}", as in {owner}. Change one.',
                        file=job.params_file,
                        name=job.params.name,
                        owner=owner,
                    )
                )
            _run(job, force)
        except StagebookError as error:
            print(error, file=sys.stderr)
            failures[project.relative(file)] = error.exit_code
    if failures:
        use_language(project_language(project))
        kind = InputError if set(failures.values()) == {InputError.exit_code} else StagebookError
        raise kind(
            tr(
                "{failed} of {all} studies failed: {files}.",
                failed=len(failures),
                all=len(files),
                files=", ".join(failures),
            )
        )


def _usual_study(project: Project) -> str:
    """The default one, or else the project's only one. An example stands in only where the project has none."""
    own = study_files(project)
    if not own or project.root / DEFAULT_PARAMS in own:
        return DEFAULT_PARAMS
    if len(own) > 1:
        first = project.relative(own[0])
        raise InputError(
            tr(
                "There is no {default}. Give --all, or one study, as in --params {first}.",
                default=DEFAULT_PARAMS,
                first=first,
            )
        )
    return str(own[0])


def _run(job: Job, force: bool) -> None:
    page = job.project.relative(job.folders.site / "index.html")
    before = Hidden.of(job.folders)
    changed = report(job, Progress(job.params.name), force=force)
    privacy = [*about_study(job.folders), *newly_shown(before, Hidden.of(job.folders))]
    front = Front(job.params.name, read_json(job.folders.site / "summary.json"))  # the copy that hides private values
    for line in [*list_files(job.params.data, job.project.root).lines(), *privacy, *front.in_brief()]:
        print(line)
    print(
        tr("The report is ready: {page}", page=page)
        if changed
        else tr("{name} is up to date: {page}", name=job.params.name, page=page)
    )


def _has_model(job: Job) -> bool:
    return (job.folders.run / "model.skops").exists()


def _is_outgrown(file: Path, job: Job) -> bool:
    """Whether it is the file that was written for an exploration, unedited, and this study only adds to it."""
    try:
        before = load_params(file)
    except InputError:
        return False
    chosen, now = before.chosen(), job.params.chosen()
    is_as_written = file.read_bytes().decode(errors="replace").splitlines() == document.dump(chosen).splitlines()
    return not learns(before.task) and is_as_written and all(now.get(key) == value for key, value in chosen.items())


def _describes(file: Path, job: Job) -> bool:
    try:
        return load_params(file).stored() == job.params.stored()
    except InputError:
        return False
