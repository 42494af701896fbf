from math import log

import numpy as np
import pandas as pd
import pytest

from stagebook.display.aliases import Aliases, use_aliases
from stagebook.drift.counts import BinCounts
from stagebook.drift.psi import Psi


def psi_of(old, new, kind="number"):
    bins = BinCounts.of(pd.Series(old), kind)
    return Psi.of("x", bins, bins.count(pd.Series(new)))


def test_labels_and_gaps_by_hand():
    psi = psi_of(["a"] * 50 + ["b"] * 30 + [None] * 20, ["a"] * 15 + ["b"] * 30 + [None] * 5, "category")
    assert psi.labels == ["a", "b", "missing"]
    assert psi.value == pytest.approx(-0.2 * log(0.3 / 0.5) + 0.3 * log(0.6 / 0.3) - 0.1 * log(0.1 / 0.2))
    assert psi.by_chance() == pytest.approx((1 / 100 + 1 / 50) * 5.991, rel=0.15)


def test_numbers_are_cut_at_the_tenths_and_an_empty_bin_holds_half_a_row():
    psi = psi_of(np.arange(1.0, 101), np.arange(11.0, 111))
    assert psi.labels[:2] == ["≤ 10", "(10, 20]"] and psi.labels[-1] == "> 90"
    assert psi.old.tolist() == [10] * 10 and psi.new.tolist() == [0, *[10] * 8, 20]
    assert psi.value == pytest.approx(-0.095 * log(0.005 / 0.1) + 0.1 * log(2))


@pytest.mark.parametrize("usual", [0.0, 1.0])
def test_the_rare_side_of_a_flag_has_a_bin(usual):
    psi = psi_of([usual] * 98 + [1 - usual] * 2, [usual] * 80 + [1 - usual] * 20)
    assert psi.value == pytest.approx(-0.18 * log(80 / 98) + 0.18 * log(10))


def test_a_constant_that_starts_to_vary_is_seen():
    assert psi_of([3.0] * 100, [3.0] * 50).value == 0
    assert psi_of([3.0] * 100, [3.0, 4.0] * 25).value == pytest.approx(0.5 * log(2) + 0.495 * log(100))


def test_a_rare_label_that_a_small_batch_lacks_adds_nothing():
    assert psi_of(["a"] * 9995 + ["b"] * 5, ["a"] * 20, "category").value < 1e-6


def test_close_numbers_get_bins_that_read_apart():
    latitudes = 42 + np.arange(200) / 10_000
    assert len(set(psi_of(latitudes, latitudes).labels)) == 10


@pytest.mark.parametrize("rows", [20, 50, 500])
def test_chance_seldom_exceeds_what_is_said_of_it(rows):
    rng, tenths = np.random.default_rng(0), np.full(10, 0.1)
    draws = [
        Psi.of_counts("abcdefghij", rng.multinomial(600, tenths), rng.multinomial(rows, tenths)) for _ in range(500)
    ]
    assert np.mean([one.value > one.by_chance() for one in draws]) < 0.08


def test_the_bins_of_a_private_number_show_no_figure_of_it():
    use_aliases(Aliases({"x": "listed"}))
    try:
        labels = psi_of(np.arange(7000.0, 7100), np.arange(7000.0, 7100)).labels
    finally:
        use_aliases(Aliases())
    assert labels == [f"(band {at} of 10)" for at in range(1, 11)]
