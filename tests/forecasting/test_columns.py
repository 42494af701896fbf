import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.forecasting.columns import assign_columns
from stagebook.forecasting.preparation.rows import valid_rows
from stagebook.forecasting.preparation.timeline import make_timeline
from stagebook.forecasting.series import series_of
from stagebook.params.schema import Params
from stagebook.table import read_table


def opened(folder, frame, **settings):
    frame.to_csv(folder / "t.csv", index=False)
    params = Params.model_validate({"name": "t", "data": "t.csv", "task": "forecasting", **settings})
    table = read_table(params.data, root=folder, kinds=params.columns.declared_kinds())
    columns = assign_columns(table, params)
    return make_timeline(valid_rows(table, columns, params.cleaning).rows, columns, params.forecasting)


def test_chinese_quarters_and_numbered_shops_become_series(tmp_path):
    quarters = [f"{year}年第{quarter}季度" for year in (2022, 2023) for quarter in "一二三四"]
    frame = pd.DataFrame({"季度": quarters * 2, "门店": [7] * 8 + [12] * 8, "销量": range(100, 132, 2)})
    timeline = opened(tmp_path, frame, target="销量", columns={"time": "季度", "group": "门店"})
    series = series_of(timeline.periods, timeline.layout)
    assert [repr(one) for one in series] == ["“12”, 2022 Q1 to 2023 Q4", "“7”, 2022 Q1 to 2023 Q4"]


def test_periods_numbered_like_rows_are_a_time_axis_and_cleaning_applies(tmp_path):
    frame = pd.DataFrame({"t": range(1, 31), "y": [5.5, -999] + [6.5] * 28})
    cleaning = {"sentinels": [-999], "drop_rows": ["y > 7"]}
    frame.loc[29, "y"] = 8
    periods = opened(tmp_path, frame, target="y", columns={"time": "t"}, cleaning=cleaning).periods
    assert (periods["t"].tolist(), periods["y"].isna().sum()) == (list(range(1, 30)), 1)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"target": "word", "columns": {"time": "year"}}, "needs it to be number"),
        ({"target": "y", "columns": {"time": "word"}}, "date or number"),
        ({"target": "y", "columns": {"time": "year"}, "forecasting": {"regressors": ["y"]}}, "two roles"),
    ],
)
def test_a_column_that_cannot_play_its_part_is_refused(tmp_path, settings, said):
    frame = pd.DataFrame({"year": range(2000, 2020), "y": [1.5, 2.5] * 10, "word": ["a", "b"] * 10})
    with pytest.raises(InputError, match=said):
        opened(tmp_path, frame, **settings)
