import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import AdaBoostRegressor, RandomForestClassifier, VotingRegressor
from sklearn.linear_model import HuberRegressor, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.tree import DecisionTreeRegressor

from simulated import contest, drawn, features, labels, noise, preparation
from stagebook.compute.fitting import fit
from stagebook.deploy.model import Model, load_model
from stagebook.errors import InputError
from stagebook.estimators.nesting import innermost
from stagebook.estimators.tuning import Tuned, with_settings
from stagebook.params.modeling import BALANCES, EFFORTS, Effort, Modeling
from stagebook.params.models import MODELS
from stagebook.scoring.criterion import Criterion
from stagebook.scoring.metrics import score
from stagebook.supervised.predictor import make_predictor
from stagebook.supervised.selection.candidates import family, prepare_candidates
from stagebook.supervised.selection.catalogue import curve_setting, default_candidates, named_candidates, usual_space
from stagebook.supervised.selection.cross_validation import make_recipe
from stagebook.table.reading import Reading, Spelling
from stagebook.trees import PrunedTreeRegressor

X, SMALL = features(300), Effort(3, 1, 15, 3)
TARGETS = {
    "classes": labels(np.array(["a", "b", "c"])[np.digitize(X.x0 + noise(300) / 4, [-0.5, 0.5])]),
    "numbers": labels(5000 + 1000 * X.x0 + 200 * noise(300)),
}


def takes(spec, holds):
    return spec.classifier if holds == "classes" else spec.regressor


def named(y, *models, **settings):
    settings = Modeling(models=list(models), **settings)
    candidates = named_candidates(settings.models, y, SMALL)
    return prepare_candidates(candidates, y, settings, Criterion("rmse" if y.dtype.kind == "f" else "log_loss"), seed=0)


@pytest.mark.parametrize(
    ("name", "holds"),
    [(name, holds) for name in MODELS for holds in TARGETS if takes(MODELS[name], holds)],
)
def test_every_model_is_fitted_saved_reloaded_and_scored(name, holds, tmp_path):
    y = TARGETS[holds]
    candidate = next(iter(named(y, name).values()))
    predictor = make_predictor(fit(make_recipe(preparation(), candidate), X[:200], y[:200]))
    Model(predictor, Reading({column: Spelling("number") for column in X}), list(X)).save(tmp_path / "model.skops")
    loaded = load_model(tmp_path / "model.skops")
    assert loaded.answer(X[200:]).equals(predictor.answer(X[200:]))
    assert score(loaded.predictor.outcome(X[200:], y[200:]), "accuracy" if holds == "classes" else "r2").value > 0.6
    assert usual_space(candidate) and family(candidate) == MODELS[name].family
    for combination in Tuned(candidate, usual_space(candidate), trials=2).combinations():
        assert with_settings(candidate, combination).get_params() != candidate.get_params()


def test_models_fall_into_their_families():
    prepared = named(TARGETS["classes"], "lasso", "additive", "kernel", "svm", "C4.5", "boosting", "mlp")
    assert [family(one) for one in prepared.values()][:-1] == [
        "linear",
        "additive",
        "kernel",
        "kernel",
        "trees",
        "trees",
        "other",
    ]


def test_an_estimator_can_be_named_by_its_path_with_settings_and_a_space():
    entry = {"model": "sklearn.linear_model.Ridge", "settings": {"fit_intercept": True}, "space": {"alpha": [1e6, 0.5]}}
    fitted = fit(named(TARGETS["numbers"], entry)["Ridge"], X, TARGETS["numbers"])
    assert innermost(fitted).alpha == 0.5


@pytest.mark.parametrize("search", [None, "grid"])
def test_a_setting_that_the_user_fixes_is_not_searched_away(search):
    candidate = named(TARGETS["numbers"], {"model": "linear", "settings": {"alpha": 77}}, search=search)[
        "ridge regression"
    ]
    assert innermost(fit(candidate, X, TARGETS["numbers"])).alpha == 77


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("lda", "predicts classes only"),
        ({"model": "os.system", "settings": {"command": "true"}}, "is not a scikit-learn estimator"),
        ("nowhere.Model", "cannot be imported"),
        ({"model": "forest", "settings": {"max_dept": 3}}, 'Did you mean "max_depth"'),
        (
            {"model": "forest", "space": {"max_depth": list(range(1, 40)), "n_estimators": list(range(1, 40))}},
            "over 500",
        ),
    ],
)
def test_a_model_that_cannot_be_made_is_named(entry, said):
    with pytest.raises(InputError, match=said):
        named(TARGETS["numbers"], entry)


@pytest.mark.parametrize("balance", [name for name in BALANCES if name != "none"])
@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), RandomForestClassifier(10, min_samples_leaf=30)], ids=["line", "forest"]
)
def test_balancing_leaves_probabilities_calibrated(balance, estimator):
    rows = features(1500)
    chances = expit(1.5 * rows.x0.to_numpy() - 3)
    outcome = contest({"it": estimator}, rows, labels(drawn(chances)), balance=balance).outcome
    truth = chances[outcome.truth.index.get_level_values("row") - 1]
    assert outcome.predicted[:, 1].mean() == pytest.approx(chances.mean(), abs=0.02)
    assert np.abs(outcome.predicted[:, 1] - truth).mean() < 0.05


@pytest.mark.parametrize("settings", [{"max_iter": 150}, {"max_iter": 150, "early_stopping": False}])
def test_rounds_that_the_user_fixes_are_all_taken(settings):
    candidate = named(TARGETS["numbers"], {"model": "boosting", "settings": settings})["gradient boosting"]
    assert innermost(fit(candidate, X, labels(noise(300)))).n_iter_ == 150


def test_additive_splines_learn_a_bend_that_a_line_cannot():
    y = labels(np.abs(X.x0) + noise(300) / 10)
    board = contest({label: one for label, one in named(y, "linear", "additive").items() if label != "baseline"}, X, y)
    assert board.scores["additive splines"]["r2"].value > 0.93 > 0.1 > board.scores["ridge regression"]["r2"].value


def every_setting(estimator):
    return {key: type(value) if hasattr(value, "fit") else repr(value) for key, value in estimator.get_params().items()}


@pytest.mark.parametrize("effort", EFFORTS.values(), ids=EFFORTS)
@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_a_default_candidate_is_the_model_of_its_name(effort, y):
    defaults = default_candidates(y, effort)
    defaults.pop("shallow boosting", None)
    names = [*effort.models, *(["extra_trees", "symmetric"] if effort.thorough else [])]
    listed = named_candidates(Modeling(models=names).models, y, effort)
    assert list(listed) == list(defaults)
    assert list(map(every_setting, listed.values())) == list(map(every_setting, defaults.values()))


def test_a_model_may_be_named_as_the_report_labels_it():
    models = Modeling(models=["gradient_boosting", "Random forest"]).models
    assert [entry.model for entry in models] == ["boosting", "forest"]


def test_on_a_long_table_boosting_keeps_ordinary_trees_for_a_setting_that_needs_them():
    y = labels(noise(200_001))
    models = Modeling(models=["boosting", {"model": "boosting", "label": "own", "settings": {"max_leaf_nodes": 4}}])
    usual, own = map(innermost, named_candidates(models.models, y, SMALL).values())
    assert (type(usual).__name__, usual.max_depth, own.max_leaf_nodes) == ("SymmetricBoostingRegressor", 8, 4)


class OwnForest(RandomForestClassifier):
    pass


@pytest.mark.parametrize(
    ("estimator", "its_family", "searched", "varied"),
    [
        (OwnForest(), "trees", ["min_samples_leaf", "max_features"], "min_samples_leaf"),
        (RidgeClassifier(), "linear", ["alpha"], "alpha"),
        (DecisionTreeRegressor(), "trees", [], "min_samples_leaf"),
        (make_pipeline(SplineTransformer(), HuberRegressor()), "additive", [], ""),
        (AdaBoostRegressor(HuberRegressor()), "trees", [], ""),
        (VotingRegressor([("line", HuberRegressor())]), "blend", [], ""),
    ],
)
def test_a_users_own_estimator_is_known_by_its_class(estimator, its_family, searched, varied):
    assert (family(estimator), list(usual_space(estimator))) == (its_family, searched)
    assert curve_setting(estimator)[0] == varied


@pytest.mark.parametrize("estimator", [OwnForest(3), PrunedTreeRegressor()])
def test_a_fitted_model_is_not_taken_for_a_wrapper_of_its_parts(estimator):
    fitted = fit(estimator, X, X.x0 > 0)
    assert hasattr(fitted, "estimator_") and innermost(fitted) is fitted


def test_the_table_of_models_loads_neither_pandas_nor_scikit_learn():
    code = "import sys, stagebook.params.modeling; sys.exit(bool({'pandas', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
