"""The five real notebooks, from a table to pages in a browser and predictions in a file."""

import base64
import os
import shutil
from contextlib import nullcontext

import nbformat
import numpy as np
import pandas as pd
import pytest

from scratch import Scratch
from stagebook.cli.scaffolding import start_project
from stagebook.display.measures import measure
from stagebook.findings import codes
from stagebook.runner import kernels
from stagebook.runner.compare import Comparison, Finished
from stagebook.site.export import export_site

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("whole studies")]
QUICK = {"effort": "quick"}
LINEAR = QUICK | {"models": ["linear"]}
PAGES = ["index", "01_eda", "02_cleaning", "03_features", "04_modeling", "05_evaluation", "card", "manifest"]


def customers(rows=400):
    rng = np.random.default_rng(0)
    income = rng.normal(50, 10, rows).round(4)
    return pd.DataFrame(
        {
            "email": [f"person{number}@private.example" for number in range(rows)],
            "收入 [元]": income,
            "cost_$_per_$": rng.choice(["$", "$$", "_$$$"], rows),
            "<blink>kind</blink>": rng.choice(["<blink>a</blink>", "b"], rows),
            "part": np.where(np.arange(rows) % 4, "train", "test"),
            "y": np.where(income + rng.normal(0, 6, rows) > 56, "是", "否"),
        }
    )


def changes(project):
    """What `compare` says of each score, when a study is set beside itself."""
    study = Finished(project.job().folders)
    return {line[0]: line[-1] for line in Comparison(study, study).sections["Test scores"]}


@pytest.fixture(scope="module")
def done(tmp_path_factory, shared_kernels):
    project = Scratch(tmp_path_factory.mktemp("whole") / "a {study} [1]")
    project.root.mkdir()
    customers().to_csv(project.root / "table.csv", index=False)
    project.describe(columns={"id": "email"}, split={"column": "part"}, modeling=QUICK)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "open_kernels", lambda: nullcontext(shared_kernels))
        project.report()
    return project


@pytest.fixture
def copy(done, warm):
    shutil.copytree(done.root, warm.root, dirs_exist_ok=True)
    return warm


def test_the_summary_holds_the_headline_figures(done):
    summary = done.json("reports/s/summary.json")
    assert (summary["format"], summary["task"], summary["positive"]) == (1, "classification", "是")
    assert summary["rows"] == {"read": 400, "unlabelled": 0, "train": 300, "test": 100, "used": 400}
    assert summary["columns"]["email"] == {"kind": "id", "used": False, "private": "id"}
    assert summary["test"]["roc_auc"]["low"] > 0.8 and summary["baseline"]["roc_auc"]["value"] == 0.5
    assert summary["drivers"]["lines"][0]["name"] == "收入 [元]"


def test_predictions_are_kept_privately_by_id_and_worst_first(done):
    rows = pd.read_csv(done.root / "runs/s/05_evaluation/test_predictions.csv")
    assert len(rows) == 100 and rows.loss.is_monotonic_decreasing
    assert rows.email.tolist() == [f"person{row - 1}@private.example" for row in rows.row]
    assert not [name for name, text in done.contents("reports").items() if b"@private" in text or b"/tmp" in text]


def test_predict_matches_columns_by_name_and_counts_what_is_unusual(done):
    rows = customers(5).drop(columns="y").iloc[:, ::-1].assign(**{"cost_$_per_$": "new"})
    rows.loc[0, "收入 [元]"] = None
    rows.to_csv(done.root / "new.csv", index=False)
    said = done.command("predict", "--study", "s", "--data", "new.csv", "--out", "out.csv")
    assert "1 in “收入 [元]”" in said and "unseen in training: 5 in “cost_$_per_$”" in said
    scored = pd.read_csv(done.root / "out.csv")
    assert list(scored) == ["email", "prediction", "probability_否", "probability_是"]
    assert scored.email.tolist() == rows.email.tolist() and scored.notna().all().all()


def test_nothing_before_evaluation_depends_on_the_test_rows(copy):
    before, table = copy.json("reports/s/summary.json"), customers()
    table.loc[table.part == "test", "收入 [元]"] *= -1000
    table.to_csv(copy.root / "table.csv", index=False)
    assert list(copy.report()) == ["01_eda", "05_evaluation"]
    after = copy.json("reports/s/summary.json")
    assert after["validation"] == before["validation"] and after["test"] != before["test"]
    assert "test_shift" in [finding["code"] for finding in after["findings"]]


def test_an_edited_cell_reaches_the_model_and_the_report_says_that_the_test_rows_were_reused(copy):
    start_project(copy.root)
    copy.write("lib/house.py", "from sklearn.dummy import DummyClassifier\n\nclass Rule(DummyClassifier): pass\n")
    book = nbformat.read(copy.root / "notebooks/04_modeling.ipynb", 4)
    (cell,) = [cell for cell in book.cells if "candidates" in cell.metadata.get("tags", [])]
    cell.source = "from house import Rule\ncandidates = {'house rule': Rule(), 'broken': Rule(strategy='constant')}"
    nbformat.write(book, copy.root / "notebooks/04_modeling.ipynb")
    copy.describe("edited", columns={"id": "email"}, split={"column": "part"}, modeling=QUICK)
    copy.report("edited")
    summary = copy.json("reports/edited/summary.json")
    assert summary["model"]["name"] == "house rule"
    assert {"no_signal", "failed_candidate"} <= {finding["code"] for finding in summary["findings"]}
    assert "2 different recipes have been scored" in copy.read("reports/edited/index.html")
    copy.command("predict", "--study", "edited", "--data", "table.csv", "--out", "out.csv")
    assert pd.read_csv(copy.root / "out.csv").probability_是.nunique() == 1

    comparison = Comparison(*(Finished(copy.job(name).folders) for name in ("edited", "s")))
    assert comparison.verdict == "On the 100 test rows that they share, “s” is clearly better in log loss."
    assert "house rule" in comparison.as_text()
    assert codes()["no_signal"].title in comparison.write_page(copy.project.reports).read_text(encoding="utf-8")


def test_a_leak_withholds_the_verdict_and_a_change_under_modeling_reruns_two_stages(warm):
    rng = np.random.default_rng(0)
    y = rng.normal(size=200)
    table = pd.DataFrame({"x": rng.normal(size=200), "later": y + rng.normal(0, 0.1, 200), "y": y})
    table.to_csv(warm.root / "table.csv", index=False)
    warm.describe(modeling=LINEAR)
    warm.report()
    leak = warm.json("reports/s/summary.json")["leak"]
    assert leak["columns"] == ["later"] and leak["with"]["value"] > 0.95 and leak["without"]["value"] < 0.1
    assert "No verdict yet." in warm.read("reports/s/index.html")
    warm.describe(modeling=LINEAR, validation={"folds": 2})
    assert list(warm.report()) == ["04_modeling", "05_evaluation"]
    assert changes(warm)["Coverage"].startswith("0")


def test_a_copied_project_verifies_with_another_hash_seed_and_another_number_of_cores(copy):
    environment = os.environ | {"PYTHONHASHSEED": "123", "LOKY_MAX_CPU_COUNT": "2"}
    assert "is reproduced" in copy.command("verify", "--study", "s", env=environment)


def test_the_moved_pages_work_offline_on_a_desk_and_on_a_phone(done, browser, tmp_path):
    shutil.copytree(done.root / "reports", tmp_path / "moved")
    export_site(tmp_path / "moved/s", tmp_path / "mail.html")
    with browser() as page:
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto((tmp_path / "moved/index.html").as_uri())
        page.click("a.study")
        cards = page.locator(".cards").bounding_box()
        assert cards["y"] + cards["height"] <= page.viewport_size["height"] == 720
        page.set_viewport_size({"width": 390, "height": 800})
        for number, name in enumerate(PAGES):
            page.locator(".bar a:not(.brand)").nth(number).click()
            page.wait_for_url(f"**/{name}.html")
            assert page.evaluate("document.documentElement.scrollWidth") == 390, name
            assert page.evaluate("[...document.images].every(i => i.naturalWidth > 0 && i.alt.length > 15)"), name
            assert not page.locator("blink").count() and not page.locator("details.code[open]").count()
        page.goto((tmp_path / "mail.html").as_uri())
        assert page.locator("h1").count() == len(PAGES)
        assert page.evaluate("[...document.links].every(link => document.querySelector(link.getAttribute('href')))")
        drawn = [base64.b64decode(image.get_attribute("src").partition(",")[2]) for image in page.locator("img").all()]
    assert all(url.startswith(("file:", "data:")) for url in requests) and not errors
    for label in (">收入 [元]</text>", ">cost_$_per_$</text>"):
        assert any(label.encode() in figure for figure in drawn)


def test_many_settings_at_once_reach_the_pages(warm):
    table = customers(500).drop(columns="part")
    table = table.assign(shop=np.arange(500) % 90, w=1 + np.arange(500) % 3, rule=(table["收入 [元]"] > 50) * 1)
    table.assign(y=table.y.mask(table.index % 7 == 0)).to_csv(warm.root / "table.csv", index=False)
    warm.describe(
        columns={"group": "shop", "weight": "w"},
        modeling=QUICK | {"models": ["cart", "c45", "perceptron"], "search": {"trials": 2}, "self_training": True},
        evaluation={"costs": {"false_positive": 1, "false_negative": 4}, "incumbent": "rule", "by": "cost_$_per_$"},
    )
    warm.report()
    summary, modeling = warm.json("reports/s/summary.json"), warm.read("reports/s/04_modeling.html")
    assert summary["threshold"] < 0.5 and summary["costs"]["saving"]["low"] > 0 and "weighted rows" in summary["answer"]
    assert (
        summary["incumbent"]["scores"]["recall"]["incumbent"]["value"] > 0.8 and len(summary["scores_by"]["parts"]) == 3
    )
    assert not any(summary["columns"][name]["used"] for name in ("shop", "w", "rule"))
    for heading in ("What did the search find?", "” look like?", "Do the rows with no label help?"):
        assert heading in modeling
    assert "Which candidates compete?" not in modeling
    assert changes(warm)[measure("cost").title].startswith("0")
