"""Any source as batches of cells. A file's format is told from its content, whatever its name."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from gzip import BadGzipFile
from typing import IO, TextIO

import pyarrow as pa
from charset_normalizer import from_bytes

from stagebook.table.delimited import delimited_rows
from stagebook.table.fetch import BLOCK, open_bytes, peek, unpack
from stagebook.table.grids import page_rows, sheet_rows
from stagebook.table.intake import Intake
from stagebook.table.locate import find_table
from stagebook.table.parquet import parquet_batches
from stagebook.table.records import json_batches

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PAGE = re.compile(r"\s*<(!doctype|\?xml|!--|html|head|body|meta|table|div|style|h\d|p)\b", re.IGNORECASE)
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
JSON = re.compile(r'(?:\s*(?:#|//|```).*\n)*\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')
MEMORY_PER_BYTE = {"text": 7, "json": 2, "tree": 15}
"""Measured peaks while reading, for delimited text, JSON Lines, and formats that are parsed whole."""
OPENING_CHARACTERS = 4096
"""What a text's format is told from. A judgement: room for some comments before the first record."""
MOST_CONTROL_SHARE = 0.05
"""A judgement: text has hardly any control characters, and random bytes have about 9%."""
ENCODING_LINES = 500
"""Lines that an encoding is guessed from: a time budget."""


def read_batches(intake: Intake) -> Iterator[pa.Table]:
    """When the batches have run out, `intake` holds the source's form, digest and changes."""
    if intake.source.sql:
        from stagebook.table.database import query_batches

        yield from query_batches(intake)
        return
    with open_bytes(intake) as stored:
        try:
            file, size = unpack(stored, intake)
            with file:
                yield from _file_batches(file, size, intake)
        except (EOFError, BadGzipFile, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise intake.refuse("is damaged or cut short. Save or download it again.") from error
        except UnicodeError as error:
            raise intake.refuse(
                f"is not {intake.form['encoding']} text throughout. Set data.encoding, or save it as UTF-8."
            ) from error


def _file_batches(file: IO[bytes], size: float, intake: Intake) -> Iterator[pa.Table]:
    start = peek(file, 4)
    if start == b"PAR1":
        yield from parquet_batches(file, intake)
    elif start in WORKBOOK:
        intake.check_memory(size * MEMORY_PER_BYTE["tree"] / 3, streams=False)  # its size is mostly markup
        yield from find_table(sheet_rows(file, intake), intake)
    else:
        encoding = codecs.lookup(intake.source.encoding or _guess_encoding(file, intake)).name
        intake.form |= {"format": "text", "encoding": encoding}
        file.seek(0)
        with io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding, newline="") as text:
            yield from _text_batches(text, size, intake)


def _text_batches(text: TextIO, size: float, intake: Intake) -> Iterator[pa.Table]:
    opening = text.read(OPENING_CHARACTERS)
    text.seek(0)
    if len(CONTROL.findall(opening)) > MOST_CONTROL_SHARE * len(opening):
        raise _not_text(intake)
    if PAGE.match(opening):
        intake.check_memory(size * MEMORY_PER_BYTE["tree"], streams=False)
        return find_table(page_rows(text.read(), intake), intake)
    if JSON.match(opening):
        is_list = opening.lstrip().startswith("[")
        intake.check_memory(size * MEMORY_PER_BYTE["tree" if is_list else "json"], streams=not is_list)
        return json_batches(text, intake)
    intake.check_memory(size * MEMORY_PER_BYTE["text"])
    return find_table(delimited_rows(text, intake), intake)


def _guess_encoding(file: IO[bytes], intake: Intake) -> str:
    """Plain ASCII says nothing, so the guess is made from the first stretch of the file that is not."""
    file.seek(0)
    while (block := file.read(BLOCK)).isascii() and block:
        pass
    if not block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        lines = (block + file.readline(BLOCK)).splitlines()
        block = b"\n".join([line for line in lines if not line.isascii()][:ENCODING_LINES])
    guesses = from_bytes(block, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not guesses:
        raise _not_text(intake)
    return max(guesses, key=lambda guess: guess.encoding == "utf_8").encoding  # no other text passes for UTF-8


def _not_text(intake: Intake) -> Exception:
    return intake.refuse(
        "is not a table in a known form: delimited text, Excel, Parquet, JSON Lines or a web page. If it is text, set"
        " data.encoding. An SQLite file is read with data.sql and data.query."
    )
