"""The `anomaly` section of the parameter file."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from stagebook.language import tr
from stagebook.params.cleaning import Share
from stagebook.params.section import Choice, Section

DEFAULT_RATE = 0.01
"""A judgement: more flags find more anomalies, and take longer to review."""
# untranslated: only the manual shows these
ANOMALY_METHODS = {
    "combination": "All six together. Use it unless you know what kind of anomaly to expect.",
    "isolation_forest": "Rows that are extreme in several columns at once.",
    "nearest_neighbours": "Rows far from any others, also between groups or off a curve.",
    "wider_neighbourhood": "Rows far from the bulk, even if a few others share their oddness.",
    "robust_covariance": "Rows that break the straight-line relations between columns.",
    "pca_reconstruction": "Rows that do not fit the few main patterns of many related columns.",
    "largest_value": "Rows with one value that is wild, or that does not fit the others, among any number.",
}

if TYPE_CHECKING:
    AnomalyMethod = str
else:
    AnomalyMethod = Choice[Literal[tuple(ANOMALY_METHODS)]]


class Anomaly(Section):
    """How rows are scored and how many are flagged, for `task: anomaly`."""

    method: AnomalyMethod = "combination"
    """One detector, or the combination of all."""

    rate: Annotated[Share, Field(gt=0, le=0.5)] | None = None
    """The share of the table's rows to flag. Unless this or `budget` is set, 0.01."""

    budget: Annotated[int, Field(ge=1)] | None = None
    """How many of the table's rows you can review. That many are flagged."""

    @model_validator(mode="after")
    def _one_cut(self) -> Self:
        if self.rate and self.budget:
            raise ValueError(tr("rate and budget each say how many rows to flag. Keep one."))
        return self
