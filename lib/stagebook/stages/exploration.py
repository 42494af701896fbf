"""The first stage: what is to be predicted, and which rows are sealed."""

import re
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from stagebook.clean import blank_sentinels
from stagebook.display.blocks import Note, Result
from stagebook.display.terms import task_word
from stagebook.display.words import count, percent, quoted
from stagebook.findings import Checks
from stagebook.language import N_, noun, sentences, tr
from stagebook.params.schema import Params
from stagebook.params.section import Kind
from stagebook.splitting.metadata import evidence_units, to_X_y
from stagebook.stages.edits import CLEAN, check_same_rows
from stagebook.study.dividing import FEWEST_SEALED_ROWS, FEWEST_TRAINING_ROWS, Share, divide, each_column, too_few
from stagebook.study.hiding import describe_hidden
from stagebook.study.study import Study
from stagebook.supervised.structure.search import find_structure
from stagebook.supervised.structure.split import Split, keep_to, structure_checks
from stagebook.table import Table, goal
from stagebook.table.names import match_key
from stagebook.table.roles import Roles, assign_roles

ENTITY = N_(
    "{column} repeats, and the target varies within each of its values. Its rows are on both sides of the split, so "
    "the modeling stage also scores the model for new values of it."
)
POOLED_TASK = N_("Predicting {target} is {task}, as in the pooled study.")
POOLED_DRAW = N_(
    "{rows} ({share}) are sealed for the test: those of this study's rows that the pooled study sealed, so that both "
    "are tested on the same rows. {train:,} are training rows."
)
POOLED_PURGE = N_("The pooled study keeps {rows} out of both sides, so only the delivered model learns from them.")
ONE_ANSWER = N_("{target} is the same in all its training rows, so there is nothing to learn from them alone.")


@dataclass(frozen=True, eq=False, repr=False)
class Question(Result):
    """What is to be predicted, and by which kind of model."""

    _table: Table
    _frame: pd.DataFrame
    _roles: Roles
    _goal: goal.Goal
    _is_part: bool = False

    @property
    def task(self) -> str:
        """Such as "classification" or "regression"."""
        return self._goal.task

    @property
    def target(self) -> str | None:
        """The column to predict. None for a task that needs none."""
        return self._goal.target

    def sentence(self) -> str:
        if self._is_part and self.target:
            return tr(POOLED_TASK, target=quoted(self.target), task=task_word(self.task))
        return self._goal.sentence()


def find_question(study: Study, table: Table) -> Question:
    """Find the columns that the parameter file names, and the task that the target calls for.

    A target of labels calls for classification and one of amounts for regression, unless `task` says otherwise.

    >>> study = sb.open_study("default")
    >>> question = sb.find_question(study, study.read_table())
    >>> question.task, question.target
    ('classification', 'sex')
    """
    check_same_rows(table.frame, study.frame_as_read(table), None, CLEAN)
    if not study.part:
        return ask_of(table, study.params)
    roles = study.read("pooled_roles")
    pooled = goal.Goal(roles.target, study.read("pooled_task"), "given", 0)
    return Question(table, _without_sentinels(table, roles, study.params), roles, pooled, True)


def ask_of(table: Table, params: Params) -> Question:
    roles = assign_roles(table, params)
    frame = _without_sentinels(table, roles, params)
    each_column(table, params)
    found = goal.find_goal(frame, roles, params.task)
    return Question(table, frame, roles.with_target_kind(found.kind), found)


def _without_sentinels(table: Table, roles: Roles, params: Params) -> pd.DataFrame:
    frame = table.frame.copy(deep=False)
    if roles.target and not roles.made_from:
        frame[roles.target] = blank_sentinels(frame[roles.target], roles.target, params.cleaning)
    return frame


@dataclass(frozen=True, eq=False, repr=False)
class SealedSplit(Result):
    """The rows that may be looked at. The test rows stay inside it."""

    _study: Study
    _question: Question
    _split: Split
    _checks: Checks

    @property
    def train(self) -> pd.DataFrame:
        """The training rows, indexed by their row numbers, without the columns that are set aside."""
        return self._split.holdout.train[self._split.roles.explored]

    @property
    def kinds(self) -> dict[str, Kind]:
        """Each column's kind: number, category, date, text or id."""
        return dict(self._question._roles.kinds)

    @property
    def groups(self) -> pd.Series:
        """A number for each training row, alike where rows are one piece of evidence: a group, or a stretch of time."""
        train = self._split.holdout.train
        return pd.Series(evidence_units(to_X_y(train, None, self._split.metadata)[1]), train.index, name="group")

    @property
    def weights(self) -> pd.Series | None:
        """How much each training row counts. None without `columns.weight`."""
        name = self._split.roles.weight
        return self._split.holdout.train[name] if name else None

    def sentence(self) -> str:
        holdout = self._split.holdout
        if not self._study.part:
            return holdout.sentence()
        share = percent(len(holdout.test) / len(self._split.metadata))
        said = tr(POOLED_DRAW, rows=count(len(holdout.test), "row"), share=share, train=len(holdout.train))
        return (
            sentences(said, tr(POOLED_PURGE, rows=count(len(holdout.purged), "row"))) if len(holdout.purged) else said
        )

    def evidence(self) -> list[str]:
        roles = self._split.roles
        is_told = any(roles.entity in finding.columns for finding in self._checks.findings)
        entity = [tr(ENTITY, column=quoted(roles.entity))] if roles.entity and not is_told else []
        hidden = describe_hidden(self._study.private)
        return [*self._split.holdout.evidence(), *entity, hidden, self._checks.sentence(), *self._checks.evidence()]

    def save(self, train: pd.DataFrame) -> Note:
        """Hand the rows on to the next stage. `train` must be as it was given, since exploring changes nothing."""
        question, holdout, study = self._question, self._split.holdout, self._study
        check_same_rows(train, self.train, question.target, CLEAN)
        unlabelled, metadata = self._split.unlabelled()
        study.write("train", holdout.train)
        study.write("unlabelled", unlabelled)
        study.write("test", holdout.test)
        study.write("spare", holdout.purged)
        study.write("places", metadata)
        study.write("split_doubts", study.read("pooled_doubts") if study.part else self._checks.doubts)
        study.write("roles", self._split.roles)
        study.write("reading", question._table.reading.to_dict())
        study.record(
            task=question.task,
            target=question.target,
            rows={
                "read": len(question._table.frame),
                "unlabelled": len(question._frame) - len(self._split.metadata),
                "train": len(holdout.train),
                "test": len(holdout.test),
            },
            columns={name: {"kind": kind, "used": False} for name, kind in self.kinds.items()},
        )
        study.record(columns={name: {"private": reason} for name, reason in study.private.items()})
        common = {"roles": self._split.roles, "task": question.task, "draw": holdout.method}
        divide(study, question._table, self._share, **common, doubts=self._checks.doubts)
        return Note(
            tr(
                "Saved {rows}, and sealed {sealed:,}.",
                rows=count(len(holdout.train), "training row"),
                sealed=len(holdout.test),
            )
        )

    def _share(self, rows: pd.DataFrame) -> Share:
        """For the study of one value of `each`."""
        places, target = self._split.places_of(rows.index), self._question.target
        train, test = (places.index[places["side"] == side] for side in ("train", "test"))
        obstacle = too_few(len(train), noun("training row"), FEWEST_TRAINING_ROWS)
        obstacle = obstacle or too_few(len(test), noun("sealed row"), FEWEST_SEALED_ROWS)
        if not obstacle and target and self._split.holdout.train.loc[train, target].nunique() < 2:
            obstacle = tr(ONE_ANSWER, target=quoted(target))
        return Share(len(train), len(test), {"places": places}, obstacle)


def seal_test_rows(study: Study, question: Question, *, test_size: float = 0.2) -> SealedSplit:
    """Set the share `test_size` of the rows aside for the final test, before anything is learned from them.

    Copies of a row and the rows of a `columns.group` stay on one side. With `columns.time`, the latest rows are sealed.
    A repeated entity or a time axis that would flatter a random split is found, and treated as if it were declared.
    With `each`, the study of a value seals those of its rows that the pooled study sealed.

    >>> study = sb.open_study("default")
    >>> question = sb.find_question(study, study.read_table())
    >>> sb.seal_test_rows(study, question, test_size=0.25).train.shape
    (250, 8)
    """
    roles, rows = question._roles, question._goal.labelled(question._frame)
    if study.part:
        split = Split.given(question._frame, rows, roles, study.read("pooled_places"), study.read("pooled_draw"))
        labelled = [goal.check_labelled(question._frame, question.target)] if question.target else []
        return SealedSplit(study, question, split, study.note(labelled))
    seed, each = study.params.seed, each_column(question._table, study.params)
    remake = partial(Split.of, question._frame, rows, test_size=test_size, seed=seed, each=each)
    split, checks = remake(roles), []
    if question.target:
        searched = replace(roles, trusted=[*roles.trusted, each]) if each else roles  # no value may be sealed whole
        found = find_structure(rows, searched, split.metadata, seed=seed)
        split = keep_to(found, split, remake, is_needed=has_settings(study, found.group))
        checks = [goal.check_labelled(question._frame, question.target), *structure_checks(found, split.roles)]
    return SealedSplit(study, question, split, study.note(checks, split.copies.checks.checks))


def has_settings(study: Study, column: str | None) -> bool:
    """Whether the settings for cleaning or for features mention it, and so would fail if it were set aside."""
    if column is None:
        return False
    settings = (study.params.cleaning, study.params.features)
    word = re.compile(rf"(?<!\w){re.escape(match_key(column))}(?!\w)")
    return any(word.search(match_key(one.model_dump_json(exclude_defaults=True))) for one in settings)
