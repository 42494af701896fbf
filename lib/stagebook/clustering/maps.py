"""Where the clusters lie: their distances, and a map."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances

from stagebook.compute.rows import sample
from stagebook.display import theme
from stagebook.display.blocks import Result, table
from stagebook.display.figures import canvas
from stagebook.display.words import percent

MOST_POINTS = 3000
"""More would only overprint each other."""
MOST_FOR_COMPONENTS = 20_000
"""Rows that the map's axes are fitted on: a time budget."""
MARKERS = "o^sDvP*"
COLUMNS = ["Points", "Mean to own centre", "Mean to other centres", "Largest to own centre"]
MAP = "The rows along their first two principal components, by cluster"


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
        return (
            f"On average, a row lies {np.average(own, weights=sizes):.2f} from its own cluster's centre and "
            f"{np.average(others, weights=sizes):.2f} from the others. "
            f"The map shows {percent(round(self.shares.sum(), 6))} of the variance."
        )

    def evidence(self) -> list[str]:
        shown = self.distances.rename(index=str).rename_axis("Cluster")
        return [table(shown, dict.fromkeys(COLUMNS[1:], "{:.2f}".format), most=60)]

    def plot(self, ax: Any = None) -> Any:
        """The map. With a single dimension, a histogram."""
        ax = canvas(ax, MAP, (6.0, 4.0))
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
        titles = [f"principal component {at} ({percent(round(share, 6))})" for at, share in enumerate(self.shares, 1)]
        ax.set(xlabel=titles[0], ylabel="rows" if flat else titles[1])
        return ax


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
