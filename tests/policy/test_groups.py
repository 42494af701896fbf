"""Overlap and balance where whole groups got an action."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stagebook.policy.actions import Actions
from stagebook.policy.balance import Balance
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.log import Log
from stagebook.policy.predictor import Advisor
from stagebook.policy.row_effects import AverageEffects
from stagebook.policy.terms import Terms
from stagebook.splitting.metadata import with_level
from stagebook.stages.policy.evaluation import support_for

PUPILS = 30


def schools(tutored, chance, *, grouped=True, seed=0):
    """Funds rise with a school's number. The model's `chance` for a school varies among its pupils."""
    rng, school = np.random.default_rng(seed), np.repeat(np.arange(len(tutored)), PUPILS)
    y = pd.Series(rng.normal(size=len(school))).rename_axis("row")
    y = with_level(y, "unit", school) if grouped else y
    X, actions = pd.DataFrame({"funds": school * 1.0}), Actions("did", ["none", "tutor"], [0, 0], "score")
    believed = np.asarray(chance)[school] * rng.uniform(0.5, 1, len(school))
    log = Log(actions, X, y, np.asarray(tutored, int)[school])
    return CrossFit(log, np.zeros((len(y), 2)), np.column_stack([1 - believed, believed]))


def test_a_few_groups_at_one_end_are_luck_but_as_many_rows_are_not():
    tutored, chance = [0] * 4 + [0, 1] * 6 + [1] * 4, [0.001] * 4 + [0.6] * 16
    overlap = schools(tutored, chance).overlap
    assert not overlap.is_poor and (overlap.propensity >= overlap.least).all()
    assert np.allclose(overlap.propensity.sum(axis=1), 1)
    rows = schools(tutored, chance, grouped=False)
    assert rows.overlap.is_poor and (rows.propensity == rows.estimated).all()


def test_many_groups_with_no_chance_are_left_out_whole():
    crossed = schools([0] * 20 + [0, 1] * 20, [0.001] * 20 + [0.6] * 40)
    assert (crossed.overlap.answerable(1) == (crossed.log.X.funds >= 20)).all()
    assert not np.ptp(crossed.propensity[:, 1].reshape(-1, PUPILS), axis=1).any()


def with_columns(crossed, **columns):
    """Each of `columns` has a value for each school. The pupils' marks differ."""
    X = pd.DataFrame({name: np.repeat(values, PUPILS) for name, values in columns.items()})
    X["mark"] = np.random.default_rng(0).normal(size=len(X))
    return replace(crossed, log=replace(crossed.log, X=X))


@pytest.mark.parametrize(
    "columns",
    [{"funds": np.arange(60.0)}, {"region": np.repeat(["北", "南", "东"], 20), "size": np.arange(60) % 2}],
    ids=["each school its own", "schools alike"],
)
def test_a_new_row_is_judged_as_its_group_was_on_the_page(columns):
    near_the_cut = np.linspace(0.001, 0.05, 20)
    crossed = with_columns(schools([0] * 20 + [0, 1] * 20, [*near_the_cut, *[0.6] * 40]), **columns)
    log, on_page = crossed.log, crossed.overlap.answerable(1)
    advisor = Advisor(log.actions, AverageEffects([0.0, 1.0]), single=1, support=support_for(None, crossed, log))
    answers = advisor.answer(log.X.assign(mark=-3 * log.X.mark))
    assert (answers.overlap_tutor == on_page).all() and ((answers.prediction == "tutor") == on_page).all()
    assert not np.ptp(1 * on_page.reshape(-1, PUPILS), axis=1).any()
    assert not on_page[:PUPILS].any() and on_page[20 * PUPILS :].all()


@pytest.mark.parametrize("columns", [{"funds": np.zeros(60)}, {"size": np.arange(60) // 2 % 2}])
def test_groups_with_no_chance_stay_out_though_no_shared_column_tells_them(columns):
    overlap = with_columns(schools([0] * 20 + [0, 1] * 20, [0.001] * 20 + [0.6] * 40), **columns).overlap
    assert overlap.model is None and (overlap.answerable(1) == (np.arange(60 * PUPILS) >= 20 * PUPILS)).all()


def test_a_large_difference_between_few_groups_is_reported_though_it_may_be_chance():
    def findings(crossed):
        even = CrossFit(crossed.log, crossed.expected, np.full_like(crossed.estimated, 0.5))
        return Balance(even, Terms.of(even.log.X)).check.findings

    uneven = schools([0] * 2 + [0, 1] * 8 + [1] * 2, [0.5] * 20)
    (finding,) = findings(uneven)
    assert "only 20 groups, so that may be chance" in finding.message
    assert not findings(schools([0, 1, 1, 0] * 5, [0.5] * 20))
    one_each = uneven.log.take(np.arange(20) * PUPILS)
    assert not findings(CrossFit(one_each, np.zeros((20, 2)), np.zeros((20, 2))))
