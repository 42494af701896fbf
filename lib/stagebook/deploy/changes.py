"""What has changed in a batch, as the monitor page shows it: its columns, its novelties and its predictions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from stagebook.deploy.batch import Batch
from stagebook.deploy.drift import input_drift, never_varied, output_drift
from stagebook.deploy.outputs import output_in_words
from stagebook.deploy.privacy import answered_column
from stagebook.deploy.stability import Indices, about_columns, about_scores, score_indices
from stagebook.display.aliases import HIDDEN, aliases_in_use, is_private, shown
from stagebook.display.blocks import Formats, Result, table
from stagebook.display.labels import told_apart
from stagebook.display.panels import aside
from stagebook.display.words import (
    FEWEST_NAMED,
    are_years,
    count,
    digits_apart,
    names,
    number,
    numbers,
    percent,
    quoted,
)
from stagebook.drift import distance
from stagebook.drift.psi import Psi
from stagebook.drift.result import NAME_WIDTH, DriftResult, verdict_cell
from stagebook.language import N_, sentences, tr, trc, trn

PANELS = 6
LINES = 10
MORE_MISSING = 0.05
"""The least rise in a column's share of missing values that is listed. A judgement, to keep small wobbles out."""
TOO_FEW = N_("Not judged: it takes {n} rows.")
SHIFT = N_("The shift is in standard deviations of the training rows' predictions.")
UNWEIGHTED = N_("Here each row counts once, whatever its weight in {column}.")
SAMPLED = N_(
    "The training figures are of {rows:,} rows drawn at random, and the shift is in their standard deviations."
)

# The sorts of novelty, as monitor.json holds them, each with its words for the table and its sentence.
UNSEEN = "unseen categories"
NEWLY_MISSING = "new gaps"
UNREADABLE = "unreadable values"
NEW_VALUES = "new values"
OUT_OF_RANGE = "values out of range"
NOVELTY_WORDS = {
    UNSEEN: N_("unseen categories"),
    NEWLY_MISSING: N_("new gaps"),
    UNREADABLE: N_("unreadable values"),
    NEW_VALUES: N_("new values"),
    OUT_OF_RANGE: N_("values out of range"),
}
NOVELTY_SENTENCES = {
    UNSEEN: N_("Unseen categories in {columns}."),
    NEWLY_MISSING: N_("New gaps in {columns}."),
    UNREADABLE: N_("Unreadable values in {columns}."),
    NEW_VALUES: N_("New values in {columns}, which never varied in training."),
    OUT_OF_RANGE: N_("Values far outside the training range in {columns}."),
}
NO_NOVELTY = N_("The new rows hold no unseen category, no new gap and no unreadable value.")
ALL_IN_RANGE = N_("No number lies far outside the training range.")


@dataclass(frozen=True, eq=False, repr=False)
class ColumnDrift(DriftResult):
    HEADING = N_("New")
    LEGEND_ENTRY = N_("new")
    CHANGE = N_("{column} is {state} in {after} of the new rows, against {before} in training.")
    ALT = N_("Paired bars of training and new rows. {change}")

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

    @cached_property
    def psi(self) -> Indices:
        """None for dates that have only moved on, nor for a batch that is not judged."""
        counted = self.lines.index[self.lines["verdict"] != distance.LATER] if self.judged else []
        return Indices({name: Psi.of(name, self.bins[name], self.counts[name]) for name in counted})

    def to_frame(self) -> pd.DataFrame:
        return (
            super()
            .to_frame()
            .assign(psi=pd.Series({name: one.value for name, one in self.psi.each.items()}, dtype=float))
        )

    def to_dict(self) -> dict[str, Any]:
        lines = self.lines[["distance", "verdict"]].round(6).to_dict("index")
        columns = {name: line | self.psi.facts(name) for name, line in lines.items()}
        return {"moved": self.moved, "mean_distance": round(self.overall, 6), "columns": columns}

    def sentence(self) -> str:
        if not self.judged:
            return tr(TOO_FEW, n=distance.FEWEST_ROWS)
        overall = tr(
            "Over all {columns}, the mean distance is {distance:.2f}.",
            columns=count(len(self.lines), "column"),
            distance=self.overall,
        )
        if not self.moved:
            return sentences(tr("No column has moved by a margin that matters and beyond chance."), overall)
        found = trn(
            "{n:,} column has moved: {columns}.",
            "{n:,} columns have moved: {columns}.",
            len(self.moved),
            columns=names(self.moved),
        )
        return sentences(found, self.change(self.moved[0]), overall)

    def evidence(self) -> list[str]:
        if not self.judged:
            return []
        tables = self.tables(LINES, {"PSI": list(map(self.psi.cell, self.lines.index))})
        return [self.panels(PANELS), *tables, *about_columns(self.psi, self.moved)]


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
        said = [tr(NOVELTY_SENTENCES[what], columns=names(some["column"])) for what, some in self._sorts]
        return sentences(*said) or sentences(tr(NO_NOVELTY), tr(ALL_IN_RANGE) if self.knows_ranges else "")

    def evidence(self) -> list[str]:
        lines = self.lines
        shown = {
            tr("Column"): told_apart(lines["column"], NAME_WIDTH),
            trc("novelty", "What"): [tr(NOVELTY_WORDS[what]) for what in lines["what"]],
            tr("Rows"): lines["rows"],
            tr("Share"): lines["rows"] / self.rows,
            trc("novelty", "Detail"): lines["detail"],
        }
        return [table(pd.DataFrame(shown), {tr("Share"): percent})] if len(lines) else []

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
    psi: Indices = field(default_factory=Indices)
    weight: str | None = None
    """The column by which the study weights its rows."""

    @property
    def moved(self) -> list[str]:
        return distance.moved(self.lines) if self.rows >= distance.FEWEST_ROWS else []

    @property
    def follows_trend(self) -> bool:
        return distance.LATER in self.lines["verdict"].tolist()

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def to_dict(self) -> dict[str, Any]:
        scores = {name: self.psi.facts(name) for name in self.psi.each}
        return {"moved": self.moved, "outputs": self.lines.round(6).to_dict("index"), "scores": scores}

    def sentence(self) -> str:
        if self.rows < distance.FEWEST_ROWS:
            return tr(TOO_FEW, n=distance.FEWEST_ROWS)
        return sentences(self._largest(), tr(UNWEIGHTED, column=quoted(self.weight)) if self.weight else "")

    def _largest(self) -> str:
        name = self.lines.loc[self.moved or self.lines.index, "effect"].abs().round(9).idxmax()
        before, after = map(self._write, self.lines.loc[name, ["before", "after"]])
        name = output_in_words(name)
        if self.moved:
            return tr(
                "The predictions have shifted: the {name} is {after}, against {before} in training.",
                name=name,
                after=after,
                before=before,
            )
        if self.follows_trend:
            return tr(
                "The predictions have moved the way of the model's trend: the {name} is {after}, against {before} in "
                "training.",
                name=name,
                after=after,
                before=before,
            )
        return tr(
            "The predictions have not clearly shifted: the {name} is {after}, against {before} in training.",
            name=name,
            after=after,
            before=before,
        )

    def evidence(self) -> list[str]:
        if self.rows < distance.FEWEST_ROWS:
            return []
        formats: Formats = {
            tr("Training"): self._write,
            tr("New"): self._write,
            trc("drift", "Shift"): "{:+z.2f}".format,
            tr("Verdict"): verdict_cell,
        }
        lines = self.lines.set_axis(list(formats), axis="columns").rename(index=output_in_words).rename_axis("")
        note = aside(tr(SAMPLED, rows=self.sampled) if self.sampled else tr(SHIFT))
        return [
            table(lines, formats),
            note,
            *about_scores(self.psi, has_shifted=bool(self.moved) or self.follows_trend),
        ]

    def _write(self, value: float) -> str:
        if self.are_shares:
            return percent(value, 1)
        return number(value, digits_apart([*self.lines["before"], *self.lines["after"]], 4))


def compare_columns(batch: Batch) -> ColumnDrift:
    bins, counts = batch.model.summary.bins, batch.tally.counts
    return ColumnDrift(input_drift(batch.model, batch.tally), bins, counts, batch.tally.rows)


def compare_predictions(batch: Batch) -> PredictionShift:
    lines, aliases = output_drift(batch.model.summary, batch.tally), aliases_in_use()
    if aliases.is_private(column := answered_column(batch.model, aliases)):
        lines = lines.rename(index=lambda name: aliases.requoted(column, name)).sort_index()
    training = batch.model.summary
    sampled = training.predicted if training.predicted < training.rows else 0
    psi = score_indices(batch, lines.to_dict("index")) if batch.tally.rows >= distance.FEWEST_ROWS else Indices()
    weight = training.truth.weight if training.truth else None
    return PredictionShift(lines, batch.tally.rows, batch.model.row_predictor.watches_shares, sampled, psi, weight)


def find_novelties(batch: Batch) -> Novelties:
    """Missing values are new where training had none, or under half as many by a margin of `MORE_MISSING`."""
    tally, lines = batch.tally, []
    for name, rows in tally.unseen.most_common():
        common = [shown(name, label) for label, n in tally.new_labels[name].most_common() if n >= FEWEST_NAMED]
        lines.append((name, UNSEEN, rows, names(common, 4) or tr("each in under {n} rows", n=FEWEST_NAMED)))
    for name, rows in tally.outside.most_common():
        low, high = numbers(batch.model.summary.limits[name], is_year=are_years(batch.model.summary.bins[name].edges))
        if is_private(name):
            low = high = HIDDEN
        if never_varied(batch.model, name):
            lines.append((name, NEW_VALUES, rows, tr("always {value} in training", value=low)))
        else:
            lines.append((name, OUT_OF_RANGE, rows, tr("under {low} or over {high}", low=low, high=high)))
    for name, rows in tally.gaps.most_common():
        counts = batch.model.summary.bins[name].counts
        usual = counts[-1] / sum(counts)
        if not usual or rows / tally.rows > max(2 * usual, usual + MORE_MISSING):
            lines.append(
                (
                    name,
                    NEWLY_MISSING,
                    rows,
                    tr("{share} in training", share=percent(usual)) if usual else tr("none in training"),
                )
            )
    lines += [(name, UNREADABLE, rows, tr("taken as gaps")) for name, rows in tally.unreadable.most_common()]
    found = pd.DataFrame(lines, columns=["column", "what", "rows", "detail"])
    return Novelties(found, tally.rows, bool(batch.model.summary.limits))
