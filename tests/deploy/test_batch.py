"""A batch under watch holds the same sort of rows as training did."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.deploy.batch import score_batch
from stagebook.deploy.model import Model
from stagebook.supervised.predictor import make_predictor
from stagebook.table import read_table


def test_subtotals_are_left_out_and_counted(tmp_path):
    groups = np.random.default_rng(0).integers(100, 900, (4, 5, 2))
    rows = [row for group in groups for row in [*(["shop", *pair] for pair in group), ["Subtotal", *group.sum(axis=0)]]]
    pd.DataFrame(rows, columns=["name", "area", "sales"]).to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv")
    X = table.frame[["area"]]
    predictor = make_predictor(make_pipeline(StandardScaler(), LinearRegression()).fit(X, table.frame.sales), None)
    batch = score_batch(Model(predictor, table.reading, ["area"]).with_training(X, {}), "t.csv", root=tmp_path)
    assert batch.tally.rows == len(X) == 20
    assert "Left out 4 rows of totals" in batch.sentence()
