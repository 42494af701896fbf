import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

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
