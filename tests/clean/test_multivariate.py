import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from stagebook.clean import Imputer, multivariate


def linear(rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 3)) + rng.normal(size=(rows, 1)), columns=["a", "b", "c"])
    return table.assign(y=100 + 3 * table.a - table.b + rng.normal(0, 0.5, rows))


@pytest.mark.parametrize("known", [["a", "b", "c"], ["a", "c"]])
def test_the_model_is_least_squares_on_the_columns_that_a_row_has(known):
    train, new = linear().head(580), linear().tail(20)
    expected = LinearRegression().fit(train[known], train.y).predict(new[known])
    filled = Imputer("model").fit(train).transform(new[known].reindex(columns=train.columns))
    np.testing.assert_allclose(filled.y, expected.clip(train.y.min(), train.y.max()))


def test_the_model_for_a_category_is_a_linear_discriminant():
    numbers = linear().drop(columns="y")
    table = numbers.assign(size=pd.qcut(linear().y, [0, 0.2, 0.5, 1], ["s", "m", "l"]).astype("str"))
    filled = Imputer(categories="model").fit(table).transform(table.assign(size=None))
    assert (filled["size"] == LinearDiscriminantAnalysis().fit(numbers, table["size"]).predict(numbers)).mean() > 0.99


def test_neighbours_give_the_mean_or_the_vote_of_the_five_nearest_rows():
    train = pd.DataFrame({"x": np.arange(20.0), "y": np.arange(20.0) ** 2, "side": ["low"] * 10 + ["high"] * 10})
    new = pd.DataFrame({"x": [4.0, 11.0], "y": np.nan, "side": None})
    filled = Imputer("neighbours", "neighbours").fit(train).transform(new)
    assert filled.y.tolist() == pytest.approx([18, 123])
    assert filled.side.tolist() == ["low", "high"]


@pytest.mark.parametrize("method", ["neighbours", "model"])
def test_a_category_informs_a_number_and_a_row_with_no_values_gets_the_median(method):
    train = pd.DataFrame({"job": ["nurse"] * 20 + ["pilot"] * 10, "pay": [30.0] * 20 + [90.0] * 10})
    filled = Imputer(method).fit(train).transform(pd.DataFrame({"job": ["pilot", None], "pay": np.nan}))
    assert filled.pay.tolist() == pytest.approx([90, 30], rel=0.01)


@pytest.mark.parametrize("method", ["neighbours", "model"])
def test_related_columns_beat_the_median_with_gaps_everywhere(method):
    truth = linear(2000)
    holed = truth.mask(np.random.default_rng(1).random(truth.shape) < 0.3)
    errors = {name: ((Imputer(name).fit_transform(holed) - truth) ** 2).sum() for name in (method, "median")}
    assert (errors[method] < 0.9 * errors["median"]).all()
    assert errors[method].y < 0.4 * errors["median"].y


def test_an_estimate_stays_inside_the_training_range():
    train = linear()
    filled = Imputer("model").fit(train).transform(train.head(1).assign(a=1e6, y=np.nan))
    assert filled.y.item() == pytest.approx(train.y.max())


def test_the_model_file_does_not_grow_with_the_rows():
    assert len(Imputer("neighbours").fit(linear(20_000)).related_["donors"]) == multivariate.MOST_ROWS
