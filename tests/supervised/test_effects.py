"""The table of effects with few groups, with time, with an uneven spread and with levels of one class."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from simulated import features, labels, noise
from stagebook.supervised.evaluation.inference import regression_design
from stagebook.supervised.evaluation.standard_errors import Clusters, sound_errors

pytestmark = pytest.mark.filterwarnings("ignore:cov_type not fully supported", "ignore:overflow encountered")


def infer(columns, y, positive=None, **options):
    frame = pd.DataFrame(columns)
    kinds = {name: "number" if values.dtype.kind == "f" else "category" for name, values in frame.items()}
    design = regression_design(frame, y, kinds, positive, **options)
    if positive:
        return design.table(sm.GLM(design.y, design.X, sm.families.Binomial()).fit(maxiter=30, **design.errors))
    return design.table(sm.WLS(design.y, design.X, weights=design.weights).fit(**design.errors))


def test_a_column_that_belongs_to_six_groups_gets_the_t_test_of_their_means():
    units = np.repeat(np.arange(6), 30)
    y = labels(3 * noise(6)[units] + noise(180), unit=units)
    means = np.bincount(units, y) / 30
    found = infer({"treated": (units < 3) * 1.0}, y).to_frame().loc["treated"]
    classical = stats.ttest_ind(means[:3], means[3:])
    assert (found.p_value, found.low, found.high) == pytest.approx((classical.pvalue, *classical.confidence_interval()))


def test_a_column_that_belongs_to_three_periods_rests_on_three_and_any_other_on_the_rows():
    month = np.arange(900) % 3
    y = labels(np.array([0, 2, 1])[month] + noise(900) + noise(900, 2), time=month * 1.0)
    found = infer({"rate": month * 1.0, "x": noise(900, 2)}, y).to_frame()
    assert found.p_value["rate"] == pytest.approx(stats.linregress([0, 1, 2], [0, 2, 1]).pvalue, abs=0.1)
    assert found.p_value["x"] < 1e-20


def test_a_trend_in_a_random_walk_and_a_level_of_one_group_get_no_p_value():
    day = np.arange(400.0)
    walk = infer({"day": day, "x": noise(400, 2)}, labels(noise(400).cumsum(), time=day))
    alone = infer({"first": (day < 40) * 1.0, "x": noise(400, 2)}, labels(noise(400), unit=day // 40))
    for found, name in ((walk, "day"), (alone, "first")):
        assert found.to_frame().p_value.iloc[1:].isna().to_dict() == {name: True, "x": False}
        assert "of 1 term tested" in found.headline and f"can be given for “{name}”" in " ".join(found.diagnostics)


def test_an_uneven_spread_gets_welchs_standard_error():
    wild = np.arange(300) < 30
    y = noise(300) * np.where(wild, 6, 1)
    found = infer({"wild": wild * 1.0}, labels(y)).to_frame().loc["wild"]
    assert found.value / found.std_error == pytest.approx(stats.ttest_ind(y[wild], y[~wild], equal_var=False).statistic)


def test_a_rare_level_that_happens_to_be_all_zero_has_no_clear_effect():
    cost = np.where(np.arange(400) % 13 == 12, 1000.0, 0.0)
    assert infer({"rare": (np.arange(400) < 12) * 1.0}, labels(cost)).to_frame().p_value["rare"] > 0.2


def test_with_five_groups_a_logistic_effect_of_nothing_is_seldom_clear():
    units, clear = np.repeat(np.arange(5), 40), []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        column, level = rng.normal(size=(2, 5))[:, units]
        y = labels((level + rng.normal(size=200) > 0) * 1.0, unit=units)
        fit = sm.GLM(y.to_numpy(), sm.add_constant(column), sm.families.Binomial()).fit()
        clear.append(abs(fit.params[1]) > sound_errors(fit, np.eye(2), Clusters.of(y)).reach[1])
    assert np.mean(clear) <= 0.1


def test_the_count_of_clear_effects_allows_for_how_many_were_tested():
    X = features(500, 60)
    found = infer(X, labels(X.x0 + noise(500)))
    assert (found.to_frame().p_value < 0.05).sum() > 1 and "clear for 1 of 60 terms tested" in found.headline


@pytest.mark.parametrize(("rule", "reference"), [("commonest", "TX"), ("first", "CA")])
def test_only_the_level_that_holds_one_class_is_said_to(rule, reference):
    state = np.repeat(["AK", "CA", "TX"], [20, 100, 200])
    y = labels(np.where((np.arange(320) % 10 == 0) & (state != "AK"), "bad", "good"))
    found = infer({"state": state}, y, "bad", reference=rule)
    assert list(found.to_frame().index[found.to_frame().value.isna()]) == ["state=AK"]
    assert f"state={reference}" not in found.to_frame().index
    assert "No finite effect exists for “state=AK”, whose rows all fall in one class." in found.diagnostics


def test_a_number_far_from_zero_does_not_make_the_intercept_infinite():
    x, level = noise(300, 2), np.resize(list("abc"), 300)
    classes = np.where((x + noise(300) > 0) | (level == "c"), "bad", "good")
    twin = np.where(level == "c", 1 + np.arange(300) % 4, 0.0)
    found = infer({"latitude": 42 + x / 1000, "twin": twin}, labels(classes), "bad").to_frame()
    assert list(found.index[found.value.isna()]) == ["twin"]


def test_one_chance_duplicate_leaves_the_classical_errors():
    x = noise(36, 2)
    classes = np.where(x + noise(36) > 0, "a", "b")
    found = infer({"x": x}, labels(classes, unit=np.minimum(np.arange(36), 34)), "a").to_frame()
    assert found.p_value["x"] == pytest.approx(sm.Logit(classes == "a", sm.add_constant(x)).fit(disp=0).pvalues[1])


@pytest.mark.parametrize(("flipped", "kind"), [(0, None), (1, "logistic")])
def test_classes_that_a_line_separates_are_not_handed_to_statsmodels(flipped, kind):
    X = features(3000, 2)
    y = labels(np.where((X.x0 + X.x1 > 0) ^ (np.arange(3000) < flipped), "a", "b"))
    assert regression_design(X, y, dict.fromkeys(X, "number"), "a").kind == kind
