"""The cleaning stage: which rows and columns the model learns from."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook import clean as cleaning, explore
from stagebook.clean.columns import IDENTIFIER
from stagebook.clean.pandas_step import (
    PandasStep,
    RowFunction,
    apply_to_rows,
    check_takes_missing,
    differing_columns,
    differing_rows,
    does_nothing,
    shapes_of,
    with_empty,
)
from stagebook.compute.rows import sample
from stagebook.display.blocks import Note, Result
from stagebook.display.words import count
from stagebook.errors import InputError
from stagebook.findings import Check, Checks
from stagebook.language import N_, sentences, tr
from stagebook.params.section import Kind
from stagebook.privacy.columns import find_private
from stagebook.privacy.links import Levels, linked
from stagebook.privacy.reasons import PERSONAL
from stagebook.scoring.criterion import positive_class
from stagebook.splitting.metadata import evidence_units, to_X_y
from stagebook.stages import own_code
from stagebook.stages.edits import CLEAN, changed_too_late, check_columns_unchanged
from stagebook.stages.exploration import has_settings
from stagebook.study.hiding import named_among
from stagebook.study.parts import SETTLED, VALUES
from stagebook.study.study import Study
from stagebook.table.reading import with_companions
from stagebook.task import declared, overlap_harm, task_named, watches_constants

TARGET_IS_HIDDEN = N_("That is the target, which new rows do not have.")
SET_ASIDE = N_(
    "That column is set aside ({reason}). To use it all the same, give the data file a copy under another name."
)
GROUP_TWIN = N_("the group under another name; columns.trust keeps it a feature")
A_PERSON = N_("names or reaches a person; its kind under columns.kinds keeps it a feature")
RARE_VALUES = N_("named by each: this model answers for its rare values, and would flag their rows for being rare")
OWN_VALUE = N_("the same in every row, since this is the study of one of its values")
PROBED_ROWS = 500
"""A budget of time, for finding the columns that `clean` reads."""


@dataclass(frozen=True, eq=False, repr=False)
class KeptRows(Result):
    """The training rows that stay, and why the others go."""

    rows: pd.DataFrame
    """With all their columns, as they were read."""
    _given: pd.DataFrame
    _choice: cleaning.RowChoice
    _dropped_by_hand: int
    _corrected: int

    def sentence(self) -> str:
        said = []
        if self._corrected:
            said.append(tr("The notebook corrects {values}.", values=count(self._corrected, "value")))
        if self._dropped_by_hand:
            said.append(tr("The notebook leaves out {rows}.", rows=count(self._dropped_by_hand, "training row")))
        if self._dropped_by_hand and not self._choice.removed:
            return sentences(*said, tr("The other {rows:,} all stay.", rows=len(self.rows)))
        return sentences(*said, self._choice.sentence())

    def evidence(self) -> list[str]:
        return self._choice.evidence()


def choose_rows(study: Study, train: pd.DataFrame) -> KeptRows:
    """Leave out proven copies, and the rows that the settings under `cleaning` rule out.

    Rows and columns may have been dropped from `train`, and a few values corrected by their row numbers.

    >>> study = sb.open_study("default")
    >>> train = study.read("train")
    >>> kept = sb.choose_rows(study, train[train["year"] > 2007])
    >>> len(train), len(kept.rows)
    (266, 182)
    """
    roles, original = study.read("roles"), study.read("train")
    if check_reserved := declared(study.params.task, "check_edits"):
        check_reserved(study, train)
    _check_edits(train, original, roles.target)
    copies = study.read("places")["copy"]
    whole = train.join(original[original.columns.difference(train.columns)])  # the settings may name any column
    choice = cleaning.select_rows(whole, roles.kinds, roles.target, study.params.cleaning, groups=copies)
    if check_kept := declared(study.params.task, "check_kept"):
        check_kept(study, choice.rows.index)
    before = original.loc[train.index]
    corrected = sum(int(differing_rows(before[name], train[name]).sum()) for name in train)
    return KeptRows(choice.rows[train.columns], train.copy(deep=False), choice, len(original) - len(train), corrected)


@dataclass(frozen=True, eq=False, repr=False)
class KeptColumns(Result):
    """The columns that the model learns from, and why the others go."""

    X: pd.DataFrame
    """The table's own columns that the model takes."""
    step: Any
    """`clean` as a step of the pipeline, or "passthrough" if it does nothing."""
    cleaned: pd.DataFrame
    """What that step makes of `X`."""
    kinds: dict[str, Kind]
    """The kind of each column, after `clean`."""
    checks: Checks
    """For leaks, censoring, copies of the target, rare classes, collinear columns and too few rows."""
    _study: Study
    _kept: KeptRows
    _choice: cleaning.ColumnChoice
    _done: list[str]

    def sentence(self) -> str:
        return sentences(*self._done, self._choice.sentence())

    def evidence(self) -> list[str]:
        return self._choice.evidence()

    def save(self, train: pd.DataFrame, mending: Pipeline) -> Note:
        """Hand on the rows and columns that stay, and the mending steps, not yet fitted."""
        study, target = self._study, self._study.read("roles").target
        _check_edits(train, study.read("train"), target)
        if not train.equals(self._kept._given):
            raise changed_too_late("train", "choose_rows")
        check_columns_unchanged(self.X, self._kept.rows, target, CLEAN)
        if isinstance(self.step, PandasStep) and not any(step is self.step for _, step in mending.steps):
            raise InputError(tr('`mending` lacks clean(rows). Begin its steps with ("clean", columns.step).'))
        suspects = [name for check in self.checks.checks if check.code == "suspected_leak" for name in check.columns]
        study.write("cleaned", self._kept.rows[[*self.X, target] if target else list(self.X)])
        study.write("mending", mending)
        study.write("kinds", self.kinds)
        study.write("suspects", suspects)
        study.write("doubts", self.checks.doubts)
        if study.params.each and not study.part and study.read("roles").classifying:
            positive = positive_class(self._kept.rows[target])  # the rarer class need not be the rarer in each value
            study.write(SETTLED, {"evaluation.positive": positive} if positive else {})
        study.record(rows={"train": len(self.X)}, columns={name: {"used": True} for name in self.X})
        personal = [name for name, reason in self._choice.dropped.items() if reason == A_PERSON]
        study.record(columns={name: {"personal": True} for name in personal})
        return Note(
            tr(
                "Saved {rows} of {columns}, and the mending steps.",
                rows=count(len(self.X), "row"),
                columns=count(self.X.shape[1], "column"),
            )
        )


def choose_columns(study: Study, kept: KeptRows, clean: RowFunction) -> KeptColumns:
    """Run `clean`, leave out identifiers and what is personal, empty, constant or a copy of the target; check the rest.

    `kept` is what `choose_rows` gave. `clean` takes a DataFrame without the target and gives one with the same rows. It
    becomes the model's first step, so it is refused if a row's result depends on other rows.

    >>> study = sb.open_study("default")
    >>> kept = sb.choose_rows(study, study.read("train"))
    >>> def clean(rows):
    ...     return rows.assign(island=rows["island"].str.upper())
    >>> sorted(sb.choose_columns(study, kept, clean).cleaned["island"].unique())
    ['BISCOE', 'DREAM', 'TORGERSEN']
    """
    roles, rows = study.read("roles"), kept.rows
    target = roles.target
    check_columns_unchanged(rows, kept._given, target, CLEAN)
    explored = rows[[name for name in roles.explored if name in rows]]
    copies = [explore.check_target_copies(explored, target, roles.kinds, trust=roles.trusted)] if target else []
    set_aside = {name: N_("dropped in the notebook") for name in roles.kinds if name not in rows} | roles.set_aside
    set_aside |= {name: N_("the target under another name") for check in copies for name in check.columns}
    set_aside = with_companions(set_aside, roles.kinds)
    given = rows.drop(columns=[target, *set_aside], errors="ignore")

    made, kinds, done = given, dict(roles.kinds), []
    if not does_nothing(clean):
        hidden = {name: tr(SET_ASIDE, reason=tr(reason)) for name, reason in set_aside.items()}
        made = own_code.try_function(
            clean, given, hidden | ({target: tr(TARGET_IS_HIDDEN)} if target else {}), shapes_of(given, kinds)
        )
        kinds |= own_code.kinds_after(given, made, roles.kinds)
        done = own_code.describe_function(clean, given, made)
        own_code.hide_made(study, given, made, kinds)
        set_aside |= {name: N_("dropped by clean(rows)") for name in given if name not in made}
        set_aside = with_companions(set_aside, roles.kinds)
    twins = [name for name in group_twins(study, made, kinds) if name not in (roles.group, *roles.trusted)]
    set_aside |= {name: GROUP_TWIN for name in twins if not has_settings(study, name)}
    set_aside = with_companions(dict.fromkeys(_personal_columns(study, made, kinds), A_PERSON), roles.kinds) | set_aside
    pooled = study.read("pooled_columns") if study.part else {}  # they may not vary, or be empty, in one value's rows
    needed = [name for name, is_in_a_cell in pooled.items() if is_in_a_cell or has_settings(study, name)]
    set_aside = with_companions(_dividing_column(study, needed), roles.kinds) | set_aside
    stand_in = declared(study.params.task, "without_features")
    if stand_in and all(name in set_aside or kinds[name] == "id" for name in made):
        unused = {name: set_aside.get(name, IDENTIFIER) for name in kinds if name != target}
        X, choice = given[[]], cleaning.ColumnChoice([], unused, Checks([]))
        cleaned = stand_in().transform(X)
        kinds |= dict.fromkeys(cleaned, "number")
        return KeptColumns(X, stand_in(), cleaned, kinds, study.note(copies), study, kept, choice, [])
    everything = made.reindex(columns=list(kinds))
    choice = cleaning.choose_columns(
        everything,
        kinds,
        target,
        study.params.cleaning,
        set_aside=set_aside,
        keep_constant=watches_constants(study.params.task),
        needed=needed,
    )
    cleaned = made[choice.used]

    X, step = cleaned, "passthrough"
    if done:
        read, unread = _inputs_of(clean, given, cleaned, roles.kinds)
        X = given[read]
        shapes = shapes_of(X, roles.kinds)
        check_takes_missing(clean, with_empty(X, unread), shapes)
        step = PandasStep(clean, {name: kinds[name] for name in choice.used}, unread or None, shapes or None)
    checks = study.note(*_look_for_faults(study, cleaned, rows, kinds, copies, choice))
    return KeptColumns(X, step, cleaned, kinds, checks, study, kept, choice, done)


def _personal_columns(study: Study, rows: pd.DataFrame, kinds: dict[str, Kind]) -> list[str]:
    """The table's columns that name or reach a person, though their values recur, and that no setting asks for."""
    params, roles, reasons = study.params, study.read("roles"), study.private
    asked = named_among([*params.columns.kinds, *params.columns.public, params.each or ""], roles.kinds)
    kept = {*asked, *roles.trusted, *study.aliases.parsed}
    judged = {name: kinds[name] for name in rows if name in roles.kinds and name not in kept and kinds[name] != "id"}
    # How the pages hide a column must not change the model.
    unjudged = {
        name: kind for name, kind in judged.items() if params.report.show_rows or reasons.get(name) == "declared"
    }
    reasons |= find_private(rows, unjudged)
    return [name for name in judged if reasons.get(name) in PERSONAL and not has_settings(study, name)]


def _dividing_column(study: Study, needed: list[str]) -> dict[str, str]:
    """The column that `each` names, and why, if it is to be set aside."""
    if study.part:
        return {} if study.part.column in needed else {study.part.column: OWN_VALUE}
    if not study.params.each or study.params.task != "anomaly":
        return {}
    column = study.read(VALUES)[0]["column"]
    return {} if column in study.read("roles").trusted or has_settings(study, column) else {column: RARE_VALUES}


def group_twins(study: Study, rows: pd.DataFrame, kinds: dict[str, Kind]) -> list[str]:
    """The labels among training `rows` that are one to one with the group, such as a patient's phone.

    New groups bring only new ones. A number or a date, such as a height, says something about new groups too.
    """
    if not (group := study.read("roles").group):
        return []
    labels = {name: Levels(rows[name]) for name in rows if kinds[name] == "category"}
    return linked(labels, [study.read("train").loc[rows.index, group]])


def _check_edits(train: pd.DataFrame, original: pd.DataFrame, target: str | None) -> None:
    if target and target not in train:
        raise InputError(tr('A cell has dropped the target "{target}" from `train`. Keep it.', target=target))
    if train.index.has_duplicates:
        raise InputError(tr("A cell has repeated rows of `train`. To give a class more weight, set modeling.balance."))
    check_columns_unchanged(train, original, target, CLEAN, correcting=True)


def _inputs_of(
    clean: RowFunction, given: pd.DataFrame, cleaned: pd.DataFrame, kinds: dict[str, Kind]
) -> tuple[list[str], dict[str, Kind]]:
    """The columns that `clean` reads, so that new rows need no others; and those that it only drops."""
    source, rows = own_code.source_of(clean), sample(given, PROBED_ROWS)
    used = re.sub(r"\.drop\([^()]*\)|\bdel .*", "", source)

    def suffice(some: pd.DataFrame, empty: dict[str, Kind]) -> bool:
        with suppress(Exception):  # it is the analyst's own code, and lacks a column
            made = apply_to_rows(clean, with_empty(some, empty))
            return not differing_columns(cleaned.loc[some.index], made[cleaned.columns])
        return False

    needed, unread = list(given), dict[str, Kind]()
    for name in [name for name in given if name not in cleaned and not re.search(rf"\b{re.escape(name)}\b", used)]:
        without = [other for other in needed if other != name]
        if suffice(rows[without], unread):
            needed = without
        elif name in source and suffice(rows[without], unread | {name: kinds[name]}):
            needed, unread[name] = without, kinds[name]
    return (needed, unread) if suffice(given[needed], unread) else (list(given), {})


def _look_for_faults(
    study: Study,
    cleaned: pd.DataFrame,
    rows: pd.DataFrame,
    kinds: dict[str, Kind],
    copies: list[Check],
    choice: cleaning.ColumnChoice,
) -> list[Any]:
    roles = study.read("roles")
    return [
        _look_for_leaks(study, cleaned.join(rows[roles.target]), kinds) if roles.target else [],
        copies,
        [check for check in choice.checks.checks if check.findings or not study.part],  # some constants are by design
        explore.check_classes(rows[roles.target]) if roles.classifying and _predicts_classes(study) else [],
        _look_for_overlap(study, cleaned, kinds),
        explore.check_row_count(cleaned),
    ]


def _predicts_classes(study: Study) -> bool:
    """A task that only takes the rate of two classes has no threshold to move, and no class to miss."""
    return not study.params.task or not task_named(study.params.task).takes_two_classes


def _look_for_overlap(study: Study, cleaned: pd.DataFrame, kinds: dict[str, Kind]) -> list[Check]:
    if not (harm := overlap_harm(study.params.task)):
        return []
    check = explore.check_collinear(cleaned, kinds)
    findings = tuple(replace(finding, message=sentences(finding.message, tr(harm))) for finding in check.findings)
    return [replace(check, findings=findings)]


def _look_for_leaks(study: Study, rows: pd.DataFrame, kinds: dict[str, Kind]) -> list[Check]:
    """`rows` holds the features and the target. A time axis is known beforehand, however well it predicts."""
    roles, train = study.read("roles"), study.read("train")
    units = evidence_units(to_X_y(rows, roles.target, study.read("places"))[1])
    trust = [*roles.unsuspected, roles.time]
    leaks = explore.check_leaks(rows, roles.target, kinds, trust=trust, groups=units, seed=study.params.seed)
    if not roles.classifying:  # a duration stays censored when its flag is left out
        rows = rows.join(train[train.columns.difference(rows.columns)])
    known = [*roles.trusted, roles.time] if study.params.columns.time else roles.trusted
    return [leaks, explore.check_censoring(rows, roles.target, kinds, trust=known)]
