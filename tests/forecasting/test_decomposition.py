import numpy as np
import pytest

from stagebook import forecasting as fc


@pytest.mark.parametrize("method", ["classical", "stl"])
def test_the_airline_parts_multiply_to_the_series(as_series, airline, method):
    parts = fc.decompose(as_series(airline)[0], method).parts
    assert parts.prod(axis="columns").to_numpy()[6:-6] == pytest.approx(airline[6:-6])


def test_a_cycle_is_set_apart_from_the_trend_only_in_a_long_series(as_series, noise):
    steps = np.arange(240)
    cycle = 10 * np.sin(2 * np.pi * steps / 54)
    values = steps + cycle + 5 * (steps % 12 == 3) + noise(240)
    parts = fc.decompose(as_series(values)[0], "stl").parts
    assert np.corrcoef(parts["cycle"], cycle)[0, 1] > 0.9
    assert parts.sum(axis="columns").to_numpy() == pytest.approx(values)
    assert "cycle" not in fc.decompose(as_series(values[:60])[0], "stl").parts
