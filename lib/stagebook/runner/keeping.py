"""The hand-over's work on earlier runs: link the outgoing one into the history, and prune the oldest."""

import filecmp
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from stagebook.display.words import listing
from stagebook.files import file_digest, read_json, write_json, write_text
from stagebook.language import tr
from stagebook.runner.file_lists import files_in, keep_users_files, published_files
from stagebook.runner.job import KEPT_SITE, Folders
from stagebook.runner.records import link_or_copy
from stagebook.study.earlier import FILE_LIST, MANIFEST

HOME_PAGE = f'<!DOCTYPE html>\n<meta http-equiv="refresh" content="0; url={KEPT_SITE}/index.html">\n'
"""Every page links to the list of studies, one folder up. In a kept run, that leads to its own front page."""


def staging(folders: Folders) -> Path:
    return folders.runs.home / ".next"


def prepare(folders: Folders, manifest: dict[str, Any]) -> dict[str, Any]:
    """The journal's entries for the run with this `manifest`. The outgoing run is made ready in `staging`."""
    if "number" not in manifest:  # a monitor's page
        return {}
    runs, number = folders.runs, manifest["number"]
    present, kept = runs.present_number(), runs.kept()
    earlier = [one for one in runs.numbers() if one != number]
    pruned = earlier[: max(0, len(earlier) - manifest["keep"])]
    shutil.rmtree(staging(folders), ignore_errors=True)
    if present in earlier and present not in (*kept, *pruned):
        _stage(folders, runs.home / str(kept[-1]) if kept else None)
        keep_users_files(runs.home / str(present), staging(folders))
    return {"number": number, "replaces": present, "pruned": pruned, "keep": manifest["keep"]}


def finish(folders: Folders, journal: dict[str, Any]) -> list[str]:
    """Once the new run is in its place. It may be repeated after a kill. Says what became of the runs."""
    if "number" not in journal:
        return []
    runs, number, last, pruned = folders.runs, journal["number"], journal["replaces"], journal["pruned"]
    write_json(runs.counter, runs.last_given())
    name = folders.numbered(number).name
    if last == number:
        said = [
            tr(
                "This is still run {number} ({name}), because the data and the model are the same.",
                number=number,
                name=name,
            )
        ]
    elif last is None or last in pruned:
        said = [tr("This is run {number} ({name}).", number=number, name=name)]
    else:
        said = [
            tr(
                "This is run {number} ({name}). The last one is kept as {last}.",
                number=number,
                name=name,
                last=folders.numbered(last).name,
            )
        ]
    if pruned:
        gone = listing(folders.numbered(one).name for one in pruned)
        said.append(tr("Removed {gone}, because history.keep is {keep}.", gone=gone, keep=journal["keep"]))
    for folder in (runs.home / str(one) for one in pruned):
        if not _prune(folder):
            said.append(
                tr("Left the files that you added or changed in {file}.", file=folders.project.relative(folder))
            )
    return said


def _stage(folders: Folders, last_kept: Path | None) -> None:
    """A file that is the same in the last kept run is stored once. The user's files stay with the present run."""
    new, files = staging(folders), {}
    for live, inside in ((folders.run, ""), (folders.site, f"{KEPT_SITE}/")):
        listed = published_files(live) or dict.fromkeys(files_in(live))
        for name in [*listed, *([FILE_LIST] if inside else [])]:
            if not (source := live / name).is_file():
                continue
            twin = last_kept and last_kept / f"{inside}{name}"
            is_same = twin and twin.is_file() and filecmp.cmp(source, twin, shallow=False)
            link_or_copy(twin if twin and is_same else source, new / f"{inside}{name}")
            files[f"{inside}{name}"] = listed.get(name) or file_digest(source)
    if "index.html" not in files:
        write_text(new / "index.html", HOME_PAGE)
        files["index.html"] = file_digest(new / "index.html")
    write_json(new / FILE_LIST, (read_json(folders.run / FILE_LIST) or {}) | {"files": files})


def _prune(folder: Path) -> bool:
    """Remove the files that are as the runner wrote them. True if nothing else was there."""
    (folder / MANIFEST).unlink(missing_ok=True)  # first, so that no command takes the rest for a whole run
    for name, digest in published_files(folder).items():
        if file_digest(folder / name) == digest:
            (folder / name).unlink(missing_ok=True)
    (folder / FILE_LIST).unlink(missing_ok=True)
    for path in sorted([folder, *folder.rglob("*")], reverse=True):
        with suppress(OSError):  # a file of the user's, or a folder that holds one
            path.rmdir()
    return not folder.exists()
