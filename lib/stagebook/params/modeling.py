"""The `modeling` section of the parameter file, and the levels of effort."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from stagebook.errors import suggest
from stagebook.language import tr
from stagebook.params.cleaning import Share
from stagebook.params.document import Typed
from stagebook.params.models import MODELS
from stagebook.params.section import Choice, Many, Section


class Effort(NamedTuple):
    """What a level of effort buys. It is counted in fits, so that results do not depend on the machine."""

    folds: int
    repeats: int
    trees: int
    trials: int
    learning_rate: float = 0.085
    rounds: int = 540
    halving_rows: int = 5000
    """On a table over twice this size, successive halving first compares the candidates on a sample of it."""
    scored_rows: int = 12_000
    """Folds are added until this many rows are scored."""
    fitted_rows: int = 120_000
    """The most rows that a fold is fitted on."""
    landmarks: int = 4000
    """The most rows that the kernel model learns from. Its time grows as their cube."""
    steps: int = 1600
    """The most that the neural network takes, on all but long tables."""
    models: tuple[str, ...] = ("linear", "additive", "kernel", "boosting", "guided", "network")
    """The default candidates."""
    thorough: bool = False
    """Whether further candidates join those, and boosting grows full-sized trees on any table."""


# Budgets of time. docs/performance.md gives what each level costs and gains.
EFFORTS = {
    "quick": Effort(
        folds=3,
        repeats=1,
        trees=40,
        trials=6,
        learning_rate=0.2,
        rounds=150,
        halving_rows=3000,
        scored_rows=6000,
        fitted_rows=50_000,
        landmarks=2000,
        steps=600,
        models=("linear", "additive", "guided"),
    ),
    "standard": Effort(folds=5, repeats=1, trees=60, trials=12),
    "thorough": Effort(
        folds=5,
        repeats=2,
        trees=200,
        trials=30,
        learning_rate=0.035,
        rounds=1800,
        halving_rows=15_000,
        scored_rows=60_000,
        fitted_rows=500_000,
        landmarks=9000,
        steps=3000,
        thorough=True,
    ),
}

# untranslated: for the parameter reference
BALANCES = {
    "none": "Rows count as they come: best for probabilities. To catch more of a rare class, move the threshold.",
    "weights": "Each class gets the same total weight: when a model ignores a rare class.",
    "oversample": "Rows of rare classes are repeated: the same, for models that take no weights.",
    "undersample": "Rows of common classes are left out: the same, and faster on large tables.",
}
METHODS: dict[str, Mapping[str, Any]] = {
    "Models (`modeling.models`)": MODELS,
    "Balancing classes (`modeling.balance`)": BALANCES,
}
MOST_TRIALS = 500

if TYPE_CHECKING:
    Balance = str
else:
    Balance = Choice[Literal[tuple(BALANCES)]]


class Candidate(Section):
    """One candidate. A model's name alone will do: `models: [linear, forest]`."""

    model: str
    """A name listed under Models, or the import path of an estimator, such as `sklearn.linear_model.HuberRegressor`."""

    label: str | None = None
    """Its name in the report."""

    settings: dict[str, Typed] = Field(default={})
    """Arguments for the estimator, by their scikit-learn names."""

    space: dict[str, Typed] = Field(default={})
    """Arguments to search: for each, a list of values, or `{low: 0.01, high: 10, log: true}`."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given

    @field_validator("model")
    @classmethod
    def _known(cls, typed: str) -> str:
        name = _as_key(typed)
        for key, spec in MODELS.items():
            if name == key or (name == _as_key(spec.label) and not spec.regression_label):
                return key
        if not re.fullmatch(r"\w+(\.\w+)+", typed):
            raise ValueError(
                tr(
                    '"{typed}" is neither a model nor an import path.{advice}',
                    typed=typed,
                    advice=suggest(name, MODELS),
                )
            )
        return typed

    @model_validator(mode="after")
    def _searchable(self) -> Self:
        for key, values in self.space.items():
            if not ((isinstance(values, list) and values) or _is_range(values)):
                raise ValueError(
                    tr("space.{key} must be a list of values, or {{low: 0.01, high: 10, log: true}}.", key=key)
                )
        return self


def _as_key(name: str) -> str:
    return re.sub(r"[ -]", "_", name.strip().lower()).replace("c4.5", "c45")


def _is_range(given: Any) -> bool:
    if not isinstance(given, dict) or set(given) - {"log"} != {"low", "high"}:
        return False
    low, high = given["low"], given["high"]
    if not (isinstance(low, int | float) and isinstance(high, int | float)):
        return False
    return low < high and (low > 0 or not given.get("log"))


class Search(Section):
    """A search for each candidate's settings, inside every fold. A method alone will do: `search: random`."""

    method: Choice[Literal["grid", "random"]] = "random"
    """`grid` tries every combination, up to 500. `random` draws some, and pays when there are several settings."""

    trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)] | None = None
    """How many combinations `random` draws. Unless set: 6, 12 or 30, by `modeling.effort`."""

    @model_validator(mode="before")
    @classmethod
    def _method_alone(cls, given: Any) -> Any:
        return {"method": given} if isinstance(given, str) else given


class Modeling(Section):
    """Which models are tried, and how one is chosen."""

    effort: Choice[Literal["quick", "standard", "thorough"]] = "standard"
    """How many fits are spent: quick, standard or thorough."""

    tolerance: Share | None = None
    """The simplest candidate whose validation loss is within this share of the best is delivered. Unless set: one
    standard error of the paired difference, but at least 0.01 and at most 0.05; for clustering, 0.01."""

    metric: str | None = None
    """The score that chooses the model: one of ours, or any scikit-learn scorer. Unless set: log_loss for classes,
    poisson_deviance for counts, tweedie_deviance for amounts that are often zero, and rmse for other amounts."""

    allow_negative: bool = False
    """Whether a prediction may be negative although the target never is. Otherwise it is raised to 0."""

    models: Many[Candidate] = Field(default=[])
    """The candidates, in place of those in the modeling notebook."""

    search: Search | None = None

    balance: Balance = "none"
    """How classes are balanced inside each fold. Probabilities are calibrated afterwards."""

    self_training: bool = False
    """For classification: also learn from rows with a blank target, if validation shows that it helps."""
