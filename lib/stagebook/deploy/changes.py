"""What has changed in a batch, as the monitor page shows it: its columns, its novelties and its predictions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.deploy.batch import Batch
from stagebook.deploy.drift import output_drift
from stagebook.display import theme
from stagebook.display.blocks import Formats, Html, Result, fold, table
from stagebook.display.figures import gallery_of
from stagebook.display.words import FEWEST_NAMED, count, names, number, percent, shorten
from stagebook.drift import distance
from stagebook.drift.counts import BinCounts
from stagebook.explore.axes import LEGEND, label_rows, percent_ticks, titled
from stagebook.explore.wording import aside, meter

PANELS, BARS, LINES, MOST_LINES = 6, 5, 10, 200
TOO_FEW = f"Not judged: it takes {distance.FEWEST_ROWS} rows."


@dataclass(frozen=True, eq=False, repr=False)
class ColumnDrift(Result):
    batch: Batch
    lines: pd.DataFrame

    @property
    def judged(self) -> bool:
        return self.batch.tally.rows >= distance.FEWEST_ROWS

    @property
    def moved(self) -> list[str]:
        return distance.moved(self.lines) if self.judged else []

    @property
    def overall(self) -> float:
        """The mean distance. Dates that have only moved on do not count."""
        counted = self.lines["distance"][self.lines["verdict"] != distance.LATER]
        return float(counted.mean()) if len(counted) else 0.0

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def to_dict(self) -> dict[str, Any]:
        columns = self.lines[["distance", "verdict"]].round(6).to_dict("index")
        return {"moved": self.moved, "mean_distance": round(self.overall, 6), "columns": columns}

    def sentence(self) -> str:
        if not self.judged:
            return TOO_FEW
        overall = f"Over all {count(len(self.lines), 'column')}, the mean distance is {self.overall:.2f}."
        if not self.moved:
            return f"No column has moved by a margin that matters and beyond chance. {overall}"
        furthest = distance.describe(self.moved[0], self.lines.iloc[0])
        return (
            f"{count(len(self.moved), 'column has', 'columns have')} moved: {names(self.moved)}. {furthest} {overall}"
        )

    def evidence(self) -> list[str]:
        if not self.judged:
            return []
        shown = self.lines[["distance", "verdict", "state", "before", "after"]].rename_axis("Column")
        shown.columns = ["Distance", "Verdict", "Rows where it is", "Training", "New"]
        formats: Formats = {
            "Column": shorten,
            "Distance": meter,
            "Verdict": _marked,
            "Training": percent,
            "New": percent,
        }
        rest = table(shown[LINES:], formats, most=MOST_LINES)
        return [
            gallery_of(self._panel, self.moved[:PANELS]) if self.moved else "",
            table(shown[:LINES], formats),
            fold(count(len(shown) - LINES, "more column"), rest) if len(shown) > LINES else "",
        ]

    def _panel(self, name: str) -> Axes:
        bins, line = self.batch.model.summary.bins[name], self.lines.loc[name]
        labels, (before, after) = _bars(bins, self.batch.tally.counts[name])
        alt = f"Paired bars of training and new rows. {distance.describe(name, line)}"
        ax, at = titled(alt, name, f"distance {line['distance']:.2f}"), np.arange(len(labels))
        ax.barh(at - 0.19, before, 0.38, color=theme.BASELINE, label="training")
        ax.barh(at + 0.19, after, 0.38, color=theme.CONTRAST, label="new")
        label_rows(ax, labels, width=24)
        percent_ticks(ax.xaxis)
        ax.figure.legend(ncols=2, **LEGEND)
        return ax


@dataclass(frozen=True, eq=False, repr=False)
class Novelties(Result):
    """A line per column and sort of novelty, with its number of rows."""

    lines: pd.DataFrame
    rows: int

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def to_dict(self) -> dict[str, Any]:
        return {str(what): dict(zip(some["column"], some["rows"], strict=True)) for what, some in self._sorts}

    def sentence(self) -> str:
        said = [f"{str(what).capitalize()} in {names(some['column'])}." for what, some in self._sorts]
        return " ".join(said) or "The new rows hold no unseen category, no new gap and no unreadable value."

    def evidence(self) -> list[str]:
        shown = self.lines.assign(share=self.lines["rows"] / self.rows)[["column", "what", "rows", "share", "detail"]]
        return (
            [table(shown.rename(columns=str.capitalize), {"Column": shorten, "Share": percent})] if len(shown) else []
        )

    @property
    def _sorts(self) -> Any:
        return self.lines.groupby("what", sort=False)


@dataclass(frozen=True, eq=False, repr=False)
class PredictionShift(Result):
    lines: pd.DataFrame
    rows: int
    are_shares: bool

    @property
    def moved(self) -> list[str]:
        return distance.moved(self.lines) if self.rows >= distance.FEWEST_ROWS else []

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def to_dict(self) -> dict[str, Any]:
        return {"moved": self.moved, "outputs": self.lines.round(6).to_dict("index")}

    def sentence(self) -> str:
        if self.rows < distance.FEWEST_ROWS:
            return TOO_FEW
        name = self.lines.loc[self.moved or self.lines.index, "effect"].abs().round(9).idxmax()
        before, after = map(self._write, self.lines.loc[name, ["before", "after"]])
        verdict = "The predictions have shifted" if self.moved else "The predictions have not clearly shifted"
        return f"{verdict}: the {name} is {after}, against {before} in training."

    def evidence(self) -> list[str]:
        if self.rows < distance.FEWEST_ROWS:
            return []
        shown = self.lines.set_axis(["Training", "New", "Shift", "Verdict"], axis="columns").rename_axis("")
        formats: Formats = {"Training": self._write, "New": self._write, "Shift": "{:+z.2f}".format, "Verdict": _marked}
        return [table(shown, formats), aside("The shift is in standard deviations of the training rows' predictions.")]

    def _write(self, value: float) -> str:
        return percent(value, 1) if self.are_shares else number(value, 4)


def compare_columns(batch: Batch) -> ColumnDrift:
    return ColumnDrift(batch, distance.column_drift(batch.model.summary.bins, batch.tally.counts))


def compare_predictions(batch: Batch) -> PredictionShift:
    lines = output_drift(batch.model.summary, batch.tally)
    return PredictionShift(lines, batch.tally.rows, batch.model.row_predictor.watches_shares)


def find_novelties(batch: Batch) -> Novelties:
    """Gaps are new where training had none, or less than half as many by a margin of one row in twenty."""
    tally, lines = batch.tally, []
    for name, rows in tally.unseen.most_common():
        common = [label for label, n in tally.new_labels[name].most_common() if n >= FEWEST_NAMED]
        lines.append((name, "unseen categories", rows, names(common, 4) or f"each in under {FEWEST_NAMED} rows"))
    for name, rows in tally.gaps.most_common():
        counts = batch.model.summary.bins[name].counts
        usual = counts[-1] / sum(counts)
        if not usual or rows / tally.rows > max(2 * usual, usual + 0.05):
            lines.append((name, "new gaps", rows, f"{percent(usual) if usual else 'none'} in training"))
    lines += [(name, "unreadable values", rows, "taken as gaps") for name, rows in tally.unreadable.most_common()]
    return Novelties(pd.DataFrame(lines, columns=["column", "what", "rows", "detail"]), tally.rows)


def _marked(verdict: str) -> str:
    return Html(f"<strong>{verdict}</strong>") if verdict == distance.MOVED else verdict


def _bars(bins: BinCounts, counts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """A few labels or ranges, and the share of the training rows and of the new rows in each."""
    both = np.array([bins.counts, counts])
    shares = both / both.sum(axis=1, keepdims=True)
    if bins.kind == "category":
        shown = np.sort(np.argsort(-abs(shares[1] - shares[0])[:-2], kind="stable")[:BARS])
        labels = [*(bins.levels[level] for level in shown), "any other"]
        bars = np.column_stack([shares[:, shown], np.delete(shares[:, :-1], shown, axis=1).sum(axis=1)])
    elif bins.edges:
        cuts = np.unique(np.linspace(-1, len(bins.edges), BARS + 1)[1:-1].round().clip(0, len(bins.edges) - 1)).astype(
            int
        )
        words = [distance.edge_in_words(bins, bins.edges[cut]) for cut in cuts]
        labels = [f"up to {words[0]}", *(f"{a} to {b}" for a, b in pairwise(words)), f"over {words[-1]}"]
        bars = np.add.reduceat(shares[:, :-1], [0, *(2 * cuts + 2)], axis=1)
    else:
        labels, bars = ["present"], shares[:, :1]
    bars = np.column_stack([bars, shares[:, -1]])
    used = np.flatnonzero(bars.any(axis=0))
    return [[*labels, "missing"][bar] for bar in used], bars[:, used]
