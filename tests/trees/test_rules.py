import io

import numpy as np
import pandas as pd
import pytest
import skops.io

from stagebook.errors import InputError
from stagebook.language import speaking
from stagebook.trees import MultiwayTree, PrunedTreeClassifier, PrunedTreeRegressor, describe_tree
from stagebook.trees.rules import leaf_conditions


def test_rules_are_in_the_columns_own_units(loans):
    rules = describe_tree(PrunedTreeClassifier().fit(*loans[:2])).to_frame()
    (rule,) = rules.loc[rules["then"] == "failed", "if"]
    assert set(rule.split(" and ")) == {"income ≤ 40500", "(city is Oslo or 北京)"}
    assert rules["rows"].sum() == 1500


def test_dates_and_words_are_asked_about_as_such():
    rng = np.random.default_rng(0)
    days, broken = pd.date_range("2024-01-01", periods=300), rng.random(300) < 0.5
    filler = ["the", "parcel", "came", "today", "and", "it", "was", "as", "we", "had", "been", "told"]
    notes = [" ".join([*rng.choice(filler, 8), "broken" if is_broken else ""]) for is_broken in broken]
    X = pd.DataFrame({"sent": days, "note": notes})
    rules = describe_tree(PrunedTreeRegressor().fit(X, 5.0 * (days > "2024-06-01") + broken)).to_frame()
    assert rules.set_index("if").loc["sent > 2024-06-01 and note has “broken”", "then"] == 6


def test_a_level_with_under_five_rows_is_not_named(weather):
    shown = describe_tree(MultiwayTree().fit(*weather))
    assert "outlook is one rare level" in shown.to_frame()["if"].tolist()
    assert not any("overcast" in text.get_text() for text in shown.plot().texts)


def test_a_large_tree_is_cut_short_and_its_labels_stay_text(loans):
    X, y, _ = loans
    page = describe_tree(MultiwayTree("gain").fit(X.rename(columns={"city": "<b>city"}), y))._repr_html_()
    assert "more lines" in page
    assert "<b>" not in page


@pytest.mark.parametrize("tree", [MultiwayTree(), PrunedTreeClassifier(), PrunedTreeRegressor()])
def test_a_saved_tree_answers_odd_rows_as_before(loans, tree):
    X, y, risky = loans
    tree.fit(X, risky * 1.0 if isinstance(tree, PrunedTreeRegressor) else y)
    saved = skops.io.dumps(tree)
    loaded = skops.io.load(io.BytesIO(saved), trusted=skops.io.get_untrusted_types(data=saved))
    odd = X.head(3).assign(city=["new", None, "Oslo"], income=[np.nan, 1e300, 0], signed=pd.NaT)
    assert loaded.predict(odd).tolist() == tree.predict(odd).tolist()
    assert "<img" in describe_tree(loaded)._repr_html_()


def test_a_tree_with_no_split_says_so():
    tree = MultiwayTree().fit(np.zeros((10, 1)), ["a", "b"] * 5)
    assert "asks nothing" in describe_tree(tree)._repr_html_()


def test_an_unfitted_tree_is_refused():
    with pytest.raises(InputError, match="needs a fitted tree"):
        describe_tree(MultiwayTree())


@pytest.mark.parametrize(("like", "conditions"), [(0, {"app = 1", "app ≠ 1"}), (1, {"app = 0", "app ≠ 0"})])
def test_a_flag_whose_gaps_a_mean_has_filled_is_not_cut(like, conditions):
    X = pd.DataFrame({"app": [0, 1, 0.4] * 20})
    tree = PrunedTreeRegressor(ccp_alpha=0.01).fit(X, X["app"].replace(0.4, like))
    assert set(leaf_conditions(tree).values()) == conditions


def test_ranges_rise_and_their_cuts_are_told_apart():
    X = pd.DataFrame({"latitude": np.repeat([42.00011, 42.00021, 42.00031], 20)})
    tree = MultiwayTree("gain").fit(X, np.repeat(["a", "b", "c"], 20))
    assert list(leaf_conditions(tree).values()) == [
        "latitude ≤ 42.0002",
        "42.0002 < latitude ≤ 42.0003",
        "latitude > 42.0003",
    ]


def test_a_rule_reads_as_chinese_with_its_levels_in_natural_order():
    X = pd.DataFrame({"门店": ["10号店", "2号店", "3号店"] * 40, "年龄": np.repeat([30, 50], 60)})
    tree = PrunedTreeRegressor(ccp_alpha=0.001).fit(X, 1.0 * ((X["门店"] != "3号店") & (X["年龄"] > 40)))
    with speaking("zh"):
        assert "年龄 > 40 且（门店为“2号店”或“10号店”）" in leaf_conditions(tree).values()


def test_a_range_with_one_whole_number_is_that_number():
    X = pd.DataFrame({"wear": [0, 1, 2] * 20})
    tree = PrunedTreeRegressor(ccp_alpha=0.01).fit(X, X["wear"])
    assert list(leaf_conditions(tree).values()) == ["wear ≤ 0", "wear = 1", "wear > 1"]
