"""Which files a study's table was read from, and how they differ now."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from stagebook.display.words import listing
from stagebook.errors import InputError
from stagebook.files import file_digest
from stagebook.language import tr, trn
from stagebook.params.listing import digest_of, local_files, would_list
from stagebook.params.secrets import VARIABLE
from stagebook.params.source import Source
from stagebook.project import Project

Digest = Callable[[Path], str | None]
Files = Mapping[str, str | None]


def data_files(project: Project, data: Source, test_file: str | None) -> dict[str, str | None]:
    """The digest of each, by its path from the project's root. A path that a variable gives is not to be stored."""
    return {name: file_digest(project.root / name) for names in _names(project, data, test_file) for name in names}


def changed_files(project: Project, before: Files, digest: Digest, data: Source, test_file: str | None) -> list[str]:
    """Those of `before` that changed or went, and the data's new ones, in words."""
    now = {name: digest(project.root / name) for name in before}
    differ = [name for name in before if now[name] != before[name]]
    read = (names for names in _names(project, data, test_file) if not before.keys().isdisjoint(names))
    found = []
    if new := [name for names in read for name in names if name not in before]:
        found.append(trn("{files} is new", "{files} are new", len(new), files=listing(new, 3)))
    if gone := [name for name in differ if now[name] is None]:
        found.append(trn("{files} was removed", "{files} were removed", len(gone), files=listing(gone, 3)))
    if changed := [name for name in differ if now[name] is not None]:
        found.append(tr("{name} changed", name=listing(changed, 3)))
    return found


def changed_data(
    project: Project, data: Source, test_file: str | None, made_from: str, before: Files, digest: Digest
) -> list[str]:
    """For a draft, by the files only: to ask a database or a web address again at each read would cost too much."""
    try:
        if not made_from or not any(map(Path.exists, local_files(data, project.root))):
            return []
    except InputError:  # a project may be passed on with its results and without its data
        return []
    sources = [data, *([Source.of(test_file)] if test_file else [])]
    before = {
        name: was
        for name, was in before.items()
        if any(would_list(one, project.root, project.root / name) for one in sources)
    }
    is_same = digest_of(data, project.root, digest) in (None, made_from)
    return changed_files(project, before, digest, data, test_file) or (
        [] if is_same else [tr("{name} changed", name=data.label())]
    )


def _names(project: Project, data: Source, test_file: str | None) -> Iterator[list[str]]:
    for source in (*data.walk(), *([Source.of(test_file)] if test_file else [])):
        if source.path and not VARIABLE.search(source.path):
            yield [project.relative(file) for file in local_files(source, project.root)]
