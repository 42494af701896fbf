"""Finding the table in a text file: separators, headers, titles and totals."""

import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_table

HEADER, BODY = "city,price,qty\n", "Rome,1.5,3\nOslo,2.5,4\nRome,4,5\n"
PLAIN = {"city": ["Rome", "Oslo", "Rome"], "price": [1.5, 2.5, 4], "qty": [3, 4, 5]}


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_table(Source(path="t.csv", **settings), root=tmp_path)

    return read


SAME = {
    "title": (f"Sales by city\n\n{HEADER}{BODY}", 1),
    "padded titles": (f"Sales,,\nExported:,2024-03-25,\n,,\n{HEADER}{BODY}", 2),
    "many remarks": ("owner,Ann\n" * 12 + HEADER + BODY, 12),
    "comments": (f"# made by hand, with care, today\n# second line\n{HEADER}{BODY}", 2),
    "sep line": ("sep=^\n" + (HEADER + BODY).replace(",", "^"), 0),
    "units": (f"{HEADER},EUR,(boxes)\n{BODY}", 1),
    "empty rows": (f"{HEADER}\n{BODY},,\n , ,\n", 3),
    "total": (f"{HEADER}{BODY}Total,8,12\n", 1),
    "chinese total and note": (f"{HEADER}{BODY}合计,8,12\n注：单位为元,,\n", 2),
    "notes": (f"{HEADER}{BODY}\nFigures are provisional\nSource: our ledger, 2024\n", 3),
    "two files joined": (HEADER + BODY.replace("Oslo", f"{HEADER}Oslo"), 1),
    "empty columns": ("".join(f",{line},,\n" for line in (HEADER + BODY).splitlines()), 3),
    "code fence": (f"```csv\n{HEADER}{BODY}```\n", 2),
    "names in two languages": (f"{HEADER}城市,价格,数量\n{BODY}", 1),
    "old line ends": ((HEADER + BODY).replace("\n", "\r"), 0),
    "quoted after spaces": ('city, price, qty\n"Rome", "1.5", 3\n"Oslo", "2.5", 4\n"Rome", "4", 5', 0),
    "aligned with spaces": ("city  price qty\nRome    1.5   3\nOslo    2.5   4\nRome    4     5\n", 0),
    "full-width commas": ((HEADER + BODY).replace(",", "，"), 0),
}


@pytest.mark.parametrize("form", SAME)
def test_what_surrounds_the_table_is_left_out_and_counted(read, form):
    text, changed = SAME[form]
    table = read(text)
    assert table.frame.to_dict("list") == PLAIN
    assert table.frame.index.tolist() == [1, 2, 3]
    assert sum(change.count for change in table.changes) == changed


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,a,,a (2)\n1,2,3,4\n", ["a", "a (3)", "column 3", "a (2)"]),
        ("id,2023,2024\nx,1,2\ny,3,4\n", ["id", "2023", "2024"]),
        ("0,1,2\n0.5,0.1,0.7\n0.3,0.2,0.1\n", ["0", "1", "2"]),
        (",value\n0,1.5\n1,2.5\n", ["column 1", "value"]),
        (",colour\nx,red\ny,blue\n", ["column 1", "colour"]),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', ["column 1", "a", "b"]),
        ('" net\nprice ",b\n1,2\n', ["net price", "b"]),
        ("name;price, net;qty\nx;1,5;2\ny;2,5;3\n", ["name", "price, net", "qty"]),
        ("a,,c\nx,y,z\nu,v,w\n", ["a", "column 2", "c"]),
        (
            "id,sales,,cost,\n,low,high,low,high\nx,1,2,3,4\ny,5,6,7,8\n",
            ["id", "sales low", "sales high", "cost low", "cost high"],
        ),
    ],
)
def test_every_column_gets_a_name_of_its_own(read, text, names):
    assert list(read(text).frame) == names


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("amount\n1\n2\n", [1, 2]),
        ("price\n1,5\n2,5\n", [1.5, 2.5]),
        ("the city\nNew York\nSan Jose\n", ["New York", "San Jose"]),
    ],
)
def test_one_column_is_not_split(read, text, values):
    assert read(text).frame.squeeze().tolist() == values


def test_a_file_without_a_header_loses_no_row(read):
    with pytest.raises(InputError, match=r"no header.*data.header"):
        read(BODY)
    assert read(BODY, header=0).frame["column 2"].tolist() == PLAIN["price"]


def test_the_header_and_the_footer_can_be_set(read):
    assert read(f"x,y,z\n{HEADER}{BODY}a,b,c,d\n", header=2, footer=1).frame.to_dict("list") == PLAIN
    assert len(read(f"{HEADER}{BODY}Total,8,12\n", footer=0).frame) == 4


def test_rows_that_only_look_like_a_footer_stay(read):
    assert len(read(f"{HEADER}Total,1,1\n{BODY}Total,8,12\n").frame) == 5
    assert len(read(f"{HEADER}{BODY}New York,,\n").frame) == 4


def test_a_short_row_is_filled_and_counted(read):
    table = read(f"{HEADER}Bonn,7\n{BODY}")
    assert table.frame.qty.isna().tolist() == [True, False, False, False]
    assert [change.count for change in table.changes] == [1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('a,b\n1,"two\nlines"\n' + "1,x\n" * 500 + "2,y,surplus\n", "3 values on line 504"),
        ("a,b\n5,x,7\n6,y,8\n", "3 values on line 2"),
        ('a,b\n1,x\n2,"open\n3,y\n', "quotation mark.*line 3"),
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("c," * 20_001 + "c\n" + "1," * 20_001 + "1\n", "limit is 20,000"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_refused_with_the_place(read, text, said):
    with pytest.raises(InputError, match=said):
        read(text)


def test_other_ways_to_quote_can_be_set(read):
    assert read('a,b\n1,"say \\"hi\\""\n', quotes="backslash").frame.b[1] == 'say "hi"'
    assert read('a\tb\n1\t"Hi" she said\n', quotes="none").frame.b[1] == '"Hi" she said'
