"""How the clusters line up with known labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.clustering.stability import adjusted_rand
from stagebook.display.blocks import Result, table
from stagebook.display.words import count, percent, quoted, shorten
from stagebook.features.blocks import sample
from stagebook.scoring.intervals import Score, with_replicates

MOST_RESAMPLED, REPLICATES = 5000, 200
MOST_LABELS_SHOWN = 30


def rand_score(labels: pd.Series, clusters: np.ndarray, units: pd.Series) -> Score:
    """The adjusted Rand index over the labelled rows. A sample of many gives the interval, which is then narrowed."""
    rows = np.column_stack([pd.factorize(labels)[0], clusters, units.loc[labels.index]])[labels.notna()]
    if len(np.unique(rows[:, 0])) < 2:
        return Score(np.nan)
    some = sample(rows, MOST_RESAMPLED)
    unit = pd.factorize(some[:, 2])[0]
    size, value, centre = unit.max() + 1, adjusted_rand(*rows.T[:2]), adjusted_rand(*some.T[:2])
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), REPLICATES)
    offsets = np.array([adjusted_rand(some[:, 0], some[:, 1], draw[unit]) for draw in draws]) - centre
    return with_replicates(value, np.minimum(value + offsets * np.sqrt(size / len(np.unique(rows[:, 2]))), 1))


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Result):
    """`counts` has a line per label and a column per cluster."""

    counts: pd.DataFrame
    adjusted_rand: float
    column: str

    def to_frame(self) -> pd.DataFrame:
        return self.counts

    def sentence(self) -> str:
        rows = self.counts.to_numpy().sum()
        return (
            f"Over the {count(rows, 'labelled row')}, the clusters match {quoted(self.column)} with an adjusted Rand "
            f"index of {self.adjusted_rand:z.2f}, where 0 is chance and 1 is exact. "
            f"{percent(self.counts.max().sum() / rows)} of the rows have the commonest label of their cluster."
        )

    def evidence(self) -> list[str]:
        shown = self.counts.rename(index=shorten, columns="Cluster {}".format).rename_axis(shorten(self.column))
        return [table(shown, most=MOST_LABELS_SHOWN)]


def compare_with_labels(clusters: pd.Series, labels: pd.Series) -> Agreement:
    """Labels are ordered by the cluster that holds most of their rows, so that a good match is a diagonal."""
    pairs = pd.DataFrame({"label": labels.loc[clusters.index], "cluster": clusters}).dropna()
    counts = pairs.groupby(["label", "cluster"]).size().unstack(fill_value=0)
    counts = counts.iloc[np.lexsort((-counts.sum(axis=1), counts.to_numpy().argmax(axis=1)))]
    return Agreement(counts, adjusted_rand(pd.factorize(pairs["label"])[0], pairs["cluster"].to_numpy()), labels.name)
