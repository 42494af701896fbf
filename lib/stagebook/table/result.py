"""A table that has been read, with an account of how."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from stagebook.display import blocks
from stagebook.display.labels import told_apart, width_of
from stagebook.display.terms import kind_word
from stagebook.display.words import count, listing, names, span
from stagebook.findings import Check
from stagebook.language import N_, noun, sentences, tr, trc, trn
from stagebook.params.section import Kind
from stagebook.params.source import SEPARATORS
from stagebook.table.names import find_column
from stagebook.table.odd_files import check_files
from stagebook.table.reading import Reading, Spelling

UNITS = (noun("row"), noun("column"), noun("value"), noun("sheet"), noun("table"))
"""Of a change."""
ORDER_WORDS = {"day_first": N_("day first"), "month_first": N_("month first"), "year_first": N_("year first")}
SEPARATED = {
    "comma": N_("{encoding} text separated by commas"),
    "semicolon": N_("{encoding} text separated by semicolons"),
    "tab": N_("{encoding} text separated by tabs"),
    "pipe": N_("{encoding} text separated by pipes"),
    "space": N_("{encoding} text separated by spaces"),
}
ENCODING_NAMES = {"utf-8": "UTF-8", "utf-16": "UTF-16", "gb18030": "GBK", "cp1252": "Windows-1252"}
SPELLING_WORDS = {
    "comma": N_("decimal commas"),
    "day_first": N_("dates day first"),
    "month_first": N_("dates month first"),
    "year_first": N_("dates year first"),
}
UNREADABLE = N_("could not be read, so left as gaps")
"""The `what` of a change that lost values, for callers that would rather refuse them."""
MIXED_UNITS = N_("amounts in more than one unit or currency, so not read as numbers")
NOT_DRAWN = N_("not drawn for the random sample that data.sample asks for")
SHOWN_COLUMNS = 60
SHOWN_FILES = 400
"""A judgement: a year of daily files."""
SHOWN_SHEETS = 24
UNREAD_SHEETS = N_(
    'Sheets of {file} that were not read: {sheets}. Set data.sheet to another, or to "*" to stack them all.'
)
NO_TABLE = "none"
"""The format of a file that was found in a folder, and names none of the columns."""


@dataclass(frozen=True)
class Change:
    """Something that reading did to `count` rows, columns or values. It never quotes a value.

    `what` is a key in English, which `tr` words.
    """

    what: str
    count: int
    unit: Literal["row", "column", "value", "sheet", "table"] = "value"
    column: str | None = None
    is_left_out: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        if self.column is None:
            return tr("{some}: {what}", some=count(self.count, self.unit), what=tr(self.what))
        some, column = count(self.count, self.unit), names([self.column])
        return tr("{some} of {column}: {what}", some=some, column=column, what=tr(self.what))


@dataclass(frozen=True, eq=False, repr=False)
class Table(blocks.Result):
    """The rows of a source, with one kind per column."""

    frame: pd.DataFrame
    reading: Reading
    digest: str = ""
    changes: tuple[Change, ...] = ()
    label: str = field(default_factory=lambda: tr("the table"))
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
        return pd.DataFrame(lines, columns=[N_("column"), N_("kind"), N_("read as")]).set_index("column")

    def sentence(self) -> str:
        if added := len(self.reading.companions):
            return sentences(
                self._what_was_read(), tr("Added {columns} for limits and remarks.", columns=count(added, "column"))
            )
        return self._what_was_read()

    def _what_was_read(self) -> str:
        tally = Counter(
            kind
            for name, kind in self.reading.kinds.items()
            if name not in (*self.reading.companions, self.reading.derived)
        )
        kinds = kinds_in_words(tally)
        rows = count(len(self.frame), "row")
        columns = count(tally.total(), "column")
        if not self.form:
            return tr(
                "Read {rows} and {columns} ({kinds}) from {label}.",
                rows=rows,
                columns=columns,
                kinds=kinds,
                label=self.label,
            )
        form = _form_in_words(self.form)
        if "sampled_from" not in self.form:
            return tr(
                "Read {rows} and {columns} ({kinds}) from {label}, as {form}.",
                rows=rows,
                columns=columns,
                kinds=kinds,
                label=self.label,
                form=form,
            )
        return tr(
            "Read a random sample of {rows} out of {total:,}, and {columns} ({kinds}) from {label}, as {form}.",
            rows=rows,
            total=self.form["sampled_from"],
            columns=columns,
            kinds=kinds,
            label=self.label,
            form=form,
        )

    def evidence(self) -> list[str]:
        read = self.to_frame().assign(kind=lambda lines: lines["kind"].map(kind_word))
        read = read.rename(columns=tr).rename_axis(tr("column"))
        columns = blocks.fold(tr("How each column was read"), blocks.table(read, most=SHOWN_COLUMNS))
        found: list[str] = [blocks.table(self._ledger()), columns] if self.changes else [columns]
        if "files" not in self.form:
            return found
        return [blocks.fold(tr("How each file was read"), blocks.table(self._files(), most=SHOWN_FILES)), *found]

    def as_text(self) -> str:
        """What `inspect` prints: the sentence, a line per column, and every change."""
        lines = [(tr("column"), tr("kind"), tr("gaps"), tr("distinct"), tr("read as"))]
        columns = self.reading.columns
        for (name, spelling), short in zip(columns.items(), told_apart(columns), strict=True):
            facts = _describe(self.frame[name], spelling.kind)
            ends = [_end_in_words(facts[end]) for end in ("min", "max") if facts.get(end) is not None]
            how = _in_turn(_how_read(spelling), span(*ends) if ends else "")
            lines.append((short, kind_word(spelling.kind), f"{facts['missing']:,}", f"{facts['distinct']:,}", how))
        width = max(width_of(line[0]) for line in lines)
        grid = [
            f"{name}{_room(name, width)}  {kind}{_room(kind, 8)}  {_room(missing, 9)}{missing}  "
            f"{_room(distinct, 9)}{distinct}  {how}"
            for name, kind, missing, distinct, how in lines
        ]
        ledger = ["", tr("Changed in reading:"), *(f"  {change}" for change in self.changes)] if self.changes else []
        files = [
            "  " + tr("{name}: {rows}, {how}", name=name, rows=count(rows, "row"), how=how)
            for name, rows, how in self._files().itertuples()
        ]
        unread = [
            tr(UNREAD_SHEETS, file=file["name"], sheets=names(file["unread_sheets"], SHOWN_SHEETS))
            for file in self.form.get("files", [{"name": self.label, **self.form}])
            if "unread_sheets" in file
        ]
        notes = [*unread, *(check.sentence() for check in self._odd_files())]
        return "\n".join([self.sentence(), *files, "", *grid, *ledger, *(["", *notes] if notes else [])])

    def _odd_files(self) -> list[Check]:
        return [check for check in check_files(self.frame, self.form, self.label) if check.findings]

    def _files(self) -> pd.DataFrame:
        lines = [(file["name"], file["rows"], _how_file_was_read(file)) for file in self.form.get("files", ())]
        return pd.DataFrame(lines, columns=[tr("file"), tr("rows"), tr("read as")]).set_index(tr("file"))

    def _ledger(self) -> pd.DataFrame:
        """One line per sort of change, however many columns it touched."""
        sorts: dict[tuple[str, str], list[Change]] = {}
        for change in self.changes:
            sorts.setdefault((change.what, change.unit), []).append(change)
        lines = []
        for (what, unit), changes in sorts.items():
            columns = names(change.column for change in changes if change.column is not None)
            lines.append((count(sum(change.count for change in changes), unit), tr(what), columns))
        return pd.DataFrame(lines, columns=[tr("changed in reading"), trc("reading", "how"), trc("reading", "in")])


def kinds_in_words(tally: Mapping[Any, int]) -> str:
    """`3 numbers and 2 categories`, for so many columns of each kind."""
    counted = {
        "number": trn("{n:,} number", "{n:,} numbers", tally.get("number", 0)),
        "category": trn("{n:,} category", "{n:,} categories", tally.get("category", 0)),
        "date": trn("{n:,} date", "{n:,} dates", tally.get("date", 0)),
        "text": trn("{n:,} free text", "{n:,} free texts", tally.get("text", 0)),
        "id": trn("{n:,} identifier", "{n:,} identifiers", tally.get("id", 0)),
    }
    return listing(words for kind, words in counted.items() if tally.get(kind))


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
        return tr("made as {formula}", formula=spelling.made_from["shown"])
    if spelling.kind == "number":
        mark = tr("numbers with a decimal comma") if spelling.decimal == "comma" else trc("read as", "numbers")
        return tr("{numbers}, in {unit}", numbers=mark, unit=spelling.unit) if spelling.unit else mark
    if spelling.kind == "date":
        order = spelling.date_order and tr(ORDER_WORDS[spelling.date_order])
        clock = _clock(spelling.offset) or (spelling.zone and tr("on the local clock"))
        return _in_turn(trc("read as", "dates"), order, clock)
    return {"category": trc("read as", "labels"), "text": tr("free text"), "id": tr("exactly as typed")}[spelling.kind]


def _in_turn(*remarks: str | None) -> str:
    return trc("between remarks", ", ").join(filter(None, remarks))


def _clock(offset: int | None) -> str:
    if not offset:
        return "" if offset is None else tr("in UTC{offset}", offset="")
    sign = "+" if offset > 0 else "-"
    hours, minutes = divmod(abs(offset), 60)
    return tr("in UTC{offset}", offset=f"{sign}{hours:02}:{minutes:02}")


def _how_file_was_read(form: Mapping[str, Any]) -> str:
    if form.get("format") == NO_TABLE:
        return tr("passed over, as it names none of the columns")
    if not form["rows"]:
        return trc("read as", "empty")
    spellings = [tr(SPELLING_WORDS[choice]) for choice in form.get("spellings", ()) if choice in SPELLING_WORDS]
    return _in_turn(_form_in_words(form), *spellings)


def _form_in_words(form: Mapping[str, Any]) -> str:
    if "files" in form:
        return count(sum(file.get("format") != NO_TABLE for file in form["files"]), "stacked file")
    if "sheet" in form:
        return tr("the sheet {sheet} of a workbook", sheet=names([form["sheet"]]))
    if form["format"] == "page":
        return tr("table {number} of a web page", number=form["table"])
    if form["format"] != "text":
        return {"parquet": "Parquet", "json": "JSON"}.get(form["format"], tr("the result of a query"))
    encoding = ENCODING_NAMES.get(form["encoding"], form["encoding"])
    if form["separator"] is None:
        return tr("{encoding} text", encoding=encoding)
    if name := {mark: name for name, mark in SEPARATORS.items()}.get(form["separator"]):
        return tr(SEPARATED[name], encoding=encoding)
    return tr("{encoding} text separated by {mark}", encoding=encoding, mark=names([form["separator"]]))


def _end_in_words(end: float | str) -> str:
    return end.removesuffix("T00:00:00") if isinstance(end, str) else f"{end:.10g}"


def _room(text: str, width: int) -> str:
    return " " * (width - width_of(text))
