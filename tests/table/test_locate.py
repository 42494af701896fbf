"""Finding the table in a text file: separators, headers, titles and totals."""

import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_new_rows, read_table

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
    "title with more commas": (f"Sales,by city, March 4, 2024\n{HEADER}{BODY}", 1),
    "title with as many commas": (f"Sales by city, in euros, provisional\n{HEADER}{BODY}", 1),
    "two titles with commas": (f"Sales, Rome, Oslo, Bonn\nMade by Ann, Bo, Cy, Di, Ed\n{HEADER}{BODY}", 2),
    "pages": (f"Sales\n{HEADER}" + BODY.replace("Oslo", f"\nPage 2\nSales\n{HEADER}Oslo"), 5),
    "a statement's dates": (f"Report,Sales\nFrom,2024-01-01\nTo,2024-03-31\n\n{HEADER}{BODY}", 3),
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
    "more titles and notes than rows": (f"Sales\nBy city\nIn euros\n{HEADER}{BODY}Note: draft\nSource: us\n", 5),
    "a rule and footnotes": (f"{HEADER}{BODY}========\nFootnotes\n1 - As of March\n", 3),
    "a keyed note": (f"{HEADER}{BODY}\nINFO,Cells were adjusted\n", 2),
    "sections": (HEADER + "South,,\n" + BODY.replace("Oslo", "North,,\nOslo"), 2),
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
        ("id,2023,2024\nx,1900,2010\ny,1950,2005\n", ["id", "2023", "2024"]),
        ("id,0-64,65+\nx,1,2\ny,3,4\n", ["id", "0-64", "65+"]),
        ("0,1,2\n0.5,0.1,0.7\n0.3,0.2,0.1\n", ["0", "1", "2"]),
        (",value\n0,1.5\n1,2.5\n", ["column 1", "value"]),
        (",colour\nx,red\ny,blue\n", ["column 1", "colour"]),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', ["column 1", "a", "b"]),
        ('"a","b"\n"3",5,"x"\n"7",7,"y"\n', ["column 1", "a", "b"]),
        ("a\tb\n1\t5\t6\n2\t7\t8\n", ["column 1", "a", "b"]),
        (
            "id,sales,,cost,\n,2023,2024,2023,2024\nx,1,2,3,4\ny,5,6,7,8\n",
            ["id", "sales 2023", "sales 2024", "cost 2023", "cost 2024"],
        ),
        (
            "id,east,,,\n,sales,,cost,\n,low,high,low,high\nx,1,2,3,4\ny,5,6,7,8\n",
            ["id", "east sales low", "east sales high", "east cost low", "east cost high"],
        ),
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
    table = read(BODY)
    assert table.frame["column 2"].tolist() == PLAIN["price"]
    assert str(table.changes[0]).startswith("3 columns: numbered, as the table has no header")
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
        ("a,b\n1,5,0\n2,6,0\n", "3 values on line 2"),
        ("a,b\n1,5,7\n2,6,8\n", "3 values on line 2"),
        ('"a","b"\n"1","5","7"\n"2","6","8"\n', "3 values on line 2"),
        ("dose,5,20\nx,0.5,0.1\ny,0.2,0.3\n", "may have no header: line 1.*data.header"),
        ('a,b\n1,x\n2,"open\n3,y\n', "quotation mark.*line 3"),
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("c," * 20_001 + "c\n" + "1," * 20_001 + "1\n", "limit is 20,000"),
    ],
    ids=range(11),
)
def test_a_broken_file_is_refused_with_the_place(read, text, said):
    with pytest.raises(InputError, match=said):
        read(text)


def test_other_ways_to_quote_can_be_set(read):
    assert read('a,b\n1,"say \\"hi\\""\n', quotes="backslash").frame.b[1] == 'say "hi"'
    assert read('a\tb\n1\t"Hi" she said\n', quotes="none").frame.b[1] == '"Hi" she said'


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


LABELS = [f"{['low', 'mid', 'high'][n % 3]},{['left', 'right'][n % 2]}" for n in range(24)]


@pytest.mark.parametrize(
    "rows",
    [
        LABELS,
        [f"{1990 + n},{n}.5" for n in range(9)],
        [f"2024-03-{10 + n},{n}.5,{70 + n},name {n}" for n in range(9)],
        ["7.5,,,a", *(f"{n}.5,{n},{2 * n},a" for n in range(9))],
        [f"{n % 7}.25" for n in range(9)],
    ],
    ids=["labels", "years", "dates", "gaps in the first row", "one column"],
)
def test_a_first_row_like_the_others_is_data(read, rows):
    table = read(lines(*rows))
    assert (len(table.frame), table.frame.columns[0], table.form["header"]) == (len(rows), "column 1", 0)


def test_a_name_that_is_also_a_label_is_still_a_name(read):
    assert list(read(lines("mid,side", *LABELS)).frame) == ["mid", "side"]


@pytest.mark.parametrize("text", ["Bonn,7,1\n", "Bonn,7,1\nOslo,8,2\n", f"{HEADER}Bonn,7,1\nOslo,8,2\n"])
def test_a_model_of_numbered_columns_takes_new_rows_without_a_header(read, tmp_path, text):
    reading = read(BODY).reading
    (tmp_path / "new.csv").write_text(text.replace(HEADER, "column 1,column 2,column 3\n"))
    assert read_new_rows(tmp_path / "new.csv", reading).frame.iloc[0].tolist() == ["Bonn", 7, 1]


ANSWERS = [f"{900 + n},{['Yes', 'No'][n % 2]},{'Tea' * (n % 3 > 0)},{'Milk' * (n % 4 > 0)}" for n in range(12)]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["Id,Cycle?,Drink?,", ",Response,Tea,Milk"], ["Id", "Cycle?", "Drink? Tea", "Drink? Milk"]),
        (["Id,Q1,Q2,Q3", ",Response,Response,Response"], ["Id", "Q1", "Q2", "Q3"]),
        (["编号,骑车,饮料,", ",回答,Tea,Milk"], ["编号", "骑车 回答", "饮料 Tea", "饮料 Milk"]),
        (["Id,Q1,Q2,Q3", "Id,Cycle?,Tea?,Milk?", ",".join(['"{""ImportId"":""x""}"'] * 4)], ["Id", "Q1", "Q2", "Q3"]),
    ],
)
def test_a_survey_s_further_header_rows_are_no_respondents(read, header, names):
    frame = read(lines(*header, *ANSWERS)).frame
    assert (len(frame), list(frame)) == (12, names)


def test_a_first_respondent_with_gaps_stays(read):
    assert len(read(lines("Id,Cycle?,Tea?,Milk?", ",Maybe,Tea,", *ANSWERS)).frame) == 13


NUMBERS = [f"n{n},{n}.5,{n * n}" for n in range(150)]
STACKED = {
    "other names": (["who,a,b", *NUMBERS[:9]], ["", "item,x,y"], NUMBERS[:4]),
    "no empty row": (["who,a,b", *NUMBERS[:4]], ["item,x,y"], NUMBERS[:5]),
    "far down, with a title": (["who,a,b", *NUMBERS], [",,", "Costs,,", "item,x,"], ["u,1,", "v,2,"]),
    "same names, another title": (["Men", "who,a,b", *NUMBERS[:9]], ["", "Women", "who,a,b"], NUMBERS[:4]),
    "narrow above wide": (
        ["level,side,,,", *(f"{row},,," for row in LABELS)],
        [",,,,", "a,b,c,d,e"],
        ["1,2,3,4,5"] * 3,
    ),
    "labels only": (["level,side", *LABELS], ["", "fruit,ripe"], ["fig,yes", "fig,no", "pear,yes"] * 4),
    "two rows above": (["who,a", "u,1", "v,5"], ["", "item,x,y"], NUMBERS[:9]),
    "words above": (["who,met,why", *(f"Ann,firm {n},talks" for n in range(9))], ["", "a,b,c,d"], ["1,2,3,4"] * 3),
    "years as names": (["who,a,b", *NUMBERS[:9]], ["", "item,2023,2024"], NUMBERS[:4]),
}


@pytest.mark.parametrize("form", STACKED)
def test_stacked_tables_are_refused_and_each_can_be_chosen(read, form):
    first, between, second = STACKED[form]
    text = lines(*first, *between, *second)
    with pytest.raises(InputError, match=rf"another starts on line {len(first) + len(between)}. Set data.table"):
        read(text)
    assert read(text, table=1).frame.equals(read(lines(*first)).frame)
    assert read(text, table=2).frame.equals(read(lines(between[-1], *second)).frame)
    assert any("another table" in change.what for change in read(text, table=1).changes)
    with pytest.raises(InputError, match="has 2 tables"):
        read(text, table=3)


def test_groups_between_empty_rows_are_one_table(read):
    assert len(read(lines("who,a,b", *NUMBERS[:5], "", "Ann,absent,3", *NUMBERS[5:9])).frame) == 10
    assert len(read(lines("level,side", *LABELS, "", *["top,up", "top,down"] * 6)).frame) == 36


@pytest.mark.parametrize("rows", ["Rome,1.5\nOslo,2.5\n", "1,1.5,7\n4,2.5,3\n", "2024-01-01;1,5\n2024-01-02;2,5\n"])
@pytest.mark.parametrize("titles", [1, 4])
def test_titles_above_a_table_with_no_header(read, rows, titles):
    assert read("Sales report\n" * titles + rows).frame["column 2"].tolist() == [1.5, 2.5]


@pytest.mark.parametrize("values", ["1,200\n1,300,000\n", "Rome, 12\nOslo, 14\n", "a\nb\na,b\nb,a\na,c\na\nb\n"])
def test_one_column_with_commas_is_no_titled_table(read, values):
    assert read(f"x\n{values}").frame.shape == (values.count("\n"), 1)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("keys", [["Region"], ["Region", "Shop"]])
@pytest.mark.parametrize(
    ("levels", "named"),
    [
        ([["s"], ["sum", "mean"]], [None, None]),
        ([["s", "q"], [2021, 2022]], [None, "year"]),
        ([[1, 2], ["x", "y"]], ["month", "kind"]),
        ([["s", "q"], ["x", "y"], [1, 2]], [None, "kind", "month"]),
    ],
)
def test_the_levels_that_pandas_writes_are_joined(tmp_path, suffix, keys, levels, named):
    columns = pd.MultiIndex.from_product(levels, names=named)
    index = pd.MultiIndex.from_product([["East", "West", "North"], ["a", "b"]][: len(keys)], names=keys)
    values = [[10.5 + 7 * row + column**2 for column in range(len(columns))] for row in range(len(index))]
    frame = pd.DataFrame(values, index, columns)
    (frame.to_csv if suffix == "csv" else frame.to_excel)(tmp_path / f"t.{suffix}")
    read = read_table(tmp_path / f"t.{suffix}").frame
    assert list(read) == [*keys, *(" ".join(map(str, labels)) for labels in columns)]
    assert read.iloc[:, len(keys) :].to_numpy().tolist() == values


def test_prices_under_a_ticker(read):
    table = read("Price,Close,Open\nTicker,ACME,ACME\nDate,,\n2024-01-02,8.5,7\n2024-01-03,9.5,8\n")
    assert table.kinds == {"Date": "date", "Close": "number", "Open": "number"}
    assert len(table.frame) == 2


@pytest.mark.parametrize("names", [["Aruba", "Benin", "Chad", "Cuba", "Fiji"], ["P7", "P2", "P9", "P1", "P4"]])
def test_cases_with_no_values_are_no_sections(read, names):
    rows = "".join(f"{name},,\n" if at in (0, 2) else f"{name},{at},7\n" for at, name in enumerate(names))
    assert read(f"name,a,b\n{rows}").frame["name"].tolist() == names


def test_remarks_typed_here_and_there(read):
    above, below = ",as we,,said\nit is,,so,\nand,more,,\n", ",that is all,,\nwe,,,\n,,stop,here\n"
    table = read(f"{above}city,price,qty,tax\n" + BODY.replace("\n", ",1\n") * 7 + below)
    assert table.frame.to_dict("list") == {name: 7 * cells for name, cells in (PLAIN | {"tax": [1, 1, 1]}).items()}


def test_a_page_may_open_with_a_comment(read):
    page = "<!-- saved\n today -->\n<table><tr><th>a<th>b<tr><td>1<td>2<tr><td>3<td>5</table>"
    assert read(page).frame.to_dict("list") == {"a": [1, 3], "b": [2, 5]}


@pytest.mark.parametrize("text", ['"id" "b"\n"Rome" 1 7\n"Oslo" 3 5\n', " id b\n0 1 7\n1 3 5\n"])
def test_row_names_between_spaces(read, text):
    assert read(text).frame["b"].tolist() == [7, 5]


def test_a_code_with_a_letter_starts_no_table(read):
    codes = "".join(f"{8000 + 7 * n:05},fault_{n}\n" for n in range(12))
    table = read(f"code,name\n{codes}Class P,\n0P000,role\n09000,action\n09001,step\n")
    assert table.frame["name"].tolist()[-3:] == ["role", "action", "step"]


def test_what_is_left_out_is_marked_but_not_what_is_only_changed(tmp_path):
    file = tmp_path / "sales.csv"
    file.write_text("Sales by shop\nshop,sold,sold\na,1,5\nb,2,7\nc,4,9\nTotal,7,21\n")
    marks = sorted((change.unit, change.is_left_out) for change in read_table(file).changes)
    assert marks == [("column", False), ("row", True), ("row", True)]
