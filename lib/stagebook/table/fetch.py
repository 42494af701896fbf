"""The bytes of a file or a web address: opened, hashed and unpacked."""

import bz2
import gzip
import lzma
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import IO, Any

from stagebook.errors import InputError, suggest
from stagebook.params.source import VARIABLE, WEB
from stagebook.table.intake import Intake

BLOCK = 1 << 20
WAIT_SECONDS = 60
"""A judgement: a server may take this long to make an export, and a longer silence looks like a hang."""
MAX_DOWNLOAD = 20 * 10**9
"""A disk budget, so that an endless answer cannot fill the temporary folder."""
PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh9": bz2, b"\xfd7zXZ": lzma}
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


@contextmanager
def open_bytes(intake: Intake) -> Iterator[IO[bytes]]:
    """The source's bytes as they are stored, which are added to its digest."""
    path = intake.source.file(intake.root)
    with tempfile.TemporaryFile() if path is None else _open_file(path, intake) as file:
        if path is None:
            _download(file, intake)
            file.seek(0)
        while block := file.read(BLOCK):
            intake.content.update(block)
        file.seek(0)
        yield file


def _open_file(path: Path, intake: Intake) -> IO[bytes]:
    typed = intake.source.redacted().address
    if path.is_dir():
        raise InputError(f"{typed} is a folder. Name one file in it.")
    try:
        file = path.open("rb")
    except (FileNotFoundError, NotADirectoryError):
        near = [] if VARIABLE.search(typed) else sorted(entry.name for entry in path.parent.glob("[!.]*.*"))
        raise InputError(f"There is no file {typed}.{suggest(path.name, near)}") from None
    except OSError as error:
        raise InputError(f"{typed} cannot be opened: {error.strerror}.") from None
    if file.seekable():
        return file
    with file:  # a pipe
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def _download(file: IO[bytes], intake: Intake) -> None:
    import requests

    address = intake.source.expand(intake.source.address)
    if not WEB.match(address):
        raise intake.refuse("is not an address that starts with http:// or https://.")
    too_big = intake.refuse(
        f"is larger than {MAX_DOWNLOAD // 10**9} GB. Download it, and set data.path and data.sample."
    )
    try:
        with requests.get(address, stream=True, timeout=WAIT_SECONDS) as response:
            if not response.ok:
                status = _status_in_words(response.status_code)
                raise intake.refuse(f"answered {status}. Check the address and any token in it.")
            if (length := response.headers.get("Content-Length", "")).isdecimal() and int(length) > MAX_DOWNLOAD:
                raise too_big
            for block in response.iter_content(BLOCK):
                file.write(block)
                if file.tell() > MAX_DOWNLOAD:
                    raise too_big
    except (requests.RequestException, ValueError) as error:
        reasons = {
            requests.exceptions.SSLError: "its certificate is not trusted",
            requests.Timeout: f"it was silent for {WAIT_SECONDS} seconds",
            requests.ConnectionError: "the server did not answer",
            ValueError: "the address is not valid",
        }
        reason = next((text for sort, text in reasons.items() if isinstance(error, sort)), "the transfer broke off")
        raise intake.refuse(f"could not be fetched: {reason}.") from None


def _status_in_words(code: int) -> str:
    try:
        return f"{code} ({HTTPStatus(code).phrase})"
    except ValueError:
        return str(code)


def unpack(file: IO[bytes], intake: Intake) -> tuple[IO[bytes], float]:
    """A compressed file's content, or the file itself, and about how many bytes it holds. A workbook stays whole."""
    size = file.seek(0, 2)
    start = peek(file, 10)
    if start.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(file)
        if WORKBOOK_PARTS & set(archive.namelist()):
            return file, sum(member.file_size for member in archive.infolist())
        return _only_member(archive, intake)
    if start.startswith(b"BZh") and start[4:] == b"1AY&SY":  # bzip2, whatever its block size
        start = b"BZh9"
    for signature, packer in PACKERS.items():
        if start.startswith(signature):
            content = packer.open(file)
            unpacked = len(content.read(8 * BLOCK))
            return content, unpacked * size / file.tell()  # as if the rest were packed like its start
    return file, size


def _only_member(archive: zipfile.ZipFile, intake: Intake) -> tuple[IO[bytes], float]:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.lower().startswith((".", "readme", "license"))
    ]
    if len(members) != 1 or members[0].flag_bits & 1:
        raise intake.refuse(
            "is an archive that has a password or does not hold exactly one file. Unpack the table first."
        )
    return archive.open(members[0]), members[0].file_size


def peek(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start
