"""The bytes of a file or a web address: opened, hashed and unpacked."""

import bz2
import gzip
import lzma
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from stagebook.errors import InputError, suggest
from stagebook.language import N_, tr
from stagebook.params.secrets import VARIABLE
from stagebook.table.intake import BLOCK, Intake

PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh9": bz2, b"\xfd7zXZ": lzma}
WORKBOOK_PARTS = {"[content_types].xml", "mimetype"}
LITTER = re.compile(r"(^|/)(__MACOSX/|(\.|readme|licen[cs]e|thumbs\.db|desktop\.ini)[^/]*$|$)", re.IGNORECASE)
"""In an archive: folders, what a system adds by itself, and the papers that come with a table."""
ENCRYPTED = 1
"""The bit of a zip member's flags."""


@contextmanager
def open_bytes(intake: Intake) -> Iterator[IO[bytes]]:
    """The source's bytes as they are stored, which are added to its digest."""
    path = intake.source.file(intake.root)
    with tempfile.TemporaryFile() if path is None else _open_file(path, intake) as file:
        if path is None:
            from stagebook.table.download import download

            download(file, intake)
            file.seek(0)
        while block := file.read(BLOCK):
            intake.content.update(block)
        file.seek(0)
        yield file


def _open_file(path: Path, intake: Intake) -> IO[bytes]:
    typed = intake.source.redacted().address
    try:
        file = path.open("rb")
    except (FileNotFoundError, NotADirectoryError):
        near = [] if VARIABLE.search(typed) else sorted(entry.name for entry in path.parent.glob("[!.]*.*"))
        raise InputError(tr("There is no file {typed}.{near}", typed=typed, near=suggest(path.name, near))) from None
    except OSError as error:
        raise InputError(tr("{typed} cannot be opened: {strerror}.", typed=typed, strerror=error.strerror)) from None
    if file.seekable():
        return file
    with file:  # a pipe
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def unpack(file: IO[bytes], intake: Intake) -> tuple[IO[bytes], float]:
    """A compressed file's content, or the file itself, and about how many bytes it holds. A workbook stays whole."""
    size = file.seek(0, 2)
    start = peek(file, 10)
    if start.startswith(b"PK\x03\x04"):
        try:
            archive = zipfile.ZipFile(file)
            if WORKBOOK_PARTS & set(map(str.lower, archive.namelist())):
                return file, sum(member.file_size for member in archive.infolist())
            return _only_member(archive, intake)
        except NotImplementedError as error:
            raise intake.refuse(
                N_(
                    "{source} is an archive packed by a method that cannot be read here, such as the Deflate64 that "
                    "Windows uses for large files. Unpack the table first."
                )
            ) from error
        except (ValueError, OSError) as error:  # a name or a position that cannot be
            raise zipfile.BadZipFile from error
    if start.startswith(b"BZh") and start[4:] == b"1AY&SY":  # bzip2, whatever its block size
        start = b"BZh9"
    for signature, packer in PACKERS.items():
        if start.startswith(signature):
            content = packer.open(file)
            unpacked = len(content.read(8 * BLOCK))
            return content, unpacked * size / file.tell()  # as if the rest were packed like its start
    return file, size


def _only_member(archive: zipfile.ZipFile, intake: Intake) -> tuple[IO[bytes], float]:
    members = [member for member in archive.infolist() if not LITTER.search(member.filename)]
    if len(members) != 1:
        raise intake.refuse(
            N_("{source} is an archive of {files:,} files. Unpack it, and name the one with the table."),
            files=len(members),
        )
    if members[0].flag_bits & ENCRYPTED:
        raise intake.refuse(N_("{source} is an archive with a password. Unpack the table first."))
    return archive.open(members[0]), members[0].file_size


def peek(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start
