import math

import numpy as np
import pandas as pd
import pytest

from stagebook.drift.limits import chance_of, count_outside, limits_of


def test_the_limits_lie_a_width_beyond_the_range_and_are_no_rows_value():
    limits = limits_of(pd.Series([*np.linspace(31.7, 88.3, 30), np.nan, np.inf]))
    assert limits == [-30, 150]
    assert count_outside(pd.Series([-31, -30, 100, 151, np.nan, np.inf]), limits) == 3


def test_any_other_value_of_a_constant_is_outside_but_rounding_noise_is_not():
    assert count_outside(pd.Series([0.1 + 0.2, np.float32(0.3), 0.31]), limits_of(pd.Series([0.3] * 30))) == 1
    assert limits_of(pd.Series([np.nan] * 30)) is None


def test_the_chance_is_that_of_drawing_only_new_rows():
    assert chance_of(5, 150, 800) == pytest.approx(math.comb(150, 5) / math.comb(950, 5))
