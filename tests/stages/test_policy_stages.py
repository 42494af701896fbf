"""The modeling and evaluation notebooks of a policy, run by hand with few and quick candidates."""

import numpy as np
import pandas as pd
import pytest

from solved import PROBLEMS
from stagebook.errors import InputError
from stagebook.stages.policy.evaluation import _in_order
from stagebook.supervised.evaluation.segments import parts_of

TREE = "from sklearn.tree import DecisionTreeRegressor\nq_models = {'tree': DecisionTreeRegressor(max_depth=4)}\n"
QUICK = {
    "episodes": f"{TREE}log = sb.look_ahead(study, log, q_models, discount=study.params.policy.discount)",
    "candidates": "from sklearn.linear_model import LogisticRegression, Ridge\n"
    "candidates = {'linear': Ridge() if study.params.policy.sequential else LogisticRegression()}",
    "propensity": "classifiers = {'linear': LogisticRegression()}\n"
    "propensity = sb.choose_propensity_model(study, classifiers, log, preparation=preparation)",
    "effects": "effects = sb.learn_effects(study, {'linear': Ridge()}, scores, preparation=preparation)",
} | dict.fromkeys(["target-plot", "effects-plot", "overlap-plot", "balance-plot"], "")
UNPLOTTED = {cell: source for cell, source in QUICK.items() if not source}


def offers(rows=600):
    """A letter cuts complaints among the young, and a call among the old. Heavy rows are all old."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(20, 80, rows), "spend": rng.normal(size=rows).round(2)})
    offer = rng.choice(["none", "letter", "call"], rows)
    helps = offer == np.where(table.age < 50, "letter", "call")
    complained = np.where(rng.random(rows) < np.where(helps, 0.1, 0.8), "yes", "no")
    return table.assign(offer=offer, weight=np.where(table.age < 50, 1, 4), complained=complained)


def modelled(by_hand, table, **params):
    by_hand.study(table, task="policy", **params)
    by_hand.given(1, folder="policy", replace=UNPLOTTED)
    by_hand.given(2, 3)
    return by_hand


def modeling(by_hand, **options):
    return by_hand.run(4, folder="policy", replace=QUICK | options.pop("replace", {}), **options)


def evaluation(by_hand, **options):
    return by_hand.run(5, folder="policy", replace=UNPLOTTED, **options)["evaluation"]


@pytest.fixture
def one_step(by_hand):
    policy = {"action": "offer", "better": "lower", "ask": ["age"]}
    return modelled(
        by_hand,
        offers(),
        target="complained",
        evaluation={"positive": "yes"},
        columns={"weight": "weight"},
        policy=policy,
    )


@pytest.fixture
def machines(by_hand):
    table = PROBLEMS["machine"].table(60).sample(frac=1, random_state=0)
    policy = {"action": "did", "sequential": True, "discount": 0.9}
    return modelled(by_hand, table, target="earned", columns={"group": "episode", "time": "step"}, policy=policy)


def test_a_rule_among_three_actions_lowers_a_weighted_rate_and_can_be_questioned_and_overruled(one_step):
    one_step.given(4, folder="policy", replace=QUICK)
    found = evaluation(one_step)
    assert found.chosen == "rule" and "finer" not in found.to_frame().index
    new = pd.DataFrame({"age": [25, 75], "spend": 0})
    assert one_step.model().answer(new).prediction.tolist() == ["letter", "call"]
    assert found.to_frame().value["rule"] < 0.3 < found.to_frame().value["today"]
    assert found.effects().to_frame().value.to_dict() == pytest.approx({"call": -0.56, "letter": -0.14}, abs=0.12)

    by_age = found.effects_by(["age"]).to_frame().xs("call", level="action").value
    assert by_age.iloc[0] > -0.3 > by_age.iloc[-1]
    assert "after any costs, by +" in repr(found.value_of(lambda rows: "none"))
    for refused, told in [
        (lambda: found.value_of(lambda rows: "cal"), 'no action. Did you mean "call"'),
        (lambda: found.effects_by(["offer"]), "only what precedes the action"),
        (lambda: found.choose("finer"), "not among the policies"),
    ]:
        with pytest.raises(InputError, match=told):
            refused()
    found.choose("single").deliver()
    assert one_step.model().answer(new).prediction.tolist() == ["call", "call"]


@pytest.mark.parametrize(
    ("labels", "ordered"),
    [(["shop 10", "shop 2"], ["shop 2", "shop 10"]), ([10.0, -1.0, -3.0, 2.0], ["-3", "-1", "2", "10"])],
)
def test_groups_are_in_natural_order_with_the_gaps_last(labels, ordered):
    values = pd.Series([None, *labels] * 5, name="x")
    assert _in_order(parts_of(values, values), values)[:-1] == ordered


def test_with_poor_overlap_each_rows_advice_agrees_with_its_flags_and_with_what_was_valued(by_hand):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(900, 3)).round(2), columns=["age", "spend", "noise"])
    called = rng.random(900) < 1 / (1 + np.exp(1.5 * (table.age + table.spend + 1)))
    stayed = np.where(rng.random(900) < np.where(called, 0.9, 0.3), "yes", "no")
    table = table.assign(offer=np.where(called, "call", "none"), stayed=stayed)
    modelled(by_hand, table, target="stayed", policy={"action": "offer"}).given(4, folder="policy", replace=QUICK)
    names = by_hand.run(5, folder="policy", replace=UNPLOTTED)
    found, written = names["evaluation"], names["study"].read("effects")
    assert "Elsewhere, choose what such rows usually get." in repr(found)
    assert ((written.prediction == "call") == (written.overlap_call == 1)).all() and 0 < written.overlap_call.mean() < 1
    advised = written.prediction.set_axis(found.scores().index.sort_values())
    assert "cannot value" not in repr(found.value_of(lambda rows: advised.loc[rows.index]))


def test_an_edit_that_comes_too_late_for_the_policies_is_refused(one_step):
    modeling(one_step, replace={"save": ""})
    one_step.cell("outcome = outcome.choose('linear')")
    with pytest.raises(InputError, match="`outcome` was changed after the cell that calls cross_fit"):
        one_step.cell("policies.save(candidates)")
    one_step.cell("candidates.clear()")
    with pytest.raises(InputError, match="`candidates` was changed after"):
        one_step.cell("policies.save(candidates)")


def test_episodes_give_up_a_little_now_for_more_later_and_new_rows_need_only_the_state(machines):
    machines.given(4, folder="policy", replace=QUICK)
    found, exact = evaluation(machines), PROBLEMS["machine"]
    answers = machines.model().answer(exact.states)
    assert answers.prediction.tolist() == ["run", "service", "service", "service", "service"]
    assert answers.effect_service.tolist() == pytest.approx(np.diff(exact.q()).ravel(), abs=0.25)
    assert found.to_frame().low["rule"] < exact.value(exact.q().argmax(axis=1), 15) < found.to_frame().high["rule"]
    assert "On the first 15 steps of 12 sealed episodes, that policy would change the discounted" in repr(found)
    assert "and then following today's practice" in repr(found.effects())
    assert "(fitted Q evaluation)" in found._repr_html_()
    assert not any("step" in line["where"] for line in found.segments().to_list())


def test_the_discount_in_the_notebook_reaches_the_policy_and_the_sealed_rows_do_not(machines):
    myopic = {"episodes": f"{TREE}log = sb.look_ahead(study, log, q_models, discount=0)"}
    study = modeling(machines, replace=myopic)["study"]
    effects = study.read("policies")["q"].predict(states := PROBLEMS["machine"].states)[:, 1]
    assert effects == pytest.approx(-2, abs=0.5) and study.read("recipes")["plan"]["discount"] == 0

    study.write("test", study.read("test").assign(earned=0.0, wear=1.0))
    assert (modeling(machines, replace=myopic)["study"].read("policies")["q"].predict(states)[:, 1] == effects).all()
    machines.cell("q_models.clear()")
    with pytest.raises(InputError, match="`q_models` was changed after"):
        machines.cell("policies.save(candidates)")


def test_a_sequential_study_without_its_cell_is_refused(machines):
    with pytest.raises(InputError, match="were not linked into episodes"):
        modeling(machines, replace={"episodes": ""})
