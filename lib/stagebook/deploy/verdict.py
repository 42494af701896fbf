"""Whether to retrain: the bias and the scores decide where there are labels, and drift can only raise a doubt."""

from dataclasses import dataclass
from typing import Any

from stagebook.deploy.batch import Batch
from stagebook.deploy.changes import ColumnDrift, PredictionShift
from stagebook.deploy.rescoring import LARGE_RISE, Rescoring
from stagebook.display.blocks import Result
from stagebook.display.words import count, names
from stagebook.drift.distance import FEWEST_ROWS, UNCLEAR
from stagebook.estimators.predictor import Judgement
from stagebook.language import N_, sentences, tr

RETRAIN = N_("Check that the data is recorded as before. If it is, retrain on recent rows.")
RETRAIN_OR_LABEL = N_(
    "Check that the data is recorded as before. If it is, retrain on recent rows, or add the true "
    "answers to see whether the score has suffered."
)
LOOK = N_("Check that the data is recorded as before. If it is, keep the model, and monitor the next batch closely.")
KEEP = N_("Keep the model, and monitor the next batch.")
MORE_ROWS = N_("Keep the model for now, and monitor again with more rows.")
MORE_PERIODS = N_("Add these periods to the study's data and run it again, or monitor again when more have passed.")
KEEP_FORECAST = N_("Keep the forecast, and rerun the study as periods arrive.")
RUN_OUT = N_("The forecast has run out: add these periods to the study's data and run it again.")
LABEL = N_("Keep the model for now, and monitor again when the true answers are known.")
RERUN = N_(
    "Check that the data is recorded as before. If it is, add these periods to the study's data and run it again."
)
NEW_ROWS = N_("Monitor rows that the study has not seen.")
CANNOT_TELL = N_("These rows cannot tell whether the model needs retraining.")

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
        return sentences(self.verdict, self.answer, self.next_step)


def judge_retraining(
    batch: Batch, scores: Rescoring, columns: ColumnDrift | None = None, shift: PredictionShift | None = None
) -> Verdict:
    if not batch.model.by_row:
        return _judge_forecast(scores)
    if batch.other_scale:  # retraining on such rows would spoil the model
        found, remedy = batch.other_scale
        return Verdict("check", tr("A column seems to be in another unit."), found, remedy)
    if not batch.is_new:
        return Verdict("wait", tr(CANNOT_TELL), batch.unlabelled, tr(NEW_ROWS), conclusive=False)
    changed = _what_changed(columns.moved if columns else [], bool(shift and shift.moved))
    if not changed and shift and shift.follows_trend and scores.worse:  # errors may have grown with the level
        changed = tr("Since training, the predictions moved with the model's trend.")
    if scores.judgement:
        return _beside_change(scores.judgement, changed)
    said, bias = scores.sentence(), scores.calibration.sentence()
    if scores.calibration.is_off:
        return Verdict("retrain", tr("Retrain the model."), sentences(bias, said, changed), tr(RETRAIN))
    worse = [name for name in scores.worse if not (changed and scores.is_foreseen(name))]
    if scores.deciding in worse:
        return Verdict("retrain", tr("Retrain the model."), sentences(said, bias, changed), tr(RETRAIN))
    if worse:
        return Verdict("check", tr("Some scores have clearly worsened."), sentences(said, bias, changed), tr(LOOK))
    if changed:
        return _judge_change(batch, scores, changed)
    if batch.tally.rows < FEWEST_ROWS:
        needed = tr("It takes {rows}, and hundreds are better.", rows=count(FEWEST_ROWS, "row"))
        return Verdict("wait", tr("Too few rows to tell."), needed, tr(MORE_ROWS), conclusive=False)
    states = {state for drift in (columns, shift) if drift for state in drift.lines["verdict"]}
    return _judge_quiet(batch, scores, resembles=batch.tally.rows >= ROWS_TO_RESEMBLE and UNCLEAR not in states)


def _beside_change(own: Judgement, changed: str) -> Verdict:
    if own.action != "keep" or not changed:
        return Verdict(own.action, own.verdict, sentences(own.answer, changed), own.next_step, own.conclusive)
    next_step = tr(LOOK) if own.conclusive else own.next_step
    return Verdict(
        "check", sentences(tr("The rows have changed."), own.verdict), sentences(changed, own.answer), next_step
    )


def _judge_change(batch: Batch, scores: Rescoring, changed: str) -> Verdict:
    """The rows have moved, and nothing shows that the model has failed to follow."""
    if not scores.scores:
        advice = tr(RETRAIN_OR_LABEL) if batch.model.summary.truth else tr(RETRAIN)
        answer = sentences(changed, batch.unlabelled)
        return Verdict("check", tr("The rows have changed, and the model may no longer fit them."), answer, advice)
    harder = scores.why_foreseen() if scores.worse else ""
    answer = sentences(changed, scores.sentence(harder), scores.calibration.sentence())
    if scores.deciding in scores.worse:
        return Verdict(
            "check", tr("The rows have changed, and are harder to predict than the study's."), answer, tr(LOOK)
        )
    if scores.worse:
        return Verdict("check", tr("The rows have changed, and some scores have clearly worsened."), answer, tr(LOOK))
    if _clears(scores):
        return Verdict("check", tr("The rows have changed, but the score holds so far."), answer, tr(LOOK))
    return Verdict(
        "check", tr("The rows have changed, and cannot yet tell whether that has done harm."), answer, tr(LOOK)
    )


def _judge_quiet(batch: Batch, scores: Rescoring, *, resembles: bool) -> Verdict:
    """Nothing raised an alarm. That clears the model only if something could have."""
    drift = tr("The new rows resemble the training rows.") if resembles else tr("No column has clearly moved.")
    answer = sentences(drift, scores.sentence(), scores.calibration.sentence())
    has_truth = batch.model.summary.truth is not None
    if _clears(scores) if has_truth else resembles:
        return Verdict("keep", tr("No sign that the model needs retraining."), answer, tr(KEEP))
    advice = tr(LABEL) if has_truth and batch.truths.empty else tr(MORE_ROWS)
    return Verdict("keep", tr(CANNOT_TELL), answer, advice, conclusive=False)


def _judge_forecast(scores: Rescoring) -> Verdict:
    said, bias = scores.sentence(), scores.calibration.sentence()
    if scores.calibration.is_off:
        return Verdict("retrain", tr("Retrain the model."), sentences(bias, said), tr(RERUN))
    later = tr(RUN_OUT) if scores.has_run_out else tr(MORE_PERIODS)
    if scores.deciding is None:
        return Verdict("wait", tr("There is too little to judge by."), sentences(said, bias), later, conclusive=False)
    size = scores.surprise.value if scores.surprise else None
    beyond = (
        tr("The errors are at least {size:.1f} times as large as the forecast's intervals imply.", size=size)
        if size
        else ""
    )
    # Without the regressors' true values the intervals do not apply, and only coverage can vouch for a harder stretch.
    worse = [name for name in scores.worse if scores.surprise or not scores.is_foreseen(name)]
    if scores.deciding in worse:
        return Verdict("retrain", tr("Retrain the model."), sentences(said, beyond, bias), tr(RERUN))
    if scores.breaks_intervals:
        return Verdict(
            "check", tr("The forecast's intervals are too narrow."), sentences(beyond, said, bias), tr(RERUN)
        )
    if worse:
        return Verdict("check", tr("Some scores have clearly worsened."), sentences(said, beyond, bias), tr(RERUN))
    is_typical = size is not None and size <= LARGE_RISE and scores.is_foreseen(scores.deciding)
    if is_typical and not scores.calibration.is_unclear:
        holds = tr("The forecast holds: its errors are within what its intervals allow.")
        return Verdict("keep", holds, sentences(bias, said), tr(RUN_OUT) if scores.has_run_out else tr(KEEP_FORECAST))
    unsure = tr("These periods cannot tell whether the forecast still holds.")
    return Verdict("wait", unsure, sentences(bias, said), later, conclusive=False)


def _clears(scores: Rescoring) -> bool:
    return scores.rules_out_harm and not scores.calibration.is_unclear


def _what_changed(columns: list[str], predictions: bool) -> str:
    if columns and predictions:
        return tr("Since training, {columns} moved, and the predictions shifted.", columns=names(columns))
    if columns:
        return tr("Since training, {columns} moved.", columns=names(columns))
    return tr("Since training, the predictions shifted.") if predictions else ""
