"""How drift is shown: a line for each column, and paired bars for those that moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import ClassVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.aliases import is_private, shown
from stagebook.display.blocks import Formats, Html, Result, fold, table
from stagebook.display.figures import gallery_of
from stagebook.display.labels import told_apart
from stagebook.display.panels import LEGEND, label_rows, meter, percent_ticks, titled
from stagebook.display.words import count, percent, quoted, span
from stagebook.drift import distance
from stagebook.drift.counts import BinCounts
from stagebook.language import N_, NC_, sentences, tr, trc

BARS = 5
MOST_LINES = 200
NAME_WIDTH = 80
"""Columns of text. A table's cell and a panel's title wrap, so only a longer name is shortened."""
GAPS_ASIDE = N_("Both shares are of the rows that have a value.")
STATE_GAPS_ASIDE = N_("{state} (of the rows with a value)")
VERDICT_WORDS = {
    distance.STEADY: NC_("drift", "steady"),
    distance.UNCLEAR: NC_("drift", "could be chance"),
    distance.MOVED: NC_("drift", "moved"),
    distance.LATER: NC_("drift", "later, as expected"),
}


@dataclass(frozen=True, eq=False, repr=False)
class DriftResult(Result):
    """The `lines` of `column_drift`, and the counts behind them. A subclass has the words for its sort of new rows."""

    lines: pd.DataFrame
    bins: Mapping[str, BinCounts]
    counts: Mapping[str, np.ndarray]
    rows: int

    HEADING: ClassVar[str]
    LEGEND_ENTRY: ClassVar[str]
    CHANGE: ClassVar[str]
    ALT: ClassVar[str]

    def to_frame(self) -> pd.DataFrame:
        return self.lines.drop(columns="of_gaps")

    def change(self, name: str) -> str:
        """A column's telling difference, as a sentence."""
        line = self.lines.loc[name]
        before, after = percent(line["before"]), percent(line["after"])
        said = tr(self.CHANGE, column=quoted(name), state=line["state"], before=before, after=after)
        return sentences(said, tr(GAPS_ASIDE)) if self._skips_gaps(name) else said

    def panels(self, most: int) -> str:
        """A few values far outside the training range would not show in the bars."""
        drawn = distance.moved(self.lines[self.lines["distance"].round(12) >= distance.MARGIN])[:most]
        return self._gallery(drawn)

    def _gallery(self, drawn: Sequence[str]) -> str:
        titles = dict(zip(self.lines.index, told_apart(self.lines.index, NAME_WIDTH), strict=True))
        return gallery_of(lambda name: self._panel(name, titles[name]), drawn) if drawn else ""

    def tables(self, unfolded: int, beside: Mapping[str, Sequence[str]] | None = None) -> list[str]:
        """`beside` has further columns, already worded, to stand beside the distance."""
        states = [
            tr(STATE_GAPS_ASIDE, state=state) if self._skips_gaps(name) else state
            for name, state in zip(self.lines.index, self.lines["state"], strict=True)
        ]
        cells = {
            tr("Column"): told_apart(self.lines.index, NAME_WIDTH),
            tr("Distance"): list(map(meter, self.lines["distance"])),
            **(beside or {}),
            tr("Verdict"): list(map(verdict_cell, self.lines["verdict"])),
            tr("Rows where it is"): states,
        }
        shares = {tr("Training"): self.lines["before"].to_numpy(), tr(self.HEADING): self.lines["after"].to_numpy()}
        lines = pd.DataFrame(cells, dtype=object).assign(**shares)
        formats: Formats = dict.fromkeys(shares, percent)
        first, rest = table(lines[:unfolded], formats, most=unfolded), lines[unfolded:]
        if rest.empty:
            return [first]
        return [first, fold(count(len(rest), "more column"), table(rest, formats, most=MOST_LINES))]

    def _skips_gaps(self, name: str) -> bool:
        """Whether a column's line leaves rows out. Its last bin holds the missing values."""
        return not self.lines["of_gaps"][name] and bool(self.bins[name].counts[-1] or self.counts[name][-1])

    def _panel(self, name: str, title: str) -> Axes:
        labels, (before, after) = _bars(name, self.bins[name], self.counts[name])
        note = tr("distance {distance:.2f}", distance=self.lines["distance"][name])
        ax = titled(tr(self.ALT, change=self.change(name)), title, note)
        at = np.arange(len(labels))
        ax.barh(at - 0.19, before, 0.38, color=theme.BASELINE, label=tr("training"))
        ax.barh(at + 0.19, after, 0.38, color=theme.CONTRAST, label=tr(self.LEGEND_ENTRY))
        label_rows(ax, labels, width=24)
        percent_ticks(ax.xaxis)
        ax.figure.legend(ncols=2, **LEGEND)
        return ax


def verdict_cell(verdict: str) -> str:
    words = trc("drift", VERDICT_WORDS[verdict])
    return Html(f"<strong>{words}</strong>") if verdict == distance.MOVED else words


def _bars(name: str, bins: BinCounts, counts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """A few labels or ranges, and the share of the training rows and of the new rows in each."""
    both = np.array([bins.counts, counts])
    shares = both / both.sum(axis=1, keepdims=True)
    if bins.kind == "category":
        drawn = sorted(np.argsort(-abs(shares[1] - shares[0])[:-2], kind="stable")[:BARS])
        if is_private(name):  # equally common levels are in the order of the real labels
            drawn.sort(key=lambda level: shown(name, bins.levels[level]))
        labels = [*(shown(name, bins.levels[level]) for level in drawn), tr("any other")]
        bars = np.column_stack([shares[:, drawn], np.delete(shares[:, :-1], drawn, axis=1).sum(axis=1)])
    elif len(bins.edges) == 1:
        edge = distance.edge_in_words(name, bins, bins.edges[0])
        labels, bars = [tr("under {edge}", edge=edge), edge, tr("over {edge}", edge=edge)], shares[:, :-1]
    elif bins.edges:
        evenly = np.linspace(-1, len(bins.edges), BARS + 1)[1:-1]
        cuts = np.unique(evenly.round().clip(0, len(bins.edges) - 1)).astype(int)
        words = [distance.edge_in_words(name, bins, bins.edges[cut]) for cut in cuts]
        labels = [tr("up to {edge}", edge=words[0]), *starmap(span, pairwise(words)), tr("over {edge}", edge=words[-1])]
        bars = np.add.reduceat(shares[:, :-1], [0, *(2 * cuts + 2)], axis=1)
    else:
        labels, bars = [trc("state", "present")], shares[:, :1]
    bars = np.column_stack([bars, shares[:, -1]])
    used = np.flatnonzero(bars.any(axis=0))
    labels.append(trc("state", "missing"))
    return [labels[bar] for bar in used], bars[:, used]
