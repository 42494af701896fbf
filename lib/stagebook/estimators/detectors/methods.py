"""Detectors in scikit-learn's manner: `score_samples` is lower for a stranger row."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_is_fitted, validate_data

from stagebook.compute.rows import in_portions, sample

MOST_AXES = 200
"""A time budget for the principal components of a wide table."""
MOST_FOR_AXES = 1000
"""A time budget for the rows that give `NeighbourDistance` its axes."""
MOST_STORED = 2_000_000
"""A size budget for the numbers that `NeighbourDistance` puts in the model file: 16 MB."""
FEWEST_STORED_ROWS = 500
"""A judgement: however wide the table, fewer rows would leave ordinary ones without near neighbours."""
TIED_VARIANCE = 0.05
"""Added to a feature that always ties. A judgement: less makes any other value an anomaly, and more hides it."""
CONCENTRATION_STEPS = 4
"""A time budget: each costs one decomposition. A table wider than `MOST_AXES` gets half as many."""
LARGEST_VALUE_SUPPORT = 0.98
"""A judgement: it sets wild values aside, yet keeps the tails that give the residuals their usual size."""
RECONSTRUCTION_SUPPORT = 0.95
"""A judgement: anomalies up to a twentieth of the rows then get no component of their own."""
ROWS_PER_COMPONENT = 5
"""A judgement: with more components than this allows, the known rows are reconstructed by rote."""
LEAST_RANGE = 2.8
"""Keeps the one-hot features of a category from outweighing a number, whose range is several deviations."""
NEIGHBOUR_SUPPORT = 0.8
"""The central share of the rows. Set on thinned classes: less finds larger odd groups, but ranks the rest worse."""
CENTRALITY_SHARE = 0.3
"""A row is central if it is near this share of the rows. A judgement: more than any odd group could supply."""
LEAST_VARIANCE = 0.05
"""Added along every axis before neighbours are sought. A judgement: with less, rounding noise would choose them."""


class Detector(BaseEstimator, ABC):
    """Scores a row by minus some distance from the usual rows."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        """Learn what is usual. `y` is ignored."""
        self._fit(validate_data(self, X, dtype=float))
        return self

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        """A score for each row, which is lower for a stranger one."""
        check_is_fitted(self)
        return -self._distances(validate_data(self, X, reset=False, dtype=float))

    @abstractmethod
    def _fit(self, X: np.ndarray) -> None: ...

    @abstractmethod
    def _distances(self, X: np.ndarray) -> np.ndarray: ...


class LargestValue(Detector):
    """The one feature that lies furthest out, on its own or from what the other features predict for it.

    The other detectors add up over the columns, so among many they overlook a single wrong value. It expects
    standardised features.

    >>> points = np.random.default_rng(0).normal(size=(200, 2))
    >>> usual, odd = sb.LargestValue().fit(points).score_samples([[0, 0], [9, 0]])
    >>> bool(odd < usual)
    True
    """

    def _fit(self, X: np.ndarray) -> None:
        self.lines_ = RobustCovariance(support=LARGEST_VALUE_SUPPORT).fit(X)

    def _distances(self, X: np.ndarray) -> np.ndarray:
        residuals, deviations = self.lines_.residuals(X)
        return np.maximum(np.abs(X), np.abs(residuals) / deviations).max(axis=1)


class NeighbourDistance(Detector):
    """The mean distance to the nearest rows, among at most `reference` that were drawn at random.

    The points are half whitened first: the spread along each principal axis becomes its square root. So a step that
    breaks a relation between columns counts for more than one along it.

    >>> points = np.random.default_rng(0).normal(size=(200, 2))
    >>> usual, odd = sb.NeighbourDistance().fit(points).score_samples([[0, 0], [9, 0]])
    >>> bool(odd < usual)
    True
    """

    axes_: np.ndarray | None = None  # for the files that were saved without them

    def __init__(self, neighbours: int = 20, reference: int = 4000) -> None:
        self.neighbours = neighbours
        self.reference = reference

    def _fit(self, X: np.ndarray) -> None:
        storable = max(FEWEST_STORED_ROWS, MOST_STORED // X.shape[1])
        points = sample(X, min(self.reference, storable))
        few = sample(points, MOST_FOR_AXES)
        central = _most_central(few, _from_median(few).sum(axis=1), NEIGHBOUR_SUPPORT)
        self.axes_, variances = _principal_axes(central - central.mean(axis=0))
        floor = LEAST_VARIANCE + min(1.0, X.shape[1] / len(central)) ** 2
        self.shrinkage_ = 1 - (floor / (np.nan_to_num(variances) + floor)) ** 0.25
        self.points_ = self._half_whitened(points)
        self.squares_ = (self.points_**2).sum(axis=1)

    def _distances(self, X: np.ndarray) -> np.ndarray:
        return in_portions(self._to_nearest, X, len(self.points_))

    def _half_whitened(self, X: np.ndarray) -> np.ndarray:
        return X if self.axes_ is None else X - (X @ self.axes_ * self.shrinkage_) @ self.axes_.T

    def _to_nearest(self, X: np.ndarray) -> np.ndarray:
        X = self._half_whitened(X)
        nearest = min(self.neighbours, max(1, len(self.points_) // 4))
        squares = (-2 * X) @ self.points_.T
        squares += self.squares_
        squares.partition(nearest - 1, axis=1)
        exact = (squares[:, :nearest] + (X**2).sum(axis=1)[:, None]).round(9)
        return np.sqrt(np.maximum(exact, 0)).mean(axis=1)


class WiderNeighbourhood(Detector):
    """The mean Gower distance to the nearest `share` of the central rows, among at most `reference` drawn at random.

    Odd rows that resemble each other are each other's nearest neighbours. So the circle is wide, and the fifth of the
    rows that lie furthest from the rest are nobody's neighbours.

    Each feature counts by its range, so one that is nearly always 0 is not blown up as its deviation would have it.

    >>> points = np.random.default_rng(0).normal(size=(200, 2))
    >>> usual, odd = sb.WiderNeighbourhood().fit(points).score_samples([[0, 0], [9, 0]])
    >>> bool(odd < usual)
    True
    """

    def __init__(self, share: float = 0.1, reference: int = 500) -> None:
        self.share = share
        self.reference = reference

    def _fit(self, X: np.ndarray) -> None:
        self.ranges_ = np.maximum(np.ptp(X, axis=0), LEAST_RANGE)
        points = sample(X, self.reference) / self.ranges_
        remoteness = _mean_of_nearest(squareform(pdist(points, "cityblock")), CENTRALITY_SHARE)
        self.points_ = _most_central(points, remoteness.round(9), NEIGHBOUR_SUPPORT)

    def _distances(self, X: np.ndarray) -> np.ndarray:
        return in_portions(self._to_nearest, X, len(self.points_))

    def _to_nearest(self, X: np.ndarray) -> np.ndarray:
        return _mean_of_nearest(cdist(X / self.ranges_, self.points_, "cityblock"), self.share)


class RobustCovariance(Detector):
    """The Mahalanobis distance, with a covariance from the most central `support` of the rows.

    These are the concentration steps of the minimum covariance determinant. Unlike `MinCovDet`, they add a little
    variance to each feature, more where it often ties, so that they work with categories, with columns that add up
    exactly, and with more columns than rows.

    >>> points = np.random.default_rng(0).normal(size=(200, 2))
    >>> usual, odd = sb.RobustCovariance().fit(points).score_samples([[0, 0], [9, 0]])
    >>> bool(odd < usual)
    True
    """

    def __init__(self, support: float = 0.85, floor: float = 0.01) -> None:
        self.support = support
        self.floor = floor

    def _fit(self, X: np.ndarray) -> None:
        ordered = np.sort(X, axis=0)
        ties = (ordered == ordered[len(X) // 2]).mean(axis=0)
        self.scales_ = np.sqrt(self.floor + min(1.0, X.shape[1] / len(X)) ** 2 + TIED_VARIANCE * ties**4)
        for step in range(CONCENTRATION_STEPS if X.shape[1] <= MOST_AXES else CONCENTRATION_STEPS // 2):
            distances = self._distances(X) if step else _from_median(X).sum(axis=1)
            central = _most_central(X, distances, self.support)
            self.centre_ = central.mean(axis=0)
            self.axes_, variances = _principal_axes((central - self.centre_) / self.scales_)
            self.explained_ = variances / (variances + 1)

    def _distances(self, X: np.ndarray) -> np.ndarray:
        offsets = (X - self.centre_) / self.scales_
        return np.sqrt(np.maximum((offsets**2).sum(axis=1) - (offsets @ self.axes_) ** 2 @ self.explained_, 0))

    def residuals(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each feature lies from what the others predict for it, and that residual's deviation."""
        offsets = (X - self.centre_) / self.scales_
        precision = np.maximum(1 - self.axes_**2 @ self.explained_, 1e-9)
        residuals = (offsets - (offsets @ self.axes_ * self.explained_) @ self.axes_.T) / precision
        return residuals * self.scales_, self.scales_ / np.sqrt(precision)


class Reconstruction(Detector):
    """How far a row lies from its image on the principal components that hold `variance` of the spread.

    One component is always left out. The rows that fit worst are set aside, and the components found again.

    >>> points = np.random.default_rng(0).normal(size=(200, 2)) @ [[1, 1], [0, 0.1]]
    >>> on_the_line, off_it = sb.Reconstruction().fit(points).score_samples([[3, 3], [1, -1]])
    >>> bool(off_it < on_the_line)
    True
    """

    def __init__(self, variance: float = 0.9) -> None:
        self.variance = variance

    def _fit(self, X: np.ndarray) -> None:
        for step in range(2):
            distances = self._distances(X) if step else _from_median(X).max(axis=1)
            central = _most_central(X, distances, RECONSTRUCTION_SUPPORT)
            self.centre_ = central.mean(axis=0)
            axes, variances = _principal_axes(central - self.centre_)
            needed = 1 + (np.cumsum(variances) < self.variance * central.var(axis=0).sum()).sum()
            all_but_one = max(0, (variances > 1e-9).sum() - 1)
            self.axes_ = axes[:, : min(needed, all_but_one, len(X) // ROWS_PER_COMPONENT)].copy()

    def _distances(self, X: np.ndarray) -> np.ndarray:
        offsets = X - self.centre_
        return np.linalg.norm(offsets - (offsets @ self.axes_) @ self.axes_.T, axis=1)


def _from_median(X: np.ndarray) -> np.ndarray:
    return np.abs(X - np.median(X, axis=0))


def _mean_of_nearest(distances: np.ndarray, share: float) -> np.ndarray:
    nearest = max(1, round(share * distances.shape[1]))
    return np.partition(distances, nearest - 1, axis=1)[:, :nearest].mean(axis=1)


def _most_central(X: np.ndarray, distances: np.ndarray, share: float) -> np.ndarray:
    return X[np.argsort(distances, kind="stable")[: max(2, round(share * len(X)))]]


def _principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The principal axes as columns, and the variance along each."""
    with np.errstate(invalid="ignore"):
        pca = PCA(min(MOST_AXES, *centred.shape), iterated_power=2, random_state=0).fit(centred)
    return pca.components_.T.copy(), pca.explained_variance_
