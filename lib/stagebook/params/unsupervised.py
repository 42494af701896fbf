"""The `clustering` and `anomaly` sections of the parameter file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stagebook.params.cleaning import Share
from stagebook.params.section import Choice, Section

DEFAULT_RATE = 0.01
MOST_CLUSTERS = 50

CLUSTERING_METHODS = {
    "k_means": "Round groups of similar spread. The easiest to explain, and the usual way to cut one cloud.",
    "gaussian_mixture": "Groups that are stretched, tilted, or of unlike spread.",
    "tied_mixture": "Groups that are all stretched the same way, as when overall size varies within each.",
    "ward": "Compact groups of unlike sizes, built up by merging the nearest rows.",
    "density": "Groups of any shape, such as bands and rings, with thin ground between them.",
    "spectral": "Groups in many columns, whose rows chain from neighbour to neighbour.",
}
ANOMALY_METHODS = {
    "combination": "All six together. Use it unless you know what kind of anomaly to expect.",
    "isolation_forest": "Rows that are extreme in several columns at once.",
    "nearest_neighbours": "Rows far from any others, also between groups or off a curve.",
    "wider_neighbourhood": "Rows far from the bulk, even if a few others share their oddness.",
    "robust_covariance": "Rows that break the straight-line relations between columns.",
    "pca_reconstruction": "Rows that do not fit the few main patterns of many related columns.",
    "largest_value": "Rows with one value that is wild, or that does not fit the others, among any number.",
}
METHODS: dict[str, dict[str, str]] = {
    "Finding clusters (`clustering.method`)": CLUSTERING_METHODS,
    "Finding anomalies (`anomaly.method`)": ANOMALY_METHODS,
}


class Clustering(Section):
    """How rows are grouped, for `task: clustering`."""

    method: Choice[Literal["k_means", "gaussian_mixture", "tied_mixture", "ward", "density", "spectral"]] | None = None
    """The only method to try. Unless set, all compete."""

    clusters: Annotated[int, Field(ge=2, le=MOST_CLUSTERS)] | None = None
    """How many clusters to deliver. Unless set, the number is chosen by separation and stability."""

    max_clusters: Annotated[int, Field(ge=2, le=MOST_CLUSTERS)] = 10
    """The largest number of clusters to try."""


class Anomaly(Section):
    """How rows are scored and how many are flagged, for `task: anomaly`."""

    method: Choice[
        Literal[
            "combination",
            "isolation_forest",
            "nearest_neighbours",
            "wider_neighbourhood",
            "robust_covariance",
            "pca_reconstruction",
            "largest_value",
        ]
    ] = "combination"
    """One detector, or the combination of all."""

    rate: Annotated[Share, Field(gt=0, le=0.5)] | None = None
    """The share of the table's rows to flag. Unless this or `budget` is set, 0.01."""

    budget: Annotated[int, Field(ge=1)] | None = None
    """How many of the table's rows you can review. That many are flagged."""

    @model_validator(mode="after")
    def _one_cut(self) -> Self:
        if self.rate and self.budget:
            raise ValueError("rate and budget each say how many rows to flag. Keep one.")
        return self
