"""The rows of a request: their JSON Schema, and reading them as a batch would be read."""

import json
import re
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stagebook.deploy.model import Model
from stagebook.deploy.privacy import answered_column
from stagebook.display.aliases import Aliases
from stagebook.errors import InputError, nearest
from stagebook.estimators.routing import ANSWERED_BY
from stagebook.language import N_, sentences, tr
from stagebook.table import Table
from stagebook.table.cells import spell_all
from stagebook.table.names import match_names
from stagebook.table.new_rows import conform_cells
from stagebook.table.reading import Spelling
from stagebook.table.result import UNREADABLE
from stagebook.table.spellings import new_units

MOST_FAULTS = 20
"""A judgement: enough to show what is wrong, while a bad request cannot ask for a huge reply."""
MOST_EXAMPLES = 30
"""A judgement: a category with more labels lists none in the schema, which stays readable."""
MOST_HINT_KEYS = 200
LONGEST_HINT_KEY = 200
"""With the above, a time budget: the search for a near match grows with the keys' number and length."""
LARGEST_NUMBER = 1e300
"""Just under the largest float. JSON's whole numbers have no limit."""
NUMBER = {"type": "number"}
TEXT = {"type": "string"}


class Refusal(Exception):
    """A request that cannot be answered. Each fault has a `loc` and a `msg`, as FastAPI's own do."""

    def __init__(self, faults: list[dict[str, Any]], status: int = 422) -> None:
        self.faults, self.status = faults[:MOST_FAULTS], status

    @classmethod
    def of(cls, message: str, *location: str | int, status: int = 422) -> "Refusal":
        return cls([_fault(message, *location)], status)


def parse_rows(body: bytes) -> list[dict[str, Any]]:
    try:
        rows = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal.of(tr("The body is not valid JSON: {error}.", error=error)) from None
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise Refusal.of(tr('The body must be a list of rows, each an object: [{"column": value, ...}].'))
    return rows


def read_rows(rows: list[dict[str, Any]], model: Model) -> Table:
    """Every row must name every column, with null for a missing value. An unreadable one is refused, not filled."""
    given = [_cells(row, at, model) for at, row in enumerate(rows)]
    values = {name: [row.get(name) for row in given] for name in model.columns.columns}
    present = set().union(*given)
    try:
        cells = {name: _column(one, model.reading.kinds[name]) for name, one in values.items() if name in present}
    except UnicodeError:
        raise Refusal.of(tr("A text holds half of a surrogate pair, and so is not Unicode.")) from None
    try:
        table = conform_cells(cells, model.columns, len(rows))
    except InputError as error:
        named = islice((name for name in cells if _read_alone(name, cells[name], model) is None), 1)
        raise Refusal.of(re.sub(rf"^{re.escape(tr('the table'))}\W ?", "", str(error)), *named) from None
    if unreadable := _unreadable_columns(table)[:MOST_FAULTS]:
        raise Refusal([_unreadable(name, cells[name], table, model) for name in unreadable])
    for name, unit in new_units(table.reading, model.reading).items():  # a few rows cannot show their scale
        said = tr(
            '"{name}" has a value in {unit}, but the model learned it with no unit. Send a plain number.',
            name=name,
            unit=unit,
        )
        raise Refusal.of(said, name)
    return table


def as_records(answers: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain JSON, with every digit of each number."""

    def plain(values: pd.Series) -> list[Any]:
        if values.dtype.kind == "M":
            return [moment.isoformat().removesuffix("T00:00:00") for moment in values]
        return [None if pd.isna(value) or value in (np.inf, -np.inf) else value for value in values.tolist()]

    names, columns = answers.columns.tolist(), [plain(values) for _, values in answers.items()]
    return [dict(zip(names, line, strict=True)) for line in zip(*columns, strict=True)]


def row_schema(model: Model, aliases: Aliases) -> dict[str, Any]:
    spellings = {name: model.reading.columns[name] for name in [*model.ids, *model.inputs]}
    properties = {name: _property(one, is_private=aliases.has_aliases(name)) for name, one in spellings.items()}
    return {"type": "object", "title": "Row", "properties": properties, "required": model.inputs}


def answer_schema(example: pd.DataFrame, model: Model, aliases: Aliases) -> dict[str, Any]:
    """Private labels are not listed. A column such as `probability_<class>` has one after its underscore."""
    types = {"f": NUMBER, "i": {"type": "integer"}}
    properties = {name: {"type": ["string", "null"]} for name in model.ids if model.by_row}
    properties |= {name: types.get(values.dtype.kind, TEXT) for name, values in example.items()}
    schema: dict[str, Any] = {"type": "object", "title": "Answer", "properties": properties}
    if aliases.is_private(answered_column(model, aliases)):
        labelled = [name for name in example if "_" in name and name not in (*model.ids, ANSWERED_BY)]
        schema["properties"] = {name: kind for name, kind in properties.items() if name not in labelled}
        schema["patternProperties"] = {f"^{name.partition('_')[0]}_": properties[name] for name in labelled}
    return schema


def _property(spelling: Spelling, *, is_private: bool) -> dict[str, Any]:
    if spelling.remarks:
        return {"type": ["number", "string", "null"], "description": tr("A number, a limit such as <5, or a remark.")}
    if spelling.kind == "number":
        return {"type": ["number", "null"]}
    about = {
        "category": tr("A label. One that training did not have is accepted."),
        "date": tr("A date, or a date and a time, such as 2025-03-25."),
        "text": tr("Free text."),
        "id": tr("An identifier."),
    }
    examples = (
        {"examples": list(spelling.labels)} if 0 < len(spelling.labels) <= MOST_EXAMPLES and not is_private else {}
    )
    return {"type": ["string", "null"], "description": about[spelling.kind]} | examples


def _cells(row: dict[str, Any], at: int, model: Model) -> dict[str, Any]:
    found = match_names(model.columns.columns, row)
    absent = [name for name in model.inputs if name not in found]
    faults = [
        _fault(
            sentences(tr('The column "{name}" is missing. Send null for a gap.', name=name), _near(name, row, found)),
            at,
            name,
        )
        for name in absent[:MOST_FAULTS]
    ]
    faults += [
        _fault(tr('"{name}" must be one value, not a list or an object.', name=name), at, name)
        for name, key in found.items()
        if isinstance(row[key], list | dict)
    ]
    if faults:
        raise Refusal(faults)
    return {name: row[key] for name, key in found.items()}


def _near(name: str, row: dict[str, Any], found: dict[str, str]) -> str:
    taken = set(found.values())
    meant = nearest(name, [key for key in row if key not in taken and len(key) < LONGEST_HINT_KEY][:MOST_HINT_KEYS])
    return "" if meant is None else tr('Did you mean "{name}"?', name=meant)


def _column(values: list[Any], kind: str) -> pa.Array:
    """JSON's numbers need no reading."""
    if kind == "number" and all(map(_is_number_or_null, values)):
        return pa.array(np.array(values, float))
    return spell_all(values)


def _is_number_or_null(value: Any) -> bool:
    return value is None or (type(value) in (int, float) and abs(value) < LARGEST_NUMBER)


def _read_alone(name: str, cells: pa.Array, model: Model) -> Table | None:
    """None if the column is refused."""
    try:
        return conform_cells({name: cells}, model.reading.only([name]), len(cells))
    except InputError:
        return None


def _unreadable_columns(table: Table) -> list[str]:
    return [str(change.column) for change in table.changes if change.what == UNREADABLE]


def _unreadable(name: str, cells: pa.Array, table: Table, model: Model) -> dict[str, Any]:
    """The first row with an unreadable value, by bisection: words such as n/a end up missing too, but are read."""
    lost = np.flatnonzero(table.frame[name].isna())
    while len(lost) > 1:
        half = lost[: len(lost) // 2]
        read = _read_alone(name, cells.take(half), model)
        lost = half if read is None or _unreadable_columns(read) else lost[len(half) :]
    said = (
        N_('"{name}" must be a date, or null.')
        if model.reading.kinds[name] == "date"
        else N_('"{name}" must be a number, or null.')
    )
    return _fault(tr(said, name=name), int(lost[0]), name)


def _fault(message: str, *location: str | int) -> dict[str, Any]:
    return {"loc": ["body", *location], "msg": message}
