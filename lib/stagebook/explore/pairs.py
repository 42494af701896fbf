"""Every column against every other: the strongest pairs, and one map of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.compute.rows import sample
from stagebook.display.blocks import Result, fold
from stagebook.display.headings import headed_table, short_names
from stagebook.display.panels import aside
from stagebook.display.words import count, quoted
from stagebook.explore.association import TESTS, associate, least_visible, rank_tests
from stagebook.explore.association_map import MOST_MAPPED, draw_map
from stagebook.explore.columns import Column, Kinds, read_columns, read_groups
from stagebook.explore.contrasts import contrast, with_key
from stagebook.explore.wording import CHANCE, FORMATS, NOTE_WIDTH, STRONG, TITLE_WIDTH, sampled, strength_note, unseen
from stagebook.language import N_, sentences, tr, trn

# Budgets of time and memory: the pairs grow with the square of the columns.
MOST_ROWS = 20_000
MOST_CELLS = 12_500_000
MOST_NUMBERS = 2_500
MOST_CATEGORIES = 300
PANELS = 3
MOST_LINES = 15
SORTS = (
    N_("Number with number, by the Spearman test:"),
    N_("Number with category, by the Kruskal-Wallis test:"),
    N_("Category with category, by the chi-square test:"),
)
"""In the order of `TESTS`."""


@dataclass(frozen=True, eq=False, repr=False)
class PairRelations(Result):
    tests: pd.DataFrame
    columns: dict[str, Column]
    sampling: str
    """Which rows were used, if not all."""
    unpaired: int
    """How many columns lay beyond the limits."""

    @property
    def limits(self) -> str:
        capped = tr(
            "Only the first {numbers:,} numbers and {categories} categories were paired.",
            numbers=MOST_NUMBERS,
            categories=MOST_CATEGORIES,
        )
        return sentences(self.sampling, capped if self.unpaired else "")

    def to_frame(self) -> pd.DataFrame:
        """Every tested pair: the clear ones by strength, then the others."""
        return self.tests.copy()

    def sentence(self) -> str:
        if self.tests.empty:
            return tr("No pair of columns could be tested: that takes five rows in which both vary.")
        clear, tested = self.tests[self.tests.clear], count(len(self.tests), "pair")
        if clear.empty:
            found = tr("No two columns show a relation beyond chance, in {tested}.", tested=tested)
            return sentences(found, unseen(least_visible(self.tests)), self.limits)
        best = clear.iloc[0]
        if strong := int((clear.strength >= STRONG).sum()):
            found = trn(
                "{n:,} of {tested} of columns is related beyond chance, {strong:,} strongly.",
                "{n:,} of {tested} of columns are related beyond chance, {strong:,} strongly.",
                len(clear),
                tested=tested,
                strong=strong,
            )
        else:
            found = trn(
                "{n:,} of {tested} of columns is related beyond chance, none strongly.",
                "{n:,} of {tested} of columns are related beyond chance, none strongly.",
                len(clear),
                tested=tested,
            )
        first, second = quoted(best["first"]), quoted(best["second"])
        closest = tr(
            "The closest are {first} and {second} ({strength:.2f} on a scale from 0 to 1).",
            first=first,
            second=second,
            strength=best.strength,
        )
        return sentences(found, closest, self.limits)

    def evidence(self) -> list[str]:
        if self.tests.empty:
            return []
        clear = self.tests[self.tests.clear]
        leaders = clear.groupby("test", observed=True).head(1).index
        shown = sorted([*leaders, *clear.index[:PANELS].difference(leaders)][:PANELS])
        parts: list[str] = []
        for test, sort in zip(TESTS, SORTS, strict=True):
            if len(lines := self.tests[self.tests.test == test]):
                lines = lines.head(max(PANELS, lines.clear.sum()))
                lines = lines.drop(columns=["test", "clear", "worth"]).dropna(axis=1, how="all")
                parts += [tr(sort), headed_table(lines, FORMATS, most=MOST_LINES)]
        among = self.tests.loc[shown, ["first", "second"]].to_numpy().ravel().tolist()
        return [
            with_key(lambda line: self._panel(self.tests.loc[line], among), shown),
            fold(tr("The closest pairs of each sort, with their tests"), *parts, aside(tr(CHANCE))),
        ]

    def _panel(self, pair: pd.Series, among: list[str]) -> Axes:
        first, second = self.columns[pair["first"]], self.columns[pair["second"]]
        if second.kind == "date" or (first.ordered, -len(first.labels)) > (second.ordered, -len(second.labels)):
            first, second = second, first
        note = strength_note(pair.strength, short_names(among, NOTE_WIDTH)[first.name])
        return contrast(first, second.with_positive_last(), short_names(among, TITLE_WIDTH)[second.name], note, among)

    def matrix(self) -> pd.DataFrame:
        """The strengths behind the map: the columns of the closest pairs, with those that go together side by side."""
        from scipy.cluster.hierarchy import leaves_list, linkage

        leading = self.tests.head(MOST_MAPPED**2)[["first", "second"]].to_numpy().ravel()
        chosen = pd.Index(list(dict.fromkeys(leading))[:MOST_MAPPED])
        among = self.tests[self.tests["first"].isin(chosen) & self.tests["second"].isin(chosen)]
        first, second = chosen.get_indexer(among["first"]), chosen.get_indexer(among["second"])
        strengths = np.full((len(chosen), len(chosen)), np.nan)
        strengths[first, second] = strengths[second, first] = among.strength
        distances = 1 - np.nan_to_num(strengths)[np.triu_indices(len(chosen), 1)]
        order = leaves_list(linkage(distances, "average", optimal_ordering=True)) if len(chosen) else []
        return pd.DataFrame(strengths, chosen, chosen).iloc[order, order]

    def plot(self, ax: Axes | None = None) -> Axes:
        """The association map. Darker is closer, and a number marks each clear pair that is at least moderate."""
        return draw_map(ax, self.matrix(), self.tests, len(self.columns), self.sentence())


def relate_pairs(frame: pd.DataFrame, kinds: Kinds = None, *, groups: Any = None) -> PairRelations:
    """Test every pair of numbers, dates and categories, and rank the pairs on one scale.

    `groups` has a value for each row, and the tests allow for rows that share one.

    >>> train = sb.open_study("default").read("train")
    >>> sb.relate_pairs(train).to_frame().iloc[0][["first", "second"]].tolist()
    ['species', 'bill_length_mm']
    """
    rows = sample(np.arange(len(frame)), min(MOST_ROWS, max(2_000, MOST_CELLS // max(frame.shape[1], 1))))
    usable = [column for column in read_columns(frame, kinds, rows) if column.relatable]
    numbers = [column for column in usable if column.ordered][:MOST_NUMBERS]
    categories = [column for column in usable if not column.ordered][:MOST_CATEGORIES]
    columns = {column.name: column for column in [*categories, *numbers]}
    tests = rank_tests(associate(list(columns.values()), groups=read_groups(groups, frame)[rows]))
    for side in ("first", "second"):
        tests[side] = pd.Categorical.from_codes(tests[side], list(columns))
    return PairRelations(tests, columns, sampled(len(rows), len(frame)), len(usable) - len(columns))
