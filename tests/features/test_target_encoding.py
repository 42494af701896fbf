import numpy as np
import pandas as pd
import pytest

from stagebook.features import GroupedTargetEncoder


def shops(values):
    return pd.DataFrame({"shop": [str(value) for value in values]})


def test_a_level_is_its_shrunken_distance_from_the_mean_and_a_new_one_is_zero():
    encoder = GroupedTargetEncoder(smoothing=2).fit(shops("aabb"), pd.Series([1.0, 3, 5, 7]))
    assert encoder.transform(shops("abc")).ravel() == pytest.approx([-1, 1, 0])


def test_weights_count(placed):
    encoder = GroupedTargetEncoder(smoothing=1e-9).fit(shops("aab"), placed([0.0, 4, 8], weight=[3, 1, 4]))
    assert encoder.transform(shops("ab")).ravel() == pytest.approx([1 - 4.5, 8 - 4.5])


def test_each_of_several_classes_gets_a_share():
    encoder = GroupedTargetEncoder(smoothing=1e-9).fit(shops("aabb"), pd.Series(list("xyzz")))
    assert encoder.get_feature_names_out().tolist() == [f"shop: share of {label}" for label in "xyz"]
    assert encoder.transform(shops("b"))[0] == pytest.approx([-0.25, -0.25, 0.5])


def test_a_row_never_sees_its_own_target_or_its_units(placed):
    rng = np.random.default_rng(0)
    units, X, target = np.arange(200) // 4, shops(rng.integers(0, 8, 200)), rng.normal(size=200)
    before, after = (
        GroupedTargetEncoder().fit_transform(X, placed(y, unit=units)) for y in (target, target + 9 * (units == 3))
    )
    assert (before == after)[units == 3].all()
    assert (before != after).any()


@pytest.mark.parametrize("unit_size", [1, 6])
def test_with_a_time_only_earlier_rows_of_other_units_count(placed, unit_size):
    rng = np.random.default_rng(0)
    levels, times, units = rng.integers(0, 4, 90), rng.integers(0, 30, 90), np.arange(90) // unit_size
    y = rng.normal(size=90)
    encoded = GroupedTargetEncoder(smoothing=2).fit_transform(shops(levels), placed(y, time=times, unit=units))
    for row in range(90):
        known = (times < times[row]) & (units != units[row])
        same = y[known & (levels == levels[row])]
        expected = (same - y[known].mean()).sum() / (len(same) + 2) if len(same) else 0
        assert encoded[row, 0] == pytest.approx(expected, abs=1e-9)
