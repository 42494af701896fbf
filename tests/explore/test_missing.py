import numpy as np
import pandas as pd

from stagebook.display.figures import panel
from stagebook.explore import find_gaps


def people(seed):
    rng = np.random.default_rng(seed)
    columns = {"age": rng.normal(size=500), "income": rng.normal(size=500), "job": rng.choice(list("abc"), 500)}
    return pd.DataFrame(columns), rng


def test_no_gaps_take_one_sentence():
    found = find_gaps(people(0)[0])
    assert (repr(found), found.evidence(), len(found.to_frame())) == ("No values are missing.", [], 0)


def test_gaps_that_depend_on_a_number_or_a_category_are_traced_to_it():
    frame, rng = people(0)
    frame["debt"] = frame.income.mask((frame.job == "a") & (rng.random(500) < 0.5))
    frame["income"] = frame.income.mask(frame.age + rng.normal(size=500) > 1)
    assert find_gaps(frame).to_frame()["depends on"].to_dict() == {"income": "age", "debt": "job"}


def test_gaps_completely_at_random_are_seldom_called_dependent():
    tables = (frame.mask(rng.random(frame.shape) < 0.1) for frame, rng in map(people, range(60)))
    assert sum(bool(find_gaps(frame).dependent) for frame in tables) <= 6


def test_gaps_that_depend_on_their_own_value_cannot_be_seen_and_the_page_says_so():
    frame, _ = people(0)
    found = find_gaps(frame.assign(income=frame.income.mask(frame.income > 1)))
    assert found.dependent == []
    assert "(missing not at random) cannot be tested from the data" in found._repr_html_()


def test_the_pattern_counts_the_rows_that_lack_each_set_of_columns():
    found = find_gaps(pd.DataFrame({"a": [None, None, None, 1.5, 2], "b": [None, None, 1.5, 2, 3], "c": 1}))
    assert found.patterns.to_numpy().tolist() == [[("a", "b"), 2], [("a",), 1]]
    assert (found.shares.to_dict(), found.complete_rows) == ({"a": 0.6, "b": 0.4, "c": 0}, 2)
    assert found.to_frame().verdict.tolist() == ["not tested"] * 2
    assert [label.get_text() for label in found.plot(panel("")).get_xticklabels()] == ["2", "1"]
