"""Each stacked file's own decimal mark and order of dates. Where its values leave that open, its siblings speak."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from stagebook.language import tr
from stagebook.params.section import Kind
from stagebook.table.cells import Distinct, as_numpy
from stagebook.table.dates import DOTTED, ORDERS, Dates, years_of
from stagebook.table.exports import check_one_unit, counts_dates, in_one_spelling, rows_per_file
from stagebook.table.intake import Intake
from stagebook.table.numbers import Numbers, parse_numbers
from stagebook.table.reading import Reading, Spelling
from stagebook.table.spellings import MOST_STRAYS, SpellingEvidence, resolve_spellings
from stagebook.table.stacking import ORIGIN, joined
from stagebook.table.values import Parsed, parse_as

Evidence = dict[str, SpellingEvidence]


@dataclass
class Siblings:
    """A column's values are parsed once for all the files, and their evidence is counted by file.

    `origins` gives each row's file. A source that is not stacked has no `files`, and its columns pass unchanged.
    """

    files: list[Intake]
    evidence: dict[int, Evidence] = field(default_factory=lambda: defaultdict(dict))
    choices: dict[str, dict[int, str | None]] = field(default_factory=lambda: defaultdict(dict))
    """For each column, the spelling of each file in which it makes a difference."""

    def evened(
        self, name: str, column: Distinct, kind: Kind | None, origins: np.ndarray
    ) -> tuple[Distinct, Kind | None, int]:
        """The column in one spelling, its kind if that is now known, and how many rows were changed."""
        if not self.files:
            return column, kind, 0
        column, changed = in_one_spelling(column, origins, kind)
        return column, kind or ("date" if counts_dates(name, column, origins) else None), changed

    def check_unit(self, name: str, column: Distinct, origins: np.ndarray, numbers: Numbers | None = None) -> None:
        if self.files:
            check_one_unit(name, column, numbers or parse_numbers(column), origins, self.files)

    def add(self, name: str, kind: Kind, parsed: Parsed, origins: np.ndarray) -> None:
        if not self.files:
            return
        column, meanings = parsed.column, parsed.meanings

        def counted(where: np.ndarray) -> Iterator[tuple[SpellingEvidence, int]]:
            if where.any():
                rows = rows_per_file(column, where, origins)
                for file in np.flatnonzero(rows).tolist():
                    if name not in self.evidence[file]:
                        self.evidence[file][name] = SpellingEvidence(kind, years=defaultdict(set))
                    yield self.evidence[file][name], int(rows[file])

        for own, rows in counted(parsed.readable):
            own.rows += rows
        for own, rows in counted(parsed.unreadable):
            own.stray_rows += rows
        strays = pd.DataFrame({"file": origins, "code": column.codes})[parsed.unreadable[column.codes]]
        for file, code in strays.drop_duplicates().groupby("file").head(MOST_STRAYS).to_numpy().tolist():
            own = self.evidence[file][name]
            own.strays = list(dict.fromkeys([*own.strays, column.text[code].as_py()]))[:MOST_STRAYS]
        for choice, values in meanings.readings.items():
            for own, rows in counted(parsed.readable & np.isnan(values)):
                own.misfits[choice] += rows
        for (one, a), (other, b) in combinations(meanings.readings.items(), 2):
            in_doubt = np.flatnonzero(((a < b) | (a > b))[column.codes])
            for row in in_doubt[np.unique(origins[in_doubt], return_index=True)[1]]:
                self.evidence[origins[row]][name].doubts.setdefault(
                    (one, other), column.text[column.codes[row]].as_py()
                )
        if not isinstance(meanings, Dates):
            for unit, where in meanings.units.items():
                for own, rows in counted(where & parsed.readable):
                    own.units[unit] += rows
            return
        for own, _ in counted(column.match(DOTTED, parsed.readable & meanings.dotted)):
            own.dotted = True
        for order, values in meanings.readings.items():
            short = (meanings.short & ~np.isnat(values))[column.codes]
            for pair in np.unique(origins[short].astype(int) * 10_000 + years_of(values)[column.codes[short]]).tolist():
                self.evidence[pair // 10_000][name].years[order].add(pair % 10_000)

    def add_whole(self, columns: Mapping[str, Parsed], pooled: Evidence, origins: np.ndarray, intake: Intake) -> None:
        """A study's columns, and beside a sample the rows that were kept to show each file's spelling."""
        witnesses = joined(intake.witnesses) if self.files and "sampled_from" in intake.form else None
        for name, parsed in columns.items():
            kind = pooled[name].kind
            self.add(name, kind, parsed, origins)
            if witnesses is not None:
                more = parse_as(kind, Distinct.of(witnesses[name]), name=name)
                self.add(name, kind, more, as_numpy(witnesses[ORIGIN]))

    def check_like(self, trained: Reading, few_values: int) -> None:
        """Refuse a file of new rows that would be refused alone."""
        for file, columns in sorted(self.evidence.items()):
            for name, own in columns.items():
                if own.units or own.percentages:
                    own.check_unit(name, self.files[file], trained.columns[name])
                if own.stray_rows >= few_values:
                    own.check_readable(name, self.files[file], tr("Check that it is the right column."))

    def resolve(self, pooled: Evidence, intake: Intake, trained: Reading | None = None) -> dict[str, Spelling]:
        """As `resolve_spellings`. A mark or an order is kept for new rows only if all the files have it."""
        if not self.files:
            return resolve_spellings(pooled, intake, trained)
        telling = {
            file: {name: own for name, own in columns.items() if own.doubts or own.misfits}
            for file, columns in sorted(self.evidence.items())
        }
        for name in pooled:
            _share_years([columns[name] for columns in telling.values() if name in columns])
        overall = _agreed(list(telling.values()))
        by_separator = defaultdict(list)
        for file, columns in telling.items():
            by_separator[self.files[file].form.get("separator")].append(columns)
        alike = {separator: _agreed(group) for separator, group in by_separator.items()}
        for file, columns in telling.items():
            own, chosen = self.files[file], {name: one.verdict for name, one in columns.items()}
            is_set = own.source.decimal or own.source.date_order
            if any(one.doubts and (is_set or len(one.fitting) != 1) for one in columns.values()):
                separator = own.form.get("separator")
                before = _expected(self.evidence[file], separator, alike[separator], overall, trained)
                spellings = resolve_spellings(self.evidence[file], own, before, overall.disputed)
                chosen = {name: spellings[name].decimal or spellings[name].date_order for name in columns}
            for name, choice in chosen.items():
                self.choices[name][file] = choice
            if made := sorted(set(filter(None, chosen.values()))):
                intake.form["files"][file]["spellings"] = made
        spellings = resolve_spellings({name: replace(own, doubts={}) for name, own in pooled.items()}, intake, trained)
        for name, by_file in self.choices.items():
            spellings[name] = _spelled(spellings[name], _only(set(by_file.values())))
        return spellings

    def settled(self, name: str, parsed: Parsed, origins: np.ndarray) -> Parsed:
        """Where the files differ, each value with the one reading that it has in its own file."""
        choices = list(dict.fromkeys(self.choices.get(name, {}).values()))
        if len(choices) < 2:
            return parsed
        per_file = np.zeros(len(self.files), int)
        per_file[list(self.choices[name])] = [choices.index(choice) for choice in self.choices[name].values()]
        codes, pairs = pd.factorize(parsed.column.codes.astype(int) * len(choices) + per_file[origins])
        kept, chosen = np.divmod(pairs, len(choices))
        meanings = _taken(parsed.meanings, kept)
        read = meanings.written if isinstance(meanings, Dates) else meanings.under
        values = np.stack([read(choice) for choice in choices])[chosen, np.arange(len(kept))]
        if not isinstance(meanings, Dates):
            formatted = meanings.formatted | (np.isfinite(values) & (values != meanings.readings["point"]))
            meanings = replace(meanings, formatted=formatted)
        meanings = replace(meanings, readings=dict.fromkeys(meanings.readings, values))
        return replace(parsed, column=Distinct(parsed.column.values.take(kept), codes), meanings=meanings)


@dataclass
class _Agreement:
    """What some files say together."""

    spellings: dict[str, str] = field(default_factory=dict)
    disputed: set[str] = field(default_factory=set)
    dotted: set[str] = field(default_factory=set)
    shared: dict[Kind, str | None] = field(default_factory=dict)
    """The spelling that all the clear columns of a kind have."""

    def of(self, name: str, kind: Kind) -> str | None:
        return self.spellings.get(name) or self.shared.get(kind)


def _share_years(files: list[SpellingEvidence]) -> None:
    """A file for each day cannot show that 24/03/25 and 24/03/26 are of one year, but the files together do."""
    short = [own for own in files if own.years and "year_first" in own.fitting]
    years = {order: set[int]().union(*(own.years[order] for own in short)) for order in ORDERS}
    if len(years["year_first"]) < max(map(len, years.values())):
        for own in short:
            own.years = years


def _agreed(files: list[Evidence]) -> _Agreement:
    agreement = _Agreement()
    verdicts = defaultdict(set)
    for name in dict.fromkeys(name for columns in files for name in columns):
        each = [columns[name] for columns in files if name in columns]
        kind, choices = each[0].kind, each[0].choices
        common = set(choices).intersection(*(own.fitting or choices for own in each))
        if not common:
            agreement.disputed.add(name)
            verdicts[kind].update(choices)
        elif verdict := _only(common) or _only(common & {choice for own in each for choice in own.likely}):
            agreement.spellings[name] = verdict
            verdicts[kind].add(verdict)
            agreement.dotted.update([name] if any(own.dotted and own.verdict for own in each) else [])
    agreement.shared = {kind: _only(found) for kind, found in verdicts.items()}
    return agreement


def _expected(
    columns: Evidence, separator: str | None, alike: _Agreement, overall: _Agreement, trained: Reading | None
) -> Reading:
    """What stands in for a training file. A decimal mark goes with a separator, so files with the same one go first."""
    is_as_trained = trained is not None and trained.separator == separator
    spellings = {}
    for name, own in columns.items():
        old = trained.columns[name] if trained else Spelling(own.kind)
        if own.kind == "date" and (order := overall.of(name, "date")):
            old = replace(old, date_order=order, dotted=name in overall.dotted)
        elif own.kind == "date" and name in overall.disputed:
            old = replace(old, date_order=None)
        elif own.kind == "number" and "number" in alike.shared:
            old = replace(old, decimal=alike.of(name, "number"))
        elif own.kind == "number" and not (is_as_trained and old.decimal):
            old = replace(old, decimal=overall.spellings.get(name, old.decimal))
        spellings[name] = old
    return Reading(spellings, separator if is_as_trained or "number" in alike.shared else "another")


def _spelled(spelling: Spelling, choice: str | None) -> Spelling:
    return replace(spelling, decimal=choice) if spelling.kind == "number" else replace(spelling, date_order=choice)


def _only(choices: set[Any]) -> str | None:
    return next(iter(choices)) if len(choices) == 1 else None


def _taken(meanings: Any, positions: np.ndarray) -> Any:
    """The meanings of the values at these positions."""

    def take(held: Any) -> Any:
        if isinstance(held, Mapping):
            return {key: array[positions] for key, array in held.items()}
        return held[positions] if isinstance(held, np.ndarray) else held

    return replace(meanings, **{one.name: take(getattr(meanings, one.name)) for one in fields(meanings)})
