"""A web page's table is read as a reader sees it."""

import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_table


@pytest.fixture
def read(tmp_path):
    def read(body, **settings):
        (tmp_path / "t.html").write_text(f"<html><body>{body}</body></html>", encoding="utf-8")
        return read_table(Source(path="t.html", **settings), root=tmp_path)

    return read


def table(*rows, head="<tr><th>name<th>n"):
    return f"<table>{head}{''.join(f'<tr><td>{name}<td>{n}' for name, n in rows)}</table>"


def test_a_value_is_what_is_seen_without_footnote_marks(read):
    seen = {
        "x 50<sup>1</sup>": "x 50",
        "Rome<sup><a href='#n'>[2]</a></sup>": "Rome",
        "Amsterdam<sup>2</sup>": "Amsterdam",
        "Bonn<sup>a, b</sup>": "Bonn",
        "12 m<sup>2</sup>": "12 m²",
        "x 10<sup>3</sup>": "x 10³",
        "5×10<sup>−4</sup>": "5×10⁻⁴",
        "the 21<sup>st</sup>": "the 21st",
        "H<sub>2</sub>O": "H2O",
        "New<br>York": "New York",
        "<p>San</p><p>Jose</p>": "San Jose",
        "<div style='DISPLAY: none'>007</div>Oslo<!-- old --><b hidden>x</b><script>1</script>": "Oslo",
    }
    found = read(table(*((markup, 7) for markup in seen)))
    assert found.frame.name.tolist() == list(seen.values())
    assert [change.count for change in found.changes if "footnote" in change.what or "hidden" in change.what] == [4, 2]


def test_a_table_inside_a_cell_is_that_cell_s_text(read):
    rows = [(f"p{n}", n) for n in range(5)]
    inner = "<table><tr><td>a<td>b</table>"
    frame = f"<table><tr><td>menu<td>{table(*rows, (inner, 9))}</table>"
    assert read(frame).frame.name.tolist() == [*(name for name, _ in rows), "a b"]


def test_rows_of_headings_with_spans_are_joined(read):
    head = (
        "<tr><th colspan=999>Title<tr><th rowspan=3>town<th colspan=3>2024<tr><th colspan=2>sales<th rowspan=2>cost"
        "<tr><th>low<th>high"
    )
    frame = read(f"<table>{head}<tr><td rowspan=2>York<td>1<td>2<td>3<tr><td>4<td>5<td>6</table>").frame
    assert list(frame) == ["town", "2024 sales low", "2024 sales high", "2024 cost"]
    assert frame.to_numpy().tolist() == [["York", 1, 2, 3], ["York", 4, 5, 6]]


def test_other_tables_are_counted_and_can_be_chosen(read):
    page = table(("a", 1)) + table(*(("b", n) for n in range(9)))
    assert [str(change) for change in read(page).changes] == ["1 table: not read (data.table picks another)"]
    assert read(page, table=1).frame.name.tolist() == ["a"]


def test_a_second_header_in_one_table_is_refused_and_can_be_chosen(read):
    page = table(("a", 1), ("b", 5), ("c", 2), ("name", "weight"), ("d", 8), ("e", 9))
    with pytest.raises(InputError, match=r"second header on row 5.*data.header"):
        read(page)
    assert (len(read(page, header=1).frame), read(page, header=5).frame.weight.tolist()) == (3, [8, 9])


def test_a_huge_span_takes_no_room(read):
    page = "<table><tr><th>a<th>b<tr><td rowspan=99999999>x<td colspan=99999999>1<tr><td>2</table>"
    assert read(page).frame.to_dict("list") == {"a": ["x", "x"], "b": [1, 2]}


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (f"<table><tr><td rowspan=0>{'x' * 50_000}<td>1{'<tr><td>2' * 3000}</table>", "span so many"),
        ("<div>" * 5000 + table(("a", 1)), "nested too deeply"),
    ],
    ids=["span", "depth"],
)
def test_a_small_page_that_would_fill_the_memory_is_refused(read, body, said):
    with pytest.raises(InputError, match=said):
        read(body)
