import datetime
import decimal

import numpy as np
import pandas as pd
import pytest

from stagebook import explore
from stagebook.errors import InputError
from stagebook.explore.columns import Column, read_columns

pytestmark = pytest.mark.filterwarnings("error")


def test_rare_labels_are_pooled_and_gaps_stay_gaps():
    (column,) = read_columns(pd.DataFrame({"c": [*"aaaaabbbbbbccd", None]}), {"c": "category"})
    pooled = column.pooled()
    assert (pooled.labels, pooled.counts().tolist(), pooled.missing.sum()) == (("b", "a", "(2 others)"), [6, 5, 3], 1)


@pytest.mark.parametrize("seed", range(10))
def test_bands_keep_the_order_and_hold_five_rows_each(seed):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.exponential(3, rng.integers(5, 200)).round(seed % 3))
    banded = Column("x", "number", values).banded(8)
    assert np.all(np.diff(banded.values) >= 0)
    assert (banded.counts().min() >= 5, banded.counts().sum()) == (True, len(values))


def test_an_absent_target_is_refused_with_the_nearest_name():
    with pytest.raises(InputError, match='Did you mean "price"'):
        explore.relate_to_target(pd.DataFrame({"price": [1.5]}), "prize")


def awkward():
    rng = np.random.default_rng(0)
    columns = {
        "y": rng.random(30),
        "flag": pd.array([True, None, False] * 10),
        "whole": pd.array([1, None, 3] * 10),
        "unused level": pd.Categorical(["a", "b"] * 15, ["z", "b", "a"]),
        "wait": pd.to_timedelta(rng.integers(0, 99, 30), "h"),
        "zoned": pd.date_range("2020", periods=30, freq="min", tz="Asia/Tokyo"),
        "far dates": [datetime.date(9999, 12, 31), datetime.date(1, 1, 1), None] * 10,
        "decimal": [decimal.Decimal(step) / 4 for step in range(30)],
        "mixed": [1, "a", None] * 10,
        "lists": [[1], [2, 3]] * 15,
        "infinite": [np.inf, 1, 2] * 10,
        "huge": rng.random(30) * 1e300,
        "empty": np.nan,
        7: 1,
    }
    return pd.concat([pd.DataFrame(columns), pd.DataFrame({"flag": np.ones(30)})], axis=1)


@pytest.mark.parametrize("rows", [0, 1, 4, 30])
def test_any_dtypes_and_any_length_give_a_page_and_leave_the_frame_alone(rows):
    frame = awkward().head(rows)
    alone = [explore.profile, explore.relate_pairs, explore.find_gaps, explore.check_collinear]
    aimed = [explore.describe_target, explore.relate_to_target, explore.check_target_copies, explore.check_leaks]
    results = [*(look(frame) for look in alone), *(look(frame, "y") for look in aimed)]
    for result in [*results, explore.compare_rows(frame[:15], frame[15:])]:
        assert repr(result).endswith(".")
        assert result._repr_html_().endswith("</div>")
    pd.testing.assert_frame_equal(frame, awkward().head(rows))
