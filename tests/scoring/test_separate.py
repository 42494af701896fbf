"""Separate models against a pooled one, where the truth is known."""

import numpy as np
import pandas as pd
import pytest

from stagebook.scoring.outcome import Outcome
from stagebook.scoring.separate import contest, join_outcomes


def outcome(rows, truth, predicted, *classes_and_rule, units=None):
    index = pd.MultiIndex.from_arrays([rows, rows if units is None else units], names=["row", "unit"])
    return Outcome(pd.Series(np.asarray(truth), index), np.asarray(predicted, float), *classes_and_rule)


def simulated(seed, slopes, size=60, sealed=20):
    """Lines that are fitted to each value and to all, as outcomes on the sealed rows, and each such row's value."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(len(slopes), size + sealed))
    y = np.array(slopes)[:, None] * x + rng.normal(size=x.shape)
    rows = np.arange(len(slopes) * sealed).reshape(-1, sealed)

    def tested(some):
        line = np.polyfit(x[some, :size].ravel(), y[some, :size].ravel(), 1)
        return outcome(rows[some].ravel(), y[some, size:].ravel(), np.polyval(line, x[some, size:].ravel()))

    parts = [tested([at]) for at in range(len(slopes))]
    return *join_outcomes(tested(slice(None)), parts, np.ones(rows.size, bool)), rows


def test_separate_models_are_seldom_called_better_under_one_law_and_are_where_slopes_differ():
    def found(slopes, draws):
        return [contest(*simulated(seed, slopes)[:2], "rmse").conclusion for seed in range(draws)].count("better")

    assert found([1, 1, 1], 60) <= 3
    assert found([2, 0, -2], 10) == 10


def test_claims_about_single_values_allow_for_their_number():
    separate, pooled, rows = simulated(0, [1, 0, -1])
    alone, among = (contest(separate.take(rows[0]), pooled.take(rows[0]), "rmse", among=n).lead for n in (1, 100))
    assert among.value == alone.value and among.high - among.low > 1.9 * (alone.high - alone.low)


def test_one_group_gives_no_verdict():
    rows, truth = np.arange(40), np.linspace(0, 1, 40)
    perfect, poor = (outcome(rows, truth, predicted, units=0 * rows) for predicted in (truth, truth + 5))
    assert contest(perfect, poor, "mae").conclusion == "cannot_tell"


def test_a_joined_outcome_keeps_each_parts_classes_and_decisions():
    pooled = outcome([1, 2, 3, 4], list("abca"), [[0.6, 0.3, 0.1]] * 4, ("a", "b", "c"))
    part = outcome([3, 2], list("cb"), [[0.7, 0.3], [0.9, 0.1]], ("b", "c"), "c", 0.2)
    joined, same_rows = join_outcomes(pooled, [part], np.array([False, True, True, True]))
    assert len(joined) == len(same_rows) == 3, "row 4 is the part's, which did not score it"
    joined = Outcome.from_frame(joined.to_frame())
    assert joined.decided.tolist() == [0, 1, 2]
    assert joined.predicted[2] == pytest.approx([0, 0.7, 0.3])
