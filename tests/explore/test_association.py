import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stagebook.explore.association import associate, rank_tests
from stagebook.explore.columns import read_columns


def measure(**columns):
    return associate(read_columns(pd.DataFrame(columns), None))


def test_spearman_gives_the_textbook_value():
    iq, television = [106, 100, 86, 101, 99, 103, 97, 113, 112, 110], [7, 27, 2, 50, 28, 29, 20, 12, 6, 17]
    assert measure(iq=iq, television=television).rho[0] == pytest.approx(-29 / 165)


def test_kruskal_wallis_gives_hollander_and_wolfes_value():
    clearance = [2.9, 3.0, 2.5, 2.6, 3.2, 3.8, 2.7, 4.0, 2.4, 2.8, 3.4, 3.7, 2.2, 2.0]
    found = measure(clearance=clearance, group=list("aaaaabbbbccccc")).iloc[0]
    assert (found.test, found.statistic, found.p) == ("Kruskal-Wallis", *map(near, (0.77143, 0.68)))


def test_chi_square_gives_agrestis_value():
    counts = [762, 327, 468, 484, 239, 477]
    found = measure(gender=np.repeat(list("fffmmm"), counts), party=np.repeat(list("dirdir"), counts)).iloc[0]
    assert (found.statistic, found.p) == (near(30.07), near(2.954e-7))
    assert found.strength == near(np.sqrt((30.07 / 2757 - 2 / 2756) / (1 - 1 / 2756)))


def near(value):
    return pytest.approx(value, rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_each_test_agrees_with_scipy_on_the_rows_that_both_columns_have(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.choice(list("pqr"), 400), "b": rng.choice(list("stuv"), 400)})
    frame["x"] = rng.poisson(3, 400) + (frame.a == "p")
    frame["y"] = frame.x + rng.normal(size=400)
    frame = frame.mask(rng.random(frame.shape) < 0.2)
    found = measure(**frame).set_index(["first", "second"])
    scores = frame.assign(x=frame.x.rank(), y=frame.y.rank())
    assert found.statistic[0, 1] == near(stats.chi2_contingency(pd.crosstab(frame.a, frame.b)).statistic)
    assert found.rho[2, 3] == near(scores.x.corr(scores.y))
    both = scores[["a", "x"]].dropna()
    between = both.groupby("a").x.transform("mean").var() / both.x.var()
    assert (found.statistic[0, 2], found.rows[0, 2]) == (near((len(both) - 1) * between), len(both))


def test_many_labels_do_not_make_noise_look_strong():
    rng = np.random.default_rng(0)
    labels = {f"c{column}": rng.integers(0, 40, 600).astype(str) for column in range(6)}
    assert measure(x=rng.normal(size=600), **labels).strength.mean() < 0.05  # uncorrected, it is 0.25


NOISE = {
    "normal": lambda rng: rng.normal(size=(300, 10)),
    "few rows": lambda rng: rng.integers(0, 3, (9, 10)) / 2,
    "nearly all zero": lambda rng: (rng.random((600, 10)) < 0.01) * 1.5,
    "rare labels": lambda rng: rng.choice(list("abcd"), (600, 10), p=[0.96, 0.02, 0.01, 0.01]),
}


@pytest.mark.parametrize("sort", [*NOISE, "mixed"])
def test_noise_seldom_gives_any_discovery(sort):
    rng = np.random.default_rng(1)
    makers = [NOISE["nearly all zero"], NOISE["rare labels"]] if sort == "mixed" else [NOISE[sort]]
    tables = (pd.concat([pd.DataFrame(make(rng)) for make in makers], axis=1) for _ in range(50))
    assert sum(rank_tests(associate(read_columns(frame, None))).clear.any() for frame in tables) <= 5


def test_a_pair_with_no_shared_rows_is_left_out():
    assert measure(a=[1.5, 2, 3, 4, 5, *[None] * 5], b=[*[None] * 5, 1.5, 2, 3, 4, 5]).empty
