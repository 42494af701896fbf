"""Functions and classes from cells, through real kernels and on to every command that takes the model."""

import nbformat
import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from scratch import REPOSITORY, Heard
from stagebook.compute import parallel
from stagebook.compute.system import NO_FORK
from stagebook.deploy.model import load_model
from stagebook.deploy.serving import make_app
from stagebook.errors import InputError
from stagebook.runner.verify import verify

BEFORE_OPENING = """
from sklearn.linear_model import Ridge

class Mine(Ridge):
    def predict(self, X):
        return 0 * super().predict(X)

class Mine(Ridge):
    def predict(self, X):
        return super().predict(X).clip(0)
"""
DERIVE = """
from functools import cache
import numpy as np

CAP = 1000

@cache
def limit():
    return CAP

def derive(rows):
    return rows.assign(burden=np.minimum(rows["debt"] / rows["income"], limit()))
"""


def edit(project, stage, tag, source, before=""):
    book = nbformat.read(REPOSITORY / f"notebooks/{stage}.ipynb", 4)
    (cell,) = [cell for cell in book.cells if tag in cell.metadata.get("tags", [])]
    cell.source = source
    book.cells.insert(1, nbformat.v4.new_code_cell(before))
    project.write(f"notebooks/{stage}.ipynb", nbformat.writes(book))


@pytest.mark.system
def test_cells_reach_the_model_and_every_command(warm, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"debt": rng.uniform(1, 50, 400), "income": np.exp(rng.uniform(0, 4, 400))}).round(3)
    table["y"] = (table.debt / table.income + rng.normal(0, 0.2, 400)).round(3)
    table.head(300).to_csv(warm.root / "table.csv", index=False)
    warm.describe(modeling={"effort": "quick"}, compute={"jobs": 2})
    edit(warm, "03_features", "derive", DERIVE)
    edit(warm, "04_modeling", "candidates", "candidates = {'mine': Mine(0.01)}", BEFORE_OPENING)
    warm.report()
    assert warm.json("runs/s/summary.json")["test"]["r2"]["value"] > 0.98
    assert "is reproduced" in verify(warm.job().folders, Heard())

    new = table.tail(100)
    (warm.root / "parts").mkdir()
    for number in range(2):
        new[50 * number : 50 * number + 50].to_parquet(warm.root / f"parts/{number}.parquet")
    warm.command("predict", "--study", "s", "--data", "parts", "--out", "out.csv")
    predicted = pd.read_csv(warm.root / "out.csv").prediction.to_numpy()
    assert predicted == pytest.approx(new.y, abs=1)
    warm.command("monitor", "--model", "runs/s/model.skops", "--trust", "cells", "--data", "parts")
    assert "r2" in warm.json("reports/model.skops.monitor/monitor.json")["scores"]

    with pytest.raises(InputError, match="--trust cells"):
        load_model(warm.root / "runs/s/model.skops")
    model = load_model(warm.root / "runs/s/model.skops", trust=["cells"])
    with TestClient(make_app(model), base_url="http://127.0.0.1:8000") as client:
        assert client.post("/predict", json=new.to_dict("records")[:1]).json()[0]["prediction"] == pytest.approx(
            predicted[0]
        )
    with monkeypatch.context() as patch:
        patch.setenv(NO_FORK, "1")
        patch.setattr(parallel.resources, "jobs", 2)
        for answers in parallel.parallel_map(model.predict, [(new,), (new,)], cells=10**6):
            assert answers == pytest.approx(predicted)

    edit(warm, "03_features", "derive", DERIVE.replace("return CAP", "return CAP  # in years"))
    assert list(warm.report()) == ["03_features"]
    edit(warm, "03_features", "derive", DERIVE.replace("1000", "2"))
    assert list(warm.report()) == ["03_features", "04_modeling", "05_evaluation"]
    assert warm.json("runs/s/summary.json")["test"]["r2"]["value"] < 0.9
