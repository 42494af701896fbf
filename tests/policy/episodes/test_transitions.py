import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.policy.actions import Actions
from stagebook.policy.episodes.sums import summed
from stagebook.policy.episodes.transitions import link
from stagebook.policy.episodes.words import episodes_in_words
from stagebook.policy.log import Log

ACTIONS = Actions("did", ["wait", "act"], [0, 0], "earned")


def linked(*times, without=(), earned=1.0, discount=0.5, ends=None, actions=ACTIONS, order=slice(None)):
    """An episode for each list of times. Every row acts, and those numbered in `without` are left out."""
    moments = pd.concat([pd.DataFrame({"episode": f"e{at}", "time": one}) for at, one in enumerate(times)])
    moments = moments.reset_index(drop=True).iloc[order]
    y = pd.Series(earned, range(len(moments))).loc[moments.index].drop(list(without))
    return link(Log(actions, y.to_frame("x"), y, np.ones(len(y), int)), moments, discount, ends)


def pairs(episodes):
    rows = episodes.log.X.index
    return sorted((rows[at], rows[following]) for at, following in enumerate(episodes.following) if following >= 0)


def test_rows_are_linked_in_the_order_of_time_and_only_within_an_episode():
    episodes = linked([3, 1, 2], [1, 2], order=[4, 0, 2, 3, 1])
    assert pairs(episodes) == [(1, 2), (2, 0), (3, 4)]
    assert sorted(episodes.log.X.index[episodes.first]) == [1, 3]


def test_neither_a_skipped_step_nor_a_row_left_out_joins_its_neighbours():
    episodes = linked([0, 1, 3, 4], [0, 1, 2, 3, 4], without=[5])
    assert pairs(episodes) == [(0, 1), (2, 3), (6, 7), (7, 8)]
    assert "missing or was left out after 2 rows" in episodes_in_words(episodes)


@pytest.mark.parametrize(
    "times",
    [
        pd.bdate_range("2024-01-01", periods=12),
        pd.date_range("2024-01-01", periods=12, freq="MS"),
        [202407, 202408, 202409, 202410, 202411, 202412, 202501, 202502, 202503, 202504, 202505, 202506],
        np.arange(12) / 10,
    ],
)
def test_a_calendar_skips_no_step_but_an_episode_may(times):
    episodes = linked(times, np.delete(times, 8), times[:6])
    assert (episodes.following >= 0).sum() == 11 + 9 + 5
    assert np.flatnonzero(episodes.is_end).tolist() == [28]


def test_at_irregular_times_each_row_is_a_step():
    assert len(pairs(linked([0, 1, 9, 12, 40], [2, 3, 20, 26]))) == 7


@pytest.mark.parametrize(("ends", "ended"), [(None, [0, 0, 1]), ("always", [1, 1, 1]), ("never", [0, 0, 0])])
def test_an_episode_has_ended_unless_it_stops_at_the_last_date_or_the_last_step(ends, ended):
    episodes = linked(range(8), range(6, 12), range(3, 6), ends=ends)
    assert episodes.is_end[episodes.is_last].tolist() == ended


@pytest.mark.parametrize(
    ("steps", "discount", "prize", "ends"),
    [(8, 0.9, 0, "early"), (8, 1, 0, "always"), (3, 0.9, 0, "always"), (8, 0.9, 5, "always")],
)
def test_a_common_last_step_is_a_real_end_if_it_is_near_undiscounted_or_pays_differently(steps, discount, prize, ends):
    earned = np.random.default_rng(0).normal(size=(40, steps)) + prize * (np.arange(steps) == steps - 1)
    episodes = linked(*[range(steps)] * 40, earned=earned.ravel(), discount=discount)
    assert (episodes.ends, episodes.is_end.sum()) == (ends, 40 * (ends == "always"))


@pytest.mark.parametrize(("with_gap", "ended"), [(0, 3), (20, 1)])
def test_an_episode_that_only_lacks_its_last_step_goes_on_where_steps_are_as_often_missing(with_gap, ended):
    gapped = [np.delete(range(12), 5)] * with_gap
    episodes = linked(range(11), range(11), range(8), *gapped, *[range(12)] * 30)
    assert episodes.is_end.sum() == ended and episodes.step[episodes.is_end].min() == 7


def test_the_room_is_what_the_log_had_left_by_its_last_date_and_its_last_step():
    months = pd.date_range("2024-01-01", periods=6, freq="MS")
    assert linked(months[:4], months[4:], months[:1]).room.tolist() == [3, 2, 1, 0, 1, 0, 3]


def test_a_closing_row_with_no_reward_does_not_hide_the_end():
    episodes = linked(range(3), range(4), range(9), without=[2, 6, 15])
    assert episodes.log.X.index[episodes.is_end].tolist() == [1, 5]


def test_a_reward_at_the_last_step_only_is_refused_with_the_remedy():
    with pytest.raises(InputError, match=r'only 0 of 2 rows .* write 0 in "earned"'):
        linked(range(3), range(3), without=[0, 1, 3, 4])


def test_a_return_holds_no_costs():
    costly = Actions("did", ["wait", "act"], [0, 1], "earned", sign=-1)
    assert linked(range(3), [0], earned=[4.0, 7, 3, 9], actions=costly).returns.tolist() == [
        4 + 3.5 + 0.75,
        7 + 1.5,
        3,
        9,
    ]


def test_the_sum_of_a_yes_or_no_target_is_an_amount():
    actions = Actions("did", ["wait", "act"], [0, 0], "bought", positive="yes")
    log = summed(linked(range(3), earned=["yes", "no", "yes"], actions=actions), {})
    assert log.reward.tolist() == [1.25, 0.5, 1] and log.take(np.array([1])).reward.tolist() == [0.5]
    assert log.actions.reward_name == "the discounted sum of steps with “bought = yes”"


def test_a_sample_keeps_episodes_whole():
    some = linked(*[range(5)] * 20).sample(32, seed=0)
    assert (len(some), len(some.log), len(pairs(some))) == (7, 35, 28)
