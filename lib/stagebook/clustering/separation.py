"""Two views of how well clusters stand apart: the silhouette, and the valleys between them.

The silhouette rewards round clusters. Valley depth, a score of our own, does not mind their shape. It compares how
many links between neighbouring rows cross the border of two clusters with how many would cross a cut through the
middle of either.
"""

import numpy as np
from sklearn.metrics import pairwise_distances

from stagebook.estimators.clusterers.space import Views
from stagebook.estimators.clusterers.spectral import links_per_row
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import Score, resampled, with_replicates

NEIGHBOURS = 15
"""A judgement: fewer make the counts of links noisy, and more reach across narrow valleys."""
NO_VALLEY = -0.5
"""The lowest depth, for a border that runs through denser ground than the clusters' own middles."""
REPLICATES = 200
"""Of the valley depth's bootstrap: a time budget."""
ROWS_PER_CLUSTER = 5
"""A judgement: with fewer on average, there is no telling a valley from chance."""
FEWEST_FOR_INTERVAL = 30
"""A judgement: on fewer rows, too few links cross a border for a bootstrap to show how the depth varies."""


class Neighbourhood:
    """The distances from some rows to the `known` rows, or else to each other, and each row's nearest."""

    def __init__(self, rows: Views, known: Views | None = None) -> None:
        self.own = known is None
        known = rows if known is None else known
        self.points = rows.smooth
        self.known = known.smooth
        self.distances = pairwise_distances(rows.points, known.points).round(6)
        untied = pairwise_distances(self.points, self.known).round(6)
        untied += 1e-7 * np.random.default_rng(0).random(len(self.known))
        if self.own:
            np.fill_diagonal(untied, np.inf)
        links = links_per_row(NEIGHBOURS, len(self.known))
        self.nearest = np.argpartition(untied, links - 1, axis=1)[:, :links]


class Separation:
    """How well the `labels` of a neighbourhood's points, and those of its known points, part them."""

    def __init__(self, around: Neighbourhood, labels: np.ndarray, known_labels: np.ndarray | None = None) -> None:
        theirs = labels if known_labels is None else known_labels
        clusters = np.unique(theirs)
        self.members = (labels[:, None] == clusters).astype(float)
        known = theirs[:, None] == clusters
        self.silhouettes = _silhouettes(around, self.members > 0, known)
        self.crossing = known[around.nearest].sum(axis=1) * (1 - self.members)
        self.halving = _links_across_middles(around, self.members > 0, known)

    @property
    def silhouette(self) -> float:
        return float(self.silhouettes.mean())

    def valley(self, weights: np.ndarray | None = None) -> float:
        """The depth of each cluster's shallowest valley, averaged over the clusters."""
        members = self.members.T if weights is None else self.members.T * weights
        present = members.any(axis=1)
        if present.sum() < 2:
            return NO_VALLEY
        crossing, halving = ((members @ links)[np.ix_(present, present)] for links in (self.crossing, self.halving))
        crossing = crossing + crossing.T
        fullness = np.where(crossing > 0, (crossing + 1) / (np.minimum(halving, halving.T) + 1), 0)
        return float(np.maximum(1 - fullness.max(axis=1), NO_VALLEY).mean())

    def scores(self, units: np.ndarray) -> dict[str, Score]:
        """With intervals over independent `units`. A depth below 0 is given as 0: neither is a valley."""
        estimate = mean(self.silhouettes, np.ones(len(units)))
        silhouette = resampled(estimate.value, estimate.influence, units).mapped(lambda value: min(max(value, -1), 1))
        if len(units) < ROWS_PER_CLUSTER * self.members.shape[1]:
            return {"silhouette": silhouette, "valley": Score(np.nan)}
        if len(units) < FEWEST_FOR_INTERVAL:
            return {"silhouette": silhouette, "valley": Score(max(self.valley(), 0.0))}
        count = units.max() + 1
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), REPLICATES)
        valley = with_replicates(self.valley(), np.array([self.valley(draw[units]) for draw in draws]))
        return {"silhouette": silhouette, "valley": valley.mapped(lambda depth: max(depth, 0.0))}


def _silhouettes(around: Neighbourhood, members: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A point that has no other in its cluster, or no other cluster, gets 0."""
    others = known.sum(axis=0) - members * around.own
    means = around.distances @ known.astype(float) / np.maximum(others, 1)
    own = (means * members).sum(axis=1)
    next_best = np.where(members, np.inf, means).min(axis=1)
    defined = (others * members).any(axis=1) & np.isfinite(next_best) & (np.maximum(own, next_best) > 0)
    return np.divide(next_best - own, np.maximum(own, next_best), out=np.zeros(len(own)), where=defined)


def _links_across_middles(around: Neighbourhood, members: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each point and other cluster: its links that cross the middle of its own cluster, as seen from there."""
    centres = known.T @ around.known / known.sum(axis=0)[:, None]
    found = np.zeros(members.shape)
    for cluster, centre in enumerate(centres):
        rows = members[:, cluster]
        towards = (centres - centre).T
        along = (around.points[rows] @ towards).round(9)
        theirs = (around.known @ towards).round(9)
        middle = np.median(theirs[known[:, cluster]], axis=0)
        nearest = around.nearest[rows]
        across = (theirs > middle)[nearest] != (along > middle)[:, None]
        found[rows] = (across & known[nearest, cluster][..., None]).sum(axis=1)
    return found
