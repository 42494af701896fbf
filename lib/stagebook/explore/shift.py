"""Whether the test rows resemble the training rows, by the same test that finds drift in new rows."""

from dataclasses import dataclass
from math import sqrt

import pandas as pd

from stagebook.display.blocks import fold
from stagebook.display.panels import aside
from stagebook.display.words import FEWEST_NAMED, count, names
from stagebook.drift.counts import BinCounts
from stagebook.drift.distance import MARGIN, column_drift, moved
from stagebook.drift.result import DriftResult
from stagebook.explore.columns import Kinds, complete_kinds, named, read_columns
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr

ALARM_BOUND = 0.02
"""Few columns have missing values to test, so about 1 random split in 100 raises an alarm: see tests/explore."""
PANELS = 3
LINES = 100
TOO_FEW = N_("It takes {fewest} rows on each side, and a column that varies.")
KEY = N_(
    "Distance is the widest difference in the share of rows that lie below a value, have certain labels or are "
    "missing. A column has moved when that is {margin} or more and beyond chance, allowing for the number of columns."
)


@dataclass(frozen=True, eq=False, repr=False)
class RowComparison(DriftResult):
    unshared: list[str]
    """The training columns that the test rows lack."""
    margin_of_error: float
    """Of a distance, at the most."""

    HEADING = N_("Test")
    LEGEND_ENTRY = N_("test")
    CHANGE = N_("{column} is {state} in {after} of the test rows and {before} of the training rows.")
    ALT = N_("Paired bars of training and test rows. {change}")

    @property
    def shifted(self) -> list[str]:
        """The columns that differ both beyond chance and by a clear margin, the furthest first."""
        return moved(self.lines)

    @property
    def check(self) -> Check:
        """The comparison as a check, for `study.note`."""
        if self.lines.empty:
            return Check("test_shift", skipped=tr(TOO_FEW, fewest=FEWEST_NAMED))
        if not self.shifted:
            return Check("test_shift")
        return Check("test_shift", (Finding("test_shift", tuple(self.shifted), self.sentence()),))

    def sentence(self) -> str:
        if self.lines.empty:
            return sentences(tr("The test rows could not be compared with the training rows."), self.check.skipped)
        if not self.shifted:
            return self._no_clear_shift()
        return sentences(
            tr("The test rows differ from the training rows in {columns}.", columns=names(self.shifted)),
            self.change(self.shifted[0]),
        )

    def _no_clear_shift(self) -> str:
        """Rows resemble each other only if every distance, with its margin of error, is under the one that matters."""
        widest = self.lines.distance.max() + self.margin_of_error
        rows, columns = count(self.rows, "test row"), count(len(self.lines), "column")
        if widest < MARGIN:
            return tr("The {rows} resemble the training rows in the {columns} compared.", rows=rows, columns=columns)
        return tr(
            "The {rows} show no clear difference from the training rows in the {columns} compared. A "
            "difference is not ruled out either.",
            rows=rows,
            columns=columns,
        )

    def evidence(self) -> list[str]:
        if self.lines.empty:
            return []
        absent = tr(
            "The test rows lack {columns}: {names}.",
            columns=count(len(self.unshared), "column"),
            names=names(self.unshared),
        )
        return [
            absent if self.unshared else "",
            self.panels(PANELS),
            fold(tr("Each column's distance and test"), *self.tables(LINES), aside(tr(KEY, margin=MARGIN))),
        ]


def compare_rows(
    train: pd.DataFrame, test: pd.DataFrame, kinds: Kinds = None, *, rows_per_group: float = 1
) -> RowComparison:
    """Compare the values, and the share of missing ones, in each column that both have. Kinds are those of `train`.

    Where rows come in groups, such as a patient's visits, `rows_per_group` of them count as one piece of evidence.

    >>> train = sb.open_study("default").read("train")[["species", "body_mass_g"]]
    >>> sb.compare_rows(train, train.assign(body_mass_g=train["body_mass_g"] + 900)).shifted
    ['body_mass_g']
    """
    train, test = named(train), named(test)
    shared = [name for name in train if name in test]
    both = pd.concat([train[shared], test[shared]], ignore_index=True)
    enough = min(len(train), len(test)) >= FEWEST_NAMED
    bins, counts = {}, {}
    for column in read_columns(both, complete_kinds(train[shared], kinds)):
        if enough and (column.varies or column.missingness().varies):
            bins[column.name], counts[column.name] = BinCounts.of_both(column.to_series(), column.kind, len(train))
    lines = column_drift(bins, counts, alarms=ALARM_BOUND, expect_later=False, rows_per_group=rows_per_group)
    unshared = [name for name in train if name not in test]
    margin = 1.96 * 0.5 * sqrt(rows_per_group * (1 / max(len(test), 1) + 1 / max(len(train), 1)))
    return RowComparison(lines, bins, counts, len(test), unshared, margin)
