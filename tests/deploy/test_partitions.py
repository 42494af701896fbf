import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stagebook.deploy.partitions import partitions_of
from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_table

START = [{"protocol": {"minReaderVersion": 1}}, {"metaData": {"configuration": {}}}]
FILES = ["city=Rome/a.parquet", "city=Rome/b.parquet", "city=New%20York/c.parquet", "city=Oslo/failed.parquet"]


@pytest.fixture
def folder(tmp_path):
    for name in FILES:
        (tmp_path / "t" / name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"x": [1.5]}).to_parquet(tmp_path / "t" / name)
    return tmp_path / "t"


def add(name, city="Rome", **more):
    return {"add": {"path": name.replace("%", "%25"), "partitionValues": {"city": city}, **more}}


def commit(folder, version, *actions):
    (folder / "_delta_log").mkdir(exist_ok=True)
    (folder / "_delta_log" / f"{version:020}.json").write_text("".join(json.dumps(one) + "\n" for one in actions))


def found(folder):
    return {part.name: part.constants["city"] for part in partitions_of(Source(path=str(folder)), folder)}


def test_a_delta_table_gives_only_its_current_files(folder):
    commit(folder, 0, *START, add(FILES[0]), add(FILES[2], "New York"))
    commit(folder, 1, {"commitInfo": {"operation": "DELETE"}}, {"remove": {"path": FILES[0]}}, add(FILES[1]))
    assert found(folder) == {FILES[1]: "Rome", FILES[2]: "New York"}
    assert found(folder / "city=Rome") == {"b.parquet": "Rome"}
    assert read_table(folder).frame.city.tolist() == ["New York", "Rome"]
    with pytest.raises(InputError, match=r"Delta Lake.*deleted rows"):
        read_table(folder / "*" / "*.parquet")


def test_a_checkpoint_stands_for_the_commits_before_it(folder):
    commit(folder, 11, {"remove": {"path": FILES[0]}})
    with pytest.raises(InputError, match="log is incomplete"):
        found(folder)
    pairs = pa.map_(pa.string(), pa.string())
    schema = {
        "add": pa.struct({"path": pa.string(), "partitionValues": pairs}),
        "metaData": pa.struct({"configuration": pairs}),
        "protocol": pa.struct({"minReaderVersion": pa.int32()}),
    }
    parts = {(10, 1): [*START, add(FILES[0])], (10, 2): [add(FILES[1], None)], (11, 1): START}
    for (version, part), actions in parts.items():
        file = folder / "_delta_log" / f"{version:020}.checkpoint.{part:010}.{2:010}.parquet"
        pq.write_table(pa.Table.from_pylist(actions, pa.schema(schema)), file)
    assert found(folder) == {FILES[1]: ""}


@pytest.mark.parametrize(
    ("actions", "said"),
    [
        ([add(FILES[0], deletionVector={"cardinality": 1}), {"remove": {"path": FILES[0]}}], "deletion vectors"),
        ([{"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}], "column mapping"),
        ([{"protocol": {"minReaderVersion": 3, "readerFeatures": ["v2Checkpoint"]}}], "uses v2Checkpoint"),
        ([add("s3://bucket/gone.parquet")], "lacks its file gone.parquet"),
        ([{"remove": {"path": FILES[0]}}], "0 rows"),
    ],
)
def test_a_delta_table_that_cannot_be_read_rightly_is_refused(folder, actions, said):
    commit(folder, 0, *START, add(FILES[0]))
    commit(folder, 1, *actions)
    with pytest.raises(InputError, match=said):
        found(folder)


@pytest.mark.parametrize(
    ("mark", "said"),
    [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi"), ("_temporary/0/a", "has failed")],
)
def test_another_folder_that_is_more_or_less_than_its_rows_is_refused(folder, mark, said):
    (folder / mark).parent.mkdir(parents=True)
    (folder / mark).touch()
    for named in (folder, folder.parent):
        with pytest.raises(InputError, match=said):
            found(named)


def test_a_finished_job_s_leftovers_are_passed_over(folder):
    (folder / "_temporary").mkdir()
    (folder / "_temporary" / "part.parquet").touch()
    (folder / "_SUCCESS").touch()
    assert set(found(folder)) == set(FILES)
