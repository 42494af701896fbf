"""The synthetic notebook by hand, on studies of each shape, and the file and the settings that it hands a reader."""

import json

import nbformat
import numpy as np
import pandas as pd
import pytest

from scratch import REPOSITORY
from stagebook.errors import InputError
from stagebook.table import read_table
from stagebook.table.expressions import parse_expression

NOTEBOOK = nbformat.read(REPOSITORY / "notebooks/synthetic/95_synthetic.ipynb", 4)
AGENTS = ["Anna Meyer", "John Smith", "Maria Garcia"]


def synthesize(by_hand, *ids, after=None):
    """Runs the cells up to `assess`, and then those named."""
    by_hand.start()
    for cell in NOTEBOOK.cells:
        if cell.id in ("parameters", "open", "synthesizer", "sample", "assess", *ids):
            by_hand.cell(cell.source.replace("params/default.yaml", "params/s.yaml"))
            by_hand.cell((after or {}).get(cell.id, ""))
    return by_hand.names


def visits(rows=200):
    rng = np.random.default_rng(0)
    level = rng.uniform(1, 9, rows).round(1)
    return pd.DataFrame(
        {
            "email": [f"person{row}@private.example" for row in range(rows)],
            "part": np.where(np.arange(rows) < 0.75 * rows, "train", "test"),
            "level": np.where(level < 2, "<2", np.where(level > 8, "clotted", level.astype(str))),
            "agent": rng.choice(AGENTS, rows),
            "Peter Jones": rng.integers(0, 50, rows),
            "note": rng.choice(["=1+1", "fine"], rows),
            "delay": (3 * level + rng.normal(size=rows)).round(),
        }
    )


def test_the_file_has_the_tables_own_shape_and_its_settings_run_with_no_private_value(by_hand):
    table, rules = visits(), ["ward == oncology", "hours > 900"]
    table = table.assign(ward=np.resize(["oncology", "Burns", "eyes"], 200), hours=np.arange(200) * 7 % 200 * 5)
    columns = {"ignore": ["note"], "private": ["ward", "hours"]}
    settings = {"target": "late", "target_from": "delay > 15", "split": {"column": "part"}}
    by_hand.study(table, cleaning={"drop_rows": rules}, columns=columns, **settings).run(1, 2, 3, 4)
    synthesize(by_hand, "save", after={"sample": "made['Peter Jones'] = made['Peter Jones'] + 100"})
    facts, text = by_hand.facts, by_hand.read("runs/s.draft/synthetic.csv")
    made = read_table(by_hand.root / "runs/s.draft/synthetic.csv").frame
    assert list(made)[:7] == ["email", "part", "level", "level (limit or remark)", "agent", "person 1", "note"]
    assert {"below the limit", "clotted"} <= set(made["level (limit or remark)"]) and made["person 1"].min() >= 100
    assert made["part"].value_counts().to_dict() == {"train": 150, "test": 50}
    assert ",=1+1" not in text
    assert not [value for value in [*AGENTS, *table.email, "oncology", "> 900"] if value in text + json.dumps(facts)]
    assert facts["fidelity"]["columns"]["moved"] == ["Peter Jones"]
    assert facts["usefulness"]["synthetic"]["roc_auc"]["value"] > 0.8

    by_hand.write("synthetic.csv", text)
    by_hand.write("params/s.yaml", json.dumps(facts["params"]))
    shares = [parse_expression(rule).evaluate(made).mean() for rule in facts["params"]["cleaning"]["drop_rows"]]
    assert shares == pytest.approx([0.33, 0.1], abs=0.08)
    assert 0.25 < by_hand.run(1, 2)["kept"]._choice.removed / 150 < 0.55


def test_an_exploration_seals_rows_and_an_edit_that_copies_is_caught(by_hand):
    by_hand.study(visits().drop(columns="email"), target=None, task="explore").run(1, folder="explore")
    names = synthesize(by_hand)
    assert (len(names["real"].train), names["synthetic"].usefulness().real["r2"].value > 0.5) == (160, True)
    copier = {"sample": "made = real.train.assign(agent=made['agent'][:160].array)"}
    with pytest.raises(InputError, match=r"No table was written\. The table copies real rows"):
        synthesize(by_hand, "save", after=copier)
    assert not list(by_hand.root.rglob("synthetic.csv"))
    with pytest.raises(InputError, match="real values of the private column “agent”"):
        synthesize(by_hand, after={"sample": "made = real.train"})
    with pytest.raises(InputError, match="`made`"):
        synthesize(by_hand, "save", after={"assess": "made['delay'] = 0.0"})
