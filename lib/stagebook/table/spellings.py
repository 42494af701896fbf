"""Resolve what single values leave open: the decimal mark, and the order of day, month and year."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from stagebook.display.labels import shorten
from stagebook.display.words import count
from stagebook.errors import InputError
from stagebook.language import N_, either, sentences, tr
from stagebook.params.section import Kind
from stagebook.table.dates import ORDERS, Dates
from stagebook.table.infer import FEW_REMARKS
from stagebook.table.intake import Intake
from stagebook.table.kinds import HAN
from stagebook.table.numbers import MARKS, POWERS
from stagebook.table.reading import Reading, Spelling
from stagebook.table.result import ORDER_WORDS
from stagebook.table.units import is_named_in, unit_name
from stagebook.table.values import Parsed

CLEAR_MAJORITY = 20
"""A spelling wins over another that misreads this many times more rows.

A judgement: a lower ratio refuses fewer files with a few typos, and accepts more that really mix two spellings.
"""
MOST_STRAYS = 5
"""Unreadable values to remember: enough to tell a few recurring remarks from a column of something else."""
MOST_LOST_AGAIN = 0.2
"""Of new rows, that may be in a unit that training lost: twice the share that a column of numbers may lose."""


NOT_HELD = {
    "number": N_(
        '{label}: column "{name}" should hold numbers, but {strays:,} of its {values:,} values do not, such as '
        '"{example}".'
    ),
    "date": N_(
        '{label}: column "{name}" should hold dates, but {strays:,} of its {values:,} values do not, such as '
        '"{example}".'
    ),
}


@dataclass
class SpellingEvidence:
    """What a column's own values say about its spelling. It adds up over batches, however they are cut."""

    kind: Kind
    rows: int = 0
    misfits: Counter[str] = field(default_factory=Counter)
    doubts: dict[tuple[str, str], str] = field(default_factory=dict)
    """For two spellings, the first value that both read, differently."""
    years: dict[str, set[int]] = field(default_factory=dict)
    offsets: set[int] = field(default_factory=set)
    units: Counter[str] = field(default_factory=Counter)
    percentages: int = 0
    dotted: bool = False
    stray_rows: int = 0
    strays: list[str] = field(default_factory=list)
    """The first few values that no spelling reads."""

    def add(self, parsed: Parsed) -> None:
        column, meanings = parsed.column, parsed.meanings
        self.rows += column.rows(parsed.readable)
        self.stray_rows += column.rows(parsed.unreadable)
        strays = [column.text[position].as_py() for position in np.flatnonzero(parsed.unreadable)[:MOST_STRAYS]]
        self.strays = list(dict.fromkeys(self.strays + strays))[:MOST_STRAYS]
        for choice, values in meanings.readings.items():
            self.misfits[choice] += column.rows(parsed.readable & np.isnan(values))
        for (one, a), (other, b) in combinations(meanings.readings.items(), 2):
            if (differ := (a < b) | (a > b)).any():  # unlike !=, false where either is unreadable
                self.doubts.setdefault((one, other), column.text[differ.argmax()].as_py())
        if not isinstance(meanings, Dates):
            self.units.update({unit: column.rows(where & parsed.readable) for unit, where in meanings.units.items()})
            self.percentages += column.rows((meanings.powers == POWERS["%"]) & parsed.readable)
            return
        self.dotted |= meanings.dotted
        self.offsets.update(
            np.unique(meanings.offsets[parsed.readable & ~np.isnan(meanings.offsets)]).astype(int).tolist()
        )
        for order, values in meanings.readings.items():
            years = np.unique(values[~np.isnat(values)].astype("datetime64[Y]"))
            self.years.setdefault(order, set()).update(years.astype(int).tolist())

    def check_readable(self, name: str, intake: Intake, advice: str) -> None:
        """Refuse a column that is mostly something else. The same few remarks are only missing values."""
        if self.stray_rows > self.rows and (not self.rows or len(self.strays) > FEW_REMARKS):
            raise InputError(
                sentences(
                    tr(
                        NOT_HELD[self.kind],
                        label=intake.label,
                        name=name,
                        strays=self.stray_rows,
                        values=self.stray_rows + self.rows,
                        example=shorten(self.strays[0]),
                    ),
                    advice,
                )
            )

    def check_unit(self, name: str, intake: Intake, trained: Spelling) -> None:
        """Refuse new rows of which any is in another unit. As a gap, it would get an answer that looks sound.

        A few in a unit that training lost too are gaps again, so that a model takes the file that it learned from.
        """
        unit = unit_name(trained.unit) if trained.unit else self.commonest_unit
        if unit and not trained.unit and 2 * self.units[unit] <= self.rows and not is_named_in(name, unit):
            raise _stray(unit, self.units[unit], name, intake)
        if self.percentages and trained.is_no_share:
            raise _stray("%", self.percentages, name, intake)
        for other, rows in (+self.units).most_common():
            if other != unit and not (other in trained.lost_units and rows <= MOST_LOST_AGAIN * self.rows):
                said = (
                    N_('{label}: column "{name}" has {values} in {other}, but the model learned it in {unit}.')
                    if trained.unit
                    else N_('{label}: column "{name}" has {values} in {other}, but others in {unit}.')
                )
                problem = tr(said, label=intake.label, name=name, values=count(rows, "value"), other=other, unit=unit)
                raise InputError(sentences(problem, tr("Convert them to {unit}.", unit=unit)))

    @property
    def choices(self) -> list[str]:
        return list(ORDERS if self.kind == "date" else MARKS)

    @property
    def fitting(self) -> list[str]:
        """The spellings that fit the whole column: none if it mixes them."""
        best, second = sorted(self.misfits[choice] for choice in self.choices)[:2]
        if best and second < CLEAR_MAJORITY * best:
            return []
        return [choice for choice in self.choices if self.misfits[choice] == best]

    @property
    def likely(self) -> list[str]:
        """As `fitting`, but 25/03/24 and 26/03/24 are not of 2025 and 2026: years change more slowly than days."""
        fitting = self.fitting
        others = [choice for choice in fitting if choice != "year_first"]
        if others and others != fitting and len(self.years["year_first"]) >= len(self.years[others[0]]):
            return others
        return fitting

    @property
    def verdict(self) -> str | None:
        return likely[0] if len(likely := self.likely) == 1 else None

    @property
    def commonest_unit(self) -> str | None:
        carried = sorted(unit for unit, rows in self.units.items() if rows)
        return max(carried, key=self.units.__getitem__, default=None)

    @property
    def offset(self) -> int | None:
        """The column's one offset from UTC. Several are all put in UTC."""
        return 0 if len(self.offsets) > 1 else min(self.offsets, default=None)

    def doubt(self, among: list[str]) -> str | None:
        """A value that two of these spellings read differently."""
        return next((self.doubts[pair] for pair in combinations(among, 2) if pair in self.doubts), None)


def _stray(unit: str, rows: int, name: str, intake: Intake) -> InputError:
    problem = tr(
        '{label}: column "{name}" has {values} in {unit}, but the model learned it with no unit.',
        label=intake.label,
        name=name,
        values=count(rows, "value"),
        unit=unit,
    )
    return InputError(sentences(problem, tr("Write them as plain numbers, on the scale of training.")))


def new_units(read: Reading, trained: Reading) -> dict[str, str]:
    """By column, the unit of new rows where neither the training values nor the column's name had it."""
    plain = (name for name in read.columns if name in trained.columns and not trained.columns[name].unit)
    return {name: unit for name in plain if (unit := read.columns[name].unit) and not is_named_in(name, unit)}


def resolve_spellings(
    evidence: Mapping[str, SpellingEvidence],
    intake: Intake,
    trained: Reading | None = None,
    disputed: Container[str] = (),
) -> dict[str, Spelling]:
    """The spelling of each number or date column. New rows fall back on the `trained` one.

    What is merely usual does not decide a column that is `disputed` among the files of a stack.
    """
    source = intake.source
    separator = intake.form.get("separator")
    before = trained.columns if trained else {}
    same_form = trained is not None and separator == trained.separator
    mark = _shared(evidence, "number", {})
    new_mark = _shared(evidence, "number", before)
    order = _shared(evidence, "date", {})
    new_order = _shared(evidence, "date", before)
    is_chinese = any(HAN.search(name) for name in evidence)
    spellings = {}
    for name, own in evidence.items():
        old = before.get(name, Spelling(own.kind))
        if own.kind == "number":
            hints = [
                new_mark,
                old.decimal if same_form else None,
                mark,
                _mark_of_separator(own, separator),
                old.decimal,
                None if name in disputed else _usual_mark(own, separator, is_chinese),
            ]
            unit = old.unit or own.commonest_unit
            lost = tuple(sorted(set(+own.units) - {unit}))
            decimal = _choose(name, own, source.decimal, hints, intake)
            spellings[name] = replace(old, decimal=decimal, unit=unit, lost_units=lost)
            continue
        continental = "day_first" if (separator == ";" or mark == "comma") and name not in disputed else None
        by_dots = "day_first" if own.dotted and not old.dotted else None
        if "year_first" in own.likely:  # 24.03.25 is also how Chinese writes 2024-03-25
            continental = by_dots = None
        hints = [new_order, by_dots, old.date_order, order, continental]
        is_open = own.doubts or any(own.misfits.values())
        chosen = _choose(name, own, source.date_order, hints, intake) if is_open else None
        offset = old.offset if trained else own.offset
        spellings[name] = replace(old, date_order=chosen, dotted=own.dotted, offset=offset)
    return spellings


def _shared(evidence: Mapping[str, SpellingEvidence], kind: Kind, before: Mapping[str, Spelling]) -> str | None:
    """The spelling that all clear columns of a kind agree on, leaving out those that are spelled as `before`."""
    verdicts = set()
    for name, own in evidence.items():
        if own.kind == kind and (verdict := own.verdict):
            old = before.get(name)
            if old is None or (old.decimal or old.date_order) not in own.fitting:
                verdicts.add(verdict)
    return verdicts.pop() if len(verdicts) == 1 else None


def _mark_of_separator(own: SpellingEvidence, separator: str | None) -> str | None:
    """Commas between values go with a decimal point, and semicolons exist to free the comma for decimals."""
    if separator == ";":
        return "comma" if "," in (own.doubt(own.choices) or "") else None
    return "point" if separator == "," else None


def _usual_mark(own: SpellingEvidence, separator: str | None, is_chinese: bool) -> str | None:
    """With nothing else to go by, 1.234 is plain, except between semicolons. So is 1,234 in dollars or in Chinese."""
    is_plain = "." in (own.doubt(own.choices) or "") and separator != ";"
    return "point" if is_plain or is_chinese or any(unit[0] in "$£¥" for unit in own.units) else None


def _choose(
    name: str, own: SpellingEvidence, setting: str | None, hints: list[str | None], intake: Intake
) -> str | None:
    fitting, likely = own.fitting, own.likely
    if setting and (not fitting or own.misfits[setting] * CLEAR_MAJORITY <= own.rows):
        return setting
    if chosen := next((hint for hint in hints if hint in fitting), own.verdict):
        return chosen
    if (value := own.doubt(likely or own.choices)) is None:
        return None
    if own.kind == "number":
        raise InputError(
            tr(
                '{label}: column "{name}" holds {value}, whose mark may stand for decimals or for thousands, and '
                "nothing else in the table says which. Set data.decimal to point or comma, or write the numbers "
                "without thousands marks, as in 1234.50.",
                label=intake.label,
                name=name,
                value=shorten(value),
            )
        )
    orders = likely or own.choices[:2]
    raise InputError(
        tr(
            '{label}: column "{name}" holds {value}, which can be read {ways}, and the rest of the table does not say '
            "which. Set data.date_order to {orders}, or write the dates as in 2024-03-25.",
            label=intake.label,
            name=name,
            value=shorten(value),
            ways=either(tr(ORDER_WORDS[order]) for order in orders),
            orders=either(orders),
        )
    )
