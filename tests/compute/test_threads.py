"""Estimators that start threads or workers of their own."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from by_hand import ByHand
from stagebook.compute.fitting import parts_of, seeded
from stagebook.errors import InputError
from stagebook.estimators.blend import Blend
from stagebook.supervised.selection.candidates import NumberedClasses

HIDDEN_THREADS = """
import joblib, numpy as np, threadpoolctl
from sklearn.ensemble import HistGradientBoostingRegressor
from stagebook.compute import parallel

def fit():
    with threadpoolctl.threadpool_limits(2):
        HistGradientBoostingRegressor(max_iter=2).fit(np.eye(50), np.arange(50))
    return sum(joblib.Parallel(2)(joblib.delayed(abs)(-number) for number in range(3)))

parallel.resources.jobs = 2
print(fit(), parallel.meanwhile(fit)(), *parallel.parallel_map(fit, [(), ()], cells=1))
"""


class Greedy(RegressorMixin, BaseEstimator):
    def __init__(self, n_jobs=None):
        self.n_jobs = n_jobs


def test_a_fork_works_after_this_process_has_used_threads_and_workers():
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    said = subprocess.check_output([sys.executable, "-c", HIDDEN_THREADS], env=environment, text=True, timeout=200)
    assert said.split() == ["3"] * 4


def test_every_part_gets_one_thread_wherever_it_lies():
    search = GridSearchCV(Pipeline([("model", Ridge())]), {"model": [RandomForestRegressor(n_jobs=-1)]}, n_jobs=-1)
    blend = Blend([("search", search), ("own", Greedy())], [0.5, 0.5])
    assert [part.n_jobs for part in parts_of(seeded(blend, 0)) if hasattr(part, "n_jobs")] == [1, 1, 1]
    assert search.n_jobs == -1 and seeded(LogisticRegression(), 0).n_jobs is None


def test_catboost_is_made_quiet_unless_it_was_told_otherwise():
    assert seeded(CatBoostRegressor(), 0).get_params()["thread_count"] == 1
    assert "silent" not in seeded(CatBoostClassifier(verbose=10), 0).get_params()


def test_numbered_classes_come_back_as_they_were_given():
    X, y = np.arange(6.0)[:, None], list("bbbaaa")
    model = NumberedClasses(LogisticRegression()).fit(X, y)
    assert model.estimator_.classes_.tolist() == [0, 1] and model.predict(X).tolist() == y


@pytest.fixture
def notebooks(tmp_path, monkeypatch):
    def prepared(classes):
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)).round(3), columns=["a", "b"])
        signal = table.a + table.b / 2 + np.random.default_rng(1).normal(0, 0.2, 300)
        table["y"] = np.where(signal > 0, "up", "down") if classes else signal.round(3)
        by_hand = ByHand(tmp_path, monkeypatch).study(table)
        by_hand.run(1, 2, 3)
        return by_hand, table

    return prepared


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
@pytest.mark.parametrize(("package", "prefix"), [("lightgbm", "LGBM"), ("xgboost", "XGB"), ("catboost", "CatBoost")])
def test_a_boosting_library_is_saved_loaded_and_predicts(notebooks, package, prefix, kind, capfd):
    pytest.importorskip(package)
    by_hand, table = notebooks(kind == "Classifier")
    source = f"import {package}\ncandidates = {{'own': {package}.{prefix}{kind}(n_estimators=30, learning_rate=0.2)}}"
    capfd.readouterr()
    study = by_hand.run(4, 5, replace={"candidates": source})["study"]
    assert study.read("model").score(table, table.y) > 0.9
    assert capfd.readouterr().out.count("\n") == 2, "only the splitter and the score are printed"
    assert not list(by_hand.root.glob("catboost*"))
    with pytest.raises(InputError, match=f"--trust {package}"):
        by_hand.model()


def test_a_candidate_that_learns_something_unsavable_is_refused_before_the_contest(notebooks):
    source = """
from sklearn.linear_model import Ridge
class Odd(Ridge):
    def fit(self, X, y):
        self.rule_ = lambda row: row
        return super().fit(X, y)
candidates = {"odd": Odd()}
"""
    with pytest.raises(InputError, match='"odd" could not be delivered'):
        notebooks(False)[0].run(4, replace={"candidates": source})
