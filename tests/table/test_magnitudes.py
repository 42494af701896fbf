"""A batch in another unit is known as such, and one that only differs is not."""

import numpy as np
import pandas as pd
import pytest

from stagebook.table.magnitudes import other_power, scales_of, sizes_of


def power(training, new):
    scales = scales_of(pd.DataFrame({"x": training}))
    return other_power(scales["x"], sizes_of(pd.Series(new))) if scales else 0


@pytest.mark.parametrize(("spread", "rows"), [(0.3, 8), (0.6, 30), (1.3, 500)])
@pytest.mark.parametrize("planted", [-4, -2, 0, 2, 3])
def test_the_planted_power_is_found_among_zeros_gaps_and_refunds(spread, rows, planted):
    rng = np.random.default_rng(0)
    training, new = (rng.lognormal(8, spread, size) * rng.choice([1, 1, -1], size) for size in (2000, rows))
    assert power([*training, *[0] * 5000], [*new * 10.0**planted, 0, np.nan, np.inf]) == planted


def test_few_rows_counters_codes_and_heavy_tails_pass():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(8, 0.5, 1000)
    assert power(amounts, amounts[:1] / 10_000) == power(amounts, amounts * 10) == 0
    assert power(np.arange(100), np.arange(100, 5000)) == power(rng.uniform(8, 12, 100), [-999] * 50) == 0
    heavy = rng.lognormal(0, 4, 5000)
    assert not any(power(heavy, batch) for batch in np.split(rng.lognormal(0, 4, 500), 100))
