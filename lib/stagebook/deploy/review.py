"""More flags may be the very faults that a model is there to find, so they are read before it is retrained."""

from dataclasses import replace

from stagebook.deploy.batch import Batch
from stagebook.deploy.changes import PredictionShift
from stagebook.deploy.drift import unheard_of
from stagebook.deploy.verdict import Verdict
from stagebook.display.words import names, percent
from stagebook.language import N_, sentences, tr
from stagebook.task import task_named

READ_FIRST = N_("The rows have changed: read the flags before any retraining.")
READ_THE_FLAGS = N_(
    "Read the flagged rows, which `predict --reasons` explains. Retrain only on rows that prove sound, "
    "or the model will learn that the faults are normal."
)


def with_review(verdict: Verdict, batch: Batch, shift: PredictionShift | None) -> Verdict:
    """The verdict with the values that training never had, and with other advice if a change brings more flags."""
    if shift is None:
        return verdict
    if columns := unheard_of(batch.model, batch.tally):
        said = tr("Some values of {columns} are unlike any in training.", columns=names(columns))
        verdict = replace(verdict, answer=sentences(verdict.answer, said))
    if not task_named(batch.model.predictor.task).flags_faults or not (verdict.alarm or columns):
        return verdict
    before, after = shift.lines.iloc[0][["before", "after"]]
    if after <= before:
        return verdict
    flagged = tr(
        "The model flags {after} of the new rows, against {before} in training.",
        after=percent(after, 1),
        before=percent(before, 1),
    )
    return replace(
        verdict,
        verdict=tr(READ_FIRST) if verdict.action == "check" else verdict.verdict,
        answer=sentences(verdict.answer, flagged),
        next_step=tr(READ_THE_FLAGS),
    )
