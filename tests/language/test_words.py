"""Numbers, lists and labels, in English and in Chinese."""

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from stagebook.compute.parallel import _elsewhere
from stagebook.display.blocks import table
from stagebook.display.labels import shorten, told_apart, width_of, wrapped
from stagebook.display.words import as_typed, count, names, number, numbers, span
from stagebook.language import language, sentences, speaking, tr
from stagebook.params.schema import Params


@pytest.mark.parametrize(
    ("value", "english", "chinese"),
    [
        (98_765, "98,765", "98,765"),
        (100_000, "100,000", "10万"),
        (-2_876_543, "-2,876,543", "-287.7万"),
        (99_999_999, "99,999,999", "1亿"),
        (123_456_789, "123,456,789", "1.235亿"),
    ],
)
def test_large_numbers_are_in_myriads_in_chinese_only(value, english, chinese):
    assert number(value) == english
    with speaking("zh"):
        assert number(value) == chinese


def test_numbers_get_the_digits_that_tell_them_apart():
    assert numbers([42.031, 42.038]) == ["42.03", "42.04"] and numbers([0.1 + 0.2, 0.3]) == ["0.300", "0.300"]
    assert "42.031" in table(pd.DataFrame({"latitude": [42.031, 42.0312, 42.058]}))
    assert "0.831<" in table(pd.DataFrame({"score": [0.8312, 0.8313, 0.5]}))
    with speaking("zh"):
        assert numbers([123_456, 123_470]) == ["12.346万", "12.347万"]
        assert numbers([8_500, 152_000]) == ["0.85万", "15.2万"]
        assert numbers([950, 99_760, 104_100]) == ["950", "9.976万", "10.41万"]


def test_chinese_has_spaces_beside_numbers_and_latin_words_only():
    with speaking("zh"):
        assert (span("1", "2"), span("低", "高"), count(1200, "row")) == ("1 至 2", "低至高", "1,200 行")
        assert names("甲乙丙") == "“甲”、“乙”和“丙”" and names("甲乙丙丁", 3) == "“甲”、“乙”及另外 2 项"
        assert sentences("好。", "", "ROC AUC 很高。") == "好。ROC AUC 很高。"
        assert tr("My own {words}", words="{北京 朝阳}") == "My own {北京 朝阳}"
    assert sentences("“好。”", "Good.") == "“好。” Good."


def test_a_worker_that_inherits_nothing_is_told_the_language():
    assert _elsewhere("zh", language) == "zh"


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({}, "en"),
        ({"objective": "哪些贷款会违约？"}, "zh"),
        ({"objective": "用 XGBoost 预测 loan_status"}, "zh"),
        ({"objective": "Which loans will 违约?"}, "en"),
        ({"objective": "Predict 贷款是否违约"}, "en"),
        ({"objective": "Explain “贷款发放后是否违约”"}, "en"),
        ({"objective": "売上を予測する"}, "en"),
        ({"objective": "哪些贷款会违约？", "report": {"language": "English"}}, "en"),
        *(({"report": {"language": typed}}, "zh") for typed in ("ZH", "zh-CN", "zh_Hans", "中文", "Chinese")),
    ],
)
def test_the_language_is_the_one_that_is_set_or_else_the_objectives(given, code):
    params = Params.model_validate({"data": "t.csv", "target": "y", **given})
    assert params.language == params.stored()["report"]["language"] == code
    assert ("report" in params.chosen()) == ("report" in given)


def test_labels_keep_the_part_in_which_they_differ():
    classes = ["贷款发放后十二个月内发生过逾期的客户群体", "贷款发放后十二个月内从未逾期的客户群体"]
    late, punctual = told_apart(classes, 16)
    assert "发生过" in late and "从未" in punctual and max(map(width_of, [late, punctual])) <= 26
    assert shorten("Average monthly household income", 20) == "Average mo…ld income"
    assert wrapped(["Average monthly household income"], 20) == ["Average monthly\nhousehold income"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("ab 贷款", min_size=1, max_size=30), max_size=6), st.integers(4, 20))
def test_labels_that_differ_never_read_the_same(labels, width):
    distinct = len({" ".join(label.split()) for label in labels})
    assert len(set(told_apart(labels, width))) == distinct
    assert all(width_of(shorten(label, width)) <= width for label in labels)


def test_a_cost_keeps_the_digits_that_were_typed():
    assert as_typed([0.5, 987_650]) == ["0.5", "987,650"]
    with speaking("zh"):
        assert as_typed([20_000, 987_650]) == ["2万", "98.765万"]
