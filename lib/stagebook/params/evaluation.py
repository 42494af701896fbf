"""The `evaluation` section of the parameter file."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from stagebook.language import tr
from stagebook.params.cleaning import Share
from stagebook.params.section import Choice, Many, Section


class Costs(Section):
    """What each kind of mistake costs, in any unit. They set the threshold, unless `threshold` does."""

    false_positive: Annotated[float, Field(gt=0)]
    """The cost of flagging a row that is not positive."""

    false_negative: Annotated[float, Field(gt=0)]
    """The cost of missing a positive row."""


class Threshold(Section):
    """How the decision threshold is chosen. Give one key; a number or a metric alone will do: `threshold: f1`."""

    value: Annotated[Share, Field(gt=0, lt=1)] | None = None
    """A fixed probability."""

    metric: Choice[Literal["f1", "f_beta", "accuracy", "balanced_accuracy"]] | None = None
    """The threshold that is best for f1, f_beta, accuracy or balanced_accuracy."""

    precision: Annotated[Share, Field(gt=0)] | None = None
    """The lowest threshold that reaches this precision."""

    recall: Annotated[Share, Field(gt=0)] | None = None
    """The highest threshold that reaches this recall."""

    @model_validator(mode="before")
    @classmethod
    def _one_word(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return given
        return {"metric" if str(given)[:1].isalpha() else "value": given}

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(tr("Give exactly one of value, metric, precision and recall."))
        return self


class Evaluation(Section):
    """How the chosen model is judged, and how its probabilities become decisions."""

    positive: str | None = None
    """With two classes, the one that precision, recall and the threshold are about.

    Unless set, a yes or 1, or else the rarer.
    """

    costs: Costs | None = None
    threshold: Threshold | None = None

    beta: Annotated[float, Field(gt=0, le=100)] = 2.0
    """How many times as much recall counts as precision in F-beta."""

    by: Many[str] = Field(default=[])
    """Columns by whose values the test scores are broken down. They need not be features.

    With two classes, their groups are also compared in share flagged, false-positive rate and recall.
    """

    reference: Choice[Literal["commonest", "first"]] = "commonest"
    """The level against which the table of effects sets a category's others: the commonest, or the first by name."""

    incumbent: str | None = None
    """A column with the current rule's or a person's answer. It is scored as a second baseline, and is no feature."""
