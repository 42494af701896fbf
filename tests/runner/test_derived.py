"""The sites here are rendered with no kernel, and handed over as a run's are."""

import pytest

from stagebook.errors import InputError
from stagebook.files import write_json, write_text
from stagebook.runner import handover
from stagebook.runner.job import Folders
from stagebook.site.export import SEAL, export_site, write_sealed
from stagebook.site.render import render


def publish(project, name, words, made_from=None):
    folders = Folders(project, name)
    write_json(folders.next_run / "manifest.json", {})
    page = render("layout", title=f"Why · {name}", tabs=[("index.html", "Summary")], body=words)
    write_text(folders.next_site / "index.html", page)
    return handover.hand_over(folders, made_from)


@pytest.fixture
def study(scratch):
    project, reports = scratch.project, scratch.project.reports
    publish(project, "t", "Other")
    for name in ("s", "s.monitor", "model.skops.monitor", "s.synthetic", "s@1.synthetic"):
        publish(project, name, "Kestrel")
    given = {"metadata": {"papermill": {"parameters": {"model_file": "runs/s/model.skops"}}}}
    write_json(project.runs / "model.skops.monitor/90_monitor.ipynb", given)
    for name in ("s.html", "mail/March.HTM", "s/all.html"):
        export_site(reports / "s", reports / name)
    export_site(reports / "t", reports / "t.html")
    scratch.write("reports/unsealed.html", SEAL.sub("", scratch.read("reports/s.html")))
    compared = {"first": {"name": "t"}, "second": {"name": "s"}, "verdict": "Kestrel", "sections": {}}
    write_sealed(reports / "t.vs.s.html", render("compare", comparison=compared, home="index.html"))
    for name in ("notes.html", "s.monitor/notes.txt", "s.vs.u.html"):
        scratch.write(f"reports/{name}", "mine")
    return Folders(project, "s")


def holding(scratch, word):
    return {name.removeprefix("reports/") for name, text in scratch.contents("reports").items() if word in text}


@pytest.mark.parametrize("killed_in", [None, "_swap", "export_site", "published_files"])
def test_a_rerun_leaves_no_older_page_and_loses_no_file_of_the_users(scratch, study, monkeypatch, killed_in):
    if killed_in:
        real = getattr(handover, killed_in)
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(handover, killed_in, lambda *given: 1 / 0 if study.journal.exists() else real(*given))
            publish(scratch.project, "s", "Osprey")
        assert "s/index.html" in holding(scratch, b"Kestrel") or not holding(scratch, b"Kestrel")
        handover.finish_pending(study)
    else:
        said = " ".join(publish(scratch.project, "s", "Osprey"))
        assert all(part in said for part in ("Made reports/s.html", "Removed reports/t.vs.s.html", "reports/s.monitor"))
    assert holding(scratch, b"Kestrel") == set()
    assert holding(scratch, b"Osprey") == {"s/index.html", "s.html", "mail/March.HTM", "s/all.html", "unsealed.html"}
    assert holding(scratch, b"mine") == {"notes.html", "s.monitor/notes.txt", "s.vs.u.html"}
    assert holding(scratch, b"Other") == {"t/index.html", "t.html"}
    assert [b"Kestrel" in text for text in scratch.contents("runs/s.earlier").values()] == [True]


def test_a_page_about_a_run_that_was_replaced_meanwhile_is_not_published(scratch, study):
    made_from = handover.present_runs([study])
    publish(scratch.project, "s", "Osprey")
    with pytest.raises(InputError, match="rerun meanwhile"):
        publish(scratch.project, "s.monitor", "Kestrel", made_from)
    assert holding(scratch, b"Kestrel") == set()


def test_an_export_never_takes_the_place_of_a_page(scratch, study):
    (scratch.root / "link").symlink_to("reports/t")
    for place in ("reports/index.html", "reports/S/Index.html", "link/index.html", "reports/t.vs.s.html"):
        with pytest.raises(InputError, match="a page of the site"):
            handover.check_export_place(study, scratch.root / place)
    handover.check_export_place(study, scratch.root / "reports/s.html")
