"""The files behind a source: those of a folder, a pattern or a list. Studies, staleness and new rows all ask here."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from stagebook.display.words import listing
from stagebook.errors import InputError, suggest
from stagebook.files import file_digest, value_digest
from stagebook.language import ENGLISH, N_, sentences, speaking, tr
from stagebook.params.lakes import DELTA, delta_files, lake_around, lake_at, refuse_lake
from stagebook.params.source import Source
from stagebook.project import Project

WILDCARD = re.compile(r"[*?]|\[.+\]")
LITTER = re.compile(r"\..*|~\$.*|__MACOSX|__pycache__|thumbs\.db|desktop\.ini|Icon\r|_SUCCESS", re.IGNORECASE)
"""What systems and programs leave in a folder by themselves."""
OF_A_PROGRAM = N_("hidden, or a program's own")
NO_TABLE = re.compile(
    r"(read_?me|licen[cs]e)(\..*)?|.*~|.*\.(md|rst|pdf|docx?|odt|rtf|pptx?|png|jpe?g|gif|svg|webp|py|r|ipynb|sql|sh|bat"
    r"|ya?ml|toml|ini|cfg|lock|log|crc|md5|sha\d+|skops|pkl|lnk|bak|tmp|part|crdownload)",
    re.IGNORECASE,
)
TABLE = re.compile(r".*\.(csv|tsv|xls[xmb]?|ods|parquet|parq|pq|jsonl|ndjson|gz|bz2|xz|zip)", re.IGNORECASE)
"""A file with any other name, such as notes.txt, is a table only if it names some of the columns."""
MAY_BE_TABLE = re.compile(rf"{TABLE.pattern}|_.*\.txt", re.IGNORECASE)
"""So is one such as _2024.csv or licence.csv, whose name would otherwise have it passed over."""
PREDICTIONS = "_predictions.json"
"""Lists the files of a folder of predictions. Readers of Parquet folders pass over a name like this."""
HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"
UNFINISHED = "_temporary"
FINISHED = "_SUCCESS"
"""Spark and Hadoop write into the first, and leave the second when every file is in place."""
MOST_ENTRIES = 500_000
"""Files and folders that are looked at: a time budget, which stops a search of a whole disk."""
NO_FILE = N_('{where}: data is "{label}", but there is no such file. Paths start from the project\'s root.{advice}')
NOT_AMONG_FILES = N_(
    '{where}: data names "{label}", but there is no such file. Paths start from the project\'s root.{advice}'
)


@dataclass(frozen=True)
class Member:
    """One file, address or query among several."""

    source: Source
    name: str
    """Its path inside the folder, or its label in a list."""
    label: str
    file: Path | None = None
    constants: dict[str, str] = field(default_factory=dict)
    """The columns that its path holds in place of its rows, as in `region=north/part-0.parquet`."""
    may_be_note: bool = False
    """Whether it was only found in a folder, under a name that tables and notes both have."""


@dataclass
class Listing:
    members: list[Member] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    """Each file or folder with the reason. It may change while the table does not, so no page shows it."""

    def lines(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.passed_over.items():
            by_reason.setdefault(reason, []).append(name)
        return [
            tr("Passed over ({reason}): {names}.", reason=tr(reason), names=listing(names, 8))
            for reason, names in by_reason.items()
        ]


def is_stacked(source: Source, root: Path) -> bool:
    """Whether it is a list, a folder, or a pattern of files or of sheets."""
    return bool(source.stack) or source.stacks_sheets or _is_search(source, root)


def _is_search(source: Source, root: Path) -> bool:
    """What exists under the very name is no pattern."""
    path = source.file(root)
    return path is not None and (path.is_dir() or (not path.exists() and bool(_split(path)[1])))


def list_files(source: Source, root: Path) -> Listing:
    """In the order of a list, and within a folder by name, with part-2 before part-10. No file comes twice."""
    found = Listing()
    seen, uses = set(), Counter[str]()
    for part in source.walk():
        for member in () if part.parts else _members(part, root, found.passed_over, in_list=part is not source):
            place = member.file.resolve() if member.file else member.source.address
            key = place, member.source.sheet, member.source.table, member.source.query
            if key in seen and not source.tables:
                found.passed_over[member.label] = N_("named a second time")
            else:
                uses[member.name] += 1  # files outside the project go by their last names, which may be equal
                name = member.name if uses[member.name] == 1 else f"{member.name} ({uses[member.name]})"
                found.members.append(replace(member, name=name))
            seen.add(key)
    return found


def local_files(source: Source, root: Path) -> list[Path]:
    return [member.file for member in list_files(source, root).members if member.file]


def check_present(source: Source, root: Path, where: str) -> None:
    """Refuse a path that leads to no file. `where` names the parameter file."""
    try:
        members = list_files(source, root).members
    except InputError as error:
        raise InputError(tr("{subject}: {said}", subject=where, said=error)) from None
    for member in members:
        if member.file and not member.file.exists():
            neighbours = sorted(path.name for path in member.file.parent.glob("[!.]*"))[:2000]
            said, advice = NO_FILE if len(members) == 1 else NOT_AMONG_FILES, suggest(member.file.name, neighbours)
            raise InputError(tr(said, where=where, label=member.label, advice=advice))


def joined_digest(parts: Iterable[tuple[str, str | None]]) -> str:
    """Of a source with several files or tables, from the name and the digest of each."""
    return value_digest(list(parts))


def digest_of(
    source: Source,
    root: Path,
    of_file: Callable[[Path], str | None] = file_digest,
    of_remote: Callable[[Source], str | None] = lambda _: None,
) -> str | None:
    """What `Table.digest` would be now. None if a file is missing, or a part is remote and there is no `of_remote`."""
    if source.tables:
        parts = [(name, digest_of(part, root, of_file, of_remote)) for name, part in source.named_parts.items()]
    elif is_stacked(source, root):
        members = list_files(source, root).members
        parts = [(one.name, of_file(one.file) if one.file else of_remote(one.source)) for one in members]
    else:
        return of_file(file) if (file := source.file(root)) else of_remote(source)
    return joined_digest(parts) if all(digest for _, digest in parts) else None


def would_list(source: Source, root: Path, file: Path) -> bool:
    """Whether a file that is written there would be among the source's."""
    file = file.resolve()
    for path in filter(None, (part.file(root) for part in source.walk())):
        base, pattern = (path, ()) if path.exists() else _split(path)
        if file.is_relative_to(base := base.resolve()):
            inside = file.relative_to(base).parts
            if not pattern or _matches(inside, pattern):
                return True
    return False


def _members(source: Source, root: Path, passed_over: dict[str, str], *, in_list: bool) -> list[Member]:
    path, label = source.file(root), source.label()
    if path is None or not _is_search(source, root):
        with speaking(ENGLISH):  # the name enters the table's digest
            return [Member(source, source.label(), label, path)]
    base, pattern = (path, ()) if path.is_dir() else _split(path)
    search = _Search(base, root, label)
    files = search.matching(pattern) if pattern else search.folder()
    shown = PurePosixPath(*PurePosixPath(label).parts[: -len(pattern) or None])
    passed_over |= {str(shown / name): reason for name, reason in sorted(search.passed_over.items())}
    if not files:
        problem = (
            N_("{label} matches no file. Paths start from the project's root.")
            if pattern
            else N_("{label} is a folder with no table.")
        )
        raise InputError(sentences(tr(problem, label=label), *Listing([], passed_over).lines()))
    is_named = bool(pattern) and not WILDCARD.search(PurePosixPath(pattern[-1]).suffix or "*")
    start = base.relative_to(root) if base.is_relative_to(root) else base
    members = []
    for name in sorted(files, key=_natural):
        own = source.model_copy(update={"path": str(start / name), "sample": None})
        is_odd = _why_not_file(PurePosixPath(name).name, pattern[-1] if pattern else "")
        may_be_note = bool(is_odd) or not (is_named or TABLE.fullmatch(name))
        label = str(shown / name)
        members.append(Member(own, label if in_list else name, label, base / name, files[name], may_be_note))
    return members


def _split(path: Path) -> tuple[Path, tuple[str, ...]]:
    """The folder that a pattern starts from, and the rest. With no wildcard, there is no rest."""
    for at, part in enumerate(path.parts):
        if WILDCARD.search(part) and not Path(*path.parts[: at + 1]).exists():
            return Path(*path.parts[:at]), path.parts[at:]
    return path, ()


def _matches(parts: tuple[str, ...], pattern: tuple[str, ...], *, so_far: bool = False) -> bool:
    """In any letter case. `so_far` asks whether something inside this folder could match."""
    if not parts or not pattern:
        return not parts and (bool(pattern) if so_far else not pattern)
    if pattern[0] == "**":
        rests = [(parts, pattern[1:] or ("*",)), (parts[1:], pattern)]
        return any(_matches(*rest, so_far=so_far) for rest in rests)
    is_match = parts[0] == pattern[0] or fnmatchcase(parts[0].casefold(), pattern[0].casefold())
    return is_match and _matches(parts[1:], pattern[1:], so_far=so_far)


class _Search:
    """Finds the files under `base`, by their paths from there, each with the values that all its rows share."""

    def __init__(self, base: Path, root: Path, label: str) -> None:
        self.base, self.label = base, label
        self.passed_over: dict[str, str] = {}
        homes = {root.resolve(), Project.around(root, "tasks.py", "params").root}
        self._own = {home / name for home in homes for name in ("runs", "reports", "params", "notebooks")}
        self._entries = 0

    def folder(self) -> dict[str, dict[str, str]]:
        if not (lake := lake_around(self.base)):
            return self.matching(("**",))
        name, top = lake
        if name != DELTA:
            raise refuse_lake(self.label, name)
        inside = self.base.resolve().relative_to(top)
        live = {file: values for file, values in delta_files(top, self.label).items() if file.is_relative_to(inside)}
        if not live:
            raise InputError(tr("{label} has 0 rows.", label=self.label))
        return {file.relative_to(inside).as_posix(): values for file, values in live.items()}

    def matching(self, pattern: tuple[str, ...]) -> dict[str, dict[str, str]]:
        """A pattern that matches only folders, such as `sales/year=202*`, stands for what is in them."""
        if not self.base.is_dir():
            return {}
        if lake := lake_around(self.base):
            raise refuse_lake(self.label, lake[0])
        found = list(self._walk((), pattern, {self.base.resolve()}))
        if not found and pattern[-1] != "**":
            self.passed_over.clear()
            found = list(self._walk((), (*pattern, "**"), {self.base.resolve()})) or found
        return {"/".join(parts): _constants(parts[:-1]) for parts in found}

    def _walk(self, inside: tuple[str, ...], pattern: tuple[str, ...], above: set[Path]) -> Iterator[tuple[str, ...]]:
        folder = self.base.joinpath(*inside)
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError as error:
            raise InputError(
                tr(
                    "{label}: the folder {folder} cannot be opened: {cause}.",
                    label=self.label,
                    folder=folder.name,
                    cause=error.strerror,
                )
            ) from None
        self._check(entries)
        for name, entry in entries.items():
            parts = (*inside, name)
            is_match = _matches(parts, pattern)
            if not (is_match or (entry.is_dir() and _matches(parts, pattern, so_far=True))):
                continue
            place = (folder / name).resolve() if entry.is_dir() else None
            if place in above or place in self._own:
                continue
            if LITTER.fullmatch(name):
                self.passed_over["/".join(parts)] = OF_A_PROGRAM
            elif not place and MAY_BE_TABLE.fullmatch(name):
                yield parts
            elif reason := self._why_not_folder(place, parts, pattern) if place else _why_not_file(name, pattern[-1]):
                self.passed_over["/".join(parts)] = reason
            elif place:
                yield from self._walk(parts, pattern, above | {place})
            else:
                yield parts

    def _check(self, entries: dict[str, os.DirEntry[str]]) -> None:
        self._entries += len(entries)
        if self._entries > MOST_ENTRIES:
            raise InputError(
                tr(
                    "{label} holds over {most_entries:,} files. Name the folder that holds the tables.",
                    label=self.label,
                    most_entries=MOST_ENTRIES,
                )
            )
        if UNFINISHED in entries and FINISHED not in entries and _holds_files(entries[UNFINISHED].path):
            raise InputError(
                tr(
                    "{label} holds a folder {folder}, so the job that writes it is still running or has failed, "
                    "and some rows are missing. Let it finish, or run it again.",
                    label=self.label,
                    folder=UNFINISHED,
                )
            )

    def _why_not_folder(self, place: Path, parts: tuple[str, ...], pattern: tuple[str, ...]) -> str | None:
        if (place / PREDICTIONS).exists():
            return N_("earlier predictions")
        if (parts[-1].startswith("_") and "=" not in parts[-1]) or (place / "pyvenv.cfg").exists():
            return OF_A_PROGRAM
        if not _matches(parts, pattern, so_far=True):
            return N_("a subfolder, which ** would search")
        if lake := lake_at(place):
            raise refuse_lake(self.label, lake)
        return None


def _why_not_file(name: str, pattern: str) -> str | None:
    """A pattern such as `*.log` or `_*.csv` asks for what is otherwise passed over."""
    if NO_TABLE.fullmatch(name) and not NO_TABLE.fullmatch(pattern):
        return N_("not a table")
    return OF_A_PROGRAM if name.startswith("_") and not pattern.startswith("_") else None


def _holds_files(folder: str) -> bool:
    return any(files for _, _, files in os.walk(folder))


def _constants(folders: tuple[str, ...]) -> dict[str, str]:
    pairs = (part.split("=", 1) for part in folders if "=" in part)
    return {unquote(key): "" if value == HIVE_GAP else unquote(value) for key, value in pairs}


def _natural(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), name.casefold()), name
