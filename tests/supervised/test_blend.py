import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from simulated import features, labels, noise, preparation
from stagebook.compute.fitting import fit
from stagebook.estimators.early_stopping import EarlyStopping, with_fast_boosting, with_stops
from stagebook.estimators.kernel import KernelFeatures
from stagebook.estimators.nesting import innermost
from stagebook.estimators.regularisation import RegularisationPath
from stagebook.estimators.splines import KBestFeatures, Splines
from stagebook.estimators.tree_features import AdditiveScore
from stagebook.estimators.tuning import Tuned
from stagebook.estimators.wrappers import LogTarget
from stagebook.params.modeling import EFFORTS, Modeling
from stagebook.scoring.criterion import Criterion
from stagebook.scoring.metrics import score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.folds import Folds, inner_folds
from stagebook.supervised.selection.blending import add_blend
from stagebook.supervised.selection.candidates import family, prepare_candidates
from stagebook.supervised.selection.cross_validation import Trials, cross_validate
from stagebook.supervised.selection.halving import affordable_folds, successive_halving
from stagebook.supervised.selection.leaderboard import rank_candidates

X = features(600).to_numpy()


def blended(y, guesses):
    outcomes = {f"guess {number}": Outcome(y, guess) for number, guess in enumerate(guesses)}
    return add_blend(Trials(dict.fromkeys(outcomes, Ridge()), outcomes, {}))


def test_independent_errors_are_weighted_by_their_precision():
    truth = noise(4000)
    trials = blended(labels(truth), [truth + noise(4000, 2), truth + 2 * noise(4000, 3), truth + 30 * noise(4000, 4)])
    blend = trials.candidates["blend"]
    assert blend.shares == pytest.approx([0.8, 0.2], abs=0.05) and family(blend) == "blend"
    assert score(trials.outcomes["blend"], "rmse").value == pytest.approx(0.8**0.5, abs=0.03)
    assert fit(blend, X, labels(X[:, 0])).predict(X) == pytest.approx(X[:, 0], abs=0.02)


def test_a_blend_of_many_blind_guesses_is_not_flattered_by_its_weights():
    trials = blended(labels(noise(100)), [noise(100, seed) for seed in range(2, 300)])
    assert score(trials.outcomes["blend"], "r2").value < 0


@pytest.mark.parametrize(("signal", "fewest", "most"), [(0, 1, 40), (1, 60, 600)])
def test_boosting_stops_early_on_noise_and_goes_on_with_a_signal(signal, fewest, most):
    booster = HistGradientBoostingRegressor(learning_rate=0.06, max_iter=600, max_leaf_nodes=4)
    y = labels(signal * 3 * np.sin(2 * X[:, 0]) * X[:, 1] + noise(600))
    assert fewest <= innermost(fit(EarlyStopping(make_pipeline(AdditiveScore(), booster)), X, y)).n_iter_ <= most


def test_the_chosen_boosting_takes_its_rounds_from_all_the_folds_and_a_fast_copy_takes_their_learning_rate():
    table = features(600)
    y = labels(3 * np.sin(2 * table.x0) * table.x1 + noise(600))
    booster = HistGradientBoostingRegressor(learning_rate=0.06, max_iter=2500, max_leaf_nodes=4)
    prepared = prepare_candidates({"boosting": EarlyStopping(booster)}, y, Modeling(), Criterion("rmse"), seed=0)
    trials = cross_validate(prepared, preparation(), table, y, Folds(inner_folds(y, 3, 0), ""))
    rounds, rows = np.transpose(trials.stops["boosting"])
    settled = rank_candidates(trials, Criterion("rmse")).settled
    slow, quick = (innermost(fit(model, X, y)) for model in (settled, with_fast_boosting(settled)))
    assert list(rows) == [400] * 3 and 8 * rounds.mean() < slow.n_iter_ < 2500  # a long way goes further
    assert quick.n_iter_ == round(rounds.mean()) and innermost(
        with_fast_boosting(settled)
    ).learning_rate == pytest.approx(0.18)


def test_a_search_finds_its_own_rounds_for_each_setting():
    searched = Tuned(EarlyStopping(HistGradientBoostingRegressor()), {"max_leaf_nodes": [2, 30]})
    assert not with_stops(searched, [(10, 100)]).estimator.earlier_stops


def test_the_penalty_is_tight_on_noise_and_loose_on_a_clean_signal():
    wide = features(200, 30)
    tight, loose = (
        innermost(fit(RegularisationPath(Ridge()), wide, labels(y))).alpha
        for y in (noise(200), wide.x0 + noise(200) / 50)
    )
    assert tight >= 300 and loose <= 1


def test_the_kernel_learns_an_interaction_among_irrelevant_features_and_selection_keeps_what_matters():
    wide = features(900, 12).to_numpy()
    y = labels(wide[:, 3] * wide[:, 7] + wide[:, 3] + wide[:, 7] + noise(900) / 5)
    kernel, additive = (
        fit(make_pipeline(step, Ridge()), wide[:600], y[:600]) for step in (KernelFeatures(random_state=0), Splines())
    )
    assert kernel.score(wide[600:], y[600:]) > 0.9 > 0.75 > additive.score(wide[600:], y[600:])
    assert KBestFeatures(2).fit(wide, y).kept_.tolist() == [3, 7]


def test_a_log_target_predicts_the_mean_and_not_the_median():
    y = labels(np.exp(X[:, 0] + 0.8 * noise(600)))
    predicted = fit(LogTarget(LinearRegression()), X, y).predict(X)
    assert np.median(predicted / np.exp(X[:, 0])) == pytest.approx(np.exp(0.8**2 / 2), rel=0.12)


def test_on_a_large_table_the_weak_fall_in_the_first_round_and_the_final_is_cut_to_size():
    rows, effort = features(3000), EFFORTS["quick"]._replace(halving_rows=600, scored_rows=900, fitted_rows=1500)
    y, criterion = labels(rows.x0**2 + noise(3000) / 3), Criterion("rmse")
    candidates = {
        "line": Ridge(),
        "splines": make_pipeline(Splines(), Ridge()),
        "blind": DummyRegressor(strategy="constant", constant=9),
    }
    candidates |= {f"tree {depth}": DecisionTreeRegressor(max_depth=depth) for depth in (1, 4, 6)}
    first_round = successive_halving(
        prepare_candidates(candidates, y, Modeling(), criterion, seed=0), preparation(), rows, y, criterion, effort
    )
    assert {"splines", "line", "baseline"} <= set(first_round.finalists) and not {"blind", "tree 1"} & set(
        first_round.finalists
    )
    final = affordable_folds(Folds(inner_folds(y, 5, 0), "KFold"), y, effort)
    assert [(len(fitted), len(scored)) for fitted, scored in final] == [
        (1500, 600)
    ] * 2 and "a sample of its 5 folds" in repr(final)


def test_ridges_penalties_solved_together_give_the_choice_of_one_fit_each():
    wide = features(200, 30)
    y = labels(wide.x0 + noise(200))
    together, each = (fit(RegularisationPath(Ridge(solver=solver)), wide, y) for solver in ("auto", "svd"))
    assert together.best_params_ == each.best_params_ and 1 < each.best_params_["alpha"] < 1000
