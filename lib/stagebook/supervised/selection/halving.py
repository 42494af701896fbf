"""Keeps validation affordable on a large table: successive halving, then no more folds and rows than it takes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, fold
from stagebook.display.intervals import contenders_table
from stagebook.display.words import count, model_name, names
from stagebook.language import tr
from stagebook.params.modeling import Effort
from stagebook.scoring.criterion import Criterion
from stagebook.splitting.folds import Folds, inner_folds, subsample
from stagebook.splitting.metadata import level_of
from stagebook.supervised.selection.blending import BLEND, add_blend
from stagebook.supervised.selection.candidates import complexity, family
from stagebook.supervised.selection.cross_validation import BASELINE, cross_validate
from stagebook.supervised.selection.leaderboard import Leaderboard, model_names, rank_candidates

FINALISTS = 3
"""A budget of time, which leaves a blend enough members."""


@dataclass(frozen=True, eq=False, repr=False)
class FirstRound(Result):
    board: Leaderboard
    rows: int
    finalists: dict[str, Any]

    def sentence(self) -> str:
        through = [model_name(label) for label in self.finalists if label != BASELINE]
        return tr(
            "After a first round on a random {rows}, these go on: {models}.",
            rows=count(self.rows, "training row"),
            models=names(through, 8),
        )

    def evidence(self) -> list[str]:
        metric, ranked = self.board.metric, self.board.scores
        lines = {name: {metric: ranked[label][metric]} for label, name in model_names(ranked).items()}
        return [fold(tr("The first round's scores"), contenders_table(lines, tr("Candidate")))]


def successive_halving(
    candidates: Mapping[str, Any],
    preparation: Any,
    X: pd.DataFrame,
    y: pd.Series,
    criterion: Criterion,
    effort: Effort,
    *,
    seed: int = 0,
) -> FirstRound | None:
    """None where the table is small enough, or the candidates few enough, for all to go to the final.

    The finalists are the blend's main members and the best candidates. The best of the trees joins them, because
    trees gain most from more rows, and so does the best of the simplest family, which may be good enough.
    """
    if len(y) <= 2 * effort.halving_rows or len(candidates) <= FINALISTS + 2:
        return None
    rows = subsample(y, np.arange(len(y)), effort.halving_rows, seed)
    X, y = X.iloc[rows], y.iloc[rows]
    if not (pairs := inner_folds(y, 3, seed)[-2:]):
        return None
    trials = add_blend(cross_validate(candidates, preparation, X, y, Folds(pairs, "")), criterion.metric)
    board = rank_candidates(trials, criterion)
    ranked = [label for label in board.losses.index if label in candidates]
    members = []
    if BLEND in trials.candidates and BLEND not in candidates:
        members = [label for label, _ in trials.candidates[BLEND].members]
    trees = [label for label in ranked if family(candidates[label]) == "trees"][:1]
    chosen = list(dict.fromkeys([ranked[0], *trees, *members, *ranked]))[:FINALISTS]
    chosen += [min(ranked, key=lambda label: complexity(candidates[label])), BASELINE, *trials.failures]
    return FirstRound(board, len(y), {label: candidate for label, candidate in candidates.items() if label in chosen})


def affordable_folds(folds: Folds, y: pd.Series, effort: Effort, *, seed: int = 0) -> Folds:
    """As many of the folds as score enough rows, each fitted on a sample if it is very large."""
    pairs = folds.pairs if level_of(y, "time") is None else folds.pairs[::-1]  # the latest first
    enough = int(np.searchsorted(np.cumsum([len(scored) for _, scored in pairs]), effort.scored_rows)) + 1
    kept = [
        (subsample(y, fitted, effort.fitted_rows, seed), subsample(y, scored, 2 * effort.scored_rows, seed))
        for fitted, scored in pairs[:enough]
    ]
    if sum(len(a) + len(b) for a, b in kept) == sum(len(a) + len(b) for a, b in pairs):
        return folds
    return replace(
        folds,
        pairs=kept,
        method=tr(
            "{method} (a sample of its {folds} folds and their rows, since the table is large)",
            method=tr(folds.method),
            folds=len(folds),
        ),
    )
