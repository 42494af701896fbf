"""Batches from JSON: an object on each line, a list of rows, or one object that holds the rows."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

import pyarrow as pa

from stagebook.language import N_
from stagebook.table.cells import TEXT, spell
from stagebook.table.documents import Record, rows_in
from stagebook.table.intake import Intake
from stagebook.table.lines import MAX_LINE, MEMORY_PER_BYTE, Lines, whole_text
from stagebook.table.locate import find_table
from stagebook.table.names import unique_names

JSON_BATCH_ROWS = 10_000
JSON_BATCH_VALUES = 200_000
"""Memory budgets: a batch is held as Python dicts."""
LONGEST_PREFIX = 1000
"""In characters. A memory budget: the keys that lead to a nested object are repeated in each of its names."""
COMMENT = ("#", "//", "```")
HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_decode = json.JSONDecoder(strict=False).decode


def json_batches(text: TextIO, intake: Intake) -> Iterator[pa.Table]:
    """A batch has the columns that its own rows name. Nested objects give names such as `address.city`."""
    intake.form["format"] = "json"
    try:
        rows = _rows(text, intake)
        first = list(islice(rows, 1))
        if first and isinstance(first[0][1], list):
            lists = _only(list, chain(first, rows), intake)
            yield from find_table(enumerate((_texts(cells, intake) for cells in lists), 1), intake)
        else:
            yield from _record_batches(map(_flatten, _only(dict, chain(first, rows), intake)), intake)
    except RecursionError:
        raise intake.refuse(
            N_("{source} has objects or lists nested too deeply. Give each row plain values.")
        ) from None


def _rows(text: TextIO, intake: Intake) -> Iterator[tuple[int, Any]]:
    """Each row with the line on which it, or the document that holds it, starts."""
    start = 1
    while (line := text.readline(MAX_LINE)).isspace() or line.startswith(COMMENT):
        intake.leave_out(N_("a comment, left out"), line.startswith(COMMENT))
        start += 1
    try:
        first = _decode(line)
    except ValueError:
        first = _parse(line + whole_text(text, intake), start, intake)
    values = _further_lines(text, start, intake)
    second = list(islice(values, 1))
    if not second:
        rows = rows_in(first, intake) if isinstance(first, dict) else first
        yield from ((start, row) for row in (rows if isinstance(rows, list) else [rows]))
        return
    for number, value in chain([(start, first)], second, values):
        if isinstance(value, list) and all(isinstance(row, dict) for row in value):
            yield from ((number, row) for row in value)
        else:
            yield number, value


def _further_lines(text: TextIO, done: int, intake: Intake) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(Lines(text, intake, MEMORY_PER_BYTE["json"], done=done), done + 1):
        if line.startswith(COMMENT):
            intake.leave_out(N_("a comment, left out"))
        elif not line.isspace():
            yield number, _parse(line, number, intake)


def _parse(document: str, line: int, intake: Intake) -> Any:
    try:
        return _decode(document.rstrip())
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        raise intake.refuse(
            N_("{source} is not valid JSON on line {line}. Write one object on each line."), line=line
        ) from error
    except ValueError as error:
        raise intake.refuse(
            N_(
                "{source} has a number with thousands of digits, on line {line} or below. Put quotation marks around "
                "it."
            ),
            line=line,
        ) from error


def _only(sort: type, rows: Iterable[tuple[int, Any]], intake: Intake) -> Iterator[Any]:
    for line, row in rows:
        if not isinstance(row, sort):
            raise intake.refuse(
                N_(
                    "{source} holds no rows from line {line} on. Write one object on each line, or one list of objects."
                ),
                line=line,
            )
        yield row


def _flatten(record: Record, prefix: str = "") -> Record:
    if len(prefix) > LONGEST_PREFIX:
        raise RecursionError
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _record_batches(records: Iterator[Record], intake: Intake) -> Iterator[pa.Table]:
    seen: set[str] = set()
    rows = values = 0
    while batch := list(_next_batch(records)):
        keys = list(dict.fromkeys(chain.from_iterable(batch)))
        seen.update(keys)
        rows += len(batch)
        values += sum(map(len, batch))
        intake.check_shape(rows, len(seen), values)
        columns = [_column([record.get(key) for record in batch], intake) for key in keys]
        yield pa.table(columns, names=unique_names(_texts(keys, intake)))


def _next_batch(records: Iterator[Record]) -> Iterator[Record]:
    values = 0
    for record in islice(records, JSON_BATCH_ROWS):
        yield record
        values += len(record)
        if values >= JSON_BATCH_VALUES:
            return


def _column(values: list[Any], intake: Intake) -> pa.Array:
    try:
        return pa.array([spell(value) for value in values], TEXT)
    except UnicodeEncodeError:
        return pa.array(_texts(values, intake), TEXT)


def _texts(values: list[Any], intake: Intake) -> list[str]:
    """JSON can spell half of a character, as where a text was cut in the middle of an emoji."""
    mended = [HALF_CHARACTER.subn("\ufffd", spell(value)) for value in values]
    intake.note(N_("with half a character, which is read as \ufffd"), sum(times > 0 for _, times in mended), "value")
    return [text for text, _ in mended]
