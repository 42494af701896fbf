import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from stagebook import features as ft
from stagebook.compute.fitting import fit
from stagebook.errors import InputError
from stagebook.features.plan import sort_columns
from stagebook.params import feature_methods as tables
from stagebook.params.features import Features
from stagebook.storage import objects

EVERY_METHOD = [
    *({"scale": name} for name in tables.SCALINGS),
    *({"bin": {"edges": [1e4, 2e4, 3e4]} if name == "edges" else name} for name in tables.BINNINGS),
    *({"encode": name} for name in tables.ENCODINGS),
    *({"dates": name} for name in tables.DATE_PARTS),
    *({"text": name} for name in tables.TEXT_METHODS),
    *(
        {"select": {"method": name} | ({"fits": 30} if method.family == "wrapper" else {})}
        for name, method in tables.SELECTIONS.items()
    ),
    *({"extract": name} for name in tables.EXTRACTIONS),
    {"binarize": 22000},
    {"formulas": {"burden": "income / debt"}, "interactions": ["income * plan", "plan * shop", "all"]},
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", EVERY_METHOD, ids=str)
def test_every_method_fits_saves_reloads_and_scores(stage, mixed, settings):
    X, _, classes = mixed
    made = stage(X, classes, **settings)
    model = fit(make_pipeline(made.preparation, LogisticRegression()), made.X[:180], made.y[:180])
    saved = objects.dumps(model)
    assert objects.Saved(saved).unlisted == [], "it would need --trust"
    loaded = objects.loads(saved)
    new = pd.concat([X[180:], X[:1].assign(Income=1e300, debt=-1e300, shop="new", plan="new", note="")])
    features = loaded[0].transform(new)
    assert type(features) is np.ndarray and np.isfinite(features).all()
    assert features.shape[1] == len(loaded[0].get_feature_names_out()) == len(ft.origins(loaded[0]))
    assert loaded.predict_proba(new[:1])[0] == pytest.approx(model.predict_proba(new)[0], abs=1e-9)
    assert loaded.score(X[180:], classes[180:]) > 0.55


def test_by_default_many_levels_are_target_encoded_and_few_get_a_feature_each(stage, mixed):
    made = stage(*mixed[:2])
    assert [name for name in made.names if name.startswith("shop")] == ["shop: target mean"]
    assert {"plan=small", "plan=(missing)"} <= set(made.names)
    assert [name for name, _ in made.preparation.steps] == ["impute", "encode"]


def test_with_no_target_many_levels_are_pooled(stage, mixed):
    assert "shop=(any rarer level)" in stage(mixed[0]).names


@pytest.mark.parametrize("settings", [{"encode": "target"}, {"select": "forward"}, {"extract": "lda"}])
def test_a_method_that_needs_a_target_is_refused_by_name(stage, mixed, settings):
    ((key, method),) = settings.items()
    with pytest.raises(InputError, match=f"features.{key}: {method} learns from a target"):
        stage(mixed[0], **settings)


def test_a_columns_own_setting_wins_in_any_letter_case_and_reaches_a_formula(stage, mixed):
    columns = {
        "INCOME": {"scale": "none"},
        "double": {"scale": "max_abs"},
        "Plan": {"order": ["Small", "medium", "large"]},
    }
    made = stage(*mixed[:2], scale="min_max", formulas={"double": "2 * income"}, columns=columns)
    features, income = pd.DataFrame(made.fitted.transform(mixed[0]), columns=made.names), mixed[0]["Income"]
    assert features["Income"].tolist() == income.tolist()
    assert features["double"].tolist() == pytest.approx((income / income.max()).tolist())
    assert features["debt"].agg(["min", "max"]).tolist() == pytest.approx([0, 1])
    assert features["plan"].groupby(mixed[0]["plan"]).first().sort_values().index.tolist() == [
        "small",
        "medium",
        "large",
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"incom": {"scale": "log"}}, 'Did you mean "Income"'),
        ({"plan": {"scale": "log"}}, '"plan" holds labels'),
        ({"note": {"bin": 3}}, '"note" holds free text'),
        ({"plan": {"order": ["small", "large"]}}, "leaves out “medium”"),
        ({"plan": {}, "PLAN": {}}, "twice"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(stage, mixed, columns, message):
    with pytest.raises(InputError, match=message):
        stage(*mixed[:2], columns=columns)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"select": {"k": 3, "percentile": 10}}, "Keep one"),
        ({"select": {"method": "l1", "threshold": "most"}}, "not a threshold"),
        ({"select": {"method": "f_test", "fits": 50}}, "no effect"),
        ({"bin": {"edges": [3, 1]}}, "must rise"),
        ({"bin": {"edges": [1, 3], "labels": ["a", "b"]}}, "make 3 bins"),
        ({"extract": {"method": "ica", "components": 0.5}}, "must be whole"),
        ({"interactions": ["a", "b"]}, "not a pair"),
    ],
)
def test_settings_that_contradict_themselves_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Features.model_validate(settings)


def test_a_wild_value_in_a_new_row_cannot_blow_a_linear_model_up(stage, mixed):
    X, amount, _ = mixed
    X = X.assign(steady=5 + 1e-9 * (X.index == 7))
    made = stage(X, amount)
    model = fit(make_pipeline(made.preparation, Ridge()), made.X, made.y)
    wild = X[:20].assign(Income=1e15, steady=6.0, signed=pd.Timestamp("2200-01-01"))
    assert np.abs(model.predict(wild) - amount.mean()).max() < 3 * np.ptp(amount)


def test_the_features_of_a_long_table_are_kept_within_the_room(monkeypatch):
    monkeypatch.setattr("stagebook.features.plan.USUAL_BYTES", 2000 * 8 * 70)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({f"of {levels}": rng.integers(0, levels, 2000).astype(str) for levels in (4, 20, 40, 45)})
    plan = sort_columns(rows, {}, pd.Series(rng.normal(size=2000)), Features())
    assert (plan.categories, plan.many_levels) == (["of 4", "of 20", "of 40"], ["of 45"])


def test_a_column_named_like_another_ones_feature_keeps_its_own_origin(stage):
    X = pd.DataFrame({"sex": ["male", "female"] * 10, "sex=male": np.arange(20.0) ** 2})
    made = stage(X, np.arange(20.0), select={"percentile": 100})
    assert ft.origins(made.fitted) == ["sex=male", "sex", "sex"]
