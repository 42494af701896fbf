"""Promises that every step keeps, whatever the method."""

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone

from stagebook.clean import Imputer
from stagebook.clean.step import quantiles
from stagebook.errors import InputError
from stagebook.params.cleaning import IMPUTATIONS, OUTLIER_ACTIONS, OUTLIER_RULES

COLUMN = {"number": "income", "category": "city"}
METHODS = [
    *(
        {"columns": {COLUMN[kind]: {"impute": name, "fill": "7" if name == "constant" else None}}}
        for name, method in IMPUTATIONS.items()
        for kind in method.kinds
    ),
    *({"outliers": {"rule": rule, "action": "clip"}} for rule in OUTLIER_RULES),
    *({"outliers": action} for action in OUTLIER_ACTIONS),
    {"columns": {"joined": {"min": "2024-02-01"}, "city": {"allowed": "lyon"}, "age": {"max": "60"}}},
]
TRUSTED = [f"stagebook.clean.{name.lower()}.{name}" for name in ("Mender", "Outliers", "Imputer")]


@pytest.mark.parametrize("given", METHODS, ids=str)
@pytest.mark.filterwarnings("error")
def test_every_method_survives_saving_and_treats_a_row_alike_alone_or_in_a_batch(people, steps_for, given):
    train, new = people.iloc[:100], people.iloc[100:].assign(height=np.nan)
    untouched = new.copy()
    fitted = clone(steps_for(train, sentinels="-999", **given)).fit(train)
    loaded = skops.io.loads(skops.io.dumps(fitted), trusted=TRUSTED)
    cleaned = loaded.transform(new)
    pd.testing.assert_frame_equal(cleaned, fitted.transform(new), check_exact=True)
    pd.testing.assert_frame_equal(new, untouched)
    alone = pd.concat([loaded.transform(new.iloc[[place]]) for place in range(10)])
    pd.testing.assert_frame_equal(alone, cleaned.head(10), check_exact=True)
    assert cleaned.drop(columns="joined").notna().all(axis=None)
    assert cleaned.index.equals(new.index)
    assert list(cleaned) == list(loaded.get_feature_names_out())
    assert cleaned.dtypes[list(new)].equals(new.dtypes)


@pytest.mark.parametrize("impute", ["median", "neighbours", "model"])
def test_held_out_rows_change_nothing_that_is_fitted(people, steps_for, impute):
    def fitted_beside(held_out):
        steps = steps_for(pd.concat([people.iloc[:100], held_out]), impute=impute, outliers="median")
        steps.fit(people.iloc[:100]).transform(held_out)
        return joblib.hash(steps)

    held_out = people.iloc[100:]
    assert fitted_beside(held_out) == fitted_beside(held_out.assign(income=held_out.income * 1e6, city="Oslo"))


@pytest.mark.filterwarnings("error")
def test_no_rows_give_no_rows(people, steps_for):
    steps = steps_for(people, sentinels="-999", impute="model", outliers="clip").fit(people)
    assert steps.transform(people.head(0)).shape == (0, 8)


def test_an_array_from_an_earlier_step_is_refused_with_the_remedy():
    with pytest.raises(InputError, match="set_output"):
        Imputer().fit(np.zeros((3, 2)))


def test_quantiles_agree_with_numpy():
    rng = np.random.default_rng(0)
    block = np.where(rng.random((40, 30)) < 0.6, np.nan, rng.normal(size=(40, 30)))
    np.testing.assert_allclose(quantiles(block, [0, 0.25, 0.5, 1]), np.nanquantile(block, [0, 0.25, 0.5, 1], axis=0))
