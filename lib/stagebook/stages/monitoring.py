"""The monitor notebook: a batch of new rows is set against what the model learned from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from stagebook.deploy.batch import Batch, score_batch
from stagebook.deploy.calibration import Calibration
from stagebook.deploy.changes import ColumnDrift, PredictionShift, compare_columns, compare_predictions, find_novelties
from stagebook.deploy.learned import Learned
from stagebook.deploy.model import Model, load_model
from stagebook.deploy.privacy import aliases_of, private_columns, public_words_of
from stagebook.deploy.rescoring import Rescoring, rescore
from stagebook.deploy.review import with_review
from stagebook.deploy.verdict import Verdict, judge_retraining
from stagebook.display.aliases import Aliases
from stagebook.display.blocks import Result, Together
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.params.section import Kind
from stagebook.params.source import Source
from stagebook.project import Project, stage_folders
from stagebook.study import artifacts
from stagebook.study.earlier import Runs
from stagebook.study.study import Study

EARLIER_RUN = N_("The earlier run {run} did not learn from these rows: monitor them with --study {run}.")


@dataclass(frozen=True, eq=False, repr=False)
class MonitoredBatch(Result):
    """New rows that the model has scored, and the ways of comparing them with its training rows.

    A comparison that does not apply to the model shows nothing.
    """

    _study: Study
    _batch: Batch
    _earlier_run: str = ""
    """One that did not learn from these rows, if the model learned from most of them."""

    @property
    def model(self) -> Model:
        """The model under watch."""
        return self._batch.model

    @property
    def n_rows(self) -> int:
        """How many new rows there are."""
        return self._batch.tally.rows

    def drift(self) -> Result:
        """How far each column has moved from the training rows, with its PSI."""
        return self._drift or Together()

    def novelties(self) -> Result:
        """Unseen categories, numbers far outside the training range, and newly missing or unreadable values."""
        if not self.model.by_row:
            return Together()
        found = find_novelties(self._batch)
        self._study.record(novelties=found)
        return found

    def prediction_shift(self) -> Result:
        """The mean prediction, beside that of the training rows, and the PSI of the model's score."""
        return self._shift or Together()

    def actuals(self) -> Result:
        """What the model gave for the periods ahead, beside what then happened."""
        return Together() if self.model.by_row else self.model.period_predictor.beside_actuals(self._batch.truths)

    def scores(self) -> Result:
        """The scores on the new rows that came with their true answers, beside the study's test scores.

        Then the bias: the rate or the mean that came true, beside the one that was predicted.
        """
        calibration = self._scores.calibration
        return Together(self._scores, calibration) if calibration.biases else self._scores

    def verdict(self, *, bias: bool = True) -> Verdict:
        """Whether to retrain. This goes to the top of the page and to `monitor.json`, with the figures behind it.

        With `bias=False`, the scores and the drift alone decide.
        """
        scores = self._scores if bias else replace(self._scores, calibration=Calibration())
        verdict = judge_retraining(self._batch, scores, self._drift, self._shift)
        verdict = with_review(verdict, self._batch, self._shift)
        if self._earlier_run:
            advice = tr(EARLIER_RUN, run=self._earlier_run)
            verdict = replace(verdict, next_step=sentences(verdict.next_step, advice) if verdict.alarm else advice)
        self._study.record(bias=self._scores.calibration, learned_rows=self._batch.learned)
        self._study.record(**scores.judgement.facts if scores.judgement else {})
        self._study.record(account=sentences(self._batch.account, self._batch.about_learned()))
        self._study.record(
            **verdict.to_dict(), rows=self.n_rows, drift=self._drift, predictions=self._shift, scores=self._scores
        )
        return verdict

    def sentence(self) -> str:
        return self._batch.sentence()

    def evidence(self) -> list[str]:
        return self._batch.evidence()

    @cached_property
    def _drift(self) -> ColumnDrift | None:
        return compare_columns(self._batch) if self.model.by_row else None

    @cached_property
    def _shift(self) -> PredictionShift | None:
        return compare_predictions(self._batch) if self.model.by_row else None

    @cached_property
    def _scores(self) -> Rescoring:
        return rescore(self._batch)


def monitor_batch(study: Study, data: str = "", *, model_file: str = "", trust: Sequence[str] = ()) -> MonitoredBatch:
    """Score the rows of the file `data` with the study's model. Unless given, they are those of the study's own data.

    `model_file` names another model, and `trust` what that may hold, as for `load_model`. With `columns.id`, any rows
    of `data` that the model learned from are left out.

    >>> sb.monitor_batch(sb.open_study("default")).verdict().action
    'keep'
    """
    model = load_model(study.root / model_file, trust=trust) if model_file else study.read("model")
    source = Source.of(data or study.params.data)
    aliases = aliases_of(model, study.params.columns.private, study.params.columns.public)
    if model_file:
        learned = Learned.of(model, partial(_result_beside, study.root / model_file))
    else:
        learned = Learned.of(model, partial(_result, study)) if data else None
    batch = score_batch(model, source, root=study.root, private=private_columns(model, aliases), learned=learned)
    _hide_private(study, batch, aliases)
    return MonitoredBatch(study, batch, _earlier_run(Runs(Project(study.root), study.params.name), batch))


def _earlier_run(runs: Runs, batch: Batch) -> str:
    """The latest that learned from none of the batch's known rows."""
    if batch.is_new and batch.learned <= batch.tally.rows:
        return ""
    for number in reversed(runs.kept()):
        file = runs.folder(number) / "model.skops"
        learned = Learned.of(batch.model, partial(_result_beside, file)) if file.exists() else None
        if learned and not learned.among(batch.known).any():
            return f"{runs.study}@{number}"
    return ""


def _result(study: Study, name: str) -> Any:
    with suppress(InputError):
        return study.read(name)
    return None


def _result_beside(model_file: Path, name: str) -> Any:
    """If the model is the one that a run left in its folder."""
    found = artifacts.find(name, stage_folders(model_file.parent)) if model_file.name == "model.skops" else None
    return artifacts.load(found) if found else None


def _hide_private(study: Study, batch: Batch, aliases: Aliases) -> None:
    """What the model's own study hid, under the same aliases. New labels get the numbers after those."""
    model, rows = batch.model, batch.private
    kinds: dict[str, Kind] = {
        name: "category" for name in aliases.labels if name in rows and rows[name].dtype.kind == "O"
    }
    study.hide(rows, kinds, aliases.reasons, aliases, public_words_of(model, aliases))
    study.record(private=aliases.reasons)
