import numpy as np
import pytest
from scipy.spatial.distance import cdist

from stagebook.estimators.detectors.methods import (
    NeighbourDistance,
    Reconstruction,
    RobustCovariance,
    WiderNeighbourhood,
)

POINTS = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2000)


def test_the_neighbour_distance_is_the_mean_of_the_nearest():
    found = -NeighbourDistance(5).fit(POINTS[:100]).score_samples(POINTS[100:110])
    np.testing.assert_allclose(found, np.sort(cdist(POINTS[100:110], POINTS[:100]))[:, :5].mean(axis=1), atol=1e-6)


def test_with_every_row_and_no_floor_the_distance_is_mahalanobis():
    found = -RobustCovariance(support=1, floor=1e-6).fit(POINTS).score_samples(POINTS)
    np.testing.assert_allclose(
        found, cdist(POINTS, [POINTS.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(np.cov(POINTS.T)))[:, 0], rtol=1e-3
    )


def test_a_tenth_of_the_rows_cannot_mask_each_other():
    rows = np.vstack([POINTS[:900], 0.1 * POINTS[900:1000] + [2.5, -2.5]])
    distances = -RobustCovariance().fit(rows).score_samples(rows)
    assert distances[900:].min() > distances[:900].max()


def test_reconstruction_measures_the_distance_from_the_main_axis():
    assert -Reconstruction().fit(POINTS).score_samples(np.array([[3, 3], [1, -1]])) == pytest.approx(
        [0, 2**0.5], abs=0.1
    )


def test_odd_rows_that_resemble_each_other_hide_from_their_neighbours_but_not_from_the_wider_neighbourhood():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(size=(475, 4)), rng.normal(4, 0.05, size=(25, 4))])
    near, wide = (-one.fit(points).score_samples(points) for one in (NeighbourDistance(), WiderNeighbourhood()))
    assert near[475:].max() < near[:475].min()
    assert wide[475:].min() > np.quantile(wide[:475], 0.95)
