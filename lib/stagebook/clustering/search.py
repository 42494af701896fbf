"""Every method at every number of clusters, on the rows and on clouds that have no clusters.

The limits for a natural option are our own judgements. Lower ones find fainter groups, and take more single clouds
for clusters. tests/clustering/test_choice.py simulates both, and benchmarks/unsupervised.py scores the outcome.
"""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager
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
from stagebook.estimators.clusterers.clusterer import Clusterer, count_setting, has_starts, with_count, with_more_starts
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
ROUGH_RESAMPLES = 2
"""For an option that cannot be natural, whose stability only weighs its vote. It is the fewest with an interval."""


@dataclass(frozen=True, eq=False)
class Option:
    """One method at one number of clusters. The `cloud_` figures are the same fit's on each simulated cloud.

    `best_cloud_silhouette` is the best mean silhouette that any method reached on the clouds with as many clusters.
    Where no option with as many can be natural, only the earliest is fitted on the clouds, and stands in for the rest.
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
        if not _may_be_natural(self.stability, valley):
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
    """One candidate at one number of clusters, on the rows."""

    name: str
    method: Any
    labels: np.ndarray
    stability: Score

    @property
    def clusters(self) -> int:
        return int(self.labels.max()) + 1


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
    around, cells = Neighbourhood(real), real.points.size * resamples

    glances = parallel_map(_labels, [(*entry, real.points) for entry in entries], jobs=jobs, cells=cells)
    found = [(name, labels) for (name, _), labels in zip(entries, glances, strict=True) if labels is not None]
    depths = [(labels.max() + 1, Separation(around, labels).valley()) for _, labels in found]
    thorough = _worth_a_close_look(entries, (found or entries)[0][0], depths, settings.clusters)
    # Votes go by a high power of the stability, so luck in a few resamples could outvote a plainly parted grouping.
    fewest = resamples if any(depth >= DEEP_VALLEY for _, depth in depths) else ROUGH_RESAMPLES
    calls = [
        (*entry, real.points, labels, close, resamples if close else fewest)
        for entry, labels, close in zip(entries, glances, thorough, strict=True)
    ]
    fits = [fit for fit in parallel_map(_fit, calls, jobs=jobs, cells=cells) if fit]
    if not fits:
        return []
    separations = [Separation(around, fit.labels) for fit in fits]

    on_clouds, own = np.unique(_stand_ins(fits, separations, settings.clusters), return_inverse=True)
    cuts = [(cloud, [fits[at].method for at in on_clouds]) for cloud in clouds]
    scores = np.stack(parallel_map(_cloud_scores, cuts, jobs=jobs, cells=cells), axis=-1)
    silhouettes, valleys, scatters = scores[:, own]

    counts = np.array([fit.clusters for fit in fits])
    return [
        Option(
            name=fit.name,
            method=fit.method,
            labels=fit.labels,
            separation=separations[at],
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


def _may_be_natural(stability: Score, valley: float) -> bool:
    """The conditions that need no cloud."""
    return bool(stability.value >= STABLE and valley >= LEAST_VALLEY)


def _worth_a_close_look(
    entries: list[tuple[str, Any]], first: str, depths: list[tuple[int, float]], asked: int | None
) -> list[bool]:
    """The entries that may be chosen: the first method's, and all at a number that is asked or has shown a valley."""
    parted = {clusters for clusters, depth in depths if depth >= LEAST_VALLEY}
    return [name == first or _count(method) in {None, asked, *parted} for name, method in entries]


def _stand_ins(fits: list[_Fit], separations: list[Separation], asked: int | None) -> list[int]:
    """For each fit, the one that is repeated on the clouds: itself, wherever the clouds can decide something."""
    pairs = zip(fits, separations, strict=True)
    contested = {asked, *(fit.clusters for fit, apart in pairs if _may_be_natural(fit.stability, apart.valley()))}
    counts = [fit.clusters for fit in fits]
    return [at if count in contested else counts.index(count) for at, count in enumerate(counts)]


def _count(method: Any) -> int | None:
    setting = count_setting(method)
    return method.get_params()[setting] if setting else None


def _labels(name: str, method: Any, points: np.ndarray) -> np.ndarray | None:
    """None if the method makes one cluster, or another number than it was asked for."""
    try:
        labels = Clusterer(method).fit_predict(points)
    except (TypeError, ValueError) as error:
        raise InputError(
            tr('The candidate "{label}" failed. Mend or remove it. {error}', label=name, error=error)
        ) from error
    return labels if labels.any() and _count(method) in (None, labels.max() + 1) else None


def _fit(
    name: str, method: Any, points: np.ndarray, labels: np.ndarray | None, more_starts: bool, resamples: int
) -> _Fit | None:
    """`labels` are those of the method as it was given."""
    with _already_checked():
        if more_starts and has_starts(method):
            labels = _labels(name, with_more_starts(method), points)
        if labels is None:
            return None
        return _Fit(name, method, labels, cluster_stability(method, points, points, labels, resamples))


def _cloud_scores(cloud: Views, methods: list[Any]) -> np.ndarray:
    """The silhouettes, the valley depths and the scatters of these methods' cuts of one cloud."""
    around, scores = Neighbourhood(cloud), np.empty((3, len(methods)))
    for at, method in enumerate(methods):
        with _already_checked():
            labels = Clusterer(method).fit_predict(cloud.points)
        separation = Separation(around, labels)
        scores[:, at] = separation.silhouette, separation.valley(), _scatter(cloud.points, labels)
    return scores


def _already_checked() -> AbstractContextManager[None]:
    """A method's first fit has checked its settings and the points."""
    return config_context(assume_finite=True, skip_parameter_validation=True)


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
