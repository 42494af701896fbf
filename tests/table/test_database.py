import os
import sqlite3
import traceback
import uuid
from contextlib import closing

import pandas as pd
import pytest
import sqlalchemy as sql

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_table, source_digest, stream_new_rows

SALES = """
    create table {0} (code text, price numeric, sold date);
    insert into {0} values ('007', 1.234, '2024-03-25'), ('012', null, '2024-04-03')
"""
ROWS = {"code": ["007", "012"], "price": [1.234, 0], "sold": list(pd.to_datetime(["2024-03-25", "2024-04-03"]))}


def refusal(source, root):
    """All that a user could see of the error, its causes included."""
    with pytest.raises(InputError) as caught:
        read_table(source, root=root)
    return "".join(traceback.format_exception(InputError, caught.value, None))


def run(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    run(tmp_path / "hunter2.db", SALES.format("sales"))
    monkeypatch.setenv("DB_URL", "sqlite:///hunter2.db")
    return lambda query: Source(sql="${DB_URL}", query=query)


def test_a_query_is_a_source_whose_address_stays_unknown(shop, tmp_path):
    table = read_table(shop("-- all\nselect * from sales where code like '0%' or code = ':x;';"), root=tmp_path)
    assert table.frame.fillna({"price": 0}).to_dict("list") == ROWS
    assert "hunter2" not in f"{table._repr_html_()} {table.describe()} {table.reading}"


def test_the_digest_changes_with_the_rows(shop, tmp_path):
    source = shop("select * from sales")
    digest = read_table(source, root=tmp_path).digest
    assert source_digest(source, tmp_path) == digest
    run(tmp_path / "hunter2.db", "update sales set price = 2")
    assert source_digest(source, tmp_path) != digest


@pytest.mark.parametrize(
    "query",
    [
        "delete from sales returning *",
        "select 1; drop table sales",
        "with x as (select 1) delete from sales returning *",
        "vacuum into 'copy.db'",
    ],
)
def test_a_query_cannot_change_anything(shop, tmp_path, monkeypatch, query):
    monkeypatch.chdir(tmp_path)
    before = (tmp_path / "hunter2.db").read_bytes()
    assert "data.query" in refusal(shop(query), tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_mistakes_are_named_and_no_file_is_made(shop, tmp_path):
    assert "no such table: sale" in refusal(shop("select * from sale"), tmp_path)
    assert "gave no rows" in refusal(shop("select * from sales where 0"), tmp_path)
    assert "does not exist" in refusal(Source(sql="sqlite:///absent.db", query="select 1"), tmp_path)
    assert not (tmp_path / "absent.db").exists()
    said = refusal(Source(sql="nosuchbase://ann:hunter2@127.0.0.1/x", query="select 1"), tmp_path)
    assert "known database" in said
    assert "hunter2" not in said


@pytest.fixture
def postgres():
    if not (address := os.environ.get("STAGEBOOK_TEST_POSTGRES")):
        pytest.skip("needs a PostgreSQL server: set STAGEBOOK_TEST_POSTGRES to its URL")
    url, name = sql.make_url(address).set(drivername="postgresql+psycopg"), f"sales_{uuid.uuid4().hex}"
    with sql.create_engine(url, poolclass=sql.NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(SALES.format(name))
        connection.exec_driver_sql(
            f"create function wipe_{name}() returns int as 'delete from {name}; select 1' language sql"
        )
        yield url, name
        connection.exec_driver_sql(f"drop function wipe_{name}; drop table {name}")


def test_postgresql_is_read_and_never_changed(postgres, tmp_path):
    name = postgres[1]
    source = Source(
        sql="${STAGEBOOK_TEST_POSTGRES}", query=f"select * from {name} where code::text like '0%' order by 1;"
    )
    assert "read-only" in refusal(source.model_copy(update={"query": f"select wipe_{name}()"}), tmp_path)
    table = read_table(source)
    assert table.frame.fillna({"price": 0}).to_dict("list") == ROWS
    assert table.digest == source_digest(source)
    assert [len(chunk.frame) for chunk in stream_new_rows(source, table.reading, chunk_rows=1)] == [1, 1]


def test_a_wrong_postgresql_password_is_not_repeated(postgres, tmp_path):
    url = postgres[0].set(password="hunter2")
    said = refusal(Source(sql=url.render_as_string(hide_password=False), query="select 1"), tmp_path)
    assert "refused the user or the password" in said
    assert "hunter2" not in said
    assert url.host not in said


def test_postgresql_s_types_do_not_depend_on_the_session(postgres):
    query = """
        select (day::timestamp at time zone 'Europe/Berlin') as berlin,
            (day::timestamp at time zone 'Asia/Shanghai') as cn,
            timestamptz '2021-07-01 09:30Z' as moment, interval '1 day 90 minutes' as took, time '09:47' as opens,
            'infinity'::date as until, '-infinity'::timestamptz as since, timestamptz '9999-12-31 23:59:59Z' as last,
            'café'::bytea as place, 9007199254740993 as post
        from (values (date '2021-01-01'), ('2021-04-01'), ('2021-07-01')) as days (day)
    """
    tables = []
    for options in (
        "-c TimeZone=Asia/Tokyo",
        "-c TimeZone=America/Denver -c DateStyle=German -c IntervalStyle=iso_8601",
    ):
        url = postgres[0].update_query_dict({"options": options}).render_as_string(hide_password=False)
        tables.append(read_table(Source(sql=url, query=query)))
    day, moment, last, first = map(pd.Timestamp, ["2021-07-01", "2021-07-01 09:30", "9999-12-31", "0001-01-01"])
    for table in tables:
        row = table.frame.loc[3].tolist()
        assert row == [day, day, moment, 91_800, "09:47:00", last, first, last, "café", "9007199254740993"]
    assert tables[0].digest == tables[1].digest
