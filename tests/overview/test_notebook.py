import json
import re

import numpy as np
import pandas as pd

from scratch import REPOSITORY
from stagebook.runner.manifest import summarise


def test_the_notebook_describes_all_the_rows_and_hides_what_is_private(scratch, monkeypatch):
    rng = np.random.default_rng(0)
    agent = rng.integers(0, 3, 90)
    rows = pd.DataFrame(
        {"agent": np.array(["Anna Meyer", "Zhang Wei", "John Okafor"])[agent], "x": rng.normal(size=90)}
    )
    rows.assign(salary=71_000 + 900 * agent + rng.integers(0, 1100, 90)).to_csv(scratch.root / "table.csv", index=False)
    scratch.describe(target=None, columns={"private": ["salary"]})
    monkeypatch.chdir(scratch.root)
    names = {"params": "params/s.yaml"}
    for cell in json.loads((REPOSITORY / "notebooks/explore/01_eda.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code" and cell["id"] not in ("parameters", "pairs-plot"):
            exec("".join(cell["source"]), names)
    summary = summarise("", [names["study"]._trace.facts])
    assert (summary["task"], summary["rows"]["used"], len(names["study"].read("explored"))) == ("explore", 90, 90)
    assert summary["columns"]["x"]["mean"]["low"] < rows.x.mean() < summary["columns"]["x"]["mean"]["high"]
    assert "mean" not in summary["columns"]["salary"] and not any(one["target"] for one in summary["next_studies"])
    assert "“salary” is lowest where “agent” is “agent " in summary["relations"][0]["message"]
    assert not re.search(r"Meyer|Zhang|Okafor|\b7[123],?\d{3}\b|training|baseline|model", json.dumps(summary))
