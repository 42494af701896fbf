"""Forecasts on Chinese pages, and labels and numbers that stay apart."""

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.display.figures import panel, picture
from stagebook.display.local_ticks import amount_tick
from stagebook.forecasting.calendar.names import holiday_name
from stagebook.forecasting.charts import thumbnail_titles
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.exploration.holidays import CalendarEffects
from stagebook.forecasting.exploration.overview import seasonal_plot
from stagebook.language import speaking


def outlook_of(series):
    return refit_forecaster(series, {"naive": fc.Naive()}, jobs=1)


def ticks_of(axis):
    low, high = axis.get_view_interval()
    return [
        tick.get_text()
        for at, tick in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
        if low <= at <= high
    ]


@pytest.mark.parametrize(
    ("freq", "spacing", "label", "code"),
    [
        ("YS", "年", "2024年", "2024"),
        ("QS", "季度", "2024年第1季度", "2024 Q1"),
        ("MS", "月", "2024年1月", "2024-01"),
        ("D", "日", "2024年1月1日", "2024-01-01"),
        ("15min", "15 分钟", "2024年1月1日 00:00", "2024-01-01 00:00"),
    ],
)
def test_periods_are_worded_on_pages_and_not_in_the_summary(timeline_of, freq, spacing, label, code):
    timeline = timeline_of(pd.DataFrame({"when": pd.date_range("2024", periods=8, freq=freq), "y": range(8)}))
    axis, english = timeline.layout.axis, timeline.to_dict()
    first = axis.positions(timeline.periods["when"])[0]
    with speaking("zh"):
        assert (axis.spacing, axis.label(first), axis.code(first)) == (spacing, label, code)
        assert timeline.to_dict() == english


def test_the_forecast_reads_in_myriads_and_its_figures_stay(as_series):
    outlook = outlook_of(as_series([2e5, 2e5, 2e5, 3e5], horizon=2, combine="sum"))
    english = outlook.to_dict()
    with speaking("zh"):
        assert outlook.sentences()[0] == "未来 2 个月，“y”预计共 60万，比此前 2 个月高 20%。"
        assert outlook.to_dict() == english


@pytest.mark.parametrize(
    ("name", "country", "chinese"),
    [
        ("Spring Festival", "CN", "春节"),
        ("Dragon Boat Festival", "CN", "端午节"),
        ("Double Ninth Festival (HK)", "CN", "重阳节（HK）"),
        ("Memorial Day", "US", "阵亡将士纪念日"),
        ("Waitangi Day", "NZ", "Waitangi Day"),
    ],
)
def test_a_holiday_has_its_chinese_name_where_one_is_known(name, country, chinese):
    assert holiday_name(name, [country], range(2023, 2025)) == name
    with speaking("zh"):
        assert holiday_name(name, [country], range(2023, 2025)) == chinese


def test_the_language_changes_no_effect_of_a_holiday(as_series, noise):
    days = pd.date_range(end="2023-12-01", periods=900)
    (series,) = as_series((100 + noise(900)) * np.where((days.month == 11) & (days.day == 11), 2, 1), freq="D")
    english = CalendarEffects([series], series, 14).to_dict()
    with speaking("zh"):
        effects = CalendarEffects([series], series, 14)
        assert effects.sentence().startswith("“y”受以下日期影响：11月11日（每年：+")
        assert effects.to_dict() == english
    assert english["effects"][0]["name"] == "11 November"


def test_any_figure_gets_chinese_months_and_myriads():
    with speaking("zh"):
        ax = panel("", (6, 3))
        ax.plot(pd.to_datetime(["2023-11-01", "2024-02-01"]), [0, 200_000])
        ax.set_xticks(pd.date_range("2023-11", periods=4, freq="MS"))
        ax.set_yticks([0, 50_000, 200_000])
        picture(ax.figure)
        assert ticks_of(ax.xaxis) == ["11月\n2023年", "12月", "1月\n2024年", "2月"]
        assert ticks_of(ax.yaxis) == ["0", "5万", "20万"]
    assert amount_tick(2.5e6, 3e6) == "2.5M"


@pytest.mark.parametrize(("freq", "first"), [("D", "周一"), ("MS", "1月"), ("QS", "1季度")])
def test_the_steps_of_a_season_are_named(as_series, noise, freq, first):
    with speaking("zh"):
        assert ticks_of(seasonal_plot(as_series(noise(30), freq=freq)[0]).plot(panel("")).xaxis)[0] == first


def test_long_names_that_are_alike_keep_what_differs():
    shop = "上海市浦东新区张江高科技园区第{}旗舰店（直营，含线上订单与团购业务） / 休闲食品"
    first, second, short = thumbnail_titles([shop.format("一"), shop.format("二"), "总店"])
    assert "一" in first and "二" in second and short.count("\n") == first.count("\n")


def test_a_forecast_is_told_apart_from_its_interval(as_series):
    outlook = outlook_of(as_series(42.03 + 0.001 * (np.arange(20) % 2), horizon=1))
    assert "42.031 (42.029 to 42.033)" in outlook.sentence()
    assert ">42.029<" in outlook._table()
