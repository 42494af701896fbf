import json

import numpy as np
import pandas as pd
import pytest

from stagebook.anomaly.criteria import known_anomalies
from stagebook.clean.target import positive_label, target_facts, with_truth
from stagebook.errors import InputError
from stagebook.features.construct_settings import check_no_source_used
from stagebook.params.schema import Params
from stagebook.scoring.criterion import positive_class
from stagebook.study.hiding import with_target_and_private
from stagebook.table import Reading, read_new_rows, read_table
from stagebook.table.roles import assign_roles

ROWS = """delay,price,status,issued,paid,agent,x
20,2,Bad,2024-01-01,2024-03-01,孙立新,1
5,3,Good,2024-01-02,2024-01-05,王建国,2
,4,Good,2024-01-03,,孙立新,3
-999,0,,2024-01-04,2024-01-06,王建国,4
16,1,bad,2024-01-05,2024-01-07,李秀英,5
"""
T, F = "true", "false"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    file = tmp_path_factory.mktemp("target") / "t.csv"
    file.write_text(ROWS, encoding="utf-8")
    return read_table(file, kinds={"status": "category", "agent": "category"})


def settings(text, **others):
    return Params(**{"name": "s", "data": "t.csv", "target_from": text, "cleaning": {"sentinels": "-999"}} | others)


def derive(table, text, **others):
    return with_target_and_private(table, settings(text, **others))


def values(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Delay > 15", [T, F, None, None, T]),
        ("not delay > 15", [F, T, None, None, F]),
        ("delay > 15 or price > 3", [T, F, None, None, T]),
        ("delay is missing or delay > 15", [T, F, T, T, T]),
        ("paid is missing or delay > 15", [T, F, None, None, T]),
        ("paid is missing and x > 4 or paid - issued > 30", [T, F, None, F, F]),
        ("status = bad", [T, F, F, None, T]),
        ("delay * price", [40, 15, None, None, 16]),
        ("x / price", [0.5, 2 / 3, 0.75, None, 5]),
        ("x / price > 0.6", [F, T, T, None, T]),
        ("paid - issued", [60, 3, None, 2, 2]),
        ("x - 1000", [-999, -998, -997, -996, -995]),
    ],
)
def test_a_gap_a_sentinel_or_an_undefined_formula_leaves_the_row_unlabelled(table, text, expected):
    made, _ = derive(table, text)
    assert (made.reading.derived, values(made.frame[text])) == (text, expected)


def test_a_limit_lies_on_its_own_side_of_a_condition(tmp_path):
    (tmp_path / "t.csv").write_text("x,level\n" + "".join(f"1,{one}\n" for one in [">14", 14, "<2", *range(2, 30)]))
    table = read_table(tmp_path / "t.csv")
    made, _ = derive(table, "level > 14 or level < 2", target="out")
    assert values(made.frame["out"][:4]) == [T, F, T, F]
    assert assign_roles(made, settings("level > 14")).explored == ["x", "out"]
    spelling = made.reading.columns["out"]
    new = read_new_rows(tmp_path / "t.csv", spelling.sources)
    assert with_truth(new.frame, "out", spelling)["out"].equals(made.frame["out"])
    assert values(derive(table, "level * 2", target="y")[0].frame["y"][:3]) == [28, 28, 4]


def test_an_invalid_value_is_a_gap_too(table):
    made, _ = derive(table, "price > 1", target="dear", cleaning={"columns": {"PRICE": {"min": "1"}, "dear": {}}})
    assert values(made.frame["dear"]) == [T, T, T, None, F]


def test_a_condition_counts_as_one_or_zero_where_amounts_are_needed(table):
    made, _ = derive(table, "delay > 15", task="forecasting", columns={"time": "issued"})
    assert values(made.frame["delay > 15"]) == [1, 0, None, None, 1]


@pytest.mark.parametrize(
    ("text", "others", "message"),
    [
        ("status = 'Bda'", {}, 'no row has "Bda" in "status". Did you mean "Bad"?'),
        ("status in [Bad, Fair]", {}, 'no row has "Fair" in "status".'),
        ("dealy > 1", {}, 'there is no column "dealy". Did you mean "delay"?'),
        (
            "delay > 99",
            {},
            "is false in all 3 rows that have a value, so there is nothing to predict. “delay” runs from 5",
        ),
        ("log(-x)", {}, "has no value in any row"),
        ("1 + 2", {}, "names no column"),
        ("(status)", {}, "is neither a condition nor a formula"),
        ("status = 'A", {}, "a ' is not closed"),
        ("price", {}, "write `target: price`"),
        ("delay > 15", {"target": "Status"}, "has that column already"),
        ("price * x", {"task": "forecasting", "columns": {"time": "issued", "private": "price"}}, "is private"),
    ],
)
def test_a_target_that_cannot_be_made_is_refused_with_the_cause(table, text, others, message):
    with pytest.raises(InputError) as caught:
        derive(table, text, **others)
    assert message in str(caught.value)


def test_its_columns_are_no_features_but_keep_their_other_roles(table):
    params = settings("paid - issued > 30 or status = Bad", columns={"time": "issued", "group": "status"})
    roles = assign_roles(with_target_and_private(table, params)[0], params)
    assert (roles.time, roles.group) == ("issued", "status")
    assert roles.explored == ["delay", "price", "agent", "x", roles.target]
    assert {"paid", "issued"} < set(roles.compared), "rows that differ there are no copies"


@pytest.mark.parametrize(
    "features", [{"formulas": {"f": "x * Delay"}}, {"interactions": ["x * delay"]}, {"columns": {"delay": {"bin": 3}}}]
)
def test_no_setting_brings_them_back(table, features):
    params = settings("delay > 15", features=features)
    roles = assign_roles(with_target_and_private(table, params)[0], params)
    with pytest.raises(InputError, match='uses "delay", but target_from makes the target of that column'):
        check_no_source_used(params.features, roles, ["x", "price"])


@pytest.mark.parametrize(("typed", "expected"), [(None, T), ("True", T), ("yes", T), ("1", T), ("no", F), ("0", F)])
def test_the_true_class_is_positive_even_if_it_is_the_commoner(typed, expected):
    y = pd.Series([T, T, T, F], name="late")
    assert positive_class(y, typed) == expected
    odd = known_anomalies(y, y.index, positive_label(settings("x > 1", evaluation={"positive": typed})))
    assert odd.tolist() == (y == expected).tolist()


def test_a_private_columns_labels_and_limits_are_in_no_name_and_no_definition(table):
    made, private = derive(table, "agent in [孙立新, '李秀英'] and abs(x)>1")
    name = made.reading.derived
    assert name == "agent in [(hidden), (hidden)] and abs(x)>(hidden)" and name not in private
    assert "孙" not in str(target_facts(name, made.reading.columns[name])) + made.as_text()
    assert "王建国" not in str(made.reading.columns[name]), "the model keeps this"


def test_the_definition_is_stated(table):
    made, _ = derive(table, "delay > 15", target="late")
    assert target_facts("late", made.reading.columns["late"])["target_definition"] == (
        "The target “late” is true where delay > 15. The study sets aside what it is made from: “delay”."
    )


def test_an_amount_made_of_a_private_one_is_private(table):
    assert derive(table, "price / 12", target="y", columns={"private": "price"})[1]["y"] == "made"
    assert "y" not in derive(table, "price / 12", target="y", columns={"private": "price", "public": "y"})[1]


def test_new_rows_get_their_truth_as_the_studys_did_unless_they_bring_it(table):
    made, _ = derive(table, "delay > 15", target="late")
    spelling = Reading.from_dict(json.loads(json.dumps(made.reading.to_dict()))).columns["late"]
    assert with_truth(table.frame, "late", spelling).equals(made.frame)
    brought = pd.DataFrame({"late": ["No", "1", None], "delay": [20, np.nan, 20]})
    assert with_truth(brought, "late", spelling)["late"].tolist() == [F, T, T]
    assert "late" not in with_truth(table.frame[["x"]], "late", spelling)
