"""PSI as the monitor page shows it: beside our own tests, with its bins, and with why the two may differ."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stagebook.deploy.batch import Batch
from stagebook.deploy.outputs import output_in_words, score_in_words
from stagebook.deploy.privacy import answered_column
from stagebook.deploy.scores import gives_labels_only
from stagebook.display.aliases import aliases_in_use
from stagebook.display.blocks import fold, grid, ranged
from stagebook.display.labels import told_apart
from stagebook.display.panels import aside
from stagebook.display.words import UNDEFINED, names, percent, quoted
from stagebook.drift.psi import HIGH, MEDIUM, Psi
from stagebook.drift.result import NAME_WIDTH
from stagebook.language import N_, sentences, tr, trc

LABELS = "prediction"
"""The key of the one PSI of a model that gives labels only."""
MOST_BINNED = 30
"""Tables of bins on one page."""
CUSTOM = N_(
    "By custom, a population stability index (PSI) under 0.1 is low, 0.1 to 0.25 is medium, and over 0.25 is high. "
    "Those rules of thumb ignore how many rows there are, so no verdict here rests on them."
)
METHOD = N_(
    "Each bin adds (new share - training share) × ln(new share / training share). Numbers and dates are cut near the "
    "tenths of the training rows, and free text likewise by its length. An empty bin counts as half a row, but never "
    "as more than the other side's share."
)
NOISE = N_("At this size, chance alone can give a PSI of up to about {psi:.2f}.")
NOT_KEPT = N_(
    "There is no PSI of the model's score: an earlier release saved this model, without the distribution of its "
    "scores. Run its study again to get one."
)


@dataclass(frozen=True, eq=False)
class Indices:
    """Several PSIs that are read together."""

    each: Mapping[str, Psi] = field(default_factory=dict)

    def value(self, name: str) -> float:
        """As it is shown, so that its reading agrees with its digits."""
        return abs(round(self.each[name].value, 3))

    def by_chance(self, name: str) -> float:
        return self.each[name].by_chance(len(self.each))

    @property
    def ranked(self) -> list[str]:
        return sorted(self.each, key=self.value, reverse=True)

    @property
    def raised(self) -> list[str]:
        """Those that are neither low nor within chance."""
        return [name for name in self.ranked if self.value(name) >= max(MEDIUM, self.by_chance(name))]

    def facts(self, name: str) -> dict[str, Any]:
        if name not in self.each:
            return {"psi": None, "psi_by_chance": None}
        return {"psi": round(self.each[name].value, 6), "psi_by_chance": round(self.by_chance(name), 6)}

    def cell(self, name: str) -> str:
        return ranged(f"{self.value(name):.3f}", self.reading(name)) if name in self.each else UNDEFINED

    def reading(self, name: str) -> str:
        if self.value(name) < MEDIUM:
            return trc("PSI", "low")
        return trc("PSI", "high") if self.value(name) > HIGH else trc("PSI", "medium")

    @property
    def noisy(self) -> list[str]:
        """Those that are not low, but within chance."""
        return [name for name in self.ranked if MEDIUM <= self.value(name) < self.by_chance(name)]

    def bins(self, titles: Mapping[str, str]) -> str:
        shown = self.ranked[:MOST_BINNED]
        folds = [
            fold(tr("{name}: PSI {psi:.3f}", name=titles[name], psi=self.value(name)), self._table(name))
            for name in shown
        ]
        some = tr("These are the {n} with the highest PSI.", n=len(shown)) if len(shown) < len(self.each) else ""
        return fold(tr("The bins behind the PSI"), aside(tr(METHOD), some), *folds)

    def _table(self, name: str) -> str:
        psi = self.each[name]
        lines = [
            [label, percent(before, 1), percent(after, 1), f"{term:z.3f}"]
            for label, before, after, term in zip(
                told_apart(psi.labels, NAME_WIDTH), *psi.shares, psi.terms, strict=True
            )
        ]
        header = [trc("PSI", "Bin"), tr("Training"), tr("New"), tr("Adds to the PSI")]
        return grid(header, lines, [False, True, True, True])


def about_columns(indices: Indices, moved: Collection[str]) -> list[str]:
    """Where PSI and our test would lead a reader different ways, it says why."""
    if not indices.each:
        return []
    first = indices.ranked[0]
    said = [tr("The highest PSI is {psi:.3f}, for {column}.", psi=indices.value(first), column=quoted(first))]
    if missed := [name for name in moved if name in indices.each and indices.value(name) < MEDIUM]:
        said.append(
            tr(
                "A low PSI does not undo the move in {columns}: its bins can hide what our test sees.",
                columns=names(missed),
            )
        )
    if raised := [name for name in indices.raised if name not in moved]:
        said.append(
            tr(
                "Our test finds no clear move in {columns}, but the PSI there is 0.1 or more and above its usual "
                "noise. PSI also adds up small differences, and stresses rare values, so look at the bins.",
                columns=names(raised),
            )
        )
    if noisy := [name for name in indices.noisy if name not in moved]:
        said.append(tr("A PSI like that of {columns} is no sign of a move in so few rows.", columns=names(noisy)))
        said.append(tr(NOISE, psi=max(map(indices.by_chance, noisy))))
    return [sentences(*said), aside(tr(CUSTOM)), indices.bins({name: quoted(name) for name in indices.each})]


def about_scores(indices: Indices, *, has_shifted: bool) -> list[str]:
    if not indices.each:
        return [tr(NOT_KEPT)]
    first, titles = indices.ranked[0], {name: _title(name) for name in indices.each}
    psi = indices.value(first)
    said = tr(
        "The PSI of the {score} is {psi:.3f} ({reading}).", score=titles[first], psi=psi, reading=indices.reading(first)
    )
    if has_shifted:
        remark = tr("That does not undo the shift, which our test finds in the mean.") if psi < MEDIUM else ""
    elif indices.raised:
        remark = tr("Our test is of the mean alone, while PSI also sees a change of shape, so look at the bins.")
    else:
        remark = tr(NOISE, psi=indices.by_chance(first)) if first in indices.noisy else ""
    return [sentences(said, remark), indices.bins(titles)]


def score_indices(batch: Batch, shares: Mapping[str, Mapping[str, float]]) -> Indices:
    """`shares` has each watched output's mean `before` and `after`, for a model that gives labels only."""
    model, aliases = batch.model, aliases_in_use()
    training, predictor = model.summary, model.row_predictor
    if gives_labels_only(predictor):
        sides = [[line[side] for line in shares.values()] for side in ("before", "after")]
        old, new = (
            np.rint(rows * np.append(side, 1 - sum(side)))
            for rows, side in zip((training.predicted, batch.tally.rows), sides, strict=True)
        )
        return Indices({LABELS: Psi.of_counts([*map(output_in_words, shares), tr("any other")], old, new)})
    # A predicted amount is on the scale of its target, which may be private.
    scale = "" if predictor.watches_shares else aliases.target or ""
    column = answered_column(model, aliases)
    found = {
        aliases.requoted(column, name): Psi.of(scale, bins, batch.tally.scores[name])
        for name, bins in training.scores.items()
    }
    return Indices(dict(sorted(found.items())))


def _title(name: str) -> str:
    return trc("output", "mix of answers") if name == LABELS else score_in_words(name)
