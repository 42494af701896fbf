"""Which of a project's studies a name, a file or nothing at all means."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from stagebook.display.words import listing
from stagebook.errors import InputError, suggest
from stagebook.language import tr
from stagebook.params.layers import study_files
from stagebook.params.loading import load_params
from stagebook.params.schema import Params
from stagebook.project import BUNDLED, DEFAULT_PARAMS, Project


def project_around(folder: Path) -> Project:
    """The nearest folder with parameter files or finished studies, or else `folder` itself."""
    folder = folder.resolve()
    homes = (Project(home) for home in (folder, *folder.parents))
    return next((home for home in homes if (home.root / "params").is_dir() or finished_studies(home)), Project(folder))


def finished_studies(project: Project) -> list[str]:
    names = (file.parent.name for file in project.runs.glob("*/manifest.json"))
    return sorted(name for name in names if "." not in name and (project.runs / name / "params.yaml").is_file())


def names_a_run(project: Project, typed: str) -> bool:
    """Whether it is `NAME@2`, or `NAME/VALUE` for a finished study. Neither has work in progress."""
    name, slash, _ = typed.partition("/")
    if not is_name(name) or (project.root / typed).suffix.lower() in (".yaml", ".yml"):
        return False
    return "@" in name or (bool(slash) and name in finished_studies(project))


def is_name(typed: str) -> bool:
    """A study's name holds no dot, and a parameter file's does."""
    return bool(typed) and not set(typed) & set("./\\")


def find_params_file(project: Project, typed: str) -> Path:
    """The package's examples stand in only when their own files are named, or where there is no other study."""
    is_base = typed in ("", DEFAULT_PARAMS) and project.root / DEFAULT_PARAMS not in study_files(project)
    if not is_name(typed) and not is_base:
        places = [project.root / (typed or DEFAULT_PARAMS), Path(typed).absolute()]
        if found := next(filter(Path.is_file, places), None):
            return found
    own = _own_studies(project)
    if typed in ("", DEFAULT_PARAMS) and own:
        if len(own) == 1 or "default" in own:
            return own.get("default") or next(iter(own.values()))
        raise InputError(
            tr(
                "This project has several studies and no default: {own}. Name one, as in "
                'sb.open_study("{first}"), or in the cell that sets `params`.',
                own=listing(list(own), 12),
                first=next(iter(own)),
            )
        )
    if is_name(typed):
        by_stem = {file.stem: file for file in study_files(project if own else Project(BUNDLED))}
        if typed in (known := by_stem | own):
            return known[typed]
        advice = suggest(typed, own) or " " + tr("Its parameter file would be under params/.")
        raise InputError(tr('This project has no study named "{typed}".{advice}', typed=typed, advice=advice))
    if (example := project.params_file(typed or DEFAULT_PARAMS)).is_file():
        return example
    raise InputError(
        tr(
            'There is no parameter file "{typed}".{advice}',
            typed=typed,
            advice=suggest(typed, map(project.relative, own.values())),
        )
    )


def params_as_run(project: Project, name: str, run: Path | None = None) -> Params:
    """Those of the last good run, or of `run`. A masked password comes from the study's parameter file."""
    file = (run or project.runs / name) / "params.yaml"
    params = load_params(file, shown_as=project.relative(file))
    with suppress(InputError):
        params = unmasked(params, lambda: load_params(find_params_file(project, name)))
    return with_password(project, params)


def with_password(project: Project, params: Params) -> Params:
    """A masked source as the project's parameter files have it in full, if all that do agree."""
    found = []
    for file in study_files(project) if params.data.is_masked else ():
        with suppress(InputError):  # it is told if that study is opened
            found.append(unmasked(params, partial(load_params, file)))
    found = [one for one in found if not one.data.is_masked]
    return found[0] if found and all(one.data == found[0].data for one in found) else params


def unmasked(params: Params, typed: Callable[[], Params]) -> Params:
    """Stored parameters with the passwords of their parameter file, if that still names the same data."""
    if params.data.is_masked and (data := typed().data).redacted() == params.data:
        return params.model_copy(update={"data": data})
    return params


def _own_studies(project: Project) -> dict[str, Path]:
    """Each study's parameter file. One that was run with none has that which its run left."""
    found: dict[str, Path] = {}
    for file in study_files(project):
        try:
            found.setdefault(load_params(file).name, file)
        except InputError:  # it is told if that study is opened
            found.setdefault(file.stem, file)
    for name in finished_studies(project):
        found.setdefault(name, project.runs / name / "params.yaml")
    return found
