from dataclasses import replace

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from solved import PROBLEMS
from stagebook.policy.episodes.valuing import EpisodeValuer
from stagebook.policy.episodes.words import sealed_episodes
from stagebook.policy.values import value_score


def valuer_of(problem, table):
    episodes = problem.episodes(table)
    train, sealed = (episodes.take(np.flatnonzero(episodes.episode % 2 == side)) for side in (0, 1))
    return EpisodeValuer(train, sealed, make_pipeline(StandardScaler()), seed=0)


def value_of(valuer, problem, policy):
    return value_score(valuer.value(lambda X: policy[problem.state_of(X)]), valuer.units)


@pytest.mark.parametrize("name", ["machine", "chain", "inventory", "forbidden"])
def test_the_interval_holds_the_exact_value_of_the_best_policy(name):
    problem = PROBLEMS[name]
    valuer, best = valuer_of(problem, problem.table(300)), problem.q().argmax(axis=1)
    score = value_of(valuer, problem, best)
    assert (
        problem.value(problem.practice, valuer.horizon) < score.low < problem.value(best, valuer.horizon) < score.high
    )


def test_a_policy_that_no_episode_followed_for_long_is_still_valued():
    problem = replace(PROBLEMS["machine"], steps=60, discount=0.98)
    score = value_of(valuer_of(problem, problem.table(60)), problem, np.ones(5, int))
    assert score.low < problem.value(np.ones(5, int), 60) < score.high < 1.1 * score.low


def test_the_sealed_steps_overrule_a_model_that_is_wrong():
    problem = PROBLEMS["machine"]
    table, always = problem.table(200), np.ones(5, int)
    table.loc[(table.episode % 2 == 0) & (table.did == "service"), "earned"] += 3
    assert value_of(valuer_of(problem, table), problem, always).value == pytest.approx(
        problem.value(always, 15), abs=0.7
    )


def test_an_action_that_no_sealed_step_took_has_no_value():
    problem = PROBLEMS["myopic"]
    table = problem.table(20)
    table.loc[table.episode % 2 == 1, "did"] = "none"
    assert np.isnan(value_of(valuer_of(problem, table), problem, np.ones(4, int)).value)


@pytest.mark.parametrize(("name", "words"), [("machine", "first 15 steps of 50 sealed"), ("chain", "50 sealed")])
def test_todays_value_is_the_mean_of_the_observed_sums(name, words):
    problem = PROBLEMS[name]
    table = problem.table(100)
    sums = (table.earned * problem.discount**table.step).groupby(table.episode).sum()[1::2]
    valuer = valuer_of(problem, table)
    assert valuer.today().value == pytest.approx(sums.mean())
    assert valuer.today().influence == pytest.approx((sums - sums.mean()) / 50)
    assert sealed_episodes(valuer) == f"{words} episodes"


def test_missing_steps_do_not_lower_todays_value():
    problem = PROBLEMS["myopic"]
    valuer = valuer_of(problem, problem.table(400).query("step % 14 == 0 or (episode // 2 + step) % 7 > 0"))
    assert valuer.today().value == pytest.approx(problem.value(problem.practice, 15), rel=0.03)
