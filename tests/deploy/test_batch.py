"""A batch under watch holds the same sort of rows as training did."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.clean.target import with_target
from stagebook.deploy.batch import score_batch
from stagebook.deploy.learned import Learned
from stagebook.deploy.model import Model, load_model
from stagebook.deploy.rescoring import rescore
from stagebook.deploy.verdict import judge_retraining
from stagebook.params.schema import Params
from stagebook.supervised.predictor import make_predictor
from stagebook.table import read_table
from stagebook.table.roles import assign_roles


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


def test_a_saved_model_derives_the_truth_of_new_rows_or_takes_what_they_bring(tmp_path):
    rows = pd.DataFrame({"x": np.linspace(-2, 2, 40), "delay": np.linspace(-4, 35, 40)})
    rows.assign(delay=rows.delay.mask(rows.index == 0, -999)).to_csv(tmp_path / "t.csv", index=False)
    params = Params(data="t.csv", target="late", target_from="delay > 15", cleaning={"sentinels": -999})
    table = with_target(read_table(tmp_path / "t.csv"), params)
    X, y = table.frame[["x"]][1:], table.frame.late[1:]
    predictor = make_predictor(make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y), "true")
    model = Model(predictor, table.reading, ["x"]).with_training(X, {}, assign_roles(table, params), params)
    model.save(tmp_path / "model.skops")
    model = load_model(tmp_path / "model.skops")
    assert model.inputs == list(model.columns.columns) == ["x"]
    assert score_batch(model, "t.csv", root=tmp_path).truths.late.tolist() == ["false"] * 19 + ["true"] * 20

    rows[["x"]].assign(Late=["yes", "no"] * 20).to_csv(tmp_path / "brought.csv", index=False)
    assert score_batch(model, "brought.csv", root=tmp_path).truths.late.tolist() == ["true", "false"] * 20
    rows[["x"]].to_csv(tmp_path / "bare.csv", index=False)
    assert "“late”, or “delay” to make it of" in rescore(score_batch(model, "bare.csv", root=tmp_path)).sentence()


def test_an_outcome_that_is_empty_or_renamed_labels_nothing_and_is_named(tmp_path):
    rows = pd.DataFrame({"x": np.linspace(-2, 2, 40), "paid_after": [*range(10, 48), None, None]})
    rows.to_csv(tmp_path / "t.csv", index=False)
    params = Params(data="t.csv", target="late", target_from="paid_after is missing or paid_after > 30")
    table = with_target(read_table(tmp_path / "t.csv"), params)
    X = table.frame[["x"]]
    predictor = make_predictor(make_pipeline(StandardScaler(), LogisticRegression()).fit(X, table.frame.late), "true")
    model = Model(predictor, table.reading, ["x"]).with_training(X, {}, assign_roles(table, params), params)
    for new, said in [
        (rows.assign(paid_after=None), "No new row has a value of “paid_after”"),
        (rows.rename(columns={"paid_after": "payd after"}), "If “payd after” is that column"),
    ]:
        new.to_csv(tmp_path / "new.csv", index=False)
        batch = score_batch(model, "new.csv", root=tmp_path)
        assert batch.truths.empty and said in rescore(batch).sentence()


def test_learned_rows_are_left_out_but_not_others_that_have_their_ids(tmp_path):
    rows = pd.DataFrame({"id": range(100, 160), "x": np.random.default_rng(0).normal(size=60)})
    rows[:40].to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv", kinds={"id": "id"})
    X = table.frame[["x"]]
    predictor = make_predictor(make_pipeline(StandardScaler(), LinearRegression()).fit(X, X.x), None)
    model = Model(predictor, table.reading, ["x"], ["id"]).with_training(X, {})

    def score(new):
        new.to_csv(tmp_path / "new.csv", index=False)
        return score_batch(model, "new.csv", root=tmp_path, learned=Learned(table.frame, ["id"], ["x"]))

    batch = score(rows.assign(x=rows.x.mask(rows.index == 3, 9)))
    assert batch.tally.rows == 20 and "Left out 40 rows that the model learned from" in batch.sentence()
    assert score(rows.assign(x=rows.x + 1)).tally.rows == 60
    batch = score(rows[:40])
    assert judge_retraining(batch, rescore(batch)).action == "wait" and "learned from all 40" in batch.unlabelled
    timed = Learned(table.frame.assign(month=1), ["id"], ["x"], "month")
    assert timed.among(table.frame.assign(month=[1, 2] * 20)).tolist() == [True, False] * 20
    assert not timed.among(table.frame.assign(month=1, x=0.5)).any()
