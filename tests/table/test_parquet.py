"""Parquet files as pandas, Spark, Impala and DuckDB write them, and as nobody should."""

import datetime as dt
import json
import uuid
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stagebook.errors import InputError
from stagebook.table import parquet, read_table, stream_new_rows


@pytest.fixture
def read(tmp_path):
    def read(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "t.pq", **options)
        return read_table(tmp_path / "t.pq")

    return read


def test_spark_s_open_ends_are_kept(read):
    ends = [dt.datetime(2020, 1, 1), dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1)]
    table = read({"to": ends}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert table.frame["to"].tolist() == ends


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Shanghai", "America/New_York"])
def test_no_zone_moves_an_open_end_off_the_calendar(read, zone):
    ticks = np.array(["9999-12-31T23:59:59", "0001-01-01", "2024-06-01T12"], "datetime64[us]").astype(int).tolist()
    table = read({"to": pa.array([*ticks, 2**63 - 1, 1 - 2**63, None], pa.timestamp("us", zone))})
    assert table.frame["to"].dt.year.fillna(0).tolist() == [9999, 1, 2024, 9999, 1, 0]


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_time_far_off_the_calendar_is_a_counted_gap(read, zone):
    table = read({"at": pa.array([*range(20), 16 * 10**17], pa.timestamp("us", zone))})
    assert (table.frame["at"].count(), sum(change.count for change in table.changes)) == (20, 1)


def test_structs_give_columns_and_lists_and_maps_give_text(read):
    homes = [{"city": "Oslo", "size": {"rooms": 3}}, None]
    tags = pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8()))
    frame = read({"home": homes, "seen": [[1, 2], None], "tags": tags}).frame
    assert frame.loc[1].to_dict() == {"home.city": "Oslo", "home.size.rooms": 3, "seen": "[1, 2]", "tags": '[["a", 1]]'}
    assert frame.loc[2].count() == 1


def test_a_far_time_in_a_list_is_refused_by_its_column(read):
    with pytest.raises(InputError, match='column "seen"'):
        read({"seen": pa.array([[16 * 10**17]], pa.list_(pa.timestamp("us")))})


def test_periods_and_a_named_range_index_come_back(read, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_BYTES", 200)
    frame = pd.DataFrame(
        {"month": pd.PeriodIndex(["2024-03", None, "1960-01"], freq="M"), "fiscal": pd.Period("2024Q1", "Q-MAR")},
        index=pd.RangeIndex(2000, 2015, 5, name="year"),
    )
    back = read(frame).frame
    assert back["month"].tolist() == [pd.Timestamp("2024-03-01"), pd.NaT, pd.Timestamp("1960-01-01")]
    assert (back["fiscal"][1], back["year"].tolist()) == (pd.Timestamp("2023-04-01"), [2000, 2005, 2010])
    assert list(read(frame.rename_axis(None)).frame) == ["month", "fiscal"]
    assert list(read(pa.table(frame).slice(1)).frame) == ["month", "fiscal"]


@pytest.mark.parametrize("notes", ["{", "[]", json.dumps({"columns": [{"numpy_type": "period[?]"}]})])
def test_broken_pandas_notes_are_passed_over(read, notes):
    assert read(pa.table({"n": [1.5]}, metadata={"pandas": notes})).frame["n"].tolist() == [1.5]


def test_other_types_read_as_they_would_be_typed(read):
    key = uuid.UUID(int=2**100 + 7)
    columns = {
        "city": ["北京".encode()],
        "blob": [b"\xff\x00"],
        "key": pa.array([key.bytes], pa.uuid()),
        "opens": [dt.time(9, 47)],
        "price": pa.array([Decimal("1.234")], pa.decimal256(40, 3)),
        "half": pa.array(np.float16([1.5])),
        "took": [dt.timedelta(minutes=-90, microseconds=1)],
    }
    assert read(columns).frame.loc[1].tolist() == ["北京", "ff00", str(key), "09:47:00", 1.234, 1.5, -5399.999999]


def test_whole_numbers_with_a_gap_stay_what_they_are(read):
    numbers = [1001, None, 1007, 1004, 1020, 1013]
    large = [number and 2**60 + number for number in numbers]
    table = read({"order_id": np.array(numbers, float), "visits": np.array(numbers, float), "post": large})
    assert table.kinds == {"order_id": "id", "visits": "number", "post": "id"}
    assert table.frame.loc[1].tolist() == ["1001", 1001, str(2**60 + 1001)]


def test_texts_stored_as_differences_are_read(read):
    table = read({"tag": ["ab", "ac"]}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")
    assert table.frame["tag"].tolist() == ["ab", "ac"]


def repeated(text, rows):
    """A short value first, so that the first row does not show what follows."""
    return pa.DictionaryArray.from_arrays(np.minimum(np.arange(rows, dtype="int32"), 1), ["a", text])


@pytest.mark.parametrize(
    "make",
    [
        lambda: repeated("x" * 10**6, 10**5),
        lambda: pa.StructArray.from_arrays([repeated("x" * 10**6, 10**5)], ["a"]),
        lambda: pa.ListArray.from_arrays([0, 10**5], repeated("x" * 10**6, 10**5)),
        lambda: pa.ListArray.from_arrays([0, 3 * 10**6], pa.nulls(3 * 10**6, pa.int8())),
    ],
)
def test_a_small_file_that_unpacks_past_the_memory_is_refused(read, monkeypatch, make):
    monkeypatch.setattr("stagebook.table.intake.free_memory", lambda: 10**8)
    monkeypatch.setattr(parquet, "BATCH_BYTES", 1 << 22)
    with pytest.raises(InputError, match="GB of memory"):
        read({"note": make()}, store_schema=False, compression="zstd")


def test_long_repeated_texts_are_streamed_in_small_batches(read, tmp_path, monkeypatch):
    reading = read({"n": [1.5]}).reading
    pq.write_table(pa.table({"n": np.ones(50), "note": repeated("x" * 10**4, 50)}), tmp_path / "new.pq")
    monkeypatch.setattr(parquet, "BATCH_BYTES", 50_000)
    monkeypatch.setattr("stagebook.table.intake.free_memory", lambda: 100_000)
    assert sum(len(chunk.frame) for chunk in stream_new_rows(tmp_path / "new.pq", reading)) == 50


def test_a_wrong_count_of_rows_is_refused(read, tmp_path):
    read({"n": np.zeros(1000)})
    content = (tmp_path / "t.pq").read_bytes()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    (tmp_path / "t.pq").write_bytes(content[:footer] + content[footer:].replace(b"\x16\xd0\x0f", b"\x16\xd2\x0f"))
    with pytest.raises(InputError, match="not a whole Parquet file"):
        read_table(tmp_path / "t.pq")


def test_damage_anywhere_ends_in_a_whole_table_or_a_refusal(read, tmp_path):
    days = pd.date_range("2024-03-29", periods=4, tz="Europe/Berlin")
    read({"at": days, "tag": list("abab"), "n": [[1], [], None, [2]], "s": [{"x": 1.5}] * 4}, compression="none")
    content = np.frombuffer((tmp_path / "t.pq").read_bytes(), np.uint8)
    rng = np.random.default_rng(0)
    for _ in range(60):
        damaged = content.copy()
        damaged[rng.integers(4, len(content), 2)] = rng.integers(0, 256, 2)
        (tmp_path / "t.pq").write_bytes(damaged.tobytes())
        with suppress(InputError):
            assert len(read_table(tmp_path / "t.pq").frame) == 4
