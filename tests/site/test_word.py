"""The Word export, of sites that are rendered with no kernel."""

import base64
import io
from pathlib import Path

import docx
import pandas as pd
import pytest
from PIL import Image

from stagebook.display.blocks import fold, table
from stagebook.display.figures import panel, picture
from stagebook.errors import InputError
from stagebook.files import write_json, write_text
from stagebook.language import speaking
from stagebook.runner import handover
from stagebook.runner.job import Folders
from stagebook.site.export import check_export_name, export_site, origin_of
from stagebook.site.render import render
from stagebook.site.word import pictures
from stagebook.site.word.styles import TEXT_WIDTH

TABS = [("index.html", "Summary"), ("01_eda.html", "EDA")]


def write_site(site, stage, front='<div class="front"><h1>Who pays?</h1><p class="answer">Most do.</p></div>'):
    for (name, _), body in zip(TABS, (front, stage), strict=True):
        write_text(site / name, render("layout", title="Who pays? · s", tabs=TABS, body=body))


@pytest.fixture
def exported(tmp_path):
    def export(stage):
        write_site(tmp_path / "s", stage)
        export.remark = export_site(tmp_path / "s", tmp_path / "s.docx")
        return docx.Document(tmp_path / "s.docx")

    return export


def cells(found):
    return [[cell.text for cell in row.cells] for row in found.rows]


def test_the_answer_comes_first_then_the_stages_with_their_folds_and_no_code(exported):
    code = '<details class="code"><summary>Code</summary><pre>fit()</pre></details><p class="technical">serve</p>'
    document = exported(f"<h1>Explore</h1><h2>Gaps</h2>{code}" + fold("More", "<b>&\x02 a caution"))
    assert [(one.style.name, one.text) for one in document.paragraphs] == [
        ("Title", "Who pays?"),
        ("Answer", "Most do."),
        ("Heading 1", "Explore"),
        ("Heading 2", "Gaps"),
        ("Heading 4", "More"),
        ("Normal", "<b>& a caution"),
    ]


def test_a_table_is_editable_and_one_too_wide_continues_with_its_first_column(exported):
    frame = pd.DataFrame({f"measurement{n}": [n + 0.25, n + 0.75] for n in range(14)})
    parts = exported(table(frame.set_axis(pd.Index(["北", "南"], name="side")).reset_index())).tables
    assert len(parts) > 1 and all([line[0] for line in cells(part)[1:]] == ["北", "南"] for part in parts)
    assert [name for part in parts for name in cells(part)[0][1:]] == list(frame.columns)
    assert cells(parts[0])[1][1] == "0.250"
    assert all(sum(column.width.pt for column in part.columns) <= TEXT_WIDTH + 1 for part in parts)


def test_a_list_keeps_its_numbers(exported):
    paragraphs = exported('<ol start="3"><li>third</li><li>fourth</li></ol>').paragraphs
    assert [one.text for one in paragraphs[-2:]] == ["3. third", "4. fourth"]


def test_spanning_cells_are_merged(exported):
    (found,) = exported(
        '<table><tr><th rowspan="2">a</th><td colspan="2">b</td></tr><tr><td>c</td><td>d</td></tr></table>'
    ).tables
    assert cells(found) == [["a", "b", "b"], ["a", "c", "d"]]


def test_a_figure_is_sharp_and_described(exported):
    document = exported(picture(panel("Sales by month").set_title("Sales").figure))
    (shape,) = document.inline_shapes
    (image,) = (part for part in document.part.related_parts.values() if part.content_type == "image/png")
    assert Image.open(io.BytesIO(image.blob)).width / shape.width.inches >= 299
    assert shape._inline.docPr.get("descr") == "Sales by month" and exported.remark == ""


def test_the_font_that_chinese_labels_need_is_named(exported, monkeypatch):
    monkeypatch.setattr(pictures, "findSystemFonts", list)
    exported(picture(panel("").set_title("销量").figure))
    assert "Noto Sans CJK SC" in exported.remark


def test_a_picture_takes_in_no_file(tmp_path):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "own.png")
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8">'
        f'<image href="{tmp_path}/own.png" width="8" height="8"/></svg>'
    )
    drawn = pictures.picture_at(f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}")
    assert Image.open(io.BytesIO(drawn.png)).convert("RGB").getpixel((9, 9)) == (255, 255, 255)


def test_it_speaks_the_language_of_the_pages(tmp_path):
    with speaking("zh"):
        write_site(tmp_path / "s", '<div class="plotly-chart"></div>')
    export_site(tmp_path / "s", tmp_path / "s.docx")
    document = docx.Document(tmp_path / "s.docx")
    assert document.core_properties.language.startswith("zh") and "交互" in document.paragraphs[-1].text


def publish(project, words):
    folders = Folders(project, "s")
    write_json(folders.next_run / "manifest.json", {})
    write_site(folders.next_site, words)
    return " ".join(handover.hand_over(folders))


def test_a_rerun_remakes_an_export_and_an_edited_one_is_the_users(scratch):
    reports = scratch.project.reports
    publish(scratch.project, "Kestrel")
    kept, edited = reports / "s.docx", reports / "mine.DOCX"
    for file in (kept, edited):
        export_site(reports / "s", file)
    docx.Document(edited).save(edited)
    assert (origin_of(kept), origin_of(edited)) == (("export", ["s"]), ("", []))
    assert "Made reports/s.docx again" in publish(scratch.project, "Osprey")
    assert [docx.Document(file).paragraphs[-1].text for file in (kept, edited)] == ["Osprey", "Kestrel"]
    check_export_name(kept)
    with pytest.raises(InputError, match="was edited"):
        check_export_name(edited)
    with pytest.raises(InputError, match="docx for Word"):
        check_export_name(reports / "s.doc")


def test_an_export_that_is_open_in_word_does_not_stop_a_rerun(scratch, monkeypatch):
    publish(scratch.project, "Kestrel")
    export_site(scratch.project.reports / "s", scratch.project.reports / "s.docx")
    unlink = Path.unlink

    def refuse(file, **options):
        if file.name == "s.docx":
            raise PermissionError
        unlink(file, **options)

    monkeypatch.setattr(Path, "unlink", refuse)
    assert "reports/s.docx still shows an earlier run" in publish(scratch.project, "Osprey")
    assert "Osprey" in scratch.read("reports/s/01_eda.html")
