"""The search for a rule, against brute force, and its thresholds."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from stagebook.display.words import FEWEST_NAMED
from stagebook.policy.segment_tree import ENOUGH, MOST_CUTS, SegmentTree, round_cuts


def worth(y, weights, criterion):
    totals = weights @ y
    return totals.max() if criterion == "policy" else (totals**2).sum() / weights.sum()


def best_by_brute_force(X, y, weights, criterion):
    """The largest worth of a tree of two levels, by its number of questions."""

    def splits(rows):
        sides = ((rows & (column <= cut), rows & (column > cut)) for column in X.T for cut in np.unique(column))
        return [pair for pair in sides if min(pair[0].sum(), pair[1].sum()) >= FEWEST_NAMED]

    def leaf(rows):
        return worth(y[rows], weights[rows], criterion)

    best = [leaf(everything := np.ones(len(X), bool)), -np.inf, -np.inf, -np.inf]
    for pair in splits(everything):
        options = [[leaf(side), max((leaf(a) + leaf(b) for a, b in splits(side)), default=-np.inf)] for side in pair]
        for left, right in product((0, 1), repeat=2):
            best[1 + left + right] = max(best[1 + left + right], options[0][left] + options[1][right])
    return np.array(best)


@pytest.mark.parametrize(("seed", "criterion"), list(product(range(4), ["policy", "variance"])))
def test_the_search_finds_the_smallest_tree_that_is_nearly_the_best(seed, criterion):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.integers(4, size=(60, 3)), rng.normal(size=(60, 3)), rng.uniform(0.5, 2, 60)
    table, most = pd.DataFrame(X, columns=list("abc")), 3 - seed % 3
    tree = SegmentTree(criterion, most).fit(table, y, weights)
    leaves = tree.apply(table)
    found = sum(worth(y[leaves == leaf], weights[leaves == leaf], criterion) for leaf in tree.leaves)
    best = best_by_brute_force(X, y, weights, criterion)[: most + 1]
    size = np.argmax(best - best[0] >= ENOUGH * (best.max() - best[0]))
    assert tree.n_questions == size and found == pytest.approx(best[size])


def test_it_finds_two_columns_that_tell_nothing_alone():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 4)), columns=list("abcd"))
    wanted = (table["b"] > 0) ^ (table["d"] > 0.5)
    tree = SegmentTree().fit(table, np.column_stack([np.zeros(1000), 2.0 * wanted - 1]))
    assert (tree.predict(table) == wanted).all()


def test_levels_are_grouped_and_only_the_columns_given_are_asked_about():
    table = pd.DataFrame({"shop": list("abcd") * 25, "age": np.arange(100)})
    gains = np.column_stack([np.zeros(100), np.where(table["shop"].isin(["a", "c"]), 1, -1) + (table["age"] < 9) * 5])
    tree = SegmentTree(columns=["shop"]).fit(table, gains)
    assert tree.n_questions == 1 and tree.predict(table).tolist() == [1, 0] * 50


@pytest.mark.parametrize("sign", [-1, 1])
def test_no_question_is_asked_where_one_action_is_always_best(sign):
    table = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["a", "b"])
    assert SegmentTree().fit(table, np.column_stack([np.zeros(300), sign * table["a"]])).n_questions == 0


def test_cuts_are_the_roundest_numbers_between_the_values():
    assert round_cuts(np.array([-3, 0.7, 1.2, 1.26, 47, 1234.0])).tolist() == [0, 1, 1.2, 10, 1000]


@pytest.mark.parametrize("seed", range(10))
def test_cuts_rise_and_leave_rows_in_every_bin_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    values = (rng.standard_t(2, rng.integers(2, 500)).round(seed % 4) + 1e6 * (seed % 2)) * 10.0 ** rng.integers(-9, 9)
    cuts = round_cuts(values)
    assert len(cuts) <= MOST_CUTS and (np.diff(cuts) > 0).all()
    assert np.bincount(np.searchsorted(cuts, values), minlength=len(cuts) + 1).min() > 0
