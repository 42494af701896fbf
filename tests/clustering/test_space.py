import numpy as np
import pandas as pd
import pytest

from stagebook.estimators.clusterers.space import Space
from unlabelled import frame, parcels, preparation_for


def placed(rows):
    return Space(preparation_for(rows)).fit_transform(rows)


def test_units_change_nothing():
    rows = parcels(100)
    np.testing.assert_allclose(placed(rows), placed(rows.assign(weight=rows["weight"] * 1e6 + 7)), atol=1e-9)


def test_no_column_has_more_say_than_a_number_whatever_its_levels_or_parts():
    rng = np.random.default_rng(0)
    columns = {f"levels{count}": rng.integers(count, size=600).astype(str) for count in (2, 5, 25)}
    columns |= {"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=600), "D")}
    for name, values in (columns | {"number": rng.normal(size=600)}).items():
        assert 0.45 < placed(pd.DataFrame({name: values})).var(axis=0).sum() < 1.1, name


def test_a_rare_flag_counts_as_any_other_level_does():
    assert np.ptp(placed(frame((np.arange(200) < 2)[:, None] * 7))) == pytest.approx(np.sqrt(2))


def test_gaps_make_no_group_unless_they_are_all_that_a_column_says():
    rows = frame(np.column_stack([np.arange(100), np.ones(100)])).mask(np.arange(200).reshape(100, 2) % 3 == 0)
    assert (placed(rows).std(axis=0) > 0).tolist() == [True, False, False, True]


def test_a_wide_table_is_reduced():
    assert placed(frame(np.random.default_rng(0).normal(size=(50, 200)))).shape == (50, 30)


def test_a_category_that_goes_with_nothing_counts_half():
    rows = parcels().drop(columns="by").assign(kind=lambda table: np.where(table["weight"] > 30, "a", "b"))
    shuffled = rows.assign(kind=np.random.default_rng(0).permutation(rows["kind"]))
    assert np.ptp(placed(shuffled)[:, -1]) == pytest.approx(np.ptp(placed(rows)[:, -1]) / 2)
