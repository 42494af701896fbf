import numpy as np
import pandas as pd
import pytest

from solved import PROBLEMS
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.episodes.room import room_in, timeless_columns
from stagebook.policy.episodes.sums import summed
from stagebook.policy.segments import calibration_slope


@pytest.mark.parametrize(("ends", "varies"), [("never", False), ("always", True)])
def test_an_effect_that_fades_at_the_last_steps_varies_only_if_the_episodes_really_end_there(ends, varies):
    problem = PROBLEMS["machine"]
    table = problem.table(600)
    log = summed(problem.episodes(table, ends), {})
    expected = pd.Series(log.reward).groupby([table.step, log.action]).mean().unstack().to_numpy()[table.step]
    crossed = CrossFit(log, expected, np.tile([0.7, 0.3], (len(log), 1)))
    by_step = np.column_stack([np.zeros(len(log)), table.step < 12])
    noise = np.random.default_rng(0).normal(0, 0.1, by_step.shape)
    assert (calibration_slope(crossed, np.arange(len(log)), by_step + noise).low > 0) == varies


def test_the_end_of_the_log_is_ignored_where_nearly_all_episodes_end_before_it():
    problem = PROBLEMS["chain"]
    assert not room_in(summed(problem.episodes(problem.table(400), "early"), {})).any()


def test_neither_the_step_nor_a_column_that_counts_with_it_describes_a_segment():
    step = np.tile(range(10), 10)
    X = pd.DataFrame({"month": step % 2, "tenure": 30 * step, "debt": np.arange(100) % 7, "same": 1, "city": "a"})
    assert timeless_columns(X, 9 - step, "month") == ["debt", "same", "city"]
