"""Keeps validation affordable on a large table: a heat on a sample, then a final on no more rows than it takes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, fold, table
from stagebook.display.measures import measure
from stagebook.display.words import count, names
from stagebook.params.modeling import Effort
from stagebook.splitting.folds import Folds, inner_folds, subsample
from stagebook.splitting.metadata import level_of
from stagebook.supervised.selection.blending import BLEND, add_blend
from stagebook.supervised.selection.candidates import complexity, family
from stagebook.supervised.selection.criterion import Criterion
from stagebook.supervised.selection.cross_validation import BASELINE, cross_validate
from stagebook.supervised.selection.leaderboard import Leaderboard, rank_candidates

FINALISTS = 3


@dataclass(frozen=True, eq=False, repr=False)
class FirstRound(Result):
    board: Leaderboard
    rows: int
    finalists: dict[str, Any]

    def sentence(self) -> str:
        through = [label for label in self.finalists if label != BASELINE]
        return f"After a heat on a random {count(self.rows, 'training row')}, {names(through, 8)} go on to the final."

    def evidence(self) -> list[str]:
        kind = measure(self.board.metric)
        lines = [(label, kind.write(scores[self.board.metric].value)) for label, scores in self.board.scores.items()]
        return [fold("The heat's scores", table(pd.DataFrame(lines, columns=["Candidate", kind.title])))]


def successive_halving(
    entrants: Mapping[str, Any],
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
    if len(y) <= 2 * effort.heat_rows or len(entrants) <= FINALISTS + 2:
        return None
    rows = subsample(y, np.arange(len(y)), effort.heat_rows, seed)
    X, y = X.iloc[rows], y.iloc[rows]
    if not (pairs := inner_folds(y, 3, seed)[-2:]):
        return None
    trials = add_blend(cross_validate(entrants, preparation, X, y, Folds(pairs, "")))
    board = rank_candidates(trials, criterion)
    ranked = [label for label in board.losses.index if label in entrants]
    members = (
        [label for label, _ in trials.candidates[BLEND].members]
        if BLEND not in entrants and BLEND in trials.candidates
        else []
    )
    trees = [label for label in ranked if family(entrants[label]) == "trees"][:1]
    chosen = list(dict.fromkeys([ranked[0], *trees, *members, *ranked]))[:FINALISTS]
    chosen += [min(ranked, key=lambda label: complexity(entrants[label])), BASELINE, *trials.failures]
    return FirstRound(board, len(y), {label: entrant for label, entrant in entrants.items() if label in chosen})


def affordable(folds: Folds, y: pd.Series, effort: Effort, *, seed: int = 0) -> Folds:
    """As many of the folds as score enough rows, each fitted on a sample if it is very large."""
    pairs = folds.pairs[:: 1 if level_of(y, "time") is None else -1]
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
        method=f"{folds.method} (a sample of its {len(folds)} folds and their rows, since the table is large)",
    )
