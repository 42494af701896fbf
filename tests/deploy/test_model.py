import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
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
