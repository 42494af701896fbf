"""What the stages of clustering and anomaly detection share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stagebook.clean.known_labels import known_labels
from stagebook.clean.pandas_step import PandasStep
from stagebook.clean.rows import in_scope, select_rows
from stagebook.display.blocks import section
from stagebook.display.words import model_name, names
from stagebook.errors import InputError
from stagebook.features.components import describe_components
from stagebook.features.extract import extracts
from stagebook.features.lineage import steps_of
from stagebook.features.overview import draw_pipeline
from stagebook.language import sentences, tr
from stagebook.splitting.metadata import to_X_y
from stagebook.stages import delivery
from stagebook.stages.edits import changed_too_late, check_deliverable, checked_rows, fingerprint
from stagebook.study.study import Study
from stagebook.table.writing import with_ids

Rows = tuple[pd.DataFrame, pd.Series]
"""Features, and labels that are all missing and only carry the row metadata."""


def entrants(
    candidates: Mapping[str, Any], method: str | None, methods: Collection[str], setting: str
) -> tuple[dict[str, Any], str]:
    """The candidates that take part, and a sentence on those that do not.

    Naming one of the `methods` in the parameter file rules out the others, but never a candidate of the analyst's own.
    """
    if not candidates:
        raise InputError(tr("candidates is empty. Give it at least one estimator."))
    _check_candidates(candidates)
    if method is None:
        return dict(candidates), ""
    others = [label for label in candidates if _as_setting(label) in set(methods) - {method}]
    kept = {label: candidate for label, candidate in candidates.items() if label not in others}
    if not kept:
        raise InputError(
            tr(
                "{setting} is {method}, but the notebook's candidates are {candidates}. Remove it.",
                setting=setting,
                method=method,
                candidates=names(candidates, 8),
            )
        )
    said = (
        [
            tr(
                "{setting} is {method}, which leaves out {others}.",
                setting=setting,
                method=method,
                others=names(map(model_name, others), 8),
            )
        ]
        if others
        else []
    )
    if method not in map(_as_setting, kept):
        said.append(
            tr(
                "No candidate is named {method}, as {setting} asks, so the notebook's own take its place.",
                method=method,
                setting=setting,
            )
        )
    return kept, sentences(*said)


def _as_setting(label: str) -> str:
    return label.lower().replace("-", "_").replace(" ", "_")


def _check_candidates(candidates: Mapping[str, Any]) -> None:
    """Before any fit, and not only when the model is saved."""
    for label, candidate in candidates.items():
        if not isinstance(label, str):
            raise InputError(tr("A candidate's label must be text, but one is {label}.", label=repr(label)))
        try:
            clone(candidate)
        except (TypeError, RuntimeError, AttributeError) as error:
            raise InputError(
                tr(
                    'The candidate "{label}" must be a scikit-learn estimator, such as KMeans() with its brackets. A '
                    "class of your own derives from BaseEstimator, and keeps each argument of __init__ under its own "
                    "name.",
                    label=label,
                )
            ) from error
        check_deliverable(label, candidate)


class Given:
    """What a cell passed to `function`, remembered so that a later change to it is refused."""

    def __init__(self, study: Study, function: str, X: pd.DataFrame, preparation: Pipeline) -> None:
        self.study, self.function, self.X, self.preparation = study, function, X, preparation
        self.fingerprint = fingerprint(preparation)

    def check_unchanged(self) -> None:
        checked_rows(self.study, self.X, None)
        if fingerprint(self.preparation) != self.fingerprint:
            raise changed_too_late("preparation", self.function)


def fingerprints(candidates: Mapping[str, Any]) -> dict[str, str]:
    return {label: fingerprint(candidate) for label, candidate in candidates.items()}


def check_recipe(study: Study, recipe: Any) -> None:
    """What the pages say of the training rows would not be true of another recipe."""
    if fingerprint(recipe) != fingerprint(study.read("recipe")):
        raise InputError(
            tr(
                "A cell has changed `recipe`, but the modeling stage judged the original. Remove that, and make "
                'the change in 04_modeling, after the cell that makes `candidates`:\n\n    candidates["mine"] = '
                "your_estimator"
            )
        )


def text_columns(study: Study, preparation: Pipeline, X: pd.DataFrame) -> list[str]:
    """The columns of free text, after `clean` and `derive`."""
    kinds = {name: kind for name, kind in study.read("kinds").items() if name in X}
    for _, step in steps_of(preparation):
        if isinstance(step, PandasStep):
            kinds = dict(step.kinds)
    return [name for name, kind in kinds.items() if kind == "text"]


def components_section(preparation: Pipeline, rows: Rows, about: str) -> str:
    """Nothing, unless the pipeline extracts components."""
    if not extracts(preparation):
        return ""
    return section(
        tr("What does the reduced space hold?"), describe_components(draw_pipeline(preparation, *rows)), about
    )


@dataclass(frozen=True, eq=False)
class StudyRows:
    """The rows of an evaluation, in the columns that the model takes."""

    study: Study
    training: Rows
    test: pd.DataFrame
    as_read: pd.DataFrame
    """Every row of the table, with all its columns."""

    @classmethod
    def checked(cls, study: Study, X: pd.DataFrame, X_test: pd.DataFrame) -> Self:
        training = checked_rows(study, X, None)
        test = checked_rows(study, X_test, None, study.test_rows().rows[training[0].columns])[0]
        return cls(study, training, test, delivery.every_row(study).sort_index())

    def labels(self) -> pd.Series | None:
        return known_labels(self.as_read, self.study.read("roles"), self.study.params.cleaning)

    def everything(self) -> pd.DataFrame:
        """Every row, with any values that the cleaning notebook corrected."""
        X = self.training[0]
        return pd.concat([X, self.as_read[X.columns].drop(index=X.index)]).sort_index()

    def to_learn_from(self) -> Rows:
        """For the delivered model."""
        rows = delivery.rows_to_deliver(self.study, self.as_read).sort_index()
        return to_X_y(rows, None, self.study.read("places"))

    def in_scope(self) -> pd.Index:
        """Those that the page describes: copies too, but none that `cleaning.drop_rows` or a cell leaves out."""
        study = self.study
        kinds, settings, copies = study.read("roles").kinds, study.params.cleaning, study.read("places")["copy"]
        train, kept = study.read("train"), self.training[0].index
        rows = in_scope(self.as_read, kinds, settings).index
        if len(kept) == len(train):
            return rows
        usually_kept = select_rows(train, kinds, None, settings, groups=copies).rows.index
        dropped_by_hand = set(copies[usually_kept]) - set(copies[kept])
        return rows[~copies[rows].isin(dropped_by_hand)]

    def save(self, filename: str, answers: pd.DataFrame) -> None:
        self.study.save_rows(filename, with_ids(answers, self.as_read, self.study.read("roles").kinds))
