import numpy as np
import pytest

from stagebook.explore.columns import Column
from stagebook.explore.contrasts import contrast

STEP = Column("step", "number", np.repeat([1.0, 2, 3], 20))
GROUP = Column("group", "category", STEP.values - 1, ("a", "b", "c"))
AMOUNT = Column("amount", "number", STEP.values * 100 + np.tile(np.arange(-2, 3), 12))
LOST = Column("lost", "category", (np.tile(np.arange(20), 3) < STEP.values * 5) * 1.0, ("no", "yes"))


def test_a_trend_joins_the_medians():
    ax = contrast(STEP, AMOUNT, "", "")
    assert ax.lines[0].get_xydata().tolist() == [[1, 100], [2, 200], [3, 300]]
    assert "from 100 where “step” is lowest to 300" in ax.figure.get_label()


def test_two_classes_show_the_share_of_the_second():
    assert contrast(STEP, LOST, "", "").lines[1].get_ydata() == pytest.approx([0.25, 0.5, 0.75])
    ax = contrast(GROUP, LOST, "", "")
    bars = {label.get_text(): bar.get_width() for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)}
    assert bars == {"a": 0.25, "b": 0.5, "c": 0.75}


def test_boxes_span_each_groups_quartiles():
    ax = contrast(GROUP, AMOUNT, "", "")
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(299, 2), (199, 2), (99, 2)]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c", "b", "a"]


def test_stacked_shares_fill_each_bar():
    widths = np.array([bar.get_width() for bar in contrast(LOST, GROUP, "", "").patches]).reshape(3, 2)
    assert widths == pytest.approx(np.array([[3, 1], [2, 2], [1, 3]]) / 6)


def test_the_labels_that_make_the_relation_are_shown_however_rare():
    shop = Column("shop", "category", np.repeat(np.arange(12.0), [100] * 11 + [20]), tuple("abcdefghijkl"))
    lost = Column("lost", "category", ((np.arange(1120) % 10 == 0) | (shop.values == 11)) * 1.0, ("no", "yes"))
    assert contrast(shop, lost, "", "").figure.get_label().endswith("to 100% for “l”.")
    amount = Column("amount", "number", np.arange(1120) % 10 + 500.0 * (shop.values == 11))
    assert contrast(shop, amount, "", "").get_yticklabels()[0].get_text() == "l"


def test_an_amount_that_is_mostly_zero_shows_its_means():
    cost = Column("cost", "number", (np.arange(60) % 10 == 0) * STEP.values * 100)
    assert [bar.get_width() for bar in contrast(GROUP, cost, "", "").patches] == [30, 20, 10]
