import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

from simulated import features, labels, noise
from stagebook.display.aliases import Aliases, use_aliases
from stagebook.scoring.intervals import Score
from stagebook.scoring.outcome import Outcome, predict_outcome
from stagebook.supervised.evaluation.dependence import _telling_levels, partial_dependence
from stagebook.supervised.evaluation.importance import Importance, permutation_importance
from stagebook.supervised.evaluation.inference import regression_design
from stagebook.supervised.evaluation.segments import scores_by, weakest_segments
from stagebook.table import kinds_of

X = features(1000)
Y = labels(2 * X.x0 - X.x1 + noise(1000))
LINE = LinearRegression().fit(X, Y)
KINDS = dict.fromkeys(X, "number")


def test_shuffling_a_column_adds_twice_its_share_of_the_variance():
    found = permutation_importance(LINE, X, predict_outcome(LINE, X, Y))
    assert found.clear == ["x0", "x1"]
    assert [rise.value for rise in found.rises.values()] == pytest.approx([9**0.5 - 1, 3**0.5 - 1, 0], abs=0.12)


def test_the_time_column_is_not_called_unimportant_by_rows_that_all_come_later():
    rises = {"price": Score(9, 7, 11), "day": Score(0, -1, 1), "colour": Score(0, -1, 1)}
    found = Importance(rises, "rmse", [], time="day")
    assert "For 1 other column, the effect is tiny" in found.sentence()
    assert all("“day” among them cannot show a trend" in said for said in (found.sentence(), found.drivers({}).note))


def test_a_column_is_named_only_beyond_the_chance_of_so_many_and_only_for_a_model_that_has_learned():
    rises = {"a": Score(9, 7, 11), "b": Score(3, 0.2, 6), "c": Score(2, 1.5, 2.5), "d": Score(0, -1, 1)}
    assert Importance(rises, "rmse", []).clear == ["a", "b", "c"]
    among_many = Importance(rises, "rmse", [], tried=30)
    assert among_many.sentence() == (
        "The model relies most on “a”. It clearly relies on “c” too. It may rely on “b” as much as on “c”, but the "
        "test cannot tell that from chance. For 1 other column, the effect is tiny or could be chance."
    )
    lines = among_many.drivers({"a": "up", "b": "up"}).lines
    assert [(line.name, line.remark) for line in lines] == [("a", "up"), ("b", "could be chance"), ("c", "")]
    assert not Importance(rises, "rmse", [], useful=False).drivers({}).lines


def test_the_columns_in_the_sentence_add_up_to_all():
    rises = {name: Score(9 - at, 8 - at, 10 - at) for at, name in enumerate("abcde")} | {"f": Score(0, -1, 1)}
    assert (
        Importance(rises, "rmse", [])
        .sentence()
        .startswith(
            "The model relies most on “a”, “b” and “c”. It clearly relies on “d” and “e” too. For 1 other column,"
        )
    )


def test_the_columns_that_matter_are_found_among_hundreds():
    wide = features(200, 400)
    y = labels(wide.x7 + wide.x333)
    model = LinearRegression().fit(features(500, 400, 5), features(500, 400, 5).eval("x7 + x333"))
    assert set(list(permutation_importance(model, wide, predict_outcome(model, wide, y)).rises)[:2]) == {"x7", "x333"}


def test_partial_dependence_of_a_line_has_its_slope():
    found = partial_dependence(LINE, X, predict_outcome(LINE, X, Y), ["x0", "x1"], KINDS)
    curve = found.curves["x1"].prediction
    assert np.diff(curve) / np.diff(curve.index) == pytest.approx(LINE.coef_[1])
    assert found.directions == {"x0": "higher → higher", "x1": "higher → lower"}


@pytest.mark.parametrize("planted", [True, False])
def test_a_weak_segment_is_found_only_where_there_is_one(planted):
    rows = X.assign(shop=np.tile(["north", "south", "east", "west"], 250))
    outcome = Outcome(labels(noise(1000) * np.where(planted & (rows.shop == "east"), 3, 1)), np.zeros(1000))
    halves = np.arange(700), np.arange(700, 1000)
    found = weakest_segments(outcome.take(halves[0]), rows[:700], outcome.take(halves[1]), rows[700:], kinds_of(rows))
    assert list(found.lines) == [("shop", "east")] * planted


def test_scores_are_broken_down_without_naming_rare_or_private_values():
    shop = pd.DataFrame({"shop": ["a"] * 10 + ["b"] * 10 + ["secret"]})
    outcome = Outcome(labels([1.0] * 10 + [3.0] * 11), np.zeros(21))
    found = scores_by(outcome, shop)
    assert {part: scores["mae"].value for (_, part), (_, scores) in found.lines.items()} == {"a": 1, "b": 3}
    use_aliases(Aliases({"shop": "id"}, {"shop": {"a": "shop 2", "b": "shop 1"}}))
    assert list(scores_by(outcome, shop).lines) == [("shop", "shop 1"), ("shop", "shop 2")]


def infer(frame, y, positive=None):
    """As the evaluation notebook does it."""
    kinds = kinds_of(frame, dict.fromkeys(frame.select_dtypes("number"), "number"))
    design, fit = regression_design(frame, y, kinds, positive), None
    if design.kind == "linear":
        fit = sm.WLS(design.y, design.X, weights=design.weights).fit(**design.errors)
    elif design.kind == "logistic":
        logistic = sm.GLM(design.y, design.X, sm.families.Binomial(), var_weights=design.weights)
        fit = logistic.fit(maxiter=30, **design.errors)
    return design.table(fit)


def test_least_squares_gives_nists_certified_values_for_longley():
    longley = sm.datasets.longley.load_pandas()
    terms = infer(longley.exog, labels(longley.endog)).to_dict()
    assert (terms["intercept"]["value"], terms["intercept"]["std_error"]) == pytest.approx((-3482258.63, 890420.38))
    assert (terms["YEAR"]["value"], terms["YEAR"]["std_error"]) == pytest.approx((1829.15146, 455.478499))


def test_logistic_regression_gives_greenes_values_with_the_first_level_as_reference():
    """Greene, Econometric Analysis, on Spector and Mazzeo's grades."""
    spector = sm.datasets.spector.load_pandas()
    rows = spector.exog.assign(PSI=spector.exog.PSI.map({0: "no", 1: "yes"}), twice=spector.exog.GPA * 2)
    terms = infer(rows, labels(spector.endog.map({0: "same", 1: "better"})), "better").to_frame()
    assert terms.value.to_dict() == pytest.approx(
        {"intercept": -13.021, "GPA": 2.826, "TUCE": 0.095, "PSI=yes": 2.379}, abs=1e-3
    )
    assert terms.std_error["PSI=yes"] == pytest.approx(1.065, abs=1e-3)


def test_repeating_a_groups_rows_does_not_shrink_the_standard_errors():
    rows = np.repeat(np.arange(200), 5)
    once, repeated = infer(X[:200], Y[:200]), infer(X.iloc[rows], Y.iloc[rows])
    assert repeated.to_frame().std_error.to_numpy() == pytest.approx(once.to_frame().std_error, rel=0.2)


def test_what_cannot_be_estimated_says_why():
    assert "separate the two classes" in repr(infer(X, labels(np.where(X.x0 > 0, "a", "b")), "a"))
    assert "needs two classes" in repr(infer(X, labels(np.resize(list("abc"), 1000))))
    assert "31 terms on 40 rows" in repr(infer(features(40, 30), Y[:40]))
    shop = np.resize(["a", "b", "c"], 1000)
    partly = infer(X.assign(shop=shop), labels(np.where((noise(1000) > 0) & (shop != "c"), "yes", "no")), "yes")
    assert partly.to_frame().value.isna().to_dict() == dict.fromkeys(["intercept", *X, "shop=b"], False) | {
        "shop=c": True
    }


def test_the_levels_shown_of_a_category_include_the_highest_and_the_lowest():
    effects = pd.Series([0.0, *range(-30, -20), *[1.0] * 30, 4.0])
    shown = _telling_levels(effects.to_numpy()[:, None], pd.Series(10, effects.index))
    assert (effects[shown].min(), effects[shown].max()) == (-30, 4)
