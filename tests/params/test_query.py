import random

import pytest

from stagebook.params.query import without_literals
from stagebook.params.source import Source

LITERALS = [
    "'Zed'",
    "'O''Zed'",
    r"'O\'Zed'",
    r"E'\\Zed'",
    '"Zed"',
    "$$Zed's$$",
    "$a$ $$ Zed $a$",
    "q'[it's Zed]'",
    "N'Zed -- Zed'",
    "'line\nZed'",
    "4711",
    "-1.4711e+4711",
    "0x4711",
    "1 -- Zed's\n",
    "1 # Zed\n",
    "1 /* Zed /* Zed */ Zed */",
]


def test_a_query_keeps_its_shape():
    query = """select t1.x, "T"."y" as "Y", `a b` from "T" where a = 'paid' and b > 2.5 and c = ${C} -- mine"""
    assert without_literals(query) == query.replace("'paid'", "?").replace("2.5", "?").removesuffix(" -- mine")


def test_no_literal_is_left_in_any_company():
    rng = random.Random(0)
    for _ in range(500):
        query = "select x from t where " + " and ".join(f"a = {one}" for one in rng.choices(LITERALS, k=3))
        source = Source(sql="sqlite://", query=query)
        shown = f"{without_literals(query)} {source!r} {source.stem}"
        assert "Zed" not in shown and "4711" not in shown, query
        assert source.redacted().query == query


@pytest.mark.parametrize(
    ("condition", "secrets"),
    [
        ("owner = 'tk_Zx81aa2Qq77abcdefg'", ["tk_Zx81aa2Qq77abcdefg"]),
        ("password = 'hunter-2'", ["hunter-2"]),
        ("status = 'paid' and product_key = 'AB-100' and token = 'word'", []),
    ],
)
def test_only_a_literal_that_looks_like_a_secret_is_one(condition, secrets):
    assert Source(sql="sqlite://", query=f"select 1 from t where {condition}").secrets() == secrets
