from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from solved import PROBLEMS
from stagebook.policy.episodes.q_iteration import Pinned, depends_on, iterate_q
from stagebook.policy.outcomes import WithAction

SCALE = make_pipeline(StandardScaler())


def learn(problem, episodes):
    recipe = make_pipeline(WithAction(SCALE, len(problem.labels)), DecisionTreeRegressor(random_state=0))
    allowed = problem.practice[problem.state_of(episodes.log.X)] > 0
    return iterate_q(episodes, allowed, SCALE, lambda _: recipe, seed=0)


@pytest.mark.parametrize("name", ["machine", "chain", "inventory", "forbidden", "myopic"])
def test_the_policy_and_its_values_are_those_of_value_iteration(name):
    problem = PROBLEMS[name]
    exact, tried = problem.q(), problem.practice > 0
    values = learn(problem, problem.episodes(problem.table(4000 // problem.steps * (1 + 9 * (name == "chain")))))[0]
    found = np.where(tried, values.values(problem.states), -np.inf)
    assert found[tried] == pytest.approx(exact[tried], rel=0.05, abs=0.2)
    assert problem.value(found.argmax(axis=1)) == pytest.approx(problem.value(exact.argmax(axis=1)), rel=0.015)


def test_costs_count_at_every_step_also_where_lower_is_better():
    problem = replace(PROBLEMS["machine"], noise=0)
    episodes = problem.episodes(problem.table(30))
    log = episodes.log
    losses = replace(log, y=-log.y - 2 * log.action, actions=replace(log.actions, sign=-1, costs=[0, 2]))
    function = learn(problem, replace(episodes, log=losses))[0]
    assert function.actions.gains(function.values(problem.states)) == pytest.approx(problem.q(), abs=0.01)


@pytest.mark.parametrize("ends", ["always", "never"])
def test_the_step_matters_only_where_episodes_end_at_one(ends):
    problem = PROBLEMS["machine"]
    table = problem.table(60)
    episodes = problem.episodes(table, ends)
    assert depends_on(table.step, episodes, learn(problem, episodes)[1]) == (ends == "always")


@pytest.mark.parametrize("steps", [[1.0, 2, 9], pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-09"])])
def test_a_pinned_column_is_neither_read_nor_needed(steps):
    X = pd.DataFrame({"step": steps, "wear": [0, 1, 2]})
    pin = Pinned.at_middle(X.step).fit(X)
    assert pin.transform(X).equals(pin.transform(X[["wear"]]))
    assert pin.transform(X).step.tolist() == [X.step[1]] * 3
