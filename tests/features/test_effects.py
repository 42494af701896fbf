import re

import pytest

from stagebook.features.components import describe_components
from stagebook.features.effects import describe_construction, describe_encoding
from stagebook.features.stability import count_selections

SHOWS = [describe_construction, describe_encoding, count_selections, describe_components]


def test_a_method_that_is_not_in_use_shows_nothing(stage, mixed):
    drawing = stage(mixed[0][["Income", "debt"]], mixed[1]).drawing
    assert [show(drawing) for show in SHOWS] == [None] * 4


@pytest.mark.filterwarnings("error")
def test_each_method_in_use_shows_its_effect(stage, mixed):
    columns = {"income": {"scale": "log"}, "debt": {"bin": [10_000]}, "plan": {"order": ["small", "medium", "large"]}}
    drawing = stage(*mixed[:2], formulas={"<b>": "income / debt"}, columns=columns).drawing
    constructed, encoded = (show(drawing)._repr_html_() for show in SHOWS[:2])
    assert "10000 or more" in constructed and "undefined in" in constructed
    assert "small &lt; " in encoded and "Histogram of Income, after" in encoded
    assert "<b>" not in constructed + drawing._repr_html_()


@pytest.mark.parametrize("method", ["target", "one_hot", "ordinal"])
def test_no_level_with_under_five_rows_is_named(stage, mixed, method):
    X = mixed[0][["shop"]]
    named = re.findall(r"shop \d+", describe_encoding(stage(X, mixed[1], encode=method).drawing)._repr_html_())
    assert X["shop"].value_counts()[named].min() >= 5


def test_levels_without_a_name_come_last_and_are_explained(stage, mixed):
    X = mixed[0][["shop"]].assign(shop=["a"] * 4 + ["b", "c"] * 118)
    encoded = describe_encoding(stage(X, mixed[1], encode="one_hot").drawing)
    assert encoded.lines["what comes out"].tolist() == ["3 levels: b, c and (rare level 1)"]
    assert encoded.note.startswith("A level with under 5 rows") and "rarer" not in encoded.note


def test_a_sample_is_stated(stage, mixed, monkeypatch):
    monkeypatch.setattr("stagebook.features.overview.MOST_ROWS", 100)
    assert "a random 100 of the 240 training rows" in stage(*mixed[:2]).drawing.sentence()
