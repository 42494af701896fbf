"""Where values are missing, which go missing together, and whether that depends on other columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.compute.rows import sample
from stagebook.display import theme
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import canvas, gallery, gallery_of, panel
from stagebook.display.labels import shorten
from stagebook.display.panels import SMALL, aside, label_rows
from stagebook.display.words import count, names, quoted
from stagebook.explore.association import associate, least_visible, rank_tests
from stagebook.explore.columns import Column, Kinds, read_columns, read_groups
from stagebook.explore.contrasts import contrast
from stagebook.explore.wording import CHANCE, FORMATS, degree, sampled, share, unseen

MOST_ROWS = 100_000
"""This and the next are time budgets for the tests."""
MOST_TESTED = 60
FEWEST_MISSING = 5
MOST_DRAWN = 12
MOST_PATTERNS = 8
PANELS = 3
MOST_LINES = 100
UNTESTABLE = (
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
            ["empty", "not completely at random", "no dependence found"],
            "not tested",
        )
        lines = pd.DataFrame({"gaps": (shares * self.rows).round().astype(int), "share": shares, "verdict": verdicts})
        return lines.join(leads[["depends on", "strength", "test", "q"]])

    def sentence(self) -> str:
        incomplete = self.shares[self.shares > 0]
        if incomplete.empty:
            return "No values are missing."
        name, most = quoted(incomplete.index[0]), share(incomplete.iloc[0])
        complete = share(self.complete_rows / self.rows)
        if len(incomplete) == 1:
            return f"Only {name} has gaps ({most}), and {complete} of the rows are complete. {self._verdict()}"
        return (
            f"{len(incomplete):,} of {len(self.shares):,} columns have gaps, most of all {name} ({most}), "
            f"and {complete} of the rows are complete. {self._verdict()}"
        )

    def _verdict(self) -> str:
        leads = self._leads()
        if self.tests.empty:
            return "There is too little to test whether the gaps depend on other columns."
        if leads.empty:
            return f"No other column shows where the gaps fall, beyond chance. {unseen(least_visible(self.tests))}"
        columns, cause = names(leads.index, 3), quoted(leads["depends on"].iloc[0])
        if len(leads) == 1:
            return (
                f"The gaps in {columns} are not completely at random: they depend most on "
                f"{cause}, so dropping incomplete rows could bias the results."
            )
        return (
            f"The gaps in {columns} are not completely at random: those in {quoted(leads.index[0])} depend most on "
            f"{cause}, so dropping incomplete rows could bias the results."
        )

    def evidence(self) -> list[str]:
        if not self.shares.any():
            return []
        leads = list(self._leads().head(PANELS).iterrows())
        lines = self.to_frame().dropna(axis=1, how="all").rename(index=shorten)
        together = np.count_nonzero(self.shares) > 1
        return [
            gallery([self.plot(panel(self._alt(), self._size()))]) if together else "",
            gallery_of(lambda lead: self._panel(*lead), leads) if leads else "",
            aside(UNTESTABLE, self.limits),
            fold("Each column's gaps and test", table(lines, FORMATS, most=MOST_LINES), aside(CHANCE)),
        ]

    def _panel(self, name: str, lead: pd.Series) -> Axes:
        note = f"by {shorten(lead['depends on'], 26)} · {degree(lead.strength)} · {lead.strength:.2f}"
        return contrast(self.columns[lead["depends on"]], self.columns[name].missingness(), f"Gaps in {name}", note)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The pattern: a line for each incomplete column, and a stripe for each set that goes missing together."""
        ax = canvas(ax, self._alt(), self._size())
        drawn = self.shares[self.shares > 0].head(MOST_DRAWN)
        patterns = self.patterns.head(MOST_PATTERNS)
        marked = np.array([[name in found for found in patterns["columns"]] for name in drawn.index], bool)
        down, across = np.indices((len(drawn), len(patterns))).reshape(2, -1)
        ax.scatter(across, down, 70, np.where(marked.ravel(), theme.ACCENT, theme.RULE), marker="s", linewidths=0)
        label_rows(ax, [f"{shorten(name, 24)} ({share(part)})" for name, part in drawn.items()], width=40)
        ax.set_xticks(range(len(patterns)), [f"{rows:,}" for rows in patterns.rows])
        ax.set(xlim=(-0.5, MOST_PATTERNS - 0.5), ylim=(max(len(drawn), 1) - 0.4, -0.6))
        ax.tick_params(length=0, labelsize=SMALL, labeltop=True, labelbottom=False)
        ax.spines["bottom"].set_visible(False)
        ax.set_title("Rows that lack just the marked columns", size=SMALL, weight="normal", color=theme.MUTED)
        return ax

    def _alt(self) -> str:
        if self.patterns.empty:
            return "The pattern of gaps: there are none."
        found, rows = self.patterns.iloc[0]
        return f"The pattern of gaps. The commonest is a lack of {names(found)}, in {count(rows, 'row')}."

    def _size(self) -> tuple[float, float]:
        return 6.0, 0.55 + 0.2 * int(np.clip(np.count_nonzero(self.shares), 1, MOST_DRAWN))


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
    left = f"Only the {MOST_TESTED} columns with most gaps were tested." if len(testable) > MOST_TESTED else ""
    limits = f"{sampled(len(rows), len(frame))} {left}".strip() if len(testable) else ""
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
