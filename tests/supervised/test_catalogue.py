import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from simulated import contest, drawn, features, labels, noise, preparation
from stagebook.compute.fitting import fit
from stagebook.deploy.model import Model, load_model
from stagebook.errors import InputError
from stagebook.estimators.nesting import innermost
from stagebook.estimators.tuning import Tuned, with_settings
from stagebook.params.modeling import BALANCES, MODELS, Effort, Modeling
from stagebook.scoring.metrics import score
from stagebook.supervised.predictor import make_predictor
from stagebook.supervised.selection.candidates import family, prepare_candidates
from stagebook.supervised.selection.catalogue import CATALOGUE, named_candidates, usual_space
from stagebook.supervised.selection.criterion import Criterion
from stagebook.supervised.selection.cross_validation import make_recipe
from stagebook.table.reading import Reading, Spelling

X, SMALL = features(300), Effort(3, 1, 15, 3)
TARGETS = {
    "classes": labels(np.array(["a", "b", "c"])[np.digitize(X.x0 + noise(300) / 4, [-0.5, 0.5])]),
    "amounts": labels(5000 + 1000 * X.x0 + 200 * noise(300)),
}


def named(y, *models, **settings):
    settings = Modeling(models=list(models), **settings)
    candidates = named_candidates(settings.models, y, SMALL)
    return prepare_candidates(candidates, y, settings, Criterion("rmse" if y.dtype.kind == "f" else "log_loss"), seed=0)


@pytest.mark.parametrize(
    ("name", "holds"), [(name, holds) for name in MODELS for holds in TARGETS if getattr(CATALOGUE[name], holds)]
)
def test_every_model_is_fitted_saved_reloaded_and_scored(name, holds, tmp_path):
    y = TARGETS[holds]
    candidate = next(iter(named(y, name).values()))
    predictor = make_predictor(fit(make_recipe(preparation(), candidate), X[:200], y[:200]))
    Model(predictor, Reading({column: Spelling("number") for column in X}), list(X)).save(tmp_path / "model.skops")
    loaded = load_model(tmp_path / "model.skops")
    assert loaded.answer(X[200:]).equals(predictor.answer(X[200:]))
    assert score(loaded.predictor.outcome(X[200:], y[200:]), "accuracy" if holds == "classes" else "r2").value > 0.6
    assert usual_space(candidate)
    for combination in Tuned(candidate, usual_space(candidate), trials=2).combinations():
        assert with_settings(candidate, combination).get_params() != candidate.get_params()


def test_models_fall_into_their_families():
    entrants = named(TARGETS["classes"], "lasso", "additive", "kernel", "svm", "C4.5", "boosting", "mlp")
    assert [family(one) for one in entrants.values()][:-1] == [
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
    fitted = fit(named(TARGETS["amounts"], entry)["Ridge"], X, TARGETS["amounts"])
    assert innermost(fitted).alpha == 0.5


@pytest.mark.parametrize("search", [None, "grid"])
def test_a_setting_that_the_user_fixes_is_not_searched_away(search):
    candidate = named(TARGETS["amounts"], {"model": "linear", "settings": {"alpha": 77}}, search=search)[
        "ridge regression"
    ]
    assert innermost(fit(candidate, X, TARGETS["amounts"])).alpha == 77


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
        named(TARGETS["amounts"], entry)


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
    candidate = named(TARGETS["amounts"], {"model": "boosting", "settings": settings})["gradient boosting"]
    assert innermost(fit(candidate, X, labels(noise(300)))).n_iter_ == 150


def test_additive_splines_learn_a_bend_that_a_line_cannot():
    y = labels(np.abs(X.x0) + noise(300) / 10)
    board = contest({label: one for label, one in named(y, "linear", "additive").items() if label != "baseline"}, X, y)
    assert board.scores["additive splines"]["r2"].value > 0.93 > 0.1 > board.scores["ridge regression"]["r2"].value
