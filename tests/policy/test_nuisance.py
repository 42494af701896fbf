"""Choosing the two models, and scoring the training rows by them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stagebook.compute.parallel import resources
from stagebook.errors import InputError
from stagebook.params.modeling import Modeling
from stagebook.params.validation import Validation
from stagebook.policy.actions import Actions
from stagebook.policy.log import Log
from stagebook.stages.policy.log import TrainingLog
from stagebook.stages.policy.nuisance import choose_outcome_model, choose_propensity_model, cross_fit

STUDY = SimpleNamespace(
    params=SimpleNamespace(seed=0, modeling=Modeling(), validation=Validation()),
    note=list,
    read={"preparation": make_pipeline(StandardScaler().set_output(transform="pandas"))}.get,
)


def chosen_models(positive=None):
    """The actions are not in the order of their labels, and the second one's effect depends on `x`."""
    rng = np.random.default_rng(0)
    x, action = rng.normal(size=300), rng.integers(3, size=300)
    y = pd.Series(x + 2 * (x > 0) - 4 * x * (action == 1) + rng.normal(size=300), name="y")
    y = (y > 1).map({True: "yes", False: "no"}).astype("str") if positive else y
    actions = Actions("did", ["none", "mail", "call"], [0, 0, 0], "y", positive=positive)
    log = TrainingLog(STUDY, Log(actions, pd.DataFrame({"x": x}), y, action))
    line, tree = (LogisticRegression, DecisionTreeClassifier) if positive else (Ridge, DecisionTreeRegressor)
    preparation = make_pipeline(StandardScaler())
    outcome = choose_outcome_model(STUDY, {"line": line(), "tree": tree(max_depth=2)}, log, preparation=preparation)
    return log, outcome, choose_propensity_model(STUDY, {"line": LogisticRegression()}, log, preparation=preparation)


@pytest.mark.parametrize(("positive", "label"), [(None, "blend"), ("no", "line, per action")])
def test_validations_predictions_are_those_of_a_cross_fitting_on_other_cores(positive, label, monkeypatch):
    monkeypatch.setattr(resources, "jobs", 1)
    log, outcome, propensity = chosen_models(positive)
    assert outcome.chosen not in ("line", "tree")
    kept = cross_fit(STUDY, log, outcome.choose(label), propensity)
    monkeypatch.setattr(resources, "jobs", 2)
    afresh = cross_fit(STUDY, log, outcome.choose(label), propensity, folds=3)
    pd.testing.assert_frame_equal(kept.to_frame(), afresh.to_frame())


@pytest.mark.parametrize("folds", [0, 1, 2.5])
def test_too_few_folds_are_refused(folds):
    with pytest.raises(InputError, match="whole number from 2 up"):
        cross_fit(STUDY, None, None, None, folds=folds)
