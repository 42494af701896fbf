"""Whether other samples of the rows give the same clusters."""

from typing import Any

import numpy as np
from scipy import stats

from stagebook.estimators.clusterers.clusterer import Clusterer
from stagebook.features.blocks import sample
from stagebook.scoring.intervals import Score

SHARE = 0.6


def adjusted_rand(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The adjusted Rand index of two numberings from 0. Whole `weights` repeat rows, as a bootstrap does."""
    cells = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    both, one, other, every = (
        float((sizes := np.bincount(codes, weights).astype(float)) @ (sizes - 1))
        for codes in (cells, first, second, np.zeros(len(first), int))
    )
    chance = one * other / max(every, 1)
    return (both - chance) / room if (room := (one + other) / 2 - chance) > 0 else 1.0


def stability(method: Any, known: np.ndarray, points: np.ndarray, labels: np.ndarray, resamples: int) -> Score:
    """How well the `labels` of some points agree with those from refits, each on 60% of the `known` points."""
    parts = (sample(known, round(SHARE * len(known)), seed) for seed in range(resamples))
    agreement = np.array([adjusted_rand(labels, Clusterer(method).fit(part).predict(points)) for part in parts])
    value, reach = float(agreement.mean()), float(stats.t.ppf(0.975, resamples - 1) * stats.sem(agreement))
    return Score(value, max(value - reach, -0.5), min(value + reach, 1.0))
