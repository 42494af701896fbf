import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from stagebook.errors import InputError
from stagebook.params.source import Source

TOKEN = "9f8e7d6c5b4a39281706f5e4"


def database(url):
    return Source(sql=url, query="select * from shop.sales")


def test_a_plain_string_is_a_path_or_an_address():
    assert Source.of("data/churn.csv") == Source(path="data/churn.csv")
    assert Source.of(Path("churn.csv")) == Source(path="churn.csv")
    assert Source.of("HTTPS://example.org/a.csv") == Source(url="HTTPS://example.org/a.csv")


def test_settings_arrive_as_typed_text():
    typed = {"path": "a.txt", "separator": "Tab", "decimal": ",", "date_order": "Day first", "sample": "500"}
    source = Source.model_validate(typed)
    assert (source.separator, source.decimal, source.date_order, source.sample) == ("\t", "comma", "day_first", 500)
    assert Source.model_validate(source.model_dump()) == source


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "exactly one"),
        ({"path": "a.csv", "example": "penguins"}, "not path and example"),
        ({"path": "a.csv", "query": "select 1"}, "go together"),
        ({"example": "pengiuns"}, 'Did you mean "penguins"'),
        ({"path": "a.csv", "seperator": ";"}, 'Did you mean "separator"'),
        ({"path": "a.csv", "separator": "::"}, "not a separator"),
        ({"path": "a.csv", "encoding": "zip"}, "not an encoding"),
        ({"url": "ftp://example.org/a.csv"}, "must start with http"),
        ("postgresql://ann:hunter2@db/shop", "go together"),
    ],
)
def test_a_mistake_is_named_without_its_secrets(given, said):
    with pytest.raises(ValidationError, match=said) as caught:
        Source.model_validate(given)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("source", "secret", "label"),
    [
        (database("postgresql+psycopg://ann:hunter2@db:5432/shop"), "hunter2", "the postgresql database shop"),
        (database("postgresql://ann:hun@t/er2@db/shop"), "hun@t/er2", "the postgresql database shop"),
        (database("postgresql://ann:12/hunter.2@db/shop"), "12/hunter.2", "the postgresql database shop"),
        (database("postgresql://db/shop?user=ann&password=hunter2"), "hunter2", "the postgresql database shop"),
        (database("mssql+pyodbc:///?odbc_connect=DSN%3Dx%3BPWD%3Dhunter2"), "hunter2", "the mssql database"),
        (database("mssql+pyodbc:///?odbc_connect=DSN=x;PWD=hunter2"), "hunter2", "the mssql database"),
        (Source(url="https://ann:hunter2@example.org/a.csv"), "hunter2", "https://example.org/a.csv"),
        (Source(url="https://hunter2@example.org/a.csv"), "hunter2", "https://example.org/a.csv"),
        (Source(url="https://example.org/a.csv?format=csv&api_key=hunter2"), "hunter2", "https://example.org/a.csv"),
        (Source(url=f"https://example.org/a.csv?t={TOKEN}"), TOKEN, "https://example.org/a.csv"),
        (Source(url=f"https://example.org/d/{TOKEN}/a.csv"), TOKEN, "https://example.org/d/***/a.csv"),
        (Source(url="${HOST}/a.csv?token=hunter2"), "hunter2", "${HOST}/a.csv"),
        (Source(path="https://ann:hunter2@example.org/a.csv"), "hunter2", "https://example.org/a.csv"),
    ],
    ids=range(13),
)
def test_a_typed_secret_is_shown_nowhere(source, secret, label):
    assert source.label() == label
    assert secret not in f"{source!r} {source} {source.stem} {source.redacted().model_dump_json()}"
    assert any(secret in word for word in source.secrets())
    assert source.redacted().redacted() == source.redacted()


@pytest.mark.parametrize(
    "source",
    [
        Source(path="data/key=1/a@b.csv"),
        Source(url="https://example.org:8443/lib@1.0/sales-by-region-2024.csv?format=csv&gid=0"),
        database("postgresql://ann:${PGPASS}@db/shop"),
        database("postgresql://ann@db/shop"),
        database("${DB_URL}"),
    ],
)
def test_a_source_without_secrets_is_stored_as_it_is(source):
    assert source.redacted() == source
    assert source.secrets() == []


def test_secrets_in_the_environment_are_known_but_not_shown(monkeypatch):
    monkeypatch.setenv("DB_URL", "postgresql://ann:hun%40ter2@db/shop")
    source = database("${DB_URL}")
    assert source.label() == "${DB_URL}"
    assert {"hun%40ter2", "hun@ter2"} <= set(source.secrets())
    assert source.scrub("postgresql://ann:hun%40ter2@db/shop refused hun@ter2") == "*** refused ***"


def test_a_password_from_the_environment_may_hold_any_mark(monkeypatch):
    monkeypatch.setenv("P", "a@b/c")
    source = database("postgresql://ann:${P}@db/shop")
    assert source.expand(source.sql) == "postgresql://ann:a%40b%2Fc@db/shop"
    assert "a@b/c" in source.secrets()


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("NOT_SET", raising=False)
    with pytest.raises(InputError, match="NOT_SET is not set"):
        Source(path="${NOT_SET}/a.csv").file(Path())


@pytest.mark.parametrize(
    "path", ["/home/ann/churn.csv", "~/churn.csv", r"C:\Users\ann\churn.csv", "../../ann/churn.csv"]
)
def test_a_label_holds_no_path_of_the_machine(path):
    assert Source(path=path).label() == "churn.csv"
    assert database(f"sqlite:///{path}").label() == "the sqlite database churn.csv"


def test_only_a_local_file_has_a_file(tmp_path):
    assert Source(path="data/a.csv").file(tmp_path) == tmp_path / "data/a.csv"
    assert Source(example="Penguins").file(tmp_path).is_file()
    assert Source(url="https://example.org/a.csv").file(tmp_path) is None
    assert database("sqlite:///a.db").file(tmp_path) is None


def test_the_stem_names_a_study():
    sources = ["data/churn.csv.gz", "https://example.org/x/%E9%94%80%E5%94%AE.xlsx?v=2", Source(example="concrete")]
    assert [Source.of(source).stem for source in sources] == ["churn", "销售", "concrete"]
    assert database("${DB_URL}").stem == "sales"


def test_the_schema_loads_no_pandas():
    code = "import sys, stagebook.params.source; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("address", "value", "sent"),
    [
        ("https://h/a.csv?token=${V}&x=1", "a+b/c=&#", "https://h/a.csv?token=a%2Bb%2Fc%3D%26%23&x=1"),
        ("https://h/a.csv?token=${V}", "a%2Bb", "https://h/a.csv?token=a%2Bb"),
        ("https://ann:${V}@h/a.csv", "100%", "https://ann:100%25@h/a.csv"),
        ("https://h/a.csv?${V}", "a=1&b=2", "https://h/a.csv?a=1&b=2"),
        ("https://h/${V}", "d/a.csv?x=1", "https://h/d/a.csv?x=1"),
        ("${V}", "https://h/a.csv?x=1&y=2", "https://h/a.csv?x=1&y=2"),
        ("${V}/a?from=${V}", "https://h", "https://h/a?from=https%3A%2F%2Fh"),
    ],
)
def test_a_variable_is_escaped_where_it_is_one_value_of_an_address(monkeypatch, address, value, sent):
    monkeypatch.setenv("V", value)
    assert Source(url=address).expand(address) == sent


def test_an_ordinary_option_is_no_credential():
    for name in ("credit_type", "author", "passenger_class", "keyword", "design", "signal"):
        assert Source(url=f"https://h/a.csv?{name}=home_loan").secrets() == []
    for name in ("credentials", "authorization", "pass", "apiKey", "X-Amz-Signature", "sig", "sign", "accesstoken"):
        assert Source(url=f"https://h/a.csv?{name}=home_loan").secrets() == ["home_loan"]


def test_parts_share_the_settings_beside_them_and_keep_their_own():
    source = Source.of({"path": ["a.csv", {"path": "b.xlsx", "decimal": "point"}], "decimal": "comma", "sample": 9})
    assert [(part.path, part.decimal, part.sample) for part in source.parts] == [
        ("a.csv", "comma", None),
        ("b.xlsx", "point", None),
    ]
    assert Source.of(source.model_dump(mode="json")) == source
    with pytest.raises(InputError, match="cannot stand inside"):
        Source.of([{"tables": {"a": "a.csv"}, "query": "from a"}])


def test_a_secret_in_any_part_is_found_and_masked():
    files = ["a.csv", "https://ann:hunter2@example.org/b.csv"]
    shop = {"sql": "postgresql://ann:letmein9@db/shop", "query": "select * from t where who = 'Anna'"}
    source = Source.of({"tables": {"sales": files, "shop": shop}, "query": "from sales, shop"})
    assert {"hunter2", "letmein9"} == set(source.secrets())
    shown = f"{source!r} {source.label()} {source.redacted().model_dump_json()}"
    assert "hunter2" not in shown and "letmein9" not in shown and "Anna" not in repr(source)
    assert source.redacted().is_masked and not source.is_masked


@pytest.mark.parametrize(
    ("data", "stem"),
    [("months/*.csv", "months"), ("months/", "months"), ("d/sales_*.csv", "sales"), (["m/a.csv", "m/b.csv"], "m")],
)
def test_several_files_name_a_study_by_what_they_share(data, stem):
    assert Source.of(data).stem == stem
