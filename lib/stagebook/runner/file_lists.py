"""The list in each run and site of the files that the runner put there. Any other file is the user's."""

from pathlib import Path
from typing import Any

from stagebook.files import SCRATCH, file_digest, read_json, write_json
from stagebook.runner.records import link_or_copy
from stagebook.study.earlier import FILE_LIST


def write_list(folder: Path, **notes: Any) -> None:
    write_json(folder / FILE_LIST, {"files": {name: file_digest(folder / name) for name in files_in(folder)}, **notes})


def published_files(folder: Path) -> dict[str, str | None]:
    """The files that the runner put in a folder, with their digests."""
    return (read_json(folder / FILE_LIST) or {}).get("files", {})


def keep_users_files(live: Path, new: Path) -> None:
    """Whatever the runner did not write moves along to the new folder."""
    ours = published_files(live)
    for name in files_in(live):
        if name not in ours and not SCRATCH.search(name) and not (new / name).exists():
            link_or_copy(live / name, new / name)


def files_in(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files if path != folder / FILE_LIST)
