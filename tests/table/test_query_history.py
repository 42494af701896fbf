"""New rows for a query that draws on other rows get the features that they would have had in the study."""

import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_new_rows, read_table
from stagebook.table.losses import check_reading

OLD = 40
EARLIER = "e.who = o.who and e.day < o.day"
PAID = "p.who = o.who and p.day < o.day"


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=50)
    made = {
        name: pd.DataFrame({"who": rng.integers(100, 105, 50), "day": days, "x": rng.integers(1, 99, 50) + 0.5})
        for name in ("orders", "pay")
    }
    made["orders"].insert(0, "id", [f"SO-{number}" for number in range(1000, 1050)])
    for name, rows in made.items():
        for part, some in {"": rows[:OLD], "_new": rows[OLD:], "_all": rows}.items():
            some.to_csv(f"{name}{part}.csv", index=False)
    pd.DataFrame({"who": range(100, 104), "z": 1.5}).to_csv("people.csv", index=False)
    return made


def source(query, ending="", **others):
    files = {"orders": f"orders{ending}.csv", "pay": f"pay{ending}.csv", "people": "people.csv"}
    return Source(tables={name: file for name, file in files.items() if name in query} | others, query=query)


def again(query, optional=(), as_is=None, **others):
    reading = read_table(source(query), kinds={"id": "id"} if "orders" in query else {}).reading
    earlier = {f"{name}@earlier": f"{name}.csv" for name in reading.query["history"]}
    earlier |= {f"{name}@earlier": f"{name}.csv" for name in reading.query["lookups"] if name in others}
    given = source(query, "_new", **earlier, **others).model_copy(update={"as_is": as_is})
    return read_new_rows(given, reading, optional=optional)


@pytest.mark.parametrize(
    ("query", "history"),
    [
        (f"select o.*, sum(e.x) s from orders o left join orders e on {EARLIER} group by all", ["orders"]),
        (
            f"with orders as (from orders) select o.*, (select sum(x) from orders e where {EARLIER}) s from orders o",
            ["orders"],
        ),
        (
            "select id, z, lag(x) over (partition by who order by day) s from people right join orders using (who)",
            ["orders"],
        ),
        (
            "with a as (select who, sum(x) s from orders group by who) select id, s from a join orders using (who)",
            ["orders"],
        ),
        (
            f"select id, sum(p.x) s from orders o left join people using (who) left join pay p on {PAID} group by all",
            ["pay"],
        ),
    ],
)
def test_the_new_months_files_give_the_new_rows_their_whole_history(query, history):
    new, whole = again(query), read_table(source(query, "_all")).frame.sort_values("id")
    assert list(new.account.earlier) == history
    rows = new.frame.assign(row=new.whose["row of orders"]).sort_values("id")
    np.testing.assert_array_equal(rows.s, whole.s[OLD:])
    assert rows.row.tolist() == list(range(1, 11))


def test_a_row_that_is_given_again_counts_once_even_if_corrected(tables):
    query = f"select id, count(p.x) s from orders o left join pay p on {PAID} group by all"
    pay = tables["pay"][20:].copy()
    pay.loc[30, "x"] += 1
    pay.to_csv("overlap.csv", index=False)
    paid = tables["pay"]
    expected = [((paid.who == one.who) & (paid.day < one.day)).sum() for one in tables["orders"][OLD:].itertuples()]
    assert again(query, pay="overlap.csv").frame.s.tolist() == expected
    query = f"select o.id, count(e.x) s from orders o left join orders e on {EARLIER} group by all"
    assert again(query, orders="orders_all.csv").frame.s.tolist() == tables["orders"].groupby("who").cumcount().tolist()


def test_a_roll_up_of_the_given_table_answers_for_its_groups_alone():
    new = again("select month(day) m, count(*) n from pay group by all")
    assert new.frame.to_numpy().tolist() == [[2, 19]]
    with pytest.raises(InputError, match=r"--data pay=pay\.csv --data pay=pay_new\.csv"):
        again("pivot pay on who in (100, 101) using sum(x) group by day")


def test_what_is_made_of_an_empty_column_is_not_known_yet(tables):
    tables["pay"].assign(x=None).to_csv("blank.csv", index=False)
    assert list(again("select who, x is null as late from pay", ["late"], pay="blank.csv").frame) == ["who"]


def said(query):
    table = read_table(source(query))
    return table.account.sentence(), [one.message for check in check_reading(table) for one in check.findings]


def test_the_account_is_true_of_the_result(tables):
    orders, pay = tables["orders"][:OLD], tables["pay"][:OLD]
    lost = (~(orders.who.map(pay.groupby("who").day.min()) < orders.day)).sum()
    account, found = said(
        "select id, sum(p.x) s from orders o left join pay p using (who) where p.day < o.day group by 1"
    )
    assert f"leave out {lost} of the 40 rows of “orders”" in found[0] and "gaps" not in account
    assert (
        f"leave out {(orders.who == 104).sum()} of the 40 rows of “orders”"
        in said("from people join orders using (who)")[0]
    )
    twice = (
        f"select o.id, sum(p.x) paid from orders o left join pay p on {PAID} left join orders e on {EARLIER} group by 1"
    )
    assert "“paid” can come out too large" in said(twice)[1][0]


def test_a_mistyped_column_is_set_beside_those_of_its_own_table():
    with pytest.raises(InputError, match=r"There are: who, z\.$"):
        read_table(source("from orders o join people c on c.number = o.who"))


def test_a_rolled_up_table_that_ends_early_or_skips_a_month_is_refused(tables):
    query = f"select id, sum(p.x) s from orders o left join pay p on {PAID} group by all"
    with pytest.raises(InputError, match=r"“pay” ends on 2024-02-09, but “orders” runs to 2024-02-19.*as_is=pay\.$"):
        again(query, pay="pay.csv")
    assert len(again(query, as_is=["pay"], pay="pay.csv").frame) == 10
    for name, rows in tables.items():
        rows.assign(day=rows.day + pd.Timedelta(days=30))[OLD:].to_csv(f"{name}_new.csv", index=False)
    with pytest.raises(InputError, match="“pay” has no rows between 2024-02-09 and 2024-03-11"):
        again(query)
    assert source(query, **{"pay@earlier": "pay.csv"}).label() == "a query over orders and pay"


def test_a_table_may_lag_as_it_did_in_the_study(tables):
    tables["pay"][:20].to_csv("pay.csv", index=False)
    tables["pay"][20:30].to_csv("pay_new.csv", index=False)
    assert len(again(f"select id, sum(p.x) s from orders o left join pay p on {PAID} group by all").frame) == 10


def test_a_table_on_another_scale_is_refused_though_its_history_hides_that(tables):
    query = f"select id, sum(p.x) s from orders o left join pay p on {PAID} group by all"
    tables["pay"].assign(x=tables["pay"].x / 10_000)[OLD:].to_csv("wan.csv", index=False)
    with pytest.raises(InputError, match=r"In wan\.csv, “x” is about 10,000 times as small"):
        again(query, pay="wan.csv")
    assert len(again(query, as_is=["x"], pay="wan.csv").frame) == 10
    with pytest.raises(InputError, match=r"In wan\.csv, “x”"):
        again(query, pay=["pay_all.csv", "wan.csv"])


def test_a_thin_month_is_refused_but_not_a_small_batch_with_its_own_events():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", "2024-04-30")
    pay = pd.DataFrame({"who": rng.integers(100, 200, 900), "day": rng.choice(days, 900), "x": 1.5})
    orders = pd.merge(pd.Series(range(100, 200), name="who"), pd.Series(days[days.day == 28], name="day"), how="cross")
    orders.insert(0, "id", [f"SO-{number}" for number in orders.index])
    (pay_old, pay), (orders_old, orders) = (
        (one[one.day < "2024-04"], one[one.day >= "2024-04"]) for one in (pay, orders)
    )
    pay_old.to_csv("pay.csv", index=False)
    orders_old.to_csv("orders.csv", index=False)

    def scored(rows, events):
        rows.to_csv("orders_new.csv", index=False)
        events.to_csv("pay_new.csv", index=False)
        return len(again(f"select id, sum(p.x) s from orders o left join pay p on {PAID} group by all").frame)

    with pytest.raises(InputError, match=r"From 2024-04-01 to 2024-04-2\d, “pay” has \d+ rows for the values of “who”"):
        scored(orders, pay[pay.who >= 190])
    assert scored(orders[orders.who >= 190], pay[pay.who >= 190]) == 10
    early = pay[pay.day <= "2024-04-22"]
    assert scored(orders[orders.who < 103], early[early.who < 103]) == 3
    with pytest.raises(InputError, match="“pay” ends on 2024-04-22"):
        scored(orders[orders.who < 103], early)


@pytest.mark.parametrize("given", [[103, 104], range(100, 105)])
def test_a_lookup_table_takes_additions_and_whole_exports(tables, given):
    pd.DataFrame({"who": range(100, 104), "z": 1.5, "kind": range(4)}).to_csv("people.csv", index=False)
    pd.DataFrame({"who": given, "z": 2.5, "kind": 0}).to_csv("more.csv", index=False)
    query = "select id, z from orders left join people using (who) left join pay on pay.x = kind"
    new = again(query, people="more.csv")
    assert new.frame.z.tolist() == [2.5 if who in given else 1.5 for who in tables["orders"].who[OLD:]]
    assert ("kept 3 earlier rows with other keys" if len(given) == 2 else "in place of all") in new.account.sentence()


def test_a_member_who_is_gone_from_a_new_list_has_left(tables):
    pd.DataFrame({"who": range(100, 103), "z": 1.5}).to_csv("people.csv", index=False)
    pd.DataFrame({"who": range(101, 104), "z": 1.5}).to_csv("more.csv", index=False)
    new = again("select id, z from orders left join people using (who)", people="more.csv")
    assert new.frame.z.notna().tolist() == tables["orders"].who[OLD:].between(101, 103).tolist()


@pytest.mark.parametrize("rows", ["orders o", "(from orders) o", "every o"])
def test_partners_are_counted_for_the_new_rows_alone(tables, rows):
    joins = f"left join people using (who) left join orders e on {EARLIER}"
    new = again(f"with every as (from orders) select o.id, z, sum(e.x) s from {rows} {joins} group by all")
    people, earlier = new.account.joins
    assert (people.rows, people.matched) == (10, (tables["orders"].who[OLD:] < 104).sum())
    assert earlier.pairs == tables["orders"].groupby("who").cumcount()[OLD:].sum()
