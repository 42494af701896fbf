"""How far clusters agree with known labels, and with the clusters of other samples of the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.compute.rows import sample
from stagebook.display.aliases import shown
from stagebook.display.blocks import Result, table
from stagebook.display.labels import shorten, told_apart
from stagebook.display.words import MOST_QUOTED, count, percent, quoted
from stagebook.estimators.clusterers.clusterer import Clusterer
from stagebook.language import tr
from stagebook.scoring.intervals import Score, with_replicates

MOST_RESAMPLED = 5000
"""Rows in the bootstrap: a time budget."""
REPLICATES = 200
"""A time budget. tests/clustering/test_agreement.py simulates the coverage that it gives."""
MOST_LABELS_SHOWN = 30
REFIT_SHARE = 0.6
"""Of the rows, for each refit. A judgement: larger samples overlap so much that any cut looks stable."""
LOWEST_RAND = -0.5
"""The lower bound of the adjusted Rand index."""


def adjusted_rand(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The adjusted Rand index of two numberings from 0. Whole `weights` repeat rows, as a bootstrap does."""
    cells = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]

    def pairs_within(codes: np.ndarray) -> float:
        sizes = np.bincount(codes, weights).astype(float)
        return float(sizes @ (sizes - 1))

    in_first, in_second = pairs_within(first), pairs_within(second)
    expected = in_first * in_second / max(pairs_within(np.zeros(len(first), int)), 1)
    highest = (in_first + in_second) / 2
    return (pairs_within(cells) - expected) / (highest - expected) if highest > expected else 1.0


def cluster_stability(method: Any, known: np.ndarray, points: np.ndarray, labels: np.ndarray, resamples: int) -> Score:
    """How well the `labels` of some points agree with those from refits, each on 60% of the `known` points."""
    parts = (sample(known, round(REFIT_SHARE * len(known)), seed) for seed in range(resamples))
    agreement = np.array([adjusted_rand(labels, Clusterer(method).fit(part).predict(points)) for part in parts])
    value = float(agreement.mean())
    margin = float(stats.t.ppf(0.975, resamples - 1) * stats.sem(agreement))
    return Score(value, max(value - margin, LOWEST_RAND), min(value + margin, 1.0))


def rand_score(labels: pd.Series, clusters: np.ndarray, units: pd.Series) -> Score:
    """The adjusted Rand index over the labelled rows. A sample of many gives the interval, which is then narrowed."""
    rows = np.column_stack([pd.factorize(labels)[0], clusters, units.loc[labels.index]])[labels.notna()]
    if len(np.unique(rows[:, 0])) < 2:
        return Score(np.nan)
    some = sample(rows, MOST_RESAMPLED)
    unit = pd.factorize(some[:, 2])[0]
    sampled_units = unit.max() + 1
    draws = np.random.default_rng(0).multinomial(sampled_units, np.full(sampled_units, 1 / sampled_units), REPLICATES)
    replicates = np.array([adjusted_rand(some[:, 0], some[:, 1], draw[unit]) for draw in draws])
    offsets = replicates - adjusted_rand(some[:, 0], some[:, 1])
    narrowing = np.sqrt(sampled_units / len(np.unique(rows[:, 2])))
    value = adjusted_rand(rows[:, 0], rows[:, 1])
    return with_replicates(value, np.minimum(value + offsets * narrowing, 1))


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
        return tr(
            "Over the {rows}, the clusters match {column} with an adjusted Rand index of {index:z.2f}, where 0 "
            "is chance and 1 is exact. {share} of the rows have the commonest label of their cluster.",
            rows=count(rows, "labelled row"),
            column=quoted(self.column),
            index=self.adjusted_rand,
            share=percent(self.counts.max().sum() / rows),
        )

    def evidence(self) -> list[str]:
        labels = pd.Index(
            told_apart((shown(self.column, label) for label in self.counts.index), MOST_QUOTED),
            name=shorten(self.column, MOST_QUOTED),
        )
        lines = self.counts.set_axis(labels).rename(columns=lambda number: tr("Cluster {number}", number=number))
        return [table(lines, most=MOST_LABELS_SHOWN)]


def compare_with_labels(clusters: pd.Series, labels: pd.Series) -> Agreement:
    """Labels are ordered by the cluster that holds most of their rows, so that a good match is a diagonal."""
    pairs = pd.DataFrame({"label": labels.loc[clusters.index], "cluster": clusters}).dropna()
    counts = pairs.groupby(["label", "cluster"]).size().unstack(fill_value=0)
    counts = counts.iloc[np.lexsort((-counts.sum(axis=1), counts.to_numpy().argmax(axis=1)))]
    return Agreement(counts, adjusted_rand(pd.factorize(pairs["label"])[0], pairs["cluster"].to_numpy()), labels.name)
