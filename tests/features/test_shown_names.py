import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

import stagebook as sb
from stagebook.features.construct import Bins
from stagebook.features.overview import draw_pipeline
from stagebook.language import speaking
from stagebook.privacy.vocabulary import aliased_feature, shown_feature


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("年龄 is missing", "年龄（是否缺失）"),
        ("日期: month", "日期：月份"),
        ("日期 (weekday)", "日期（星期）"),
        ("城市: share of 是", "城市：“是”占比"),
        ("年龄 is missing × 城市=北京", "年龄（是否缺失） × 城市=北京"),
        ("component_2", "成分 2"),
        ("children=3 or more", "children=3 or more"),
        ("month", "month"),
    ],
)
def test_only_what_a_step_added_to_a_name_is_translated(name, shown):
    assert shown_feature(name) == name
    with speaking("zh"):
        assert (shown_feature(name), aliased_feature(name)) == (shown, name)


def test_a_pipeline_tells_a_texts_word_from_a_dates_part_and_keeps_its_real_names():
    rows = pd.DataFrame({"note": ["month"] * 10, "age": [10.0, 30] * 5})
    encoders = [("text", sb.TfidfEncoder(), ["note"]), ("categories", sb.OneHot(), ["age"])]
    encode = ColumnTransformer(encoders, verbose_feature_names_out=False)
    with speaking("zh"):
        drawing = draw_pipeline(Pipeline([("bins", Bins({"age": {"edges": [18]}})), ("encode", encode)]), rows)
        names = drawing.fitted.get_feature_names_out().tolist()
        assert names == ["note: month", "age=18 or more", "age=under 18"]
        assert list(map(drawing.shown, names)) == ["note: month", "age=18 及以上", "age=小于 18"]
