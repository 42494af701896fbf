"""The parameter file's sections. `docs/parameters.md` and the JSON Schema are generated from them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, create_model, field_validator, model_validator

from stagebook.language import LANGUAGES, tr
from stagebook.params.cleaning import Cleaning, Share
from stagebook.params.default_task import with_default_task, without_default_task
from stagebook.params.document import Typed
from stagebook.params.evaluation import Evaluation
from stagebook.params.features import Features
from stagebook.params.language import as_code, language_of
from stagebook.params.modeling import Modeling
from stagebook.params.section import Choice, Kind, Many, Section
from stagebook.params.source import Source
from stagebook.params.validation import Validation
from stagebook.registry import tasks
from stagebook.task import needs_target, task_named

TaskName: Any = Literal[tuple(tasks())]

RESERVED_NAMES = re.compile(r"index|con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
LONGEST_NAME = 60


def check_study_name(name: str) -> str:
    """A study's name becomes a folder's, so it must be a plain word on every system."""
    if not re.fullmatch(rf"\w([\w -]{{0,{LONGEST_NAME - 2}}}[\w-])?", name) or RESERVED_NAMES.fullmatch(name):
        raise ValueError(
            tr(
                '"{name}" cannot name a study, because it becomes the name of a folder. Use up to {most} letters, '
                "digits, spaces, - and _, such as churn-2025.",
                name=name,
                most=LONGEST_NAME,
            )
        )
    return name


def study_name_from(stem: str) -> str:
    """The nearest usable name to a file's stem."""
    name = re.sub(r"[^\w-]+", "-", stem)[:LONGEST_NAME].strip("-") or "study"
    return f"{name}-study" if RESERVED_NAMES.fullmatch(name) else name


class Columns(Section):
    """Columns with a role of their own. Names match in any letter case."""

    id: Many[str] = Field(default=[])
    """Columns that identify a row. They are never features, and `predict` copies them to its output as typed."""

    ignore: Many[str] = Field(default=[])
    """Columns to leave out of the study."""

    trust: Many[str] = Field(default=[])
    """Columns that are known before the outcome, however well they predict it. No check questions them.

    Nor is the study split by one of them that turns out to be a repeated entity or a time axis.
    """

    private: Many[str] = Field(default=[])
    """Columns whose values no page may show, besides those found to be private. They can still be features."""

    public: Many[str] = Field(default=[])
    """Columns whose labels may be shown, although they look private."""

    group: str | list[str] | None = None
    """Rows with the same value here, such as a patient's, stay together in every split. In a forecast: the series,
    which may have several keys, such as `[region, item]`."""

    time: str | list[str] | None = None
    """A date or a number that orders the rows. Every split then fits on the past and scores the future. A forecast's
    may be several columns, such as `[year, month]` or `[date, hour]`."""

    weight: str | None = None
    """How much each row counts, in fitting and in scoring. For classes and amounts."""

    kinds: dict[str, Choice[Kind]] = Field(default={})
    """The kind of a column, where reading gets it wrong: number, category, date, text or id."""

    @property
    def groups(self) -> list[str]:
        return [self.group] if isinstance(self.group, str) else self.group or []

    @property
    def times(self) -> list[str]:
        return [self.time] if isinstance(self.time, str) else self.time or []

    @field_validator("group", "time")
    @classmethod
    def _one_as_itself(cls, given: str | list[str] | None) -> str | list[str] | None:
        return next(iter(given), None) if isinstance(given, list) and len(given) < 2 else given

    @model_validator(mode="after")
    def _private_or_public(self) -> Self:
        hidden = {name.strip().casefold() for name in self.private}
        for name in self.public:
            if name.strip().casefold() in hidden:
                raise ValueError(tr('private and public both name "{name}". Keep it in one of them.', name=name))
        return self

    def declared_kinds(self) -> dict[str, Kind]:
        return self.kinds | dict.fromkeys(self.id, "id")


class Split(Section):
    """Which rows are sealed for the final test."""

    test_size: Annotated[Share, Field(gt=0, lt=1)] = 0.2
    """The share of the labelled rows that is sealed. It is drawn at random, evenly over the target."""

    column: str | None = None
    """A column whose values, train and test, say where each row goes."""

    test_file: str | None = None
    """A file, folder or pattern, from the project's root, with the test rows. All of `data` is then for training."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.column and self.test_file:
            raise ValueError(tr("column and test_file each say which rows are test rows. Keep one."))
        if self.test_file and "://" in self.test_file:
            raise ValueError(tr("test_file must be a file on this machine."))
        return self


class Compute(Section):
    """Where the work runs. It changes no result."""

    jobs: Annotated[int, Field(ge=1, le=1024)] | None = None
    """How many processes fit at once. Unless set, one per core."""

    scheduler: str | None = None
    """The address of a Dask scheduler, such as `tcp://head:8786`, whose workers then do the fits."""


class Report(Section):
    """What the published pages may hold, and their language."""

    language: Annotated[Literal[LANGUAGES], BeforeValidator(as_code)] | None = None  # type: ignore[valid-type]
    """Of the pages, the notebooks' results and the messages. Unless set, that of the objective."""

    show_rows: bool = False
    """Publish ten training rows, your own cells' rows, and every column but those under `columns.private`."""


class History(Section):
    """The earlier runs that stay usable, as `NAME@2`."""

    keep: Annotated[int, Field(ge=0, le=10_000)] = 12
    """How many earlier runs to keep. The oldest goes first, and no number is used twice."""


class SharedParams(Section):
    """The settings of any task."""

    name: str = ""
    """Names the study's folders under `reports/` and `runs/`. Unless set, the parameter file's stem."""

    extends: Many[str] = Field(default=[], exclude=True)
    """A parameter file, or a list of them, whose settings this one starts from. Mappings merge key by key, other values
    replace, and `null` restores the default. A path starts from the project's root, or beside this file."""

    objective: str = ""
    """The question, in your own words. It heads the report."""

    data: Source
    """The table: a path from the project's root (a file, a folder or a pattern), a web address, a list of those, or a
    mapping of the settings below."""

    target: str | None = None
    """The column to predict. For clustering and anomalies: known labels, which are used only to score the result.
    For `explore`: the column whose relations lead."""

    target_from: str | None = None
    """A condition or a formula that makes the target, such as `arr_delay > 15`. Its columns are no features,
    and a gap in one leaves the row unlabelled. `target` then names the new column; unless set, the expression does."""

    each: str | None = None
    """A column, such as the region. Each of its values gets a study of its own, beside one of all the rows."""

    task: Choice[TaskName] | None = None
    """What kind of answer is wanted. Unless set, it follows from the target, and with none it is `explore`."""

    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Fixes every random choice."""

    notebooks: str = "notebooks"
    """The folder, from the project's root, whose notebooks replace or add to the package's."""

    columns: Columns = Columns()
    split: Split = Split()
    cleaning: Cleaning = Cleaning()
    features: Features = Features()
    modeling: Modeling = Modeling()
    validation: Validation = Validation()
    evaluation: Evaluation = Evaluation()
    compute: Compute = Compute()
    report: Report = Report()
    history: History = History()

    custom: dict[str, Typed] = Field(default={})
    """Anything, for your own cells: `study.params.custom["key"]`."""

    _plain_name = field_validator("name")(check_study_name)

    @property
    def language(self) -> str:
        return self.report.language or language_of(self.objective)


_SECTIONS: dict[str, Any] = {name: (task.settings, task.settings()) for name, task in tasks().items() if task.settings}
_TaskSections: Any = create_model("TaskSections", __base__=Section, **_SECTIONS)


class Params(_TaskSections, SharedParams):
    """One study. Only `data` is required."""

    @model_validator(mode="before")
    @classmethod
    def _task_by_default(cls, given: Any) -> Any:
        return with_default_task(given)

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        if self.target is None and not self.target_from and needs_target(self.task):
            others = tr(" or ").join(name for name in tasks() if not needs_target(name))
            raise ValueError(
                tr(
                    "target is not set. Name the column to predict, as in `target: price` or --target price. For "
                    "a study with none, set task to {others}.",
                    others=others,
                )
            )
        if self.columns.weight and not needs_target(self.task):
            raise ValueError(
                tr("columns.weight is set, but every row counts alike in {task}. Use columns.ignore.", task=self.task)
            )
        for key in ("group", "time"):
            if isinstance(getattr(self.columns, key), list) and (not self.task or task_named(self.task).by_row):
                raise ValueError(
                    tr(
                        "columns.{key} names several columns, which only a forecast can use. Name one, or set "
                        "task to forecasting.",
                        key=key,
                    )
                )
        if self.task and (check := task_named(self.task).check_params):
            check(self)
        return self

    def stored(self) -> dict[str, Any]:
        """Every setting as plain data, with typed passwords masked and the language settled."""
        report = self.report.model_copy(update={"language": self.language})
        return self.model_copy(update={"data": self.data.redacted(), "report": report}).model_dump(mode="json")

    def chosen(self) -> dict[str, Any]:
        """As `stored`, but only what differs from the defaults."""
        masked = self.model_copy(update={"data": self.data.redacted()})
        return without_default_task({"name": self.name} | masked.model_dump(mode="json", exclude_defaults=True))
