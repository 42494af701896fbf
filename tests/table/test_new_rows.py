import json

import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.table import Reading, cells, conform, read_new_rows, read_table, stream_new_rows

EUROPEAN = """\
Who;Price;Sold;City;Grade;Zone
k1;1.250,50 €;25/03/2024;New York;1;007
k2;980,25 €;03/04/2024;Sète;2;012
k3;12,00 €;04/04/2024;New York;1;007
"""


@pytest.fixture
def reading(tmp_path):
    (tmp_path / "train.csv").write_text(EUROPEAN, encoding="utf-8")
    table = read_table("train.csv", root=tmp_path, kinds={"who": "id", "grade": "category"})
    return Reading.from_dict(json.loads(json.dumps(table.reading.to_dict(), sort_keys=True)))


@pytest.fixture
def read(tmp_path, reading):
    def read(text, *columns, **options):
        (tmp_path / "new.csv").write_text(text, encoding="utf-8")
        return read_new_rows("new.csv", reading.only(columns), root=tmp_path, **options)

    return read


def test_a_stored_reading_keeps_its_form_and_holds_no_ids(reading):
    assert reading.to_dict() == {
        "separator": ";",
        "version": 2,
        "columns": [
            {"name": "Who", "kind": "id"},
            {
                "name": "Price",
                "kind": "number",
                "decimal": "comma",
                "unit": "€",
                "is_measure": True,
                "is_no_share": True,
            },
            {"name": "Sold", "kind": "date", "date_order": "day_first"},
            {"name": "City", "kind": "category", "labels": ["New York", "Sète"]},
            {"name": "Grade", "kind": "category", "labels": ["1", "2"]},
            {"name": "Zone", "kind": "category", "labels": ["007", "012"]},
        ],
    }


def test_columns_match_in_any_case_and_extras_are_ignored(read):
    frame = read("odd,CITY , who\n01/02/2024,Sète,007\n", "Who", "City").frame
    assert frame.to_dict("list") == {"Who": ["007"], "City": ["Sète"]}


def test_a_missing_column_is_named_unless_optional(read):
    with pytest.raises(InputError, match=r'new.csv lacks "Price", which the model needs. Did you mean "prices"'):
        read("prices,city\n1,Sète\n", "Price", "City")
    assert list(read("prices,city\n1,Sète\n", "Price", "City", optional=["Price"]).frame) == ["City"]


@pytest.mark.parametrize(
    ("text", "price", "month"),
    [
        ("price;sold\n1.234;01/02/2024\n", 1234, 2),
        ("price\tsold\n1.234\t01/02/2024\n", 1234, 2),
        ("price,sold\n1.234,01/02/2024\n", 1.234, 2),
        ("price;sold\n1.234;01/02/2024\n2.5;01/25/2024\n", 1.234, 1),
    ],
)
def test_the_new_file_s_spelling_wins_where_it_is_clear(read, text, price, month):
    row = read(text, "Price", "Sold").frame.loc[1]
    assert (row.Price, row.Sold.month) == (price, month)


def test_dates_that_neither_file_settles_are_refused(tmp_path):
    (tmp_path / "train.csv").write_text("day,n\n2024-03-25,1\n")
    (tmp_path / "new.csv").write_text("day,n\n01/02/2024,1\n")
    with pytest.raises(InputError, match="date_order"):
        read_new_rows("new.csv", read_table("train.csv", root=tmp_path).reading, root=tmp_path)


def test_times_are_put_on_the_training_clock(tmp_path):
    (tmp_path / "train.csv").write_text("at,n\n2024-03-25T09:00+08:00,1\n")
    new = pd.DataFrame({"at": pd.to_datetime(["2024-03-25T01:00Z"]), "n": 1})
    assert conform(new, read_table("train.csv", root=tmp_path).reading).frame["at"][1].hour == 9


def test_labels_take_the_training_spelling_and_unseen_ones_pass(read):
    frame = read("city,grade,zone\n NEW  york,1.0,7\nOslo,3,99\nNA,,\n", "City", "Grade", "Zone").frame
    assert frame.fillna("").to_numpy().tolist() == [["New York", "1", "007"], ["Oslo", "3", "99"], ["", "", ""]]


def test_unreadable_values_are_counted_gaps(read):
    table = read("price,sold\n5,soon\nask,2024-03-25\n7 or 8,2024-03-26\n", "Price", "Sold")
    assert table.frame.count().tolist() == [1, 2]
    assert [(change.column, change.count) for change in table.changes] == [("Price", 2), ("Sold", 1)]
    assert read("price,sold\nask,soon\n", "Price", "Sold").frame.count().tolist() == [0, 0]


def test_an_unreadable_first_row_keeps_its_place(read):
    assert len(read("price,sold\nask,soon\n5,2024-03-25\n6,2024-03-26\n", "Price", "Sold").frame) == 3


def test_names_in_a_second_language_under_the_header_are_no_row(read):
    header, rows = "price,sold,zone\n", "5,2024-03-25,7\n6,2024-03-26,12\n"
    clean, twice = (read(text, "Price", "Sold").frame for text in (header + rows, f"{header}价格,日期,区域\n{rows}"))
    assert twice.to_numpy().tolist() == clean.to_numpy().tolist()


def test_a_column_of_something_else_is_refused(read):
    with pytest.raises(InputError, match='"Price" should hold numbers'):
        read("price,city\n" + "Sète,5\n" * 30, "Price")


@pytest.mark.parametrize("text", ["price,x\n1,a\n,b\n2,c\n", "price,x\n1,a\n,\n2,c\n\n", "price\n1\n\n2\n"])
def test_an_empty_row_keeps_its_place(read, text):
    assert read(text, "Price").frame.Price.fillna(0).to_dict() == {1: 1, 2: 0, 3: 2}


def test_no_rows_give_an_empty_table_of_the_right_types(read):
    frame = read("price,sold,city\n", "Price", "Sold", "City").frame
    assert (len(frame), [str(dtype) for dtype in frame.dtypes]) == (0, ["float64", "datetime64[us]", "str"])


def test_each_row_reads_alone_as_it_does_in_the_batch(read, reading):
    header, *lines = EUROPEAN.splitlines()
    alone = [read(f"{header}\n{line}\n", *reading.kinds).frame.loc[1].tolist() for line in lines]
    assert alone == read(EUROPEAN, *reading.kinds).frame.to_numpy().tolist()


def test_no_result_depends_on_where_chunks_end(tmp_path, monkeypatch, read, reading):
    text = "price;sold\n" + "1.234;01/02/2024\n" * 700 + "?;NA\n\n2.5;01/25/2024\n"
    whole = read(text, "Price", "Sold")
    monkeypatch.setattr(cells, "BATCH_CELLS", 1)
    chunks = list(stream_new_rows("new.csv", reading.only(["Price", "Sold"]), root=tmp_path, chunk_rows=300))
    assert [len(chunk.frame) for chunk in chunks] == [300, 300, 102]
    assert chunks[0].frame.loc[1].tolist() == [1.234, pd.Timestamp("2024-01-02")]
    pd.testing.assert_frame_equal(pd.concat(chunk.frame for chunk in chunks), whole.frame)
    assert sum(change.count for chunk in chunks for change in chunk.changes) == 3


def test_a_frame_of_any_dtypes_is_conformed(reading):
    frame = pd.DataFrame(
        {
            "who": [110101199003074258, 7],
            "price": [1.234, "2,5"],
            "sold": pd.PeriodIndex(["2024-03", None], freq="M"),
            "city": pd.Categorical(["new york", None]),
            "grade": [1.0, np.nan],
            "zone": pd.array([7, None], "Int64"),
            5: [[1], [2]],
        },
        index=["a", "a"],
    )
    before = frame.copy()
    read = conform(frame, reading).frame
    assert read.loc[1].tolist() == ["110101199003074258", 1.234, pd.Timestamp("2024-03-01"), "New York", "1", "007"]
    assert read.loc[2].dropna().tolist() == ["7", 2.5]
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(conform(read, reading).frame, read)
