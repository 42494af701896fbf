import numpy as np
import pandas as pd
import pytest

from stagebook.clean import Outliers
from stagebook.errors import InputError

ROWS = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, 12, 100, np.nan]})  # quartiles 3 and 7, so the fences are -3 and 13


@pytest.mark.parametrize(
    ("action", "becomes"), [("keep", 100), ("clip", 13), ("mean", 5), ("median", 4.5), ("gap", None)]
)
def test_each_action_changes_only_the_outlier(action, becomes):
    expected = ROWS.x.mask(ROWS.x == 100, becomes)
    np.testing.assert_array_equal(Outliers(action=action).fit_transform(ROWS).x, expected)


@pytest.mark.parametrize(
    ("rule", "limit", "share"), [("iqr", None, 0.00698), ("z_score", None, 0.0027), ("percentile", 0.05, 0.1)]
)
def test_each_rule_finds_its_known_share_of_a_normal_column(rule, limit, share):
    rows = pd.DataFrame({"x": np.random.default_rng(0).normal(5, 2, 200_000)})
    assert Outliers(rule, limit).find(rows).outliers["x"] / len(rows) == pytest.approx(share, rel=0.1)


def test_new_rows_are_held_to_the_training_limits():
    assert Outliers(action="clip").fit(ROWS).transform(pd.DataFrame({"x": [-50.0, 13, 50]})).x.tolist() == [-3, 13, 13]


@pytest.mark.parametrize("rule", ["iqr", "z_score", "percentile"])
@pytest.mark.filterwarnings("error")
def test_a_rare_flag_or_an_empty_column_has_no_outliers(rule):
    rows = pd.DataFrame({"flag": [0.0] * 199 + [1.0], "empty": np.nan})
    pd.testing.assert_frame_equal(Outliers(rule, action="mean").fit_transform(rows), rows)


def test_a_column_of_mostly_zeros_is_not_erased():
    rows = pd.DataFrame({"claims": [0.0] * 17 + [5, 80, 900]})
    pd.testing.assert_frame_equal(Outliers(action="clip").fit_transform(rows), rows)


def test_a_column_inherits_what_it_does_not_set_but_not_another_rules_limit(steps_for):
    rows = ROWS.assign(y=ROWS.x, z=ROWS.x)
    columns = {"y": {"outliers": "keep"}, "z": {"outliers": {"rule": "percentile"}}}
    steps = steps_for(rows, outliers={"limit": "3", "action": "clip"}, columns=columns)
    assert steps[1].fit_transform(rows).max().tolist() == pytest.approx([19, 100, ROWS.x.quantile(0.99)])


def test_a_mistyped_action_in_a_cell_is_refused():
    with pytest.raises(InputError, match='Did you mean "clip"'):
        Outliers(action="clipp").fit(ROWS)
