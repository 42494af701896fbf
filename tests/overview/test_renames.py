import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association

from stagebook.explore import relate_pairs
from stagebook.overview.renames import find_renames


def test_renamed_labels_are_a_fault_and_make_no_relation(explored):
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([pd.date_range("2024", periods=150), ["Wien", "Graz", "Linz"]])
    rows = rows.to_frame(index=False, name=["day", "shop"]).assign(sky=rng.choice(["晴", "雨"], 450))
    rows["sales"] = rng.normal(100, 5, 450) + 30 * (rows.shop == "Graz")
    late = rows.day >= "2024-04-01"
    rows.loc[late, ["shop", "sky"]] = rows.loc[late, ["shop", "sky"]].replace(
        {"Wien": "Vienna", "晴": "Sun", "雨": "Rain"}
    )
    found = explored(rows)
    finding = found.faults()["label_spellings"].findings[0]
    assert finding.columns == ("shop", "sky")
    assert "from 2024-04-01 on: it has “Wien” only until then, and “Vienna” only since." in finding.message
    assert [set(one.columns) for one in found.highlights().strongest] == [{"shop", "sales"}]


@pytest.mark.parametrize("kind", ["steady", "quarters", "turnover", "closed"])
def test_labels_that_come_and_go_normally_are_not_renamed(kind):
    days, slots = np.divmod(np.arange(3000), 10)
    labels = {
        "steady": np.random.default_rng(0).zipf(1.5, 3000),
        "quarters": days // 90,
        "turnover": 100 * slots + (days + 7 * slots) // 70,
        "closed": np.where(days > 100, slots % 9, slots),
    }
    assert not find_renames(pd.Series(labels[kind]).astype(str), pd.Series(days))


def test_a_relation_among_many_labels_has_its_whole_strength(explored):
    rng = np.random.default_rng(0)
    item = rng.integers(0, 300, 1500)
    shelf = np.where(rng.random(1500) < 0.03, rng.integers(0, 4, 1500), item % 4)
    rows = pd.DataFrame({"item": item, "shelf": shelf}).astype(str).radd("k").assign(size=item + rng.normal(0, 9, 1500))
    tests = relate_pairs(rows, {"item": "category"}).to_frame().set_index(["first", "second"]).strength
    plain = association(pd.crosstab(item, shelf).to_numpy())
    assert tests["item", "shelf"] == pytest.approx(np.sqrt(plain**2 - (len(set(item)) - 1) / 1499), abs=0.005)
    assert tests["item", "size"] > 0.98
