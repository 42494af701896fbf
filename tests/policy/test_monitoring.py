"""A delivered policy on new rows, in simulations whose effects are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from stagebook.estimators.predictor import Labelled, Truth
from stagebook.policy.actions import Actions
from stagebook.policy.monitoring import follow_up
from stagebook.scoring.intervals import Score
from stagebook.table import Reading
from stagebook.table.reading import Spelling

ACTIONS = Actions("offer", ["none", "coupon"], [0, 0], "sales")
TRUTH = Truth("sales", Reading({"sales": Spelling("number")}), probability="chance")
PRACTICES = {
    "followed": lambda X, wanted: 1.0 * wanted,
    "holdout": lambda X, wanted: np.where(wanted, 0.8, 0.2),
    "by spend": lambda X, wanted: expit(X.spend),
    "never": lambda X, wanted: 0.0 * wanted,
}


def monitored(practice, *, strength=1.0, season=0.0, rows=280, actions=ACTIONS, edit=lambda rows: rows, seed=0, **kind):
    """A coupon gained 2 where loyalty is low, and lost 2 elsewhere, so the advice was worth 1."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["loyalty", "spend"])
    effect, wanted = actions.sign * np.where(X.loyalty < 0, 2.0, -2.0), X.loyalty.to_numpy() < 0
    got = rng.random(rows) < (chance := PRACTICES[practice](X, wanted))
    sales = 2 * X.spend + season + strength * effect * got + rng.normal(size=rows)
    table = X.assign(offer=np.where(got, "coupon", "none"), sales=sales, logged=np.where(got, chance, 1 - chance))
    answers = pd.DataFrame({"prediction": np.where(wanted, "coupon", "none"), "effect_coupon": effect})
    study = {actions.score_name: Score(actions.sign, actions.sign - 0.1, actions.sign + 0.1)}
    new = Labelled(TRUTH, edit(table), answers, study, features=list(X))
    return follow_up(actions, new, is_sequential=kind.get("is_sequential", False))


@pytest.mark.parametrize("practice", ["holdout", "by spend"])
def test_a_bad_season_raises_no_alarm_while_the_advice_still_leads(practice):
    found = monitored(practice, season=-3)
    value, change = found.scores["value"], found.judgement.facts["policy"]["change"]
    assert value.low < -2 < value.high and change["low"] < 2 < change["high"]
    assert (found.judgement.action, found.judgement.conclusive) == ("keep", True)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_reversed_effect_calls_for_retraining_even_in_a_good_season(sign):
    actions = Actions("offer", ["none", "coupon"], [0, 0], "sales", sign)
    judgement = monitored("by spend", strength=-1, season=3 * sign, actions=actions).judgement
    assert judgement.action == "retrain" and "Where it is advised" in judgement.answer


def test_an_effect_that_has_gone_is_a_reason_to_look():
    judgement = monitored("holdout", strength=0).judgement
    assert judgement.action == "check" and "The model predicts +2" in judgement.answer


def test_costs_count_against_the_advice():
    dear = Actions("offer", ["none", "coupon"], [0, 4], "sales")
    assert "Where it is advised, “coupon”" in monitored("holdout", actions=dear).judgement.answer


@pytest.mark.parametrize(("season", "action"), [(0, "keep"), (-3, "check")])
def test_advice_that_is_always_followed_has_the_plain_mean_and_no_verdict(season, action):
    seen = []
    found = monitored("followed", season=season, edit=lambda rows: seen.append(rows) or rows)
    assert found.scores["value"].value == pytest.approx(seen[0].sales.mean())
    assert (found.judgement.action, found.judgement.facts["policy"]["followed"]) == (action, 1)
    assert "cannot tell" in found.judgement.verdict and "random share" in found.judgement.next_step


def test_advice_that_was_never_tried_has_no_value():
    found = monitored("never")
    assert np.isnan(found.scores["value"].value) and not found.judgement.conclusive


def test_logged_probabilities_allow_for_a_cause_that_the_model_does_not_take():
    def coupons_lead(chance):
        found = monitored("by spend", rows=500, edit=lambda rows: rows.assign(spend=0.0, chance=chance(rows)))
        return found.judgement.facts["policy"]["against"][1]["change"]

    logged, in_percent = coupons_lead(lambda rows: rows.logged), coupons_lead(lambda rows: 100 * expit(rows.spend))
    assert logged["low"] < 2 < logged["high"] and in_percent == pytest.approx(logged)
    assert coupons_lead(lambda rows: np.nan)["low"] > 2.5


def test_rows_with_no_known_action_are_counted_and_with_none_it_says_so():
    odd = monitored("followed", edit=lambda rows: rows.assign(offer=rows.offer.where(rows.index >= 7, "call")))
    assert odd.rows == 273 and "Left out: 7 rows" in odd.judgement.answer
    assert "is not checked" in monitored("followed", edit=lambda rows: rows.drop(columns="offer")).judgement.answer


def test_a_sequential_policy_is_not_judged_by_the_rewards_of_single_steps():
    found = monitored("holdout", strength=-1, is_sequential=True)
    assert not found.scores and not found.judgement.conclusive and "followed in" in found.judgement.answer


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("coupon", "action"), [(2, "keep"), (0, "check")])
def test_each_advised_action_is_held_to_its_own_predicted_lead(coupon, action, sign):
    """A coupon is advised to half of the rows, and a gift to the others. Each gained 2 there, and lost 1 elsewhere."""
    rng, labels = np.random.default_rng(0), np.array(["none", "coupon", "gift"])
    wanted, got = 1 + np.arange(560) % 2, rng.integers(3, size=560)
    gain = np.where(got == wanted, np.where(wanted == 1, coupon, 2), -1.0 * (got > 0))
    rows = pd.DataFrame({"x": wanted, "offer": labels[got], "sales": sign * (gain + rng.normal(size=560))})
    effects = {f"effect_{labels[at]}": sign * np.where(wanted == at, 2.0, -1.0) for at in (1, 2)}
    actions = Actions("offer", list(labels), [0, 0, 0], "sales", sign)
    study = {actions.score_name: Score(2 * sign, 2 * sign - 0.2, 2 * sign + 0.2)}
    new = Labelled(TRUTH, rows, pd.DataFrame({"prediction": labels[wanted]} | effects), study, features=["x"])
    found = follow_up(actions, new, is_sequential=False).judgement
    assert found.action == action and ("Where it is advised, “coupon”" in found.answer) == (action == "check")
    assert "a random pick of the other actions" in found.answer and "for every row" in found.answer
    leads = [sign * one["change"]["value"] for one in found.facts["policy"]["against_single"]]
    assert leads == pytest.approx([(coupon + 2) / 2, 1.5, (coupon + 1) / 2], abs=0.25)


@pytest.mark.parametrize(("predicted", "action"), [(1.2, "check"), (0.8, "keep")])
def test_a_lead_that_may_be_none_is_held_to_the_whole_prediction(predicted, action):
    """The prediction is this many times the upper end of the measured lead, and the study's own value was vague."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": 0.0, "offer": ["none", "coupon"] * 100, "sales": rng.normal(size=100).repeat(2)})

    def judged(effect):
        answers = pd.DataFrame({"prediction": "coupon", "effect_coupon": effect}, rows.index)
        new = Labelled(TRUTH, rows, answers, {"value": Score(0, -1, 1)}, features=["x"])
        return follow_up(ACTIONS, new, is_sequential=False).judgement

    found = judged(predicted * judged(0.0).facts["policy"]["change"]["high"])
    assert found.action == action and "The model predicts +0." in found.answer
