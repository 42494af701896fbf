import numpy as np
import pytest
from scipy.ndimage import median_filter

from stagebook.forecasting.estimation.order_statistics import quantiles, running_median


@pytest.mark.parametrize("size", [7, 10, 33])
def test_they_agree_with_numpy_and_scipy(noise, size):
    values = noise(size)
    assert quantiles(values, 0, 0.3, 0.5, 1) == pytest.approx(np.quantile(values, [0, 0.3, 0.5, 1]))
    assert (running_median(values, 7, "edge") == median_filter(values, 7, mode="nearest")).all()
    assert (running_median(values, 7, "reflect") == median_filter(values, 7, mode="mirror")).all()
