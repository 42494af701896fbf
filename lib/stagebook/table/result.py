"""A table that has been read, with an account of how."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from stagebook.display import blocks
from stagebook.display.labels import shorten
from stagebook.display.words import count, listing, names
from stagebook.findings import Check
from stagebook.params.section import Kind
from stagebook.params.source import SEPARATORS
from stagebook.table.names import find_column
from stagebook.table.odd_files import check_files
from stagebook.table.reading import Reading, Spelling

KIND_NOUNS: dict[Kind, tuple[str, str]] = {
    "number": ("number", "numbers"),
    "category": ("category", "categories"),
    "date": ("date", "dates"),
    "text": ("free text", "free texts"),
    "id": ("identifier", "identifiers"),
}
ENCODING_NAMES = {"utf-8": "UTF-8", "utf-16": "UTF-16", "gb18030": "GBK", "cp1252": "Windows-1252"}
SPELLING_WORDS = {
    "comma": "decimal commas",
    "day_first": "dates day first",
    "month_first": "dates month first",
    "year_first": "dates year first",
}
UNREADABLE = "could not be read, so left as gaps"
"""The `what` of a change that lost values, for callers that would rather refuse them."""
MIXED_UNITS = "amounts in more than one unit or currency, so not read as numbers"
NOT_DRAWN = "not drawn for the random sample that data.sample asks for"
SHOWN_COLUMNS = 60
SHOWN_FILES = 400
"""A judgement: a year of daily files."""
SHOWN_SHEETS = 24
UNREAD_SHEETS = 'Sheets of {file} that were not read: {sheets}. Set data.sheet to another, or to "*" to stack them all.'
NO_TABLE = "none"
"""The format of a file that was found in a folder, and names none of the columns."""


@dataclass(frozen=True)
class Change:
    """Something that reading did to `count` rows, columns or values. It never quotes a value."""

    what: str
    count: int
    unit: Literal["row", "column", "value", "sheet", "table"] = "value"
    column: str | None = None
    is_left_out: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        if self.column is None:
            return f"{count(self.count, self.unit)}: {self.what}"
        return f"{count(self.count, self.unit)} of {names([self.column])}: {self.what}"


@dataclass(frozen=True, eq=False, repr=False)
class Table(blocks.Result):
    """The rows of a source, with one kind per column."""

    frame: pd.DataFrame
    reading: Reading
    digest: str = ""
    changes: tuple[Change, ...] = ()
    label: str = "the table"
    form: Mapping[str, Any] = field(default_factory=dict)
    """How the source was read: its `format`, and where they apply `encoding`, `separator`, `sheet` and so on."""

    @property
    def kinds(self) -> dict[str, Kind]:
        return dict(self.reading.kinds)

    def with_empty_as_labels(self) -> "Table":
        """Columns with no value at all become categories, the one kind in which any later value can be read."""
        empty = self.frame.columns[self.frame.isna().all()].tolist()
        reading = replace(self.reading, columns={**self.reading.columns} | dict.fromkeys(empty, Spelling("category")))
        return replace(self, frame=self.frame.astype(dict.fromkeys(empty, "str")), reading=reading)

    def column(self, name: str, setting: str) -> str:
        """The real name of the column that the user typed as `name` under `setting`."""
        return find_column(name, self.reading.columns, setting, self.label)

    def describe(self) -> dict[str, Any]:
        """Plain JSON for `inspect`. It has statistics of all rows, so a study must not show it."""
        columns = {name: _describe(self.frame[name], kind) for name, kind in self.reading.kinds.items()}
        changes = [{key: getattr(one, key) for key in ("what", "count", "unit", "column")} for one in self.changes]
        facts = {"source": self.label, **self.form, "rows": len(self.frame), "columns": columns, "changes": changes}
        found = [finding.to_dict() for check in self._odd_files() for finding in check.findings]
        return facts | {"findings": found} if found else facts

    def to_frame(self) -> pd.DataFrame:
        lines = [(name, spelling.kind, _how_read(spelling)) for name, spelling in self.reading.columns.items()]
        return pd.DataFrame(lines, columns=["column", "kind", "read as"]).set_index("column")

    def sentence(self) -> str:
        if added := len(self.reading.companions):
            return f"{self._what_was_read()} Added {count(added, 'column')} for limits and remarks."
        return self._what_was_read()

    def _what_was_read(self) -> str:
        tally = Counter(
            kind
            for name, kind in self.reading.kinds.items()
            if name not in (*self.reading.companions, self.reading.derived)
        )
        kinds = listing(count(tally[kind], *nouns) for kind, nouns in KIND_NOUNS.items() if tally[kind])
        rows = count(len(self.frame), "row")
        columns = count(tally.total(), "column")
        if not self.form:
            return f"Read {rows} and {columns} ({kinds}) from {self.label}."
        form = _form_in_words(self.form)
        if "sampled_from" not in self.form:
            return f"Read {rows} and {columns} ({kinds}) from {self.label}, as {form}."
        return (
            f"Read a random sample of {rows} out of {self.form['sampled_from']:,}, and {columns} ({kinds}) "
            f"from {self.label}, as {form}."
        )

    def evidence(self) -> list[str]:
        columns = blocks.fold("How each column was read", blocks.table(self.to_frame(), most=SHOWN_COLUMNS))
        found: list[str] = [blocks.table(self._ledger()), columns] if self.changes else [columns]
        if "files" not in self.form:
            return found
        return [blocks.fold("How each file was read", blocks.table(self._files(), most=SHOWN_FILES)), *found]

    def as_text(self) -> str:
        """What `inspect` prints: the sentence, a line per column, and every change."""
        lines = [("column", "kind", "gaps", "distinct", "read as")]
        for name, spelling in self.reading.columns.items():
            facts = _describe(self.frame[name], spelling.kind)
            ends = [_end_in_words(facts[end]) for end in ("min", "max") if facts.get(end) is not None]
            how = ", ".join(filter(None, [_how_read(spelling), " to ".join(ends)]))
            lines.append((shorten(name), spelling.kind, f"{facts['missing']:,}", f"{facts['distinct']:,}", how))
        width = max(_width(line[0]) for line in lines)
        grid = [
            f"{name}{' ' * (width - _width(name))}  {kind:<8}  {missing:>9}  {distinct:>9}  {how}"
            for name, kind, missing, distinct, how in lines
        ]
        ledger = ["", "Changed in reading:", *(f"  {change}" for change in self.changes)] if self.changes else []
        files = [f"  {name}: {count(rows, 'row')}, {how}" for name, rows, how in self._files().itertuples()]
        unread = [
            UNREAD_SHEETS.format(file=file["name"], sheets=names(file["unread_sheets"], SHOWN_SHEETS))
            for file in self.form.get("files", [{"name": self.label, **self.form}])
            if "unread_sheets" in file
        ]
        notes = [*unread, *(check.sentence() for check in self._odd_files())]
        return "\n".join([self.sentence(), *files, "", *grid, *ledger, *(["", *notes] if notes else [])])

    def _odd_files(self) -> list[Check]:
        return [check for check in check_files(self.frame, self.form, self.label) if check.findings]

    def _files(self) -> pd.DataFrame:
        lines = [(file["name"], file["rows"], _how_file_was_read(file)) for file in self.form.get("files", ())]
        return pd.DataFrame(lines, columns=["file", "rows", "read as"]).set_index("file")

    def _ledger(self) -> pd.DataFrame:
        """One line per sort of change, however many columns it touched."""
        sorts: dict[tuple[str, str], list[Change]] = {}
        for change in self.changes:
            sorts.setdefault((change.what, change.unit), []).append(change)
        lines = []
        for (what, unit), changes in sorts.items():
            columns = names(change.column for change in changes if change.column is not None)
            lines.append((count(sum(change.count for change in changes), unit), what, columns))
        return pd.DataFrame(lines, columns=["changed in reading", "how", "in"])


def _describe(column: pd.Series, kind: Kind) -> dict[str, Any]:
    present = column.dropna()
    facts: dict[str, Any] = {"kind": kind, "missing": len(column) - len(present), "distinct": int(present.nunique())}
    if kind == "number":
        scale = 2.0**64 if (present.abs() > 1e280).any() else 1.0  # so that the sum cannot overflow
        ends = {"min": present.min(), "max": present.max(), "mean": (present / scale).mean() * scale}
        facts |= {key: float(value) if len(present) else None for key, value in ends.items()}
    if kind == "date":
        facts |= {end: present.agg(end).isoformat() if len(present) else None for end in ("min", "max")}
    return facts


def _how_read(spelling: Spelling) -> str:
    if spelling.made_from:
        return f"made as {spelling.made_from['shown']}"
    if spelling.kind == "number":
        mark = "numbers with a decimal comma" if spelling.decimal == "comma" else "numbers"
        return f"{mark}, in {spelling.unit}" if spelling.unit else mark
    if spelling.kind == "date":
        order = spelling.date_order and spelling.date_order.replace("_", " ")
        return ", ".join(
            filter(None, ["dates", order, _clock(spelling.offset) or (spelling.zone and "on the local clock")])
        )
    return {"category": "labels", "text": "free text", "id": "exactly as typed"}[spelling.kind]


def _clock(offset: int | None) -> str:
    if not offset:
        return "" if offset is None else "in UTC"
    sign = "+" if offset > 0 else "-"
    hours, minutes = divmod(abs(offset), 60)
    return f"in UTC{sign}{hours:02}:{minutes:02}"


def _how_file_was_read(form: Mapping[str, Any]) -> str:
    if form.get("format") == NO_TABLE:
        return "passed over, as it names none of the columns"
    if not form["rows"]:
        return "empty"
    spellings = [SPELLING_WORDS[choice] for choice in form.get("spellings", ()) if choice in SPELLING_WORDS]
    return ", ".join([_form_in_words(form), *spellings])


def _form_in_words(form: Mapping[str, Any]) -> str:
    if "files" in form:
        return count(sum(file.get("format") != NO_TABLE for file in form["files"]), "stacked file")
    if "sheet" in form:
        return f"the sheet {names([form['sheet']])} of a workbook"
    if form["format"] == "page":
        return f"table {form['table']} of a web page"
    if form["format"] != "text":
        return {"parquet": "Parquet", "json": "JSON"}.get(form["format"], "the result of a query")
    text = f"{ENCODING_NAMES.get(form['encoding'], form['encoding'])} text"
    if form["separator"] is None:
        return text
    word = {mark: f"{name}s" for name, mark in SEPARATORS.items()}.get(form["separator"])
    return f"{text} separated by {word or names([form['separator']])}"


def _end_in_words(end: float | str) -> str:
    return end.removesuffix("T00:00:00") if isinstance(end, str) else f"{end:.10g}"


def _width(text: str) -> int:
    return len(text) + sum(character >= "\u2e80" for character in text)
