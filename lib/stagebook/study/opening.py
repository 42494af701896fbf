"""Which study a notebook means: the one being run, a draft of it, or a finished one."""

import os
from pathlib import Path

from stagebook.compute.parallel import resources
from stagebook.errors import InputError
from stagebook.params.loading import load_params
from stagebook.params.schema import Params
from stagebook.project import Project
from stagebook.storage import history
from stagebook.study import watching
from stagebook.study.assignment import CHOSEN_PARAMS, SCRATCH
from stagebook.study.drafts import Draft
from stagebook.study.finding import find_params_file, finished_studies, is_name, params_as_run, project_around
from stagebook.study.kernel_setup import prepare_kernel
from stagebook.study.study import Study
from stagebook.upgrade.stamps import check_upgraded


def open_study(params: str | Path = "") -> Study:
    """Open a study, from any folder of its project. With no argument, it is the project's default or only one.

    A name gives the study's last good run, whatever has changed since. A parameter file gives the work in progress,
    and refuses results that were made with other settings or data. Under `report` and `lab --params`, the notebook's
    own `params` means the study being run.

    >>> sb.open_study("concrete").read("summary")["task"]
    'regression'
    """
    prepare_kernel()
    if not isinstance(params, str | Path):
        raise InputError(
            "open_study takes a study's name or its parameter file. Run the cell that sets `params` again."
        )
    typed, watcher = Path(params).as_posix() if params else "", watching.watcher
    declared = history.namespace().get("params")
    is_own = not typed or (isinstance(declared, str | Path) and declared == params)
    if watcher:
        # A notebook with no `params` cannot be told its study, so any file that it names stands for that.
        return _open_in_stage(watcher, typed, is_own or (declared is None and not is_name(typed)))
    project = project_around(Path.cwd())
    project.make_lib_importable()
    if is_own:
        typed = os.environ.get(CHOSEN_PARAMS) or typed
    runs = Path(os.environ.get(SCRATCH, project.runs))
    if not is_own and typed in finished_studies(project):
        draft = Draft(project.runs / typed, runs / f"{typed}.draft" / "by name")
        return Study(project, params_as_run(project, typed), draft)
    file = find_params_file(project, typed)
    settings = load_params(file, shown_as=project.relative(file))
    if is_own and declared is not None:  # a stage's notebook, which may be an earlier release's
        check_upgraded(project, project.stages(settings.notebooks, settings.task).values())
    if is_own or resources.lib is None:
        _use_resources(project, settings)
    return Study(project, settings, Draft(runs / settings.name), file)


def _open_in_stage(watcher: watching.Watcher, typed: str, is_own: bool) -> Study:
    """Another study is its last good run, never its draft. The files that are read there are watched like any."""
    project, running = watcher.project, Params.model_validate(watcher.assignment.params)
    if not is_own and typed != running.name:
        with watching.unwatched():
            finished = finished_studies(project)
            name = typed if typed in finished else load_params(find_params_file(project, typed)).name
        if name != running.name:
            if name not in finished:
                raise InputError(f'The study "{name}" has not been run. Run: stagebook report --params {typed}')
            scratch = Path(watcher.assignment.trace_file).with_suffix("") / name
            return Study(project, params_as_run(project, name), Draft(project.runs / name, scratch))
    _use_resources(project, running)
    return Study(project, running)


def _use_resources(project: Project, params: Params) -> None:
    resources.jobs, resources.scheduler = params.compute.jobs, params.compute.scheduler
    resources.lib = project.root / "lib"
