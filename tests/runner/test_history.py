"""The runs here are written with no kernel, then numbered and handed over as real ones are."""

import json
import random
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from scratch import REPOSITORY, Scratch
from stagebook.errors import InputError
from stagebook.files import file_digest, write_json, write_text
from stagebook.runner import handover
from stagebook.runner.history import check_publishable, place_in_history, predecessor, why_unpublishable
from stagebook.runner.history_listing import history_lines, only_study
from stagebook.runner.job import Folders, Job
from stagebook.site.export import export_site, write_sealed
from stagebook.site.render import render
from stagebook.study.earlier import NumberedRun, code_warning


def deliver(scratch, month, *, words="", private=(), columns=("x", "shop"), facts=(), job=None, **params):
    """The study on a month's data. Gives what the terminal says."""
    if job is None:
        scratch.describe(params.get("name", "s"), **params)
        job = scratch.job(params.get("name", "s"))
    run, score = job.folders.next_run, {"value": month / 10, "low": 0.05, "high": 0.95}
    summary = {"format": 1, "rows": {"read": 1000 * month}, "model": {"name": "trees"}, "answer": words, **dict(facts)}
    write_json(run / "summary.json", summary | {"headline": ["roc_auc"], "test": {"roc_auc": score}})
    write_json(run / "01_eda/reading.json", {"columns": [{"name": name} for name in columns]})
    write_json(run / "01_eda/private_columns.json", {"reasons": dict.fromkeys(private, "declared")})
    manifest = {
        "format": 1,
        "finished": f"2026-{month:02}-01T0{len(words) % 10}:30:00+00:00",
        "params_file": job.params_file,
        "params": job.params.stored(),
        "chosen_params": job.params.chosen(),
        "data": {"sha256": str(month)},
        "test_rows": {"digest": ""},
        "stages": {},
        "versions": {},
    }
    write_json(run / "manifest.json", manifest | place_in_history(job, run, manifest))
    page = render("layout", title="Why · s", tabs=[("index.html", "Summary")], body=f"Month {month}. {words}")
    write_text(job.folders.next_site / "index.html", page)
    return handover.hand_over(job.folders)


def month_of(scratch, name):
    run = Folders.of_finished(scratch.project, name)
    month = json.loads(run.manifest.read_text())["data"]["sha256"]
    assert f"Month {month}." in (run.site / "index.html").read_text()
    return int(month)


def test_a_rerun_keeps_the_last_run_whole_and_stores_unchanged_files_once(scratch):
    assert deliver(scratch, 1) == ["This is run 1 (s@1)."]
    run, site = scratch.contents("runs/s"), scratch.contents("reports/s")
    opened = NumberedRun(scratch.project, "s@1", scratch.root / "draft")
    scratch.write("runs/s/notes.txt", "mine")
    assert deliver(scratch, 2) == ["This is run 2 (s@2). The last one is kept as s@1."]
    del run["runs/s/.written.json"]
    expected = {name.replace("runs/s", "runs/s.history/1"): content for name, content in run.items()}
    expected |= {name.replace("reports/s", "runs/s.history/1/report"): content for name, content in site.items()}
    assert expected.items() <= scratch.contents("runs/s.history").items()
    assert [name for name in scratch.contents("runs") if "notes" in name] == ["runs/s/notes.txt"]
    assert opened.find("summary") == scratch.root / "runs/s.history/1/summary.json"
    deliver(scratch, 3)
    home = scratch.root / "runs/s.history"
    assert (home / "1/01_eda/reading.json").samefile(home / "2/01_eda/reading.json")


def test_the_same_results_keep_their_number_their_date_and_their_predecessor(scratch):
    for month in (1, 2):
        deliver(scratch, month, history={"keep": 1})
    (said,) = deliver(scratch, 2, words="Reworded", private=["shop"], history={"keep": 1})
    manifest = scratch.json("runs/s/manifest.json")
    assert said.startswith("This is still run 2") and manifest["delivered"].startswith("2026-02-01T00")
    assert predecessor(scratch.job().folders, manifest).name == "s@1" and month_of(scratch, "s@1") == 1
    scratch.write("runs/s/manifest.json", "damaged")
    assert deliver(scratch, 2)[0].startswith("This is still run 2")


def test_figures_that_go_with_a_hidden_column_make_no_new_run_but_others_do(scratch):
    deliver(scratch, 1, facts={"mean of x": 4.5})
    hiding = {"job": Job.load(scratch.project, scratch.root / "params/s.yaml", [("columns.private", ["x"])])}
    assert deliver(scratch, 1, **hiding)[0].startswith("This is still run 1")
    assert deliver(scratch, 1, facts={"drawn": 0.3}, **hiding)[0].startswith("This is run 2")
    assert deliver(scratch, 1, seed=3)[0].startswith("This is run 3")


def test_a_number_means_one_run_for_good(scratch):
    rng, meant, present = random.Random(0), {}, None
    for _ in range(20):
        month, keep = rng.randint(1, 3), rng.randint(0, 3)
        deliver(scratch, month, history={"keep": keep})
        number = scratch.json("runs/s/manifest.json")["number"]
        assert number == len(meant) + (month != present)
        meant[number], present = month, month
        runs = scratch.job().folders.runs
        assert len(runs.kept()) <= keep
        assert all(month_of(scratch, f"s@{one}") == meant[one] for one in runs.numbers())
        for folder in rng.choice([[], [], ["runs/s"], ["runs/s", "runs/s.history", "reports"], ["runs"]]):
            shutil.rmtree(scratch.root / folder, ignore_errors=True)
            present = None


def test_pruning_is_told_and_leaves_what_the_user_added_or_changed(scratch):
    for month in (1, 2, 3):
        deliver(scratch, month)
    mine = {"runs/s.history/1/report/index.html", "runs/s.history/1/01_eda/notes.txt"}
    for name in mine:
        scratch.write(name, "mine")
    assert deliver(scratch, 3, history={"keep": 0})[1:] == [
        "Removed s@1 and s@2, because history.keep is 0.",
        "Left the files that you added or changed in runs/s.history/1.",
    ]
    assert set(scratch.contents("runs/s.history")) == mine


def test_a_run_without_the_parameter_file_prunes_no_more_than_the_file_did(scratch):
    deliver(scratch, 1, history={"keep": 60})
    deliver(scratch, 2, job=Job.load(scratch.project, None, [("data", "s.csv"), ("target", "y")]))
    assert scratch.json("runs/s/manifest.json")["keep"] == 60


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("s@1", "no longer kept"),
        ("s@4", "no run"),
        *((f"s@{end}", "counted from 1") for end in ("", "0", "-1", "2/..")),
    ],
)
def test_a_wrong_number_is_answered_with_those_that_there_are(scratch, typed, problem):
    for month in (1, 2, 3):
        deliver(scratch, month, history={"keep": 1})
    with pytest.raises(InputError, match=f"{problem}.* The study has s@2, s@3"):
        Folders.of_finished(scratch.project, typed)


@pytest.mark.parametrize(
    ("then", "now", "reason"),
    [
        ({"private": ["shop"]}, {"private": ["shop"]}, ""),
        ({"private": ["shop"]}, {}, ""),
        ({}, {"private": ["email"], "columns": ["x", "shop", "email"]}, ""),
        ({}, {"private": ["shop"]}, "“shop”"),
        ({}, {"private": ["store"], "columns": ["x", "store"]}, "“store”"),
        ({}, {"private": ["made in a notebook"]}, "“made in a notebook”"),
        ({"report": {"show_rows": True}}, {}, "show_rows"),
    ],
)
def test_nothing_is_published_from_a_run_that_hid_less(scratch, then, now, reason):
    deliver(scratch, 1, **then)
    deliver(scratch, 2, **now)
    found = why_unpublishable(Folders(scratch.project, "s@1"))
    assert reason in found if reason else not found


def test_a_column_is_private_as_soon_as_the_parameter_file_says_so(scratch):
    deliver(scratch, 1), deliver(scratch, 2)
    scratch.describe(columns={"private": ["SHOP"]})
    with pytest.raises(InputError, match="s@1 may show values of “shop”"):
        check_publishable(Folders(scratch.project, "s@1"))


def test_no_page_made_from_a_numbered_run_is_left_stale(scratch):
    reports = scratch.project.reports
    deliver(scratch, 1), deliver(scratch, 2)
    for name in ("s@1", "s@2"):
        export_site(Folders(scratch.project, name).site, reports / f"{name}.html", None, name)
    compared = {"first": {"name": "s@1"}, "second": {"name": "s@2"}, "sections": {}}
    write_sealed(reports / "s@1.vs.s@2.html", render("compare", comparison=compared, home="index.html"))
    monitor = Folders(scratch.project, "s@1.monitor")
    for folder in (monitor.next_run, monitor.next_site):
        write_text(folder / "index.html", "Drift")
    handover.hand_over(monitor)
    with pytest.raises(InputError, match="a page of the site"):
        handover.check_export_place(monitor, scratch.root / "runs/s.history/1/report/index.html")

    assert "Removed reports/s@1.html, because s@1 is no longer kept." in deliver(scratch, 3, history={"keep": 1})
    assert {path.name for path in reports.iterdir()} == {"index.html", "s", "s@2.html"}
    assert "Month 2." in scratch.read("reports/s@2.html")
    deliver(scratch, 3, private=["shop"])
    assert {path.name for path in reports.iterdir()} == {"index.html", "s"}


def test_an_export_takes_in_the_front_pages_that_it_links_to_and_has_no_dead_link(scratch):
    def page(name, body):
        tabs = [("index.html", "Summary"), ("card.html", "Card")]
        scratch.write(f"reports/s/{name}", render("layout", title="Why · s", tabs=tabs, body=body))

    page("index.html", '<a class="part" href="each/%E5%8C%97/index.html">North</a> <a href="https://a.org">Web</a>')
    page("card.html", '<a href="index.html#top">Back</a> <a href="../t/index.html">Another study</a>')
    page("each/北/index.html", 'Only north. <a href="card.html">Its card</a> <a href="../../index.html">All</a>')
    export_site(scratch.root / "reports/s", scratch.root / "one.html")
    body = scratch.read("one.html").partition("<main>")[2]
    assert re.findall(r'href="([^"]*)"', body) == ["#page-2", "https://a.org", "#page-0", "#page-0"]
    assert 'id="page-2">\nOnly north. <a>Its card</a>' in body


def test_history_lists_the_runs_of_a_moved_project_without_pandas(tmp_path):
    first = Scratch(tmp_path / "first")
    deliver(first, 1), deliver(first, 2, seed=7)
    moved = Scratch(first.root.rename(tmp_path / "moved"))
    code = "import sys; from stagebook.cli import program; program.run(exit=False); assert 'pandas' not in sys.modules"
    said = subprocess.check_output([sys.executable, "-c", code, "history"], cwd=moved.root, encoding="utf-8")
    assert said.splitlines() == [
        "s@1  2026-01-01 00:30 UTC  1,000 rows  trees",
        "  ROC AUC: 0.100 (95% interval 0.050 to 0.950)",
        "  Report: runs/s.history/1/report/index.html",
        "s@2 (present)  2026-02-01 00:30 UTC  2,000 rows  trees",
        "  ROC AUC: 0.200 (95% interval 0.050 to 0.950)",
        "  Since s@1: the data changed and seed changed from 0 to 7.",
        "  Report: reports/s/index.html",
    ]
    shutil.rmtree(moved.root / "runs/s")
    assert len(list(history_lines(moved.project, only_study(moved.project)))) == 3
    deliver(moved, 1, name="t")
    with pytest.raises(InputError, match="several studies: s and t"):
        only_study(moved.project)


def test_history_gives_every_run_the_scores_that_lead_any(scratch):
    deliver(scratch, 1), deliver(scratch, 2)
    for file, first in (("runs/s.history/1/summary.json", "roc_auc"), ("runs/s/summary.json", "accuracy")):
        test = {name: {"value": 0.5, "low": None} for name in ("roc_auc", "accuracy")}
        write_json(scratch.root / file, scratch.json(file) | {"headline": [first], "test": test})
    scores = [line for line in history_lines(scratch.project, "s") if line.endswith(("50.0%", "0.500"))]
    assert scores == ["  Accuracy: 50.0%", "  ROC AUC: 0.500"] * 2


def test_a_run_of_the_release_becomes_number_one(scratch):
    zipfile.ZipFile(REPOSITORY / "tests/fixtures/format1/project.zip").extractall(scratch.root)
    before = {name.removeprefix("runs/churn/"): content for name, content in scratch.contents("runs/churn").items()}
    first = Folders.of_finished(scratch.project, "churn@1")
    deliver(scratch, 2, name="churn")
    del before[".written.json"]
    assert first.is_earlier and all((first.run / name).read_bytes() == before[name] for name in before)
    assert file_digest(first.site / "summary.json") == handover.published_files(first.site)["summary.json"]
    assert [line[:7] for line in history_lines(scratch.project, "churn") if line[0] != " "] == ["churn@1", "churn@2"]

    assert code_warning(scratch.project, first.run) == ""
    scratch.write("lib/shop_steps.py", scratch.read("lib/shop_steps.py") + "\nLIMIT = 2\n")
    assert code_warning(scratch.project, first.run).startswith("lib/shop_steps.py changed since this model was made")
