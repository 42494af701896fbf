"""Any source as batches of cells. A file's format is told from its content, whatever its name."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TextIO

import pyarrow as pa
from charset_normalizer import from_bytes

from stagebook.errors import OUT_OF_MEMORY
from stagebook.language import N_, tr
from stagebook.table.delimited import delimited_rows
from stagebook.table.fetch import open_bytes, peek, unpack
from stagebook.table.grids import page_rows, sheet_rows
from stagebook.table.intake import BLOCK, Intake
from stagebook.table.lines import MEMORY_PER_BYTE, whole_text
from stagebook.table.locate import find_table
from stagebook.table.parquet import parquet_batches
from stagebook.table.records import json_batches

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
SUPERSETS = {"ascii": "utf-8", "iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}
"""What text that declares the one is really written in, and browsers read it as."""
NOT_ASCII = bytes(range(128, 256))
DAMAGED = N_("{source} is damaged or cut short. Save or download it again.")
WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PAGE = re.compile(r"\s*<(!--|(!doctype|\?xml|html|head|body|meta|table|div|style|h\d|p)\b)", re.IGNORECASE)
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
JSON = re.compile(
    r'(?:\s*+(?:#|//|```).*+\n)*+\s*+(?:(?:\[\s*+)?\{\s*+["}]|\[\s*+\[\s*+["\d\[{nft-]|\[.*,.*\]\s*\n\[)|\s*\[\s*\]\s*$'
)
OPENING_CHARACTERS = 4096
"""What a text's format is told from. A judgement: room for some comments before the first record."""
MOST_CONTROL_SHARE = 0.05
"""A judgement: text has hardly any control characters, and random bytes have about 9%."""
ENCODING_LINES = 500
"""Lines that an encoding is guessed from: a time budget."""
ENCODING_BYTES = 256 * BLOCK
"""How far those lines are looked for: a time budget. Text that is ASCII so far is read as UTF-8."""
DECLARATION_BYTES = 8192
"""A judgement: a page should declare its encoding in its first 1,024 bytes, and some do so later."""


def read_batches(intake: Intake) -> Iterator[pa.Table]:
    """When the batches have run out, `intake` holds the source's form, digest and changes."""
    if intake.source.sql:
        from stagebook.table.database import query_batches

        yield from query_batches(intake)
        return
    rows = 0
    for batch in _stored_batches(intake):
        rows += len(batch)
        yield batch
    left_out = sum(change.count for change in intake.changes() if change.unit == "row")
    if rows + left_out < intake.declared_rows:
        raise intake.only_a_part(
            tr(
                "the server counts {declared_rows:,} rows, and sent {rows:,}",
                declared_rows=intake.declared_rows,
                rows=rows,
            )
        )


def _stored_batches(intake: Intake) -> Iterator[pa.Table]:
    with open_bytes(intake) as stored:
        try:
            file, size = unpack(stored, intake)
            with file:
                yield from _file_batches(file, size, intake)
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            if getattr(error, "errno", None):  # the system's own failure: gzip and bz2 give no number
                raise
            raise intake.refuse(DAMAGED) from error
        except MemoryError as error:
            raise intake.refuse(N_("{source} cannot be read. {advice}"), advice=tr(OUT_OF_MEMORY)) from error
        except UnicodeError as error:
            if "encoding" not in intake.form:  # a name inside a binary format
                raise intake.refuse(DAMAGED) from error
            raise intake.refuse(
                N_("{source} is not {encoding} text throughout. Set data.encoding, or save it as UTF-8."),
                encoding=intake.form["encoding"],
            ) from error


def _file_batches(file: IO[bytes], size: float, intake: Intake) -> Iterator[pa.Table]:
    start = peek(file, 4)
    if start == b"PAR1":
        yield from parquet_batches(file, intake)
    elif start in WORKBOOK:
        intake.check_memory(size * MEMORY_PER_BYTE["tree"] / 3, streams=False)  # its size is mostly markup
        yield from find_table(sheet_rows(file, intake), intake)
    else:
        encoding = codecs.lookup(intake.source.encoding or _encoding(file, intake)).name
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
        return find_table(page_rows(whole_text(text, intake), intake), intake)
    if JSON.match(opening):
        is_list = opening.lstrip().startswith("[")
        intake.check_memory(size * MEMORY_PER_BYTE["tree" if is_list else "json"], streams=not is_list)
        return json_batches(text, intake)
    intake.check_memory(size * MEMORY_PER_BYTE["text"])
    return find_table(delimited_rows(text, intake), intake)


def _encoding(file: IO[bytes], intake: Intake) -> str:
    """One choice among the usual encodings, or between the declared one and Unicode, which servers often mislabel."""
    declared = _declared_encoding(file, intake)
    candidates = ENCODINGS if declared in (None, "utf-8") else ["utf_8", "utf_16", declared]
    guesses = from_bytes(_telling_lines(file), cp_isolation=candidates, threshold=100, preemptive_behaviour=False)
    if not guesses:
        raise _not_text(intake)
    return max(guesses, key=lambda guess: guess.encoding == "utf_8").encoding  # no other text passes for UTF-8


def _declared_encoding(file: IO[bytes], intake: Intake) -> str | None:
    """In the server's header, a page's meta tag or an XML declaration."""
    name = intake.declared_encoding
    start = peek(file, DECLARATION_BYTES)
    if not name and PAGE.match(start.decode("latin-1")):
        from bs4.dammit import EncodingDetector

        name = EncodingDetector.find_declared_encoding(start, is_html=True, search_entire_document=True)
    with suppress(LookupError, ValueError):
        name = codecs.lookup(name or "").name
        "".encode(name)  # which refuses a codec that is not for text
        return SUPERSETS.get(name, name)
    return None


def _telling_lines(file: IO[bytes]) -> bytes:
    """Plain ASCII says nothing of the encoding, so these are the first lines that hold something else."""
    file.seek(0)
    while (block := file.read(BLOCK)).isascii():
        if not block or file.tell() > ENCODING_BYTES:
            return b""
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return block
    block += file.readline(BLOCK)
    lines = (block if len(block) < 2 * BLOCK else block.rstrip(NOT_ASCII) or block).splitlines()  # no half character
    return b"\n".join([line for line in lines if not line.isascii()][:ENCODING_LINES])


def _not_text(intake: Intake) -> Exception:
    return intake.refuse(
        N_(
            "{source} is not a table in a known form: delimited text, Excel, Parquet, JSON Lines or a web page. If it "
            "is text, set data.encoding. An SQLite file is read with data.sql and data.query."
        )
    )
