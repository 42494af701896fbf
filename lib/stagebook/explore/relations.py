"""Every column against the target, strongest first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.compute.rows import sample
from stagebook.display.blocks import Result, fold
from stagebook.display.headings import headed_table, short_names
from stagebook.display.panels import aside
from stagebook.display.words import count, names, quoted
from stagebook.explore.association import associate, least_visible, rank_tests
from stagebook.explore.columns import Column, Kinds, read_features, read_groups, read_target
from stagebook.explore.contrasts import contrast, with_key
from stagebook.explore.wording import (
    CHANCE,
    FORMATS,
    GROUPED,
    OF_BANDS,
    TITLE_WIDTH,
    TWO_TRIES,
    degree,
    sampled,
    strength_note,
    unseen,
)
from stagebook.language import NC_, sentences, tr, trc

MOST_ROWS = 100_000
"""A time budget. More rows would not change the ranking."""
PANELS = 6
MOST_LINES = 100
BANDS = 6
FEWEST_FOR_BANDS = 60
CURVE_MARGIN = 0.1
"""By how much a test of bands must be the stronger before a relation is called curved."""
# The shapes as `to_frame` gives them, and as a page words them.
RISING, FALLING, CURVED = "rising", "falling", "curved"
SHAPE_WORDS = {RISING: NC_("shape", "rising"), FALLING: NC_("shape", "falling"), CURVED: NC_("shape", "curved"), "": ""}


@dataclass(frozen=True, eq=False, repr=False)
class Relations(Result):
    tests: pd.DataFrame
    columns: dict[str, Column]
    target: Column
    labelled: int
    tried_bands: bool = False

    @property
    def ranked(self) -> list[str]:
        """The columns that could be tested: the clear relations by strength, then the others."""
        return self.tests.index.tolist()

    def to_frame(self) -> pd.DataFrame:
        """A line for each column: its test against the target, and the strength of the link."""
        return self.tests.copy()

    def sentence(self) -> str:
        target, clear = quoted(self.target.name), self.tests[self.tests.clear]
        if self.tests.empty:
            return tr(
                "No column could be tested against {target}: that takes five rows in which both vary.", target=target
            )
        if clear.empty:
            found = tr(
                "No column by itself shows a relation to {target} beyond chance, of {tested:,} tested.",
                target=target,
                tested=len(self.tests),
            )
            return sentences(found, unseen(least_visible(self.tests)))
        best = clear.strength.iloc[0]
        tested, closest = count(len(self.tests), "column"), quoted(clear.index[0])
        if len(clear) == 1:
            said = tr(
                "1 of {tested} is related to {target} beyond chance. The closest is {closest} ({degree}, "
                "{strength:.2f} on a scale from 0 to 1).",
                tested=tested,
                target=target,
                closest=closest,
                degree=degree(best),
                strength=best,
            )
        else:
            said = tr(
                "{related:,} of {tested} are related to {target} beyond chance. The closest is {closest} "
                "({degree}, {strength:.2f} on a scale from 0 to 1), followed by {others}.",
                related=len(clear),
                tested=tested,
                target=target,
                closest=closest,
                degree=degree(best),
                strength=best,
                others=names(clear.index[1:3]),
            )
        curved = clear.index[clear["shape"] == CURVED]
        return (
            sentences(said, tr("A straight line would miss much of {columns}.", columns=names(curved, 3)))
            if len(curved)
            else said
        )

    def evidence(self) -> list[str]:
        if self.tests.empty:
            return []
        drawn = self.tests.index[self.tests.clear][:PANELS].tolist()
        untested = [name for name in self.columns if name not in self.tests.index]
        lines = self.tests[["strength", "shape", "test", "statistic", "rows", "p", "q"]]
        if not lines["shape"].any():
            lines = lines.drop(columns="shape")
        notes = aside(
            tr("Strength is 0 for no relation and 1 for a perfect one, less what chance alone would give."),
            tr(TWO_TRIES) if self.tried_bands else "",
            tr(CHANCE),
            tr(GROUPED) if (self.tests.worth < self.tests.rows).any() else "",
            tr("Not tested, being identifiers, text or nearly without variety: {columns}.", columns=names(untested))
            if untested
            else "",
        )
        return [
            with_key(self._panel, drawn),
            aside(sampled(len(self.target.values), self.labelled)),
            fold(
                tr("Each column's strength and test"),
                headed_table(
                    lines, {**FORMATS, "shape": lambda shape: trc("shape", SHAPE_WORDS[shape])}, most=MOST_LINES
                ),
                notes,
            ),
        ]

    def _panel(self, name: str) -> Axes:
        among, note = self.ranked[:PANELS], strength_note(self.tests.strength[name])
        return contrast(self.columns[name], self.target, short_names(among, TITLE_WIDTH)[name], note, among)


def relate_to_target(
    frame: pd.DataFrame, target: str, kinds: Kinds = None, *, groups: Any = None, positive: str | None = None
) -> Relations:
    """Test each number, date and category against the target, and rank them on one scale.

    `kinds` maps a column to "number", "category", "date", "text" or "id". Unless given, they are read from the values.
    `groups` has a value for each row, and the tests allow for rows that share one. `positive` is the class to draw.

    >>> train = sb.open_study("default").read("train")
    >>> sb.relate_to_target(train, "sex").ranked[:2]
    ['bill_depth_mm', 'body_mass_g']
    """
    outcome = read_target(frame, target, kinds).with_positive_last(positive)
    labelled = np.flatnonzero(~outcome.missing)
    rows = sample(labelled, MOST_ROWS)
    outcome, columns = outcome.take(rows), read_features(frame, target, kinds, rows)
    tested = [column for column in columns if column.relatable]
    tests = _test(tested, outcome, read_groups(groups, frame)[rows])
    tries = tests.pop("tries")
    tests = rank_tests(tests.assign(p=(tests.p * tries).clip(upper=1))).set_index("column")
    return Relations(tests, {column.name: column for column in columns}, outcome, len(labelled), (tries > 1).any())


def _test(columns: list[Column], outcome: Column, groups: np.ndarray) -> pd.DataFrame:
    """One line per column. A number is tried in bands too, which shows a relation that rises and then falls."""
    plain = _against(columns, outcome, groups)
    plain["shape"] = np.select([plain.rho > 0, plain.rho < 0], [RISING, FALLING], "")
    numbers = [column for column in columns if column.ordered and len(column.present) >= FEWEST_FOR_BANDS]
    bands = [banded for column in numbers if len((banded := column.banded(BANDS)).labels) > 2]
    in_bands = _against(bands, outcome, groups).assign(shape=CURVED, test=lambda lines: lines.test + OF_BANDS)
    in_bands = in_bands[in_bands.index.isin(plain.index)]
    margin = in_bands.strength - plain.strength[in_bands.index]
    curved = in_bands[(margin > CURVE_MARGIN) & (in_bands.p < np.minimum(0.001, plain.p[in_bands.index] + 1e-300))]
    tests = pd.concat([plain.drop(curved.index), curved]).loc[plain.index]
    return tests.assign(tries=1 + tests.index.isin(in_bands.index)).reset_index()


def _against(columns: list[Column], outcome: Column, groups: np.ndarray) -> pd.DataFrame:
    tests = associate([outcome], columns, groups).astype({"test": "str"})
    tests.index = pd.Index([columns[position].name for position in tests.second], dtype="str", name="column")
    return tests.drop(columns=["first", "second"])
