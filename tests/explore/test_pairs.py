import numpy as np
import pandas as pd
import pytest

from stagebook.display.figures import panel
from stagebook.explore import check_collinear, relate_pairs


@pytest.fixture(scope="module")
def planted():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 60))).add_prefix("n")
    frame["twin"] = -frame.n50 + rng.normal(0, 0.2, 400)
    frame["side"] = np.where(frame.n40 > 0, "right", "left")
    frame["colour"] = rng.choice(list("rgb"), 400)
    frame["paint"] = frame.colour.where(rng.random(400) < 0.7, "r")
    return relate_pairs(frame)


def test_a_planted_pair_of_each_sort_leads_and_is_drawn(planted):
    assert planted.to_frame().head(3)[["first", "second", "test"]].to_numpy().tolist() == [
        ["n50", "twin", "Spearman"],
        ["side", "n40", "Kruskal-Wallis"],
        ["colour", "paint", "chi-square"],
    ]
    assert (len(planted.tests), planted._repr_html_().count("<img")) == (64 * 63 // 2, 3)


def test_the_map_is_bounded_and_each_number_sits_on_its_own_cell(planted):
    ax = planted.plot(panel("", (7, 7)))
    cells = ax.collections[0].get_array()
    figures, names = ax.texts[:-16], [text.get_text() for text in ax.texts[-16:]]
    assert (cells.shape, len(figures)) == ((16, 16), 3)
    for text in figures:
        across, down = map(int, text.get_position())
        pair = names[across], names[down]
        assert cells[down, across] == planted.matrix().loc[pair] == pytest.approx(float(text.get_text()), abs=0.005)


def test_a_cap_on_columns_is_stated_and_is_no_pass():
    frame = pd.DataFrame(np.random.default_rng(0).choice(["a", "b"], (60, 301)))
    assert "300 categories were paired" in repr(relate_pairs(frame))
    assert "300 categories were paired" in check_collinear(frame).skipped
