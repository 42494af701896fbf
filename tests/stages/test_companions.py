"""A column's limits and remarks follow it through a study, and what reading lost reaches the front page."""

import numpy as np
import pandas as pd
import pytest

from stagebook.forecasting.columns import assign_columns
from stagebook.params.schema import Params
from stagebook.table import read_table

DROP = 'def clean(rows):\n    return rows.drop(columns="dropped")'


def test_a_companion_goes_when_its_source_does(by_hand):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(0, 9, (120, 5)).round(2), columns=["kept", "ignored", "dropped", "cut", "y"])
    by_hand.study(table.astype(str).mask(table < 1, "<1"), target="y", columns={"ignore": ["ignored"]})
    by_hand.run(1)
    assert "target_limits" in [finding["code"] for finding in by_hand.facts["findings"]]
    names = by_hand.run(2, after={"open": 'train = train.drop(columns="cut")'}, replace={"clean": DROP})
    assert list(names["columns"].cleaned) == ["kept", "kept (limit or remark)"]


def test_a_regressors_remark_is_a_term_of_its_own(tmp_path):
    offers = ["none", "some"] * 3 + [*range(1, 13), ""]
    rows = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=len(offers)), "offer": offers, "sales": 1.5})
    rows.to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv")
    settings = {"columns": {"time": "day"}, "forecasting": {"regressors": ["offer"]}}
    columns = assign_columns(table, Params(data="t.csv", task="forecasting", target="sales", **settings))
    wanted = np.array([[0, 1, 0], [0, 0, 1], [12, 0, 0], [np.nan, 0, 0]])
    assert columns.encode(table.frame)[[0, 1, -2, -1]] == pytest.approx(wanted, nan_ok=True)
