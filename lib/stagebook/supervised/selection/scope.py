"""How well the chosen recipe does for entities that it has seen, such as shops, and for new ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import quoted
from stagebook.estimators.early_stopping import with_fast_boosting
from stagebook.language import N_, tr
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import gain, loss, score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.folds import Fold, Folds, inner_folds
from stagebook.splitting.metadata import row_numbers
from stagebook.supervised.selection.blending import stand_in
from stagebook.supervised.selection.cross_validation import cross_validate
from stagebook.supervised.structure.entities import sample_entities
from stagebook.supervised.structure.probe import FOLDS, WORSE
from stagebook.supervised.structure.search import new_entity_folds, with_entity

MOST_ROWS = 4000
"""A budget of time."""
SENTENCES = {
    "mae": (
        N_(
            "In validation, it misses by {known} on average where the {column} is known to it, but by {new} "
            "where it is new."
        )
    ),
    "roc_auc": (
        N_(
            "In validation, its ROC AUC (0.5 is chance, 1 is perfect) is {known} where the {column} is known "
            "to it, but {new} where it is new."
        )
    ),
    "accuracy": (
        N_(
            "In validation, it is right {known} of the time where the {column} is known to it, but {new} where "
            "it is new."
        )
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Scope(Result):
    """Two validation scores on the same rows: with other rows of their entity to learn from, and with none."""

    column: str
    metric: str
    known: Score
    new: Score
    differ: bool

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"known": self.known.to_dict(), "new": self.new.to_dict()}

    def sentence(self) -> str:
        known, new = measure(self.metric).write_apart(self.known.value, self.new.value)
        return tr(SENTENCES[self.metric], column=quoted(self.column), known=known, new=new)


def known_and_new(recipe: Any, X: pd.DataFrame, y: pd.Series, entities: pd.Series, *, seed: int = 0) -> Scope | None:
    """None if the rows cannot be divided both ways. With a time, both validations run forward."""
    rows = sample_entities(pd.factorize(entities)[0], MOST_ROWS, seed)
    X, y, entities = X.iloc[rows], y.iloc[rows], entities.iloc[rows]
    codes, grouped = pd.factorize(entities)[0], with_entity(y, entities)
    seen = [(fitted, rest[np.isin(codes[rest], codes[fitted])]) for fitted, rest in inner_folds(y, FOLDS, seed)]
    recipe = with_fast_boosting(stand_in(recipe))
    known, new = _validate(recipe, X, y, seen), _validate(recipe, X, grouped, new_entity_folds(y, grouped, seed))
    if known is None or new is None:
        return None
    found = row_numbers(known.truth).get_indexer(row_numbers(new.truth))
    new = new.take(np.flatnonzero(found >= 0))
    if new.truth.nunique() < 2:
        return None
    known = replace(new, predicted=known.predicted[found[found >= 0]])
    metric = {0: "mae", 2: "roc_auc"}.get(len(new.classes), "accuracy")
    # Whether the scores differ is a question about these entities, so each row counts, however few they are.
    truth = new.truth.droplevel([level for level in ("unit", "time") if level in y.index.names])
    lead = gain(replace(known, truth=truth), replace(new, truth=truth), metric)
    differ = loss(new, metric).value >= WORSE * loss(known, metric).value and lead.low > 0
    return Scope(str(entities.name), metric, score(known, metric), score(new, metric), bool(differ))


def _validate(recipe: Any, X: pd.DataFrame, y: pd.Series, pairs: list[Fold]) -> Outcome | None:
    if not (pairs := [(fitted, scored) for fitted, scored in pairs if len(scored)]):
        return None
    return cross_validate({"it": recipe[-1]}, recipe[0], X, y, Folds(pairs, "")).outcomes.get("it")
