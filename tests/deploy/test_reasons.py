from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from simulated import features
from stagebook.clean import Imputer
from stagebook.deploy import mixing, reasons
from stagebook.deploy.cases import worked_cases
from stagebook.features import OneHot, Scaled
from stagebook.supervised.predictor import make_predictor


@pytest.fixture(scope="module")
def forest(build, customers):
    table = customers(300).drop(columns="lost")
    table["spend"] = pd.qcut(table.spend, 3, ["low", "middle", "high"]).astype("str")
    return build(table, "spend", RandomForestClassifier(10, random_state=0), ["customer"])


def test_a_linear_models_contributions_are_its_exact_ones(regressor, customers):
    rows, pipeline = customers(25, seed=1), regressor.predictor.pipeline
    typical = pipeline[:-1].transform(pd.DataFrame(regressor.training.background)).mean(axis=0)
    terms = (pipeline[:-1].transform(rows[regressor.features]) - typical) * pipeline[-1].coef_
    exact = pd.DataFrame(terms, columns=pipeline[:-1].get_feature_names_out())
    found = regressor.explain(rows)
    for name in regressor.features:
        assert found.effects[name].tolist() == pytest.approx(exact.filter(like=name).sum(axis=1).tolist(), abs=1e-9)
    assert found.base == pytest.approx(typical @ pipeline[-1].coef_ + pipeline[-1].intercept_)


def test_a_product_of_two_columns_is_shared_as_shapley_shares_it(build):
    X = features(200)
    model = build(X.assign(y=X.x0 * X.x1), "y", make_pipeline(PolynomialFeatures(2), LinearRegression()))
    typical = pd.DataFrame(model.training.background)
    effects = model.explain(pd.DataFrame({"x0": [2.0], "x1": [-3.0], "x2": [9.0]})).effects.iloc[0]
    assert effects.x0 == pytest.approx(((2 - typical.x0) * (typical.x1 - 3) / 2).mean())
    assert effects.x2 == pytest.approx(0, abs=1e-9)


def test_reasons_add_up_to_the_predicted_classes_probability(forest, customers):
    answers = forest.answer(customers(20, seed=2).assign(age=lambda rows: rows.age.mask(rows.index < 3)), reasons=2)
    assert answers.explained.tolist() == ("probability_" + answers.prediction).tolist()
    total = answers.base + answers.reason_1_effect + answers.reason_2_effect + answers.other_effects
    assert total.tolist() == pytest.approx([line[line.explained] for _, line in answers.iterrows()], abs=1e-12)
    assert (answers.reason_1_effect.abs() >= answers.reason_2_effect.abs() - 1e-7).all()


def test_a_row_gets_the_same_reasons_alone_and_in_any_batch(forest, customers, monkeypatch):
    rows = customers(12, seed=3)
    together = forest.answer(rows, reasons=3)
    monkeypatch.setattr(mixing, "ROWS_AT_ONCE", 300)
    monkeypatch.setattr(reasons, "FEWEST_TO_SHARE", 2)
    pd.testing.assert_frame_equal(forest.answer(rows, reasons=3), together)
    pd.testing.assert_frame_equal(forest.answer(rows.iloc[[7]], reasons=3), together.iloc[[7]])


def test_a_column_with_the_typical_value_costs_no_prediction_and_has_no_effect(build, monkeypatch):
    X = features(200).assign(x2=np.arange(200) // 190 * 1.0)
    model = build(X.assign(y=X.x0 + X.x1 + X.x2), "y", LinearRegression())
    calls, explained = [], type(model.predictor).explained
    monkeypatch.setattr(type(model.predictor), "explained", lambda self, X: calls.append(len(X)) or explained(self, X))
    assert model.explain(pd.DataFrame({"x0": [7.0], "x1": [7.0], "x2": [0.0]})).effects.x2.tolist() == [0]
    assert calls == [8 + 1 + 16]


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_mixing_encoded_rows_gives_the_reasons_that_mixing_raw_ones_does(build, customers, monkeypatch, output):
    table = customers(200).drop(columns=["lost", "customer"]).assign(age=lambda rows: rows.age.mask(rows.index < 40))
    model, X = build(table, "spend", LinearRegression()), table.drop(columns="spend")
    numbers = ["age is missing", "income", "age"]
    encode = ColumnTransformer([("labels", OneHot(), ["plan"]), ("numbers", Scaled(StandardScaler()), numbers)])
    steps = Imputer(indicators=["age"]), encode.set_output(transform=output), PolynomialFeatures(3)
    model = replace(model, predictor=make_predictor(make_pipeline(*steps, Ridge()).fit(X, table.spend**2)))
    assert model.predictor.encoded(X).sources == ["plan"] * 3 + ["age", "income", "age"]
    encoded = model.answer(X.iloc[35:45], reasons=3)
    monkeypatch.setattr(type(model.predictor), "encoded", lambda self, X: None)
    pd.testing.assert_frame_equal(model.answer(X.iloc[35:45], reasons=3), encoded, rtol=1e-9, atol=1e-9)


def test_a_refused_applicant_is_told_the_column_its_value_and_the_direction(classifier):
    line = classifier.answer(pd.DataFrame({"income": [2.5], "age": [4], "plan": ["高级"]}), reasons=9).iloc[0]
    assert (line.prediction, line.explained) == ("yes", "probability_yes")
    assert (line.reason_1, line.reason_1_value, line.reason_1_direction) == ("income", "2.5", "raises")
    assert (line.reason_2, line.reason_2_value, line.reason_2_direction) == ("plan", "高级", "lowers")
    assert "reason_4" not in line


def test_a_wide_table_costs_no_more_predictions_than_fifty_columns_do(build, monkeypatch):
    X = features(240, columns=120)
    model = build(X.assign(y=5 * X.x119 + X.x60 + 0.01 * X.sum(axis=1)), "y", LinearRegression())
    calls, explained = [], type(model.predictor).explained
    monkeypatch.setattr(type(model.predictor), "explained", lambda self, X: calls.append(len(X)) or explained(self, X))
    found = model.explain(X.head(5).assign(x119=3.0))
    assert calls == [8 + 5 + 5 * 16 * 50]
    assert {"x119", "x60", reasons.OTHERS} <= set(found.effects)
    assert found.largest(1).reason_1.tolist() == ["x119"] * 5
    assert found.total == pytest.approx(model.predict(X.head(5).assign(x119=3.0)))


def test_worked_cases_span_the_predictions_and_are_no_real_rows(classifier, customers):
    cases = worked_cases(classifier)
    assert cases.predictions.tolist() == ["no", "no", "yes"]
    assert np.all(np.diff(cases.contributions.total) > 0)
    assert cases.contributions.rows.merge(customers(800)).empty
    assert "Probability of “yes”" in cases._repr_html_()
