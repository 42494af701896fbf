"""Puts a finished run and its report in the place of the last ones, whole or not at all.

Both are built beside their places. A journal then names the run, each folder is exchanged with its predecessor in one
step, and the journal is removed. Whoever finds a journal, after a kill, finishes what it began. The pages that
were made from the study's runs go first, and exports are then made again. The outgoing run enters the history before it
leaves its place, and the oldest is pruned last.
"""

import ctypes
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from stagebook.errors import InputError
from stagebook.files import file_digest, read_json, write_json
from stagebook.language import N_, sentences, tr
from stagebook.runner import derived, keeping
from stagebook.runner.file_lists import keep_users_files, published_files, write_list
from stagebook.runner.history import why_unpublishable
from stagebook.runner.job import Folders
from stagebook.site.export import export_site, origin_of
from stagebook.study.earlier import FILE_LIST, MANIFEST

AT_FDCWD = -100
RENAME_EXCHANGE = 2
"""From Linux's headers. macOS's RENAME_SWAP has the same value."""
IN_USE = N_("{file} still shows an earlier run, because it could not be replaced. Close it, and export again.")


@contextmanager
def lock_study(folders: Folders) -> Iterator[None]:
    """The sole right to change a study's folders. It ends with the process, however that ends."""
    folders.lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folders.lock).acquire(timeout=0.2)
    except Timeout:
        raise InputError(
            tr(
                'The study "{study}" is already running. Wait for it to end, or give this one another name.',
                study=folders.study,
            )
        ) from None
    with lock:
        _complete(folders)
        yield


def finish_pending(folders: Folders) -> None:
    """For those who only read: finish a hand-over that was cut short, or wait for one that is going on."""
    if folders.journal.exists():
        with FileLock(folders.lock):
            _complete(folders)


def present_runs(studies: Iterable[Folders]) -> dict[Folders, str | None]:
    """Which run each study has now, for `still_current`."""
    found: dict[Folders, str | None] = {}
    for study in studies:
        finish_pending(study)
        found |= {one: _token(one.run) for one in (study, study.present)}  # the present one says what is private
    return found


@contextmanager
def still_current(runs: Mapping[Folders, str | None]) -> Iterator[None]:
    """The right to publish a page that was made from these runs, unless one has been replaced meanwhile."""
    with ExitStack() as stack:
        for study, token in runs.items():
            stack.enter_context(_reports_lock(study))
            if _token(study.run) != token or study.journal.exists():
                raise InputError(
                    tr('The study "{study}" was rerun meanwhile. Give the command again.', study=study.study)
                )
        yield


def hand_over(folders: Folders, made_from: Mapping[Folders, str | None] | None = None) -> list[str]:
    """What became of the last run and of the pages that were made from it, in sentences."""
    try:
        with still_current(made_from or {}):
            _begin(folders)
            return _complete(folders)
    except InputError:
        shutil.rmtree(folders.next_site, ignore_errors=True)
        raise


def _begin(folders: Folders) -> None:
    token, manifest = uuid.uuid4().hex, read_json(folders.next_run / MANIFEST) or {}
    notes = {key: manifest[key] for key in ("number", "results") if key in manifest}
    write_list(folders.next_run, run=token, **notes)
    keep_users_files(folders.run, folders.next_run)
    write_list(folders.next_site, number=manifest.get("number"))
    keep_users_files(folders.site, folders.next_site)
    journal = {"run": token, "site": file_digest(folders.next_site / FILE_LIST)}
    write_json(folders.journal, journal | keeping.prepare(folders, manifest))


def check_export_place(folders: Folders, file: Path) -> None:
    """Refuse a place that a page of any study has or will have, by whatever link or letter case it is reached."""
    reports = folders.project.reports
    sites = [listed.parent for listed in reports.glob(f"*/{FILE_LIST}")]
    kept_lists = [folder / FILE_LIST for folder in file.resolve().parents if folder.parent.suffix == ".history"]
    pages = [reports / "index.html", *(site / name for site in sites for name in published_files(site))]
    pages += [page for page in reports.glob("*.vs.*.html") if origin_of(page)[0] == "comparison"]
    pages += [listed.parent / name for listed in kept_lists for name in published_files(listed.parent)]
    place = str(file.resolve()).casefold()
    for page in pages:
        if place == str(page.resolve()).casefold() or (file.exists() and page.exists() and file.samefile(page)):
            raise InputError(
                tr(
                    "--out would replace {file}, which is a page of the site. Give another name, such as "
                    "reports/{name}.html.",
                    file=folders.project.relative(page),
                    name=folders.name,
                )
            )


def _complete(folders: Folders) -> list[str]:
    journal = read_json(folders.journal)
    if journal is None:
        return []
    from stagebook.site.index import write_index

    folders = folders.present
    with _reports_lock(folders):
        is_site_due = file_digest(folders.next_site / FILE_LIST) == journal["site"]
        said = _retire_derived(folders, journal) if is_site_due else []
        outgoing = keeping.staging(folders)
        if _token(folders.next_run) == journal["run"]:
            if (outgoing / FILE_LIST).exists():
                _swap(outgoing, folders.runs.home / str(journal["replaces"]))
            _swap(folders.next_run, folders.run)
        if is_site_due:
            _swap(folders.next_site, folders.site)
        for new in (folders.next_run, folders.next_site, outgoing):
            for folder in (new, _aside(new)):
                (folder / FILE_LIST).unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)
        said = keeping.finish(folders, journal) + said
        for name in journal.get("exports", []):
            if not (folders.project.root / name).exists():
                said.append(
                    _export_again(Folders(folders.project, journal.get("of", {}).get(name, folders.name)), name)
                )
        write_index(folders.project.reports)
        folders.journal.unlink()
    return said


def _export_again(run: Folders, name: str) -> str:
    if run.number and not (run.site / "index.html").exists():
        return tr("Removed {name}, because {run} is no longer kept.", name=name, run=run.name)
    if reason := why_unpublishable(run):
        return tr("Removed {name}. {reason}", name=name, reason=reason)
    remark = export_site(run.site, run.project.root / name, None, run.name)
    if run.number:
        return sentences(tr("Made {name} again, from the report of {run}.", name=name, run=run.name), remark)
    return sentences(tr("Made {name} again, from the new report.", name=name), remark)


def _retire_derived(folders: Folders, journal: dict[str, Any]) -> list[str]:
    """The journal learns of the exports before they go, so that they are made again after a kill too."""
    relative, pages, said = folders.project.relative, derived.single_pages(folders), []
    exports = [file for file, kind in pages.items() if kind == "export" and not file.name.startswith(".")]
    journal["exports"] = sorted({*journal.get("exports", []), *map(relative, exports)})
    journal["of"] = journal.get("of", {}) | {relative(file): origin_of(file)[1][0] for file in exports}
    write_json(folders.journal, journal)
    for file, kind in pages.items():
        try:
            kept = derived.retire(folders, file)
        except PermissionError:  # on Windows, while Word has it open
            said.append(tr(IN_USE, file=relative(file)))
            continue
        if kept:
            said.append(
                tr("Moved {file}, which showed an earlier run, to {kept}.", file=relative(file), kept=relative(kept))
            )
        elif kind == "comparison":
            said.append(
                tr("Removed {file}, which showed an earlier run. `compare` makes it again.", file=relative(file))
            )
    for kind, removed in derived.REMOVED.items():
        for page in derived.side_pages(folders, kind):
            shutil.rmtree(page.next_site, ignore_errors=True)
            if names := published_files(page.site):
                for name in [*names, FILE_LIST]:
                    (page.site / name).unlink(missing_ok=True)
                with suppress(OSError):  # it holds files of the user's
                    page.site.rmdir()
                said.append(tr(removed, place=relative(page.site)))
    return said


def _reports_lock(folders: Folders) -> FileLock:
    """The sole right to change what lies under `reports/`. Its holder may take it again."""
    return FileLock(folders.lock.with_name(".index"), is_singleton=True)


def _token(run: Path) -> str | None:
    return (read_json(run / FILE_LIST) or {}).get("run")


def _swap(new: Path, live: Path) -> None:
    if live.exists():
        if _exchange(new, live):
            return
        live.rename(_aside(new))
    new.rename(live)


def _exchange(one: Path, other: Path) -> bool:
    """Exchange two folders in one step, where the system can: on Linux and macOS."""
    system = ctypes.CDLL(None) if os.name == "posix" else None
    first, second = os.fsencode(one), os.fsencode(other)
    if renameat2 := getattr(system, "renameat2", None):
        return renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0
    if renamex := getattr(system, "renamex_np", None):
        return renamex(first, second, RENAME_EXCHANGE) == 0
    return False


def _aside(new: Path) -> Path:
    return new.with_suffix(".old")
