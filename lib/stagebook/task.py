"""What a task declares. The other half of the contract is its predictor, in `estimators.predictor`.

Every command reads the declarations, so a module that makes one must load neither pandas nor scikit-learn.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, NamedTuple

from stagebook.display.measures import Measure
from stagebook.findings import Code
from stagebook.language import N_, tr
from stagebook.registry import tasks

SHARED_CREDIT = N_("They share the credit in the importances.")
BY_OUTCOMES = "stagebook.scoring.pairing:pair_outcomes"
NO_MODEL = N_(
    'The study "{study}" only describes its table, so it has no model. Run one of the studies that its front page '
    "suggests, or add `target: COLUMN` to its parameter file, remove any `task`, and run `report` again."
)
NO_ROWS_TO_MAKE = N_(
    'The study "{study}" is a forecast. Its rows are the steps of series, whose order, seasons and holidays rows that '
    "are made up one by one would lose, so no synthetic table is made of it."
)


class Use(NamedTuple):
    """What the model card says. Each sentence may hold the field `{target}`."""

    purpose: str
    gives: str
    caution: str


@dataclass(frozen=True)
class Task:
    """`name` is the value of `task:`, the key of its parameter section, and its folder under `notebooks/`.

    Its words for the reader are marked with `N_`, and translated where they are used.
    """

    name: str
    use: Use
    delivered: str = N_("{model}, refitted on {rows}")
    """For the model card: what the file holds."""
    needs_target: bool = True
    """If not, `target` may name known labels, which only score the result."""
    looks_for: str = ""
    """With no target: completes "This study looks for ..."."""
    learns: bool = True
    """If not, it seals no rows and saves no model, and its only stages are those in its own folder."""
    by_row: bool = True
    """Whether its predictor is a `RowPredictor`. If not, it is a `PeriodPredictor`."""
    watches_constants: bool = False
    """Whether a column that never varied, or was always empty, stays, because a new value there is what it seeks."""
    flags_faults: bool = False
    """Whether its predictor's first watched number is the share of rows flagged, which a person should then read."""
    overlap_harm: str = SHARED_CREDIT
    """A sentence on the harm that collinear columns do. With none, they are no finding."""
    reserved: Mapping[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)
    """Its settings that name a column which is never a feature: why, and the kinds that the column may have."""
    takes_two_classes: bool = False
    """Whether its target is a reward: an amount, or two classes."""
    check_edits: str = ""
    """The function that refuses a cell's changes to its reserved columns. It takes the study and the training rows."""
    check_kept: str = ""
    """The function that refuses a cleaning which leaves it too little. It takes the study and the kept rows' index."""
    without_features: str = ""
    """The transformer that gives its models numbers if no column is of use. With none, such a table is refused."""
    settings: type | None = None
    """Its `Section` of the parameter file."""
    methods: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For the parameter reference: under each title, the methods that a setting can name and when to use each."""
    check_params: Callable[[Any], None] | None = None
    """Raises a ValueError if the other sections of the parameters do not suit the task."""
    describe: str = ""
    """The function by which `inspect` says how its settings read a table: plain data, with sentences as `said`."""
    findings: Mapping[str, Code] = field(default_factory=dict)
    model_facts: tuple[str, ...] = ()
    """Its own keys of `summary.json` that hold for one model only. With `each`, they move under `pooled`."""
    measures: Mapping[str, Measure] = field(default_factory=dict)
    saved: Mapping[str, str] = field(default_factory=dict)
    """Its classes that a model file may hold: each one's stable name, which never changes, and its dotted name."""
    pair: str = BY_OUTCOMES
    """The function by which `compare` sets two of its studies against each other. It gives a `Pairing`."""
    preload: tuple[str, ...] = ()
    """Slow modules that its later stages need, which the runner imports while the first stage runs."""


def task_named(name: str) -> Task:
    return tasks()[name]


def needs_target(name: str | None) -> bool:
    """A task that is left unset follows from the target."""
    return name is None or task_named(name).needs_target


def learns(name: str | None) -> bool:
    return name is None or task_named(name).learns


def works_by_row(name: str | None) -> bool:
    return name is None or task_named(name).by_row


def declared(name: str | None, hook: str) -> Callable[..., Any] | None:
    """The function or class that the task names in that field, if any."""
    dotted = name and getattr(task_named(name), hook)
    return resolve_name(dotted) if dotted else None


def overlap_harm(name: str | None) -> str:
    return tr(SHARED_CREDIT if name is None else task_named(name).overlap_harm)


def watches_constants(name: str | None) -> bool:
    return name is not None and task_named(name).watches_constants
