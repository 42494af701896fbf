"""Settle what single values leave open: the decimal mark, and the order of day, month and year."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from stagebook.display.words import shorten
from stagebook.errors import InputError
from stagebook.params.section import Kind
from stagebook.table.dates import ORDERS, Dates
from stagebook.table.intake import Intake
from stagebook.table.kinds import HAN
from stagebook.table.numbers import MARKS
from stagebook.table.reading import Reading, Spelling
from stagebook.table.values import Parsed

CLEAR_MAJORITY = 20
"""A spelling wins over another that misreads this many times more rows."""


@dataclass
class Evidence:
    """What a column's own values say about its spelling. It adds up over batches, however they are cut."""

    kind: Kind
    rows: int = 0
    misfits: Counter[str] = field(default_factory=Counter)
    doubts: dict[tuple[str, str], str] = field(default_factory=dict)
    """For two spellings, the first value that both read, differently."""
    years: dict[str, set[int]] = field(default_factory=dict)
    offsets: set[int] = field(default_factory=set)
    units: Counter[str] = field(default_factory=Counter)
    dotted: bool = False
    stray_rows: int = 0
    strays: list[str] = field(default_factory=list)
    """The first few values that no spelling reads."""

    def add(self, parsed: Parsed) -> None:
        column, meanings = parsed.column, parsed.meanings
        self.rows += column.rows(parsed.readable)
        self.stray_rows += column.rows(parsed.unreadable)
        strays = [column.text[position].as_py() for position in np.flatnonzero(parsed.unreadable)[:5]]
        self.strays = list(dict.fromkeys(self.strays + strays))[:5]
        for choice, values in meanings.readings.items():
            self.misfits[choice] += column.rows(parsed.readable & np.isnan(values))
        for (one, a), (other, b) in combinations(meanings.readings.items(), 2):
            if (differ := (a < b) | (a > b)).any():
                self.doubts.setdefault((one, other), column.text[differ.argmax()].as_py())
        if not isinstance(meanings, Dates):
            self.units.update({unit: column.rows(where & parsed.readable) for unit, where in meanings.units.items()})
            return
        self.dotted |= meanings.dotted
        self.offsets.update(
            np.unique(meanings.offsets[parsed.readable & ~np.isnan(meanings.offsets)]).astype(int).tolist()
        )
        for order, values in meanings.readings.items():
            years = np.unique(values[~np.isnat(values)].astype("datetime64[Y]"))
            self.years.setdefault(order, set()).update(years.astype(int).tolist())

    def check_readable(self, name: str, intake: Intake, advice: str) -> None:
        """Refuse a column that is mostly something else. The same few remarks among its values are only gaps."""
        if self.stray_rows > self.rows and (not self.rows or len(self.strays) > 3):
            raise InputError(
                f'{intake.label}: column "{name}" should hold {self.kind}s, but {self.stray_rows:,} of its'
                f' {self.stray_rows + self.rows:,} values do not, such as "{shorten(self.strays[0])}". {advice}'
            )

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
        return self.likely[0] if len(self.likely) == 1 else None

    def doubt(self, among: list[str]) -> str | None:
        """A value that two of these spellings read differently."""
        return next((self.doubts[pair] for pair in combinations(among, 2) if pair in self.doubts), None)


def settle(evidence: Mapping[str, Evidence], intake: Intake, trained: Reading | None = None) -> dict[str, Spelling]:
    """The spelling of each number or date column. New rows fall back on the `trained` one."""
    source, separator = intake.source, intake.form.get("separator")
    before = trained.columns if trained else {}
    same_form = trained is not None and separator == trained.separator
    mark, new_mark = _shared(evidence, "number", {}), _shared(evidence, "number", before)
    order, new_order = _shared(evidence, "date", {}), _shared(evidence, "date", before)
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
            ]
            hints += [_usual_mark(own, separator, is_chinese)]
            unit = old.unit or min(+own.units, key=lambda unit: (-own.units[unit], unit), default=None)
            spellings[name] = replace(old, decimal=_choose(name, own, source.decimal, hints, intake), unit=unit)
            continue
        continental = "day_first" if separator == ";" or mark == "comma" else None
        by_dots = "day_first" if own.dotted and not old.dotted else None
        if "year_first" in own.likely:  # 24.03.25 is also how Chinese writes 2024-03-25
            continental = by_dots = None
        hints = [new_order, by_dots, old.date_order, order, continental]
        is_open = own.doubts or any(own.misfits.values())
        chosen = _choose(name, own, source.date_order, hints, intake) if is_open else None
        offset = None if not own.offsets else min(own.offsets) if len(own.offsets) == 1 else 0
        spellings[name] = replace(old, date_order=chosen, dotted=own.dotted, offset=old.offset if trained else offset)
    return spellings


def _shared(evidence: Mapping[str, Evidence], kind: Kind, before: Mapping[str, Spelling]) -> str | None:
    """The spelling that all clear columns of a kind agree on, leaving out those that are spelled as `before`."""
    verdicts = set()
    for name, own in evidence.items():
        old = before.get(name, Spelling(kind))
        if own.kind == kind and own.verdict and (not before or (old.decimal or old.date_order) not in own.fitting):
            verdicts.add(own.verdict)
    return verdicts.pop() if len(verdicts) == 1 else None


def _mark_of_separator(own: Evidence, separator: str | None) -> str | None:
    """Commas between values go with a decimal point, and semicolons exist to free the comma for decimals."""
    if separator == ";":
        return "comma" if "," in (own.doubt(own.choices) or "") else None
    return "point" if separator == "," else None


def _usual_mark(own: Evidence, separator: str | None, is_chinese: bool) -> str | None:
    """With nothing else to go by, 1.234 is plain, except between semicolons. So is 1,234 in dollars or in Chinese."""
    is_plain = "." in (own.doubt(own.choices) or "") and separator != ";"
    return "point" if is_plain or is_chinese or own.units.keys() & {"$", "£", "¥"} else None


def _choose(name: str, own: Evidence, setting: str | None, hints: list[str | None], intake: Intake) -> str | None:
    fitting, likely = own.fitting, own.likely
    if setting and (not fitting or own.misfits[setting] * CLEAR_MAJORITY <= own.rows):
        return setting
    if chosen := next((hint for hint in hints if hint in fitting), own.verdict):
        return chosen
    if (value := own.doubt(likely or own.choices)) is None:
        return None
    where = f'{intake.label}: column "{name}" holds {shorten(value)}'
    if own.kind == "number":
        raise InputError(
            f"{where}, whose mark may stand for decimals or for thousands, and nothing else in the table says which."
            " Set data.decimal to point or comma, or write the numbers without thousands marks, as in 1234.50."
        )
    orders = likely or own.choices[:2]
    raise InputError(
        f"{where}, which can be read {' or '.join(orders).replace('_', ' ')}, and the rest of the table does not say"
        f" which. Set data.date_order to {' or '.join(orders)}, or write the dates as in 2024-03-25."
    )
