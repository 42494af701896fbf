"""The `clustering` section of the parameter file."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from stagebook.params.section import Choice, Section

MOST_CLUSTERS = 50
"""A judgement: each number costs a fit per method, resample and cloud, and more would not fit on a page."""

# untranslated: only the manual shows these
CLUSTERING_METHODS = {
    "k_means": "Round groups of similar spread. The easiest to explain, and the usual way to cut one cloud.",
    "gaussian_mixture": "Groups that are stretched, tilted, or of unlike spread.",
    "tied_mixture": "Groups that are all stretched the same way, as when overall size varies within each.",
    "ward": "Compact groups of unlike sizes, built up by merging the nearest rows.",
    "density": "Groups of any shape, such as bands and rings, with thin ground between them.",
    "spectral": "Groups in many columns, whose rows chain from neighbour to neighbour.",
}

if TYPE_CHECKING:
    ClusteringMethod = str
else:
    ClusteringMethod = Choice[Literal[tuple(CLUSTERING_METHODS)]]


class Clustering(Section):
    """How rows are grouped, for `task: clustering`."""

    method: ClusteringMethod | None = None
    """The only method to try. Unless set, all compete."""

    clusters: Annotated[int, Field(ge=2, le=MOST_CLUSTERS)] | None = None
    """How many clusters to deliver. Unless set, the number is chosen by separation and stability."""

    max_clusters: Annotated[int, Field(ge=2, le=MOST_CLUSTERS)] = 10
    """The largest number of clusters to try."""

    set_aside_wild_rows: bool = True
    """Find the clusters without the few rows that have a value far beyond all others. They still get a cluster."""
