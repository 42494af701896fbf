"""Whether to retrain: scores decide where there are labels, and drift can only raise a doubt."""

from dataclasses import dataclass
from typing import Any

from stagebook.deploy.batch import Batch
from stagebook.deploy.changes import ColumnDrift, PredictionShift
from stagebook.deploy.rescoring import Rescoring
from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import count, listing, names
from stagebook.drift.distance import FEWEST_ROWS

RETRAIN = "Check that the data is recorded as before. If it is, retrain on recent rows."
RETRAIN_OR_LABEL = (
    "Check that the data is recorded as before. If it is, retrain on recent rows, "
    "or add the true answers to see whether the score has suffered."
)


@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """`action` is `retrain`, `check`, `keep`, or `wait` for more rows."""

    action: str
    verdict: str
    answer: str

    @property
    def alarm(self) -> bool:
        return self.action in ("retrain", "check")

    def to_dict(self) -> dict[str, Any]:
        tone = {"retrain": "serious", "check": "warning"}.get(self.action, "")
        return vars(self) | {"alarm": self.alarm, "tone": tone}

    def sentence(self) -> str:
        return f"{self.verdict} {self.answer}"


def judge_retraining(
    batch: Batch, scores: Rescoring, columns: ColumnDrift | None = None, shift: PredictionShift | None = None
) -> Verdict:
    changed, said = _what_changed(columns.moved if columns else [], bool(shift and shift.moved)), scores.sentence()
    if scores.is_worse:
        return Verdict("retrain", "Retrain the model.", f"{said} {changed}".strip())
    if scores.worse:
        worse = f"It does clearly worse on {listing(measure(name).inline for name in scores.worse)}."
        return Verdict("check", "Some scores have clearly worsened.", f"{worse} {said} {changed}".strip())
    if changed and scores.scores:
        return Verdict("check", "The rows have changed, but the score holds so far.", f"{changed} {said}")
    if changed:
        advice = RETRAIN_OR_LABEL if batch.model.summary.truth else RETRAIN
        return Verdict("check", "The rows have changed, and the model may no longer fit them.", f"{changed} {advice}")
    if not batch.model.by_row:
        if scores.scores:
            return Verdict("keep", "The forecast holds.", said)
        return Verdict("wait", "There is too little to judge by.", said)
    if batch.tally.rows < FEWEST_ROWS:
        return Verdict(
            "wait", "Too few rows to tell.", f"It takes {count(FEWEST_ROWS, 'row')}, and hundreds are better."
        )
    return Verdict(
        "keep", "No sign that the model needs retraining.", f"The new rows resemble the training rows. {said}"
    )


def _what_changed(columns: list[str], predictions: bool) -> str:
    if columns and predictions:
        return f"Since training, {names(columns)} moved, and the predictions shifted."
    if columns:
        return f"Since training, {names(columns)} moved."
    return "Since training, the predictions shifted." if predictions else ""
