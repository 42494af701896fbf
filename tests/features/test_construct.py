import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.features import Bins
from stagebook.features.construct_settings import construction
from stagebook.params.features import Features

ROWS = pd.DataFrame({"Debt": [1.0, 6, 9, 4] * 5, "income": [2.0, 3, 0, 1] * 5, "plan": list("aabb") * 5})


def built(rows=ROWS, **settings):
    step = construction(Features.model_validate(settings), rows, {}).fit(rows)
    made = step.transform(rows)
    assert made.columns.tolist() == step.get_feature_names_out().tolist()
    return made


def test_nothing_is_constructed_by_default():
    assert construction(Features(), ROWS, {}) is None


def test_an_undefined_result_gets_the_median_and_a_mark():
    made = built(formulas={"burden": "debt / income", "high": "burden > 1"})[:4]
    assert made["burden"].tolist() == [0.5, 2, 2, 4]
    assert made["burden is undefined"].tolist() == [0, 0, 1, 0]
    assert made["high"].tolist() == [0, 1, 0, 1]


def test_a_formula_can_replace_a_column():
    assert built(formulas={"debt": "debt * 2"})["Debt"][:2].tolist() == [2, 12]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os')", "not a function"),
        ("dept / income", 'Did you mean "Debt"'),
        ("plan", "gives no number"),
        ("debt / 0", "undefined in every"),
        ("debt is missing", "has filled the gaps"),
    ],
)
def test_a_formula_that_cannot_work_is_refused(formula, message):
    with pytest.raises(InputError, match=message):
        built(formulas={"new": formula})


@pytest.mark.parametrize("edges", [[18, 65], [0, 18, 65, 120]])
def test_a_value_on_an_edge_begins_its_bin(edges):
    ages = pd.DataFrame({"age": [-1.0, 17.9, 18, 65, 200]})
    made = built(ages, columns={"Age": {"bin": {"edges": edges, "labels": ["child", "adult", "senior"]}}})
    assert made["age"].tolist() == ["child", "child", "adult", "senior", "senior"]


@pytest.mark.parametrize(
    ("method", "sizes"), [("equal_frequency", [25, 25, 25, 26]), ("equal_width", [50, 21, 16, 14])]
)
def test_learned_bins_have_equal_rows_or_equal_widths(method, sizes):
    made = built(pd.DataFrame({"x": np.arange(101.0) ** 2}), bin={"method": method, "bins": 4, "ordered": True})
    assert made["x"].value_counts().sort_index().tolist() == sizes


def test_a_pile_of_zeros_is_parted_from_the_rest():
    made = Bins({"x": {}}).fit_transform(pd.DataFrame({"x": [0.0] * 18 + [3, 7]}))
    assert made["x"].value_counts().to_dict() == {"under 3": 18, "3 or more": 2}


def test_binarizing_gives_one_above_the_threshold_and_spares_a_column_with_its_own_scale():
    made = built(binarize=4, columns={"income": {"scale": "log"}})[:4]
    assert (made["Debt"].tolist(), made["income"].tolist()) == ([0, 1, 1, 0], [2, 3, 0, 1])


def test_interactions_are_products_slopes_and_combinations():
    made = built(ROWS.assign(town="x"), interactions=["debt * income", "plan × debt", "plan*town", "all"])[:4]
    assert made.iloc[:, 4:].to_dict("list") == {
        "Debt × income": [2, 18, 0, 4],
        "Debt × plan=a": [1, 6, 0, 0],
        "Debt × plan=b": [0, 0, 9, 4],
        "plan × town": ["a & x", "a & x", "b & x", "b & x"],
    }


def test_too_many_pairs_are_refused():
    with pytest.raises(InputError, match="4,950 pairs"):
        built(pd.DataFrame(np.arange(300.0).reshape(3, 100)).add_prefix("x"), interactions="all")
