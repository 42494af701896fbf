"""What is said of effects, on logs whose two models are known exactly, so that nothing is fitted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from stagebook.display.words import model_name, number
from stagebook.findings import codes, files, tables
from stagebook.language import speaking
from stagebook.policy.actions import Actions
from stagebook.policy.advice import Advice
from stagebook.policy.average_effects import EffectTable
from stagebook.policy.balance import Balance
from stagebook.policy.coverage import Coverage
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.log import Log
from stagebook.policy.segments import GroupEffects, calibration_slope
from stagebook.policy.sensitivity import Sensitivity, measured_strengths, robustness_value
from stagebook.policy.terms import Terms
from stagebook.policy.values import FINER, SINGLE, TODAY, RowValuer, Values, overall_values
from stagebook.registry import tasks

ACTIONS = Actions("offer", ["none", "coupon"], [0, 0], "sales")


def situations(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["spend", "age"])
    return X.assign(city=pd.Series(rng.choice(["北京", "上海", "广州"], rows), dtype="str")), rng


def known(X, rng, chance, effect, believed=None):
    """`believed` is the propensity model's, where that is wrong."""
    got = rng.random(len(X)) < np.asarray(chance)
    expected = np.column_stack([2 * X.spend, 2 * X.spend + effect])
    y = pd.Series(expected[np.arange(len(X)), got * 1] + rng.normal(size=len(X)), name="sales")
    believed = np.broadcast_to(chance if believed is None else believed, len(X))
    return CrossFit(Log(ACTIONS, X, y, got * 1), expected, np.column_stack([1 - believed, believed]))


@pytest.mark.parametrize(("effect", "words"), [(1, "raises"), (-1, "lowers"), (0, "has no clear effect on")])
def test_the_sentence_follows_the_effect_and_gives_the_crude_difference(effect, words):
    X, rng = situations()
    crossed = known(X, rng, expit(X.spend), effect)
    table = EffectTable(crossed)
    line = table.to_frame().loc["coupon"]
    assert line.low < effect < line.high
    assert line.crude == pytest.approx(crossed.log.y.groupby(crossed.log.action).mean().diff()[1])
    assert table.sentence().startswith(f"“coupon” {words} “sales”")
    assert table.sentence().endswith(f"is +{number(line.crude)}.")


def test_among_many_useless_actions_one_is_seldom_called_clear():
    actions, claims = Actions("offer", list("abcdefgh"), [0] * 8, "sales"), 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        log = Log(actions, pd.DataFrame(index=range(320)), pd.Series(rng.normal(size=320)), np.arange(320) % 8)
        table = EffectTable(CrossFit(log, np.zeros((320, 8)), np.full((320, 8), 1 / 8)))
        claims += table.is_clear(table.leading)
    assert claims <= 4


def test_poor_overlap_says_which_rows_have_an_answer():
    X, rng = situations()
    is_eligible = X.city != "广州"
    crossed = known(X, rng, np.where(is_eligible, 0.5, 0.0001), np.where(is_eligible, 1, 50))
    (finding,) = Coverage(crossed, X).check.findings
    assert f"only {is_eligible.sum():,} of 4,000 rows" in finding.message
    assert finding.message.endswith(
        "100% of the rows where city is 上海 or 北京, and in 0% of those where city is 广州."
    )
    assert EffectTable(crossed).of(1).value == pytest.approx(1, abs=0.15)
    assert f"That is for the {is_eligible.sum():,} of 4,000 rows" in EffectTable(crossed).sentence()


def test_with_no_overlap_there_is_no_effect_and_a_small_random_holdout_has_overlap():
    X, rng = situations()
    crossed = known(X, rng, np.where(X.age > 0, 0.9999, 0.0001), 1)
    assert EffectTable(crossed).sentence().startswith("The log cannot show")
    assert Coverage(crossed, X).sentence().startswith("In none of the 4,000 rows")
    assert Balance(crossed, Terms.of(X)).check.skipped
    assert not Coverage(known(X, rng, 0.98, 1), X).check.findings


def test_true_propensities_balance_the_rows_and_wrong_ones_do_not():
    X, rng = situations()
    crossed = known(X, rng, expit(X.spend), 1)
    right, by_action = Balance(crossed, Terms.of(X)), X.spend.groupby(crossed.log.action)
    line = right.to_frame().loc["coupon", "spend"]
    assert line.before == pytest.approx(by_action.mean().diff()[1] / by_action.var(ddof=0).mean() ** 0.5, rel=1e-4)
    assert abs(line.after) < 0.1 and not right.check.findings
    assert Balance(known(X, rng, expit(X.spend), 1, believed=0.5), Terms.of(X)).check.columns == ["spend"]


def test_the_robustness_value_is_the_published_one():
    """Cinelli and Hazlett (2020), table 1: t = 4.18 on 783 degrees of freedom gives 13.9%."""
    assert robustness_value(4.18 / 783**0.5) == pytest.approx(0.139, abs=0.001)


def test_an_effect_that_a_hidden_cause_makes_takes_that_causes_strength_to_erase():
    X, rng = situations(20_000)
    hidden = np.sign(rng.normal(size=len(X)))
    got = rng.random(len(X)) < 0.5 + 0.2 * hidden
    log = Log(ACTIONS, X, pd.Series(0.5 * hidden + rng.normal(size=len(X))), got * 1)
    means = np.tile(log.y.groupby(got).mean().to_numpy(), (len(X), 1))
    crossed = CrossFit(log, means, np.full((len(X), 2), 0.5))
    needed = Sensitivity(crossed, Terms.of(X), EffectTable(crossed), True).to_dict()["coupon"]
    strength = measured_strengths(crossed, Terms.of(X.assign(hidden=hidden)), 1)["hidden"]
    assert needed["to_unclear"] < needed["to_zero"] == pytest.approx(strength, abs=0.015)
    t = sm.OLS(log.y, sm.add_constant(got * 1.0)).fit().tvalues.iloc[1]
    assert needed["to_zero"] == pytest.approx(robustness_value(t / len(X) ** 0.5), rel=0.01)


def test_the_slope_is_one_for_true_effects_and_zero_for_noise():
    X, rng = situations()
    crossed, rows = known(X, rng, expit(X.spend), X.age), np.arange(len(X))
    for predicted, truth in ((X.age, 1), (rng.normal(size=len(X)), 0), (2 * X.age, 0.5)):
        slope = calibration_slope(crossed, rows, np.column_stack([np.zeros(len(X)), predicted]))
        assert slope.low - 0.02 < truth < slope.high + 0.02 and slope.high - slope.low < 0.2


def test_a_group_gets_its_own_effect_unless_it_is_too_small():
    X, rng = situations()
    crossed = known(X, rng, 0.5, np.where(X.age > 0, 2, -1))
    groups = {"old": X.age > 0, "young": X.age <= 0, "oldest": X.age > 3}
    found = GroupEffects(crossed, {name: rows.to_numpy() for name, rows in groups.items()}, ("", ""), "").to_frame()
    assert found["value"].tolist() == pytest.approx([2, -1, np.nan], abs=0.15, nan_ok=True)


def advice_for(crossed, rule):
    """`rule` decides for rows, and the first fifth of them are sealed."""
    valuer, overall = RowValuer(crossed, np.arange(len(crossed.log) // 5)), overall_values(crossed)
    singles = [valuer.value(lambda X, action=action: np.full(len(X), action)) for action in (0, 1)]
    values = Values(ACTIONS, valuer.units, valuer.today(), singles, overall.single, {FINER: valuer.value(rule)})
    return Advice(values, values.chosen, None, "sealed rows", overall, [], 0.03)


def to_the_old(X):
    return (X.age > 0).to_numpy(int)


def test_targeting_is_advised_only_where_it_beats_the_best_single_action():
    X, rng = situations()
    varying = advice_for(known(X, rng, 0.5, np.where(X.age > 0, 2, -1)), to_the_old)
    assert (varying.chosen, varying.conclusion, varying.check.findings) == (FINER, "better", ())
    constant = advice_for(known(X, rng, 0.5, 1), to_the_old)
    assert constant.sentence().startswith("Choose “coupon” for every row. On the whole log")
    assert constant.deciding.lead(SINGLE, TODAY).value == pytest.approx(0.5, abs=0.06)
    assert [line[0][0] for line in constant.lines()][1:3] == ["coupon for all ✓", "none for all"]
    overruled = replace(constant, chosen=FINER)
    assert constant.check.findings and not overruled.check.findings and "in the notebook" in overruled.answer


def test_a_few_sealed_groups_test_no_targeting_and_give_no_value():
    X, rng = situations()
    crossed = known(X, rng, 0.5, np.where(X.age > 0, 2, -1))
    index = pd.MultiIndex.from_arrays([X.index, X.index // 200], names=["row", "unit"])
    advice = advice_for(replace(crossed, log=replace(crossed.log, y=crossed.log.y.set_axis(index))), to_the_old)
    assert advice.chosen == SINGLE and advice.tabled is advice.overall
    assert "only 4 independent groups" in advice.check.findings[0].message


def test_no_task_gives_a_findings_code_a_second_meaning():
    for declared in (tables.CODES, files.CODES, *(task.findings for task in tasks().values())):
        assert all(codes()[name] == code for name, code in declared.items())


def test_a_gain_that_is_only_saved_cost_is_called_so():
    X, rng = situations()
    for effect, only_saves in ((0, True), (-1, False)):
        crossed = known(X, rng, 0.5, effect)
        crossed = replace(crossed, log=replace(crossed.log, actions=replace(ACTIONS, costs=[0, 1])))
        values = overall_values(crossed)
        advice = Advice(values, SINGLE, None, "sealed rows", values, [], 0.03)
        assert advice.verdict == "Choose “none” for every row."
        assert ("comes from lower costs" in advice.answer) == only_saves


def test_with_poor_overlap_the_crude_difference_is_also_given_for_the_effects_rows():
    X, rng = situations()
    crossed = known(X, rng, np.where(X.spend > 0, 0.5, 0.0001), 1)
    theirs = crossed.log.y[X.spend > 0].groupby(crossed.log.action[X.spend > 0]).mean().diff()[1]
    assert f"is +{number(theirs)} in those rows" in EffectTable(crossed).sentence()
    shown = EffectTable(crossed).to_dict()["coupon"]
    assert shown["crude"]["value"] == pytest.approx(theirs)
    assert (shown["rows"], shown["got"]) == ((X.spend > 0).sum(), crossed.log.action[X.spend > 0].sum())


def test_the_picture_leads_with_the_advice_and_says_what_the_table_does():
    X, rng = situations()
    advice = advice_for(known(X, rng, 0.5, 1), to_the_old)
    change = ACTIONS.with_interval(advice.tabled.difference(SINGLE, TODAY))
    assert f"on the sealed rows: coupon for all ✓: {change}, Row by row" in advice.picture()["html"]


def test_a_cell_with_no_figure_says_so_and_why():
    X, rng = situations()
    shown = GroupEffects(known(X, rng, 0.5, 1), {"oldest": (X.age > 3).to_numpy()}, ("", ""), "")._repr_html_()
    assert ">cannot tell<" in shown and "too few comparable rows" in shown and "–" not in shown


def test_chinese_changes_the_words_and_no_figure():
    X, rng = situations()
    table = EffectTable(known(X, rng, 0.5, 1))
    facts, size = table.to_dict(), number(table.of(1).value)
    with speaking("zh"):
        assert table.sentence().startswith(f"与“none”相比，“coupon”使“sales”提高 {size}（95% 置信区间")
        assert table.to_dict() == facts
        assert model_name("mine, per action") == "mine（按行动分别建模）"


@pytest.mark.parametrize(("costs", "extra"), [([0, 0], ""), ([0, 5], "costs 5 more"), ([2, 0], "costs 2 less")])
def test_an_effect_is_said_to_be_before_costs_where_there_are_any(costs, extra):
    crossed = known(*situations(400), 0.5, 1)
    said = EffectTable(replace(crossed, log=replace(crossed.log, actions=replace(ACTIONS, costs=costs)))).sentences(1)
    assert said[0].startswith("Before costs, “coupon” raises" if extra else "“coupon” raises") and extra in said[-1]
