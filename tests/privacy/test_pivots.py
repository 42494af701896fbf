"""All names and numbers here are made up."""

import pandas as pd
import pytest

from stagebook.cli.hidden import Hidden, about_headers, newly_shown
from stagebook.display.aliases import Aliases
from stagebook.display.labels import shorten
from stagebook.params.schema import Params
from stagebook.privacy.pivots import find_people
from stagebook.site.gate import Gate
from stagebook.study.hiding import hide, private_in, with_headers
from stagebook.table import read_table

MAIL = "siobhan.oneill.sales@private.example"
WIDE = [
    "month",
    "王伟",
    "Mark Brown",
    "Alexandra Richardson",
    MAIL,
    "13812345678",
    "金额 赵建国",
    "金额 孙立新",
    "合计",
]


def numbers(names):
    return dict.fromkeys(names, "number")


def aliases_of(names, **settings):
    return with_headers(Aliases(), numbers(names), Params.model_validate({"data": "t.csv", **settings}))


@pytest.mark.parametrize("header", ["{}", "amount {}", "{}_sum", "sum 金额 {}"])
@pytest.mark.parametrize(
    "people",
    [
        ["王伟", "李娜", "赵建国", "高峰", "金鑫"],
        ["Anna Meyer", "Tunde Okafor", "Priya Raman", "Anna Park"],
        ["Anna", "Carlos", "Dmitri", "Grace"],
        ["anna_meyer@private.example", "bo@private.example"],
        ["13812345678", "13911220001"],
        ["020 7946 0018", "020 7946 0774"],
    ],
)
def test_the_people_in_a_pivots_headers_are_found(header, people):
    found = find_people({"OrderMonth": "date"} | numbers([*map(header.format, people), "Total"]))
    assert list(found) == list(map(header.format, people))
    assert all(person in found[header.format(person)][0] for person in people)


@pytest.mark.parametrize(
    "names",
    [
        "高度 金额 方式 黄金 周期 余额",
        "毛利润 毛利 成本 董事长 范围 任务",
        "Price Grade Mark Rank Long Lat",
        "Austin Dallas Denver Houston",
        "2020-01-01 2020-02-01 20200301 20200401 1000-2000 2000-3000 @timestamp",
    ],
)
def test_ordinary_headers_are_not_people(names):
    assert not find_people(numbers(names.split()))


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    frame = pd.DataFrame(1.5, range(6), WIDE).assign(王伟=["P0012", "P0013"] * 3)
    hide(aliases_of(WIDE), frame, numbers(WIDE) | {"王伟": "category"}, {"王伟": "id"}, folder)
    return Gate.of([folder], {"data": "t.csv"})


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Where is “王伟” heading?", "Where is “person 1” heading?"),
        ("by Mark Brown · strong", "by person 2 · strong"),
        ("金额 赵建国 × 13812345678", "金额 person 6 × person 5"),
        ("只看孙立新的客户", "只看person 7的客户"),
        (f"{shorten(MAIL, 10)} and {shorten('Alexandra Richardson', 8)}", "person 4 and person 3"),
        (shorten(MAIL, 22), "person 4"),
        ("month, 合计, 金额, mon…", "month, 合计, 金额, mon…"),
    ],
)
def test_the_gate_puts_aliases_for_headers(gate, text, shown):
    assert gate.data({text: [text]}) == {shown: [shown]}


def test_the_aliases_of_a_private_column_do_not_give_its_header(gate):
    assert gate.data("P0012").startswith("person 1 no. ")


def test_a_header_that_a_cell_makes_of_a_private_label_keeps_its_alias():
    known = Aliases({"code": "id"}, {"code": {"kx7": "code 2", "zq9": "code 1"}})
    made = with_headers(known, numbers(["is_kx7", "is_zq9", "is_new"]), Params.model_validate({"data": "t.csv"}))
    assert made.headers == {"is_kx7": "is_code 2", "is_zq9": "is_code 1"}


def test_a_public_header_is_shown_and_so_are_all_with_show_rows():
    assert set(aliases_of(WIDE).headers) - set(aliases_of(WIDE, columns={"public": ["mark brown"]}).headers) == {
        "Mark Brown"
    }
    assert not aliases_of(WIDE, report={"show_rows": True}).headers


def test_a_query_gives_no_private_label_away_in_a_header_or_a_label_of_its_own(tmp_path):
    rows = {"day": range(60), "manager": ["Tunde Okafor", "Xolani Qwabe"] * 30, "code": ["kx7", "zq9", "pv2"] * 20}
    pd.DataFrame(rows).to_csv(tmp_path / "t.csv", index=False)

    def hidden(query):
        data = {"tables": {"t": "t.csv"}, "query": query}
        params = Params.model_validate({"data": data, "columns": {"private": ["code"]}})
        table = read_table(params.data, root=tmp_path)
        headers = with_headers(Aliases(), table.kinds, params, table).headers
        return [headers.get(name, name) for name in table.kinds], set(private_in(table, params))

    assert hidden("pivot t on code in ('kx7', 'zq9') using sum(day) group by manager")[0][1:] == [
        "person 1",
        "person 2",
    ]
    names, private = hidden(
        "select manager in ('Xolani Qwabe', 'Tunde Okafor'), "
        "case when manager like 'T%' then 'Okafor team' else 'other' end as team, "
        "case when manager like 'T%' then 'north' else 'south' end as side from t"
    )
    assert "'person 1', 'person 2'" in names[0]
    assert private == {"team"}


def test_the_terminal_says_what_is_hidden_and_what_no_longer_is():
    before = Hidden(["金额", "王伟", "tel", "gone"], {"金额", "tel", "gone"}, {"王伟": "person 1"})
    assert "“王伟” as “person 1”" in about_headers(before.headers, before.columns)[0]
    values, headers = newly_shown(before, Hidden(["金额", "王伟", "tel"], {"tel"}, {}))
    assert values.startswith("Warning: the last run hid the values of “金额”, and this report does not.")
    assert "the header of “王伟”" in headers
    assert newly_shown(before, before) == []
