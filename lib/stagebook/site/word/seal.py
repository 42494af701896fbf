"""A Word export says which study it shows, until somebody changes it.

It does so in the archive's comment, which a word processor drops when it saves.
"""

import zipfile
from pathlib import Path

from stagebook.files import value_digest


def seal(file: Path, name: str, study: str) -> None:
    """`name` is the one that the file will have."""
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = f"{_digest(archive, name)} {study}".encode()


def study_of(file: Path) -> str:
    """Empty for any file that is not as it was sealed."""
    try:
        with zipfile.ZipFile(file) as archive:
            digest, _, study = archive.comment.decode(errors="replace").partition(" ")
            return study if digest == _digest(archive, file.name) else ""
    except (zipfile.BadZipFile, OSError):
        return ""


def _digest(archive: zipfile.ZipFile, name: str) -> str:
    return value_digest([name, [(member.filename, member.CRC) for member in archive.infolist()]])
