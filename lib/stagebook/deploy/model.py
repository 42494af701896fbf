"""One file that takes raw rows: a fitted predictor, how its columns are read, and what it was trained on."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stagebook.deploy import archive, self_test
from stagebook.deploy.reasons import Contributions, explain
from stagebook.deploy.training import Training, summarise_training
from stagebook.deploy.typical import as_frame
from stagebook.display.blocks import Result
from stagebook.display.words import count, names
from stagebook.errors import InputError
from stagebook.estimators.predictor import PeriodPredictor, Predictor, RowPredictor
from stagebook.params.schema import Params
from stagebook.table import Reading, Table, conform
from stagebook.table.roles import Roles


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """`reading` covers the `features` that the predictor takes and the `ids` that are copied to its answers."""

    predictor: Predictor
    reading: Reading
    features: Sequence[str]
    ids: Sequence[str] = ()
    training: Training | None = None
    versions: dict[str, str] = field(default_factory=archive.installed_versions)

    @cached_property
    def columns(self) -> Reading:
        return self.reading.only([*self.ids, *self.features])

    @cached_property
    def classes_(self) -> np.ndarray:
        return np.array(self.predictor.classes)

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(self.features, object)

    @property
    def task(self) -> str:
        return self.predictor.task

    @property
    def by_row(self) -> bool:
        """Whether it answers each row by itself, and not the periods ahead all at once."""
        return isinstance(self.predictor, RowPredictor)

    @property
    def row_predictor(self) -> RowPredictor:
        if not isinstance(self.predictor, RowPredictor):
            raise InputError(
                "A forecast has no reasons per row: it follows from the whole history, not from a row's columns. "
                "The report shows its trend, its seasons and what the regressors do. Leave out --reasons."
            )
        return self.predictor

    @property
    def period_predictor(self) -> PeriodPredictor:
        if not isinstance(self.predictor, PeriodPredictor):
            raise InputError("This model scores rows, and makes no forecast. Give it the new rows with --data FILE.")
        return self.predictor

    def with_training(
        self, rows: pd.DataFrame, facts: Mapping[str, Any], roles: Roles | None = None, params: Params | None = None
    ) -> "Model":
        """The model with what reasons and monitoring need: a summary of the `rows` that it learned from, the `test`
        scores and `headline` among the study's `facts`, and from `roles` and `params` how to read true answers.
        """
        truth = self.predictor.truth(self.reading, roles, params)
        taken = rows[list(self.features)] if self.by_row else rows
        return replace(self, training=summarise_training(self.predictor, taken, self.reading.kinds, facts, truth))

    def forecast(self, future: pd.DataFrame | Table | None = None) -> pd.DataFrame:
        """The periods ahead. `future` holds the regressors' coming values, if the model has any."""
        predictor = self.period_predictor
        table = conform(future, self.columns) if isinstance(future, pd.DataFrame) else future
        return predictor.answer(None if table is None else table.frame)

    def answer(self, rows: pd.DataFrame | Table, *, reasons: int = 0) -> pd.DataFrame:
        """What the `predict` command writes: the ids, the prediction, what else the task gives, and the reasons."""
        if reasons:
            self.check_explainable()
        if not self.by_row:
            return self.forecast(rows)
        table = rows if isinstance(rows, Table) else conform(rows, self.columns, optional=self.ids)
        answers = self._answers(table)
        if reasons:
            answers = answers.join(self.explain(table).largest(reasons))
        if ids := [name for name in self.ids if name in table.frame]:
            own = table.frame[ids].rename(columns={name: f"{name} (id)" for name in ids if name in answers})
            answers = pd.concat([own, answers], axis="columns")
        return answers if isinstance(rows, Table) else answers.set_axis(rows.index)

    def predict(self, rows: pd.DataFrame | None = None) -> np.ndarray:
        """The `prediction` column of `answer`. Classes are text."""
        answers = self.forecast() if rows is None else self.answer(rows)
        return answers["prediction"].to_numpy()

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        """A column per class, in the order of `classes_`."""
        if not len(self.classes_):
            raise InputError("This model does not predict classes, so it gives no probabilities. Use predict.")
        return self.answer(rows)[[f"probability_{label}" for label in self.classes_]].to_numpy()

    def explain(self, rows: pd.DataFrame | Table) -> Contributions:
        """What each column adds to each row's prediction."""
        self.check_explainable()
        table = rows if isinstance(rows, Table) else conform(rows, self.reading.only(self.features))
        X = table.frame[list(self.features)]
        if not isinstance(rows, Table):
            X = X.set_axis(rows.index)
        background = as_frame(self.summary.background, self.reading.kinds)
        return explain(self.row_predictor, X, background, self.summary.explained)

    def check_explainable(self) -> None:
        _ = self.row_predictor, self.summary  # each refuses a model that has none

    @property
    def summary(self) -> Training:
        if self.training is None:
            raise InputError(
                "This model was saved without a summary of its training rows, which reasons and monitoring need. "
                "Call with_training on it in the evaluation notebook, as the package's own does, and rerun the study."
            )
        return self.training

    def save(self, file: str | Path) -> "Model":
        """Writes one file, with the answers to some made-up rows, which `load_model` repeats."""
        about = {
            "task": self.task,
            "features": list(self.features),
            "ids": list(self.ids),
            "reading": self.columns.to_dict(),
            "training": self.training and self.training.to_dict(),
        }
        answers = self_test.record_answers(self.predictor, self.reading.only(self.features), self.training)
        archive.write_archive(Path(file), self.predictor, about, answers)
        return self

    def sentence(self) -> str:
        if not self.by_row:
            return "The model is saved, and `predict` writes its forecast."
        return f"The model takes raw rows with {count(len(self.features), 'column')}: {names(self.features, 8)}."

    def _answers(self, table: Table) -> pd.DataFrame:
        if not len(table.frame):
            raise InputError(f"{table.label} has 0 rows to score.")
        return self.predictor.answer(table.frame[list(self.features)])


def load_model(path: str | Path, *, trust: Collection[str] = ()) -> Model:
    """Open a saved model, if it still gives the answers that it gave when it was saved.

    Besides a fixed list, it may hold only the classes and functions named in `trust`.
    """
    file = Path(path)
    contents = archive.read_archive(file, trust)
    about = contents.about
    if not isinstance(contents.predictor, Predictor):
        raise archive.damaged(file)
    try:
        reading = Reading.from_dict(about["reading"])
        training = Training.from_dict(about["training"]) if about.get("training") else None
        reading.only([*about["ids"], *about["features"]])
        model = Model(contents.predictor, reading, about["features"], about["ids"], training, about["versions"])
        _check_answers(model, contents, file)
    except (KeyError, TypeError, ValueError) as error:
        raise archive.damaged(file) from error
    except self_test.ChangedAnswersError as error:
        raise InputError(
            f"{file} no longer gives the answers that it gave when it was saved. {error} "
            f"{archive.own_code_advice(contents.unlisted)}{archive.version_advice(about['versions'])}"
        ) from error
    return model


def _check_answers(model: Model, contents: archive.Contents, file: Path) -> None:
    reading = model.reading.only(model.features)
    if contents.answers:
        self_test.repeat_answers(model.predictor, reading, contents.answers)
        return
    if not set(archive.changed_libraries(model.versions)) - {"stagebook"}:
        return
    # The fixtures show that the listed types of format 1 keep their answers. Nothing shows it for any others.
    if contents.about["format"] == 1 and (model.training or not contents.unlisted):
        self_test.check_plausible(model.predictor, reading, model.training)
    if contents.unlisted or contents.about["format"] > 1:
        warnings.warn(
            f"{file} holds no answers by which to check that it still predicts as it did, and it was made with "
            f"{', '.join(f'{name} {model.versions[name]}' for name in archive.changed_libraries(model.versions))}. "
            "Compare some predictions with earlier ones. If they agree, "
            "load_model(...).save(file) stores them for the future. If not, rerun its study.",
            stacklevel=3,
        )
