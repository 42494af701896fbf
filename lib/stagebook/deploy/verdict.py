"""Whether to retrain: the bias and the scores decide where there are labels, and drift can only raise a doubt."""

from dataclasses import dataclass
from typing import Any

from stagebook.deploy.batch import Batch
from stagebook.deploy.changes import ColumnDrift, PredictionShift
from stagebook.deploy.rescoring import LARGE_RISE, Rescoring
from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import count, listing, names
from stagebook.drift.distance import FEWEST_ROWS, UNCLEAR
from stagebook.estimators.predictor import Judgement

RETRAIN = "Check that the data is recorded as before. If it is, retrain on recent rows."
RETRAIN_OR_LABEL = (
    "Check that the data is recorded as before. If it is, retrain on recent rows, "
    "or add the true answers to see whether the score has suffered."
)
LOOK = "Check that the data is recorded as before. If it is, keep the model, and monitor the next batch closely."
KEEP = "Keep the model, and monitor the next batch."
MORE_ROWS = "Keep the model for now, and monitor again with more rows."
MORE_PERIODS = "Add these periods to the study's data and run it again, or monitor again when more have passed."
KEEP_FORECAST = "Keep the forecast, and rerun the study as periods arrive."
RUN_OUT = "The forecast has run out: add these periods to the study's data and run it again."
LABEL = "Keep the model for now, and monitor again when the true answers are known."
RERUN = "Check that the data is recorded as before. If it is, add these periods to the study's data and run it again."
NEW_ROWS = "Monitor rows that the study has not seen."
CANNOT_TELL = "These rows cannot tell whether the model needs retraining."

ROWS_TO_RESEMBLE = 100
"""In fewer, chance hides a distance of twice the margin of drift."""


@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """`action` is `retrain`, `check`, `keep`, or `wait` for more rows."""

    action: str
    verdict: str
    answer: str
    next_step: str
    conclusive: bool = True
    """False where no alarm was raised, but the rows could have hidden a reason for one."""

    @property
    def alarm(self) -> bool:
        return self.action in ("retrain", "check")

    def to_dict(self) -> dict[str, Any]:
        tone = {"retrain": "serious", "check": "warning"}.get(self.action, "")
        return vars(self) | {"alarm": self.alarm, "tone": tone}

    def sentence(self) -> str:
        return _joined(self.verdict, self.answer, self.next_step)


def judge_retraining(
    batch: Batch, scores: Rescoring, columns: ColumnDrift | None = None, shift: PredictionShift | None = None
) -> Verdict:
    if not batch.model.by_row:
        return _judge_forecast(scores)
    if batch.other_scale:  # retraining on such rows would spoil the model
        found, remedy = batch.other_scale
        return Verdict("check", "A column seems to be in another unit.", found, remedy)
    if not batch.is_new:
        return Verdict("wait", CANNOT_TELL, batch.unlabelled, NEW_ROWS, conclusive=False)
    changed = _what_changed(columns.moved if columns else [], bool(shift and shift.moved))
    if scores.judgement:
        return _beside_change(scores.judgement, changed)
    said, bias = scores.sentence(), scores.calibration.sentence()
    if scores.calibration.is_off:
        return Verdict("retrain", "Retrain the model.", _joined(bias, said, changed), RETRAIN)
    worse = [name for name in scores.worse if not (changed and scores.is_foreseen(name))]
    if scores.deciding in worse:
        return Verdict("retrain", "Retrain the model.", _joined(said, bias, changed), RETRAIN)
    if worse:
        listed = f"It does clearly worse on {listing(measure(name).inline for name in worse)}."
        return Verdict("check", "Some scores have clearly worsened.", _joined(listed, said, bias, changed), LOOK)
    if changed:
        return _judge_change(batch, scores, changed)
    if batch.tally.rows < FEWEST_ROWS:
        needed = f"It takes {count(FEWEST_ROWS, 'row')}, and hundreds are better."
        return Verdict("wait", "Too few rows to tell.", needed, MORE_ROWS, conclusive=False)
    states = {state for drift in (columns, shift) if drift for state in drift.lines["verdict"]}
    return _judge_quiet(batch, scores, resembles=batch.tally.rows >= ROWS_TO_RESEMBLE and UNCLEAR not in states)


def _beside_change(own: Judgement, changed: str) -> Verdict:
    if own.action != "keep" or not changed:
        return Verdict(own.action, own.verdict, _joined(own.answer, changed), own.next_step, own.conclusive)
    next_step = LOOK if own.conclusive else own.next_step
    return Verdict("check", _joined("The rows have changed.", own.verdict), _joined(changed, own.answer), next_step)


def _judge_change(batch: Batch, scores: Rescoring, changed: str) -> Verdict:
    """The rows have moved, and nothing shows that the model has failed to follow."""
    if not scores.scores:
        advice = RETRAIN_OR_LABEL if batch.model.summary.truth else RETRAIN
        answer = _joined(changed, batch.unlabelled)
        return Verdict("check", "The rows have changed, and the model may no longer fit them.", answer, advice)
    answer = _joined(changed, scores.calibration.sentence(), scores.sentence())
    if scores.deciding in scores.worse:
        return Verdict("check", "The rows have changed, and are harder to predict than the study's.", answer, LOOK)
    if _clears(scores):
        return Verdict("check", "The rows have changed, but the score holds so far.", answer, LOOK)
    return Verdict("check", "The rows have changed, and cannot yet tell whether that has done harm.", answer, LOOK)


def _judge_quiet(batch: Batch, scores: Rescoring, *, resembles: bool) -> Verdict:
    """Nothing raised an alarm. That clears the model only if something could have."""
    drift = "The new rows resemble the training rows." if resembles else "No column has clearly moved."
    answer = _joined(drift, scores.sentence(), scores.calibration.sentence())
    has_truth = batch.model.summary.truth is not None
    if _clears(scores) if has_truth else resembles:
        return Verdict("keep", "No sign that the model needs retraining.", answer, KEEP)
    advice = LABEL if has_truth and batch.truths.empty else MORE_ROWS
    return Verdict("keep", CANNOT_TELL, answer, advice, conclusive=False)


def _judge_forecast(scores: Rescoring) -> Verdict:
    said, bias = scores.sentence(), scores.calibration.sentence()
    if scores.calibration.is_off:
        return Verdict("retrain", "Retrain the model.", _joined(bias, said), RERUN)
    later = RUN_OUT if scores.has_run_out else MORE_PERIODS
    if scores.deciding is None:
        return Verdict("wait", "There is too little to judge by.", _joined(said, bias), later, conclusive=False)
    size = scores.surprise.value if scores.surprise else None
    beyond = f"The errors are at least {size:.1f} times as large as the forecast's intervals imply." if size else ""
    # Without the regressors' true values the intervals do not apply, and only coverage can vouch for a harder stretch.
    worse = [name for name in scores.worse if scores.surprise or not scores.is_foreseen(name)]
    if scores.deciding in worse:
        return Verdict("retrain", "Retrain the model.", _joined(said, beyond, bias), RERUN)
    if scores.breaks_intervals:
        return Verdict("check", "The forecast's intervals are too narrow.", _joined(beyond, said, bias), RERUN)
    if worse:
        listed = f"It does clearly worse on {listing(measure(name).inline for name in worse)}."
        return Verdict("check", "Some scores have clearly worsened.", _joined(listed, beyond, said, bias), RERUN)
    is_typical = size is not None and size <= LARGE_RISE and scores.is_foreseen(scores.deciding)
    if is_typical and not scores.calibration.is_unclear:
        holds = "The forecast holds: its errors are within what its intervals allow."
        return Verdict("keep", holds, _joined(bias, said), RUN_OUT if scores.has_run_out else KEEP_FORECAST)
    unsure = "These periods cannot tell whether the forecast still holds."
    return Verdict("wait", unsure, _joined(bias, said), later, conclusive=False)


def _clears(scores: Rescoring) -> bool:
    return scores.rules_out_harm and not scores.calibration.is_unclear


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _what_changed(columns: list[str], predictions: bool) -> str:
    if columns and predictions:
        return f"Since training, {names(columns)} moved, and the predictions shifted."
    if columns:
        return f"Since training, {names(columns)} moved."
    return "Since training, the predictions shifted." if predictions else ""
