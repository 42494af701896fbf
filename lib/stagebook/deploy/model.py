"""One file that takes raw rows: a fitted predictor, how its columns are read, and what it was trained on."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags, get_tags

from stagebook.clean.step import only_columns
from stagebook.deploy import archive, self_test
from stagebook.deploy.reasons import Contributions, explain, explain_routed
from stagebook.deploy.training import Training, summarise_training, unlearned_labels
from stagebook.deploy.typical import as_frame
from stagebook.display.blocks import Result
from stagebook.display.words import count, names
from stagebook.errors import InputError
from stagebook.estimators.predictor import PeriodPredictor, Predictor, RowPredictor
from stagebook.estimators.routing import Router
from stagebook.language import ENGLISH, language as language_in_use, sentences, tr
from stagebook.params.schema import Params
from stagebook.table import Reading, Table, conform
from stagebook.table.roles import Roles
from stagebook.table.truths import DIGITS, SIDES, pair_of


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """A fitted model that takes raw rows. scikit-learn's scorers, displays and inspection tools take it too.

    `reading` covers the `features` that the predictor takes and the `ids` that are copied to its answers.

    >>> model = sb.open_study("default").read("model")
    >>> model.classes_.tolist()
    ['female', 'male']
    """

    predictor: Predictor
    reading: Reading
    features: Sequence[str]
    ids: Sequence[str] = ()
    training: Training | None = None
    versions: dict[str, str] = field(default_factory=archive.installed_versions)
    language: str = field(default_factory=language_in_use)
    """That of its study, in which `predict`, `monitor` and `serve` speak."""

    @cached_property
    def columns(self) -> Reading:
        """How the columns that it takes are read."""
        return self.reading.around([*self.ids, *self.features])

    @cached_property
    def inputs(self) -> list[str]:
        """The `features` that new rows need. Reading makes the others, which hold limits' sides and remarks."""
        return self.reading.sources(self.features)

    @cached_property
    def classes_(self) -> np.ndarray:
        """Sorted as text, as scikit-learn's scorers assume. Empty if it predicts no classes."""
        return np.array(sorted(self.predictor.classes), object)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The columns that new rows need."""
        return np.array(self.inputs, object)

    @property
    def n_features_in_(self) -> int:
        """How many columns new rows need."""
        return len(self.inputs)

    @property
    def task(self) -> str:
        """The task of its study."""
        return self.predictor.task

    @property
    def by_row(self) -> bool:
        """Whether it answers each row by itself, and not the periods ahead all at once."""
        return isinstance(self.predictor, RowPredictor)

    @property
    def row_predictor(self) -> RowPredictor:
        """For the library: the predictor, if it answers row by row."""
        if not isinstance(self.predictor, RowPredictor):
            raise InputError(
                tr(
                    "A forecast has no reasons per row: it follows from the whole history, not from a row's columns. "
                    "The report shows its trend, its seasons and what the regressors do. Leave out --reasons."
                )
            )
        return self.predictor

    @property
    def period_predictor(self) -> PeriodPredictor:
        """For the library: the predictor, if it answers for the periods ahead."""
        if not isinstance(self.predictor, PeriodPredictor):
            raise InputError(
                tr("This model scores rows, and makes no forecast. Give it the new rows with --data FILE.")
            )
        return self.predictor

    def with_training(
        self, rows: pd.DataFrame, facts: Mapping[str, Any], roles: Roles | None = None, params: Params | None = None
    ) -> "Model":
        """The model with what reasons and monitoring need: a summary of the `rows` that it learned from, the `test`
        scores and `headline` among the study's `facts`, and from `roles` and `params` how to read true answers.

        >>> study = sb.open_study("default")
        >>> X, y = study.training_data()
        >>> study.read("model").with_training(X.head(200), study.read("summary")).summary.rows
        200
        """
        truth = self.predictor.truth(self.reading, roles, params)
        taken = rows[list(self.features)] if self.by_row else rows.filter(self._regressors)
        training = summarise_training(self.predictor, taken, self.reading.kinds, facts, truth)
        return replace(self, training=replace(training, unlearned=unlearned_labels(taken, self.reading)))

    def forecast(self, future: pd.DataFrame | Table | None = None) -> pd.DataFrame:
        """The periods ahead. `future` holds the regressors' coming values, if the model has any.

        >>> len(sb.open_study("airline").read("model").forecast())
        12
        """
        predictor = self.period_predictor
        table = conform(future, self.columns) if isinstance(future, pd.DataFrame) else future
        return predictor.written(predictor.answer(None if table is None else table.frame))

    def answer(self, rows: pd.DataFrame | Table, *, reasons: int = 0) -> pd.DataFrame:
        """What the `predict` command writes: the ids, the prediction, what else the task gives, and the reasons.

        >>> study = sb.open_study("concrete")
        >>> X, y = study.training_data()
        >>> study.read("model").answer(X.head(2)).columns.tolist()
        ['prediction', 'low', 'high']
        """
        if reasons:
            self.check_explainable()
        if not self.by_row:
            return self.forecast(rows)
        if isinstance(rows, np.ndarray):
            rows = self._named(rows)
        table = rows if isinstance(rows, Table) else conform(rows, self.columns, optional=self.ids)
        answers = self._answers(table)
        if reasons:
            answers = answers.join(self.explain(table).largest(reasons))
        if ids := [name for name in self.ids if name in table.frame]:
            own = table.frame[ids].rename(columns={name: f"{name} (id)" for name in ids if name in answers})
            answers = pd.concat([own, answers], axis="columns")
        return answers if isinstance(rows, Table) else answers.set_axis(rows.index)

    def predict(self, rows: pd.DataFrame | None = None) -> np.ndarray:
        """The `prediction` column of `answer`. Classes are text.

        >>> study = sb.open_study("default")
        >>> X, y = study.training_data()
        >>> study.read("model").predict(X.head(2)).tolist()
        ['female', 'female']
        """
        answers = self.forecast() if rows is None else self.answer(rows)
        return answers["prediction"].to_numpy()

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        """A column per class, in the order of `classes_`.

        >>> study = sb.open_study("default")
        >>> X, y = study.training_data()
        >>> study.read("model").predict_proba(X.head(2)).shape
        (2, 2)
        """
        if not len(self.classes_):
            raise InputError(tr("This model does not predict classes, so it gives no probabilities. Use predict."))
        return self.answer(rows)[[f"probability_{label}" for label in self.classes_]].to_numpy()

    def score(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², as for scikit-learn's own. Classes may also be given as numbers or booleans.

        A delivered model has learned from all of its study's rows, so only new ones give an honest score.

        >>> study = sb.open_study("default")
        >>> study.read("model").score(*study.training_data()) > 0.8
        True
        """
        if is_classifier(self):
            return float(accuracy_score(_as_classes(y, self.classes_), self.predict(X), sample_weight=sample_weight))
        if is_regressor(self):
            return float(r2_score(y, self.predict(X), sample_weight=sample_weight))
        raise InputError(
            tr("This model has no accuracy and no R². To judge it on new rows, use the `monitor` command.")
        )

    def fit(self, X: Any = None, y: Any = None, **options: Any) -> NoReturn:
        """Refuses: what can be fitted again, or cross-validated, is the study's recipe.

        >>> study = sb.open_study("default")
        >>> fitted = study.read("recipe").fit(*study.training_data())
        """
        raise InputError(
            tr(
                "This model is finished, and cannot be fitted again or cloned: cross-validating it would score "
                "rows that it has learned from. Use the pipeline that is not yet fitted: "
                'sb.open_study("NAME").read("recipe").'
            )
        )

    def __sklearn_clone__(self) -> NoReturn:
        self.fit()

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        """It is the kind of estimator that its predictor's pipeline is, if there is one."""
        predictor = self.predictor.pooled if isinstance(self.predictor, Router) else self.predictor
        pipeline = getattr(predictor, "pipeline", None)
        inner = get_tags(pipeline).estimator_type if pipeline is not None else None
        kind = "classifier" if len(self.classes_) else inner
        return Tags(
            kind,
            TargetTags(required=kind in ("classifier", "regressor")),
            classifier_tags=ClassifierTags() if kind == "classifier" else None,
            regressor_tags=RegressorTags() if kind == "regressor" else None,
            input_tags=InputTags(allow_nan=True, string=True, categorical=True),
        )

    def explain(self, rows: pd.DataFrame | Table) -> Contributions:
        """What each column adds to each row's prediction.

        >>> study = sb.open_study("default")
        >>> X, y = study.training_data()
        >>> len(study.read("model").explain(X.head(2)).largest(1))
        2
        """
        self.check_explainable()
        table = rows if isinstance(rows, Table) else conform(rows, self.reading.around(self.features))
        X = only_columns(table.frame, self.features)
        if not isinstance(rows, Table):
            X = X.set_axis(rows.index)
        if isinstance(self.predictor, Router):
            return explain_routed(self.predictor, X, self.reading.kinds)
        background = as_frame(self.summary.background, self.reading.kinds)
        return explain(self.row_predictor, X, background, self.summary.explained)

    def check_explainable(self) -> None:
        """For the library: refuse a model that can give no reasons."""
        _ = self.row_predictor, self.summary  # each refuses a model that has none
        if not self.features:
            raise InputError(tr("This model takes no column, so its answers have no reasons. Leave out --reasons."))

    @property
    def summary(self) -> Training:
        """What reasons and monitoring know of the rows that it learned from."""
        if self.training is None:
            raise InputError(
                tr(
                    "This model was saved without a summary of its training rows, which reasons and monitoring need. "
                    "Call with_training on it in the evaluation notebook, as the package's own does, and rerun the "
                    "study."
                )
            )
        return self.training

    def save(self, file: str | Path) -> "Model":
        """Writes one file, with the answers to some made-up rows, which `load_model` repeats.

        >>> study = sb.open_study("default")
        >>> model = study.read("model").save(study.path("copy.skops"))
        """
        about = {
            "task": self.task,
            "language": self.language,
            "features": self.inputs,
            "predictor_features": list(self.features),
            "ids": list(self.ids),
            "answers_with": self.predictor.answers_with,
            "reading": self.columns.to_dict(),
            "training": self.training and self.training.to_dict(),
        }
        answers = self_test.record_answers(self.predictor, self.reading.only(self.features), self.training)
        archive.write_archive(Path(file), self.predictor, about, answers)
        return self

    def sentence(self) -> str:
        """What a cell shows of it.

        >>> sb.open_study("airline").read("model").sentence()
        'The model is saved, and the predict command writes its forecast.'
        """
        if not self.by_row:
            return tr("The model is saved, and the predict command writes its forecast.")
        takes = tr(
            "The model takes raw rows with {columns}: {names}.",
            columns=count(len(self.inputs), "column"),
            names=names(self.inputs, 8),
        )
        return sentences(takes, self.training.about_trend if self.training else "")

    @property
    def _regressors(self) -> list[str]:
        """Of a forecast's features, those that are no keys: its coming periods lie beyond the training ones anyway."""
        return [name for name in self.features if name in self.period_predictor.optional_actuals]

    @cached_property
    def _header(self) -> pd.Index:
        """The features as plain objects, by which pandas picks columns twice as fast as by its own strings."""
        return pd.Index(self.features, dtype=object)

    def _named(self, values: np.ndarray) -> pd.DataFrame:
        for columns in (self.inputs, list(self.features)):
            if values.shape[1:] == (len(columns),):
                return pd.DataFrame(values, columns=columns)
        raise InputError(
            tr("Give a DataFrame, or an array with these columns in order: {columns}.", columns=names(self.inputs, 8))
        )

    def _answers(self, table: Table) -> pd.DataFrame:
        if not len(table.frame):
            raise InputError(tr("{source} has 0 rows to score.", source=table.label))
        return self.predictor.answer(only_columns(table.frame, self.features).set_axis(self._header, axis=1))


def load_model(path: str | Path, *, trust: Collection[str] = ()) -> Model:
    """Open a saved model, if it still gives the answers that it gave when it was saved.

    Besides a fixed list, it may hold only the classes and functions named in `trust`. Code from a notebook's
    cells needs `trust=["cells"]`. A study's own model needs none, through `study.read("model")`.

    >>> sb.load_model("runs/default/model.skops").classes_.tolist()
    ['female', 'male']
    """
    file = Path(path)
    contents = archive.read_archive(file, trust)
    about = contents.about
    if not isinstance(contents.predictor, Predictor):
        raise archive.damaged(file)
    try:
        reading = Reading.from_dict(about["reading"])
        training = Training.from_dict(about["training"]) if about.get("training") else None
        features = about.get("predictor_features", about["features"])
        reading.only([*about["ids"], *about["features"], *features])
        model = Model(
            contents.predictor,
            reading,
            features,
            about["ids"],
            training,
            about["versions"],
            about.get("language", ENGLISH),
        )
        _check_answers(model, contents, file)
    except (KeyError, TypeError, ValueError) as error:
        raise archive.damaged(file) from error
    except self_test.ChangedAnswersError as error:
        changed = tr("{file} no longer gives the answers that it gave when it was saved.", file=file)
        advice = archive.own_code_advice(contents.unlisted), archive.version_advice(about["versions"])
        raise InputError(sentences(changed, str(error), *advice)) from error
    return model


def _as_classes(y: Any, classes: np.ndarray) -> np.ndarray:
    """Each label as the class that it means: 1, 1.0 and True all mean "1", or "True", or "yes"."""
    are_truths = pair_of([str(label).casefold().removesuffix(".0") for label in classes])

    def meaning(label: Any) -> str | float:
        text = str(label).strip().casefold()
        with suppress(ValueError):
            return float(text)
        return float(DIGITS[SIDES[text]]) if are_truths and text in SIDES else text

    codes, labels = pd.factorize(np.ravel(y))
    if (codes < 0).any():
        raise InputError(tr("y has missing values. Score only the rows whose class is known."))
    by_meaning = {meaning(label): label for label in classes}
    known = [str(one) if str(one) in classes else by_meaning.get(meaning(one), str(one)) for one in labels]
    if not set(known) & set(classes):
        raise InputError(
            tr(
                "y holds {given}, but the model's classes are {classes}.",
                given=names(known, 4),
                classes=names(classes, 8),
            )
        )
    return np.array(known, object)[codes]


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
            tr(
                "{file} holds no answers by which to check that it still predicts as it did, and it was made with "
                "{versions}. Compare some predictions with earlier ones. If they agree, load_model(...).save(file) "
                "stores them for the future. If not, rerun its study.",
                file=file,
                versions=archive.versions_in_words(model.versions, archive.changed_libraries(model.versions)),
            ),
            stacklevel=3,
        )
