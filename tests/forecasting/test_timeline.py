import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.forecasting.preparation.rows import split_periods

DAYS = pd.date_range("2024-01-01", periods=40)


def fired(timeline):
    return {check.code for check in timeline.checks if check.findings}


def test_rows_are_sorted_copies_count_once_and_gaps_keep_their_place(timeline_of):
    table = pd.DataFrame({"when": DAYS, "y": np.arange(40.0)}).drop([5, 6])
    timeline = timeline_of(pd.concat([table, table.loc[[9]]]).sample(frac=1, random_state=0), gaps="interpolate")
    assert timeline.periods["when"].tolist() == list(DAYS)
    np.testing.assert_array_equal(timeline.periods["y"], np.where(np.isin(range(40), [5, 6]), np.nan, range(40)))
    assert timeline.ledger["exact copies, counted once"] == 1
    assert not fired(timeline)


def test_a_table_pasted_twice_is_not_doubled(timeline_of):
    table = pd.DataFrame({"when": DAYS, "y": np.arange(40) % 5 == 0})
    assert timeline_of(pd.concat([table, table])).periods["y"].tolist() == table["y"].tolist()


@pytest.mark.parametrize(("rule", "value"), [("auto", 15), ("sum", 30), ("last", 20)])
def test_a_rare_second_reading_is_averaged_unless_a_rule_is_given(timeline_of, rule, value):
    timeline = timeline_of(pd.DataFrame({"when": [*DAYS, DAYS[10]], "y": [*range(40), 20]}), combine=rule)
    assert timeline.periods["y"].iloc[10] == value
    assert fired(timeline) == (set() if rule == "sum" else {"combined_periods"})


def test_equal_sales_on_one_day_all_count_and_a_day_without_any_is_zero(timeline_of):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"when": rng.choice(DAYS.delete(20), 800), "y": rng.choice([5, 10], 800)})
    periods = timeline_of(table).periods
    assert (periods["y"].sum(), periods["y"].iloc[20]) == (table["y"].sum(), 0)


def test_an_unfinished_month_is_left_out_of_monthly_totals(timeline_of):
    timeline = timeline_of(pd.DataFrame({"when": pd.date_range("2023-01-01", "2023-08-20"), "y": 1}), frequency="month")
    assert timeline.periods["y"].tolist() == [31, 28, 31, 30, 31, 30, 31]
    assert "partial_period" in fired(timeline)


def test_finished_months_of_working_days_all_stay(timeline_of):
    table = pd.DataFrame({"when": pd.bdate_range("2023-01-01", "2023-12-31"), "y": 1})
    assert len(timeline_of(table, frequency="month").periods) == 12


def test_rare_sales_are_summed_to_a_chosen_frequency(timeline_of):
    seconds = np.random.default_rng(0).integers(0, 400 * 86400, 50)
    table = pd.DataFrame({"when": pd.Timestamp("2023") + pd.to_timedelta(seconds, "s"), "y": 3})
    timeline = timeline_of(table, frequency="day")
    assert (timeline.layout.combine, timeline.periods["y"].median()) == ("sum", 0)


def test_where_no_row_means_zero_a_rare_second_sale_counts(timeline_of):
    days = np.random.default_rng(0).choice(pd.date_range("2023", periods=300), 70, replace=False)
    table = pd.DataFrame({"when": [*days, *days[:2]], "y": [*[1] * 70, 2, 3]})
    assert timeline_of(table, gaps="zero").periods["y"].sum() == 75


def test_mostly_absent_periods_need_a_decision(timeline_of):
    days = np.random.default_rng(0).choice(pd.date_range("2023", periods=300), 70, replace=False)
    with pytest.raises(InputError, match=r"forecasting\.gaps"):
        timeline_of(pd.DataFrame({"when": days, "y": 1}))
    assert set(timeline_of(pd.DataFrame({"when": days, "y": 1}), gaps="zero").periods["y"]) == {0, 1}


def test_a_mistyped_year_cannot_fill_the_memory(timeline_of):
    times = [*pd.date_range("2024", periods=50, freq="min"), pd.Timestamp("1924")]
    with pytest.raises(InputError, match="mistyped date"):
        timeline_of(pd.DataFrame({"when": times, "y": 1}))


def test_the_last_horizon_of_each_series_is_sealed_but_never_over_half(timeline_of):
    table = pd.DataFrame({"when": [*DAYS, *DAYS[:6]], "shop": ["a"] * 40 + ["b"] * 6, "y": range(46)})
    timeline = timeline_of(table, horizon=5)
    sealed = split_periods(timeline.periods, timeline.layout)
    assert sealed.test["y"].tolist() == [35, 36, 37, 38, 39, 43, 44, 45]
    assert len(sealed.train) == 38


@pytest.fixture
def orders():
    """Lines at scattered moments, a quarter of them twice."""
    rng = np.random.default_rng(0)
    lines = pd.DataFrame({"when": DAYS[0] + pd.to_timedelta(rng.integers(0, 40 * 86400, 2000), "s"), "y": 1})
    return pd.concat([lines, lines[::4]]).sort_values("when")


def test_equal_lines_of_an_order_all_count_unless_the_settings_merge_them(timeline_of, orders):
    timeline = timeline_of(orders, frequency="day")
    assert (timeline.periods["y"].sum(), fired(timeline)) == (2500, {"combined_periods"})
    assert timeline_of(orders, duplicates="merge_equal", frequency="day").periods["y"].sum() == orders["when"].nunique()


def test_an_export_whose_end_is_there_twice_is_summed_with_a_warning(timeline_of, orders):
    timeline = timeline_of(pd.concat([orders, orders[-200:]]), frequency="day")
    assert (timeline.periods["y"].sum(), timeline.pasted) == (2700, pytest.approx(200, abs=1))
    assert "pasted_rows" in fired(timeline_of(pd.concat([orders, orders]).sort_values("when"), frequency="day"))
    assert "pasted_rows" in fired(timeline)


def test_days_that_were_pasted_twice_do_not_double_their_months_silently(timeline_of):
    table = pd.DataFrame({"when": pd.date_range("2023-01-01", "2023-06-30"), "y": np.arange(181)})
    pasted = pd.concat([table, table[-30:]]).sort_values("when")
    assert timeline_of(pasted, frequency="month").periods["y"].sum() == table["y"].sum()
    assert "pasted_rows" in fired(timeline_of(pasted, frequency="month", combine="sum"))


def test_returns_are_netted_and_a_closed_weekday_is_no_period(timeline_of, orders):
    lines = orders[orders["when"].dt.day_of_week < 6].assign(y=lambda rows: np.where(rows.index % 10, 2, -2))
    timeline = timeline_of(lines, frequency="day")
    assert (len(timeline.periods), timeline.periods["y"].sum()) == (35, lines["y"].sum())
