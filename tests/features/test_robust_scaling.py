import numpy as np
import pytest

from stagebook.features.numbers import centre_and_spread, softened


def test_one_wild_value_or_a_gap_does_not_bend_the_scale():
    values = np.random.default_rng(0).normal(50, 4, (2000, 2))
    values[0], values[1:300, 1] = 1e300, np.nan
    centre, spread = centre_and_spread(values)
    assert centre == pytest.approx([50, 50], abs=0.3)
    assert spread == pytest.approx([4, 4], rel=0.06)


def test_constant_empty_and_nearly_constant_columns_get_a_usable_scale():
    values = np.column_stack([np.full(400, 0.1), np.full(400, np.nan), np.arange(400) == 0])
    assert centre_and_spread(values)[1] == pytest.approx([1, 1, values[:, 2].std()])


def test_softening_keeps_ordinary_values_and_the_order_of_extreme_ones():
    values = np.array([-1e200, -50, -3, 0.5, 3, 4, 1e9, 1e10])
    soft = softened(values, 3)
    assert soft[2:5].tolist() == [-3, 0.5, 3]
    assert (np.diff(soft) > 0).all()
    assert np.abs(soft).max() < 500
