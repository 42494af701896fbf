"""Doubly robust scores, overlap, folds and effects by row, on logs whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from stagebook.errors import InputError
from stagebook.policy.actions import Actions
from stagebook.policy.average_effects import crude_difference, mean_effect
from stagebook.policy.cross_fitting import CrossFit, cross_fit, cross_fitting_folds, fit_outcome
from stagebook.policy.log import Log
from stagebook.policy.outcomes import PerAction, WithAction, expected_outcomes
from stagebook.policy.overlap import keep_to_support, where_supported
from stagebook.policy.row_effects import PLUG_IN, EffectLearner, average_effect, stack
from stagebook.splitting.metadata import with_level

AS_IS = FunctionTransformer()


def log_of(x, action, y, size=2, positive=None, **levels):
    actions = Actions("did", ["none", "mail", "call"][:size], [0] * size, "y", positive=positive)
    labels = pd.Series(y).rename_axis("row")
    for name, values in levels.items():
        labels = with_level(labels, name, values)
    return Log(actions, pd.DataFrame({"x": x}), labels, np.asarray(action))


def drawn(chances, rng):
    return (rng.random((len(chances), 1)) > chances.cumsum(axis=1)).sum(axis=1)


def confounded(rows=6000, size=2, seed=0, slope=0.0):
    """The log, and its true means and chances. The second action's mean effect is 1, and the third's 2."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1.5, 1.5, rows)
    chances = softmax(np.outer(x, [0, 1, -0.6][:size]), axis=1)
    means = 2 * x[:, None] + np.outer(1 + slope * x, np.arange(size))
    action = drawn(chances, rng)
    return log_of(x, action, means[np.arange(rows), action] + rng.normal(0, 0.5, rows), size), means, chances


def outcome_recipe(model, size=2):
    return Pipeline([("prepare", WithAction(AS_IS, size)), ("model", model)])


def crossed_with(log, outcome, propensity):
    recipes = outcome_recipe(outcome, len(log.actions)), Pipeline([("model", propensity)])
    return cross_fit(log, *recipes, cross_fitting_folds(log, 2, 0), most_rows=10_000, seed=0)


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize(
    ("outcome", "propensity"), [(LinearRegression(), DummyClassifier()), (DummyRegressor(), LogisticRegression())]
)
def test_the_effect_is_right_if_either_model_is(outcome, propensity, size):
    crossed = crossed_with(confounded(size=size)[0], outcome, propensity)
    for action in range(1, size):
        assert average_effect(crossed, action) == pytest.approx(action, abs=0.1)
        assert abs(crude_difference(crossed.log, action).value - action) > 0.5


def test_with_both_models_wrong_it_is_the_crude_difference():
    crossed = crossed_with(confounded()[0], DummyRegressor(), DummyClassifier())
    assert average_effect(crossed, 1) == pytest.approx(crude_difference(crossed.log, 1).value, abs=0.02)


def test_probabilities_that_were_shrunk_are_calibrated():
    log, means, chances = confounded()
    assert average_effect(CrossFit(log, 0 * means, (chances + 0.5) / 2), 1) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("size", [2, 3])
def test_logged_probabilities_need_neither_model(size):
    log, means, chances = confounded(20_000, size)
    crossed = CrossFit(replace(log, probability=chances[log.taken]), 0 * means, np.full_like(chances, 1 / size))
    assert [average_effect(crossed, one) for one in range(1, size)] == pytest.approx(range(1, size), abs=0.1)
    assert crossed.propensity.sum(axis=1) == pytest.approx(1)


def test_a_constant_error_of_the_outcome_model_changes_no_score():
    log, means, chances = confounded(500)
    assert CrossFit(log, means + np.array([5, -3]), chances).scores == pytest.approx(
        CrossFit(log, means, chances).scores
    )


def test_a_weight_counts_as_so_many_rows():
    log, means, chances = confounded(600, slope=2)
    weights = np.where(log.X["x"] > 0, 3, 1)
    rows = np.repeat(np.arange(600), weights)
    weighted = CrossFit(replace(log, y=with_level(log.y, "weight", weights * 1.0)), means / 2, chances)
    repeated = CrossFit(log.take(rows), means[rows] / 2, chances[rows])
    assert average_effect(weighted, 1) == pytest.approx(average_effect(repeated, 1))
    assert average_effect(weighted, 1) == pytest.approx(1.75, abs=0.2)


def test_copies_within_a_group_do_not_narrow_the_interval():
    log, means, chances = confounded(200)
    rows = np.repeat(np.arange(200), 9)
    copied = log_of(log.X["x"].to_numpy()[rows], log.action[rows], log.reward[rows], unit=rows)
    once, grouped = (
        mean_effect(CrossFit(log, means, chances), 1),
        mean_effect(CrossFit(copied, means[rows], chances[rows]), 1),
    )
    assert grouped.high - grouped.low == pytest.approx(once.high - once.low, rel=0.05)


def test_a_rows_own_target_never_reaches_its_predictions():
    log = confounded(60)[0]
    changed = replace(log, y=log.y.mask(log.y.index == 7, 1e3))
    before, after = (crossed_with(one, LinearRegression(), DummyClassifier()).expected for one in (log, changed))
    assert (before[7] == after[7]).all() and (before != after).any()


@pytest.mark.parametrize("seed", range(10))
def test_folds_score_each_row_once_keep_groups_whole_and_spread_a_rare_action(seed):
    rng = np.random.default_rng(seed)
    units = np.sort(rng.integers(30, size=200))
    action = rng.integers(2, size=200)
    action[np.searchsorted(units, rng.choice(np.unique(units), 3, replace=False), side="right") - 1] = 2
    folds = cross_fitting_folds(log_of(units, action, rng.normal(size=200), 3, unit=units), 3, seed)
    assert sorted(np.concatenate([scored for _, scored in folds])) == list(range(200))
    for fitted, scored in folds:
        assert not set(units[fitted]) & set(units[scored]) and (action[scored] == 2).sum() == 1


@pytest.mark.parametrize("seed", range(5))
def test_folds_spread_a_rare_class(seed):
    y = pd.array(["yes"] * 3 + ["no"] * 97, "str")
    log = log_of(np.zeros(100), np.arange(100) % 2, y, positive="yes")
    assert [log.reward[scored].sum() for _, scored in cross_fitting_folds(log, 3, seed)] == [1, 1, 1]


def test_an_action_that_one_group_alone_got_is_refused():
    units = np.arange(50) // 10
    with pytest.raises(InputError, match="in several groups"):
        cross_fitting_folds(log_of(units, 1 * (units == 0), np.zeros(50), unit=units), 3, 0)


def test_an_action_with_one_class_or_few_rows_gets_its_rate():
    action = np.repeat([0, 1, 2], [40, 20, 4])
    y = pd.array(["no"] * 20 + ["yes"] * 20 + ["no"] * 20 + ["yes", "no", "no", "no"], "str")
    log = log_of(np.arange(64.0), action, y, 3, "yes")
    fitted = fit_outcome(outcome_recipe(PerAction(LogisticRegression(), 3), 3), log)
    expected = expected_outcomes(fitted, pd.DataFrame({"x": [0.0, 39.0]}), log.actions)
    assert expected == pytest.approx(np.array([[0, 0, 0.25], [1, 0, 0.25]]), abs=0.01)


def with_chances(chance, logged=False):
    """Of the second action, given each row's `x`. Its effect is `x`."""
    rng = np.random.default_rng(0)
    x = rng.random(20_000)
    chances = np.column_stack([1 - chance(x), chance(x)])
    action = drawn(chances, rng)
    log = log_of(x, action, action * x + rng.normal(0, 0.1, len(x)))
    return replace(log, probability=chances[log.taken].round(2)) if logged else log, 0 * chances, chances


def test_rows_that_never_get_an_action_are_left_out_though_the_model_gives_them_some_chance():
    log, means, chances = with_chances(lambda x: 0.5 * (x > 0.4))
    crossed = CrossFit(log, means, chances.clip(0.015, 0.985))
    assert (crossed.overlap.answerable(1) == (log.X["x"] > 0.4)).all()
    assert average_effect(crossed, 1) == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize("logged", [False, True])
def test_a_long_log_that_explores_a_little_answers_for_all_rows(logged):
    crossed = CrossFit(*with_chances(lambda x: np.where(x > 0.5, 0.98, 0.02), logged))
    assert not crossed.overlap.is_poor and average_effect(crossed, 1) == pytest.approx(0.5, abs=0.03)


def test_a_rare_action_at_random_has_sound_overlap():
    assert not CrossFit(*with_chances(lambda x: np.full(len(x), 0.003))).overlap.is_poor


def test_advice_keeps_to_the_actions_that_a_row_supports():
    chances, cuts = np.array([[0.5, 0.3, 0.2], [0.3, 0.69, 0.01], [0.98, 0.01, 0.01]]), [0, 0.05, 0.05]
    assert keep_to_support(np.array([[1, 0, 2]] * 3), chances, cuts).tolist() == [2, 0, 0]
    assert where_supported(2, chances, cuts).tolist() == [2, 1, 0]


def test_stacking_shrinks_an_exaggerated_member_and_drops_noise():
    log, means, chances = confounded(slope=1)
    x, noise = log.X["x"].to_numpy(), np.random.default_rng(1).normal(size=len(log))
    weights, effects = stack(CrossFit(log, means[:, [0, 0]], chances), 1, {"twice": 2 * x, "noise": noise})
    assert weights == pytest.approx({"twice": 0.5}, abs=0.03) and effects == pytest.approx(1 + x, abs=0.1)


def test_a_constant_effect_is_seldom_found_to_vary():
    found = 0
    for seed in range(60):
        log, means, chances = confounded(300, seed=seed)
        found += bool(stack(CrossFit(log, means, chances), 1, {"x": log.X["x"].to_numpy()})[0])
    assert found <= 7


def test_effects_by_row_are_right_for_each_action_and_average_to_its_effect():
    log, means, chances = confounded(size=3, slope=1)
    crossed, weights = CrossFit(log, means, chances), [{PLUG_IN: 0.5, "line": 0.5}, {"line": 1.0}]
    outcome = outcome_recipe(PerAction(LinearRegression(), 3), 3)
    learner = EffectLearner(outcome, AS_IS, {"line": LinearRegression()}, weights)
    effects = learner.fit(crossed, most_rows=10_000, seed=0).predict(log.X)
    assert effects == pytest.approx(means - means[:, :1], abs=0.12)
    assert effects.mean(axis=0)[1:] == pytest.approx([average_effect(crossed, 1), average_effect(crossed, 2)])
