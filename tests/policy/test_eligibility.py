"""Sharp limits on who got an action, on logs whose propensity model blurs them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from stagebook.policy.actions import Actions
from stagebook.policy.coverage import Coverage, Untried
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.eligibility import Eligibility
from stagebook.policy.front import _segments_card
from stagebook.policy.log import Log
from stagebook.policy.overlap import Support, find_eligibility
from stagebook.policy.predictor import Advisor
from stagebook.policy.row_effects import AverageEffects
from stagebook.policy.segments import GroupEffects

ACTIONS = Actions("offer", ["none", "call"], [0, 0], "sales")


def logged(chance, rows=4000, seed=0):
    """The propensity model believes in one chance for all."""
    rng = np.random.default_rng(seed)
    region = pd.Series(rng.choice(["北", "南", "西"], rows, p=[0.58, 0.4, 0.02]), dtype="str")
    X = pd.DataFrame({"months": rng.integers(1, 49, rows), "spend": rng.normal(size=rows), "region": region})
    X = X.assign(paid=X.months * rng.uniform(20, 30, rows), member=rng.integers(0, 2, rows))
    got = rng.random(rows) < np.asarray(chance(X))
    log = Log(ACTIONS, X, pd.Series(got + rng.normal(size=rows)), got * 1)
    crossed = CrossFit(log, np.zeros((rows, 2)), np.tile([0.6, 0.4], (rows, 1)))
    found = find_eligibility(log, X)
    return replace(crossed, eligibility=make_pipeline(FunctionTransformer().fit(X), found)) if found.bars_ else crossed


@pytest.mark.parametrize(
    ("query", "where", "rate"),
    [
        ("months < 12", "months ≤ 11", 0),
        ("months < 12", "months ≤ 11", 0.003),
        ("months > 47", "months > 47", 0),
        ("20 <= months <= 23", "19 < months ≤ 23", 0),
        ("region == '西'", "region is 西", 0),
        ("member == 0", "member = 0", 0),
        ("months < 12", "months ≤ 11", 1),
    ],
)
def test_a_sharp_limit_is_named_exactly_and_no_row_beyond_it_is_advised_the_action(query, where, rate):
    crossed = logged(lambda X: np.where(X.eval(query), rate, expit(X.spend / 2 - 0.4)))
    log, action = crossed.log, int(rate < 1)
    beyond = log.X.eval(query).to_numpy()
    assert (crossed.overlap.answerable(1) == ~beyond).all()
    (finding,) = Coverage(crossed, log.X).check.findings
    got = log.taken[beyond, action].sum()
    opening = f"Only {got}" if got else "None"
    assert finding.message.endswith(f"{opening} of the {beyond.sum():,} rows where {where} got {ACTIONS.name(action)}.")
    model = DummyClassifier().fit(log.X, log.action_labels)
    support = Support(model, ACTIONS.labels, crossed.overlap.cuts.tolist(), crossed.eligibility)
    advisor = Advisor(ACTIONS, AverageEffects([0.0, 1.0]), single=action, support=support)
    assert ((advisor.decide(log.X) == action) == ~beyond).all()


@pytest.mark.parametrize("rows", [500, 4000])
@pytest.mark.parametrize(("slope", "level"), [(0, 0), (0, -3.5), (1, 0), (3, 0), (1.5, -3)])
def test_randomised_and_smoothly_confounded_logs_show_no_limit(slope, level, rows):
    found = [logged(lambda X: expit(slope * X.spend + level), rows, seed).eligibility for seed in range(4)]
    assert not any(found)


def test_a_large_level_in_which_some_kind_of_row_gets_the_action_is_no_limit():
    assert not logged(lambda X: np.where((X.region == "西") | (X.spend > 2.5), 0.5, 0)).eligibility


def test_a_few_stores_that_got_no_action_make_no_limit():
    store = np.arange(3000) % 20
    X, got = pd.DataFrame({"floor": store * 50}), (store > 2) & (store % 2 == 1)
    assert not Eligibility().fit(X, np.column_stack([~got, got]), store).bars_


@pytest.fixture(scope="module")
def limited():
    return logged(lambda X: np.where(X.months < 12, 0, 0.4))


def test_a_policy_is_not_valued_if_many_of_the_rows_that_it_gives_an_action_had_no_chance_of_it(limited):
    sealed, months = np.arange(1000), limited.log.X.months.to_numpy()[:1000]
    few, many, none = (Untried(limited, sealed, 1 * rows) for rows in (months > 10, months < 2, months > 11))
    assert many.are_many and not few.are_many and not none.sentence()
    assert many.sentence().startswith(f"The log cannot value this policy: it gives {(months < 2).sum()} of the 1,000")
    assert few.sentence().startswith(f"It gives {(months == 11).sum()} of the 1,000 sealed rows")


def test_a_segment_says_how_many_of_its_rows_its_effect_is_for(limited):
    months = limited.log.X.months.to_numpy()
    segments = GroupEffects(limited, {"new": months <= 24, "old": months > 24}, ("Where", "Rows"), "")
    answered = ((months <= 24) & (months > 11)).sum()
    assert segments.to_frame()["rows"].tolist() == [answered, (months > 24).sum()]
    counted, card = f"{answered:,} of {(months <= 24).sum():,}", _segments_card(ACTIONS, segments)
    assert counted in segments.evidence()[0] and card.lines[0][-1] == [counted]
    assert not GroupEffects(limited, {"old": months > 24}, ("Where", "Rows"), "").notes
