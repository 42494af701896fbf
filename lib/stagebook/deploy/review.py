"""More flags may be the very faults that a model is there to find, so they are read before it is retrained."""

from dataclasses import replace

from stagebook.deploy.batch import Batch
from stagebook.deploy.changes import PredictionShift
from stagebook.deploy.drift import unheard_of
from stagebook.deploy.verdict import Verdict
from stagebook.display.words import names, percent
from stagebook.task import task_named

READ_FIRST = "The rows have changed: read the flags before any retraining."
READ_THE_FLAGS = (
    "Read the flagged rows, which `predict --reasons` explains. Retrain only on rows that prove sound, "
    "or the model will learn that the faults are normal."
)


def with_review(verdict: Verdict, batch: Batch, shift: PredictionShift | None) -> Verdict:
    """The verdict with the values that training never had, and with other advice if a change brings more flags."""
    if shift is None:
        return verdict
    if columns := unheard_of(batch.model, batch.tally):
        said = f"Some values of {names(columns)} are unlike any in training."
        verdict = replace(verdict, answer=f"{verdict.answer} {said}")
    if not task_named(batch.model.predictor.task).flags_faults or not (verdict.alarm or columns):
        return verdict
    before, after = shift.lines.iloc[0][["before", "after"]]
    if after <= before:
        return verdict
    flagged = f"The model flags {percent(after, 1)} of the new rows, against {percent(before, 1)} in training."
    return replace(
        verdict,
        verdict=READ_FIRST if verdict.action == "check" else verdict.verdict,
        answer=f"{verdict.answer} {flagged}",
        next_step=READ_THE_FLAGS,
    )
