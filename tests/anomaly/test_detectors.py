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


def test_the_neighbour_distance_is_in_proportion_to_the_mean_of_the_nearest():
    line = np.arange(100.0)[:, None]
    found = NeighbourDistance(2).fit(line).score_samples(np.array([[50.5], [-1], [109]]))
    assert found / found[0] == pytest.approx([1, 3, 21])


def test_a_step_across_a_relation_is_longer_than_one_along_it():
    line = np.linspace(-2, 2, 5).repeat(20)[:, None] * [1, 1]
    along, across = -NeighbourDistance().fit(line).score_samples(np.array([[0.3, 0.3], [0.3, -0.3]]))
    assert across > 2 * along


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


def test_an_odd_group_that_could_fill_the_wider_neighbourhood_is_left_out_of_it():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(size=(425, 4)), rng.normal(4, 0.05, size=(75, 4))])
    distances = -WiderNeighbourhood().fit(points).score_samples(points)
    assert distances[425:].min() > distances[:425].max()
