"""All names and numbers here are made up."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from stagebook.display.aliases import Aliases
from stagebook.display.figures import picture
from stagebook.display.labels import shorten, told_apart, wrapped
from stagebook.display.stand_ins import stem_in_words, worded
from stagebook.display.words import number
from stagebook.language import LANGUAGES, catalogue, speaking
from stagebook.privacy.patterns import shape_of
from stagebook.privacy.vocabulary import private_words
from stagebook.secrecy import hide_paths
from stagebook.site.gate import Gate
from stagebook.site.passages import passages
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.private_columns import Column
from stagebook.site.private_values import PrivateValues
from stagebook.study.hiding import hide

HOMES = [f"杭州市西湖区文三路翠苑新村{block}幢二单元五零一室" for block in ("十七", "廿八")]
LABELS = {
    "经理": ["孙立新", "王伟", "林明", "何一", "高峰"],
    "手机": ["13911220001", "13722334455"],
    "身份证": ["33010619900307123X", "330106198512240048"],
    "住址": HOMES,
    "邮箱": ["siobhan.okafor@private.example", "b@private.example"],
    "工牌": ["P-012", "4830271"],
    "班组": ["3组", "甲", "乙", "丙"],
}
SHOP = "杭州市西湖区文三路旗舰店（原翠苑门市部）"


@pytest.fixture(autouse=True)
def chinese():
    with speaking("zh"):
        yield


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    columns = {name: np.resize(labels, 60) for name, labels in LABELS.items()} | {"门店": SHOP}
    return pd.DataFrame(columns | {"年薪": 123_456.0 + 1111 * np.arange(60), "y": rng.normal(size=60).round(4)})


@pytest.fixture(scope="module")
def gate(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    known = Aliases(labels={"诊断": {"痛风": "rare 诊断 1"}}, headers={"周小梅": "person 1"})
    reasons = dict.fromkeys([*LABELS, "年薪"], "declared") | {"经理": "names"}
    hide(known, table, dict.fromkeys([*LABELS, "门店"], "category"), reasons, folder)
    return Gate.of([folder], {"data": {"path": "a.csv"}})


def alias(gate, value):
    return next(filter(None, (column.alias_of(value) for column in gate.values.columns)))


def test_stand_ins_are_worded_on_pages_but_not_in_data_or_code(gate):
    kept = "<code>(missing)</code><p>Take (all) rows, above the limit.</p>"
    page = gate.page("a.html", f"<td>(missing)</td><td>痛风</td><th>周小梅</th><p>有 (hidden) 等</p>{kept}")
    assert page == f"<td>（缺失）</td><td>罕见诊断 1</td><th>匿名人员 1</th><p>有（已隐藏）等</p>{kept}"
    assert gate.page("a.html", page) == page
    assert gate.data({"(missing)": "痛风"}) == {"(missing)": "rare 诊断 1"}
    spaced = gate.page("a.html", "<p>和 痛风、和 below the limit 的、孙立新的</p><pre>13 (hidden)</pre>")
    assert spaced == f"<p>和罕见诊断 1、和低于界限的、{alias(gate, '孙立新')} 的</p><pre>13 （已隐藏）</pre>"
    assert worded("城市=(rare level 2)") == "城市=（罕见类别 2）"
    assert [stem_in_words("店 no.", "店"), stem_in_words("tel no.", "tel no.")] == ["店代号", "tel no."]


def test_no_sentence_of_the_catalogue_is_taken_for_a_name():
    sentences = [text for text in vars(catalogue("zh"))["_catalog"].values() if "{" not in text and "。" in text]
    names = sorted({text[at : at + size] for text in sentences[::5] for at, size in ((1, 2), (3, 3), (2, 7))})
    values = PrivateValues([Column("姓名", [name for name in names if name.isalpha()], None, "names")])
    assert [text for text in sentences[::5] if "`" not in text and "\n" not in text and values.find(text)] == []


@pytest.mark.parametrize(
    ("text", "shown", "value"),
    [
        ("何一的业绩", "{}的业绩", "何一"),
        ("请找林明。", "请找{}。", "林明"),
        ("3组", "{}", "3组"),
        ("只看班组 == '甲'", "只看班组 == '{}'", "甲"),
        ("证号33010619900307123x已核", "证号{}已核", "33010619900307123X"),
        ("483.0271万", "{}", "4830271"),
        ("139.11220001亿", "{}", "13911220001"),
        ("139.1122亿", "(hidden)", None),
        ("年薪为 12.35万", "年薪为 (hidden)", None),
        ("年薪是123456", "年薪是(hidden)", None),
        ("共 3 组，均值 12.35万，年薪 12万", "共 3 组，均值 12.35万，年薪 12万", None),
        (shorten(HOMES[0], 16), "(hidden)", None),
        (shorten("33010619900307123X", 12), "{}", "33010619900307123X"),
        (shorten("siobhan.okafor@private.example", 20), "{}", "siobhan.okafor@private.example"),
        (told_apart(HOMES, 16)[1], "{}", HOMES[1]),
        ("联系…11220001", "联系(hidden)", None),
        (shorten(SHOP, 20), shorten(SHOP, 20), None),
    ],
)
def test_a_value_is_found_amid_chinese_in_myriads_and_cut(gate, text, shown, value):
    assert gate.data(text) == shown.format(value and alias(gate, value))


def test_a_wrapped_label_is_one_value(gate):
    ax = Figure().subplots()
    labels = ["由王伟负责", "工牌P-012", HOMES[0], "孙立新", "(any rarer level)"]
    ax.bar([*wrapped(labels[:1], 4, 9), *wrapped(labels[1:], 6, 19)], range(5))
    ax.figure.set_label("图")
    text = "".join(passages(gate.page("a.html", picture(ax.figure))))
    assert not any(part in text for part in ("王", "伟", "012", "翠", "室", "孙", "level"))


@pytest.mark.parametrize("code", LANGUAGES)
@pytest.mark.parametrize("title", ["年薪", ""])
def test_a_users_figure_is_screened_in_any_language(gate, table, code, title):
    ax = Figure().subplots()
    ax.scatter(table["年薪"], table.y)
    ax.set_xlabel(title)
    with speaking(code):
        output = {"data": {"text/html": picture(ax.figure)}}
        assert PrivacyFilter([], table.columns, gate).exposes(output, "plot()" if title else "plot(t['年薪'])")


def test_outputs_in_chinese_are_withheld_as_those_in_english(gate, table, tmp_path):
    table.to_parquet(tmp_path / "train.parquet")
    screen, highest = PrivacyFilter([tmp_path / "train.parquet"], table.columns, gate), table["年薪"].max()
    for text in (f"最高的是{highest:,.0f}元", f"最高：{number(highest - 1111)}"):
        assert screen.exposes({"text": text}, "t['年薪'].max()")
    assert screen.exposes({"text": "依次为：甲、乙、丙。"}, "print(order)")
    rows = "\n".join(f"{number(pay)}，{y}" for pay, y in table[["年薪", "y"]][:8].to_numpy())
    (note,) = screen.screened([{"text": rows}], "show()")
    assert "此输出含有原始数据行" in note["data"]["text/html"]
    assert not screen.exposes({"text": "共有60行，均值为0.08。"}, "print(len(t))")


def test_no_word_of_an_address_is_shown_though_it_runs_into_a_number():
    frame = pd.DataFrame({"住址": [f"杭州市文三路{at}号翠苑新村3幢101室" for at in range(100, 120)]})
    assert {"三路", "翠苑", "苑"} <= set(private_words(frame, {"住址": "text"}, {"住址": "text"}))
    assert [shape_of([label]) for label in ("电话+8613812345678", "微信wxid_ab12")] == ["phones", "handles"]


def test_a_path_needs_no_space_before_it(tmp_path):
    assert hide_paths(f"已写入{tmp_path}/a.csv", tmp_path) == "已写入./a.csv"
