"""A study's recipe is an ordinary estimator for scikit-learn's model selection."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score, learning_curve

from by_hand import ByHand
from stagebook.estimators.blend import Blend
from stagebook.stages.modeling import default_candidates
from stagebook.supervised.selection.cross_validation import make_recipe


def prepared(tmp_path, monkeypatch, classes, **params):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=200).round(3), "shop": [f"s{at}" for at in rng.integers(0, 40, 200)]})
    table = table.assign(site=np.arange(200) % 25, w=1 + np.arange(200) % 2)
    table["y"] = (
        np.where(table.a > 0, "up", "down") if classes else np.exp(table.a / 3 + rng.normal(0, 0.06, 200)).round(3)
    )
    by_hand = ByHand(tmp_path, monkeypatch).study(table, **params)
    return by_hand, by_hand.run(1, 2, 3)["study"]


@pytest.mark.parametrize("classes", [True, False])
def test_every_default_candidate_and_a_blend_take_a_plain_y(tmp_path, monkeypatch, classes):
    _, study = prepared(tmp_path, monkeypatch, classes, modeling={"effort": "standard"})
    (X, y), candidates = study.training_data(), default_candidates(study)
    candidates["blend"] = Blend(list(candidates.items())[:2], [0.5, 0.5])
    halves = [np.split(np.arange(len(X)), [len(X) // 2])]
    for label, candidate in candidates.items():
        recipe = make_recipe(study.read("preparation"), candidate)
        for labels in (y, y.to_numpy()):
            assert cross_val_score(recipe, X, labels, cv=halves, error_score="raise").mean() > 0.6, label


@pytest.mark.parametrize("classes", [True, False])
def test_the_splitter_keeps_groups_whole_in_each_of_scikit_learns_tools(tmp_path, monkeypatch, classes):
    by_hand, study = prepared(tmp_path, monkeypatch, classes, columns={"group": "site", "weight": "w"})
    by_hand.run(4)
    (X, y), recipe, cv = study.training_data(), study.read("recipe"), study.splitter()
    sites = study.read("train").site[X.index]
    assert all(not set(sites.iloc[fitted]) & set(sites.iloc[scored]) for fitted, scored in cv.split(X))
    labels = y if classes else y.to_numpy()
    assert len(cross_val_predict(recipe, X, labels, cv=cv)) == len(X)
    search = GridSearchCV(recipe, {"prepare__encode__categories__max_levels": [5, 9]}, cv=cv, error_score="raise")
    assert search.fit(X, labels).best_score_ > 0.8
    assert learning_curve(recipe, X, labels, cv=cv, train_sizes=[0.5, 1], error_score="raise")[2].min() > 0.6
