"""Learning also from rows with no label, by labelling those that the model is sure of."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.compute.fitting import fit
from stagebook.compute.parallel import parallel_map
from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import count, percent
from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import gain, loss
from stagebook.scoring.outcome import Outcome, classes_of, predictions
from stagebook.splitting.folds import Fold, Folds
from stagebook.splitting.metadata import is_classification, level_of

CONFIDENT = 0.9
"""A lower bar labels more rows, and more of them wrongly. A judgement."""
ROUNDS = 3
"""Each is a whole fit."""
Rows = tuple[pd.DataFrame, pd.Series]
"""Features, and labels that may all be missing."""


@dataclass(frozen=True, eq=False, repr=False)
class SelfTraining(Result):
    """`outcome` holds the out-of-fold predictions with self-training; only true labels are in it."""

    rows: int
    outcome: Outcome
    metric: str
    improvement: Score
    """As a share of the loss without it."""

    @property
    def helped(self) -> bool:
        return self.improvement.value > 0

    def to_dict(self) -> dict[str, Any]:
        return {"unlabelled_rows": self.rows, "used": self.helped, "improvement": self.improvement.to_dict()}

    def sentence(self) -> str:
        if not self.rows:
            return tr("Self-training has nothing to learn from: no unlabelled row lies on the training side.")
        if self.improvement.low > 0:
            template = N_(
                "Self-training on {rows} helped: it improves the validation {score} by {value} (95% interval {low} "
                "to {high}), so it is used."
            )
        elif self.helped:
            template = N_(
                "Self-training on {rows} may have helped: it improves the validation {score} by {value} (95% "
                "interval {low} to {high}), so it is used."
            )
        else:
            template = N_(
                "Self-training on {rows} showed no gain: the gain in validation {score} is {value} (95% interval "
                "{low} to {high}), so it is not used."
            )
        shares = {key: percent(share, 1) for key, share in vars(self.improvement).items()}
        return tr(template, rows=count(self.rows, "unlabelled row"), score=measure(self.metric).inline, **shares)


def fit_self_trained(recipe: Any, labelled: Rows, unlabelled: Rows) -> Any:
    """Fit, label the unlabelled rows that get a class with 90% or more, and fit again, up to three times."""
    (X, y), (X_more, blanks) = labelled, unlabelled
    model = fit(recipe, X, y)
    if blanks.empty:
        return model
    taken = np.zeros(len(blanks), bool)
    for _ in range(ROUNDS):
        probabilities = model.predict_proba(X_more)
        sure = probabilities.max(axis=1) >= CONFIDENT
        if (sure == taken).all():
            break
        guessed = pd.Series(model.classes_[probabilities.argmax(axis=1)], blanks.index, y.dtype, y.name)
        model = fit(recipe, pd.concat([X, X_more[sure]]), pd.concat([y, guessed[sure]]))
        taken = sure
    return model


def try_self_training(
    recipe: Any,
    labelled: Rows,
    unlabelled: Rows,
    folds: Folds,
    *,
    without: Outcome,
    metric: str,
) -> SelfTraining:
    """Validate on the same folds as `without`, the recipe's outcome with labelled rows alone."""
    X, y = labelled
    if not is_classification(y):
        raise InputError(
            tr('modeling.self_training is for classes, but "{target}" holds amounts. Remove it.', target=y.name)
        )
    parts = parallel_map(_run_fold, ((recipe, labelled, unlabelled, fold) for fold in folds), cells=X.size)
    before = without.out_of_fold()
    after = Outcome(before.truth, np.concatenate(parts), before.classes, before.positive, beta=before.beta)
    size = loss(before, metric).value or 1.0
    improvement = gain(after, before, metric).mapped(lambda won: min(won / size, 1))
    return SelfTraining(len(unlabelled[1]), after, metric, improvement)


def apart_from(unlabelled: Rows, scored: pd.Series) -> Rows:
    """Those that share no unit with the rows to be scored, and that come before them."""
    X, blanks = unlabelled
    usable = ~np.isin(blanks.index.get_level_values("unit"), scored.index.get_level_values("unit"))
    if (times := level_of(blanks, "time")) is not None:
        usable &= times < scored.index.get_level_values("time").min()
    return X[usable], blanks[usable]


def _run_fold(recipe: Any, labelled: Rows, unlabelled: Rows, fold: Fold) -> np.ndarray:
    (X, y), (fitted, scored) = labelled, fold
    model = fit_self_trained(recipe, (X.iloc[fitted], y.iloc[fitted]), apart_from(unlabelled, y.iloc[scored]))
    return predictions(model, X.iloc[scored], classes_of(y))
