import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn import inspection, metrics
from sklearn.calibration import CalibrationDisplay
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

from stagebook.deploy.model import Model, load_model
from stagebook.errors import InputError
from stagebook.supervised.predictor import make_predictor
from stagebook.table import Reading
from stagebook.table.reading import Spelling


def test_a_loaded_model_predicts_as_scikit_learn_does_from_raw_rows(classifier, customers, tmp_path):
    classifier.save(tmp_path / "m.skops")
    loaded, rows = load_model(tmp_path / "m.skops"), customers(30, seed=1)
    typed = rows.iloc[:, ::-1].astype(str).rename(columns=str.upper).set_axis(range(100, 130))
    pipeline = classifier.predictor.pipeline
    assert loaded.classes_.tolist() == ["no", "yes"]
    assert loaded.predict(typed).tolist() == pipeline.predict(rows[classifier.features]).tolist()
    assert loaded.predict_proba(typed) == pytest.approx(pipeline.predict_proba(rows[classifier.features]))
    assert loaded.answer(typed, reasons=2).equals(classifier.answer(rows, reasons=2).set_axis(typed.index))


def test_the_summary_holds_no_identifier_free_text_rare_label_or_row():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "email": [f"secret{number}@example.org" for number in range(200)],
            "note": [f"a secret remark of person {number}" for number in range(200)],
            "town": ["secret village"] * 4 + ["York"] * 196,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**8, 200), "s"),
            "pay": rng.normal(50_000, 9000, 200),
        }
    )
    kinds = {"email": "id", "note": "text", "town": "category", "joined": "date", "pay": "number"}
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["pay"])), Ridge()).fit(rows, rows.pay)
    reading = Reading({name: Spelling(kind) for name, kind in kinds.items()})
    stored = json.dumps(
        Model(make_predictor(pipeline), reading, list(kinds)).with_training(rows, {}).training.to_dict()
    )
    assert "York" in stored and "secret" not in stored
    assert not [pay for pay in rows.pay if f"{pay:.2f}"[:-1] in stored]


def test_an_id_that_is_named_like_an_answer_is_kept_apart(build, customers):
    table = customers(60)[["customer", "income", "spend"]].rename(columns={"customer": "prediction"})
    assert list(build(table, "spend", Ridge(), ["prediction"]).answer(table)) == ["prediction (id)", "prediction"]


def test_a_model_with_no_summary_predicts_but_says_why_it_has_no_reasons(regressor, customers):
    plain = Model(regressor.predictor, regressor.reading, regressor.features)
    assert len(plain.predict(customers(3))) == 3
    with pytest.raises(InputError, match="with_training"):
        plain.answer(customers(3), reasons=1)


def test_scikit_learns_tools_take_a_classifier(classifier, customers):
    rows = customers(200, seed=1)
    X, y, pipeline = rows[classifier.features], rows.lost, classifier.predictor.pipeline
    for name in ("accuracy", "roc_auc", "neg_log_loss", "f1_macro"):
        assert metrics.get_scorer(name)(classifier, X, y) == pytest.approx(metrics.get_scorer(name)(pipeline, X, y))
    ours, theirs = (inspection.permutation_importance(one, X, y, random_state=0) for one in (classifier, pipeline))
    assert ours.importances == pytest.approx(theirs.importances)
    assert metrics.RocCurveDisplay.from_estimator(classifier, X, y, ax=Figure().gca()).roc_auc > 0.9
    table = metrics.ConfusionMatrixDisplay.from_estimator(classifier, X, y, ax=Figure().gca()).confusion_matrix
    assert table.trace() / 200 == classifier.score(X, y) == classifier.score(X.to_numpy(), y)
    assert CalibrationDisplay.from_estimator(classifier, X, y, ax=Figure().gca()).pos_label == "yes"
    lost = inspection.partial_dependence(classifier, X, ["age"], grid_resolution=3).average[0]
    assert lost[0] < lost[1] < lost[2]


def test_scikit_learns_tools_take_a_regressor(regressor, customers):
    rows = customers(200, seed=1)
    X, y = rows[regressor.features], rows.spend
    assert regressor.score(X, y) == metrics.get_scorer("r2")(regressor, X, y) > 0.9
    assert len(metrics.PredictionErrorDisplay.from_estimator(regressor, X, y, ax=Figure().gca()).y_pred) == 200
    income, plan = inspection.PartialDependenceDisplay.from_estimator(
        regressor, X, ["income", "plan"], categorical_features=["plan"], grid_resolution=5, ax=Figure().gca()
    ).pd_results
    assert np.diff(income.average[0]) / np.diff(income.grid_values[0]) == pytest.approx(2, abs=0.1)
    assert np.diff(plan.average[0]) == pytest.approx([2, 3], abs=0.3)


@pytest.mark.parametrize("classes", [("0", "1"), ("False", "True"), ("no", "yes")])
def test_classes_may_be_scored_as_numbers_or_booleans(build, customers, classes):
    rows = customers(200)
    lost = rows.lost == "yes"
    model = build(rows[["income", "age"]].assign(y=np.where(lost, *classes[::-1])), "y", LogisticRegression())
    expected = np.mean((model.predict(rows) == classes[1]) == lost)
    assert {model.score(rows, y) for y in (lost, lost.astype(int), lost.to_numpy(float), lost.tolist())} == {expected}
    with pytest.raises(InputError, match="the model's classes are"):
        model.score(rows, rows.plan)


def test_classes_that_sort_otherwise_as_text_than_as_numbers_are_scored_rightly(build, customers):
    rows = customers(200)
    y = np.where(rows.lost == "yes", "2", "10")
    model = build(rows[["income", "age"]].assign(y=y), "y", LogisticRegression())
    assert metrics.get_scorer("roc_auc")(model, rows, y) > 0.8


def test_a_finished_model_is_never_cross_validated(regressor, customers):
    rows = customers(30)
    for attempt in (regressor.fit, partial(cross_val_score, regressor), partial(cross_val_predict, regressor)):
        with pytest.raises(InputError, match=r'read\("recipe"\)'):
            attempt(rows, rows.spend)
