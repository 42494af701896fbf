"""Batches from JSON, whose rows need no finding."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

import pyarrow as pa

from stagebook.table.cells import spell_all
from stagebook.table.intake import Intake
from stagebook.table.names import unique_names

JSON_BATCH_ROWS = 10_000
"""A memory budget: a batch is held as Python dicts."""
_decode = json.JSONDecoder(strict=False).decode


def json_batches(text: TextIO, intake: Intake) -> Iterator[pa.Table]:
    """A batch has the columns that its own rows name. Nested objects give names such as `address.city`."""
    intake.form["format"] = "json"
    records = (_flatten(record) for record in _records(text, intake))
    while batch := list(islice(records, JSON_BATCH_ROWS)):
        keys = list(dict.fromkeys(chain.from_iterable(batch)))
        intake.check_width(len(keys))
        yield pa.table([spell_all([record.get(key) for record in batch]) for key in keys], names=unique_names(keys))


def _records(text: TextIO, intake: Intake) -> Iterator[dict[str, Any]]:
    lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
    for position, (number, line) in enumerate(lines):
        if line.startswith(("#", "//", "```")):
            intake.note("a comment, left out")
        elif position == 0 and (line.lstrip().startswith("[") or not line.rstrip().endswith("}")):
            yield from _listed(_parse(line + text.read(), number, intake), number, intake)
        else:
            yield from _listed([_parse(line, number, intake)], number, intake)


def _parse(document: str, line: int, intake: Intake) -> Any:
    try:
        return _decode(document.rstrip())
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise intake.refuse(f"is not valid JSON on line {line}. Write one object on each line.") from error


def _listed(records: Any, line: int, intake: Intake) -> Iterable[dict[str, Any]]:
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise intake.refuse(
            f"holds no rows from line {line} on. Write one object on each line, or one list of objects."
        )
    return records


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat
