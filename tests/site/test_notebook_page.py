import base64
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import expect

from stagebook.display.theme import STYLES_MARK
from stagebook.language import speaking
from stagebook.project import BUNDLED
from stagebook.site.charts import PLOTLY
from stagebook.site.export import export_site
from stagebook.site.markdown import render_markdown
from stagebook.site.notebook_page import convert


def showing(data, source="1"):
    return new_code_cell(source, outputs=[new_output("display_data", data)])


def page_of(tmp_path, *cells):
    nbformat.write(new_notebook(cells=list(cells)), file := tmp_path / "01_own.ipynb")
    return BeautifulSoup(f"<main>{convert(file, tmp_path, None).body}</main>", "html.parser")


@pytest.mark.parametrize("broken", ["<div><details><b>mine", "<p>mine</p></div></div></main>"])
@pytest.mark.parametrize("kind", ["cell", "text/html", "text/markdown"])
def test_a_users_unbalanced_tags_stay_within_their_cell(tmp_path, kind, broken):
    cell = new_markdown_cell(broken) if kind == "cell" else showing({kind: broken})
    page = page_of(tmp_path, cell, new_markdown_cell("after"))
    assert [part.text.strip() for part in page.select("main > div")] == ["mine", "after"]


def test_every_picture_has_an_alt_text(tmp_path):
    page = page_of(tmp_path, showing({"text/html": '<img src="data:,"><img alt="Sales" src="data:,">'}))
    assert [image["alt"] for image in page.select("img")] == ["Figure", "Sales"]


def test_a_widget_with_no_saved_state_shows_its_other_form(tmp_path):
    widget = {"application/vnd.jupyter.widget-view+json": {"model_id": "m"}, "text/html": "<b>table</b>"}
    assert page_of(tmp_path, showing(widget)).select_one(".result").text.strip() == "table"


def test_the_richest_form_of_an_output_is_shown_and_code_is_highlighted_as_text(tmp_path):
    page = page_of(tmp_path, showing({"text/plain": "plain", "text/html": "<b>rich</b>"}, "import a  # <b>"))
    assert page.select_one(".result").text.strip() == "rich"
    assert page.select_one(".code .kn").text == "import" and page.select_one(".code .c1").text == "# <b>"


PNG = b"\x89PNG\r\n\x1a\n and so on"
PACKED = base64.b64encode(PNG).decode()
FORMS = {
    "markdown": lambda address: new_markdown_cell(f"![mine]({address})"),
    "pasted": lambda address: new_markdown_cell(f'See <img src="{address}" width="80">.'),
    "output": lambda address: showing({"text/html": f'<img src="{address}">'}),
    "markdown output": lambda address: showing({"text/markdown": f"![mine]({address})"}),
}


@pytest.fixture
def pictured(tmp_path):
    """The page of a cell, in a project with pictures in and around it."""
    root = tmp_path / "project"
    (home := root / "notebooks").mkdir(parents=True)
    for file in (home / "a.png", home / "图 1.png", root / "b.png", tmp_path / "outside.png"):
        file.write_bytes(PNG)
    (home / "notes.png").write_text("not for the page")

    def page(cell):
        nbformat.write(new_notebook(cells=[cell]), file := root / "01_own.ipynb")
        return BeautifulSoup(convert(file, home, None, root).body, "html.parser")

    return page


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("address", ["a.png", "./a.png?raw=1", "../b.png", "图%201.png"])
def test_a_picture_of_the_project_is_embedded(pictured, form, address):
    assert pictured(FORMS[form](address)).img["src"] == f"data:image/png;base64,{PACKED}"


@pytest.mark.parametrize("form", ["markdown", "pasted"])
def test_an_attachment_is_embedded(pictured, form):
    cell = FORMS[form]("attachment:my%20shot.png")
    cell.attachments = {"my shot.png": {"image/png": PACKED}}
    assert pictured(cell).img["src"] == f"data:image/png;base64,{PACKED}"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("address", "note"),
    [
        ("../../outside.png", "“outside.png” lies outside the project"),
        ("notes.png", "“notes.png” is not a picture"),
        ("gone.png", "“gone.png” was not found"),
        ("attachment:gone.png", "“gone.png” is not attached"),
        ("https://me:pass@pictures.example/c.png?token=1", "“c.png” is on the network"),
    ],
)
def test_any_other_picture_leaves_a_note(pictured, form, address, note):
    page = pictured(FORMS[form](address))
    assert page.img is None and note in page.text and "pictures.example" not in str(page)


@pytest.mark.skipif(sys.platform == "win32", reason="Links need privileges.")
def test_a_link_out_of_the_project_is_not_followed(pictured, tmp_path):
    (tmp_path / "project/notebooks/link.png").symlink_to(tmp_path / "outside.png")
    assert "lies outside the project" in pictured(FORMS["pasted"]("link.png")).text


@pytest.mark.parametrize(
    "data",
    [
        {"application/vnd.jupyter.widget-view+json": {"model_id": "m"}, "text/plain": "IntSlider(value=0)"},
        {"application/vnd.vegalite.v5+json": {}, "text/plain": "<VegaLite 5 object>"},
        {"text/html": '<style>a {}</style><div id="v"></div><script>load("https://cdn.example/vega")</script>'},
        {"application/javascript": "Bokeh.embed()", "application/vnd.bokehjs_exec.v0+json": {}},
        {"text/html": '<iframe src="map.html"></iframe>'},
        {PLOTLY: {"data": [{"type": "scattergeo"}]}},
    ],
)
def test_an_output_that_a_page_cannot_show_leaves_a_note(tmp_path, data):
    page = page_of(tmp_path, showing(data))
    assert "the report cannot show it" in page.select_one(".result").text and not page.select("script, iframe")


@pytest.mark.system
def test_plotly_charts_work_offline_with_one_script_and_only_where_needed(tiny, browser):
    chart = "import plotly.express as px\npx.bar(x=['a', 'b', '</script>'], y=[1, 2, 3])"
    tiny.stage("02_show", chart, f"{chart}.show()")
    tiny.stage("03_more", chart)
    tiny.report()
    export_site(tiny.root / "reports/s", tiny.root / "one.html")
    pages = {"reports/s/01_read.html": 0, "reports/s/02_show.html": 2, "one.html": 3}
    with browser() as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        for name, charts in pages.items():
            assert tiny.read(name).count("* plotly.js v") == min(charts, 1)
            assert STYLES_MARK not in tiny.read(name)
            page.goto((tiny.root / name).as_uri())
            expect(page.locator(".plotly-chart .bars .point")).to_have_count(3 * charts, timeout=60_000)
    assert all(address.startswith(("file:", "data:")) for address in asked)


@pytest.mark.parametrize("returned", ["[Text(0.0, 1.0, 'Mine')]", "<matplotlib.legend.Legend at 0x7f00>"])
def test_what_a_plotting_call_returns_is_left_out(tmp_path, returned):
    assert not page_of(tmp_path, showing({"text/plain": returned})).select(".result")


def test_formulas_become_mathml_and_prices_stay_text(tmp_path):
    cells = map(new_markdown_cell, ["$R^2$", r"$$\frac{a}{b}$$", "From $5 to $10.", r"$\left( x^$"])
    page = page_of(tmp_path, *cells)
    assert page.select_one("math msup").text == "R2" and page.select_one("math[display=block] mfrac").text == "ab"
    assert "From $5 to $10." in page.text and r"$\left( x^$" in page.text


def test_bold_chinese_may_end_in_punctuation():
    shown = render_markdown("**注意：**团购**a**，中间。**“`b`”**和`**c：**d`")
    assert shown.strip() == (
        "<p><strong>注意：</strong>团购<strong>a</strong>，中间。<strong>“<code>b</code>”</strong>和<code>**c：**d</code></p>"
    )


def test_stock_paragraphs_are_translated_and_a_users_own_stay(tmp_path):
    stock = next(cell for cell in nbformat.read(BUNDLED / "notebooks/01_eda.ipynb", 4).cells if "# " in cell.source)
    with speaking("zh"):
        page = page_of(tmp_path, new_markdown_cell(f"{stock.source}\n\nMy own words."), showing({"text/plain": "1"}))
    assert not page.h1.text[0].isascii() and "My own words." in page.text and page.summary.text == "代码"
