from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

from stagebook import features as ft


def test_each_feature_leads_back_to_its_column(stage, mixed):
    made = stage(*mixed[:2], formulas={"burden": "income / debt"}, interactions="debt * income")
    found = dict(zip(made.names, ft.origins(made.fitted), strict=True))
    assert set(found.values()) == {*mixed[0], "burden", "debt × Income"}
    assert (found["debt is missing"], found["burden is undefined"], found["note: 破损"]) == ("debt", "burden", "note")


def test_components_stand_for_themselves(stage, mixed):
    assert ft.origins(stage(mixed[0], extract={"components": 2}).fitted) == ["component_1", "component_2"]


def test_scikit_learns_own_encoders_are_followed_too(mixed):
    X = mixed[0][6:].assign(plan_b="x")
    encode = ColumnTransformer([("levels", OneHotEncoder(), ["plan", "plan_b"]), ("raw", "passthrough", ["Income"])])
    assert ft.origins(Pipeline([("encode", encode)]).fit(X)) == ["plan"] * 3 + ["plan_b", "Income"]
