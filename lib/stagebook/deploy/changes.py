"""What has changed in a batch, as the monitor page shows it: its columns, its novelties and its predictions."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from stagebook.deploy.batch import Batch
from stagebook.deploy.drift import input_drift, never_varied, output_drift
from stagebook.deploy.privacy import answered_column
from stagebook.display.aliases import HIDDEN, aliases_in_use, is_private, shown
from stagebook.display.blocks import Formats, Result, table
from stagebook.display.labels import shorten
from stagebook.display.panels import aside
from stagebook.display.words import FEWEST_NAMED, count, names, number, percent
from stagebook.drift import distance
from stagebook.drift.result import DriftResult, verdict_cell

PANELS = 6
LINES = 10
MORE_MISSING = 0.05
"""The least rise in a column's share of missing values that is listed. A judgement, to keep small wobbles out."""
TOO_FEW = f"Not judged: it takes {distance.FEWEST_ROWS} rows."
SHIFT = "The shift is in standard deviations of the training rows' predictions."
SAMPLED = "The training figures are of {rows:,} rows drawn at random, and the shift is in their standard deviations."

# The sorts of novelty, as monitor.json holds them, each with its words for the table and its sentence.
UNSEEN = "unseen categories"
NEWLY_MISSING = "new gaps"
UNREADABLE = "unreadable values"
NEW_VALUES = "new values"
OUT_OF_RANGE = "values out of range"
NOVELTY_WORDS = {
    UNSEEN: "unseen categories",
    NEWLY_MISSING: "new gaps",
    UNREADABLE: "unreadable values",
    NEW_VALUES: "new values",
    OUT_OF_RANGE: "values out of range",
}
NOVELTY_SENTENCES = {
    UNSEEN: "Unseen categories in {columns}.",
    NEWLY_MISSING: "New gaps in {columns}.",
    UNREADABLE: "Unreadable values in {columns}.",
    NEW_VALUES: "New values in {columns}, which never varied in training.",
    OUT_OF_RANGE: "Values far outside the training range in {columns}.",
}
NO_NOVELTY = "The new rows hold no unseen category, no new gap and no unreadable value."
ALL_IN_RANGE = "No number lies far outside the training range."


@dataclass(frozen=True, eq=False, repr=False)
class ColumnDrift(DriftResult):
    HEADING = "New"
    LEGEND_ENTRY = "new"
    CHANGE = "{column} is {state} in {after} of the new rows, against {before} in training."
    ALT = "Paired bars of training and new rows. {change}"

    @property
    def judged(self) -> bool:
        return self.rows >= distance.FEWEST_ROWS

    @property
    def moved(self) -> list[str]:
        return distance.moved(self.lines) if self.judged else []

    @property
    def overall(self) -> float:
        """The mean distance. Dates that have only moved on do not count."""
        counted = self.lines["distance"][self.lines["verdict"] != distance.LATER]
        return float(counted.mean()) if len(counted) else 0.0

    def to_dict(self) -> dict[str, Any]:
        columns = self.lines[["distance", "verdict"]].round(6).to_dict("index")
        return {"moved": self.moved, "mean_distance": round(self.overall, 6), "columns": columns}

    def sentence(self) -> str:
        if not self.judged:
            return TOO_FEW
        overall = f"Over all {count(len(self.lines), 'column')}, the mean distance is {self.overall:.2f}."
        if not self.moved:
            return f"No column has moved by a margin that matters and beyond chance. {overall}"
        if len(self.moved) == 1:
            found = f"1 column has moved: {names(self.moved)}."
        else:
            found = f"{len(self.moved):,} columns have moved: {names(self.moved)}."
        return f"{found} {self.change(self.moved[0])} {overall}"

    def evidence(self) -> list[str]:
        return [self.panels(PANELS), *self.tables(LINES)] if self.judged else []


@dataclass(frozen=True, eq=False, repr=False)
class Novelties(Result):
    """A line per column and sort of novelty, with its number of rows."""

    lines: pd.DataFrame
    rows: int
    knows_ranges: bool

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def to_dict(self) -> dict[str, Any]:
        return {str(what): dict(zip(some["column"], some["rows"], strict=True)) for what, some in self._sorts}

    def sentence(self) -> str:
        said = [NOVELTY_SENTENCES[what].format(columns=names(some["column"])) for what, some in self._sorts]
        return " ".join(said) or (f"{NO_NOVELTY} {ALL_IN_RANGE}" if self.knows_ranges else NO_NOVELTY)

    def evidence(self) -> list[str]:
        lines = self.lines.assign(share=self.lines["rows"] / self.rows)[["column", "what", "rows", "share", "detail"]]
        formats: Formats = {"Column": shorten, "What": NOVELTY_WORDS.__getitem__, "Share": percent}
        return [table(lines.rename(columns=str.capitalize), formats)] if len(lines) else []

    @property
    def _sorts(self) -> Any:
        return self.lines.groupby("what", sort=False)


@dataclass(frozen=True, eq=False, repr=False)
class PredictionShift(Result):
    lines: pd.DataFrame
    rows: int
    are_shares: bool
    sampled: int = 0
    """How many of the training rows were predicted, if not all."""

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
        if self.moved:
            return f"The predictions have shifted: the {name} is {after}, against {before} in training."
        return f"The predictions have not clearly shifted: the {name} is {after}, against {before} in training."

    def evidence(self) -> list[str]:
        if self.rows < distance.FEWEST_ROWS:
            return []
        lines = self.lines.set_axis(["Training", "New", "Shift", "Verdict"], axis="columns").rename_axis("")
        formats: Formats = {
            "Training": self._write,
            "New": self._write,
            "Shift": "{:+z.2f}".format,
            "Verdict": verdict_cell,
        }
        return [table(lines, formats), aside(SAMPLED.format(rows=self.sampled) if self.sampled else SHIFT)]

    def _write(self, value: float) -> str:
        return percent(value, 1) if self.are_shares else number(value, 4)


def compare_columns(batch: Batch) -> ColumnDrift:
    bins, counts = batch.model.summary.bins, batch.tally.counts
    return ColumnDrift(input_drift(batch.model, batch.tally), bins, counts, batch.tally.rows)


def compare_predictions(batch: Batch) -> PredictionShift:
    lines, aliases = output_drift(batch.model.summary, batch.tally), aliases_in_use()
    if aliases.is_private(column := answered_column(batch.model, aliases)):
        lines = lines.rename(index=lambda name: aliases.requoted(column, name)).sort_index()
    training = batch.model.summary
    sampled = training.predicted if training.predicted < training.rows else 0
    return PredictionShift(lines, batch.tally.rows, batch.model.row_predictor.watches_shares, sampled)


def find_novelties(batch: Batch) -> Novelties:
    """Missing values are new where training had none, or under half as many by a margin of `MORE_MISSING`."""
    tally, lines = batch.tally, []
    for name, rows in tally.unseen.most_common():
        common = [shown(name, label) for label, n in tally.new_labels[name].most_common() if n >= FEWEST_NAMED]
        lines.append((name, UNSEEN, rows, names(common, 4) or f"each in under {FEWEST_NAMED} rows"))
    for name, rows in tally.outside.most_common():
        low, high = map(number, batch.model.summary.limits[name])
        if is_private(name):
            low = high = HIDDEN
        if never_varied(batch.model, name):
            lines.append((name, NEW_VALUES, rows, f"always {low} in training"))
        else:
            lines.append((name, OUT_OF_RANGE, rows, f"under {low} or over {high}"))
    for name, rows in tally.gaps.most_common():
        counts = batch.model.summary.bins[name].counts
        usual = counts[-1] / sum(counts)
        if not usual or rows / tally.rows > max(2 * usual, usual + MORE_MISSING):
            lines.append((name, NEWLY_MISSING, rows, f"{percent(usual)} in training" if usual else "none in training"))
    lines += [(name, UNREADABLE, rows, "taken as gaps") for name, rows in tally.unreadable.most_common()]
    found = pd.DataFrame(lines, columns=["column", "what", "rows", "detail"])
    return Novelties(found, tally.rows, bool(batch.model.summary.limits))
