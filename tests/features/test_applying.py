import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, StandardScaler

from stagebook.clean import Imputer, Mender
from stagebook.features import (
    CalendarParts,
    Formulas,
    GroupedTargetEncoder,
    HashingEncoder,
    HashingTextEncoder,
    OneHot,
    Ordinal,
    Scaled,
    TfidfEncoder,
)
from stagebook.features.applying import in_turn, transformed
from stagebook.features.numbers import log_scaler
from stagebook.features.separable import separable_start

ROWS = pd.DataFrame(
    {
        "age": [20.0, np.nan, 41.0, 35.0, 58.0] * 6,
        "pay": np.arange(30) * 1.5,
        "city": ["Oslo", "Lima", "Pisa"] * 10,
        "plan": ["basic", "plus"] * 15,
        "note": ["came late", "came broken again"] * 15,
        "reply": ["sorry"] * 30,
        "sold": pd.date_range("2024-01-01", periods=30, freq="20D"),
        "sent": pd.date_range("2024-01-01", periods=30),
    }
)
NUMBERS = ("numbers", Scaled(StandardScaler()), ["pay", "age"])
LABELS = ("labels", OneHot(drop_commonest=True), ["city", "plan"])


def fitted(encode, *before):
    cleaning = Pipeline([("clean", "passthrough"), ("mend", Mender()), ("impute", Imputer(indicators=["age"]))])
    return make_pipeline(cleaning, *before, encode).fit(ROWS, pd.Series(["a", "b", "c"] * 10))


@pytest.mark.parametrize(
    "encode",
    [
        ColumnTransformer([NUMBERS, ("none", CalendarParts(), []), LABELS, ("out", "drop", ["note"])]),
        ColumnTransformer([NUMBERS, LABELS]).set_output(transform="pandas"),
        ColumnTransformer([NUMBERS, LABELS], transformer_weights={"numbers": 2}),
        ColumnTransformer([NUMBERS, ("sparse", OneHotEncoder(), ["city"])], sparse_threshold=0),
        ColumnTransformer([LABELS, ("kept", "passthrough", ["pay"]), ("by position", StandardScaler(), [0])]),
    ],
)
def test_the_steps_give_exactly_what_their_pipeline_gives(encode):
    pipeline = fitted(encode)
    for rows in (ROWS, ROWS.head(1), ROWS[ROWS.columns[::-1]]):
        ours, theirs = transformed(in_turn(pipeline), rows), pipeline.transform(rows)
        assert type(ours) is type(theirs)
        np.testing.assert_array_equal(ours, theirs)


def test_a_missing_column_gets_scikit_learns_error():
    with pytest.raises(ValueError, match="columns are missing"):
        transformed([ColumnTransformer([LABELS]).fit(ROWS)], ROWS.drop(columns="city"))


def test_each_feature_is_traced_to_the_column_that_it_is_named_after():
    branches = [
        ("numbers", Scaled(log_scaler()), ["age is missing", "pay"]),
        LABELS,
        ("means", make_pipeline(GroupedTargetEncoder(), Scaled(StandardScaler())), ["plan", "city"]),
        ("places", Ordinal(), ["city"]),
        ("hashed", HashingEncoder(3), ["city", "plan"]),
        ("dates", CalendarParts(), ["sold", "sent"]),
        ("terms", TfidfEncoder(), ["note", "reply"]),
        ("hashed terms", HashingTextEncoder(2), ["note", "reply"]),
    ]
    pipeline = fitted(ColumnTransformer(branches))
    named = pd.Series(pipeline[-1].get_feature_names_out()).str.extract("__([a-z]+)")[0]
    assert separable_start(in_turn(pipeline, PCA())) == (3, named.tolist())


def test_features_that_may_depend_on_several_columns_are_not_traced():
    by_model = make_pipeline(Imputer("model"), ColumnTransformer([NUMBERS])).fit(ROWS)
    formula = fitted(ColumnTransformer([NUMBERS]), Formulas({"ratio": "pay / age"}))
    unit_norm = fitted(ColumnTransformer([("numbers", Scaled(Normalizer()), ["pay", "age"])]))
    assert [separable_start(in_turn(one)) for one in (by_model, formula, unit_norm)] == [None] * 3
