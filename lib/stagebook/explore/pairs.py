"""Every column against every other: the strongest pairs, and one map of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.compute.rows import sample
from stagebook.display import theme
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import SHADES, canvas, gallery_of
from stagebook.display.labels import shorten
from stagebook.display.panels import SMALL, aside
from stagebook.display.words import count, quoted
from stagebook.explore.association import TESTS, associate, least_visible, rank_tests
from stagebook.explore.columns import Column, Kinds, read_columns, read_groups
from stagebook.explore.contrasts import contrast
from stagebook.explore.wording import CHANCE, FORMATS, MODERATE, STRONG, degree, sampled, unseen

# Budgets of time and memory: the pairs grow with the square of the columns.
MOST_ROWS = 20_000
MOST_CELLS = 12_500_000
MOST_NUMBERS = 2_500
MOST_CATEGORIES = 300
PANELS = 3
MOST_LINES = 15
MOST_MAPPED = 24
SORTS = dict(zip(TESTS, ["Number with number", "Number with category", "Category with category"], strict=True))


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
        capped = f"Only the first {MOST_NUMBERS:,} numbers and {MOST_CATEGORIES} categories were paired."
        return f"{self.sampling} {capped if self.unpaired else ''}".strip()

    def to_frame(self) -> pd.DataFrame:
        """Every tested pair: the clear ones by strength, then the others."""
        return self.tests.copy()

    def sentence(self) -> str:
        if self.tests.empty:
            return "No pair of columns could be tested: that takes five rows in which both vary."
        clear, tested = self.tests[self.tests.clear], count(len(self.tests), "pair")
        if clear.empty:
            found = f"No two columns show a relation beyond chance, in {tested}."
            return f"{found} {unseen(least_visible(self.tests))} {self.limits}".strip()
        best, strong = clear.iloc[0], int((clear.strength >= STRONG).sum())
        strongly = f"{strong:,}" if strong else "none"
        if len(clear) == 1:
            found = f"1 of {tested} of columns is related beyond chance, {strongly} strongly."
        else:
            found = f"{len(clear):,} of {tested} of columns are related beyond chance, {strongly} strongly."
        first, second = quoted(best["first"]), quoted(best["second"])
        closest = f"The closest are {first} and {second} ({best.strength:.2f} on a scale from 0 to 1)."
        return f"{found} {closest} {self.limits}".strip()

    def evidence(self) -> list[str]:
        if self.tests.empty:
            return []
        clear = self.tests[self.tests.clear]
        leaders = clear.groupby("test", observed=True).head(1).index
        shown = sorted([*leaders, *clear.index[:PANELS].difference(leaders)][:PANELS])
        parts: list[str] = []
        for test, sort in SORTS.items():
            if len(lines := self.tests[self.tests.test == test]):
                lines = lines.head(max(PANELS, lines.clear.sum()))
                lines = lines.drop(columns=["test", "clear", "worth"]).dropna(axis=1, how="all")
                formats = {**FORMATS, "first": shorten, "second": shorten}
                parts += [f"{sort}, by the {test} test:", table(lines, formats, most=MOST_LINES)]
        return [
            gallery_of(self._panel, [self.tests.loc[line] for line in shown]) if shown else "",
            fold("The closest pairs of each sort, with their tests", *parts, aside(CHANCE)),
        ]

    def _panel(self, pair: pd.Series) -> Axes:
        first, second = self.columns[pair["first"]], self.columns[pair["second"]]
        if second.kind == "date" or (first.ordered, -len(first.labels)) > (second.ordered, -len(second.labels)):
            first, second = second, first
        note = f"by {shorten(first.name, 26)} · {degree(pair.strength)} · {pair.strength:.2f}"
        return contrast(first, second.with_positive_last(), second.name, note)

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
        import seaborn as sns

        strengths = self.matrix()
        side = 0.25 * len(strengths) + 1.7
        ax = canvas(ax, f"Map of how closely {len(strengths)} columns go together. {self.sentence()}", (side + 1, side))
        if strengths.empty:
            ax.text(0.5, 0.5, "No pairs to map", ha="center", color=theme.MUTED, transform=ax.transAxes)
            ax.set_axis_off()
            return ax
        lower = strengths.iloc[1:, :-1]
        sns.heatmap(
            lower.to_numpy(),
            mask=np.triu(np.ones(lower.shape, bool), 1),
            cmap=SHADES,
            vmin=0,
            vmax=1,
            linewidths=1,
            square=True,
            xticklabels=False,  # seaborn would draw the labels twice over to see whether they overlap
            yticklabels=False,
            cbar=False,
            ax=ax,
        )
        self._annotate(ax, lower)
        middles = np.arange(len(lower)) + 0.5
        across, down = ([shorten(name, 22) for name in names] for names in (lower.columns, lower.index))
        ax.set_xticks(middles, across, rotation=45, ha="right", rotation_mode="anchor")
        ax.set_yticks(middles, down, va="center")
        ax.tick_params(length=0, labelsize=SMALL, labelcolor=theme.INK)
        some = f"\n{len(strengths)} closest of {len(self.columns):,} columns" if len(self.columns) > MOST_MAPPED else ""
        ax.set_title(f"Strength, from 0 (pale) to 1 (dark){some}", size=SMALL, weight="normal", color=theme.MUTED)
        return ax

    def _annotate(self, ax: Axes, lower: pd.DataFrame) -> None:
        mapped = [*lower.columns, lower.index[-1]]
        tests = self.tests[self.tests.clear & (self.tests.strength >= MODERATE)]
        for pair in tests[tests["first"].isin(mapped) & tests["second"].isin(mapped)].itertuples():
            across, down = sorted([mapped.index(pair.first), mapped.index(pair.second)])
            word = f"{pair.strength:.2f}".removeprefix("0").replace("1.00", "1")
            colour = "white" if pair.strength > 0.38 else theme.INK
            ax.text(across + 0.5, down - 0.5, word, ha="center", va="center", size=7, color=colour, in_layout=False)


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
