import numpy as np
import pandas as pd
import pytest

import stagebook as sb
from stagebook.deploy.privacy import aliases_of
from stagebook.display.aliases import HIDDEN, Aliases, shown, use_aliases
from stagebook.privacy.derived import find_derived, inherited
from stagebook.privacy.vocabulary import private_words, shown_feature, shown_word
from stagebook.study.hiding import hide

NAMES = [f"{first} {last}" for first in ("Anna", "Ben", "Carla") for last in ("Meyer", "Okafor", "Rossi", "Novak")]
KINDS = {"patient": "category", "dose": "number"}


def visits(seed=0):
    """Sorted, with as many rows for each, so that the names alone would say all about the column."""
    return pd.DataFrame({"patient": np.repeat(NAMES, 5), "dose": np.random.default_rng(seed).normal(size=60).round(2)})


def hidden(frame, folder=None, kinds=KINDS):
    return hide(Aliases(), frame, kinds, {"patient": "names"}, folder)


def open_study(scratch, monkeypatch, name="s", **params):
    monkeypatch.chdir(scratch.root)
    visits().assign(ward=["A", "B"] * 30).to_csv("table.csv", index=False)
    scratch.write(f"params/{name}.yaml", str({"data": "table.csv", "target": "dose"} | params).replace("True", "true"))
    study = sb.open_study(f"params/{name}.yaml")
    study.read_table()
    return study


def test_aliases_follow_the_content_but_not_the_order_of_the_rows_or_of_the_names():
    aliases = hidden(visits()).labels["patient"]
    assert set(aliases.values()) == {f"patient {number}" for number in range(1, 13)}
    assert hidden(visits().sample(frac=1, random_state=0)).labels["patient"] == aliases
    assert hidden(visits(seed=1)).labels["patient"] != aliases
    assert [aliases[name] for name in sorted(NAMES)] != [f"patient {number}" for number in range(1, 13)]


def test_an_alias_is_never_the_label_of_somebody_else():
    aliases = hidden(pd.DataFrame({"patient": ["Patient 1", "Patient 2"]}))
    assert set(aliases.labels["patient"].values()) == {"patient no. 1", "patient no. 2"}


def test_a_number_has_one_alias_however_it_is_held_and_an_unknown_value_has_none():
    aliases = hidden(pd.DataFrame({"patient": [17.0, 17.0, 4.0, 4.0]}), kinds={"patient": "number"})
    assert aliases.shown("patient", 17) == aliases.shown("patient", "17") == aliases.shown("patient", 17.0) != HIDDEN
    assert aliases.shown("patient", 5) == HIDDEN
    assert aliases.shown("dose", 5) == 5


def test_every_private_value_is_listed_for_publishing(tmp_path):
    frame = visits().assign(code=[f"c{number}" for number in range(60)], ward="A")
    hide(Aliases(), frame, KINDS | {"code": "id", "ward": "category"}, {"patient": "names", "code": "id"}, tmp_path)
    listed = pd.read_parquet(tmp_path / "private_values.parquet").groupby("column")
    assert listed["rows"].sum().to_dict() == {"code": 60, "patient": 60}
    assert listed["alias"].count().to_dict() == {"code": 0, "patient": 12}
    assert (tmp_path / "public_words.json").read_text() == '["A", "code", "dose", "patient", "ward"]'


def test_what_is_made_from_a_private_column_is_private_only_if_it_gives_that_away():
    given = visits().assign(born=pd.date_range("1950-01-01", periods=60, freq="97D"))
    given["patient"] = ["Dr. ", "Mrs. "] * 30 + given["patient"]
    made = pd.DataFrame(
        {
            "piece": given["patient"].str[-4:],
            "title": given["patient"].str.split().str[0],
            "days": (pd.Timestamp("2020-01-01") - given["born"]).dt.days.astype(float),
            "age": 2020.0 - given["born"].dt.year,
        }
    )
    kinds = {"piece": "category", "title": "category", "days": "number", "age": "number"}
    assert set(find_derived(given, made, kinds, Aliases({"patient": "names", "born": "births"}))) == {"piece", "days"}


def test_an_amount_or_a_prefix_that_is_cut_from_an_identifier_is_public_but_its_serial_is_not():
    codes = [f"{'NW' if at % 2 else 'SE'}-{4_100_037 + 913 * at}" for at in range(40)]
    given = pd.DataFrame({"code": codes, "price": [f"about {at}.5 each" for at in range(40)]})
    made = pd.DataFrame(
        {"area": given["code"].str[:2], "serial": given["code"].str[3:].astype(float), "price": np.arange(40) + 0.5}
    )
    known = Aliases({"code": "id", "price": "text"})
    assert set(find_derived(given, made, {"area": "category", "serial": "number", "price": "number"}, known)) == {
        "serial"
    }
    parsed = known | Aliases(parsed=["price"])
    assert (parsed.shown("price", 1.5), parsed.shown("price", "about 1.5 each")) == (1.5, HIDDEN)


def test_the_bins_of_a_private_number_are_counted_from_the_lowest():
    given, made = pd.DataFrame({"pay": [9.0, 1.0]}), pd.DataFrame({"pay": ["5 or more", "under 5"]})
    assert inherited(given, made, ["pay"], Aliases()).labels == {
        "pay": {"under 5": "(band 1 of 2)", "5 or more": "(band 2 of 2)"}
    }


@pytest.mark.parametrize(
    ("term", "is_shown"),
    [
        ("okafor", False),
        ("mr okafor", False),
        ("建国", False),
        ("老王", False),
        ("jdoe", False),
        ("13800138000", False),
        ("late", True),
        ("parcel was", True),
        ("退款", True),
    ],
)
def test_words_of_free_text_are_shown_unless_they_may_be_part_of_a_private_value(term, is_shown):
    notes = ["the parcel was late, so please write to jdoe@example.org", "客户要求退款。" * 12]
    frame = pd.DataFrame({"patient": ["Ben Okafor", "王建国"], "notes": notes})
    reasons = {"patient": "id", "notes": "text"}
    use_aliases(Aliases(reasons, words=private_words(frame, {"patient": "id", "notes": "text"}, reasons)))
    assert shown_word("notes", term) == (term if is_shown else HIDDEN)
    assert shown_feature(f"notes: {term}") == f"notes: {term if is_shown else HIDDEN}"


@pytest.mark.parametrize("name", ["patient={}", "categories__patient={}", "patient_{}", "dose × patient={}"])
def test_a_feature_is_named_after_the_alias(name):
    use_aliases(hidden(visits()))
    assert shown_feature(name.format("Anna Meyer")) == name.format(shown("patient", "Anna Meyer"))
    assert shown_feature("ward=Anna Meyer") == "ward=Anna Meyer"


def test_show_rows_opts_out_of_what_was_found_but_not_of_what_was_declared(scratch, monkeypatch):
    assert open_study(scratch, monkeypatch, columns={"private": "WARD"}).private == {
        "patient": "names",
        "ward": "declared",
    }
    study = open_study(scratch, monkeypatch, columns={"private": "ward"}, report={"show_rows": True})
    assert study.private == {"ward": "declared"}
    assert {"columns.private", "columns.public", "report.show_rows"} <= set(study._trace.keys)
    assert set(study.with_aliases(study.read_table().frame)["ward"]) == {"ward 1", "ward 2"}


def test_tables_and_charts_list_aliases_by_their_numbers(scratch, monkeypatch):
    rows = open_study(scratch, monkeypatch).with_aliases(visits())
    assert rows.groupby("patient")["dose"].mean().index.tolist() == [f"patient {number}" for number in range(1, 13)]


def test_the_next_study_does_not_inherit_the_aliases(scratch, monkeypatch):
    open_study(scratch, monkeypatch)
    assert shown("patient", "Anna Meyer").startswith("patient ")
    open_study(scratch, monkeypatch, "other", columns={"public": "patient"})
    assert shown("patient", "Anna Meyer") == "Anna Meyer"


@pytest.mark.parametrize(
    "names", [["孙立新", "高峰", "白露", "钱卫东"], ["Al Brown", "Jo Green", "Ed White", "Di Long"]]
)
def test_a_piece_of_a_name_is_private_whatever_it_is_joined_to(names):
    rng = np.random.default_rng(0)
    who, ward = pd.Series(rng.choice(names, 200)), pd.Series(rng.choice(["内科", "外科", "green"], 200))
    surname = who.str[0] if not names[0].isascii() else who.str.split().str[1]
    made = pd.DataFrame({"team": surname + "组-" + ward, "initial": who.str[0] + "/" + ward, "wing": ward + "-east"})
    found = find_derived(who.to_frame("who"), made, dict.fromkeys(made, "category"), Aliases({"who": "names"}))
    assert set(found) == {"team", "initial"}


def test_a_released_model_is_judged_by_the_labels_that_it_holds(request):
    model = sb.load_model(request.config.rootpath / "tests/fixtures/format1/models/example-classification.skops")
    assert aliases_of(model).reasons == {}
    name = next(name for name, spelling in model.reading.columns.items() if spelling.labels)
    aliases = aliases_of(model, private=[name])
    assert aliases.shown(name, model.reading.columns[name].labels[0]).startswith(f"{name} ")
