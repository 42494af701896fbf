"""Where the clusters lie: their distances, and a map."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances

from stagebook.compute.rows import sample
from stagebook.display import theme
from stagebook.display.blocks import Result, table
from stagebook.display.figures import canvas, panel, titled_picture
from stagebook.display.words import percent
from stagebook.language import N_, NC_, tr, trc

MOST_POINTS = 3000
"""More would only overprint each other."""
MOST_FOR_COMPONENTS = 20_000
"""Rows that the map's axes are fitted on: a time budget."""
MOST_FRONT_POINTS = 1000
FRONT_TYPE_SIZE = 12
"""A phone shows the front page's figure at two thirds of its size."""
MARKERS = "o^sDvP*"
COLUMNS = [
    NC_("map", "Points"),
    NC_("map", "Mean to own centre"),
    NC_("map", "Mean to other centres"),
    NC_("map", "Largest to own centre"),
]
MAP = N_("The rows along their first two principal components, by cluster")


@dataclass(frozen=True, eq=False, repr=False)
class ClusterMap(Result):
    """`coordinates` are a sample's principal components, which hold `shares` of the variance."""

    distances: pd.DataFrame
    coordinates: np.ndarray
    clusters: np.ndarray
    shares: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        return self.distances

    def sentence(self) -> str:
        sizes, own, others, _ = self.distances.to_numpy().T
        return tr(
            "On average, a row lies {own:.2f} from its own cluster's centre and {others:.2f} from the others. "
            "The map shows {share} of the variance.",
            own=np.average(own, weights=sizes),
            others=np.average(others, weights=sizes),
            share=percent(round(self.shares.sum(), 6)),
        )

    def evidence(self) -> list[str]:
        shown = self.distances.rename(index=str, columns=lambda name: trc("map", name)).rename_axis(tr("Cluster"))
        return [table(shown, dict.fromkeys(shown.columns[1:], "{:.2f}".format), most=60)]

    def plot(self, ax: Any = None) -> Any:
        """The map. With a single dimension, a histogram."""
        ax = canvas(ax, tr(MAP), (5.0, 3.6))
        flat = self.coordinates.shape[1] == 1
        edges = np.histogram_bin_edges(self.coordinates[:, 0], 40)
        size = np.clip(6000 / len(self.coordinates), 5, 22)
        for cluster in np.unique(self.clusters):
            own = self.coordinates[self.clusters == cluster]
            lap, colour = divmod(cluster - 1, len(theme.PALETTE))
            if flat:
                ax.hist(own[:, 0], edges, color=theme.PALETTE[colour], alpha=0.7)
            else:
                ax.scatter(
                    *own.T, size, theme.PALETTE[colour], marker=MARKERS[lap % len(MARKERS)], alpha=0.6, linewidths=0
                )
            middle = own[np.linalg.norm(own - np.median(own, axis=0), axis=1).round(9).argmin()]
            ring = {"boxstyle": "circle", "facecolor": "white", "edgecolor": theme.PALETTE[colour], "alpha": 0.9}
            height = np.histogram(own[:, 0], edges)[0].max() / 2 if flat else middle[1]
            ax.text(middle[0], height, str(cluster), ha="center", va="center", weight="bold", bbox=ring)
        titles = [
            tr("principal component {number} ({share})", number=at, share=percent(round(share, 6)))
            for at, share in enumerate(self.shares, 1)
        ]
        ax.set(xlabel=titles[0], ylabel=tr("rows") if flat else titles[1])
        return ax

    def front_picture(self, *, natural: bool) -> dict[str, str]:
        """The same map, of fewer rows. A small cluster keeps all of its own, so that none is lost."""
        sizes = np.bincount(self.clusters)[self.clusters]
        drawn = np.union1d(sample(np.arange(len(sizes)), MOST_FRONT_POINTS), np.flatnonzero(sizes < 30))
        fewer = replace(self, coordinates=self.coordinates[drawn], clusters=self.clusters[drawn])
        ax = fewer.plot(panel(tr(MAP), (7.5, 3.4)))
        for text in (*ax.texts, ax.xaxis.label, ax.yaxis.label):
            text.set_fontsize(FRONT_TYPE_SIZE)
        ax.set(xticks=[], yticks=[])
        share = percent(round(self.shares.sum(), 6))
        note = tr("Near rows are alike. The map shows {share} of the variance.", share=share)
        ax.figure.supxlabel(note, fontsize=FRONT_TYPE_SIZE, color=theme.MUTED)
        title = tr("How do the clusters lie?") if natural else tr("How do the segments divide the rows?")
        return titled_picture(title, ax.figure)


def map_clusters(points: np.ndarray, clusters: pd.Series) -> ClusterMap:
    """A cluster's centre is the mean of its points."""
    labels = clusters.to_numpy()
    centres = pd.DataFrame(points, copy=False).groupby(labels).mean()
    lines = []
    for at, cluster in enumerate(centres.index):
        distances = pairwise_distances(points[labels == cluster], centres.to_numpy())
        own = distances[:, at]
        others = np.delete(distances, at, axis=1)
        lines.append((len(own), own.mean(), others.mean() if others.size else np.nan, own.max()))
    shown = sample(np.arange(len(points)), MOST_POINTS)
    pca = PCA(min(2, points.shape[1]), svd_solver="full").fit(sample(points, MOST_FOR_COMPONENTS))
    distances = pd.DataFrame(lines, centres.index.rename("cluster"), COLUMNS)
    return ClusterMap(distances, pca.transform(points[shown]), labels[shown], pca.explained_variance_ratio_)
