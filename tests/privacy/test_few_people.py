"""All people here are made up."""

import numpy as np
import pandas as pd
import pytest

from stagebook.display.aliases import Aliases, use_aliases
from stagebook.display.labels import shorten
from stagebook.explore.columns import read_column
from stagebook.params.schema import Params
from stagebook.privacy.few_people import find_few_peoples
from stagebook.privacy.vocabulary import shown_feature, shown_word
from stagebook.site.gate import Gate
from stagebook.study.hiding import hide, private_in, with_rare_labels
from stagebook.table import read_table

COMMON = ["pneumonia", "heart disease", "fracture"]
KINDS = {"patient": "id", "diagnosis": "category"}


def stays(rare="Gaucher disease", *, owners=1, people=120):
    """Each patient has three stays, and the first `owners` have six more, with the `rare` diagnosis."""
    rows = [(f"P{31000 + at}", common) for at in range(people) for common in COMMON]
    rows += [(f"P{31000 + at}", rare) for at in range(owners)] * 6
    return pd.DataFrame(rows, columns=["patient", "diagnosis"])


def found_in(frame, kinds=KINDS, entity="patient", groups=()):
    return {name: dict(rows) for name, rows in find_few_peoples(frame, kinds, {entity: "id"}, groups).items()}


@pytest.mark.parametrize(
    ("owners", "people", "is_hidden"),
    [(1, 120, True), (4, 120, True), (5, 120, False), (1, 12, False), (1, 21, True), (2, 30, False)],
)
def test_a_label_needs_five_people_or_a_twentieth_of_them(owners, people, is_hidden):
    expected = {"diagnosis": {"Gaucher disease": 6 * owners}} if is_hidden else {}
    assert found_in(stays(owners=owners, people=people).sample(frac=1, random_state=0)) == expected


def test_shops_unknown_people_and_other_spellings_hide_nothing():
    shops = stays().rename(columns={"patient": "store_id"})
    assert not found_in(shops, {"store_id": "id", "diagnosis": "category"}, "store_id", ["store_id"])
    assert not found_in(stays().assign(patient=lambda rows: rows["patient"].mask(rows.index >= 360)))
    assert not found_in(stays("Heart-Disease"))


def test_a_column_that_describes_the_entities_is_hidden_only_for_a_group_of_people():
    frame = stays(owners=0).assign(diagnosis=np.repeat([f"town {at}" for at in range(60)], 6))
    assert not found_in(frame)
    assert len(found_in(frame, groups=["patient"])["diagnosis"]) == 60


def aliases_of(frame, folder, **settings):
    frame.to_csv(folder / "t.csv", index=False)
    params = Params.model_validate({"data": "t.csv", **settings})
    table = read_table(params.data, root=folder, kinds=params.columns.declared_kinds())
    reasons = private_in(table, params)
    return hide(with_rare_labels(Aliases(), table, reasons, params), table.frame, table.kinds, reasons, folder)


@pytest.mark.parametrize("rare", ["戈谢病", "痛风", "Gaucher disease type three", "gout", "E75"])
def test_the_gate_puts_the_alias_and_leaves_the_other_labels(tmp_path, rare):
    aliases_of(stays(rare), tmp_path)
    gate = Gate.of([tmp_path], {"data": "t.csv"})
    text = "4 levels: fracture, {0}, heart disease; diagnosis={0}"
    assert gate.data(text.format(rare)) == text.format("rare diagnosis 1")
    assert gate.data(shorten(rare, 12)) == "rare diagnosis 1"
    assert gate.values.private_columns == ["patient"]


def test_results_word_even_a_plain_label_by_its_alias(tmp_path):
    frame = stays("Q").assign(notes=lambda rows: [f"seen on day {at} and sent home" for at in rows.index])
    frame = pd.concat([frame, stays("gout disease", owners=2).tail(12)])
    aliases = aliases_of(frame, tmp_path, columns={"kinds": {"notes": "text"}})
    alias = aliases.only(["diagnosis"]).shown("diagnosis", "Q")
    use_aliases(aliases)
    try:
        assert alias.startswith("rare diagnosis ")
        assert shown_feature("diagnosis=Q") == f"diagnosis={alias}"
        assert shown_feature("age × diagnosis=Q") == f"age × diagnosis={alias}"
        assert shown_feature("sex × diagnosis=F & Q") == f"sex × diagnosis=F & {alias}"
        assert shown_feature("diagnosis=fracture") == "diagnosis=fracture"
        assert {alias, *COMMON} < set(read_column(frame["diagnosis"], "category").labels)
        assert [shown_word("notes", word) for word in ("gout", "disease")] == ["(hidden)", "disease"]
    finally:
        use_aliases(Aliases())


@pytest.mark.parametrize(
    "settings",
    [
        {"columns": {"public": ["Diagnosis"]}},
        {"report": {"show_rows": True}},
        {"target": "diagnosis"},
        {"target": "cost", "each": "diagnosis"},
        {"target": "cost", "task": "policy", "policy": {"action": "diagnosis"}},
    ],
)
def test_settings_and_the_studys_subject_keep_the_labels(tmp_path, settings):
    assert not aliases_of(stays().assign(cost=1.5), tmp_path, **settings).rare
