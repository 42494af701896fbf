"""Every method at every number of clusters, on the rows and on clouds that have no clusters.

The limits for a natural option are our own judgements. Lower ones find fainter groups, and take more single clouds
for clusters. tests/clustering/test_choice.py simulates both, and benchmarks/unsupervised.py scores the outcome.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import config_context

from stagebook.clustering.agreement import cluster_stability
from stagebook.clustering.separation import ROWS_PER_CLUSTER, Neighbourhood, Separation
from stagebook.clustering.settings import Clustering
from stagebook.compute.fitting import seeded
from stagebook.compute.parallel import parallel_map
from stagebook.compute.rows import sample
from stagebook.errors import InputError
from stagebook.estimators.clusterers.cloud import one_cloud
from stagebook.estimators.clusterers.clusterer import Clusterer, count_setting, with_count, with_more_starts
from stagebook.estimators.clusterers.space import Space, Views
from stagebook.language import sentences, tr
from stagebook.params.modeling import Effort
from stagebook.scoring.intervals import Score

STABLE = 0.7
"""The least stability of a natural option."""
LEAST_VALLEY = 0.15
"""Its least valley depth."""
CLOUD_DEVIATIONS = 3
"""Its silhouette beats the clouds' by this many of their standard deviations."""
CHANCE_GAIN = 0.6
"""And by this over the root of the rows, since a few clouds give a poor deviation."""
LEAST_GAIN = 0.03
"""And by this, however many rows there are."""
DEEP_VALLEY = 0.5
"""Failing that, its valleys are this deep."""
VALLEY_LEAD = 0.6
"""And this much deeper than the clouds'."""
DISTINCT_PER_CLUSTER = 25
"""And it has this many different rows per cluster, since repeated rows make false valleys."""
MOST_REPEATS = 3
"""And its rows occur at most this often on average."""
SMALLEST_SHARE = 0.01
"""A cluster with fewer of the rows is a sliver, which anomaly detection serves better."""
FEWEST_ROWS = 3
"""So is one with fewer rows than this."""
BASE_ROWS = 500
"""In the search's sample, whatever the effort. It is a time budget, as the work is quadratic in the rows."""
ROWS_PER_FOLD = 200
"""Added to that sample for each fold of the effort, over at most two repeats."""


@dataclass(frozen=True, eq=False)
class Option:
    """One method at one number of clusters. The `cloud_` figures are the same fit's on each simulated cloud.

    `best_cloud_silhouette` is the best mean silhouette that any method reached on the clouds with as many clusters.
    """

    name: str
    method: Any
    labels: np.ndarray
    separation: Separation
    stability: Score
    scatter: float
    cloud_scatter: float
    cloud_silhouettes: np.ndarray
    cloud_valley: float
    best_cloud_silhouette: float
    distinct: int
    """How many of the rows differ. Few make a lattice, whose valleys may be nothing but its steps."""

    @property
    def clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def has_sliver(self) -> bool:
        return bool(np.bincount(self.labels).min() < max(FEWEST_ROWS, SMALLEST_SHARE * len(self.labels)))

    @property
    def gain(self) -> float:
        """The silhouette beyond what one cloud gives."""
        return self.separation.silhouette - self.best_cloud_silhouette

    @property
    def tighter(self) -> bool:
        """Whether the silhouette is clearly beyond the clouds'."""
        deviation = self.cloud_silhouettes.std(ddof=1)
        return bool(
            self.gain >= max(CLOUD_DEVIATIONS * deviation, CHANCE_GAIN / math.sqrt(len(self.labels)), LEAST_GAIN)
        )

    @property
    def natural(self) -> bool:
        """Stable, parted by valleys, and clearly beyond the clouds in either its silhouette or its valleys."""
        valley = self.separation.valley()
        if not (self.stability.value >= STABLE and valley >= LEAST_VALLEY):
            return False
        deeper = valley >= DEEP_VALLEY and valley - self.cloud_valley >= VALLEY_LEAD
        varied = self.distinct >= max(DISTINCT_PER_CLUSTER * self.clusters, len(self.labels) / MOST_REPEATS)
        return bool(self.tighter or (deeper and varied))

    @property
    def merit(self) -> float:
        """A score of our own: separation, times stability squared, times the entropy of the clusters' sizes."""
        apart = max(0.0, self.separation.valley() + 2 * self.gain)
        return apart * max(self.stability.value, 0) ** 2 * float(stats.entropy(np.bincount(self.labels)))


class _Fit(NamedTuple):
    """One candidate at one number of clusters, on the rows and on each cloud."""

    name: str
    method: Any
    labels: np.ndarray
    stability: Score
    cloud_labels: list[np.ndarray]


def resamples_for(effort: Effort) -> int:
    return effort.folds * effort.repeats + 1


def rows_for(effort: Effort) -> int:
    return BASE_ROWS + ROWS_PER_FOLD * effort.folds * min(effort.repeats, 2)


def try_options(
    candidates: Mapping[str, Any],
    space: Space,
    X: pd.DataFrame,
    settings: Clustering,
    effort: Effort,
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> list[Option]:
    """`space` is fitted. A sample stands in for a large table, so the time does not grow with the rows."""
    encoded = space.encode(sample(X, rows_for(effort), seed))
    resamples = resamples_for(effort)
    real = space.views(encoded)
    clouds = [space.views(one_cloud(encoded, space.blocks, seed + draw)) for draw in range(resamples)]
    distinct = len(np.unique(real.points.round(9), axis=0))
    entries = _entries(candidates, _counts(len(real.points), distinct, settings), seed)
    cloud_points = [cloud.points for cloud in clouds]
    calls = [(name, method, real.points, cloud_points) for name, method in entries]
    fits = [fit for fit in parallel_map(_fit, calls, jobs=jobs, cells=real.points.size * resamples) if fit]

    cuts = [(cloud, [fit.cloud_labels[draw] for fit in fits]) for draw, cloud in enumerate(clouds)]
    silhouettes, valleys, scatters = np.stack(parallel_map(_cloud_scores, cuts, jobs=jobs), axis=-1)

    around = Neighbourhood(real)
    counts = np.array([fit.labels.max() for fit in fits])
    return [
        Option(
            name=fit.name,
            method=fit.method,
            labels=fit.labels,
            separation=Separation(around, fit.labels),
            stability=fit.stability,
            scatter=_scatter(real.points, fit.labels),
            cloud_scatter=scatters[at].mean(),
            cloud_silhouettes=silhouettes[at],
            cloud_valley=valleys[at].mean(),
            best_cloud_silhouette=float(silhouettes[counts == counts[at]].mean(axis=1).max()),
            distinct=distinct,
        )
        for at, fit in enumerate(fits)
    ]


def _fit(name: str, method: Any, points: np.ndarray, clouds: list[np.ndarray]) -> _Fit | None:
    """None if the method makes one cluster, or another number than it was asked for."""
    try:
        labels = Clusterer(with_more_starts(method)).fit(points).predict(points)
    except (TypeError, ValueError) as error:
        raise InputError(
            tr('The candidate "{label}" failed. Mend or remove it. {error}', label=name, error=error)
        ) from error
    setting = count_setting(method)
    if not labels.any() or (setting and labels.max() + 1 != method.get_params()[setting]):
        return None
    with config_context(assume_finite=True, skip_parameter_validation=True):  # the first fit has checked both
        stability = cluster_stability(method, points, points, labels, len(clouds))
        cloud_labels = [Clusterer(method).fit(cloud).predict(cloud) for cloud in clouds]
    return _Fit(name, method, labels, stability, cloud_labels)


def _cloud_scores(cloud: Views, cuts: list[np.ndarray]) -> np.ndarray:
    """The silhouettes, the valley depths and the scatters of these labellings of one cloud."""
    around, scores = Neighbourhood(cloud), np.empty((3, len(cuts)))
    for at, labels in enumerate(cuts):
        separation = Separation(around, labels)
        scores[:, at] = separation.silhouette, separation.valley(), _scatter(cloud.points, labels)
    return scores


def _counts(rows: int, distinct: int, settings: Clustering) -> list[int]:
    """The numbers of clusters to try."""
    asked = settings.clusters or 2
    most = min(distinct, rows // 2)
    if asked > most:
        problem = tr(
            "{asked} clusters take {needed} training rows, {asked} of them different, but there are {rows:,}, "
            "with {distinct:,} different.",
            asked=asked,
            needed=2 * asked,
            rows=rows,
            distinct=distinct,
        )
        advice = tr("Set clustering.clusters to at most {most}.", most=most) if most > 1 else tr("Add rows or columns.")
        raise InputError(sentences(problem, advice))
    highest = min(settings.max_clusters, distinct, rows // ROWS_PER_CLUSTER)
    return sorted({2, asked, *range(2, highest + 1)})


def _entries(candidates: Mapping[str, Any], counts: list[int], seed: int) -> list[tuple[str, Any]]:
    if not candidates:
        raise InputError(tr("candidates is empty. Give it at least one clustering method."))
    for name, method in candidates.items():
        if not hasattr(method, "fit_predict"):
            raise InputError(
                tr(
                    'The candidate "{name}" has no fit_predict method, so it is no clustering method. A class of your '
                    "own gets one from ClusterMixin, if its fit sets labels_.",
                    name=name,
                )
            )
    return [
        (name, seeded(with_count(method, clusters), seed))
        for name, method in candidates.items()
        for clusters in (counts if count_setting(method) else counts[:1])
    ]


def _scatter(points: np.ndarray, labels: np.ndarray) -> float:
    """The share of the variance that is left within the clusters."""
    frame = pd.DataFrame(points)
    within = ((frame - frame.groupby(labels).transform("mean")) ** 2).to_numpy().sum()
    return float(within / (points.var(axis=0).sum() * len(points) or 1))
