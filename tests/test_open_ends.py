"""9999-12-31 and 0001-01-01 stand for no end and no start, wherever dates become numbers."""

import numpy as np
import pandas as pd

from stagebook.features.dates import CalendarParts
from stagebook.supervised.evaluation.design_matrix import make_design
from stagebook.supervised.structure.probe import as_numbers
from stagebook.supervised.structure.time_axes import moments_of

DAYS = ["2024-01-01", "2024-01-02", "2024-01-05", "9999-12-31", "0001-01-01"]
ROWS = pd.DataFrame({"to": np.array(DAYS, "datetime64[us]")})


def test_an_open_end_is_a_mark_and_leaves_the_range_of_dates_alone():
    step = CalendarParts().fit(ROWS)
    time, mark = step.transform(ROWS).T
    assert step.get_feature_names_out().tolist() == ["to: time", "to: open end"]
    assert ((time - time[0]).tolist(), mark.tolist()) == ([0, 1, 4, 4, 0], [0, 0, 0, 1, 1])


def test_an_open_end_is_a_term_of_its_own():
    terms = make_design(ROWS, {"to": "date"}, None).terms
    assert (terms["to (open end)"].sum(), terms["to (years)"].max()) == (2, 4 / 365.25)


def test_an_open_end_has_a_day_but_no_place_on_a_time_axis():
    assert as_numbers(ROWS["to"])[3] == 2_932_896
    assert moments_of(ROWS["to"]).count() == 3
