"""Whether the strangest rows stand out, or are only the tail that every table has.

In a tail that falls off exponentially, the i-th gap from the top, times i, has the same exponential distribution
for every i (Rényi's representation). So the gaps further down say how wide one near the top can be by chance.
"""

import math

import numpy as np

from stagebook.estimators.detectors.methods import LargestValue, NeighbourDistance, Reconstruction, RobustCovariance
from stagebook.estimators.detectors.panel import Panel

YARDSTICKS = (NeighbourDistance, RobustCovariance, Reconstruction, LargestValue)
"""The detectors whose distances were measured to leave no such gap in tables of noise."""
LEVEL = 0.02
"""For all the yardsticks together. benchmarks/situations/unsupervised.py measures the false claims that it gives."""
LARGEST_GROUP = 0.05
"""A judgement: more of the rows are a second population, and no anomalies."""
REFERENCE_GAPS = 30
"""A judgement: fewer give a noisy scale, and more reach into the bulk of a small table."""
FEWEST_REFERENCE_GAPS = 10


def standing_out(panel: Panel, detector_scores: np.ndarray) -> np.ndarray | None:
    """Marks the rows beyond a gap in any detector's distances. None if no detector's allow a judgement."""
    usable = [isinstance(detector, YARDSTICKS) for detector in panel.detectors.values()]
    found = [beyond_gap(distances, LEVEL / sum(usable)) for distances in detector_scores.T[usable]]
    judged = [marks for marks in found if marks is not None]
    return np.any(judged, axis=0) if judged else None


def beyond_gap(distances: np.ndarray, level: float) -> np.ndarray | None:
    """Marks the rows beyond the lowest gap that chance does not explain. None if too few distances differ.

    Square roots allow for tails that are longer than exponential. A gap must also be as wide as the tail's own scale,
    or the steps of a count would do.
    """
    roots = np.sqrt(distances).round(6)
    values, copies = (part[::-1] for part in np.unique(roots, return_counts=True))
    gaps = -np.diff(values)
    spacings = gaps * np.arange(1, len(values))
    ranks = np.flatnonzero(np.cumsum(copies)[:-1] <= math.ceil(LARGEST_GROUP * len(roots))) + 1
    sizes = np.minimum(np.maximum(ranks, REFERENCE_GAPS), len(values) // 2)
    if not len(ranks) or sizes[0] < FEWEST_REFERENCE_GAPS:
        return None
    ranks, sizes = ranks[ranks + sizes < len(values)], sizes[ranks + sizes < len(values)]
    totals = np.cumsum(spacings)
    scales = (totals[ranks + sizes - 1] - totals[ranks - 1]) / sizes
    chances = (1 + spacings[ranks - 1] / scales / sizes) ** -sizes
    levels = level / ranks / (1 / ranks).sum()
    clear = ranks[(chances < levels) & (gaps[ranks - 1] >= scales)]
    return roots > values[clear.max(initial=0)]
