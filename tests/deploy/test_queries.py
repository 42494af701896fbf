"""`predict` for a model whose table came from a query."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from stagebook.cli.new_data import new_source
from stagebook.deploy.model import load_model
from stagebook.deploy.predict import predict_source
from stagebook.deploy.queries import check_reach
from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.project import Project
from stagebook.storage.objects import types_in
from stagebook.table import read_table

QUERY = "select income, age, plan, spend from people join plans using (code)"


def test_a_model_file_runs_its_query_on_new_tables(regressor, customers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plans = pd.DataFrame({"plan": ["basic", "plus", "高级"], "code": ["01", "02", "03"]})
    rows = customers(30).merge(plans, how="left")
    plans.to_csv("plans.csv", index=False)
    rows.drop(columns="plan").to_csv("people.csv", index=False)
    rows[["age", "income"]].assign(code=[9, *rows.code[1:].astype(int)]).to_csv("new.csv", index=False)
    recipe = read_table({"tables": {"people": "people.csv", "plans": "plans.csv"}, "query": QUERY}).reading.query
    file = Path("model.skops")
    replace(regressor, reading=replace(regressor.reading, query=recipe), ids=()).save(file)

    def source(*data, settings=()):
        return new_source(Project(tmp_path), data, settings, file, None, tmp_path)

    given = source("People=new.csv", settings=["data.tables.plans=plans.csv"])
    _, account, *_ = predict_source(load_model(file, trust=types_in(file)), given, Path("out.csv"), tmp_path)
    scored = pd.read_csv("out.csv")
    assert scored["row of people"].tolist() == list(range(2, 31)) and "1 of 30 rows (3%) found no partner" in account
    assert scored.prediction.to_numpy() == pytest.approx(regressor.predict(rows[1:]))
    rows.to_csv("joined.csv", index=False)
    assert source("joined.csv").path == "joined.csv"
    with pytest.raises(InputError, match="Also give --data plans=FILE"):
        source("new.csv")
    with pytest.raises(InputError, match='Did you mean "people"'):
        source("peple=new.csv")
    assert {name: one.path for name, one in source("plans.csv", "new.csv").named_parts.items()} == {
        "plans": "plans.csv",
        "people": "new.csv",
    }
    study = Source(tables={"people": "people.csv", "plans": "plans.csv"}, query=QUERY)
    added = Source(tables={"people": "people.csv", "plans": "more.csv", "plans@earlier": "plans.csv"}, query=QUERY)
    model = replace(regressor, reading=replace(regressor.reading, query=recipe), ids=())
    pd.DataFrame({"plan": "plus", "code": ["01", "04"]}).to_csv("more.csv", index=False)
    check_reach(model, added, study, tmp_path)
    pd.DataFrame({"plan": "plus", "code": ["04", "05"]}).to_csv("more.csv", index=False)
    with pytest.raises(InputError, match=r"“plans” change none.*--data people=FILE"):
        check_reach(model, added, study, tmp_path)
    rolled = recipe | {"history": {"plans": None}}
    replace(regressor, reading=replace(regressor.reading, query=rolled), ids=()).save(file)
    with pytest.raises(InputError, match="Add --data plans@earlier=FILE"):
        source("plans.csv", "new.csv")
