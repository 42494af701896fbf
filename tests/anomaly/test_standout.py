import numpy as np
import pytest

from stagebook.anomaly.standout import beyond_gap

DRAWS = {
    "the longest tail allowed": lambda rng, rows: rng.exponential(size=rows) ** 2,
    "normal rows": lambda rng, rows: np.sqrt(rng.chisquare(4, rows)),
    "steps": lambda rng, rows: rng.poisson(40, rows),
}


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("rows", [60, 1000])
def test_chance_leaves_a_gap_no_more_often_than_the_level(draw, rows):
    rng = np.random.default_rng(0)
    assert np.mean([bool(np.any(beyond_gap(DRAWS[draw](rng, rows), 0.05))) for _ in range(300)]) <= 0.07


def test_all_the_rows_beyond_the_lowest_gap_stand_out():
    distances = np.concatenate([[9, 9, 10, 12, 500], np.sqrt(np.random.default_rng(0).chisquare(4, 500))])
    assert np.flatnonzero(beyond_gap(distances, 0.01)).tolist() == [0, 1, 2, 3, 4]


def test_few_distances_allow_no_judgement():
    assert beyond_gap(np.array([*range(12), 900.0]), 0.05) is None
    assert beyond_gap(np.ones(500), 0.05) is None
