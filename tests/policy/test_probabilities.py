import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.policy.probabilities import read_probabilities

ROWS = 1500


def draw(chances, seed=0):
    """`chances` has a column for each action."""
    taken = (np.random.default_rng(seed).random(ROWS)[:, None] > chances.cumsum(axis=1)).sum(axis=1)
    return pd.Series(np.array(list("abc"))[taken], name="offer"), chances[np.arange(ROWS), taken]


def read(logged, taken):
    return read_probabilities(pd.Series(logged, name="p"), taken, np.arange(ROWS))[0].to_numpy()


def of_two(kind):
    rng = np.random.default_rng(9)
    first = {
        "varied": rng.uniform(0.1, 0.9, ROWS),
        "extreme": rng.choice([0.0005, 0.3, 0.9995], ROWS),
        "fixed": np.full(ROWS, 0.8),
        "forced": rng.choice([0, 0.5, 1], ROWS),
    }
    return np.column_stack([first[kind], 1 - first[kind]])


@pytest.mark.parametrize("kind", ["varied", "fixed", "forced", "extreme"])
def test_every_way_to_log_two_actions_gives_the_probability_of_the_one_taken(kind):
    chances = of_two(kind)
    for seed in range(3):
        taken, truth = draw(chances, seed)
        for logged in (truth, 100 * truth, chances[:, 0], chances[:, 1], 100 * chances[:, 1]):
            assert read(logged, taken) == pytest.approx(truth)


def test_true_probabilities_of_three_actions_pass_even_if_rounded_or_forced():
    rng = np.random.default_rng(0)
    for chances in (rng.dirichlet([3, 3, 3], ROWS), np.full((ROWS, 3), 1 / 3), np.eye(3)[rng.integers(0, 3, ROWS)]):
        taken, truth = draw(chances)
        assert read(truth.round(2), taken) == pytest.approx(truth, abs=0.006)


@pytest.mark.parametrize(("shares", "logged"), [([0.5, 0.5], 0.2), ([0.7, 0.2, 0.1], 1 / 3), ([1 / 3] * 3, 0.9)])
def test_probabilities_that_the_log_contradicts_are_refused(shares, logged):
    with pytest.raises(InputError, match="the log contradicts it"):
        read(np.full(ROWS, logged), draw(np.tile(shares, (ROWS, 1)))[0])


@pytest.mark.parametrize(
    ("value", "fault"), [(np.nan, "is missing"), (0, "no chance"), (-1, "below 0"), (7, "above 1")]
)
def test_an_impossible_probability_is_refused_with_its_row(value, fault):
    taken, truth = draw(of_two("varied"))
    truth[4] = value
    with pytest.raises(InputError, match=f"{fault}.* in 1 row, the first being data row 4"):
        read(truth, taken)
