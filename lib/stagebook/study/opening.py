"""Which study a notebook means: the one being run, a draft of it, or a finished one."""

import os
import warnings
from pathlib import Path

from stagebook.compute.parallel import resources
from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.params.loading import load_params
from stagebook.params.schema import Params
from stagebook.project import Project
from stagebook.storage import history
from stagebook.study import watching
from stagebook.study.assignment import CHOSEN_PARAMS, SCRATCH
from stagebook.study.drafts import Draft
from stagebook.study.earlier import NumberedRun, code_warning
from stagebook.study.finding import (
    find_params_file,
    finished_studies,
    is_name,
    names_a_run,
    params_as_run,
    project_around,
)
from stagebook.study.kernel_setup import prepare_kernel
from stagebook.study.part_study import PartStudy
from stagebook.study.parts import GIVEN, Parts
from stagebook.study.study import Study
from stagebook.upgrade.stamps import check_upgraded


def open_study(params: str | Path = "") -> Study:
    """Open a study, from any folder of its project. With no argument, it is the project's default or only one.

    A name gives the study's last good run, whatever has changed since. A parameter file gives the work in progress,
    and refuses results that were made with other settings or data. Under `report` and `lab --params`, the notebook's
    own `params` means the study being run. "churn@2" gives that run of it, and with `each`, "churn/north" gives the
    study of that value.

    >>> sb.open_study("concrete").read("summary")["task"]
    'regression'
    """
    prepare_kernel()
    if not isinstance(params, str | Path):
        raise InputError(
            tr("open_study takes a study's name or its parameter file. Run the cell that sets `params` again.")
        )
    typed, watcher = params if isinstance(params, str) else params.as_posix(), watching.watcher
    declared = history.namespace().get("params")
    is_own = not typed or (isinstance(declared, str | Path) and declared == params)
    if watcher:
        # A notebook with no `params` cannot be told its study, so any file that it names stands for that.
        return _open_in_stage(watcher, typed, is_own or (declared is None and not is_name(typed)))
    project = project_around(Path.cwd())
    project.make_lib_importable()
    typed = typed if names_a_run(project, typed) or not typed else Path(typed).as_posix()
    if is_own:
        typed = os.environ.get(CHOSEN_PARAMS) or typed
    runs = Path(os.environ.get(SCRATCH, project.runs))
    if names_a_run(project, typed) or (not is_own and typed in finished_studies(project)):
        return finished_study(project, typed)
    file = find_params_file(project, typed)
    settings = load_params(file, shown_as=project.relative(file))
    if is_own and declared is not None:  # a stage's notebook, which may be an earlier release's
        check_upgraded(project, project.stages(settings.notebooks, settings.task).values())
    if is_own or resources.lib is None:
        _use_resources(project, settings)
    return Study(project, settings, Draft(runs / settings.name), file)


def finished_study(project: Project, typed: str, scratch: Path | None = None) -> Study:
    """By `NAME` or `NAME@2`, either of which `/VALUE` may follow. What is written goes to a draft, or `scratch`."""
    project.make_lib_importable()
    run_name, slash, value = typed.partition("/")
    name = run_name.partition("@")[0]
    folder = scratch or Path(os.environ.get(SCRATCH, project.runs)) / f"{run_name}.draft" / "by name"
    draft = Draft(project.runs / name, folder)
    if name != run_name:
        draft = NumberedRun(project, run_name, folder)
        if warning := code_warning(project, draft.run):
            warnings.warn(warning, stacklevel=3)
    if not slash:
        return Study(project, params_as_run(project, name, draft.run), draft)
    part = Parts.of_run(draft.run).find(value)
    return PartStudy(
        project, params_as_run(project, name, part.folder), Draft(part.folder, folder / "each" / part.slug)
    )


def _open_in_stage(watcher: watching.Watcher, typed: str, is_own: bool) -> Study:
    """Another study is its last good run, never its draft. The files that are read there are watched like any."""
    project, running = watcher.project, Params.model_validate(watcher.assignment.params)
    if not is_own and typed != running.name:
        with watching.unwatched():
            finished, is_run = finished_studies(project), names_a_run(project, typed)
            name = typed if is_run or typed in finished else load_params(find_params_file(project, typed)).name
        if name != running.name:
            if not is_run and name not in finished:
                raise InputError(
                    tr(
                        'The study "{name}" has not been run. Run: stagebook report --params {typed}',
                        name=name,
                        typed=typed,
                    )
                )
            scratch = Path(watcher.assignment.trace_file).with_suffix("") / name.partition("/")[0]
            return finished_study(project, name, scratch)
    _use_resources(project, running)
    is_part = (Path(watcher.assignment.folder).parent / GIVEN).is_dir()
    return (PartStudy if is_part else Study)(project, running)


def _use_resources(project: Project, params: Params) -> None:
    resources.jobs, resources.scheduler = params.compute.jobs, params.compute.scheduler
    resources.lib = project.root / "lib"
