"""How the pooled study divides its rows among the values of `each`."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

from by_hand import ByHand
from stagebook.errors import InputError
from stagebook.params.schema import RESERVED_NAMES
from stagebook.study.parts import VALUES, slug_of

ODD = [
    "../up",
    "..",
    ".",
    "",
    " ",
    "CON",
    "con",
    "nul",
    "A/B",
    "a-b",
    "a b",
    "a_b",
    "é",
    "e\u0301",
    "ß",
    "ss",
    "x" * 300,
]


@pytest.fixture
def by_hand(tmp_path, monkeypatch):
    return ByHand(tmp_path, monkeypatch)


def regions(labels, rows=60):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"region": np.repeat(np.array(labels, object), rows)})
    return table.assign(x=rng.normal(size=len(table)).round(3), y=rng.normal(size=len(table)).round(3))


def test_any_labels_get_plain_folders_that_differ_on_every_system():
    rng = np.random.default_rng(0)
    drawn = ("".join(rng.choice(list("aA-_ ./\\:华é1\0"), rng.integers(1, 5))) for _ in range(500))
    labels = {*ODD, "x" * 301, "华" * 300, *drawn}
    slugs = [slug_of(label) for label in labels]
    assert len({unicodedata.normalize("NFD", slug).casefold() for slug in slugs}) == len(labels)
    for slug in slugs:
        assert slug[0].isalnum() and slug.replace("-", "").replace("_", "").isalnum()
        assert len(slug.encode()) < 200 and not RESERVED_NAMES.fullmatch(slug)
    assert [slug_of(label) for label in ("north", "华北", "2023")] == ["north", "华北", "2023"]


@pytest.mark.parametrize(
    ("params", "told"),
    [
        ({"each": "regoin"}, 'Did you mean "region"'),
        ({"each": "Y"}, "which target names too"),
        ({"each": "region", "columns": {"group": "region"}}, "which columns.group names too"),
        ({"each": "x"}, "different values, and the limit is 200"),
        ({"each": "country"}, "the same in every row"),
    ],
)
def test_a_column_that_cannot_serve_is_refused_before_the_split(by_hand, params, told):
    by_hand.study(regions(["a", "b"], 120).assign(country="NO"), **params)
    with pytest.raises(InputError, match=told):
        by_hand.run(1)
    assert "split" not in by_hand.names


def test_each_value_is_listed_in_order_with_what_keeps_it_from_a_study(by_hand):
    table = regions([10, 9, None, 2023, 7]).iloc[:-57]
    table["y"] = np.where((table.x > 0) & (table.region != 9), "yes", "no")
    values = by_hand.study(table, each="region").run(1)["study"].read(VALUES)
    assert [(one["label"], one["rows"], one["state"]) for one in values] == [
        ("7", 3, "too_small"),
        ("9", 60, "too_small"),
        ("10", 60, "done"),
        ("2023", 60, "done"),
        ("(missing)", 60, "no_value"),
    ]
    assert "needs 20" in values[0]["reason"] and "the same in all its training rows" in values[1]["reason"]


def test_a_value_that_sets_the_targets_level_is_not_sealed_whole(by_hand):
    table = regions([f"shop {at}" for at in range(12)], 30)
    table["y"] = table.y / 100 + np.random.default_rng(1).normal(size=12).repeat(30)
    values = by_hand.study(table, each="region").run(1)["study"].read(VALUES)
    assert {(one["train"], one["test"]) for one in values} == {(24, 6)}


def test_a_forecasts_values_get_the_pooled_periods_and_only_their_own_focus(by_hand):
    days = pd.date_range("2024-01-01", periods=30)
    table = pd.DataFrame({"day": [*days, *days[:20], days[-1]], "region": ["a"] * 30 + ["b"] * 20 + ["c"], "y": 5.0})
    settings = {"horizon": 4, "gaps": "zero", "focus": "b"}
    by_hand.study(table, task="forecasting", each="region", columns={"time": "day"}, forecasting=settings, modeling={})
    by_hand.start()
    by_hand.cell(
        "import stagebook as sb\nstudy = sb.open_study('params/s.yaml')\n"
        "split = sb.seal_periods(study, sb.find_periods(study, study.read_table()))\nsplit.save(split.train)"
    )
    a, b, c = by_hand.names["study"].read(VALUES)
    assert (b["train"], b["test"]) == (26, 4), "its days with no row run on to the table's last, not its own"
    assert (a["settings"], b["settings"], c["state"]) == ({"forecasting.focus": None}, {}, "too_small")
