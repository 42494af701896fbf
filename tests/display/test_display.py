import base64
import re
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from matplotlib.figure import Figure

from stagebook.display.blocks import Note
from stagebook.display.figures import panel, picture, use_theme
from stagebook.display.intervals import score_table
from stagebook.display.labels import shorten
from stagebook.display.local_ticks import word_ticks
from stagebook.display.panels import label_rows, titled
from stagebook.display.words import listing, number, percent
from stagebook.findings import Check, Checks, Finding
from stagebook.language import speaking


@pytest.mark.parametrize(
    ("value", "written"),
    [(0.012345, "0.0123"), (12.345, "12.3"), (12345.6, "12,346"), (7, "7"), (1e-9, "1.00e-09"), (None, "–")],
)
def test_numbers_are_rounded_for_reading(value, written):
    assert number(value) == written


def test_only_nothing_reads_0_percent_and_only_everything_100():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


def test_long_lists_and_wide_labels_are_cut():
    assert listing("abcdefg", 3) == "a, b and 5 more"
    assert shorten("客户流失预测模型", 8) == "客户…型"


def test_users_text_stays_text_in_sentences_and_tables():
    shown = Note("<b>", pd.DataFrame({"<i>": ["<script>"]}))._repr_html_()
    assert not re.search("<(b|i|script)>", shown) and "&lt;script&gt;" in shown


def svg_of(tag):
    return ET.fromstring(base64.b64decode(tag.partition("base64,")[2].rstrip('">')))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_figure_keeps_its_labels_as_text_and_its_bytes_from_run_to_run():
    def drawn():
        ax = panel('a "chart"')
        ax.plot([1, 1000], [1, 2])
        ax.set(xscale="log", title="收入 $_x$ <b>\x01")
        return picture(ax.figure)

    svg = svg_of(drawn())
    assert {"收入 $_x$ <b>", "1,000"} <= {node.text for node in svg.iter()}
    assert drawn() == drawn() and 'alt="a &quot;chart&quot;"' in drawn()


def test_a_check_that_could_not_run_is_never_shown_as_passed():
    fired = Check("few_rows", (Finding("few_rows", (), "Only 12."),))
    shown = Checks([Check("suspected_leak", skipped="One column."), Check("collinear"), fired])._repr_html_()
    assert "The checks found no collinear columns." in shown and "not checked. One column." in shown
    assert "Only 12." in shown and "no sign of a leak" not in shown


def test_a_users_figure_takes_its_own_layout_and_is_shown_whole():
    use_theme()
    figure = Figure(figsize=(4, 3))
    figure.colorbar(figure.subplots().imshow(np.eye(3)))
    figure.tight_layout()
    figure.suptitle("above", y=1.3)
    assert float(svg_of(picture(figure)).get("height").removesuffix("pt")) > 3.5 * 72


@pytest.mark.parametrize("style", [".", "-"])
def test_a_dense_plot_stays_small(style):
    figure = Figure(figsize=(4, 3))
    figure.subplots().plot(*np.random.default_rng(0).random((2, 20_000)), style)
    assert len(picture(figure)) < 400_000


def drawn_texts(figure):
    return ["".join(node.itertext()).strip() for node in svg_of(picture(figure)).findall(".//{*}text")]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("label", "drawn"),
    [("$R^2$", "R2"), ("CO$_2$ by $n$", "CO2byn"), (r"$\alpha = 1$", "α=1"), ("拟合$R^2$", "拟合R2")],
)
def test_a_formula_in_a_users_figure_is_drawn_as_one(label, drawn):
    use_theme()
    ax = Figure().subplots()
    ax.plot([1, 2], label=label)
    ax.set(title=label, xlabel=label, ylabel=label, xticks=[0], xticklabels=["$x_1$"])
    ax.legend()
    glyphs = [sorted("".join(text.split())) for text in drawn_texts(ax.figure)]
    assert glyphs.count(sorted(drawn)) == 4 and sorted("x1") in glyphs and ax.get_title("left") == label


@pytest.mark.parametrize("label", ["cost_$_per_$", "$5 to $10", "$5-$10", "pay ($) by rent ($)", "$$", r"$\nosuch$"])
def test_dollar_signs_that_are_no_formula_stay_text(label):
    use_theme()
    for ax in (Figure().subplots(), panel("ours")):
        ax.bar([label], [1])
        ax.set(title=label)
        assert drawn_texts(ax.figure).count(label) == 2


@pytest.mark.parametrize(
    ("draw", "alt"),
    [
        (lambda rows, ax: sns.barplot(rows["组"].value_counts(), orient="y", ax=ax), "组, count. Bars: 甲 3, 乙 2"),
        (lambda rows, ax: sns.boxplot(rows, x="组", y="n", ax=ax), "n, 组. Boxes with medians 2 and 15"),
        (lambda rows, ax: sns.scatterplot(rows, x="n", y="n", ax=ax), "n. 5 points, at heights from 1 to 20"),
        (
            lambda rows, ax: sns.histplot(rows, x="n", bins=19, ax=ax),
            "Count, n. 19 bars of sizes from 0 to 1, between 1.50 and 19.5",
        ),
        (lambda rows, ax: ax.plot(range(9)), "unlabelled. 1 line, at heights from 0 to 8"),
        (lambda rows, ax: sns.heatmap(np.eye(2), ax=ax), "unlabelled. Shades from 0 to 1"),
        (lambda rows, ax: ax.set_title("Empty", loc="center"), "Empty"),
    ],
)
def test_a_users_figure_is_described_with_its_numbers(draw, alt):
    use_theme()
    ax = Figure().subplots()
    draw(pd.DataFrame({"组": list("甲甲甲乙乙"), "n": [1, 2, 3, 10, 20]}), ax)
    assert picture(ax.figure).startswith(f'<img alt="Chart: {alt}"')


def test_scores_read_well_with_no_styles():
    shown = score_table({"Model": {"roc_auc": {"value": 0.863, "low": 0.85, "high": 0.876}}}, ["roc_auc"])
    text = re.sub("<[^>]*>", "", shown.replace("<br>", "\n"))
    assert "0.863 (0.850 to 0.876)" in text and "ROC AUC\nRanking" in text


def test_the_lines_of_a_wrapped_chinese_label_end_together():
    ax = panel("ours")
    ax.set_yticks([0.5], ["申请人过去十二个月\n收入"])
    lines = [node for node in svg_of(picture(ax.figure)).findall(".//{*}text") if not node.text.isascii()]
    starts = [float(re.search(r"translate\((\S+)", node.get("transform"))[1]) for node in lines]
    assert starts[1] - starts[0] == pytest.approx(7 * 9.5, abs=0.5)


def test_a_panel_keeps_long_titles_and_labels_apart():
    name = "申请人在过去十二个月里的平均{}金额按照银行流水计算"
    ax = titled("ours", name.format("收入"), "note")
    label_rows(ax, [name.format(word) for word in ("收入", "支出", *"甲乙丙丁")])
    assert name.format("收入") in "".join(drawn_texts(ax.figure))
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 6


def test_a_users_figure_is_described_in_chinese():
    ax = Figure().subplots()
    ax.plot(range(9))
    with speaking("zh"):
        assert picture(ax.figure).startswith('<img alt="图表：无标题。1 条线，纵轴范围 0 至 8"')


@pytest.mark.parametrize(("freq", "periods", "label"), [("MS", 12, "3月"), ("D", 90, "2月"), ("h", 48, "1月2日")])
def test_a_series_that_pandas_draws_has_chinese_months(freq, periods, label):
    ax = panel("x", (6, 3))
    pd.Series(range(periods), pd.date_range("2025-01-01", periods=periods, freq=freq)).plot(ax=ax)
    with speaking("zh"):
        word_ticks(ax.xaxis)
        labels = " ".join(text.get_text() for text in ax.get_xticklabels(which="both"))
    assert label in labels and not re.search("[A-Za-z]", labels)
