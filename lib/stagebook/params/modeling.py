"""The `modeling` section of the parameter file, and the models that it can name."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from stagebook.errors import suggest
from stagebook.params.cleaning import Share
from stagebook.params.document import Typed
from stagebook.params.section import Choice, Many, Section


class Effort(NamedTuple):
    """What a level of effort buys. It is counted in fits, so that results do not depend on the machine."""

    folds: int
    repeats: int
    trees: int
    trials: int
    learning_rate: float = 0.085
    rounds: int = 540
    heat_rows: int = 5000
    """On a table over twice this size, candidates first race on a sample of it."""
    scored_rows: int = 12_000
    """Folds are added until this many rows are scored."""
    fitted_rows: int = 120_000
    """The most rows that a fold is fitted on."""


EFFORTS = {
    "quick": Effort(3, 1, 40, 6, 0.2, 150, 3000, 6000, 50_000),
    "standard": Effort(5, 1, 60, 12),
    "thorough": Effort(5, 2, 200, 30, 0.03, 2400, 15_000, 60_000, 500_000),
}

MODELS = {
    "linear": "Logistic or ridge regression, with an L2 penalty: the first model to try, and the easiest to explain.",
    "lasso": "The same with an L1 penalty, which sets weak effects to zero: when few of many columns matter.",
    "elastic_net": "Both penalties: when the columns that matter come in correlated bunches.",
    "additive": "A spline for each number, added up: when effects bend but do not interact.",
    "perceptron": "Classes only. A line learned from its mistakes: for classes that a line separates.",
    "lda": "Classes only. Linear discriminant analysis: for few rows and bell-shaped classes.",
    "naive_bayes": "Classes only. Treats the features as independent: for very few rows, or text.",
    "knn": "The nearest rows vote: for few columns, where similar rows have similar targets.",
    "svm": "A support vector machine with a radial kernel: for smooth shapes, up to about 20,000 rows.",
    "kernel": "A linear model on an approximate radial kernel: smooth shapes at any number of rows.",
    "cart": "One binary tree, pruned by cost-complexity: when the model must be a set of rules.",
    "id3": "Classes only. One multiway tree by information gain: for categories with few levels.",
    "c45": "Classes only. One pruned multiway tree by gain ratio, which is not lured by many levels.",
    "forest": "A random forest: robust, with little to tune.",
    "extra_trees": "A forest with random cuts: smoother, and often better on noisy numbers.",
    "boosting": "Gradient boosting, stopped early: for many rows, or sharp thresholds.",
    "symmetric": "Boosting of symmetric trees, by CatBoost: smoother than ordinary boosting.",
    "guided": "The same, with an additive model's score as a feature: usually the most accurate single model.",
    "mlp": "A multilayer perceptron: for many rows with smooth interactions.",
}
BALANCES = {
    "none": "Rows count as they come: best for probabilities. To catch more of a rare class, move the threshold.",
    "weights": "Each class gets the same total weight: when a model ignores a rare class.",
    "oversample": "Rows of rare classes are repeated: the same, for models that take no weights.",
    "undersample": "Rows of common classes are left out: the same, and faster on large tables.",
}
METHODS = {"Models (`modeling.models`)": MODELS, "Balancing classes (`modeling.balance`)": BALANCES}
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
        if (name := re.sub(r"[ -]", "_", typed.strip().lower()).replace("c4.5", "c45")) in MODELS:
            return name
        if not re.fullmatch(r"\w+(\.\w+)+", typed):
            raise ValueError(f'"{typed}" is neither a model nor an import path.{suggest(name, MODELS)}')
        return typed

    @model_validator(mode="after")
    def _searchable(self) -> Self:
        for key, values in self.space.items():
            if not ((isinstance(values, list) and values) or _is_range(values)):
                raise ValueError(f"space.{key} must be a list of values, or {{low: 0.01, high: 10, log: true}}.")
        return self


def _is_range(given: Any) -> bool:
    if not isinstance(given, dict) or set(given) - {"log"} != {"low", "high"}:
        return False
    ends = given["low"], given["high"]
    return (
        all(isinstance(end, int | float) for end in ends)
        and ends[0] < ends[1]
        and (ends[0] > 0 or not given.get("log"))
    )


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

    tolerance: Share = 0.01
    """The simplest candidate whose validation loss is within this share of the best is delivered."""

    metric: str | None = None
    """The score that chooses the model: one of ours, or any scikit-learn scorer. Unless set: log_loss or rmse."""

    models: Many[Candidate] = Field(default=[])
    """The candidates, in place of those in the modeling notebook."""

    search: Search | None = None

    balance: Balance = "none"
    """How classes are balanced inside each fold. Probabilities are calibrated afterwards."""

    self_training: bool = False
    """For classes: also learn from rows with a blank target, if validation shows that it helps."""
