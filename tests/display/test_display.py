import base64
import re
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from stagebook.display.blocks import Note
from stagebook.display.figures import panel, picture, use_theme
from stagebook.display.words import listing, number, percent, shorten
from stagebook.findings import Check, Checks, Finding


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
    assert shorten("客户流失预测模型", 8) == "客户流…"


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
    assert "Only 12." in shown and "no leak" not in shown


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
