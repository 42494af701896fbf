import numpy as np
import pytest

from stagebook.estimators.detectors.rarity import Rarity


def test_two_is_one_in_a_hundred_and_stranger_rows_stay_in_order():
    rarities = Rarity().fit(np.arange(1.0, 1001)).of(np.array([-5, 901, 991, 1000, 1001, 1e4, 1e9]))
    assert rarities[:4] == pytest.approx([0, 1, 2, 3])
    assert (np.diff(rarities) > 0).all()


def test_a_tie_is_as_common_as_all_its_rows_and_a_new_value_is_rare_even_so():
    same, new = Rarity().fit(np.zeros(100)).of(np.array([0.0, 1.0]))
    assert same == 0
    assert new > 2
