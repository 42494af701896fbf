"""Whether synthetic rows teach what the real ones do: a model learns from each, and both meet the sealed real rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from stagebook.compute.rows import sample
from stagebook.display.blocks import Result, ranged
from stagebook.display.front_page import Conclusion
from stagebook.display.intervals import score_table
from stagebook.display.measures import measure
from stagebook.display.words import count, percent, quoted
from stagebook.language import N_, sentences, tr
from stagebook.scoring.conclusion import LEAST_GAIN
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import Score, Scores, share_score, written
from stagebook.scoring.metrics import gain, loss, score
from stagebook.scoring.outcome import Outcome, classes_of, predict_outcome
from stagebook.scoring.pairing import can_score, either_way
from stagebook.synthesis.measured import (
    FEWEST_ROWS,
    MOST_ROWS,
    Kinds,
    Unmeasured,
    bounds_of,
    plain_model,
    stacked,
    too_few,
    units_in,
)

FINDINGS = {
    "worse": N_("A model learns less from the synthetic rows than from the real ones."),
    "better": N_("A model scores better after the synthetic rows than after the real ones."),
    "not_better": N_("A model learns about as much from the synthetic rows as from the real ones."),
    "cannot_tell": N_("The sealed rows cannot tell a model of the synthetic rows from one of the real rows."),
}
FIGURES = N_("Its {score} on the sealed rows is {synthetic}, against {real}: a change of {change} ({range}).")
PLAIN_MODEL = N_("The model is gradient boosting, which predicts {target} from the other columns.")
SIZES = N_("It learned from {made} and from {real}, and was tested on {sealed}.")
STRANGEST = 0.1
"""A judgement: the share of the sealed rows that two anomaly models are compared on. Fewer would be too few."""
AGREEMENTS = {
    "clusters": (
        N_(
            "Clusters that are found in the synthetic rows put {value} of the sealed rows ({range}) with the same "
            "cluster as the real ones do. One cluster for all would reach {chance}."
        )
    ),
    "anomalies": (
        N_(
            "Of the tenth of the sealed rows that look strangest after the real rows, {value} ({range}) are also among "
            "the strangest tenth after the synthetic rows. Chance would give {chance}."
        )
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Usefulness(Result):
    """The scores of one model on the sealed real rows, after it learned from synthetic rows and from real ones."""

    synthetic: Scores
    real: Scores
    changes: Scores
    """The first less the second, with a paired interval. The first score decides."""
    conclusion: Conclusion
    _method: str

    def to_dict(self) -> dict[str, Any]:
        sides = {key: written(vars(self)[key]) for key in ("synthetic", "real", "changes")}
        return {"conclusion": self.conclusion, "metric": next(iter(self.changes)), **sides}

    def sentence(self) -> str:
        name = next(iter(self.changes))
        kind, change = measure(name), self.changes[name]
        figures = tr(
            FIGURES,
            score=kind.inline,
            synthetic=kind.write(self.synthetic[name].value),
            real=kind.write(self.real[name].value),
            change=kind.write_change(change.value),
            range=kind.write_change_range(change.to_dict()) or tr("with no interval"),
        )
        return sentences(tr(FINDINGS[self.conclusion]), figures)

    def evidence(self) -> list[str]:
        changes = {
            name: ranged(measure(name).write_change(change["value"]), measure(name).write_change_range(change))
            for name, change in written(self.changes).items()
        }
        columns: dict[str, Any] = {
            tr("After synthetic rows"): written(self.synthetic),
            tr("After real rows"): written(self.real),
            tr("Change"): changes,
        }
        return [score_table(columns, self.changes), self._method]


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Result):
    """How often two models with no target say the same of the sealed rows. `subject` is a key of `AGREEMENTS`."""

    subject: str
    share: Score
    chance: float
    _method: str

    def to_dict(self) -> dict[str, Any]:
        return {"subject": self.subject, "agreement": self.share.to_dict(), "chance": round(self.chance, 6)}

    def sentence(self) -> str:
        bounds = bounds_of(measure("accuracy"), self.share)
        shares = {"value": percent(self.share.value, 1), "chance": percent(self.chance, 1)}
        return tr(AGREEMENTS[self.subject], range=bounds, **shares)

    def evidence(self) -> list[str]:
        return [self._method]


def sizes(made: int, real: int, sealed: int) -> str:
    return tr(SIZES, made=count(made, "synthetic row"), real=count(real, "real row"), sealed=count(sealed, "row"))


def compare_outcomes(synthetic: Outcome, real: Outcome, method: str, also: Sequence[str] = ()) -> Usefulness:
    """Both are for the same sealed rows. `also` names further scores to show."""
    usual = ("roc_auc", "log_loss") if real.classes else ("rmse", "mae", "r2")
    metrics = [name for name in dict.fromkeys([*usual, *also]) if can_score(real, name)]
    gains = {name: found for name in metrics if not math.isnan((found := gain(synthetic, real, name)).value)}
    after_made, after_real = ({name: score(one, name) for name in gains} for one in (synthetic, real))
    changes = {name: _within(_turned(one, name), after_made[name], after_real[name]) for name, one in gains.items()}
    deciding = next(iter(gains))
    conclusion = either_way(_turned(changes[deciding], deciding), LEAST_GAIN * loss(real, deciding).value)
    return Usefulness(after_made, after_real, changes, conclusion, method)


def _turned(difference: Score, metric: str) -> Score:
    """A gain as a change of the score, or a change as a gain."""
    return difference if measure(metric).higher_is_better else difference.mapped(lambda x: -x)


def _within(change: Score, after: Score, before: Score) -> Score:
    """No further than the two scores' own intervals allow."""
    if math.isnan(change.low + after.low + before.low):
        return change
    low, high = max(change.low, after.low - before.high), min(change.high, after.high - before.low)
    return Score(change.value, min(low, change.value), max(high, change.value))


def by_plain_model(
    made: pd.DataFrame,
    train: pd.DataFrame,
    sealed: pd.DataFrame,
    kinds: Kinds,
    target: str,
    *,
    group: str | None = None,
    seed: int = 0,
) -> Usefulness | Unmeasured:
    """For a table that has no recipe of its own."""
    made, train, sealed = (sample(rows.dropna(subset=target), MOST_ROWS, seed) for rows in (made, train, sealed))
    made, features = sample(made, len(train), seed), {name: kind for name, kind in kinds.items() if name != target}
    labels = [rows[target].astype(float if kinds[target] == "number" else "str") for rows in (made, train, sealed)]
    if min(len(made), len(sealed)) < FEWEST_ROWS or min(y.nunique() for y in labels[:2]) < 2:
        return too_few()
    units = units_in(sealed, group)
    truth, outcomes = labels[2].set_axis(pd.MultiIndex.from_arrays([sealed.index, units], names=["row", "unit"])), []
    for rows, y in zip((made, train), labels, strict=False):
        if not (columns := stacked([rows, sealed], features)):
            return too_few()
        outcomes.append(predict_outcome(*plain_model(columns, y, seed), truth, classes_of(*labels)))
    method = sentences(tr(PLAIN_MODEL, target=quoted(target)), sizes(len(made), len(train), len(sealed)))
    return compare_outcomes(outcomes[0], outcomes[1], method)


def compare_clusters(synthetic: np.ndarray, real: np.ndarray, units: np.ndarray, method: str) -> Agreement:
    """The sealed rows' clusters under both models, which are paired off so that most rows agree."""
    ours, theirs = pd.factorize(synthetic)[0], pd.factorize(real)[0]
    partners = dict(zip(*linear_sum_assignment(pd.crosstab(ours, theirs), maximize=True), strict=True))
    agrees = pd.Series(ours).map(partners).to_numpy() == theirs
    chance = np.bincount(theirs).max() / len(theirs)
    return Agreement("clusters", share_score(mean(agrees, np.ones(len(agrees))), units), chance, method)


def compare_anomalies(synthetic: np.ndarray, real: np.ndarray, units: np.ndarray, method: str) -> Agreement:
    """The sealed rows' anomaly scores under both models. Ties are broken by lot, and apart for each model."""
    random, top = np.random.default_rng(0), math.ceil(STRANGEST * len(real))
    ours, theirs = (np.lexsort((random.random(len(one)), -one)).argsort() < top for one in (synthetic, real))
    return Agreement("anomalies", share_score(mean(ours, theirs.astype(float)), units), top / len(real), method)
