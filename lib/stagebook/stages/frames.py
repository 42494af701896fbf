"""A whole study of a DataFrame, from any notebook or script."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display
from pydantic_core import to_jsonable_python

from stagebook.display.words import names
from stagebook.errors import InputError, StageError
from stagebook.files import read_json
from stagebook.language import sentences, tr, use_language
from stagebook.params.language import language_in
from stagebook.params.loading import load_params
from stagebook.params.schema import Params, study_name_from
from stagebook.params.section import as_list
from stagebook.privacy.pivots import find_people
from stagebook.project import Project
from stagebook.runner.job import Folders
from stagebook.site.front import Front
from stagebook.site.inline import inline_page
from stagebook.study import kept_frame, watching
from stagebook.study.finding import project_around
from stagebook.study.opening import finished_study
from stagebook.study.study import Study
from stagebook.table.names import find_column, match_names
from stagebook.table.reading import companion_name

COMMAND = [sys.executable, "-P", "-c", "from stagebook.cli import program; program.run()"]
"""A process of its own, so that the notebook's threads, theme and modules stay as they are."""
ROLES = ("id", "ignore", "trust", "group", "time", "weight")


def report(frame: pd.DataFrame, target: str | None = None, *, name: str = "", **settings: Any) -> Study:
    """Run a whole study of `frame`, show its front page, and give the finished study.

    The `settings` are those of a parameter file, such as `modeling={"effort": "quick"}`. The table is kept as
    `data/NAME.parquet` and the settings as `params/NAME.yaml`, so every command works on the study. `name` is the
    target's, else the task's, or "table". Calling it again reruns only what changed, and a study that an earlier call
    gave stays that run.

    >>> X, y = sb.open_study("concrete").training_data()
    >>> study = sb.report(X.head(100), name="mixes")
    mixes...
    >>> study.read("summary")["rows"]["read"]
    100
    """
    if watching.watcher:
        raise InputError(
            tr("sb.report runs a study, so it cannot be called by a stage of one. Use a notebook of its own.")
        )
    use_language(language_in(settings))
    if "data" in settings and {"path", "stack", "url", "sql", "example", "tables"} & set(_section(settings["data"])):
        raise InputError(tr("sb.report studies the DataFrame that it is given. Leave out data."))
    if not isinstance(target, str | int | None):
        raise InputError(tr('target must be the name of one column of the DataFrame, as in target="price".'))
    rows = kept_frame.as_rows(frame)
    if target is not None and not settings.get("target_from"):
        target = find_column(str(target), rows, "target", tr("the DataFrame"))
    project = Project.around(project_around(Path.cwd()).root, "tasks.py", "params")
    is_nameless = not target or target in find_people(dict.fromkeys(rows, "number"))  # folders' names are published
    asked = "target" if settings.get("target_from") else settings.get("task") or "table"
    usual = study_name_from(asked if is_nameless else str(target))
    folders = Folders(project, name or kept_frame.free_name(project, usual, rows))
    table, file = kept_frame.TABLE.format(name=folders.name), project.root / f"params/{folders.name}.yaml"
    is_edited = kept_frame.is_edited(file)
    edited = file if is_edited else None
    given = _flattened({"name": folders.name, "target": target, **settings}) | {"data.path": table}
    given |= _implied(frame, rows, folders, load_params(edited, list(given.items()), shown_as="sb.report"))
    params = load_params(edited, list(given.items()), shown_as="sb.report")
    use_language(params.language)
    _check_free(folders, table, edited)
    _check_columns(params, rows, load_params(file) if is_edited else None, project.relative(file))

    if len(rows) < len(frame):
        print(tr("The last row is a total of the others, and is left out."))
    if project.root != Path.cwd().resolve():
        print(
            tr(
                "The study's files are in the project, {file}, and paths start from there.",
                file=os.path.relpath(project.root),
            )
        )
    if is_edited:
        print(
            tr(
                "You edited {file}, so it stays as it is, and this call's settings go over its own.",
                file=project.relative(file),
            )
        )
    with kept_frame.restored_if_refused(project.root / table, file):
        kept_frame.keep_table(project.root / table, rows)
        if not is_edited:
            kept_frame.keep_params(file, given)
        _run(project, file, {} if load_params(file).stored() == params.stored() else given)
    _show(folders)
    return finished_study(project, f"{folders.name}@{folders.runs.present_number()}")


def _section(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"path": value}


def _flattened(settings: dict[str, Any]) -> dict[str, Any]:
    """As `--set` takes them: a section's keys one by one, so that its others stay. Sets and arrays become lists."""
    plain = to_jsonable_python(settings, fallback=lambda one: one.tolist() if hasattr(one, "tolist") else str(one))
    flat: dict[str, Any] = {}
    for key, value in plain.items():
        is_section = isinstance(value, dict) and value
        flat |= {f"{key}.{part}": item for part, item in value.items()} if is_section else {key: value}
    return {key: value for key, value in flat.items() if value is not None}


def _implied(frame: pd.DataFrame, rows: pd.DataFrame, folders: Folders, asked: Params) -> dict[str, Any]:
    """The settings that only the DataFrame knows, and the columns that the last run was told to hide."""
    columns, implied = asked.columns, dict[str, Any]()
    if kinds := kept_frame.categories_of(rows):
        implied["columns.kinds"] = kinds | columns.kinds
    index = kept_frame.id_in_index(frame)
    if index and not columns.id and not match_names([index], _named(asked)):
        implied["columns.id"] = [index]
    before = (read_json(folders.manifest) or {}).get("params", {}).get("columns", {}).get("private", [])
    hidden = [name for name in match_names(before, rows) if not match_names([name], columns.public + columns.private)]
    return implied | ({"columns.private": columns.private + hidden} if hidden else {})


def _named(params: Params) -> dict[str, str]:
    """The columns that the settings give a role, each with its setting."""
    lists = {key: as_list(getattr(params.columns, key) or []) for key in ROLES}
    named = {name: f"columns.{key}" for key, typed in lists.items() for name in typed}
    return named | ({params.each: "each"} if params.each else {})


def _check_columns(params: Params, rows: pd.DataFrame, edited: Params | None, file: str) -> None:
    made = [*map(companion_name, rows), params.target or ""]
    for name, setting in _named(params).items():
        if not match_names([name], made):
            find_column(name, rows, setting, tr("the DataFrame"))
    if edited and (lapsing := set(params.columns.private) - {*edited.columns.private, *edited.columns.public}):
        raise InputError(
            tr(
                "You edited {file}, so add {lapsing} to columns.private there. Otherwise the next run of that "
                "file would publish it.",
                file=file,
                lapsing=names(sorted(lapsing)),
            )
        )


def _check_free(folders: Folders, table: str, edited: Path | None) -> None:
    """Refuse a name that a study of other data has."""
    project = folders.project
    kept_frame.check_table_is_ours(project.root / table, table)
    sources = [load_params(edited).data.path] if edited else []
    if manifest := read_json(folders.manifest):
        sources.append(manifest["params"]["data"].get("path"))
    if any(source != table for source in sources):
        raise InputError(
            tr('"{name}" is a study of other data. Give this one another name, as in name="second".', name=folders.name)
        )


def _run(project: Project, file: Path, settings: dict[str, Any]) -> None:
    flags = [f"--set={key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
    environment = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "TTY_COMPATIBLE": "0"}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as errors:
        with subprocess.Popen(
            [*COMMAND, "report", "--params", project.relative(file), *flags],
            cwd=project.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            start_new_session=True,  # an interruption reaches it once, from here
        ) as process:
            try:
                for line in process.stdout or ():
                    print(line, end="", flush=True)
            except KeyboardInterrupt:
                process.send_signal(signal.SIGTERM)
                process.communicate()
                raise
        errors.seek(0)
        said = errors.read().strip()
    if process.returncode:
        raise (InputError if process.returncode == InputError.exit_code else StageError)(said)
    if said:
        print(said, file=sys.stderr)


def _show(folders: Folders) -> None:
    """In a notebook. Elsewhere, the command has printed the verdict."""
    if not hasattr(get_ipython(), "kernel"):
        return
    front = Front(folders.name, read_json(folders.site / "summary.json"))
    text = sentences(*front.opening, front.verdict, front.answer)
    page = inline_page(folders.site / "index.html", Path(os.path.relpath(folders.site)).as_posix())
    display({"text/html": page, "text/plain": text}, raw=True)
