import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stagebook.explore import compare_rows


def split(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "count": rng.poisson(1, rows)})
    frame["shop"] = rng.zipf(1.5, rows).clip(0, 80).astype(str)
    frame["gappy"] = np.where(rng.random(rows) < 0.2, np.nan, rng.random(rows))
    return frame[: rows * 4 // 5], frame[rows * 4 // 5 :]


@pytest.mark.parametrize(("rows", "repeats"), [(30, 40), (300, 40), (20_000, 5)])
def test_random_splits_seldom_raise_an_alarm(rows, repeats):
    assert np.mean([bool(compare_rows(*split(rows, seed)).shifted) for seed in range(repeats)]) < 0.05


@pytest.mark.parametrize(
    ("column", "change", "said"),
    [
        ("x", lambda values: values + 1, "“x” is "),
        ("shop", lambda values: values.replace("1", "new"), "“shop” is “new” in"),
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
    assert line.distance == pytest.approx(stats.ks_2samp(train.x, test.x + 0.1).statistic)
    assert (line["adjusted p"] < 0.001, line.shifted) == (True, False)


def test_too_few_test_rows_cannot_be_compared():
    assert compare_rows(*split(10)).check.skipped
