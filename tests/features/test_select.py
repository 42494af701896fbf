import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from stagebook.features import Selector
from stagebook.features.stability import count_selections
from stagebook.params.feature_methods import SELECTIONS

LEARNED = [name for name in SELECTIONS if name != "variance"]
WRAPPERS = [name for name, method in SELECTIONS.items() if method.family == "wrapper"]


def kept(selector):
    return set(selector.columns_[selector.kept_])


@pytest.fixture
def planted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 8))).add_prefix("x")
    X[["city=a", "city=b", "city=c", "city=d"]] = np.eye(4)[rng.integers(0, 4, 400)]
    return X, X["x3"] + 2.5 * X["city=b"] + rng.normal(0, 0.5, 400)


@pytest.mark.parametrize("method", LEARNED)
def test_the_planted_columns_are_found_and_a_category_stays_whole(planted, method):
    selector = Selector(method, ["city"], k=2, fits=60).fit(*planted)
    assert selector.get_feature_names_out().tolist() == ["x3", "city=a", "city=b", "city=c", "city=d"]


@pytest.mark.parametrize("method", WRAPPERS)
def test_a_wrapper_finds_how_many_to_keep_within_its_budget(planted, method):
    selector = Selector(method, ["city"], fits=120).fit(*planted)
    assert {"x3", "city"} <= kept(selector) and len(kept(selector)) <= 3
    assert selector.fits_ <= 120
    assert Selector(method, fits=10).fit(*planted).fits_ <= 10


def test_a_forest_as_judge_sees_a_bend(planted):
    X = planted[0].iloc[:, :3]
    assert kept(Selector("forward", k=1, judge="forest", fits=10).fit(X, X["x1"] ** 2)) == {"x1"}


@pytest.mark.parametrize(
    ("settings", "how_many"),
    [({"percentile": 30}, 3), ({"k": 99}, 9), ({"threshold": "median"}, 5), ({"threshold": "1.5*mean"}, 2), ({}, 5)],
)
def test_counts_percentiles_and_thresholds_say_how_many_stay(planted, settings, how_many):
    assert Selector("pearson", ["city"], **settings).fit(*planted).kept_.sum() == how_many


@pytest.mark.parametrize("method", LEARNED)
def test_weights_decide_whose_signal_counts(placed, method):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["many", "heavy"])
    heavy = np.arange(300) < 100
    y = placed(np.where(heavy, X["heavy"], X["many"]), weight=np.where(heavy, 30.0, 1.0))
    assert kept(Selector(method, k=1, fits=30).fit(X, y)) == {"heavy"}


def test_a_wrapper_is_not_fooled_by_a_column_that_only_recognises_groups(placed):
    rng, units = np.random.default_rng(0), np.arange(30).repeat(10)
    X = pd.DataFrame(np.eye(30)[units]).add_prefix("who=").assign(x=rng.normal(size=300))
    y, selector = 2 * rng.normal(size=30)[units] + X["x"], Selector("forward", ["who"], k=1)
    assert kept(selector.fit(X, placed(y))) == {"who"}
    assert kept(selector.fit(X, placed(y, unit=units))) == {"x"}


def test_selecting_from_noise_inside_folds_finds_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 1000)), pd.Series(rng.permutation(["a", "b"] * 100))
    inside = cross_val_score(make_pipeline(Selector(k=20), LogisticRegression()), X, y, scoring="roc_auc")
    outside = cross_val_score(LogisticRegression(), Selector(k=20).fit_transform(X, y), y, scoring="roc_auc")
    assert inside.mean() < 0.62 < 0.75 < outside.mean()


def test_the_page_tells_in_how_many_folds_each_column_is_chosen(stage, mixed):
    counts = count_selections(stage(*mixed[:2], select={"k": 3}).drawing, jobs=1)
    assert counts.to_frame().loc[["Income", "plan"], "chosen"].tolist() == [5, 5]
    assert counts.to_frame()["chosen"].sum() == 15
    assert "keeps 3 of 7 columns" in counts._repr_html_()
