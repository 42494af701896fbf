"""The rows of a request: their JSON Schema, and reading them as a batch would be read."""

import json
import re
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from stagebook.deploy.model import Model
from stagebook.deploy.privacy import answered_column
from stagebook.display.aliases import Aliases
from stagebook.errors import InputError, nearest
from stagebook.estimators.routing import ANSWERED_BY
from stagebook.language import N_, sentences, tr
from stagebook.table import Table, conform
from stagebook.table.names import match_names
from stagebook.table.reading import Spelling
from stagebook.table.result import UNREADABLE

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
    cells = [_cells(row, at, model) for at, row in enumerate(rows)]
    present = [name for name in model.columns.columns if any(name in row for row in cells)]
    frame = pd.DataFrame(
        {name: _column([row.get(name) for row in cells], model.reading.kinds[name]) for name in present}
    )
    try:
        table = conform(frame, model.columns, optional=model.ids)
    except InputError as error:
        named = islice((name for name in present if _is_refused(frame[name], model)), 1)
        raise Refusal.of(re.sub(rf"^{re.escape(tr('the table'))}\W ?", "", str(error)), *named) from None
    except UnicodeError:
        raise Refusal.of(tr("A text holds half of a surrogate pair, and so is not Unicode.")) from None
    if unreadable := [str(change.column) for change in table.changes if change.what == UNREADABLE]:
        raise Refusal([_unreadable(frame[name], table, model) for name in unreadable[:MOST_FAULTS]])
    return table


def as_records(answers: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain JSON, with every digit of each number."""

    def plain(values: pd.Series) -> list[Any]:
        if values.dtype.kind == "M":
            return [moment.isoformat().removesuffix("T00:00:00") for moment in values]
        return [None if pd.isna(value) or value in (np.inf, -np.inf) else value for value in values.tolist()]

    columns = [plain(values) for _, values in answers.items()]
    return [dict(zip(answers.columns, line, strict=True)) for line in zip(*columns, strict=True)]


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


def _column(values: list[Any], kind: str) -> Any:
    """JSON's numbers need no reading."""
    if kind == "number" and all(map(_is_number_or_null, values)):
        return np.array(values, float)
    return pd.Series(values, dtype=object)


def _is_number_or_null(value: Any) -> bool:
    return value is None or (type(value) in (int, float) and abs(value) < LARGEST_NUMBER)


def _is_refused(given: pd.Series, model: Model) -> bool:
    try:
        conform(given.to_frame(), model.reading.only([str(given.name)]))
    except (InputError, UnicodeError):
        return True
    return False


def _unreadable(given: pd.Series, table: Table, model: Model) -> dict[str, Any]:
    """The first row with an unreadable value, by bisection: words such as n/a end up missing too, but are read."""
    name = str(given.name)
    lost = given[given.notna().to_numpy() & table.frame[name].isna().to_numpy()]
    while len(lost) > 1:
        half = lost.iloc[: len(lost) // 2]
        try:
            found = any(one.what == UNREADABLE for one in conform(half.to_frame(), model.reading.only([name])).changes)
        except InputError:
            found = True
        lost = half if found else lost.iloc[len(half) :]
    said = (
        N_('"{name}" must be a date, or null.')
        if model.reading.kinds[name] == "date"
        else N_('"{name}" must be a number, or null.')
    )
    return _fault(tr(said, name=name), int(lost.index[0]), name)


def _fault(message: str, *location: str | int) -> dict[str, Any]:
    return {"loc": ["body", *location], "msg": message}
