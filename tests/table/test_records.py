import json

import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_new_rows, read_table

FRAME = pd.DataFrame({"city": ["Rome", "北京", "Rome"], "price": [1.234, 2.5, 7.5]})
ROWS = FRAME.to_dict("records")
FIELDS = [{"id": "city"}, {"id": "price"}]


@pytest.fixture
def read(tmp_path):
    def read(document, indent=None, **settings):
        text = document if isinstance(document, str) else json.dumps(document, indent=indent)
        (tmp_path / "t.json").write_text(text, encoding="utf-8")
        return read_table(Source(path="t.json", **settings), root=tmp_path)

    return read


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        {"results": ROWS},
        {"customers": ROWS, "errors": [], "next_update": "tomorrow"},
        {"count": 3, "next": None, "previous": None, "results": ROWS},
        {"code": 0, "data": {"total": 3, "pages": 1, "hasNextPage": False, "list": ROWS}},
        {"result": {"fields": FIELDS, "records": ROWS, "total": 3, "_links": {"next": "?offset=100"}}},
        {"place": "Rome", "hourly": FRAME.to_dict("list")},
        {"range": "A1:B4", "values": [list(FRAME), *FRAME.to_numpy().tolist()]},
        [list(FRAME), *FRAME.to_numpy().tolist()],
        FRAME.to_dict("list"),
        *(json.loads(FRAME.to_json(orient=orient, index=None)) for orient in ("columns", "index", "split", "records")),
        json.loads(FRAME.to_json(orient="table", index=False)),
    ],
)
def test_the_rows_are_found_wherever_a_document_keeps_them(read, tmp_path, document, indent):
    table = read(document, indent)
    assert table.frame.to_dict("records") == ROWS
    assert read_new_rows("t.json", table.reading, root=tmp_path).frame.to_dict("records") == ROWS


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_an_index_of_its_own_becomes_a_column(read, orient):
    frame = read(FRAME.set_axis([7, 2020, 4]).to_json(orient=orient)).frame
    assert frame["index"].astype(int).tolist() == [7, 2020, 4]
    assert frame.price.tolist() == FRAME.price.tolist()


def test_a_list_on_each_line_is_a_row(read):
    assert read('["a", "b"]\n[1.5, "x"]\n[2.5, "y"]\n').frame.to_dict("list") == {"a": [1.5, 2.5], "b": ["x", "y"]}


@pytest.mark.parametrize(
    "beside",
    [
        {"next": "https://example.org/?page=2&key=hunter2"},
        {"count": 3, "previous": "?page=1"},
        {"has_more": True},
        {"nextPageToken": "hunter2"},
        {"@odata.nextLink": "hunter2"},
        {"total": "120"},
        {"meta": {"total_count": 120}},
        {"total": {"value": 120, "relation": "eq"}},
        {"pagination": {"totalPages": 4}},
        {"_links": {"next": {"href": "hunter2"}}},
        {"links": [{"rel": "self", "href": "a"}, {"rel": "next", "href": "hunter2"}]},
    ],
)
def test_a_saved_page_of_a_longer_answer_is_refused(read, beside):
    with pytest.raises(InputError, match="only one page of a longer table") as caught:
        read({"items": ROWS, **beside})
    assert "hunter2" not in str(caught.value)


def test_of_several_lists_one_is_chosen_by_its_number(read):
    document = {"shops": FIELDS, "sales": ROWS}
    with pytest.raises(InputError, match=r'1 \("shops"\) and 2 \("sales"\). Set data.table'):
        read(document)
    table = read(document, table=2)
    assert table.frame.to_dict("records") == ROWS
    assert "2 rows: in another list of the JSON object, left out" in map(str, table.changes)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (FRAME.set_axis(list("xyz")).to_json(), "its rows or its columns"),
        ('{"2020": {"Peru": 1, "Chad": 2}, "2021": {"Peru": 3, "Chad": 4}}', "its rows or its columns"),
        ('{"name": "a", "sizes": [1, 2]}', "no list of rows"),
        ('{"results": []}', "no rows"),
        ('{"a": 1}\n[1, 2]\n', "no rows from line 2"),
        ('# made today\n\n{"a": 1}\n\n{"a": }\n', "not valid JSON on line 5"),
        ('{"a": 1}\n{"a": ' + "9" * 5000 + "}", "thousands of digits, on line 2"),
        ('{"a":' * 600 + "1" + "}" * 600, "nested too deeply"),
        ('{"a":' + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda text: text[:24],
)
def test_what_is_no_table_is_refused_with_the_cause(read, text, said):
    with pytest.raises(InputError, match=said):
        read(text)


def test_one_object_is_one_new_row(read, tmp_path):
    row = {"home": {"city": "Rome"}, "price": 2.5, "tags": ["a", "b"]}
    reading = read([row] * 3).reading
    (tmp_path / "one.json").write_text(json.dumps(row))
    frame = read_new_rows("one.json", reading, root=tmp_path).frame
    assert (frame["home.city"].tolist(), frame.price.tolist()) == (["Rome"], [2.5])


def test_a_new_row_may_hold_a_list_of_objects(read, tmp_path):
    order = {"shop": "Rome", "total": 59.5, "items": [{"sku": "a"}, {"sku": "b"}]}
    reading = read([order] * 3).reading
    for document, totals in ((order, [59.5]), ({"total": 2, "items": [order] * 2}, [59.5, 59.5])):
        (tmp_path / "new.json").write_text(json.dumps(document))
        assert read_new_rows("new.json", reading, root=tmp_path).frame.total.tolist() == totals


def test_half_an_emoji_is_replaced_and_counted(read):
    table = read('{"a": "fine \\ud83d"}\n{"a": "good \\ud83d\\ude00"}\n')
    assert table.frame.a.tolist() == ["fine \ufffd", "good 😀"]
    assert [change.count for change in table.changes if "half a character" in change.what] == [1]


@pytest.mark.parametrize("fields", [["a", "b"], [{"name": "a", "type": "int"}, {"name": "b", "type": "int"}]])
@pytest.mark.parametrize(("names", "rows"), [("fields", "items"), ("columns", "data"), ("column_names", "results")])
def test_names_beside_the_rows_are_kept(tmp_path, fields, names, rows):
    file = tmp_path / "t.json"
    file.write_text(json.dumps({"code": 0, "data": {names: fields, rows: [[1, 2], [3, 5]]}}))
    assert read_table(file).frame.to_dict("list") == {"a": [1, 3], "b": [2, 5]}
    file.write_text(json.dumps({names: fields, rows: [[1, 2], [3]]}))
    with pytest.raises(InputError, match="names 2 columns, but row 2"):
        read_table(file)


def test_settings_beside_a_long_list_are_no_table(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps({"view": {"scale": [1, 2], "shift": [3, 4]}, "arcs": [[[0, 1]]] * 50}))
    with pytest.raises(InputError, match='holds mostly "arcs"'):
        read_table(tmp_path / "t.json")
