"""A parameter file's faults are told in its own language."""

import pytest

from stagebook.errors import InputError, suggest
from stagebook.language import language, speaking
from stagebook.params.listing import digest_of
from stagebook.params.loading import load_params
from stagebook.params.source import Source
from stagebook.study.changes import changed_settings

CHINESE = "objective: 哪些客户会违约？\ndata: t.csv\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"{CHINESE}seed: 一", "s.yaml：seed 为“一”，但应为整数。"),
        (f"{CHINESE}history: {{keep: -1}}", "history.keep 为“-1”，但应不小于 0。"),
        (f"{CHINESE}modeling: {{effort: 快}}", "应为 'quick'、'standard' 或 'thorough'。"),
        (f"{CHINESE}effort: quick", "没有“effort”这项设置。它应写在 modeling 之下。"),
        (f"{CHINESE}target：违约\nseed: 1", "第 3 行：“：”是全角符号"),
        (f"{CHINESE}columns: {{time: 周，group: 门店}}", "第 3 行：“，”是全角符号"),
        (f"{CHINESE}columns: {{time：周}}", "第 3 行：“：”是全角符号"),
        ("objective：谁会违约？\ndata：t.csv", "第 1 行：“：”是全角符号"),
        ("objective: 目标：降低违约，提高利润\ndata: [", "不是有效的 YAML"),
        ("report: {language: zh}\ndata: [", "不是有效的 YAML"),
        (f"{CHINESE}extends: gone.yaml", "都找不到它"),
        ("extends: base.yaml\nseed: x", "应为整数"),
        (f"{CHINESE}report: {{language: en}}\nseed: x", "it should be a plain integer"),
    ],
)
def test_a_fault_is_told_in_the_file_s_language(scratch, text, said):
    scratch.write("params/base.yaml", CHINESE)
    scratch.write("params/s.yaml", text)
    with pytest.raises(InputError) as refusal:
        load_params(scratch.root / "params/s.yaml")
    assert said in str(refusal.value) and language() == "en"


def test_names_joined_by_a_full_width_comma_are_told_from_a_misspelling():
    assert "plain comma" in suggest("备注，电话", ["备注", "电话"])
    assert "收入，税后" in suggest("收入，税厚", ["收入，税后", "收入"])


def test_the_language_is_no_part_of_the_data_s_digest(tmp_path):
    source = Source.of([{"example": "penguins"}, {"example": "concrete"}])
    with speaking("zh"):
        chinese = digest_of(source, tmp_path)
    assert chinese == digest_of(source, tmp_path)


def test_a_long_setting_keeps_the_part_that_changed():
    before, after = (f"{'很长的问题' * 9}{word}{'很长的问题' * 9}" for word in ("收入", "支出"))
    (said,) = changed_settings("objective", before, after)
    assert "收入" in said and "支出" in said
