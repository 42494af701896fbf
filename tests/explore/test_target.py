import numpy as np
import pandas as pd

from stagebook.display.figures import panel
from stagebook.explore import describe_target


def test_two_numbers_are_two_classes():
    found = describe_target(pd.DataFrame({"y": [0.0] * 30 + [1.0] * 10 + [None]}), "y")
    assert repr(found) == (
        "“y” has 2 classes: “0” (75%) and “1” (25%). Always naming the largest would be right in 75% of the rows. "
        "It is missing in 1 row."
    )
    assert [bar.get_width() for bar in found.plot(panel("")).patches] == found.to_frame().rows.tolist() == [30, 10]


def test_a_number_is_told_by_its_quartiles():
    assert repr(describe_target(pd.DataFrame({"y": np.arange(101)}), "y")) == (
        "“y” runs from 0 to 100. Its median is 50, and half of the rows lie between 25 and 75."
    )


def test_weighted_figures_stand_beside_those_of_the_rows():
    rows = pd.DataFrame({"y": ["no"] * 30 + ["yes"] * 10 + [None], "w": [3] * 30 + [1] * 11})
    assert repr(describe_target(rows, "y", weights=rows.w[::-1])) == (
        "“y” has 2 classes: “no” (75%) and “yes” (25%). The exploration counts each row once, but models are fitted "
        "and scored with the weights in “w”. By weight, the shares are “no” (90.0%) and “yes” (10.0%). Always naming "
        "the largest class would have a weighted accuracy of 90.0%. It is missing in 1 row."
    )
    amounts = pd.DataFrame({"y": [1, 2, 3], "w": [1, 1, 8]})
    assert repr(describe_target(amounts, "y", weights=amounts.w)).endswith("the median is 3 and the mean 2.70.")
