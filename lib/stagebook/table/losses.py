"""What reading lost, where it is enough to put on the front page."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

from stagebook.display.words import count, percent, quoted
from stagebook.findings import Check, Finding
from stagebook.language import N_, tr
from stagebook.table.locate import EMPTY
from stagebook.table.names import match_names
from stagebook.table.new_rows import PART
from stagebook.table.odd_files import check_files, numbered
from stagebook.table.query.result import Account, QueryTable
from stagebook.table.result import MIXED_UNITS, NOT_DRAWN, UNREADABLE, Table
from stagebook.table.values import INFINITE, LIMIT, OTHER_UNIT, REMARK

MOST_LOST = 0.02
"""A judgement: the share of a column's values, or of the rows, that may go with only a line in the exploration."""
FEW_ROWS = 10
"""A judgement: titles, a total and notes take up to this many rows of any table."""
LOST = {
    "number": N_("{lost} of the {filled} in {column} ({share}) could not be read as numbers, and so count as missing."),
    "date": N_("{lost} of the {filled} in {column} ({share}) could not be read as dates, and so count as missing."),
}
LOST_TARGET = {
    "number": N_(
        "{lost} of the {filled} of the target {column} ({share}) are no numbers, so those rows have no target."
    ),
    "date": N_("{lost} of the {filled} of the target {column} ({share}) are no dates, so those rows have no target."),
}
IN_OTHER_UNIT = N_("{lost} of the {filled} in {column} are in another unit than {unit}, and so count as missing.")
IN_MIXED_UNITS = N_(
    "{column} holds amounts in more than one unit or currency, so its {filled} were not read as numbers."
)
LIMITED = N_(
    "{limits} of the {filled} of the target {column} ({share}) are limits, and each is taken as the limit itself."
)
IN_TABLE = N_("In the table {table}: {said}")
ROWS = N_("Reading changed or left out {rows}: {what}.")


def check_reading(table: Table, target: str | None = None, ignore: Iterable[str] = ()) -> list[Check]:
    """The values and rows that reading could not keep. The columns to `ignore` do not count."""
    targets = match_names(table.reading.columns, [target] if target else [])
    ignored = match_names(table.reading.columns, ignore)
    found, joins = _findings(table, targets, ignored), []
    as_read = table.frame[table.frame[PART] == "train"] if PART in table.frame else table.frame
    as_read = as_read.drop(columns=[table.reading.derived] if table.reading.derived else [])
    files = check_files(as_read, table.form, table.label, ignored)
    if isinstance(table, QueryTable):
        found += _input_findings(table.account, targets, ignored)
        joins = table.account.checks(MOST_LOST)
    codes = ["lost_values", "lost_rows", *(["target_limits"] if targets else [])]
    codes = list(dict.fromkeys([*codes, *(finding.code for finding in found)]))
    checks = [Check(code, tuple(finding for finding in found if finding.code == code)) for code in codes]
    return [*checks, *files, *joins]


def _input_findings(account: Account, targets: Container[str], ignored: Container[str]) -> Iterator[Finding]:
    """Of the columns that a query uses, in each of its tables."""
    sources = [origin for name, column in account.columns.items() if name in targets for origin in column.copies]
    unwanted = {origin for name, column in account.columns.items() if name in ignored for origin in column.copies}
    used = account.used - unwanted
    for name, table in account.tables.items():
        idle = {column for column in table.kinds if (name, column) not in used}
        own = [column for source, column in sources if source == name]
        if name in account.unused:
            continue
        form = dict(table.form)
        if "files" in form:  # nothing has judged whether the names of a query's files are private
            form["files"] = numbered(form["files"])
        odd = [finding for check in check_files(table.frame, form, table.label, idle) for finding in check.findings]
        for finding in [*_findings(table, own, idle), *odd]:
            yield replace(finding, message=tr(IN_TABLE, table=quoted(name), said=finding.message))


def _findings(table: Table, targets: Container[str], ignored: Container[str]) -> list[Finding]:
    tallies: dict[str, Counter[str]] = {}
    for change in table.changes:
        if change.column is not None and change.column not in ignored:
            tallies.setdefault(change.column, Counter())[change.what] += change.count
    found = [one for name, tally in tallies.items() for one in _column_findings(table, name, tally, name in targets)]
    return found + _row_findings(table)


def _column_findings(table: Table, name: str, tally: Counter[str], is_target: bool) -> list[Finding]:
    spelling = table.reading.columns[name]
    lost = tally[UNREADABLE] + tally[INFINITE] + (tally[REMARK] if is_target else 0)
    filled = table.frame[name].count() + sum(tally[what] for what in (UNREADABLE, INFINITE, REMARK, OTHER_UNIT))
    fields = {"column": quoted(name), "filled": count(filled, "value"), "unit": spelling.unit}
    said = []
    if lost > (0 if is_target else MOST_LOST * filled):
        said.append(
            tr(
                (LOST_TARGET if is_target else LOST)[spelling.kind],
                lost=f"{lost:,}",
                share=percent(lost / filled),
                **fields,
            )
        )
    if tally[OTHER_UNIT]:
        said.append(tr(IN_OTHER_UNIT, lost=f"{tally[OTHER_UNIT]:,}", **fields))
    if tally[MIXED_UNITS]:
        said.append(tr(IN_MIXED_UNITS, **fields))
    found = [Finding("lost_values", (name,), sentence) for sentence in said]
    if is_target and (limits := tally[LIMIT]):
        sentence = tr(LIMITED, limits=f"{limits:,}", share=percent(limits / filled), **fields)
        found.append(Finding("target_limits", (name,), sentence))
    return found


def _row_findings(table: Table) -> list[Finding]:
    rows = table.form.get("sampled_from", len(table.frame))
    files = len(table.form.get("files", ())) or 1
    return [
        Finding("lost_rows", (), tr(ROWS, rows=count(change.count, "row"), what=tr(change.what)))
        for change in table.changes
        if change.unit == "row"
        and change.what not in (EMPTY, NOT_DRAWN)
        and change.count > max(FEW_ROWS * files, MOST_LOST * rows)
    ]
