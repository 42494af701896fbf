"""An analyst's edit, typed into real JupyterLab, reaches the model."""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager

import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect
from sklearn.metrics import r2_score

from scratch import COMMAND

PATIENCE = 240
"""In seconds, for a busy machine. Every wait ends as soon as its condition holds."""
EDIT = "rows['burden'] = rows['debt'] / rows['income']"


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


@contextmanager
def lab(project, home):
    """The address and the token of `stagebook lab`, which keeps its settings under `home`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folders = {name: str(home / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    (config := home / "JUPYTER_CONFIG_DIR").mkdir(parents=True)
    (config / "jupyter_server_config.py").write_text(
        "c.ServerApp.ip = '127.0.0.1'\n"
        "c.LabApp.news_url = None\n"
        "c.LabApp.check_for_updates_class = 'jupyterlab.NeverCheckForUpdate'\n"
        "c.LabApp.extension_manager = 'readonly'\n"
    )
    (settings := config / "lab/user-settings/@jupyterlab/notebook-extension").mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')  # draw every cell at once
    words = [*COMMAND, "lab", "--params", "s", "--port", str(port), "--no-browser", "--allow-root"]
    with (log := home / "lab.log").open("wb") as stream:
        server = psutil.Popen(words, cwd=project, env=os.environ | folders, stdout=stream, stderr=subprocess.STDOUT)

    def started():
        assert server.poll() is None, log.read_text()
        return re.search(r"(http://127\.0\.0\.1:\d+)/lab\S*\?token=(\w+)", log.read_text(encoding="utf-8"))

    try:
        yield wait_until(started).groups()
    finally:
        family = [server, *server.children(recursive=True)] if server.poll() is None else []
        for process in family[:1]:
            process.terminate()
        for survivor in psutil.wait_procs(family, timeout=20)[1]:
            survivor.kill()


@pytest.mark.system
def test_a_column_derived_in_jupyterlab_reaches_the_model(warm, browser, tmp_path_factory):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"debt": rng.uniform(1, 50, 500), "income": np.exp(rng.uniform(0, 4, 500))}).round(3)
    table["y"] = (table.debt / table.income + rng.normal(0, 0.2, 500)).round(3)
    table.head(400).to_csv(warm.root / "table.csv", index=False)
    table.tail(100).drop(columns="y").to_csv(warm.root / "new.csv", index=False)
    warm.describe(modeling={"effort": "quick", "models": ["linear"]})
    warm.command("new", "--dir", ".")
    book = nbformat.read(warm.root / "notebooks/03_features.ipynb", 4)
    book.cells.append(nbformat.v4.new_code_cell("study.read('train').debt.plot.hist()"))
    warm.write("notebooks/03_features.ipynb", nbformat.writes(book))
    warm.report()
    assert warm.json("reports/s/summary.json")["test"]["r2"]["value"] < 0.9

    with lab(warm.root, tmp_path_factory.mktemp("home")) as (address, token), browser() as page:
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"{address}/lab/tree/notebooks/03_features.ipynb?token={token}")
        page.get_by_text(re.compile(r"\| Idle")).wait_for()
        page.locator(".jp-CodeCell .cm-line", has_text="def derive(rows):").click()
        page.keyboard.press("End")
        page.keyboard.press("Enter")
        page.keyboard.insert_text(EDIT)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()

        def all_have_run():
            prompts = page.locator(".jp-CodeCell .jp-InputPrompt").all_inner_texts()
            return "[1]:" in prompts and all(re.search(r"\d", prompt) for prompt in prompts)

        wait_until(lambda: any(warm.root.glob("runs/s.draft/preparation.*")) and all_have_run())
        expect(page.locator(".jp-OutputArea .flow")).to_contain_text("derive")
        expect(page.locator(".jp-OutputArea .flow")).to_have_css("list-style-type", "none")
        expect(page.locator(".jp-OutputArea img").last).not_to_have_js_property("naturalWidth", 0)
        with page.expect_response(lambda reply: reply.request.method == "PUT" and "/contents/" in reply.url):
            page.keyboard.press("ControlOrMeta+s")

    assert f"    {EDIT}" in warm.read("notebooks/03_features.ipynb")
    assert list(warm.report()) == ["03_features", "04_modeling", "05_evaluation"]
    assert warm.json("reports/s/summary.json")["test"]["r2"]["value"] > 0.98
    warm.command("predict", "--study", "s", "--data", "new.csv", "--out", "scored.csv")
    assert r2_score(table.y.tail(100), pd.read_csv(warm.root / "scored.csv").prediction) > 0.98
