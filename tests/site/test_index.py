"""The list of studies and a study's history, from files that are written with no kernel."""

from urllib.parse import unquote

from bs4 import BeautifulSoup

from stagebook.files import write_json, write_text
from stagebook.language import speaking
from stagebook.site.export import export_site, write_sealed
from stagebook.site.history import history_table
from stagebook.site.index import write_index
from stagebook.site.render import render


def publish(reports, name, language="en"):
    write_json(reports / name / "summary.json", {"findings": [], "task": "clustering"})
    with speaking(language):
        for page, body in (("index.html", "Why"), ("manifest.html", '<h2 id="history"></h2>')):
            write_text(reports / name / page, render("layout", title="Why · s", tabs=[("index.html", "a")], body=body))


def listed(reports):
    write_index(reports)
    return BeautifulSoup((reports / "index.html").read_text(encoding="utf-8"), "lxml")


def test_a_study_links_to_its_history_its_exports_and_its_comparisons(tmp_path):
    publish(tmp_path, "s"), publish(tmp_path, "t")
    for file, name in (("s.docx", "s"), ("mail/三月 #1.html", "s@1"), (".s.next/s.html", "s")):
        export_site(tmp_path / "s", tmp_path / file, None, name)
    compared = {"first": {"name": "s@1"}, "second": {"name": "t"}, "sections": {}}
    with speaking("zh"):
        write_sealed(tmp_path / "s@1.vs.t.html", render("compare", comparison=compared, home="index.html"))
    write_text(tmp_path / "s.vs.u.html", "mine")
    links = [[unquote(link["href"]) for link in one.select("a")] for one in listed(tmp_path).select(".links")]
    assert links == [
        ["s/manifest.html#history", "mail/三月 #1.html", "s.docx", "s@1.vs.t.html"],
        ["t/manifest.html#history", "s@1.vs.t.html"],
    ]


def test_each_entry_has_its_own_language_and_the_heading_has_them_all(tmp_path):
    publish(tmp_path, "a", "zh")
    assert listed(tmp_path).h1.text == "研究列表"
    publish(tmp_path, "b")
    page = listed(tmp_path)
    assert page.h1.text == "研究列表 · Studies"
    entries = [(one["lang"], one.select_one(".eyebrow").text) for one in page.select(".entry")]
    assert entries == [("zh-CN", "a · 聚类"), ("en", "b · clustering")]


def test_the_history_has_the_kept_runs_and_names_what_changed_without_its_value(tmp_path):
    def run(folder, number, data, **chosen):
        manifest = {"name": "s", "number": number, "keep": 2, "finished": f"2026-0{number}-01T08:30:00"}
        manifest |= {"data": {"sha256": data}, "chosen_params": chosen, "stages": {}, "versions": {}}
        write_json(tmp_path / "runs" / folder / "manifest.json", manifest)
        test = {"roc_auc": {"value": number / 10, "low": None, "high": None}}
        summary = {"headline": ["roc_auc"], "test": test, "conclusion": "withheld" if number == 2 else "better"}
        write_json(tmp_path / "runs" / folder / "summary.json", summary)

    run("s.history/1", 1, "a"), run("s.history/2", 2, "a"), run("s", 3, "b")
    run("s.next", 4, "b", cleaning={"drop_rows": ["name == 'Anna Meyer'"]})
    rows = BeautifulSoup(history_table(tmp_path / "runs/s.next", tmp_path), "lxml").select("tbody tr")
    assert [[cell.text for cell in row] for row in rows] == [
        ["s@4", "2026-04-01 08:30", "0.400", "better", "`cleaning.drop_rows`"],
        ["s@3", "2026-03-01 08:30", "0.300", "better", "the data"],
        ["s@2", "2026-02-01 08:30", "–", "withheld", "–"],
    ]
    (tmp_path / "runs/s/summary.json").write_text("{", encoding="utf-8")
    assert "s@2" in history_table(tmp_path / "runs/s.next", tmp_path)
