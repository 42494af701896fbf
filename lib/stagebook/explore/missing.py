"""Where values are missing, which go missing together, and whether that depends on other columns."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.compute.rows import sample
from stagebook.display import theme
from stagebook.display.blocks import Formats, Result, fold
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.headings import headed_table, short_names
from stagebook.display.labels import width_of
from stagebook.display.panels import SMALL, aside, label_rows
from stagebook.display.words import count, names, quoted
from stagebook.explore.association import associate, least_visible, rank_tests
from stagebook.explore.columns import Column, Kinds, read_columns, read_groups
from stagebook.explore.contrasts import contrast, with_key
from stagebook.explore.wording import CHANCE, FORMATS, NOTE_WIDTH, sampled, share, strength_note, unseen
from stagebook.language import N_, NC_, sentences, tr, trc

MOST_ROWS = 100_000
"""This and the next are time budgets for the tests."""
MOST_TESTED = 60
FEWEST_MISSING = 5
MOST_DRAWN = 12
MOST_PATTERNS = 8
PANELS = 3
MOST_LINES = 100
UNTESTABLE = N_(
    "Whether a value is missing because of what it would have been (missing not at random) "
    "cannot be tested from the data: ask how the table was collected."
)


@dataclass(frozen=True, eq=False, repr=False)
class MissingValues(Result):
    shares: pd.Series
    """Each column's share of missing values, largest first."""
    patterns: pd.DataFrame
    """The commonest sets of columns that are missing in the same rows."""
    tests: pd.DataFrame
    """Each column's missing values against each other column's values."""
    columns: dict[str, Column]
    rows: int
    complete_rows: int
    limits: str

    @property
    def dependent(self) -> list[str]:
        """The columns whose missing values depend on another column, and so are not completely at random."""
        return self._leads().index.tolist()

    def _leads(self) -> pd.DataFrame:
        return self.tests[self.tests.clear].drop_duplicates("column").set_index("column")

    def to_frame(self) -> pd.DataFrame:
        """For each column with missing values: how many, the verdict, and the column that they depend on most."""
        shares, leads = self.shares[self.shares > 0], self._leads()
        verdicts = np.select(
            [shares == 1, shares.index.isin(leads.index), shares.index.isin(self.tests.column)],
            [NC_("gaps", "empty"), NC_("gaps", "not completely at random"), NC_("gaps", "no dependence found")],
            NC_("gaps", "not tested"),
        )
        lines = pd.DataFrame({"gaps": (shares * self.rows).round().astype(int), "share": shares, "verdict": verdicts})
        return lines.join(leads[["depends on", "strength", "test", "q"]])

    def sentence(self) -> str:
        return sentences(self._extent(), self._verdict() if self.shares.any() else "")

    def _extent(self) -> str:
        incomplete = self.shares[self.shares > 0]
        if incomplete.empty:
            return tr("No values are missing.")
        name, most = quoted(incomplete.index[0]), share(incomplete.iloc[0])
        complete = share(self.complete_rows / self.rows)
        if len(incomplete) == 1:
            return tr(
                "Only {name} has gaps ({most}), and {complete} of the rows are complete.",
                name=name,
                most=most,
                complete=complete,
            )
        return tr(
            "{some:,} of {columns:,} columns have gaps, most of all {name} ({most}), and {complete} of the "
            "rows are complete.",
            some=len(incomplete),
            columns=len(self.shares),
            name=name,
            most=most,
            complete=complete,
        )

    def _verdict(self) -> str:
        leads = self._leads()
        if self.tests.empty:
            return tr("There is too little to test whether the gaps depend on other columns.")
        if leads.empty:
            return sentences(
                tr("No other column shows where the gaps fall, beyond chance."), unseen(least_visible(self.tests))
            )
        columns, cause = names(leads.index, 3), quoted(leads["depends on"].iloc[0])
        if len(leads) == 1:
            return tr(
                "The gaps in {columns} are not completely at random: they depend most on {cause}, so dropping "
                "incomplete rows could bias the results.",
                columns=columns,
                cause=cause,
            )
        return tr(
            "The gaps in {columns} are not completely at random: those in {first} depend most on {cause}, so "
            "dropping incomplete rows could bias the results.",
            columns=columns,
            first=quoted(leads.index[0]),
            cause=cause,
        )

    def evidence(self) -> list[str]:
        if not self.shares.any():
            return []
        leads = list(self._leads().head(PANELS).iterrows())
        lines = self.to_frame().dropna(axis=1, how="all")
        formats: Formats = {**FORMATS, "verdict": partial(trc, "gaps")}
        together = np.count_nonzero(self.shares) > 1
        return [
            gallery([self.plot(panel(self._alt(), self._size()))]) if together else "",
            with_key(lambda lead: self._panel(*lead), leads),
            aside(tr(UNTESTABLE), self.limits),
            fold(tr("Each column's gaps and test"), headed_table(lines, formats, most=MOST_LINES), aside(tr(CHANCE))),
        ]

    def _panel(self, name: str, lead: pd.Series) -> Axes:
        causes, cause = self._leads()["depends on"].head(PANELS).tolist(), lead["depends on"]
        title = tr("Gaps in {column}", column=short_names(self.dependent, NOTE_WIDTH)[name])
        note = strength_note(lead.strength, short_names(causes, NOTE_WIDTH)[cause])
        return contrast(self.columns[cause], self.columns[name].missingness(), title, note, causes)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The pattern: a line for each incomplete column, and a stripe for each set that goes missing together."""
        ax = canvas(ax, self._alt(), self._size())
        drawn = self.shares[self.shares > 0].head(MOST_DRAWN)
        patterns = self.patterns.head(MOST_PATTERNS)
        marked = np.array([[name in found for found in patterns["columns"]] for name in drawn.index], bool)
        down, across = np.indices((len(drawn), len(patterns))).reshape(2, -1)
        ax.scatter(across, down, 70, np.where(marked.ravel(), theme.ACCENT, theme.RULE), marker="s", linewidths=0)
        short = short_names(drawn.index, 28)
        labels = [tr("{label} ({share})", label=short[name], share=share(part)) for name, part in drawn.items()]
        label_rows(ax, labels, width=max(map(width_of, labels), default=1))
        ax.set_xticks(range(len(patterns)), [f"{rows:,}" for rows in patterns.rows], rotation=90 * (self.rows > 9999))
        ax.set(xlim=(-0.5, MOST_PATTERNS - 0.5), ylim=(max(len(drawn), 1) - 0.4, -0.6))
        ax.tick_params(length=0, labelsize=SMALL, labeltop=True, labelbottom=False)
        ax.spines["bottom"].set_visible(False)
        ax.set_title(tr("Rows that lack just the marked columns"), size=SMALL, weight="normal", color=theme.MUTED)
        return ax

    def _alt(self) -> str:
        if self.patterns.empty:
            return tr("The pattern of gaps: there are none.")
        found, rows = self.patterns.iloc[0]
        return tr(
            "The pattern of gaps. The commonest is a lack of {columns}, in {rows}.",
            columns=names(found),
            rows=count(rows, "row"),
        )

    def _size(self) -> tuple[float, float]:
        return 4.8, 0.55 + 0.25 * (self.rows > 9999) + 0.2 * int(np.clip(np.count_nonzero(self.shares), 1, MOST_DRAWN))


def find_gaps(frame: pd.DataFrame, kinds: Kinds = None, *, groups: Any = None) -> MissingValues:
    """Count the missing values, and test each column's missingness against the values of every other column.

    `groups` has a value for each row, and the tests allow for rows that share one.

    >>> rows = pd.DataFrame({"age": [31, None, 58, None], "city": ["Oslo", "Lima", "Lima", "Oslo"]})
    >>> sb.find_gaps(rows)
    Only “age” has gaps (50%), and 50% of the rows are complete. There is too little to test whether the gaps depend
    on other columns.
    """
    columns = {column.name: column for column in read_columns(frame, kinds)}
    missing = np.array([column.missing for column in columns.values()], bool).reshape(len(columns), len(frame))
    counts = pd.Series(missing.sum(1), pd.Index(list(columns), dtype="str", name="column"))
    ranked = counts.sort_values(ascending=False, kind="stable")
    testable = ranked.index[(ranked >= FEWEST_MISSING) & (ranked <= len(frame) - FEWEST_MISSING)]
    rows = sample(np.arange(len(frame)), MOST_ROWS)
    columns = {name: column.take(rows) for name, column in columns.items()} if len(testable) else {}
    tests = _test(
        [columns[name] for name in testable[:MOST_TESTED]], list(columns.values()), read_groups(groups, frame)[rows]
    )
    left = (
        tr("Only the {most} columns with most gaps were tested.", most=MOST_TESTED)
        if len(testable) > MOST_TESTED
        else ""
    )
    limits = sentences(sampled(len(rows), len(frame)), left) if len(testable) else ""
    patterns = _patterns(missing[counts > 0], counts.index[counts > 0])
    return MissingValues(
        ranked / max(len(frame), 1), patterns, tests, columns, len(frame), int((~missing.any(0)).sum()), limits
    )


def _test(incomplete: list[Column], columns: list[Column], groups: np.ndarray) -> pd.DataFrame:
    others = [column for column in columns if column.relatable]
    tests = rank_tests(associate([column.missingness() for column in incomplete], others, groups)).drop(columns="rho")
    for side, listed in (("first", incomplete), ("second", others)):
        tests[side] = pd.Index([column.name for column in listed], dtype="str")[tests[side]]
    return tests.rename(columns={"first": "column", "second": "depends on"}).astype({"test": "str"})


def _patterns(missing: np.ndarray, columns: pd.Index) -> pd.DataFrame:
    incomplete = missing[:, missing.any(0)].T
    packed = np.ascontiguousarray(np.packbits(incomplete, axis=1))
    _, first, rows = np.unique(packed.view(f"V{max(packed.shape[1], 1)}"), return_index=True, return_counts=True)
    commonest = np.lexsort((first, -rows))[:MOST_LINES]
    found = [tuple(columns[incomplete[row]]) for row in first[commonest]]
    return pd.DataFrame({"columns": found, "rows": rows[commonest]})
