"""Pages on a screen, a phone and paper. They are rendered with no kernel."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from stagebook.display.blocks import fold, grid, table
from stagebook.display.figures import panel, picture
from stagebook.language import speaking
from stagebook.site.card import Card
from stagebook.site.front import Front
from stagebook.site.inline import inline_page
from stagebook.site.render import render
from stagebook.site.typesetting import typeset

CAUTIONS = [{"code": "few_rows", "message": f"Caution {n}.", "severity": "warning", "remedy": ""} for n in range(9)]
WIDE = pd.DataFrame({f"measure{n}": [1000 * row + n for row in range(11, 71)] for n in range(30)})


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<p>Set columns.id.</p>", "<p>Set <code>columns.id</code>.</p>"),
        ("<p>请设置evaluation.by。</p>", "<p>请设置<code>evaluation.by</code>。</p>"),
        ("<p>Run `monitor` first</p>", "<p>Run <code>monitor</code> first</p>"),
        ("<p><strong>结论。</strong> 模型更好</p>", "<p><strong>结论。</strong>模型更好</p>"),
        ("<td>贷款金额</td>", '<td style="--least:4em">贷款金额</td>'),
        (f"<td>{'很长的一句话' * 5}</td>", f'<td style="--least:11em">{"很长的一句话" * 5}</td>'),
    ],
)
def test_settings_become_code_and_chinese_gets_its_room(written, shown):
    assert typeset(written) == shown


@pytest.mark.parametrize(
    "page",
    [
        "<p>data.csv, a@columns.id, model.skops, O`Neill and D`Arcy</p><td>Oslo</td>",
        "<pre>`a` columns.id</pre><code>columns.id</code><title>columns.id</title>",
        f"<script>show('<td>北京</td> columns.id {table(WIDE)}')</script>",
    ],
    ids=["text", "code", "script"],
)
def test_the_rest_keeps_its_bytes(page):
    assert typeset(page) == page


def drawing(inches, size):
    ax = panel("A chart", (inches, 2))
    ax.tick_params(labelsize=size)
    return picture(ax.figure)


def test_a_figure_scrolls_on_a_phone_only_if_its_type_would_be_too_small():
    assert typeset(small := drawing(2.9, 8)) == small
    assert typeset(drawing(7.5, 11)).startswith('<span class="drawing"><img')
    assert typeset(drawing(9, 8)).startswith('<span class="drawing" style="--least:770px"><img')


def test_the_copy_for_paper_keeps_spanning_headers_over_their_columns():
    frame = WIDE.head(2).set_axis(pd.MultiIndex.from_product([["north", "south"], WIDE.columns[:15]]), axis=1)
    parts = BeautifulSoup(typeset(frame.to_html()), "lxml").select(".on-paper table")
    sides = [th.text for part in parts for th in part.tr.select("th")[1:] for _ in range(int(th["colspan"]))]
    assert len(parts) > 1 and sides == ["north"] * 15 + ["south"] * 15


def front_page(**summary):
    front = Front("s", {"findings": CAUTIONS} | summary, picture={"title": "The answer", "html": drawing(7.5, 11)})
    return render("front", title="s", tabs=[], front=front)


def test_the_picture_stands_beside_the_drivers_unless_the_verdict_is_withheld():
    drivers = {
        "title": "Drivers",
        "lines": [{"name": f"{'很长' * 40}{end}{'的名字' * 20}", "size": 1} for end in "收支"],
    }
    page = BeautifulSoup(front_page(drivers=drivers), "lxml")
    assert page.select_one(".picture img") and len({one.text for one in page.select(".driver")}) == 2
    assert "<img" not in front_page(conclusion="withheld", answer="")


def test_a_chinese_front_page_says_so_also_inside_a_notebook(tmp_path):
    with speaking("zh"):
        page = front_page(task="clustering", rows={"read": 900, "used": 800})
    (tmp_path / "index.html").write_text(page, encoding="utf-8")
    assert '<html lang="zh-CN">' in page and 'lang="zh-CN"' in inline_page(tmp_path / "index.html", ".")
    assert "s · 聚类 · 900 行中的 800 行" in page and "另有 6 项" in page


def test_the_card_has_the_groups_rates_and_their_disparity():
    rates = {"title": "By sex", "header": ["", "Flagged"], "lines": [[["women"], ["12%", "9% to 16%"]]], "text": []}
    disparity = {"code": "disparity", "message": "Men are flagged more.", "severity": "warning", "remedy": ""}
    front = Front("s", {"findings": [disparity], "group_cards": [rates]})
    about = {"task": "classification", "training": None, "features": [], "reading": {"columns": []}}
    card = Card(front, {"name": "s", "data": {"source": "t.csv"}}, about | {"versions": {}, "format": 1})
    page = BeautifulSoup(render("card", title="s", tabs=[], card=card), "lxml")
    assert "9% to 16%" in page.select_one(".groups").text and not page.select("pre:not(.technical pre)")
    assert "Men are flagged more." in page.select_one(".groups").find_previous_sibling().text
    assert len(page.select(".finding")) == 1 and "No check found" not in page.text


def test_the_card_names_the_column_of_weights():
    front = Front("s", {"columns": {"Weight": {"used": False}, "note": {"used": False}}})
    manifest = {"data": {"source": "t.csv"}, "params": {"columns": {"weight": "weight"}}}
    facts = Card(front, manifest, {"task": "classification", "training": None}).data
    assert "“Weight”" in facts["Weights"] and facts["Not used"] == "“note”"


def crowded_page():
    sentence = "申请人过去十二个月的平均月收入明显低于其他人，需要核实。"
    body = [
        fold("Outer", "Folded once.", fold("Inner", "Folded twice.")),
        '<details class="code"><summary>Code</summary><pre>fit()</pre></details>',
        table(WIDE, most=60),
        WIDE.head(3).add(100_000).to_html(),
        grid(["名称", "说明", *"abcdefgh"], [["平均月收入", sentence, *["1,234,567"] * 8]]),
        grid(["Name", "Value"], [["x" * 200, "beyond"]]),
        f"<pre>{'wide ' * 60}last</pre>",
        drawing(9, 8),
    ]
    results = "".join(f'<div class="result">{part}</div>' for part in body)
    return typeset(front_page().replace("</main>", f"{results}</main>"))


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="It needs poppler.")
def test_paper_loses_nothing_but_code_even_with_no_script(browser, tmp_path):
    with browser() as page:
        page.set_content(re.sub("<body [^\n]*", "<body>", crowded_page()))
        page.pdf(path=tmp_path / "page.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], encoding="utf-8")
    wanted = {*WIDE.columns, *(f"{n:,}" for n in WIDE.stack()), *(str(n + 100_000) for n in WIDE.head(3).stack())}
    assert not {*wanted, "beyond", "last", "twice."} - set(text.split())
    assert all(caution["message"] in text for caution in CAUTIONS) and "fit()" not in text
    assert text.count("1,234,567") == 8 and text.count("x") >= 200


@pytest.mark.system
def test_a_phone_keeps_cells_and_figures_legible_and_does_not_scroll_sideways(browser):
    with browser() as page:
        page.set_viewport_size({"width": 390, "height": 800})
        page.set_content(crowded_page())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        name, sentence = (page.locator("td:visible", has_text=text).first for text in ("平均月收入", "需要核实"))
        assert name.bounding_box()["width"] >= 5 * 14 and sentence.bounding_box()["width"] >= 11 * 14
        assert [round(image.bounding_box()["width"]) for image in page.locator("img").all()] == [390, 770]
