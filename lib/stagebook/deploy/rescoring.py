"""The model's scores on new rows that came with their true answers, beside the study's test scores."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from stagebook.clean import blank_sentinels
from stagebook.deploy.batch import Batch
from stagebook.deploy.drift import FEWEST_ROWS
from stagebook.deploy.training import Truth
from stagebook.display.blocks import Html, Result, markup, table
from stagebook.display.intervals import Written, with_range
from stagebook.display.words import count, quoted
from stagebook.errors import InputError
from stagebook.measures import measure
from stagebook.params.cleaning import Cleaning
from stagebook.validation.estimates import roc_auc
from stagebook.validation.intervals import Score
from stagebook.validation.metrics import score
from stagebook.validation.outcome import Outcome

WORSE, BETTER, SIMILAR = "worse", "better", "no clear change"
FOR_CLASSES = ("accuracy", "roc_auc", "average_precision", "precision", "recall", "log_loss")
FOR_AMOUNTS = ("mae", "rmse", "r2", "coverage")


@dataclass(frozen=True, eq=False, repr=False)
class Rescoring(Result):
    """The first of the `scores` decides. With none, `remark` says why."""

    scores: Mapping[str, Written] = field(default_factory=dict)
    study: Mapping[str, Written] = field(default_factory=dict)
    rows: int = 0
    remark: str = ""

    def change(self, name: str) -> str:
        """Worse or better only where the two intervals do not overlap."""
        new, old = _ends(self.scores[name]), _ends(self.study[name])
        if new[0] <= old[1] and old[0] <= new[1]:
            return SIMILAR
        return BETTER if (new[0] > old[1]) == measure(name).higher_is_better else WORSE

    @property
    def is_worse(self) -> bool:
        return bool(self.scores) and self.change(next(iter(self.scores))) == WORSE

    @property
    def worse(self) -> list[str]:
        return [name for name in self.scores if self.change(name) == WORSE]

    def to_dict(self) -> dict[str, Any]:
        return {
            name: {"new": self.scores[name], "study": self.study[name], "change": self.change(name)}
            for name in self.scores
        }

    def sentence(self) -> str:
        if not self.scores:
            return self.remark
        name = next(iter(self.scores))
        kind, change = measure(name), self.change(name)
        new, old = (kind.write(side[name]["value"]) for side in (self.scores, self.study))
        judged = "which chance could explain" if change == SIMILAR else f"which is clearly {change}"
        said = (
            f"On {count(self.rows, 'labelled row')} the {kind.inline} is {new}, against {old} in the study, {judged}."
        )
        return f"{said} {self.remark}".strip()

    def evidence(self) -> list[str]:
        lines = [
            {
                "Score": Html(f'{markup(kind.title)} <span class="meaning">{markup(kind.meaning)}</span>'),
                "Study's test": with_range(kind, self.study[name]),
                "New rows": with_range(kind, self.scores[name]),
                "Change": Html(f"<strong>{WORSE}</strong>") if name in self.worse else self.change(name),
            }
            for name, kind in zip(self.scores, map(measure, self.scores), strict=True)
        ]
        return [table(pd.DataFrame(lines, dtype=object))] if lines else []


Scored = tuple[dict[str, Score], int, str]
"""The scores, the number of rows behind them, and a remark."""


def rescore(batch: Batch) -> Rescoring:
    training, truth = batch.model.summary, batch.model.summary.truth
    if truth is None:
        return Rescoring(remark="The study had no known labels, so there is nothing to score against.")
    if batch.truths.empty:
        return Rescoring(remark=f"The new rows have no {quoted(truth.target)}, so the model's scores are not checked.")
    scores, rows, remark = SCORERS[batch.model.task](batch, truth)
    order = dict.fromkeys([*training.headline, *scores])
    written = {name: scores[name].to_dict() for name in order if name in scores}
    shared = {
        name: one for name, one in written.items() if one["low"] is not None and _is_known(training.test.get(name))
    }
    if not shared or (rows < FEWEST_ROWS and not batch.model.forecasts):
        return Rescoring(remark=f"{count(rows, 'labelled row')} cannot give a score to compare. {remark}".strip())
    return Rescoring(shared, training.test, rows, remark)


def _supervised(batch: Batch, truth: Truth) -> Scored:
    labels, classes, remarks = _labels(batch, truth), tuple(batch.model.classes_.tolist()), []
    usable = labels.isin(classes) if classes else labels.notna()
    if strange := int((labels.notna() & ~usable).sum()):
        remarks.append(f"Left out: {count(strange, 'row')} of a class that the model does not know.")
    places = pd.DataFrame({"row": labels.index, "unit": _units(batch, truth)})
    if truth.weight in batch.truths:
        places["weight"] = batch.truths[truth.weight]
        usable &= places["weight"] >= 0
    elif truth.weight:
        remarks.append(f"The study weighted its rows by {quoted(truth.weight)}, which the new rows lack.")
    if usable.sum() < FEWEST_ROWS:
        return {}, int(usable.sum()), " ".join(remarks)
    y, answers = labels[usable].set_axis(pd.MultiIndex.from_frame(places[usable])), batch.answers[usable]
    if classes:
        chances, predictor = answers[[f"probability_{label}" for label in classes]].to_numpy(), batch.model.predictor
        outcome = Outcome(y, chances, classes, predictor.positive, predictor.threshold)
    else:
        bounds = answers[["low", "high"]].to_numpy() if "low" in answers else None
        outcome = Outcome(y, answers["prediction"].to_numpy(), bounds=bounds)
    metrics = FOR_CLASSES if classes else [name for name in FOR_AMOUNTS if name != "coverage" or "low" in answers]
    return {name: score(outcome, name) for name in metrics}, len(y), " ".join(remarks)


def _clusters(batch: Batch, truth: Truth) -> Scored:
    from stagebook.clustering.agreement import rand_score
    from stagebook.geometry.labels import banded

    labels = banded(_as_text(_labels(batch, truth)))
    assert labels is not None
    found = rand_score(labels, batch.answers["prediction"].to_numpy(), pd.Series(_units(batch, truth)))
    return {"adjusted_rand": found}, labels.count(), ""


def _anomalies(batch: Batch, truth: Truth) -> Scored:
    from stagebook.anomaly.judging import known_anomalies
    from stagebook.geometry.scores import share_score

    labels = _as_text(_labels(batch, truth)).dropna()
    try:
        odd = known_anomalies(labels, labels.index, truth.positive)
    except InputError:
        return {}, len(labels), "They do not hold both known anomalies and other rows."
    scores, units = batch.answers["score"][labels.index].to_numpy(), _units(batch, truth)[labels.index]
    ranking = roc_auc(np.asarray(odd) == 1, scores, np.ones(len(scores)))
    return {"roc_auc": share_score(ranking, units)}, len(labels), ""


def _forecast(batch: Batch, truth: Truth) -> Scored:
    from stagebook.forecasting.scores import score as score_forecasts

    forecaster = batch.model.predictor
    met = forecaster.score(batch.truths)
    if met.empty:
        return {}, 0, "None falls in a period that was forecast."
    series = pd.Index(forecaster.names).get_indexer(forecaster.layout.columns.names(met))
    outcome = met[["actual", "prediction"]].assign(
        below=met["prediction"] - met["low"],
        above=met["high"] - met["prediction"],
        series=series,
        scale=forecaster.scale[series],
        position=met["step"],
        origin=1,
    )
    return score_forecasts(outcome), len(met), ""


SCORERS: dict[str, Callable[[Batch, Truth], Scored]] = {
    "classification": _supervised,
    "regression": _supervised,
    "clustering": _clusters,
    "anomaly": _anomalies,
    "forecasting": _forecast,
}


def _labels(batch: Batch, truth: Truth) -> pd.Series:
    return blank_sentinels(batch.truths[truth.target], truth.target, Cleaning(sentinels=list(truth.sentinels)))


def _as_text(labels: pd.Series) -> pd.Series:
    return labels.astype("str").str.removesuffix(".0") if labels.dtype.kind == "f" else labels.astype("str")


def _units(batch: Batch, truth: Truth) -> np.ndarray:
    """Rows of one group are one piece of evidence, as in the study."""
    alone = np.arange(len(batch.truths))
    groups = pd.factorize(batch.truths[truth.group])[0] if truth.group in batch.truths else alone
    return pd.factorize(np.where(groups < 0, -1 - alone, groups))[0]


def _is_known(score: Written | None) -> bool:
    return score is not None and score["low"] is not None


def _ends(score: Any) -> tuple[float, float]:
    return score["low"], score["high"]
