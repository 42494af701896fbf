import numpy as np
import pytest
from scipy import stats

from stagebook.estimators.clusterers.cloud import one_cloud, single_peaked


def test_the_gap_between_two_groups_is_filled_and_the_range_kept():
    values = np.random.default_rng(0).normal(size=1000) + 12 * (np.arange(1000) % 2)
    moved = single_peaked(values)
    assert [moved[0], moved[-1]] == pytest.approx([values.min(), values.max()])
    assert (np.abs(moved - 6) < 2).mean() > 0.12


def test_a_cloud_keeps_skew_correlation_ratings_and_levels():
    rng = np.random.default_rng(0)
    shared, level = rng.normal(size=2000), rng.integers(3, size=2000)
    rows = np.column_stack(
        [np.exp(shared), shared + rng.normal(size=2000), rng.integers(5, size=2000), np.eye(3)[level]]
    )
    cloud = one_cloud(rows, [[0], [1], [2], [3, 4, 5]], seed=0)
    assert stats.ks_2samp(rows[:, 0], cloud[:, 0]).statistic < 0.05
    assert stats.spearmanr(cloud[:, :2]).statistic == pytest.approx(stats.spearmanr(rows[:, :2]).statistic, abs=0.05)
    assert set(cloud[:, 2]) == set(range(5))
    assert cloud[:, 3:].sum(axis=0).tolist() == np.bincount(level).tolist()
