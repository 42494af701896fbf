"""The features stage: the pipeline that turns raw rows into numbers."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from stagebook.clean import Imputer
from stagebook.clean.pandas_step import (
    PandasStep,
    RowFunction,
    check_row_by_row,
    check_takes_missing,
    does_nothing,
    shapes_of,
)
from stagebook.compute.fitting import fit, quietly, seeded
from stagebook.compute.rows import sample
from stagebook.display.aliases import TIMES
from stagebook.display.blocks import Note, Result, section
from stagebook.display.words import names
from stagebook.errors import InputError
from stagebook.features import plan
from stagebook.features.blocks import has_target
from stagebook.features.components import describe_components
from stagebook.features.construct_settings import check_no_source_used, construction
from stagebook.features.effects import describe_construction, describe_elapsed_time, describe_encoding
from stagebook.features.elapsed import ElapsedTime
from stagebook.features.extract import Extractor
from stagebook.features.lineage import steps_of
from stagebook.features.overview import PipelineDrawing, draw_pipeline
from stagebook.features.select import Selector
from stagebook.features.stability import count_selections
from stagebook.language import N_, sentences, tr
from stagebook.params.section import Kind
from stagebook.splitting.metadata import is_classification, level_of, to_X_y
from stagebook.stages import own_code
from stagebook.stages.cleaning import SET_ASIDE, TARGET_IS_HIDDEN
from stagebook.stages.edits import changed_too_late, checked_rows, fingerprint
from stagebook.storage import objects
from stagebook.study.hiding import check_named, named_among
from stagebook.study.study import Study
from stagebook.table import Reading

Steps = list[tuple[str, Any]]

LEFT_OUT = N_(
    "It was left out in cleaning. Make what you need of it in clean(rows) in 02_cleaning, which still gets it."
)
PROBED_ROWS = 1000
"""A budget of time, for checking that a step of the analyst's own works row by row."""
ABOUT_CONSTRUCTION = N_("A ratio, a bin or a product hands a model a relation that it might not find by itself.")
ABOUT_ENCODING = N_("A word or a level is named here only if at least five rows have it.")
ABOUT_ELAPSED_TIME = N_(
    "New rows come after all the training rows, so a feature that only tells the time gives them the latest level, "
    "or carries a trend on. That suits a lasting change, and misleads after a calm or a busy spell. "
    "The trial is made afresh in each fold, and for the delivered model."
)
ABOUT_SELECTION = N_(
    "The choice is made afresh in each fold, so validation pays for its mistakes. A column that only some folds choose "
    "is weak, or has a twin that can take its place. Folds share most of their rows, so among very many columns a few "
    "are chosen every time by chance: only validation shows that they predict."
)
ABOUT_COMPONENTS = N_(
    "Each component blends the features. A loading is a feature's correlation with it, from -1 to +1, and the "
    "strongest ones suggest what it stands for."
)


def column_steps(study: Study, mending: Pipeline, derive: RowFunction) -> Steps:
    """List the steps that come before the encoders, as (name, transformer) pairs to which you may add your own.

    They are those of `mending` with `derive` before the imputer, then any formulas, bins and interactions of the
    parameter file. `derive` takes a DataFrame without the target, and gives it back with further columns.

    >>> study = sb.open_study("concrete")
    >>> def derive(rows):
    ...     return rows.assign(ratio=rows["water"] / rows["cement"])
    >>> [name for name, step in sb.column_steps(study, study.read("mending"), derive)]
    ['clean', 'mend', 'outliers', 'derive', 'impute']
    """
    X, y = to_X_y(study.read("cleaned"), study.read("roles").target, study.read("places"))
    steps = list(clone(mending).steps)
    if not does_nothing(derive):
        steps = _with_derive(study, steps, derive, X, y)
    settings = study.params.features
    if settings.formulas or settings.interactions or settings.columns or settings.bin or settings.binarize is not None:
        rows = _transformed(steps, X, y)
        check_no_source_used(settings, study.read("roles"), list(rows))
        if construct := construction(settings, rows, _kinds(study, steps)):
            steps.append(("construct", construct))
    return steps


@dataclass(frozen=True, eq=False, repr=False)
class SortedColumns(Result):
    """The columns that reach the encoders, by kind, and the sizes that there is room for."""

    numbers: list[str]
    categories: list[str]
    many_levels: list[str]
    """Categories with too many levels to give each a feature."""
    dates: list[str]
    texts: list[str]
    max_levels: int
    terms: int
    """How many words and pairs of words a text may become."""
    reach: float | None
    """How far beyond the training range a number in a new row may count. None, for no limit, if there is no target."""
    ahead: list[str]
    """The date by which a regression is split. Its elapsed time runs on, so that a steady trend can be carried on."""
    branches: list[tuple[str, Any, list[str]]]
    """Further encoders, for the columns for which the settings name another method."""
    names_clash: bool
    """Whether a column is named like a feature of another, so that features need their encoder's name in front."""
    output: str | None
    """"pandas" if a selector follows, which needs the features' names."""
    reductions: Steps
    """The steps after the encoders: the trial of elapsed time, `features.select` and `features.extract`."""
    _said: list[str] = field(default_factory=list)

    def sentence(self) -> str:
        return sentences(*self._said)


def sort_columns(study: Study, steps: Steps, X: pd.DataFrame, y: pd.Series | None) -> SortedColumns:
    """Run the steps on the training rows, and sort the columns that come out among the encoders.

    >>> study = sb.open_study("default")
    >>> X, y = study.training_data()
    >>> sb.sort_columns(study, study.read("mending").steps, X, y).categories
    ['species', 'island']
    """
    X, y = checked_rows(study, X, y)
    settings, rows = study.params.features, _transformed(steps, X, y)
    if not isinstance(rows, pd.DataFrame):
        raise InputError(tr('The steps before "encode" must give a DataFrame. Call .set_output(transform="pandas").'))
    found = plan.sort_columns(rows, _kinds(study, steps), y, settings)
    _hide_made(study, steps, X, y, rows, found.kinds)
    reductions: Steps = []
    ahead: list[str] = []
    if settings.elapsed_time == "auto" and has_target(y) and level_of(y, "time") is not None:
        time = study.read("roles").time
        is_plain = time in (*found.dates, *found.numbers) and not (settings.select or settings.extract)
        trends = is_plain and study.params.task in (None, "regression") and not is_classification(y)
        ahead = [time] if trends and time in found.dates else []
        reductions.append(("elapsed time", ElapsedTime(trends)))
    if settings.select:
        reductions.append(("select", Selector.from_settings(settings.select, found.names, y)))
    if settings.extract:
        reductions.append(("extract", Extractor.from_settings(settings.extract, y)))
    said = [found.sentence()]
    if derived := [name for name in _step_kinds(steps, "derive") if name not in study.read("kinds")]:
        said.append(tr("Of these, derive(rows) makes {columns}.", columns=names(derived, 8)))
    if (made := _step_kinds(steps, "derive")) and (
        dropped := [name for name in X if name not in made and study.read("kinds")[name] != "id"]
    ):
        said.append(
            tr("They do not receive {columns}, which the model still takes as input.", columns=names(dropped, 8))
        )
    shared = "numbers categories many_levels dates texts max_levels terms reach branches names_clash"
    return SortedColumns(
        **{name: getattr(found, name) for name in shared.split()},
        output="pandas" if settings.select else None,
        ahead=ahead,
        reductions=reductions,
        _said=said,
    )


@dataclass(frozen=True, eq=False, repr=False)
class FeaturesOverview(Result):
    """The pipeline as a drawing, and what its options do to the training rows."""

    _study: Study
    _fingerprint: str
    _drawing: PipelineDrawing
    _options: list[str]

    @property
    def fitted(self) -> Pipeline:
        """A copy of the pipeline that was fitted for this page alone."""
        return self._drawing.fitted

    def sentence(self) -> str:
        return self._drawing.sentence()

    def evidence(self) -> list[str]:
        return [*self._drawing.evidence(), *self._options]

    def save(self, preparation: Pipeline, X: pd.DataFrame, y: pd.Series | None) -> Note:
        """Hand the pipeline on, not yet fitted."""
        checked_rows(self._study, X, y)
        if fingerprint(preparation) != self._fingerprint:
            raise changed_too_late("preparation", "describe_features")
        self._study.write("preparation", seeded(preparation, self._study.params.seed))
        return Note(tr("Saved the pipeline."))


def describe_features(study: Study, preparation: Pipeline, X: pd.DataFrame, y: pd.Series | None) -> FeaturesOverview:
    """Fit a copy of the pipeline, check that it uses every column and works row by row, and draw it.

    >>> study = sb.open_study("default")
    >>> X, y = study.training_data()
    >>> overview = sb.describe_features(study, study.read("preparation"), X, y)
    >>> X.shape, overview.fitted.transform(X).shape
    ((266, 7), (266, 11))
    """
    X, y = checked_rows(study, X, y)
    seed, own = study.params.seed, _own_code(preparation)
    if own:
        objects.dumps(preparation)  # refuses here what could not be saved
    drawing = draw_pipeline(seeded(preparation, seed), X, y)
    for encode in drawing.steps(ColumnTransformer):
        _check_all_used(encode)
    if own:
        objects.dumps(drawing.fitted)
        _check_row_by_row(drawing, "\n".join(map(own_code.source_of, own)))
    selections = count_selections(drawing, seed=seed, jobs=study.params.compute.jobs)
    options = [
        section(tr("What is constructed?"), describe_construction(drawing), tr(ABOUT_CONSTRUCTION)),
        section(tr("What does each column become?"), describe_encoding(drawing), tr(ABOUT_ENCODING)),
        section(
            tr("Does elapsed time earn its place?"),
            describe_elapsed_time(drawing, study.read("roles").time),
            tr(ABOUT_ELAPSED_TIME),
        ),
        section(tr("Which columns are selected?"), selections, tr(ABOUT_SELECTION)),
        section(tr("What do the components hold?"), describe_components(drawing), tr(ABOUT_COMPONENTS)),
    ]
    return FeaturesOverview(study, fingerprint(preparation), drawing, options)


def _with_derive(study: Study, steps: Steps, derive: RowFunction, X: pd.DataFrame, y: pd.Series) -> Steps:
    """It sees sentinels as missing values, and the imputer then fills whatever it leaves missing."""
    at = next((at for at, (_, step) in enumerate(steps) if isinstance(step, Imputer)), len(steps))
    rows, known, roles = _transformed(steps[:at], X, y), study.read("kinds"), study.read("roles")
    hidden = {name: tr(LEFT_OUT) for name in known if name not in rows}
    hidden |= {name: tr(SET_ASIDE, reason=tr(reason)) for name, reason in roles.set_aside.items()}
    shapes = shapes_of(rows, known)
    made = own_code.try_function(
        derive, rows, hidden | ({roles.target: tr(TARGET_IS_HIDDEN)} if roles.target else {}), shapes
    )
    kinds = own_code.kinds_after(rows, made, known)
    kinds = {name: "category" if kind == "id" else kind for name, kind in kinds.items()}  # it was made to be used
    check_takes_missing(derive, rows, shapes)

    name, imputer = steps[at] if at < len(steps) else ("impute derived", Imputer())
    imputer.set_params(texts=[column for column, kind in kinds.items() if kind == "text"] or ())
    if study.params.cleaning.indicators:
        gaps = [column for column, kind in kinds.items() if kind == "number" and made[column].isna().any()]
        imputer.set_params(indicators=list(dict.fromkeys([*imputer.indicators, *gaps])))
    return [
        *steps[:at],
        ("derive", PandasStep(derive, kinds, shapes=shapes or None)),
        (name, imputer),
        *steps[at + 1 :],
    ]


def _hide_made(
    study: Study, steps: Steps, X: pd.DataFrame, y: pd.Series, rows: pd.DataFrame, kinds: dict[str, Kind]
) -> None:
    """Judge what the steps after `mending` make of the rows. An interaction is as private as its two columns."""
    declared = named_among(study.params.columns.private, list(rows))
    if study.params.columns.private or study.params.columns.public:
        queried = Reading.from_dict(study.read("reading")).queried_columns
        check_named(study.params, [*study.read("roles").kinds, *queried, *_kinds(study, steps), *rows])
    if not study.private and not declared:
        return
    mending = study.read("mending").steps
    if [name for name, _ in steps] != [name for name, _ in mending]:
        kinds = {name: kind for name, kind in kinds.items() if TIMES not in name or name in declared}
        own_code.hide_made(study, _transformed(mending, X, y), rows, kinds)


def _transformed(steps: Steps, X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    if not steps:
        return X
    with quietly():
        return fit(Pipeline(steps), X.copy(deep=False), y).transform(X.copy(deep=False))


def _step_kinds(steps: Steps, label: str) -> dict[str, Kind]:
    return dict(getattr(dict(steps).get(label), "kinds", {}))


def _kinds(study: Study, steps: Steps) -> dict[str, Kind]:
    return study.read("kinds") | _step_kinds(steps, "derive")


def _own_code(preparation: Pipeline) -> list[Any]:
    """The functions and classes in it that are not Stagebook's or scikit-learn's, apart from `clean` and `derive`."""
    found = []
    for key, value in preparation.get_params().items():
        code = type(value) if hasattr(value, "get_params") else value
        package = str(getattr(code, "__module__", "")).partition(".")[0]
        if callable(code) and package not in ("stagebook", "sklearn", "numpy") and not key.endswith("__function"):
            found.append(code)
    return found


def _check_all_used(encode: ColumnTransformer) -> None:
    for label, branch, columns in encode.transformers_:
        if label == "remainder" and branch == "drop" and len(columns):
            left = [name if isinstance(name, str) else str(encode.feature_names_in_[name]) for name in columns]
            raise InputError(
                tr(
                    "No encoder takes {columns}, so the model would never see it. A step that makes columns goes into "
                    "`steps`, above sort_columns, or is written in derive(rows). To leave columns out on purpose, add "
                    "to the ColumnTransformer:\n\n    ('unused', 'drop', {left!r}),",
                    columns=names(left),
                    left=left,
                )
            )


def _check_row_by_row(drawing: PipelineDrawing, source: str) -> None:
    """Step by step, so that the message can name the step and its column."""
    rows = sample(drawing.X, PROBED_ROWS)
    for name, step in steps_of(drawing.fitted):
        if _own_code(Pipeline([(name, step)])):
            transform = partial(_transform_copy, step, as_array=not isinstance(rows, pd.DataFrame))
            check_row_by_row(transform, pd.DataFrame(rows), tr('the step "{name}"', name=name), source)
        rows = step.transform(rows.copy())


def _transform_copy(step: Any, rows: pd.DataFrame, *, as_array: bool) -> Any:
    return step.transform(np.array(rows) if as_array else rows.copy())
