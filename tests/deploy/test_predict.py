import pickle
import sqlite3
from pathlib import Path

import pandas as pd
import pytest

from stagebook.deploy import partitions
from stagebook.deploy.batch import score_batch
from stagebook.deploy.predict import predict_file
from stagebook.deploy.rescoring import Rescoring
from stagebook.deploy.verdict import judge_retraining
from stagebook.errors import InputError
from stagebook.params.source import Source

READERS = {
    ".csv": lambda file: pd.read_csv(file, dtype={"customer": "str", "reason_1_value": "str"}),
    ".parquet": pd.read_parquet,
    ".xlsx": lambda file: pd.read_excel(file, engine="openpyxl", dtype={"customer": "str", "reason_1_value": "str"}),
}


@pytest.fixture
def rows(customers, tmp_path, monkeypatch):
    """In new.csv, and in the folder `parts` as twelve files and an empty one."""
    monkeypatch.chdir(tmp_path)
    rows = customers(36, seed=1)
    rows.to_csv("new.csv", index=False)
    Path("parts").mkdir()
    for number in range(13):
        rows[3 * number : 3 * number + 3].to_parquet(f"parts/part-{number}.parquet", index=False)
    Path("parts/_SUCCESS").touch()
    return rows


def predict(model, data, out, **options):
    return predict_file(model, Source.of(data), Path(out), **options)


def everything():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.mark.parametrize("suffix", READERS)
def test_every_format_holds_the_same_answers_however_the_rows_are_cut(classifier, rows, suffix, monkeypatch):
    monkeypatch.setattr(partitions, "MOST_ROWS_AT_ONCE", 10)
    assert predict(classifier, "new.csv", f"out{suffix}", reasons=1).rows == 36
    pd.testing.assert_frame_equal(READERS[suffix](f"out{suffix}"), classifier.answer(rows, reasons=1))


def test_a_batch_on_another_scale_is_refused_unless_it_is_meant(regressor, rows):
    rows.assign(income=rows.income * 100).to_csv("cents.csv", index=False)
    meant = Source(path="cents.csv", as_is="income")
    with pytest.raises(InputError, match=r"“income” is about 100 times as large.*--set data\.as_is=income\.$"):
        predict(regressor, "cents.csv", "out.csv")
    assert predict(regressor, meant, "out.csv").rows == 36
    verdict = judge_retraining(score_batch(regressor, "cents.csv"), Rescoring())
    assert verdict.action == "check"
    assert verdict.answer == "In cents.csv, “income” is about 100 times as large as in training."
    assert not score_batch(regressor, meant).other_scale
    with pytest.raises(InputError, match=r"In cents\.csv, “income” is about 100 times"):
        predict(regressor, Source.of(["new.csv", "cents.csv"]), "out.csv")
    assert "In one of the files of" in score_batch(regressor, Source.of(["new.csv", "cents.csv"])).other_scale[0]


def test_new_rows_may_be_spelled_otherwise_or_come_from_a_database(regressor, rows):
    rows.rename(columns=str.title).to_csv("german.csv", sep=";", decimal=",", encoding="gbk", index=False)
    rows.to_sql("rows", sqlite3.connect("rows.db"), index=False)
    for source in ("german.csv", Source(sql="sqlite:///rows.db", query="select * from rows")):
        predict(regressor, source, "out.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), regressor.answer(rows))


def test_partitions_go_through_the_given_map_into_one_file_or_a_folder(regressor, rows):
    def elsewhere(function, tasks):
        """As on a cluster: everything is pickled, and the calls are made in another order."""
        calls = pickle.loads(pickle.dumps([(function, task) for task in reversed(tasks)]))
        return pickle.loads(pickle.dumps([function(task) for function, task in calls]))[::-1]

    assert predict(regressor, "parts", "one.parquet", map=elsewhere).rows == 36
    pd.testing.assert_frame_equal(pd.read_parquet("one.parquet"), regressor.answer(rows))
    predict(regressor, "parts", "scored")
    Path("parts/part-0.parquet").unlink()
    predict(regressor, "parts", "scored")
    assert sorted(pd.read_parquet("scored").customer) == rows.customer[3:].tolist()


def test_a_column_that_only_the_folders_names_hold_reaches_the_model(regressor, rows):
    rows.to_parquet("by_plan", partition_cols=["plan"], index=False)
    predict(regressor, "by_plan", "out.parquet")
    scored = pd.read_parquet("out.parquet").sort_values("customer")
    assert scored.prediction.tolist() == pytest.approx(regressor.predict(rows))


@pytest.mark.parametrize(
    ("data", "out", "named"),
    [
        ("new.csv", "new.csv", "which is the input"),
        ("new.csv", "link.csv", "which is the input"),
        ("parts", "parts/part-1.parquet", "lies in or holds the input"),
        ("parts", ".", "lies in or holds the input"),
        ("parts", "mine", "something other than predictions"),
        ("new.csv", "out.txt", "not a format to write"),
        ("mine", "out.csv", "0 rows"),
        ("parts/*", "parts/scored.csv", "would be read as part of the input"),
        ("parts/*.parquet", "parts", "lies in or holds the input"),
        ("mine/header.csv", "out.csv", "0 rows"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(regressor, rows, data, out, named):
    Path("link.csv").hardlink_to("new.csv")
    Path("mine").mkdir()
    Path("mine/header.csv").write_text("income,age,plan\n")
    before = everything()
    with pytest.raises(InputError, match=named):
        predict(regressor, data, out)
    assert everything() == before


@pytest.mark.parametrize("out", ["out.csv", "scored"])
def test_a_failure_half_way_keeps_the_earlier_predictions(regressor, rows, out):
    predict(regressor, "parts", out)
    rows.drop(columns="age").to_parquet("parts/part-2.parquet")
    before = everything()
    with pytest.raises(InputError, match=r'part-2\.parquet lacks "age"'):
        predict(regressor, "parts", out)
    assert everything() == before
