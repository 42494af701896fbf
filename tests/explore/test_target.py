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
