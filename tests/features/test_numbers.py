import numpy as np
import pytest
from scipy.stats import skew
from sklearn.preprocessing import PowerTransformer

from stagebook.features import blocks
from stagebook.features.numbers import PowerScaler
from stagebook.features.plan import make_scaler


@pytest.mark.parametrize(
    ("method", "given", "expected"),
    [
        ("standard", [2, 4, 4, 4, 5, 5, 7, 9], [-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2]),
        ("min_max", [2, 4, 10], [0, 0.25, 1]),
        ("max_abs", [-8, 0, 2], [-1, 0, 0.25]),
        ("robust", [1, 2, 3, 4, 103], [-1, -0.5, 0, 0.5, 50]),
        ("robust", [0, 0, 0, 0, 5000], [0, 0, 0, 0, 2.5]),
        ("robust", [0.1, 0.1, 0.1], [0, 0, 0]),
        ("log", [0.001, 0.01, 0.1], [-(1.5**0.5), 0, 1.5**0.5]),
        ("standard", [0, 0, 1], [0, 0, 1]),
    ],
)
def test_scalings_give_the_known_values(method, given, expected):
    assert make_scaler(method, 1.0).fit_transform(np.c_[given]).ravel() == pytest.approx(expected)


@pytest.mark.parametrize("method", ["standard", "min_max", "max_abs", "robust"])
def test_a_column_of_mostly_zeros_is_scaled_the_same_in_any_units(method):
    debts = np.random.default_rng(0).lognormal(size=(200, 1)) * (np.arange(200)[:, None] < 30)
    assert make_scaler(method, 1.0).fit_transform(1000 * debts) == pytest.approx(
        make_scaler(method, 1.0).fit_transform(debts)
    )


def test_unit_norm_gives_each_row_a_length_of_one():
    assert make_scaler("unit_norm", 1.0).fit_transform(np.array([[3.0, 4], [0, 0]])).tolist() == [[0.6, 0.8], [0, 0]]


def test_power_takes_the_skew_away():
    values = np.random.default_rng(0).lognormal(5, 1, (500, 1))
    assert abs(skew(make_scaler("power", 1.0).fit_transform(values))[0]) < 0.1


@pytest.mark.parametrize(("reach", "expected"), [(1.0, [-1, 1.5, 2]), (None, [-100, 1.5, 100])])
def test_a_new_value_counts_up_to_its_reach(reach, expected):
    scaled = make_scaler("min_max", reach).fit(np.c_[[0.0, 10]])
    assert scaled.transform(np.c_[[-1000, 15, 1000]]).ravel() == pytest.approx(expected)


def test_a_long_table_is_scaled_before_it_is_cut_to_32_bits(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_ROWS_IN_DOUBLE", 2)
    scaled = make_scaler("min_max", 1.0).fit_transform(1.7e12 + np.c_[[0.0, 1, 2]])
    assert (scaled.dtype, scaled.ravel().tolist()) == (np.float32, [0, 0.5, 1])


@pytest.mark.parametrize("levels", [[14, 15, 17], [2001, 2002, 2009], [1e6, 1.1e6, 9e6]])
def test_a_power_keeps_apart_the_values_of_a_column_that_is_far_from_zero(levels):
    column = np.repeat(levels, [600, 300, 100]).astype(float)[:, None]
    scaled = np.unique(PowerScaler().fit(column).transform(column))
    assert len(scaled) == 3 and np.diff(scaled).min() > 0.05


def test_a_power_is_scikit_learns_on_an_ordinary_column():
    column = np.random.default_rng(0).lognormal(3, 1, (500, 1))
    assert PowerScaler().fit_transform(column) == pytest.approx(PowerTransformer().fit_transform(column))
