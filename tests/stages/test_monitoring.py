"""What the monitor notebook advises when the model has learned from the rows."""

from types import SimpleNamespace

import pandas as pd

from stagebook.deploy.tally import Tally
from stagebook.stages import monitoring


def test_the_latest_run_that_did_not_learn_the_rows_is_named(tmp_path, monkeypatch):
    rows = pd.DataFrame({"id": list("abcdefghi"), "x": range(9)})
    for number in "123":
        (tmp_path / number).mkdir()
        (tmp_path / number / "model.skops").touch()

    def result(file, name):
        return {"roles": SimpleNamespace(time=None), "train": rows[: 3 * int(file.parent.name)]}.get(name)

    monkeypatch.setattr(monitoring, "_result_beside", result)
    runs = SimpleNamespace(study="s", kept=lambda: [1, 2, 3], folder=lambda number: tmp_path / str(number))

    def named(known, others):
        model = SimpleNamespace(by_row=True, ids=["id"], inputs=["x"])
        batch = SimpleNamespace(model=model, is_new=others > 0, learned=len(known), tally=Tally(others), known=known)
        return monitoring._earlier_run(runs, batch)

    assert [named(rows[6:], 0), named(rows[3:], 1), named(rows, 0), named(rows[6:], 50)] == ["s@2", "s@1", "", ""]
