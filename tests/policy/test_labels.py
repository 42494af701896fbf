import numpy as np
import pandas as pd
import pytest

from stagebook.policy.actions import Actions
from stagebook.policy.direction import lower_is_better
from stagebook.policy.labels import baseline_label, blank_label, find_label, idle_label, spell_actions


@pytest.mark.parametrize(
    ("values", "spelled"),
    [
        (["Coupon", " coupon", "coupon", "none"], ["coupon", "coupon", "coupon", "none"]),
        ([1.0, 0.0, 0.5], ["1", "0", "0.5"]),
        (["yes", "yes", "Y", "1", "否"], ["yes", "yes", "yes", "yes", "否"]),
        (["Y", "T", "1"], ["Y", "T", "1"]),
    ],
)
def test_an_action_has_one_spelling(values, spelled):
    assert spell_actions(pd.Series(values)).tolist() == spelled


@pytest.mark.parametrize(
    ("typed", "labels", "found"),
    [
        *((typed, ["0", "1"], "1") for typed in ("1", "1.0", "true", "Yes", "是")),
        ("1", ["False", "True"], "True"),
        ("10%", ["0", "0.1"], "0.1"),
        ("COUPON ", ["coupon", "none"], "coupon"),
        ("T", ["T", "1", "C"], "T"),
        ("copon", ["coupon"], None),
    ],
)
def test_a_setting_finds_its_action_in_any_spelling(typed, labels, found):
    assert find_label(typed, labels) == found


@pytest.mark.parametrize(
    ("labels", "idle"),
    [
        (["Mens E-Mail", "No E-Mail"], "No E-Mail"),
        (["no_fee", "Control group"], "Control group"),
        (["无门槛券", "不发券"], "不发券"),
        (["优惠券", "无"], "无"),
        (["5", "0"], "0"),
        (["north", "notify"], None),
    ],
)
def test_a_label_may_say_that_nothing_was_done(labels, idle):
    assert idle_label(labels) == idle


@pytest.mark.parametrize(
    ("labels", "gaps", "baseline", "label"),
    [
        (["coupon"], 1, None, "none"),
        (["1"], 1, None, "0"),
        (["mail", "call"], 30, None, "none"),
        (["mail", "call"], 1, "NA", "NA"),
        (["a", "b"], 1, None, None),
        (["drug", "placebo"], 30, None, None),
    ],
)
def test_gaps_are_an_action_only_where_they_plainly_mean_none(labels, gaps, baseline, label):
    assert blank_label(pd.Series(labels * 20 + [None] * gaps, dtype="str"), baseline) == label


def test_new_rows_are_read_as_the_log_was():
    actions = Actions("offer", ["none", "1"], [0, 0], "y", blank="none")
    assert actions.positions(pd.Series(["Yes", None, "sms", "NONE"])).tolist() == [1, 0, -1, 0]
    assert Actions("offer", ["0", "1"], [0, 0], "y").positions(pd.Series([1.0, np.nan])).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("target", "classes", "is_lower"),
    [
        *((name, [], True) for name in ("arr_delay", "TotalCost", "days late", "物流成本")),
        *(
            (name, [], False)
            for name in ("sales", "cost_saved", "days_to_default", "weight_loss", "costume", "节省成本")
        ),
        *((name, ["1", "0"], True) for name in ("churned", "no_show", "是否流失", "30-day readmission")),
        *((name, ["yes", "no"], False) for name in ("bought", "not_churned", "是否未违约")),
        ("churn", ["no", "yes"], False),
        ("bought", ["no", "yes"], True),
        ("status", ["bad", "good"], True),
        ("status", ["未流失", "流失"], False),
    ],
)
def test_lower_is_better_where_the_name_or_the_first_class_says_harm(target, classes, is_lower):
    assert lower_is_better(target, classes, next(iter(classes), None), is_expression=False) == is_lower


def test_a_sign_in_a_made_target_can_turn_a_harm():
    made = {"delay > 15": True, "delay <= 15": False, "churn == 0": False, "status == 'churned'": True}
    assert {text: lower_is_better(text, ["true", "false"], "true", is_expression=True) for text in made} == made
    assert not lower_is_better("sales - cost", [], None, is_expression=True)


@pytest.mark.parametrize(
    "labels",
    [["new", "old"], ["after", "Before"], ["b", "price_current"], ["新版", "旧版"], ["折扣", "原价"], ["old", "none"]],
)
def test_what_there_was_before_is_the_baseline_unless_a_label_says_nothing(labels):
    assert baseline_label(labels) == labels[1] and baseline_label(["silver", "gold"]) == "silver"
