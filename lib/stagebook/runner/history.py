"""Which number a run gets, which run it follows, and whether an earlier one may still be published."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stagebook.deploy.archive import ANSWERS
from stagebook.display.words import count, names
from stagebook.errors import InputError
from stagebook.files import content_digest, file_digest, read_json, value_digest
from stagebook.language import tr
from stagebook.params.loading import load_params
from stagebook.project import Project, stage_folders
from stagebook.runner.job import Folders, Job
from stagebook.storage.objects import ABOUT
from stagebook.study import artifacts
from stagebook.study.changes import value_at
from stagebook.study.earlier import MANIFEST, noted, own_modules

PRIVACY_SETTINGS = ("columns.private", "columns.public", "report")


def results_digest(run: Path, manifest: dict[str, Any]) -> str:
    """Equal for runs that fitted the same model to the same data. With no model, the summary's figures stand in."""
    model = run / "model.skops"
    if model.exists():
        found: list[Any] = [content_digest(model) or file_digest(model), _behaviour(model)]
    else:
        found = sorted(_figures(read_json(run / "summary.json")))
    return value_digest([manifest["data"]["sha256"], manifest["test_rows"]["digest"], found])


def place_in_history(job: Job, run: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest's entries. A run with the present one's results takes over its number and its date."""
    runs, results = job.folders.runs, results_digest(run, manifest)
    present, keep = runs.present_number(), job.params.history.keep
    if present and (results == _results_of(runs.present) or _only_hides_otherwise(runs.present, run, manifest)):
        number, date = present, noted(runs.present, "delivered") or noted(runs.present, "finished")
    else:
        number, date = max(present or 0, runs.last_given()) + 1, None
    if not job.params_file and "history" not in job.params.chosen():  # `report --data` has not read the study's file
        keep = max(keep, noted(runs.present, "keep") or 0)
    return {"number": number, "delivered": date or manifest["finished"], "results": results, "keep": keep}


def predecessor(folders: Folders, manifest: dict[str, Any]) -> Folders | None:
    """The run that the one with this `manifest` follows, as `NAME@2`. None if there is none, or it is not kept."""
    earlier = [folders.numbered(number) for number in folders.runs.numbers() if number < manifest["number"]]
    return next((run for run in reversed(earlier) if read_json(run.manifest)), None)


def why_unpublishable(folders: Folders) -> str:
    """Why nothing may be published from an earlier run, or empty text. A figure cannot be made to hide more."""
    if not folders.is_earlier:
        return ""
    then, now = folders.run, folders.runs.folder(folders.runs.numbers()[-1])
    hidden = _private_columns(now) - _private_columns(then)
    had = _columns(then)
    if had and had <= _columns(now):  # none was renamed, so it cannot show those that came later
        hidden -= _columns(now) - had
    if hidden := hidden | (_declared_private(folders.project, now, had) - _private_columns(then)):
        return tr(
            "{name} may show values of {hidden}, which the study now hides.",
            name=folders.name,
            hidden=names(sorted(hidden)),
        )
    if headers := (_private_columns(now, "headers") - _private_columns(then, "headers")) & had:
        return tr(
            "{name} shows {headers} that the study now hides.", name=folders.name, headers=count(len(headers), "header")
        )
    if _shows_rows(then) and not _shows_rows(now):
        return tr("{name} was made with report.show_rows, which the study no longer has.", name=folders.name)
    return ""


def check_publishable(folders: Folders) -> None:
    if reason := why_unpublishable(folders):
        place = folders.project.relative(folders.site / "index.html")
        raise InputError(
            tr(
                "Nothing was published. {reason} Its own report, which is private, is {place}.",
                reason=reason,
                place=place,
            )
        )


def _private_columns(run: Path, part: str = "reasons") -> set[str]:
    listed = (read_json(folder / f"{artifacts.PRIVATE_COLUMNS}.json") or {} for folder in stage_folders(run))
    return {name for one in listed for name in one.get(part, {})}


def _declared_private(project: Project, run: Path, columns: set[str]) -> set[str]:
    """Those of `columns` that the run's parameter file hides today, whether or not it has been run since."""
    file = noted(run, "params_file")
    try:
        declared = load_params(project.params_file(file)).columns.private if file else []
    except InputError:
        return set()
    return {name for name in columns if name.casefold() in map(str.casefold, declared)}


def _columns(run: Path) -> set[str]:
    """Those of the table as it was read."""
    file = artifacts.find("reading", stage_folders(run)[::-1])
    return {column["name"] for column in ((file and read_json(file)) or {}).get("columns", [])}


def _shows_rows(run: Path) -> bool:
    return bool((noted(run, "params") or {}).get("report", {}).get("show_rows"))


def _results_of(run: Path) -> str | None:
    manifest = read_json(run / MANIFEST)
    return noted(run, "results") or (results_digest(run, manifest) if manifest else None)


def _only_hides_otherwise(present: Path, run: Path, manifest: dict[str, Any]) -> bool:
    """Hiding a column takes figures out of the summary, and may set a flag in the model, but makes no other run."""
    last = read_json(present / MANIFEST)
    if not last or _privacy(last) == _privacy(manifest):
        return False
    return _inputs(present, last) == _inputs(run, manifest)


def _privacy(manifest: dict[str, Any]) -> list[Any]:
    return [value_at(manifest["params"], key) for key in PRIVACY_SETTINGS]


def _inputs(run: Path, manifest: dict[str, Any]) -> list[Any]:
    """Besides privacy. The model's stored answers stand for whatever else it may have depended on."""
    ignored = {*PRIVACY_SETTINGS, "objective", "history", "compute"}
    params = {key: value for key, value in manifest["params"].items() if key not in ignored}
    params["columns"] = {key: value for key, value in params["columns"].items() if f"columns.{key}" not in ignored}
    notebooks = [about["notebook"] for about in manifest["stages"].values()]
    return [manifest["data"]["sha256"], params, notebooks, own_modules(run), _behaviour(run / "model.skops")]


def _behaviour(model: Path) -> Any:
    """How a model reads rows, and its stored answers. Its summary of the training rows would hold aliases."""
    try:
        with zipfile.ZipFile(model) as archive:
            about, answers = (json.loads(archive.read(name)) for name in (ABOUT, ANSWERS))
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):  # none, an earlier format, or something else
        return content_digest(model)
    return [answers, *(about.get(key) for key in ("reading", "features", "ids"))]


def _figures(value: Any) -> Iterator[float]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _figures(item)
    elif isinstance(value, int | float):
        yield value
