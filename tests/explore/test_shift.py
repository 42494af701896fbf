import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from stagebook.explore import compare_rows


def split(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "count": rng.poisson(1, rows)})
    frame["shop"] = rng.zipf(1.5, rows).clip(0, 80).astype(str)
    frame["gappy"] = np.where(rng.random(rows) < 0.2, np.nan, rng.random(rows))
    return frame[: rows * 4 // 5], frame[rows * 4 // 5 :]


@pytest.mark.parametrize(("rows", "repeats"), [(30, 40), (300, 150), (20_000, 5)])
def test_random_splits_seldom_raise_an_alarm(rows, repeats):
    assert np.mean([bool(compare_rows(*split(rows, seed)).shifted) for seed in range(repeats)]) < 0.05


@pytest.mark.parametrize(
    ("column", "change", "said"),
    [
        ("x", lambda values: values + 1, "“x” is "),
        ("shop", lambda values: values.replace("1", "new"), "“shop” is “new”"),
        ("gappy", lambda values: values * np.nan, "“gappy” is missing in 100% of the test rows"),
    ],
)
def test_a_shift_in_values_labels_or_gaps_is_named(column, change, said):
    train, test = split(1000)
    found = compare_rows(train, test.assign(**{column: change(test[column])}))
    assert (found.check.code, found.check.columns) == ("test_shift", [column])
    assert said in found._repr_html_()


def test_a_significant_but_small_difference_is_no_shift():
    train, test = split(50_000)
    line = compare_rows(train, test.assign(x=test.x + 0.1)).to_frame().loc["x"]
    exact = stats.ks_2samp(train.x, test.x + 0.1)
    assert line.distance == pytest.approx(exact.statistic, abs=0.003)  # the cuts lie at every 5% of the rows
    assert (exact.pvalue < 1e-6, line.verdict) == (True, "steady")


@pytest.mark.parametrize("rows", [10, 50])
def test_small_test_sets_show_a_shift_about_as_often_as_to_kolmogorov_and_smirnov(rows):
    rng, ours, theirs = np.random.default_rng(rows), 0, 0
    for _ in range(100):
        before, after = rng.normal(size=4 * rows), rng.normal(4 / np.sqrt(rows), size=rows)
        ours += bool(compare_rows(pd.DataFrame({"x": before}), pd.DataFrame({"x": after}), {"x": "number"}).shifted)
        theirs += special.kolmogorov(stats.ks_2samp(before, after).statistic * np.sqrt(0.8 * rows)) < 0.01
    assert ours >= 0.9 * theirs > 40


def test_later_dates_are_a_shift_in_test_rows():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=100)})
    found = compare_rows(days[:80], days[80:])
    assert "“day” is after 2024-03-20 in 100% of the test rows and 0% of the training rows." in repr(found)


def test_too_few_test_rows_cannot_be_compared():
    assert compare_rows(*split(10)).check.skipped


def test_rows_resemble_each_other_only_when_they_are_enough_to_tell():
    assert "resemble" in repr(compare_rows(*split(10_000)))
    assert "not ruled out" in repr(compare_rows(*split(200)))


def test_a_random_draw_of_groups_is_no_shift_once_a_group_counts_as_one():
    def alarms(rows_per_group):
        tables = (pd.DataFrame(np.random.default_rng(seed).normal(size=(100, 3))) for seed in range(10))
        visits = (people.loc[people.index.repeat(20)].add_prefix("x") for people in tables)
        return sum(bool(compare_rows(one[:1600], one[1600:], rows_per_group=rows_per_group).shifted) for one in visits)

    assert alarms(1) >= 8 and alarms(20) == 0
