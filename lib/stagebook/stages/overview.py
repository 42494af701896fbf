"""The one stage of a study that only explores: all the rows are looked at, and none is sealed."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.clean import Mender
from stagebook.clean.rows import in_scope
from stagebook.display.aliases import is_private
from stagebook.display.blocks import Note, Result
from stagebook.display.words import FEWEST_NAMED, count, names, quoted
from stagebook.errors import InputError
from stagebook.explore import MissingValues, PairRelations
from stagebook.explore.wording import share
from stagebook.findings import Check, Checks
from stagebook.language import N_, sentences, tr
from stagebook.overview.faults import check_left_out, check_table
from stagebook.overview.layout import Layout
from stagebook.overview.next_studies import Adviser, NextStudies, likely_outcomes
from stagebook.overview.picture import overview_picture
from stagebook.overview.relations import Highlights, find_highlights
from stagebook.params.section import Kind
from stagebook.study.dividing import divide
from stagebook.study.hiding import check_named, describe_hidden
from stagebook.study.study import Study
from stagebook.table import Table
from stagebook.table.losses import check_reading
from stagebook.table.result import kinds_in_words
from stagebook.table.roles import assign_roles
from stagebook.task import learns

CHANGED = N_(
    "A cell has changed `{name}`, but the front page describes the table as it was read. Work on a copy, as "
    "`{name}.assign(...)` makes. To leave rows or columns out, set cleaning.drop_rows or columns.ignore."
)


@dataclass(frozen=True, eq=False, repr=False)
class Overview(Result):
    """All the rows of a table, and what one of them seems to be."""

    _study: Study
    _table: Table
    _layout: Layout
    _blanked: int

    @property
    def rows(self) -> pd.DataFrame:
        """The rows, indexed by their row numbers, without the columns that are set aside."""
        return self._layout.rows.copy(deep=False)

    @property
    def kinds(self) -> dict[str, Kind]:
        """Each column's kind: number, category, date, text or id."""
        return self._layout.table.kinds

    @property
    def target(self) -> str | None:
        """The column whose relations lead, if the parameters name one."""
        return self._layout.roles.known_labels

    @property
    def groups(self) -> pd.Series:
        """A value for each row, alike where rows are one piece of evidence: those of one entity, or copies."""
        return self._layout.groups

    def sentence(self) -> str:
        return sentences(self._size(), *self._layout.sentences())

    def evidence(self) -> list[str]:
        return [sentences(*self._set_aside()), describe_hidden(self._study.private)]

    def check(self, gaps: MissingValues) -> list[Check]:
        """Look for repeated rows and identifiers, codes for missing, unlikely values, misspelt labels and the like."""
        if self._study.part:  # what reading changed is told of all the rows
            return check_table(self._layout, gaps)
        reading = check_reading(self._table, None, self._study.params.columns.ignore)
        return [*check_table(self._layout, gaps), *check_left_out(self._layout.table, reading)]

    def highlights(self, pairs: PairRelations) -> Highlights:
        """The strongest of the pairs that are beyond doubt, told apart from copies, totals and shared drift."""
        return find_highlights(pairs, self._layout, self.target, likely_outcomes(self._layout))

    def next_studies(self, highlights: Highlights, checks: Checks) -> NextStudies:
        """The studies that are worth trying, each with its reason and its command."""
        if self._study.part:
            return NextStudies([], tr("They are on the page of all the rows."))
        return Adviser(self._layout, highlights, checks, self._study.params).suggest()

    def save(self, rows: pd.DataFrame, checks: Checks, highlights: Highlights, next_studies: NextStudies) -> Note:
        """Record the front page. `rows` must be as they were given, since exploring changes nothing."""
        study, layout, table = self._study, self._layout, self._table
        if not layout.rows.equals(rows):
            raise InputError(tr(CHANGED, name="rows"))
        study.write("explored", rows.join(table.frame.drop(columns=list(rows)))[list(table.frame)])
        study.write("roles", layout.roles)
        study.write("reading", table.reading.to_dict())
        complete = int(rows.notna().all(axis=1).sum())
        missing = rows.isna().to_numpy().mean()
        wholeness = (
            tr("{share} of the values are missing.", share=share(missing)) if missing else tr("No value is missing.")
        )
        scope = study.part.scope if study.part else _title(table.label, study.params.name)
        study.record(
            task=study.params.task,
            target=self.target,
            question=tr("What goes with {target} in {scope}?", target=quoted(self.target), scope=scope)
            if self.target
            else tr("What is in {scope}?", scope=scope),
            verdict=self._size(),
            answer=sentences(*layout.sentences(), wholeness),
            drivers=highlights.drivers(),
            picture=overview_picture(layout, highlights),
            limits=sentences(*_coverage(checks.checks), *self._set_aside(rows=False)),
            rows={
                "read": len(table.frame),
                "used": len(rows),
                "complete": complete,
                "repeated": layout.is_repeat.sum(),
            },
            columns={name: {"kind": kind, "used": False} for name, kind in table.kinds.items()},
            period=layout.time,
            relations=[one._asdict() for one in highlights.strongest],
            ties=[one._asdict() for one in highlights.ties],
            next_studies=[one._asdict() for one in next_studies.studies],
            next_studies_note=next_studies.sentence(),
        )
        study.record(columns={name: self._statistics(name) for name in rows})
        study.record(columns={name: {"private": reason} for name, reason in study.private.items()})
        return Note(tr("Saved the front page, and the {rows} that it describes.", rows=count(len(rows), "row")))

    def _size(self) -> str:
        kinds = pd.Series(self.kinds).drop(list(self._layout.table.reading.companions)).value_counts()
        parts = kinds_in_words(kinds.to_dict())
        rows, columns = count(len(self._layout.rows), "row"), count(kinds.sum(), "column")
        if total := self._table.form.get("sampled_from"):
            return tr(
                "A random sample of {rows} out of {total:,}, and {columns}: {parts}.",
                rows=rows,
                total=total,
                columns=columns,
                parts=parts,
            )
        return tr("{rows} and {columns}: {parts}.", rows=rows, columns=columns, parts=parts)

    def _set_aside(self, *, rows: bool = True) -> list[str]:
        """The front page counts the rows by itself."""
        part = self._study.part
        aside = [name for name in self._table.kinds if name not in (*self.kinds, part and part.column)]
        dropped = len(self._table.frame) - len(self._layout.rows)
        said = [
            tr("Set aside by the parameters, and not explored: {columns}.", columns=names(aside)) if aside else "",
            tr("cleaning.drop_rows leaves out {rows}.", rows=count(dropped, "row")) if dropped and rows else "",
            tr("The cleaning settings turn {values} into gaps.", values=count(self._blanked, "value"))
            if self._blanked
            else "",
        ]
        return list(filter(None, said))

    def _statistics(self, name: str) -> dict[str, Any]:
        """The interval of a mean allows for rows that belong together."""
        values = self._layout.rows[name]
        facts = {"missing": values.isna().mean(), "distinct": self._layout.distinct[name]}
        if self.kinds[name] != "number" or is_private(name) or values.count() < FEWEST_NAMED:
            return facts
        known, units = values.notna().to_numpy(), self._layout.units
        with np.errstate(all="ignore"):
            mean, groups = values.mean(), np.count_nonzero(np.bincount(units[known]))
            sums = np.bincount(units[known], values.to_numpy()[known] - mean)
            error = np.sqrt(sums @ sums * groups / np.float64(groups - 1)) / known.sum()
            margin = stats.t.isf(0.025, groups - 1) * error
            return facts | {
                "median": values.median(),
                "mean": {"value": mean, "low": mean - margin, "high": mean + margin},
            }


def take_overview(study: Study, table: Table) -> Overview:
    """Find what one row is: its identifier, the entity that recurs, and the time axis. For `task: explore`.

    `columns.ignore` and `cleaning.drop_rows` apply, and so do the sentinels and ranges under `cleaning`.

    >>> study = sb.open_study("penguin-overview")
    >>> sb.take_overview(study, study.read_table()).rows.shape
    (344, 8)
    """
    params = study.params
    if learns(params.task):
        raise InputError(
            tr(
                'This notebook looks at every row, but the study "{name}" must seal some for its test. Open the '
                "01_eda.ipynb of its own task, which `stagebook new --dir .` adds, or set task to explore.",
                name=params.name,
            )
        )
    if not table.frame.equals(study.frame_as_read(table)):
        raise InputError(tr(CHANGED, name="table.frame"))
    check_named(params, table.kinds)
    roles = assign_roles(table, params)
    divide(study, table)  # before the checks, which each value's study makes for itself
    kept = {*roles.explored, roles.known_labels, roles.group} - {study.part and study.part.column}
    if not (columns := [name for name in table.kinds if name in kept]):
        raise InputError(tr("No column is left to explore. Take some out of columns.ignore."))
    if table.frame.empty:
        raise InputError(tr("There is nothing to explore: {label} has no rows.", label=table.label))
    given = in_scope(table.frame, table.kinds, params.cleaning)[columns]
    rows = Mender.from_settings(params.cleaning, given, table.kinds).transform(given)
    layout = Layout(replace(table, frame=rows, reading=table.reading.only(columns)), roles)
    return Overview(study, table, layout, int(given.count().sum() - rows.count().sum()))


def _title(label: str, name: str) -> str:
    """A DataFrame is kept under its study's name, at a path that its owner never typed."""
    if label != f"data/{name}.parquet":
        return label
    return tr("this table") if re.fullmatch(r"table(-\w+)?", name) else quoted(name)


def _coverage(checks: list[Check]) -> list[str]:
    """How many checks passed, and which could not be made."""
    skipped = [check.sentence() for check in checks if check.skipped]
    passed = sum(not check.findings and not check.skipped for check in checks)
    said = tr(
        "Of {checks}, {passed:,} found nothing. Exploration says what was sought.",
        checks=count(len(checks), "check"),
        passed=passed,
    )
    return [said, *skipped] if passed else skipped
