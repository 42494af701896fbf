"""Every method at every number of clusters, on the rows and on clouds that have no clusters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.clustering.separation import Neighbourhood, Separation
from stagebook.clustering.settings import Clustering
from stagebook.clustering.stability import stability
from stagebook.compute.fitting import seeded
from stagebook.compute.parallel import parallel_map
from stagebook.errors import InputError
from stagebook.estimators.clusterers.cloud import one_cloud
from stagebook.estimators.clusterers.clusterer import Clusterer, count_setting, with_count, with_more_starts
from stagebook.estimators.clusterers.space import Space
from stagebook.features.blocks import sample
from stagebook.params.modeling import Effort
from stagebook.scoring.intervals import Score

STABLE, LEAST_VALLEY = 0.7, 0.15
SMALLEST_SHARE, FEWEST_ROWS = 0.01, 3
ROWS_PER_CLUSTER = 5


@dataclass(frozen=True, eq=False)
class Option:
    """One method at one number of clusters. The `cloud_` figures are the same fit's on each simulated cloud.

    `round_silhouette` is the best mean silhouette that any method reached on the clouds with as many clusters.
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
    round_silhouette: float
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
        return self.separation.silhouette - self.round_silhouette

    @property
    def natural(self) -> bool:
        """Stable, parted by valleys, and clearly beyond the clouds in either its silhouette or its valleys."""
        valley = self.separation.valley()
        chance = max(3 * self.cloud_silhouettes.std(ddof=1), 0.6 / math.sqrt(len(self.labels)), 0.03)
        deeper = (
            valley >= 0.5
            and valley - self.cloud_valley >= 0.6
            and self.distinct >= max(25 * self.clusters, len(self.labels) / 3)
        )
        return bool(self.stability.value >= STABLE and valley >= LEAST_VALLEY and (self.gain >= chance or deeper))

    @property
    def merit(self) -> float:
        """Separation, times stability squared, times the entropy of the sizes: how much a row's cluster tells."""
        apart = max(0.0, self.separation.valley() + 2 * self.gain)
        return apart * max(self.stability.value, 0) ** 2 * float(stats.entropy(np.bincount(self.labels)))


def resamples_for(effort: Effort) -> int:
    return effort.folds * effort.repeats + 1


def rows_for(effort: Effort) -> int:
    return 500 + 200 * effort.folds * min(effort.repeats, 2)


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
    encoded, resamples = space.encode(sample(X, rows_for(effort), seed)), resamples_for(effort)
    points = (real := space.views(encoded)).points
    clouds = [space.views(one_cloud(encoded, space.blocks, seed + draw)) for draw in range(resamples)]
    distinct = len(np.unique(points.round(9), axis=0))
    entries = _entries(candidates, _counts(len(points), distinct, settings), seed)
    calls = [(method, points, [cloud.points for cloud in clouds]) for _, method in entries]
    fits = parallel_map(_fit, calls, jobs=jobs, cells=points.size * resamples)
    made = [(entry, fit) for entry, fit in zip(entries, fits, strict=True) if fit]
    on_clouds = np.empty((len(made), resamples, 3))
    for draw, cloud in enumerate(clouds):
        around = Neighbourhood(cloud)
        for at, (_, (_, _, labels)) in enumerate(made):
            apart = Separation(around, labels[draw])
            on_clouds[at, draw] = apart.silhouette, apart.valley(), _scatter(cloud.points, labels[draw])
    around, counts = Neighbourhood(real), np.array([fit[0].max() for _, fit in made])
    options = []
    for ((name, method), (labels, steady, _)), drawn in zip(made, on_clouds, strict=True):
        roundest = float(on_clouds[counts == labels.max(), :, 0].mean(axis=1).max())
        found = (labels, Separation(around, labels), steady, _scatter(points, labels))
        by_chance = (drawn[:, 2].mean(), drawn[:, 0], drawn[:, 1].mean(), roundest)
        options.append(Option(name, method, *found, *by_chance, distinct))
    return options


def _fit(method: Any, points: np.ndarray, clouds: list[np.ndarray]) -> tuple[np.ndarray, Score, list] | None:
    """The points' labels, their stability and each cloud's labels. None if the method misses its number."""
    labels = Clusterer(with_more_starts(method)).fit(points).predict(points)
    setting = count_setting(method)
    if not labels.any() or (setting and labels.max() + 1 != method.get_params()[setting]):
        return None
    steady = stability(method, points, points, labels, len(clouds))
    return labels, steady, [Clusterer(method).fit(cloud).predict(cloud) for cloud in clouds]


def _counts(rows: int, distinct: int, settings: Clustering) -> list[int]:
    if (asked := settings.clusters or 2) > (most := min(distinct, rows // 2)):
        raise InputError(
            f"{asked} clusters take {2 * asked} training rows, {asked} of them different, but there are "
            f"{rows:,}, with {distinct:,} different. "
            + (f"Set clustering.clusters to at most {most}." if most > 1 else "Add rows or columns.")
        )
    return sorted({2, asked, *range(2, min(settings.max_clusters, distinct, rows // ROWS_PER_CLUSTER) + 1)})


def _entries(candidates: Mapping[str, Any], counts: list[int], seed: int) -> list[tuple[str, Any]]:
    if not candidates:
        raise InputError("candidates is empty. Give it at least one clustering method.")
    for name, method in candidates.items():
        if not hasattr(method, "fit_predict"):
            raise InputError(f'The candidate "{name}" has no fit_predict method, so it is no clustering method.')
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
