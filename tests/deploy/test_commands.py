import json
import re
import subprocess
from http.client import HTTPConnection

import nbformat
import pytest

from scratch import COMMAND, REPOSITORY, Heard
from stagebook.errors import StageError
from stagebook.params.source import Source
from stagebook.runner.monitor import MonitoredModel, monitor
from stagebook.site.export import export_site

NOTEBOOK = "notebooks/monitor/90_monitor.ipynb"


@pytest.fixture
def delivered(tiny, classifier, customers):
    """A finished study with a model, and new rows whose incomes have risen."""
    classifier.save(tiny.root / "m.skops")
    (tiny.root / "notebooks/02_show.ipynb").unlink()
    tiny.stage("01_read", "study.path('model.skops').write_bytes((study.root / 'm.skops').read_bytes());")
    tiny.report()
    rows = customers(200, seed=1).assign(income=lambda rows: rows.income + 3)
    rows.assign(email=rows.customer + "@private.example").to_csv(tiny.root / "new.csv", index=False)
    tiny.write(NOTEBOOK, (REPOSITORY / NOTEBOOK).read_text(encoding="utf-8"))
    return tiny


def watch(project):
    folders = project.job().folders
    return monitor(
        project.project, MonitoredModel(folders.run / "model.skops", [], folders), Source.of("new.csv"), Heard()
    )


def test_the_monitor_page_leaves_the_study_alone_and_goes_with_its_next_report(delivered):
    before = delivered.contents("runs/s", "reports/s")
    page, facts = watch(delivered)
    assert (facts["action"], facts["drift"]["moved"]) == ("retrain", ["income"])
    assert delivered.contents("runs/s", "reports/s") == before and delivered.report() == {}
    published = page.read_text(encoding="utf-8")
    assert "Retrain the model." in published and "“income” is " in published
    assert not re.search(rf"@private|0100007|{delivered.root}|https?://", published)
    delivered.stage("02_show", "study.record(model={'name': 'another'})")
    delivered.report()
    assert not page.parent.exists() and "s.monitor" not in delivered.read("reports/index.html")
    export_site(delivered.root / "reports/s", delivered.root / "one.html")
    assert "Model card: what is it for?" in delivered.read("one.html")


def test_a_projects_own_notebook_runs_and_cannot_publish_the_new_rows(delivered):
    def write(*sources):
        notebook = nbformat.read(REPOSITORY / NOTEBOOK, 4)
        notebook.cells[3:] = map(nbformat.v4.new_code_cell, sources)
        delivered.write(NOTEBOOK, nbformat.writes(notebook))

    read = "import pandas as pd\nrows = pd.read_csv(study.root / 'new.csv')"
    write("print('my own', batch.n_rows)", read, "print(rows.email.iloc[3])", "rows.head()")
    page = watch(delivered)[0]
    published = page.read_text(encoding="utf-8")
    assert "my own 200" in published and "@private" not in published and "kept out of the report" in published
    write("1 / 0")
    with pytest.raises(StageError, match="90_monitor failed"):
        watch(delivered)
    assert page.read_text(encoding="utf-8") == published


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("predict --model table.csv --data table.csv --out o.csv", "is not a Stagebook model"),
        ("predict --model m.skops --data table.csv --out o.csv --reasons many", "--reasons is"),
        ("monitor --model m.skops", "--data FILE is required"),
        ("serve --model m.skops --port 70000", "from 0 to 65,535"),
    ],
)
def test_bad_input_exits_2_with_one_message(scratch, words, named):
    scratch.write("table.csv", "x,y\n1,2\n")
    assert named in scratch.command(*words.split(), expect=2)


def test_serve_listens_on_loopback_and_stops_cleanly(classifier, tmp_path):
    classifier.save(tmp_path / "m.skops")
    words = [*COMMAND, "serve", "--model", "m.skops", "--port", "0"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
            connection = HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("POST", "/predict", json.dumps([{"income": 2, "age": 4, "plan": "basic"}]))
            assert json.load(connection.getresponse())[0]["prediction"] == "yes"
            connection.close()
        finally:
            server.terminate()
    assert server.returncode == 0
