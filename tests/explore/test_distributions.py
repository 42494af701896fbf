import numpy as np
import pytest
from matplotlib.cbook import boxplot_stats

from stagebook.explore.distributions import box, histogram


@pytest.mark.parametrize("seed", range(10))
def test_the_bars_count_the_rows_between_their_edges(seed):
    values = np.random.default_rng(seed).lognormal(2, 1, 500)
    counts, edges, beyond = histogram(values)
    assert counts.tolist() == np.histogram(values, edges)[0].tolist()
    assert (counts.sum() + beyond, len(counts) <= 30) == (500, True)


def test_evenly_spread_whole_numbers_give_even_bars():
    assert set(histogram(np.repeat(np.arange(100.0), 10)).counts) == {40}


def test_one_huge_value_does_not_squeeze_the_rest():
    counts, _, beyond = histogram(np.append(np.linspace(0, 1, 400), 1e12))
    assert (beyond, len(counts) > 20) == (1, True)


def test_the_box_is_tukeys():
    values = np.random.default_rng(0).standard_t(2, 300)
    (known,) = boxplot_stats(values)
    assert box(values) == pytest.approx([known[key] for key in ("whislo", "q1", "med", "q3", "whishi")])
