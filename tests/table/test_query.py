"""One query over several tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.privacy.queried import find_queried
from stagebook.site.settings import publishable
from stagebook.table import Reading, read_new_rows, read_table, source_digest
from stagebook.table.losses import check_reading
from stagebook.table.query import engine
from stagebook.table.query.fitting import tables_like
from stagebook.table.query.tables import checked_tree

CASED = ["aBx", "Abx", *(f"cD{letter}" for letter in "abcdefghijkl")]
AS_OF = """
select loans.*, count(t.amount) as payments, coalesce(sum(t.amount), 0) as paid,
       min(date_diff('day', t.day, loans.applied)) as days_since
from loans left join transactions t on t.customer = loans.customer and t.day < loans.applied
group by all
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def source(query, **tables):
    for name, rows in tables.items():
        Path(f"{name}.csv").write_text(
            rows if isinstance(rows, str) else pd.DataFrame(rows).to_csv(index=False), "utf-8"
        )
    return Source(tables={name: f"{name}.csv" for name in tables}, query=query)


def run(query, kinds=None, **tables):
    return read_table(source(query, **tables), kinds=kinds)


def codes(table):
    return [finding.code for check in check_reading(table) for finding in check.findings]


def test_a_roll_up_sees_nothing_on_or_after_each_rows_date():
    loans = "loan,customer,applied\nL2,7,2024-03-01\nL1,7,2024-02-01\nL3,8,2024-03-01\n"
    paid = "customer,day,amount\n007,2024-01-10,10\n007,2024-02-01,20\n007,2024-03-01 09:30,40\n008,2024-03-02,80\n"
    table = run(AS_OF, loans=loans, transactions=paid)
    rolled = table.frame[["loan", "payments", "paid", "days_since"]].fillna(-1).to_numpy().tolist()
    assert rolled == [["L2", 2, 30, 29], ["L1", 1, 10, 22], ["L3", 0, 0, -1]]
    assert codes(table) == []


def test_a_left_join_agrees_with_pandas_row_for_row():
    rng = np.random.default_rng(0)
    facts = pd.DataFrame({"k": rng.integers(100, 160, 5000), "x": rng.normal(size=5000).round(4)})
    lookup = pd.DataFrame({"k": rng.permutation(50) + 100, "z": rng.integers(0, 9, 50)})
    given = source("with j as (from a left join b using (k)) select * from j where x > -1", a=facts, b=lookup)
    table, expected = read_table(given), facts.merge(lookup, how="left")
    np.testing.assert_array_equal(table.frame, expected[expected.x > -1])
    assert table.account.joins[0].matched == expected.z.count() and table.digest == source_digest(given)
    assert f"5,000 rows of “a” and 50 rows of “b”, and gave {len(table.frame):,} rows" in table.sentence()
    assert json.loads(json.dumps(table.describe()))["tables"]["b"]["rows"] == 50


def test_a_given_order_is_kept_and_numbered_labels_sort_as_numbers():
    table = run("select * from a order by id % 2, id desc", a={"id": range(1, 13), "x": 0.5})
    assert table.frame["id"].tolist() == list(map(str, [*range(12, 0, -2), *range(11, 0, -2)]))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["00123", "00045", "00007"], ["123", "45", "7"]),
        (["5", "6", "7"], ["5.0", "6.0", "7.0"]),
        (["北京 ", "ＡＢ", "New  York"], ["北京", "ab", "new york"]),
        (["2024-03-01", "2024-03-02", "2024-03-13"], ["1.3.2024 00:00", "2.3.2024 00:00", "13.3.2024 00:00"]),
        (["2024-03-01T08:00+08:00", "2024-03-01T09:10+08:00"], ["2024-03-01T00:00Z", "2024-03-01T01:10Z"]),
        ([*map(str, range(500, 540)), "x-ray"], [*map(str, range(500, 540)), "X-ray"]),
        (CASED * 3, CASED),
    ],
)
def test_keys_match_as_people_save_them(ours, theirs):
    tables = {"订单": {"键": ours, "x": 0.5}, "客户": {"键": theirs, "位置": np.arange(len(theirs)) + 0.5}}
    table = run("select 位置 from 订单 left join 客户 using (键)", **tables)
    assert table.frame["位置"].tolist() == [at % len(theirs) + 0.5 for at in range(len(ours))]


def test_the_result_keeps_what_reading_knew():
    rows = "zip,card,n,day,paid,kind\n01234,123456789012345678,5,2024-03-01,TRUE,Red\n"
    rows += "09876,223456789012345679,,2024-03-02,FALSE,Red\n"
    query = """select zip as z, card as c, 'n-' || n as label, day, paid, 1.234 as d, n, n, interval 90 minute as wait,
        left(card, 1) || '-x' as start from a where kind = 'red' and (paid or n is null)"""
    table = run(query, a=rows)
    first = ["01234", "123456789012345678", "n-5", pd.Timestamp("2024-03-01"), "True", 1.234, 5, 5, 5400, "1-x"]
    assert table.frame.iloc[0].tolist() == first and "n (2)" in table.frame


def test_declared_kinds_reach_the_tables_and_a_misspelled_one_is_refused():
    assert run("select code as c from a", {"CODE": "id"}, a="code\n1.50\n2.5\n").frame["c"].tolist() == ["1.50", "2.5"]
    with pytest.raises(InputError, match='names "cdoe"'):
        run("select code from a", {"cdoe": "id"}, a="code\n1\n")


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("copy a to 'out.csv'", "one SELECT"),
        ("select 1; set threads = 2", "one SELECT"),
        ("select * from (show tables)", "one SELECT"),
        ("select * from a, read_csv('b.csv')", "only the tables"),
        ("select current_setting('home_directory')", "only the tables"),
        ("select now() - d from a", "Write the date"),
        ("select * from a order by random()", "hash"),
        ("select * from a using sample 10%", "give a seed"),
        ("pivot a on k using sum(x)", "List them"),
        ("selec 1", "not valid SQL"),
    ],
)
def test_what_reads_elsewhere_or_would_not_repeat_is_refused(query, said):
    with pytest.raises(InputError, match=f"data.query.*{said}"):
        checked_tree(query)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("select * from flihgts", 'Did you mean "flights"'),
        ("select * from 'flights.csv'", "not under data.tables"),
        ("select dealy from flights", 'Did you mean "delay"'),
        ("select current_date from flights", "Write the date"),
        ("select * from flights where delay > 9", "no rows. The query took 1 row"),
    ],
)
def test_a_mistake_is_refused_by_name(query, said):
    with pytest.raises(InputError, match=f"data.query.*{said}"):
        run(query, flights="delay\n1\n")


def test_duckdb_itself_opens_no_file_and_sees_no_variable():
    Path("other.csv").write_text("x\n1\n")
    frame = pd.DataFrame({"x": [1]})  # noqa: F841
    with engine.open_database() as database:
        engine.load(database, {}, (), 10**8)
        for query in ("from 'other.csv'", "from frame", "copy (select 1) to 'out.csv'", "set threads = 2"):
            with pytest.raises(engine.duckdb.Error):
                database.execute(query)


def test_a_runaway_join_is_refused_and_spills_nothing(monkeypatch):
    monkeypatch.setattr(engine, "LEAST_MEMORY", 2e7)
    with pytest.raises(InputError, match=r"data.query needs over .* every join has a condition"):
        run("select * from a, a b, a c", a={"x": np.arange(1000) + 0.5})
    assert [file.name for file in Path().iterdir()] == ["a.csv"]


ORDERS = {"k": [*range(100, 120)] * 3, "x": 1.5}
KEYS = list(range(100, 120))


@pytest.mark.parametrize(
    ("query", "keys", "found"),
    [
        ("from a left join b using (k)", [*KEYS, 100], ["join_repeats_rows"]),
        ("select k, sum(x) as s from a join b using (k) group by k", [*KEYS, 100], ["join_repeats_rows"]),
        ("from a, b where a.k = b.k", KEYS[:5], ["join_lacks_partners"]),
        ("from b join a using (k)", KEYS, []),
        ("select k, sum(x) as s from b left join a using (k) group by k", KEYS, []),
        ("from a left join b using (k) where k < 105", KEYS[:5], ["query_drops_rows"]),
        ("from a left join (select k, count(*) as n from b group by k) using (k)", KEYS[:3], []),
    ],
)
def test_a_likely_mistake_is_a_finding_and_a_roll_up_or_a_filter_is_not(query, keys, found):
    assert codes(run(query, a=ORDERS, b={"k": keys, "z": 2.5})) == found


def test_a_private_column_stays_private_under_a_new_name():
    people = {"k": range(100, 110), "salary": np.arange(10) * 7.5, "dob": pd.date_range("1980-01-01", periods=10)}
    people |= {"owner": [f"xq{letter}zv" for letter in "abcdefghij"], "town": ["Paris", "London"] * 5}
    query = """with p as (select * exclude (owner), owner as o from b)
        select o as c1, upper(o) as c2, salary * 12 as c3, dob as c4, year(dob) as born_in, town as place,
            o like 'xqa%' as is_first
        from a join p using (k)"""
    found = find_queried(run(query, a=ORDERS, b=people), ["salary"], [])
    assert found == {"c1": "people", "c2": "made", "c3": "made", "c4": "births"}


def test_pages_show_no_literal_and_no_address_of_any_table():
    tables = {"a": "/home/ann/a.csv", "b": {"sql": "postgresql://u:pw@host/shop", "query": "select 'Meyer'"}}
    data = Source.of({"tables": tables, "query": "from a where x = 'Rossi'"})
    shown = json.dumps(publishable({"data": data.redacted().model_dump(mode="json")}, data.label()))
    assert "a.csv" in shown and not any(word in shown for word in ("ann", "host", "Meyer", "Rossi"))


STUDY = {"a": "k,code,x,y\n01,A1,1.5,1\n02,7,2.5,0\n", "b": "k,z\n01,10\n02,20\n"}


def rerun(query, new, needed):
    reading = Reading.from_dict(json.loads(json.dumps(run(query, **STUDY).reading.to_dict())))
    optional = set(reading.columns) - set(needed)
    return read_new_rows(source(query, a=new, b=STUDY["b"]), reading, optional=optional)


def test_new_tables_need_no_outcome_and_say_whose_each_row_is():
    query = "select code, z, case when y > 0 then 1 else 0 end as t from a join b using (k)"
    table = rerun(query, "CODE,k\n8,3\n9,2\n", ["code", "z"])
    assert table.frame.to_dict("list") == {"code": ["9"], "z": [20]} and table.whose["row of a"].tolist() == [2]
    grouped = rerun("select k, y, sum(x) as s from a group by k, y", "k,x\n2,1\n2,3\n", ["s"])
    assert grouped.whose.to_dict("list") == {"k": ["02"], "s": [4]}


@pytest.mark.parametrize(
    ("query", "new", "said"),
    [
        ("select x + lag(y) over () as s from a", "x\n1\n", 'a.csv lacks "y"'),
        ("select x as s from a where y is not null", "x\n1\n", 'no values of "y".*take the condition out'),
        ("select x as s from a where y is not null", "x,y\n1,\n", 'no values of "y"'),
    ],
)
def test_an_outcome_that_inputs_or_conditions_need_is_refused_by_name(query, new, said):
    with pytest.raises(InputError, match=said):
        rerun(query, new, ["s"])


def test_a_new_table_may_have_no_rows():
    query = "select z, count(x) as n from b left join a using (k) group by z"
    assert rerun(query, "k,x\n", ["z", "n"]).frame["n"].tolist() == [0, 0]


def test_a_plain_file_fits_the_table_whose_columns_it_has():
    recipe = run("select code, x, z, y from a left join b using (k)", **STUDY).reading.query
    fits = [tables_like(header, recipe) for header in (["K", "code", "x"], ["k", "z"], ["z", "y"], ["other"])]
    assert fits == [["a"], ["b"], [], []]
