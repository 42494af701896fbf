import numpy as np
import pytest
from pydantic import ValidationError

from stagebook.anomaly.criteria import Quota
from stagebook.anomaly.settings import Anomaly
from stagebook.errors import InputError


def flagged(scores, **settings):
    scores = np.array(scores, float)
    return (scores > Quota.from_settings(Anomaly(**settings), len(scores)).cut(scores)).sum()


def test_the_cut_flags_the_rate_or_the_budget():
    assert [flagged(range(700), **given) for given in ({}, {"rate": 0.1}, {"budget": 13})] == [7, 70, 13]
    assert flagged(range(12)) == 1


def test_ties_never_overrun_a_budget_but_leave_no_rate_empty():
    scores = [0] * 95 + [3] * 5
    assert (flagged(scores, budget=2), flagged(scores, rate=0.02), flagged([1] * 100)) == (0, 5, 0)


def test_a_budget_of_most_rows_or_beside_a_rate_is_refused():
    with pytest.raises(InputError, match="at most 50"):
        flagged(range(100), budget=51)
    with pytest.raises(ValidationError, match="Keep one"):
        Anomaly(rate=0.1, budget=5)
