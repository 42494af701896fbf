"""Whether one set of rows resembles another, column by column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import special, stats

from stagebook.display import theme
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import gallery_of
from stagebook.display.words import FEWEST_NAMED, count, names, quoted, shorten
from stagebook.explore.association import associate
from stagebook.explore.axes import LEGEND, label_rows, percent_ticks, titled
from stagebook.explore.columns import Column, Kinds, complete_kinds, named, read_columns
from stagebook.explore.wording import aside, meter, probability, share
from stagebook.findings import Check, Finding

FALSE_ALARMS = 0.01
"""The chance that any column is significant when the rows are split at random."""
MARGIN = 0.1
PANELS, MOST_LINES, MOST_BARS = 3, 100, 5


@dataclass(frozen=True, eq=False, repr=False)
class Shift(Result):
    tests: pd.DataFrame
    columns: dict[str, Column]
    is_test: np.ndarray
    unshared: list[str]
    """The training columns that the test rows lack."""

    @property
    def shifted(self) -> list[str]:
        """The columns that differ both significantly and by a clear margin, the furthest first."""
        return self.tests.index[self.tests.shifted].tolist()

    @property
    def check(self) -> Check:
        if self.tests.empty:
            return Check("test_shift", skipped=f"It takes {FEWEST_NAMED} rows on each side, and a column that varies.")
        return Check("test_shift", (Finding("test_shift", tuple(self.shifted), self.sentence()),) * bool(self.shifted))

    def to_frame(self) -> pd.DataFrame:
        return self.tests.copy()

    def sentence(self) -> str:
        if self.tests.empty:
            return f"The test rows could not be compared with the training rows. {self.check.skipped}"
        if not self.shifted:
            return (
                f"The {self.is_test.sum():,} test rows resemble the training rows: no column differs by a clear "
                f"margin and beyond chance, of {len(self.tests):,} compared."
            )
        return f"The test rows differ from the training rows in {names(self.shifted)}. {self._change(self.shifted[0])}"

    def _shown(self, name: str) -> Column:
        column = self.columns[name]
        if self.tests.compared[name] == "gaps":
            return column.gaps()
        return column.pooled(MOST_BARS) if column.kind == "category" else column.banded(MOST_BARS - 1)

    def _shares(self, column: Column) -> np.ndarray:
        counts = np.array([column.take(rows).counts() for rows in (~self.is_test, self.is_test)])
        return counts / counts.sum(1, keepdims=True)

    def _change(self, name: str) -> str:
        """The label or range that gained most."""
        column, compared = self.columns[name], self.tests.compared[name]
        column = column.pooled() if compared == "labels" else self._shown(name)
        before, after = self._shares(column)
        level = 1 if compared == "gaps" else int(np.argmax(after - before))
        label = column.labels[level]
        state = {"labels": quoted(label), "lengths": f"{label} characters long"}.get(compared, label)
        return (
            f"{quoted(name)} is {state} in {share(after[level])} of the test rows "
            f"and {share(before[level])} of the training rows."
        )

    def evidence(self) -> list[str]:
        if self.tests.empty:
            return []
        formats = {"distance": meter, "p": probability, "adjusted p": probability, "column": shorten}
        note = aside(
            "Distance is the widest difference in the share of rows that lie below a value, have certain labels or are "
            f"missing. A column has shifted when that is {MARGIN} or more and its p-value, adjusted for the number of "
            f"tests, is below {FALSE_ALARMS}."
        )
        absent = f"The test rows lack {count(len(self.unshared), 'column')}: {names(self.unshared)}."
        return [
            absent if self.unshared else "",
            gallery_of(self._panel, self.shifted[:PANELS]) if self.shifted else "",
            fold("Each column's distance and test", table(self.tests, formats, most=MOST_LINES), note),
        ]

    def _panel(self, name: str) -> Axes:
        column, line = self._shown(name), self.tests.loc[name]
        alt = f"Paired bars of training and test rows. {self._change(name)}"
        ax = titled(alt, name, f"{line.compared} · distance {line.distance:.2f}")
        at, (before, after) = np.arange(len(column.labels)), self._shares(column)
        ax.barh(at - 0.19, before, 0.38, color=theme.BASELINE, label="training")
        ax.barh(at + 0.19, after, 0.38, color=theme.CONTRAST, label="test")
        label_rows(ax, column.labels, width=24)
        percent_ticks(ax.xaxis)
        ax.figure.legend(ncols=2, **LEGEND)
        return ax


def compare_rows(train: pd.DataFrame, test: pd.DataFrame, kinds: Kinds = None) -> Shift:
    """Compare the values and the gaps of each column that both sets have. Kinds are those of `train`."""
    train, test = named(train), named(test)
    shared = [name for name in train if name in test]
    both = pd.concat([train[shared], test[shared]], ignore_index=True)
    columns = read_columns(both, complete_kinds(train[shared], kinds))
    is_test = np.arange(len(train) + len(test)) >= len(train)
    lines = [(column.name, *line) for column in columns for line in _compare(column, is_test)]
    tests = pd.DataFrame(lines, columns=["column", "compared", "distance", "test", "p"]).astype({"p": float})
    tests["adjusted p"] = (tests.p * len(tests)).clip(upper=1)  # Bonferroni
    tests["shifted"] = (tests["adjusted p"] < FALSE_ALARMS) & (tests.distance >= MARGIN)
    tests = tests.sort_values(["shifted", "distance"], ascending=False, kind="stable").drop_duplicates("column")
    unshared = [name for name in train if name not in test]
    return Shift(tests.set_index("column"), {column.name: column for column in columns}, is_test, unshared)


def _compare(column: Column, is_test: np.ndarray) -> list[tuple[str, float, str, float]]:
    lines = []
    if column.missing.any() and min(is_test.sum(), (~is_test).sum()) >= FEWEST_NAMED and len(column.present):
        counts = np.array([column.gaps().take(rows).counts() for rows in (~is_test, is_test)])
        distance = np.ptp(counts[:, 1] / counts.sum(1))
        lines.append(("gaps", distance, "Fisher", stats.fisher_exact(counts).pvalue))
    before, after = column.take(~is_test).present, column.take(is_test).present
    if min(len(before), len(after)) < FEWEST_NAMED or not column.varies:
        return lines
    if column.kind != "category":
        distance, p = _kolmogorov(np.sort(before), np.sort(after))
        return [*lines, ("lengths" if column.kind == "text" else "values", distance, "Kolmogorov-Smirnov", p)]
    side = Column("", "category", is_test.astype(float), ("training", "test"))
    return [*lines, *(("labels", _variation(column, is_test), "chi-square", p) for p in associate([side], [column]).p)]


def _kolmogorov(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """The widest gap between two sorted samples' cumulative shares, and its p-value, which errs on the high side."""
    values = np.concatenate([before, after])
    below = [np.searchsorted(side, values, "right") / len(side) for side in (before, after)]
    distance = float(np.abs(below[0] - below[1]).max())
    return distance, special.kolmogorov(distance * np.sqrt(len(before) * len(after) / len(values)))


def _variation(column: Column, is_test: np.ndarray) -> float:
    """The total variation distance between the labels' shares, less the part of each difference that is noise."""
    counts = np.array([column.pooled().take(rows).counts() for rows in (~is_test, is_test)])
    sizes = counts.sum(1, keepdims=True)
    shares = counts / sizes
    noise = (shares * (1 - shares) / sizes).sum(0)
    return float(np.sqrt(((shares[0] - shares[1]) ** 2 - noise).clip(0)).sum() / 2)
