"""Refuses an `--out` that would replace or join what a command reads."""

from pathlib import Path

from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.params.listing import local_files, would_list
from stagebook.params.source import Source


def check_outside(out: Path, source: Source, root: Path, what: str) -> None:
    """Refuse to write over any file of `source`, or where it would be read with them from then on."""
    for part in source.walk():
        check_apart(out, part.file(root), what)
    if out.exists():
        for file in local_files(source, root):
            check_apart(out, file, what)
    if would_list(source, root, out):
        raise InputError(
            tr("--out is {out}, which would be read as part of {what}. Give it another place.", out=out, what=tr(what))
        )


def check_apart(out: Path, given: Path | None, what: str) -> None:
    """Refuse to write over `given`, into it or around it, under any name or link."""
    if given is None or not given.exists():
        return
    around = [(given, out.resolve()), (out, given.resolve())]
    if any(_same(one, place) for one, other in around for place in (other, *other.parents)):
        if _same(out, given):
            raise InputError(tr("--out is {out}, which is {what}. Give it another place.", out=out, what=tr(what)))
        raise InputError(
            tr("--out is {out}, which lies in or holds {what}. Give it another place.", out=out, what=tr(what))
        )


def _same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)
