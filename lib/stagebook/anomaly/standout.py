"""Whether the strangest rows stand out, or are only the tail that every table has.

In a tail that falls off exponentially, the i-th gap from the top, times i, has the same exponential distribution
for every i (Rényi's representation). So the gaps further down say how wide one near the top can be by chance.
"""

import math
from collections.abc import Iterator

import numpy as np

from stagebook.compute.rows import in_portions
from stagebook.estimators.detectors.methods import LargestValue, NeighbourDistance, Reconstruction, RobustCovariance
from stagebook.estimators.detectors.panel import Panel

YARDSTICKS = (NeighbourDistance, RobustCovariance, Reconstruction, LargestValue)
"""The detectors whose distances were measured to leave no such gap in tables of noise."""
LEVEL = 0.02
"""For all the yardsticks together. benchmarks/situations/unsupervised.py measures the false claims that it gives."""
COLUMNS_LEVEL = 0.01
"""For all the single columns together."""
FAR_OUT = 6
"""In standard deviations, for a value beyond a gap in its own column. A judgement."""
LARGEST_GROUP = 0.05
"""A judgement: more of the rows are a second population, and no anomalies."""
REFERENCE_GAPS = 30
"""A judgement: fewer give a noisy scale, and more reach into the bulk of a small table."""
FEWEST_REFERENCE_GAPS = 10


def standing_out(panel: Panel, cells: np.ndarray, detector_scores: np.ndarray) -> np.ndarray | None:
    """Marks the rows beyond a gap in any detector's distances or in one column. None if no detector can tell."""
    usable = [isinstance(detector, YARDSTICKS) for detector in panel.detectors.values()]
    found = [beyond_gap(distances, LEVEL / sum(usable)) for distances in detector_scores.T[usable]]
    judged = [marks for marks in found if marks is not None]
    if not judged:
        return None
    encoding = panel.encoding_
    deviations = in_portions(lambda some: encoding.deviations(encoding.points(some)), cells, encoding.width)
    return np.any([*judged, *_apart_in_columns(deviations[:, : encoding.n_numbers])], axis=0)


def _apart_in_columns(deviations: np.ndarray) -> Iterator[np.ndarray]:
    """Slips of several sizes in several columns fill each other's gaps, though each column has a plain one."""
    for column in deviations.T:
        if column.max() > FAR_OUT and (marks := beyond_gap(column, COLUMNS_LEVEL / deviations.shape[1])) is not None:
            yield marks & (column > FAR_OUT)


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
