"""Cut lines of delimited text into columns with Arrow, where it is sure to cut them as the `csv` module does."""

import csv
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.cells import TEXT


def as_columns(pieces: list[str], names: list[str], dialect: dict[str, Any]) -> pa.Table | None:
    """A row for each line of the text, or None unless each has a cell for each name. An empty line has empty cells."""
    import pyarrow.csv as arrow_csv

    def holds(mark: str) -> bool:
        return any(mark in piece for piece in pieces)

    separator, is_spaced = dialect["delimiter"], dialect["skipinitialspace"]
    is_quoted = dialect.get("quoting") != csv.QUOTE_NONE and holds('"')
    if not separator.isascii() or separator in ' "\\\r\n\0' or (is_spaced and is_quoted):
        return None
    is_escaped = "escapechar" in dialect and holds(dialect["escapechar"])
    if is_escaped or holds("\0") or pieces[0].startswith("\ufeff"):  # Arrow would drop that as a byte-order mark
        return None
    stream = pa.BufferOutputStream()
    for piece in pieces:
        stream.write(piece.encode())
    content = stream.getvalue()
    if is_quoted and not _is_well_quoted(content, separator):
        return None
    try:
        rows = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=is_quoted and '"', ignore_empty_lines=False),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, TEXT)),
        )
    except pa.ArrowInvalid:
        return None
    return pa.table([pc.ascii_ltrim(column, " ") for column in rows.columns], names) if is_spaced else rows


def _is_well_quoted(content: pa.Buffer, separator: str) -> bool:
    """Whether each value that opens with a quotation mark ends with one, on the same line. Arrow would not object."""
    ends = rf"\x{ord(separator):02x}\r\n"
    value = rf'(?:"(?:[^"\r\n]|"")*"|[^"{ends}][^{ends}]*)?'
    return pc.match_substring_regex(pa.scalar(content.to_pybytes()), rf"\A(?:{value}[{ends}])*{value}\z").as_py()
