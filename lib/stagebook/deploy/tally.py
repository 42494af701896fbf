"""Counts of what new rows hold. They add up over chunks and partitions, so no row need be kept."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from stagebook.deploy.horizon import rows_beyond
from stagebook.deploy.model import Model
from stagebook.deploy.scores import scores_of
from stagebook.display.aliases import as_text
from stagebook.display.words import count, listing, quoted
from stagebook.drift.limits import count_outside
from stagebook.errors import InputError
from stagebook.estimators.routing import ANSWERED_BY, POOLED, Router
from stagebook.language import N_, tr
from stagebook.params.source import Source
from stagebook.table import Table
from stagebook.table.locate import NO_CASES
from stagebook.table.magnitudes import Sizes, other_scale, refuse, sizes_by_file, sizes_of
from stagebook.table.reading import companion_name
from stagebook.table.remarks import SIDES
from stagebook.table.result import UNREADABLE, Change
from stagebook.table.spellings import new_units
from stagebook.table.values import LIMIT, OTHER_UNIT, RESCALED

MOST_NEW_LABELS = 200
MOST_POOLED_NAMED = 10
ONE_FILE = N_("one of the files of {label}")


@dataclass
class Tally:
    rows: int = 0
    gaps: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)
    new_labels: dict[str, Counter[str]] = field(default_factory=dict)
    """Per column, the commonest of the labels that `unseen` counts."""
    counts: dict[str, np.ndarray] = field(default_factory=dict)
    """Per column, the rows in each of its training bins."""
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    """The same, per score of the model."""
    moments: dict[str, np.ndarray] = field(default_factory=dict)
    """Per output, the sum of its differences from the training mean, and of their squares."""
    outside: Counter[str] = field(default_factory=Counter)
    """Per number column, the rows beyond its training limits."""
    beyond_trend: Counter[str] = field(default_factory=Counter)
    """For the time column, the rows that come after the model's trend has stopped."""
    new_units: dict[str, str] = field(default_factory=dict)
    """Per number column, the unit that its values have and those of training had not."""
    sizes: dict[str, dict[str, Sizes]] = field(default_factory=dict)
    """Per file, and then per number column."""
    limits: Counter[str] = field(default_factory=Counter)
    """Per number column, the values such as <5 whose side the model did not learn."""
    rescaled: Counter[str] = field(default_factory=Counter)
    """Per number column, the bare numbers that were given the %, K or 万 of the training values."""
    other_units: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """The values that became gaps for their unit, by their column, their units and the model's."""
    no_cases: Counter[str] = field(default_factory=Counter)
    """The rows that are totals, labels or notes, by what reading says of them."""
    routed_by: str = ""
    """The column whose values have models of their own."""
    pooled_rows: int = 0
    pooled_values: Counter[str] = field(default_factory=Counter)
    """The commonest values of the rows that the pooled model answered. A missing one is empty."""

    @classmethod
    def of(cls, model: Model, table: Table, answers: pd.DataFrame) -> Self:
        """For a forecast, `table` has the regressors' coming values, whose gaps are never filled as in training."""
        frame, tally = table.frame, cls(len(answers))
        if model.by_row:
            tally.gaps.update(frame[list(model.features)].isna().sum().to_dict())
        if isinstance(router := model.predictor, Router):
            values = frame[router.column][(answers[ANSWERED_BY] == POOLED).to_numpy()]
            tally.routed_by, tally.pooled_rows = router.column, len(values)
            for value, rows in values.value_counts(dropna=False).head(MOST_NEW_LABELS).items():
                tally.pooled_values["" if pd.isna(value) else as_text(value)] = rows
        for name in model.features:
            if (spelling := model.reading.columns[name]).kind == "category":
                labels = frame[name].value_counts()
                unlearned = model.training.unlearned.get(name, []) if model.training else []
                new = labels[~labels.index.isin(pd.Index(spelling.labels, dtype="str").delete(unlearned))]
                tally.unseen[name], tally.new_labels[name] = int(new.sum()), Counter(new[:MOST_NEW_LABELS].to_dict())
        for change in table.changes:
            if change.what in NO_CASES:
                tally.no_cases[change.what] += change.count
            if change.what == UNREADABLE and change.column in model.reading.columns:
                tally.unreadable[str(change.column)] += change.count
            if change.what == RESCALED and change.column in model.reading.columns:
                tally.rescaled[str(change.column)] += change.count
            if change.what == OTHER_UNIT and change.column in model.reading.columns:
                read = table.reading.columns[str(change.column)]
                tally.other_units[str(change.column), " / ".join(read.lost_units), str(read.unit)] += change.count
            if change.what == LIMIT and change.column in model.inputs:
                companion = companion_name(change.column)
                sided = frame[companion].isin(SIDES.values()).sum() if companion in model.features else 0
                tally.limits[change.column] += change.count - int(sided)
        if training := model.training:
            tally.counts = {name: bins.count(frame[name]) for name, bins in training.bins.items()}
            tally.outside.update({name: count_outside(frame[name], ends) for name, ends in training.limits.items()})
            numbers = frame[list(training.scales)]
            tally.sizes = sizes_by_file(numbers, table.form) or {
                table.label: {name: sizes_of(numbers[name]) for name in numbers}
            }
        if training and (horizon := training.horizon):
            time = horizon["time"]
            tally.beyond_trend[time] = rows_beyond(horizon, frame[time], model.reading.kinds[time])
        tally.new_units = new_units(table.reading, model.reading)
        if training and model.by_row:
            outputs = model.row_predictor.watched(answers).reindex(columns=list(training.outputs), fill_value=0.0)
            for name, (mean, _) in training.outputs.items():
                offsets = outputs[name].to_numpy() - mean
                tally.moments[name] = np.array([offsets.sum(), offsets @ offsets])
            if training.scores:
                scores = scores_of(model.row_predictor, answers)
                tally.scores = {name: bins.count(scores[name]) for name, bins in training.scores.items()}
        return tally

    def add(self, other: "Tally") -> None:
        self.rows += other.rows
        self.gaps += other.gaps
        self.unseen += other.unseen
        self.unreadable += other.unreadable
        self.outside += other.outside
        self.beyond_trend += other.beyond_trend
        self.new_units |= other.new_units
        self.limits += other.limits
        self.rescaled += other.rescaled
        self.other_units += other.other_units
        self.no_cases += other.no_cases
        self.routed_by = self.routed_by or other.routed_by
        self.pooled_rows += other.pooled_rows
        self.pooled_values = Counter(dict((self.pooled_values + other.pooled_values).most_common(MOST_NEW_LABELS)))
        for name, labels in other.new_labels.items():
            both = self.new_labels.get(name, Counter()) + labels
            self.new_labels[name] = Counter(dict(both.most_common(MOST_NEW_LABELS)))
        for file, columns in other.sizes.items():
            for name, sizes in columns.items():
                self.sizes.setdefault(file, {}).setdefault(name, Counter()).update(sizes)
        for ours, theirs in ((self.counts, other.counts), (self.scores, other.scores), (self.moments, other.moments)):
            for name, sums in theirs.items():
                ours[name] = ours.get(name, 0) + sums

    def checked(self, model: Model, source: Source) -> Self:
        """Refuses a whole source with no rows, or on another scale."""
        refuse(self.other_scale(model, source, names_files=True))
        return self

    def other_scale(self, model: Model, source: Source, *, names_files: bool = False) -> list[str]:
        """What is on another scale in a whole source or one of its files, and what to do.

        A file's name may be private. A query's tables are checked as they are read.
        """
        if not self.rows:
            raise InputError(tr("{source} has 0 rows to score.", source=source.label()))
        if not model.training or source.tables:
            return []
        scales, unnamed = model.training.scales, tr(ONE_FILE, label=source.label())
        whole = {name: sum((own.get(name, Sizes()) for own in self.sizes.values()), Sizes()) for name in scales}
        parts = [
            (source.label(), whole),
            *((file if names_files else unnamed, own) for file, own in self.sizes.items()),
        ]
        return next(filter(None, (other_scale(scales, sizes, label, source.meant) for label, sizes in parts)), [])

    def lines(self) -> list[str]:
        """What the model had to make do with."""
        sorts = {
            N_("Gaps, filled as in training: {counts}."): self.gaps,
            N_("Unreadable values, taken as gaps: {counts}."): self.unreadable,
            N_("Limits such as <5, taken as the limit itself: {counts}."): self.limits,
            N_("Bare numbers, read with the %, K or 万 of the training values: {counts}."): self.rescaled,
            N_("Categories unseen in training: {counts}."): self.unseen,
            N_("Numbers far outside the training range: {counts}."): self.outside,
            N_("Times so late that the model's trend has stopped: {counts}."): self.beyond_trend,
        }
        lines = [tr(said, counts=_by_column(counts)) for said, counts in sorts.items() if +counts]
        if self.other_units:
            lost = listing(
                tr("{n:,} in {column} ({others}, not {unit})", n=n, column=quoted(name), others=others, unit=unit)
                for (name, others, unit), n in self.other_units.most_common()
            )
            lines.insert(
                1, tr("Values in another unit, taken as gaps: {lost}. Convert them to have them used.", lost=lost)
            )
        if self.new_units:
            units = listing(
                tr("{unit} in {column}", unit=unit, column=quoted(name)) for name, unit in self.new_units.items()
            )
            lines.append(tr("Units that training did not state, taken to be its own: {units}.", units=units))
        if self.pooled_rows:
            lines.insert(0, self._pooled_line())
        return [tr("{title}.", title=Change(what, rows, "row")) for what, rows in self.no_cases.items()] + lines

    def _pooled_line(self) -> str:
        named = self.pooled_values.most_common(MOST_POOLED_NAMED)
        parts = [
            tr("{n:,} with {value}", n=rows, value=quoted(value)) if value else tr("{n:,} with no value", n=rows)
            for value, rows in named
        ]
        if others := self.pooled_rows - sum(rows for _, rows in named):
            parts.append(tr("{n:,} with other values", n=others))
        rows, column = count(self.pooled_rows, "row"), quoted(self.routed_by)
        return tr(
            "The pooled model answered {rows}, whose {column} has no model of its own: {parts}.",
            rows=rows,
            column=column,
            parts=listing(parts, len(parts)),
        )


def _by_column(counts: Counter[str]) -> str:
    return listing(tr("{n:,} in {column}", n=n, column=quoted(name)) for name, n in (+counts).most_common())
